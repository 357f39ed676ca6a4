"""Whether the parts of a model's file fit each other. A fault is a ValueError that names it."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from locsem.labelers.methods import CLASSIFIERS, Labeler, Pixels, blank_labeler
from locsem.lexicon import Classes, spelling_of
from locsem.vision import FEATURE_KINDS, OWN_MAPS, PIXELS, REGION_METHODS, Arrays, Recipe

_FEATURE_COUNTS = {"paper": 80, "yang": 33}

# The axes of each array. Those of one name have one length.
_COMMON = {"centre": "features", "spread": "features", "counts": "words"}
_MIXTURE = {
    "priors": "factors",
    "means": "factors features",
    "variances": "factors features",
    "table": "words factors",
    "objective": "steps",
}
_DETECTORS = {
    "squares": "words features",
    "linear": "words features",
    "offset": "words",
    "sigmoid": "words two",
    "vectors": "vectors features",
    "support": "terms",
    "support_starts": "words+1",
    "multipliers": "terms",
    "gammas": "words",
}
_ARRAYS: dict[str, dict[str, str]] = {
    "prior": {},
    "dependent": _MIXTURE,
    "correspondence": _MIXTURE,
    **dict.fromkeys(CLASSIFIERS, _DETECTORS),
    "spwdd": _DETECTORS | {"bags": ""},
    **dict.fromkeys(
        ("yang-asvm", "yang-misvm"),
        _DETECTORS | {"low": "features", "span": "features", "merits": "candidates two"},
    ),
    "joint": {"units": "features+1 hidden", "weights": "inputs words+1", "smoothing": ""},
    "pixels": {"weights": "outputs features+1"},
}
_WHOLE = ("counts", "support", "support_starts", "bags")
_POSITIVE = ("spread", "counts", "priors", "variances", "span")
_NOT_NEGATIVE = ("table", "gammas", "support", "smoothing")


def array_names(content: Any) -> set[str]:
    method = content.get("method") if isinstance(content, dict) else None
    return {*_COMMON, *_ARRAYS.get(str(method), ())}


def stored_labeler(content: dict[str, Any], recipe: Recipe, classes: Classes, state: Arrays) -> Labeler:
    method, words = content["method"], content["vocabulary"]
    labeler = blank_labeler(method)
    _check_parameters(method, labeler, content["parameters"])
    _check_recipe(recipe)
    _require(method != "pixels" or recipe.regions == PIXELS, "its regions are not pixels")
    _check_vocabulary(words, classes)
    _check_arrays(method, recipe.features, len(words), state)
    if isinstance(labeler, Pixels):
        shape = (len(words) + labeler.abstain, len(state["centre"]) + 1)
        _require(state["weights"].shape == shape, "its weights do not fit its words and features")
    labeler.vocabulary_, labeler.state_ = tuple(words), dict(state)
    with np.errstate(all="ignore"):
        weights = labeler.predict_proba([state["centre"] + np.outer([0, 1, -1], state["spread"])])[0]
    _require(np.isfinite(weights).all(), "its numbers are too large to compute with")
    return labeler


def _check_parameters(method: str, labeler: Labeler, stored: dict[str, Any]) -> None:
    wanted = labeler.get_params(deep=False).keys() - {"n_jobs"}
    _require(stored.keys() == wanted, f"its options are not those of {method}")
    if method in CLASSIFIERS:
        _require(stored["classifier"] == method, f"its classifier is not {method}")
        theirs = stored["classifier_params"] or {}
        _require(theirs.keys() <= set(CLASSIFIERS[method]), f"its options are not those of {method}")
    # A model may hold false where it was trained with the number 0.
    numbers = {name: int(v) for name, v in stored.items() if isinstance(v, bool) and name != "abstain"}
    labeler.set_params(**stored | numbers).check_options()


def _check_recipe(recipe: Recipe) -> None:
    _require(recipe.regions in (*REGION_METHODS, OWN_MAPS, PIXELS), f"its regions are {recipe.regions!r:.40}")
    _require(recipe.features in FEATURE_KINDS, f"its features are {recipe.features!r:.40}")
    _require(recipe.fast in (False, recipe.regions == PIXELS), f"fast is {recipe.fast!r:.40}")
    if recipe.features in _FEATURE_COUNTS:
        fits = recipe.backbone is None and recipe.weights is None
    else:
        is_named = isinstance(recipe.backbone, str) and recipe.backbone != ""
        fits = is_named and bool(re.fullmatch("[0-9a-f]{64}", str(recipe.weights)))
    _require(fits, "its backbone does not fit its features")


def _check_vocabulary(words: Any, classes: Classes) -> None:
    is_text = isinstance(words, list) and words and all(isinstance(word, str) and word for word in words)
    _require(is_text and all(a < b for a, b in pairwise(words)), "its vocabulary is no sorted list of words")
    names = {key: spelling_of(name) for key, name in classes.names.items()}
    fits = names == dict(enumerate(map(spelling_of, words), 1)) and len(classes) == len(words)
    _require(fits and classes.ignore == {0}, "its classes do not fit its vocabulary")


def _check_arrays(method: str, features: str, words: int, state: Arrays) -> None:
    sizes = {"words": words, "words+1": words + 1, "two": 2}
    if features in _FEATURE_COUNTS:
        sizes["features"] = _FEATURE_COUNTS[features]
    for name, text in (_COMMON | _ARRAYS[method]).items():
        _require(name in state, f"it lacks the array {name}")
        array, axes = state[name], text.split()
        kind = "i" if name in _WHOLE else "f"
        _require(array.dtype.kind == kind and array.dtype.itemsize in (4, 8), f"{name} holds {array.dtype}")
        shape = tuple(sizes.setdefault(axis, size) for axis, size in zip(axes, array.shape, strict=False))
        _require(array.ndim == len(axes) and array.shape == shape, f"{name} has the shape {array.shape}")
        _require(np.isfinite(array).all(), f"{name} holds a value that is not finite")
        _require(name not in _POSITIVE or (array.size and array.min() > 0), f"{name} is not above zero")
        _require(name not in _NOT_NEGATIVE or (array >= 0).all(), f"{name} is below zero")
    if method == "joint":
        width = sizes["features"] + 1
        fits = (sizes["features+1"], sizes["inputs"]) == (width, width + sizes["hidden"])
        _require(fits, "its weights do not fit its features")
        _require(state["smoothing"] <= 1, "smoothing is above one")
    if "support" in _ARRAYS[method]:
        starts = state["support_starts"]
        in_order = (starts[0], starts[-1]) == (0, sizes["terms"]) and (np.diff(starts) >= 0).all()
        _require(in_order and (state["support"] < sizes["vectors"]).all(), "its support vectors do not fit")
    if method == "spwdd":
        _require(state["bags"] >= state["counts"].max(), "a word has more photos than there were")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
