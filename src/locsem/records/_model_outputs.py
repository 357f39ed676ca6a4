"""What the post-processors of transformers return for one image, as a map or as objects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.lexicon import Classes
from locsem.records._instances import Instances
from locsem.records._pixels import as_array, as_pixels
from locsem.records._segmentation import Segmentation

_Segments = Sequence[Mapping[str, Any]]
# Models that number their segments from 0 leave -1 where there is none, and the others 0 or -1.
_UNCOVERED = (-1, 0)


def is_model_output(given: Any) -> bool:
    return isinstance(given, Mapping) and (
        "segmentation" in given or ("scores" in given and "boxes" in given)
    )


def from_model_output(output: Any, truth: Any, table: Classes | None) -> Any:
    """Against true objects it gives objects, so that there is AP. `table` is the predictions'."""
    if "segmentation" not in output:
        return _detections(output)
    if "segments_info" not in output:
        return output["segmentation"]
    found, segments = output["segmentation"], output["segments_info"]
    if not isinstance(segments, list | tuple) or not all(
        isinstance(one, Mapping) and {"id", "label_id", "score"} <= one.keys() for one in segments
    ):
        raise InputError(
            f"segments_info is {segments!r:.80}; give an id, a label_id and a score for each segment"
        )
    are_objects = isinstance(truth, Instances)
    entries = {} if table is None else table.entries
    background = next((key for key, one in entries.items() if one.title.lower() == "background"), None)
    if isinstance(found, list):
        found = _painted(found, segments, _shape(truth))
    found = as_array(found, "the segmentation")
    if found.ndim == 3:
        return _objects(found, segments, "background" if are_objects else background)
    ids, segments = as_pixels(found, "the segmentation"), _distinct(segments)
    categories = {one["id"]: one["label_id"] for one in segments}
    uncovered = [key for key in _UNCOVERED if key not in categories]
    if are_objects:
        present = set(np.unique(ids).tolist())
        for key in sorted(present - categories.keys() - set(uncovered)):
            raise InputError(f"the segmentation has the id {key}, which segments_info does not list")
        visible = [one for one in segments if one["id"] in present]
        keys = np.array([one["id"] for one in visible], np.int64)
        return _objects(ids == keys[:, None, None], visible, "background")
    if table is not None and table.things is not None:
        ids = _fused(ids, {key: label for key, label in categories.items() if label not in table.things})
    if background is not None:
        categories, uncovered = categories | dict.fromkeys(uncovered, background), []
    confidence = {one["id"]: one["score"] for one in segments}
    return Segmentation(ids, ignore=uncovered, categories=categories, confidence=confidence)


def _fused(ids: NDArray[Any], stuff: Mapping[int, int]) -> NDArray[Any]:
    """Panoptic truth has one segment for each class of stuff."""
    first: dict[int, int] = {}
    for key, label in stuff.items():
        if first.setdefault(label, key) != key:
            ids = np.where(ids == key, first[label], ids)
    return ids


def _objects(masks: NDArray[Any], segments: _Segments, background: Any) -> Instances:
    labels, scores = ([one[key] for one in segments] for key in ("label_id", "score"))
    return Instances(masks, labels, scores=scores, background=background)


def _detections(output: Mapping[str, Any]) -> Instances:
    labels = output.get("text_labels")
    if labels is None and (labels := output.get("labels")) is None:
        raise InputError('the prediction has no labels; add "labels", with an id or a text for each object')
    return Instances(
        output.get("masks"), labels, scores=output["scores"], boxes=output["boxes"], box_format="xyxy"
    )


def _distinct(segments: _Segments) -> _Segments:
    """A fused segment is listed once for each of its parts."""
    by_id: dict[int, Mapping[str, Any]] = {}
    for one in segments:
        earlier = by_id.setdefault(one["id"], one)
        if earlier is not one and (earlier["label_id"] != one["label_id"] or not one.get("was_fused", True)):
            raise InputError(
                f"segments_info gives the id {one['id']} to two segments (labels {earlier['label_id']} and "
                f"{one['label_id']}), which the map no longer tells apart. transformers can do so after "
                "fusing; post-process with label_ids_to_fuse=set(), and mark the things in the table"
            )
        by_id[one["id"]] = max(earlier, one, key=lambda segment: segment["score"])
    return list(by_id.values())


def _shape(truth: Any) -> tuple[int, ...]:
    if not isinstance(truth, Instances):
        return as_pixels(truth.ids if isinstance(truth, Segmentation) else truth, "the truth").shape
    if truth.image_size is None:
        raise InputError("run lengths have no size; give the truth a `shape`")
    return tuple(truth.image_size)


def _painted(encoded: list[Any], segments: _Segments, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """`return_coco_annotation` gives, for each value of the map in rising order, its runs along the rows."""
    ids = sorted({one["id"] for one in segments})
    # Those that number from 0 let later masks hide earlier ones, and those from 1 never do.
    if len(encoded) == len(ids) + 1:
        ids = [-1, *ids]
    elif not encoded or len(encoded) != len(ids) or (len(ids) > 1 and ids[0] == 0):
        raise InputError(
            f"there are {len(encoded)} run-length masks for {len(ids)} segments, and nothing tells which are "
            "hidden; post-process with return_binary_maps=True, or without return_coco_annotation"
        )
    try:
        runs = [np.array(one, np.int64).reshape(-1, 2) for one in encoded]
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "the segmentation is a list, but not of run lengths; give a map as an array"
        ) from None
    values, (starts, lengths) = np.repeat(ids, list(map(len, runs))), np.concatenate(runs).T
    order = np.argsort(starts)
    starts, lengths = starts[order], lengths[order]
    if (
        (lengths < 1).any()
        or lengths.sum() != np.prod(shape)
        or (starts + lengths - 1 != lengths.cumsum()).any()
    ):
        raise InputError(
            f"the run lengths do not fill the truth's shape {shape}; post-process with that as target_sizes"
        )
    return np.repeat(values[order], lengths).reshape(shape)
