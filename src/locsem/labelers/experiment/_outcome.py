"""The figures of an experiment."""

import math
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from numpy.typing import NDArray

from locsem._version import __version__
from locsem.analysis import Result, without_nan

Maps = tuple[NDArray[Any], NDArray[Any]]  # the ids of a photo's truth and prediction, as they were scored
Sample = tuple[Result, Callable[[str], Maps]]


@dataclass(frozen=True)
class Figure:
    """A measure's mean and standard deviation over the seeds, beside the prior's and the best possible."""

    score: float
    deviation: float
    prior: float
    best: float
    seeds: list[float]

    @classmethod
    def of(cls, scores: list[float], prior: float, bests: list[float]) -> "Figure":
        mean = statistics.fmean(scores)
        deviation = statistics.stdev(scores) if len(scores) > 1 and not math.isnan(mean) else math.nan
        return cls(mean, deviation, prior, statistics.fmean(bests), scores)


@dataclass(frozen=True)
class Row:
    """One method in one variant. The times are those of one fit, without features; variants share a fit."""

    method: str
    variant: str | None
    options: dict[str, Any]
    features: str
    regions: str
    backbone: str | None
    annotation: Figure
    range: Figure
    range_share: Figure
    frequency: Figure
    miou: Figure
    precision: Figure
    recall: Figure
    coverage: Figure
    seconds: float
    cpu_seconds: float

    @property
    def name(self) -> str:
        options = (f"{name}={value}" for name, value in self.options.items())
        return " ".join(filter(None, (self.method, self.variant, *options)))


@dataclass(frozen=True)
class Outcome:
    """What `run_experiment` found. Each run of rows with like regions and features starts with the prior."""

    title: str
    split: str
    train_photos: int
    photos: int
    vocabulary: dict[str, int]
    seeds: list[int]
    settings: dict[str, Any]
    notes: list[str]
    rows: list[Row]
    samples: list[Sample] = field(repr=False, compare=False)  # each row's first seed, for the report

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data that `json` can write, with None for NaN."""
        rows = [{"name": row.name, **without_nan(asdict(row))} for row in self.rows]
        for figure in (row[part.name] for row in rows for part in fields(Row) if part.type is Figure):
            figure["seeds"] = [None if math.isnan(score) else score for score in figure["seeds"]]
        plain = asdict(replace(self, samples=[]))
        del plain["samples"]
        return plain | {"rows": rows, "versions": {"locsem": __version__}}
