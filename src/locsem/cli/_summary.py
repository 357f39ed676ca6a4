"""A result as a few lines of text."""

import math
from collections.abc import Iterable

import click

from locsem._errors import some
from locsem.cli._terminal import print_table, printable
from locsem.analysis._result import Result

_RULES = {"either": "in truth or prediction", "truth": "in the truth"}


def print_summary(result: Result) -> None:
    frequency, range_ = result.frequency, result.range
    images = f"{result.images} image{'s' * (result.images != 1)}"
    click.echo(f"{images}, coverage {shown(result.coverage)}, void {result.void:.4f}\n")
    if result.images:
        click.echo(
            _line("frequency", frequency.score, {"best": frequency.best, "relative": frequency.relative})
        )
        share = f"share: {range_.concepts:.2f} of {range_.possible:.2f} concepts"
        parts = {"score": range_.score, "best": range_.best, "relative": range_.relative}
        click.echo(_line("range", range_.share, parts, share))
    else:
        click.echo("No frequency or range: all of the truth is background, ignored or under --min-area.")
    for line in (*_usual_lines(result), "", *_remarks(result)):
        click.echo(printable(line))


def shown(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.4f}"


def _line(name: str, score: float, parts: dict[str, float], rule: str = "") -> str:
    rest = ", ".join(f"{part} {shown(value)}" for part, value in parts.items() if not math.isnan(value))
    return f"{name:<9}  {shown(score)}  {'; '.join(filter(None, (rule, rest)))}".rstrip()


def _usual_lines(result: Result) -> Iterable[str]:
    miou, pq, settings = result.miou, result.pq, result.settings
    if miou.reason:
        yield f"No mIoU or PQ: {miou.reason}."
        return
    rule = f"over {miou.classes} class{'es' * (miou.classes != 1)} {_RULES[settings['miou_over']]}"
    rule += f", without {some(settings['exclude'], 3)}" if settings["exclude"] else ""
    yield _line(
        "mIoU", miou.score, {"seen": miou.seen, "unseen": miou.unseen, "harmonic": miou.harmonic}, rule
    )
    accuracies = {"mean accuracy": miou.mean_accuracy, "frequency-weighted IoU": miou.frequency_weighted}
    yield _line("accuracy", miou.pixel_accuracy, accuracies, "of pixels")
    yield _line("Open mIoU", result.open_miou.score, {})
    if result._usual.has_instances:
        yield _line(
            "PQ", pq.score, {"SQ": pq.sq, "RQ": pq.rq, "things": pq.things.score, "stuff": pq.stuff.score}
        )


def _remarks(result: Result) -> Iterable[str]:
    if shares := [f"{verdict} {share:.1%}" for verdict, share in result.verdicts.items() if share]:
        yield f"Pixels: {', '.join(shares)}"
    yield from result.notes
    if result.skipped:
        yield f"Images with no prediction, not scored: {result.skipped}"
    if result.left_out:
        yield f"Images with no labelled truth, left out: {len(result.left_out)} ({some(result.left_out, 3)})"
    groups: dict[str, list[str]] = {}
    for guess in result.guesses:
        label = f"{guess.label} = {guess.concept}" if guess.concept else guess.label
        groups.setdefault(f"{guess.side.capitalize()}, {guess.kind}", []).append(label)
    if not result.miou.reason and (
        unmapped := [row["word"] for row in result.class_map if row["class"] is None]
    ):
        groups["Prediction, no class for mIoU and PQ"] = unmapped
    for title, labels in groups.items():
        yield f"{title}: {some(labels, 4)}"
    if groups:
        yield "--json and --csv list each of these, with its fix."


def print_classes(result: Result) -> None:
    if result.miou.reason:
        rows = result.per_concept.items()
        print_table(
            ["concept", "regions", "frequency"],
            ([key, row["regions"], shown(row["frequency"])] for key, row in rows),
        )
        return
    figures = {"iou": "IoU", "accuracy": "accuracy", "open_iou": "open IoU"}
    figures |= {"pq": "PQ"} if result._usual.has_instances else {}
    print_table(
        ["class", "name", "pixels", *figures.values()],
        (
            [key, row["name"], row["pixels"], *(shown(row[figure]) for figure in figures)]
            for key, row in result.per_class.items()
            if row["pixels"] or row["predicted_pixels"]
        ),
        left=2,
    )
