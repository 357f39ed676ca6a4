"""From RGB pixels to ids."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.maps._checks import Ids, present_ids

Colours = Mapping[tuple[int, int, int], int]

_BLACK, _VOID = (0, 0, 0), 255
_PLACE_VALUES = np.array([1, 256, 65536], np.int32)


def _voc_colour(index: int) -> tuple[int, int, int]:
    """The index's bits are dealt to red, green and blue in turn, from each channel's highest bit down."""
    red, green, blue = (
        sum((index >> (3 * turn + channel) & 1) << (7 - turn) for turn in range(3)) for channel in range(3)
    )
    return red, green, blue


VOC_COLOURS: Colours = MappingProxyType({_voc_colour(index): index for index in range(256)})


def packed(rgb: NDArray[np.uint8]) -> NDArray[np.int32]:
    """R + 256 G + 65536 B."""
    if not rgb.flags.c_contiguous or rgb.size < 6:
        return rgb @ _PLACE_VALUES
    # One pass, which reads each pixel but the last together with the byte after it.
    codes = np.empty(rgb.shape[:-1], np.int32)
    words = np.ndarray(codes.size - 1, "<i4", rgb, strides=(3,))
    np.bitwise_and(words, 0xFFFFFF, out=codes.ravel()[:-1])
    codes[-1, -1] = rgb[-1, -1] @ _PLACE_VALUES
    return codes


def ids_of_colours(path: StrPath, rgb: NDArray[np.uint8], colours: Colours | None) -> Ids:
    codes = packed(rgb).ravel()
    starts = np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1]]))
    distinct, of_run = np.unique(codes[starts], return_inverse=True)
    found = [(code & 255, code >> 8 & 255, code >> 16) for code in distinct.tolist()]
    unknown = [colour for colour in found if colours is None or colour not in colours]
    # The table comes first: a VOC mask of cars alone is black and mid-grey.
    if colours is not None and not unknown:
        ids = np.array([colours[colour] for colour in found])
        ids = ids.astype(np.uint8) if ids.min() >= 0 and ids.max() < 256 else ids
        return np.repeat(ids[of_run], np.diff(starts, append=codes.size)).reshape(rgb.shape[:-1])
    if all(red == green == blue for red, green, blue in found):
        return np.ascontiguousarray(rgb[..., 0])
    if all(sum(colour) <= 1 for colour in found):
        raise InputError(f"{path}: is one-hot; save ids, as its argmax over the classes")
    if colours is None:
        is_voc = all(colour in VOC_COLOURS for colour in found)
        fix = (
            '`colours="voc"` (all are in the VOC palette) or `colours=TABLE`'
            if is_voc
            else "`colours=TABLE`, or for panoptic masks give their JSON file"
        )
        raise InputError(
            f"{path}: holds RGB colours, not ids: {some(found, 3)}; say which id each colour has with {fix}"
        )
    raise InputError(
        f"{path}: has colours that the colour table lacks: {some(unknown, 3)}; add them to the table, "
        "or save the map again if it was smoothed or blended with its photo"
    )


def check_not_thinned(path: StrPath, indices: Ids, palette: bytes) -> None:
    """Refuses the VOC palette less some of its colours, where the later ones have moved up."""
    shown = dict(enumerate(zip(palette[::3], palette[1::3], palette[2::3], strict=False)))
    used = present_ids(indices)
    ids = [VOC_COLOURS.get(shown.get(index, _BLACK), -1) for index in used]
    if ids != used and ids[0] >= 0 and ids == sorted(set(ids)) and used[-1] == len(used) - 1:
        raise InputError(
            f"{path}: has the VOC palette without its unused colours, so its indices are not its ids; "
            'read it by its colours with `colours="voc"`'
        )


def ids_of_palette(path: StrPath, indices: Ids, palette: bytes, colours: Colours) -> Ids:
    """The indices stand where the palette is in id order, or has nothing to do with the colour table."""
    shown = list(zip(palette[::3], palette[1::3], palette[2::3], strict=False))
    # Writers fill a short palette with black, or with each index's own grey.
    listed = {
        index: colour
        for index, colour in enumerate(shown)
        if (index == shown.index(_BLACK) if colour == _BLACK else colour != (index,) * 3)
    }
    ids = {index: colours[colour] for index, colour in listed.items() if colour in colours}
    used = [index for index in present_ids(indices) if index != _VOID or index in ids]
    moved = [index for index in used if ids.get(index, index) != index]
    unknown = [index for index in used if index not in ids]
    # Nearly every palette has black, so black alone does not show that it is the table's.
    is_foreign = len(listed) > 1 and all(listed[index] == _BLACK for index in ids)
    is_grey = shown[:2] == [_BLACK, (1, 1, 1)]
    if not moved or is_foreign or is_grey or (unknown and all(listed[index] == _BLACK for index in moved)):
        return indices
    if unknown:
        raise InputError(
            f"{path}: has a palette that is not in id order, with colours that the colour table lacks: "
            f"{some((shown[index] if index < len(shown) else _BLACK for index in unknown), 3)}; "
            "add them to the table, or leave out `colours` if the palette's indices are the ids"
        )
    lookup = np.array([ids.get(index, index) for index in range(256)])
    found: Ids = (lookup.astype(np.uint8) if lookup.min() >= 0 and lookup.max() < 256 else lookup)[indices]
    return found
