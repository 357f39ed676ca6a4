"""What Pillow needs beside it to give a TIFF file's stored numbers."""

import os
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.maps._checks import LOSSY

_WIDTH, _HEIGHT, _BITS_PER_SAMPLE, _PHOTOMETRIC, _SAMPLE_FORMAT = 256, 257, 258, 262, 339
_OFFSETS_AND_SIZES = ((273, 279), (324, 325))  # of strips and of tiles
_WHITE_IS_ZERO, _SIGNED = 0, 2
_TYPE_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), 1))


def check_tags(file: BinaryIO) -> None:
    """Pillow only warns of a tag that lies beyond the file's end, and decodes without it."""
    length = os.fstat(file.fileno()).st_size
    start = file.read(4)
    order, is_big = "<" if start[:2] == b"II" else ">", b"+" in start
    offset = "Q" if is_big else "I"

    def take(fields: str) -> tuple[int, ...]:
        size = struct.calcsize(order + fields)
        if file.tell() + size > length:
            raise ValueError("it is cut short")
        return struct.unpack(order + fields, file.read(size))

    file.seek(take("4xQ" if is_big else "I")[0])
    for _ in range(take("Q" if is_big else "H")[0]):
        tag, kind, count, place = take(f"HH2{offset}")
        size = count * _TYPE_SIZES.get(kind, 0)
        if size > struct.calcsize(order + offset) and place + size > length:
            raise ValueError(f"it ends before its tag {tag}")
    take(offset)
    file.seek(0)


def samples(path: StrPath, image: Any, may_be_lossy: bool) -> NDArray[Any]:
    """The stored numbers, where Pillow would give them as they are to be shown."""
    from PIL import Image

    tags = dict(image.tag_v2)
    bits = max(tags.get(_BITS_PER_SAMPLE, (1,)))
    if "jpeg" in image.info.get("compression", "") and not may_be_lossy:
        raise InputError(f"{path}: has JPEG compression, {LOSSY}")
    if bits > 8 and len(image.getbands()) > 1:
        raise InputError(f"{path}: has several channels of {bits} bits; save the ids as one grey channel")
    for offsets, sizes in _OFFSETS_AND_SIZES:
        ends = map(sum, zip(tags.get(offsets, ()), tags.get(sizes, ()), strict=False))
        if max(ends, default=0) > os.path.getsize(path):
            raise ValueError("it is cut short")
    if image.height * image.width > (Image.MAX_IMAGE_PIXELS or np.inf):
        # Pillow applies its own limit to a TIFF only if it has to allocate the pixels itself.
        image.im = Image.new(image.mode, (tags[_WIDTH], tags[_HEIGHT])).im
    pixels = np.asarray(image)
    is_signed = _SIGNED in tags.get(_SAMPLE_FORMAT, ())
    if tags.get(_PHOTOMETRIC, _WHITE_IS_ZERO) == _WHITE_IS_ZERO and image.mode in ("1", "L"):
        pixels = ~pixels
    if image.mode == "L" and is_signed:
        return pixels.view(np.int8)
    return pixels.view(np.uint32) if image.mode == "I" and not is_signed else pixels
