"""One call from maps to a result, and one from results to a table."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from locsem._arguments import check_choice, check_count, require
from locsem._errors import InputError
from locsem.analysis import BootstrapOptions, Result
from locsem.analysis.tables import FORMATS, Entry, Grid, arrange, class_grid, score_grid
from locsem.evaluator import Evaluator


def score(
    truth: Any, predictions: Any, classes: Any = None, predicted_classes: Any = None, **options: Any
) -> Result:
    """Score files, arrays or what a model returned, in one call.

    Parameters
    ----------
    truth, predictions
        Each is a folder or a file, one image as `Evaluator.add` takes it, a list or an iterator of images or
        of their paths, an array with the images along the first axis, or a mapping from image ids. Lists
        are paired by position, but files of the same names by name.
        Against a folder or an annotation file, give a path or a mapping.
    classes, predicted_classes : Classes, what `Classes` takes, a preset or a file, optional
        What the truth's ids mean, and the predictions' (by default the same).
    **options
        Those of `Evaluator`, with `name`, `save`, `ignore`, `predicted_ignore` and `jobs`. For two paths,
        all those of `locsem.jobs.score_folders`.

    Returns
    -------
    Result

    Examples
    --------
    >>> locsem.score([[0, 1], [1, 1]], [[0, 1], [1, 1]], classes=["sky", "cow"]).miou.score
    1.0
    """
    # Reading files needs libraries that `import locsem` must not wait for.
    from locsem.jobs import score_given

    return score_given(truth, predictions, classes, predicted_classes, options).result()


def table(
    runs: Any,
    format: str = "markdown",
    *,
    measures: str | Iterable[str] | None = None,
    per_class: bool = False,
    benchmarks: str | Iterable[str] | None = None,
    digits: int = 1,
    intervals: bool = False,
    draws: int = 1000,
    level: float = 0.95,
    seed: int = 0,
) -> str:
    """Set runs as a table for a paper: a row for each model, and columns by benchmark.

    Parameters
    ----------
    runs : list or mapping
        A run is a Result, an Evaluator or the path of a saved run. A mapping gives each model's name its
        run, a list of its runs, or those by benchmark. A model's runs on one benchmark are averaged.
    format : {"markdown", "latex", "csv"}
    measures : list of str, optional
        The columns, such as "miou" and "pixel_accuracy". By default, every measure that the runs have.
    per_class : bool
        A row for each class and a column for each model.
    benchmarks : list of str, optional
        Their titles, in the order in which they first come.
    digits : int
        After the point.
    intervals : bool
        Whether each score is followed by its interval.
    draws, level, seed : int, float, int
        Of the intervals, and of the test whether a lead is within noise.

    Returns
    -------
    str

    Examples
    --------
    >>> a, b = (locsem.score([[0, 1]], found, ["sky", "cow"]) for found in ([[0, 1]], [[0, 0]]))
    >>> print(locsem.table({"ours": a, "theirs": b}, "csv", measures=["miou"], benchmarks=["farm"]), end="")
    "model","farm mIoU"
    "ours",100.0
    "theirs",25.0
    """
    grid, warnings = lay_out(
        runs, format, measures, per_class, benchmarks, digits, intervals, draws=draws, level=level, seed=seed
    )
    # The other formats have them in the footnote.
    for warning in warnings if format == "csv" else ():
        logging.getLogger("locsem").warning("%s", warning)
    return FORMATS[format](grid)


def lay_out(
    runs: Any,
    format: str,
    measures: Any,
    per_class: bool,
    benchmarks: Any,
    digits: int,
    intervals: bool,
    **drawing: Any,
) -> tuple[Grid, list[str]]:
    """The table before it is written, and what is amiss with its runs."""
    marks = check_choice("format", format, FORMATS) != "csv"
    digits, options = check_count("digits", digits, 0, 15), BootstrapOptions(**drawing).checked()
    names = [name.lower() for name in _names("measures", measures) or ()]
    if per_class and intervals:
        raise InputError("there are no intervals by class; leave out `intervals` or `per_class`")
    entries = list(_entries(runs))
    require("runs", runs, entries, "at least one run")
    models, found = arrange(entries, _names("benchmarks", benchmarks))
    if per_class:
        grid = class_grid(models, found, names, digits, marks=marks)
    else:
        grid = score_grid(models, found, names, digits, options, intervals=intervals, marks=marks)
    warnings = [benchmark.apart for benchmark in found if benchmark.apart]
    warnings += (text for benchmark in found for text in benchmark.warnings())
    return grid, warnings


def _names(argument: str, given: Any) -> list[str] | None:
    if given is None:
        return None
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    names = list(given) if isinstance(given, Iterable) else [None]
    require(argument, given, all(isinstance(name, str) for name in names), "a list of names")
    return names  # type: ignore[return-value]


def _entries(runs: Any) -> Iterator[Entry]:
    if not isinstance(runs, Mapping):
        yield from (_entry(run, None, None) for run in _listed(runs))
        return
    for model, own in runs.items():
        require("a model's name", model, str(model).strip(), "some text")
        for benchmark, several in own.items() if isinstance(own, Mapping) else [(None, own)]:
            title = None if benchmark is None else str(benchmark)
            yield from (_entry(run, str(model), title) for run in _listed(several))


def _listed(runs: Any) -> Sequence[Any]:
    return list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str | bytes) else [runs]


def _entry(run: Any, model: str | None, benchmark: str | None) -> Entry:
    path = os.fspath(run) if isinstance(run, str | os.PathLike) else None
    if path is not None:
        if os.path.isdir(path):
            raise InputError(f"{path}: is a folder; score it with `locsem score --save FILE`, and give that")
        run = Evaluator.load(path)
    is_run = isinstance(run, Result | Evaluator)
    require("a run", run, is_run, "a Result, an Evaluator or the path of a saved run")
    try:
        return Entry(run if isinstance(run, Result) else run.result(), model, benchmark, path)
    except InputError as error:
        raise InputError(f"{path or model or 'a run'}: {error}") from None
