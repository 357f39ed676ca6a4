"""Maps as text: one row of ids a line."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath, read_text
from locsem.formats.delimited import Line, Table, lines_of, naming, separator_of
from locsem.formats.maps._checks import check_size, whole_numbers

_NUMBER = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)
_MISSING = re.compile(r"#.*|n/?a|null|none|\?", re.IGNORECASE)
_SHORTEST_NUMBERING = 16  # a shorter 0, 1, 2, ... may well be ids
_LAYOUT = "a text map has one row of ids a line, and no row or column names"


def read_text_matrix(path: StrPath, max_pixels: int) -> NDArray[Any]:
    text = read_text(path).replace('"', "").replace("\N{MINUS SIGN}", "-")
    with naming(path):
        table = _table(text)
    check_size(path, (len(table.lines), len(next(table.rows())[1])), max_pixels)
    with naming(path):
        numbers = _numbers(table)
    values = whole_numbers(path, numbers)
    for edge, what in ((values[0], "row"), (values[:, 0], "column")):
        if len(edge) >= _SHORTEST_NUMBERING and edge[0] in (0, 1) and (np.diff(edge) == 1).all():
            raise InputError(
                f"{path}: its first {what} counts {edge[0]}, {edge[1]}, {edge[2]}, ... like a table's "
                "numbering; save it without (header=False, index=False), or as .npy if those are ids"
            )
    return values


def _table(text: str) -> Table:
    # No id holds a #, so one needs no space beside it to start a comment.
    lines = lines_of(re.sub(r"#(?:(?<=[0-9]#)|(?=[0-9]))", " # ", text))
    first = next((position for position, (_, line) in enumerate(lines) if _is_mostly_numbers(line)), None)
    if first is None:
        raise InputError(f"holds no rows of numbers; {_LAYOUT}")
    lines = [(number, line.rstrip().rstrip(" \t,;|")) for number, line in lines[first:]]
    # Tabs count as spaces, unless they enclose an empty cell.
    separator = separator_of(lines[:1], ";|,\t" if "\t\t" in text else ";|,")
    margin = min(len(line) - len(line.lstrip(separator)) for _, line in lines)
    if separator != "," and "," in text:
        _refuse_thousands(lines, r"[0-9],[0-9]{3}(?![0-9eE])", "comma")
        lines = [(number, line.replace(",", ".")) for number, line in lines]
    return Table([], [(number, line[margin:]) for number, line in lines], separator, [])


def _is_mostly_numbers(line: str) -> bool:
    cells = re.split(r"[\s,;|]+", line.strip(" \t,;|"), maxsplit=50)[:50]
    return 2 * sum(bool(_NUMBER.fullmatch(cell) or _MISSING.fullmatch(cell)) for cell in cells) > len(cells)


def _numbers(table: Table) -> NDArray[Any]:
    points = sum(line.count(".") for _, line in table.lines)
    has_fractions = points or any("e" in line or "E" in line for _, line in table.lines)
    # Floats are the fallback, as they would round the largest ids.
    for dtype in (np.float64,) if has_fractions else (np.int64, np.float64):
        if (values := table.array(dtype)) is not None:
            if 0 < points < values.size:
                _refuse_thousands(table.lines, r"[1-9][0-9]*\.000(?![0-9eE])", "point")
            return values
    first, top = next(table.rows())
    for number, cells in table.rows():
        for column, cell in enumerate(cells, 1):
            if not _NUMBER.fullmatch(cell):
                shown = repr(cell[:30]) if cell else "empty"
                raise InputError(f"line {number}: value {column} is {shown}, not a number; {_LAYOUT}")
        if len(cells) != len(top):
            raise InputError(
                f"line {number}: has {len(cells)} values, but line {first} has {len(top)}; {_LAYOUT}"
            )
    raise InputError(f"is not a matrix of numbers; {_LAYOUT}")


def _refuse_thousands(lines: list[Line], pattern: str, mark: str) -> None:
    for number, line in lines:
        if match := re.search(pattern, line):
            raise InputError(
                f"line {number}: the {mark} in {match[0]!r} may mark decimals or thousands; "
                "write ids with digits alone"
            )
