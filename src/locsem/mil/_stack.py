"""Bags, checked and stacked into one matrix."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from locsem._errors import InputError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
BagsLike = Iterable[ArrayLike]
Matrices = list[NDArray[Any]]

# Squares of features, and their sums, must stay finite.
MAX_MAGNITUDE = 1e100


@dataclass(frozen=True)
class Stack:
    x: Floats
    starts: Indices  # each bag's first row, then the number of rows

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Indices:
        return np.diff(self.starts)

    def spread(self, by_bag: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_bag, self.sizes)

    def split(self, by_instance: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(by_instance, self.starts[1:-1])

    def highest(self, scores: Floats) -> Floats:
        return np.maximum.reduceat(scores, self.starts[:-1])

    def best_instances(self, scores: Floats) -> Flags:
        """Flags the first instance with the highest score in each bag."""
        tops = np.flatnonzero(scores == self.spread(self.highest(scores)))
        best = np.zeros(len(scores), bool)
        best[tops[np.searchsorted(tops, self.starts[:-1])]] = True
        return best

    def only(self, bags: Flags) -> "Stack":
        return Stack(self.x[self.spread(bags)], np.append(0, np.cumsum(self.sizes[bags])))


def stack_bags(bags: BagsLike, features: int | None = None) -> Stack:
    """A copy of the bags, in double precision."""
    arrays = as_matrices(bags, features)
    stack = Stack(np.concatenate(arrays, dtype=np.float64), first_rows(arrays))
    if not _is_moderate(stack.x):
        check_values(arrays)
    return Stack(np.ascontiguousarray(stack.x), stack.starts)


def first_rows(bags: Matrices) -> Indices:
    return np.cumsum([0, *map(len, bags)], dtype=np.int64)


def as_matrices(bags: BagsLike, features: int | None = None) -> Matrices:
    """Checks shapes, and copies no array. `features` is the count that a fitted model expects."""
    if not isinstance(bags, Iterable) or isinstance(bags, str | dict) or getattr(bags, "ndim", 1) == 2:
        raise InputError(
            "bags must be a list with one (instances, features) array for each bag; "
            "for one matrix with a bag id for each row, call locsem.mil.group_rows first"
        )
    arrays = [_as_matrix(bag, index) for index, bag in enumerate(bags)]
    if not arrays:
        raise InputError("there are no bags; give at least one")
    expected, source = (
        (features, "the model was fitted on") if features else (arrays[0].shape[1], "bag 0 has")
    )
    for index, array in enumerate(arrays):
        if array.shape[1] != expected:
            raise InputError(
                f"bag {index} has {array.shape[1]} features, but {source} {expected}; "
                "give every instance the same features"
            )
    return arrays


def dense(x: Any) -> NDArray[Any]:
    """Masked values become NaN, lest the numbers under the mask be learned from."""
    if np.ma.is_masked(x):
        x = x.astype(np.float64).filled(np.nan)
    return np.asarray(x.toarray() if issparse(x) else x)


def as_given(values: ArrayLike) -> NDArray[Any]:
    """Labels or ids. In a list of text, NumPy would turn a missing one into the word "nan"."""
    if isinstance(values, list | tuple) and any(isinstance(v, float) and math.isnan(v) for v in values):
        return np.array(values, object)
    return np.asarray(values)


def _as_matrix(bag: Any, index: int) -> NDArray[Any]:
    try:
        array = dense(bag)
        if array.dtype.kind not in "biuf":
            array = array.astype(np.float64, casting="safe" if array.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"bag {index} is not a matrix of real numbers: {error}") from error
    if not array.size:
        raise InputError(f"bag {index} is empty (its shape is {array.shape}); leave it out, with its label")
    if array.ndim != 2:
        raise InputError(f"bag {index} has the shape {array.shape}; give it the shape (instances, features)")
    return array


def _is_moderate(x: NDArray[Any]) -> bool:
    return float(x.min()) >= -MAX_MAGNITUDE and float(x.max()) <= MAX_MAGNITUDE


def check_values(bags: Matrices) -> None:
    for index, bag in enumerate(bags):
        if not _is_moderate(bag):
            row, feature = np.argwhere(~(np.abs(bag) <= np.float64(MAX_MAGNITUDE)))[0]
            raise InputError(
                f"bag {index}, instance {row}, feature {feature} is {bag[row, feature]}; "
                f"replace it with a finite number between -{MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}"
            )
