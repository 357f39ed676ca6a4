"""Where a table of instances starts and what heads it: in its own text, or in C4.5's .names file."""

import re
from contextlib import suppress
from dataclasses import replace
from statistics import mode

from locsem._errors import InputError
from locsem.formats.bags._cells import MISSING, is_number
from locsem.formats.bags._columns import BAG_NAMES, LABEL_NAMES, Columns, read_columns
from locsem.formats.bags._plain import plain_table
from locsem.formats.bags._result import LabelledBags
from locsem.formats.delimited import SAMPLE, Table, cells_of, heading_key, lines_of, separator_of, table_of

_START = 1 << 20  # characters of a long file that show its header


def open_table(text: str, columns: Columns) -> Table:
    if len(text) > _START:
        with suppress(InputError):  # the whole text shows whether the fault is real
            if table := plain_table(_table_of(text[:_START].rpartition("\n")[0], columns), text):
                return table
    return _table_of(text, columns)


def _table_of(text: str, columns: Columns) -> Table:
    lines = lines_of(text)
    separator = separator_of(lines)
    sample = [cells_of(line, separator) for _, line in lines[:SAMPLE]]
    numeric = [cells for cells in sample if sum(map(bool, cells)) > 1 and any(map(is_number, cells))]
    if not numeric:
        raise InputError("holds no rows of numbers; give a row of features for each instance")
    width = mode(map(len, reversed(numeric)))
    values = {pair for cells in numeric for pair in enumerate(cells)}
    chosen = (columns.bag, columns.label, *columns.ignore)
    given = {heading_key(name) for name in chosen if isinstance(name, str) and not is_number(name)}

    def is_header(cells: list[str]) -> bool:
        named = set(map(heading_key, cells)) & (BAG_NAMES | LABEL_NAMES | given)
        if cells in numeric:
            # "target" may be an instance's label, and pandas numbers the columns that have no name.
            counted = [str(number) for number in range(len(cells))]
            named -= {"target"}
            if len(cells) == width and cells in (counted, ["", *counted[:-1]]):
                return cells == numeric[0]
        if len(named) < 2 and (separator == " " or cells[-1].endswith(("]", "..."))):
            return bool(named) and width - 1 <= len(cells) <= width  # else a title, or "bag, [features]"
        return bool(named) and len(cells) > 1

    def is_data(cells: list[str]) -> bool:
        if cells in numeric:
            return len(cells) >= width or not headed
        # An instance whose numbers are all missing is no title.
        words = [pair for pair in enumerate(cells) if pair[1].casefold() not in MISSING]
        return len(cells) > 1 and values.issuperset(words[1:] or words)

    headed = any(map(is_header, sample))
    table = table_of(lines, separator, is_header=is_header, is_data=is_data)
    if not table.lines:
        raise InputError("has no rows below its header; give a row of features for each instance")
    if table.header == [str(number) for number in range(width)]:
        table.header = []
    elif not table.header:
        # NumPy writes a header as a comment, and "#" may head the row numbers.
        comments = re.findall(r"(?m)^#.*", "\n".join(text.split("\n", lines[0][0])[: lines[0][0] - 1]))
        above = cells_of(comments[-1].lstrip("# "), separator) if comments else []
        table.header = above if len(above) == width and is_header(above) else []
    elif len(table.header) == width - 1 and all(re.match('"[0-9]+"', line) for _, line in table.lines):
        table.header.insert(0, "")  # R gives its row names no heading
    return table


def read_c45(text: str, description: str, columns: Columns, *, labelled: bool) -> LabelledBags:
    """Rows end with the class and a full stop. The first discrete attribute is the bag."""
    attributes = re.findall(r"(?m)^([^:\n]+):\s*(\w*)", re.sub(r"\|.*", "", description))
    rows = re.sub(r"\|.*", "", text) if attributes else text
    table = open_table(re.sub(r"(?m)\.(?=[ \t]*($|#))", "", rows), columns)
    if not attributes:
        return read_columns(table, columns, labelled=labelled)
    if (width := len(next(table.rows())[1])) != len(attributes) + 1:
        raise InputError(
            f"has {width} values a line, but its .names file declares {len(attributes)} attributes and "
            "the class; correct that file, or remove it"
        )
    table.header = [*(name.strip() for name, _ in attributes), "class"]
    kinds = [kind.casefold() for _, kind in attributes]
    discrete = [index for index, kind in enumerate(kinds) if kind not in ("continuous", "ignore")]
    columns = replace(
        columns,
        bag=discrete[0] + 1 if columns.bag is None and discrete else columns.bag,
        label=-1 if columns.label is None else columns.label,
        ignore=(*columns.ignore, *(index + 1 for index, kind in enumerate(kinds) if kind == "ignore")),
    )
    return read_columns(table, columns, labelled=labelled, discrete=discrete)
