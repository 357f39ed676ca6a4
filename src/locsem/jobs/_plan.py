"""From what a user gives to the list of images to score."""

import json
import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError, some
from locsem._files import StrPath, check_path
from locsem.formats.annotations import Item, Uncovered, stamp_of
from locsem.formats.maps import MAX_PIXELS, pixel_limit
from locsem.jobs._image_list import listed_positions, read_list
from locsem.jobs._listing import Found
from locsem.jobs._pairing import image_ids, pair_up, without_ending
from locsem.jobs._sources import MapReader, Reading, Source, about_predictions
from locsem.jobs._strays import stray_texts
from locsem.jobs._tables import (
    colour_rows,
    given_table,
    preset_of,
    refuse_tables_below,
    source_table,
    table_in_folder,
    with_background,
)
from locsem.lexicon import BUNDLED_VERSION, Classes, WordNet, as_ids, load_wordnet, with_ignored
from locsem.records import Settings, Setup, make_setup

MISSING = ("error", "miss", "skip")
# A folder of this name says little without the one above it.
_SPLITS = ("train", "training", "val", "validation", "test", "testing")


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

    def check(self) -> None:
        for name in ("masks", "predicted_masks"):
            if getattr(self, name):
                check_path(name, getattr(self, name))
        for name in ("id_column", "predicted_id_column", "variable", "predicted_variable", "uncovered"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} is {value!r:.80}; give text, or leave it out")
        check_flag("resize", self.resize)


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, int | np.bool_ | None):
        raise InputError(f"{name} is {value!r:.80}; give True or False")


class Pair(NamedTuple):
    image_id: str
    truth: Found | Item
    prediction: Found | Item | None


class Plan:
    """`notes` tell the user what was decided for them. Without predictions, every image abstains."""

    def __init__(
        self,
        truth: Source,
        predictions: Source | None,
        setup: Setup,
        missing: str,
        resize: bool,
        notes: Iterable[str] = (),
        images: object = None,
    ) -> None:
        if not isinstance(missing, str) or missing not in MISSING:
            raise InputError(f"missing is {missing!r}; give {' or '.join(MISSING)}")
        self.truth, self.predictions, self.setup = truth, predictions, setup
        self.missing, self.resize = missing, bool(resize)
        self.notes = list(dict.fromkeys(notes))
        self._list = None if images is None else read_list(images)
        self._skipped: list[str] = []
        self._pairs = self._paired()

    def __len__(self) -> int:
        return len(self._pairs)

    @property
    def image_ids(self) -> list[str]:
        return list(self._pairs)

    def pair(self, image_id: str) -> Pair:
        return Pair(image_id, self.truth.item(self._pairs[image_id][0]), self.prediction(image_id))

    def prediction(self, image_id: str) -> Found | Item | None:
        found = self._pairs[image_id][1]
        return self.predictions.item(found) if found and self.predictions else None

    def origin(self, **more: object) -> str:
        """Lets `reopen` find the files again, from any working folder."""
        truth, predictions = self.truth, self.predictions
        described = {
            "truth": _absolute(truth.reading)._asdict(),
            "predictions": predictions and _absolute(predictions.reading)._asdict(),
            "names": [_short(source.reading.path) if source else "" for source in (truth, predictions)],
            "missing": self.missing,
            "resize": self.resize,
            "images": len(self),
            "skipped": len(self._skipped),
            "images_digest": stamp_of(self.image_ids),
            "truth_digest": stamp_of(sorted([*self._pairs, *self._skipped])),
        }
        return json.dumps(described | more)

    def job_digest(self, shard: object) -> str:
        """The same for each start of one command, though its files may have changed."""
        paths = [os.path.realpath(source.reading.path) for source in (self.truth, self.predictions) if source]
        return stamp_of(paths, shard, self._list and self._list[1])

    def _paired(self) -> dict[str, tuple[Found, Found | None]]:
        truth = self._without_strays(self.truth, self.predictions.found if self.predictions else [])
        truth = self._without_unlabelled(truth)
        wanted = (
            set(range(len(truth))) if self._list is None else listed_positions(*self._list, truth, self.truth)
        )
        if self.predictions is None:
            ids = image_ids(truth)
            return dict(sorted((ids[i], (truth[i], None)) for i in wanted))
        predictions = self._without_strays(self.predictions, truth)
        pairs = self._partners(truth, predictions, self.predictions)
        partners = {i: predictions[j] for i, j in pairs.items() if i in wanted}
        skipped = self._settle_missing({i: truth[i] for i in sorted(wanted)}, partners, self.predictions)
        taken = set(pairs.values())
        if extra := [found.path for i, found in enumerate(predictions) if i not in taken]:
            self._note("Predictions with no truth, left out", extra)
        ids = image_ids(truth)
        self._skipped = [ids[i] for i in skipped]
        return dict(sorted((ids[i], (truth[i], partners.get(i))) for i in wanted - skipped))

    def _partners(self, truth: list[Found], predictions: list[Found], source: Source) -> dict[int, int]:
        if self.truth.is_one_map and source.is_one_map:
            return {0: 0}
        pairs = pair_up(truth, predictions, by_number=bool(self.truth.annotations or source.annotations))
        if not pairs and (cut := without_ending(predictions, truth)):
            self.notes.append(f"The predictions' names pair without their ending {cut[0]}")
            pairs = pair_up(truth, cut[1], by_number=False)
        elif not pairs and (cut := without_ending(truth, predictions)):
            self.notes.append(f"The truth's names pair without their ending {cut[0]}")
            pairs = pair_up(cut[1], predictions, by_number=False)
        if not pairs and (predictions or not source.lists_only_detections):
            raise InputError(
                f"no prediction has the name of a truth map: {self.truth.reading.path} has "
                f"{some((found.name for found in truth), 3)}, and {source.reading.path} has "
                f"{some((found.name for found in predictions), 3) or 'none'}; "
                "name each prediction as its truth"
            )
        return pairs

    def _settle_missing(
        self, truth: dict[int, Found], partners: dict[int, Found], source: Source
    ) -> set[int]:
        """The positions of the truth to leave out."""
        unmentioned = source.annotations.unmentioned if source.annotations else set()
        lacking = [i for i in truth if i not in partners or partners[i].full_name in unmentioned]
        paths = [truth[i].path for i in lacking]
        if not lacking:
            return set()
        if self.missing == "skip":
            self._note("Images with no prediction, left out", paths)
            return set(lacking)
        if source.lists_only_detections or len(partners) == len(truth):
            self._note("Images that the results do not mention, scored as nothing found", paths)
        elif self.missing == "miss":
            self._note("Images with no prediction, counted as misses", paths)
        else:
            raise InputError(
                f"there is no prediction for {some(paths, 3)}; add what is missing, or pass "
                "--missing miss to count such images as misses, or --missing skip to leave them out"
                + ("" if self._list else ". For one split of a data set, give its list with --images")
            )
        return set()

    def _without_strays(self, source: Source, others: list[Found]) -> list[Found]:
        strays = stray_texts(source, others)
        if not strays:
            return source.found
        if len(strays) == len(source.found):
            # Its own message says why it is no map.
            MapReader(source.reading).ids(strays[0].path)
        self._note("Text files that hold no map, skipped", [found.path for found in strays])
        skipped = set(strays)
        return [found for found in source.found if found not in skipped]

    def _without_unlabelled(self, truth: list[Found]) -> list[Found]:
        """With no table, a map with no labels of its own is work that `locsem label` has not reached."""
        unlabelled = [found.path for found in truth if found.labels is None]
        if self.setup.classes is not None or len(unlabelled) in (0, len(truth)):
            return truth
        self._note("Truth maps with no .labels.txt, left out", unlabelled)
        return [found for found in truth if found.labels is not None]

    def _note(self, title: str, paths: list[str]) -> None:
        self.notes.append(f"{title}: {len(paths)} ({some(paths, 3)})")


def _short(path: str) -> str:
    """A folder above is named only where it was typed, as in gtFine/val."""
    name, typed = os.path.basename(os.path.abspath(path)), PurePath(path)
    is_split = name.lower() in _SPLITS and not typed.is_absolute() and ".." not in typed.parts
    return "/".join(typed.parts[-2:]) if is_split and typed.parts else name


def _absolute(reading: Reading) -> Reading:
    return reading._replace(
        path=os.path.abspath(reading.path), masks=reading.masks and os.path.abspath(reading.masks)
    )


def reopen(origin: str, setup: Setup) -> Plan:
    """The plan of the job that wrote `origin`, as its files are now."""
    stored = json.loads(origin)
    ours, theirs = Reading(**stored["truth"]), Reading(**stored["predictions"])
    truth = Source(ours, "truth", avoid=theirs.path)
    return Plan(truth, Source(theirs, "prediction", truth, ours.path), setup, "miss", stored["resize"])


def make_plan(truth_path: StrPath, predicted_path: StrPath | None, files: Files, settings: Settings) -> Plan:
    files.check()
    tables = (
        table.wordnet for table in (files.classes, files.predicted_classes) if isinstance(table, Classes)
    )
    wordnet = load_wordnet(next(tables, BUNDLED_VERSION) if files.wordnet is None else files.wordnet)
    notes: list[str] = []
    given = given_table(files.classes, files.id_column, wordnet, notes)
    reading = _reading(truth_path, files, files.masks, files.variable, files.ignore, [given])
    truth = Source(reading, "truth", avoid=os.fspath(predicted_path) if predicted_path else None)
    classes = source_table(truth, given, files.ignore, wordnet)
    _finish(truth, classes, "--classes", files.colours, wordnet)
    if predicted_path is None:
        return Plan(
            truth, None, make_setup(classes, None, settings, wordnet), "miss", False, notes, files.images
        )

    default = table_in_folder(os.fspath(predicted_path)) if files.predicted_classes is None else None
    if default:
        notes.append(f"Predicted classes come from {default}")
    named = default or files.predicted_classes
    if named is None and files.predicted_id_column is not None:
        named = files.classes
    variable = files.predicted_variable or files.variable
    try:
        theirs = given_table(named, files.predicted_id_column, wordnet, notes)
        reading = _reading(
            predicted_path, files, files.predicted_masks, variable, files.predicted_ignore, [theirs, given]
        )
        predictions = Source(reading, "prediction", truth, truth.reading.path)
    except InputError as error:
        raise about_predictions(error) from None
    if files.predicted_classes is None:
        refuse_tables_below(predictions, default)
    predicted = _predicted_table(predictions, theirs, truth, classes, files, wordnet)
    _finish(
        predictions,
        classes if predicted is None else predicted,
        "--predicted-classes",
        files.colours,
        wordnet,
    )
    for side, source, table in (("Truth", truth, classes), ("Predicted", predictions, predicted)):
        if table is not None and (own := sum(found.labels is not None for found in source.found)):
            notes.append(f"{side} maps read by their own .labels.txt, not by the table: {own}")
    setup = make_setup(classes, predicted, settings, wordnet)
    return Plan(truth, predictions, setup, files.missing, files.resize, notes, files.images)


def _reading(
    path: StrPath,
    files: Files,
    masks: StrPath | None,
    variable: str | None,
    ignore: Iterable[int],
    tables: list[Classes | None],
) -> Reading:
    presets = [preset for table in tables if (preset := preset_of(table))]
    return Reading(
        os.fspath(path),
        os.fspath(masks) if masks else None,
        files.uncovered,
        variable,
        pixel_limit(files.max_pixels),
        tuple(sorted(as_ids(ignore))),
        tuple(suffix for preset in presets for suffix in preset.suffixes),
        presets[0].skipped if presets else (),
    )


def _predicted_table(
    predictions: Source,
    given: Classes | None,
    truth: Source,
    classes: Classes | None,
    files: Files,
    wordnet: WordNet,
) -> Classes | None:
    """None if the truth's table serves as it is."""
    ours, theirs = (source.annotations and source.annotations.categories for source in (truth, predictions))
    if given is not None or (theirs and theirs != ours):
        return source_table(predictions, given, files.predicted_ignore, wordnet)
    if classes is None:
        return None
    table = classes
    if not predictions.annotations or predictions.annotations.background_id not in as_ids(files.ignore):
        table = with_background(classes, predictions)
    table = with_ignored(table, files.predicted_ignore)
    return None if table is classes else table


def _finish(source: Source, table: Classes | None, flag: str, colours: Any, wordnet: WordNet) -> None:
    if table is None and not any(found.labels for found in source.found):
        raise InputError(
            f"{source.reading.path}: nothing says what its ids mean; give {flag} a table or a preset "
            "(`locsem classes` lists them), or put a NAME.labels.txt beside each map"
        )
    if source.annotations is None:
        source.reading = source.reading._replace(
            colours=colour_rows(colours, table, wordnet), palettes=colours is not None
        )
