"""Which columns of a table hold keywords, and which hold marks for them."""

import re

from locsem._errors import InputError, some
from locsem.formats.delimited import heading_key, is_split, mark_of
from locsem.formats.keywords._words import refuse_remarks

Rows = dict[int, list[str]]  # by line
Columns = dict[int, dict[int, str]]  # by number, the filled cells by line

WORD_HEADINGS = re.compile(
    r"(image|photo)?(keyword|word|tag|label|class|classe|category|categorie|subject)s?(list|names?)?\d*"
)
_PRESENCE_HEADINGS = ("confidence", "present", "ispresent", "presence")
_ROW_NUMBER_HEADINGS = ("", "index", "no", "row", "unnamed0")
_NUMBER = re.compile(r"[-+]?[0-9]+([-.,/: T][0-9]*)*")  # or a date


def mostly_marks(cells: list[str]) -> bool:
    return 2 * sum(mark_of(cell) is not None for cell in cells) > len(cells)


def read_columns(rows: Rows, header: list[str], names: int) -> tuple[Rows, list[str]]:
    """Each row's cells of keywords, and the headings not used. The column `names` holds the photos."""
    columns: Columns = {}
    for line, cells in rows.items():
        for at, cell in enumerate(cells):
            if cell and at != names:
                columns.setdefault(at, {})[line] = cell
    header = header or [""] * (max(columns, default=0) + 1)
    keys = list(map(heading_key, header))
    numeric = {at for at in columns if all(map(_NUMBER.fullmatch, columns[at].values()))}
    ids = {at for at in columns if keys[at] == "id"}
    ids |= {at for at in numeric if at < names and keys[at] in _ROW_NUMBER_HEADINGS}
    if len(rows) > 2:  # too many for 0 and 1 to number them
        ids = {at for at in ids if set(map(mark_of, columns[at].values())) != {True, False}}
    columns = {at: columns[at] for at in sorted(columns.keys() - ids)}
    flags = {at for at in columns if mostly_marks(list(columns[at].values()))}
    headed = {at for at, key in enumerate(keys) if WORD_HEADINGS.fullmatch(key) and at != names}
    filled = [cell for column in columns.values() for cell in column.values()]
    if headed & columns.keys() <= flags and mostly_marks(filled):
        return _marked(rows, columns, header), []

    presence = {at for at in flags | numeric if keys[at] in _PRESENCE_HEADINGS and at in columns}
    read = _columns_to_read(header, headed, columns.keys() - presence, numeric | flags)
    words = {line: [columns[at][line] for at in read if line in columns[at]] for line in rows}
    several = any(len(cells) > 1 or re.search("[,;|]", "".join(cells)) for cells in words.values())
    several = several and len({cells[names] for cells in rows.values()}) == len(rows)
    for at in sorted(flags - presence):
        if at in read or not (several or all(mark_of(columns[at].get(line, "")) for line in rows)):
            raise InputError(
                f"column {header[at] or at + 1!r} may mark keywords as absent; if it does, head it "
                "'present', and the words 'keyword'; if not, delete it"
            )
    numbers = [next(filter(_NUMBER.fullmatch, cells), None) for cells in words.values() if cells]
    if numbers and all(numbers) and not headed:
        raise InputError(
            f"every row has a number, such as {numbers[0]}, among its keywords; "
            'add a header, with "photo" over the names and "keywords" over the column to read'
        )
    for at in () if headed else read:
        if is_split(columns[at].values()) or at < names < read[-1] or (header[at] and at in numeric):
            raise InputError(
                f"column {header[at] or at + 1!r} may hold something other than keywords; "
                'add a header, with "photo" over the names and "keywords" over each column to read'
            )
    if not any(header):
        refuse_remarks(words)
    for at in presence:
        for line, cell in columns[at].items():
            if mark_of(cell) is None and not _NUMBER.fullmatch(cell):
                raise InputError(f"line {line} has {cell!r:.40} under {header[at]!r}; write 1 or 0")
        # An empty cell denies a word only where no cell says so outright.
        blank = "1" if False in map(mark_of, columns[at].values()) or keys[at] == "confidence" else "0"
        words |= {line: [] for line in rows if mark_of(columns[at].get(line, blank)) is False}
    return words, [header[at] or str(at + 1) for at in columns if at not in {*read, *presence & flags}]


def _marked(rows: Rows, columns: Columns, header: list[str]) -> Rows:
    words: Rows = {line: [] for line in rows}
    for at, column in columns.items():
        for line, cell in column.items():
            if mark_of(cell) is None or (mark_of(cell) and not header[at]):
                raise InputError(
                    f"line {line} has {cell!r:.40} under {header[at] or 'no heading'!r:.40}; add a header "
                    "with the word of each column of marks, and write 1 or 0 below"
                )
            words[line] += [header[at]] if mark_of(cell) else []
    return words


def _columns_to_read(header: list[str], headed: set[int], filled: set[int], wordless: set[int]) -> list[int]:
    if headed:
        # A heading merged over several columns is saved over the first.
        merged = {at for at in filled if max((n for n in range(at + 1) if header[n]), default=-1) in headed}
        # Beside "label name", a column "label" holds ids.
        return sorted(merged - wordless or merged)
    wordy = [header[at] for at in sorted(filled - wordless)]
    if len({heading_key(heading).rstrip("0123456789") for heading in wordy}) > 1:
        raise InputError(
            f"cannot tell which of the columns {some(map(repr, wordy))} hold "
            'keywords; head those "keywords", or write 1 and 0 under words'
        )
    return sorted(filled)
