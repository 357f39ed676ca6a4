"""From what a model and its data loader hand over to maps of ids. Only ids leave the device."""

from typing import Any

import torch
from torch import Tensor

from locsem._errors import InputError
from locsem.evaluator import Evaluator
from locsem.lexicon import VOID_IDS, Classes
from locsem.records import ImageId, Instances, Record, Segmentation, as_array, refuse_one_hot


def measure(evaluator: Evaluator, image_id: ImageId, truth: Any, prediction: Any) -> Record:
    """The record of one image, whose prediction is ids or scores with the classes along the first axis."""
    setup = evaluator.setup
    try:
        truth = _truth(truth, setup.classes)
        if not isinstance(prediction, Segmentation | Instances):
            prediction = _prediction(prediction, _shape(truth), setup.predicted_table)
    except InputError as error:
        raise InputError(f"image {image_id!r}: {error}") from None
    return evaluator.make_record(image_id, truth, prediction)


def _shape(truth: Any) -> tuple[int, ...]:
    return tuple(
        as_array(truth.ids, "the truth").shape if isinstance(truth, Segmentation) else truth.shape or ()
    )


def _truth(given: Any, table: Classes | None) -> Any:
    if isinstance(given, Segmentation | Instances):
        return given
    truth = as_array(_ids(_without_channel(_as_maps(given, "the truth")), "the truth"), "the truth")
    refuse_one_hot(truth, "the truth", len(table or ()))
    return truth


def _prediction(given: Any, shape: tuple[int, ...], table: Classes | None) -> Any:
    prediction = _as_maps(given, "the prediction")
    if not (isinstance(prediction, Tensor) and prediction.ndim == len(shape) + 1 and len(prediction) > 1):
        return _ids(_without_channel(prediction), "the prediction")
    if prediction.shape[1:] != shape or not prediction.is_floating_point():
        refuse_one_hot(as_array(prediction, "the prediction"), "the prediction", len(table or ()))
    if prediction.shape[1:] != shape:
        raise InputError(
            f"the truth has the shape {shape} and the scores {tuple(prediction.shape)}; put the classes "
            "first, and bring the scores to the truth's size with torch.nn.functional.interpolate"
        )
    if not prediction.is_floating_point():
        raise InputError(
            f"the prediction has the shape {tuple(prediction.shape)} and the dtype {prediction.dtype}; "
            "give scores as floats, or one map of ids"
        )
    _check_channels(len(prediction), table)
    # Unlike argmax, this also shows a NaN, which would otherwise pass for the best score.
    best, ids = prediction.max(0)
    if best.isnan().any():
        raise InputError("the scores hold NaN, and so name no class; check whether the model has diverged")
    return ids


def _as_maps(given: Any, what: str) -> Any:
    """A tensor, except for arrays of ids: torch lacks some of their dtypes."""
    if isinstance(given, Tensor):
        return given.detach()
    array = as_array(given, what)
    return torch.tensor(array.copy()) if array.dtype.kind == "f" else array


def _without_channel(maps: Any) -> Any:
    return maps[0] if maps.ndim > 2 and len(maps) == 1 else maps


def _ids(maps: Any, what: str) -> Any:
    """Ids come as floats too, as from mmsegmentation's binary models."""
    if not (isinstance(maps, Tensor) and maps.is_floating_point()):
        return maps
    ids = maps.long()
    if len(wrong := maps[ids != maps]):
        raise InputError(
            f"{what} has one channel, with the value {wrong[0].item():g}, which is no id; give ids, "
            "such as `logits > 0` for two classes, or scores with a channel for each class"
        )
    return ids


def _check_channels(count: int, table: Classes | None) -> None:
    ids = table.entries.keys() - table.ignore - VOID_IDS if table else ()
    if ids and max(ids) >= count:
        raise InputError(
            f"the scores have {count} channels, for the ids 0 to {count - 1}, but the table's ids run from "
            f"{min(ids)} to {max(ids)}; give the model's own table as `predicted_classes`"
        )
