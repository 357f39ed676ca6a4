"""Files of two columns: a taxonomy's children and parents, and aliases."""

import os
from collections.abc import Mapping
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.delimited import (
    SAMPLE,
    Table,
    cells_of,
    heading_key,
    lines_of,
    naming,
    parse_json,
    read_document,
    separator_of,
)

MAX_BYTES = 64 << 20

# For each option, the headings of its first column and of its second. The usual ones come first.
_HEADINGS = {
    "taxonomy": (
        ("child", "children", "class", "label", "name", "subclass", "hyponym"),
        ("parent", "parents", "superclass", "supercategory", "hypernym", "isa"),
    ),
    "aliases": (("text", "alias", "word", "phrase", "from"), ("label", "class", "concept", "readas", "to")),
}


def with_links_read(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of scoring, with each path to a taxonomy or to aliases replaced by the file's pairs."""
    return {
        name: _read(value, name) if name in _HEADINGS and isinstance(value, str | os.PathLike) else value
        for name, value in options.items()
    }


def _read(path: StrPath, option: str) -> Any:
    text, name = read_document(path, MAX_BYTES), os.fspath(path).lower()
    with naming(path):
        if name.endswith((".yaml", ".yml")):
            raise InputError(f"is YAML; save the mapping as JSON, or {_wanted(option)}")
        pairs = parse_json(text) if name.endswith(".json") else _pairs(text, option)
        if not pairs:
            raise InputError(f"has no rows; {_wanted(option)}")
        return pairs


def _wanted(option: str) -> str:
    first, second = _HEADINGS[option]
    return f"give two columns, headed {first[0]},{second[0]}"


def _pairs(text: str, option: str) -> list[tuple[str, str]]:
    lines = lines_of(text)
    table, columns = Table([], lines, separator_of(lines)), [0, 1]
    for place, (_, line) in enumerate(lines[:SAMPLE]):
        separator = separator_of([(0, line)])
        keys = [heading_key(cell) for cell in cells_of(line, separator)]
        found = [
            next((keys.index(name) for name in names if name in keys), -1) for names in _HEADINGS[option]
        ]
        if -1 not in found:
            table, columns = Table(cells_of(line, separator), lines[place + 1 :], separator), found
            break
    pairs = []
    for number, cells in table.rows():
        if not table.header and len(cells) != 2:
            raise InputError(
                f"line {number}: has {len(cells)} cell{'s' * (len(cells) != 1)}; {_wanted(option)}"
            )
        first, second = (cells[column] for column in columns)
        if not table.header and first.endswith(":"):  # "ciel: sky", parted at its space
            first = first[:-1]
        if second and not first:
            raise InputError(
                f"line {number}: has {second!r:.60} but no {_HEADINGS[option][0][0]}; fill it in"
            )
        if second:  # a root has no parent
            pairs.append((first, second))
    return pairs
