"""What every measure offers. Results, checks, intervals, adapters and the report know no more of it."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

from locsem.measures._evaluation import Evaluation
from locsem.measures._sums import Sums


class Figure(NamedTuple):
    """A number that the summary and the report show."""

    path: str  # within the measure's value, such as "things.score"
    title: str
    key: str | None = None  # its name in the adapters' logs, and in intervals and comparisons
    has_interval: bool = False
    is_fraction: bool = True
    option: str | None = None  # without which it does not exist


MEASURES: list[type["Measure"]] = []


class Measure:
    """One measure on one run. Each subclass joins `MEASURES`, in the order of their imports."""

    name: ClassVar[str]  # of the attribute of a result, and of the key in JSON
    title: ClassVar[str]
    meaning: ClassVar[str]  # a sentence for the report
    value_type: ClassVar[type]  # a dataclass whose figures are NaN by default, with a `reason`
    figures: ClassVar[tuple[Figure, ...]]  # the first leads
    class_titles: ClassVar[Mapping[str, str]] = {}  # those of `class_columns` that are printed
    needs: ClassVar[Mapping[str, str]] = {}  # extras that each record must have, and how to get them
    for_segments: ClassVar[bool] = False  # on class maps it would mislead

    needs_map: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        MEASURES.append(cls)

    def __init__(self, run: Evaluation) -> None:
        self.run = run

    def compute(self) -> Any:
        """The value. This and the methods below it are called only if the measure exists."""
        raise NotImplementedError

    def class_columns(self) -> dict[str, Any]:
        """For `Result.per_class`."""
        return {}

    def sums(self) -> Sums:
        """From which the figures that have intervals can be had for any weights of the images."""
        raise NotImplementedError

    def rule(self) -> str:
        """What a reader must know of how the leading figure was made."""
        return ""

    def notes(self) -> Iterable[str]:
        """What the summary says of it besides."""
        return ()

    def image_columns(self) -> dict[str, Any]:
        """For `Result.per_image`, with NaN where the measure does not exist."""
        return {}

    def why_not(self) -> str | None:
        """Why the run has no such measure, though its records have what is needed."""
        return self.run.why_no_classes

    @cached_property
    def lacking(self) -> str | None:
        if not self.run.settings.wants(self.name):
            return "`measures` leaves it out"
        if self.needs_map and self.run.dataset.why_no_map:
            return self.run.dataset.why_no_map
        return next((fix for name, fix in self.needs.items() if not self.run.dataset.has_extra(name)), None)

    @property
    def applies(self) -> bool:
        """Whether it is shown and logged. JSON has it either way."""
        if self.name in self.run.settings.measures:
            return True
        return not self.lacking and (not self.for_segments or self.run.dataset.has_segments)

    @cached_property
    def reason(self) -> str | None:
        return self.lacking or self.why_not()

    @cached_property
    def value(self) -> Any:
        return self.value_type(reason=self.reason) if self.reason else self.compute()

    def number(self, figure: Figure) -> float:
        return float(attrgetter(figure.path)(self.value))


def missing_measures(measures: Iterable[Measure]) -> list[str]:
    """A sentence for each reason why some of them do not exist."""
    titles: dict[str, list[str]] = {}
    for measure in measures:
        if measure.reason:
            titles.setdefault(measure.reason, []).append(measure.title)
    return [f"No {' or '.join(about)}: {reason}." for reason, about in titles.items()]
