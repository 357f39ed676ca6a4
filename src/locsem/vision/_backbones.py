"""A backbone's folder is stored in a model by its name alone, and found again by the hash of its weights."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from locsem._errors import InputError
from locsem.vision._cache import Cache
from locsem.vision._describe import Recipe

# No name on the Hub starts so.
_FOLDER = "./"


def without_path(recipe: Recipe) -> Recipe:
    if recipe.backbone and os.path.isabs(recipe.backbone):
        return replace(recipe, backbone=_FOLDER + Path(recipe.backbone).name)
    return recipe


def remember_backbone(recipe: Recipe, cache: Cache) -> None:
    if recipe.backbone and os.path.isabs(recipe.backbone):
        cache.put(("backbones", recipe.weights), {"path": np.frombuffer(os.fsencode(recipe.backbone), "u1")})


def find_backbone(recipe: Recipe, cache: Cache, beside: Path) -> str | None:
    """Looks where the cache last saw the weights, in `beside`, and in the working folder."""
    if not recipe.backbone or not recipe.backbone.startswith(_FOLDER):
        return recipe.backbone
    name, noted = recipe.backbone.removeprefix(_FOLDER), cache.get(("backbones", recipe.weights))
    places = [*([os.fsdecode(noted["path"].tobytes())] if noted else []), str(beside / name), name]
    for place in filter(os.path.isdir, places):
        with suppress(InputError):
            if Recipe.of(recipe.regions, recipe.features, place).weights == recipe.weights:
                return place
    raise InputError(
        f"the model was trained on the backbone in a folder called {name}, which is not beside it; "
        "say where it is with --backbone"
    )
