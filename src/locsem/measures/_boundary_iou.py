"""Boundary IoU (Cheng et al., 2021): IoU of the bands along the true and the predicted boundaries."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from locsem.measures._confusion import Counts, block_counts
from locsem.measures._measure import Figure, Measure
from locsem.measures._sums import ClassSums
from locsem.records import Floats, Ints, mean_of_known, totals


@dataclass(frozen=True)
class BoundaryIoU:
    """mIoU of the pixels within 2% of the image's diagonal of their region's edge."""

    score: float = math.nan
    reason: str | None = None


class BoundaryIoUMeasure(Measure):
    name, title, value_type = "boundary_iou", "Boundary IoU", BoundaryIoU
    meaning = "mIoU of the pixels near each region's edge, so that large regions cannot hide poor outlines."
    figures = (Figure("score", "Boundary IoU", "boundary_iou", has_interval=True),)
    class_titles = {"boundary_iou": "boundary IoU"}
    needs = {"bands": "it needs the pixels; score the maps with `boundary=True`"}

    def compute(self) -> BoundaryIoU:
        return BoundaryIoU(mean_of_known(self._iou[self.run.averaged]))

    def class_columns(self) -> dict[str, Any]:
        return {"boundary_iou": self._iou}

    def sums(self) -> ClassSums:
        run = self.run
        parts = ((images, classes, c.right, c.union, c.truth) for images, classes, c in self._counts())
        return ClassSums("boundary_iou", parts, len(run.dataset), run.included, run.settings.miou_over)

    @cached_property
    def _iou(self) -> Floats:
        sums = np.zeros((3, len(self.run.included)))
        for _, classes, counts in self._counts():
            sums += [totals(classes, column, sums.shape[1]) for column in counts]
        return Counts(*sums).iou

    def _counts(self) -> Iterator[tuple[Ints, Ints, Counts]]:
        for block in self.run.dataset.blocks():
            records = self.run.dataset.records[block.first : block.first + block.images]
            truth, predicted, both = np.concatenate([record.extras["bands"] for record in records]).T
            yield block_counts(block, self.run.class_map, Counts(both, truth, predicted))
