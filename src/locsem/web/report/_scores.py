"""The headline figures, and how they were made."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from locsem._errors import some
from locsem.analysis import Intervals, Result
from locsem.records import Settings
from locsem.web.report._paths import image_folder


def cards(results: Sequence[Result]) -> list[dict[str, Any]]:
    """What the page says of each measure that applies. A card goes by the key of its leading figure."""
    found = [
        {
            "key": measure.figures[0].key,
            "title": measure.title.capitalize() if measure.title.islower() else measure.title,
            "meaning": measure.meaning,
            "columns": measure.class_titles,
        }
        for measure in results[0].measures.values()
        if all(result.measures[measure.name].applies for result in results)
    ]
    if any(result.dataset.why_no_map for result in results):
        return found
    meaning = "The share of labelled pixels that got an answer."
    return [*found, {"key": "coverage", "title": "Coverage", "meaning": meaning, "columns": {}}]


def scores(
    result: Result, intervals: Intervals | None = None, reword: Callable[[str], str] = str
) -> dict[Any, dict[str, Any]]:
    """`parts` are the lesser figures of a measure, and `reason` says why it does not exist."""
    found: dict[Any, dict[str, Any]] = {
        "coverage": {"score": result.coverage, "parts": {"void": result.void}}
    }
    for measure in result.measures.values():
        if measure.applies:
            first, *others = measure.figures
            parts = {figure.title: measure.number(figure) for figure in others}
            found[first.key] = {
                "score": measure.number(first),
                **(asdict(getattr(intervals, str(first.key))) if intervals and first.has_interval else {}),
                "parts": {title: value for title, value in parts.items() if not math.isnan(value)},
                "rule": None if measure.reason else measure.rule(),
                "reason": measure.reason and reword(measure.reason),
            }
    return found


def method(results: Sequence[Result], intervals: Intervals) -> dict[str, Any]:
    result, defaults = results[0], Settings().to_dict()
    folder = image_folder(result)
    left_out = [str(image_id).removeprefix(folder) for image_id in result.left_out]
    # Systems with vocabularies of their own may differ in their class maps.
    values = {name: dict.fromkeys(_setting(each.settings[name]) for each in results) for name in defaults}
    return {
        "images": result.images,
        "leftOut": left_out and f"{len(left_out)} ({some(left_out)})",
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
