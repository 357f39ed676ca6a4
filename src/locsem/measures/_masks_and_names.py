"""Masks against names: how much of the way from mIoU to 1 is lost to naming, and how much to the masks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from locsem.measures._confusion import Counts
from locsem.measures._measure import Figure, Measure
from locsem.records import ABSTAINED, Floats, group_pairs, mean_of_known, totals


@dataclass(frozen=True)
class MasksAndNames:
    """mIoU had each predicted region the class of most of its pixels. The two costs and mIoU add up to 1."""

    score: float = math.nan
    naming_cost: float = math.nan
    mask_cost: float = math.nan
    reason: str | None = None


class MasksAndNamesMeasure(Measure):
    name, title, value_type = "masks_and_names", "best names", MasksAndNames
    meaning = "The way from mIoU up to this figure is what naming costs, and the rest what the masks cost."
    figures = (
        Figure("score", "mIoU with best names", "best_named_miou"),
        Figure("naming_cost", "naming costs"),
        Figure("mask_cost", "masks cost"),
    )

    def compute(self) -> MasksAndNames:
        run = self.run
        score = mean_of_known(self._counts.iou[run.included & self._counts.present(run.settings.miou_over)])
        return MasksAndNames(score, score - mean_of_known(run.confusion.counts.iou[run.averaged]), 1 - score)

    def rule(self) -> str:
        return "each region given its best class"

    def class_columns(self) -> dict[str, Any]:
        return {"best_named_iou": self._counts.iou}

    @cached_property
    def _counts(self) -> Counts:
        classes = self.run.class_map.classes
        right, predicted = np.zeros((2, len(classes)))
        for block in self.run.dataset.blocks():
            truth = classes.of_entry[block.truth.number[block.cell_truth]]
            kept = (truth != len(classes)) & (block.prediction.number[block.cell_prediction] != ABSTAINED)
            region, truth, groups = group_pairs(block.cell_prediction[kept], truth[kept])
            pixels: Floats = totals(groups, block.cell_pixels[kept], len(region))
            most = np.zeros(len(block.prediction.number))
            np.maximum.at(most, region, pixels)
            # A tie goes to the earlier class.
            best = np.flatnonzero(pixels == most[region])
            best = best[np.diff(region[best], prepend=-1) != 0]
            right += totals(truth[best], pixels[best], len(classes))
            predicted += totals(truth[best], totals(region, pixels, 0)[region[best]], len(classes))
        return Counts(right, self.run.confusion.counts.truth, predicted)
