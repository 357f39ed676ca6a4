"""PQ, SQ and RQ, as panopticapi defines them, with ids as segments."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from locsem.records._arrays import Flags, Floats, Ints, group_pairs, mean_of_known, ratio, starts_of, totals
from locsem.measures._class_map import ClassMap
from locsem.records._dataset import Dataset, Side


@dataclass(frozen=True)
class Quality:
    score: float = math.nan
    sq: float = math.nan
    rq: float = math.nan
    classes: int = 0


@dataclass(frozen=True)
class PanopticQuality(Quality):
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
    def pq(self) -> Floats:
        return ratio(self.iou, self.matched + (self.missed + self.false) / 2, math.nan)

    @property
    def rq(self) -> Floats:
        return ratio(self.matched, self.matched + (self.missed + self.false) / 2, math.nan)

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


def has_instances(dataset: Dataset) -> bool:
    """Whether the truth's ids are segments. In a class map they are classes, and PQ is not that of papers."""
    return any(
        legend.table is not None
        or legend.crowd
        or any(key not in (own, None) for key, own in zip(legend.keys or (), ids, strict=False))
        for legend, ids in ((record.truth, record.overlap.truth_ids) for record in dataset.records)
    )


def pooled_matches(dataset: Dataset, class_map: ClassMap) -> Matches:
    sums = np.zeros((len(Matches._fields), len(class_map.classes)))
    for _, classes, matches in image_matches(dataset, class_map):
        sums += [totals(classes, column, len(class_map.classes)) for column in matches]
    return Matches(*sums)


def panoptic_quality(matches: Matches, included: Flags, things: Flags | None) -> PanopticQuality:
    def over(chosen: Flags) -> tuple[float, float, float, int]:
        pq, sq, rq = (mean_of_known(values[chosen]) for values in (matches.pq, matches.sq, matches.rq))
        return pq, sq, rq, int(np.count_nonzero(~np.isnan(matches.pq[chosen])))

    everything = over(included)
    if things is None:
        return PanopticQuality(*everything)
    return PanopticQuality(*everything, Quality(*over(included & things)), Quality(*over(included & ~things)))
