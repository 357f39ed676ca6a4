"""An experiment's tables on a terminal, from its `to_dict`."""

from itertools import groupby
from typing import Any

import click

from locsem.cli._terminal import print_table, printable

_BARNARD = {"annotation": "annotation", "range_share": "range share", "frequency": "frequency"}


def print_outcome(outcome: dict[str, Any]) -> None:
    click.echo(
        printable(
            f"{outcome['title']}: {len(outcome['vocabulary'])} words from {outcome['train_photos']} photos, "
            f"scored on {outcome['photos']} of {outcome['split']}. Seeds: {len(outcome['seeds'])} "
            "(mean and standard deviation)."
        )
    )
    groups = groupby(outcome["rows"], lambda row: (row["features"], row["backbone"], row["regions"]))
    for (features, backbone, regions), group in groups:
        rows = list(group)
        click.echo(printable(f"Features: {backbone or features}. Regions: {regions}.").join(("\n", "\n")))
        header = [title for name in _BARNARD.values() for title in (name, "x prior", "best")]
        print_table(
            ["method", *header],
            (
                [row["name"], *(cell for measure in _BARNARD for cell in _beside(row[measure]))]
                for row in rows
            ),
        )
        click.echo()
        clock, title = (
            ("seconds", "fit s") if rows[0]["cpu_seconds"] is None else ("cpu_seconds", "fit CPU s")
        )
        measures = ("precision", "recall", "miou", "coverage")
        print_table(
            ["method", "precision", "recall", "mIoU", "coverage", title],
            (
                [row["name"], *(_mean(row[measure]) for measure in measures), f"{row[clock]:.1f}"]
                for row in rows
            ),
        )


def _mean(figure: dict[str, Any]) -> str:
    if figure["score"] is None:
        return "-"
    spread = "" if figure["deviation"] is None else f"±{figure['deviation']:.3f}"
    return f"{figure['score']:.3f} {spread:6}"


def _beside(figure: dict[str, Any]) -> tuple[str, str, str]:
    ratio = f"{figure['score'] / figure['prior']:.2f}" if figure["prior"] else "-"
    return _mean(figure), ratio, "-" if figure["best"] is None else f"{figure['best']:.3f}"
