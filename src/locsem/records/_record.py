"""All that is kept of one image."""

import operator
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.lexicon import Classes, table_difference
from locsem.records._arrays import same_array
from locsem.records._overlap import Extras, Overlap

ImageId = str | int

# Stands for a table's id where no mask lies. Which class that is depends on the table and the whole run.
UNCOVERED = -(2**62)


class Legend(NamedTuple):
    """What the ids of one map mean. `keys`, `confidence` and `weights` have an item for each id."""

    table: Classes | None = None  # None for the data set's table
    keys: tuple[int | None, ...] | None = None  # the table's id, or None if ignored; by default the id itself
    crowd: tuple[int, ...] = ()  # positions among the ids
    confidence: tuple[float | None, ...] | None = None
    weights: NDArray[np.floating[Any]] | None = None  # a column for each id of the table

    def keys_of(self, ids: tuple[int, ...]) -> Sequence[int | None]:
        return ids if self.keys is None else self.keys


PLAIN = Legend()
NO_EXTRAS: Extras = {}


class Record(NamedTuple):
    """`extras` are arrays of numbers by name. Each may differ from image to image in its first axis alone."""

    overlap: Overlap
    truth: Legend = PLAIN
    prediction: Legend = PLAIN
    extras: Extras = NO_EXTRAS
    origin: str | None = None  # JSON that says which files a folder job read, and how
    stamp: str | None = None  # changes when those files do


def as_image_id(value: Any) -> ImageId:
    if type(value) is str:
        return value
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    try:
        return int(operator.index(value))
    except TypeError:
        raise InputError(f"the image id {value!r:.80} is neither text nor a whole number; give one") from None


def image_order(image_id: ImageId) -> tuple[bool, ImageId]:
    return isinstance(image_id, str), image_id


def record_difference(one: Record, other: Record) -> str | None:
    """How the two would score differently, in words. Where they came from does not matter."""
    if one.overlap != other.overlap:
        return "another overlap table"
    for name in sorted(one.extras.keys() & other.extras.keys()):
        if not np.array_equal(one.extras[name], other.extras[name], equal_nan=True):
            return f"other {name.replace('_', ' ')}"
    for side, mine, theirs in (
        ("truth", one.truth, other.truth),
        ("predicted", one.prediction, other.prediction),
    ):
        if mine.table is None or theirs.table is None:
            if mine.table is not theirs.table:
                return f"other {side} labels (only one has a table of its own)"
        elif difference := table_difference(mine.table, theirs.table):
            return f"other {side} labels ({difference})"
        if mine.keys != theirs.keys:
            return f"other {side} categories or ignored ids"
        if mine.crowd != theirs.crowd:
            return f"other {side} crowd ids"
        if mine.confidence != theirs.confidence:
            return f"other {side} confidences"
        if not same_array(mine.weights, theirs.weights):
            return f"other {side} weights"
    return None
