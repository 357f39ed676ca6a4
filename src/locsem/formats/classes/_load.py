"""Chooses the reader for a class table."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.classes._json import sheet_from_json, sheet_from_records, sheet_from_yaml
from locsem.formats.classes._rows import Reading, read_sheet
from locsem.formats.classes._text import sheet_from_text
from locsem.formats.delimited import naming, read_document
from locsem.lexicon import (
    BUNDLED_VERSION,
    PRESETS,
    Classes,
    find_preset,
    with_ignored,
    with_known_senses,
    with_senses_of,
)

MAX_TEXT_BYTES = 64 << 20
# A whole annotation file may be given for its categories. YAML is slow to parse.
_MAX_BYTES = {".json": 2 << 30, ".yaml": 1 << 20, ".yml": 1 << 20}
_JSON_START = re.compile(r'\s*[\[{](?![^"\[{\n]+[\]}].*\n\s*\S)')  # but not a first name such as [PAD]
_CATEGORY_FIELDS = ("id", "name", "synset", "isthing")


def load_classes(source: StrPath, *, id_column: str | None, ignore: frozenset[int], wordnet: str) -> Classes:
    return with_ignored(read_table(source, id_column=id_column, wordnet=wordnet).classes, ignore)


def read_table(source: StrPath, *, id_column: str | None, wordnet: str) -> Reading:
    """Text that names a preset is that preset, even beside a file of that name; a `Path` prefers the file."""
    preset = find_preset(source)
    if not preset or (not isinstance(source, str) and os.path.isfile(source)):
        return _read_file(source, id_column, wordnet)
    if id_column is not None:
        raise InputError(
            f"the preset {preset.name} has one set of ids, so leave out `id_column`; "
            "`locsem classes` lists the presets of training ids"
        )
    if wordnet != BUNDLED_VERSION:
        raise InputError(
            f"the preset {preset.name} has senses of WordNet {BUNDLED_VERSION}, not {wordnet}; write it out "
            f"with `locsem classes {preset.name} --out FILE`, check its senses, and give that file"
        )
    return Reading(preset.classes, [f"Preset {preset.name}: {preset.description}"])


def _read_file(path: StrPath, id_column: str | None, wordnet: str) -> Reading:
    suffix = Path(path).suffix.lower()
    if not os.path.exists(path):
        close = [] if suffix else get_close_matches(str(path).lower(), PRESETS)
        hint = f"similar presets: {', '.join(close)}" if close else "`locsem classes` lists the presets"
        raise InputError(f"{path}: is neither a file nor a preset; {hint}")
    if suffix in (".mat", ".png", ".npy", ".npz"):
        raise InputError(f"{path}: a {suffix} file is no class table; save the table as CSV, TSV or JSON")
    text = read_document(path, _MAX_BYTES.get(suffix, MAX_TEXT_BYTES))
    with naming(path):
        if suffix in (".yaml", ".yml"):
            sheet = sheet_from_yaml(text)
        elif suffix == ".json" or _JSON_START.match(text):
            sheet = sheet_from_json(text)
        else:
            return read_sheet(sheet_from_text(text), id_column, wordnet)
        reading = read_sheet(sheet, id_column, wordnet)
    classes = with_known_senses(reading.classes) if {"id", "name"} <= set(sheet.header) else reading.classes
    return reading._replace(classes=classes)


def classes_from_categories(
    categories: list[dict[str, Any]], *, preset: Classes | None, source: str, wordnet: str
) -> Classes:
    """An annotation file's own classes, with the senses of `preset`, or else of a preset that agrees."""
    with naming(source):
        if not isinstance(categories, list) or not categories:
            raise InputError('"categories" is not a list of classes; give a preset or a table of them')
        records = {}
        for position, category in enumerate(categories, 1):
            place = f"category {position}"
            if not isinstance(category, dict) or not {"id", "name"} <= category.keys():
                raise InputError(f'{place} is {category!r:.60}; give each an "id" and a "name"')
            records[place] = {field: category[field] for field in _CATEGORY_FIELDS if field in category}
            # Exporters name classes by bare numbers, which a table would take for ids.
            records[place]["name"] = [str(category["name"])] if category["name"] not in ("", None) else ""
        own = read_sheet(sheet_from_records(records), "id", wordnet).classes
        return with_known_senses(own) if preset is None else with_senses_of(own, preset)
