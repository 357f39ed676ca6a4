from typing import Any

import click

from locsem.analysis import truth_statistics
from locsem.cli._flags import truth_flags
from locsem.cli._terminal import print_json, print_notes, print_table, progress_bar
from locsem.jobs import Files, Running, make_plan, run_plan
from locsem.records import Dataset, Settings

_SPECIAL = {
    "unknown": "Unknown or ignored",
    "background": "Background",
    "background_with_label": "Background beside a label",
}


@click.command()
@click.argument("truth")
@truth_flags
@click.option(
    "--top", metavar="N", type=click.IntRange(0), default=10, show_default=True, help="Labels to show."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every label.")
def command(truth: str, jobs: int | None, top: int, as_json: bool, **flags: Any) -> None:
    """Count the labels, regions and areas of a ground TRUTH."""
    plan = make_plan(truth, None, Files(**flags), Settings())
    with progress_bar("Reading") as progress:
        evaluator = run_plan(plan, Running(jobs, progress=progress))
    dataset = Dataset(plan.setup, evaluator.records())
    found = truth_statistics(dataset)
    print_notes([*plan.notes, *dataset.notes])
    if as_json:
        print_json(found)
        return
    click.echo(f"Images: {found['images']}. Regions: {found['regions']}.")
    click.echo(
        f"Labels: {found['labels']}, of which {found['labels_at_least_100']} occur at least 100 times "
        f"and {found['labels_at_least_50']} at least 50 times."
    )
    for key, title in _SPECIAL.items():
        click.echo(f"{title}: {found[key]['regions']} regions, {found[key]['area']:.1%} of the area.")
    click.echo()
    rows = (
        [row["label"], row["regions"], row["images"], f"{row['area']:.1%}"]
        for row in found["per_label"][:top]
    )
    print_table(["label", "regions", "images", "area"], rows)
