"""Photos and their regions in the form that the pages draw."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from locsem._errors import InputError
from locsem.formats.maps import resize_nearest
from locsem.vision import fitted

MAX_REGIONS = 5000

_OUTLINE_SIDE = 800
_TAGGED_SHARE = 0.01
_TOLERATED_STRETCH = 0.02


def as_jpeg(photo: NDArray[np.uint8], side: int, **options: int) -> bytes:
    image, encoded = Image.fromarray(photo), io.BytesIO()
    image.thumbnail((side, side))
    image.save(encoded, "JPEG", **options)
    return encoded.getvalue()


def same_proportions(photo_shape: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    return np.allclose(fitted(photo_shape, max(shape)), shape, rtol=_TOLERATED_STRETCH, atol=1)


def numbered(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct values, and each pixel's position among them. Only the first of each run is sorted."""
    firsts, lengths = _runs(values)
    distinct, positions = np.unique(firsts, return_inverse=True)
    narrow = positions.astype(np.uint16 if len(distinct) <= 2**16 else np.intp)
    return distinct, narrow.repeat(lengths).reshape(values.shape)


def number_regions(
    path: Path, ids: NDArray[Any], photo_shape: tuple[int, ...]
) -> tuple[list[int], NDArray[np.uint16]]:
    """A map's distinct ids, and each pixel's position among them. The map may be a scaled copy."""
    height, width = photo_shape[:2]
    if ids.ndim != 2:
        raise InputError(f"{path}: is a volume of shape {ids.shape}; a photo needs a (height, width) map")
    if not same_proportions(photo_shape, ids.shape):
        raise InputError(
            f"{path}: is {ids.shape[1]} x {ids.shape[0]} pixels, but its photo, turned as EXIF says, is "
            f"{width} x {height}; give a map with the photo's proportions"
        )
    distinct, positions = numbered(ids)
    if len(distinct) > MAX_REGIONS:
        raise InputError(f"{path}: has {len(distinct)} regions; the limit is {MAX_REGIONS}")
    return distinct.tolist(), positions


def drawing(regions: NDArray[np.uint16]) -> dict[str, Any]:
    """`runs` alternates a region and a length, row after row. `spots` are [region, x, y], for tags."""
    small = resize_nearest(regions, fitted(regions.shape, min(_OUTLINE_SIDE, max(regions.shape))))
    runs = np.column_stack(_runs(small))
    height, width = small.shape
    return {"width": width, "height": height, "runs": runs.ravel().tolist(), "spots": _spots(small)}


def _runs(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    flat = values.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return flat[starts], np.diff(starts, append=flat.size)


def _spots(regions: NDArray[Any]) -> list[list[int]]:
    """The innermost point of each region's largest patch, and of its other large ones. Largest first."""
    from scipy import ndimage  # slow to import, and a notebook's summary has no use for it

    inner = np.pad(ndimage.minimum_filter(regions, 3) == ndimage.maximum_filter(regions, 3), 1)
    depth = ndimage.distance_transform_edt(inner)[1:-1, 1:-1]
    patches, _ = ndimage.label(inner[1:-1, 1:-1])
    areas = np.bincount(patches.ravel())[1:]
    boxes = ndimage.find_objects(patches)
    spots, seen = [], set()
    for patch in np.argsort(-areas, kind="stable")[:MAX_REGIONS]:
        box = boxes[patch]
        within = np.where(patches[box] == patch + 1, depth[box], 0)
        rows, columns = np.nonzero(within == within.max())
        y, x = box[0].start + rows[len(rows) // 2], box[1].start + columns[len(rows) // 2]
        region = int(regions[y, x])
        if region not in seen or areas[patch] >= _TAGGED_SHARE * regions.size:
            spots.append([region, int(x), int(y)])
        seen.add(region)
    return spots
