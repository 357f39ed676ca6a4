"""What the readers of bags give, and the grouping of rows that they share."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.formats.bags._cells import is_number, label_key

MAX_VALUES = 2**28  # a sparse matrix is made dense, and a few bytes can declare any shape


@dataclass(frozen=True, eq=False, repr=False)
class LabelledBags:
    """The bags of a file, as `read_bags` returns them.

    Parameters
    ----------
    bags : list of arrays
        An (instances, features) array for each bag.
    y : array
        A label for each bag or, if bags have several, a column of flags for each of `label_names`.
    ids : array
        Each bag's id in the file.
    label_names, feature_names : tuple of str
        The names of the columns of `y` and of the bags, where the file has such columns.

    Examples
    --------
    >>> import numpy as np
    >>> from locsem.formats import LabelledBags
    >>> LabelledBags([np.ones((2, 3)), np.ones((1, 3))], np.array(["owl", "jay"]), np.arange(2)).has("Owl")
    array([ True, False])
    """

    bags: list[NDArray[Any]]
    y: NDArray[Any]
    ids: NDArray[Any]
    label_names: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()

    def has(self, label: object) -> NDArray[np.bool_]:
        """Returns a flag for each bag that carries `label`. Letter case does not count, and 1 is "1"."""
        names = list(self.label_names) or self.y.tolist()
        wanted = label_key(str(label))
        matches = np.array([label_key(str(name)) == wanted for name in names])
        for name in dict.fromkeys(map(str, names)):
            if label_key(name) != wanted and wanted in _labels_within(name):
                raise InputError(
                    f"the label {name!r} may or may not mean {label!r}; spell a label alike everywhere, "
                    "and give each of a bag's labels a cell in a file of `labels`"
                )
        if not matches.any():
            raise InputError(f"no bag has the label {label!r}; give one of {some(dict.fromkeys(names), 20)}")
        return np.asarray(self.y[:, matches].any(axis=1)) if self.label_names else matches

    def __repr__(self) -> str:
        instances, features = sum(map(len, self.bags)), self.bags[0].shape[1]
        return f"<{len(self.bags)} bags of {instances} instances with {features} features>"


def _labels_within(name: str) -> set[str | float]:
    """Of "cat;dog", "['cat']" or "cat.", which would pass for classes of their own."""
    parts = [] if is_number(name) else re.split(r"[;,|]", unicodedata.normalize("NFKC", name))
    return {label_key(part.strip(" '\"[]").rstrip(".")) for part in parts}


def from_rows(x: NDArray[np.float64], ids: NDArray[Any], labels: NDArray[Any] | None) -> LabelledBags:
    rows = rows_by_bag(ids.tolist())
    y = np.empty(0) if labels is None else bag_labels(labels, rows)
    return LabelledBags([x[members] for members in rows.values()], y, ids[[m[0] for m in rows.values()]])


def rows_by_bag(ids: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    rows: dict[Hashable, list[int]] = {}
    for row, bag in enumerate(ids):
        if _is_missing(bag):
            raise InputError(f"row {row} has the bag id {bag}; give every row the id of its bag")
        rows.setdefault(bag, []).append(row)
    return rows


def bag_labels(by_row: NDArray[Any], rows: dict[Hashable, list[int]]) -> NDArray[Any]:
    for bag, members in rows.items():
        labels = list(dict.fromkeys(by_row[members].tolist()))
        if any(map(_is_missing, labels)):
            raise InputError(f"bag {bag!r} has a row without a label; repeat the bag's label on each row")
        if len(labels) > 1:
            raise InputError(
                f"bag {bag!r} has the labels {some(map(repr, labels))}; repeat the bag's label on each row"
            )
    return by_row[[members[0] for members in rows.values()]]


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither true nor false
        return True
