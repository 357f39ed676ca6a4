"""What all images of a run share, and how one image becomes a record under it."""

import os
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any, NamedTuple

from locsem._errors import InputError
from locsem.lexicon import BUNDLED_VERSION, Classes, WordNet, load_wordnet, table_difference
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
    counted: Callable[[Pixels, Pixels], Extras]


EXTRAS = (Extra("regions", "components", "pieces", lambda *maps: pieces_to_extras(count_pieces(*maps))),)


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
        absent = (extra for extra in self.extras if extra.name not in record.extras)
        return next((f"`{extra.option}={extra.value!r}`".replace("'", '"') for extra in absent), None)

    def measure(
        self, image_id: ImageId, truth: Any, prediction: Any, counted: Overlap | None = None
    ) -> Record:
        """`counted` stands for two plain maps, which may then be None. It gives no extras."""
        try:
            overlap, extras = self._count(truth, prediction) if counted is None else (counted, NO_EXTRAS)
            truth_legend = self._legend("the truth", truth, overlap.truth_ids, self.classes)
            predicted_legend = self._legend(
                "the prediction", prediction, overlap.predicted_ids, self.predicted_table
            )
            if truth_legend.table is not None:
                _refuse_weights(truth_legend.table)
        except InputError as error:
            raise InputError(f"image {image_id!r}: {error}") from None
        return Record(overlap, truth_legend, predicted_legend, extras)

    def _count(self, truth: Any, prediction: Any) -> tuple[Overlap, Extras]:
        truth_map = as_pixels(truth.ids if isinstance(truth, Segmentation) else truth, "the truth")
        predicted_map = as_pixels(
            prediction.ids if isinstance(prediction, Segmentation) else prediction, "the prediction"
        )
        if max(truth_map.ndim, predicted_map.ndim) > 2 and not self.settings.trust_ids:
            refuse_one_hot(truth_map, "the truth", len(self.classes or ()))
            refuse_one_hot(predicted_map, "the prediction", len(self.predicted_table or ()))
        if truth_map.shape != predicted_map.shape:
            raise InputError(
                f"the truth has the shape {truth_map.shape} and the prediction {predicted_map.shape}; "
                "give the prediction at the truth's size"
            )
        found = [extra.counted(truth_map, predicted_map).items() for extra in self.extras]
        return count_overlap(truth_map, predicted_map), dict(chain(*found)) or NO_EXTRAS

    def _legend(self, side: str, given: Any, ids: tuple[int, ...], shared: Classes | None) -> Legend:
        try:
            if isinstance(given, Segmentation):
                return make_legend(given, ids, shared, self.wordnet)
            check_keys(ids, shared)
        except InputError as error:
            raise InputError(f"{side} {error}") from None
        return PLAIN

    def check(self, records: Mapping[ImageId, Record]) -> None:
        """Whether records that were made under another setup can be scored under this one."""
        for image_id, record in records.items():
            if option := self.lacking(record):
                raise InputError(
                    f"{option} needs the pixels, and this run was made without it; score the maps again"
                )
            for side, legend, ids, shared in (
                ("truth", record.truth, record.overlap.truth_ids, self.classes),
                ("prediction", record.prediction, record.overlap.predicted_ids, self.predicted_table),
            ):
                try:
                    check_keys(legend.keys_of(ids), shared if legend.table is None else legend.table)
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


def make_setup(classes: Any, predicted_classes: Any, settings: Settings, wordnet: object = None) -> Setup:
    if wordnet is None:
        tables = (table for table in (classes, predicted_classes) if isinstance(table, Classes))
        wordnet = next((table.wordnet for table in tables), BUNDLED_VERSION)
    index = load_wordnet(wordnet)
    truth_table = _as_table("classes", classes, index)
    if truth_table is not None:
        _refuse_weights(truth_table)
    return Setup(truth_table, _as_table("predicted_classes", predicted_classes, index), settings, index)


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
