import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.cli._terminal import print_json, print_table, printable, progress_bar

if TYPE_CHECKING:
    from locsem.formats.bags import LabelledBags

_METHODS = click.Choice(
    ["asvm", "misvm", "witness", "dd", "emdd", "iapr", "ddsvm", "minn"], case_sensitive=False
)


@click.command()
@click.argument("file", type=Path)
@click.option("--method", type=_METHODS, required=True, help="misvm is mi-SVM, and witness is MI-SVM.")
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE,...",
    multiple=True,
    help="A parameter of the learner. Among several values, the training folds choose. May be repeated.",
)
@click.option("--pos-label", metavar="LABEL", help="The positive label, unless that is 1 or true.")
@click.option("--neg-label", metavar="LABEL", help="The label of the bags that hold nothing of any class.")
@click.option("--folds", type=click.IntRange(2), default=10, show_default=True, help="Stratified, by bag.")
@click.option("--repeats", type=click.IntRange(1, 1000), default=1, show_default=True, help="Shuffles.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--labels", metavar="FILE", type=Path, help="Rows that hold a bag's id and then its labels.")
@click.option("--bag-column", metavar="COLUMN", help="A name, or a number from 1; -1 is the last.")
@click.option("--label-column", metavar="COLUMN", help="The column with the bag's label.")
@click.option("--ignore-column", "ignore_columns", metavar="COLUMN", multiple=True, help="May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    file: Path,
    method: str,
    settings: tuple[str, ...],
    pos_label: str | None,
    neg_label: str | None,
    folds: int,
    repeats: int,
    seed: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Cross-validate a multiple-instance learner on a file or a folder of bags.

    FILE is delimited text, an Excel workbook, instance:bag:label text, C4.5 (.data), MATLAB (.mat) or
    relational ARFF (.arff), plain or compressed; or a folder with a .npy, .pt or .h5 file for each bag.
    Three or more labels are all learned, unless --pos-label picks one.
    """
    from locsem.formats import read_bags

    try:
        from locsem.mil import Fold, candidates, judge_fold, splits
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from error

    parsed = _parse_settings(settings)
    candidates(method, parsed, seed)  # a misspelt name shows before the bags are read
    found = read_bags(file, **reading)
    y, negative, about = _task(found, pos_label, neg_label)
    learners = candidates(method, parsed, seed, negative)
    held_out = splits(y, folds, repeats, seed)
    judged: list[Fold] = []
    with progress_bar("Folds") as report, warnings.catch_warnings(record=True) as caught:
        for held in held_out:
            report(len(judged), len(held_out))
            judged.append(judge_fold(learners, found.bags, y, held))
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        click.echo(f"Warning: {printable(message)}", err=True)
    result = {
        "method": method,
        "bags": len(found.bags),
        **about,
        "instances": sum(map(len, found.bags)),
        "features": found.bags[0].shape[1],
        "folds": folds,
        "repeats": repeats,
        "seed": seed,
        "accuracy": _summary([fold.accuracy for fold in judged], folds),
        "auc": _summary([fold.auc for fold in judged], folds),
    }
    (print_json if as_json else _show)(result)


def _parse_settings(settings: tuple[str, ...]) -> dict[str, list[object]]:
    parsed: dict[str, list[object]] = {}
    for setting in settings:
        name, _, values = (part.strip() for part in setting.partition("="))
        if not name or not values:
            raise InputError(f"--set has {setting!r}; write it as in gamma=0.5 or gamma=0.25,0.5,1")
        parsed.setdefault(name.casefold(), []).extend(map(_parse_value, values.split(",")))
    return parsed


def _parse_value(text: str) -> object:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text.strip().casefold()


def _task(
    found: "LabelledBags", pos_label: str | None, neg_label: str | None
) -> tuple[NDArray[Any], int | None, dict[str, Any]]:
    """Each bag's flag, or the number of its class; the number of `neg_label`; and what to print of them."""
    if pos_label is not None and neg_label is not None:
        raise InputError("--pos-label counts every other label as negative; leave out --neg-label")
    names = [] if found.label_names else sorted(set(found.y.tolist()))
    negative = None if neg_label is None else found.has(neg_label)
    if pos_label is None and len(names) > 2:
        y = np.array([found.has(name) for name in _checked_classes(found, names)]).argmax(axis=0)
        number = None if negative is None else int(y[negative][0])
        classes = dict(zip(map(str, names), np.bincount(y).tolist(), strict=True))
        return y, number, {"classes": classes, "neg_label": neg_label}
    if negative is not None and len(names) == 2:
        pos_label = str(found.y[~negative][0])
    elif negative is not None and not names:
        raise InputError("--neg-label needs one label for each bag; name the positive one with --pos-label")
    label = _positive_label(found) if pos_label is None else pos_label
    y = found.has(label)
    negatives = _negative_labels(found, label)
    return y, None, {"positive_bags": int(y.sum()), "pos_label": label, "negative_labels": negatives}


def _checked_classes(found: "LabelledBags", names: list[Any]) -> list[Any]:
    label, count = Counter(found.y.tolist()).most_common()[-1]
    if count < 4:
        raise InputError(
            f"the labels are {some(names, 20)}, and only {count} of the bags have {label!r}; "
            "correct it, leave them out, or name the positive one with --pos-label"
        )
    return names


def _positive_label(found: "LabelledBags") -> str:
    if len(found.label_names) == 1:
        return found.label_names[0]
    labels = found.label_names or sorted(set(found.y.tolist()))
    if len(labels) == 1:
        raise InputError(
            f"every bag, from bag {found.ids[0]} to bag {found.ids[-1]}, has the label {labels[0]!r}; "
            "give bags of both classes"
        )
    if labels not in ([0, 1], [-1, 1]):
        raise InputError(f"the labels are {some(labels, 20)}; name the positive one with --pos-label")
    return str(labels[1])


def _negative_labels(found: "LabelledBags", positive: str) -> dict[str, int]:
    """How many negative bags have each label, so that a misspelt positive one shows."""
    y = found.y[~found.has(positive)]
    if not found.label_names:
        return dict(Counter(map(str, y.tolist())).most_common())
    counts = Counter(dict(zip(found.label_names, y.sum(axis=0).tolist(), strict=True)))
    counts["no label"] += int((~y.any(axis=1)).sum())
    return dict((+counts).most_common())


def _summary(scores: list[float], folds: int) -> dict[str, Any]:
    shuffles = [fmean(scores[first : first + folds]) for first in range(0, len(scores), folds)]
    return {
        "mean": fmean(scores),
        "fold_sd": stdev(scores),
        "shuffle_sd": stdev(shuffles) if len(shuffles) > 1 else None,
        "by_fold": scores,
    }


def _show(result: dict[str, Any]) -> None:
    labelled = "" if "classes" in result else ", {positive_bags} labelled {pos_label}"
    line = "{bags} bags" + labelled + "; {instances} instances of {features} features"
    click.echo(printable(line.format(**result)) + "\n")
    columns = {"mean": "mean", "fold_sd": f"sd of {result['folds'] * result['repeats']} folds"}
    if result["repeats"] > 1:
        columns["shuffle_sd"] = f"sd of {result['repeats']} shuffles"
    rows = ([name, *(f"{result[name.lower()][key]:.3f}" for key in columns)] for name in ("accuracy", "AUC"))
    print_table([result["method"], *columns.values()], rows)
    title, key = ("Classes", "classes") if "classes" in result else ("Counted as negative", "negative_labels")
    counts = (f"{label} ({count})" for label, count in result[key].items())
    click.echo(printable(f"{title}: {', '.join(counts)}"))
