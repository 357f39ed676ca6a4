"""mIoU and the accuracies, from pixel counts pooled over the data set."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from locsem._errors import some
from locsem.measures._confusion import image_counts
from locsem.measures._measure import Figure, Measure
from locsem.measures._sums import ClassSums
from locsem.records import mean_of_known, ratio

_RULES = {"either": "in truth or prediction", "truth": "in the truth"}


@dataclass(frozen=True)
class MeanIoU:
    """The mean of TP / (TP + FP + FN) over `classes` classes, with the accuracies and the unseen split."""

    score: float = math.nan
    classes: int = 0
    over_either: float = math.nan
    over_truth: float = math.nan
    pixel_accuracy: float = math.nan
    mean_accuracy: float = math.nan
    frequency_weighted: float = math.nan
    seen: float = math.nan
    unseen: float = math.nan
    harmonic: float = math.nan
    reason: str | None = None


class MeanIoUMeasure(Measure):
    name, title, value_type = "miou", "mIoU", MeanIoU
    meaning = "How well each class's pixels overlap the truth's, averaged over the classes."
    figures = (
        Figure("score", "mIoU", "miou", has_interval=True),
        Figure("pixel_accuracy", "pixel accuracy", "pixel_accuracy"),
        Figure("mean_accuracy", "mean accuracy", "mean_accuracy"),
        Figure("frequency_weighted", "frequency-weighted"),
        *(Figure(part, part, f"miou_{part}", option="unseen") for part in ("seen", "unseen", "harmonic")),
    )
    class_titles = {"iou": "IoU", "accuracy": "accuracy"}

    def compute(self) -> MeanIoU:
        run, counts = self.run, self.run.confusion.counts
        iou = np.where(run.included, counts.iou, math.nan)
        is_unseen = run.class_map.classes.chosen(run.settings.unseen, "unseen")
        seen = mean_of_known(iou[run.averaged & ~is_unseen & is_unseen.any()])
        unseen = mean_of_known(iou[run.averaged & is_unseen])
        return MeanIoU(
            mean_of_known(iou[run.averaged]),
            int(run.averaged.sum()),
            mean_of_known(iou),
            mean_of_known(iou[counts.truth > 0]),
            float(counts.right.sum() / counts.truth.sum()),
            mean_of_known(self.class_columns()["accuracy"][run.included]),
            float(np.nansum(iou * counts.truth)) / (float(counts.truth[run.included].sum()) or math.nan),
            seen,
            unseen,
            2 * seen * unseen / (seen + unseen) if seen + unseen else 0.0,
        )

    def rule(self) -> str:
        count, settings = self.value.classes, self.run.settings
        without = f", without {some(settings.exclude, 3)}" if settings.exclude else ""
        return f"over {count} class{'es' * (count != 1)} {_RULES[settings.miou_over]}{without}"

    def class_columns(self) -> dict[str, Any]:
        counts = self.run.confusion.counts
        return {"iou": counts.iou, "accuracy": ratio(counts.right, counts.truth, math.nan)}

    def image_columns(self) -> dict[str, Any]:
        run, sums = self.run, np.zeros((4, len(self.run.dataset)))
        for images, classes, counts in () if self.reason else image_counts(run.dataset, run.class_map):
            averaged = counts.present(run.settings.miou_over) & run.included[classes]
            columns = counts.iou * averaged, averaged, counts.right, counts.truth
            for row, values in zip(sums, columns, strict=True):
                np.add.at(row, images, values.astype(np.float64))
        return {
            "miou": ratio(sums[0], sums[1], math.nan),
            "pixel_accuracy": ratio(sums[2], sums[3], math.nan),
        }

    def sums(self) -> ClassSums:
        run = self.run
        counted = image_counts(run.dataset, run.class_map)
        parts = ((images, classes, c.right, c.union, c.truth) for images, classes, c in counted)
        return ClassSums("miou", parts, len(run.dataset), run.included, run.settings.miou_over)
