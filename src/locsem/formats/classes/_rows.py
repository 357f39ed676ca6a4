"""Turns the rows of a class table into `Classes`."""

import re
from typing import Any, NamedTuple

from locsem._errors import InputError
from locsem.formats.classes._columns import Column, assign_roles
from locsem.formats.classes._sheet import Sheet, colour, whole_number
from locsem.formats.delimited import mark_of, naming, parse_json
from locsem.lexicon import (
    VOID_IDS,
    Classes,
    ClassRow,
    Colour,
    Entry,
    WordNet,
    as_items,
    classes_from_rows,
    load_wordnet,
    make_entry,
)


class Reading(NamedTuple):
    classes: Classes
    notes: list[str]  # how the table was understood
    guesses: tuple[str, ...] = ()  # what could have been read otherwise, and so is shown with any score


def read_sheet(sheet: Sheet, id_column: str | None, wordnet: str) -> Reading:
    if not sheet.rows:
        raise InputError("has a header but no classes; add a row for each")
    roles = assign_roles(sheet, id_column)
    index = load_wordnet(wordnet)
    rows: dict[int, ClassRow] = {}
    places: dict[int, str] = {}
    for position, (place, all_cells) in enumerate(sheet.rows):
        cells = {role: all_cells[column.number] for role, column in roles.items()}
        with naming(place):
            key = _id(cells.get("id", position))
            row = _row(cells, sheet.from_text, index)
            if key in rows and rows[key] != row:
                row = _shared(key, rows[key], row, places[key])
        rows[key] = row
        places.setdefault(key, place)
    guesses = [f"Skipped above the table: {line[:80]}" for line in sheet.skipped]
    if sheet.from_text and sheet.header and not any(column.role for column in roles.values()):
        guesses.append(f"Taken for headings: {', '.join(sheet.header)[:80]}")
    if "id" not in roles:
        first = rows[0].entry.title[:60] if rows[0].entry else ""
        guesses.append(f"The table has no ids, so its rows count from 0, which is {first!r}")
    return Reading(classes_from_rows(rows, wordnet), _notes(sheet, roles), tuple(guesses))


def _id(cell: Any) -> int:
    key = whole_number(cell)
    if key is None:
        problem = "has no id" if cell == "" else f"the id {cell!r:.60} is not a whole number"
        raise InputError(f"{problem}; give each class a number, and keep only classes in the table")
    return key


def _shared(key: int, first: ClassRow, second: ClassRow, first_place: str) -> ClassRow:
    """Training ids send all the classes that they leave out to one void id."""
    if key in VOID_IDS or (first.ignored and second.ignored):
        return ClassRow(None, first.thing, ignored=True, colour=first.colour)
    raise InputError(
        f"the id {key} is already on {first_place}; give each id one row, with | between several labels"
    )


def _row(cells: dict[str, Any], from_text: bool, wordnet: WordNet) -> ClassRow:
    thing = _flag(cells, "thing", "stuff")
    ignored = bool(_flag(cells, "ignore", "evaluate"))
    includes, group = (
        _decoded(cell) if from_text else cell for cell in (cells.get("includes", ""), cells.get("group", ""))
    )
    row = ClassRow(
        _entry(cells, from_text, wordnet),
        thing,
        ignored,
        _colour(cells),
        _included(includes, wordnet),
        ", ".join(map(str, as_items(group))) or None,
    )
    if row.entry is None and not row.ignored and row.colour is None:
        raise InputError('has no label; write a word, or "unknown" to leave the id out')
    return row


def _entry(cells: dict[str, Any], from_text: bool, wordnet: WordNet) -> Entry | None:
    name = cells.get("names", "")
    labels = name if cells["labels"] == "" else cells["labels"]
    if labels == "":
        return None
    if from_text:
        labels, name = _decoded(labels), _decoded(name)
        if isinstance(labels, str) and ";" in labels:
            raise InputError(
                f"the label {labels[:60]!r} has semicolons, which may part synonyms, labels or one name's "
                "words; put commas between synonyms and | between labels (for ADE20K, use the preset ade150)"
            )
    if isinstance(name, list) and name:
        name = name[0]
    return make_entry(labels, name, wordnet)


def _included(cell: Any, wordnet: WordNet) -> tuple[str, ...]:
    """Commas and semicolons part the items too, so that none is lost as another's synonym."""
    items = re.split(r"[|,;]", cell) if isinstance(cell, str) else as_items(cell)
    return make_entry([item for item in items if str(item).strip()], None, wordnet).labels


def _decoded(cell: str) -> Any:
    """Weights, and text that a cell cannot hold safely, are written as JSON."""
    if cell.startswith(('["', '{"')) or cell in ("[]", "{}"):
        with naming(f"the cell {cell[:60]!r}"):
            return parse_json(cell)
    return cell


def _flag(cells: dict[str, Any], role: str, opposite: str) -> bool | None:
    for column, meaning in ((role, True), (opposite, False)):
        if column in cells:
            word = str(cells[column]).lower()
            if word.removesuffix("s") in (role, opposite):
                return word.removesuffix("s") == role
            if mark_of(word) is None:
                raise InputError(f"the {column} column holds {cells[column]!r:.60}; write yes or no")
            return mark_of(word) == meaning
    return None


def _colour(cells: dict[str, Any]) -> Colour | None:
    if "red" in cells:
        channels = [cells["red"], cells["green"], cells["blue"]]
        cell = "" if channels == [""] * 3 else [c if (n := whole_number(c)) is None else n for c in channels]
    else:
        cell = cells.get("colour", "")
    if cell != "" and not colour(cell):
        raise InputError(f"the colour {cell!r:.60} is neither #rrggbb nor three whole numbers from 0 to 255")
    return colour(cell)


def _notes(sheet: Sheet, roles: dict[str, Column]) -> list[str]:
    used = sorted(roles.items(), key=lambda item: item[1].number)
    notes = ["Columns: " + ", ".join(f"{column.title} as {role}" for role, column in used)]
    numbers = {column.number for column in roles.values()}
    if unused := [title for number, title in enumerate(sheet.header) if title and number not in numbers]:
        notes.append("Not used: " + ", ".join(unused))
    return notes
