"""Range (Barnard et al., section 3): how many concepts' worth was recognised."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from locsem.measures._measure import Figure, Measure
from locsem.measures._region_scores import RegionScores
from locsem.measures._sums import Sums
from locsem.records import ratio


@dataclass(frozen=True)
class Range:
    """`share` is `concepts / possible`. `score` is concepts per image, and `best` is as for frequency."""

    score: float = math.nan
    best: float = math.nan
    relative: float = math.nan
    concepts: float = math.nan
    possible: float = math.nan
    share: float = math.nan
    reason: str | None = None


def range_of(scores: RegionScores) -> Range:
    weighting, concepts = scores.weighting, math.fsum(scores.range)
    worth = ratio(weighting.label_mass, weighting.mass[weighting.labels.concepts])
    possible = math.fsum(worth if scores.only is None else worth[scores.only])
    return Range(
        *scores.means(scores.range, scores.best_range), concepts, possible, concepts / (possible or 1)
    )


class RangeMeasure(Measure):
    name, title, value_type = "range", "range", Range
    meaning = "The share of the truth's concepts that was recognised. A rare one counts as much as any."
    figures = (
        Figure("share", "range share", "range_share", has_interval=True),
        Figure("score", "score", "range", has_interval=True, is_fraction=False),
        Figure("best", "best", is_fraction=False),
        Figure("relative", "relative", "range_relative", is_fraction=False),
    )

    def why_not(self) -> str | None:
        return self.run.why_no_concepts

    def compute(self) -> Range:
        return range_of(self.run.region_scores)

    def rule(self) -> str:
        return f"share: {self.value.concepts:.2f} of {self.value.possible:.2f} concepts"

    def image_columns(self) -> dict[str, Any]:
        scores, weighting = self.run.region_scores, self.run.weighting
        return {
            "range": ratio(scores.range, weighting.divisor, math.nan),
            "best_range": ratio(scores.best_range, weighting.divisor, math.nan),
            "coverage": ratio(weighting.covered_pixels, weighting.labelled_pixels, math.nan),
            "regions": weighting.region_count.astype(np.int64),
        }

    def sums(self) -> Sums:
        return self.run.semantic_sums
