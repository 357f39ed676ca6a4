"""cIoU and gIoU, as referring segmentation reports them: each image has background and one target."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from locsem.measures._confusion import image_counts
from locsem.measures._measure import Figure, Measure
from locsem.records import Floats, Ints, ratio

_BACKGROUND = re.compile(
    r"(bg|bkg|back ?ground|backdrop|others?|rest|none|nothing|empty|negative|normal|unchanged|clutter)$"
    r"|(no|not|non)\b"
)


@dataclass(frozen=True)
class Referring:
    """`ciou` pools the images, `giou` is their mean IoU, and `above_50` the share with IoU over 0.5."""

    ciou: float = math.nan
    giou: float = math.nan
    above_50: float = math.nan
    above_70: float = math.nan
    above_90: float = math.nan
    reason: str | None = None


class _ImageSums:
    """Rows: intersections, unions, IoU and ones."""

    rows = 4

    def __init__(self, values: Floats) -> None:
        self._values = values

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        # Unlike a matrix product, this adds in the same order on any machine.
        right, union, iou, images = np.einsum("ij,jk->ik", self._values, weights)
        return {"ciou": ratio(right, union, math.nan), "giou": iou / images}

    def class_images(self) -> dict[str, Ints]:
        return dict.fromkeys(("ciou", "giou"), np.zeros(0, np.int64))


class ReferringMeasure(Measure):
    name, title, value_type = "referring", "cIoU", Referring
    meaning = "The target's IoU over all images together. gIoU is the mean of the images' own."
    figures = (
        Figure("ciou", "cIoU", "ciou", has_interval=True),
        Figure("giou", "gIoU", "giou", has_interval=True),
        *(Figure(f"above_{tenths}0", f"above 0.{tenths}") for tenths in (5, 7, 9)),
    )

    @cached_property
    def _target(self) -> int | None:
        """The class beside background, which has no concept, is named as such, or is excluded."""
        classes = self.run.class_map.classes
        if len(classes) != 2 or not self.run.dataset.vocabulary.has_one_table:
            return None
        is_named = [not _BACKGROUND.match(name.replace("_", " ").strip().lower()) for name in classes.names]
        for first, second in (map(bool, classes.concepts), is_named, self.run.included):
            if first != second:
                return 0 if first else 1
        return None

    @property
    def applies(self) -> bool:
        return super().applies and self._target is not None

    def why_not(self) -> str | None:
        return super().why_not() or (
            "the table is not of background and one class; of two classes, `exclude` can name the background"
            if self._target is None
            else None
        )

    def compute(self) -> Referring:
        right, union, iou, _ = self._by_image
        a, b, c = (float(np.mean(10 * right > tenths * union) + np.mean(union == 0)) for tenths in (5, 7, 9))
        return Referring(math.fsum(right) / (math.fsum(union) or math.nan), float(iou.mean()), a, b, c)

    def image_columns(self) -> dict[str, Any]:
        return {"iou": np.full(len(self.run.dataset), math.nan) if self.reason else self._by_image[2]}

    def sums(self) -> _ImageSums:
        return _ImageSums(self._by_image)

    @cached_property
    def _by_image(self) -> Floats:
        right, union = np.zeros((2, len(self.run.dataset)))
        for images, classes, counts in image_counts(self.run.dataset, self.run.class_map):
            chosen = classes == self._target
            right[images[chosen]], union[images[chosen]] = counts.right[chosen], counts.union[chosen]
        return np.array([right, union, ratio(right, union, 1.0), np.ones(len(union))])
