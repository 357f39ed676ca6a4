"""What every reader of maps checks: the pixel limit, damage, and that values are ids."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath

Ids = NDArray[np.integer[Any]]

MAX_PIXELS = 1 << 28

FETCH_AGAIN = "save or download it again"
LOSSY = "which is lossy and alters ids; save maps as PNG, or pass `binary=True` for masks of one class"


def pixel_limit(max_pixels: int) -> int:
    """The limit as the kernels take it."""
    if not (type(max_pixels) is int or isinstance(max_pixels, Integral)) or max_pixels < 1:
        raise InputError(f"max_pixels is {max_pixels!r}; give a whole number above 0")
    return min(int(max_pixels), 1 << 62)


def too_large(place: StrPath, shape: Sequence[int], max_pixels: int) -> InputError:
    return InputError(
        f"{place}: declares {' x '.join(map(str, shape))} pixels, and the limit is {max_pixels:,}; "
        "if that size is right, raise the limit with `max_pixels`"
    )


def check_size(place: StrPath, shape: Sequence[int], max_pixels: int) -> None:
    if math.prod(map(int, shape)) > max_pixels:
        raise too_large(place, shape, max_pixels)


@contextmanager
def decoding(place: StrPath, kind: str) -> Iterator[None]:
    """Names the file in whatever a library raises on it. Decoders raise errors of nearly every class."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{place}: needs more memory than there is; check that it is a label map") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{place}: is a damaged or unusual {kind} ({cause}); {FETCH_AGAIN}") from error


def whole_numbers(place: StrPath, values: NDArray[Any]) -> NDArray[Any]:
    """Floats as integers, if each is exactly one."""
    if values.dtype.kind != "f" or not values.size:
        return values
    # Above this, neighbouring ids would have been rounded to one float.
    exact = 2.0 ** min(np.finfo(values.dtype).nmant + 1, 63)
    wrong = ~(np.abs(values) < exact) | (values != np.rint(values))
    if wrong.any():
        index = np.unravel_index(wrong.argmax(), values.shape)
        raise InputError(
            f"{place}: holds {values[index]} at position {tuple(int(i) + 1 for i in index)}, "
            "which is not an id; save a whole number for each pixel, such as the argmax of its scores"
        )
    return values.astype(np.int32 if int(np.abs(values).max()) < 2**31 else np.int64)


def as_ids(place: StrPath, values: NDArray[Any]) -> Ids:
    """C-contiguous integers in the machine's byte order."""
    if not values.size:
        raise InputError(f"{place}: holds no pixels; {FETCH_AGAIN}")
    if values.dtype.kind == "b":
        # Pillow's booleans are bytes of 255, which a view would keep.
        values = np.where(values, np.uint8(1), np.uint8(0))
    if values.dtype.kind not in "iu":
        raise InputError(f"{place}: holds values of type {values.dtype}, not ids; give integers")
    return np.ascontiguousarray(values, values.dtype.newbyteorder("="))


def present_ids(ids: Ids) -> list[int]:
    flat = ids.ravel()
    found: list[int] = np.union1d(flat[:1], flat[1:][flat[1:] != flat[:-1]]).tolist()
    return found
