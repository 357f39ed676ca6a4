import click

from locsem._errors import InputError
from locsem.cli._terminal import printable
from locsem.evaluator import Evaluator
from locsem.records import check_run_output, missing_images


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
    for warning in missing_images(list(merged._records.values())):
        click.echo(f"Warning: {warning}", err=True)
