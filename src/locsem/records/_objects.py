"""One side's `Instances`: their labels, their sizes and the one map that they make."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._ext.masks import Masks, OneMap
from locsem.lexicon import Classes, WordNet, spelling_of
from locsem.records._arrays import Floats
from locsem.records._instances import Instances, Part
from locsem.records._overlap import NARROW_CELL, Extras, Overlap
from locsem.records._record import UNCOVERED, Legend, Record
from locsem.records._run_lengths import run_lengths_of
from locsem.records._segmentation import check_keys
from locsem.records._settings import Settings

FREQUENCIES = ("r", "c", "f")

_ONE_PIXEL = Overlap((0,), (0,), np.array([(0, 0, 1)], NARROW_CELL).tobytes(), wide=False)
NO_IDS = np.zeros(0, np.int64)


class Objects:
    """One side's `Instances` under a run's table and options. `labels` are ids of `table`, else the run's.

    They are those of one image, or of the images that `parts` describe. Only one image has a `shape`.
    """

    def __init__(
        self,
        given: Instances,
        parts: Sequence[Part] | None,
        shared: Classes | None,
        settings: Settings,
        wordnet: WordNet,
        *,
        is_truth: bool,
    ) -> None:
        own = Part(len(given), given.masks, given.image_id, given.negative, given.not_exhaustive)
        self.given, self.parts, self.min_score = given, parts or [own], settings.min_score
        starts = [0, *accumulate(part.size for part in self.parts)]
        self.starts, self.spans = np.array(starts, np.int64), list(map(slice, starts, starts[1:]))
        self.scores = None if is_truth else given.scores
        self.table, self.labels = _numbered(given.labels, shared if is_truth else None, wordnet)
        self._keys: list[int] = self.labels.tolist()
        others = [] if given.background in (None, UNCOVERED) else [given.background]
        check_keys(self._keys + others, shared if self.table is None else self.table)
        has_crowds = is_truth and self.parts[0].negative is None and settings.crowds == "crowds"
        self.crowd = given.crowd if has_crowds else np.zeros(len(given), bool)
        self.shape = given.shape
        self.masks = tuple([Masks(*part.masks) for part in self.parts if part.masks is not None])
        self._one_maps: list[OneMap] = []
        self.has_only_boxes = not self.masks and bool(self._keys)
        if shared is None and (given.frequency or any(map(_lists_ids, self.parts))):
            raise InputError(
                "has ids in `negative`, `not_exhaustive` or `frequency`; "
                "give the Evaluator the table of these ids"
            )

    def fit_to(self, shape: tuple[int, ...] | None) -> None:
        """A model that finds nothing often gives masks of no size."""
        if shape is not None and shape != self.shape and len(shape) == 2:
            nothing = run_lengths_of([], shape)
            self.shape, self.masks = nothing.shape, (Masks(*nothing),)

    @property
    def one_maps(self) -> list[OneMap]:
        # Python 3.11's `cached_property` has one lock for all objects, which a fork may find held.
        if not self._one_maps:
            self._one_maps = list(map(self._one_map, self.masks, self.spans))
        return self._one_maps

    def _one_map(self, masks: Masks, own: slice) -> OneMap:
        scores = None if self.scores is None else self.scores[own]
        lowest = self.given.lowest if self.table is None else None
        return OneMap(masks, self.labels[own], self.crowd[own], scores, self.min_score, lowest)

    def pixels(self) -> NDArray[Any]:
        assert self.shape is not None
        ends, ids = np.frombuffer(self.one_maps[0].runs(), np.int32).reshape(-1, 2).T
        by_column = np.repeat(ids.astype(np.min_scalar_type(len(self._keys))), np.diff(ends, prepend=0))
        return by_column.reshape(self.shape, order="F")

    def legend(self, ids: tuple[int, ...], image: int = 0) -> Legend:
        """For these ids of the one map."""
        order, uncovered, own = self.one_maps[image].order(), int(ids[0] == 0), self.spans[image]
        visible = [order[number - 1] for number in ids[uncovered:]]
        keys = (self.given.background,) * uncovered + tuple([self._keys[own.start + i] for i in visible])
        is_crowd = self.crowd[own].tolist()
        crowd = tuple([number for number, place in enumerate(visible, uncovered) if is_crowd[place]])
        if self.scores is None:
            return Legend(self.table, keys, crowd)
        return Legend(
            self.table, keys, crowd, (None,) * uncovered + tuple(self.scores[own][visible].tolist())
        )

    def kept(self, image: int = 0) -> NDArray[np.int64]:
        """How many masks the one map is made of, and how many there are."""
        return np.array([len(self.one_maps[image].order()), self.parts[image].size], np.int64)

    def _extents(self) -> Floats:
        return np.frombuffer(b"".join([masks.extents() for masks in self.masks])).reshape(-1, 5)

    def boxes(self) -> Floats:
        return np.ascontiguousarray(self._extents()[:, :4]) if self.given.boxes is None else self.given.boxes

    def sizes(self, *, of_boxes: bool) -> Floats:
        boxes = self.given.boxes
        if boxes is not None and (of_boxes or not self.masks):
            return boxes[:, 2] * boxes[:, 3]
        return self._extents()[:, 4].copy()


def _lists_ids(part: Part) -> bool:
    return any(ids is not None and len(ids) for ids in (part.negative, part.not_exhaustive))


def _numbered(
    labels: NDArray[np.int64] | list[str], shared: Classes | None, wordnet: WordNet
) -> tuple[Classes | None, NDArray[np.int64]]:
    """Text gets a table of its own, unless it must name the classes of `shared`."""
    if not isinstance(labels, list):
        return None, labels
    if shared is None:
        table, ids = _table_of(frozenset(labels), wordnet)
    else:
        known, spellings = _ids_by_spelling(shared), {text: spelling_of(text) for text in set(labels)}
        if unknown := sorted(text for text, spelling in spellings.items() if spelling not in known):
            raise InputError(
                f"has labels that name no one class of the table: {some(map(repr, unknown))}; "
                "give the classes' ids or names"
            )
        table, ids = None, {text: known[spelling] for text, spelling in spellings.items()}
    return table, np.array([ids[text] for text in labels], np.int64)


@lru_cache(maxsize=64)
def _table_of(texts: frozenset[str], wordnet: WordNet) -> tuple[Classes, dict[str, int]]:
    ids = {text: number for number, text in enumerate(sorted(texts))}
    try:
        # Grounding models give no text where no word of the prompt fits.
        return Classes([text.strip() or "unlabeled" for text in ids], wordnet=wordnet), ids
    except InputError as error:
        raise InputError(f"has a bad label: {error}") from None


@lru_cache(maxsize=4)
def _ids_by_spelling(table: Classes) -> dict[str, int]:
    """A name goes before a label, and a spelling that several classes share names none."""
    found: dict[str, int] = {}
    for texts in (table.labels, {key: (name,) for key, name in table.names.items()}):
        owners: dict[str, set[int]] = {}
        for key, own in texts.items():
            for text in own:
                owners.setdefault(spelling_of(text), set()).add(key)
        found |= {spelling: min(keys) for spelling, keys in owners.items() if len(keys) == 1}
    return found


def without_map(truth: Classes | None, prediction: Classes | None, extras: Extras) -> Record:
    """Its table has one pixel, which both sides ignore."""
    return Record(_ONE_PIXEL, _ignoring(truth), _ignoring(prediction), extras)


@lru_cache(maxsize=4)
def _ignoring(table: Classes | None) -> Legend:
    return Legend(table, (None,))


def truth_extras(truth: Objects) -> Iterator[dict[str, NDArray[Any]]]:
    """For each image."""
    frequency, ranks = truth.given.frequency, None
    if frequency is not None:
        found = map(frequency.get, truth.labels.tolist())
        ranks = np.array([FREQUENCIES.index(one) + 1 if one in FREQUENCIES else 0 for one in found], np.uint8)
    for part, own in zip(truth.parts, truth.spans, strict=True):
        extras: dict[str, NDArray[Any]] = {"true_labels": truth.labels[own], "true_crowds": truth.crowd[own]}
        if part.negative is not None:
            extras["negative"] = part.negative
            extras["not_exhaustive"] = NO_IDS if part.not_exhaustive is None else part.not_exhaustive
        if ranks is not None:
            extras["true_frequencies"] = ranks[own]
        yield extras
