"""Weka's relational ARFF: a line for each bag, with its id, its instances in quotes, and its labels."""

import re
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from locsem._errors import InputError, some
from locsem.formats.bags._cells import MISSING, to_ids, to_labels, to_numbers
from locsem.formats.bags._columns import Columns
from locsem.formats.bags._result import LabelledBags
from locsem.formats.delimited import find_column

_QUOTED = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""{_QUOTED}|["'].*|[^,\s]+""")  # a quote that is never closed takes the rest


def read_arff(text: str, columns: Columns, *, labelled: bool) -> LabelledBags:
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith(("%", "#")))
    names, relational, inner = _read_header(lines)
    every = [*names, *inner]
    ignored = {find_column(column, every, len(every)) for column in columns.ignore}
    features = [index for index in range(len(inner)) if len(names) + index not in ignored]
    bag = 0 if columns.bag is None else find_column(columns.bag, names, len(names))
    labels = [index for index in range(len(names)) if index not in {bag, relational, *ignored}]
    if columns.label is not None:
        labels = [find_column(columns.label, names, len(names))]
    if not features or bag == relational or relational in labels or (labelled and not labels):
        raise InputError("needs a bag id, a relational attribute that holds features, and a label")

    headings = [repr(inner[index]) for index in features]
    bags, ids, cells = [], [], []
    for number, line in lines:
        values = list(map(_unquote, takewhile(lambda value: value[0] not in "%#", _VALUE.findall(line))))
        if len(values) != len(names):
            raise InputError(
                f"line {number} has {len(values)} values, but the header declares {len(names)}; "
                "give each bag its id, its instances in quotes, and its labels"
            )
        place = f"line {number} (bag {values[bag]})"
        if labelled and any(values[index].casefold() in MISSING for index in labels):
            raise InputError(f"{place} has a missing label; write it, or delete the line")
        rows = _instances(values[relational], len(inner), place)
        bags.append(np.array([to_numbers([row[i] for i in features], headings, place) for row in rows]))
        ids.append(values[bag])
        cells += [values[index] for index in labels]
    if not bags:
        raise InputError("has no bags after @data; give a line for each bag")
    y = to_labels(cells)
    feature_names = tuple(inner[index] for index in features)
    if len(labels) == 1 or not labelled:
        return LabelledBags(bags, y, to_ids(ids), (), feature_names)
    label_names = tuple(names[index] for index in labels)
    if not set(y.tolist()) <= {-1, 0, 1}:
        raise InputError(f"the attributes {some(label_names)} are not all 0 or 1; give `label_column`")
    return LabelledBags(bags, y.reshape(len(bags), -1) > 0, to_ids(ids), label_names, feature_names)


def _read_header(lines: Iterator[tuple[int, str]]) -> tuple[list[str], int, list[str]]:
    """The attributes of a bag, the place of the relational one, and the attributes of an instance."""
    names: list[str] = []
    inner: list[str] = []
    relational, inside = [], False
    for _, line in lines:
        if line.casefold().startswith("@data"):
            break
        if line.casefold().startswith("@end"):
            inside = False
        elif match := _ATTRIBUTE.match(line):
            (inner if inside else names).append(_unquote(match[1]))
            if match[2].casefold().startswith("relational"):
                relational.append(len(names) - 1)
                inside = True
    if len(relational) != 1 or inside:
        raise InputError(
            f"declares {len(relational)} relational attributes; "
            "list the features once, between '@attribute bag relational' and '@end bag'"
        )
    return names, relational[0], inner


def _unquote(value: str) -> str:
    quoted = len(value) > 1 and value[0] in "'\"" and value[0] == value[-1]
    return value[1:-1].replace("\\'", "'").replace('\\"', '"') if quoted else value


def _instances(text: str, width: int, place: str) -> list[list[str]]:
    rows = [row.replace("\\r", "").replace("\\t", " ").replace(",", " ").split() for row in text.split("\\n")]
    rows = [row for row in rows if row]
    if not rows or rows == [["?"]]:
        raise InputError(f"{place} is empty; give the bag an instance, or delete the line")
    for index, row in enumerate(rows):
        if len(row) != width:
            raise InputError(
                f"{place}, instance {index} has {len(row)} values, but the header declares {width}; "
                "give every instance the same features"
            )
    return rows
