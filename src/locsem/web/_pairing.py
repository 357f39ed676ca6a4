"""Which map belongs to which photo, and how it is read, by the rules of `score`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from locsem._errors import InputError, some
from locsem.formats.maps import Ids, read_map
from locsem.jobs import Files, Found, colour_rows, list_maps, pair_up, without_ending, without_suffix
from locsem.lexicon import Classes, Preset, WordNet
from locsem.web._folders import Folder, Photos

ReadMap = Callable[[Path], Ids]


def map_reader(files: Files, table: Classes | None, wordnet: WordNet) -> ReadMap:
    rows = colour_rows(files.colours, table, wordnet)
    colours = {(red, green, blue): key for red, green, blue, key in rows} or None
    return partial(
        read_map,
        colours=colours,
        max_pixels=files.max_pixels,
        variable=files.variable,
        palettes=files.colours is not None,
    )


def maps_of_photos(
    folder: Folder, photos: Photos, preset: Preset | None = None, *, labelled_only: bool = False
) -> dict[str, Found]:
    """Empty if the folder has no maps at all. A `preset` knows the endings of its benchmark's file names."""
    suffixes, skipped = (preset.suffixes, preset.skipped) if preset else ((), ())
    try:
        listed = list_maps(str(folder.path), suffixes, skipped, None) if folder.path.exists() else []
    except InputError as error:
        if isinstance(error.__cause__, OSError):
            raise
        return {}
    listed = [found for found in listed if folder.owns(found.path) and (found.labels or not labelled_only)]
    # A text file may as well be a note or a caption, so it counts only where no other map does.
    texts = [found for found in listed if found.path.lower().endswith((".txt", ".csv", ".tsv"))]
    others = sorted(set(listed) - set(texts), key=lambda found: found.path)
    maps = _paired(list(photos.names.values()), others, suffixes)
    maps |= _paired([name for name in photos.names.values() if name not in maps], texts, suffixes)
    if others and not maps:
        raise InputError(
            f"{folder.path}: has the maps {some((found.name for found in others), 3)}, and the photos are "
            f"{some(photos.names.values(), 3)}; name each map as its photo, or give another folder"
        )
    return {name: found for name, found in maps.items() if not photos.is_photo(name, found.path)}


def _paired(names: list[str], offered: list[Found], suffixes: tuple[str, ...]) -> dict[str, Found]:
    by_path: dict[str, Found] = {}
    wanted = set(names)
    for found in offered:
        name = "/".join([*found.folders, found.name])
        if name in wanted and by_path.setdefault(name, found) is not found:
            raise InputError(f"{by_path[name].path} and {found.path} are maps of one photo; keep one of them")
    taken = set(by_path.values())
    left = [found for found in offered if found not in taken]
    wanting = [as_found(name, name, suffixes) for name in names if name not in by_path]
    try:
        pairs = pair_up(wanting, left, by_number=False)
        if not pairs and (cut := without_ending(left, wanting)):
            pairs = pair_up(wanting, cut[1], by_number=False)
    except InputError as error:
        raise InputError(str(error).replace(" is the prediction for ", " is the map of ")) from None
    return by_path | {wanting[i].path: left[j] for i, j in pairs.items()}


def as_found(name: str, path: str, suffixes: tuple[str, ...]) -> Found:
    *folders, stem = PurePosixPath(name).parts
    return Found(without_suffix(stem, tuple(suffix.lower() for suffix in suffixes)), tuple(folders), path)
