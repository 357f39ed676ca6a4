"""BMP, GIF, JPEG and the less usual PNG and TIFF files, through Pillow."""

import io
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.maps import _tiff_pillow
from locsem.formats.maps._alpha import Look, without_alpha
from locsem.formats.maps._checks import check_size, decoding

_KINDS = {b"\x89P": "PNG", b"II": "TIFF", b"MM": "TIFF", b"BM": "BMP", b"GI": "GIF"}
_BMP_START = 14  # of the header that begins with its own size, and ends where the palette begins


def read_image(path: StrPath, kind: str, max_pixels: int, look: Look) -> NDArray[Any]:
    """(height, width) values, which for a palette are its indices, or (height, width, 3) colours."""
    opener = _opener(kind)
    with decoding(path, f"{kind} file"), open(path, "rb") as file, opener(file) as image:
        mode = image.mode
        check_size(path, (image.height, image.width), max_pixels)
        if kind != "TIFF" and getattr(image, "is_animated", False):
            raise InputError(f"{path}: holds several images; save one map a file, or a volume as .npy")
        if kind == "BMP" and mode in ("1", "L"):
            pixels = _bmp_indices(file, opener)
        else:
            pixels = _tiff_pillow.samples(path, image, look.binary) if kind == "TIFF" else np.asarray(image)
        # Whoever writes a GIF file picks its indices, as a file of greys can hold nothing else.
        if mode == "P" and (kind == "GIF" or look.binary) and (greys := _greys(image)) is not None:
            if (alphas := _alphas(image)).min() < 255:
                return without_alpha(path, np.dstack([greys[pixels], alphas[pixels]]), look)
            pixels = greys[pixels]
    if pixels.ndim == 2:
        return pixels
    if mode not in ("LA", "PA", "RGB", "RGBA", "RGBX"):
        raise InputError(f"{path}: has the colour mode {mode}; save the ids as a grey or palette image")
    return pixels[..., :3] if mode == "RGBX" else without_alpha(path, pixels, look)


def _greys(image: Any) -> NDArray[np.uint8] | None:
    """The grey of each index, unless the palette has a colour."""
    palette = np.frombuffer(bytes(image.getpalette()).ljust(768, b"\0"), np.uint8).reshape(-1, 3)
    return palette[:, 0] if (palette == palette[:, :1]).all() else None


def _alphas(image: Any) -> NDArray[np.uint8]:
    """Of each index. Pillow gives them as bytes, or gives the one index that is transparent."""
    given = image.info.get("transparency", b"")
    given = b"\xff" * given + b"\0" if isinstance(given, int) else given
    return np.frombuffer(given.ljust(256, b"\xff"), np.uint8)


def read_palette(path: StrPath) -> bytes | None:
    """Red, green and blue for each index, of a file that has been read as a map."""
    with decoding(path, "palette"), open(path, "rb") as file:
        kind = _KINDS.get(file.read(2))
        if kind is None:
            return None
        file.seek(0)
        with _opener(kind)(file) as image:
            if image.mode not in ("P", "PA") or (kind == "GIF" and _greys(image) is not None):
                return None
            # getpalette decodes the pixels, which a PNG file's palette does not need.
            palette = bytes(image.palette.palette if kind == "PNG" else image.getpalette())
            if set(palette) <= {0, 255} and palette[::3] == palette[1::3] == palette[2::3]:
                # In black and white, transparent is black, whatever lies under it.
                alphas = _alphas(image)
                return bytes(value if alphas[place // 3] else 0 for place, value in enumerate(palette))
            return palette


def is_black_and_white(path: StrPath) -> bool:
    """Whether it has a palette of these alone. Programs that make such palettes put either first."""
    try:
        palette = read_palette(path) or b""
    except InputError:
        return False
    return {b"\0\0\0", b"\xff\xff\xff"} >= {palette[i : i + 3] for i in range(0, len(palette), 3)} > set()


def _opener(kind: str) -> Any:
    """Not Image.open, which applies a limit of its own that can only be changed for the whole process."""
    from PIL import BmpImagePlugin, GifImagePlugin, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

    return {
        "PNG": PngImagePlugin.PngImageFile,
        "TIFF": TiffImagePlugin.TiffImageFile,
        "BMP": BmpImagePlugin.BmpImageFile,
        "GIF": GifImagePlugin.GifImageFile,
        "JPEG": JpegImagePlugin.JpegImageFile,
    }[kind]


def _bmp_indices(file: BinaryIO, opener: Any) -> NDArray[Any]:
    """Pillow takes a grey palette for none, and then misjudges the bits of a pixel. So one grey is tinted."""
    file.seek(0)
    content = bytearray(file.read())
    content[_BMP_START + int.from_bytes(content[_BMP_START : _BMP_START + 4], "little")] = 1
    with opener(io.BytesIO(content)) as image:
        return np.asarray(image)
