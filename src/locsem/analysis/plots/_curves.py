"""Scores against confidence, and precision against recall."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from locsem._errors import InputError
from locsem.analysis.plots._figure import COLOURS, COLUMN, GREY, label, legend, new_figure, short
from locsem.lexicon import as_items

_STYLES = ("-", "--", "-.", ":")
# Among AP's ten thresholds.
_THRESHOLDS = {0: "IoU 0.50", 5: "IoU 0.75", 8: "IoU 0.90"}


def curve(result: Any, thresholds: Any = None) -> Figure:
    points = sorted(result.curve(thresholds), key=lambda point: point["threshold"])
    lines = {"frequency": COLOURS[0], "range_share": COLOURS[1], "coverage": GREY}
    figure, (axes,) = new_figure(COLUMN, 2.5)
    for (key, colour), style in zip(lines.items(), _STYLES, strict=False):
        x, y = [point["threshold"] for point in points], [100 * point[key] for point in points]
        axes.plot(x, y, style, color=colour, linewidth=1.2, marker="." * (len(x) < 12), clip_on=False)
    axes.set_ylim(0, 100)
    label(axes, "confidence below which a region abstains", "%")
    legend(axes, (key.replace("_", " ") for key in lines), 3)
    return figure


def precision_recall(result: Any, classes: Any = None) -> Figure:
    """The mean over the classes at some thresholds of IoU or, for each of `classes`, over the thresholds."""
    measure, table = result.measures["ap"], result.evaluation.class_map.classes
    if measure.reason:
        raise InputError(f"there is no precision and recall: {measure.reason}")
    curves = measure.curves
    has_truth = ~np.isnan(curves[:, 0, 0])
    if classes is None:
        mean = curves[has_truth & result.evaluation.included].mean(axis=0)
        lines = [(title, mean[place]) for place, title in _THRESHOLDS.items()]
        lines.append(("0.50 to 0.95", mean.mean(axis=0)))
    else:
        places = np.flatnonzero(table.chosen(tuple(as_items(classes)), "classes")).tolist()
        names = short(table.names[place] for place in places)
        for name in (name for name, place in zip(names, places, strict=True) if not has_truth[place]):
            raise InputError(f"the truth has no object of the class {name!r}; leave it out of `classes`")
        lines = [(name, curves[place].mean(axis=0)) for name, place in zip(names, places, strict=True)]
    if not 1 <= len(lines) <= 12:
        raise InputError(f"`classes` has {len(lines)} classes; give from 1 to 12")
    columns = 2 if max(len(name) for name, _ in lines) <= 12 else 1
    figure, (axes,) = new_figure(COLUMN, 2.4 + 0.15 * len(lines) / columns)
    for place, (_, precision) in enumerate(lines):
        recall, colour = np.linspace(0, 100, len(precision)), COLOURS[place % len(COLOURS)]
        axes.plot(recall, 100 * precision, _STYLES[place % 4], color=colour, linewidth=1.2, clip_on=False)
    axes.set(xlim=(0, 100), ylim=(0, 100))
    label(axes, "recall (%)", "precision (%)")
    legend(axes, (f"{name}: AP {100 * precision.mean():.1f}" for name, precision in lines), columns)
    return figure
