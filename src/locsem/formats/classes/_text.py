"""Finds the rows of a class table in text: columns, `id: name` lines, a CVAT label map, or bare names."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from locsem._errors import InputError
from locsem.formats.classes._columns import role_of
from locsem.formats.classes._sheet import Sheet, check_size, kind_of, make_sheet
from locsem.formats.delimited import (
    SAMPLE,
    Line,
    Row,
    Table,
    cells_of,
    lines_of,
    refuse_cut_rows,
    refuse_totals,
)

_ID_FIRST = re.compile(r"(-?[0-9]+|n[0-9]{8})(?:\s*[:=|]\s*|[.)]\s+|\s+[-\u2013]\s+|\s+)(\S.*)")
_ID_LAST = re.compile(r"([^:=]+)[:=]\s*(-?[0-9]+)")
_CVAT_LINE = re.compile(r"([^:]+): *((?:[0-9]+[,;\s]+){2}[0-9]+|(?=:.*:)) *(?::[^:]*){0,2}")
_MARKED = re.compile(r"-?[0-9]+\s*[:=.)]")
_QUOTED = re.compile(r"""(["'])(.*)\1,?""")
_TITLE_WORD = re.compile(
    r"(?<![^\W_])(?:class(?:es)?|labels|categories|names|list|legend|data ?set|vocabulary|export(?:ed)?)"
    r"(?![^\W_])|\.(?:txt|csv|tsv)$",
    re.IGNORECASE,
)
# A number with a slip of the finger, or a letter that looks like a digit.
_LIKE_ID = r"[^\w\s]?(?:[OolI?]|(?i:nan|n/a|null)|[OolI]*[0-9][0-9OolI.]{0,20}[^\s,;:=]?)"
_MISTYPED_FIRST = re.compile(rf"^(?:{_LIKE_ID}[\s:=,;|.)]|[:=,;])[\s,;]*[^\s,;]")
_MISTYPED_LAST = re.compile(rf"[:=,;] ?{_LIKE_ID}[\s,;]*$")


def sheet_from_text(text: str) -> Sheet:
    lines = lines_of(text, colours=True)
    if not lines:
        raise InputError("has no classes; write one on each line, such as `1: sky`")
    check_size(len(lines), 1)
    refuse_totals(lines[-1:])  # elsewhere, "total" may be a class
    written, typed = text.split("\n"), [(number, line.strip()) for number, line in lines]
    bare = [(number, line.replace('"', "")) for number, line in typed]  # a spreadsheet quotes its commas
    if _most(_CVAT_LINE.fullmatch(line) for _, line in bare[:SAMPLE]):
        titles = [line for line in bare[:3] if ":" not in line[1] and _TITLE_WORD.search(line[1])]
        rows = _matched([line for line in bare if line not in titles], _CVAT_LINE, "is not name:r,g,b::")
        return make_sheet(["name", "colour"], rows, titles)
    if table := _under_header(lines, written) or _in_columns(lines):
        rows = list(table.rows())
        refuse_cut_rows(text, rows, table.separator, len(table.header))
        return make_sheet(table.header, rows, table.titles)
    if _most("\t" in line for _, line in typed[:SAMPLE]):
        raise InputError("has columns, but no ids and no known headings; head them, as in `id,name,concept`")
    return _numbered(typed) or _names(typed, written)


def _under_header(lines: list[Line], written: list[str]) -> Table | None:
    """The header is the early line with the most known headings, if it has two or is the first line."""
    best, table = (0, False), None
    for position, (number, line) in enumerate(lines[:SAMPLE]):
        for separator in "\t;,|":
            whole = written[number - 1]  # "# of pixels" may head a column
            cells = cells_of(whole if f"{separator}#" in whole else line, separator)
            roles = set(map(role_of, cells)) - {None}
            known = len(roles), not roles.isdisjoint({"id", "concept"})
            is_enough = len(roles) > 1 or (not position and len(cells) > 1 and any(map(_heads_names, cells)))
            if not is_enough or known <= best or any(kind_of(cell) in ("whole", "sense") for cell in cells):
                continue
            # A title or a list of synonyms may hold headings too, but no columns follow it.
            if _most(separator in text for _, text in lines[position + 1 : position + SAMPLE]):
                best, table = known, Table(cells, lines[position + 1 :], separator, lines[:position])
    if table is None:
        return None
    for number, line in table.titles:
        cells = cells_of(line, table.separator)
        if len(cells) == len(table.header) and all(cells) and kind_of(cells[0]) == "whole":
            raise InputError(f"line {number} is a class above the header; move the header to the top")
    return table


def _in_columns(lines: list[Line]) -> Table | None:
    """Columns with no known header show by their ids, senses or colours: a name may hold a comma."""
    early = [line for _, line in lines[:SAMPLE]]
    for separator in "\t;,":
        rows = [cells_of(line, separator) for line in early]
        is_class = [len(cells) > 1 and any(kind_of(cell) != "text" for cell in cells) for cells in rows]
        numbered = separator != "\t" and _most(_ID_FIRST.fullmatch(row[0]) for row in rows if row)
        if numbered or not _most(is_class):
            continue
        first = is_class.index(True)
        header = rows[first - 1] if first and sum(map(bool, rows[first - 1])) > 1 else []
        margin = next(position for position, cell in enumerate(rows[first]) if cell)
        kinds = list(map(kind_of, rows[first][margin:]))
        if first:
            number, above = lines[first - 1][0], ",".join(rows[first - 1][margin:])
            if "whole" in kinds:
                _refuse_mistyped(number, above, id_is_first=kinds[0] == "whole")
            elif not any(map(role_of, header)):  # a class taken for a header would shift every id
                raise InputError(
                    f"line {number}: {above[:60]!r} may be a class or a heading, since no column "
                    "is headed name, label or concept; head the columns, as in `id,name,concept`"
                )
        return Table(header, lines[first:], separator, lines[: first - bool(header)])
    return None


def _numbered(lines: list[Line]) -> Sheet | None:
    early = [line for _, line in lines[:SAMPLE]]
    form = next((form for form in (_ID_FIRST, _ID_LAST) if _most(map(form.fullmatch, early))), None)
    if form is None:
        return None
    marked = _most(map(_MARKED.match, early))

    def is_title(line: str) -> bool:
        match = form.fullmatch(line)
        if match is None or form is _ID_LAST or _MARKED.match(line) or match[1] in ("0", "1"):
            return match is None
        return bool(marked or _TITLE_WORD.search(line))  # as "19 classes" is above `0: road`

    first = next((position for position, line in enumerate(early) if not is_title(line)), 0)
    if first:
        _refuse_mistyped(*lines[first - 1], id_is_first=form is _ID_FIRST)
    rows, titles = _matched(lines[first:], form, "has no id"), lines[:first]
    # Further columns may be set apart by spaces, as in `7 traffic light 250 170 30`.
    spaced = [(number, [key, *_spaced_cells(rest)]) for number, (key, rest) in rows]
    header = titles[-1][1].split() if titles else []
    if len(header) > 2 and len(set(map(role_of, header)) - {None}) > 1:
        if uneven := [number for number, cells in spaced if len(cells) != len(header)]:
            raise InputError(f"line {uneven[0]}: spaces do not tell its columns apart; use tabs or commas")
        return make_sheet(header, spaced, titles[:-1])
    is_wide = (len(cells) > 3 or (len(cells) == 3 and kind_of(cells[2]) != "whole") for _, cells in spaced)
    return make_sheet([], spaced if _most(is_wide) else rows, titles)


def _spaced_cells(text: str) -> Iterator[str]:
    for is_label, group in groupby(text.split(), lambda word: "|" in text or kind_of(word) == "text"):
        words = list(group)
        yield from [" ".join(words)] if is_label else words


def _matched(lines: list[Line], form: re.Pattern[str], fault: str) -> list[Row]:
    rows = []
    for number, line in lines:
        if not (match := form.fullmatch(line)):
            raise InputError(
                f"line {number}: {line[:60]!r} {fault}, unlike the other lines; "
                "keep only the table, one class on each line, and start a title with #"
            )
        rows.append((number, list(map(_unquoted, match.groups()))))
    return rows


def _refuse_mistyped(number: int, line: str, *, id_is_first: bool) -> None:
    """`line` lies just above the first class, and would be skipped as a title or a header."""
    line, mistyped = line[:300], _MISTYPED_FIRST if id_is_first else _MISTYPED_LAST
    if mistyped.search(line) and not (_TITLE_WORD.search(line) or any(map(role_of, line.split(",")))):
        raise InputError(
            f"line {number}: {line[:60]!r} looks like a class, but its id is not written as those below it; "
            "mend it, or start the line with # if it is a title"
        )


def _names(lines: list[Line], written: list[str]) -> Sheet:
    """Only their order numbers these, so whatever may shift it is refused."""
    fix = "number the lines, as in `0: sky`"
    names = [(number, _unquoted(line.rstrip(",;"))) for number, line in lines]
    has_title = len(names) > 2 and _TITLE_WORD.search(names[0][1]) and _heads_names(names[1][1])
    titles = [names.pop(0)] if has_title and not _heads_names(names[0][1]) else []
    header = [names.pop(0)[1]] if _heads_names(names[0][1]) else []
    if is_labelme := bool(names) and names[0][1].lower() == "__ignore__":
        del names[0]  # its id is -1
    for number, name in names:
        if "\t" in name:
            raise InputError(
                f"line {number}: {name[:60]!r} has a second cell; delete it, or head the columns"
            )
    for number, name in () if is_labelme else names[:4]:
        is_object = name.lower() == "object" and (name == names[0][1] or len(names) > 2)
        is_object = is_object and "background" not in names[0][1].lower()
        may_head = is_object or any(map(_heads_names, re.split("[,;]", name)))
        if name.endswith(":") or (may_head and not header):
            raise InputError(
                f"line {number}: {name!r} may be a class or a heading; keep only names, or {fix}"
            )
    for (before, _), (after, _) in pairwise(names):
        if not all("#" in line or "```" in line for line in written[before : after - 1]):
            raise InputError(
                f"line {before + 1} is empty, and may or may not take an id; remove it, or {fix}"
            )
    if len(names) == 1 and re.search("[,;]", names[0][1]):
        raise InputError(f"is one line, which may hold one class or several; give each a line, or {fix}")
    if len(names) > 1:
        (number, first), *others = names
        if re.match(r"[0-9]+ *[:=] ", first) or all(re.search(r"\s[0-9]+$|:.*:", name) for _, name in names):
            raise InputError(f"line {number}: {first[:60]!r} holds more than a name; {fix}")
        if not header and _TITLE_WORD.search(first) and not _most(_TITLE_WORD.search(n) for _, n in others):
            raise InputError(
                f"line {number}: {first[:60]!r} may be a title or class 0; start a title with #, or {fix}"
            )
    return make_sheet(header, [(number, [name]) for number, name in names], titles)


def _heads_names(cell: str) -> bool:
    # Data sets have a class called "object".
    return role_of(cell) in ("name", "label", "concept") and cell.strip().lower() != "object"


def _unquoted(text: str) -> str:
    match = _QUOTED.fullmatch(text := text.strip())
    return match[2].replace('""', '"').strip() if match else text


def _most(answers: Iterable[object]) -> bool:
    """Half or more, but not the first alone, which may be a name with a digit or a comma."""
    found = [bool(answer) for answer in answers]
    return 2 * sum(found) >= len(found) and found != [True, False]
