"""`--report` and `--photos`, which several commands share."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from locsem._errors import InputError
from locsem.cli._flags import together
from locsem.cli._terminal import print_notes, with_flags

if TYPE_CHECKING:
    from locsem.web.report import Report

report_flags = together(
    click.option(
        "--report", metavar="FILE.html", help="Write a page that shows the result, and works offline."
    ),
    click.option("--photos", metavar="FOLDER", help="Draw the report's overlays on these photos."),
)


def take_report(flags: dict[str, Any], inputs: Sequence[object] = ()) -> "Report | None":
    """Remove `report_flags` from `flags`, and check them before any work is done."""
    path, photos = flags.pop("report"), flags.pop("photos")
    if path is None:
        if photos is not None:
            raise InputError("--photos is for the report; add --report FILE.html")
        return None
    from locsem.web.report import Report

    report = Report(path, photos, inputs=inputs)
    report.reword = with_flags
    return report


def short_names(*paths: str) -> list[str]:
    """The files' names or, if they have one name, each behind the nearest folder in which they differ."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]
    levels = (names for names in zip(*map(reversed, parts), strict=False) if len(set(names)) > 1)
    names = [path[-1] for path in parts]
    if len(set(names)) > 1 or (folders := next(levels, None)) is None:
        return names
    return [f"{folder.strip('/')}/{name}".lstrip("/") for folder, name in zip(folders, names, strict=True)]


def announce(report: "Report", left_out: Iterable[str]) -> None:
    """On standard error, since standard output may hold JSON."""
    print_notes([f"Wrote {report.path}", *left_out])
