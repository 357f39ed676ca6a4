"""Finds the label maps in a folder, at any depth."""

import os
from collections.abc import Iterator

from locsem._errors import InputError
from locsem.analysis import TABLES
from locsem.formats.labels import LABELS_SUFFIX
from locsem.formats.maps import MAP_SUFFIXES
from locsem.jobs._pairing import Found, without_suffix

CLASSES_FILE = "classes.tsv"

_WRITTEN_TABLES = frozenset(f"{name}.csv" for name in TABLES)

# Made by archivers, recycle bins and network drives. Hidden files and folders are skipped too.
_SYSTEM_FOLDERS = frozenset(
    {"__macosx", "@eadir", "$recycle.bin", "system volume information", "__pycache__"}
)


def list_maps(
    root: str, suffixes: tuple[str, ...], skipped: tuple[str, ...], avoid: str | None
) -> list[Found]:
    """`suffixes` are cut from names. Names that end in `skipped` are left out, as is the folder `avoid`."""
    suffixes, skipped = tuple(s.lower() for s in suffixes), tuple(s.lower() for s in skipped)
    if os.path.isfile(root):
        folder, file_name = os.path.split(root)
        stem = os.path.splitext(file_name)[0]
        labels = os.path.join(folder, stem + LABELS_SUFFIX)
        return [Found(without_suffix(stem, suffixes), (), root, labels if os.path.exists(labels) else None)]
    found, passed_over = [], None
    visited = {os.path.realpath(avoid)} - {os.path.realpath(root)} if avoid else set()
    for folder, folders, names in _walk(root, (), visited):
        label_files = {name.lower(): name for name in names if name.lower().endswith(LABELS_SUFFIX)}
        exact = set(names) if label_files else ()
        inside = os.path.join(folder, "")
        tables = {CLASSES_FILE, *(_WRITTEN_TABLES if "per_class.csv" in names else ())}
        for name in names:
            lower = name.lower()
            if not lower.endswith(MAP_SUFFIXES) or lower in label_files or lower in tables:
                continue
            stem, path = name.rpartition(".")[0], inside + name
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
            f"{root}: holds no label maps; they end in {', '.join(MAP_SUFFIXES)} "
            "(JPEG alters ids, and is not read). For COCO or LVIS, give the .json file itself"
        )
    return found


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
            names = sorted((e.name, e.is_dir()) for e in entries if not e.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from error
    yield folder, folders, [name for name, is_folder in names if not is_folder]
    for name, is_folder in names:
        if is_folder and name.lower() not in _SYSTEM_FOLDERS:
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
