"""All figures of a run, as it stood when they were asked for."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem._files import StrPath
from locsem._version import __version__
from locsem.measures import _matrices
from locsem.measures import _breakdown as _semantic
from locsem.measures._class_map import overrides
from locsem.records._dataset import Dataset
from locsem.measures._region_scores import Earnings
from locsem.analysis._export import listed, without_nan, write_tables
from locsem.measures._guesses import Guess, label_guesses, refuse, word_guesses
from locsem.analysis._intervals import Intervals, find_intervals
from locsem.measures._miou import MeanIoU, chosen_classes
from locsem.measures._matrices import Matrix
from locsem.measures._senses import Meanings
from locsem.measures._numbering import check_numbering
from locsem.measures._open_miou import OpenMeanIoU, check_similarity
from locsem.records._origin import missing_images, skipped_images
from locsem.measures._pq import PanopticQuality
from locsem.records._record import ImageId, as_image_id
from locsem.measures._breakdown import Row, Subset
from locsem.measures._truth_classes import TruthClasses
from locsem.measures._truth_labels import TruthLabels
from locsem.measures._evaluation import Usual
from locsem.measures._weighting import Weighting


class Result:
    """Made by `Evaluator.result`. Scores are fractions; a figure that does not exist is NaN.

    `images` counts those scored by frequency and range, and `left_out` names those with no labelled truth.
    `skipped` counts those that a folder job left out for want of a prediction.
    """

    __module__ = "locsem"

    def __init__(self, dataset: Dataset) -> None:
        if not len(dataset):
            raise InputError("there are no images to score; add some first")
        check_against_tables(dataset)
        self._dataset = dataset
        meanings = Meanings(dataset)
        self._usual = Usual(meanings)
        if not dataset.setup.settings.trust_ids:
            check_numbering(dataset, self._usual.class_map)
        self.notes = dataset.notes
        self._weighting = weighting = Weighting(meanings)
        self.left_out = [dataset.image_ids[i] for i in np.flatnonzero(weighting.region_count == 0).tolist()]
        self.images = len(dataset) - len(self.left_out)
        self.skipped = skipped_images(dataset.records)
        self._earnings = Earnings(weighting)
        self.coverage = _semantic.coverage(weighting)
        self.frequency, self.range = _semantic.summed(self._earnings)

    @cached_property
    def miou(self) -> MeanIoU:
        return self._usual.miou()

    @cached_property
    def open_miou(self) -> OpenMeanIoU:
        return self._usual.open_miou()

    @cached_property
    def pq(self) -> PanopticQuality:
        return self._usual.pq()

    @cached_property
    def void(self) -> float:
        """The share of all pixels that the truth ignores."""
        return self._usual.void()

    @cached_property
    def verdicts(self) -> dict[str, float]:
        """The share of labelled truth pixels that got each verdict."""
        return self._usual.verdicts()

    @cached_property
    def per_concept(self) -> dict[str, Row]:
        return _semantic.by_concept(self._earnings)

    @cached_property
    def per_word(self) -> dict[str, Row]:
        return _semantic.by_word(self._earnings)

    @cached_property
    def per_image(self) -> dict[ImageId, Row]:
        return _semantic.by_image(self._earnings, **self._usual.by_image())

    @cached_property
    def per_class(self) -> dict[str | int, Row]:
        return self._usual.by_class()

    @cached_property
    def class_map(self) -> list[Row]:
        """The truth class that each predicted word counts as in mIoU and PQ, and what decided it."""
        return self._usual.mapped_words()

    @cached_property
    def guesses(self) -> list[Guess]:
        found = [
            *label_guesses(self._dataset.catalogue),
            *word_guesses(self._weighting),
        ]
        return list(dict.fromkeys(found))

    @cached_property
    def warnings(self) -> list[str]:
        return list(missing_images(self._dataset.records))

    @property
    def settings(self) -> dict[str, Any]:
        return self._dataset.setup.settings.to_dict()

    @property
    def versions(self) -> dict[str, str]:
        return {"locsem": __version__, "wordnet": self._dataset.setup.wordnet.version}

    def intervals(self, *, draws: int = 1000, level: float = 0.95, seed: int = 0) -> Intervals:
        """Bootstrap intervals for frequency, range, mIoU and PQ, as docs/comparing.md describes them."""
        return find_intervals(self, draws, level, seed)

    def subset(self, concepts: Iterable[Any], *, descendants: bool = False) -> Subset:
        """Frequency and range on these truth concepts alone; with `descendants`, on all below them too."""
        several = isinstance(concepts, Iterable) and not isinstance(concepts, str)
        return _semantic.score_subset(self._weighting, concepts if several else [concepts], descendants)

    def word_scores(self, measure: str = "frequency") -> Matrix:
        """What each word (a row) earns for each truth label (a column)."""
        return _matrices.word_scores(self._weighting, measure)

    def region_scores(self, image_id: ImageId, measure: str = "frequency") -> Matrix:
        """What each predicted region of an image (a row, named by its ids) would earn with each word."""
        return _matrices.region_scores(self._weighting, as_image_id(image_id), measure)

    def curve(self, thresholds: Iterable[float] | None = None) -> list[dict[str, float]]:
        """Coverage and scores when regions less confident than each threshold abstain."""
        return _matrices.curve(self._weighting, thresholds)

    def confusion_matrix(self) -> Matrix:
        """Pixels by truth class and predicted class. The last column, None, is for no class."""
        if self._usual.reason:
            raise InputError(f"there is no confusion matrix: {self._usual.reason}")
        truth, predicted, pixels, count = self._usual.confusion
        values = np.zeros((count, count + 1), np.int64)
        values[truth, predicted] = pixels
        keys = self._usual.class_map.classes.keys
        return Matrix(list(keys), [*keys, None], values)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data that `json` can write, with None for NaN."""
        measures = ("frequency", "range", "miou", "open_miou", "pq")
        return {
            "images": self.images,
            "left_out": list(self.left_out),
            "skipped": self.skipped,
            "coverage": None if math.isnan(self.coverage) else self.coverage,
            "void": self.void,
            **{name: without_nan(asdict(getattr(self, name))) for name in measures},
            "verdicts": dict(self.verdicts),
            "notes": list(self.notes),
            "warnings": list(self.warnings),
            "settings": self.settings,
            "versions": self.versions,
            **self._tables(),
        }

    def write_csv(self, folder: StrPath) -> None:
        """Write each table of `to_dict` to a file of its name, such as per_class.csv."""
        write_tables(folder, self._tables())

    def _tables(self) -> dict[str, list[Row]]:
        return {
            "per_class": listed("class", self.per_class),
            "per_concept": listed("concept", self.per_concept),
            "per_word": listed("word", self.per_word),
            "per_image": listed("image", self.per_image),
            "class_map": [dict(row) for row in self.class_map],
            "confusion": self._usual.confused(),
            "guesses": [dict(vars(guess)) for guess in self.guesses],
        }

    def _repr_html_(self) -> str:
        from locsem.web.report._notebook import summary

        return summary(self)

    def __repr__(self) -> str:
        return (
            f"<Result of {self.images} images: frequency {self.frequency.score:.4f}, "
            f"range share {self.range.share:.4f}, coverage {self.coverage:.4f}>"
        )


def check_against_tables(dataset: Dataset) -> None:
    """Refuse options that the tables contradict."""
    catalogue, settings = dataset.catalogue, dataset.setup.settings
    if settings.strict:
        refuse(label_guesses(catalogue))
    if settings.class_map or settings.unseen or settings.exclude or settings.similarity is not None:
        classes = TruthClasses(catalogue, TruthLabels(catalogue, "is-a"))
        overrides(catalogue, classes, settings)
        chosen_classes(classes, settings, "unseen")
        chosen_classes(classes, settings, "exclude")
        check_similarity(settings.similarity, classes)
