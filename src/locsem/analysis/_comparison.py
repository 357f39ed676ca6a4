"""Two systems on the same images: how their scores differ, and where."""

import math
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import Any

from locsem.analysis._bootstrap import draw_scores
from locsem.analysis._comparable import check_comparable
from locsem.analysis._export import without_nan
from locsem.analysis._intervals import BootstrapOptions, make_interval, with_intervals
from locsem.analysis._result import Result
from locsem.measures import Row

# A gap in coverage above this is worth a warning.
_COVERAGE_GAP = 0.01
# The same answers under other ids add up in another order, which must not count as a difference.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Difference:
    """The scores `a` and `b`, and `difference`, b minus a, between `low` and `high`."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    warning: str | None


class Comparison:
    """Made by `locsem.compare`. Every difference is B minus A, so it is above zero where B is better."""

    def __init__(self, a: Result, b: Result, options: BootstrapOptions) -> None:
        check_comparable(a.dataset, b.dataset)
        self.a, self.b, (self.draws, self.level, self.seed) = a, b, options
        drawn_a, drawn_b = (draw_scores(run.measures.values(), self.draws, self.seed) for run in (a, b))
        self.differences: dict[str, Difference] = {}
        for key, ours, figure in with_intervals(a.measures.values()):
            theirs = b.measures[ours.name]
            one, other = ours.number(figure), theirs.number(figure)
            drawn = drawn_b[key].minus(drawn_a[key]) if key in drawn_a and key in drawn_b else None
            interval = make_interval(
                ours if ours.reason else theirs, figure, other - one, drawn, self.level, signed=True
            )
            *figures, warning = astuple(interval)
            difference, low, high = map(_beyond_rounding, figures)
            self.differences[key] = Difference(one, other, difference, low, high, warning)

    def __getattr__(self, key: str) -> Difference:
        if key not in vars(self).get("differences", ()):
            raise AttributeError(f"'Comparison' object has no attribute {key!r}")
        return self.differences[key]

    @cached_property
    def classes(self) -> list[Row]:
        """IoU by class, most moved first. Without mIoU, AP by class or else frequency by concept."""
        runs = self.a, self.b
        has_iou, has_ap = (not any(run.measures[name].reason for run in runs) for name in ("miou", "ap"))
        if not has_iou and not has_ap:
            measure, ones, others = "frequency", self.a.per_concept, self.b.per_concept
            pairs = [(key, row, others[key]) for key, row in ones.items()]
        else:
            measure = "iou" if has_iou else "ap"
            pairs = [(key, row, self.b.per_class[key]) for key, row in self.a.per_class.items()]  # type: ignore[misc]
        return _most_moved_first(
            [
                {
                    "class": key,
                    "name": one.get("name", key),
                    "measure": measure,
                    **_moved(one, other, measure),
                }
                for key, one, other in pairs
                if not (math.isnan(one[measure]) and math.isnan(other[measure]))
            ]
        )

    @cached_property
    def images(self) -> list[Row]:
        """Frequency by image, most moved first, with each image's mIoU beside it."""
        if self.a.measures["frequency"].lacking or self.b.measures["frequency"].lacking:
            return []
        return _most_moved_first(
            [
                {"image": key, **_moved(one, other, "frequency"), **_moved(one, other, "miou", "miou_")}
                for (key, one), other in zip(self.a.per_image.items(), self.b.per_image.values(), strict=True)
            ]
        )

    @cached_property
    def warnings(self) -> list[str]:
        """What is amiss with the runs. Each measure has a `warning` of its own for its interval."""
        return list(self._warnings())

    def _warnings(self) -> Iterator[str]:
        a, b = self.a, self.b
        yield from (f"A: {warning}" for warning in a.warnings)
        yield from (f"B: {warning}" for warning in b.warnings)
        if a.settings["abstain"] == "excused" and abs(a.coverage - b.coverage) > _COVERAGE_GAP:
            yield (
                f"Coverage is {a.coverage:.4f} for A and {b.coverage:.4f} for B, and abstaining can raise "
                'frequency and range. Compare with abstain="wrong" too.'
            )
        if a.settings["class_map"] != b.settings["class_map"]:
            yield "The runs have different class maps, which can move mIoU and PQ."

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data that `json` can write, with None for NaN."""
        return {
            "draws": self.draws,
            "level": self.level,
            "seed": self.seed,
            **{key: without_nan(asdict(found)) for key, found in self.differences.items()},
            **{
                name: without_nan({"images": run.images, "coverage": run.coverage})
                | {"settings": run.settings}
                for name, run in (("a", self.a), ("b", self.b))
            },
            "warnings": list(self.warnings),
            "versions": self.a.versions,
            "classes": [without_nan(row) for row in self.classes],
            "images": [without_nan(row) for row in self.images],
        }

    def __repr__(self) -> str:
        parts = (f"{key} {found.difference:+.4f}" for key, found in self.differences.items())
        return f"<Comparison of {self.a.images} images, B minus A: {', '.join(parts)}>"


def _beyond_rounding(difference: float) -> float:
    return 0.0 if abs(difference) < _ROUNDING else difference


def _moved(one: Row, other: Row, measure: str, prefix: str = "") -> Row:
    a, b = one.get(measure, math.nan), other.get(measure, math.nan)
    return {f"{prefix}a": a, f"{prefix}b": b, f"{prefix}difference": _beyond_rounding(b - a)}


def _most_moved_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: 1 if math.isnan(row["difference"]) else -abs(row["difference"]))
