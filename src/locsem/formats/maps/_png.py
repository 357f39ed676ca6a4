"""PNG files. A kernel checks them all and decodes the usual ones; Pillow decodes the rest."""

import os
from typing import Any

from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext import png
from locsem._files import StrPath
from locsem.formats.maps._alpha import PLAIN, Look, without_alpha
from locsem.formats.maps._checks import FETCH_AGAIN, too_large
from locsem.formats.maps._images import read_image

_GREY = 0

_DAMAGE = {
    "truncated": "it is cut short",
    "bad header": "its header is not valid",
    "bad checksum": "a checksum does not match",
    "bad stream": "its compressed pixels are corrupt or do not fit its size",
    "bad filter": "a row has an unknown filter",
}


def read_png(path: StrPath, max_pixels: int, look: Look = PLAIN) -> NDArray[Any] | None:
    """(height, width) values or (height, width, 3) colours; None unless it is PNG or a usual TIFF."""
    outcome = png.read(os.fsencode(path), max_pixels)
    if not isinstance(outcome, tuple):
        return outcome if outcome.ndim == 2 else without_alpha(path, outcome, look)
    status, height, width, depth, colour_type, error_number = outcome
    if status == "not png":
        return None
    if status == "other layout":
        if depth == 16 and colour_type != _GREY:
            # Pillow would keep the high bytes alone, and so turn every small id into 0.
            raise InputError(f"{path}: has several channels of 16 bits; save the ids as one grey channel")
        return read_image(path, "PNG", max_pixels, look)
    if status == "unreadable":
        raise InputError(f"{path}: cannot be read: {os.strerror(error_number)}")
    if status == "too large":
        raise too_large(path, (height, width), max_pixels)
    if status == "no memory":
        raise InputError(f"{path}: needs more memory than there is; check that it is a label map")
    raise InputError(f"{path}: is a damaged PNG file: {_DAMAGE[status]}; {FETCH_AGAIN}")
