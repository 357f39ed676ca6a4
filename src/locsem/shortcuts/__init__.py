"""One call from maps to a result, and one from results to a table.

Each imports what it needs itself, so that `import locsem` does not wait for that.
"""

from collections.abc import Iterable
from typing import Any

from locsem.analysis import Result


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
    import logging

    from locsem.analysis.tables import FORMATS
    from locsem.shortcuts.layout import lay_out

    grid, warnings = lay_out(
        runs, format, measures, per_class, benchmarks, digits, intervals, draws=draws, level=level, seed=seed
    )
    # The other formats have them in the footnote.
    for warning in warnings if format == "csv" else ():
        logging.getLogger("locsem").warning("%s", warning)
    return FORMATS[format](grid)
