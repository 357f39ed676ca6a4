"""From a detector's output, and from its data set's annotation file, to `Instances`."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.jobs._files import source_table
from locsem.jobs._pairing import Found
from locsem.jobs.sources import CocoFile, Reading
from locsem.records import Floats, ImageId, Instances, Record, Setup, as_array

BOX_FORMATS = ("xyxy", "xywh", "cxcywh")


def as_sizes(boxes: Any, box_format: str, least: type = np.float32) -> Floats | None:
    """Rows of x, y, width and height. An IoU at a threshold depends on the precision, which is `least`."""
    if boxes is None:
        return None
    # detectron2 and mmdetection wrap their boxes.
    given = as_array(getattr(boxes, "tensor", boxes), "boxes")
    if given.dtype.kind not in "uif" or (given.size and given.shape[1:] != (4,)):
        raise InputError(f"boxes has the shape {given.shape}; give four numbers for each object")
    rows = given.astype(np.promote_types(given.dtype, least)).reshape(-1, 4)
    if box_format == "xyxy":
        rows[:, 2:] -= rows[:, :2]
    elif box_format == "cxcywh":
        rows[:, :2] -= rows[:, 2:] / 2
    if (rows[:, 2:] < 0).any():
        raise InputError(f"some boxes end before they begin, read as {box_format}; check their format")
    return rows.astype(np.float64)


class Detected(NamedTuple):
    """One image's predictions as a framework holds them."""

    labels: Any
    scores: Any
    boxes: Any
    masks: Any
    mask_scores: Any = None
    box_format: str = "xyxy"
    precision: type = np.float32

    def instances(self, *, of_boxes: bool) -> Instances:
        """For mask AP the frameworks drop the boxes, so that a prediction's size is its mask's."""
        if self.labels is None or self.scores is None:
            raise InputError("the prediction lacks its labels or its scores; give both for each object")
        boxes = as_sizes(self.boxes, self.box_format, self.precision) if of_boxes else None
        scores = self.scores if of_boxes or self.mask_scores is None else self.mask_scores
        return Instances(self.masks, self.labels, scores=scores, boxes=boxes, box_format="xywh")


class TruthFile:
    """A COCO, LVIS or panoptic file, by its image ids. `setup` has its categories as the table."""

    def __init__(self, setup: Setup, name: str, path: StrPath, masks: StrPath | None = None) -> None:
        if not CocoFile.accepts(os.fspath(path)):
            raise InputError(f"{path}: is no annotation file; give {name} in COCO's format")
        self.source = source = CocoFile(Reading(os.fspath(path), os.fspath(masks) if masks else None))
        self._images = {str(source.image_ids[found.full_name]): found for found in source.found}
        self.setup = setup._replace(classes=source_table(source, setup.classes, (), setup.wordnet))
        categories: Any = source.categories or ()
        self.names = {int(category["id"]): str(category.get("name")) for category in categories}
        self._has_masks: bool | None = None

    def image(self, image_id: Any) -> Found:
        if (found := self._images.get(str(image_id))) is None:
            raise InputError(
                f"{self.source.reading.path}: has no image with the id {image_id!r}; "
                "give the data set that the inputs come from"
            )
        return found

    def measure(
        self, setup: Setup, image_id: Any, found: Detected, categories: Mapping[int, int]
    ) -> tuple[ImageId, Record]:
        """`categories` lead from the model's labels to the file's ids, unless it has a table of its own."""
        image = self.image(image_id)
        has_masks = found.masks is not None and self.source.has_masks
        if has_masks != self._has_masks:
            # Against boxes the file's masks are not read, and so need not be sound.
            changes = {} if has_masks else {"iou_type": "bbox", "measures": "ap"}
            self.source.prepare(setup.settings.changed(changes), self.source)
            self._has_masks = has_masks
        try:
            prediction = found.instances(of_boxes=setup.settings.iou_type == "bbox" or not has_masks)
            if setup.predicted_classes is None:
                prediction.labels = _category_ids(prediction.labels, categories)
        except InputError as error:
            raise InputError(f"image {image.full_name!r}: {error}") from None
        if self.source.background_id is None:
            prediction.background = None
        return image.full_name, setup.measure(image.full_name, self.source.item(image).read(), prediction)


def _category_ids(labels: Any, categories: Mapping[int, int]) -> Any:
    if isinstance(labels, list):
        return labels
    if unknown := sorted(set(labels.tolist()) - categories.keys()):
        raise InputError(
            f"the prediction has the classes {some(unknown)}, and the data set has {len(categories)}; "
            "give the model's own table as `predicted_classes`"
        )
    return np.array([categories[label] for label in labels.tolist()], np.int64)
