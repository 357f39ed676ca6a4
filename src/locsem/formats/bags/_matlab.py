"""MATLAB files: a matrix of features with a bag id for each row, or a cell array of bags."""

import io
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.formats.bags._result import MAX_VALUES, LabelledBags, from_rows
from locsem.formats.maps import check_variables


def read_matlab(content: bytes, *, labelled: bool) -> LabelledBags:
    from scipy.io import matlab

    try:
        file = io.BytesIO(content)
        if matlab.matfile_version(file)[0] == 1:
            check_variables("", file, MAX_VALUES)
        stored = matlab.loadmat(file)
    except InputError as error:
        raise InputError(f"declares more than {MAX_VALUES:,} values; load it yourself") from error
    except Exception as error:  # SciPy raises a dozen types for damaged files
        raise InputError(f"cannot be read as a MATLAB file ({error}); save it with the option -v7") from error
    variables = {name.casefold(): value for name, value in stored.items() if not name.startswith("__")}
    labels = next((variables[name] for name in ("labels", "targets", "y") if name in variables), None)
    has_bags = "bags" in variables or {"features", "bag_ids"} <= variables.keys()
    if not has_bags or (labels is None and labelled):
        raise InputError(
            f"holds the variables {some(variables) or 'none'}; "
            "give features, bag_ids and labels, or the cell array bags and labels"
        )
    table = _numbers(labels, "labels") if labelled else None
    if "bags" in variables:
        data = _from_cells(variables["bags"], table, variables.get("class_name"))
    else:
        data = _from_rows(_numbers(variables["features"], "features"), variables["bag_ids"], table)
    width = data.bags[0].shape[1]
    for bag, x in zip(data.ids.tolist(), data.bags, strict=True):
        if not x.size:
            raise InputError(f"bag {bag} is empty; leave it out, with its label")
        if x.shape[1] != width:
            raise InputError(f"bag {bag} has {x.shape[1]} features, not {width}; give each instance a row")
        if not np.isfinite(x).all():
            raise InputError(f"bag {bag} holds {x[~np.isfinite(x)][0]}; replace it with a finite number")
    return data


def _numbers(value: Any, name: str) -> NDArray[np.float64]:
    if math.prod(value.shape) > MAX_VALUES:
        raise InputError(f"{name} has the shape {value.shape}; the limit is {MAX_VALUES:,} values")
    if value.dtype.kind not in "biuf" or value.ndim != 2:
        raise InputError(f"{name} is not a matrix of real numbers; store it as one")
    return np.ascontiguousarray(value.toarray() if hasattr(value, "toarray") else value, np.float64)


def _whole(values: NDArray[np.float64], name: str) -> NDArray[np.int64]:
    wrong = ~(np.abs(values) < 2**53) | (values != np.round(values))
    if wrong.any():
        raise InputError(f"{name}({np.argmax(wrong) + 1}) is {values[wrong][0]}; give whole numbers")
    return values.astype(np.int64)


def _from_rows(x: NDArray[np.float64], bag_ids: Any, labels: NDArray[np.float64] | None) -> LabelledBags:
    ids = _whole(_numbers(bag_ids, "bag_ids").ravel(), "bag_ids")
    if len(ids) != len(x) or not len(x):
        raise InputError(f"has {len(x)} rows of features and {len(ids)} bag_ids; give an id for each row")
    if labels is not None and labels.size != len(x):
        raise InputError(f"has {len(x)} rows of features and {labels.size} labels; give a label for each row")
    return from_rows(x, ids, None if labels is None else _whole(labels.ravel(), "labels"))


def _from_cells(cells: Any, labels: NDArray[np.float64] | None, class_names: Any) -> LabelledBags:
    if cells.dtype != object or not cells.size or cells.size != max(cells.shape):
        raise InputError("bags is not a cell array of one row or column; give it a matrix for each bag")
    bags = [_numbers(cell, f"bag {number}") for number, cell in enumerate(cells.ravel(), 1)]
    ids = np.arange(1, len(bags) + 1)
    if labels is None:
        return LabelledBags(bags, np.empty(0), ids)
    if len(bags) not in labels.shape:
        raise InputError(f"has {len(bags)} bags, but labels of the shape {labels.shape}; label each bag")
    y = _whole(labels.T if labels.shape[1] == len(bags) else labels, "labels")
    if y.shape[1] == 1:
        return LabelledBags(bags, y.ravel(), ids)
    if np.abs(y).max() > 1:
        raise InputError(
            f"labels has the shape {labels.shape} and holds {y[np.abs(y) > 1][0]}; "
            "give each bag one label, or a 0 or 1 for each class"
        )
    names = [] if class_names is None else [str(np.squeeze(name)).strip() for name in np.ravel(class_names)]
    if len(names) != y.shape[1]:
        names = [str(number) for number in range(1, y.shape[1] + 1)]
    return LabelledBags(bags, y > 0, ids, tuple(names))
