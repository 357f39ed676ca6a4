"""Scores by class, confusions and verdicts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from locsem._arguments import check_count
from locsem._errors import InputError
from locsem.analysis.plots._figure import COLOURS, COLUMN, FONT, GREY, PAGE, PLAIN, label, new_figure, short
from locsem.measures import class_titles, leading_column, mean_figure

_ROW = 0.135  # inches
_MOST = 200


def per_class(result: Any, measure: str | None = None, top: int = 25) -> Figure:
    """Bars for all classes or, if there are more than `top`, all by rank beside bars for the largest."""
    top, titles = check_count("top", top, 1, _MOST), class_titles(list(result.measures.values()))
    key = leading_column(titles, measure, "measure")
    rows = [row for row in result.per_class.values() if not math.isnan(row[key])]
    if not rows:
        raise InputError(f"no class has {titles[key]}")
    owner, mean = mean_figure(key)
    score = 100 * result.measures[owner.name].number(mean)
    size = "objects" if "objects" in rows[0] else "pixels"
    named = sorted(sorted(rows, key=lambda row: -row[size])[:top], key=lambda row: -row[key])
    is_all = len(named) == len(rows)
    height = max(0.75 + _ROW * len(named), 1.3 if is_all else 2.2)
    figure, panels = new_figure(COLUMN if is_all else PAGE, height, 1 if is_all else 2)
    bars, title = panels[-1], f"{titles[key]} (%)"
    _bars(bars, short(row["name"] for row in named), [row[key] for row in named], COLOURS[0])
    label(bars, title)
    line = {"color": COLOURS[1], "linewidth": 0.9, "linestyle": "--"}
    if is_all:
        bars.axvline(score, zorder=0, **line)
        bars.set_title(f"{mean.title} {score:.1f} (dashed)", fontsize=FONT)
        return figure
    bars.set_title(f"The {len(named)} classes with the most {size}", fontsize=FONT)
    ranked = panels[0]
    ranked.stairs(sorted((100 * row[key] for row in rows), reverse=True), fill=True, color=COLOURS[0])
    ranked.axhline(score, **line)
    ranked.set(xlim=(0, len(rows)), ylim=(0, 100))
    ranked.set_title(f"All {len(rows)} classes: {mean.title} {score:.1f} (dashed)", fontsize=FONT)
    label(ranked, "classes, from best to worst", title)
    return figure


def _bars(axes: Any, names: Sequence[str], shares: Sequence[float], colours: Any) -> None:
    drawn = axes.barh(range(len(names)), [100 * share for share in shares], 0.72, color=colours)
    behind = {"facecolor": "white", "edgecolor": "none", "pad": 0.4}
    axes.bar_label(drawn, fmt="%.1f", padding=2, fontsize=FONT - 2, bbox=behind)
    axes.set_yticks(range(len(names)), names, **PLAIN)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 100), ylim=(len(names) - 0.4, -0.6))


def confusion(result: Any, top: int = 20) -> Figure:
    """Each true class's pixels by predicted class. Of more than `top`, the most confused."""
    top = check_count("top", top, 1, _MOST)
    if reason := result.evaluation.why_no_classes:
        raise InputError(f"there is no confusion matrix: {reason}")
    # The cells, not the square: a large vocabulary's would not fit in memory.
    truth, predicted, pixels, count = result.evaluation.confusion
    sizes, given = (np.bincount(side, pixels, count + 1)[:count] for side in (truth, predicted))
    right = np.bincount(truth, pixels * (truth == predicted), count)
    present = np.flatnonzero(sizes + given)
    chosen = present[np.argsort((2 * right - sizes - given)[present], kind="stable")[:top]]
    chosen = present if len(present) <= top else chosen[np.argsort(-sizes[chosen], kind="stable")]
    places = np.full(count + 1, len(chosen))
    places[chosen], places[count] = np.arange(len(chosen)), len(chosen) + 1
    cells = np.zeros((len(chosen) + 1, len(chosen) + 2))
    np.add.at(cells, (places[truth], places[predicted]), pixels)
    rows = np.flatnonzero(sizes[chosen])
    columns = np.flatnonzero(np.append(np.ones(len(chosen), bool), cells[rows, -2:].any(axis=0)))
    shares = 100 * cells[np.ix_(rows, columns)] / sizes[chosen][rows, None]
    names = result.evaluation.class_map.classes.names
    titles = np.array([*short(names[place] for place in chosen), "(other classes)", "(no class)"], object)

    cell, margin = (0.4 if len(columns) <= 6 else 0.2), 0.6 + 0.052 * max(map(len, titles[columns]))
    width = max(COLUMN, margin + 0.7 + cell * len(columns))
    figure, (axes,) = new_figure(width, 0.75 * margin + 0.35 + max(cell * len(rows), 1.2))
    picture = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    axes.set_xticks(
        range(len(columns)), titles[columns], rotation=45, ha="right", rotation_mode="anchor", **PLAIN
    )
    axes.set_yticks(range(len(rows)), titles[rows], **PLAIN)
    axes.spines[:].set_visible(True)
    for row, column in np.argwhere(shares >= 0.5).tolist():
        share = shares[row, column]
        colour = "white" if share > 55 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour, fontsize=FONT - 2)
    label(axes, "predicted", "true")
    if len(chosen) < len(present):
        axes.set_title(f"{len(chosen)} of {len(present)} classes, by confused pixels", fontsize=FONT)
    scale = figure.colorbar(picture, aspect=max(12, 1.5 * len(rows)), pad=0.02)
    scale.ax.tick_params(labelsize=FONT - 1, length=2)
    scale.set_label("share of the true class (%)", **PLAIN)
    return figure


def verdicts(result: Any) -> Figure:
    shares = dict(result.verdicts)
    if not any(share > 0 for share in shares.values()):
        raise InputError("there are no verdicts, since the run has no labelled pixels")
    shares["abstained"] = shares.pop("abstained")
    colours = {"same": COLOURS[0], "unrelated": COLOURS[1], "abstained": GREY, "not in WordNet": GREY}
    figure, (axes,) = new_figure(COLUMN, 0.6 + 1.2 * _ROW * len(shares))
    _bars(axes, list(shares), list(shares.values()), [colours.get(name, COLOURS[5]) for name in shares])
    label(axes, "share of labelled pixels (%)", "the predicted word is")
    return figure
