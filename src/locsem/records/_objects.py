"""What a record keeps of `Instances`: the one map that they make, and each object, for AP."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._ext.masks import Masks, OneMap, box_pairs, falling_order, mask_pairs
from locsem.lexicon import Classes, WordNet, spelling_of
from locsem.records._arrays import Floats
from locsem.records._instances import Instances
from locsem.records._overlap import NARROW_CELL, Extras, Overlap
from locsem.records._record import UNCOVERED, Legend, Record
from locsem.records._run_lengths import run_lengths_of
from locsem.records._segmentation import check_keys
from locsem.records._settings import Settings

FREQUENCIES = ("r", "c", "f")

# Under AP's lowest threshold a pair matches nothing, whatever the classes.
_LEAST_IOU = 0.5
_FEW_SCORES = 300
_PAIR = np.dtype([("prediction", np.int32), ("truth", np.int32), ("iou", np.float64)])
_ONE_PIXEL = Overlap((0,), (0,), np.array([(0, 0, 1)], NARROW_CELL).tobytes(), wide=False)
_NO_IDS = np.zeros(0, np.int64)
_LISTS = (
    ("true_labels", "true_crowds", "true_sizes", "true_frequencies"),
    ("found_labels", "found_scores", "found_sizes"),
    ("pair_predictions", "pair_truths", "pair_ious"),
)
_FOR_AP = {name for names in _LISTS for name in names} - {"true_frequencies"}


class Objects:
    """One side's `Instances` under a run's table and options. `labels` are ids of `table`, else the run's."""

    def __init__(
        self,
        given: Instances,
        shared: Classes | None,
        settings: Settings,
        wordnet: WordNet,
        *,
        is_truth: bool,
    ) -> None:
        self.given, self.min_score = given, settings.min_score
        self.scores = None if is_truth else given.scores
        self.table, self.labels = _numbered(given.labels, shared if is_truth else None, wordnet)
        self._keys: list[int] = self.labels.tolist()
        others = [] if given.background in (None, UNCOVERED) else [given.background]
        check_keys(self._keys + others, shared if self.table is None else self.table)
        has_crowds = is_truth and given.negative is None and settings.crowds == "crowds"
        self.crowd = given.crowd if has_crowds else np.zeros(len(given), bool)
        self.shape, self.masks = given.shape, None if given.masks is None else Masks(*given.masks)
        self.has_only_boxes = self.masks is None and bool(self._keys)
        if shared is None and (given.frequency or len(_listed_ids(given))):
            raise InputError(
                "has ids in `negative`, `not_exhaustive` or `frequency`; "
                "give the Evaluator the table of these ids"
            )
        self._one_map: OneMap | None = None

    def fit_to(self, shape: tuple[int, ...] | None) -> None:
        """A model that finds nothing often gives masks of no size."""
        if shape is not None and shape != self.shape and len(shape) == 2:
            nothing = run_lengths_of([], shape)
            self.shape, self.masks = nothing.shape, Masks(*nothing)

    @property
    def one_map(self) -> OneMap:
        if self._one_map is None:
            assert self.masks is not None
            lowest = self.given.lowest if self.table is None else None
            self._one_map = OneMap(self.masks, self.labels, self.crowd, self.scores, self.min_score, lowest)
        return self._one_map

    def pixels(self) -> NDArray[Any]:
        assert self.shape is not None
        ends, ids = np.frombuffer(self.one_map.runs(), np.int32).reshape(-1, 2).T
        by_column = np.repeat(ids.astype(np.min_scalar_type(len(self._keys))), np.diff(ends, prepend=0))
        return by_column.reshape(self.shape, order="F")

    def legend(self, ids: tuple[int, ...]) -> Legend:
        """For these ids of the one map."""
        order, uncovered = self.one_map.order(), int(ids[0] == 0)
        visible = [order[number - 1] for number in ids[uncovered:]]
        keys = (self.given.background,) * uncovered + tuple([self._keys[place] for place in visible])
        is_crowd = self.crowd.tolist()
        crowd = tuple([number for number, place in enumerate(visible, uncovered) if is_crowd[place]])
        if self.scores is None:
            return Legend(self.table, keys, crowd)
        return Legend(self.table, keys, crowd, (None,) * uncovered + tuple(self.scores[visible].tolist()))

    def kept(self) -> NDArray[np.int64]:
        """How many masks the one map is made of, and how many there are."""
        return np.array([len(self.one_map.order()), len(self._keys)], np.int64)

    def _extents(self) -> Floats:
        return np.frombuffer(b"" if self.masks is None else self.masks.extents()).reshape(-1, 5)

    def boxes(self) -> Floats:
        return np.ascontiguousarray(self._extents()[:, :4]) if self.given.boxes is None else self.given.boxes

    def sizes(self, *, of_boxes: bool) -> Floats:
        boxes = self.given.boxes
        if boxes is not None and (of_boxes or self.masks is None):
            return boxes[:, 2] * boxes[:, 3]
        return self._extents()[:, 4].copy()


def _listed_ids(given: Instances) -> NDArray[np.int64]:
    return np.concatenate([_NO_IDS if ids is None else ids for ids in (given.negative, given.not_exhaustive)])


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
    return Record(_ONE_PIXEL, Legend(truth, (None,)), Legend(prediction, (None,)), extras)


def truth_extras(truth: Objects) -> Extras:
    given = truth.given
    extras: dict[str, NDArray[Any]] = {"true_labels": truth.labels, "true_crowds": truth.crowd}
    if given.negative is not None:
        extras["negative"] = given.negative
        extras["not_exhaustive"] = _NO_IDS if given.not_exhaustive is None else given.not_exhaustive
    if given.frequency is not None:
        found = map(given.frequency.get, truth.labels.tolist())
        ranks = [FREQUENCIES.index(letter) + 1 if letter in FREQUENCIES else 0 for letter in found]
        extras["true_frequencies"] = np.array(ranks, np.uint8)
    return extras


def matching_extras(truth: Objects, found: Objects, iou_type: str | None) -> Extras:
    """The predictions by falling score, and the pairs that could match under any class map."""
    scores = np.ones(len(found.labels)) if found.scores is None else found.scores
    order = _by_falling(scores)
    of_boxes = iou_type == "bbox" or truth.has_only_boxes or found.has_only_boxes
    if of_boxes and iou_type == "segm":
        lacking = "truth" if truth.has_only_boxes else "prediction"
        raise InputError(f'the {lacking} has boxes but no masks; give masks, or `iou_type="bbox"`')
    if not of_boxes and truth.masks is not None and found.masks is not None:
        packed = mask_pairs(truth.masks, truth.crowd, found.masks, order, _LEAST_IOU)
    else:
        packed = box_pairs(truth.boxes(), truth.crowd, found.boxes(), order, _LEAST_IOU)
    pairs = np.frombuffer(packed, _PAIR)
    extras = {
        "true_sizes": _true_sizes(truth),
        "found_labels": found.labels[order],
        "found_scores": scores[order],
        "found_sizes": found.sizes(of_boxes=True)[order],
        "pair_predictions": pairs["prediction"],
        "pair_truths": pairs["truth"],
        "pair_ious": pairs["iou"],
    }
    # Where a side is empty, masks and boxes give the same record.
    if of_boxes or (len(order) and len(truth.labels)):
        extras["of_boxes" if of_boxes else "of_masks"] = _NO_IDS
    if found.scores is None and len(order):
        extras["no_scores"] = _NO_IDS
    if isinstance(image_id := truth.given.image_id, int) and abs(image_id) < 2**63:
        extras["file_id"] = np.array([image_id], np.int64)
    elif image_id is not None:
        extras["file_id_text"] = np.array(list(map(ord, str(image_id))), np.int32)
    for name, side in (("true_corners", truth.given), ("found_corners", found.given)):
        if side.boxes is not None and side.box_format is None:
            extras[name] = _signs_of_corners(side.boxes, truth.given.image_size or found.given.image_size)
    for name, side in (("true_odd_boxes", truth.given), ("found_odd_boxes", found.given)):
        if of_boxes and any(side.odd_boxes):
            extras[name] = np.array(side.odd_boxes, np.int64)
    return extras


def _by_falling(scores: Floats) -> NDArray[np.int64]:
    if len(scores) > _FEW_SCORES:
        return (-scores).argsort(kind="stable")
    order = np.empty(len(scores), np.int64)
    falling_order(scores, order)
    return order


def _signs_of_corners(boxes: Floats, size: Sequence[int] | None) -> NDArray[np.int64]:
    """The number of boxes, of those that fit as corners, and of those that run off the image as sizes."""
    # Rounding may take a box a little past the edge.
    edges = np.inf if size is None else (size[1] + 1, size[0] + 1)
    first, second = boxes[:, :2], boxes[:, 2:]
    fits, runs_off = ((first <= second) & (second <= edges)).all(axis=1), (first + second > edges).any(axis=1)
    return np.array([len(boxes), np.count_nonzero(fits), np.count_nonzero(runs_off)], np.int64)


def _true_sizes(truth: Objects) -> Floats:
    given = truth.given.areas
    if given is not None and not np.count_nonzero(np.isnan(given)):
        return given
    sizes = truth.sizes(of_boxes=False)
    return sizes if given is None else np.where(np.isnan(given), sizes, given)


def check_positions(extras: Extras) -> None:
    """Of a saved run: the kernels trust these positions."""
    for names in _LISTS:
        shapes = {extras[name].shape for name in names if name in extras}
        if len(shapes) > 1 or any(len(shape) != 1 for shape in shapes):
            raise ValueError("its lists of objects differ in length")
    if "found_scores" in extras and not extras.keys() >= _FOR_AP:
        raise ValueError("it lacks some lists of objects")
    for name, objects in (("pair_truths", "true_labels"), ("pair_predictions", "found_labels")):
        places = extras.get(name, _NO_IDS)
        if len(places) and not 0 <= places.min() <= places.max() < len(extras[objects]):
            raise ValueError("its pairs of objects do not fit their lists")
