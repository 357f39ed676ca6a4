"""Numbers, labels and ids from the text of cells."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.formats.delimited import DOUBTFUL_HASH, Row, Table

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_NUMBER = re.compile(r"[-+\u2212]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTH = {"true": True, "false": False}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def label_key(cell: str) -> str | float:
    """Equal for all spellings of a label."""
    cell = unicodedata.normalize("NFC", cell.strip())
    if is_number(cell):
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    return _TRUTH.get(cell.casefold(), cell.casefold())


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
    if doubtful := next(filter(DOUBTFUL_HASH.search, keys), None):
        raise InputError(f"the label {doubtful!r:.60} may hold a comment; start a comment with ' # '")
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
    bare = {cell: cell.strip().strip('"') for cell in set(found.ravel().tolist())}
    return {
        index: [bare[cell] for cell in column]
        for index, column in zip(columns, found.T.tolist(), strict=True)
    }


def read_numbers(table: Table, columns: list[int], names: list[str], bags: list[str]) -> NDArray[np.float64]:
    """By the fast reader. If that fails, the rows show the decimal mark, or else the cause."""

    def is_whole(x: NDArray[Any] | None) -> TypeGuard[NDArray[np.float64]]:
        return x is not None and len(x) == len(bags) and bool(np.isfinite(x).all())

    if is_whole(x := table.array(np.float64, columns)):
        return x
    commas = (cells[i] for _, cells in _rows(table, len(names)) for i in columns if "," in cells[i])
    mark = "," if any(is_number(cell) and not _COULD_BE_THOUSANDS.fullmatch(cell) for cell in commas) else "."
    if mark == "," != table.separator:
        pointed = [(number, line.replace(".", "?").replace(",", ".")) for number, line in table.lines]
        if is_whole(x := replace(table, lines=pointed).array(np.float64, columns)):
            return x
    headings = [names[i] for i in columns]
    rows = (
        to_numbers([cells[i] for i in columns], headings, f"line {line} (bag {bag})", mark)
        for (line, cells), bag in zip(_rows(table, len(names)), bags, strict=True)
    )
    return np.fromiter(rows, (np.float64, (len(columns),)), len(bags))


def _rows(table: Table, width: int) -> Iterator[Row]:
    for line, cells in table.rows():
        if len(cells) != width:
            raise InputError(
                f"line {line} has {len(cells)} values, but line {table.lines[0][0]} has {width}; "
                "give every instance the same features, or delete the line"
            )
        yield line, cells


def to_numbers(cells: list[str], names: list[str], place: str, decimal_mark: str = ".") -> list[float]:
    with suppress(ValueError):
        values = list(map(float, cells))
        if decimal_mark == "." and "_" not in "".join(cells) and math.isfinite(sum(values)):
            return values
    keys = list(map(label_key, cells))
    for cell, key, name in zip(cells, keys, names, strict=True):
        if isinstance(key, str) or not math.isfinite(key):
            fix = "write a plain finite number, or give the column in `ignore_columns`"
        elif ("," if decimal_mark == "." else ".") in cell:
            fix = "a comma could mark decimals or thousands here, so write only decimal points"
        else:
            continue
        raise InputError(f"{place}, column {name} is {cell[:40]!r}; {fix}")
    return list(map(float, keys))
