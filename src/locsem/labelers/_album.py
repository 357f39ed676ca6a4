"""The photos of a job, with their keywords and any region maps of the user's."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.keywords import Keywords, keywords_from_mapping, read_keywords
from locsem.formats.maps import read_map
from locsem.jobs import Found, list_maps, pair_up
from locsem.labelers._workshop import Workshop
from locsem.mil import check_count
from locsem.vision import (
    BadPhoto,
    Cache,
    Described,
    Recipe,
    describe,
    list_photos,
    number_regions,
    resize_map,
)

Output = TypeVar("Output")
KeywordSource = StrPath | Mapping[str, Iterable[str]]


class Shot(NamedTuple):
    name: str
    path: Path
    own_map: str | None = None

    def found(self) -> Found:
        *folders, name = self.name.split("/")
        return Found(name, tuple(folders), str(self.path))


def list_shots(photos: StrPath) -> list[Shot]:
    # Workers on a cluster have working folders of their own.
    return [Shot(name, path.absolute()) for name, path in list_photos(photos, thorough=True).items()]


def with_maps(shots: list[Shot], maps: StrPath | None) -> list[Shot]:
    if maps is None:
        return shots
    offered = list_maps(os.path.abspath(maps), (), (), None)
    pairs = pair_up([shot.found() for shot in shots], offered, by_number=False)
    if lacking := [shot.name for number, shot in enumerate(shots) if number not in pairs]:
        raise InputError(f"{maps}: has no region map for {some(lacking, 3)}; name each map as its photo")
    return [shot._replace(own_map=offered[pairs[number]].path) for number, shot in enumerate(shots)]


def keywords_of(shots: list[Shot], source: KeywordSource) -> Keywords:
    names = [shot.name for shot in shots]
    return (
        keywords_from_mapping(source, names) if isinstance(source, Mapping) else read_keywords(source, names)
    )


def training_words(shots: list[Shot], source: KeywordSource, min_count: int) -> Keywords:
    """Only words seen in `min_count` photos, and only the photos that then have any."""
    words, notes = keywords_of(shots, source)
    counts = Counter(word for listed in words.values() for word in listed)
    if check_count("min_count", min_count) > max(counts.values()):
        raise InputError(
            f"no word is in {min_count} photos (the commonest is in {max(counts.values())}); "
            "lower --min-count, or add photos"
        )
    if rare := sorted(word for word, count in counts.items() if count < min_count):
        notes.append(f"Words in fewer than {min_count} photos, dropped: {len(rare)} ({some(rare, 200)})")
    kept = {name: [word for word in listed if counts[word] >= min_count] for name, listed in words.items()}
    if bare := [shot.name for shot in shots if not kept.get(shot.name)]:
        notes.append(f"Photos with no keyword to learn from, left out: {len(bare)} ({some(bare, 3)})")
    return Keywords({name: listed for name, listed in kept.items() if listed}, notes)


def each_described(
    shots: list[Shot],
    recipe: Recipe,
    cache: Cache,
    workshop: Workshop,
    use: Callable[[Shot, Described], Output],
) -> Generator[tuple[Shot, Output], None, None]:
    """What `use` makes of each photo, in any order. Bad photos are named together at the end."""
    faults = []
    with closing(workshop.map("Photos", partial(_use, recipe, cache, use), shots, len(shots))) as results:
        for shot, fault, output in results:
            if fault is None:
                yield shot, output
            else:
                faults.append(fault)
    if faults:
        more = [f"and {len(faults) - 20} more"] if len(faults) > 20 else []
        raise InputError(*sorted(faults)[:20], *more)


def full_size_regions(shot: Shot, seen: Described) -> NDArray[Any]:
    """A map of the user's is read again, as its small copy has lost the fine edges."""
    if shot.own_map is None or seen.regions.shape == seen.photo_shape:
        return resize_map(seen.regions, seen.photo_shape)
    return number_regions(read_map(shot.own_map))


def _use(
    recipe: Recipe, cache: Cache, use: Callable[[Shot, Described], Any], shot: Shot
) -> tuple[Shot, str | None, Any]:
    try:
        own_map = None if shot.own_map is None else read_map(shot.own_map)
        return shot, None, use(shot, describe(shot.path, recipe, cache, own_map))
    except BadPhoto as error:
        return shot, str(error), None
