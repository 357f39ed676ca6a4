"""Open PQ (Zhou et al., arXiv 2311.03352): a confused segment is right as far as the classes are alike."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from locsem.measures._measure import Figure, Measure
from locsem.measures._open_miou import similarity
from locsem.measures._pq import Matches, PanopticQuality, match_sums, pooled_matches, qualities
from locsem.measures._sums import ClassSums


@dataclass(frozen=True)
class OpenPanopticQuality(PanopticQuality):
    """PQ in which a matched segment adds the classes' similarity to TP, and the rest to FN and FP."""


class OpenPanopticQualityMeasure(Measure):
    name, title, value_type, for_segments = "open_pq", "Open PQ", OpenPanopticQuality, True
    meaning = "PQ in which a segment of another class is right as far as the two are alike in WordNet."
    figures = (
        Figure("score", "Open PQ", "open_pq", has_interval=True),
        Figure("sq", "SQ"),
        Figure("rq", "RQ"),
        Figure("things.score", "things"),
        Figure("stuff.score", "stuff"),
    )

    def compute(self) -> OpenPanopticQuality:
        return OpenPanopticQuality(*qualities(self.run, self._matches))

    def class_columns(self) -> dict[str, Any]:
        return {"open_pq": self._matches.pq}

    def sums(self) -> ClassSums:
        return match_sums("open_pq", self.run, partial(similarity, self.run))

    @cached_property
    def _matches(self) -> Matches:
        return pooled_matches(self.run, partial(similarity, self.run))
