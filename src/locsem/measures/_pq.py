"""PQ, SQ and RQ, as panopticapi defines them, with ids as segments."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from locsem.measures._evaluation import Evaluation
from locsem.measures._measure import Figure, Measure
from locsem.measures._sums import ClassSums
from locsem.records import (
    IGNORED,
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


# How alike each true class and each predicted one are, which differ.
Similarity = Callable[[Ints, Ints], Floats]


def image_matches(run: Evaluation, alike: Similarity | None) -> Iterator[tuple[Ints, Ints, Matches]]:
    """A block at a time: the images, and the classes that count in each, with their matches.

    Without `alike`, only segments of one class match.
    """
    class_map = run.class_map
    none, things = len(class_map.classes), class_map.classes.things
    kinds = np.append(np.zeros(none) if things is None else things, -1)
    for block in run.dataset.blocks():
        truth, predicted = (
            class_map.classes.of_entry[block.truth.number],
            class_map.of_word[block.prediction.number],
        )
        one, other, pixels = block.cell_truth, block.cell_prediction, block.cell_pixels
        crowd, void = _crowds(block.truth), truth[one] == none
        same = (truth[one] == predicted[other]) & ~void
        on_void = totals(other, pixels * void, len(predicted))
        union = block.truth.size[one] + block.prediction.size[other] - pixels - on_void[other]
        may_match = same if alike is None else (kinds[truth[one]] == kinds[predicted[other]]) & ~void
        match = np.flatnonzero(may_match & ~crowd[one] & (2 * pixels > union))
        found, finders, credit = one[match], other[match], same[match].astype(np.float64)
        if alike is not None and (differ := ~same[match]).any():
            credit[differ] = alike(truth[found[differ]], predicted[finders[differ]])

        excused = (
            2 * (on_void + totals(other, pixels * (same & crowd[one]), len(predicted)))
            > block.prediction.size
        )
        missed, false = 1.0 * (~crowd & (truth != none)), 1.0 * (~excused & (predicted != none))
        missed[found] *= 1 - credit
        false[finders] *= 1 - credit
        misses, falses = np.flatnonzero(missed), np.flatnonzero(false)
        images, classes, groups = group_pairs(
            np.concatenate(
                [block.truth.image[found], block.truth.image[misses], block.prediction.image[falses]]
            ),
            np.concatenate([truth[found], truth[misses], predicted[falses]]),
        )
        of_found, of_misses, of_falses = np.split(groups, np.cumsum([len(found), len(misses)]))
        matches = Matches(
            totals(of_found, credit, len(images)),
            totals(of_found, credit * pixels[match] / union[match], len(images)),
            totals(of_misses, missed[misses], len(images)),
            totals(of_falses, false[falses], len(images)),
        )
        yield block.first + images, classes, matches


def pooled_matches(run: Evaluation, alike: Similarity | None = None) -> Matches:
    count = len(run.class_map.classes)
    sums = np.zeros((len(Matches._fields), count))
    for _, classes, matches in image_matches(run, alike):
        sums += [totals(classes, column, count) for column in matches]
    return Matches(*sums * ~_background_of_objects(run))


def match_sums(key: str, run: Evaluation, alike: Similarity | None = None) -> ClassSums:
    matched = image_matches(run, alike)
    parts = ((images, classes, m.iou, m.segments, m.matched + m.missed) for images, classes, m in matched)
    return ClassSums(key, parts, len(run.dataset), run.included & ~_background_of_objects(run), "either")


def qualities(run: Evaluation, found: Matches) -> tuple[Any, ...]:
    """The fields of a `PanopticQuality`."""

    def over(chosen: Flags) -> tuple[float, float, float, int]:
        pq, sq, rq = (mean_of_known(values[chosen]) for values in (found.pq, found.sq, found.rq))
        return pq, sq, rq, int(np.count_nonzero(found.segments[chosen]))

    things = run.class_map.classes.things
    parts = () if things is None else (Quality(*over(run.included & kind)) for kind in (things, ~things))
    return *over(run.included), *parts


def _background_of_objects(run: Evaluation) -> Flags:
    """What lies between true masks is no segment."""
    classes, numbers = run.class_map.classes, run.dataset.vocabulary.entry_numbers
    uncovered = {
        (record.truth.table, record.truth.keys[0])
        for record in run.dataset.records
        if "true_labels" in record.extras and record.truth.keys and record.overlap.truth_ids[0] == 0
    }
    is_background = np.zeros(len(classes) + 1, bool)
    is_background[[classes.of_entry[numbers[table].get(key, IGNORED)] for table, key in uncovered]] = True
    if run.dataset.extras("true_labels"):
        is_background[:-1] |= np.array([name == "background" for name in classes.names], bool)
    # COCO-Stuff's "other" has no concept either, but is made of true masks.
    is_background[:-1] &= np.array([not concepts for concepts in classes.concepts], bool)
    return is_background[:-1]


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
        return PanopticQuality(*qualities(self.run, self._matches))

    def class_columns(self) -> dict[str, Any]:
        found = self._matches
        counts = {"tp": found.matched, "fp": found.false, "fn": found.missed}
        whole = {name: column.astype(np.int64) for name, column in counts.items()}
        return {"pq": found.pq, "sq": found.sq, "rq": found.rq, **whole}

    def sums(self) -> ClassSums:
        return match_sums("pq", self.run)

    @cached_property
    def _matches(self) -> Matches:
        return pooled_matches(self.run)
