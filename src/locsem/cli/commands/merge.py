import click

from locsem._errors import InputError, some
from locsem.cli._terminal import print_warnings, printable
from locsem.evaluator import Evaluator
from locsem.records import check_run_output, folder_names, missing_images, shards_of


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("--out", "--save", "-o", metavar="FILE", required=True, help="The merged run.")
def command(runs: tuple[str, ...], out: str) -> None:
    """Join saved RUNS, such as the shards of one job. `locsem score FILE` scores the outcome."""
    check_run_output(out, runs)
    merged = Evaluator.load(runs[0])
    for path in runs[1:]:
        other = Evaluator.load(path)
        try:
            merged.merge(other)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    merged.save(out)
    click.echo(printable(f"Wrote {len(merged)} image{'s' * (len(merged) != 1)} to {out}"))
    records = list(merged.records().values())
    print_warnings(missing_images(records))
    of_jobs = {record.origin: record for record in records if record.origin}.values()
    # Jobs without shards take no checksum, as the folds of a cross-validation differ by design.
    folders = sorted({folder_names([one])[1] for one in of_jobs if shards_of([one]) == [None]})
    if len(folders) > 1:
        print_warnings([f"the runs are of several folders of predictions: {some(folders)}"])
