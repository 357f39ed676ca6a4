"""DINOv2 patch features, and their means over regions."""

import numpy as np
from numpy.typing import NDArray

from locsem.vision._networks import ONE_AT_A_TIME, Network, quick_type
from locsem.vision._photos import Photo, fitted, resize_map, resize_photo
from locsem.vision._regions import GRID_SIDE, Regions

DEFAULT_BACKBONE = "facebook/dinov2-small"
DINOV2 = Network("DINOv2", "backbone", ("dinov2", "dinov2_with_registers"))

FAST_SIDE = 14  # the least that lost nothing against 16 on validation photos
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def patch_features(photo: Photo, backbone: str, fast: bool = False) -> NDArray[np.float16]:
    """(rows, columns, features), with GRID_SIDE or FAST_SIDE patches along the photo's longer side."""
    network = DINOV2.load(backbone, quick_type() if fast else "float32")
    import torch

    rows, columns = fitted(photo.shape, FAST_SIDE if fast else GRID_SIDE)
    side = network.config.patch_size
    pixels = (resize_photo(photo, (rows * side, columns * side)) / np.float32(255) - _MEAN) / _DEVIATION
    with ONE_AT_A_TIME, torch.inference_mode():
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(network.device, network.dtype)
        # The class token and any registers come first.
        tokens = network(pixel_values=batch).last_hidden_state[0, -rows * columns :]
        return np.asarray(tokens.float().cpu().numpy(), np.float16).reshape(rows, columns, -1)


def pool_patches(patches: NDArray[np.float16], regions: Regions) -> NDArray[np.float32]:
    """For each of the regions 1, 2, ..., the mean of the patches under its pixels."""
    from scipy.sparse import csr_array

    count = patches.shape[0] * patches.shape[1]
    under = resize_map(np.arange(count).reshape(patches.shape[:2]), regions.shape)
    pairs = (regions.astype(np.intp) * count + under).ravel()
    overlap = csr_array(np.bincount(pairs, minlength=(int(regions.max()) + 1) * count).reshape(-1, count)[1:])
    totals = overlap.astype(np.float32) @ patches.reshape(count, -1).astype(np.float32)
    return np.asarray(totals / overlap.sum(axis=1)[:, None], np.float32)
