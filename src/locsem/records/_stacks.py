"""Whatever holds one image's masks, as run lengths."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext.masks import encode
from locsem.records._pixels import as_array
from locsem.records._run_lengths import MAX_MASK_PIXELS, RunLengths, run_lengths_of


def as_run_lengths(masks: Any, shape: Sequence[int] | None) -> RunLengths | None:
    """None if there are no masks, and nothing tells their size."""
    is_list = isinstance(masks, list | tuple)
    if is_list and _has_coco_forms(masks, shape):
        return run_lengths_of(masks, shape)
    # Stacking a list of masks would cost more than all the rest.
    if is_list and masks and hasattr(masks[0], "shape"):
        return _joined([_encoded(_stack(as_array(mask, "a mask")[None])) for mask in masks])
    array = as_array(masks, "masks")
    if not array.size and (array.ndim < 3 or not len(array)) and not all((0, *array.shape)[-2:]):
        return None if shape is None else run_lengths_of([], shape)
    return _encoded(_stack(array))


def _has_coco_forms(masks: Sequence[Any], shape: Sequence[int] | None) -> bool:
    if any(isinstance(mask, Mapping) for mask in masks):
        return True
    return shape is not None and not (masks and _shape_of(masks[0])[-2:] == tuple(shape))


def _shape_of(mask: Any) -> tuple[int, ...]:
    if isinstance(mask, list | tuple):
        return (len(mask), *(_shape_of(mask[0]) if mask else ()))
    return tuple(getattr(mask, "shape", ()))


def _stack(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 4 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 3 or not 0 < array.shape[1] * array.shape[2] <= MAX_MASK_PIXELS:
        raise InputError(
            f"masks has the shape {array.shape}; give (masks, height, width), of 1 to {MAX_MASK_PIXELS:,} "
            "pixels each, or polygons with shape=(height, width)"
        )
    if array.dtype.kind not in "buif":
        raise InputError(f"masks has the dtype {array.dtype}; give True and False, or 1 and 0")
    if array.dtype not in (np.bool_, np.uint8):
        inside = array != 0
        _check_inside(array[inside])
        array = inside
    return array


def _check_inside(values: NDArray[Any]) -> None:
    if len(wrong := values[(values != 1) & (values != 255)]):
        raise InputError(
            f"masks holds {wrong[0]}; give True and False, as probabilities > 0.5 or logits > 0 do, "
            "or polygons with shape=(height, width)"
        )


def _encoded(stack: NDArray[Any]) -> RunLengths:
    starts = np.empty(len(stack) + 1, np.int64)
    counts = np.frombuffer(encode(stack.view(np.uint8), starts), np.uint32)
    if stack.dtype == np.uint8:
        # A soft mask is grey at its edge, so its first pixel tells, which spares a pass over all of them.
        masks = np.flatnonzero(starts[1:] - starts[:-1] > 1)
        columns, rows = np.divmod(counts[starts[masks]], stack.shape[1])
        _check_inside(stack[masks, rows, columns])
    return RunLengths((stack.shape[1], stack.shape[2]), starts, counts)


def _joined(singles: list[RunLengths]) -> RunLengths:
    if len(shapes := sorted({single.shape for single in singles})) > 1:
        raise InputError(f"masks has the shapes {shapes[0]} and {shapes[1]}; give each the size of the image")
    counts = [single.counts for single in singles]
    return RunLengths(shapes[0], np.cumsum([0, *map(len, counts)], dtype=np.int64), np.concatenate(counts))
