"""What the adapters to training frameworks share: tables, image names, figures and saving."""

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import PurePath
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath, check_writable, make_folder
from locsem.lexicon._classes import VOID_IDS, Classes, with_ignored
from locsem.lexicon._entries import Entry, as_id
from locsem.lexicon._labels import parse_label
from locsem.lexicon._preset_senses import with_known_senses
from locsem.lexicon._presets import PRESETS
from locsem.lexicon._wordnet import BUNDLED_VERSION, WordNet
from locsem.scoring._evaluator import Evaluator, check_early
from locsem.scoring._record import ImageId, Record
from locsem.scoring._settings import Settings
from locsem.scoring._setup import Setup, make_setup

_FIGURES = {
    "frequency": "frequency.score",
    "frequency_relative": "frequency.relative",
    "range": "range.score",
    "range_relative": "range.relative",
    "coverage": "coverage",
    "miou": "miou.score",
    "open_miou": "open_miou.score",
    "pixel_accuracy": "miou.pixel_accuracy",
    "mean_accuracy": "miou.mean_accuracy",
}
_UNSEEN = {f"miou_{part}": f"miou.{part}" for part in ("seen", "unseen", "harmonic")}
_PANOPTIC = {
    "pq": "pq.score",
    "sq": "pq.sq",
    "rq": "pq.rq",
    "pq_things": "pq.things.score",
    "pq_stuff": "pq.stuff.score",
}


def given_setup(classes: Any, predicted_classes: Any, options: Mapping[str, Any]) -> Setup:
    """What the user gave, before the framework has said anything of its data set."""
    settings = Settings().changed({name: value for name, value in options.items() if name != "wordnet"})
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
        key = as_id(ignored)
        # Left alone if already void, since runs that ignore different ids cannot be merged or compared.
        table = table if key in VOID_IDS and key not in table._entries else with_ignored(table, [key])
    setup = setup._replace(classes=table)
    check_early(setup)
    return Evaluator._from(setup, {})


def _table_of(names: Sequence[str], wordnet: WordNet) -> Classes:
    """The preset that has these classes in this order, or else the names as labels."""
    own = Classes(list(names), wordnet=wordnet)

    def agrees(ours: Entry, theirs: Entry) -> bool:
        meanings, senses = (set(parse_label(entry.labels[0], wordnet).candidates) for entry in (ours, theirs))
        return ours.title.lower() == theirs.title.lower() or bool(senses and senses <= meanings)

    for preset in PRESETS.values() if wordnet.version == BUNDLED_VERSION else ():
        if preset.names.keys() == own._entries.keys() and all(
            agrees(entry, preset.classes._entries[key]) for key, entry in own._entries.items()
        ):
            return preset.classes
    return with_known_senses(own)


def _check_numbering(table: Classes, names: Sequence[str]) -> None:
    fix = "give a table in the ids of training, such as ade150-train or cityscapes19, or leave classes out"
    ids, expected = table._entries.keys() - table.ignore, set(range(len(names)))
    if ids - expected - VOID_IDS or expected - table._known_ids:
        raise InputError(
            f"the data set numbers its classes from 0 to {len(names) - 1}, but the table has {len(ids)} "
            f"from {min(ids, default=0)} to {max(ids, default=0)}; {fix}"
        )
    places = {name.strip().lower(): key for key, name in enumerate(names)}
    found = {key: places[title] for key in ids if (title := table._entries[key].title.lower()) in places}
    moved = sorted(key for key, place in found.items() if place != key)
    # A few may be namesakes, as ADE20K's two screens are.
    if 10 * len(moved) > len(found):
        key = moved[0]
        raise InputError(
            f"{names[found[key]]!r} has the id {found[key]} in the data set but {key} in the table; {fix}"
        )


def by_file_name(evaluator: Evaluator) -> Evaluator:
    """Paths become names as in a job on folders, so that runs from other machines can be compared."""
    records = evaluator._snapshot()
    stems = {path: PurePath(path).stem if isinstance(path, str) else path for path in records}
    uses = Counter(stems.values())
    renamed: dict[ImageId, Record] = {
        stem if uses[stem] == 1 and stem not in records else path: records[path]
        for path, stem in stems.items()
    }
    return Evaluator._from(evaluator._setup, renamed)


def figure_paths(settings: Settings, *, panoptic: bool = False) -> dict[str, str]:
    return _FIGURES | (_UNSEEN if settings.unseen else {}) | (_PANOPTIC if panoptic else {})


def figures(evaluator: Evaluator, *, panoptic: bool = False, warn: bool = True) -> dict[str, float]:
    result = evaluator.result()
    for warning in result.warnings if warn else ():
        warnings.warn(warning, stacklevel=2)
    paths = figure_paths(evaluator._setup.settings, panoptic=panoptic)
    return {name: float(attrgetter(path)(result)) for name, path in paths.items()}


def prepare_to_save(path: StrPath | None) -> None:
    if path is not None:
        make_folder(os.path.dirname(os.path.abspath(path)))
        check_writable(path)
