from itertools import groupby
from typing import Any

import click

from locsem.cli._learning import work_flags
from locsem.cli._reporting import announce, report_flags, take_report
from locsem.cli._terminal import print_json, print_notes, print_table, printable, progress_bar

_BARNARD = {"annotation": "annotation", "range_share": "range share", "frequency": "frequency"}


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
        _print_outcome(outcome.to_dict())
    if report:
        announce(report, left_out)


def _print_outcome(outcome: dict[str, Any]) -> None:
    click.echo(
        f"{printable(outcome['title'])}: {len(outcome['vocabulary'])} words from {outcome['train_photos']} "
        f"photos, scored on {outcome['photos']} of {outcome['split']}. Seeds: {len(outcome['seeds'])} "
        "(mean and standard deviation)."
    )
    groups = groupby(outcome["rows"], lambda row: (row["features"], row["backbone"], row["regions"]))
    for (features, backbone, regions), group in groups:
        rows = list(group)
        click.echo(f"\nFeatures: {printable(backbone or features)}. Regions: {regions}.\n")
        header = [title for name in _BARNARD.values() for title in (name, "x prior", "best")]
        cells = ([row["name"], *(cell for name in _BARNARD for cell in _beside(row[name]))] for row in rows)
        print_table(["method", *header], cells)
        click.echo()
        clock, title = (
            ("seconds", "fit s") if rows[0]["cpu_seconds"] is None else ("cpu_seconds", "fit CPU s")
        )
        measures = ("precision", "recall", "miou", "coverage")
        cells = ([row["name"], *(_mean(row[name]) for name in measures), f"{row[clock]:.1f}"] for row in rows)
        print_table(["method", "precision", "recall", "mIoU", "coverage", title], cells)


def _mean(figure: dict[str, Any]) -> str:
    if figure["score"] is None:
        return "-"
    spread = "" if figure["deviation"] is None else f"±{figure['deviation']:.3f}"
    return f"{figure['score']:.3f} {spread:6}"


def _beside(figure: dict[str, Any]) -> tuple[str, str, str]:
    ratio = f"{figure['score'] / figure['prior']:.2f}" if figure["prior"] else "-"
    return _mean(figure), ratio, "-" if figure["best"] is None else f"{figure['best']:.3f}"
