import os
from typing import Any

import click
from click.core import ParameterSource

from locsem._errors import InputError
from locsem._files import is_stream
from locsem.analysis import TABLES, check_tables
from locsem.cli._checks import exit_if_failed, parse_floor
from locsem.cli._flags import option_flags, prediction_flags, take_options, truth_flags
from locsem.cli._interval_lines import draw_flags, interval_options, interval_warnings, print_intervals
from locsem.cli._reporting import announce, report_flags, take_report
from locsem.cli._runs import TABLE_FLAGS, open_run
from locsem.cli._summary import print_classes, print_summary
from locsem.cli._terminal import print_json, print_notes, print_warnings, progress_bar
from locsem.evaluator import Evaluator
from locsem.jobs import Files, Running, make_plan, run_plan
from locsem.records import Settings, check_run_output, missing_images

_INPUT_FLAGS = (
    "classes",
    "predicted_classes",
    "colours",
    "similarity",
    "taxonomy",
    "aliases",
    "images",
    "masks",
    "predicted_masks",
)


@click.command()
@click.argument("truth")
@click.argument("predictions", required=False)
@truth_flags
@prediction_flags
@option_flags
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--shard", metavar="K/N", help="Score every Nth image from the Kth, with K from 1 to N.")
@click.option("--save", metavar="FILE", help="Keep the run, to merge, compare or score again.")
@click.option("--name", metavar="TEXT", help="What the saved run is called in `locsem table`.")
@click.option("--resume", is_flag=True, help="Carry on from --save's last checkpoint, or its finished run.")
@click.option("--checkpoint-every", metavar="SECONDS", type=float, default=30.0, show_default=True)
@click.option("--per-class", is_flag=True, help="Also print each class.")
@click.option("--intervals", is_flag=True, help="Add bootstrap intervals.")
@draw_flags
@report_flags
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@click.option(
    "--csv", "csv_folder", metavar="FOLDER", help="Write the tables by class, word and image there."
)
@click.option(
    "--fail-under", metavar="MEASURE=VALUE", multiple=True, help="Exit with 1 below this, as in miou=0.4."
)
def command(
    truth: str,
    predictions: str | None,
    per_class: bool,
    as_json: bool,
    csv_folder: str | None,
    fail_under: tuple[str, ...],
    **flags: Any,
) -> None:
    """Score PREDICTIONS against TRUTH, or score a saved run again.

    Each is a folder of label maps, one map, or a COCO or LVIS annotation file.
    """
    floors = [parse_floor(text) for text in fail_under]
    drawing = interval_options(flags)
    inputs = [truth, predictions, *(flags[name] for name in _INPUT_FLAGS)]
    _check_apart(flags["save"], flags["report"], csv_folder)
    report = take_report(flags, inputs)
    options = take_options(flags)
    if csv_folder:
        check_tables(csv_folder, inputs=inputs)
    if flags["save"] is not None:
        check_run_output(flags["save"], inputs)
    notes: list[str] = []
    if predictions is None:
        evaluator = _from_run(truth, flags, options)
    else:
        evaluator, notes = _from_files(truth, predictions, flags, options)
    try:
        result = evaluator.result()
    except InputError as error:
        print_notes(notes, err=as_json)
        if not flags["save"]:
            raise
        # One shard of many may have no images, or only void, and has still done its part.
        if not flags["shard"] or as_json or csv_folder or report or floors:
            raise InputError(f"{error} (the run is saved in {flags['save']})") from None
        print_warnings([f"the shard is saved, but has no scores of its own: {error}"])
        return
    intervals = result.intervals(**drawing) if drawing else None
    # Files come first, since whatever reads the output may stop reading.
    if csv_folder:
        result.write_csv(csv_folder)
    left_out = report.write_result(result, intervals, notes) if report else []
    print_notes(notes, err=as_json)
    if as_json:
        print_json(result.to_dict() | ({"intervals": intervals.to_dict()} if intervals else {}))
    else:
        print_summary(result)
        if intervals:
            print_intervals(result, intervals)
        if per_class:
            click.echo()
            print_classes(result)
    print_warnings([*result.warnings, *(interval_warnings(result, intervals) if intervals else ())])
    if report:
        announce(report, left_out)
    unfinished = missing_images(result.dataset.records) if floors and not flags["shard"] else ()
    exit_if_failed([*unfinished, *(floor.failure(result) for floor in floors)])


def _check_apart(save: str | None, report: str | None, csv_folder: str | None) -> None:
    tables = [csv_folder, *(os.path.join(csv_folder, f"{name}.csv") for name in TABLES)] if csv_folder else []
    written: set[str] = set()
    for path in filter(None, (*tables, report, save)):
        if os.path.realpath(path) in written and not is_stream(path):
            raise InputError(f"{path}: would be written twice; give --save, --report and --csv a name each")
        written.add(os.path.realpath(path))


def _from_files(
    truth: str, predictions: str, flags: dict[str, Any], options: dict[str, Any]
) -> tuple[Evaluator, list[str]]:
    if flags["scheduler"]:
        truth, predictions = os.path.abspath(truth), os.path.abspath(predictions)
    files = Files(**{name: flags.pop(name) for name in Files._fields})
    flags["shard"] = flags["shard"] and _shard(flags["shard"])
    Running(**flags).check()
    plan = make_plan(truth, predictions, files, Settings().changed(options), flags["jobs"])
    with progress_bar("Scoring") as progress:
        return run_plan(plan, Running(**flags, progress=progress)), plan.notes


def _from_run(path: str, flags: dict[str, Any], options: dict[str, Any]) -> Evaluator:
    if os.path.isdir(path) or path.lower().endswith((".json", ".png")):
        raise InputError(f"{path}: is not a saved run; to score it as truth, give the predictions too")
    source = click.get_current_context().get_parameter_source
    for name in flags:
        if name not in (*TABLE_FLAGS, "save", "jobs") and source(name) is not ParameterSource.DEFAULT:
            raise InputError(
                f"--{name.replace('_', '-')} applies to maps, and a saved run has none; leave it out"
            )
    evaluator = open_run(path, flags, options)
    if flags["save"]:
        evaluator.save(flags["save"])
    return evaluator


def _shard(text: str) -> tuple[int, int]:
    first, _, second = (part.strip() for part in text.partition("/"))
    if not (first.isdecimal() and second.isdecimal() and 1 <= int(first) <= int(second)):
        raise InputError(f"--shard is {text!r}; give K/N with K from 1 to N, such as 1/4")
    return int(first), int(second)
