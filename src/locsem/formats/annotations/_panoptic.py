"""Images whose segments are in a PNG file."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.annotations._fields import Fields, id_field, objects_field
from locsem.formats.maps import as_ids, packed, present_ids, read_png
from locsem.records import Segmentation


class Segments(NamedTuple):
    """By the ids of the PNG file."""

    categories: dict[int, int]
    crowd: list[int]
    scores: dict[int, float]


class PanopticItem(NamedTuple):
    place: str
    path: str
    # In the two-channel form, in which red is the category and green the instance, the known categories.
    segments: Segments | frozenset[int]
    background: int | None
    max_pixels: int
    stamp: tuple[object, ...]  # changes when the segments do

    def check_exists(self) -> None:
        if not os.path.exists(self.path):
            raise InputError(f"{self.place}: {self.path} is missing; name the PNG files' folder with `masks`")

    def read(self) -> Segmentation:
        self.check_exists()
        pixels = read_png(self.path, self.max_pixels)
        if pixels is None:
            raise InputError(f"{self.path}: is empty or not a PNG file; save panoptic masks as RGB PNG")
        ids = as_ids(self.path, packed(pixels) if pixels.ndim == 3 else pixels)
        return self.segmentation(ids, present_ids(ids))

    def segmentation(self, ids: Any, present: Iterable[int]) -> Segmentation:
        """`ids` may be None where its pixels have been counted."""
        numbers = [number for number in present if number]
        if isinstance(self.segments, Segments):
            categories, crowd, scores = self.segments
        elif all(number < 1 << 16 and number & 255 in self.segments for number in numbers):
            categories, crowd, scores = {number: number & 255 for number in numbers}, [], {}
        else:
            raise InputError(
                f"{self.place}: {self.path} is not in the two-channel form (red a listed category, green the "
                "instance, blue 0); give the annotation file that has its 'segments_info'"
            )
        if unlisted := [number for number in numbers if number not in categories]:
            raise InputError(
                f"{self.place}: {self.path} has segment ids that 'segments_info' lacks: {some(unlisted)}; "
                "name the folder that belongs to this file with `masks` (an id is R + 256 G + 65536 B)"
            )
        ignore = [0] if self.background is None else []
        found = Segmentation(ids, ignore=ignore, crowd=crowd, confidence=scores or None)
        # These ids have been checked, which the constructor would do again.
        found.categories = categories if self.background is None else {0: self.background, **categories}
        return found


def read_segments(place: str, entry: Fields, *, is_truth: bool) -> Segments:
    categories, crowd, scores = found = Segments({}, [], {})
    for fields in objects_field(place, entry, "segments_info"):
        number, category = fields.get("id"), fields.get("category_id")
        if type(number) is not int or type(category) is not int or category >> 62:
            number, category = id_field(place, fields, "id"), id_field(place, fields, "category_id")
        if not number or number in categories:
            raise InputError(
                f"{place}: a segment's id is 0 or is used twice; give each its own, as 0 is void"
            )
        categories[number] = category
        if is_truth and (flag := fields.get("iscrowd")) and flag != "0":
            if flag not in (1, "1"):
                raise InputError(f"{place}: 'iscrowd' is {flag!r:.60}; give 0 or 1")
            crowd.append(number)
        if not is_truth and (score := fields.get("score")) is not None:
            scores[number] = _score(place, score)
    return found


def _score(place: str, value: Any) -> float:
    try:
        if math.isfinite(score := float(value)):
            return score
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{place}: a 'score' is {value!r:.60}; give a finite number")


def png_folder(path: StrPath, masks: StrPath | None) -> str:
    folder = Path(path).with_suffix("") if masks is None else Path(masks)
    if not folder.is_dir():
        raise InputError(f"{path}: there is no folder {folder}; name its PNG files' folder with `masks`")
    # Unpacking an archive often gives a folder within one of the same name.
    return str(
        (folder / folder.name if folder.name and (folder / folder.name).is_dir() else folder).absolute()
    )


def png_path(folder: str, file_name: str) -> str:
    """Always below the folder, wherever the name in the annotation file points."""
    *above, name = file_name.split("/")
    is_below = above and above[0] and ".." not in above and os.path.exists(f"{folder}/{file_name}")
    return f"{folder}/{file_name if is_below else name}"
