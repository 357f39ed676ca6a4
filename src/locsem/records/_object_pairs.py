"""True objects held against their image's predicted ones, for AP and for the overlap table."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext.masks import BoxPairs, MapCells, MaskPairs, PairLists, run_together
from locsem.records._arrays import Floats
from locsem.records._objects import NO_IDS, Objects
from locsem.records._overlap import Extras
from locsem.records._settings import Settings

# Under AP's lowest threshold a pair matches nothing, whatever the classes.
_LEAST_IOU = 0.5
_PAIR = np.dtype([("prediction", np.int32), ("truth", np.int32), ("iou", np.float64)])
_LISTS = (
    ("true_labels", "true_crowds", "true_sizes", "true_frequencies"),
    ("found_labels", "found_scores", "found_sizes"),
    ("pair_predictions", "pair_truths", "pair_ious"),
)
_FOR_AP = {name for names in _LISTS for name in names} - {"true_frequencies"}


class ObjectPairs:
    def __init__(self, truth: Objects, found: Objects, settings: Settings, *, by_runs: bool) -> None:
        """`by_runs` says that the overlap tables are all that is wanted of the maps."""
        self._truth, self._found = truth, found
        self.has_only_boxes = truth.has_only_boxes or found.has_only_boxes
        self.has_map = settings.needs_map and not self.has_only_boxes
        self._of_boxes = settings.iou_type == "bbox" or self.has_only_boxes
        self._scores = np.ones(len(found.labels)) if found.scores is None else found.scores
        self._pairs = self._candidates(settings.iou_type) if settings.wants("ap") else None
        self.cells = list(map(MapCells, truth.one_maps, found.one_maps)) if self.has_map and by_runs else []
        run_together((*filter(None, [self._pairs]), *self.cells))

    def _candidates(self, iou_type: str | None) -> PairLists:
        truth, found = self._truth, self._found
        if self._of_boxes and iou_type == "segm":
            lacking = "truth" if truth.has_only_boxes else "prediction"
            raise InputError(f'the {lacking} has boxes but no masks; give masks, or `iou_type="bbox"`')
        of_masks = truth.masks and found.masks and not self._of_boxes
        ours, theirs = (side.masks if of_masks else side.boxes() for side in (truth, found))
        kernel = MaskPairs if of_masks else BoxPairs
        return kernel(ours, truth.starts, truth.crowd, theirs, found.starts, self._scores, _LEAST_IOU)

    def extras(self) -> Iterator[Extras]:
        """For each image, its predictions by falling score, and the pairs that any class map could match."""
        truth, found = self._truth, self._found
        if self._pairs is None:
            yield from ({} for _ in truth.parts)
            return
        positions, packed, pair_starts = self._pairs.outcome()
        order, pairs = np.frombuffer(positions, np.int64), np.frombuffer(packed, _PAIR)
        labels, scores, sizes = found.labels[order], self._scores[order], found.sizes(of_boxes=True)[order]
        predictions, truths, ious = pairs["prediction"], pairs["truth"], pairs["iou"]
        true_sizes, alike = _true_sizes(truth), self._flags()
        spans = zip(truth.spans, found.spans, map(slice, pair_starts, pair_starts[1:]), strict=True)
        for part, (ours, theirs, paired) in zip(truth.parts, spans, strict=True):
            extras = {
                "true_sizes": true_sizes[ours],
                "found_labels": labels[theirs],
                "found_scores": scores[theirs],
                "found_sizes": sizes[theirs],
                "pair_predictions": predictions[paired],
                "pair_truths": truths[paired],
                "pair_ious": ious[paired],
                **alike,
            }
            if isinstance(part.image_id, int) and abs(part.image_id) < 2**63:
                extras["file_id"] = np.array([part.image_id], np.int64)
            elif part.image_id is not None:
                extras["file_id_text"] = np.array(list(map(ord, str(part.image_id))), np.int32)
            yield extras

    def _flags(self) -> Extras:
        """Several images come from a file whose boxes were checked, and have objects on both sides."""
        truth, found, extras = self._truth, self._found, {}
        # Where a side is empty, masks and boxes give the same record.
        if self._of_boxes or (len(found.labels) and len(truth.labels)):
            extras["of_boxes" if self._of_boxes else "of_masks"] = NO_IDS
        if found.scores is None and len(found.labels):
            extras["no_scores"] = NO_IDS
        size = truth.given.image_size or found.given.image_size
        for name, side in (("true", truth.given), ("found", found.given)):
            if side.boxes is not None and side.box_format is None:
                extras[f"{name}_corners"] = _signs_of_corners(side.boxes, size)
            if self._of_boxes and any(side.odd_boxes):
                extras[f"{name}_odd_boxes"] = np.array(side.odd_boxes, np.int64)
        return extras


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
        places = extras.get(name, NO_IDS)
        if len(places) and not 0 <= places.min() <= places.max() < len(extras[objects]):
            raise ValueError("its pairs of objects do not fit their lists")
