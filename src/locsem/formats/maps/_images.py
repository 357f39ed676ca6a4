"""TIFF, BMP and the less usual PNG files, through Pillow."""

import io
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.maps import _tiff
from locsem.formats.maps._checks import check_size, decoding

_KINDS = {b"\x89P": "PNG", b"II": "TIFF", b"MM": "TIFF", b"BM": "BMP"}
_BMP_START = 14  # of the header that begins with its own size, and ends where the palette begins


def read_image(path: StrPath, kind: str, max_pixels: int) -> NDArray[Any]:
    """(height, width) values, which for a palette are its indices, or (height, width, 3) colours."""
    opener = _opener(kind)
    with decoding(path, f"{kind} file"), open(path, "rb") as file:
        if kind == "TIFF":
            _tiff.check_tags(file)
        with opener(file) as image:
            mode = image.mode
            check_size(path, (image.height, image.width), max_pixels)
            if getattr(image, "is_animated", False):
                raise InputError(f"{path}: holds several images; save one map a file, or a volume as .npy")
            if kind == "BMP" and mode in ("1", "L"):
                pixels = _bmp_indices(file, opener)
            else:
                pixels = _tiff.samples(path, image) if kind == "TIFF" else np.asarray(image)
    if pixels.ndim == 2:
        return pixels
    if mode not in ("LA", "PA", "RGB", "RGBA", "RGBX"):
        raise InputError(f"{path}: has the colour mode {mode}; save the ids as a grey or palette image")
    return pixels[..., :3] if mode == "RGBX" else without_alpha(path, pixels)


def read_palette(path: StrPath) -> bytes | None:
    """Red, green and blue for each index, of a file that has been read as a map."""
    with decoding(path, "palette"), open(path, "rb") as file:
        kind = _KINDS.get(file.read(2))
        if kind is None:
            return None
        file.seek(0)
        with _opener(kind)(file) as image:
            if image.mode not in ("P", "PA"):
                return None
            # getpalette decodes the pixels, which a PNG file's palette does not need.
            return bytes(image.palette.palette if kind == "PNG" else image.getpalette())


def is_black_and_white(path: StrPath) -> bool:
    """Whether it has a palette of these alone. Programs that make such palettes put either first."""
    try:
        palette = read_palette(path) or b""
    except InputError:
        return False
    return {b"\0\0\0", b"\xff\xff\xff"} >= {palette[i : i + 3] for i in range(0, len(palette), 3)} > set()


def _opener(kind: str) -> Any:
    """Not Image.open, which applies a limit of its own that can only be changed for the whole process."""
    from PIL import BmpImagePlugin, PngImagePlugin, TiffImagePlugin

    return {
        "PNG": PngImagePlugin.PngImageFile,
        "TIFF": TiffImagePlugin.TiffImageFile,
        "BMP": BmpImagePlugin.BmpImageFile,
    }[kind]


def without_alpha(path: StrPath, pixels: NDArray[Any]) -> NDArray[Any]:
    """The grey values of two channels, or the colours of three or four."""
    if pixels.shape[2] == 3:
        return pixels
    if (pixels[..., -1] != pixels[0, 0, -1]).any():
        raise InputError(
            f"{path}: is partly transparent, which has no meaning in a map; "
            "save it without an alpha channel, with an id of its own for unlabelled pixels"
        )
    return pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3]


def _bmp_indices(file: BinaryIO, opener: Any) -> NDArray[Any]:
    """Pillow takes a grey palette for none, and then misjudges the bits of a pixel. So one grey is tinted."""
    file.seek(0)
    content = bytearray(file.read())
    content[_BMP_START + int.from_bytes(content[_BMP_START : _BMP_START + 4], "little")] = 1
    with opener(io.BytesIO(content)) as image:
        return np.asarray(image)
