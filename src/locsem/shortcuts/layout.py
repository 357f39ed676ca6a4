"""From runs as a user names them to the cells of a table."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from locsem._arguments import check_choice, check_count, require
from locsem._errors import InputError
from locsem.analysis import BootstrapOptions, Result
from locsem.analysis.tables import FORMATS, Entry, Grid, arrange, class_grid, score_grid
from locsem.evaluator import Evaluator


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
