"""Numbers, labels and ids from the text of cells."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.formats.delimited import SAMPLE, Row, Table

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_NUMBER = re.compile(r"[-+\u2212]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTH = {"true": True, "false": False}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _to_float(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\u2212", "-"))


def label_key(cell: str) -> str | float:
    """Equal for all spellings of a label."""
    cell = unicodedata.normalize("NFC", cell.strip())
    return _to_float(cell) if is_number(cell) else _TRUTH.get(cell.casefold(), cell.casefold())


def _is_whole(key: str | float) -> bool:
    return isinstance(key, float) and key.is_integer() and abs(key) < 2**53


def to_labels(cells: Sequence[str]) -> NDArray[Any]:
    """Booleans or integers if all cells are; otherwise text, with each label in its first spelling."""
    keys = {cell: label_key(cell) for cell in dict.fromkeys(cells)}
    if all(isinstance(key, bool) for key in keys.values()):
        return np.array([keys[cell] for cell in cells], bool)
    if all(map(_is_whole, keys.values())):
        return np.array([keys[cell] for cell in cells], np.int64)
    spelling = {key: cell for cell, key in reversed(keys.items())}
    return np.array([spelling[keys[cell]] for cell in cells], object)


def to_ids(cells: Sequence[str]) -> NDArray[Any]:
    """Integers if all cells are and that joins no two bags, as it would 7 and 007; otherwise the text."""
    keys = {cell: label_key(cell) for cell in set(cells)}
    spellings = {cell.removesuffix(".0") for cell in keys}
    if all(map(_is_whole, keys.values())) and len(set(keys.values())) == len(spellings):
        return np.array([keys[cell] for cell in cells], np.int64)
    return np.array(cells, object)


def read_texts(table: Table, columns: list[int], width: int) -> dict[int, list[str]]:
    found = table.array(object, columns) if columns else None
    # Only the slow reader passes over a repeated header.
    if found is None or (table.header and table.header[columns[0]] in found[:, 0]):
        found = np.array([[cells[i] for i in columns] for _, cells in _rows(table, width)], object)
    bare = {cell: cell.strip().strip('"') for cell in set(found.flat)}
    return {index: [bare[cell] for cell in column] for index, column in zip(columns, found.T, strict=True)}


def read_numbers(table: Table, columns: list[int], names: list[str], bags: list[str]) -> NDArray[np.float64]:
    """The first rows show the decimal mark. If the fast reader then fails, the rest show the cause."""
    parser = FeatureParser([names[index] for index in columns])
    rows = (
        parser.parse([cells[index] for index in columns], f"line {line} (bag {bag})")
        for (line, cells), bag in zip(_rows(table, len(names)), bags, strict=False)
    )
    first = list(islice(rows, SAMPLE))
    if parser.comma_is_decimal and table.separator != ",":
        pointed = [(number, line.replace(".", "?").replace(",", ".")) for number, line in table.lines]
        x = replace(table, lines=pointed).array(np.float64, columns)
    else:
        x = table.array(np.float64, columns)
    if x is None or len(x) != len(bags) or not np.isfinite(x).all():
        x = np.fromiter(chain(first, rows), (np.float64, (len(columns),)), len(bags))
    parser.finish()
    return x


def _rows(table: Table, width: int) -> Iterator[Row]:
    for line, cells in table.rows():
        if len(cells) != width:
            raise InputError(
                f"line {line} has {len(cells)} values, but line {table.lines[0][0]} has {width}; "
                "give every instance the same features, or delete the line"
            )
        yield line, cells


class FeatureParser:
    """Reads rows of numbers. A comma is a decimal mark if the file leaves no doubt, which `finish` checks."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._first_comma = self._first_point = ""
        self.comma_is_decimal = False

    def parse(self, cells: Sequence[str], place: str) -> list[float]:
        joined = "".join(cells)
        if not self._first_point and "." in joined:
            self._first_point = f"{place} has {next(cell for cell in cells if '.' in cell)!r}"
        try:
            values = list(map(float, cells))
            if "_" not in joined and math.isfinite(sum(values)):
                return values
        except ValueError:
            pass
        return [self._parse_one(*pair, place) for pair in zip(cells, self._columns, strict=True)]

    def _parse_one(self, cell: str, column: str, place: str) -> float:
        cell = cell.strip()
        if cell.casefold() in _TRUTH:
            return _TRUTH[cell.casefold()]
        if not is_number(cell) or not math.isfinite(_to_float(cell)):
            raise InputError(
                f"{place}, column {column} is {cell[:40]!r}; "
                "write a plain finite number, or give the column in `ignore_columns`"
            )
        if "," in cell:
            self._first_comma = self._first_comma or f"{place} has {cell!r}"
            self.comma_is_decimal |= not _COULD_BE_THOUSANDS.fullmatch(cell)
        return _to_float(cell)

    def finish(self) -> None:
        if self._first_comma and (self._first_point or not self.comma_is_decimal):
            clash = f", and {self._first_point}" if self._first_point else ""
            raise InputError(
                f"{self._first_comma}{clash}, so a comma could mark decimals or thousands; "
                "write numbers with a decimal point and no thousands separator"
            )
