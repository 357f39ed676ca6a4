"""The labelers by the names that commands and model files use."""

from collections.abc import Mapping
from typing import Any

from locsem._errors import InputError
from locsem.labelers.methods._base import Labeler, Prior, SeededLabeler
from locsem.labelers.methods._joint import Joint
from locsem.labelers.methods._per_word import CLASSIFIERS, PerWord
from locsem.labelers.methods._pixels import Pixels
from locsem.labelers.methods._spwdd import SPWDD
from locsem.labelers.methods._translation import Correspondence, Dependent
from locsem.labelers.methods._yang import YangASVM, YangMiSVM
from locsem.vision import PIXELS, Recipe

_LABELERS: dict[str, Any] = {
    "prior": Prior,
    "dependent": Dependent,
    "correspondence": Correspondence,
    **dict.fromkeys(CLASSIFIERS, PerWord),
    "spwdd": SPWDD,
    "joint": Joint,
    "pixels": Pixels,
    "yang-asvm": YangASVM,
    "yang-misvm": YangMiSVM,
}
METHODS = tuple(_LABELERS)
_SET_ELSEWHERE = {"classifier", "classifier_params", "n_jobs", "random_state"}

# Where the labelers' own defaults were not the best on the validation photos of MSRC.
_TUNED: dict[tuple[str, str], dict[str, Any]] = {
    ("asvm", "paper"): {"theta": 4.0, "gamma": 0.04},
    ("asvm", "dinov2"): {"theta": 10.0},
    ("misvm", "dinov2"): {"C": 0.0002},
    ("joint", "dinov2"): {"alpha": 5.0, "hidden": 0, "smoothing": 0.8},
}


def default_regions(method: str, features: str) -> str:
    if method == "pixels":
        return PIXELS
    return "superpixels" if (method, features) == ("joint", "dinov2") else "ncut"


def _option_names(method: str) -> tuple[set[str], set[str]]:
    """The labeler's, and its classifier's."""
    own = blank_labeler(method).get_params(deep=False).keys() - _SET_ELSEWHERE
    return own, set(CLASSIFIERS.get(method, ()))


def make_labeler(method: str, recipe: Recipe, options: Mapping[str, Any], seed: int = 0) -> Labeler:
    """`options` are the labeler's parameters, which for one classifier a word include the classifier's."""
    labeler = blank_labeler(method)
    own, theirs = _option_names(method)
    if unknown := [name for name in options if name not in own | theirs]:
        known = ", ".join(sorted(own | theirs)) or "none"
        owners = " or ".join(other for other in METHODS if unknown[0] in set.union(*_option_names(other)))
        hint = f". For {unknown[0]}, give `method` {owners}" if owners else ""
        raise InputError(f"the method {method} has no option {unknown[0]!r}; its options are: {known}{hint}")
    chosen = _TUNED.get((method, recipe.features), {}) | dict(options)
    labeler.set_params(**{name: value for name, value in chosen.items() if name in own})
    if theirs:
        labeler.set_params(classifier_params={name: chosen[name] for name in chosen if name in theirs})
    if isinstance(labeler, SeededLabeler):
        labeler.set_params(random_state=seed)
    labeler.check_options()
    return labeler


def blank_labeler(method: str) -> Labeler:
    if method not in METHODS:
        raise InputError(f"the method is {method!r}; choose one of {', '.join(METHODS)}")
    labeler: Labeler = PerWord(method) if method in CLASSIFIERS else _LABELERS[method]()
    return labeler
