"""From a user's paths and tables to the two sources of a plan."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from locsem._arguments import require
from locsem._errors import InputError
from locsem._files import StrPath, check_path
from locsem.formats.annotations import Uncovered
from locsem.formats.labels import LABELS_SUFFIX
from locsem.formats.maps import MAX_PIXELS, pixel_limit
from locsem.jobs._pairing import Found
from locsem.jobs._plan import Plan, about_predictions
from locsem.jobs._tables import given_table, preset_of, with_background
from locsem.jobs._worker import padding_notes
from locsem.jobs.sources import Reading, Source, layout_of
from locsem.lexicon import BUNDLED_VERSION, Classes, WordNet, as_ids, load_wordnet, with_ignored
from locsem.records import Settings, make_setup


class Files(NamedTuple):
    """How the files are to be read; see `score_folders`."""

    classes: Any = None
    predicted_classes: Any = None
    ignore: Iterable[int] = ()
    predicted_ignore: Iterable[int] = ()
    id_column: str | None = None
    predicted_id_column: str | None = None
    missing: str = "error"
    resize: bool = False
    colours: Any = None
    variable: str | None = None
    predicted_variable: str | None = None
    max_pixels: int = MAX_PIXELS
    uncovered: Uncovered | None = None
    masks: StrPath | None = None
    predicted_masks: StrPath | None = None
    wordnet: object = None
    images: Any = None
    binary: bool = False
    box_format: str | None = None

    def check(self) -> None:
        for name, value in self._asdict().items():
            if name.endswith("masks") and value:
                check_path(name, value)
            elif name.endswith(("id_column", "variable", "uncovered")):
                require(name, value, isinstance(value, str | None), "text, or leave it out")
        check_flag("resize", self.resize)
        check_flag("binary", self.binary)
        require("box_format", self.box_format, self.box_format in (None, "xywh", "xyxy"), "xywh or xyxy")


def check_flag(name: str, value: object) -> None:
    require(name, value, isinstance(value, int | np.bool_ | None), "True or False")


def make_plan(
    truth_path: StrPath,
    predicted_path: StrPath | None,
    files: Files,
    settings: Settings,
    jobs: int | None = 1,
) -> Plan:
    files.check()
    tables = (one.wordnet for one in (files.classes, files.predicted_classes) if isinstance(one, Classes))
    wordnet = load_wordnet(next(tables, BUNDLED_VERSION) if files.wordnet is None else files.wordnet)
    path = None if predicted_path is None else os.fspath(predicted_path)
    notes: list[str] = []
    given = given_table(files.classes, files.id_column, wordnet, notes)
    reading = _reading(os.fspath(truth_path), files, [given])
    truth = layout_of(reading.path)(reading, None, path, jobs)
    classes = source_table(truth, given, files.ignore, wordnet)
    _finish(truth, classes, "classes", files.colours, wordnet)
    if classes is not None:
        truth.check_ids(classes, "classes", None)
    if path is None:
        setup = make_setup(classes, None, settings, wordnet)
        return Plan(truth, None, setup, "miss", False, notes, files.images)

    layout, named = layout_of(path), files.predicted_classes
    if named is None and (named := layout.table_file(path)):
        notes.append(f"Predicted classes come from {named}")
    if named is None and files.predicted_id_column is not None:
        named = files.classes
    variable = files.predicted_variable or files.variable
    own = files._replace(masks=files.predicted_masks, variable=variable, ignore=files.predicted_ignore)
    try:
        theirs = given_table(named, files.predicted_id_column, wordnet, notes)
        predictions = layout(_reading(path, own, [theirs, given]), truth, reading.path, jobs)
    except InputError as error:
        raise about_predictions(error) from None
    if files.predicted_classes is None and (other := predictions.other_table_file()):
        raise InputError(
            f"{other}: may name the classes of the maps beside it; give its folder as the predictions, "
            "or say which table holds with `predicted_classes`"
        )
    predicted = None  # while the truth's table serves as it is
    if theirs is not None or predictions.categories not in (None, truth.categories):
        predicted = source_table(predictions, theirs, own.ignore, wordnet)
    elif classes is not None:
        is_lone_zero = truth.categories and classes.labels.keys() - {truth.background_id} == {0}
        if is_lone_zero and not (predictions.image_ids or all(found.labels for found in predictions.found)):
            raise InputError(
                f"{reading.path}: its one category has the id 0, which masks use for the background; give "
                f"`predicted_classes` a table of the ids in {path}, such as 0 for background and 1 for it"
            )
        key = None if predictions.background_id in as_ids(files.ignore) else predictions.background_id
        changed = with_ignored(with_background(classes, key, path), own.ignore)
        predicted = None if changed is classes else changed
    used = classes if predicted is None else predicted
    _finish(predictions, used, "predicted_classes", files.colours, wordnet)
    if files.binary and truth.reading.foreground is None and predictions.reading.foreground is None:
        raise InputError("`binary=True` is for maps whose table has the id 0 and one other; leave it out")
    if used is not None:
        is_lent = theirs is None and predictions.categories in (None, truth.categories)
        predictions.check_ids(used, "predicted_classes", truth if is_lent else None)
    for side, source, table in (("Truth", truth, classes), ("Predicted", predictions, predicted)):
        if table is not None and (count := sum(map(_has_labels_file, source.found))):
            notes.append(f"{side} maps read by their own .labels.txt, not by the table: {count}")
    setup = make_setup(classes, predicted, settings, wordnet)
    plan = Plan(truth, predictions, setup, files.missing, files.resize, notes, files.images)
    plan.notes += padding_notes(plan) if plan.resize else []
    return plan


def _has_labels_file(found: Found) -> bool:
    return found.labels is not None and found.labels.lower().endswith(LABELS_SUFFIX)


def source_table(
    source: Source, given: Classes | None, ignore: Iterable[int], wordnet: WordNet
) -> Classes | None:
    if (table := source.table(given, wordnet)) is None:
        return None
    return with_ignored(with_background(table, source.background_id, source.reading.path), ignore)


def _reading(path: str, files: Files, tables: list[Classes | None]) -> Reading:
    presets = [preset for table in tables if (preset := preset_of(table))]
    return Reading(
        path,
        os.fspath(files.masks) if files.masks else None,
        files.uncovered,
        files.variable,
        pixel_limit(files.max_pixels),
        tuple(sorted(as_ids(files.ignore))),
        tuple(suffix for preset in presets for suffix in preset.suffixes),
        presets[0].skipped if presets else (),
        binary=bool(files.binary),
        box_format=files.box_format,
    )


def _finish(source: Source, table: Classes | None, argument: str, colours: Any, wordnet: WordNet) -> None:
    if table is None and not any(found.labels for found in source.found):
        raise InputError(
            f"{source.reading.path}: nothing says what its ids mean; give `{argument}` a table or a preset "
            "(`locsem classes` lists them), or put a NAME.labels.txt beside each map"
        )
    source.use_colours(colours, table, wordnet)
