"""Label maps: one id for each pixel, in whatever kind of file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from locsem._arguments import require
from locsem._errors import InputError
from locsem._files import StrPath, check_path, replacing
from locsem.formats.maps._alpha import BLACK, Look
from locsem.formats.maps._binary import grey_of, thresholded
from locsem.formats.maps._checks import (
    FETCH_AGAIN,
    LOSSY,
    MAX_PIXELS,
    Ids,
    as_ids,
    pixel_limit,
    whole_numbers,
)
from locsem.formats.maps._colours import Colours, check_not_thinned, ids_of_colours, ids_of_palette
from locsem.formats.maps._images import read_image, read_palette
from locsem.formats.maps._matlab import read_matlab
from locsem.formats.maps._nifti import NIFTI_SUFFIXES, read_nifti
from locsem.formats.maps._numpy import read_npy, read_npz
from locsem.formats.maps._png import read_png
from locsem.formats.maps._seg import read_seg
from locsem.formats.maps._text_matrix import read_text_matrix
from locsem.formats.maps._tiff import read_tiff

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
MAP_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".npy", ".npz", ".mat", ".seg", *TEXT_SUFFIXES)
# These are scored, but `label`, which may write a map again, does not take them.
READ_ONLY_SUFFIXES = (".gif", *NIFTI_SUFFIXES)
JPEG_SUFFIXES = (".jpg", ".jpeg")

_VOIDS = (-1, -100, 65535)  # each is ignored unless the table names it


def read_map(
    path: StrPath,
    *,
    colours: Colours | None = None,
    max_pixels: int = MAX_PIXELS,
    variable: str | None = None,
    palettes: bool = False,
    foreground: int | None = None,
    named: Iterable[int] | None = None,
    like: StrPath | None = None,
) -> Ids:
    """The ids in a file, as C-contiguous integers of shape (height, width), or 3-D for a volume.

    `colours` applies to RGB files and, with `palettes`, to the colours of a palette. `variable` applies to
    .mat and .npz files alone. With `foreground`, the file is a binary mask of 0 and that id. Given the ids
    that are `named`, any other no-data value becomes void. A NIfTI file is turned as the one `like` it.
    """
    check_path("path", path)
    require("colours", colours, isinstance(colours, Mapping | None), "a mapping from RGB colours to ids")
    max_pixels = pixel_limit(max_pixels)
    look = Look(_backdrop(colours), foreground is not None)
    values, no_data = read_png(path, max_pixels, look), None
    if values is None:
        values, no_data = _read_other(path, max_pixels, variable, look, like)
    is_plain = values.ndim == 2 and values.dtype.kind == "u" and values.flags.carray and values.dtype.isnative
    if is_plain and values.size and foreground is None and no_data is None:
        ids = values
    else:
        is_volume = os.fspath(path).lower().endswith(NIFTI_SUFFIXES)
        values = values if is_volume else _one_channel(path, values, colours, foreground)
        ids = _ids(path, values, foreground, no_data, None if palettes and no_data == 255 else named)
    # Programs that write GIF drop the colours that an image does not use, and so change the indices.
    by_colour = (colours and palettes) or os.fspath(path).lower().endswith(".gif")
    if by_colour and foreground is None and (palette := read_palette(path)):
        if colours:
            return ids_of_palette(path, ids, palette, colours)
        check_not_thinned(path, ids, palette)
    return ids


def _backdrop(colours: Colours | None) -> tuple[int, int, int]:
    if not colours or BLACK in colours:
        return BLACK
    return next((colour for colour, key in colours.items() if key == 0), BLACK)


def _one_channel(
    path: StrPath, values: NDArray[Any], colours: Colours | None, foreground: int | None
) -> NDArray[Any]:
    while values.ndim > 2 and values.shape[0] == 1 and not _is_rgb(values):
        values = values[0]
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if not (_is_rgb(values) and values.size):
        return values
    if foreground is None:
        return ids_of_colours(path, values, colours)
    with suppress(InputError):
        return ids_of_colours(path, values, colours)
    return grey_of(path, values)


def _ids(
    path: StrPath,
    values: NDArray[Any],
    foreground: int | None,
    no_data: float | None,
    named: Iterable[int] | None,
) -> Ids:
    if values.ndim not in (2, 3):
        raise InputError(f"{path}: holds an array of shape {values.shape}; save (height, width) ids")
    missing, taken = None, set(() if no_data is None else named or ())
    if no_data is not None and no_data not in taken and (named is not None or not abs(no_data) < 2**31):
        missing = _without_data(values, no_data)
        values = np.where(missing, values.dtype.type(0), values)
    if foreground is not None and values.size and values.dtype.kind in "biuf":
        values = thresholded(path, values, foreground)
    ids = as_ids(path, whole_numbers(path, values))
    if missing is not None and missing.any():
        void = next((key for key in _VOIDS if key not in taken), _VOIDS[0])
        return np.where(missing, void, ids.astype(np.int32 if ids.itemsize < 4 else np.int64))
    return ids if ids.flags.writeable else ids.copy()


def _without_data(values: NDArray[Any], no_data: float) -> NDArray[np.bool_]:
    if values.dtype.kind != "f":
        return np.asarray(values == no_data)
    # The tag is text, in which the lowest float is often rounded.
    is_lowest = no_data < -1e38 and values < -1e38
    return np.asarray(np.isnan(values) | (values.astype(np.float64) == no_data) | is_lowest)


def _is_rgb(values: NDArray[Any]) -> bool:
    return values.ndim == 3 and values.shape[2] == 3 and values.dtype == np.uint8


def _read_other(
    path: StrPath, max_pixels: int, variable: str | None, look: Look, like: StrPath | None
) -> tuple[NDArray[Any], float | None]:
    """The stored values, and the one that marks pixels without data."""
    try:
        with open(path, "rb") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if not start:
        raise InputError(f"{path}: is empty; {FETCH_AGAIN}")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return read_tiff(path, max_pixels, look)
    if os.fspath(path).lower().endswith(NIFTI_SUFFIXES):
        return read_nifti(path, max_pixels, like), None
    return _read_by_start(path, start, max_pixels, variable, look), None


def _read_by_start(
    path: StrPath, start: bytes, max_pixels: int, variable: str | None, look: Look
) -> NDArray[Any]:
    """The first bytes decide where a format has a signature, as files are often misnamed."""
    suffix = os.path.splitext(path)[1].lower()
    if start.startswith(b"\xff\xd8\xff"):
        if not look.binary:
            raise InputError(f"{path}: is a JPEG file, {LOSSY}")
        return read_image(path, "JPEG", max_pixels, look)
    if start.startswith((b"GIF87a", b"GIF89a")):
        return read_image(path, "GIF", max_pixels, look)
    if start.startswith(b"\x93NUMPY"):
        return read_npy(path, max_pixels)
    if start.startswith(b"PK\3\4"):
        return read_npz(path, max_pixels, variable)
    if suffix == ".seg":
        return read_seg(path, max_pixels)
    if suffix in TEXT_SUFFIXES:
        return read_text_matrix(path, max_pixels)
    if start.startswith(b"BM"):
        return read_image(path, "BMP", max_pixels, look)
    if start.startswith(b"MATLAB") or suffix == ".mat":
        return read_matlab(path, max_pixels, variable)
    known = (*MAP_SUFFIXES, *READ_ONLY_SUFFIXES)
    if suffix in (*known, *JPEG_SUFFIXES):
        raise InputError(f"{path}: is not a {suffix} file, as it begins with {start[:12]!r}; {FETCH_AGAIN}")
    raise InputError(f"{path}: is no kind of map that can be read; use one of {', '.join(known)}")


def write_map(path: StrPath, ids: ArrayLike) -> None:
    """Writes a grey PNG file: of 8 bits if the ids fit, and otherwise of 16."""
    from PIL import Image

    check_path("path", path)
    values = as_ids(path, whole_numbers(path, np.asarray(ids)))
    if values.ndim != 2:
        raise InputError(f"{path}: a PNG file cannot hold ids of shape {values.shape}; give (height, width)")
    lowest, highest = int(values.min()), int(values.max())
    if lowest < 0 or highest > 65535:
        wrong = lowest if lowest < 0 else highest
        raise InputError(f"{path}: a PNG file cannot hold the id {wrong}; use ids from 0 to 65535")
    with replacing(path) as file:
        Image.fromarray(values.astype(np.uint8 if highest < 256 else np.uint16)).save(file, "PNG")


def resize_nearest(ids: Ids, shape: Sequence[int]) -> Ids:
    """Each new pixel takes the id under its centre, as with PyTorch's "nearest-exact"."""
    if len(shape) != ids.ndim or min(shape) < 1 or not ids.size:
        raise InputError(f"ids of shape {ids.shape} cannot be resized to {tuple(shape)}")
    # Shrinking axes go first, so that no step is larger than both the input and the output.
    for axis in sorted(range(ids.ndim), key=lambda axis: shape[axis] / ids.shape[axis]):
        old, new = ids.shape[axis], shape[axis]
        if old != new:
            ids = ids.take((2 * np.arange(new) + 1) * old // (2 * new), axis)
    return np.ascontiguousarray(ids)
