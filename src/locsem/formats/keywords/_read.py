"""The keywords of photos, from a table or from JSON."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.delimited import naming, read_document
from locsem.formats.keywords._json import entries_from_json
from locsem.formats.keywords._names import Entry, PhotoNames
from locsem.formats.keywords._table import entries_from_table
from locsem.formats.keywords._words import as_read, parted_at_slashes, refuse_misread, words_in

MAX_BYTES = 2 << 30  # a whole annotation file may be given
MAX_TABLE_LENGTH = 64 << 20


class Keywords(NamedTuple):
    words: dict[str, list[str]]  # for each photo that the file names, in the photos' order
    notes: list[str]  # how the file was understood


def read_keywords(path: StrPath, photos: Iterable[str]) -> Keywords:
    """`photos` are paths without extensions. Words come in lower case, with spaces for underscores."""
    text, names = read_document(path, MAX_BYTES, line_break=", "), PhotoNames(photos)
    with naming(path):
        if Path(path).suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(?:\{\s*"|\[\s*[\[{])', text):
            return _gathered(entries_from_json(text, names), [], names)
        if len(text) > MAX_TABLE_LENGTH:
            raise InputError(f"has {len(text)} characters, and the limit for a table is {MAX_TABLE_LENGTH}")
        return _gathered(*entries_from_table(text, names), names)


def keywords_from_mapping(given: Mapping[str, Iterable[str]], photos: Iterable[str]) -> Keywords:
    entries = []
    for name, words in given.items():
        listed = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
        if not all(isinstance(word, str) for word in listed):
            raise InputError(f"{name!r} has the keywords {words!r:.60}; give a list of strings")
        entries.append((str(name), listed))
    with naming("keywords"):
        return _gathered(entries, [], PhotoNames(photos))


def _gathered(entries: list[Entry], unused: list[str], names: PhotoNames) -> Keywords:
    found: dict[str, dict[str, None]] = {}
    strangers: dict[str, None] = {}
    for written, cells in entries:
        if (photo := names.find(written)) is None:
            strangers[written[:60]] = None
        else:
            found.setdefault(photo, {}).update((word, None) for cell in cells for word in words_in(cell))
    if not found:
        raise InputError(
            f"names none of the photos: it has {some(map(repr, strangers), 3) or 'no rows'}, and the photos "
            f"are {some(map(repr, names.photos), 3)}; start each row with a photo's name, then its keywords"
        )
    if not any(found.values()):
        raise InputError("gives no photo a keyword; put each photo's keywords after its name")
    words = {photo: list(found[photo]) for photo in names.photos if photo in found}
    refuse_misread(words, names)
    notes = [f"Columns of the keywords file that are not used: {some(unused)}"] if unused else []
    if strangers:
        notes.append(
            f"Names in the keywords that are no photo, skipped: {len(strangers)} ({some(strangers, 3)})"
        )
    words = parted_at_slashes(words)
    read = {word: as_read(word) for listed in words.values() for word in listed}
    if changed := [f"{word} = {head}" for word, head in read.items() if word != head]:
        notes.append(f"Keywords read by their head noun: {len(changed)} ({some(changed, 3)})")
    return Keywords(
        {photo: [*dict.fromkeys(map(read.__getitem__, listed))] for photo, listed in words.items()}, notes
    )
