"""DINOv2 patch features, and their means over regions."""

import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._extras import need
from locsem.vision._cache import hash_file
from locsem.vision._photos import Photo, fitted, resize_map, resize_photo
from locsem.vision._regions import GRID_SIDE, Regions

DEFAULT_BACKBONE = "facebook/dinov2-small"

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
# Only these are read: weights in any other format are pickles.
_FILES = ("config.json", "*.safetensors", "*.safetensors.index.json")
# torch spreads one photo over the cores itself.
_ONE_AT_A_TIME = threading.Lock()


def fingerprint(backbone: str) -> str:
    """A hash of the weights, which is the same whether they come by name or from a folder."""
    files = [file for pattern in _FILES for file in sorted(_folder(backbone).glob(pattern))]
    return _digest(tuple((file, file.stat().st_mtime_ns) for file in files))


@lru_cache(maxsize=8)
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    return hashlib.sha256(b"".join(bytes.fromhex(hash_file(path)) for path, _ in files)).hexdigest()


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _folder(backbone: str) -> Path:
    if os.path.isabs(backbone) and not os.path.isdir(backbone):
        raise InputError(f"the backbone {backbone} is no folder; say where it is with `backbone`")
    folder = Path(backbone) if os.path.isdir(backbone) else _from_hub(backbone)
    if not _is_whole(folder):
        raise InputError(
            f"the backbone {backbone} lacks config.json or a .safetensors file; give one with both"
        )
    return folder


@lru_cache(maxsize=8)
def _from_hub(name: str) -> Path:
    need("transformers", "deep", "DINOv2")
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_whole(Path(config).parent):
            return Path(config).parent
        return Path(snapshot_download(name, allow_patterns=list(_FILES)))
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"the backbone {name} is not a folder, and cannot be fetched from the Hugging Face Hub "
            f"({reason}); check the name, or give a folder that holds the model"
        ) from error


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@lru_cache(maxsize=1)
def _network(backbone: str, weights: str) -> Any:
    """`weights` is the fingerprint, so that a folder whose files have changed is loaded again."""
    need("torch", "deep", "DINOv2")
    need("transformers", "deep", "DINOv2")
    import torch
    from safetensors import SafetensorError
    from transformers import AutoConfig, AutoModel

    folder = _folder(backbone)
    try:
        kind = AutoConfig.from_pretrained(folder, trust_remote_code=False).model_type
        if not kind.startswith("dinov2"):
            raise ValueError(f"it is a {kind} model")
        network, loading = AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        # transformers would fill them with random numbers. The mask token is used only in pretraining.
        if missing := sorted(key for key in loading["missing_keys"] if "mask_token" not in key):
            raise ValueError(f"its weights lack {missing[0]}")
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"the backbone {backbone} cannot be loaded ({reason}); give a DINOv2 model"
        ) from error
    return network.to(best_device(), torch.float32).eval()


def patch_features(photo: Photo, backbone: str) -> NDArray[np.float16]:
    """(rows, columns, features), with GRID_SIDE patches along the photo's longer side."""
    with _ONE_AT_A_TIME:
        network = _network(backbone, fingerprint(backbone))
    import torch

    rows, columns = fitted(photo.shape, GRID_SIDE)
    side = network.config.patch_size
    pixels = (resize_photo(photo, (rows * side, columns * side)) / np.float32(255) - _MEAN) / _DEVIATION
    with _ONE_AT_A_TIME, torch.inference_mode():
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(network.device)
        # The class token and any registers come first.
        tokens = network(pixel_values=batch).last_hidden_state[0, -rows * columns :]
        return np.asarray(tokens.cpu().numpy(), np.float16).reshape(rows, columns, -1)


def pool_patches(patches: NDArray[np.float16], regions: Regions) -> NDArray[np.float32]:
    """For each of the regions 1, 2, ..., the mean of the patches under its pixels."""
    from scipy.sparse import csr_array

    count = patches.shape[0] * patches.shape[1]
    under = resize_map(np.arange(count).reshape(patches.shape[:2]), regions.shape)
    pairs = (regions.astype(np.intp) * count + under).ravel()
    overlap = csr_array(np.bincount(pairs, minlength=(int(regions.max()) + 1) * count).reshape(-1, count)[1:])
    totals = overlap.astype(np.float32) @ patches.reshape(count, -1).astype(np.float32)
    return np.asarray(totals / overlap.sum(axis=1)[:, None], np.float32)
