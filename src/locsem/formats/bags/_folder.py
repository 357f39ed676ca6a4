"""A folder with a file for each bag."""

import os
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.formats.bags._arrays import READERS, read_array
from locsem.formats.bags._cells import to_ids, to_labels
from locsem.formats.bags._labels import with_labels
from locsem.formats.bags._result import LabelledBags
from locsem.formats.delimited import naming


def read_folder(folder: Path, labels: tuple[Path, str] | None) -> LabelledBags:
    """`labels` is a file and its text. They are matched first, since the bags may take minutes to read."""
    files = _list(folder)
    if not files:
        raise InputError(f"{folder}: holds no {', '.join(READERS)} files; give a file for each bag")
    if labels is None:
        if loose := [file for file in files if file.parent == folder]:
            raise InputError(
                f"{loose[0]}: has no label; give a file of `labels`, or a subfolder for each label"
            )
        ids = _ids(files, [f"{file.parent.name}/{file.stem}" for file in files])
        found = LabelledBags([], to_labels([file.parent.name for file in files]), ids)
    else:
        path, text = labels
        with_suffix = unicodedata.normalize("NFC", files[0].name) in text
        ids = _ids(files, [file.name if with_suffix else file.stem for file in files])
        with naming(path):
            found = with_labels(LabelledBags([], np.empty(0), ids), text)
    return replace(found, bags=_read_all(files))


def _list(folder: Path) -> list[Path]:
    """Its own files, and those of the folders in it."""

    def entries(parent: Path) -> list[Path]:
        try:
            return sorted(path for path in parent.iterdir() if not path.name.startswith((".", "__MACOSX")))
        except OSError as error:
            raise InputError(f"{parent}: cannot be read: {error.strerror}") from error

    paths = [path for entry in entries(folder) for path in (entries(entry) if entry.is_dir() else [entry])]
    for deeper in filter(Path.is_dir, paths):
        if any(path.suffix.lower() in READERS for path in entries(deeper)):
            raise InputError(f"{deeper}: holds bags two folders down; move them up, or give {deeper.parent}")
    return [path for path in paths if path.suffix.lower() in READERS]


def _ids(files: list[Path], names: list[str]) -> NDArray[Any]:
    owners: dict[str, Path] = {}
    for file, name in zip(files, names, strict=True):
        if (first := owners.setdefault(unicodedata.normalize("NFC", name), file)) != file:
            raise InputError(f"{first} and {file} are both the bag {name!r}; keep one file for each bag")
    return to_ids(list(owners))


def _read_all(files: list[Path]) -> list[NDArray[Any]]:
    bags: list[NDArray[Any]] = []
    memory, used = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), 0
    for file in files:
        with naming(file):
            bags.append(x := read_array(file))
            if x.shape[1] != (width := bags[0].shape[1]):
                raise InputError(
                    f"has {x.shape[1]} features, but {files[0].name} has {width}; give each instance a row"
                )
            if (used := used + x.nbytes) > 0.8 * memory:
                raise InputError("brings the bags to four fifths of the memory; keep fewer instances or bags")
    return bags
