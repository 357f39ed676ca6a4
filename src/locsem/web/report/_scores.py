"""The headline figures, and how they were made."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from locsem._errors import some
from locsem.analysis._comparison import Comparison
from locsem.analysis._intervals import MEASURES, Intervals, score_of
from locsem.analysis._result import Result
from locsem.records._settings import Settings


def scores(result: Result, intervals: Intervals) -> dict[str, dict[str, Any]]:
    """`parts` are the lesser figures of a measure, and `reason` says why it does not exist."""
    frequency, range_, miou, pq = result.frequency, result.range, result.miou, result.pq
    parts = {
        "frequency": {"best possible": frequency.best, "relative": frequency.relative},
        "range_share": {
            "concepts": range_.concepts,
            "possible": range_.possible,
            "score": range_.score,
            "relative": range_.relative,
        },
        "miou": {
            "classes": miou.classes,
            "pixel accuracy": miou.pixel_accuracy,
            "mean accuracy": miou.mean_accuracy,
            "Open mIoU": result.open_miou.score,
            "seen": miou.seen,
            "unseen": miou.unseen,
            "harmonic": miou.harmonic,
        },
        "pq": {"SQ": pq.sq, "RQ": pq.rq, "things": pq.things.score, "stuff": pq.stuff.score},
    }
    found = {
        name: asdict(getattr(intervals, name))
        | {
            "parts": {part: value for part, value in parts[name].items() if not math.isnan(value)},
            "reason": getattr(intervals, name).warning if math.isnan(score_of(result, name)) else None,
        }
        for name in parts
    }
    return found | {"coverage": {"score": result.coverage, "parts": {"void": result.void}}}


def differences(comparison: Comparison) -> dict[str, dict[str, Any]]:
    found = {name: asdict(getattr(comparison, name)) for name in MEASURES}
    return found | {"coverage": {"difference": comparison.b.coverage - comparison.a.coverage}}


def method(results: Sequence[Result], intervals: Intervals) -> dict[str, Any]:
    result, defaults = results[0], Settings().to_dict()
    # Systems with vocabularies of their own may differ in their class maps.
    values = {name: dict.fromkeys(_setting(each.settings[name]) for each in results) for name in defaults}
    return {
        "images": result.images,
        "leftOut": result.left_out and f"{len(result.left_out)} ({some(result.left_out)})",
        "level": intervals.level,
        "draws": intervals.draws,
        "seed": intervals.seed,
        "versions": result.versions,
        "settings": [
            {"name": name, "value": " / ".join(found), "isDefault": [*found] == [_setting(defaults[name])]}
            for name, found in values.items()
        ],
    }


def _setting(value: Any) -> str:
    if isinstance(value, list):
        items = (
            f"{item[0]}={'' if item[1] is None else item[1]}" if isinstance(item, list) else item
            for item in value
        )
        return some(items, 20) or "none"
    return "none" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
