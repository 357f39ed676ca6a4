"""The flags and the text that `score --intervals` and `compare` share."""

import math
from collections.abc import Iterator
from typing import Any

import click

from locsem._errors import InputError, some
from locsem.analysis import BootstrapOptions, Comparison, Difference, Intervals, Result, with_intervals
from locsem.cli._flags import together
from locsem.cli._summary import shown
from locsem.cli._terminal import print_table, printable
from locsem.measures import Row

_MOVED = {"iou": ("class", "IoU"), "ap": ("class", "AP"), "frequency": ("concept", "frequency")}

draw_flags = together(
    click.option("--draws", metavar="N", type=int, help="Bootstrap draws.  [default: 1000]"),
    click.option("--level", metavar="SHARE", type=float, help="The intervals' level.  [default: 0.95]"),
    click.option("--seed", metavar="N", type=int, help="Seeds the draws.  [default: 0]"),
)


def take_draw_options(flags: dict[str, Any]) -> dict[str, Any]:
    """Remove `draw_flags` from `flags`, and give those that were used."""
    return {name: value for name in BootstrapOptions._fields if (value := flags.pop(name)) is not None}


def interval_options(flags: dict[str, Any]) -> dict[str, Any] | None:
    """Remove --intervals and `draw_flags` from `flags`, and check them before a long job starts."""
    given = take_draw_options(flags)
    if flags.pop("intervals"):
        return BootstrapOptions(**given).checked()._asdict()
    if given:
        raise InputError(f"--{next(iter(given))} applies to intervals; add --intervals, or leave it out")
    return None


def method_line(found: Intervals | Comparison) -> str:
    return f"{found.level * 100:g}% intervals from {found.draws} draws, seed {found.seed}"


def _titles(result: Result) -> dict[str, str]:
    """Of the figures that have intervals, by their keys."""
    found = with_intervals([measure for measure in result.measures.values() if measure.applies])
    return {key: measure.title if figure.path == "score" else figure.title for key, measure, figure in found}


def print_intervals(result: Result, intervals: Intervals) -> None:
    click.echo(f"\n{method_line(intervals)}")
    rows = ((title, getattr(intervals, key)) for key, title in _titles(result).items())
    print_table(
        ["", "score", "low", "high"],
        ([title, *map(shown, (i.score, i.low, i.high))] for title, i in rows if not math.isnan(i.score)),
    )


def print_comparison(comparison: Comparison, top: int) -> None:
    a, b = comparison.a, comparison.b
    images = f"{a.images} image{'s' * (a.images != 1)}"
    coverage = "" if a.dataset.why_no_map else f", coverage {shown(a.coverage)} and {shown(b.coverage)}"
    click.echo(f"{images}{coverage}; {method_line(comparison)}\n")
    rows = ((title, getattr(comparison, key)) for key, title in _titles(a).items())
    print_table(
        ["", "A", "B", "B - A", "low", "high", "B is"],
        (
            [title, shown(d.a), shown(d.b), *map(_signed, (d.difference, d.low, d.high)), _verdict(d)]
            for title, d in rows
            if not (math.isnan(d.a) and math.isnan(d.b))
        ),
    )
    for row in comparison.classes[:1]:
        title, measure = _MOVED[row["measure"]]
        _print_moved(title, "name", measure, comparison.classes[:top])
    _print_moved("image", "image", "frequency", comparison.images[:top])


def _signed(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:+.4f}"


def _verdict(found: Difference) -> str:
    if found.low == found.high == 0:
        return "the same"
    return "better" if found.low > 0 else "worse" if found.high < 0 else "unclear"


def _print_moved(title: str, key: str, measure: str, rows: list[Row]) -> None:
    if moved := [row for row in rows if abs(row["difference"]) > 0]:
        click.echo(f"\nMoved most, by {measure}")
        print_table(
            [title, "A", "B", "B - A"],
            ([row[key], shown(row["a"]), shown(row["b"]), _signed(row["difference"])] for row in moved),
        )


def interval_warnings(result: Result, found: Intervals | Comparison) -> Iterator[str]:
    """Each sentence once, after the measures that it is about."""
    titles: dict[str, list[str]] = {}
    for name, title in _titles(result).items():
        if warning := getattr(found, name).warning:
            titles.setdefault(warning, []).append(title)
    for warning, about in titles.items():
        yield printable(f"{some(about)}: {warning}")
