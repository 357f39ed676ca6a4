"""Dice, pooled like mIoU, and per image as nnU-Net has it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from locsem.measures._confusion import Counts, image_counts
from locsem.measures._measure import Figure, Measure
from locsem.measures._sums import ClassSums
from locsem.records import Floats, Ints, mean_of_known, ratio, totals


@dataclass(frozen=True)
class Dice:
    """The mean over classes of 2 TP / (2 TP + FP + FN): pooled, and `per_image` as a mean over images."""

    score: float = math.nan
    per_image: float = math.nan
    reason: str | None = None


def _dice(counts: Counts) -> Floats:
    return ratio(2 * counts.right, counts.truth + counts.predicted, math.nan)


class DiceMeasure(Measure):
    name, title, value_type = "dice", "Dice", Dice
    meaning = "Twice each class's overlap, over its true and predicted pixels, averaged over the classes."
    figures = (
        Figure("score", "Dice", "dice", has_interval=True),
        Figure("per_image", "per image", "dice_per_image"),
    )
    class_titles = {"dice": "Dice"}

    def compute(self) -> Dice:
        pooled, per_image = (
            mean_of_known(column[self.run.averaged]) for column in self.class_columns().values()
        )
        return Dice(pooled, per_image)

    def class_columns(self) -> dict[str, Any]:
        return {"dice": _dice(self.run.confusion.counts), "dice_per_image": self._per_image}

    def sums(self) -> ClassSums:
        run = self.run
        parts = (
            (images, classes, 2 * c.right, c.truth + c.predicted, c.truth)
            for images, classes, c in self._counts()
        )
        return ClassSums("dice", parts, len(run.dataset), run.included, run.settings.miou_over)

    @cached_property
    def _per_image(self) -> Floats:
        sums, images = np.zeros((2, len(self.run.included)))
        for _, classes, counts in self._counts():
            sums += totals(classes, _dice(counts), len(sums))
            images += np.bincount(classes, minlength=len(sums))
        return ratio(sums, images, math.nan)

    def _counts(self) -> Iterator[tuple[Ints, Ints, Counts]]:
        return image_counts(self.run.dataset, self.run.class_map)
