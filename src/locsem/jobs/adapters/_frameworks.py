"""What the adapters to training frameworks share: tables, image names, figures and saving."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from locsem._archive import check_archive_output
from locsem._errors import InputError
from locsem._files import StrPath, check_path, make_folder
from locsem.evaluator import Evaluator
from locsem.formats.links import with_links_read
from locsem.lexicon import (
    VOID_IDS,
    Classes,
    WordNet,
    as_id,
    foreground_id,
    recognise,
    taken_for,
    with_ignored,
    with_known_senses,
)
from locsem.measures import check_early
from locsem.records import KIND, ImageId, Record, Settings, Setup, make_setup


def given_setup(classes: Any, predicted_classes: Any, options: Mapping[str, Any]) -> Setup:
    """What the user gave, before the framework has said anything of its data set."""
    given = {name: value for name, value in options.items() if name != "wordnet"}
    settings = Settings().changed(with_links_read(given))
    return make_setup(classes, predicted_classes, settings, options.get("wordnet"))


def empty_evaluator(setup: Setup, names: Sequence[str] | None, ignored: int | None) -> Evaluator:
    """`names` are the framework's for the ids from 0: the table if there is none, and else a check on it."""
    table = setup.classes
    if names is not None:
        if table is None:
            table = _table_of(names, setup.wordnet)
        else:
            _check_numbering(table, names)
    if table is not None and ignored is not None:
        key = as_id(ignored, "ignore_index takes one id")
        # An id that is void anyway is left alone, so that the table stays equal to its preset.
        is_void = key in VOID_IDS and not (key == 255 and foreground_id(table) is not None)
        if key in table.entries or not is_void:
            table = with_ignored(table, [key])
    setup = setup._replace(classes=table)
    check_early(setup)
    return Evaluator.from_records(setup, {})


def _table_of(names: Sequence[str], wordnet: WordNet) -> Classes:
    """The preset that has these classes in this order, or else the names as labels."""
    own = Classes(list(names), wordnet=wordnet)
    match = recognise(own)
    if match and match.agreed == own.entries.keys() == match.preset.names.keys() and match.has_same_ids:
        return taken_for(match.preset.classes, match)
    return with_known_senses(own)


def _check_numbering(table: Classes, names: Sequence[str]) -> None:
    fix = "give a table in the ids of training, such as ade150-train or cityscapes19, or leave classes out"
    ids, expected = table.entries.keys() - table.ignore, set(range(len(names)))
    if ids - expected - VOID_IDS or expected - table.known_ids:
        raise InputError(
            f"the data set numbers its classes from 0 to {len(names) - 1}, but the table has {len(ids)} "
            f"from {min(ids, default=0)} to {max(ids, default=0)}; {fix}"
        )
    places = {name.strip().lower(): key for key, name in enumerate(names)}
    found = {key: places[title] for key in ids if (title := table.entries[key].title.lower()) in places}
    moved = sorted(key for key, place in found.items() if place != key)
    # A few may be namesakes, as ADE20K's two screens are.
    if 10 * len(moved) > len(found):
        key = moved[0]
        raise InputError(
            f"{names[found[key]]!r} has the id {found[key]} in the data set but {key} in the table; {fix}"
        )


def by_file_name(evaluator: Evaluator, *, absolute_only: bool = False) -> Evaluator:
    """Paths become names as in a job on folders, so that runs from other machines can be compared."""
    records = evaluator.records()
    paths = {key for key in records if isinstance(key, str) and (os.path.isabs(key) or not absolute_only)}
    names = _short_names(paths, taken=records.keys() - paths)
    renamed: dict[ImageId, Record] = {names.get(key, key): record for key, record in records.items()}
    return Evaluator.from_records(evaluator.setup, renamed)


def _short_names(paths: Iterable[str], taken: Iterable[ImageId]) -> dict[ImageId, str]:
    """Each file's stem, with as many of its folders as tell it from the others."""
    waiting = {path: _endings(PurePath(path)) for path in sorted(paths)}
    names: dict[ImageId, str] = {}
    used = set(taken)
    while waiting:
        tried = {path: next(endings) for path, endings in waiting.items()}
        uses = Counter(tried.values())
        for path, name in tried.items():
            if name is None:
                name = f"{PurePath(path).stem} ({len(used)})"
            elif uses[name] > 1 or name in used:
                continue
            names[path] = name
            used.add(name)
            del waiting[path]
    return names


def _endings(path: PurePath) -> Iterator[str | None]:
    folders = path.parts[bool(path.anchor) : -1]
    for name in (path.stem, path.name):
        yield from ("/".join((*folders[start:], name)) for start in range(len(folders), -1, -1))
    yield None


def prepare_to_save(path: StrPath | None) -> None:
    if path is not None:
        check_path("save", path)
        make_folder(os.path.dirname(os.path.abspath(path)))
        check_archive_output(path, KIND)
