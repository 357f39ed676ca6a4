"""Label maps: one id for each pixel, in whatever kind of file."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from locsem._arguments import require
from locsem._errors import InputError
from locsem._files import StrPath, check_path, replacing
from locsem.formats.maps._checks import FETCH_AGAIN, MAX_PIXELS, Ids, as_ids, pixel_limit, whole_numbers
from locsem.formats.maps._colours import Colours, ids_of_colours, ids_of_palette
from locsem.formats.maps._images import read_image, read_palette
from locsem.formats.maps._matlab import read_matlab
from locsem.formats.maps._numpy import read_npy, read_npz
from locsem.formats.maps._png import read_png
from locsem.formats.maps._seg import read_seg
from locsem.formats.maps._text_matrix import read_text_matrix

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
MAP_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".npy", ".npz", ".mat", ".seg", *TEXT_SUFFIXES)


def read_map(
    path: StrPath,
    *,
    colours: Colours | None = None,
    max_pixels: int = MAX_PIXELS,
    variable: str | None = None,
    palettes: bool = False,
) -> Ids:
    """The ids in a file, as C-contiguous integers of shape (height, width), or 3-D for a volume.

    `colours` applies to RGB files and, with `palettes`, to the colours of a palette. `variable` applies to
    .mat and .npz files alone.
    """
    check_path("path", path)
    require("colours", colours, isinstance(colours, Mapping | None), "a mapping from RGB colours to ids")
    ids = _read_ids(path, colours, max_pixels, variable)
    if palettes and colours and (palette := read_palette(path)):
        return ids_of_palette(path, ids, palette, colours)
    return ids


def _read_ids(path: StrPath, colours: Colours | None, max_pixels: int, variable: str | None) -> Ids:
    max_pixels = pixel_limit(max_pixels)
    values = read_png(path, max_pixels)
    if values is None:
        values = _read_other(path, max_pixels, variable)
    elif values.ndim == 2 and values.dtype.kind == "u" and values.flags.carray:
        return values
    while values.ndim > 2 and values.shape[0] == 1 and not _is_rgb(values):
        values = values[0]
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if _is_rgb(values) and values.size:
        return ids_of_colours(path, values, colours)
    if values.ndim not in (2, 3):
        raise InputError(f"{path}: holds an array of shape {values.shape}; save (height, width) ids")
    ids = as_ids(path, whole_numbers(path, values))
    return ids if ids.flags.writeable else ids.copy()


def _is_rgb(values: NDArray[Any]) -> bool:
    return values.ndim == 3 and values.shape[2] == 3 and values.dtype == np.uint8


def _read_other(path: StrPath, max_pixels: int, variable: str | None) -> NDArray[Any]:
    """The first bytes decide where a format has a signature, as files are often misnamed."""
    try:
        with open(path, "rb") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    suffix = os.path.splitext(path)[1].lower()
    if not start:
        raise InputError(f"{path}: is empty; {FETCH_AGAIN}")
    if start.startswith(b"\xff\xd8\xff"):
        raise InputError(f"{path}: is a JPEG file, which is lossy and alters ids; save maps as PNG")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return read_image(path, "TIFF", max_pixels)
    if start.startswith(b"\x93NUMPY"):
        return read_npy(path, max_pixels)
    if start.startswith(b"PK\3\4"):
        return read_npz(path, max_pixels, variable)
    if suffix == ".seg":
        return read_seg(path, max_pixels)
    if suffix in TEXT_SUFFIXES:
        return read_text_matrix(path, max_pixels)
    if start.startswith(b"BM"):
        return read_image(path, "BMP", max_pixels)
    if start.startswith(b"MATLAB") or suffix == ".mat":
        return read_matlab(path, max_pixels, variable)
    if suffix in MAP_SUFFIXES:
        raise InputError(f"{path}: is not a {suffix} file, as it begins with {start[:12]!r}; {FETCH_AGAIN}")
    raise InputError(f"{path}: is no kind of map that can be read; use one of {', '.join(MAP_SUFFIXES)}")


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
