"""The truth images that a split list names."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from numbers import Integral

from locsem._arguments import require
from locsem._errors import InputError, some
from locsem._files import check_path, read_text
from locsem.formats.maps import MAP_SUFFIXES, READ_ONLY_SUFFIXES
from locsem.jobs._pairing import (
    Found,
    lie_apart,
    loose,
    names_repeat,
    shared_endings,
    telling_folders,
    without_suffix,
)
from locsem.jobs.sources import Source
from locsem.lexicon import PRESETS

_EXTENSIONS = (*MAP_SUFFIXES, *READ_ONLY_SUFFIXES, ".jpg", ".jpeg", ".webp", ".ppm", ".xml", ".json")
_COMMENT = re.compile(r"\s#")
_AFTER_EXTENSION = re.compile(r"(?<=\.[A-Za-z]{3}) +|(?<=\.[A-Za-z]{4}) +")
# A name, and then VOC's flag for a class, a path, or the name again.
_TWO_COLUMNS = re.compile(r"(\S+) +(-?[01]|[^\s/]*/\S+|\1)")
_HEADER = re.compile(r"(?:image|img|photo|mask|label|file|path|name|id|s|[\W_])+", re.IGNORECASE)


def read_list(images: object) -> tuple[str, list[str]]:
    """What messages call the list, and its lines."""
    if isinstance(images, str | os.PathLike):
        check_path("images", images)
        title, lines = os.fspath(images), [line.strip() for line in read_text(images).splitlines()]
        lines = [line for line in lines if line.strip(",; \t") and not line.startswith("#")]
    else:
        items = list(images) if isinstance(images, Iterable) and not isinstance(images, bytes) else [None]
        are_names = all(isinstance(item, str | os.PathLike | Integral) for item in items)
        require("images", images, are_names, "a file that lists images, or their names")
        title, lines = "images", [str(item) for item in items]
    if not lines:
        raise InputError(f"{title}: lists no images; give one name on each line")
    return title, lines


def listed_positions(title: str, lines: Sequence[str], truth: Sequence[Found], source: Source) -> set[int]:
    rows = [[_as_found(cell) for cell in _cells(line)] for line in lines]
    # The last is the line's first column.
    index = _Index(truth, source, [row[-1] for row in rows])
    chosen, lacking = set(), []
    for number, (line, row) in enumerate(zip(lines, rows, strict=True)):
        positions = next(filter(None, map(index.find, row)), [])
        if len(positions) > 1:
            raise InputError(
                f"{title}: {line!r:.200} may be any of {some((truth[i].path for i in positions), 3)}; "
                "write its folder before its name"
            )
        chosen.update(positions)
        if not positions and (number or len(lines) == 1 or not _HEADER.fullmatch(line)):
            lacking.append(line)
    if lacking:
        raise InputError(
            f"{title}: lists images that the truth lacks: {some((f'{line!r:.200}' for line in lacking), 3)}; "
            f"{source.reading.path} has {some((found.name for found in truth), 3)}. Check the list"
        )
    return chosen


def _cells(line: str) -> list[str]:
    """What may name the image: the whole line, as names hold spaces; a later path; the first column."""
    text = _COMMENT.split(line, maxsplit=1)[0].strip()
    cells = re.split("[\t,;]", text)
    if len(cells) == 1:
        cells = _AFTER_EXTENSION.split(text)
    if len(cells) == 1 and (pair := _TWO_COLUMNS.fullmatch(text)):
        cells = list(pair.groups())
    first, *later = (cell.strip(" \"'") for cell in cells)
    paths = [cell for cell in later if "/" in cell or cell.lower().endswith(_EXTENSIONS)]
    return [first] if first == line else [line, *paths, first]


def _as_found(cell: str) -> Found:
    *folders, name = re.split(r"[/\\]", cell)
    name = re.sub(r"(?i)(?<=\.nii)\.gz$", "", name)
    return Found(
        name.rpartition(".")[0] if name.lower().endswith(_EXTENSIONS) else name, tuple(folders), name
    )


class _Index:
    def __init__(self, truth: Sequence[Found], source: Source, listed: Sequence[Found]) -> None:
        self._truth = truth
        self._telling = telling_folders(truth) | telling_folders(listed) if names_repeat(truth) else set()
        known = [suffix for preset in PRESETS.values() for suffix in (*preset.suffixes, *preset.skipped)]
        shared = [ending for side in (truth, listed) if len(side) > 1 for ending in shared_endings(side)]
        self._endings = tuple(sorted({ending.lower() for ending in (*known, *shared)}, key=len, reverse=True))
        self._positions: dict[Hashable, list[int]] = {}
        for position, found in enumerate(truth):
            keys = [("name", found.loose_name), *self._looser_keys(found)]
            if source.image_ids:
                keys.append(("id", str(source.image_ids[found.full_name])))
            for key in keys:
                self._positions.setdefault(key, []).append(position)

    def find(self, listed: Found) -> list[int]:
        exact = [("name", loose(listed.path)), ("name", listed.loose_name), ("id", listed.path)]
        for key in (*exact, *self._looser_keys(listed)):
            positions = [
                i
                for i in self._positions.get(key, ())
                if not lie_apart(self._truth[i], listed, self._telling)
            ]
            if positions:
                folders = set(listed.loose_folders)
                shared = [len(folders.intersection(self._truth[i].loose_folders)) for i in positions]
                most = max(shared)
                return [i for i, count in zip(positions, shared, strict=True) if count == most]
        return []

    def _looser_keys(self, found: Found) -> Iterator[tuple[str, Hashable]]:
        yield "number", found.number
        yield "stem", loose(without_suffix(found.name, self._endings))
