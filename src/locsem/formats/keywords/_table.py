"""Keywords as delimited text: where the photos' names stand, and which row is the header."""

import re
from collections import defaultdict

from locsem._errors import InputError, some
from locsem.formats.delimited import (
    SAMPLE,
    Line,
    Row,
    comment_above,
    heading_key,
    lines_of,
    mark_of,
    refuse_cut_rows,
    refuse_totals,
    rows_of,
)
from locsem.formats.keywords._columns import WORD_HEADINGS, mostly_marks, read_columns
from locsem.formats.keywords._names import EXTENSION, NAME_HEADINGS, Entry, PhotoNames
from locsem.formats.keywords._words import HASHTAG

_SEPARATORS = "\t,;|: "


def entries_from_table(text: str, names: PhotoNames) -> tuple[list[Entry], list[str]]:
    """The entries, and the headings of the columns that are not used."""
    lines = lines_of(text, hashtags=True)
    separator, column = _layout(lines, names)
    rows = [(line, cells) for line, cells in rows_of(lines, separator) if len(cells) > column]
    body = {line: cells for line, cells in rows if names.candidates(cells[column])}
    if not body:
        return [(cells[0], []) for _, cells in rows], []
    first = min(body)
    above = [(line, cells) for line, cells in rows if line < first and len(cells) > 1]
    start, header = _header(above, list(body.values()), column, spaced=separator == " ")
    if not header and separator != " ":
        header = _as_header(comment_above(text, first, separator), set(map(len, body.values())), column)
    if separator == " " and not header and len(body[first]) > column + 2:
        _refuse_title(first, [cells[column] for line, cells in rows if line >= first], names)
    refuse_totals([line for line in lines if line[0] > first and line[0] not in body])
    others = [(line, cells) for line, cells in rows if line > start and line not in body and cells != header]
    for line, cells in others:
        # Merged cells are saved like this, and the photo above would lose its words.
        if line > first and not cells[column]:
            raise InputError(f"line {line} has words but no photo; write the photo's name on every row")

    if not any(heading.startswith("#") for heading in header):
        header = [HASHTAG.split(heading)[0].strip() for heading in header]
    headed = [at for at, heading in enumerate(header) if WORD_HEADINGS.fullmatch(heading_key(heading))]
    commas = separator == " " and any(re.search("[,;]", cell) for cells in body.values() for cell in cells)
    _cut_comments(body, max([column + 1, *headed[:1]]))
    refuse_cut_rows(text, body.items(), separator, len(header))
    for line, cells in body.items():
        # Where commas part the words, spaces are within them.
        if separator == " " and len(header) <= column + 2 and (commas or header):
            cells[column + 1 :] = [(" " if commas else ",").join(cells[column + 1 :]).lstrip("-=>\u2013 ")]
        if 0 < len(header) < len(cells):
            raise InputError(
                f"line {line} has more cells than the header; put its keywords in quotes, or head each column"
            )
    words, unused = read_columns(body, header, column)
    entries = [(cells[column], words[line]) for line, cells in body.items()]
    return entries + [(cells[column], []) for _, cells in others if cells[column]], unused


def _layout(lines: list[Line], names: PhotoNames) -> tuple[str, int]:
    """The separator and the column under which most lines name a photo and say something more."""
    found: dict[tuple[str, int], list[str]] = defaultdict(list)
    headed = set()
    for sample in (lines[:SAMPLE] + lines[SAMPLE :: len(lines) // SAMPLE + 1], lines):
        for separator in "" if found else _SEPARATORS:
            for line in (line for _, line in sample if separator in line):
                for column, written in enumerate(line.split(separator)[:20]):
                    if (cell := written.strip().strip('"')) and names.candidates(cell):
                        found[separator, column].append(cell)
                    elif heading_key(cell) not in ("", "id") and NAME_HEADINGS.fullmatch(heading_key(cell)):
                        headed.add((separator, column))
    if not found:
        return next((mark for mark in _SEPARATORS if lines and mark in lines[-1][1]), "\t"), 0
    # Marks, row numbers and captions can pass for names, but have no extension.
    unmarked = [layout for layout, cells in found.items() if None in map(mark_of, cells)]
    votes = {
        layout: sum(1 if cell.isdecimal() else 3 if EXTENSION.search(cell) else 2 for cell in found[layout])
        for layout in [layout for layout in found if layout in headed] or unmarked or found
    }
    best = max(votes, key=votes.__getitem__)
    rivals = sorted(at + 1 for mark, at in votes if mark == best[0] and 2 * votes[mark, at] > votes[best])
    if len(rivals) > 1 and all(map(str.isdecimal, found[best])):
        raise InputError(f"the photos may be in any of the columns {some(rivals)}; head theirs 'photo'")
    return best


def _header(above: list[Row], body: list[list[str]], column: int, *, spaced: bool) -> Row:
    """The last row that heads the names, or else the keywords, or else columns of marks."""
    named = [row for row in above if NAME_HEADINGS.fullmatch(heading_key(row[1][column]))]
    if named:
        return max(named, key=lambda row: (bool(row[1][column]), row[0]))
    values = {cell for cells in body for cell in cells if cell}
    marks = mostly_marks([cell for cells in body for cell in cells[column + 1 :] or cells[:column] if cell])
    for line, cells in reversed(above):
        worded = not spaced and any(WORD_HEADINGS.fullmatch(heading_key(cell)) for cell in cells)
        # The row of an absent photo may show a "tag".
        if (marks or worded) and values.isdisjoint(cells) and not EXTENSION.search(cells[column]):
            return line, cells
    return 0, []


def _as_header(comment: list[str], widths: set[int], column: int) -> list[str]:
    """If it heads the names and the keywords. Above uneven rows, only a cell "#" shows it is no prose."""
    keys = list(map(heading_key, comment))
    fits = widths == {len(keys)} or (len(keys) >= max(widths) and not keys[0])
    heads = fits and all(keys[column:]) and NAME_HEADINGS.fullmatch(keys[column])
    return comment if heads and any(map(WORD_HEADINGS.fullmatch, keys)) else []


def _cut_comments(body: dict[int, list[str]], start: int) -> None:
    """`#cow #sky` are keywords if all are so written. After a plain keyword, `#` starts a comment."""
    firsts = {line: next(filter(None, cells[start:]), "") for line, cells in body.items()}
    has_plain = any(first and not HASHTAG.match(first) for first in firsts.values())
    for line, cells in body.items():
        at = next((at for at in range(start, len(cells)) if HASHTAG.search(cells[at])), None)
        if at is None:
            continue
        if not HASHTAG.match(firsts[line]):
            before = HASHTAG.split(cells[at])[0].strip()
            cells[at:] = [before] if before else []
            continue
        is_alone = has_plain and len(HASHTAG.findall(" ".join(cells[at:]))) < 2
        if is_alone or not all(word.startswith("#") for word in cells[at].split()):
            raise InputError(f"line {line}: {cells[at]!r:.60} may be a comment; start a comment with '# '")


def _refuse_title(line: int, written: list[str], names: PhotoNames) -> None:
    """A title may start with a photo's name, as "2024 on the farm" does, but the rows below show it up."""
    first, *below = written
    photos = [tuple(found) for found in map(names.candidates, below) if found]
    named_again = tuple(names.candidates(first)) in photos and len(set(photos)) == len(photos)
    unlike = any(EXTENSION.search(name) or NAME_HEADINGS.fullmatch(heading_key(name)) for name in below[:1])
    if not EXTENSION.search(first) and (named_again or unlike):
        raise InputError(f"line {line} may be a title or the keywords of {first!r}; start a title with #")
