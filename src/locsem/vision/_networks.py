"""Pretrained networks, by their name on the Hugging Face Hub or from a folder."""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from locsem._errors import InputError
from locsem._extras import need
from locsem.vision._cache import hash_file

# Only these are read: weights in any other format are pickles.
_FILES = ("config.json", "*.safetensors", "*.safetensors.index.json")
# torch spreads one photo over the cores itself.
ONE_AT_A_TIME = threading.Lock()


class Network(NamedTuple):
    """A family of networks, of which `argument` names one."""

    family: str
    argument: str
    model_types: tuple[str, ...]
    other_files: tuple[str, ...] = ()

    def folder(self, name: str) -> Path:
        if os.path.isabs(name) and not os.path.isdir(name):
            raise InputError(f"{self._called(name)} is no folder; say where it is with `{self.argument}`")
        folder = Path(name) if os.path.isdir(name) else _from_hub(self, name)
        if not self._is_whole(folder):
            files = ", ".join(("config.json", *self.other_files))
            raise InputError(f"{self._called(name)} lacks {files} or a .safetensors file; give one with each")
        return folder

    def fingerprint(self, name: str) -> str:
        """A hash of the weights, which is the same whether they come by name or from a folder."""
        folder = self.folder(name)
        files = [file for pattern in (*_FILES, *self.other_files) for file in sorted(folder.glob(pattern))]
        return _digest(tuple((file, file.stat().st_mtime_ns) for file in files))

    def load(self, name: str, number_type: str) -> Any:
        with ONE_AT_A_TIME:
            return _loaded(self, name, self.fingerprint(name), number_type)

    def _called(self, name: str) -> str:
        return f"the {self.argument.replace('_', ' ')} {name}"

    def _is_whole(self, folder: Path) -> bool:
        return all(any(folder.glob(name)) for name in ("config.json", "*.safetensors", *self.other_files))


def has_deep_extra() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def quick_type() -> str:
    """bfloat16 where the processor computes in it. Emulated, it is slower than float32."""
    need("torch", "deep", "DINOv2")
    import torch

    if best_device() == "cuda":
        is_native = torch.cuda.get_device_capability() >= (8, 0)
    else:
        # Older releases of PyTorch do not say.
        features: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
        is_native = best_device() == "cpu" and any(map(features.get, ("avx512_bf16", "amx_bf16", "bf16")))
    return "bfloat16" if is_native else "float32"


@lru_cache(maxsize=8)
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    return hashlib.sha256(b"".join(bytes.fromhex(hash_file(path)) for path, _ in files)).hexdigest()


@contextmanager
def _quiet() -> Iterator[None]:
    """The libraries' bars and warnings would break into locsem's own. A caller's settings are put back."""
    from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
    from transformers.utils import logging

    level, had_bars, hub_had_bars = (
        logging.get_verbosity(),
        logging.is_progress_bar_enabled(),
        not are_progress_bars_disabled(),
    )
    logging.set_verbosity_error()
    if had_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
            if not hub_had_bars:
                disable_progress_bars()


@lru_cache(maxsize=8)
def _from_hub(network: Network, name: str) -> Path:
    need("transformers", "deep", network.family)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and network._is_whole(Path(config).parent):
            return Path(config).parent
        with _quiet():
            return Path(snapshot_download(name, allow_patterns=[*_FILES, *network.other_files]))
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{network._called(name)} is not a folder, and cannot be fetched from the Hugging Face Hub "
            f"({reason}); check the name, or give a folder that holds the model as `{network.argument}`"
        ) from error


@lru_cache(maxsize=2)
def _loaded(network: Network, name: str, weights: str, number_type: str) -> Any:
    """`weights` is the fingerprint, so that a folder whose files have changed is loaded again."""
    need("torch", "deep", network.family)
    need("transformers", "deep", network.family)
    import torch
    from safetensors import SafetensorError
    from transformers import AutoConfig, AutoModel

    folder = network.folder(name)
    try:
        with _quiet():
            kind = AutoConfig.from_pretrained(folder, trust_remote_code=False).model_type
            if kind not in network.model_types:
                raise ValueError(f"it is a {kind} model")
            loaded, loading = AutoModel.from_pretrained(
                folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
        # transformers would fill them with random numbers. The mask token is used only in pretraining.
        if missing := sorted(key for key in loading["missing_keys"] if "mask_token" not in key):
            raise ValueError(f"its weights lack {missing[0]}")
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{network._called(name)} cannot be loaded ({reason}); give a {network.family} model"
        ) from error
    return loaded.to(best_device(), getattr(torch, number_type)).eval()
