"""One image's objects: masks or boxes, which may overlap."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext.masks import Masks
from locsem.lexicon import as_id, as_ids
from locsem.records._arrays import Floats
from locsem.records._pixels import as_array
from locsem.records._record import UNCOVERED, ImageId, as_image_id
from locsem.records._run_lengths import RunLengths, are_shares, resized, run_lengths_of
from locsem.records._stacks import as_run_lengths

# Each true object is held against each predicted one.
MAX_OBJECTS = 100_000


class Instances:
    """One image's objects, true or predicted, as masks or boxes that may overlap.

    Parameters
    ----------
    masks
        An array or tensor of shape (objects, height, width); a list of COCO's run lengths or, with `shape`,
        polygons; or None for boxes alone.
    labels
        For each object, its id in the evaluator's table, or its text.
    scores
        The confidence of each prediction.
    boxes
        A row for each object: x, y, width and height or, with `box_format="xyxy"`, two corners.
    crowd
        Whether each true object is a crowd.
    areas
        The true objects' sizes for AP's ranges, where they are not those of the masks or boxes.
    shape
        The height and width of the image, which polygons need.
    image_id
        The truth's id in its annotation file, by which AP breaks ties. By default, the id given to `add`.
    negative, not_exhaustive, frequency
        For truth like LVIS's: the ids of the classes known to be absent, those of which not all objects
        are labelled, and "r", "c" or "f" by id. Giving `negative`, even empty, turns on LVIS's rules.
    background
        What no mask covers: the class "background", another by its id, or None for void.
    lowest
        The id of a class that lies under all other masks.

    Examples
    --------
    >>> import numpy as np
    >>> masks = np.zeros((2, 8, 8), bool)
    >>> masks[0, :4], masks[1, 6:] = True, True
    >>> truth = locsem.Instances(masks, ["dog", "cat"])
    >>> found = locsem.Instances(masks[:1], ["poodle"], scores=[0.9])
    >>> evaluator = locsem.Evaluator()
    >>> evaluator.add("photo", truth, found)
    >>> evaluator.result().ap.score
    0.5
    """

    __module__ = "locsem"

    def __init__(
        self,
        masks: Any,
        labels: Any,
        *,
        scores: Any = None,
        boxes: Any = None,
        box_format: Literal["xywh", "xyxy"] | None = None,
        crowd: Any = None,
        areas: Any = None,
        shape: Sequence[int] | None = None,
        image_id: ImageId | None = None,
        negative: Iterable[int] | None = None,
        not_exhaustive: Iterable[int] | None = None,
        frequency: Mapping[int, str] | None = None,
        background: int | Literal["background"] | None = "background",
        lowest: int | None = None,
    ) -> None:
        self.labels = _labels(labels)
        count, shape = len(self.labels), None if shape is None else run_lengths_of([], shape).shape
        if count > MAX_OBJECTS:
            raise InputError(
                f"there are {count:,} objects, and an image may have {MAX_OBJECTS:,}; cut it into tiles"
            )
        self.masks = masks if masks is None or type(masks) is RunLengths else as_run_lengths(masks, shape)
        found = 0 if self.masks is None else len(self.masks.starts) - 1
        if masks is not None and found != count:
            raise InputError(
                f"there are {count} labels for {found} masks; give one for each, and the masks as "
                "(masks, height, width)"
            )
        if masks is None and boxes is None and count:
            raise InputError("there are labels, but neither masks nor boxes; give one of them")
        self.scores = None if scores is None else _numbers(scores, "scores", (count,))
        self.boxes = None if boxes is None else _boxes(boxes, box_format, count)
        # Models of masks often fill their boxes with zeros.
        if self.boxes is not None and found and not self.boxes.any():
            self.boxes = None
        # How many lie between 0 and 1, and how many end before they begin. Only a whole run can tell why.
        self.odd_boxes = (0, 0) if self.boxes is None else _odd_boxes(self.boxes)
        self.box_format, self.image_size = box_format, self.shape or shape
        self.crowd = np.zeros(count, bool) if crowd is None else _crowd(crowd, count)
        self.areas = None if areas is None else _numbers(areas, "areas", (count,), may_lack=True)
        self.image_id = None if image_id is None else as_image_id(image_id)
        self.negative = None if negative is None else _ids(negative, "negative")
        self.not_exhaustive = None if not_exhaustive is None else _ids(not_exhaustive, "not_exhaustive")
        if not_exhaustive is not None and negative is None:
            raise InputError("not_exhaustive is one of LVIS's rules; give negative too, even if it is empty")
        if not (frequency is None or isinstance(frequency, Mapping)):
            raise InputError(f'frequency is {frequency!r:.80}; give "r", "c" or "f" by the id of a class')
        self.frequency = frequency
        self.background = UNCOVERED if background == "background" else _class_id(background, "background")
        self.lowest = _class_id(lowest, "lowest")

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Instances: {len(self)} {'boxes' if self.masks is None else 'masks'}>"

    @property
    def shape(self) -> tuple[int, int] | None:
        """The height and width of the masks."""
        return None if self.masks is None else self.masks.shape

    def resized(self, shape: Sequence[int]) -> "Instances":
        """The same objects in an image of another height and width, by nearest neighbour.

        Boxes are scaled too, unless they fit the resized masks better as they are.
        """
        if self.masks is None:
            return self
        other = copy.copy(self)
        other.masks = resized(self.masks, shape)
        other.image_size = other.masks.shape
        down, across = np.divide(other.masks.shape, self.masks.shape)
        if self.boxes is not None:
            # Many models give masks at their own resolution, and boxes at the image's.
            extents = np.frombuffer(Masks(*other.masks).extents()).reshape(-1, 5)
            choices, seen = (self.boxes * (across, down, across, down), self.boxes), extents[:, 4] > 0
            other.boxes = min(choices, key=lambda boxes: np.abs(boxes - extents[:, :4])[seen].sum())
        other.areas = None if self.areas is None else self.areas * (across * down)
        return other


class Part(NamedTuple):
    """One image's own, where one `Instances` lists the objects of several images, one image after another."""

    size: int
    masks: RunLengths | None
    image_id: ImageId | None = None
    negative: NDArray[np.int64] | None = None
    not_exhaustive: NDArray[np.int64] | None = None


def sound_instances(masks: RunLengths | None, labels: NDArray[np.int64], **given: Any) -> Instances:
    """For a reader that has checked its whole file. `given` are attributes, and are not copied."""
    instances = Instances.__new__(Instances)
    instances.__dict__ = _NOTHING_GIVEN | given
    instances.masks, instances.labels = masks, labels
    instances.image_size = None if masks is None else masks.shape
    return instances


def _labels(labels: Any) -> NDArray[np.int64] | list[str]:
    if type(labels) is not np.ndarray:
        if isinstance(labels, str | Mapping | set | frozenset) or not isinstance(labels, Iterable):
            raise InputError(f"labels is {labels!r:.80}; give a list with an id or a text for each object")
        if not hasattr(labels, "detach"):
            labels = list(labels)
            if 0 < sum(isinstance(label, str) for label in labels) < len(labels):
                raise InputError(f"labels is {labels!r:.80}; give ids alone, or text alone")
        labels = as_array(labels, "labels")
    if labels.ndim == 1 and labels.dtype.kind == "i":
        return np.array(labels, np.int64)
    items: list[Any] = labels.tolist() if labels.ndim == 1 else [None]
    if items and all(isinstance(item, str) for item in items):
        return items
    if all(isinstance(item, int | float) and abs(item) < 2**63 and item % 1 == 0 for item in items):
        return np.array(items, np.int64)
    raise InputError(f"labels is {labels.tolist()!r:.80}; give a whole number or a text for each object")


def _numbers(values: Any, name: str, shape: tuple[int, ...], *, may_lack: bool = False) -> Floats:
    array = values if type(values) is np.ndarray else as_array(values, name)
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} is {values!r:.80}; give numbers")
    if array.shape != shape and (array.size or shape[0]):
        raise InputError(f"{name} has the shape {array.shape} for {shape[0]} labels; give {shape}")
    # A copy, as one buffer is often filled again for the next image.
    numbers = np.array(array, np.float64, order="C").reshape(shape)
    is_sound = ~np.isinf(numbers) if may_lack else np.isfinite(numbers)
    if np.count_nonzero(is_sound) < is_sound.size:
        place = np.argwhere(~is_sound)[0][0]
        raise InputError(f"{name} has {numbers[place].tolist()} for object {place}; give finite numbers")
    return numbers


def _boxes(values: Any, box_format: str | None, count: int) -> Floats:
    if box_format not in (None, "xywh", "xyxy"):
        raise InputError(f'box_format is {box_format!r:.80}; give "xywh" or "xyxy"')
    boxes = _numbers(values, "boxes", (count, 4))
    if box_format == "xyxy":
        boxes[:, 2:] -= boxes[:, :2]
    return boxes


def _odd_boxes(boxes: Floats) -> tuple[int, int]:
    shares = len(boxes) * are_shares(boxes)
    return shares, int(np.count_nonzero(np.minimum(boxes[:, 2], boxes[:, 3]) < 0))


def _crowd(values: Any, count: int) -> NDArray[np.bool_]:
    if type(values) is np.ndarray and values.dtype == bool and values.shape == (count,):
        return values.copy()
    flags = _numbers(values, "crowd", (count,))
    if ((flags != 0) & (flags != 1)).any():
        raise InputError(f"crowd is {values!r:.80}; give True or False for each object")
    return flags.astype(bool)


def _ids(values: Iterable[int], name: str) -> NDArray[np.int64]:
    ids = sorted(as_ids(values, name))
    if ids and not -(2**63) < ids[0] <= ids[-1] < 2**63:
        raise InputError(f"{name} is {values!r:.80}; give the ids of classes")
    return np.array(ids, np.int64)


def _class_id(value: Any, name: str) -> int | None:
    return value if value is None or type(value) is int else as_id(value, f"give {name} the id of a class")


_NOTHING_GIVEN = {**vars(Instances(None, np.zeros(0, np.int64), box_format="xywh"))}
