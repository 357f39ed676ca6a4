"""mIoU and the accuracies, from pixel counts pooled over the data set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from locsem.records._arrays import Flags, Floats, Ints, group_pairs, mean_of_known, ratio, totals
from locsem.records._vocabulary import IGNORED
from locsem.measures._class_map import ClassMap
from locsem.records._dataset import Dataset
from locsem.records._settings import Settings
from locsem.measures._truth_classes import TruthClasses


@dataclass(frozen=True)
class MeanIoU:
    score: float = math.nan
    classes: int = 0  # in the mean
    over_either: float = math.nan
    over_truth: float = math.nan
    pixel_accuracy: float = math.nan
    mean_accuracy: float = math.nan
    frequency_weighted: float = math.nan
    seen: float = math.nan
    unseen: float = math.nan
    harmonic: float = math.nan
    reason: str | None = None  # why there is none


class Counts(NamedTuple):
    """Pixels of a class that are right, that the truth has, and that the prediction has."""

    right: Floats
    truth: Floats
    predicted: Floats

    @property
    def iou(self) -> Floats:
        return ratio(self.right, self.truth + self.predicted - self.right, math.nan)

    @property
    def accuracy(self) -> Floats:
        return ratio(self.right, self.truth, math.nan)

    def averaged(self, over: str) -> Flags:
        return self.truth > 0 if over == "truth" else self.truth + self.predicted > 0


class Confusion(NamedTuple):
    """The cells above zero. A predicted class of `count` is none."""

    truth: Ints
    predicted: Ints
    pixels: Floats
    classes: int

    def counts(self) -> Counts:
        return Counts(
            totals(self.truth, self.pixels * (self.truth == self.predicted), self.classes),
            totals(self.truth, self.pixels, self.classes),
            totals(self.predicted, self.pixels, self.classes + 1)[:-1],
        )


def pooled_confusion(dataset: Dataset, class_map: ClassMap) -> Confusion:
    entry, word, pixels = (column[dataset.pairs.entry != IGNORED] for column in dataset.pairs)
    truth, predicted, groups = group_pairs(class_map.classes.of_entry[entry], class_map.of_word[word])
    return Confusion(truth, predicted, totals(groups, pixels, len(truth)), len(class_map.classes))


def chosen_classes(classes: TruthClasses, settings: Settings, option: str) -> Flags:
    """Those that `unseen` or `exclude` lists."""
    chosen = np.zeros(len(classes), bool)
    for reference in getattr(settings, option):
        # A comma separates classes, unless one is called just that.
        is_list = isinstance(reference, str) and "," in reference and not classes.called(reference)
        parts = [part.strip() for part in str(reference).split(",")] if is_list else [reference]
        chosen[[classes.find(part, option) for part in parts]] = True
    return chosen


def mean_iou(counts: Counts, included: Flags, unseen: Flags, over: str) -> MeanIoU:
    iou, averaged = np.where(included, counts.iou, math.nan), counts.averaged(over) & included
    of_seen, of_unseen = (mean_of_known(iou[averaged & part]) for part in (~unseen & unseen.any(), unseen))
    return MeanIoU(
        mean_of_known(iou[averaged]),
        int(averaged.sum()),
        mean_of_known(iou),
        mean_of_known(iou[counts.truth > 0]),
        float(counts.right.sum() / counts.truth.sum()),
        mean_of_known(counts.accuracy[included]),
        float(np.nansum(iou * counts.truth)) / (float(counts.truth[included].sum()) or math.nan),
        of_seen,
        of_unseen,
        2 * of_seen * of_unseen / (of_seen + of_unseen) if of_seen + of_unseen else 0.0,
    )


def image_counts(dataset: Dataset, class_map: ClassMap) -> Iterator[tuple[Ints, Ints, Counts]]:
    """A block at a time: each image with each class in its truth or prediction, and their counts."""
    none = len(class_map.classes)
    for block in dataset.blocks():
        truth = class_map.classes.of_entry[block.truth.number]
        predicted = class_map.of_word[block.prediction.number]
        cell_truth, cell_predicted = truth[block.cell_truth], predicted[block.cell_prediction]
        pixels = block.cell_pixels * (cell_truth != none)
        images, classes, groups = group_pairs(
            np.concatenate([block.truth.image, block.prediction.image]), np.concatenate([truth, predicted])
        )
        of_truth, of_predicted = groups[block.cell_truth], groups[len(truth) + block.cell_prediction]
        counts = Counts(
            totals(of_truth, pixels * (cell_truth == cell_predicted), len(images)),
            totals(of_truth, pixels, len(images)),
            totals(of_predicted, pixels, len(images)),
        )
        kept = (classes != none) & counts.averaged("either")
        yield block.first + images[kept], classes[kept], Counts(*(column[kept] for column in counts))


def image_figures(dataset: Dataset, class_map: ClassMap, included: Flags, over: str) -> tuple[Floats, Floats]:
    """Each image's mIoU and pixel accuracy."""
    sums = np.zeros((4, len(dataset)))
    for images, classes, counts in image_counts(dataset, class_map):
        averaged = counts.averaged(over) & included[classes]
        for row, values in zip(
            sums, (counts.iou * averaged, averaged, counts.right, counts.truth), strict=True
        ):
            np.add.at(row, images, values.astype(np.float64))
    return ratio(sums[0], sums[1], math.nan), ratio(sums[2], sums[3], math.nan)
