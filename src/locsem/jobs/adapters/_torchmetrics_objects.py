"""The dictionaries that torchmetrics' MeanAveragePrecision takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem.jobs.adapters._figures import Kind
from locsem.jobs.adapters._objects import Detected, as_sizes
from locsem.records import Instances


def kind_of_image(truth: Any, prediction: Any) -> Kind:
    if not all(isinstance(side, Mapping | Instances) for side in (truth, prediction)):
        return "maps"
    return "masks" if _has_masks(truth) and _has_masks(prediction) else "boxes"


def _has_masks(side: Any) -> bool:
    if isinstance(side, Mapping):
        return side.get("masks") is not None
    return side.masks is not None or side.boxes is None


def as_objects(truth: Any, prediction: Any, box_format: str, iou_type: str | None) -> tuple[Any, Any]:
    """What is no dictionary stays as it is."""
    of_boxes = iou_type == "bbox" or kind_of_image(truth, prediction) == "boxes"
    for name, side in (("target", truth), ("preds", prediction)):
        if isinstance(side, Mapping) and ("labels" not in side or not side.keys() & {"boxes", "masks"}):
            raise InputError(f"{name} has the keys {list(side)!r:.80}; give 'labels', and 'boxes' or 'masks'")
    if isinstance(truth, Mapping):
        truth = _truth(truth, box_format, of_boxes)
    if isinstance(prediction, Mapping):
        fields: dict[str, Any] = {
            name: prediction.get(name) for name in ("labels", "scores", "boxes", "masks")
        }
        prediction = Detected(**fields, box_format=box_format).instances(of_boxes=of_boxes)
    return truth, prediction


def _truth(fields: Mapping[str, Any], box_format: str, of_boxes: bool) -> Instances:
    truth = Instances(
        fields.get("masks"),
        fields["labels"],
        boxes=as_sizes(fields.get("boxes"), box_format) if of_boxes else None,
        box_format="xywh",
        crowd=fields.get("iscrowd"),
        areas=fields.get("area"),
    )
    # Without an area above 0, an object has the size of what is compared. NaN stands for its mask's.
    own = np.full(len(truth), np.nan) if truth.boxes is None else truth.boxes[:, 2] * truth.boxes[:, 3]
    truth.areas = own if truth.areas is None else np.where(truth.areas > 0, truth.areas, own)
    return truth
