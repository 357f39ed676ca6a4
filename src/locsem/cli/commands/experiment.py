from typing import Any

import click

from locsem.cli._learning import print_notes, work_flags
from locsem.cli._outcome_tables import print_outcome
from locsem.cli._reporting import announce, report_flags, take_report
from locsem.cli._terminal import print_json, progress_bar


@click.command()
@click.argument("file")
@click.option("--data", metavar="FOLDER", help="Where the file's paths start.  [default: its own folder]")
@click.option(
    "--split",
    type=click.Choice(["val", "test", "train"]),
    default="test",
    show_default=True,
    help="The photos to score. Choose on val, and report on test.",
)
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@report_flags
@work_flags
def command(file: str, as_json: bool, **flags: Any) -> None:
    """Train the methods in a TOML FILE over several seeds, and print the tables of Barnard and Yang."""
    from locsem.labelers import run_experiment

    report = take_report(flags, [file])
    outcome = run_experiment(file, progress=progress_bar, **flags)
    left_out = report.write_experiment(outcome) if report else []
    print_notes(outcome.notes, err=as_json)
    if as_json:
        print_json(outcome.to_dict())
    else:
        print_outcome(outcome.to_dict())
    if report:
        announce(report, left_out)
