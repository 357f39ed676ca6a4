"""Whether two runs differ in nothing but their predictions."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from locsem._errors import InputError, some
from locsem.records import Dataset, Floats, Ints, record_difference

_TRUE_EXTRAS = {"true_labels", "true_crowds", "true_sizes", "negative", "not_exhaustive"}


def check_comparable(a: Dataset, b: Dataset, *, any_measures: bool = False) -> None:
    """With `any_measures`, they may have been asked for different measures, which changes no figure."""
    others = (_other_images(a, b), _other_objects(a, b), _other_truth(a, b))
    for difference in chain(_other_setup(a, b, any_measures), *others):
        raise InputError(f"cannot compare runs {difference}")


def _other_setup(a: Dataset, b: Dataset, any_measures: bool) -> Iterator[str]:
    settings = b.setup.settings._replace(strict=a.setup.settings.strict, trust_ids=a.setup.settings.trust_ids)
    # What AP compares is checked by the records.
    settings = settings._replace(iou_type=a.setup.settings.iou_type)
    if any_measures:
        settings = settings._replace(measures=a.setup.settings.measures)
    # A class map belongs to a vocabulary.
    if a.vocabulary.words != b.vocabulary.words:
        settings = settings._replace(class_map=a.setup.settings.class_map)
    first = a.setup._replace(predicted_classes=None)
    if difference := first.difference(b.setup._replace(predicted_classes=None, settings=settings)):
        yield f"with unlike settings: {difference}; score both the same way (`locsem score RUN --save`)"


def _other_images(a: Dataset, b: Dataset) -> Iterator[str]:
    if a.image_ids == b.image_ids:
        return
    parts = []
    for name, mine, theirs in (("A", a, set(b.image_ids)), ("B", b, set(a.image_ids))):
        if only := [image_id for image_id in mine.image_ids if image_id not in theirs]:
            parts.append(f"only {name} has {some(map(repr, only), 3)}")
    yield f"over different images: {', and '.join(parts)}; score both on the same images"


def _other_objects(a: Dataset, b: Dataset) -> Iterator[str]:
    for one, other, names in ((a, b, "A has masks and B"), (b, a, "B has masks and A")):
        if one.extras("of_masks") and other.extras("of_boxes"):
            yield f'of which {names} boxes; score both with `iou_type="bbox"`'
    for image_id, mine, theirs in zip(a.image_ids, a.records, b.records, strict=True):
        for name in mine.extras.keys() & theirs.extras.keys() & _TRUE_EXTRAS:
            if not np.array_equal(mine.extras[name], theirs.extras[name]):
                yield f"over different truth: in B, image {image_id!r} has other objects; give both one truth"


def _other_truth(a: Dataset, b: Dataset) -> Iterator[str]:
    if a.why_no_map or b.why_no_map:
        return

    def message(position: int, difference: str) -> str:
        return (
            f"over different truth: in B, image {a.image_ids[position]!r} has {difference}; "
            "score both against the same truth"
        )

    for position, (one, other) in enumerate(zip(a.records, b.records, strict=True)):
        mine, theirs = one.overlap.truth_ids, other.overlap.truth_ids
        if mine != theirs:
            yield message(position, f"the truth ids {some(theirs, 12)} and not {some(mine, 12)}")
        if one.truth is not other.truth and (
            found := record_difference(one, one._replace(truth=other.truth))
        ):
            yield message(position, found)
    (images, sizes), (_, other_sizes) = _truth_sizes(a), _truth_sizes(b)
    for region in np.flatnonzero(sizes != other_sizes)[:1]:
        image = int(images[region])
        truth_id = a.records[image].overlap.truth_ids[region - np.searchsorted(images, image)]
        yield message(image, f"{other_sizes[region]:.0f} pixels of id {truth_id} and not {sizes[region]:.0f}")


def _truth_sizes(dataset: Dataset) -> tuple[Ints, Floats]:
    parts = (((b.first + b.truth.image).astype(np.int32), b.truth.size) for b in dataset.blocks())
    images, sizes = map(np.concatenate, zip(*parts, strict=True))
    return images, sizes
