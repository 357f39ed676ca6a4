"""Frequency (Barnard et al., section 3): the share of the truth's weight that was earned."""

import math
from dataclasses import dataclass
from typing import Any

from locsem.measures._measure import Figure, Measure
from locsem.measures._region_scores import RegionScores
from locsem.measures._sums import Sums
from locsem.records import ratio


@dataclass(frozen=True)
class Frequency:
    """The `score`, the `best` that other words on the same regions could give, and their ratio."""

    score: float = math.nan
    best: float = math.nan
    relative: float = math.nan
    reason: str | None = None


def frequency_of(scores: RegionScores) -> Frequency:
    return Frequency(*scores.means(scores.frequency, scores.best_frequency))


class FrequencyMeasure(Measure):
    name, title, value_type = "frequency", "frequency", Frequency
    meaning = (
        "How much of the truth got the right meaning in the right place, with part credit for a more general "
        "word."
    )
    figures = (
        Figure("score", "frequency", "frequency", has_interval=True),
        Figure("best", "best"),
        Figure("relative", "relative", "frequency_relative"),
    )

    def why_not(self) -> str | None:
        return self.run.why_no_concepts

    def compute(self) -> Frequency:
        return frequency_of(self.run.region_scores)

    def image_columns(self) -> dict[str, Any]:
        scores, divisor = self.run.region_scores, self.run.weighting.divisor
        return {
            "frequency": ratio(scores.frequency, divisor, math.nan),
            "best_frequency": ratio(scores.best_frequency, divisor, math.nan),
        }

    def sums(self) -> Sums:
        return self.run.semantic_sums
