"""Reads pairs of files into records, in a thread or on another machine."""

import math
import os
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import takewhile
from typing import Any

from locsem._errors import InputError
from locsem._ext import png_pairs
from locsem.formats.annotations import stamp_of
from locsem.formats.maps import resize_nearest
from locsem.jobs._plan import Pair, Plan, about_predictions
from locsem.jobs.sources import Item
from locsem.records import Overlap, Record, Segmentation

# Sides within this factor of each other count as alike, and so do two proportions.
_ALIKE = math.log(1.1)


class Worker:
    def __init__(self, plan: Plan, origin: str | None = None) -> None:
        predictions = plan.predictions or plan.truth
        self._setup, self._resize, self._origin = plan.setup, plan.resize, origin
        self._absent = plan.predictions.absent if plan.predictions else Item()
        # A file that is read another way must be scored again, though one that has only moved need not be.
        readings = (source.reading._replace(path="", masks=None) for source in (plan.truth, predictions))
        self._manner = stamp_of(*readings, plan.resize)
        self._max_pixels = plan.truth.reading.max_pixels
        self._stopped = False

    def __call__(self, pairs: Sequence[Pair]) -> list[tuple[str, Record]]:
        records = list(self._leading_plain_pngs(pairs))
        rest = (pair for pair in pairs[len(records) :] if not self._stopped)
        # Stamped first, so that a file which changes while it is read is read again on resuming.
        records += (self._record(pair, self.stamp(pair), *self.read(pair)) for pair in rest)
        return [(pair.image_id, record) for pair, record in zip(pairs, records, strict=False)]

    def stop(self) -> None:
        self._stopped = True

    def stamp(self, pair: Pair) -> str:
        return stamp_of(self._manner, pair.truth.stamp(), pair.prediction and pair.prediction.stamp())

    def reuse(self, record: Record) -> Record:
        return record._replace(origin=self._origin)

    def read(self, pair: Pair) -> tuple[Any, Any]:
        """The truth and the prediction, each an array or a `Segmentation`, of one shape."""
        theirs = (pair.prediction or self._absent).beside(pair.truth)
        ours = pair.truth.beside(pair.prediction)
        is_first = ours.has_size
        truth = ours.read() if is_first else None
        try:
            prediction = theirs.read(ids_of(truth).shape if is_first else None)
        except InputError as error:
            raise about_predictions(error) from None
        found = ids_of(prediction).shape
        truth = truth if is_first else ours.read(found)
        shape = ids_of(truth).shape
        if found == shape:
            return truth, prediction
        if not self._resize or len(found) != len(shape) or _seems_turned(shape, found):
            raise InputError(
                f"image {pair.image_id!r}: the truth has the shape {shape} and the prediction {found}; "
                f"{_size_fix(shape, found)}{_files(pair)}"
            )
        return truth, _resized(prediction, shape)

    def _leading_plain_pngs(self, pairs: Sequence[Pair]) -> Iterator[Record]:
        """The records of the pairs before the first one that needs the general reader."""
        if self._setup.extras:
            return
        paths, waiting = list(takewhile(bool, map(_plain_paths, pairs))), iter(pairs)
        while paths and not self._stopped and (counted := png_pairs.count_leading(paths, self._max_pixels)):
            del paths[: len(counted)]
            for (table, truth_status, predicted_status), pair in zip(counted, waiting, strict=False):
                stamp = stamp_of(self._manner, [truth_status], [predicted_status])
                yield self._record(pair, stamp, None, None, Overlap._make(table))

    def _record(
        self, pair: Pair, stamp: str, truth: Any, prediction: Any, counted: Overlap | None = None
    ) -> Record:
        try:
            record = self._setup.measure(pair.image_id, truth, prediction, counted)
        except InputError as error:
            raise InputError(f"{error}{_files(pair)}") from None
        return Record(record.overlap, record.truth, record.prediction, record.extras, self._origin, stamp)


def _plain_paths(pair: Pair) -> tuple[bytes, ...]:
    truth, prediction = pair.truth.plain_map, pair.prediction and pair.prediction.plain_map
    return (os.fsencode(truth), os.fsencode(prediction)) if truth and prediction else ()


def ids_of(segmentation: Any) -> Any:
    return segmentation.ids if isinstance(segmentation, Segmentation) else segmentation


def _seems_turned(wanted: tuple[int, ...], found: tuple[int, ...]) -> bool:
    """Whether one is upright and the other on its side, with the same proportions."""
    if len(wanted) != 2 or 0 in (*wanted, *found):
        return False
    ours, theirs = (math.log(height / width) for height, width in (wanted, found))
    return min(abs(ours), abs(theirs)) > _ALIKE > abs(ours + theirs)


def _size_fix(wanted: tuple[int, ...], found: tuple[int, ...]) -> str:
    if len(found) != len(wanted):
        return "save ids, not scores or colours, and bring the prediction to the truth's size"
    if found[::-1] == wanted or _seems_turned(wanted, found):
        return (
            "one of them seems transposed or turned, as by a photo's EXIF tag, so save it the other way round"
        )
    return "pass `resize=True` to bring the prediction to the truth's size"


def _resized(prediction: Any, shape: tuple[int, ...]) -> Any:
    if not isinstance(prediction, Segmentation):
        return resize_nearest(prediction, shape)
    resized = copy(prediction)
    resized.ids = resize_nearest(prediction.ids, shape)
    return resized


def _files(pair: Pair) -> str:
    paths = [path for item in (pair.truth, pair.prediction) if item for path in item.files]
    return f" ({', '.join(paths)})" if paths else ""
