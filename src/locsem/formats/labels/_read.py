"""The labels of one image's regions, in NAME.labels.txt beside its map.

# id: label | label
0: sky
1: grass | ground  # a comment
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from locsem._errors import InputError, some
from locsem._files import StrPath, read_text
from locsem.formats.delimited import cells_of, rows_of

LABELS_SUFFIX = ".labels.txt"
# A # that begins a word, so that "c#" is still a label.
COMMENT = re.compile(r"(?<![^\s|:=])#")

_ID = r"(?P<id>[-+]?[0-9]{1,20})(?:\.0*)?"
_SAVED_ENTRY = re.compile(r"(([0-9]{1,20}): ?)([^#\xa0]*)")
_ID_CELL = re.compile(rf'(?P<margin>[\s,;]*+)"?{_ID}"?(?:\s*(?=[,;])|(?=\t(?!\s*[:=|])))(?P<separator>.)')
_TYPED_ID = re.compile(rf'[\s,;]*+"?{_ID}"?(?P<mark>\s*:|(\s*[=|]|\)|(?!\S))(\s*-(?!\S))?)\s*')
_TYPED_ENTRY = re.compile(rf"{_ID}(\s*[:=)]| +[-\w])")
_MISTYPED_ENTRY = re.compile(r"\W*[0-9]|([OolI]|(?i:id|region|segment|seg) ?[0-9]+)\s*[:=,;\t]")
_SEVERAL_IDS = re.compile(r"[0-9]+([-,;\s]++[0-9]++)++\s*[:=]")
_PAST_QUOTE = re.compile(r' *"(?:[^"]|"")*+"\s*\S')
_NUMBERS = re.compile(r"[-+.0-9\s]+")
_ID_HEADING = re.compile(r"((region|segment|seg)[ _]?)?(id|number)|region|segment")
_LABEL_HEADING = re.compile(r"(label|word|name|class|concept|sense|synset)(?!.*id$)")
_EXAMPLE = "write an id and its labels, such as '3: grass | ground'"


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
    if not any(text.strip() for text in lines):
        raise InputError(f"{path}: is empty; on each line, {_EXAMPLE}")
    try:
        return _rows(lines)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None


def _rows(lines: list[str]) -> dict[int, Row]:
    rows: dict[int, Row] = {}
    first_lines: dict[int, int] = {}
    row: Row | None
    title, columns = None, None
    for at, text in enumerate(lines):
        line = _spaced(text).strip().lstrip(",;").lstrip()
        if not line or line.startswith(("#", '"#')):
            continue
        # What looked like a header may have been a title, above typed lines.
        if columns and columns.separator in text and (columns.of_id or not _TYPED_ENTRY.match(line)):
            row = _in_columns(at + 1, text, columns)
        elif saved := _SAVED_ENTRY.fullmatch(text):  # nearly every line that is scored, so it has a short way
            row = Row(int(saved[2]), _labels([saved[3]]), [saved[1], saved[3]], "", 0, [1], "")
        else:
            row = _without_header(at + 1, text)
        if row is None:
            fault = InputError(f"line {at + 1}: {line[:60]!r} does not start with an id; {_EXAMPLE}")
            # Above the first entry it is a title or a header, unless it looks like an entry gone wrong.
            if rows or _MISTYPED_ENTRY.match(line):
                raise fault
            title = title or fault
            # A heading may hold a # too, as "# pixels" does.
            columns = _columns(at + 1, re.split(r"(?<![,;]) # (?![,;\t])", _spaced(text))[0])
            continue
        rows[at] = row
        first = first_lines.setdefault(row.region, at)
        if rows[first].labels != row.labels:
            raise InputError(
                f"line {at + 1}: the id {row.region} has other labels on line {first + 1}; "
                "put them all on one line, with | between them"
            )
    if title and not rows:
        raise title
    return rows


def _without_header(number: int, text: str) -> Row | None:
    body = COMMENT.split(text)[0].rstrip()
    line = body.strip().lstrip(",;").lstrip()
    if _SEVERAL_IDS.match(line):
        raise InputError(f"line {number}: {line[:60]!r} starts with several ids; give one id a line")
    if cell := _ID_CELL.match(text):
        of_id = cell["margin"].count(cell["separator"])
        row = _in_columns(number, text, _Columns(cell["separator"], of_id + 2, of_id, [of_id + 1]))
    elif typed := _TYPED_ID.match(body):
        rest = _spaced(body[typed.end() :])
        is_quoted = rest.startswith('"') and not typed["mark"]
        labels = _labels(next(rows_of([(number, rest)], " "))[1] if is_quoted else [rest])
        row = Row(int(typed["id"]), labels, [typed[0], body[typed.end() :]], "", 0, [1], text[len(body) :])
    else:
        return None
    # WordNet has numbers as nouns, so a column of row numbers or areas would pass for labels.
    if row and not row.cells[0].rstrip().endswith(":") and any(map(_NUMBERS.fullmatch, row.labels)):
        raise InputError(f"line {number}: {line[:60]!r} has a number where a label should be; {_EXAMPLE}")
    return row


def _in_columns(number: int, text: str, columns: _Columns) -> Row | None:
    separator, width, of_id, of_labels = columns
    typed = _typed_cells(text, columns)
    body = separator.join(typed)
    if any(COMMENT.search(typed[at]) for at in of_labels if at < min(of_id, len(typed))):
        raise InputError(f"line {number}: has a comment before its id; put it at the end of the line")
    if any(map(_PAST_QUOTE.match, typed)):
        raise InputError(f"line {number}: a cell goes on after its closing quote; {_EXAMPLE}")
    _, cells = next(rows_of([(number, _spaced(body))], separator))
    if width - 1 in of_labels:
        of_labels = [*of_labels, *range(width, len(typed))]
    elif len(cells) > width:
        raise InputError(f"line {number}: has more cells than the header; part several labels by |")
    cells += [""] * max(width, len(typed))
    labels, found = _labels(cells[at] for at in of_labels), re.fullmatch(_ID, cells[of_id])
    return found and Row(int(found["id"]), labels, typed, separator, of_id, of_labels, text[len(body) :])


def _typed_cells(text: str, columns: _Columns) -> list[str]:
    """With their quotes and spaces, up to any comment."""
    cells: list[str] = []
    separator, last = columns.separator, max(columns.of_id, *columns.of_labels)
    for match in re.finditer(rf'{separator}(( *"(?:[^"]|"")*+")?[^{separator}]*)', separator + text):
        # In a column of notes or colours that stands before the id or a label, a # is that column's own text.
        if len(cells) >= last or (len(cells) > columns.of_id and len(cells) in columns.of_labels):
            if match[1].lstrip().startswith(("#", '"#')):
                break
            if found := COMMENT.search(match[1], len(match[2] or "")):
                return [*cells, match[1][: found.start()].rstrip()]
        cells.append(match[1])
    return cells


def _columns(number: int, line: str) -> _Columns | None:
    """None if the line is not a header."""
    separator = max("\t;,", key=line.count)
    headings = [cell.lower()[:100] for cell in cells_of(line, separator)]
    first = next((at for at, heading in enumerate(headings) if heading), 0)
    of_id = next((at for at, heading in enumerate(headings) if _ID_HEADING.fullmatch(heading)), first)
    found = enumerate(map(_LABEL_HEADING.search, headings))
    words = {at: match[1] for at, match in found if match and at != of_id}
    if len(set(words.values())) > 1:
        raise InputError(
            f"line {number}: the columns {some(headings[at] for at in words)} may each hold the labels; "
            "remove those that do not, or head those that do 'label 1', 'label 2' and so on"
        )
    return _Columns(separator, len(headings), of_id, list(words)) if words else None


def _spaced(text: str) -> str:
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _labels(cells: Iterable[str]) -> list[str]:
    return [label for cell in cells for text in re.split(r"[|\t]", cell) if (label := text.strip())]
