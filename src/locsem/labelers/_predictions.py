"""The folder that `predict` writes: label maps, their classes, ranked words and overlays."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from locsem._errors import InputError, some
from locsem._files import StrPath, make_folder, read_text, replacing, write_text
from locsem.formats._maps import write_map
from locsem.formats.classes import write_classes
from locsem.jobs._listing import CLASSES_FILE
from locsem.labelers._album import Shot, each_described
from locsem.labelers._base import Labeler, label_regions
from locsem.labelers._workshop import Workshop
from locsem.lexicon._classes import Classes
from locsem.vision._cache import Cache
from locsem.vision._describe import Described, Recipe
from locsem.vision._overlay import draw_overlay
from locsem.vision._photos import read_photo, resize_map

WORDS_FILE = "words.json"
OVERLAYS = "overlays"
_DRAFTS = ".unfinished"
_LISTED_WORDS = 100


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
    folder = Path(out).absolute()
    _check_folder(folder, shots, inputs)
    drafts = folder / _DRAFTS
    shutil.rmtree(drafts, ignore_errors=True)
    make_folder(drafts)
    try:
        write = partial(_write_one, labeler, drafts, overlays)
        with closing(each_described(shots, recipe, cache, workshop, write)) as results:
            words = dict(sorted((shot.name, ranking) for shot, ranking in results))
        lines = (f"{json.dumps(name)}: {json.dumps(_listed(ranking))}" for name, ranking in words.items())
        write_text(folder / WORDS_FILE, "{\n" + ",\n".join(lines) + "\n}\n")
        _move_in(drafts, folder, shots, overlays)
        write_classes(folder / CLASSES_FILE, classes)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    return words


def _check_folder(folder: Path, shots: list[Shot], inputs: Iterable[StrPath | None]) -> None:
    for source in filter(None, inputs):
        if folder.resolve().is_relative_to(Path(source).resolve()):
            raise InputError(
                f"{folder}: is within {source}, where maps would pass for input; name another folder"
            )
    ours = {CLASSES_FILE, WORDS_FILE, *(name for shot in shots for name in _files_of(shot))}
    if not _is_ranking(folder / WORDS_FILE):
        ours.clear()
    present = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    # Maps of other photos would be read with this model's classes, and truth must never be overwritten.
    others = [
        path
        for path in present
        if path.as_posix() not in ours
        and not any(part.startswith(".") for part in path.parts)
        and (path.suffix.lower() in (".png", ".jpg") or path.name in (CLASSES_FILE, WORDS_FILE))
    ]
    if others:
        raise InputError(
            f"{folder}: holds files that are not earlier predictions for these photos "
            f"({some(sorted(others), 3)}); name an empty or new folder"
        )


def _is_ranking(path: Path) -> bool:
    """The user's own keywords may well be called words.json too."""
    try:
        rankings = json.loads(read_text(path)).values()
        return bool(rankings) and all(isinstance(w, float) for ranking in rankings for w in ranking.values())
    except (InputError, ValueError, AttributeError):
        return False


def _files_of(shot: Shot) -> tuple[str, str]:
    return f"{shot.name}.png", f"{OVERLAYS}/{shot.name}.jpg"


def _write_one(
    labeler: Labeler, folder: Path, overlays: bool, shot: Shot, seen: Described
) -> dict[str, float]:
    word_of, ranking = label_regions(labeler, seen.features)
    ids = word_of[seen.regions]
    map_path, overlay_path = (folder / name for name in _files_of(shot))
    make_folder(map_path.parent)
    write_map(map_path, resize_map(ids, seen.photo_shape))
    if overlays:
        make_folder(overlay_path.parent)
        with replacing(overlay_path) as file:
            draw_overlay(read_photo(shot.path), ids, labeler.vocabulary_).save(file, "JPEG", quality=90)
    return ranking


def _listed(ranking: dict[str, float]) -> dict[str, float]:
    return {word: float(f"{weight:.4g}") for word, weight in list(ranking.items())[:_LISTED_WORDS]}


def _move_in(drafts: Path, folder: Path, shots: list[Shot], overlays: bool) -> None:
    try:
        # Without its table, a folder that is left half old and half new cannot be scored by mistake.
        (folder / CLASSES_FILE).unlink(missing_ok=True)
        for shot in shots:
            label_map, overlay = _files_of(shot)
            (folder / overlay).unlink(missing_ok=True)
            for name in (label_map, overlay) if overlays else (label_map,):
                make_folder((folder / name).parent)
                os.replace(drafts / name, folder / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
