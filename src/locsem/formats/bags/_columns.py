"""Which column of a table of instances is the bag, which the label, and which are features."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from locsem._errors import InputError, some
from locsem.formats.bags._cells import MISSING, label_key, read_numbers, read_texts, to_ids, to_labels
from locsem.formats.bags._result import LabelledBags, from_rows
from locsem.formats.delimited import Table, find_column, heading_key

Cells = dict[int, list[str]]  # by column

BAG_NAMES = {"bag", "bagid", "bagids", "bagname"}
LABEL_NAMES = {"label", "labels", "class", "baglabel", "bagclass", "target"}
# Excel writes "a Total" under each group, and pandas "All" under a pivot table.
_TOTALS = re.compile(r"(?i:(.* |sub)?totals?(:| .*)?|sum|mean|average|count|overall)|All")
_ID_HEADING = re.compile(r"(?i:idx|fold|split|unnamed: \d+|.*[ _.-]id)|.*[a-z]I[dD]")
_MAY_HEAD_LABELS = re.compile(r"(v|col|column)?\d*|y|outcome|response|active|positive|.*(label|class)")
_INSTANCE_NAMES = {"instance", "instanceid", "instancename", "instancelabel"}
_NO_NAME = re.compile(r"#?|unnamed: [\d.]+", re.IGNORECASE)
# As in 1'250, 3/4, 1.5D+00, 2:0.5, [12, 12mm and tensor(12).
_DRESSED_NUMBER = re.compile(r"\d[.,:/'\u2019]\d|^\W*\d+( .*|[^\d.]{0,4})$|\(-?\d+\.?\)$")


class Columns(NamedTuple):
    """The user's choices, for `find_column`."""

    bag: str | int | None = None
    label: str | int | None = None
    ignore: tuple[str | int, ...] = ()


def read_columns(
    table: Table, columns: Columns, *, labelled: bool, discrete: Collection[int] = ()
) -> LabelledBags:
    """Without `labelled`, `y` is empty. `discrete` columns may be names, even if they hold numbers."""
    line, first = next(table.rows())
    header = table.header or [""] * len(first)
    names = [repr(name) if name else str(number) for number, name in enumerate(header, 1)]
    ignored = {find_column(column, table.header, len(header)) for column in columns.ignore}
    headings = {index: heading_key(name) for index, name in enumerate(header) if index not in ignored}
    bag = _given_or_headed(columns.bag, header, headings, BAG_NAMES)
    label = _given_or_headed(columns.label, header, headings, LABEL_NAMES)
    usable = [index for index in headings if first[index] and (header[index] or not table.header)]
    outer = [*usable[:2], *usable[-1:]] if bag is None or label is None else []
    wordy = {index for index in headings if isinstance(label_key(first[index]), str) or index in discrete}
    counters = {index for index, heading in headings.items() if heading in ("id", "index")}
    counters |= {index for index in headings.keys() - wordy if _ID_HEADING.fullmatch(header[index])}
    unnamed = range(len(list(takewhile(_NO_NAME.fullmatch, table.header))))
    as_text = headings.keys() & {bag, label, *outer, *wordy, *counters, *unnamed}
    cells = read_texts(table, sorted(as_text), len(header))

    bag, fitting = _roles(cells, usable, bag, label, labelled=labelled)
    if label is None and fitting is not None:
        # Beside a file of labels, or under a feature's name, two values do not make a label.
        plausible = _MAY_HEAD_LABELS.fullmatch(headings[fitting]) or header[fitting] in cells[fitting]
        if labelled != bool(plausible):
            fix = "`label_column`, or give a file of `labels`" if labelled else "`ignore_columns`"
            raise InputError(f"column {names[fitting]} may be the label or a feature; name a label in {fix}")
        label = fitting if labelled else None
    if bag == label or bag not in cells or (label is not None and label not in cells):
        raise InputError("the bag id and the label need a column each, which is not ignored")
    _check_cells(table, cells[bag], "bag id")
    if label is not None:
        _check_cells(table, cells[label], "label")
        if not table.header and _heads(cells[bag]) and _heads(cells[label], others=2):
            raise InputError(
                f"line {line} may be a header, since no other row has {first[bag]!r} or {first[label]!r}; "
                "head the columns 'bag' and 'label', or give them by name"
            )

    skipped = {bag, label, *(i for i in headings if headings[i] in _INSTANCE_NAMES)}
    for index in sorted((cells.keys() - skipped).intersection(unnamed)):
        if not _is_index(cells[index], cells[bag]):
            raise InputError(f"column {names[index]} has no heading; head it, or give it in `ignore_columns`")
        skipped.add(index)
    for index in sorted(i for i in wordy | counters if i not in skipped):
        if not _is_feature(cells[index], cells[bag], names[index], index in counters, index in discrete):
            skipped.add(index)
    if not (features := [index for index in headings if index not in skipped]):
        raise InputError("has no columns of features; give each instance at least one number")
    x = read_numbers(table, features, names, cells[bag])
    if features[0] == 0 and x[0, 0] in (0, 1) and (np.diff(x[:, 0]) > 0).all() and not any(x[:, 0] % 1):
        if x[-1, 0] - x[0, 0] >= len(x) or len(features) == 1:
            raise InputError(f"column {names[0]} may number the rows; move it, or give `ignore_columns`")
        x, features = x[:, 1:], features[1:]
    y = to_labels(cells[label]) if labelled and label is not None else None
    found = from_rows(x, to_ids(cells[bag]), y)
    return replace(found, feature_names=tuple(header[index] or str(index + 1) for index in features))


def _given_or_headed(
    given: str | int | None, header: list[str], headings: dict[int, str], known: set[str]
) -> int | None:
    if given is not None:
        return find_column(given, header if any(header) else [], len(header))
    found = [index for index, heading in headings.items() if heading in known]
    if len(found) > 1:
        same = some(header[index] for index in found)
        raise InputError(f"the columns {same} have the same role; give all but one in `ignore_columns`")
    return found[0] if found else None


def _roles(
    cells: Cells, usable: list[int], bag: int | None, label: int | None, *, labelled: bool
) -> tuple[int, int | None]:
    """The bag is among the first two columns, and one of two labels for each bag among those or last."""
    if bag is not None and label is not None:
        return bag, label
    keys = {index: _keys(cells[index]) for index in {*usable[:2], *usable[-1:], bag, label} if index in cells}
    early = [index for index in usable[:2] if index != label]
    bags = [bag] if bag is not None else [index for index in early if _could_be_ids(keys[index])]
    if not labelled and bag is None:
        if bags and bags[0] != early[0]:
            raise InputError(
                f"the bag id may be in column {early[0] + 1} or {early[1] + 1}; "
                "head it 'bag', or give `bag_column`"
            )
        bags = early[:1] or [0]
    labels = [label] if label is not None else [i for i in keys if len(set(keys[i]) - MISSING) == 2]
    pairs = [(b, c) for b in bags for c in labels if b != c and b in keys and c in keys]
    fitting = [(b, c) for b, c in pairs if len(set(zip(keys[b], keys[c], strict=True))) == len(set(keys[b]))]
    if len(fitting) == 1 or not labelled:
        return fitting[0] if fitting else (bags[0], None)
    if len(pairs) == 1 and label is not None:
        return pairs[0]  # the bag whose labels clash is named later
    raise InputError(
        "does not show which columns hold the bag id and its label, which is the same on all rows of a bag; "
        "head them 'bag' and 'label', or give `bag_column` and `label_column`, or a file of `labels`"
    )


def _keys(column: list[str]) -> list[str | float]:
    keys = {cell: label_key(cell) for cell in set(column)}
    return [keys[cell] for cell in column]


def _could_be_ids(keys: list[str | float]) -> bool:
    distinct = set(keys)
    return 2 < len(distinct) < len(keys) and all(isinstance(key, str) or key % 1 == 0 for key in distinct)


def _heads(column: list[str], others: int = 1) -> bool:
    """Whether the column starts with a word of its own, above cells that repeat."""
    first, *rest = _keys(column)
    return isinstance(first, str) and first not in rest and others <= len(set(rest)) < len(rest)


def _check_cells(table: Table, column: list[str], role: str) -> None:
    for cell in dict.fromkeys(column):
        if cell.casefold() in MISSING or (_TOTALS.fullmatch(cell) and column.count(cell) == 1):
            line, _ = next(islice(table.rows(), column.index(cell), None))
            raise InputError(
                f"line {line} has the {role} {cell!r}; write the {role} on every row, and delete any totals"
            )


def _is_index(column: list[str], bags: list[str]) -> bool:
    """As a data frame's is: whole numbers, or words that do not recur across bags."""
    keys = _keys(column)
    words = {(key, bag) for key, bag in zip(keys, bags, strict=True) if isinstance(key, str) and key}
    return len(dict(words)) == len(words) and not any(isinstance(key, float) and key % 1 for key in keys)


def _is_feature(column: list[str], bags: list[str], name: str, counter: bool, discrete: bool) -> bool:
    """Not if the column is empty, or numbers or names the instances. Words are refused as features later."""
    if not any(column):
        return False
    if counter:
        if _counts_rows(column, [""] * len(bags)) or _counts_rows(column, bags):
            return False
        raise InputError(f"column {name} does not count the rows; give it in `ignore_columns`, or rename it")
    if len(set(column)) == len(column):
        missing = any(cell.casefold() in MISSING or isinstance(label_key(cell), float) for cell in column)
        return not discrete and (missing or all(map(_DRESSED_NUMBER.search, column)))
    if discrete and len(set(zip(bags, column, strict=True))) == len(column):
        raise InputError(f"column {name} has values that recur across bags; give it in `ignore_columns`")
    return True


def _counts_rows(column: list[str], groups: list[str]) -> bool:
    """Whether each group's numbers rise by one from the same start."""
    start, expected = label_key(column[0]), dict[str, float]()
    for group, number in zip(groups, map(label_key, column), strict=True):
        if isinstance(number, str) or number % 1 or number != expected.get(group, start):
            return False
        expected[group] = number + 1
    return True
