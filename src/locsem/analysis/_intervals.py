"""Intervals for the scores of a run."""

import math
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from locsem._errors import InputError
from locsem.analysis._export import without_nan

if TYPE_CHECKING:
    from locsem.analysis._bootstrap import Draws
    from locsem.analysis._result import Result

MEASURES = {
    "frequency": "frequency",
    "range_share": "range share",
    "range": "range",
    "miou": "mIoU",
    "pq": "PQ",
}
MIN_DRAWS, MAX_DRAWS = 100, 1_000_000


@dataclass(frozen=True)
class Interval:
    score: float
    low: float
    high: float
    warning: str | None  # why it is not to be trusted, or does not exist


@dataclass(frozen=True)
class Intervals:
    frequency: Interval
    range_share: Interval
    range: Interval
    miou: Interval
    pq: Interval
    draws: int
    level: float
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json` can write, with None for NaN."""
        return without_nan(asdict(self))


class Drawing(NamedTuple):
    draws: int = 1000
    level: float = 0.95
    seed: int = 0

    def checked(self) -> "Drawing":
        draws, level, seed = cast(tuple[object, object, object], self)
        if not (isinstance(draws, Integral) and MIN_DRAWS <= int(draws) <= MAX_DRAWS):
            raise InputError(f"draws is {draws!r:.80}; give a whole number from {MIN_DRAWS} to {MAX_DRAWS}")
        if not (isinstance(level, Real) and 0.5 <= float(level) < 1):
            raise InputError(f"level is {level!r:.80}; give a fraction from 0.5 to below 1, such as 0.95")
        if not (isinstance(seed, Integral) and int(seed) >= 0):
            raise InputError(f"seed is {seed!r:.80}; give a whole number from 0 up")
        return Drawing(int(draws), float(level), int(seed))


def score_of(result: "Result", name: str) -> float:
    return result.range.share if name == "range_share" else float(getattr(result, name).score)


def reason_for_none(result: "Result") -> str:
    return result.miou.reason or "no image has labelled truth"


def make_interval(name: str, score: float, drawn: "Draws", level: float, *, signed: bool = False) -> Interval:
    """`signed` is for a difference of two scores."""
    low, high = drawn.bounds(score, level)
    if math.isnan(low):
        return Interval(score, low, high, drawn.warning() or "no class counts in this measure")
    most = math.inf if name == "range" else max(1.0, abs(score))
    return Interval(score, max(low, -most if signed else 0.0), min(high, most), drawn.warning())


def find_intervals(result: "Result", draws: int, level: float, seed: int) -> Intervals:
    from locsem.analysis._bootstrap import draw_scores

    draws, level, seed = Drawing(draws, level, seed).checked()
    found = dict.fromkeys(MEASURES, Interval(math.nan, math.nan, math.nan, reason_for_none(result)))
    for name, drawn in draw_scores(result, draws, seed).items():
        found[name] = make_interval(name, score_of(result, name), drawn, level)
    return Intervals(**found, draws=draws, level=level, seed=seed)
