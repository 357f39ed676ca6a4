"""A trained labeler with the recipe for its regions and features, and its file."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from locsem._archive import check_archive_output, open_archive, write_archive
from locsem._errors import InputError
from locsem._files import StrPath
from locsem.labelers._album import list_shots, with_maps
from locsem.labelers._arguments import check_arguments
from locsem.labelers._model_checks import (
    array_names,
    check_arrays,
    check_parameters,
    check_recipe,
    check_vocabulary,
)
from locsem.labelers._predictions import write_predictions
from locsem.labelers._workshop import Progress, Workshop, silent
from locsem.labelers.methods import Labeler, blank_labeler, commonest_first
from locsem.lexicon import Classes, classes_from_json, classes_to_json
from locsem.vision import OWN_MAPS, Cache, Recipe, find_backbone, remember_backbone, without_path

FORMAT_VERSION = 1
_KIND = "model"


class Model:
    """Made by `train` or `Model.load`. `classes` gives the ids of its label maps; 0 is for no word."""

    __module__ = "locsem.labelers"

    def __init__(self, method: str, labeler: Labeler, recipe: Recipe, classes: Classes) -> None:
        self.method, self.labeler, self.classes = method, labeler, classes
        self._recipe = recipe
        self._folder = Path()  # that its file is in
        self.notes: list[str] = []

    @property
    def regions(self) -> str:
        return self._recipe.regions

    @property
    def features(self) -> str:
        return self._recipe.features

    @property
    def vocabulary(self) -> dict[str, int]:
        """Each word and the number of training photos with it, commonest first."""
        counts = zip(self.labeler.vocabulary_, self.labeler.state_["counts"].tolist(), strict=True)
        return commonest_first(dict(counts))

    def predict(
        self,
        photos: StrPath,
        out: StrPath,
        *,
        overlays: bool = False,
        maps: StrPath | None = None,
        backbone: str | None = None,
        cache: StrPath | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
        progress: Progress = silent,
    ) -> dict[str, dict[str, float]]:
        """What `locsem predict` does. Gives each photo's words and their weights, heaviest first."""
        check_arguments(photos=photos, out=out, overlays=overlays, maps=maps, backbone=backbone)
        check_arguments(cache=cache, jobs=jobs, progress=progress)
        if (maps is None) == (self.regions == OWN_MAPS):
            fix = "give --maps FOLDER" if maps is None else "leave out --maps"
            made_by = "maps of your own" if maps is None else self.regions
            raise InputError(f"the model was trained on regions from {made_by}; {fix}")
        shots, store = with_maps(list_shots(photos), maps), Cache.at(cache)
        recipe = self._with_backbone(backbone or find_backbone(self._recipe, store, self._folder))
        remember_backbone(recipe, store)
        workshop = Workshop(jobs, scheduler, progress)
        return write_predictions(
            self.labeler, self.classes, recipe, shots, out, overlays, [photos, maps], store, workshop
        )

    def _with_backbone(self, backbone: str | None) -> Recipe:
        recipe = Recipe.of(self.regions, self.features, backbone)
        if recipe != replace(self._recipe, backbone=recipe.backbone):
            raise InputError(
                f"the backbone {recipe.backbone} has other files than {self._recipe.backbone} had when the "
                "model was trained; give that one with --backbone, or train again"
            )
        return recipe

    def save(self, path: StrPath) -> None:
        """Replaces an earlier model, and no other file."""
        check_model_output(path)
        parameters = self.labeler.get_params(deep=False)
        content = {
            "method": self.method,
            "parameters": {name: _plain(value) for name, value in parameters.items() if name != "n_jobs"},
            "recipe": asdict(without_path(self._recipe)),
            "vocabulary": self.labeler.vocabulary_,
            "classes": classes_to_json(self.classes),
            "wordnet": self.classes.wordnet.version,
        }
        write_archive(path, _KIND, FORMAT_VERSION, content, self.labeler.state_)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        check_arguments(path=path)
        with open_archive(path, _KIND, FORMAT_VERSION) as archive:
            content, needed = archive.content, array_names(archive.content)
            arrays = {name: archive.array(name) for name in archive.names if name in needed}
        try:
            model = cls._checked(content, arrays)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            fault = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}: is a damaged model ({fault}); train it again") from error
        model._folder = Path(path).absolute().parent
        return model

    @classmethod
    def _checked(cls, content: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Self:
        method, words, recipe = content["method"], content["vocabulary"], Recipe(**content["recipe"])
        labeler, classes = blank_labeler(method), classes_from_json(content["classes"], content["wordnet"])
        check_parameters(method, labeler, content["parameters"])
        check_recipe(recipe)
        check_vocabulary(words, classes)
        check_arrays(method, recipe.features, len(words), arrays)
        labeler.vocabulary_, labeler.state_ = tuple(words), arrays
        with np.errstate(all="ignore"):
            typical = arrays["centre"] + np.outer([0, 1, -1], arrays["spread"])
            if not np.isfinite(labeler.predict_proba([typical])[0]).all():
                raise ValueError("its numbers are too large to compute with")
        return cls(method, labeler, recipe, classes)

    def __repr__(self) -> str:
        return (
            f"<Model {self.method} of {len(self.classes)} words on {self.regions}, {self.features} features>"
        )


def check_model_output(path: StrPath, inputs: Iterable[object] = ()) -> None:
    check_arguments(path=path)
    check_archive_output(path, _KIND, inputs)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value
