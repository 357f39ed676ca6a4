"""A class table as rows of cells, whatever file it came from, and what a cell looks like."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from locsem._errors import InputError
from locsem.formats.delimited import Line

LIMITS = {"rows": 100_000, "columns": 1000, "cells": 2_000_000}

_WHOLE = re.compile(r"([+-]?[0-9]{1,20})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"[+-]?[0-9](?:\.[0-9]{1,20})?[eE]\+0*[0-9]")  # larger ones may have been rounded
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?%?")
_SENSE = re.compile(r"n[0-9]{8}|[^\s,;]+\.n\.[0-9]+|[^\s%]+%1:[0-9]+:[0-9]+::", re.IGNORECASE)
_HEX = re.compile(r"#?([0-9a-fA-F]{6})")
_TRIPLE = re.compile(
    r"(?:rgb)?[(\[]? *([0-9]{1,3})[,;\s]+([0-9]{1,3})[,;\s]+([0-9]{1,3}) *[)\]]?", re.IGNORECASE
)


class Sheet(NamedTuple):
    header: list[str]  # empty if there is none
    rows: list[tuple[str, list[Any]]]  # a place, such as "line 7", and as many cells as any other row has
    from_text: bool
    skipped: tuple[str, ...]  # the lines above the table


def make_sheet(
    header: list[str], rows: Sequence[tuple[int | str, list[Any]]], titles: Iterable[Line] = ()
) -> Sheet:
    """A row's place is the number of its line, or else text."""
    width = len(header) or max((len(cells) for _, cells in rows), default=0)
    check_size(len(rows), width)
    from_text = any(isinstance(place, int) for place, _ in rows[:1])
    padded = [(f"line {at}" if from_text else str(at), row + [""] * (width - len(row))) for at, row in rows]
    return Sheet(header, padded, from_text, tuple(line.strip() for _, line in titles))


def check_size(rows: int, columns: int) -> None:
    for what, count in {"rows": rows, "columns": columns, "cells": rows * columns}.items():
        if count > LIMITS[what]:
            raise InputError(f"has {count} {what}, and the limit for a class table is {LIMITS[what]}")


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
