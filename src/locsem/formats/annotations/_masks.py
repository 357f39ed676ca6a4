"""Images whose masks are polygons or run lengths, painted into one map.

pycocotools turns polygons into run lengths. It trusts its input, and may crash or return stray memory on a
malformed mask, so polygons are checked first, and masks are painted from run lengths that were checked.
"""

import re
from dataclasses import dataclass
from operator import sub
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.formats.annotations._fields import size_of
from locsem.formats.annotations._segments import Segment, Segments, segments_of, stamp_of
from locsem.formats.maps import check_size, present_ids

# Numbers of up to seven characters, of which all but the last have the bit that says "more follows".
_COMPRESSED_COUNTS = re.compile(r"(?:[P-o]{0,6}+[0-O])++")
_MAX_MASK_PIXELS = 2**31 - 1
_MAX_OUTLINE = 2_000_000  # the library takes about 100 bytes for each pixel of an outline

Size = tuple[int, int]


@dataclass(frozen=True)
class MasksItem:
    place: str
    size: Size | None
    masks: tuple[tuple[Segment, Any], ...]
    is_truth: bool
    background_id: int | None
    lowest_category: int | None  # lies under every other mask, whatever its size
    max_pixels: int

    @property
    def stamp(self) -> str:
        return stamp_of(self.size, self.masks, self.background_id, self.lowest_category)

    def read(self) -> Segments:
        from pycocotools import mask as codec

        size = self._size()
        layers = [(segment, _runs(self.place, mask, size, codec)) for segment, mask in self.masks]
        # The last keys only make the outcome independent of the order in the file.
        layers.sort(
            key=lambda layer: (
                layer[0].category != self.lowest_category,
                layer[0].confidence or 0.0,
                -int(layer[1][1::2].sum()),
                layer[0].category,
                layer[0].is_crowd,
                layer[1].tobytes(),
            )
        )
        canvas = np.zeros(size, np.min_scalar_type(len(layers)), order="F")
        by_column = canvas.ravel("F")
        for number, (_, runs) in enumerate(layers, 1):
            # Only the stretch from the mask's first pixel to its last is touched.
            inner = runs[1 : len(runs) // 2 * 2]
            covered = np.repeat(np.arange(len(inner)) % 2 == 0, inner)
            np.copyto(by_column[runs[0] : runs[0] + len(covered)], number, where=covered)
        ids = np.ascontiguousarray(canvas)
        visible = {number: layers[number - 1][0] for number in present_ids(ids) if number}
        return segments_of(ids, visible, self.background_id)

    def _size(self) -> Size:
        sizes = {_rle_size(self.place, mask) for _, mask in self.masks if isinstance(mask, dict)}
        # Results may be at another resolution than the truth, which is for the caller to refuse or resize.
        has_polygons = any(isinstance(mask, list) and mask for _, mask in self.masks)
        if self.size and (self.is_truth or has_polygons or not sizes):
            sizes.add(self.size)
        if not sizes:
            raise InputError(
                f"{self.place}: its size is unknown; list its height and width under 'images', "
                "or save its masks as RLE"
            )
        if len(sizes) > 1:
            shown = " and ".join(f"{height} x {width}" for height, width in sorted(sizes)[:2])
            raise InputError(
                f"{self.place}: has the sizes {shown}; give each mask the [height, width] of its image"
            )
        (size,) = sizes
        check_size(self.place, size, min(self.max_pixels, _MAX_MASK_PIXELS))
        return size


def _rle_size(place: str, rle: dict[str, Any]) -> Size:
    size = rle.get("size")
    if not isinstance(size, list) or len(size) != 2:
        raise InputError(f"{place}: a mask's 'size' is {size!r:.60}; give [height, width]")
    return size_of(place, *size)


def _runs(place: str, mask: Any, size: Size, codec: Any) -> NDArray[np.int64]:
    """The lengths of the runs outside and inside the mask, in turns, down each column."""
    if not isinstance(mask, list):
        counts = mask.get("counts")
    elif polygons := _polygons(place, mask, size):
        counts = codec.merge(codec.frPyObjects(polygons, *size))["counts"].decode()
    else:
        counts = [size[0] * size[1]]
    lengths = _run_lengths(counts)
    pixels = size[0] * size[1]
    if lengths is None or lengths.min() < 0 or lengths.max() > pixels or lengths.sum() != pixels:
        raise InputError(
            f"{place}: the mask with the counts {counts!r:.40} is damaged: its runs do not add up to "
            f"{size[0]} x {size[1]} pixels; save the counts of pycocotools.mask.encode, after .decode()"
        )
    return lengths


def _run_lengths(counts: Any) -> NDArray[np.int64] | None:
    if isinstance(counts, list):
        is_valid = counts and all(type(n) in (int, float) and abs(n) < 2**32 and n % 1 == 0 for n in counts)
        return np.array(counts, np.int64) if is_valid else None
    if not isinstance(counts, str) or not _COMPRESSED_COUNTS.fullmatch(counts):
        return None
    # Signed numbers in groups of five bits. From the fourth on, each is relative to the one two before it.
    groups = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - ord("0")
    ends = np.flatnonzero(groups < 32) + 1
    starts = np.concatenate([[0], ends[:-1]])
    shifts = 5 * (np.arange(len(groups)) - np.repeat(starts, ends - starts))
    digits = np.where(groups < 32, (groups ^ 16) - 16, groups - 32)
    lengths: NDArray[np.int64] = np.add.reduceat(digits << shifts, starts)
    for first in (1, 2):
        lengths[first::2] = lengths[first::2].cumsum()
    return lengths


def _polygons(place: str, mask: list[Any], size: Size) -> list[list[float]]:
    reach = 2 * max(size) + 1000
    polygons = mask if all(isinstance(polygon, list) for polygon in mask) else [mask]
    if len(polygons) > 2 and all(len(polygon) == 2 for polygon in polygons):
        raise InputError(
            f"{place}: the polygon {mask!r:.60} is a list of points; give [[x1, y1, x2, y2, ...]]"
        )
    outline = 0.0
    for polygon in polygons:
        has_pairs = len(polygon) % 2 == 0 and set(map(type, polygon)) <= {int, float}
        if not has_pairs or not all(-reach < x < reach for x in polygon):
            raise InputError(
                f"{place}: the polygon {polygon!r:.60} is not valid; "
                f"give [x1, y1, x2, y2, ...] in or near an image of {size[0]} x {size[1]} pixels"
            )
        outline += sum(map(abs, map(sub, polygon, polygon[2:] + polygon[:2])))
    if outline > _MAX_OUTLINE:
        raise InputError(
            f"{place}: a mask's polygons are {outline:,.0f} pixels long, and the limit is {_MAX_OUTLINE:,}; "
            "save it as RLE"
        )
    # Fewer than three corners enclose nothing, and the library would take two corners for a box.
    return [polygon for polygon in polygons if len(polygon) >= 6]
