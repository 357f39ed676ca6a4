"""Refuses a run whose maps plainly follow another numbering than their table. docs/ids.md has the rules."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from locsem._errors import InputError, some
from locsem.lexicon import VOID_IDS, Classes, fitting, siblings
from locsem.measures._class_map import ClassMap
from locsem.records import Dataset, Flags, Floats, Ints, Record, group_pairs, joined_cells, totals

_SAMPLED_IMAGES, _SAMPLED_CELLS = 200, 20_000
_PLAIN = math.log(1e6)  # the odds against chance at which an agreement is believed
_FEWEST_CLASSES = 3
_MANY_IGNORED = _MANY_IMAGES = 5
_NO_CLASS = -1

_TRUTH, _PREDICTION = 0, 1
_SIDES, _ARGUMENTS = ("truth", "prediction"), ("classes", "predicted_classes")


class _Calls(NamedTuple):
    """Parts of the truth, and the predicted id that covers most of each. Ids are positions in `keys`."""

    truth: Ints
    prediction: Ints


class _Sample(NamedTuple):
    keys: tuple[list[int | None], list[int | None]]  # of the truth and of the prediction
    by_region: _Calls
    by_id: _Calls  # over all images
    pixels: Floats  # of each truth key
    images: int


class _Numbering(NamedTuple):
    """Another way to read one side."""

    side: int
    keys: Mapping[int, int]  # the table's id for each of the map's
    preset: str | None = None
    shift: int = 0


def check_numbering(dataset: Dataset, class_map: ClassMap) -> None:
    if dataset.setup.classes is None or not dataset.vocabulary.has_one_table:
        return
    run = _Run(dataset, dataset.setup.classes, class_map)
    if fault := run.better_agreement() or run.ignored_classes() or run.class_at_zero() or run.void_at_zero():
        raise InputError(f"{fault}. If the table is right after all, pass `trust_ids=True`")


class _Run:
    """Each public method looks for one sign, and gives what is wrong or None."""

    def __init__(self, dataset: Dataset, table: Classes, class_map: ClassMap) -> None:
        self._dataset, self._table = dataset, table
        self._tables = table, dataset.setup.predicted_table or table
        self._sample = _sample(dataset.records)
        self._class_count = len(class_map.classes)
        vocabulary = dataset.vocabulary
        self._classes = [
            {key: found[number] for key, number in numbers.items() if found[number] < self._class_count}
            for numbers, found in (
                (vocabulary.entry_numbers[None], class_map.classes.of_entry.tolist()),
                (vocabulary.word_numbers.get(None, {}), class_map.of_word.tolist()),
            )
        ]
        self._now = [self._read(side, keys) for side, keys in enumerate(self._sample.keys)]
        self._right = _agreeing(self._now, self._sample.by_id)

    def better_agreement(self) -> str | None:
        if np.count_nonzero(~self._right) < 2:
            return None
        found = [(won, other) for other in self._numberings() if (won := self._classes_won(other))]
        if not found:
            return None
        # A preset says more than a shift, which often reads the maps nearly alike. The smaller wins a tie.
        won, best = max(
            found, key=lambda pair: (pair[0] * (1.5 if pair[1].preset else 1), -len(pair[1].keys))
        )
        side, argument = _SIDES[best.side], _ARGUMENTS[best.side]
        gain = f"{won} more classes would then mostly be right, where {self._right.sum()} are now"
        if best.preset:
            fix = f'give `{argument}="{best.preset}"`'
            if best.side == _TRUTH and self._dataset.setup.predicted_classes is None:
                fix += ", and the present table as `predicted_classes`"
            return f"the {side} is numbered as {best.preset}, not as its table: {gain}; {fix}"
        change = "added to" if best.shift > 0 else "taken from"
        return (
            f"the ids are shifted by one: with 1 {change} each id of the {side}, {gain}; give `classes` and "
            "`predicted_classes` tables that number the classes as their maps do"
        )

    def ignored_classes(self) -> str | None:
        table = self._table
        unnamed = table.ignore - table.entries.keys() - VOID_IDS
        if len(unnamed) < _FEWEST_CLASSES:
            return None
        keys, pixels = self._sample.keys[_TRUTH], self._sample.pixels
        lost = unnamed.intersection(keys)
        is_mostly_lost = 2 * pixels[[key in lost for key in keys]].sum() > pixels.sum()
        if len(lost) + self._holds_unnamed_255() + is_mostly_lost < _MANY_IGNORED:
            return None
        # A prediction that keeps to the table speaks for it, if it is right or the truth has no 0 or 255.
        if lost.isdisjoint(self._sample.keys[_PREDICTION]) or not self._dataset.setup.has_own_table:
            named = np.count_nonzero(self._now[_TRUTH] != _NO_CLASS)
            if 2 * self._right.sum() > named or not (0 in keys or self._holds_unnamed_255()):
                return None
        # A table of some of a benchmark's classes rightly ignores the ids of the others.
        others = [
            sibling
            for sibling in siblings(table)
            if not sibling.adds_classes
            and 2 * len(lost & sibling.named) > len(lost)
            and any(key != ours for key, ours in sibling.keys.items() if key in table.entries)
        ]
        if not (names := " or ".join(fitting(others, self._dataset.truth_keys))):
            return None
        return (
            f"the truth is numbered as {names}, not as its table, which ignores its ids "
            f"{some(sorted(lost))}; give `classes` {names}"
        )

    def class_at_zero(self) -> str | None:
        """Both sides count from 0 where the table counts from 1, so that they agree and all names are off."""
        table, (truth_keys, predicted_keys) = self._table, self._sample.keys
        entry = table.entries.get(0)
        is_void = 0 in table.ignore if entry is None else not entry.name and 0 not in table.ignore
        if not (is_void and self._dataset.setup.has_own_table) or 0 in self._classes[_TRUTH]:
            return None
        calls = {truth_keys[t]: predicted_keys[p] for t, p in zip(*self._sample.by_id, strict=True)}
        regions = zip(*self._sample.by_region, strict=True)
        on_void = {predicted_keys[p] for t, p in regions if truth_keys[t] == 255}
        if not (
            calls.get(0) == 0
            and on_void & self._classes[_PREDICTION].keys()
            and self._right.sum() >= max(_FEWEST_CLASSES, len(self._right) / 4)
            and self._holds_unnamed_255()
            and max(table.entries) not in self._dataset.truth_keys
        ):
            return None
        less_one = [s for s in siblings(table) if s.keys.get(0) == 1 and not s.adds_classes]
        names = " or ".join(fitting(less_one, self._dataset.truth_keys)) or "a table that counts from 0"
        return (
            "the ids are shifted by one: the table takes 0 for unlabelled, but the truth marks that with "
            f"255, and both it and the prediction use 0 as a class; give `classes` {names}"
        )

    def void_at_zero(self) -> str | None:
        """The reverse: both sides count from 1, with 0 for unlabelled, where the table counts from 0."""
        sample, held = self._sample, self._dataset.truth_keys
        if not (
            self._dataset.setup.has_own_table
            and 0 in self._classes[_TRUTH]
            and 0 in sample.keys[_TRUTH]
            and 0 not in sample.keys[_PREDICTION]
            and not held & (VOID_IDS - self._table.entries.keys())
            and self._right.sum() >= max(_FEWEST_CLASSES, len(self._right) / 4)
        ):
            return None
        images = np.count_nonzero(sample.by_region.truth == sample.keys[_TRUTH].index(0))
        if images < _MANY_IMAGES or 2 * images <= sample.images:
            return None
        plus_one = [
            s
            for s in siblings(self._table)
            if s.keys.get(1) == 0 and 0 in s.known - s.named and not s.adds_classes
        ]
        if not (names := " or ".join(fitting(plus_one, held))):
            return None
        return (
            f"the ids are shifted by one: the table calls 0 {self._table.entries[0].title!r}, but the truth "
            f"has it in most images and no other void, and it is never predicted; give `classes` {names}"
        )

    def _holds_unnamed_255(self) -> bool:
        table = self._table
        return 255 in self._sample.keys[_TRUTH] and 255 not in table.ignore and 255 not in table.entries

    def _read(self, side: int, keys: Sequence[int | None]) -> Ints:
        return np.array([self._classes[side].get(key, _NO_CLASS) for key in keys], np.int64)

    def _numberings(self) -> Iterator[_Numbering]:
        for side in (_PREDICTION, _TRUTH):
            table = self._tables[side]
            held = {key for key in self._sample.keys[side] if key is not None}
            for sibling in siblings(table):
                if held <= sibling.known:
                    yield _Numbering(side, sibling.keys, sibling.name)
            # Under one table, to shift the truth is to shift the prediction the other way.
            if side == _PREDICTION or not self._dataset.setup.has_own_table:
                held -= VOID_IDS - table.entries.keys()
                for shift in (1, -1):
                    yield _Numbering(side, {key: key + shift for key in held}, shift=shift)

    def _classes_won(self, other: _Numbering) -> int:
        """How many classes the other numbering puts right, or 0 if chance or a poor model could do that."""
        sample, then = self._sample, list(self._now)
        keys = [None if key is None else other.keys.get(key) for key in sample.keys[other.side]]
        then[other.side] = self._read(other.side, keys)
        right = _agreeing(then, sample.by_id)
        gained = right & ~self._right
        won = len(set(then[_TRUTH][sample.by_id.truth[gained]].tolist()))
        if won < min(_FEWEST_CLASSES, max(self._class_count, 2)) or won <= 2 * (self._right & ~right).sum():
            return 0
        if self._odds(then, sample.by_id) >= _PLAIN:
            return won
        # A few classes cannot tell by their number, but can by agreeing in image after image.
        at_stake = (then[_TRUTH][sample.by_id.truth] != _NO_CLASS) & ~(right & self._right)
        stays_in_table = set(other.keys.values()) <= self._tables[other.side].entries.keys()
        is_plain = (stays_in_table or other.side == _TRUTH) and 4 * gained.sum() >= 3 * at_stake.sum()
        return won if is_plain and self._odds(then, sample.by_region) >= _PLAIN else 0

    def _odds(self, then: list[Ints], calls: _Calls) -> float:
        """The log of the odds against so many calls turning right by chance."""
        was_right, is_right = _agreeing(self._now, calls), _agreeing(then, calls)
        gained = is_right & ~was_right
        trials = int(((then[_TRUTH][calls.truth] != _NO_CLASS) & ~(is_right & was_right)).sum())
        hits = int(gained.sum())
        # A guess may favour some classes, keep to a range of ids, or choose among the classes present.
        called = then[_PREDICTION][calls.prediction]
        favoured = (np.bincount(called + 1)[called[gained] + 1] - 1) / max(len(called) - 1, 1)
        ids = [key for key in self._sample.keys[_PREDICTION] if key is not None and key not in VOID_IDS] or [
            0
        ]
        choices = min(max(ids) - min(ids) + 1, self._class_count)
        present = np.unique(self._now[_TRUTH][self._now[_TRUTH] != _NO_CLASS])
        among = np.isin(self._now[_PREDICTION][calls.prediction[gained]], present) / max(len(present), 1)
        chances = np.maximum(np.maximum(favoured, among), 1 / choices)
        ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
        return float(-np.log(chances).sum()) - ways


def _agreeing(classes: list[Ints], calls: _Calls) -> Flags:
    truth = classes[_TRUTH][calls.truth]
    agrees: Flags = (truth == classes[_PREDICTION][calls.prediction]) & (truth != _NO_CLASS)
    return agrees


def _sample(all_records: Sequence[Record]) -> _Sample:
    """Images are taken evenly from the whole run. A prediction with a table of its own has no key."""
    records = all_records[:: len(all_records) // _SAMPLED_IMAGES + 1]
    step = sum(record.overlap.cell_count for record in records) // _SAMPLED_CELLS + 1
    records = records[::step]
    cells = joined_cells([record.overlap for record in records])
    image = np.repeat(np.arange(len(records)), [record.overlap.cell_count for record in records])
    truth_keys, truth = _placed(
        [record.truth.keys_of(record.overlap.truth_ids) for record in records], image, cells["truth"]
    )
    predicted = [
        legend.keys_of(ids) if legend.table is None else [None] * len(ids)
        for legend, ids in ((record.prediction, record.overlap.predicted_ids) for record in records)
    ]
    predicted_keys, prediction = _placed(predicted, image, cells["prediction"])
    pixels = cells["pixels"].astype(np.float64)
    _, region_truth, region = group_pairs(image, truth)
    shares = pixels / totals(region, pixels, len(region_truth))[region]
    regions, calls = _heaviest(region, prediction, shares)
    return _Sample(
        (truth_keys, predicted_keys),
        _Calls(region_truth[regions], calls),
        _heaviest(truth, prediction, shares),
        totals(truth, pixels, len(truth_keys)),
        len(records),
    )


def _placed(keys: list[Sequence[int | None]], image: Ints, places: Ints) -> tuple[list[int | None], Ints]:
    """The distinct keys of all images, and each cell's position among them."""
    flat = [key for row in keys for key in row]
    positions = {key: position for position, key in enumerate(dict.fromkeys(flat))}
    counts = np.fromiter(map(len, keys), np.int64)
    of_id = np.fromiter(map(positions.__getitem__, flat), np.int64)
    return list(positions), of_id[(np.cumsum(counts) - counts)[image] + places]


def _heaviest(parts: Ints, calls: Ints, weights: Floats) -> _Calls:
    parts, calls, groups = group_pairs(parts, calls)
    order = np.lexsort((totals(groups, weights, len(parts)), parts))
    last = order[np.append(np.diff(parts[order]) != 0, True)]
    return _Calls(parts[last], calls[last])
