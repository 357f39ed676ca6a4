"""Tells read-me files and lists from the text matrices that they lie among."""

import os
from collections import Counter
from collections.abc import Sequence

from locsem._errors import InputError
from locsem.formats.maps import TEXT_SUFFIXES
from locsem.jobs._listing import Found
from locsem.jobs._pairing import loose_name
from locsem.jobs._sources import MapReader, Source

_PROSE = ("readme", "license", "licence", "labels", "classes", "notes")


def stray_texts(source: Source, others: Sequence[Found]) -> list[Found]:
    """Text files that hold no matrix, unless they were meant to: those are left to fail as damaged maps."""
    texts = [found for found in source.found if found.path.lower().endswith(TEXT_SUFFIXES)]
    if not texts or source.is_one_map or source.annotations:
        return []
    uses = Counter((loose_name(found), found.folders) for found in source.found)
    partners = set(map(loose_name, others)).difference(_PROSE)
    reader = MapReader(source.reading)

    def is_needed(found: Found) -> bool:
        name = loose_name(found)
        return uses[name, found.folders] == 1 and (name in partners or found.labels is not None)

    unread = {found: None for found in texts if not is_needed(found) and not _is_matrix(reader, found)}
    kinds = {_kind(found) for found in texts if found not in unread}
    return [found for found in unread if _kind(found) not in kinds or _has_words(found)]


def _is_matrix(reader: MapReader, found: Found) -> bool:
    try:
        reader.ids(found.path)
    except InputError:
        return False
    return True


def _kind(found: Found) -> tuple[tuple[str, ...], str]:
    return found.folders, os.path.splitext(found.path)[1].lower()


def _has_words(found: Found) -> bool:
    try:
        with open(found.path, "rb") as file:
            start = file.read(4096).decode("latin-1")
    except OSError:
        return False
    return sum(map(str.isalpha, start)) > sum(map(str.isdigit, start)) or "_" in start
