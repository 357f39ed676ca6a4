"""One image's masks as run lengths, from the forms that COCO's format has."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext.run_lengths import MaskList

MAX_MASK_PIXELS = 2**31 - 1

# Models do not clip what they predict, so a share may be a little above 1.
_WHOLE = 1.05
_FIRST_ROWS = 1000


class RunLengths(NamedTuple):
    """Masks of one (height, width). Mask `i` has `counts[starts[i] : starts[i + 1]]`.

    Counts are the lengths of the runs outside and inside a mask, in turns, down each column. They add up to
    the number of pixels, and any of them may be 0.
    """

    shape: tuple[int, int]
    starts: NDArray[np.int64]
    counts: NDArray[np.uint32]


def run_lengths_of(masks: Sequence[Any], shape: Sequence[int] | None = None) -> RunLengths:
    """Each mask is a dictionary of `size` and `counts`, or a list of polygons."""
    if shape is None:
        shape = next((mask.get("size", ()) for mask in masks if isinstance(mask, Mapping)), None)
    if shape is None:
        raise InputError("the size of the masks is unknown; give shape=(height, width)")
    size = _checked_size(shape)
    found, starts = MaskList(*size), [0]
    polygons: list[NDArray[np.float64]] = []
    for number, mask in enumerate(masks):
        try:
            problem = _add(found, mask, size, polygons)
        except (TypeError, ValueError, OverflowError):
            problem = "malformed"
        if problem:
            raise InputError(f"mask {number} {mask_fault(problem, mask, size)}")
        starts.append(found.size)
    if polygons and min(size) > 2 and are_shares(np.concatenate(polygons)):
        raise InputError(
            "the polygons' coordinates all lie between 0 and 1; multiply them by the image's width and height"
        )
    return RunLengths(size, np.array(starts, np.int64), np.frombuffer(found.counts, np.uint32))


def resized(masks: RunLengths, shape: Sequence[int]) -> RunLengths:
    """Each new pixel takes the value under its centre."""
    size = _checked_size(shape)
    rows, columns = (
        (2 * np.arange(new, dtype=np.int64) + 1) * old // (2 * new)
        for old, new in zip(masks.shape, size, strict=True)
    )
    first_rows = np.searchsorted(rows, np.arange(masks.shape[0] + 1)).astype(np.int64)
    found, starts = MaskList(*size), [0]
    for start, end in pairwise(masks.starts.tolist()):
        found.add_resized(masks.counts[start:end], first_rows, columns)
        starts.append(found.size)
    return RunLengths(size, np.array(starts, np.int64), np.frombuffer(found.counts, np.uint32))


def are_shares(coordinates: NDArray[np.floating]) -> bool:
    """Whether they are plainly shares of an image's sides, and not pixels."""
    # The first few nearly always settle it.
    parts = (coordinates[:_FIRST_ROWS], coordinates)
    return all((part <= _WHOLE).all() for part in parts) and bool((coordinates % 1).any())


def mask_fault(problem: str, mask: Any, shape: tuple[int, int]) -> str:
    """Words a kernel's problem, to follow the mask's name."""
    fields = mask if isinstance(mask, Mapping) else {}
    pixels = f"{shape[0]} x {shape[1]} pixels"
    return {
        "malformed": f"is {mask!r:.60}; give polygons, or run lengths with 'size' and 'counts'",
        "size": f"has the size {fields.get('size')!r:.40} in an image of {pixels}; "
        "give each mask the [height, width] of its image",
        "counts": f"has the counts {fields.get('counts')!r:.40}, whose runs do not add up to {pixels}; "
        "save the counts of pycocotools.mask.encode, after .decode()",
        "polygon": f"has a polygon that is not valid, in {mask!r:.60}; "
        f"give [x1, y1, x2, y2, ...] in or near an image of {pixels}",
        "points": f"is a list of points, {mask!r:.60}; give [[x1, y1, x2, y2, ...]]",
        "outline": "has polygons that go more than 2,000,000 pixels to and fro; save it as run lengths",
    }[problem]


def _checked_size(shape: Any) -> tuple[int, int]:
    try:
        height, width = (int(side) if side == int(side) else 0 for side in shape)
    except (TypeError, ValueError, OverflowError):
        height = width = 0
    if min(height, width) < 1 or height * width > MAX_MASK_PIXELS:
        raise InputError(
            f"the masks' size is {shape!r:.60}; give a height and a width, of 1 to {MAX_MASK_PIXELS:,} pixels"
        )
    return height, width


def _add(found: MaskList, mask: Any, size: tuple[int, int], polygons: list[NDArray[np.float64]]) -> str:
    """Any polygons are also put on the list."""
    if not isinstance(mask, Mapping):
        is_contour = getattr(mask, "ndim", 0) > 1 and mask.shape[-1] == 2
        is_one = is_contour or (len(mask) and not hasattr(mask[0], "__len__"))
        own = [_numbers(polygon) for polygon in ([mask] if is_one else mask)]
        polygons += own
        return found.add_polygons(own)
    if tuple(mask.get("size", size)) != size:
        return "size"
    counts = mask.get("counts", "")
    if isinstance(counts, str | bytes):
        return found.add_text(counts.encode() if isinstance(counts, str) else bytes(counts))
    return found.add_counts(_numbers(counts))


def _numbers(values: Any) -> NDArray[np.float64]:
    numbers = np.ascontiguousarray(values, np.float64)
    # Contours come as rows of x and y.
    return numbers.ravel() if numbers.shape[-1] == 2 else numbers
