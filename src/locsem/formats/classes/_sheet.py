"""A class table as rows of cells, whatever file it came from, and what a cell looks like."""

import re
from typing import Any, NamedTuple

from locsem._errors import InputError

MAX_ROWS = 100_000
MAX_COLUMNS = 1000
MAX_CELLS = 2_000_000

_WHOLE = re.compile(r"([+-]?[0-9]{1,20})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"[+-]?[0-9](?:\.[0-9]{1,20})?[eE]\+0*[0-9]")  # larger ones may have been rounded
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?%?")
_SENSE = re.compile(r"n[0-9]{8}|[^\s,;]+\.n\.[0-9]+|[^\s%]+%1:[0-9]+:[0-9]+::", re.IGNORECASE)
_HEX = re.compile(r"#?([0-9a-fA-F]{6})")
_TRIPLE = re.compile(
    r"(?:rgb)?[(\[]? *([0-9]{1,3})[,;\s]+([0-9]{1,3})[,;\s]+([0-9]{1,3}) *[)\]]?", re.IGNORECASE
)

FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "x"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", ""), False),
}


class Sheet(NamedTuple):
    header: list[str]  # empty if there is none
    rows: list[tuple[str, list[Any]]]  # a place, such as "line 7", and as many cells as any other row has
    from_text: bool = False
    skipped: tuple[str, ...] = ()  # the lines above the table


def check_size(rows: int, columns: int) -> None:
    sizes = (
        ("rows", rows, MAX_ROWS),
        ("columns", columns, MAX_COLUMNS),
        ("cells", rows * columns, MAX_CELLS),
    )
    for what, count, limit in sizes:
        if count > limit:
            raise InputError(f"has {count} {what}, and the limit for a class table is {limit}")


def whole_number(cell: Any) -> int | None:
    """Spreadsheets and pandas may write 7 as "7.0", and NumPy as "7.000e+00"."""
    if not isinstance(cell, str | int | float):
        return None
    if match := _WHOLE.fullmatch(str(cell)):
        return int(match[1])
    return int(float(cell)) if _EXPONENT.fullmatch(str(cell)) and float(cell).is_integer() else None


def colour(cell: Any) -> tuple[int, int, int] | None:
    if match := _HEX.fullmatch(str(cell)):
        red, green, blue = bytes.fromhex(match[1])
    elif match := _TRIPLE.fullmatch(str(cell)):
        red, green, blue = map(int, match.groups())
    else:
        return None
    return (red, green, blue) if max(red, green, blue) < 256 else None


def kind_of(cell: Any) -> str:
    """One of whole, number, sense, colour, flag and text."""
    if whole_number(cell) is not None:
        return "whole"
    text = str(cell)
    if len(text) > 200:
        return "text"
    if _NUMBER.fullmatch(text):
        return "number"
    if _SENSE.fullmatch(text):
        return "sense"
    # "facade" is six hexadecimal digits.
    if not text.isalpha() and colour(cell):
        return "colour"
    return "flag" if text.lower() in ("true", "false") else "text"
