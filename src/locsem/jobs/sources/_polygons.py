"""A file of polygons for each image, as labelme and YOLO keep them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem.formats import maps
from locsem.jobs._pairing import Found, without_suffix
from locsem.jobs.sources._listing import PROSE, first_files, list_files, table_in_folder
from locsem.jobs.sources._maps import FileItem
from locsem.jobs.sources._names import background_for, background_of, named, names_of
from locsem.jobs.sources._source import Item, Reading, Source
from locsem.lexicon import Classes, WordNet
from locsem.records import Segmentation

_LOOKED_AT = 20  # files, to tell a layout
_MOST_IDS = 64  # a picture with more values is a photo
_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_DEFAULT_SHAPE = (640, 640)  # YOLO's
_ORIENTATION = 274


class _PolygonFiles(Source):
    table_file = staticmethod(table_in_folder)
    _suffix: str

    def __init__(
        self, reading: Reading, truth: Source | None = None, avoid: str | None = None, jobs: int | None = 1
    ) -> None:
        super().__init__(reading)
        if reading.masks is not None:
            raise InputError(
                f"{reading.path}: holds polygons, so it takes no folder of masks; leave that out"
            )
        self._truth, self._has_own_table = truth, False
        self.is_one_image = os.path.isfile(reading.path)
        suffixes = tuple(suffix.lower() for suffix in reading.suffixes)
        self.found = [
            found._replace(name=without_suffix(found.name, suffixes))
            for found in list_files(reading.path, self._suffix, avoid)
            if self._is_image(found)
        ]

    def _is_image(self, found: Found) -> bool:
        raise NotImplementedError

    def table(self, given: Classes | None, wordnet: WordNet) -> Classes | None:
        self._has_own_table = given is not None
        if given is not None and self.reading.uncovered != "void":
            self.background_id = background_for(given)
        return given

    def use_colours(self, given: Any, table: Classes | None, wordnet: WordNet) -> None:
        self.reading = self.reading._replace(names=names_of(table))


def _holds(path: str, suffix: str, is_one: Callable[[str], bool]) -> tuple[list[str], list[str]]:
    """A few of its files that `is_one` recognises, and the maps that lie with them."""
    files, others = first_files(path, suffix)
    filled = (file for file in files if os.path.isfile(file) and os.path.getsize(file))
    return [file for file, _ in zip(filled, range(_LOOKED_AT), strict=False) if is_one(file)], others


@dataclass
class _Shapes(FileItem):
    is_truth: bool = True

    def read(self, shape: Any = None) -> Segmentation:
        path = self.files[0]
        ids, names = maps.read_labelme(path, self.reading.max_pixels)
        uncovered = maps.IGNORED_NAME if self.reading.uncovered == "void" else maps.BACKGROUND_NAME
        return named(path, ids, {0: uncovered} | names, self.reading, self.is_truth)


class LabelmeFiles(_PolygonFiles):
    _suffix = ".json"

    def __init__(
        self, reading: Reading, truth: Source | None = None, avoid: str | None = None, jobs: int | None = 1
    ) -> None:
        super().__init__(reading, truth, avoid, jobs)
        self.found = [found._replace(labels=found.path) for found in self.found]

    @staticmethod
    def accepts(path: str) -> bool:
        """Maps beside the files are read in their place, unless they are the photos."""
        files, others = _holds(path, ".json", maps.is_labelme)
        if not others and not files and os.path.isdir(path):
            return any(map(_is_damaged, first_files(path, ".json")[0][:_LOOKED_AT]))
        return bool(files) and (not others or _has_photo(path, files, others))

    def _is_image(self, found: Found) -> bool:
        return maps.is_labelme(found.path) or _is_damaged(found.path)

    def use_colours(self, given: Any, table: Classes | None, wordnet: WordNet) -> None:
        super().use_colours(given, table, wordnet)
        if table is not None:
            self.found = [found._replace(labels=None) for found in self.found]

    def item(self, found: Found) -> Item:
        return _Shapes(self.reading, (found.path,), self._truth is None)


def _is_damaged(path: str) -> bool:
    """A file that breaks off before its first keys may have been an image's, and is not passed over."""
    try:
        return os.path.getsize(path) < 256 and not Path(path).read_bytes().rstrip().endswith((b"}", b"]"))
    except OSError:
        return True


def _has_photo(path: str, files: list[str], others: list[str]) -> bool:
    """The photos may be of several kinds, of which only some could be maps."""
    stems = {os.path.splitext(other)[0] for other in others}
    paired = (file for file in first_files(path, ".json")[0] if os.path.splitext(file)[0] in stems)
    return _is_photo(next(paired, files[0]), others)


def _is_photo(file: str, others: list[str]) -> bool:
    try:
        photo = maps.photo_of_labelme(file)
    except InputError:
        return False
    if photo not in map(os.path.normpath, others):
        return False
    try:
        return len(maps.present_ids(maps.read_map(photo))) > _MOST_IDS
    except InputError:
        return True


@dataclass
class _Objects(FileItem):
    """Without a file, an image in which nothing was found."""

    is_truth: bool = True
    shape: tuple[int, ...] | None = None

    @property
    def has_size(self) -> bool:  # type: ignore[override]
        return self.shape is not None

    def beside(self, other: Item | None) -> Item:
        if self.is_truth and not (other and other.has_size):
            return replace(self, shape=_shape_of_photo(self.files[0]))
        return self

    def read(self, shape: Any = None) -> Segmentation:
        path, shape = self.files[0] if self.files else "", shape or self.shape or _DEFAULT_SHAPE
        maps.check_size(path, shape, self.reading.max_pixels)
        polygons = maps.read_yolo(path, is_prediction=not self.is_truth) if path else []
        objects = dict(enumerate(polygons, 1))
        categories = {key: polygon.category for key, polygon in objects.items()}
        background = None if self.reading.uncovered == "void" else background_of(self.reading.names)
        return Segmentation(
            maps.draw_yolo(path, polygons, shape) if polygons else np.zeros(shape, np.uint8),
            categories=categories if background is None else categories | {0: background},
            ignore=[0] if background is None else [],
            confidence={key: one.confidence for key, one in objects.items() if one.confidence is not None},
        )


class YoloFiles(_PolygonFiles):
    _suffix = ".txt"
    has_no_background = lists_only_detections = True

    @staticmethod
    def accepts(path: str) -> bool:
        files, others = _holds(path, ".txt", maps.is_yolo)
        return bool(files) and not others

    def _is_image(self, found: Found) -> bool:
        """Lists of classes and of photos lie with the labels, and have no line that begins with a number."""
        if found.loose_name in PROSE:
            return maps.is_yolo(found.path)
        try:
            with open(found.path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(4096)
        except OSError:
            return True
        words = [line.split()[0].strip('"') for line in text.splitlines() if line.strip()]
        is_list = not any(word[:1].isdigit() and "/" not in word for word in words)
        return not (is_list and any(word[:1] != "#" for word in words)) or "\0" in text

    def use_colours(self, given: Any, table: Classes | None, wordnet: WordNet) -> None:
        super().use_colours(given, table, wordnet)
        self.absent = _Objects(self.reading, (), is_truth=False)
        is_borrowed = self._truth and not (self._has_own_table or self._truth.has_no_background)
        if is_borrowed and table and (0 not in table.entries or background_of(self.reading.names) == 0):
            raise InputError(
                f"{self.reading.path}: YOLO's classes count from 0, which is no object in the truth's table; "
                "give `predicted_classes` the model's own, such as its data.yaml"
            )

    def numbers_objects_from_0(self) -> bool:
        files = (found.path for found in self.found[:_LOOKED_AT])
        return any(one.category == 0 for file in files for one in maps.read_yolo(file, is_prediction=True))

    def item(self, found: Found) -> Item:
        return _Objects(self.reading, (found.path,), self._truth is None)


def _shape_of_photo(path: str) -> tuple[int, int]:
    """YOLO keeps a photo under images/ as its polygons lie under labels/, or else beside them."""
    from PIL import Image

    stem = os.path.splitext(os.path.abspath(path))[0]
    above, labels, below = stem.rpartition(f"{os.sep}labels{os.sep}")
    for start in (os.path.join(above + os.sep, "images", below) if labels else stem, stem):
        for photo in (start + case(suffix) for case in (str.lower, str.upper) for suffix in _PHOTO_SUFFIXES):
            if os.path.isfile(photo):
                with maps.decoding(photo, "photo"), Image.open(photo) as image:
                    is_turned = image.format == "JPEG" and image.getexif().get(_ORIENTATION, 1) in (
                        5,
                        6,
                        7,
                        8,
                    )
                    return (image.width, image.height) if is_turned else (image.height, image.width)
    return _DEFAULT_SHAPE
