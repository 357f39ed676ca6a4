"""COCO's and LVIS's rules: which predictions count, in what order, and which truth each takes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._ext import matching
from locsem.lexicon import Classes
from locsem.records import IGNORED, Dataset, Flags, Floats, ImageId, Ints, Record, image_order, ratio

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0.0, 1.0, 101)
SIZES = {"all": (0.0, 1e10), "small": (0.0, 32.0**2), "medium": (32.0**2, 96.0**2), "large": (96.0**2, 1e10)}

_EVERY_THRESHOLD = (1 << len(THRESHOLDS)) - 1
_HITS_IN = np.array([bits.bit_count() for bits in range(_EVERY_THRESHOLD + 1)], np.uint8)


class Listed(NamedTuple):
    """One side's objects, image by image."""

    image: NDArray[np.int32]  # a position in the data set
    number: Ints  # the vocabulary's truth entry, or word
    outside: NDArray[np.uint8]  # bit r is set if its size is not in range r
    is_empty: Flags


class RunObjects:
    """All objects of a run. Images come in the order of the annotation file's ids, which breaks ties."""

    def __init__(self, dataset: Dataset) -> None:
        ids = [_file_id(*image) for image in zip(dataset.image_ids, dataset.records, strict=True)]
        self.image_count = len(ids)
        self._positions = np.array(sorted(range(len(ids)), key=lambda i: image_order(ids[i])), np.int32)
        records = [dataset.records[position] for position in self._positions.tolist()]
        self._extras = [record.extras for record in records]
        self._known_lengths: dict[str, Ints] = {}
        self._truth_tables = [record.truth.table for record in records]
        self._entry_numbers = dataset.vocabulary.entry_numbers
        self.truth = self._listed("true", self._truth_tables, self._entry_numbers)
        tables = [record.prediction.table for record in records]
        self.found = self._listed("found", tables, dataset.vocabulary.word_numbers)
        self.crowd, self.scores = self._joined("true_crowds", bool), self._joined("found_scores", np.float64)
        # With all classes as one, pycocotools lists an image's truths by category.
        by_category = np.argsort(self._joined("true_labels", np.int64), kind="stable")
        self.truth_ranks = np.argsort(by_category).astype(np.int32)
        self.pair_ious, pair_counts = self._joined("pair_ious", np.float64), self._lengths("pair_ious")
        self.pair_reached = np.empty(len(self.pair_ious), np.uint16)
        matching.reach(self.pair_ious, THRESHOLDS, self.pair_reached)
        self.pair_truths = self._pair_side("pair_truths", "true_labels", pair_counts)
        self.pair_predictions = self._pair_side("pair_predictions", "found_labels", pair_counts)
        self.is_federated = np.array(["negative" in record.extras for record in dataset.records])
        self.most_found = int(self._lengths("found_labels").max())  # in one image
        self.by_score = _by_falling(self.scores)

    def by_score_and_label(self) -> Ints:
        """With all classes as one, pycocotools breaks the ties within an image by category."""
        is_tied = (self.scores[1:] == self.scores[:-1]) & (self.found.image[1:] == self.found.image[:-1])
        if not is_tied.any():
            return self.by_score
        follows, moved = np.append(False, is_tied), np.arange(len(self.scores), dtype=np.int32)
        tied = np.flatnonzero(follows | np.append(is_tied, False))
        labels = self._joined("found_labels", np.int64)[tied]
        moved[tied] = tied[np.lexsort((labels, np.cumsum(~follows[tied])))]
        return moved.take(self.by_score)

    def frequencies(self) -> Ints:
        """Of each true object's class: 1 for rare, 2 for common, 3 for frequent, and 0 if it is not known."""
        known = [extras.get("true_frequencies") for extras in self._extras]
        frequencies = np.zeros(len(self.crowd), np.uint8)
        is_known = np.repeat([own is not None for own in known], self._lengths("true_labels"))
        frequencies[is_known] = np.concatenate([frequencies[:0], *(own for own in known if own is not None)])
        return frequencies

    def named_entries(self, name: str) -> tuple[Ints, Ints]:
        """The images and the truth entries in LVIS's lists."""
        keys = [extras.get(name, np.zeros(0, np.int64)) for extras in self._extras]
        images = np.repeat(self._positions, list(map(len, keys)))
        return images, _numbers(keys, self._truth_tables, self._entry_numbers)

    def _lengths(self, name: str) -> Ints:
        if name not in self._known_lengths:
            self._known_lengths[name] = np.fromiter(map(len, self._arrays(name)), np.int64)
        return self._known_lengths[name]

    def _joined(self, name: str, dtype: Any) -> NDArray[Any]:
        return np.concatenate(self._arrays(name)).astype(dtype, copy=False)

    def _arrays(self, name: str) -> list[NDArray[Any]]:
        return list(map(itemgetter(name), self._extras))

    def _listed(self, side: str, tables: list[Classes | None], lookups: Mapping[Any, Any]) -> Listed:
        labels = self._arrays(f"{side}_labels")
        images = np.repeat(self._positions, self._lengths(f"{side}_labels"))
        numbers, sizes = _numbers(labels, tables, lookups), self._joined(f"{side}_sizes", np.float64)
        outside = np.zeros(len(sizes), np.uint8)
        for bit, (low, high) in enumerate(SIZES.values()):
            outside |= ((sizes < low) | (sizes > high)).view(np.uint8) << bit
        return Listed(images, numbers, outside, sizes <= 0)

    def _pair_side(self, name: str, objects: str, pair_counts: Ints) -> NDArray[np.int32]:
        counts = self._lengths(objects)
        firsts = np.repeat((np.cumsum(counts) - counts).astype(np.int32), pair_counts)
        firsts += self._joined(name, np.int32)
        return firsts


def _file_id(image_id: ImageId, record: Record) -> ImageId:
    if "file_id" in record.extras:
        return int(record.extras["file_id"][0])
    text = record.extras.get("file_id_text")
    return image_id if text is None else "".join(map(chr, text.tolist()))


def _numbers(keys: Sequence[Ints], tables: list[Classes | None], lookups: Mapping[Any, Any]) -> Ints:
    parts = []
    for table, images in groupby(zip(tables, keys, strict=True), lambda image: image[0]):
        distinct, which = _distinct(np.concatenate([own for _, own in images]))
        lookup = lookups.get(table, {})
        parts.append(np.array([lookup.get(key, IGNORED) for key in distinct.tolist()], np.int32)[which])
    return np.concatenate(parts)


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Values that include these, and the place of each among them. Close keys need no sorting."""
    if len(keys) and int(keys.max()) - int(low := keys.min()) < len(keys):
        return np.arange(low, keys.max() + 1), keys - low
    return np.unique(keys, return_inverse=True)


def _by_falling(scores: Floats) -> NDArray[np.int32]:
    """A stable sort, from NumPy's much faster one of plain numbers: a score's first bits, then its place."""
    keys, last_bits = (0.0 - scores).view(np.int64), (1 << len(scores).bit_length()) - 1
    keys ^= keys >> 63 & np.iinfo(np.int64).max  # floats under zero now rise as integers do
    keys &= ~last_bits
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= last_bits
    ranked = scores.take(keys)
    if (ranked[1:] > ranked[:-1]).any():
        keys = keys.take(np.argsort(-ranked, kind="stable"))
    return keys.astype(np.int32)


class Marks(NamedTuple):
    """For one range of sizes. Bit t of a prediction stands for threshold t."""

    hits: NDArray[np.uint16]
    excused: NDArray[np.uint16]  # neither right nor wrong
    counted: Flags  # the truths to be found


class Ranking:
    """The predictions that count, by class and then by falling score. Class `count` is no class."""

    def __init__(
        self,
        objects: RunObjects,
        true_classes: Ints,
        classes: Ints,
        count: int,
        order: Ints,
        *,
        not_exhaustive: Flags | None = None,
        moves_ties: bool = False,
    ) -> None:
        """`moves_ties` says that `order` has an image's equal scores otherwise than its record."""
        self._objects, self._true_classes, self._count = objects, true_classes, count
        self.classes, self.images = classes.take(order), objects.found.image.take(order)
        self._outside, self._not_exhaustive = objects.found.outside.take(order), not_exhaustive
        self._starts = np.searchsorted(self.classes, np.arange(count + 1, dtype=classes.dtype)).astype(
            np.int64
        )
        places = np.full(len(classes), -1, np.int32)
        places[order] = np.arange(len(order), dtype=np.int32)
        found, truths = objects.pair_predictions, objects.pair_truths
        kept = matching.candidates(
            found, truths, places, classes.astype(np.int32), true_classes.astype(np.int32)
        )
        if moves_ties:
            images = objects.found.image.take(found.take(kept))
            turns = np.cumsum(np.diff(images, prepend=0) != 0) << 32 | places.take(found.take(kept))
            kept = kept[np.argsort(turns, kind="stable")]
        self._pairs = (
            places.take(found.take(kept)),
            truths.take(kept),
            objects.pair_ious.take(kept),
            objects.pair_reached.take(kept),
        )
        self.overall = self.marks("all")

    def marks(self, sizes: str) -> Marks:
        objects, bit = self._objects, 1 << list(SIZES).index(sizes)
        ignored = objects.crowd | (objects.truth.outside & bit > 0)
        hits, excused = np.zeros((2, len(self.classes)), np.uint16)
        found, truths, ious, reached = self._pairs
        matching.match(
            found, truths, ious, reached, objects.truth_ranks, ignored, objects.crowd, hits, excused
        )
        may_miss = self._outside & bit > 0
        if self._not_exhaustive is not None:
            may_miss |= self._not_exhaustive
        excused |= (hits ^ _EVERY_THRESHOLD) * may_miss
        return Marks(hits, excused, ~ignored & (self._true_classes < self._count))

    def truths(self, marks: Marks, chosen: Flags | None = None) -> NDArray[np.int64]:
        counted = marks.counted if chosen is None else marks.counted & chosen[self._objects.truth.image]
        return np.bincount(self._true_classes[counted], minlength=self._count).astype(np.int64, copy=False)

    def averages(self, marks: Marks, chosen: Flags | None = None, curves: Floats | None = None) -> Floats:
        """AP by class and threshold, in the `chosen` images. NaN without truth."""
        truths = self.truths(marks, chosen)
        images = np.ones(self._objects.image_count, bool) if chosen is None else chosen
        found = np.full((self._count, len(THRESHOLDS)), np.nan)
        matching.pool(
            self._starts, self.images, marks.hits, marks.excused, images, truths, RECALLS, found, curves
        )
        return found

    def curves(self) -> Floats:
        """Precision by class, threshold and recall."""
        curves = np.full((self._count, len(THRESHOLDS), len(RECALLS)), np.nan)
        self.averages(self.overall, curves=curves)
        return curves

    def recall(self, marks: Marks, most: int | None = None) -> Floats:
        """Of each class, over all thresholds, with at most so many of its predictions in an image."""
        hit = np.flatnonzero(marks.hits > 0)
        if most is not None:
            hit = hit[self._ranks[hit] < most]
        found = np.bincount(self.classes[hit], _HITS_IN[marks.hits[hit]], self._count)
        truths = self.truths(marks) * len(THRESHOLDS)
        return ratio(found, truths, np.nan)

    def class_images(self) -> Ints:
        """For each class, the number of images with some of its truth."""
        counted, images = self.overall.counted, self._objects.image_count
        pairs = np.unique(
            self._true_classes[counted].astype(np.int64) * images + self._objects.truth.image[counted]
        )
        return np.bincount(pairs // images, minlength=self._count)

    @cached_property
    def _ranks(self) -> Ints:
        return _ranks(self.images, self.classes)


def _ranks(images: Ints, classes: Ints | None = None) -> Ints:
    """Each prediction's place among those of its image, and of its class. Classes stand together."""
    groups = np.zeros(len(images), np.int32) if classes is None else classes.astype(np.int32, copy=False)
    ranks = np.empty(len(images), np.int32)
    matching.rank(images, groups, int(images.max(initial=0)) + 1, ranks)
    return ranks


class Limits(NamedTuple):
    """How many of the best predictions count. None is no limit."""

    of_image_and_class: int | None = None
    of_image: int | None = None
    of_class: int | None = None


def ranking_by_class(
    objects: RunObjects, of_entry: Ints, of_word: Ints, count: int, limits: Limits
) -> Ranking:
    # NumPy sorts short integers in linear time.
    classes = of_word.astype(np.min_scalar_type(count)).take(objects.found.number)
    true_classes, images = _true_classes(objects, of_entry, count), objects.found.image
    order: Ints = objects.by_score[classes.take(objects.by_score) < count]
    if limits.of_image and limits.of_image < objects.most_found:
        order = _best(order, images, limits.of_image)
    order = order.take(np.argsort(classes.take(order), kind="stable"))
    if limits.of_image_and_class and limits.of_image_and_class < objects.most_found:
        order = _best(order, images, limits.of_image_and_class, classes)
    if limits.of_class:
        order = order[_ranks(np.zeros(len(order), np.int32), classes[order]) < limits.of_class]
    if not objects.is_federated.any():
        return Ranking(objects, true_classes, classes, count, order)

    def keys(images: Ints, classes: Ints) -> Ints:
        return images.astype(np.int64) * (count + 1) + classes

    def listed(name: str) -> Ints:
        images, entries = objects.named_entries(name)
        return keys(images, of_entry[entries])

    order = _with_area(objects, order)
    judged = np.concatenate([keys(objects.truth.image, true_classes), listed("negative")])
    order = order[np.isin(keys(images[order], classes[order]), judged) | ~objects.is_federated[images[order]]]
    not_exhaustive = np.isin(keys(images[order], classes[order]), listed("not_exhaustive"))
    return Ranking(objects, true_classes, classes, count, order, not_exhaustive=not_exhaustive)


def agnostic_ranking(objects: RunObjects, most: int) -> Ranking:
    """All classes as one, in which every prediction takes part."""
    order, images = objects.by_score_and_label(), objects.found.image
    moves_ties = order is not objects.by_score
    order = _with_area(objects, order if objects.most_found <= most else _best(order, images, most))
    of_entry = (np.arange(objects.truth.number.max(initial=0) + 1) == IGNORED).astype(np.int64)
    true_classes, classes = _true_classes(objects, of_entry, 1), np.zeros(len(images), np.uint8)
    return Ranking(objects, true_classes, classes, 1, order, moves_ties=moves_ties)


def _best(order: Ints, images: Ints, most: int, classes: Ints | None = None) -> Ints:
    """The first `most` of each image, or of each image and class."""
    return order[_ranks(images.take(order), None if classes is None else classes.take(order)) < most]


def _true_classes(objects: RunObjects, of_entry: Ints, count: int) -> Ints:
    is_dropped = objects.is_federated[objects.truth.image] & objects.truth.is_empty
    return np.where(is_dropped, count, of_entry[objects.truth.number])


def _with_area(objects: RunObjects, order: Ints) -> Ints:
    """LVIS drops what has none."""
    if not objects.is_federated.any():
        return order
    is_dropped: Flags = objects.found.is_empty & objects.is_federated[objects.found.image]
    return order[~is_dropped[order]]
