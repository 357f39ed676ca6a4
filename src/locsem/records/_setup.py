"""What all images of a run share, and how one image becomes a record under it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import BUNDLED_VERSION, Classes, WordNet, check_literal, load_wordnet, table_difference
from locsem.records._bands import count_bands
from locsem.records._instances import Instances, Part
from locsem.records._model_outputs import from_model_output, is_model_output
from locsem.records._object_pairs import ObjectPairs
from locsem.records._objects import Objects, truth_extras, without_map
from locsem.records._overlap import Extras, Overlap, count_overlap, count_pieces, pieces_to_extras
from locsem.records._pixels import Pixels, as_pixels, refuse_one_hot
from locsem.records._record import NO_EXTRAS, PLAIN, ImageId, Legend, Record
from locsem.records._segmentation import Segmentation, check_keys, check_wordnet, make_legend
from locsem.records._settings import PAPER, Settings


class Extra(NamedTuple):
    """What is counted beside the overlap table, where an option has this value."""

    option: str
    value: object
    name: str  # of one of its arrays
    counted: Callable[[Pixels, Pixels, Overlap], Extras]


EXTRAS = (
    Extra("regions", "components", "pieces", lambda *given: pieces_to_extras(count_pieces(*given[:2]))),
    Extra("boundary", True, "bands", count_bands),
)


_OPTIONS_OF_MASKS = ("iou_type", "min_score", "crowds")


class Setup(NamedTuple):
    classes: Classes | None
    predicted_classes: Classes | None  # None if left out
    settings: Settings
    wordnet: WordNet

    @property
    def predicted_table(self) -> Classes | None:
        return self.classes if self.predicted_classes is None else self.predicted_classes

    @property
    def has_own_table(self) -> bool:
        """Whether a predicted id means the truth class of that id."""
        truth, predicted = self.classes, self.predicted_table
        return truth is not None and predicted is not None and truth.normalised == predicted.normalised

    @property
    def extras(self) -> list[Extra]:
        return [extra for extra in EXTRAS if getattr(self.settings, extra.option) == extra.value]

    def lacking(self, record: Record) -> str | None:
        """An option whose extras the record was made without."""
        if "no_map" in record.extras:
            return None
        absent = (extra for extra in self.extras if extra.name not in record.extras)
        return next((f"`{extra.option}={extra.value!r}`".replace("'", '"') for extra in absent), None)

    def would_differ(self, record: Record, made: Settings) -> bool:
        """Whether the image would now give another record than it did with the options `made`."""
        settings = self.settings
        return bool(self.lacking(record)) or (
            _has_objects(record)
            and (
                any(getattr(settings, name) != getattr(made, name) for name in _OPTIONS_OF_MASKS)
                or settings.needs_map > made.needs_map
                or settings.wants("ap") > made.wants("ap")
            )
        )

    def measure(
        self, image_id: ImageId, truth: Any, prediction: Any, counted: Overlap | None = None
    ) -> Record:
        """`counted` stands for two plain maps, which may then be None. It gives no extras."""
        try:
            if is_model_output(prediction):
                prediction = from_model_output(prediction, truth, self.predicted_table)
            if isinstance(truth, Instances) or isinstance(prediction, Instances):
                return self._record_of_objects(*self._objects(truth, prediction))
            overlap, extras = self._count(truth, prediction) if counted is None else (counted, NO_EXTRAS)
            return self._record(truth, prediction, overlap, extras)
        except InputError as error:
            raise InputError(f"image {image_id!r}: {error}") from None

    def measure_together(
        self, truth: tuple[Instances, Sequence[Part]], found: tuple[Instances, Sequence[Part]]
    ) -> list[Record]:
        """As `measure`, for several images that have objects on both sides, in a run without `extras`.

        An error does not say which image is at fault.
        """
        ours, theirs = self._ready(*truth, is_truth=True), self._ready(*found, is_truth=False)
        return list(self._records_of_pairs(ours, theirs))

    def maps(self, truth: Any, prediction: Any) -> tuple[Pixels, Pixels]:
        """The ids that the overlap table counts. `Instances` are painted."""
        truth, prediction = self._objects(truth, prediction)
        return _pixels(truth, "the truth"), _pixels(prediction, "the prediction")

    def _record(self, truth: Any, prediction: Any, overlap: Overlap, extras: Extras) -> Record:
        truth_legend = self._legend("the truth", truth, overlap.truth_ids, self.classes)
        predicted_legend = self._legend(
            "the prediction", prediction, overlap.predicted_ids, self.predicted_table
        )
        return self._checked(Record(overlap, truth_legend, predicted_legend, extras))

    def _checked(self, record: Record) -> Record:
        if record.truth.table is not None:
            _refuse_weights(record.truth.table)
        _check_reading("the truth has a bad table", record.truth.table, self.settings.reading)
        _check_reading("the prediction has a bad table", record.prediction.table, self.settings.reading)
        return record

    def _objects(self, truth: Any, found: Any) -> tuple[Any, Any]:
        """Both sides, with any `Instances` made ready."""
        truth, found = self._ready(truth, is_truth=True), self._ready(found, is_truth=False)
        # Nothing is nothing at any size. If neither side has one, the image is one pixel of background.
        if isinstance(truth, Objects) and not len(truth.labels) and truth.shape is None:
            truth.fit_to(_shape(found, "the prediction") or (1, 1))
        if isinstance(found, Objects) and not len(found.labels):
            found.fit_to(_shape(truth, "the truth"))
        return truth, found

    def _ready(self, given: Any, parts: Sequence[Part] | None = None, *, is_truth: bool) -> Any:
        if not isinstance(given, Instances):
            return given
        table = self.classes if is_truth else self.predicted_table
        try:
            return Objects(given, parts, table, self.settings, self.wordnet, is_truth=is_truth)
        except InputError as error:
            raise InputError(f"the {'truth' if is_truth else 'prediction'} {error}") from None

    def _record_of_objects(self, truth: Any, found: Any) -> Record:
        if isinstance(truth, Objects) and isinstance(found, Objects):
            return next(self._records_of_pairs(truth, found))
        extras = next(truth_extras(truth)) if isinstance(truth, Objects) else {}
        overlap, counted = self._count(truth, found)
        kept = {"masks_kept": found.kept()} if isinstance(found, Objects) else {}
        return self._record(truth, found, overlap, {**extras, **counted, **kept})

    def _records_of_pairs(self, truth: Objects, found: Objects) -> Iterator[Record]:
        for ours, theirs in zip(truth.parts, found.parts, strict=True):
            if ours.masks and theirs.masks and theirs.size:
                _check_shapes(ours.masks.shape, theirs.masks.shape)
        pairs = ObjectPairs(truth, found, self.settings, by_runs=not self.extras)
        no_map = np.array([pairs.has_only_boxes])
        for image, (extras, matched) in enumerate(zip(truth_extras(truth), pairs.extras(), strict=True)):
            extras |= matched
            if not pairs.has_map:
                extras["no_map"] = no_map
                yield without_map(truth.table, found.table, extras)
                continue
            if pairs.cells:
                overlap = Overlap._make(pairs.cells[image].table())
            else:
                overlap, counted = self._count(truth, found)
                extras |= counted
            extras["masks_kept"] = found.kept(image)
            legends = truth.legend(overlap.truth_ids, image), found.legend(overlap.predicted_ids, image)
            yield self._checked(Record(overlap, *legends, extras))

    def _count(self, truth: Any, prediction: Any) -> tuple[Overlap, Extras]:
        truth_map, predicted_map = _pixels(truth, "the truth"), _pixels(prediction, "the prediction")
        if max(truth_map.ndim, predicted_map.ndim) > 2 and not self.settings.trust_ids:
            refuse_one_hot(truth_map, "the truth", len(self.classes or ()))
            refuse_one_hot(predicted_map, "the prediction", len(self.predicted_table or ()))
        _check_shapes(truth_map.shape, predicted_map.shape)
        overlap = count_overlap(truth_map, predicted_map)
        found = [extra.counted(truth_map, predicted_map, overlap).items() for extra in self.extras]
        return overlap, dict(chain(*found)) or NO_EXTRAS

    def _legend(self, side: str, given: Any, ids: tuple[int, ...], shared: Classes | None) -> Legend:
        try:
            if isinstance(given, Segmentation):
                return make_legend(given, ids, shared, self.wordnet)
            if isinstance(given, Objects):
                return given.legend(ids)
            check_keys(ids, shared)
        except InputError as error:
            raise InputError(f"{side} {error}") from None
        return PLAIN

    def check_options(self, records: Mapping[ImageId, Record], made: Settings) -> None:
        """Whether records that were made with other options can be scored with these."""
        for name in _OPTIONS_OF_MASKS:
            kept = getattr(made, name)
            if getattr(self.settings, name) != kept and any(map(_has_objects, records.values())):
                shown = "its default" if kept is None else kept
                raise InputError(
                    f"`{name}` needs the masks, and this run was made with {shown}; score them again"
                )
        for record in records.values() if self.extras else ():
            if option := self.lacking(record):
                raise InputError(
                    f"{option} needs the pixels, and this run was made without it; score the maps again"
                )

    def check_tables(self, records: Mapping[ImageId, Record]) -> None:
        """Whether records that were made under other tables can be scored under these."""
        for image_id, record in records.items():
            overlap = record.overlap
            for side, legend, ids, labels, shared in (
                ("truth", record.truth, overlap.truth_ids, "true_labels", self.classes),
                (
                    "prediction",
                    record.prediction,
                    overlap.predicted_ids,
                    "found_labels",
                    self.predicted_table,
                ),
            ):
                keys = legend.keys_of(ids)
                if labels in record.extras:
                    keys = [*keys, *record.extras[labels].tolist()]
                try:
                    check_keys(keys, shared if legend.table is None else legend.table)
                except InputError as error:
                    raise InputError(f"image {image_id!r}: the {side} {error}") from None

    def difference(self, other: "Setup") -> str | None:
        if self.wordnet.version != other.wordnet.version:
            return f"WordNet is {self.wordnet.version} against {other.wordnet.version}"
        for name, mine, theirs in (
            ("classes", self.classes, other.classes),
            ("predicted classes", self.predicted_table, other.predicted_table),
        ):
            if mine is None or theirs is None:
                if mine is not theirs:
                    return f"only one has a table of {name}"
            elif found := table_difference(mine, theirs):
                return f"in their {name}, {found}"
        return self.settings.difference(other.settings)


def _has_objects(record: Record) -> bool:
    return "true_labels" in record.extras or "masks_kept" in record.extras


def _pixels(given: Any, side: str) -> Pixels:
    if not isinstance(given, Objects):
        return as_pixels(given.ids if isinstance(given, Segmentation) else given, side)
    if given.shape is None:
        raise InputError(
            f"{side} has no masks, and the other side is a map; give masks, or Instances on both sides"
        )
    return given.pixels()


def _shape(given: Any, side: str) -> tuple[int, ...] | None:
    return given.shape if isinstance(given, Objects) else _pixels(given, side).shape


def _check_shapes(truth: tuple[int, ...], prediction: tuple[int, ...]) -> None:
    if truth != prediction:
        raise InputError(
            f"the truth has the shape {truth} and the prediction {prediction}; "
            "give the prediction at the truth's size"
        )


def make_setup(classes: Any, predicted_classes: Any, settings: Settings, wordnet: object = None) -> Setup:
    if wordnet is None:
        tables = (table for table in (classes, predicted_classes) if isinstance(table, Classes))
        wordnet = next((table.wordnet for table in tables), BUNDLED_VERSION)
    index = load_wordnet(wordnet)
    truth_table = _as_table("classes", classes, index)
    if truth_table is not None:
        _refuse_weights(truth_table)
    predicted_table = _as_table("predicted_classes", predicted_classes, index)
    _check_reading("classes", truth_table, settings.reading)
    _check_reading("predicted_classes", predicted_table, settings.reading)
    return Setup(truth_table, predicted_table, settings, index)


def _check_reading(prefix: str, table: Classes | None, reading: str) -> None:
    if table is not None and reading == "literal":
        _check_literal(prefix, table)


@lru_cache(maxsize=4)  # a large vocabulary may come with each image
def _check_literal(prefix: str, table: Classes) -> None:
    for key, entry in table.entries.items():
        try:
            for label in entry.labels:
                check_literal(label, table.wordnet)
        except InputError as error:
            raise InputError(f"{prefix}: id {key}: {error}") from None


def _as_table(name: str, given: Any, wordnet: WordNet) -> Classes | None:
    if given is None:
        return None
    if given is PAPER:
        raise InputError(f"{name} is locsem.PAPER, which holds options; write **locsem.PAPER")
    if isinstance(given, str | os.PathLike):
        return Classes.load(given, wordnet=wordnet)
    try:
        table = given if isinstance(given, Classes) else Classes(given, wordnet=wordnet)
        check_wordnet(table, wordnet)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return table


def _refuse_weights(table: Classes) -> None:
    if table.first_weighted_id is not None:
        raise InputError(
            f"the truth has weights over words (id {table.first_weighted_id}), which only a prediction may "
            "have; give its labels as a list"
        )
