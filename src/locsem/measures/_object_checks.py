"""What only a whole run of masks or boxes shows: refusals, warnings and notes."""

from collections.abc import Iterator

import numpy as np

from locsem._errors import InputError
from locsem.records import Dataset

# Of so many boxes given as sizes, it is rare that each is wider than its x and higher than its y.
_MANY_BOXES = 30
# A model's rare box that ends before it begins just matches nothing.
_MANY_INVERTED = 0.1
# Masks left for each true object, under which the one map is next to empty.
_FEW_LEFT = 0.1

_SIDES = {"true_corners": "true", "found_corners": "predicted"}


def check_objects(dataset: Dataset) -> None:
    crowds = dataset.extras("true_crowds")
    if any(map(len, crowds)) and all(flags.all() for flags in crowds):
        raise InputError(
            "every true mask is a crowd, so there is no object to find. Some tools set iscrowd for any run "
            'lengths; `crowds="objects"` reads them as objects'
        )
    for name, side in _SIDES.items():
        boxes, fitting, running_off = _sums(dataset, name, 3)
        if fitting == boxes < 2 * running_off:
            raise InputError(
                f"the {side} boxes all fit their images as corners, and most run off them as x, y, width and "
                'height; give Instances box_format="xyxy", or "xywh" if they are sizes after all'
            )
    if dataset.extras("true_odd_boxes") or dataset.extras("found_odd_boxes"):
        _check_odd_boxes(dataset)


def _check_odd_boxes(dataset: Dataset) -> None:
    are_shares = {}
    for name, side in (("true", "true"), ("found", "predicted")):
        shares, inverted = _sums(dataset, f"{name}_odd_boxes", 2)
        boxes = sum(map(len, dataset.extras(f"{name}_labels")))
        if inverted > _MANY_INVERTED * boxes:
            raise InputError(
                f"{inverted:,} of the {boxes:,} {side} boxes end before they begin; give Instances "
                'box_format="xywh" for x, y, width and height, or "xyxy" for two corners'
            )
        if boxes:
            are_shares[side] = shares == boxes
    # Where both sides are shares, the IoU is right.
    if len(set(are_shares.values())) > 1:
        raise InputError(
            f"the {max(are_shares, key=are_shares.__getitem__)} boxes all lie between 0 and 1; "
            "multiply them by each image's width and height"
        )


def object_warnings(dataset: Dataset) -> Iterator[str]:
    for name, side in _SIDES.items():
        boxes, fitting, _ = _sums(dataset, name, 3)
        if fitting == boxes >= _MANY_BOXES:
            yield (
                f"All {boxes:,} {side} boxes could be corners, but were read as x, y, width and height. "
                'Give Instances box_format="xyxy" or "xywh".'
            )
    kept, masks = _sums(dataset, "masks_kept", 2)
    expected = sum(map(len, dataset.extras("true_labels"))) or len(dataset)
    if not dataset.why_no_map and kept < _FEW_LEFT * min(expected, masks):
        yield (
            f"Only {kept:,} of the {masks:,} predicted masks reach a score of "
            f"{dataset.setup.settings.min_score:g}, so every measure but AP sees next to nothing. "
            "If this model's scores are all low, lower `min_score`."
        )


def object_notes(dataset: Dataset) -> Iterator[str]:
    kept, masks = _sums(dataset, "masks_kept", 2)
    if dataset.why_no_map and not dataset.setup.settings.measures:
        yield f"There is only AP: {dataset.why_no_map}."
    if not dataset.why_no_map and kept < masks:
        yield (
            f"{kept:,} of the {masks:,} predicted masks are painted: those with a score of "
            f"{dataset.setup.settings.min_score:g} or more (`min_score`) that are no second guess. "
            "AP sees them all."
        )


def _sums(dataset: Dataset, name: str, count: int) -> list[int]:
    sums: list[int] = np.reshape(dataset.extras(name), (-1, count)).sum(axis=0, dtype=np.int64).tolist()
    return sums
