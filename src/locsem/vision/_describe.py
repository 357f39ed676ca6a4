"""From a photo's file to its regions and their features, through the cache."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem.vision import _dinov2
from locsem.vision._cache import Arrays, Cache, hash_arrays, hash_file
from locsem.vision._networks import quick_type
from locsem.vision._paper_features import paper_features
from locsem.vision._photos import BadPhoto, Photo, fitted, read_photo, resize_map, resize_photo, working_shape
from locsem.vision._recipe import PIXELS, Recipe
from locsem.vision._regions import Regions, make_regions
from locsem.vision._yang_features import yang_features

MAX_REGIONS = 4096
_PIXELS_A_PATCH = 10  # along a side of the copy in which edges are found

# Part of every cache key. Stored models rely on these computations, so a changed one needs a new name.
_REVISION = 1


class Described(NamedTuple):
    """`regions` is numbered from 1, in the order of `features`, and may be smaller than the photo.

    Where pixels are labelled, it has one cell for each patch, and `photo` is a small copy to find edges in.
    """

    regions: Regions
    features: NDArray[np.float32] | NDArray[np.float16]
    photo_shape: tuple[int, int]
    photo: Photo | None = None


def describe(path: Path, recipe: Recipe, store: Cache, own_map: NDArray[Any] | None = None) -> Described:
    """Every id in `own_map` is a region, even one that is too thin to show at the working size."""
    content = _hash_photo(path)
    photo = cache(partial(read_photo, path))
    small = cache(lambda: resize_photo(photo(), working_shape(photo().shape)))

    def cut() -> Arrays:
        regions = make_regions(small(), recipe.regions)
        return {"regions": regions.astype(np.uint16), "photo_shape": np.array(photo().shape[:2])}

    def features_of(regions: Regions) -> NDArray[np.float32]:
        if recipe.backbone is None:
            key = (recipe.features, _REVISION, content, hash_arrays(regions))
            compute = yang_features if recipe.features == "yang" else paper_features
            return store.fetch(key, lambda: {"features": compute(small(), regions)})["features"]
        return _dinov2.pool_patches(patches(), regions)

    def patches() -> NDArray[np.float16]:
        key = [
            "dinov2",
            _REVISION,
            content,
            recipe.weights,
            *([_dinov2.FAST_SIDE, quick_type()] if recipe.fast else []),
        ]
        compute = partial(_dinov2.patch_features, backbone=str(recipe.backbone), fast=recipe.fast)
        return store.fetch(key, lambda: {"patches": compute(photo())})["patches"]

    if recipe.regions == PIXELS:
        height, width, _ = (found := patches()).shape
        cells = np.arange(1, height * width + 1, dtype=np.int32).reshape(height, width)
        copy = resize_photo(photo(), fitted(photo().shape, _PIXELS_A_PATCH * max(height, width)))
        return Described(cells, found.reshape(cells.size, -1), photo().shape[:2], copy)

    if own_map is None:
        made = store.fetch(("regions", _REVISION, content, recipe.regions), cut)
        regions, (height, width) = made["regions"].astype(np.int32), made["photo_shape"].tolist()
        return Described(regions, features_of(regions), (height, width))

    if own_map.shape != (shape := photo().shape[:2]):
        raise BadPhoto(
            f"{path}: has height and width {shape} once upright, but its region map has {own_map.shape}; "
            "make them the same size"
        )
    regions = number_regions(own_map)
    if regions.max() > MAX_REGIONS:
        raise BadPhoto(
            f"{path}: its map has {regions.max()} regions; the limit is {MAX_REGIONS}, so join some"
        )
    rows: dict[int, NDArray[np.float32]] = {}
    for view in _small_views(regions):
        rows = dict(zip(np.unique(view).tolist(), features_of(number_regions(view)), strict=True)) | rows
    features = np.array([rows[number] for number in sorted(rows)])
    return Described(resize_map(regions, working_shape(regions.shape)), features, own_map.shape)


def number_regions(ids: NDArray[Any]) -> Regions:
    """From 1, in the order of the ids."""
    return np.searchsorted(np.unique(ids), ids, side="right").astype(np.int32)


def hash_pixels(path: Path, store: Cache) -> str:
    """The same for one picture under any name, in any lossless format and with any metadata."""

    def compute() -> Arrays:
        return {"digest": np.frombuffer(bytes.fromhex(hash_arrays(read_photo(path))), np.uint8)}

    return store.fetch(("pixels", _REVISION, _hash_photo(path)), compute)["digest"].tobytes().hex()


def _hash_photo(path: Path) -> str:
    try:
        return hash_file(path)
    except OSError as error:
        raise BadPhoto(f"{path}: cannot be read: {error.strerror}") from error


def _small_views(regions: Regions) -> Iterator[Regions]:
    """The map at the working size, then copies with lost regions drawn in, until each has shown."""
    small = resize_map(regions, working_shape(regions.shape))
    yield small
    (height, width), is_lost = small.shape, np.ones(regions.max() + 1, np.bool_)
    is_lost[small] = False
    y, x = np.nonzero(is_lost[regions])
    while len(y):
        view = small.copy()
        view[y * height // regions.shape[0], x * width // regions.shape[1]] = regions[y, x]
        yield view
        is_lost[view] = False
        left = is_lost[regions[y, x]]
        y, x = y[left], x[left]
