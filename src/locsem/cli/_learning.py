"""What the commands that learn from keywords share."""

from collections.abc import Iterable

import click

from locsem.cli._flags import together
from locsem.cli._terminal import printable, with_flags

work_flags = together(
    click.option(
        "--cache",
        metavar="FOLDER",
        help="For features and checkpoints.  [default: $LOCSEM_CACHE, ~/.cache/locsem]",
    ),
    click.option("--jobs", "-j", metavar="N", type=int, help="Threads.  [default: the cores available]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def print_notes(notes: Iterable[str], *, err: bool = False) -> None:
    for note in notes:
        click.echo(printable(with_flags(note)), err=err)
