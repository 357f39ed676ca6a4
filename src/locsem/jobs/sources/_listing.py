"""Finds the label maps in a folder, at any depth."""

import os
from collections.abc import Iterator

from locsem._errors import InputError
from locsem.analysis import TABLES
from locsem.formats.labels import LABELS_SUFFIX
from locsem.formats.maps import (
    JPEG_SUFFIXES,
    LABEL_NAMES_FILE,
    MAP_SUFFIXES,
    NIFTI_SUFFIXES,
    READ_ONLY_SUFFIXES,
    TEXT_SUFFIXES,
)
from locsem.jobs._pairing import Found, without_suffix

CLASSES_FILE = "classes.tsv"
PROSE = ("readme", "license", "licence", "labels", "classes", "notes")

_NOT_TEXT = tuple({*MAP_SUFFIXES, *READ_ONLY_SUFFIXES} - {*TEXT_SUFFIXES})
_WRITTEN_TABLES = frozenset(f"{name}.csv" for name in TABLES)

# Made by archivers, recycle bins and network drives. Hidden files and folders are skipped too.
_SYSTEM_FOLDERS = frozenset(
    {"__macosx", "@eadir", "$recycle.bin", "system volume information", "__pycache__"}
)


def list_maps(
    root: str,
    suffixes: tuple[str, ...],
    skipped: tuple[str, ...],
    avoid: str | None,
    more: tuple[str, ...] = (),
) -> list[Found]:
    """`suffixes` are cut from names. Names that end in `skipped` are left out, as is the folder `avoid`.

    Files that end in one of `more` are listed too, where no other map has their name.
    """
    suffixes, skipped = tuple(s.lower() for s in suffixes), tuple(s.lower() for s in skipped)
    if os.path.isfile(root):
        folder, file_name = os.path.split(root)
        stem = _stem(file_name)
        labels = os.path.join(folder, stem + LABELS_SUFFIX)
        return [Found(without_suffix(stem, suffixes), (), root, labels if os.path.exists(labels) else None)]
    found, passed_over, endings = [], None, (*MAP_SUFFIXES, *more)
    for folder, folders, names in _walk(root, (), _avoided(root, avoid)):
        label_files = {name.lower(): name for name in names if name.lower().endswith(LABELS_SUFFIX)}
        exact = set(names) if label_files else ()
        inside = os.path.join(folder, "")
        tables = {CLASSES_FILE, *(_WRITTEN_TABLES if "per_class.csv" in names else ())}
        for name in names:
            lower = name.lower()
            if not lower.endswith(endings) or lower in label_files or lower in tables:
                continue
            stem, path = _stem(name), inside + name
            if stem.lower().endswith(skipped):
                passed_over = path
                continue
            own = stem + LABELS_SUFFIX
            beside = own if own in exact else label_files.get(own.lower())
            found.append(Found(without_suffix(stem, suffixes), folders, path, beside and inside + beside))
    if passed_over and not found:
        raise InputError(
            f"{root}: holds only files that the preset passes over, such as {passed_over}; "
            "give the preset of their ids (`locsem classes` lists them), or name the files as their photos"
        )
    if not found:
        raise InputError(
            f"{root}: holds no label maps; they end in {', '.join(endings)} (JPEG alters ids, and is read "
            "only as masks of one class, with `binary=True`). For COCO or LVIS, give the .json file itself"
        )
    return _one_of_each_name(found, more) if any(one.path.lower().endswith(more) for one in found) else found


def _stem(name: str) -> str:
    return name[:-7] if name.lower().endswith(".nii.gz") else os.path.splitext(name)[0]


def _avoided(root: str, avoid: str | None) -> set[str]:
    return {os.path.realpath(avoid)} - {os.path.realpath(root)} if avoid else set()


def _one_of_each_name(found: list[Found], more: tuple[str, ...]) -> list[Found]:
    """A JPEG or GIF file with a map's name is its photo, and nnU-Net saves scores as .npz beside a volume."""

    def rank(one: Found) -> int:
        kinds = (JPEG_SUFFIXES, ".gif", ".npz" if one.loose_name in volumes else (), NIFTI_SUFFIXES)
        return next(
            (place for place, kind in enumerate(kinds) if one.path.lower().endswith(kind)), len(kinds)
        )

    volumes = {one.loose_name for one in found if one.path.lower().endswith(NIFTI_SUFFIXES)}
    best: dict[str, int] = {}
    for one in found:
        if not one.path.lower().endswith(TEXT_SUFFIXES):
            best[one.loose_name] = max(best.get(one.loose_name, 0), rank(one))
    return [one for one in found if rank(one) >= best.get(one.loose_name, 0)]


def with_label_names(found: list[Found]) -> list[Found]:
    """labelme exports a folder for each image: label.png, the names of its ids, and two pictures."""
    names = {one.folders: one.path for one in found if os.path.basename(one.path).lower() == LABEL_NAMES_FILE}
    exported = {one.folders for one in found if names and one.folders in names and one.loose_name == "label"}
    return [
        one._replace(labels=one.labels or names[one.folders]) if one.folders in exported else one
        for one in found
        if one.folders not in exported or one.loose_name == "label"
    ]


def by_folder(found: Found) -> Found:
    """Such a label.png goes by its folder's name, which labelme may have ended with _json."""
    if found.loose_name != "label" or not found.folders:
        return found
    return found._replace(name=without_suffix(found.folders[-1], ("_json",)), folders=found.folders[:-1])


def list_files(root: str, suffix: str, avoid: str | None) -> list[Found]:
    if os.path.isfile(root):
        return [Found(_stem(os.path.basename(root)), (), root)]
    return [
        Found(_stem(name), folders, os.path.join(folder, name))
        for folder, folders, names in _walk(root, (), _avoided(root, avoid))
        for name in names
        if name.lower().endswith(suffix)
    ]


def first_files(root: str, suffix: str) -> tuple[list[str], list[str]]:
    """The files that end in `suffix`, up to the first folder with maps other than text, and those maps."""
    if not os.path.isdir(root):
        return [root] if os.path.isfile(root) and root.lower().endswith(suffix) else [], []
    files: list[str] = []
    for folder, _, names in _walk(root, (), set()):
        inside = os.path.join(folder, "")
        files += [inside + name for name in names if name.lower().endswith(suffix)]
        if others := [inside + name for name in names if name.lower().endswith(_NOT_TEXT)]:
            return files, others
    return files, []


def _walk(
    folder: str, folders: tuple[str, ...], visited: set[str]
) -> Iterator[tuple[str, tuple[str, ...], list[str]]]:
    # Links to folders are followed, each folder once.
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as entries:
            listed = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
        below = {entry.name for entry in filter(os.DirEntry.is_dir, listed)}
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from error
    yield folder, folders, sorted([entry.name for entry in listed if entry.name not in below])
    for name in sorted(below):
        if name.lower() not in _SYSTEM_FOLDERS:
            yield from _walk(os.path.join(folder, name), (*folders, name), visited)


def table_in_folder(path: str) -> str | None:
    """The classes.tsv in a folder of maps, or beside one map."""
    if not os.path.exists(path):
        return None
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    try:
        names = sorted(name for name in os.listdir(folder or ".") if name.lower() == CLASSES_FILE)
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from error
    return os.path.join(folder, names[0]) if names else None
