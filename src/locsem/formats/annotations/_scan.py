"""Reads a COCO file in pieces. Each annotation or result becomes a row, and its mask stays on disk."""

import codecs
import json
import os
import re
import weakref
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext import coco
from locsem._files import StrPath
from locsem._threads import map_in_threads, thread_count
from locsem.formats.annotations._fields import WRONG_KIND, Fields

Output = TypeVar("Output")
Rows = NDArray[np.void]

# As coco_row in the kernel's header, which explains the fields.
ROW = np.dtype(
    [
        ("score", "f8"),
        ("area", "f8"),
        ("box", "f8", 4),
        ("digest", "u8"),
        ("mask_offset", "i8"),
        ("mask_size", "u4"),
        ("image", "u4"),
        ("label", "u4"),
        ("extent", "f4", 2),
        ("form", "u1"),
        ("is_crowd", "?"),
    ],
    align=True,
)
ABSENT, EMPTY, POLYGONS, RUNS = range(4)

PIECE = 1 << 19
LEAST_PART = 1 << 23  # of a list, for a thread of its own
_MAX_VALUE = 1 << 30
_SECTIONS = ("images", "categories", "info")
_BETWEEN_ENTRIES = re.compile(rb"\}\s*,(?=\s*\{)")
_FETCH_AGAIN = "save or download it again"
_WANTED = {
    "score": "a finite number",
    "bbox": "[x, y, width, height] in finite numbers",
    "area": "a finite number",
    "iscrowd": "0 or 1",
    "segmentation": "polygons as [[x1, y1, x2, y2, ...]], or run lengths with a 'size' of [height, width]",
}


class Entries(NamedTuple):
    """A row's `image` and `label` are positions in the lists here, whose members may recur."""

    rows: Rows
    images: list[Fields]  # image_id, file_name and segments_info
    labels: list[Fields]  # category_id and any text


class Document(NamedTuple):
    file: "JsonFile"
    sections: Fields  # images, categories and info
    entries: Entries | None


class JsonFile:
    """Stays open, so that masks are read from the file that was scanned even if another takes its name."""

    def __init__(self, path: StrPath, *, scores: bool = True) -> None:
        self.path, self.has_scores = path, scores
        try:
            self._descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise self.unreadable(error) from error
        weakref.finalize(self, os.close, self._descriptor)
        status = os.fstat(self._descriptor)
        self.size = status.st_size
        self.handle = self._descriptor, status.st_mtime_ns  # as the kernels take it

    def read(self, offset: int, size: int) -> bytes:
        try:
            return os.pread(self._descriptor, size, offset)
        except OSError as error:
            raise self.unreadable(error) from error

    def unreadable(self, error: OSError) -> InputError:
        return InputError(f"{self.path}: cannot be read: {error.strerror}")

    def call(self, kernel: Callable[..., Output], *arguments: object) -> Output:
        """For a kernel that reads the file, which must be as it was."""
        try:
            return kernel(*arguments)
        except OSError as error:
            raise self.unreadable(error) from error
        except EOFError:
            raise InputError(f"{self.path}: changed while it was being read; run again") from None

    def next_token(self, offset: int) -> tuple[bytes, int]:
        """The first byte that is no white space, or nothing at the end, and its offset."""
        while (text := self.read(offset, 4096)) and not text.lstrip():
            offset += len(text)
        return text.lstrip()[:1], offset + len(text) - len(text.lstrip())

    def value(self, offset: int) -> tuple[bytes, int]:
        """The text of the value that comes next, and the offset of its end."""
        size = 4096
        while True:
            text = self.read(offset, size)
            status, end = coco.skip(text)
            if status == "ended":
                return text[:end], offset + end
            if status != "cut short" or len(text) < size or size >= _MAX_VALUE:
                raise self.fault(status, offset + end)
            size *= 4

    def loads(self, text: bytes) -> Any:
        try:
            return json.loads(text.decode())
        except UnicodeDecodeError as error:
            raise self.not_utf8() from error
        except ValueError as error:
            near = getattr(error, "doc", "")[max(getattr(error, "pos", 0) - 20, 0) :]
            raise InputError(f"{self.path}: is not valid JSON near {near!r:.60}; {_FETCH_AGAIN}") from error

    def not_utf8(self) -> InputError:
        return InputError(f"{self.path}: is not UTF-8 text; save it with the encoding UTF-8")

    def place(self, offset: int) -> str:
        pieces = (self.read(start, min(PIECE, offset - start)) for start in range(0, offset, PIECE))
        return f"line {1 + sum(piece.count(10) for piece in pieces):,}, byte {offset + 1:,}"

    def fault(self, status: str, offset: int) -> InputError:
        near = self.read(offset, 30).decode(errors="replace")
        if not near:
            cause = f"is not whole, valid JSON, as it breaks off at {self.place(offset)}; {_FETCH_AGAIN}"
        elif status == "too deep":
            cause = f"nests more than 100 deep at {self.place(offset)}; {WRONG_KIND}"
        elif status == "cut short":
            cause = f"has a value of over 1 GiB before {self.place(offset)}; {WRONG_KIND}"
        elif status == "more":
            cause = f"goes on after its end, at {self.place(offset)}; save all results as one JSON list"
        else:
            cause = f"is not whole, valid JSON, as {self.place(offset)} has {near!r}; {_FETCH_AGAIN}"
        return InputError(f"{self.path}: {cause}")


class _Part(NamedTuple):
    scan: coco.Scan
    status: str
    end: int  # of the last whole entry, with its comma or the list's bracket
    fault: int


def read_document(path: StrPath, jobs: int | None = 1, *, scores: bool = True) -> Document:
    """A list of results is given as the entries of a document with nothing else."""
    file = JsonFile(path, scores=scores)
    head = file.read(0, 3)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise file.not_utf8()
    token, offset = file.next_token(3 if head == codecs.BOM_UTF8 else 0)
    sections: Fields = {}
    if token == b"[":
        entries, end = _read_list(file, offset + 1, thread_count(jobs))
    elif token == b"{":
        entries, end = _read_object(file, offset + 1, sections, thread_count(jobs))
    elif token:
        raise InputError(f"{path}: is no JSON list or object; {WRONG_KIND}")
    else:
        raise InputError(f"{path}: is empty; {_FETCH_AGAIN}")
    token, offset = file.next_token(end)
    if token:
        raise file.fault("more", offset)
    if entries is None and "images" not in sections:
        raise InputError(f"{path}: has no 'annotations'; {WRONG_KIND}")
    return Document(file, sections, entries)


def _read_object(file: JsonFile, offset: int, sections: Fields, threads: int) -> tuple[Entries | None, int]:
    entries = None
    token, start = file.next_token(offset)
    offset = start + 1 if token == b"}" else offset
    while token != b"}":
        text, offset = file.value(_expect(file, offset, b'"')[1] - 1)
        key = file.loads(text)
        token, offset = file.next_token(_expect(file, offset, b":")[1])
        if key == "annotations" and token == b"[":
            entries, offset = _read_list(file, offset + 1, threads)
        else:
            text, offset = file.value(offset)
            if key == "annotations" and text != b"null":
                raise InputError(f"{file.path}: 'annotations' is not a list of objects; {WRONG_KIND}")
            if key in _SECTIONS:
                sections[key] = file.loads(text)
        token, offset = _expect(file, offset, b",", b"}")
    return entries, offset


def _expect(file: JsonFile, offset: int, *wanted: bytes) -> tuple[bytes, int]:
    token, offset = file.next_token(offset)
    if token not in wanted:
        raise file.fault("not json", offset)
    return token, offset + 1


def _read_list(file: JsonFile, start: int, threads: int) -> tuple[Entries | None, int]:
    """Threads begin where an entry seems to. A part counts only if the one before it ends just there."""
    token, offset = file.next_token(start)
    if token == b"]":
        return Entries(np.empty(0, ROW), [], []), offset + 1
    spans = list(pairwise([*_likely_starts(file, start, threads), file.size + 1]))
    parts: list[_Part] = []
    with closing(map_in_threads(lambda span: _scan(file, *span), spans, len(spans))) as scanned:
        for (first, stop), part in zip(spans, scanned, strict=True):
            parts.append(part if first == start else _scan(file, start, stop))
            start = parts[-1].end
            if parts[-1].status == "ended":
                break
            if parts[-1].status != "stopped":
                raise _entry_fault(file, parts[-1], sum(len(part.scan) for part in parts) + 1)
    return _joined(file, [part.scan for part in parts if len(part.scan)]), start


def _likely_starts(file: JsonFile, start: int, threads: int) -> list[int]:
    step = max((file.size - start) // threads + 1, LEAST_PART)
    marks = range(start + step, file.size, step)
    found = ((mark, _BETWEEN_ENTRIES.search(file.read(mark, PIECE))) for mark in marks)
    return sorted({start, *(mark + match.end() for mark, match in found if match)})


def _scan(file: JsonFile, offset: int, stop: int) -> _Part:
    scan, size = coco.Scan(skips_scores=not file.has_scores), PIECE
    while True:
        text = file.read(offset, size)
        status, used, fault = scan.feed(text, offset, stop)
        if status != "cut short" or len(text) < size or (not used and size >= _MAX_VALUE):
            return _Part(scan, status, offset + used, offset + fault)
        offset, size = offset + used, PIECE if used else 2 * size


def _entry_fault(file: JsonFile, part: _Part, number: int) -> InputError:
    if part.status == "not object":
        return InputError(f"{file.path}: 'annotations' is not a list of objects; {WRONG_KIND}")
    if part.status not in _WANTED:
        return file.fault(part.status, part.fault)
    entry = file.loads(file.value(part.end)[0])
    value = file.value(part.fault)[0].decode()
    return InputError(
        f"{file.path}, image {entry.get('image_id', entry.get('file_name'))!s:.80}: entry {number:,} "
        f"({file.place(part.fault)}) has the {part.status!r} {' '.join(value[:60].split())}; "
        f"give {_WANTED[part.status]}"
    )


def _joined(file: JsonFile, scans: list[coco.Scan]) -> Entries:
    images: list[Fields] = []
    labels: list[Fields] = []
    parts = [np.frombuffer(memoryview(scan), ROW) for scan in scans]
    for scan, rows in zip(scans, parts, strict=True):
        for name, known, text in zip(("image", "label"), (images, labels), scan.distinct(), strict=True):
            if known:
                rows[name] += len(known)
            known += file.loads(text)
    # As bytes, which NumPy copies many times faster than fields.
    rows = parts[0] if len(parts) == 1 else np.concatenate([part.view(np.uint8) for part in parts]).view(ROW)
    return Entries(rows, images, labels)
