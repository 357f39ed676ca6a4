"""The one reader of delimited text and workbooks. docs/text-files.md states its rules."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from locsem._errors import InputError, some
from locsem._files import StrPath, read_text
from locsem.formats._workbook import WORKBOOK_SUFFIXES, workbook_text

Line = tuple[int, str]  # with its number in the file
Row = tuple[int, list[str]]

SAMPLE = 100  # lines that show the separator and the header
# In a word, a hash that `lines_of` has left and that may yet start a comment, unlike C# and player #1.
DOUBTFUL_HASH = re.compile(r"^#|#(?![0-9]*$)")

_EMPTY = re.compile(r'(?:[\s,;|:=-]|"[\s,;|:=-]*")*+|```\w*\s*|"?sep=.{0,9}', re.IGNORECASE)
HASH = r"#(?!N/A|[A-Z/0]{3,5}[!?])"  # not a spreadsheet's error value
_COMMENT_LINE = re.compile(rf'[\s",;]*{HASH}')
_COLOUR_FIRST = re.compile(r'[\s",;]*#[0-9a-fA-F]{6}["\s,;]')
# Quoted text is matched so that it is passed over.
_CLOSING = r'"[^"]*"|(?P<comment>(?<=[\s,;])#+(?!\S){})'
_SPACED_COMMENT = re.compile(_CLOSING.format(""))
_ANY_COMMENT = re.compile(_CLOSING.format(rf"|(?<=\s){HASH}(?![a-fA-F]{{6}}\b|\w{{0,8}}[0-9])"))
_SENSE = re.compile(r" (?=\([0-9]+\)[,;.]?(?!\S))")
_TOTALS = re.compile(r'[\s",;|]*((grand |sub)?totals?|sum):?"?\s*($|[,;|\t]|[-0-9])', re.IGNORECASE)
_YES = ("1", "x", "y", "yes", "t", "true", "present", "✓", "✔")
_NO = ("", "0", "-1", "-", "n", "no", "f", "false", "absent")
_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}


def read_document(path: StrPath, limit: int | None = None, *, line_break: str = " ") -> str:
    """A file's text. That of a workbook has tabs between its cells, and a line for each row."""
    if limit and os.path.isfile(path) and (size := os.path.getsize(path)) > limit:
        raise InputError(f"{path}: has {size} bytes, and the limit for such a file is {limit}")
    is_workbook = Path(path).suffix.lower() in WORKBOOK_SUFFIXES
    return workbook_text(path, line_break) if is_workbook else read_text(path)


@contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """Puts the file's name before an error's message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def heading_key(heading: str) -> str:
    """Equal for "Bag ID", "bag_id" and "bagid"."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def find_column(column: str | int, header: Sequence[str], width: int) -> int:
    """By its heading, or by its number from 1; -1 is the last."""
    text = str(column).strip()
    if re.fullmatch("-?[0-9]{1,9}", text):
        found = [int(text) - 1 if int(text) > 0 else width + int(text)]
    else:
        exact = [index for index, name in enumerate(header) if name == text]
        found = exact or [i for i, name in enumerate(header) if heading_key(name) == heading_key(text)]
    if len(found) == 1 and 0 <= found[0] < width:
        return found[0]
    named = f", or one name from {some(header, 8)}" if header else ""
    raise InputError(f"has no single column {column!r}; give a number from 1 to {width}{named}")


@lru_cache(maxsize=4096)
def mark_of(cell: str) -> bool | None:
    """Whether a cell says yes or no, as an empty one does. None if it says neither."""
    word = re.sub(r"([.,]0*)?(e\+?0+)?$", "", cell.lower())
    return word in _YES if word in _YES + _NO else None


def is_split(column: Iterable[str]) -> bool:
    """Whether it parts the data into training and test sets. "train" alone may be a vehicle."""
    words = {cell.lower() for cell in column if cell}
    return len(words) > 1 and words <= _SPLITS


def parse_json(text: str, **options: Any) -> Any:
    try:
        return json.loads(text, **options)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}") from None


def lines_of(text: str, *, hashtags: bool = False, colours: bool = False) -> list[Line]:
    """Without comments and empty rows. `hashtags` keeps `#cow`, and `colours` a line's opening `#ff0000`."""
    if "\0" in text:
        raise InputError("is not UTF-8 text; save it with the encoding UTF-8")
    closing = _SPACED_COMMENT if hashtags else _ANY_COMMENT
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        end = None
        if "#" in line:
            if _COMMENT_LINE.match(line) and not (colours and _COLOUR_FIRST.match(line)):
                continue
            end = next((match.start() for match in closing.finditer(line) if match["comment"]), None)
        if not _EMPTY.fullmatch(kept := line[:end]):
            lines.append((number, kept))
    return lines


def separator_of(lines: Sequence[Line], separators: str = "\t;|,") -> str:
    """The first that most lines hold, or else a space. The comma is last, as it may be a decimal mark."""
    sample = [re.sub(r'"[^"]*"', "", line) for _, line in lines[:SAMPLE]]
    sample = sample[len(sample) // 4 :]  # below any title
    return next((mark for mark in separators if 2 * sum(mark in line for line in sample) > len(sample)), " ")


def rows_of(lines: Sequence[Line], separator: str) -> Iterator[Row]:
    """The cells of each line, without spaces around them or empty ones at the end."""
    # No text holds a NUL, so it can stand for the space in "tiger (2)".
    texts = (_SENSE.sub("\0", " ".join(line.split())) if separator == " " else line for _, line in lines)
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for written in reader:
            # A cell may hold a line break, but one that goes on with a separator has swallowed a row.
            swallows = reader.line_num > start + 1 and any(
                separator in cell.partition("\n")[2] for cell in written
            )
            if swallows or (reader.line_num == len(lines) and "".join(written).endswith("\n")):
                raise csv.Error('a quote (") opens and is not closed')
            cells = [cell.replace("\0", " ").strip() for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            yield lines[start][0], cells
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {lines[start][0]}: {error}; close every quotation mark") from None


@dataclass
class Table:
    header: list[str]  # empty if there is none
    lines: list[Line]  # those below it
    separator: str
    titles: Sequence[Line] = ()  # those above it

    def rows(self) -> Iterator[Row]:
        """Each is as wide as the header. A wider one is refused."""
        width = len(self.header)
        for line, cells in rows_of(self.lines, self.separator):
            if 0 < width < len(cells):
                raise InputError(
                    f"line {line}: {next(filter(None, cells[width:]))[:60]!r} lies beyond the table's "
                    f"{width} columns; quote any cell that holds the separator, and head every column"
                )
            if cells != self.header:
                yield line, cells + [""] * (width - len(cells))

    def array(self, dtype: DTypeLike, columns: Sequence[int] | None = None) -> NDArray[Any] | None:
        """Columns by NumPy's fast reader, or None if the table is not plain: `rows` then finds the cause."""
        mark, ends = None if self.separator == " " else self.separator, f" {self.separator}"
        texts = [line.rstrip(ends) for _, line in self.lines]
        # NumPy compares the widths of rows only where it reads all their cells.
        checked = texts[:1] if columns is None else texts
        widths = {line.count(mark) + 1 if mark else len(line.split()) for line in checked}
        if len(widths) != 1 or (self.header and widths != {len(self.header)}):
            return None
        shared = sys.intern if dtype is object else None  # ids and labels repeat
        try:
            return np.loadtxt(texts, dtype, None, mark, shared, usecols=columns, ndmin=2, quotechar='"')
        except (ValueError, OverflowError):
            return None


def cells_of(line: str, separator: str) -> list[str]:
    """One line alone, for a look at what it is. `rows_of` reports any fault in it."""
    try:
        return next(rows_of([(0, line)], separator))[1]
    except InputError:
        return [cell.strip('" ') for cell in line.split(separator)]


def comment_above(text: str, number: int, separator: str) -> list[str]:
    """The cells of the last comment above a line. NumPy writes a header so, and "#" may head row numbers."""
    comments = [line for line in text.split("\n", number - 1)[:-1] if line.startswith(("#", '"#'))]
    return cells_of(re.sub('^("?)#+ *', r"\1", comments[-1]), separator) if comments else []


def refuse_cut_rows(text: str, rows: Iterable[Row], separator: str, width: int) -> None:
    """The note `shot # 3` would take the cells after it for a comment, though they have headings."""
    written = text.split("\n") if "#" in text and separator != " " else []
    for number, cells in rows if written else ():
        whole = cells_of(written[number - 1], separator) if "#" in written[number - 1] else []
        if 1 < len(whole) <= width and not any(cells[len(whole) - 1 :]) and "#" in "".join(whole[:-1]):
            raise InputError(
                f"line {number}: {whole[-1]!r:.60} may be a cell or part of a comment; "
                "delete the #, or the separators in its comment"
            )


def refuse_totals(lines: Sequence[Line]) -> None:
    for number, line in lines:
        if _TOTALS.match(line):
            raise InputError(f"line {number}: {line.strip()[:60]!r} is a row of totals; delete it")
