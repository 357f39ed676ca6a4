"""Where a table of instances starts and what heads it: in its own text, or in C4.5's .names file."""

import re
from statistics import mode

from locsem._errors import InputError
from locsem.formats.bags._cells import MISSING, is_number
from locsem.formats.bags._columns import BAG_NAMES, LABEL_NAMES, Columns, read_columns
from locsem.formats.bags._result import LabelledBags
from locsem.formats.delimited import (
    SAMPLE,
    Table,
    cells_of,
    comment_above,
    heading_key,
    lines_of,
    refuse_totals,
    separator_of,
)


def open_table(text: str, columns: Columns) -> Table:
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
            return len(cells) >= width or not heads
        # An instance whose numbers are all missing is no title.
        words = [pair for pair in enumerate(cells) if pair[1].casefold() not in MISSING]
        return len(cells) > 1 and values.issuperset(words[1:] or words)

    heads = [at for at, cells in enumerate(sample) if is_header(cells)]
    first = next((at for at, cells in enumerate(sample) if at not in heads and is_data(cells)), len(sample))
    above = [at for at in heads if at < first]
    # A row just above the numbers heads them if it is as wide, whatever it says. Other rows are titles.
    if not above and 0 < first < len(sample) and sum(map(bool, sample[first - 1])) > 1:
        above = [first - 1] if len(sample[first - 1]) >= len(sample[first]) else []
    header, start = (sample[above[-1]], above[-1] + 1) if above else ([], first)
    table = Table(header, lines[start:], separator)
    refuse_totals(table.lines)
    if not table.lines:
        raise InputError("has no rows below its header; give a row of features for each instance")
    if table.header == [str(number) for number in range(width)]:
        table.header = []
    elif not table.header:
        last = comment_above(text, lines[0][0], separator)
        table.header = last if len(last) == width and is_header(last) else []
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
    bag = discrete[0] + 1 if columns.bag is None and discrete else columns.bag
    ignored = (index + 1 for index, kind in enumerate(kinds) if kind == "ignore")
    columns = Columns(bag, -1 if columns.label is None else columns.label, (*columns.ignore, *ignored))
    return read_columns(table, columns, labelled=labelled, discrete=discrete)
