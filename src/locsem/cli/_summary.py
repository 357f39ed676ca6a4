"""A result as a few lines of text."""

import math
from collections.abc import Iterable

import click

from locsem._errors import some
from locsem.analysis import Result
from locsem.cli._terminal import print_table, printable, with_flags
from locsem.measures import Measure, missing_measures

_WIDTH = 110


def print_summary(result: Result) -> None:
    images = f"{result.images} image{'s' * (result.images != 1)}"
    pixels = (
        "" if result.dataset.why_no_map else f", coverage {shown(result.coverage)}, void {shown(result.void)}"
    )
    click.echo(f"{images}{pixels}\n")
    measures = [measure for measure in result.measures.values() if measure.applies]
    existing = [measure for measure in measures if not measure.reason]
    width = max((len(measure.title) for measure in existing), default=0)
    lines = [line for measure in existing for line in _measure_lines(measure, width)]
    lines += map(with_flags, missing_measures(measures))
    for line in (*lines, "", *_remarks(result)):
        click.echo(printable(line))


def shown(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.4f}"


def _measure_lines(measure: Measure, width: int) -> list[str]:
    first, *others = ((figure.title, measure.number(figure)) for figure in measure.figures)
    start, rule = f"{measure.title:<{width}}  {shown(first[1])} ", measure.rule()
    parts = [f"{title} {shown(value)}," for title, value in others if not math.isnan(value)]
    lines = [start]
    for part in [f"{rule};", *parts] if rule else parts:
        if len(lines[-1]) + len(part) >= _WIDTH:
            lines.append(" " * len(start))
        lines[-1] += f" {part}"
    return [*lines[:-1], lines[-1].rstrip(",; ")]


def _remarks(result: Result) -> Iterable[str]:
    if shares := [f"{verdict} {share:.1%}" for verdict, share in result.verdicts.items() if share > 0]:
        yield f"Pixels: {', '.join(shares)}"
    yield from map(with_flags, result.notes)
    if result.skipped:
        yield f"Images with no prediction, not scored: {result.skipped}"
    if result.left_out:
        images = f"{len(result.left_out)} ({some(result.left_out, 3)})"
        yield f"Images with no labelled truth, left out of frequency and range: {images}"
    groups: dict[str, list[str]] = {}
    for guess in result.guesses:
        label = f"{guess.label} = {guess.concept}" if guess.concept else guess.label
        groups.setdefault(f"{guess.side.capitalize()}, {guess.kind}", []).append(label)
    if not (result.miou.reason and result.ap.reason) and (
        unmapped := [row["word"] for row in result.class_map if row["class"] is None]
    ):
        groups[f"Prediction, no class for {'AP' if result.miou.reason else 'mIoU and PQ'}"] = unmapped
    for title, labels in groups.items():
        yield f"{title}: {some(labels, 4)}"
    if groups:
        yield "--json and --csv list each of these, with its fix."


def print_classes(result: Result) -> None:
    if not result.per_class:
        rows = result.per_concept.items()
        print_table(
            ["concept", "regions", "frequency"],
            ([key, row["regions"], shown(row["frequency"])] for key, row in rows),
        )
        return
    measures = (measure for measure in result.measures.values() if measure.applies and not measure.reason)
    figures = {column: title for measure in measures for column, title in measure.class_titles.items()}
    size = "objects" if result.dataset.why_no_map else "pixels"
    print_table(
        ["class", "name", size, *figures.values()],
        (
            [key, row["name"], row[size], *(shown(row[figure]) for figure in figures)]
            for key, row in result.per_class.items()
            if row[size] or row.get("predicted_pixels") or row.get("objects")
        ),
        left=2,
    )
