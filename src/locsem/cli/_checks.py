"""The checks for CI: `--fail-under` and `--fail-if-worse`."""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import click

from locsem._errors import InputError
from locsem.analysis._comparison import Comparison
from locsem.analysis._intervals import MEASURES
from locsem.analysis._result import Result

_PARTS = {
    "frequency": ("best", "relative"),
    "range": ("best", "relative", "concepts", "possible", "share"),
    "miou": ("pixel_accuracy", "mean_accuracy", "frequency_weighted", "seen", "unseen", "harmonic"),
    "open_miou": (),
    "pq": ("sq", "rq"),
}
FIGURES = (
    {
        "coverage": "coverage",
        "range_share": "range.share",
        "pq.things": "pq.things.score",
        "pq.stuff": "pq.stuff.score",
    }
    | {name: f"{measure}.score" for measure in _PARTS for name in (measure, f"{measure}.score")}
    | {f"{measure}.{part}": f"{measure}.{part}" for measure, parts in _PARTS.items() for part in parts}
    | {part: f"miou.{part}" for part in ("pixel_accuracy", "mean_accuracy")}
)
# A perfect prediction of seven equal regions adds up to just under 1.
_ROUNDING = 1e-12


class Floor(NamedTuple):
    name: str
    value: float

    def failure(self, result: Result) -> str | None:
        found = attrgetter(FIGURES[self.name])(result)
        if math.isnan(found):
            return f"{self.name} does not exist for this run, and so is not at least {self.value}"
        return f"{self.name} is {found}, under {self.value}" if found < self.value - _ROUNDING else None


def parse_floor(text: str) -> Floor:
    written, _, number = text.partition("=")
    name = written.strip().lower().replace("-", "_")
    if name not in FIGURES:
        known = ", ".join(figure for figure in FIGURES if not figure.endswith(".score"))
        raise InputError(f"--fail-under has the measure {written!r}; give one of {known}")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not 0 <= value <= (math.inf if name.startswith("range") and not name.endswith("share") else 1):
        raise InputError(f"--fail-under is {text!r}; scores are fractions, so write it like {name}=0.45")
    return Floor(name, value)


def parse_measure(text: str) -> str:
    name = text.strip().lower().removesuffix(".score").replace(".", "_").replace("-", "_")
    if name not in MEASURES:
        raise InputError(f"--fail-if-worse is {text!r}; give one of {', '.join(MEASURES)}")
    return name


def worsening(comparison: Comparison, name: str) -> str | None:
    found = getattr(comparison, name)
    if math.isnan(found.high):
        return f"{name} cannot be checked: {found.warning}"
    if found.high >= 0:
        return None
    return (
        f"{name} is worse in B: B - A is {found.difference:+.4g}, from {found.low:+.4g} to {found.high:+.4g}"
    )


def exit_if_failed(outcomes: Iterable[str | None]) -> None:
    if failures := [f"Failed: {outcome}" for outcome in outcomes if outcome]:
        click.echo("\n".join(failures), err=True)
        raise SystemExit(1)
