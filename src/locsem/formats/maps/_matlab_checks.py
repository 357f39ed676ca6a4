"""Walks a MATLAB 5 file before SciPy loads it.

SciPy shows no size of a matrix within a cell or structure until it is loaded, and it crashes the process on
an element of an unknown type, which one altered byte can make.
"""

import io
import math
import struct
import zlib
from typing import Any, BinaryIO

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.maps._checks import MAX_PIXELS, check_size

_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCTURE, _OBJECT, _TEXT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_IS_COMPLEX = 1 << 11
_PIECE = 1 << 16


def check_variables(path: StrPath, file: BinaryIO, max_pixels: int) -> None:
    file.seek(126)
    walk = _Walk(path, "<" if file.read(2) == b"IM" else ">", max_pixels)
    while tag := file.read(8):
        kind, size = struct.unpack(f"{walk.order}II", tag)
        end = file.tell() + size
        if kind == _COMPRESSED:
            walk.variable(io.BufferedReader(_Inflating(file)))
        else:
            file.seek(-8, io.SEEK_CUR)
            walk.variable(file)
        file.seek(end)


class _Inflating(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._inflater = file, zlib.decompressobj()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            stored = self._inflater.unconsumed_tail or self._file.read(_PIECE)
            piece = self._inflater.decompress(stored, len(buffer))
            if piece or not stored or self._inflater.eof:
                buffer[: len(piece)] = piece
                return len(piece)


class _Walk:
    """Goes by what each class of matrix must hold, as SciPy does, since writers miscount a matrix's bytes."""

    def __init__(self, path: StrPath, order: str, max_pixels: int) -> None:
        self.order, self._path, self._max_pixels = order, path, max_pixels
        self._bytes_left = 8 * max(max_pixels, MAX_PIXELS)

    def variable(self, stream: BinaryIO) -> None:
        # Bytes are passed over only when more follows, so a file of one matrix is not inflated twice.
        self._stream, self._unread = stream, 0
        self._matrix()

    def _matrix(self) -> None:
        kind, size = self._words()
        if kind != _MATRIX:
            raise ValueError(f"an element of type {kind} stands where a matrix should")
        self._spend(256)  # about what an array takes, however small
        if not size:
            return
        self._words()
        flags, _ = self._words()
        matlab_class = flags & 255
        if matlab_class == _OPAQUE:
            self._elements(3)
            self._matrix()
            return
        shape = self._integers()
        if not shape or min(shape) < 0:
            raise ValueError(f"a matrix has the size {shape}")
        check_size(self._path, shape, self._max_pixels)
        self._elements(2 if matlab_class == _OBJECT else 1)
        members = 0
        if matlab_class in (_STRUCTURE, _OBJECT):
            (name_length,) = self._integers()
            members = math.prod(shape) * (self._elements(1) // name_length)
        elif matlab_class in (_CELL, _FUNCTION):
            members = math.prod(shape) if matlab_class == _CELL else 1
        else:
            parts = 2 if flags & _IS_COMPLEX and matlab_class != _TEXT else 1
            self._elements(parts + (2 if matlab_class == _SPARSE else 0))
        for _ in range(members):
            self._matrix()

    def _tag(self) -> tuple[int, int]:
        """An element's size, and the padding after it. Those of up to four bytes have a tag of one word."""
        (word,) = struct.unpack(f"{self.order}I", self._read(4))
        is_small = word >> 16 > 0
        kind = word & 0xFFFF
        size: int = word >> 16 if is_small else struct.unpack(f"{self.order}I", self._read(4))[0]
        if kind not in _DATA_TYPES or (is_small and size > 4):
            raise ValueError(f"an element has the type {kind} and {size} bytes")
        self._spend(size)
        return size, 4 - size if is_small else -size % 8

    def _elements(self, count: int) -> int:
        """Passes over some, and gives the size of the last."""
        for _ in range(count):
            size, padding = self._tag()
            self._unread = size + padding
        return size

    def _integers(self) -> tuple[int, ...]:
        size, padding = self._tag()
        numbers = struct.unpack(f"{self.order}{size // 4}i", self._read(min(size, 256)))
        self._unread = padding
        return numbers

    def _words(self) -> tuple[int, ...]:
        return struct.unpack(f"{self.order}II", self._read(8))

    def _read(self, size: int) -> bytes:
        while self._unread and (passed := len(self._stream.read(min(self._unread, _PIECE)))):
            self._unread -= passed
        found = self._stream.read(size)
        if len(found) < size:
            raise ValueError("it is cut short")
        return found

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise InputError(
                f"{self._path}: declares more bytes than {self._max_pixels:,} pixels need; "
                "if its size is right, raise the limit with `max_pixels`"
            )
