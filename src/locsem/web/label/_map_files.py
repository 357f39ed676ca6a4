"""Writes maps so that they keep all but the regions: palette, colours, depth, type and notes."""

import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from locsem._errors import InputError
from locsem._files import make_folder, replacing
from locsem.formats.maps import read_map, write_map
from locsem.web._folders import read_bytes
from locsem.web.label._layout import Layout

_PNG = b"\x89PNG\r\n\x1a\n"
_NPY = b"\x93NUMPY"


def copy_file(source: Path, target: Path) -> None:
    make_folder(target.parent)
    with replacing(target) as file:
        file.write(read_bytes(source))


def copy_map(source: Path | None, target: Path, layout: Layout) -> None:
    """`source` has the regions of `layout`. The copy holds their ids, so it needs no table of colours."""
    make_folder(target.parent)
    ids = layout.id_map()
    if source and source.suffix.lower() == target.suffix and _holds_ids(source, ids):
        copy_file(source, target)
    elif source and target.suffix == ".png" and (palette := _palette(source, ids)):
        image = Image.fromarray(ids.astype(np.uint8))
        image.putpalette(palette)
        with replacing(target) as file:
            image.save(file, "PNG")
    else:
        _write_ids(target, ids)


def join_map(original: Path, target: Path, layout: Layout) -> None:
    """Writes `original`, with the pixels of each region as those of its first piece are stored."""
    content = read_bytes(original)
    if layout.is_joined and not content.startswith((_PNG, _NPY)):
        _write_ids(target, layout.id_map())
        return
    with replacing(target) as file:
        if not layout.is_joined:
            file.write(content)
        elif content.startswith(_PNG):
            file.write(_joined_png(content, layout))
        else:
            np.save(file, _joined(np.load(io.BytesIO(content)), layout))


def _holds_ids(path: Path, ids: NDArray[Any]) -> bool:
    try:
        return np.array_equal(read_map(path), ids)
    except InputError:
        return False


def _palette(path: Path, ids: NDArray[Any]) -> list[int] | None:
    """None unless the file is a picture in colour, and a palette can hold its ids."""
    with suppress(OSError), Image.open(path) as image:
        if image.mode == "P" and np.array_equal(np.asarray(image), ids):
            return image.getpalette()
        if image.mode in ("P", "RGB", "RGBA") and ids.max() < 256 and image.size == ids.shape[::-1]:
            colours = np.zeros((256, 3), np.uint8)
            colours[ids] = np.asarray(image.convert("RGBA"))[..., :3]
            return list(colours.tobytes())
    return None


def _joined(values: NDArray[Any], layout: Layout) -> NDArray[Any]:
    pixels = values.reshape(layout.pieces.size, -1)
    of_piece = np.empty((len(layout.piece_ids), pixels.shape[1]), values.dtype)
    of_piece[layout.pieces.ravel()] = pixels
    of_region = of_piece[[group[0] for group in layout.groups]]
    return of_region[layout.regions()].reshape(values.shape)


def _joined_png(content: bytes, layout: Layout) -> bytes:
    """Only the pixels are replaced, since Pillow would drop the chunks that it does not know."""
    chunks: list[tuple[bytes, bytes]] = []
    at = len(_PNG)
    while not chunks or chunks[-1][0] != b"IEND":
        length, kind = struct.unpack_from(">I4s", content, at)
        chunks.append((kind, content[at + 8 : at + 8 + length]))
        at += length + 12
    header = chunks[0][1]
    depth = header[8]
    with Image.open(io.BytesIO(content)) as image:
        values = np.asarray(image).astype(">u2" if depth == 16 else np.uint8)
        if image.mode == "L":
            values //= 255 // (2**depth - 1)  # Pillow stretches greys of 2 and 4 bits
    rows = _joined(values, layout).reshape(len(values), -1).view(np.uint8)
    if depth < 8:
        bits = np.unpackbits(rows[..., None], axis=2)[..., -depth:]
        rows = np.packbits(bits.reshape(len(rows), -1), axis=1)
    unfiltered = np.pad(rows, ((0, 0), (1, 0)))

    first = [kind for kind, _ in chunks].index(b"IDAT")
    chunks = [chunk for chunk in chunks if chunk[0] != b"IDAT"]
    chunks.insert(first, (b"IDAT", zlib.compress(unfiltered.tobytes())))
    chunks[0] = b"IHDR", header[:12] + b"\0"  # not interlaced
    return _PNG + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks
    )


def _write_ids(path: Path, ids: NDArray[Any]) -> None:
    if path.suffix.lower() == ".png":
        write_map(path, ids)
    else:
        with replacing(path) as file:
            np.save(file, ids)
