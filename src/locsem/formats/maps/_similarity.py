"""A matrix of how alike each pair of classes is."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.delimited import lines_of, naming, read_document, rows_of, separator_of

_LAYOUT = "give a row and a column for each class, in the order of their ids and without names"


def read_similarity(path: StrPath) -> NDArray[Any]:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".npy", ".mat"):
        return _from_text(path)
    try:
        if suffix == ".npy":
            return np.asarray(np.load(path, allow_pickle=False))
        from scipy.io import loadmat

        arrays = [value for value in loadmat(os.fspath(path)).values() if isinstance(value, np.ndarray)]
    except Exception as error:  # the two readers raise many kinds
        raise InputError(f"{path}: cannot be read as a {suffix} file of numbers ({error})") from error
    square = [
        array for array in arrays if array.dtype.kind in "fiu" and array.shape[0] == array.shape[-1] > 1
    ]
    if len(square) != 1:
        raise InputError(f"{path}: holds {len(square)} square matrices; save the similarity alone")
    return square[0]


def _from_text(path: StrPath) -> NDArray[Any]:
    text = read_document(path)
    with naming(path):
        lines = [(number, line.strip(" \t,;")) for number, line in lines_of(text)]
        rows = list(rows_of(lines, separator_of(lines)))
    # Headings are not skipped as a title is, since they may give the classes in another order.
    while rows and len(rows[0][1]) != len(rows[-1][1]) and math.isnan(_number(rows[0][1][0])):
        del rows[0]
    if not rows:
        raise InputError(f"{path}: is empty; {_LAYOUT}")
    for number, cells in rows:
        if wrong := [cell for cell in cells if not 0 <= _number(cell) <= 1]:
            raise InputError(f"{path}, line {number}: {wrong[0][:30]!r} is no number from 0 to 1; {_LAYOUT}")
    for number, cells in rows:
        if len(cells) != len(rows):
            raise InputError(f"{path}, line {number}: has {len(cells)} values in {len(rows)} rows; {_LAYOUT}")
    return np.array([list(map(_number, cells)) for _, cells in rows])


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
