"""From photos and keywords to a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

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
from locsem.labelers.methods import Labeler, default_regions, make_labeler
from locsem.labelers.model import Model
from locsem.lexicon import BUNDLED_VERSION, load_wordnet
from locsem.vision import (
    OWN_MAPS,
    PIXELS,
    Cache,
    Described,
    Layout,
    Recipe,
    fitted,
    has_deep_extra,
    hash_arrays,
    hash_json,
    resize_photo,
)

_TRAINING_PIXELS = 3  # along a side of a patch
_OWN_FEATURES = {"pixels": "dinov2", "yang-asvm": "yang", "yang-misvm": "yang"}
_WITHOUT_DEEP = (
    "Using joint on the paper's features. The extra deep brings DINOv2, which is about four times as "
    'accurate (mIoU on MSRC): pip install ".[deep]"'
)


def train(
    photos: StrPath,
    keywords: KeywordSource,
    method: str | None = None,
    *,
    features: str | None = None,
    regions: str | None = None,
    maps: StrPath | None = None,
    backbone: str | None = None,
    fast: bool = False,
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
        A method of `locsem train`, and its parameters. By default "pixels" where the extra `deep` is
        installed and the other arguments allow it, else "joint".
    features : {"paper", "yang", "dinov2"}, optional
        By default "paper" for a method that you name, but "dinov2" for "pixels" and "yang" for Yang's;
        else the best that is installed.
    regions : {"ncut", "superpixels", "grid"}, optional
    maps : folder, optional
        Your own regions: a map of ids for each photo.
    backbone : name or folder of a DINOv2 model, optional
    fast : bool
        For "pixels": smaller input and bfloat16, in training and in prediction.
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
    advice = [_WITHOUT_DEEP] * (method is None and features is None and not has_deep_extra())
    if method is None:
        features = features or ("dinov2" if has_deep_extra() or backbone or fast else "paper")
        method = "pixels" if features == "dinov2" and regions is None and maps is None else "joint"
    recipe = choose_recipe(method, features, regions, maps is not None, backbone, fast)
    labeler = make_labeler(method, recipe, options or {}, seed)
    files = list_photo_files(photos)
    words, notes = training_words(files, keywords, min_count)
    table = word_classes(words.values(), given_table(classes, None, load_wordnet(BUNDLED_VERSION), notes))
    files = with_maps([photo for photo in files if photo.name in words], maps)

    store, runner = Cache.at(cache), Runner(jobs, scheduler, progress)
    (bags, layouts), word_sets = bags_of(files, recipe, store, runner), list(words.values())
    checkpoints = Checkpoints(store, fit_key(labeler, hash_arrays(*bags), word_sets))
    labeler.fit_with(replace(runner, checkpoints=checkpoints), bags, word_sets, layouts)
    checkpoints.clear()
    recipe.remember_backbone(store)
    model = Model(method, labeler, recipe, table)
    model.notes = advice + notes + ["Resumed from an interrupted run"] * checkpoints.resumed
    return model


def choose_recipe(
    method: str, features: str | None, regions: str | None, has_maps: bool, backbone: str | None, fast: bool
) -> Recipe:
    features = features or _OWN_FEATURES.get(method, "paper")
    if method == "pixels" and (features != "dinov2" or has_maps or regions not in (None, PIXELS)):
        given = "`features`" if features != "dinov2" else "`maps`" if has_maps else "`regions`"
        raise InputError(f"the method pixels labels pixels by DINOv2; leave out {given}, or choose joint")
    if regions == PIXELS and method not in ("pixels", "prior"):
        raise InputError(f"regions is 'pixels', which {method} does not label; leave it out")
    if regions is not None and has_maps != (regions == OWN_MAPS):
        fix = "with maps of your own, leave it out" if has_maps else "give their folder as maps"
        raise InputError(f"regions is {regions!r}; {fix}")
    regions = OWN_MAPS if has_maps else regions or default_regions(method, features)
    return Recipe.of(regions, features, backbone, fast)


def bags_of(
    files: list[PhotoFile], recipe: Recipe, cache: Cache, runner: Runner
) -> tuple[list[NDArray[Any]], list[Layout]]:
    """There are layouts only where pixels are labelled."""
    found = describe_photos(files, recipe, cache, runner, _bag)
    return [found[photo][0] for photo in files], [layout for photo in files if (layout := found[photo][1])]


def _bag(photo: PhotoFile, seen: Described) -> tuple[NDArray[Any], Layout | None]:
    if seen.photo is None:
        return seen.features, None
    small = resize_photo(seen.photo, fitted(seen.photo.shape, _TRAINING_PIXELS * max(seen.regions.shape)))
    return seen.features, Layout(small, seen.regions.shape)


def fit_key(labeler: Labeler, bags_hash: str, word_sets: list[list[str]]) -> list[object]:
    """Everything that a fit depends on."""
    parameters = repr(sorted(labeler.get_params(deep=False).items()))
    words_hash = hash_json([sorted(words) for words in word_sets])
    return [__version__, type(labeler).__name__, parameters, bags_hash, words_hash]
