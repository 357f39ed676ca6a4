"""Reads the data samples of mmdetection."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from locsem._errors import InputError, some
from locsem.jobs.adapters._objects import Detected, TruthFile, as_sizes
from locsem.records import Instances, Setup, as_array

Fields = Mapping[str, Any]


def detected(fields: Fields) -> Detected:
    found = fields.get("pred_instances")
    if found is None:
        raise InputError(f"image {fields.get('img_id')!r} has no pred_instances; give a detector's output")
    parts = map(found.get, ("labels", "scores", "bboxes", "masks", "mask_scores"))
    return Detected(*parts)._replace(precision=np.float64)


def in_file(truth: TruthFile, names: Sequence[str] | None) -> tuple[Setup, dict[int, int]]:
    """mmdetection numbers the categories that the data set names in the file's order, and scores no more."""
    setup, ids = truth.setup, list(truth.names)
    if names is None or len(names) == len(ids):
        return setup, dict(enumerate(ids))
    if unknown := [name for name in names if name not in truth.names.values()]:
        if setup.predicted_classes is not None:
            return setup, {}
        raise InputError(
            f"{truth.source.reading.path}: has no category named {some(map(repr, unknown))}; give the data "
            "set's own file, or the model's table as `predicted_classes`"
        )
    others = [key for key in ids if truth.names[key] not in names and key != truth.source.background_id]
    settings = setup.settings.changed({"exclude": [*setup.settings.exclude, *others]})
    return setup._replace(settings=settings), dict(enumerate(key for key in ids if truth.names[key] in names))


def own_objects(fields: Fields, iou_type: str | None) -> tuple[Instances, Instances]:
    """The truth that the sample carries, in which the ignored objects are crowds, and the prediction."""
    found, counted = detected(fields), fields.get("gt_instances")
    if counted is None or "labels" not in counted:
        raise InputError("it has no gt_instances; add LoadAnnotations to the test pipeline, or give ann_file")
    ignored = fields.get("ignored_instances") or {}
    parts = [counted, *([ignored] if len(ignored.get("labels", ())) else [])]
    has_masks = found.masks is not None and all("masks" in part for part in parts)
    of_boxes = iou_type == "bbox" or not has_masks
    labels = [as_array(part["labels"], "labels") for part in parts]
    boxes = None
    if of_boxes and all("bboxes" in part for part in parts):
        boxes = np.concatenate([as_sizes(part["bboxes"], "xyxy", np.float64) for part in parts])
        _check_frame(boxes, fields.get("ori_shape"), fields.get("img_shape"))
    truth = Instances(
        np.concatenate([_pixels(part["masks"]) for part in parts]) if has_masks else None,
        np.concatenate(labels),
        boxes=boxes,
        box_format="xywh",
        crowd=np.repeat(range(len(parts)), list(map(len, labels))),
        image_id=fields.get("img_id"),
    )
    return truth, found.instances(of_boxes=of_boxes)


def _pixels(masks: Any) -> Any:
    return masks.to_ndarray() if hasattr(masks, "to_ndarray") else as_array(masks, "masks")


def _check_frame(boxes: Any, original: Sequence[int] | None, resized: Sequence[int] | None) -> None:
    """Predictions are in the pixels of the original photo."""
    if original is None or resized is None:
        return
    ends = (boxes[:, 1::-1] + boxes[:, :1:-1]).max(axis=0, initial=0)
    if (ends > 1.1 * np.array(original[:2])).any() and (ends <= np.array(resized[:2]) + 1).all():
        raise InputError(
            "its true boxes were resized with the photo; put LoadAnnotations after Resize, or give ann_file"
        )
