"""A trained labeler with the recipe for its regions and features, and its file."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from locsem._archive import check_archive_output, open_archive, write_archive
from locsem._errors import InputError
from locsem._files import StrPath, make_folder, replacing, write_text
from locsem.formats.maps import write_map
from locsem.labelers._arguments import check_arguments
from locsem.labelers._photos import (
    KeywordSource,
    PhotoFile,
    describe_photos,
    full_size_regions,
    list_photo_files,
    with_keywords,
    with_maps,
)
from locsem.labelers._runner import Progress, Runner, silent
from locsem.labelers.methods import Labeler, Pixels, commonest_first
from locsem.labelers.model._checks import array_names, stored_labeler
from locsem.labelers.model._output_folder import WORDS_FILE, OutputFolder, files_of, rankings_text
from locsem.lexicon import Classes, classes_from_json, classes_to_json
from locsem.vision import OWN_MAPS, Cache, Described, Recipe, TextModel, draw_overlay, read_photo

FORMAT_VERSION = 2  # which added the method pixels, and `fast` to the recipe
_KIND = "model"


class Model:
    """A trained labeler with its kind of regions and features. `train` and `Model.load` make one.

    Attributes
    ----------
    method, regions, features : str
    classes : Classes
        The ids of its label maps; 0 is for no word.
    notes : list of str
        What training, or `only_keywords`, dropped or skipped.

    Examples
    --------
    >>> from PIL import Image
    >>> from locsem.labelers import Model, train
    >>> Image.new("RGB", (8, 8), "blue").save("a.png")
    >>> train("a.png", {"a": ["sky"]}, "prior", regions="grid", min_count=1).save("sky.locsem")
    >>> Model.load("sky.locsem").predict("a.png", "predicted")
    {'a': {'sky': 1.0}}
    """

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
        only_keywords: KeywordSource | None = None,
        text_model: str | None = None,
        fast: bool = False,
        maps: StrPath | None = None,
        backbone: str | None = None,
        cache: StrPath | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
        progress: Progress = silent,
    ) -> dict[str, dict[str, float]]:
        """Write label maps, classes.tsv and words.json, as `locsem predict` does.

        Parameters
        ----------
        photos, out : path
            A folder or one photo, and the folder to write.
        overlays : bool
            Also draw the words on the photos.
        only_keywords : file, or dict from the photos' names to their words, optional
            Each photo gets only its own keywords. `notes` gains what could not be used.
        text_model : name or folder of a SigLIP model, optional
            For "pixels": its scores for the words are added, which helps those with few training photos.
        fast, maps, backbone, cache, jobs, scheduler, progress
            As for `train`. `backbone` says where the model's weights are now.

        Returns
        -------
        dict
            Each photo's words and their weights, heaviest first.
        """
        check_arguments(**locals())
        if (maps is None) == (self.regions == OWN_MAPS):
            fix = "give `maps=FOLDER`" if maps is None else "leave out `maps`"
            made_by = "maps of your own" if maps is None else self.regions
            raise InputError(f"the model was trained on regions from {made_by}; {fix}")
        files, store = with_maps(list_photo_files(photos), maps), Cache.at(cache)
        if text_model and not isinstance(self.labeler, Pixels):
            raise InputError(f"`text_model` is for the method pixels, not {self.method}; leave it out")
        if only_keywords is not None:
            files, notes = with_keywords(files, only_keywords, self.labeler.vocabulary_)
            self.notes += [note for note in notes if note not in self.notes]
        backbone = backbone or self._recipe.find_backbone(store, self._folder)
        recipe = Recipe.of(self.regions, self.features, backbone, fast or self._recipe.fast)
        if recipe.weights != self._recipe.weights:
            raise InputError(
                f"the backbone {recipe.backbone} has other files than {self._recipe.backbone} had when the "
                "model was trained; give that one with `backbone`, or train again"
            )
        recipe.remember_backbone(store)
        with OutputFolder(Path(out).absolute(), files, self.classes).drafts([photos, maps]) as drafts:
            text = TextModel(text_model, self.labeler.vocabulary_, store) if text_model else None
            write = partial(_write_one, self.labeler, text, drafts, overlays)
            found = describe_photos(files, recipe, store, Runner(jobs, scheduler, progress), write)
            words = {photo.name: found[photo] for photo in files}
            write_text(drafts / WORDS_FILE, rankings_text(words))
        return words

    def save(self, path: StrPath) -> None:
        """Write the model.

        Parameters
        ----------
        path : file
            An earlier model is replaced, and no other file.
        """
        check_model_output(path)
        parameters = self.labeler.get_params(deep=False)
        content = {
            "method": self.method,
            "parameters": {name: _plain(value) for name, value in parameters.items() if name != "n_jobs"},
            "recipe": asdict(self._recipe.without_path()),
            "vocabulary": self.labeler.vocabulary_,
            "classes": classes_to_json(self.classes),
            "wordnet": self.classes.wordnet.version,
        }
        write_archive(path, _KIND, FORMAT_VERSION, content, self.labeler.state_)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model of this or any earlier release.

        Parameters
        ----------
        path : file

        Returns
        -------
        Model
        """
        check_arguments(path=path)
        with open_archive(path, _KIND, FORMAT_VERSION) as archive:
            content, needed = archive.content, array_names(archive.content)
            arrays = {name: archive.array(name) for name in archive.names if name in needed}
        try:
            recipe = Recipe(**content["recipe"])
            classes = classes_from_json(content["classes"], content["wordnet"])
            model = cls(content["method"], stored_labeler(content, recipe, classes, arrays), recipe, classes)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            fault = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}: is a damaged model ({fault}); train it again") from error
        model._folder = Path(path).absolute().parent
        return model

    def __repr__(self) -> str:
        return (
            f"<Model {self.method} of {len(self.classes)} words on {self.regions}, {self.features} features>"
        )


def check_model_output(path: StrPath, inputs: Iterable[object] = ()) -> None:
    check_arguments(path=path)
    check_archive_output(path, _KIND, inputs)


def _write_one(
    labeler: Labeler, text: TextModel | None, folder: Path, overlays: bool, photo: PhotoFile, seen: Described
) -> dict[str, float]:
    only = None if photo.only is None else np.array(photo.only, np.intp)
    if text and isinstance(labeler, Pixels):
        regions, word_of, ranking = labeler.label(seen, only, text.likeness(photo.path))
    else:
        regions, word_of, ranking = labeler.label(seen, only)
    ids = word_of[full_size_regions(photo, regions, seen.photo_shape)]
    map_path, overlay_path = (folder / name for name in files_of(photo))
    make_folder(map_path.parent)
    write_map(map_path, ids)
    if overlays:
        make_folder(overlay_path.parent)
        with replacing(overlay_path) as file:
            draw_overlay(read_photo(photo.path), ids, labeler.vocabulary_).save(file, "JPEG", quality=90)
    return ranking


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value
