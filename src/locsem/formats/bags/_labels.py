"""Labels in a file of their own: on each row a bag's id, then its labels."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.formats.bags._cells import MISSING, is_number, label_key, to_labels
from locsem.formats.bags._columns import BAG_NAMES, LABEL_NAMES
from locsem.formats.bags._result import LabelledBags
from locsem.formats.delimited import (
    SAMPLE,
    Row,
    comment_above,
    heading_key,
    is_split,
    lines_of,
    mark_of,
    refuse_totals,
    rows_of,
    separator_of,
)

# True and False are found as 1 and 0.
_FLAGS: dict[str | float, bool] = {1: True, 0: False, -1: False, "yes": True, "no": False}


def with_labels(data: LabelledBags, text: str) -> LabelledBags:
    """Rows for other ids, titles among them, are passed over, since no bag may go without its row."""
    key_of: Callable[[str], object] = label_key if data.ids.dtype.kind == "i" else str
    place = {bag: index for index, bag in enumerate(data.ids.tolist())}
    header, rows = _id_first(text, set(place), key_of)
    owners = np.array([place[key_of(cells[0])] for _, cells in rows], np.intp)
    if absent := np.delete(data.ids, owners).tolist():
        raise InputError(
            f"has no row for the bags {some(absent)}; start a row with each bag's id, or head the ids 'bag'"
        )
    read = _columns_to_read(header, rows, one_row_each=len(rows) == len(place))
    by_row = [cells[read] or [""] * (read.stop is not None) for _, cells in rows]
    for (line, cells), labels in zip(rows, by_row, strict=True):
        if any(label.casefold() in MISSING for label in labels):
            raise InputError(f"line {line} (bag {cells[0]}) has a missing label; write it, or close the gap")
    if not any(by_row):
        raise InputError("holds no labels; follow each bag's id with its labels")

    marks = [[_FLAGS.get(label_key(label)) for label in labels] for labels in by_row]
    width = len(marks[0])
    if width > 1 and len(rows) == len(place) and all(len(row) == width and None not in row for row in marks):
        names = header[1:] if len(header) == width + 1 else map(str, range(1, width + 1))
        return replace(data, y=np.array(marks, bool)[np.argsort(owners)], label_names=tuple(names))
    classes, codes = np.unique(to_labels([cell for labels in by_row for cell in labels]), return_inverse=True)
    flags = np.zeros((len(place), len(classes)), bool)
    flags[np.repeat(owners, list(map(len, by_row))), codes] = True
    if (flags.sum(axis=1) == 1).all():
        return replace(data, y=classes[flags.argmax(axis=1)])
    return replace(data, y=flags, label_names=tuple(map(str, classes)))


def _id_first(text: str, ids: set[object], key_of: Callable[[str], object]) -> tuple[list[str], list[Row]]:
    """The header, if any, and the rows of the bags, each with the column of ids moved to the front."""
    lines = lines_of(text)
    refuse_totals(lines)
    separator = separator_of(lines)
    table = [row for row in rows_of(lines, separator) if row[1]]
    header = _header([cells for _, cells in table], ids, key_of, spaced=separator == " ")
    if not header and table and separator != " ":
        comment = comment_above(text, table[0][0], separator)
        fits = {len(cells) for _, cells in table} == {len(comment)} and all(map(heading_key, comment[1:]))
        header = comment if fits and not BAG_NAMES.isdisjoint(map(heading_key, comment)) else []
    headed = [index for index, name in enumerate(header) if heading_key(name) in BAG_NAMES]
    columns = zip_longest(*(cells for _, cells in table), fillvalue="")
    holding = headed or [index for index, column in enumerate(columns) if ids <= set(map(key_of, column))]
    # Row numbers would pass for ids, and give each bag another's label.
    if len(holding) > 1 and len(ids) > 2 and len(header or table[-1][1]) > 2:
        numbers = some(index + 1 for index in holding)
        raise InputError(f"the bag ids may be in any of the columns {numbers}; head theirs 'bag'")
    bag = headed[0] if headed else int(bool(header) and heading_key(header[0]) in LABEL_NAMES)
    if header and holding and key_of is str:
        bag = holding[0]  # names, unlike numbers, are in no other column by chance
    rows = [(line, cells) for line, cells in table if len(cells) > bag and key_of(cells[bag]) in ids]
    if wide := [line for line, cells in rows if 0 < len(header) < len(cells)]:
        raise InputError(f"line {wide[0]} has more cells than the header; head each column, or none")
    for cells in filter(None, [header, *(cells for _, cells in rows)]):
        cells.insert(0, cells.pop(bag))
    return header, rows


def _header(
    rows: list[list[str]], ids: set[object], key_of: Callable[[str], object], spaced: bool
) -> list[str]:
    """Titles, units and the rows of other bags also stand above the first bag."""
    above = list(takewhile(lambda cells: key_of(cells[0]) not in ids, rows[:SAMPLE]))
    below = rows[len(above) :] or rows[1:]
    width = max(map(len, below), default=0)
    for cells in sorted(above, key=lambda cells: BAG_NAMES.isdisjoint(map(heading_key, cells))):
        named = set(map(heading_key, cells)) & (BAG_NAMES | LABEL_NAMES)
        plain = not any(map(str.isdigit, cells[0])) and (len(cells) <= width or not spaced)
        if named and plain and len(cells) > 1:
            return [] if cells[-1].endswith(("]", "...")) else cells  # "bag, [labels]" heads no one column
    values = {label_key(cell) for cells in below for cell in cells[1:]}
    for cells in above:
        if len(set(cells)) == len(cells) == width > 2 and not is_number(cells[0]):
            numbers_flags = is_number(cells[1]) and not any(map(str.isdigit, cells[0]))
            if numbers_flags or label_key(cells[1]) not in values:
                return cells
    return []


def _columns_to_read(header: list[str], rows: list[Row], *, one_row_each: bool) -> slice:
    """The one headed as the label, or else all, if they are alike."""
    columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
    headed = [index for index, name in enumerate(header) if heading_key(name) in LABEL_NAMES]
    chosen = headed[0] if len(headed) == 1 and len(header) > 2 else None
    flagged = [i for i in range(1, len(columns)) if all(label_key(cell) in _FLAGS for cell in columns[i])]
    if chosen is None and one_row_each and len(flagged) == len(columns) - 1:
        return slice(1, None)
    if chosen is None and len({heading_key(name).rstrip("s0123456789") for name in header[1:]}) > 1:
        raise InputError(
            f"cannot tell which of the columns {some(map(repr, header[1:]))} hold labels; "
            "head the one to read 'label', or give each bag one row with a 0 or 1 in every column"
        )
    if not headed and any(map(is_split, columns)):
        raise InputError("has a column of train and test; head the ids 'bag' and the labels 'label'")
    words = any(isinstance(label_key(cell), str) and cell for column in columns[1:] for cell in column)
    marked = [i for i, column in enumerate(columns) if i and any(column) and None not in map(mark_of, column)]
    beside = [index for index in marked if index != chosen] if len(columns) > 2 else []
    if beside and ((words and chosen is None) or (not one_row_each and chosen not in flagged and header)):
        name = repr(header[beside[0]]) if header else beside[0] + 1
        raise InputError(f"column {name} may mark labels as absent; keep only the labels that a bag has")
    return slice(1, None) if chosen is None else slice(chosen, chosen + 1)


def refuse_copied_label(found: LabelledBags) -> None:
    """A learner would read the answer from a feature that parts the bags exactly as a label does."""
    firsts = np.array([x[0, : len(found.feature_names)] for x in found.bags])
    # With fewer than two bags to a label, any feature might.
    labels = {_parts(y) for y in found.y.reshape(len(firsts), -1).T if 1 < len(set(y)) <= len(y) // 2}
    for index, name in enumerate(found.feature_names):
        if _parts(firsts[:, index]) in labels and not any(np.ptp(x[:, index]) for x in found.bags):
            raise InputError(f"column {name!r} repeats the bags' labels; give it in `ignore_columns`")


def _parts(values: NDArray[Any]) -> bytes:
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return first[codes].tobytes()
