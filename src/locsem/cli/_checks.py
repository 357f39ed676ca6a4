"""The checks for CI: `--fail-under` and `--fail-if-worse`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import click

from locsem._errors import InputError
from locsem.analysis import Comparison, Result
from locsem.measures import MEASURES


def _paths(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each number within a measure's value, by its name in a check. A part that has a score stands for it."""
    if is_dataclass(value):
        yield path, f"{path}.{'score' if hasattr(value, 'score') else next(iter(vars(value)))}"
        for name, part in vars(value).items():
            yield from _paths(part, f"{path}.{name}")
    elif isinstance(value, int | float):
        yield path, path


_SHOWN = {f"{measure.name}.{figure.path}": figure for measure in MEASURES for figure in measure.figures}
FIGURES = (
    {"coverage": "coverage"}
    | {figure.key: path for path, figure in _SHOWN.items() if figure.key}
    | {name: path for measure in MEASURES for name, path in _paths(measure.value_type(), measure.name)}
)
COMPARED = [figure.key for figure in _SHOWN.values() if figure.key and figure.has_interval]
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
        known = ", ".join(["coverage", *(measure.name for measure in MEASURES)])
        raise InputError(
            f"--fail-under has the measure {written!r}; give one of {known}, or a part as in pq.rq"
        )
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    figure = _SHOWN.get(FIGURES[name])
    if not 0 <= value <= (1 if name == "coverage" or (figure and figure.is_fraction) else math.inf):
        raise InputError(f"--fail-under is {text!r}; scores are fractions, so write it like {name}=0.45")
    return Floor(name, value)


def parse_measure(text: str) -> str:
    name = text.strip().lower().removesuffix(".score").replace(".", "_").replace("-", "_")
    if name not in COMPARED:
        raise InputError(f"--fail-if-worse is {text!r}; give one of {', '.join(COMPARED)}")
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
