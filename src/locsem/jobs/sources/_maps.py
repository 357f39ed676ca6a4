"""A folder of label maps, or a single map."""

import filecmp
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from locsem._errors import InputError
from locsem.formats.labels import read_labels
from locsem.formats.maps import (
    JPEG_SUFFIXES,
    LABEL_NAMES_FILE,
    NIFTI_SUFFIXES,
    READ_ONLY_SUFFIXES,
    TEXT_SUFFIXES,
    is_black_and_white,
    read_label_names,
    read_map,
)
from locsem.jobs._pairing import Found
from locsem.jobs._tables import colour_rows
from locsem.jobs.sources._listing import (
    CLASSES_FILE,
    PROSE,
    by_folder,
    list_maps,
    table_in_folder,
    with_label_names,
)
from locsem.jobs.sources._names import background_for, background_of, named, names_of
from locsem.jobs.sources._source import Item, Reading, Source
from locsem.lexicon import Classes, WordNet, foreground_id
from locsem.records import Segmentation


@dataclass
class FileItem(Item):
    reading: Reading
    files: tuple[str, ...]


@dataclass
class _Map(FileItem):
    """Its files are the map, and then its own labels."""

    plain_map: str | None = None
    is_truth: bool = True
    like: str | None = None  # the truth's volume

    def beside(self, other: Item | None) -> Item:
        if self.is_truth or not (other and other.files and other.files[0].lower().endswith(NIFTI_SUFFIXES)):
            return self
        return replace(self, like=other.files[0])

    def read(self, shape: Any = None) -> Any:
        (path, *labels), how = self.files, self.reading
        is_exported = bool(labels) and os.path.basename(labels[0]).lower() == LABEL_NAMES_FILE
        colours = {(red, green, blue): key for red, green, blue, key in how.colours} or None
        ids = read_map(
            path,
            colours=colours,
            max_pixels=how.max_pixels,
            variable=how.variable,
            palettes=how.palettes and not is_exported,
            foreground=how.foreground if not labels else None,
            named=(key for key, _ in how.names) if how.names and not labels else None,
            like=self.like,
        )
        if not is_exported:
            return Segmentation(ids, read_labels(labels[0]), ignore=how.ignore) if labels else ids
        return named(labels[0], ids, read_label_names(labels[0]), how, self.is_truth)


class MapFiles(Source):
    table_file = staticmethod(table_in_folder)

    def __init__(
        self, reading: Reading, truth: Source | None = None, avoid: str | None = None, jobs: int | None = 1
    ) -> None:
        super().__init__(reading)
        path = reading.path
        if not os.path.exists(path):
            raise InputError(
                f"{path}: does not exist; give a folder of label maps, one map or an annotation file"
            )
        if reading.masks is not None:
            raise InputError(f"{path}: is no annotation file, so it takes no folder of masks; leave that out")
        more = (*READ_ONLY_SUFFIXES, *(JPEG_SUFFIXES if reading.binary else ()))
        self.found = with_label_names(list_maps(path, reading.suffixes, reading.skipped, avoid, more))
        self.is_one_image, self._truth = os.path.isfile(path), truth
        self._has_own_table = False
        beside = os.path.join(os.path.dirname(path), LABEL_NAMES_FILE)
        if self.is_one_image and self.found[0].loose_name == "label" and os.path.isfile(beside):
            self.found = [self.found[0]._replace(labels=self.found[0].labels or beside)]
        self._is_exported = any(
            one.labels and one.labels.lower().endswith(LABEL_NAMES_FILE) for one in self.found
        )
        is_wanted = self._is_exported or (isinstance(truth, MapFiles) and truth._is_exported)
        if is_wanted and not (truth and any(one.loose_name == "label" for one in truth.found)):
            self.found = list(map(by_folder, self.found))

    @staticmethod
    def accepts(path: str) -> bool:
        return True

    def item(self, found: Found) -> Item:
        reading, is_truth = self.reading, self._truth is None
        if found.labels:
            return _Map(reading, (found.path, found.labels), None, is_truth)
        is_plain = not reading.palettes and reading.foreground is None
        return _Map(reading, (found.path,), found.path if is_plain else None, is_truth)

    def table(self, given: Classes | None, wordnet: WordNet) -> Classes | None:
        self._has_own_table = given is not None
        if given is not None and self._is_exported and all(found.labels for found in self.found):
            self.background_id = background_for(given)
        return given

    def other_table_file(self) -> str | None:
        top, paths = table_in_folder(self.reading.path), {found.folders for found in self.found}
        for folders in sorted({path[:depth] for path in paths for depth in range(1, len(path) + 1)}):
            table = os.path.join(self.reading.path, *folders, CLASSES_FILE)
            if os.path.isfile(table) and not (top and filecmp.cmp(table, top, shallow=False)):
                return table
        return None

    def use_colours(self, given: Any, table: Classes | None, wordnet: WordNet) -> None:
        rows, palettes = colour_rows(given, table, wordnet), given is not None
        key, first = foreground_id(table), self.found[0]
        if not palettes and key is not None and not first.labels and is_black_and_white(first.path):
            has_both = {(0, 0, 0), (255, 255, 255)} <= {row[:3] for row in rows}
            rows, palettes = rows if has_both else (*rows, (0, 0, 0, 0), (255, 255, 255, key)), True
        self.reading = self.reading._replace(colours=rows, palettes=palettes)
        if self.reading.binary and table is not None and len(others := table.entries.keys() - {0}) == 1:
            self.reading = self.reading._replace(foreground=min(others))
        # A GeoTIFF file's no-data value is void unless the table names it.
        if self._is_exported or any(found.path.lower().endswith((".tif", ".tiff")) for found in self.found):
            self.reading = self.reading._replace(names=names_of(table))
        truth = self._truth
        is_added = truth and not truth.categories and truth.background_id == -1 and not first.labels
        if truth and is_added and background_of(names_of(table)) == -1:
            raise InputError(
                f"{truth.reading.path}: its first class has the id 0, which maps use for the background; "
                f"give `predicted_classes` a table of the ids in {self.reading.path}"
            )
        is_borrowed = not (self._has_own_table or first.labels) and background_of(names_of(table)) == 0
        if truth and is_borrowed and truth.numbers_objects_from_0():
            raise InputError(
                f"{truth.reading.path}: has objects of class 0, which the table calls the background; give "
                "`classes` their own table, such as data.yaml, and `predicted_classes` that of the maps"
            )

    def not_images(self, others: Sequence[Found]) -> list[Found]:
        return [*self._prose(others), *self._by_products(others)]

    def _by_products(self, others: Sequence[Found]) -> list[Found]:
        """Among maps of another kind, GIF files and volumes that pair with nothing are no maps of the job."""
        odd = [found for found in self.found if found.path.lower().endswith(READ_ONLY_SUFFIXES)]
        kinds = (*READ_ONLY_SUFFIXES, *TEXT_SUFFIXES, *JPEG_SUFFIXES)
        if not odd or all(found.path.lower().endswith(kinds) for found in self.found):
            return []
        partners = {found.loose_name for found in others}
        if any(found.loose_name in partners for found in odd):
            return []
        return odd

    def _prose(self, others: Sequence[Found]) -> list[Found]:
        """Read-me files and lists. Text files that were meant as matrices are left to fail as damaged."""
        texts = [found for found in self.found if found.path.lower().endswith(TEXT_SUFFIXES)]
        if not texts or self.is_one_image:
            return []
        uses = Counter((found.loose_name, found.folders) for found in self.found)
        partners = {found.loose_name for found in others}.difference(PROSE)
        unread: dict[Found, InputError] = {}
        for found in texts:
            name = found.loose_name
            if uses[name, found.folders] > 1 or not (name in partners or found.labels):
                try:
                    self.item(found._replace(labels=None)).read()
                except InputError as error:
                    unread[found] = InputError(error)
        kinds = {_kind(found) for found in texts if found not in unread}
        skipped = [found for found in unread if _kind(found) not in kinds or _has_words(found)]
        if len(skipped) == len(self.found):
            raise unread[skipped[0]]
        return skipped


def _kind(found: Found) -> tuple[tuple[str, ...], str]:
    return found.folders, os.path.splitext(found.path)[1].lower()


def _has_words(found: Found) -> bool:
    try:
        with open(found.path, "rb") as file:
            start = file.read(4096).decode("latin-1")
    except OSError:
        return False
    return sum(map(str.isalpha, start)) > sum(map(str.isdigit, start)) or "_" in start
