"""Grouping and expanding rows of arrays, the two steps that every measure is made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem.lexicon import Ragged

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One number for each pair of numbers below 2**31, which sorts as the pairs do."""
    return first.astype(np.int64) << 32 | second


def group_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs of numbers from 0, in rising order as two columns, and which one each row is."""
    # Sorting is the slow way, and most rows need none: they have few possible pairs, or are in order.
    columns = int(second.max(initial=0)) + 1
    possible = (int(first.max(initial=0)) + 1) * columns
    keys = first.astype(np.int64) * columns + second
    if possible <= 8 * len(keys):
        is_used = np.zeros(possible, bool)
        is_used[keys] = True
        distinct = np.flatnonzero(is_used)
        numbers = np.empty(possible, np.intp)
        numbers[distinct] = np.arange(len(distinct))
        groups = numbers[keys]
    elif (steps := np.diff(keys, prepend=-1)).min(initial=0) >= 0:
        is_new = steps > 0
        distinct, groups = keys[is_new], np.cumsum(is_new) - 1
    else:
        distinct, groups = np.unique(keys, return_inverse=True)
    return *np.divmod(distinct, columns), groups


def totals(groups: Ints, values: NDArray[Any], count: int) -> Floats:
    """Each group's sum, added in the order of the rows. Pixel counts stay exact up to 2**53."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def ratio(above: NDArray[Any], below: NDArray[Any], empty: float = 0.0) -> Floats:
    quotient: Floats = np.divide(above, below, out=np.full(np.shape(below), empty), where=below != 0)
    return quotient


def starts_of(groups: Ints, count: int) -> NDArray[np.int64]:
    """Where each group begins once the rows are sorted by group."""
    return np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))], dtype=np.int64)


def expand(ragged: Ragged, rows: Ints) -> tuple[Ints, Ints]:
    """Every value of these rows: its row's position in `rows`, and its position in `ragged.values`."""
    firsts = ragged.starts[rows]
    lengths = ragged.starts[rows + 1] - firsts
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (firsts - np.cumsum(lengths) + lengths)[owners]


def find_in_rows(ragged: Ragged, rows: Ints, values: Ints) -> tuple[Flags, Ints]:
    """Whether each value is in its row and, where it is, its position in `ragged.values`."""
    if not len(ragged.values):
        return np.zeros(len(rows), bool), np.zeros(len(rows), np.int64)
    keys, wanted = pair_keys(ragged.owners(), ragged.values), pair_keys(rows, values)
    order = np.argsort(keys)
    places = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return keys[places] == wanted, places


def mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else float("nan")


def same_array(one: NDArray[Any] | None, other: NDArray[Any] | None) -> bool:
    return one is other if one is None or other is None else np.array_equal(one, other)
