"""From photos and keywords to a model."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath
from locsem._version import __version__
from locsem.jobs import given_table
from locsem.labelers._album import KeywordSource, Shot, each_described, list_shots, training_words, with_maps
from locsem.labelers._arguments import check_arguments
from locsem.labelers._model import Model
from locsem.labelers._word_classes import word_classes
from locsem.labelers._workshop import Checkpoints, Progress, Workshop, silent
from locsem.labelers.methods import DEFAULT_METHOD, Labeler, Singles, default_regions, make_labeler
from locsem.lexicon import BUNDLED_VERSION, load_wordnet
from locsem.mil import check_count
from locsem.vision import OWN_MAPS, Cache, Described, Recipe, hash_arrays, hash_json, remember_backbone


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
    """What `locsem train` does. `keywords` is a file, or a mapping from the photos' names to their words.

    `options` are the method's parameters. The model's `notes` say what was dropped or skipped.
    `progress(stage)` gives a context manager, which yields a function that takes `done` and `total`.
    """
    check_arguments(photos=photos, keywords=keywords, method=method, features=features, regions=regions)
    check_arguments(maps=maps, backbone=backbone, classes=classes, options=options)
    check_arguments(cache=cache, jobs=jobs, progress=progress)
    seed = check_count("seed", seed, 0)
    recipe = choose_recipe(method, features, regions, maps is not None, backbone)
    labeler = make_labeler(method, recipe, options or {}, seed)
    shots = list_shots(photos)
    words, notes = training_words(shots, keywords, min_count)
    table = word_classes(words.values(), given_table(classes, None, load_wordnet(BUNDLED_VERSION), notes))
    shots = with_maps([shot for shot in shots if shot.name in words], maps)

    store, workshop = Cache.at(cache), Workshop(jobs, scheduler, progress)
    bags, word_sets = bags_of(shots, recipe, store, workshop), list(words.values())
    checkpoints = Checkpoints(store, fit_key(labeler, hash_arrays(*bags), word_sets))
    labeler._fit_in(replace(workshop, checkpoints=checkpoints), bags, word_sets)
    checkpoints.clear()
    remember_backbone(recipe, store)
    model = Model(method, labeler, recipe, table)
    model.notes = notes + ["Resumed from an interrupted run"] * checkpoints.resumed
    return model


def choose_recipe(
    method: str, features: str, regions: str | None, has_maps: bool, backbone: str | None
) -> Recipe:
    if regions is not None and has_maps != (regions == OWN_MAPS):
        fix = "with maps of your own, leave it out" if has_maps else "give their folder as maps"
        raise InputError(f"regions is {regions!r}; {fix}")
    return Recipe.of(
        OWN_MAPS if has_maps else regions or default_regions(method, features), features, backbone
    )


def bags_of(shots: list[Shot], recipe: Recipe, cache: Cache, workshop: Workshop) -> list[Singles]:
    with closing(each_described(shots, recipe, cache, workshop, _features)) as results:
        bags = dict(results)
    return [bags[shot] for shot in shots]


def _features(shot: Shot, seen: Described) -> Singles:
    return seen.features


def fit_key(labeler: Labeler, bags_hash: str, word_sets: list[list[str]]) -> list[object]:
    """Everything that a fit depends on."""
    parameters = repr(sorted(labeler.get_params(deep=False).items()))
    return [
        __version__,
        type(labeler).__name__,
        parameters,
        bags_hash,
        hash_json([sorted(s) for s in word_sets]),
    ]
