"""Decides what each column of a class table holds: by its heading, else by its cells."""

import re
from collections import Counter
from typing import NamedTuple

from locsem._errors import InputError, some
from locsem.formats.classes._sheet import Sheet, kind_of, whole_number
from locsem.formats.delimited import find_column, heading_key

# Within a role, the earlier heading wins: Cityscapes has both "name" and "category".
_HEADINGS = {
    "id": "id idx index value pixelvalue pixel classindex classidx labelindex labelvalue no nr number code",
    "name": "name classname labelname categoryname objectname class object word category",
    "label": "label classlabel",
    "concept": "concept synset wnid synsetid wordnet wordnetid wordnetsynset wordnetsense sense",
    "thing": "isthing thing hasinstance",
    "stuff": "isstuff stuff",
    "ignore": "ignore ignored ignoreineval",
    "evaluate": "evaluate",
    "colour": "colour color rgb hex colourcode colorcode rgbcolour rgbcolor colourrgb colorrgb",
    "red": "r red",
    "green": "g green",
    "blue": "b blue",
}
_ROLES = {
    heading + plural: (role, rank)
    for role, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split())
    for plural in ("", "s", "es")
    if not plural or len(heading) > 3
} | {"categories": ("name", 99)}
_MORE_HEADINGS = {"includes": ("includes",), "group": ("group", "supercategory", "category")}
_ID_ENDING = re.compile(r"(?:[a-z]I[dD]|[_ -](?i:id)|^(?i:(?:train|cat|category|class|label|object)id))s?$")


class Column(NamedTuple):
    number: int
    title: str
    role: str | None  # what its heading says
    rank: int
    kind: str  # what most of its cells look like


def role_of(heading: str) -> str | None:
    return _ranked_role(heading)[0]


def _ranked_role(heading: str) -> tuple[str | None, int]:
    return _ROLES.get(heading_key(heading)) or ("id" if _ID_ENDING.search(heading) else None, 0)


def assign_roles(sheet: Sheet, id_column: str | None) -> dict[str, Column]:
    """The column for each role that the table has. "labels" is always there, and "names" if apart."""
    columns = [_describe(sheet, number) for number in range(len(sheet.rows[0][1]))]
    marked = ("thing", "stuff", "ignore", "evaluate", "colour", "red", "green", "blue")
    roles = {role: column for role in marked if (column := _headed(columns, role))}
    if id_column is not None:
        roles["id"] = columns[find_column(id_column, sheet.header, len(columns))]
    if not sheet.header:
        roles |= _unheaded_colours(sheet, [column for column in columns if column not in roles.values()])
    free = [column for column in columns if column not in roles.values()]
    channels = [roles[channel].title for channel in ("red", "green", "blue") if channel in roles]
    if 0 < len(channels) < 3:
        raise InputError(f"has the colour column {some(channels)} alone; give all of r, g and b, or none")
    if id_column is None and (ids := _ids(sheet, free)):
        roles["id"] = ids
        free.remove(ids)
    roles |= _words(sheet, free, columns)
    # These come last, since a table's only text is its names, whatever the heading.
    left = {heading_key(column.title): column for column in free if column not in roles.values()}
    for role, headings in _MORE_HEADINGS.items():
        if found := [left[heading] for heading in headings if heading in left]:
            roles[role] = found[0]
    return roles


def _describe(sheet: Sheet, number: int) -> Column:
    kinds = Counter(kind_of(cells[number]) for _, cells in sheet.rows[:2000] if cells[number] != "")
    kind = kinds.most_common(1)[0][0] if kinds else "empty"
    heading = sheet.header[number] if sheet.header else ""
    role, rank = _ranked_role(heading)
    if role in ("name", "label") and kind == "whole":
        role = "id"
    return Column(number, heading or str(number + 1), role, rank, kind)


def _headed(columns: list[Column], role: str) -> Column | None:
    found = sorted((column for column in columns if column.role == role), key=lambda column: column.rank)
    if len(found) > 1 and found[0].rank == found[1].rank:
        raise InputError(f"has two columns for the {role}, {found[0].title} and {found[1].title}; keep one")
    return found[0] if found else None


def _unheaded_colours(sheet: Sheet, columns: list[Column]) -> dict[str, Column]:
    if packed := [column for column in columns if column.kind == "colour"]:
        return {"colour": packed[0]}
    shape = "".join("9" if column.kind == "whole" else "a" for column in columns)
    if match := re.fullmatch(r"9?a+(999)|a9(999)|(999)a+", shape):
        start = match.start(match.lastindex or 0)
        channels = columns[start : start + 3]
        if all(0 <= (whole_number(cells[c.number]) or 0) < 256 for _, cells in sheet.rows for c in channels):
            return dict(zip(("red", "green", "blue"), channels, strict=True))
    return {}


def _ids(sheet: Sheet, columns: list[Column]) -> Column | None:
    def values(column: Column) -> tuple[int | None, ...]:
        return tuple(whole_number(cells[column.number]) for _, cells in sheet.rows)

    numeric = [column for column in columns if column.kind == "whole"]
    headed = [column for column in columns if column.role == "id" and column.kind != "sense"]
    found = [column for column in headed if column in numeric] or headed or numeric
    if not found:
        # Ids in a form that is not read must fail, not give way to the order of the rows.
        return next((column for column in columns if column.kind == "number" and not sheet.header), None)
    titles = some((column.title for column in found), 10)
    if len({values(column) for column in found}) > 1:
        what = "id columns" if headed else "columns of numbers"
        raise InputError(f"has several {what} ({titles}); say which one the maps hold with `id_column`")
    # Numbers under an unknown heading may be counts, unless they plainly number the rows.
    counted = [set(range(start, start + len(sheet.rows))) for start in (0, 1)]
    if not headed and any(sheet.header) and set(values(found[0])) not in counted:
        raise InputError(f"has no column headed id; add one or, if {titles} holds the ids, give `id_column`")
    return found[0]


def _words(sheet: Sheet, free: list[Column], columns: list[Column]) -> dict[str, Column]:
    free = [column for column in free if column.role != "id" or column.kind == "sense"]
    name, label, concept = (_headed(free, role) for role in ("name", "label", "concept"))
    if name and label and not concept and heading_key(name.title) in ("category", "categories"):
        name = None  # beside "label", "category" is the coarser grouping
    unknown = [column for column in free if column.role in (None, "id")]
    texts = [column for column in unknown if column.kind == "text"]
    senses = [column for column in unknown if column.kind == "sense"]
    if not (name or label) and (not sheet.header or not concept):
        if len(texts) > 1 or len(senses) > 1:
            titles = some(column.title for column in sorted(texts + senses))
            raise InputError(
                f"has several columns of text ({titles}), and none is headed name, label or concept; "
                "head the columns, as in `id,name,concept`, and quote any cell that holds the separator"
            )
        name = texts[0] if texts else None
    if not concept and len(senses) == 1:
        concept = senses[0]
    words = [column for column in (concept, label, name) if column]
    if not words:
        titles = some(column.title for column in columns)
        raise InputError(f"has no column of class names among its columns ({titles}); add one headed name")
    return {"labels": words[0]} | ({"names": words[-1]} if len(words) > 1 else {})
