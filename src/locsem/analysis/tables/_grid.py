"""A table before it has a format."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple


@dataclass
class Cell:
    value: float = math.nan
    is_fraction: bool = True
    spread: float = math.nan  # the standard deviation of several runs
    low: float = math.nan
    high: float = math.nan
    is_best: bool = False
    within_noise: bool = False

    def shown(self, number: float, digits: int) -> str:
        return f"{100 * number:.{digits}f}" if self.is_fraction else f"{number:.{digits + 1}f}"


class Grid(NamedTuple):
    corner: list[str]  # the titles of the columns of names
    columns: list[tuple[str, str]]  # each one's group and title
    rows: list[tuple[list[str], list[Cell]]]
    notes: list[str]
    digits: int


def cell_of(values: Sequence[float], is_fraction: bool = True) -> Cell:
    """The mean of a model's runs. It has none unless every run has the figure."""
    if not values or any(map(math.isnan, values)):
        return Cell()
    return Cell(fmean(values), is_fraction, stdev(values) if len(values) > 1 else math.nan)


def mark_best(cells: Iterable[Cell], digits: int) -> None:
    """Those that are printed alike share the first place."""
    known = [cell for cell in cells if not math.isnan(cell.value)]
    if len(known) > 1:
        best = max(cell.value for cell in known)
        for cell in known:
            cell.is_best = cell.shown(cell.value, digits) == cell.shown(best, digits)
