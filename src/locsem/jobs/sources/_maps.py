"""A folder of label maps, or a single map."""

import filecmp
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from locsem._errors import InputError
from locsem.formats.labels import read_labels
from locsem.formats.maps import TEXT_SUFFIXES, is_black_and_white, read_map
from locsem.jobs._pairing import Found
from locsem.jobs._tables import colour_rows
from locsem.jobs.sources._listing import CLASSES_FILE, list_maps, table_in_folder
from locsem.jobs.sources._source import Item, Reading, Source
from locsem.lexicon import Classes, WordNet, foreground_id
from locsem.records import Segmentation

_PROSE = ("readme", "license", "licence", "labels", "classes", "notes")
_CHUNK_BYTES = 1 << 16


@dataclass
class _Map(Item):
    reading: Reading
    files: tuple[str, ...]  # the map, and then its own labels
    plain_map: str | None = None

    def read(self, shape: Any = None) -> Any:
        (path, *labels), how = self.files, self.reading
        colours = {(red, green, blue): key for red, green, blue, key in how.colours} or None
        ids = read_map(
            path, colours=colours, max_pixels=how.max_pixels, variable=how.variable, palettes=how.palettes
        )
        return Segmentation(ids, read_labels(labels[0]), ignore=how.ignore) if labels else ids

    def stamp(self) -> object:
        try:
            statuses = list(map(os.stat, self.files))
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
        # The change time catches a file that was rewritten with its old date, and the inode tells apart
        # files of one size that were written within one tick of the clock.
        return [(one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in statuses]

    def digest(self) -> object:
        return list(map(_checksum, self.files))


class MapFiles(Source):
    table_file = staticmethod(table_in_folder)

    def __init__(self, reading: Reading, truth: Source | None = None, avoid: str | None = None) -> None:
        super().__init__(reading)
        path = reading.path
        if not os.path.exists(path):
            raise InputError(
                f"{path}: does not exist; give a folder of label maps, one map or an annotation file"
            )
        if reading.masks is not None:
            raise InputError(f"{path}: is no annotation file, so it takes no folder of masks; leave that out")
        self.found = list_maps(path, reading.suffixes, reading.skipped, avoid)
        self.is_one_image = os.path.isfile(path)

    @staticmethod
    def accepts(path: str) -> bool:
        return True

    def item(self, found: Found) -> Item:
        if found.labels:
            return _Map(self.reading, (found.path, found.labels))
        return _Map(self.reading, (found.path,), None if self.reading.palettes else found.path)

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

    def not_images(self, others: Sequence[Found]) -> list[Found]:
        """Read-me files and lists. Text files that were meant as matrices are left to fail as damaged."""
        texts = [found for found in self.found if found.path.lower().endswith(TEXT_SUFFIXES)]
        if not texts or self.is_one_image:
            return []
        uses = Counter((found.loose_name, found.folders) for found in self.found)
        partners = {found.loose_name for found in others}.difference(_PROSE)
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


def _checksum(path: str) -> int:
    checksum = 1
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
