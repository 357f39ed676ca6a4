"""The photos of a job, with their keywords and any region maps of the user's."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from locsem._arguments import check_count
from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.keywords import Keywords, keywords_from_mapping, read_keywords
from locsem.formats.maps import read_map
from locsem.jobs import Found, list_maps, pair_up
from locsem.labelers._runner import Runner
from locsem.lexicon import spelling_of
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
Use = Callable[["PhotoFile", Described], Output]
KeywordSource = StrPath | Mapping[str, Iterable[str]]


class PhotoFile(NamedTuple):
    name: str
    path: Path
    own_map: str | None = None
    only: tuple[int, ...] | None = None  # the places in a vocabulary of the words that it may get

    def found(self) -> Found:
        *folders, name = self.name.split("/")
        return Found(name, tuple(folders), str(self.path))


def list_photo_files(photos: StrPath) -> list[PhotoFile]:
    # Workers on a cluster have working folders of their own.
    return [PhotoFile(name, path.absolute()) for name, path in list_photos(photos, thorough=True).items()]


def with_maps(files: list[PhotoFile], maps: StrPath | None) -> list[PhotoFile]:
    if maps is None:
        return files
    offered = list_maps(os.path.abspath(maps), (), (), None)
    pairs = pair_up([photo.found() for photo in files], offered, by_number=False)
    if lacking := [photo.name for number, photo in enumerate(files) if number not in pairs]:
        raise InputError(f"{maps}: has no region map for {some(lacking, 3)}; name each map as its photo")
    return [photo._replace(own_map=offered[pairs[number]].path) for number, photo in enumerate(files)]


def keywords_of(files: list[PhotoFile], source: KeywordSource) -> Keywords:
    names = [photo.name for photo in files]
    return (
        keywords_from_mapping(source, names) if isinstance(source, Mapping) else read_keywords(source, names)
    )


def training_words(files: list[PhotoFile], source: KeywordSource, min_count: int) -> Keywords:
    """Only words seen in `min_count` photos, and only the photos that then have any."""
    words, notes = keywords_of(files, source)
    counts = Counter(word for listed in words.values() for word in listed)
    if check_count("min_count", min_count) > max(counts.values()):
        raise InputError(
            f"no word is in {min_count} photos (the commonest is in {max(counts.values())}); "
            "lower `min_count`, or add photos"
        )
    if rare := sorted(word for word, count in counts.items() if count < min_count):
        notes.append(f"Words in fewer than {min_count} photos, dropped: {len(rare)} ({some(rare, 200)})")
    kept = {name: [word for word in listed if counts[word] >= min_count] for name, listed in words.items()}
    if bare := [photo.name for photo in files if not kept.get(photo.name)]:
        notes.append(f"Photos with no keyword to learn from, left out: {len(bare)} ({some(bare, 3)})")
    return Keywords({name: listed for name, listed in kept.items() if listed}, notes)


def with_keywords(
    files: list[PhotoFile], source: KeywordSource, vocabulary: Sequence[str]
) -> tuple[list[PhotoFile], list[str]]:
    """The photos, each held to its own keywords, and notes on what could not be used."""
    words, notes = keywords_of(files, source)
    places = {spelling_of(word): place for place, word in enumerate(vocabulary)}
    own = {
        photo.name: sorted(
            places[word] for word in places.keys() & map(spelling_of, words.get(photo.name, ()))
        )
        for photo in files
    }
    unknown = sorted(
        {word for listed in words.values() for word in listed if spelling_of(word) not in places}
    )
    if not any(own.values()):
        raise InputError(
            f"`only_keywords` has none of the model's words: it has {some(unknown, 3) or 'no words'}, "
            f"and the model {some(vocabulary, 3)}; give keywords like those that it was trained on"
        )
    if unknown:
        notes.append(
            f"Keywords that the model has not learned, left out: {len(unknown)} ({some(unknown, 200)})"
        )
    if bare := [name for name, listed in own.items() if not listed]:
        notes.append(
            f"Photos with no keyword that the model has, given no word: {len(bare)} ({some(bare, 3)})"
        )
    return [photo._replace(only=tuple(own[photo.name])) for photo in files], notes


def describe_photos(
    files: list[PhotoFile], recipe: Recipe, cache: Cache, runner: Runner, use: Use[Output]
) -> dict[PhotoFile, Output]:
    """What `use` makes of each photo, in the order in which they finish. Bad photos are named together."""
    with closing(runner.map("Photos", partial(_use, recipe, cache, use), files, len(files))) as results:
        outputs = dict(results)
    if faults := sorted(str(output) for output in outputs.values() if isinstance(output, BadPhoto)):
        raise InputError(*faults[:20], *[f"and {len(faults) - 20} more"] * (len(faults) > 20))
    return outputs


def full_size_regions(photo: PhotoFile, regions: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """A map of the user's is read again, as its small copy has lost the fine edges."""
    if photo.own_map is None or regions.shape == shape:
        return resize_map(regions, shape)
    return number_regions(read_map(photo.own_map))


def _use(recipe: Recipe, cache: Cache, use: Use[Any], photo: PhotoFile) -> tuple[PhotoFile, Any]:
    try:
        own_map = None if photo.own_map is None else read_map(photo.own_map)
        return photo, use(photo, describe(photo.path, recipe, cache, own_map))
    except BadPhoto as error:
        # A new one, as the traceback would keep the photo's pixels.
        return photo, BadPhoto(error)
