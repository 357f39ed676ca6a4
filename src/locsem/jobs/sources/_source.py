"""What a job needs of one side, however its files are laid out."""

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError
from locsem.formats.annotations import MasksItem, Uncovered
from locsem.formats.maps import MAX_PIXELS
from locsem.jobs._pairing import Found
from locsem.lexicon import Classes, WordNet
from locsem.records import Segmentation, Settings

_CHUNK_BYTES = 1 << 16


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
    binary: bool = False
    foreground: int | None = None  # the id of a binary mask, if the side's table has but one beside 0
    names: tuple[tuple[int, str], ...] = ()  # of the table's ids, for files that need them
    box_format: str | None = None

    def __repr__(self) -> str:
        """Saved stamps are digests of this text, so a field that they lack shows only when it is set.

        The names are left out, as a job resumes only with the same tables.
        """
        unset = (("palettes", False), ("binary", False), ("foreground", None), ("box_format", None))
        fields = (item for item in self._asdict().items() if item not in unset and item[0] != "names")
        return f"Reading({', '.join(f'{name}={value!r}' for name, value in fields)})"


class Item:
    """One image of one side, small enough to send to another machine. This one abstains everywhere."""

    files: tuple[str, ...] = ()  # that hold this image alone
    plain_map: str | None = None  # a file of ids that needs nothing else, and so may be counted in a batch
    is_panoptic = False  # whether that file may be RGB
    objects: MasksItem | None = None  # in a COCO file, from which several images may be read at once
    has_size = True  # truth without one is read after the prediction, and given its shape

    def beside(self, other: "Item | None") -> "Item":
        """This image as it is to be read with the other side's, whose size or orientation it may take."""
        return self

    def read(self, shape: Any = None) -> Any:
        """Ids, a `Segmentation` or `Instances`. `shape` is the other side's, for files that have none."""
        return Segmentation(np.zeros(shape, np.uint8), ignore=[0])

    def stamp(self) -> list[object]:
        """Changes whenever the image may have, and is quick."""
        try:
            statuses = list(map(os.stat, self.files))
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
        # The change time catches a file that was rewritten with its old date, and the inode tells apart
        # files of one size that were written within one tick of the clock.
        return [(one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in statuses]

    def digest(self) -> list[object]:
        """The same for the same content, wherever and whenever it was written."""
        return list(map(_checksum, self.files))

    def counted(self, ids: Sequence[int], status: object) -> tuple[Segmentation | None, list[object]]:
        """For a `plain_map` that had these ids and this status: what they mean, and the stamp."""
        return None, [status]


class Source(ABC):
    """A layout is made with `Layout(reading, truth, avoid, jobs)`, and sets `found`.

    `truth` is None for the truth itself. `avoid` is the other side's path, which may lie within this one.
    """

    found: list[Found]
    is_one_image = False  # it pairs with another such, whatever their names
    image_ids: Mapping[str, object] = {}  # by full name, where images have ids too. These pair by number
    categories: object = None  # what `table` is made of, to tell whether both sides carry the same
    background_id: int | None = None  # of the pixels that no mask covers
    lists_only_detections = False  # an image that it lacks is one in which nothing was found
    has_no_background = False  # its files number objects alone, from 0
    unmentioned: Collection[str] = ()  # the full names that it knows from the truth alone
    has_masks = True  # or pixels of any kind, and not boxes alone
    notes: Sequence[str] = ()  # what was decided for the user
    absent = Item()  # the prediction for an image that it lacks

    def __init__(
        self, reading: Reading, truth: "Source | None" = None, avoid: str | None = None, jobs: int | None = 1
    ) -> None:
        self.reading = reading

    @staticmethod
    @abstractmethod
    def accepts(path: str) -> bool: ...

    @abstractmethod
    def item(self, found: Found) -> Item: ...

    def table(self, given: Classes | None, wordnet: WordNet) -> Classes | None:
        """The table that it carries, or else the given one."""
        return given

    @staticmethod
    def table_file(path: str) -> str | None:
        """A file of classes that lies with predictions, and holds unless a table is given."""
        return None

    def numbers_objects_from_0(self) -> bool:
        """Whether its first files have an object of class 0, where maps have their background."""
        return False

    def other_table_file(self) -> str | None:
        """One that lies with only some of the images, and may contradict `table_file`."""
        return None

    def use_colours(self, given: Any, table: Classes | None, wordnet: WordNet) -> None:
        """Called once the table is known, for a layout that has colours in place of ids."""
        return

    def check_ids(self, table: Classes, argument: str, lender: "Source | None") -> None:
        """For a layout that knows its ids before any image is read.

        `argument` is what gives the table. `lender` is the truth, where the table is the truth's.
        """
        return

    def prepare(self, settings: Settings, other: "Source | None") -> None:
        """Called before any item is taken, for a layout that need not read all that it holds."""
        return

    def not_images(self, others: Sequence[Found]) -> list[Found]:
        """Those of `found` that hold no image, and that the other side's `others` do not call for."""
        return []


def _checksum(path: str) -> int:
    checksum = 1
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
