import os
from typing import Any

import click

from locsem._errors import InputError
from locsem.cli._checks import COMPARED, exit_if_failed, parse_measure, worsening
from locsem.cli._interval_lines import draw_flags, interval_warnings, print_comparison, take_draw_options
from locsem.cli._reporting import announce, report_flags, short_names, take_report
from locsem.cli._terminal import print_json, print_warnings, printable
from locsem.evaluator import compare
from locsem.records import Record, missing_images, read_run


@click.command()
@click.argument("a")
@click.argument("b")
@draw_flags
@report_flags
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="How many of the classes and images that moved most are printed.",
)
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@click.option(
    "--fail-if-worse",
    metavar="MEASURE",
    multiple=True,
    help=f"Exit with 1 if the whole interval of B - A is below zero: {', '.join(COMPARED)}.",
)
def command(a: str, b: str, top: int, as_json: bool, fail_if_worse: tuple[str, ...], **flags: Any) -> None:
    """Tell how run B differs from run A, and whether that is more than chance.

    Each is a file from `locsem score --save`. Both need the same images, truth and options.
    """
    measures = dict.fromkeys(map(parse_measure, fail_if_worse))
    report = take_report(flags, [a, b])
    options = take_draw_options(flags)
    try:
        comparison = compare(a, b, **options)
    except InputError:
        # A run that lacks shards has other images than a whole one, and fails the check all the same.
        if measures and os.path.isfile(a) and os.path.isfile(b):
            runs = [read_run(path)[1] for path in (a, b)]
            if runs[0].keys() != runs[1].keys():
                exit_if_failed(_unfinished(*(list(records.values()) for records in runs)))
        raise
    left_out = report.write_comparison(comparison, short_names(a, b)) if report else []
    if as_json:
        print_json(comparison.to_dict())
    else:
        click.echo(f"A: {printable(a)}\nB: {printable(b)}")
        print_comparison(comparison, top)
    print_warnings([*comparison.warnings, *interval_warnings(comparison.a, comparison)])
    if report:
        announce(report, left_out)
    unfinished = _unfinished(comparison.a.dataset.records, comparison.b.dataset.records) if measures else []
    exit_if_failed([*unfinished, *(worsening(comparison, name) for name in measures)])


def _unfinished(a: list[Record], b: list[Record]) -> list[str]:
    return [f"{name}: {text}" for name, records in (("A", a), ("B", b)) for text in missing_images(records)]
