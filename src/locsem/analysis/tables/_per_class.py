"""The table with a row for each class, and a column for each model."""

import math
from collections.abc import Sequence

from locsem.analysis.tables._benchmarks import Benchmark, made_with
from locsem.analysis.tables._grid import Cell, Grid, cell_of, mark_best
from locsem.analysis.tables._scores import Column
from locsem.measures import class_titles, leading_column, mean_figure


def class_grid(
    models: Sequence[str], benchmarks: Sequence[Benchmark], names: Sequence[str], digits: int, *, marks: bool
) -> Grid:
    results = [result for benchmark in benchmarks for result in benchmark.results]
    titles = class_titles([measure for result in results for measure in result.measures.values()])
    wanted: Sequence[str | None] = names or [None]
    keys = list(dict.fromkeys(leading_column(titles, name, "measures") for name in wanted))
    rows, notes = [], [f"Scores in percent{'; the best in bold' * (marks and len(models) > 1)}."]
    for benchmark in benchmarks:
        classes = {key: row["name"] for one in benchmark.results for key, row in one.per_class.items()}
        named = [
            (str(name), [[_cell(benchmark, model, one, key) for model in models] for key in keys])
            for one, name in classes.items()
        ]
        named.append(
            ("mean", [[Column(*mean_figure(key)).cell(benchmark, model) for model in models] for key in keys])
        )
        for name, groups in named:
            for group in groups if marks else ():
                mark_best(group, digits)
            cells = [cell for group in groups for cell in group]
            if any(not math.isnan(cell.value) for cell in cells):
                rows.append(([benchmark.title] * (len(benchmarks) > 1) + [name], cells))
        notes += benchmark.protocol(list(dict.fromkeys(mean_figure(key)[0].name for key in keys)))
    corner = ["benchmark"] * (len(benchmarks) > 1) + ["class"]
    columns = [(titles[key], model) for key in keys for model in models]
    return Grid(corner, columns, rows, [*notes, made_with(benchmarks)], digits)


def _cell(benchmark: Benchmark, model: str, one: str | int, key: str) -> Cell:
    return cell_of([run.per_class.get(one, {}).get(key, math.nan) for run in benchmark.runs.get(model, ())])
