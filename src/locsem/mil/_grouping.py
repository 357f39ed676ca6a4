"""Bags from one matrix with a bag id for each row."""

from collections.abc import Hashable
from typing import Any

from numpy.typing import ArrayLike, NDArray

from locsem._errors import InputError
from locsem.formats.bags import bag_labels, rows_by_bag
from locsem.mil._stack import as_given, dense


def group_rows(
    x: Any, bag_ids: ArrayLike, y: ArrayLike | None = None
) -> tuple[list[NDArray[Any]], NDArray[Any] | None, NDArray[Any]]:
    """Make bags of the rows of one matrix.

    Parameters
    ----------
    x : (instances, features) array
    bag_ids, y : a value for each row
        The rows of a bag need not be adjacent. `y`, if given, repeats the bag's label on each of its rows.

    Returns
    -------
    bags, labels, ids
        In order of first appearance. `labels` is None without `y`.

    Examples
    --------
    >>> from locsem.mil import group_rows
    >>> group_rows([[1], [2], [3]], ["a", "b", "a"], [1, 0, 1])[1]
    array([1, 0])
    """
    try:
        matrix = dense(x)
    except (TypeError, ValueError) as error:
        raise InputError(f"x is not a matrix ({error}); give its rows equal lengths") from error
    if matrix.ndim != 2 or not len(matrix):
        raise InputError(f"x has the shape {matrix.shape}; give it one row of features for each instance")
    ids = _one_for_each_row("bag_ids", bag_ids, len(matrix))
    rows = rows_by_bag(ids.tolist())
    labels = None if y is None else bag_labels(_one_for_each_row("y", y, len(matrix)), rows)
    members = list(rows.values())
    return [matrix[bag] for bag in members], labels, ids[[bag[0] for bag in members]]


def _one_for_each_row(name: str, values: ArrayLike, rows: int) -> NDArray[Any]:
    try:
        array = as_given(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a list of single values; give one value a row") from error
    if array.shape not in ((rows,), (rows, 1), (1, rows)):
        raise InputError(f"{name} has the shape {array.shape}, but x has {rows} rows; give one value a row")
    if array.dtype == object and (odd := [value for value in array.flat if not isinstance(value, Hashable)]):
        raise InputError(f"{name} holds {odd[0]!r:.60}; give a number or a text for each row")
    return array.ravel()
