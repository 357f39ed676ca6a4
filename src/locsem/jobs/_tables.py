"""The class tables and colours of a job on files."""

import os
from typing import Any

from locsem._errors import InputError, some
from locsem.formats.classes import read_table
from locsem.formats.maps import VOC_COLOURS
from locsem.lexicon import (
    Classes,
    Preset,
    WordNet,
    classes_from_json,
    classes_to_json,
    meaningful,
    parse_label,
    recognise,
)


def given_table(
    given: Any, id_column: str | None, wordnet: WordNet, notes: list[str] | None = None
) -> Classes | None:
    """What was guessed in reading a file is added to `notes`."""
    if isinstance(given, str | os.PathLike):
        classes, _, guesses = read_table(given, id_column=id_column, wordnet=wordnet.version)
        if notes is not None:
            notes += [f"{given}: {guess}" for guess in guesses]
        return classes
    if id_column is not None:
        raise InputError(f"the id column {id_column!r} needs a table in a file; give one, or leave it out")
    return given if given is None or isinstance(given, Classes) else Classes(given, wordnet=wordnet)


def preset_of(table: Classes | None) -> Preset | None:
    """The preset with a table's classes and ids, which knows its benchmark's file names."""
    match = recognise(table)
    return match.preset if match and match.has_same_ids else None


def with_background(table: Classes, key: int | None, path: str) -> Classes:
    """Names the id of the pixels that no mask covers."""
    if key is None:
        return table
    if key in table.entries and key not in table.ignore:
        entry = table.normalised[key]
        if "background" in (entry.name, *entry.labels):
            return table
        if meaningful([parse_label(label, table.wordnet) for label in entry.labels]):
            raise InputError(
                f"{path}: pixels that no mask covers get the id {key}, which the table calls "
                f'{entry.title!r}; give a table in the file\'s category ids, or `uncovered="void"`'
            )
    stored = classes_to_json(table)
    stored["entries"] = [row for row in stored["entries"] if row[0] != key] + [
        [key, ["background"], None, "background"]
    ]
    stored["ignore"] = table.ignore - {key}
    return classes_from_json(stored, table.wordnet.version)


def colour_rows(given: Any, table: Classes | None, wordnet: WordNet) -> tuple[tuple[int, int, int, int], ...]:
    """The table's own colours, unless others are given: "voc", or a table that has some."""
    if isinstance(given, str) and given.lower() == "voc":
        return tuple((*colour, key) for colour, key in VOC_COLOURS.items())
    chosen = table if given is None else given_table(given, None, wordnet)
    colours = {} if chosen is None else chosen.colours
    if given is not None and not colours:
        raise InputError(f"{given}: has no colours; give voc, or a class table with a column of colours")
    # One table of colours serves both sides, which may number the same classes differently.
    if table and chosen and chosen.names != table.names and set() < _looks(table) <= _looks(chosen):
        colours = table.colours
    ids: dict[tuple[int, int, int], list[int]] = {}
    for key, colour in colours.items():
        ids.setdefault(colour, []).append(key)
    rows = []
    for colour, keys in ids.items():
        counted = [key for key in keys if table is None or key not in table.ignore]
        if len(counted) <= 1:
            rows.append((*colour, (counted or keys)[0]))
        elif given is not None:
            raise InputError(f"{given}: the ids {some(counted)} share the colour {colour}; give each its own")
    return tuple(rows)


def _looks(table: Classes) -> set[tuple[str, tuple[int, int, int] | None]]:
    colours = table.colours
    return {(name, colours.get(key)) for key, name in table.names.items()} if colours else set()
