"""The columns of `Result.per_class` that are scores, for tables and plots."""

from collections.abc import Sequence

from locsem._errors import InputError
from locsem.measures._measure import MEASURES, Figure, Measure


def class_titles(measures: Sequence[Measure]) -> dict[str, str]:
    existing = [measure for measure in measures if measure.applies and not measure.reason]
    if titles := {key: title for measure in existing for key, title in measure.class_titles.items()}:
        return titles
    reason = next(measure.reason for measure in measures if measure.class_titles and measure.reason)
    raise InputError(f"there are no scores by class: {reason}")


def leading_column(titles: dict[str, str], name: str | None, argument: str) -> str:
    """A measure's name stands for its first column. By default, the one that such runs are known by."""
    if name is None:
        return next(key for key in ("ap", "pq", *titles) if key in titles)
    first = {measure.name: next(iter(measure.class_titles), "") for measure in MEASURES}
    if (key := name if name in titles else first.get(name, "")) not in titles:
        raise InputError(f"`{argument}` has {name!r}; by class, there are {', '.join(titles)}")
    return key


def mean_figure(key: str) -> tuple[type[Measure], Figure]:
    """The figure that is a column's mean."""
    measure = next(measure for measure in MEASURES if key in measure.class_titles)
    own = (figure for figure in measure.figures if figure.key in (key, f"mean_{key}"))
    return measure, next(own, measure.figures[0])
