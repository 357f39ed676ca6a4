"""Reads pairs of files into records, in a thread or on another machine."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import takewhile
from typing import Any

from locsem._errors import InputError
from locsem._ext import png_pairs
from locsem.formats.annotations import read_together, stamp_of
from locsem.formats.maps import resize_nearest
from locsem.jobs._plan import Pair, Plan, about_predictions
from locsem.jobs.sources import Item
from locsem.records import Instances, Overlap, Record, Segmentation

# Sides within this factor of each other count as alike, and so do two proportions.
_ALIKE = math.log(1.1)
_SAMPLED = 16
_MASKS_TOGETHER = 16  # images whose masks are held at once, and so should fit the processor's cache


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
        together = self._objects_together(pairs)
        # Stamped first, so that a file which changes while it is read is read again on resuming.
        records += (
            together.get(pair.image_id) or self._record(pair, self.stamp(pair), *self.read(pair))
            for pair in pairs[len(records) :]
            if not self._stopped
        )
        return [(pair.image_id, record) for pair, record in zip(pairs, records, strict=False)]

    def stop(self) -> None:
        self._stopped = True

    def stamp(self, pair: Pair) -> str:
        return stamp_of(self._manner, pair.truth.stamp(), pair.prediction and pair.prediction.stamp())

    def reuse(self, record: Record) -> Record:
        return record._replace(origin=self._origin)

    def read(self, pair: Pair) -> tuple[Any, Any]:
        """The truth and the prediction, each ids, a `Segmentation` or `Instances`, of one shape if any."""
        truth, prediction = self.read_as_saved(pair)
        shape, found = shape_of(truth), shape_of(prediction)
        if found == shape or shape is None or found is None:
            return truth, prediction
        if not self._resize or len(found) != len(shape) or _seems_turned(shape, found):
            raise InputError(
                f"image {pair.image_id!r}: the truth has the shape {shape} and the prediction {found}; "
                f"{_size_fix(shape, found)}{_files(pair)}"
            )
        return truth, _resized(prediction, shape)

    def read_as_saved(self, pair: Pair) -> tuple[Any, Any]:
        theirs = (pair.prediction or self._absent).beside(pair.truth)
        ours = pair.truth.beside(pair.prediction)
        is_first = ours.has_size
        truth = ours.read() if is_first else None
        try:
            prediction = theirs.read(shape_of(truth) if is_first else None)
        except InputError as error:
            raise about_predictions(error) from None
        return truth if is_first else ours.read(shape_of(prediction)), prediction

    def _objects_together(self, pairs: Sequence[Pair]) -> dict[str, Record]:
        """The records of usual pairs of objects. Any fault is left for the general reader to name."""
        usual = [
            (pair, ours, theirs)
            for pair in (() if self._setup.extras else pairs)
            if (ours := pair.truth.objects) and len(ours.rows)
            if (theirs := pair.prediction and pair.prediction.objects) and len(theirs.rows)
        ]
        size = _MASKS_TOGETHER if usual and usual[0][2].manner.masks else len(pairs)
        records = {}
        with suppress(InputError):
            for start in takewhile(lambda _: not self._stopped, range(0, len(usual), size)):
                some, truths, predictions = zip(*usual[start : start + size], strict=True)
                made = self._setup.measure_together(read_together(truths), read_together(predictions))
                for pair, record in zip(some, made, strict=True):
                    records[pair.image_id] = self._stamped(record, self.stamp(pair))
        return records

    def _leading_plain_pngs(self, pairs: Sequence[Pair]) -> Iterator[Record]:
        """The records of the pairs before the first one that needs the general reader."""
        paths, waiting = list(takewhile(bool, map(_plain_paths, pairs))), iter(pairs)
        if self._setup.extras or not paths:
            return
        are_panoptic = pairs[0].truth.is_panoptic and (pairs[0].prediction or self._absent).is_panoptic
        while (
            paths
            and not self._stopped
            and (counted := png_pairs.count_leading(paths, self._max_pixels, are_panoptic))
        ):
            del paths[: len(counted)]
            for (table, truth_status, predicted_status), pair in zip(counted, waiting, strict=False):
                overlap = Overlap._make(table)
                truth, ours = pair.truth.counted(overlap.truth_ids, truth_status)
                try:
                    prediction, theirs = (pair.prediction or self._absent).counted(
                        overlap.predicted_ids, predicted_status
                    )
                except InputError as error:
                    raise about_predictions(error) from None
                yield self._record(pair, stamp_of(self._manner, ours, theirs), truth, prediction, overlap)

    def _record(
        self, pair: Pair, stamp: str, truth: Any, prediction: Any, counted: Overlap | None = None
    ) -> Record:
        try:
            record = self._setup.measure(pair.image_id, truth, prediction, counted)
        except InputError as error:
            raise InputError(f"{error}{_files(pair)}") from None
        return self._stamped(record, stamp)

    def _stamped(self, record: Record, stamp: str) -> Record:
        return Record(record.overlap, record.truth, record.prediction, record.extras, self._origin, stamp)


def padding_notes(plan: Plan) -> list[str]:
    """Looks at a few images from all over the job, since a model pads or stretches all alike."""
    worker, ids = Worker(plan), plan.image_ids
    for image_id in ids[:: len(ids) // _SAMPLED + 1]:
        # The job will say what is wrong with an image.
        with suppress(InputError):
            shape, found = map(shape_of, worker.read_as_saved(plan.pair(image_id)))
            if shape and found and len(shape) == len(found) == 2 and _is_stretched(shape, found):
                return [
                    f"Resizing changes the predictions' proportions, as from {found} to {shape} for "
                    f"{image_id!r}. That is right if the model's input was stretched; if it was padded, "
                    "cut the padding off first"
                ]
    return []


def _is_stretched(wanted: tuple[int, ...], found: tuple[int, ...]) -> bool:
    """By more than rounding a side to whole pixels explains."""
    return abs(wanted[0] * found[1] - wanted[1] * found[0]) > max(*wanted, *found)


def _plain_paths(pair: Pair) -> tuple[bytes, ...]:
    truth, prediction = pair.truth.plain_map, pair.prediction and pair.prediction.plain_map
    return (os.fsencode(truth), os.fsencode(prediction)) if truth and prediction else ()


def shape_of(given: Any) -> Any:
    return (given.ids if isinstance(given, Segmentation) else given).shape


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
    if isinstance(prediction, Instances):
        return prediction.resized(shape)
    if not isinstance(prediction, Segmentation):
        return resize_nearest(prediction, shape)
    resized = copy(prediction)
    resized.ids = resize_nearest(prediction.ids, shape)
    return resized


def _files(pair: Pair) -> str:
    paths = [path for item in (pair.truth, pair.prediction) if item for path in item.files]
    return f" ({', '.join(paths)})" if paths else ""
