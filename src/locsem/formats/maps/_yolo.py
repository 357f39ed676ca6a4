"""YOLO's text files: a line for each object, with its class and a polygon in shares of the image."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.delimited import lines_of, naming, read_document
from locsem.formats.maps._checks import Ids
from locsem.records import run_lengths_of

_MOST_BYTES, _MOST_OBJECTS = 1 << 24, 10_000
_LEAST_VALUES = 7  # a class and three points
_MARGIN = 0.5  # by which a point may lie outside the image
_LAYOUT = "each line has a class and then x and y, from 0 to 1, of three points or more"
_ROW = re.compile(r'[\s,;|"]*[-+]?[0-9]')
_SHARE = r"-?[01]?(?:\.[0-9]*)?(?:e[-+]?[0-9]+)?"
_OBJECT = re.compile(rf"[0-9]+(?:\.0*)?(?: {_SHARE}){{2}}")
_FRACTION = re.compile(r" -?0?\.0*[1-9]")


class Polygon(NamedTuple):
    category: int
    points: NDArray[np.float64]  # x and y by turns
    confidence: float | None


def is_yolo(path: StrPath) -> bool:
    """Whether its first row of numbers is a class and fractions, which no matrix of ids is."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            lines = file.read(4096).split("\n")
    except OSError:
        return False
    rows = [" ".join(_cells(line)) for line in lines if _ROW.match(line)]
    return bool(rows and _OBJECT.match(rows[0]) and any(map(_FRACTION.search, rows)))


def _cells(line: str) -> list[str]:
    return re.findall(r'[^\s,;|"]+', line)


def read_yolo(path: StrPath, *, is_prediction: bool) -> list[Polygon]:
    """An empty file is an image without objects. Predictions may end each line with a confidence."""
    text = read_document(path, _MOST_BYTES)
    with naming(path):
        lines = lines_of(text)
        lines = lines[next((i for i, (_, line) in enumerate(lines) if _ROW.match(line)), 0) :]
        if len(lines) > _MOST_OBJECTS:
            raise InputError(f"has {len(lines)} objects, and the limit for one image is {_MOST_OBJECTS}")
        if is_prediction and text.endswith("\n"):
            lines = _with_area(lines)
        polygons = [_polygon(number, _cells(line)) for number, line in lines]
        scored = [polygon.confidence is not None for polygon in polygons]
        if any(scored) and not (is_prediction and all(scored)):
            number = lines[scored.index(not is_prediction or not scored[0])][0]
            raise InputError(
                f"line {number}: is cut short or has a value too many; {_LAYOUT}, "
                "and only predictions may end every line with a confidence"
            )
    return polygons


def _with_area(lines: list[Any]) -> list[Any]:
    """Ultralytics also writes a line for a mask whose outline has under three points. Two may be a box."""
    counts = [len(_cells(line)) if _ROW.match(line) else _LEAST_VALUES for _, line in lines]
    least = _LEAST_VALUES if max(counts, default=0) >= _LEAST_VALUES else 5
    return [line for line, count in zip(lines, counts, strict=True) if count >= least]


def _polygon(number: int, cells: list[str]) -> Polygon:
    try:
        category, *rest = map(float, cells)
    except ValueError as error:
        raise InputError(f"line {number}: {error!s:.80}; {_LAYOUT}") from None
    if len(rest) < 6:
        raise InputError(f"line {number}: has {len(cells)} values, so it is a box or cut short; {_LAYOUT}")
    if not (category.is_integer() and 0 <= category < 2**31):
        raise InputError(f"line {number}: {cells[0]!r:.30} is no class number; {_LAYOUT}")
    confidence = rest.pop() if len(rest) % 2 else None
    points = np.array(rest)
    if not (inside := np.abs(points - 0.5) <= 0.5 + _MARGIN).all():
        raise InputError(f"line {number}: holds {points[~inside][0]:g}; {_LAYOUT}")
    return Polygon(int(category), points, confidence)


def draw_yolo(path: StrPath, polygons: list[Polygon], shape: tuple[int, ...]) -> Ids:
    """Each polygon's place in the list, from 1. On top lies the more confident, and then the smaller."""
    if len(shape) != 2:
        raise InputError(f"{path}: holds polygons, but the other side is a volume; give it maps of two axes")
    with naming(path):
        masks = run_lengths_of([[one.points.reshape(-1, 2) * shape[::-1]] for one in polygons], shape)
    runs = np.split(masks.counts, masks.starts[1:-1])

    def rank(place: int) -> tuple[Any, ...]:
        polygon, area = polygons[place], int(runs[place][1::2].sum())
        return polygon.confidence or 0, -area, polygon.category, runs[place].tobytes()

    ids = np.zeros(shape[0] * shape[1], np.uint16)  # column by column, as the runs are
    for place in sorted(range(len(runs)), key=rank):
        ends = runs[place].cumsum().tolist()
        for start, end in zip(ends[::2], ends[1::2], strict=False):
            ids[start:end] = place + 1
    return np.ascontiguousarray(ids.reshape(shape[::-1]).T)
