"""Which photo a name in a file of keywords means."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

from locsem._errors import InputError, some

Entry = tuple[str, list[str]]  # a photo's name as written, and cells with its keywords

NAME_HEADINGS = re.compile(r"(source)?(image|img|photo|picture|file)?(file)?(name|id|path)?s?")
EXTENSION = re.compile(r"\.(jpe?g|jfif|png|bmp|gif|tiff?|webp|avif|p[pg]m|hei[cf])$", re.IGNORECASE)
INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")  # left by pasting, or by joining files

_NUMBER = re.compile(r"([0-9]{1,30})(?:\.0+)?")


class PhotoNames:
    """Extensions, letter case and the zeros that a spreadsheet drops may differ; folders must agree."""

    def __init__(self, photos: Iterable[str]) -> None:
        self.photos = dict.fromkeys(photos)
        self._by_ending: dict[tuple[Hashable, ...], list[str]] = {}
        self._by_path: dict[tuple[Hashable, ...], list[str]] = {}
        self._longest: dict[str, tuple[tuple[Hashable, ...], str]] = {}
        for photo in self.photos:
            parts = _parts(photo)
            self._by_path.setdefault(parts, []).append(photo)
            for start in range(len(parts)):
                self._by_ending.setdefault(parts[start:], []).append(photo)

    def candidates(self, written: str) -> list[str]:
        stem = _stem(written)
        for name in (stem, written):
            if name in self.photos:
                return [name]
        parts = _parts(stem)
        longer = (self._by_path.get(parts[start:]) for start in range(1, len(parts)))
        return self._by_path.get(parts) or self._by_ending.get(parts) or next(filter(None, longer), [])

    def find(self, written: str) -> str | None:
        found = self.candidates(written)
        if len(found) > 1:
            raise InputError(f"{written!r} could be any of {some(found, 3)}; write it as one of those")
        if not found:
            return None
        # train/1.jpg, test/1.jpg and 01.jpg are three photos, even where only one of them is here.
        last = re.split(r"[/\\]", _stem(written))[-1]
        parts = (last if last.isdecimal() else "", *_parts(written)[-2::-1])
        earlier, other = self._longest.get(found[0], ((), ""))
        if parts[: len(earlier)] != earlier[: len(parts)]:
            raise InputError(
                f"{written!r} and {other!r} could both be the photo {found[0]!r}; "
                "keep only its rows, or give the folder above the photos"
            )
        if len(parts) > len(earlier):
            self._longest[found[0]] = parts, written
        return found[0]


def _stem(written: str) -> str:
    return EXTENSION.sub("", INVISIBLE.sub("", written).strip())


def _parts(name: str) -> tuple[Hashable, ...]:
    # macOS stores accents apart from their letters.
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name.strip()).casefold())
    return tuple(int(n[1]) if (n := _NUMBER.fullmatch(part)) else part for part in parts if part.strip("."))
