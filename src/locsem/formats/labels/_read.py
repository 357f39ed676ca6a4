"""The labels of one image's regions, in NAME.labels.txt beside its map.

# id: label | label
0: sky
1: grass | ground  # a comment
"""

import csv
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from locsem._errors import InputError, some
from locsem._files import StrPath, read_text

LABELS_SUFFIX = ".labels.txt"
# A # that begins a word, so that "c#" is still a label.
COMMENT = re.compile(r"(?<![^\s|:=])#")

_ID = re.compile(r"([-+]?[0-9]{1,20})(?:\.0*)?")
_ENTRY = re.compile(rf'"?{_ID.pattern}"?(?:$|\s*([:=;,|])|(\s)|\))(.*)')
_SAVED_ENTRY = re.compile(r"(([0-9]{1,20}): ?)([^#\xa0]*)")
_TYPED_ENTRY = re.compile(rf"{_ID.pattern}(\s*[:=)]| +[-\w])")
_MISTYPED_ENTRY = re.compile(r"\W*[0-9]|([OolI]|(?i:id|region|segment|seg) ?[0-9]+)\s*[:=,;\t]")
_SEVERAL_IDS = re.compile(r"[0-9]+([-,;\s]++[0-9]++)++\s*[:=]")
_NUMBERS = re.compile(r"[-+.0-9\s]+")
_ID_HEADING = re.compile(r"((region|segment|seg)[ _]?)?(id|number)|region|segment")
_LABEL_HEADING = re.compile(r"(label|word|name|class|concept|sense|synset)(?!.*id$)")
_EXAMPLE = "write an id and its labels, such as '3: grass | ground'"

Entry = tuple[int, list[str]]


class Row(NamedTuple):
    """A line that has an id. Its text is `separator.join(cells) + comment`."""

    region: int
    labels: list[str]
    cells: list[str]  # as typed, with their quotes
    separator: str  # empty for a typed line, whose two cells are "3: " and its labels
    of_id: int
    of_labels: list[int]
    comment: str


class _Columns(NamedTuple):
    """What a spreadsheet's header says of the rows below it."""

    separator: str
    width: int
    of_id: int
    of_labels: list[int]


def labels_path(map_path: StrPath) -> Path:
    path = Path(map_path)
    return path.with_name(path.stem + LABELS_SUFFIX)


def read_labels(path: StrPath) -> dict[int, list[str]]:
    """Each region's labels, in the order of the ids. A region listed without any has an empty list."""
    return labels_of(parse_rows(path, read_text(path).split("\n")).values())


def labels_of(rows: Iterable[Row]) -> dict[int, list[str]]:
    return dict(sorted((row.region, row.labels) for row in rows))


def parse_rows(path: StrPath, lines: list[str]) -> dict[int, Row]:
    """By their position in `lines`."""
    rows: dict[int, Row] = {}
    first_lines: dict[int, int] = {}
    title, columns = None, None
    if not any(text.strip() for text in lines):
        raise InputError(f"{path}: is empty; on each line, {_EXAMPLE}")
    for at, text in enumerate(lines):
        line = _trimmed(text)
        if not line or line.startswith(("#", '"#')):
            continue
        place = f"{path}, line {at + 1}"
        # What looked like a header may have been a title, above typed lines.
        if columns and columns.separator in text and (columns.of_id or not _TYPED_ENTRY.match(line)):
            row = _row_under_header(place, text, columns)
        else:
            row = _row(place, text)
        if row is None:
            # Above the first entry it is a title or a header, unless it looks like an entry gone wrong.
            if rows or _MISTYPED_ENTRY.match(line):
                raise InputError(f"{place}: {line[:60]!r} does not start with an id; {_EXAMPLE}")
            title = title or f"{place}: {line[:60]!r}"
            # A heading may hold a # too, as "# pixels" does.
            columns = _columns(place, re.split(r"(?<![,;]) # (?![,;\t])", _spaced(text))[0])
            continue
        rows[at] = row
        first = first_lines.setdefault(row.region, at)
        if rows[first].labels != row.labels:
            raise InputError(
                f"{place}: the id {row.region} has other labels on line {first + 1}; "
                "put them all on one line, with | between them"
            )
    if title and not rows:
        raise InputError(f"{title} does not start with an id; {_EXAMPLE}")
    return rows


def _spaced(text: str) -> str:
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _trimmed(text: str) -> str:
    return _spaced(text).strip().lstrip(",;").lstrip()


def _row(place: str, text: str) -> Row | None:
    """A line that begins with its id."""
    if saved := _SAVED_ENTRY.fullmatch(text):  # nearly every line that is scored, so it has a short way
        return Row(int(saved[2]), _labels([saved[3]]), [saved[1], saved[3]], "", 0, [1], "")
    line = _trimmed(text)
    match = _ENTRY.fullmatch(line)
    mark = match and (match[2] or match[3])
    start = len(text.rstrip()) - len(line)
    if match and mark and mark in ",;\t":
        of_id = text[:start].count(mark)
        cells, comment = _split(text, mark, range(of_id + 1, len(text) + 1))
        body, separator = mark.join(cells), mark
    else:
        found = COMMENT.search(text)
        body = text[: found.start() if found else None].rstrip()
        comment, separator, of_id = text[len(body) :], "", 0
        head = re.match(r"[\s,;]*[-+\d.\"]*(\s*[:=|)]|\s+-(?!\S))?\s*", body)
        cut = head.end() if head else 0
        cells = [body[:cut], body[cut:]]
    entry = _parse(place, _trimmed(body))
    of_labels = list(range(of_id + 1, max(len(cells), of_id + 2)))
    return entry and Row(*entry, cells, separator, of_id, of_labels, comment)


def _row_under_header(place: str, text: str, columns: _Columns) -> Row | None:
    # In a column of notes or colours that stands before the id or a label, a # is that column's own text.
    last = max(columns.of_id, *columns.of_labels)
    commented = {at for at in columns.of_labels if at > columns.of_id} | set(range(last, len(text) + 1))
    cells, comment = _split(text, columns.separator, commented)
    if any(COMMENT.search(cells[at]) for at in columns.of_labels if at < min(columns.of_id, len(cells))):
        raise InputError(f"{place}: has a comment before its id; put it at the end of the line")
    entry = _parse_row(place, _spaced(columns.separator.join(cells)), columns)
    beyond = range(columns.width, len(cells)) if columns.width - 1 in columns.of_labels else ()
    return entry and Row(
        *entry, cells, columns.separator, columns.of_id, [*columns.of_labels, *beyond], comment
    )


def _split(text: str, separator: str, commented: Container[int]) -> tuple[list[str], str]:
    """The cells as typed, and the closing comment, which may begin in the cells `commented`."""
    cells: list[str] = []
    for match in re.finditer(rf'{separator}(( *"(?:[^"]|"")*+")?[^{separator}]*)', separator + text):
        cell = match[1]
        if len(cells) in commented:
            if cell.lstrip().startswith(("#", '"#')):
                break
            if found := COMMENT.search(cell, len(match[2] or "")):
                cells.append(cell[: found.start()].rstrip())
                break
        cells.append(cell)
    return cells, text[len(separator.join(cells)) :]


def _parse(place: str, line: str) -> Entry | None:
    if _SEVERAL_IDS.match(line):
        raise InputError(f"{place}: {line[:60]!r} starts with several ids; give one id a line")
    match = _ENTRY.fullmatch(line)
    if not match:
        return None
    separator, rest = match[2] or match[3], match[4].strip()
    cells = [rest]
    if separator in (",", ";", "\t") or (separator == " " and rest.startswith('"')):
        cells = _cells(place, rest, separator)
    elif separator != ":" and rest[:2] in ("-", "- "):
        cells = [rest[2:]]
    found = _labels(cells)
    # WordNet has numbers as nouns, so a column of row numbers or areas would pass for labels.
    if separator != ":" and any(_NUMBERS.fullmatch(label) for label in found):
        raise InputError(f"{place}: {line[:60]!r} has a number where a label should be; {_EXAMPLE}")
    return int(match[1]), found


def _columns(place: str, line: str) -> _Columns | None:
    """None if the line is not a header."""
    separator = max("\t;,", key=line.count)
    headings = [cell.strip('" ').lower()[:100] for cell in line.split(separator)]
    first = next((at for at, heading in enumerate(headings) if heading), 0)
    of_id = next((at for at, heading in enumerate(headings) if _ID_HEADING.fullmatch(heading)), first)
    words = {
        at: match[1]
        for at, heading in enumerate(headings)
        if at != of_id and (match := _LABEL_HEADING.search(heading))
    }
    if len(set(words.values())) > 1:
        raise InputError(
            f"{place}: the columns {some(headings[at] for at in words)} may each hold the labels; "
            "remove those that do not, or head those that do 'label 1', 'label 2' and so on"
        )
    width = max((at + 1 for at, heading in enumerate(headings) if heading), default=0)
    return _Columns(separator, width, of_id, list(words)) if words else None


def _parse_row(place: str, row: str, columns: _Columns) -> Entry | None:
    cells = _cells(place, row, columns.separator)
    cells += [""] * (columns.width - len(cells))
    match = _ID.fullmatch(cells[columns.of_id].strip())
    if not match:
        return None
    beyond = _labels(cells[columns.width :])
    if beyond and columns.width - 1 not in columns.of_labels:
        raise InputError(f"{place}: has more cells than the header; put several labels in one, parted by |")
    return int(match[1]), _labels(cells[at] for at in columns.of_labels) + beyond


def _cells(place: str, row: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([row], delimiter=separator, skipinitialspace=True, strict=True), [])
    except csv.Error as error:
        raise InputError(f"{place}: its quotes do not pair up ({error}); {_EXAMPLE}") from error


def _labels(cells: Iterable[str]) -> list[str]:
    return [label for cell in cells for text in re.split(r"[|\t]", cell) if (label := text.strip())]
