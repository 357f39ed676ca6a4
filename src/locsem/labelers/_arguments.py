"""Checks of the types that public functions take."""

import os
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from locsem._arguments import require
from locsem._files import check_path
from locsem.lexicon import Classes

_PATHS = ("photos", "out", "path")
_PATHS_OR_NONE = ("maps", "backbone", "text_model", "cache", "data")
_TYPES: dict[str, tuple[Any, str]] = {
    "keywords": (str | os.PathLike | Mapping, "a file, or a dict from photos' names to their words"),
    "only_keywords": (
        str | os.PathLike | Mapping | None,
        "a file, or a dict from photos' names to their words",
    ),
    "classes": (str | os.PathLike | Classes | Mapping | list | tuple | None, "a preset, a file or Classes"),
    "options": (Mapping | None, "a dict of the method's options"),
    **dict.fromkeys(("overlays", "fast"), (int | np.bool_ | None, "True or False")),
    "jobs": (Integral | None, "a whole number, or leave it out"),
    "progress": (Callable, "a function, or leave it out"),
    **dict.fromkeys(("method", "features", "regions"), (str | None, "a name")),
    "split": (str, "a name"),
}


def check_arguments(**arguments: Any) -> None:
    """A name means the same in every function. Names that are not listed here are checked where used."""
    for name, value in arguments.items():
        kind, wanted = _TYPES.get(name, (object, ""))
        require(name, value, isinstance(value, kind), wanted)
        # An empty path for an option is the same as none.
        if name in _PATHS or (name in _PATHS_OR_NONE and value is not None and str(value)):
            check_path(name, value)
