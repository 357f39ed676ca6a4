"""A run's records in image order, laid out as arrays a block at a time so that memory stays small."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem.lexicon import Classes, as_benchmark, foreground_id, preset_note
from locsem.records._arrays import Floats, Ints, group_pairs, totals
from locsem.records._objects import without_map
from locsem.records._overlap import NARROW_CELL, WIDE_CELL, Overlap, pieces_from_extras
from locsem.records._record import UNCOVERED, ImageId, Legend, Record, image_order
from locsem.records._setup import Setup
from locsem.records._vocabulary import IGNORED, Vocabulary

_BLOCK_CELLS = 1 << 16
_KEPT_BLOCKS = 8


class Side(NamedTuple):
    """The truth's or the prediction's regions in a block, by image and then by id."""

    legends: list[Legend]  # (images,)
    ids: list[tuple[int, ...]]  # (images,)
    image: Ints  # (regions,), counted within the block
    number: Ints  # (regions,): the vocabulary's truth entry, or heaviest word
    size: Floats  # (regions,): pixels in the whole image
    place: Ints  # (regions,): which of the block's ids the region is, or is a piece of


class Block(NamedTuple):
    first: int  # the position of its first image in the data set
    images: int
    truth: Side
    prediction: Side
    cell_truth: Ints  # (cells,): a truth region
    cell_prediction: Ints
    cell_pixels: Floats


class Pairs(NamedTuple):
    """Pixels by truth entry and predicted word, over the whole data set."""

    entry: Ints
    word: Ints
    pixels: Floats


class Dataset:
    """`notes` say what was decided about the ids on seeing the whole run."""

    def __init__(self, setup: Setup, records: Mapping[ImageId, Record]) -> None:
        self.notes: list[str] = []
        self.setup = setup = self._with_benchmarks(setup)
        self.image_ids = sorted(records, key=image_order)
        self.records = [records[image_id] for image_id in self.image_ids]
        if self.why_no_map:
            self.records = list(map(_without_map, self.records))
        self.vocabulary = Vocabulary(setup, self.records)
        self._kept: dict[bool, list[Block]] = {}
        self._read_binary_masks()

    @cached_property
    def truth_keys(self) -> set[int]:
        """The ids of the data set's table that the truth holds."""
        return _keys_held((record.truth, record.overlap.truth_ids) for record in self.records)

    @cached_property
    def has_segments(self) -> bool:
        """Whether the truth's ids are segments. In a class map they are classes."""
        return bool(self.extras("true_labels")) or any(
            legend.table is not None
            or legend.crowd
            or any(key not in (own, None) for key, own in zip(legend.keys or (), ids, strict=False))
            for legend, ids in ((record.truth, record.overlap.truth_ids) for record in self.records)
        )

    def has_extra(self, name: str) -> bool:
        return all(name in record.extras for record in self.records)

    def extras(self, name: str) -> list[NDArray[Any]]:
        """Of the records that have it."""
        if name not in self.extra_names:
            return []
        return [record.extras[name] for record in self.records if name in record.extras]

    @cached_property
    def extra_names(self) -> set[str]:
        """Those that any record has."""
        return set().union(*(record.extras for record in self.records))

    @cached_property
    def why_no_map(self) -> str | None:
        if not (has_only_boxes := self.extras("no_map")):
            return None
        if np.concatenate(has_only_boxes).any():
            return "the run has boxes without masks"
        return "the run was made for AP alone; score the masks again without `measures`"

    @cached_property
    def true_entries(self) -> Ints:
        """Those that the truth holds, be it only in an object that the map does not show."""
        labels: dict[Classes | None, list[NDArray[Any]]] = {}
        for record in self.records:
            if "true_labels" in record.extras:
                labels.setdefault(record.truth.table, []).append(record.extras["true_labels"])
        numbers = self.vocabulary.entry_numbers
        held = ((table, set(np.concatenate(own).tolist())) for table, own in labels.items())
        entries = [numbers[table].get(key, IGNORED) for table, keys in held for key in keys]
        return np.flatnonzero(np.bincount(np.append(self.pairs.entry, np.array(entries, np.int64))))

    def _with_benchmarks(self, setup: Setup) -> Setup:
        """A list of a benchmark's words takes its preset's senses. The saved run keeps the list."""
        aliases = setup.settings.aliases

        def is_aliased(text: str) -> bool:
            return bool(aliases and aliases.of(text, setup.wordnet))

        def lent(side: str, table: Classes | None) -> Classes | None:
            if table is None:
                return None
            is_literal = setup.settings.reading == "literal"
            table, note = (table, preset_note(table)) if is_literal else as_benchmark(table, is_aliased)
            self.notes += [f"The {side}'s table {note}"] if note else []
            return table

        truth = lent("truth", setup.classes)
        return setup._replace(classes=truth, predicted_classes=lent("prediction", setup.predicted_classes))

    def _read_binary_masks(self) -> None:
        """In masks of 0 and 255 under a table of two classes, 255 is the second class and not void."""
        key, marks = foreground_id(table := self.setup.classes), {255}
        if table and key is not None:
            # Masks of 16 bits have 65535 in its place, which in a prediction alone is likelier an abstention.
            if self.truth_keys <= {0, 65535} and 65535 not in table.ignore:
                marks |= self.truth_keys - {0}
            for mark in () if key in self.truth_keys else self.truth_keys & marks:
                self.vocabulary.read_truth_as(mark, key)
                self.notes.append(_binary_note("truth", table, mark, key, "ignore"))
        key = foreground_id(table := self.setup.predicted_table)
        if table and key is not None:
            held = _keys_held((record.prediction, record.overlap.predicted_ids) for record in self.records)
            for mark in () if key in held else sorted(held & marks - table.ignore):
                self.vocabulary.read_prediction_as(mark, key)
                self.notes.append(_binary_note("prediction", table, mark, key, "predicted_ignore"))

    def __len__(self) -> int:
        return len(self.records)

    def blocks(self, *, pieces: bool = False) -> Iterator[Block]:
        """Blocks end at the same images however the run was made, so sums are the same to the bit."""
        pieces = pieces and not self.why_no_map
        if pieces in self._kept:
            yield from self._kept[pieces]
            return
        kept: list[Block] | None = []
        first = cells = 0
        for end, record in enumerate(self.records, 1):
            cells += len(record.extras["pieces"]) if pieces else record.overlap.cell_count
            if cells >= _BLOCK_CELLS or end == len(self):
                block = self.block(first, end, pieces=pieces)
                kept = [*kept, block] if kept is not None and len(kept) < _KEPT_BLOCKS else None
                yield block
                first, cells = end, 0
        if kept is not None:
            self._kept[pieces] = kept

    def block(self, first: int, end: int, *, pieces: bool = False) -> Block:
        records = self.records[first:end]
        tables = [pieces_from_extras(r.extras) if pieces else r.overlap for r in records]
        cells = joined_cells(tables)
        cell_image = np.repeat(np.arange(len(records)), [table.cell_count for table in tables])
        pixels = cells["pixels"].astype(np.float64)
        truth, cell_truth = _side(
            [record.truth for record in records],
            [record.overlap.truth_ids for record in records],
            [table.truth_ids for table in tables] if pieces else None,
            self.vocabulary.entry_numbers,
            (cell_image, cells["truth"], pixels),
        )
        prediction, cell_prediction = _side(
            [record.prediction for record in records],
            [record.overlap.predicted_ids for record in records],
            [table.predicted_ids for table in tables] if pieces else None,
            self.vocabulary.word_numbers,
            (cell_image, cells["prediction"], pixels),
        )
        return Block(first, len(records), truth, prediction, cell_truth, cell_prediction, pixels)

    @cached_property
    def pairs(self) -> Pairs:
        parts = [
            _pooled(b.truth.number[b.cell_truth], b.prediction.number[b.cell_prediction], b.cell_pixels)
            for b in self.blocks()
        ]
        return _pooled(*map(np.concatenate, zip(*parts, strict=True)))


def _keys_held(maps: Iterable[tuple[Legend, tuple[int, ...]]]) -> set[int]:
    keys = set(chain.from_iterable(legend.keys_of(ids) for legend, ids in maps if legend.table is None))
    return {key for key in keys if key is not None} - {UNCOVERED}


def _without_map(record: Record) -> Record:
    if "no_map" in record.extras:
        return record
    bare = without_map(record.truth.table, record.prediction.table, record.extras)
    return bare._replace(origin=record.origin, stamp=record.stamp)


def _binary_note(side: str, table: Classes, mark: int, key: int, argument: str) -> str:
    return (
        f"The {side} holds {mark} and never {key}, so {mark} is read as {table.entries[key].title!r}. "
        f"If it means void, ignore it (`{argument}=[{mark}]`)."
    )


def _pooled(entries: Ints, words: Ints, pixels: Floats) -> Pairs:
    entries, words, groups = group_pairs(entries, words)
    return Pairs(entries, words, totals(groups, pixels, len(entries)))


def joined_cells(tables: Sequence[Overlap]) -> Any:
    if any(table.wide for table in tables):
        return np.concatenate([table.cells.astype(WIDE_CELL) for table in tables])
    return np.frombuffer(b"".join(table.packed for table in tables), NARROW_CELL)


def _side(
    legends: list[Legend],
    ids: list[tuple[int, ...]],
    piece_owners: list[tuple[int, ...]] | None,
    lookups: Mapping[Classes | None, Mapping[int | None, int]],
    cells: tuple[Ints, Ints, Floats],
) -> tuple[Side, Ints]:
    numbers: list[int] = []
    for legend, present in zip(legends, ids, strict=True):
        numbers += map(lookups[legend.table].get, legend.keys_of(present), repeat(IGNORED))
    counts = np.fromiter(map(len, piece_owners or ids), np.int64)
    image = np.repeat(np.arange(len(ids)), counts)
    place = np.arange(len(image))
    if piece_owners:
        id_counts = np.fromiter(map(len, ids), np.int64)
        place = (
            np.fromiter(chain.from_iterable(piece_owners), np.int64)
            + (np.cumsum(id_counts) - id_counts)[image]
        )
    cell_image, cell_place, cell_pixels = cells
    cell_region = (np.cumsum(counts) - counts)[cell_image] + cell_place
    size = totals(cell_region, cell_pixels, len(image))
    return Side(legends, ids, image, np.array(numbers, np.int64)[place], size, place), cell_region
