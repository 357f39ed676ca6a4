"""Cutting a photo into regions."""

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._extras import need
from locsem.vision._ncut import normalized_cuts
from locsem.vision._photos import Photo, fitted, resize_map, resize_photo, working_shape

Regions = NDArray[np.int32]

REGION_METHODS = ("ncut", "superpixels", "grid")
GRID_SIDE = 32
_SUPERPIXELS = 200
_PIECES = 18
_KEPT = 16


def make_regions(photo: Photo, method: str = "ncut") -> Regions:
    """A map of the photo's size, with regions numbered from 1 without gaps. 0 is in no region.

    "ncut" keeps the 16 largest pieces of normalized cuts, largest first. "superpixels" gives about 200
    regions, and "grid" square cells, 32 along the longer side.
    """
    if method not in REGION_METHODS:
        raise InputError(f"regions is {method!r}; choose one of {', '.join(REGION_METHODS)}")
    small = resize_photo(photo, working_shape(photo.shape))
    if method == "grid":
        regions = _grid(small.shape[:2])
    else:
        need("skimage", "learn", "making regions")
        from skimage.color import rgb2lab
        from skimage.segmentation import slic

        lab = rgb2lab(small.astype(np.float32) / 255)
        # slic stretches its input to [0, 1], so compactness is stated in the same units.
        compactness = 15 / max(float(np.ptp(lab)), 1)
        regions = slic(lab, _SUPERPIXELS, compactness, sigma=0.8, convert2lab=False, start_label=1)
        if method == "ncut":
            regions = _largest(normalized_cuts(lab, regions - 1, _PIECES))
    return resize_map(regions.astype(np.int32), photo.shape[:2])


def _grid(shape: tuple[int, ...]) -> NDArray[np.intp]:
    rows, columns = fitted(shape, min(GRID_SIDE, max(shape)))
    return resize_map(np.arange(1, rows * columns + 1).reshape(rows, columns), shape)


def _largest(pieces: NDArray[np.intp]) -> NDArray[np.intp]:
    areas = np.bincount(pieces.ravel())
    kept = np.argsort(-areas, kind="stable")[:_KEPT]
    number = np.zeros(len(areas), np.intp)
    number[kept] = np.arange(1, len(kept) + 1)
    return number[pieces]
