"""The folder that `predict` writes: label maps, their classes, ranked words and overlays."""

import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from locsem._errors import InputError
from locsem._files import StrPath, make_folder, replacing, write_text
from locsem.formats.classes import write_classes
from locsem.formats.maps import write_map
from locsem.jobs import CLASSES_FILE
from locsem.labelers._album import Shot, each_described, full_size_regions
from locsem.labelers._output_folder import WORDS_FILE, OutputFolder, files_of, rankings_text
from locsem.labelers._workshop import Workshop
from locsem.labelers.methods import Labeler, label_regions
from locsem.lexicon import Classes
from locsem.vision import Cache, Described, Recipe, draw_overlay, read_photo

_DRAFTS = ".unfinished"


def write_predictions(
    labeler: Labeler,
    classes: Classes,
    recipe: Recipe,
    shots: list[Shot],
    out: StrPath,
    overlays: bool,
    inputs: Iterable[StrPath | None],
    cache: Cache,
    workshop: Workshop,
) -> dict[str, dict[str, float]]:
    """Earlier predictions in the folder stay until all the new ones are made."""
    folder = OutputFolder(Path(out).absolute(), shots, classes)
    # Each job has drafts of its own, so that two cannot mix their maps.
    drafts = folder.path / _DRAFTS / secrets.token_hex(4)
    try:
        _check_apart(folder.path, shots, inputs)
        folder.check()
        make_folder(folder.path)
        make_folder(drafts)
        write = partial(_write_one, labeler, drafts, overlays)
        with closing(each_described(shots, recipe, cache, workshop, write)) as results:
            words = dict(sorted((shot.name, ranking) for shot, ranking in results))
        write_text(drafts / WORDS_FILE, rankings_text(words))
        write_classes(drafts / CLASSES_FILE, classes)
        folder.take(drafts)
        # With what killed jobs left.
        shutil.rmtree(drafts.parent, ignore_errors=True)
    except OSError as error:
        raise InputError(f"{error.filename or out}: cannot be written: {error.strerror}") from error
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        with suppress(OSError):
            drafts.parent.rmdir()
    return words


def _check_apart(folder: Path, shots: list[Shot], inputs: Iterable[StrPath | None]) -> None:
    real = Path(os.path.realpath(folder))
    for source in filter(None, inputs):
        if real.is_relative_to(os.path.realpath(source)):
            raise InputError(
                f"{folder}: is within {source}, where maps would pass for input; name another folder"
            )
    for path in (path for shot in shots for path in (shot.path, shot.own_map) if path):
        if Path(os.path.realpath(path)).is_relative_to(real):
            raise InputError(f"{folder}: holds the input {path}; name an empty or new folder")


def _write_one(
    labeler: Labeler, folder: Path, overlays: bool, shot: Shot, seen: Described
) -> dict[str, float]:
    word_of, ranking = label_regions(labeler, seen.features)
    ids = word_of[full_size_regions(shot, seen)]
    map_path, overlay_path = (folder / name for name in files_of(shot))
    make_folder(map_path.parent)
    write_map(map_path, ids)
    if overlays:
        make_folder(overlay_path.parent)
        with replacing(overlay_path) as file:
            draw_overlay(read_photo(shot.path), ids, labeler.vocabulary_).save(file, "JPEG", quality=90)
    return ranking
