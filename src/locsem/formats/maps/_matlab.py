"""MATLAB files: a plain matrix, or the layouts of BSDS, Pascal Context, SBD and MSRC."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.maps._checks import as_ids, check_size, decoding, whole_numbers
from locsem.formats.maps._matlab_checks import check_variables

# What benchmarks call the map, beside such things as boundaries.
_USUAL_NAMES = ("Segmentation", "LabelMap", "newseg", "S")


def read_matlab(path: StrPath, max_pixels: int, variable: str | None) -> NDArray[Any]:
    from scipy.io import matlab

    with decoding(path, "MATLAB file"), open(path, "rb") as file:
        generation = matlab.matfile_version(file)[0]
        if generation == 2:
            raise InputError(f"{path}: is a MATLAB 7.3 file; save it again with save(..., '-v7')")
        if generation == 1:
            check_variables(path, file, max_pixels)
        else:
            for _, shape, _ in matlab.whosmat(file):
                check_size(path, shape, max_pixels)
        contents = matlab.loadmat(file)
        arrays = {
            name: array
            for top, value in contents.items()
            if not top.startswith("__")
            for name, array in _arrays(top, value)
        }
    name = _choose(path, arrays, variable)
    values = whole_numbers(f"{path}, variable {name}", arrays[name])
    if name == "newseg" and "newlabels" in arrays and variable is None:
        return _classes_of_regions(path, values, arrays["newlabels"])
    return values


def _arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The numeric arrays within a variable, each under the name by which MATLAB would reach it."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names:
        for number, record in enumerate(value.ravel("F"), 1):
            owner = f"{name}({number})" if value.size > 1 else name
            for field in value.dtype.names:
                yield from _arrays(f"{owner}.{field}", record[field])
    elif value.dtype.kind == "O":
        for number, cell in enumerate(value.ravel("F"), 1):
            yield from _arrays(f"{name}{{{number}}}", cell)
    elif value.dtype.kind in "biuf" and value.size:
        yield name, value


def _choose(path: StrPath, arrays: dict[str, NDArray[Any]], variable: str | None) -> str:
    if not arrays:
        raise InputError(f"{path}: holds no full matrix of numbers; save the map as one")
    if variable in arrays:
        return variable
    names = list(arrays)
    if variable is not None:
        part = re.compile(rf"(^|[.{{(]){re.escape(variable)}($|[.{{}}()])")
        names = [name for name in names if part.search(name)]
    if not names:
        raise InputError(
            f"{path}: has no variable {variable!r}; choose one of {some(arrays, 8)} with `variable`"
        )
    names = [name for name in names if max(arrays[name].shape) < arrays[name].size] or names
    names = [name for name in names if name.rpartition(".")[2] in _USUAL_NAMES] or names
    if len(names) > 1:
        raise InputError(
            f"{path}: holds {len(names)} matrices: {some(names, 3)}; "
            f"choose one, such as with `variable='{names[0]}'`"
        )
    return names[0]


def _classes_of_regions(path: StrPath, regions: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """MSRC numbers its regions from 1 and lists their classes. One more region is void, class 0."""
    classes = as_ids(path, whole_numbers(f"{path}, variable newlabels", labels)).ravel()
    if regions.min() < 0 or regions.max() > len(classes) + 1:
        raise InputError(
            f"{path}: newseg has regions {regions.min()} to {regions.max()}, but newlabels has "
            f'{len(classes)} classes; give each region a class, or read the regions with `variable="newseg"`'
        )
    found: NDArray[Any] = np.pad(classes, 1)[regions]
    return found
