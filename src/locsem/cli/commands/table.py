from typing import Any

import click

from locsem.analysis.tables import FORMATS
from locsem.cli._interval_lines import draw_flags, take_draw_options
from locsem.cli._terminal import print_warnings, printable
from locsem.shortcuts.layout import lay_out


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option(
    "--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="markdown", show_default=True
)
@click.option(
    "--measures",
    metavar="NAMES",
    multiple=True,
    help="The columns, as in miou,pixel_accuracy.  [default: every measure that the runs have]",
)
@click.option("--per-class", is_flag=True, help="A row for each class, and a column for each run.")
@click.option("--benchmarks", metavar="NAMES", help="The benchmarks' titles in order, as in A-150,PC-59.")
@click.option("--digits", metavar="N", type=int, default=1, show_default=True, help="After the point.")
@click.option("--intervals", is_flag=True, help="Add bootstrap intervals.")
@draw_flags
def command(runs: tuple[str, ...], format: str, **flags: Any) -> None:
    """Print saved RUNS as a table for a paper: a row for each name, and columns by benchmark.

    Each is a file from `locsem score --name NAME --save FILE`.
    """
    drawing = take_draw_options(flags)
    flags["measures"] = ",".join(flags["measures"]) or None
    grid, warnings = lay_out(runs, format, **flags, **drawing)
    click.echo(FORMATS[format](grid), nl=False)
    if format == "csv":
        click.echo(printable(" ".join(grid.notes)), err=True)
    print_warnings(warnings)
