"""What the commands that learn from keywords share."""

import click

from locsem.cli._flags import together

work_flags = together(
    click.option(
        "--cache",
        metavar="FOLDER",
        help="For features and checkpoints.  [default: $LOCSEM_CACHE, ~/.cache/locsem]",
    ),
    click.option("--jobs", "-j", metavar="N", type=int, help="Threads.  [default: the cores available]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)
