"""Intervals for the scores of a run."""

import math
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, NamedTuple

from locsem._arguments import check_count, require
from locsem.analysis._bootstrap import Draws, draw_scores
from locsem.analysis._export import without_nan
from locsem.measures import Figure, Measure

MIN_DRAWS, MAX_DRAWS = 100, 1_000_000


class BootstrapOptions(NamedTuple):
    draws: int = 1000
    level: float = 0.95
    seed: int = 0

    def checked(self) -> "BootstrapOptions":
        draws, seed = check_count("draws", self.draws, MIN_DRAWS, MAX_DRAWS), self.seed
        is_level = isinstance(self.level, Real) and 0.5 <= self.level < 1
        require("level", self.level, is_level, "a fraction from 0.5 to below 1, such as 0.95")
        require("seed", seed, isinstance(seed, Integral) and seed >= 0, "a whole number from 0 up")
        return BootstrapOptions(draws, float(self.level), int(seed))


@dataclass(frozen=True)
class Interval:
    """A `score` between `low` and `high`. A `warning` says why it is not to be trusted, or does not exist."""

    score: float
    low: float
    high: float
    warning: str | None


class Intervals(SimpleNamespace):
    """An `Interval` under each figure's key, such as `miou`, with the `draws`, `level` and `seed`."""

    def __init__(self, measures: Collection[Measure] = (), options: BootstrapOptions | None = None) -> None:
        options = options or BootstrapOptions()
        drawn = draw_scores(measures, options.draws, options.seed)
        found = {
            key: make_interval(measure, figure, measure.number(figure), drawn.get(key), options.level)
            for key, measure, figure in with_intervals(measures)
        }
        super().__init__(**found, **options._asdict())

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json` can write, with None for NaN."""
        found = {key: asdict(one) if isinstance(one, Interval) else one for key, one in vars(self).items()}
        return without_nan(found)


def with_intervals(measures: Collection[Measure]) -> Iterator[tuple[str, Measure, Figure]]:
    return ((f.key, measure, f) for measure in measures for f in measure.figures if f.key and f.has_interval)


def make_interval(
    measure: Measure, figure: Figure, score: float, drawn: Draws | None, level: float, *, signed: bool = False
) -> Interval:
    """`signed` is for a difference of two scores."""
    if drawn is None:
        return Interval(math.nan, math.nan, math.nan, measure.reason)
    low, high = drawn.bounds(score, level)
    if math.isnan(low):
        return Interval(score, low, high, drawn.warning() or "no class counts in this measure")
    most = max(1.0, abs(score)) if figure.is_fraction else math.inf
    return Interval(score, max(low, -most if signed else 0.0), min(high, most), drawn.warning())
