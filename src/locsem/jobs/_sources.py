"""One side of a job on files: a folder of maps, a single map, or an annotation file."""

import os
import re
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError
from locsem.formats.annotations import Annotations, Item, Role, Segments, Uncovered, open_annotations
from locsem.formats.labels import read_labels
from locsem.formats.maps import MAX_PIXELS, read_map
from locsem.jobs._listing import Found, list_maps
from locsem.records import Segmentation


class Reading(NamedTuple):
    """Where one side's files are and how they are read. Saved runs hold it as JSON."""

    path: str
    masks: str | None = None
    uncovered: Uncovered | None = None
    variable: str | None = None
    max_pixels: int = MAX_PIXELS
    ignore: tuple[int, ...] = ()  # for maps with labels of their own
    suffixes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    colours: tuple[tuple[int, int, int, int], ...] = ()  # red, green, blue and id
    palettes: bool = False  # whether the colours apply to palette files too

    def __repr__(self) -> str:
        """Saved stamps are digests of this text, so a field that they lack shows only when it is set."""
        fields = (item for item in self._asdict().items() if item != ("palettes", False))
        return f"Reading({', '.join(f'{name}={value!r}' for name, value in fields)})"


class MapReader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._colours = {(red, green, blue): key for red, green, blue, key in reading.colours} or None

    def ids(self, path: str) -> Any:
        reading = self._reading
        return read_map(
            path,
            colours=self._colours,
            max_pixels=reading.max_pixels,
            variable=reading.variable,
            palettes=reading.palettes,
        )

    def read(self, item: Found | Item) -> Any:
        """An array of ids, or a `Segmentation`."""
        if not isinstance(item, Found):
            return from_segments(item.read())
        ids = self.ids(item.path)
        return (
            ids
            if item.labels is None
            else Segmentation(ids, read_labels(item.labels), ignore=self._reading.ignore)
        )


def from_segments(found: Segments) -> Segmentation:
    return Segmentation(
        found.ids,
        categories=found.categories,
        ignore=found.void,
        crowd=found.crowd,
        confidence=found.confidence,
    )


def about_predictions(error: InputError) -> InputError:
    """The readers' messages name the truth's flags."""
    return InputError(re.sub(r" --(id-column|masks|variable)\b", r" --predicted-\1", str(error)))


def abstaining(shape: tuple[int, ...]) -> Segmentation:
    return Segmentation(np.zeros(shape, np.uint8), ignore=[0])


def file_stamp(item: Found | Item | None) -> object:
    if not isinstance(item, Found):
        return item and item.stamp
    try:
        # The change time also catches a file that was rewritten with its old date.
        statuses = [os.stat(path) for path in (item.path, item.labels) if path]
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    # The inode tells apart files of one size that were written within one tick of the clock.
    return [(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]


class Source:
    def __init__(
        self, reading: Reading, role: Role, truth: "Source | None" = None, avoid: str | None = None
    ) -> None:
        path = reading.path
        if not os.path.exists(path):
            raise InputError(
                f"{path}: does not exist; give a folder of label maps, one map or an annotation file"
            )
        self.reading = reading
        self.annotations: Annotations | None = None
        if os.path.isfile(path) and path.lower().endswith(".json"):
            self.annotations = open_annotations(
                path,
                role=role,
                uncovered=reading.uncovered,
                masks=reading.masks,
                truth=truth.annotations if truth else None,
                max_pixels=reading.max_pixels,
            )
            parts = ((name, *name.split("/")) for name in self.annotations.names)
            self.found = [Found(stem, tuple(above), f"{path}, image {name}") for name, *above, stem in parts]
        elif reading.masks is not None:
            raise InputError(f"{path}: is no annotation file, so it takes no folder of masks; leave that out")
        else:
            self.found = list_maps(path, reading.suffixes, reading.skipped, avoid)

    @property
    def is_one_map(self) -> bool:
        return self.annotations is None and os.path.isfile(self.reading.path)

    @property
    def lists_only_detections(self) -> bool:
        """In a bare list of results, an image that is not mentioned is one in which nothing was found."""
        annotations = self.annotations
        return annotations is not None and annotations.categories is None and annotations._folder is None

    def item(self, found: Found) -> Found | Item:
        return found if self.annotations is None else self.annotations.item(found.full_name)
