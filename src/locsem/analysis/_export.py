"""Figures as strict JSON, and as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from locsem._extras import need
from locsem._files import StrPath, check_output, check_path, first_bytes, make_folder, write_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# A byte-order mark, and then a header with every name in quotes, or nothing.
_OWN_START = re.compile(rb'\xef\xbb\xbf(?:"\w+"(?:,"\w+")+\r\n|\Z)')
# The first column of each table.
TABLES = {
    "per_class": "class",
    "per_concept": "concept",
    "per_word": "word",
    "per_image": "image",
    "class_map": "word",
    "confusion": "class",
    "guesses": "kind",
}


def without_nan(row: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, so a figure that does not exist becomes None."""
    plain = dict(row)
    for key, value in row.items():
        kind = type(value)
        if kind is float and math.isnan(value):
            plain[key] = None
        elif kind is dict:
            plain[key] = without_nan(value)
    return plain


def listed(key: str, rows: Mapping[Any, Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [without_nan({key: name, **row}) for name, row in rows.items()]


def check_tables(folder: StrPath, names: Iterable[str] = TABLES, inputs: Sequence[object] = ()) -> None:
    """Make the folder, and refuse it if any table would replace an input or a file of the user's."""
    check_path("the folder for the tables", folder)
    make_folder(folder)
    for name in names:
        start = f'\ufeff"{TABLES[name]}",'.encode() if name in TABLES else b""
        check_output(os.path.join(folder, f"{name}.csv"), "table", partial(_is_table, start), inputs)


def _is_table(start: bytes, path: StrPath) -> bool:
    found = first_bytes(path)
    return bool(_OWN_START.match(found)) and start.startswith(found[: len(start)])


def write_tables(folder: StrPath, tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    check_tables(folder, tables)
    for name, rows in tables.items():
        write_csv(os.path.join(folder, f"{name}.csv"), rows)


def write_csv(path: StrPath, rows: Sequence[Mapping[str, Any]]) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    write_text(path, "\ufeff" + csv_text([*rows[:1], *(row.values() for row in rows)]))


def csv_text(rows: Iterable[Iterable[Any]], line_end: str = "\r\n") -> str:
    text = io.StringIO()
    # Quoted text stays one cell even where a spreadsheet splits at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator=line_end)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def data_frame(rows: Sequence[Mapping[str, Any]], first_column: str | None) -> Any:
    need("pandas", "pandas", "to_pandas")
    import pandas

    frame = pandas.DataFrame(rows, columns=None if rows else [first_column])
    for column in list(frame.columns):
        values = [row.get(column) for row in rows]
        kinds = set(map(type, values))
        # Otherwise ids beside a None would become floats, and figures that are all None objects.
        if kinds == {int, type(None)}:
            frame[column] = pandas.array(values, "Int64")
        elif kinds == {type(None)}:
            frame[column] = math.nan
    return frame


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = " | ".join(value)
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))
    ):
        return "'" + value
    return value
