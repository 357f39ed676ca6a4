"""PQ, SQ and RQ, as panopticapi defines them, with ids as segments."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from locsem.measures._class_map import ClassMap
from locsem.measures._measure import Figure, Measure
from locsem.measures._sums import ClassSums
from locsem.records import (
    Dataset,
    Flags,
    Floats,
    Ints,
    Side,
    group_pairs,
    mean_of_known,
    ratio,
    starts_of,
    totals,
)


@dataclass(frozen=True)
class Quality:
    """PQ as `score`, with its factors `sq` and `rq`: means over `classes` classes."""

    score: float = math.nan
    sq: float = math.nan
    rq: float = math.nan
    classes: int = 0


@dataclass(frozen=True)
class PanopticQuality(Quality):
    """The quality over all classes, and over the `things` and the `stuff` alone."""

    things: Quality = Quality()
    stuff: Quality = Quality()
    reason: str | None = None


class Matches(NamedTuple):
    """Of a class's segments: those matched, the sum of their IoU, and the unmatched on each side."""

    matched: Floats
    iou: Floats
    missed: Floats
    false: Floats

    @property
    def segments(self) -> Floats:
        return self.matched + (self.missed + self.false) / 2

    @property
    def pq(self) -> Floats:
        return ratio(self.iou, self.segments, math.nan)

    @property
    def rq(self) -> Floats:
        return ratio(self.matched, self.segments, math.nan)

    @property
    def sq(self) -> Floats:
        return np.where(np.isnan(self.pq), math.nan, ratio(self.iou, self.matched))


def image_matches(dataset: Dataset, class_map: ClassMap) -> Iterator[tuple[Ints, Ints, Matches]]:
    """A block at a time: the images, and the classes that count in each, with their matches."""
    none = len(class_map.classes)
    for block in dataset.blocks():
        truth, predicted = (
            class_map.classes.of_entry[block.truth.number],
            class_map.of_word[block.prediction.number],
        )
        one, other, pixels = block.cell_truth, block.cell_prediction, block.cell_pixels
        crowd, void = _crowds(block.truth), truth[one] == none
        same = (truth[one] == predicted[other]) & ~void
        on_void = totals(other, pixels * void, len(predicted))
        union = block.truth.size[one] + block.prediction.size[other] - pixels - on_void[other]
        match = same & ~crowd[one] & (2 * pixels > union)

        excused = (
            2 * (on_void + totals(other, pixels * (same & crowd[one]), len(predicted)))
            > block.prediction.size
        )
        missed, false = ~crowd & (truth != none), ~excused & (predicted != none)
        missed[one[match]] = false[other[match]] = False
        images, classes, groups = group_pairs(
            np.concatenate(
                [block.truth.image[one[match]], block.truth.image[missed], block.prediction.image[false]]
            ),
            np.concatenate([truth[one[match]], truth[missed], predicted[false]]),
        )
        parts = np.split(groups, np.cumsum([match.sum(), missed.sum()]))
        matched, misses, falses = (totals(part, np.ones(len(part)), len(images)) for part in parts)
        iou = totals(parts[0], pixels[match] / union[match], len(images))
        yield block.first + images, classes, Matches(matched, iou, misses, falses)


def _crowds(side: Side) -> Flags:
    crowd, starts = np.zeros(len(side.image), bool), starts_of(side.image, len(side.ids))
    crowd[[starts[image] + place for image, legend in enumerate(side.legends) for place in legend.crowd]] = (
        True
    )
    return crowd


class PanopticQualityMeasure(Measure):
    name, title, value_type, for_segments = "pq", "PQ", PanopticQuality, True
    meaning = "Panoptic quality: how many whole segments were found, and how closely they fit."
    figures = (
        Figure("score", "PQ", "pq", has_interval=True),
        Figure("sq", "SQ", "sq"),
        Figure("rq", "RQ", "rq"),
        Figure("things.score", "things", "pq_things"),
        Figure("stuff.score", "stuff", "pq_stuff"),
    )
    class_titles = {"pq": "PQ"}

    def compute(self) -> PanopticQuality:
        included, things = self.run.included, self.run.class_map.classes.things
        parts = (
            () if things is None else (Quality(*self._over(included & kind)) for kind in (things, ~things))
        )
        return PanopticQuality(*self._over(included), *parts)

    def class_columns(self) -> dict[str, Any]:
        found = self._matches
        counts = {"tp": found.matched, "fp": found.false, "fn": found.missed}
        whole = {name: column.astype(np.int64) for name, column in counts.items()}
        return {"pq": found.pq, "sq": found.sq, "rq": found.rq, **whole}

    def sums(self) -> ClassSums:
        run = self.run
        matched = image_matches(run.dataset, run.class_map)
        parts = ((images, classes, m.iou, m.segments, m.matched + m.missed) for images, classes, m in matched)
        return ClassSums("pq", parts, len(run.dataset), run.included, "either")

    @cached_property
    def _matches(self) -> Matches:
        count = len(self.run.class_map.classes)
        sums = np.zeros((len(Matches._fields), count))
        for _, classes, matches in image_matches(self.run.dataset, self.run.class_map):
            sums += [totals(classes, column, count) for column in matches]
        return Matches(*sums)

    def _over(self, chosen: Flags) -> tuple[float, float, float, int]:
        found = self._matches
        pq, sq, rq = (mean_of_known(values[chosen]) for values in (found.pq, found.sq, found.rq))
        return pq, sq, rq, int(np.count_nonzero(found.segments[chosen]))
