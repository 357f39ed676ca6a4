"""From photos and keywords to a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from locsem._arguments import check_count
from locsem._errors import InputError
from locsem._files import StrPath
from locsem._version import __version__
from locsem.jobs import given_table
from locsem.labelers._arguments import check_arguments
from locsem.labelers._photos import (
    KeywordSource,
    PhotoFile,
    describe_photos,
    list_photo_files,
    training_words,
    with_maps,
)
from locsem.labelers._runner import Checkpoints, Progress, Runner, silent
from locsem.labelers._word_classes import word_classes
from locsem.labelers.methods import DEFAULT_METHOD, Labeler, Singles, default_regions, make_labeler
from locsem.labelers.model import Model
from locsem.lexicon import BUNDLED_VERSION, load_wordnet
from locsem.vision import OWN_MAPS, Cache, Described, Recipe, hash_arrays, hash_json


def train(
    photos: StrPath,
    keywords: KeywordSource,
    method: str = DEFAULT_METHOD,
    *,
    features: str = "paper",
    regions: str | None = None,
    maps: StrPath | None = None,
    backbone: str | None = None,
    classes: Any = None,
    min_count: int = 2,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    cache: StrPath | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Model:
    """Learn to label regions from photos and their keywords, as `locsem train` does.

    Parameters
    ----------
    photos : folder
    keywords : file, or dict from the photos' names to their words
    method, options : str, dict
        A method of `locsem train`, and its parameters.
    features : {"paper", "dinov2"}
    regions : {"ncut", "superpixels", "grid"}, optional
    maps : folder, optional
        Your own regions: a map of ids for each photo.
    backbone : name or folder of a DINOv2 model, optional
    classes : preset, file or Classes, optional
        A keyword that names one of them takes that meaning.
    min_count, seed : int
        Words in fewer than `min_count` photos are dropped.
    cache, jobs, scheduler : optional
        The folder for features and checkpoints, the number of threads, and a Dask cluster.
    progress : function, optional
        `progress(stage)` gives a context manager, which yields a function that takes `done` and `total`.

    Returns
    -------
    Model

    Examples
    --------
    >>> from PIL import Image
    >>> from locsem.labelers import train
    >>> Image.new("RGB", (8, 8), "blue").save("a.png")
    >>> train("a.png", {"a": ["sky"]}, "prior", regions="grid", min_count=1).vocabulary
    {'sky': 1}
    """
    check_arguments(**locals())
    seed = check_count("seed", seed, 0)
    recipe = choose_recipe(method, features, regions, maps is not None, backbone)
    labeler = make_labeler(method, recipe, options or {}, seed)
    files = list_photo_files(photos)
    words, notes = training_words(files, keywords, min_count)
    table = word_classes(words.values(), given_table(classes, None, load_wordnet(BUNDLED_VERSION), notes))
    files = with_maps([photo for photo in files if photo.name in words], maps)

    store, runner = Cache.at(cache), Runner(jobs, scheduler, progress)
    bags, word_sets = bags_of(files, recipe, store, runner), list(words.values())
    checkpoints = Checkpoints(store, fit_key(labeler, hash_arrays(*bags), word_sets))
    labeler.fit_with(replace(runner, checkpoints=checkpoints), bags, word_sets)
    checkpoints.clear()
    recipe.remember_backbone(store)
    model = Model(method, labeler, recipe, table)
    model.notes = notes + ["Resumed from an interrupted run"] * checkpoints.resumed
    return model


def choose_recipe(
    method: str, features: str, regions: str | None, has_maps: bool, backbone: str | None
) -> Recipe:
    if regions is not None and has_maps != (regions == OWN_MAPS):
        fix = "with maps of your own, leave it out" if has_maps else "give their folder as maps"
        raise InputError(f"regions is {regions!r}; {fix}")
    regions = OWN_MAPS if has_maps else regions or default_regions(method, features)
    return Recipe.of(regions, features, backbone)


def bags_of(files: list[PhotoFile], recipe: Recipe, cache: Cache, runner: Runner) -> list[Singles]:
    bags = describe_photos(files, recipe, cache, runner, _features)
    return [bags[photo] for photo in files]


def _features(photo: PhotoFile, seen: Described) -> Singles:
    return seen.features


def fit_key(labeler: Labeler, bags_hash: str, word_sets: list[list[str]]) -> list[object]:
    """Everything that a fit depends on."""
    parameters = repr(sorted(labeler.get_params(deep=False).items()))
    words_hash = hash_json([sorted(words) for words in word_sets])
    return [__version__, type(labeler).__name__, parameters, bags_hash, words_hash]
