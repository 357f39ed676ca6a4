"""TIFF files that the kernel passes over: numbers through tifffile, and colours through Pillow."""

import logging
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext import png
from locsem._files import StrPath
from locsem.formats.maps._alpha import Look
from locsem.formats.maps._checks import check_size, decoding
from locsem.formats.maps._images import read_image
from locsem.formats.maps._tiff_pillow import check_tags

_ORIENTATION, _NO_DATA = 274, 42113
_LZW, _BUILT_IN = 5, (1, 8, 32773, 32946)  # plain, deflate and PackBits need no package of codecs
_MOST_PAGES = 100
_LARGEST_PADDING = 1 << 24  # pixels by which a tile may exceed its image

# Faults are raised with the file's name, so tifffile's own lines about them would only repeat that.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_tiff(path: StrPath, max_pixels: int, look: Look) -> tuple[NDArray[Any], float | None]:
    """The stored numbers or colours of the full image, and the value that marks pixels without data."""
    import tifffile

    with decoding(path, "TIFF file"), open(path, "rb") as file:
        check_tags(file)
        with tifffile.TiffFile(file) as tiff:
            page: Any
            page, *others = islice(tiff.pages, _MOST_PAGES)
            check_size(path, (page.imagelength, page.imagewidth), max_pixels)
            if page.imagedepth > 1 or not all(getattr(other, "is_reduced", False) for other in others):
                raise InputError(f"{path}: holds several images; save one map a file, or a volume as .npy")
            if page.tilelength * page.tilewidth > page.imagelength * page.imagewidth + _LARGEST_PADDING:
                raise ValueError("its tiles are far larger than its image")
            declared = page.tags.valueof(_NO_DATA)
            no_data = None if not declared or page.samplesperpixel > 1 else float(declared.replace(",", "."))
            if _suits_pillow(page):
                return read_image(path, "TIFF", max_pixels, look), no_data
            return _upright(_numbers(path, page), page.tags.valueof(_ORIENTATION, 1)), no_data


def _suits_pillow(page: Any) -> bool:
    """Pillow has no half floats or samples of 64 bits, and swaps the bytes of some big-endian ones twice."""
    if page.dtype == np.float16:
        return False
    if page.samplesperpixel > 1 or page.bitspersample not in (8, 16, 32, 64) or page.fillorder != 1:
        return True
    is_usual = page.compression in (_LZW, *_BUILT_IN) and page.predictor <= 2
    is_safe = page.bitspersample == 8 or (page.bitspersample < 64 and page.parent.byteorder == "<")
    return is_safe and not is_usual


def _numbers(path: StrPath, page: Any) -> NDArray[Any]:
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if len(page.dataoffsets) < np.prod(page.chunked) or max(ends) > page.parent.filehandle.size:
        raise ValueError("it is cut short")
    if page.compression == _LZW and page.predictor <= 2:
        return _from_lzw(page)
    try:
        return np.asarray(page.asarray(maxworkers=1))
    except (ValueError, ImportError) as error:
        if "imagecodecs" not in str(error) and not isinstance(error, ImportError):
            raise
        raise InputError(
            f"{path}: has a compression that needs a package; run `pip install imagecodecs`, "
            "or save it with LZW or deflate and no floating-point predictor"
        ) from error


def _from_lzw(page: Any) -> NDArray[Any]:
    """tifffile has LZW only through imagecodecs, which is twenty times the size of tifffile."""
    height, width, file = page.imagelength, page.imagewidth, page.parent.filehandle
    rows, columns = (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, width)
    values = np.full((height, width), page.nodata, page.dtype)
    words = np.dtype(f"u{values.itemsize}")
    corners = product(range(0, height, rows), range(0, width, columns))
    for (top, left), start, size in zip(corners, page.dataoffsets, page.databytecounts, strict=False):
        if size:  # GDAL may leave out a tile without data
            place = values[top : top + rows, left : left + columns].view(words)
            file.seek(start)
            stored = png.lzw(file.read(size), len(place) * columns * values.itemsize)
            block = stored.view(words.newbyteorder(page.parent.byteorder)).reshape(-1, columns)
            place[:] = (block.cumsum(1, words) if page.predictor == 2 else block)[:, : place.shape[1]]
    return values


def _upright(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    """As the tag says that it is to be shown, and as Pillow gives it."""
    values = values.T if 5 <= orientation <= 8 else values
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
