"""labelme's JSON file of shapes, and the label_names.txt that it exports beside a map."""

import base64
import io
import math
import os
import re
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.delimited import lines_of, naming, parse_json, read_document
from locsem.formats.maps._checks import FETCH_AGAIN, Ids, check_size, decoding

LABEL_NAMES_FILE = "label_names.txt"
BACKGROUND_NAME, IGNORED_NAME = "_background_", "__ignore__"

_MOST_BYTES, _MOST_NAME_BYTES = 1 << 28, 1 << 20  # a JSON file may hold its photo
_MOST_POINTS = 100_000  # of one shape
_LINE_WIDTH, _POINT_RADIUS = 10, 5  # labelme's own
_POINTS = {"rectangle": 2, "circle": 2, "line": 2, "mask": 2, "point": 1, "oriented_rectangle": 4}
_LEAST_POINTS = {"polygon": 3, "rotation": 4, "linestrip": 1, "points": 1}
_KEY = re.compile(rb'"shapes"\s*:\s*\[|"imagePath"\s*:|\A\W*"version"[^,]*,\s*"flags"')
_ENDS = 1 << 14  # bytes at each end of a file, where those keys are


class Drawing(NamedTuple):
    ids: Ids  # 0 where nothing is drawn, and an id for each object
    names: dict[int, str]


def is_labelme(path: StrPath) -> bool:
    try:
        with open(path, "rb") as file:
            start = file.read(_ENDS)
            file.seek(max(0, os.fstat(file.fileno()).st_size - _ENDS))
            return bool(_KEY.search(start) or _KEY.search(file.read()))
    except OSError:
        return False


def photo_of_labelme(path: StrPath) -> str:
    name = str(_document(path).get("imagePath")).replace("\\", "/")
    return os.path.normpath(os.path.join(os.path.dirname(path), name))


def read_labelme(path: StrPath, max_pixels: int) -> Drawing:
    """Later shapes lie on top, and those of one label and `group_id` are one object."""
    from PIL import Image, ImageDraw

    document = _document(path)
    height, width = _size(path, document)
    check_size(path, (height, width), max_pixels)
    canvas = Image.new("I", (width, height))
    draw = ImageDraw.Draw(canvas)
    objects: dict[tuple[str, object], int] = {}
    for number, shape in enumerate(document["shapes"], 1):
        with decoding(f"{path}: shape {number}", "shape"):
            label, group = shape["label"], shape.get("group_id")
            if not isinstance(label, str) or not label.strip():
                raise ValueError(f"its label is {label!r}")
            key = objects.setdefault((label.strip(), (number,) if group is None else group), len(objects) + 1)
            _draw(draw, shape, key, canvas.size)
    return Drawing(np.array(canvas), {key: label for (label, _), key in objects.items()})


def _document(path: StrPath) -> dict[str, Any]:
    text = read_document(path, _MOST_BYTES)
    with naming(path):
        if not text.strip():
            raise InputError(f"is empty; {FETCH_AGAIN}")
        document = parse_json(text)
        if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
            raise InputError('has no list of "shapes"; give a file that labelme saved')
    return document


def _size(path: StrPath, document: dict[str, Any]) -> tuple[int, int]:
    """Early versions of labelme stored the photo alone."""
    height, width = document.get("imageHeight"), document.get("imageWidth")
    if height is None and document.get("imageData"):
        with decoding(path, "labelme file"):
            width, height = _picture(document["imageData"]).size
    if not (isinstance(height, int) and isinstance(width, int) and height > 0 and width > 0):
        raise InputError(
            f"{path}: has the imageHeight {height!r:.30} and the imageWidth {width!r:.30}; "
            "open it in labelme and save it again"
        )
    return height, width


def _picture(encoded: str) -> Any:
    from PIL import Image

    return Image.open(io.BytesIO(base64.b64decode(encoded)))


def _draw(draw: Any, shape: dict[str, Any], key: int, size: tuple[int, int]) -> None:
    kind = shape.get("shape_type") or "polygon"
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if kind == "rectangle" and len(points) == 4:  # as X-AnyLabeling saves one
        points = points[::2]
    least = _POINTS.get(kind) or _LEAST_POINTS.get(kind)
    if least is None:
        raise ValueError(f"labelme has no shape_type {kind!r}")
    if not least <= len(points) <= _POINTS.get(kind, _MOST_POINTS):
        raise ValueError(f"a {kind} cannot have {len(points)} points")
    if not all(abs(value) <= 2 * max(size) + 1000 for point in points for value in point):
        raise ValueError("it lies far outside the image")
    (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    if kind == "rectangle":
        draw.rectangle((left, top, right, bottom), key, key)
    elif kind in ("circle", "point", "points"):
        radius = math.dist(*points) if kind == "circle" else _POINT_RADIUS
        for x, y in points[:1] if kind == "circle" else points:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), key, key)
    elif kind in ("line", "linestrip"):
        draw.line(points, key, _LINE_WIDTH)
    elif kind == "mask":
        mask = _picture(shape["mask"])
        if mask.width > right - left + 2 or mask.height > bottom - top + 2:
            raise ValueError("its mask is larger than its box")
        draw.bitmap((int(left), int(top)), mask.convert("L").point(lambda value: 255 * (value > 0), "1"), key)
    else:
        draw.polygon(points, key, key)


def read_label_names(path: StrPath) -> dict[int, str]:
    """One name a line. The background has the id 0, and whatever stands above it is a title."""
    text = read_document(path, _MOST_NAME_BYTES)
    with naming(path):
        names = [line.strip().strip(",;\t").strip('"').strip() for _, line in lines_of(text)]
        if not names:
            raise InputError("is empty; export the image from labelme again")
    lower = [name.lower() for name in names]
    start = lower.index(BACKGROUND_NAME) if BACKGROUND_NAME in lower else 0
    return dict(enumerate(names[start:]))
