"""One image of an annotation file."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from locsem.formats.maps import Ids


class Segments(NamedTuple):
    """Each id in `ids` is either in `categories` or in `void`. Id 0 is for pixels that no mask covers."""

    ids: Ids
    categories: dict[int, int]
    void: tuple[int, ...]
    crowd: tuple[int, ...]
    confidence: dict[int, float] | None


class Segment(NamedTuple):
    category: int
    is_crowd: bool = False
    confidence: float | None = None


class Item(Protocol):
    """All that is needed to read one image, small enough to send to another process."""

    @property
    def stamp(self) -> str:
        """Changes when the image's content does."""

    def read(self) -> Segments: ...


def stamp_of(*content: object) -> str:
    return hashlib.blake2b(ascii(content).encode(), digest_size=10).hexdigest()


def segments_of(ids: Ids, visible: Mapping[int, Segment], background_id: int | None) -> Segments:
    categories = {} if background_id is None else {0: background_id}
    categories |= {number: segment.category for number, segment in visible.items()}
    confidence = {n: segment.confidence for n, segment in visible.items() if segment.confidence is not None}
    return Segments(
        ids,
        categories,
        void=() if 0 in categories else (0,),
        crowd=tuple(number for number, segment in visible.items() if segment.is_crowd),
        confidence=confidence or None,
    )
