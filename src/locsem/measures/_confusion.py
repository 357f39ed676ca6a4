"""Pixels by true and predicted class: pooled over the data set, and for each image."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from locsem.measures._class_map import ClassMap
from locsem.records import IGNORED, Block, Dataset, Flags, Floats, Ints, group_pairs, ratio, totals


class Counts(NamedTuple):
    """Pixels of a class that are right, that the truth has, and that the prediction has."""

    right: Floats
    truth: Floats
    predicted: Floats

    @property
    def union(self) -> Floats:
        return self.truth + self.predicted - self.right

    @property
    def iou(self) -> Floats:
        return ratio(self.right, self.union, math.nan)

    def present(self, over: str) -> Flags:
        return (self.truth if over == "truth" else self.union) > 0


class Confusion(NamedTuple):
    """The cells above zero. A predicted class of `classes` is none."""

    truth: Ints
    predicted: Ints
    pixels: Floats
    classes: int

    @property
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


def image_counts(dataset: Dataset, class_map: ClassMap) -> Iterator[tuple[Ints, Ints, Counts]]:
    """A block at a time: each image with each class in its truth or prediction, and their counts."""
    return (block_counts(block, class_map, Counts(*[block.cell_pixels] * 3)) for block in dataset.blocks())


def block_counts(block: Block, class_map: ClassMap, cells: Counts) -> tuple[Ints, Ints, Counts]:
    """`cells` has what each cell adds if its classes agree, to its true class, and to its predicted class."""
    none = len(class_map.classes)
    truth = class_map.classes.of_entry[block.truth.number]
    predicted = class_map.of_word[block.prediction.number]
    cell_truth, cell_predicted = truth[block.cell_truth], predicted[block.cell_prediction]
    images, classes, groups = group_pairs(
        np.concatenate([block.truth.image, block.prediction.image]), np.concatenate([truth, predicted])
    )
    of_truth, of_predicted = groups[block.cell_truth], groups[len(truth) + block.cell_prediction]
    counts = Counts(
        totals(of_truth, cells.right * (cell_truth == cell_predicted), len(images)),
        totals(of_truth, cells.truth, len(images)),
        totals(of_predicted, cells.predicted * (cell_truth != none), len(images)),
    )
    kept = (classes != none) & counts.present("either")
    return block.first + images[kept], classes[kept], Counts(*(column[kept] for column in counts))
