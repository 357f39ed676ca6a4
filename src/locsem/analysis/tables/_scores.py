"""The table with a row for each model, and columns by benchmark."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from locsem._errors import InputError
from locsem.analysis._intervals import BootstrapOptions
from locsem.analysis.tables._benchmarks import Benchmark, made_with
from locsem.analysis.tables._grid import Cell, Grid, cell_of, mark_best
from locsem.analysis.tables._noise import Noise
from locsem.measures import MEASURES, Figure, Measure


class Column(NamedTuple):
    measure: type[Measure]
    figure: Figure

    @property
    def title(self) -> str:
        """Titles such as "small" need their measure's."""
        measure, figure = self
        is_part = (figure.key or measure.name).partition("_")[0] == measure.name.partition("_")[0]
        return f"{measure.title} {figure.title}" if is_part and figure != measure.figures[0] else figure.title

    def runs(self, benchmark: Benchmark, model: str) -> list[Measure]:
        return [result.measures[self.measure.name] for result in benchmark.runs.get(model, ())]

    def cell(self, benchmark: Benchmark, model: str) -> Cell:
        values = [run.number(self.figure) for run in self.runs(benchmark, model)]
        return cell_of(values, self.figure.is_fraction)


def column_named(name: str) -> Column:
    """By a figure's key, its path in JSON, or its measure's name."""
    columns = [Column(measure, figure) for measure in MEASURES for figure in measure.figures]
    known = (
        {measure.name: Column(measure, measure.figures[0]) for measure in MEASURES}
        | {f"{column.measure.name}.{column.figure.path}": column for column in columns}
        | {column.figure.key: column for column in columns if column.figure.key}
    )
    if name not in known:
        keys = ", ".join(key for key in known if "." not in key)
        raise InputError(f"`measures` has {name!r}; give some of {keys}")
    return known[name]


def score_grid(
    models: Sequence[str],
    benchmarks: Sequence[Benchmark],
    names: Sequence[str],
    digits: int,
    options: BootstrapOptions,
    *,
    intervals: bool,
    marks: bool,
) -> Grid:
    """`marks` is for bold and the mark of noise."""
    noise = Noise(options)
    notes: list[str] = []
    cells: dict[tuple[int, Column], list[Cell]] = {}
    for place, benchmark in enumerate(benchmarks):
        doubts: list[str | None] = []
        columns = _columns(benchmark, names)
        for column in columns:
            cells[place, column] = found = [column.cell(benchmark, model) for model in models]
            runs = [column.runs(benchmark, model) for model in models]
            known = [pair for pair in zip(found, runs, strict=True) if not math.isnan(pair[0].value)]
            if marks:
                mark_best(found, digits)
            if column.figure.has_interval and intervals:
                for cell, own in known:
                    interval = noise.interval(own, column.figure)
                    cell.low, cell.high = interval.low, interval.high
                    doubts.append(interval.warning)
            if column.figure.has_interval and marks and len(known) > 1:
                (_, best), (_, second), *_ = sorted(known, key=lambda pair: -pair[0].value)
                lead = noise.lead(best, second, column.figure)
                for cell in found:
                    cell.within_noise = cell.is_best and not lead.low > 0
                doubts.append(lead.warning)
        notes += benchmark.protocol(list(dict.fromkeys(column.measure.name for column in columns)))
        notes += [f"There, {doubt}." for doubt in filter(None, doubts)][:1]
    shown = list(dict.fromkeys(column for _, column in cells))
    _check_found(names, shown, benchmarks[0].first.measures)
    headed = [((benchmarks[place].title, column.title), found) for (place, column), found in cells.items()]
    means = []
    for column in shown if len(benchmarks) > 1 else ():
        found = _means([cells.get((place, column)) for place in range(len(benchmarks))], column)
        if any(not math.isnan(cell.value) for cell in found):
            means.append((("mean", column.title), found))
            mark_best(found if marks else (), digits)
    rows = [([model], [found[row] for _, found in headed + means]) for row, model in enumerate(models)]
    key = _key(shown, options, has_means=bool(means), intervals=intervals, marks=marks and len(models) > 1)
    notes = [*key, *notes, made_with(benchmarks)]
    return Grid(["model"], [titles for titles, _ in headed + means], rows, notes, digits)


def _columns(benchmark: Benchmark, names: Sequence[str]) -> list[Column]:
    """Those that some run has."""
    applying = (m for m in MEASURES if any(one.measures[m.name].applies for one in benchmark.results))
    wanted = map(column_named, names) if names else (Column(m, m.figures[0]) for m in applying)
    return [
        column
        for column in dict.fromkeys(wanted)
        if any(not math.isnan(column.cell(benchmark, model).value) for model in benchmark.runs)
    ]


def _check_found(names: Sequence[str], shown: Sequence[Column], measures: dict[str, Measure]) -> None:
    for name in names:
        if (column := column_named(name)) not in shown:
            option = column.figure.option and f"it needs the option {column.figure.option}"
            reason = measures[column.measure.name].reason or option or "no class counts in it"
            raise InputError(f"no run has {column.title}: {reason}")
    if not shown:
        raise InputError("the runs have no score to show; check that their truth has labels")


def _means(columns: Sequence[list[Cell] | None], column: Column) -> list[Cell]:
    """Over all the benchmarks or not at all, so that every mean is of the same ones."""
    if not all(columns):
        return []
    rows = zip(*filter(None, columns), strict=True)
    return [Cell(cell_of([cell.value for cell in row]).value, column.figure.is_fraction) for row in rows]


def _key(
    columns: Sequence[Column], options: BootstrapOptions, *, has_means: bool, intervals: bool, marks: bool
) -> Iterator[str]:
    plain = ", ".join(column.title for column in columns if not column.figure.is_fraction)
    yield f"Scores in percent{plain and f', but for {plain}'}{'; the best in bold' * marks}."
    method = f"{options.level * 100:g}% interval, {options.draws} draws of the images, seed {options.seed}"
    if intervals:
        yield f"In brackets: the {method}."
    if marks and any(column.figure.has_interval for column in columns):
        untested = [column.title for column in columns if not column.figure.has_interval]
        untested += ["the means"] * has_means
        yield f"† The lead over the next best is within noise (paired {method})."
        if untested:
            yield f"Leads are not tested for {', '.join(untested)}."
