"""Masks of one class that were resized smoothly or went through JPEG."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.maps._checks import Ids, whole_numbers

_THRESHOLD = 128
_MOST_TINT = 64  # between the channels of a grey pixel, after lossy compression


def grey_of(path: StrPath, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    from PIL import Image

    red, green, blue = np.moveaxis(rgb.astype(np.int16), -1, 0)
    if max(np.abs(red - green).max(), np.abs(blue - green).max()) > _MOST_TINT:
        raise InputError(
            f"{path}: is in colour, and `binary=True` reads masks in black and white; "
            "move it away if it is a photo, or else save it in grey"
        )
    return np.asarray(Image.fromarray(rgb).convert("L"))


def thresholded(path: StrPath, values: NDArray[Any], foreground: int) -> Ids:
    """0 and `foreground`. A mask of 0 and 1, or of those two ids, marks the same pixels as before."""
    if values.dtype.kind == "f" and not 1 < values.max() < np.inf:
        values = whole_numbers(path, values)  # which refuses scores
    is_wide = values.dtype.kind == "u" and values.itemsize == 2 and values.max() >= _THRESHOLD << 8
    is_marked = values >= (_THRESHOLD << 8 if is_wide else _THRESHOLD)
    ones, white = np.count_nonzero(values == 1), np.count_nonzero(values == 255)
    if ones > white > 0 and ones + white == np.count_nonzero(values):
        raise InputError(
            f"{path}: holds just 0, 1 and 255, as a mask with void does, and `binary=True` would take the "
            "void for the mask; leave it out, and threshold any smooth masks before you save them"
        )
    if not is_marked.any() and (highest := values.max()) in (1, foreground) and highest > 0:
        is_top = values == highest
        is_marked = is_top if np.count_nonzero(is_top) == np.count_nonzero(values) else is_marked
    ids: Ids = is_marked * np.array(foreground, np.min_scalar_type(foreground))
    return ids
