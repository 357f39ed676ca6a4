"""AP's curves of precision against recall, over all classes and for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from locsem.analysis import Result
from locsem.records import Floats

_FIGURES = ("ap", "ap50", "ap75", "ar")


def precision_rows(results: Sequence[Result]) -> dict[str, Any] | None:
    """`by` has each system's figures and curves. None unless all have AP."""
    if any(result.measures["ap"].reason for result in results):
        return None
    measures: list[Any] = [result.measures["ap"] for result in results]
    run, columns = results[0].evaluation, [measure.class_columns() for measure in measures]
    objects = columns[0]["objects"]
    averaged = (objects > 0) & run.included
    overall = (
        [{"curves": _drawn(m.curves[averaged].mean(axis=0))} for m in measures] if averaged.any() else []
    )
    classes = [
        {
            "name": run.class_map.classes.names[number],
            "objects": int(objects[number]),
            "by": [
                {name: float(own[name][number]) for name in _FIGURES}
                | {"curves": _drawn(measure.curves[number])}
                for measure, own in zip(measures, columns, strict=True)
            ],
        }
        for number in np.flatnonzero(objects).tolist()
    ]
    return {"all": {"name": "All classes", "by": overall} if overall else classes[0], "classes": classes}


def _drawn(by_threshold: Floats) -> list[list[int]]:
    """At an IoU of 0.5, of 0.75, and over all thresholds. Whole percents keep the page small."""
    curves = np.stack([by_threshold[0], by_threshold[5], by_threshold.mean(axis=0)])
    percents: list[list[int]] = np.rint(100 * curves).astype(np.int64).tolist()
    return percents
