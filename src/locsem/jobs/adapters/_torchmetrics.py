"""locsem as a torchmetrics Metric."""

import pickle
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count, zip_longest
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors

from locsem._arguments import check_choice, require
from locsem._errors import InputError
from locsem.evaluator import Evaluator
from locsem.jobs.adapters._figures import Kind, figures, kind_of, no_figures
from locsem.jobs.adapters._frameworks import by_file_name, empty_evaluator, given_setup
from locsem.jobs.adapters._gather import joined
from locsem.jobs.adapters._objects import BOX_FORMATS
from locsem.jobs.adapters._tensors import measure
from locsem.jobs.adapters._torchmetrics_objects import as_objects, kind_of_image
from locsem.lexicon import VOID_IDS
from locsem.records import Record, as_image_id, record_difference

_METRIC_OPTIONS = (
    "compute_on_cpu",
    "compute_with_cache",
    "dist_sync_fn",
    "dist_sync_on_step",
    "distributed_available_fn",
    "process_group",
    "sync_on_compute",
)


class _Images(NamedTuple):
    """Images without ids are numbered last of all, so that no two ranks give the same number."""

    named: Evaluator
    unnamed: list[Record]

    def extend(self, other: "_Images") -> None:
        self.named.merge(other.named)
        self.unnamed.extend(other.unnamed)

    def evaluator(self) -> Evaluator:
        whole = joined([self.named])
        free = (number for number in count() if number not in self.named)
        whole.store(zip(free, self.unnamed, strict=False))
        return whole


class TorchMetric(Metric):
    """locsem as a `torchmetrics.Metric`. See docs/training-loop.md.

    Parameters
    ----------
    classes, predicted_classes, **options
        Those of `Evaluator`. The options may also be those of `torchmetrics.Metric`.
    ignore_index : int, optional
        A truth id to leave out.
    box_format : {"xyxy", "xywh", "cxcywh"}
        Of the boxes in dictionaries like those of `MeanAveragePrecision`.

    Examples
    --------
    >>> metric = locsem.jobs.TorchMetric(["sky", "lion"])
    >>> metric.update(preds=[[[1, 1]]], target=[[[0, 1]]])
    >>> metric.compute()["miou"].item()
    0.25
    """

    # No state is registered with add_state. torchmetrics would copy all of it in every forward, and
    # would let two metrics in a collection share it if their first batches looked alike.

    __module__ = "locsem.jobs"
    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    def __init__(
        self,
        classes: Any = None,
        predicted_classes: Any = None,
        *,
        ignore_index: int | None = None,
        box_format: str = "xyxy",
        **options: Any,
    ) -> None:
        super().__init__(**{name: options.pop(name) for name in _METRIC_OPTIONS if name in options})
        has_effect = classes is not None or ignore_index in (None, *VOID_IDS)
        require("ignore_index", ignore_index, has_effect, "classes, or each Segmentation an ignore")
        self._blank = empty_evaluator(given_setup(classes, predicted_classes, options), None, ignore_index)
        self._box_format = check_choice("box_format", box_format, BOX_FORMATS)
        self._kind: Kind | None = None
        self._own = self._no_images()
        self._of_all_ranks: _Images | None = None
        self._last_batch = self._no_images()

    def update(self, preds: Any, target: Any, image_ids: Iterable[Any] | None = None) -> None:
        """Add a batch of scores, ids, or dictionaries of objects. With `image_ids`, a repeat counts once."""
        if self._is_synced:
            raise InputError("the metric is synced, and so takes no more images; call unsync first")
        truths, predictions = _as_batch(target, "target"), _as_batch(preds, "preds")
        kind = self._one_kind(map(kind_of_image, truths, predictions))
        batch = self._measured(truths, predictions, image_ids)
        self._own.extend(batch)
        self._last_batch, self._kind = batch, kind

    def forward(self, preds: Any, target: Any, image_ids: Iterable[Any] | None = None) -> dict[str, Tensor]:
        """`update`, and give the figures of this batch alone."""
        self.update(preds, target, image_ids)
        batch = self._last_batch
        if self.dist_sync_on_step and self.distributed_available_fn():
            batch = self._exchange(batch, self.dist_sync_fn, None)
        values = self._figures(batch, is_whole=False)
        self._forward_cache = values  # type: ignore[assignment]
        return values

    def compute(self) -> dict[str, Tensor]:
        """Return the figures of all images so far, from all ranks."""
        return self._figures(self._of_all_ranks or self._own, is_whole=True)

    def evaluator(self) -> Evaluator:
        """A copy with all images so far, to save or to ask for more. As with `compute`, all ranks call it."""
        with self.sync_context(
            dist_sync_fn=self.dist_sync_fn,
            should_sync=self.sync_on_compute and not self._is_synced,
            should_unsync=not self._is_synced,
        ):
            return by_file_name((self._of_all_ranks or self._own).evaluator(), absolute_only=True)

    def reset(self) -> None:
        super().reset()
        self._own, self._of_all_ranks = self._no_images(), None

    def merge_state(self, incoming_state: Any) -> None:
        """Take in the images of `incoming_state`, another `TorchMetric`."""
        if not isinstance(incoming_state, TorchMetric):
            raise InputError(f"cannot merge {incoming_state!r:.80}; give another TorchMetric")
        kind = self._one_kind(incoming_state._held_kinds())
        self._own.extend(incoming_state._own)
        self._kind = kind
        self._update_count += incoming_state.update_count
        self._computed = None

    def sync(
        self,
        dist_sync_fn: Callable[..., Any] | None = None,
        process_group: Any = None,
        should_sync: bool = True,
        distributed_available: Callable[..., Any] | None = None,
    ) -> None:
        if should_sync and not self._is_synced and (distributed_available or self.distributed_available_fn)():
            self._of_all_ranks = self._exchange(self._own, dist_sync_fn, process_group)
        super().sync(dist_sync_fn, process_group, should_sync, distributed_available)

    def unsync(self, should_unsync: bool = True) -> None:
        super().unsync(should_unsync)
        if should_unsync:
            self._of_all_ranks = None

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        return self._plot(val, ax)

    def _no_images(self) -> _Images:
        return _Images(joined([self._blank]), [])

    def _held_kinds(self) -> set[Kind]:
        return {self._kind} if self._kind and (len(self._own.named) or self._own.unnamed) else set()

    def _one_kind(self, new: Iterable[Kind]) -> Kind | None:
        kinds = sorted(self._held_kinds().union(new))
        if len(kinds) > 1:
            raise InputError(
                f"some images have {kinds[0]} and others {kinds[1]}; give all the same, even if empty"
            )
        return kinds[0] if kinds else self._kind

    def _record(self, key: Any, truth: Any, prediction: Any) -> Record:
        try:
            sides = as_objects(truth, prediction, self._box_format, self._blank.setup.settings.iou_type)
        except InputError as error:
            raise InputError(f"image {key!r}: {error}") from None
        return measure(self._blank, key, *sides)

    def _measured(
        self, truths: list[Any], predictions: list[Any], image_ids: Iterable[Any] | None
    ) -> _Images:
        keys = range(len(truths)) if image_ids is None else _as_image_ids(image_ids)
        for name, items in (("preds", predictions), ("image_ids", keys)):
            if len(items) != len(truths):
                raise InputError(
                    f"target has {len(truths)} images, but {name} has {len(items)}; give one for each"
                )
        records = [self._record(*image) for image in zip(keys, truths, predictions, strict=True)]
        batch = self._no_images()
        if image_ids is None:
            batch.unnamed.extend(records)
        else:
            batch.named.store(zip(keys, records, strict=True))
        return batch

    def _exchange(self, images: _Images, send: Callable[..., Any] | None, group: Any) -> _Images:
        """As bytes on the metric's device, which is what backends and a custom `dist_sync_fn` expect."""
        own = torch.frombuffer(bytearray(pickle.dumps(images)), dtype=torch.uint8).to(self.device)
        received = (send or gather_all_tensors)(own, group=group or self.process_group)
        parts = [pickle.loads(part.cpu().numpy().tobytes()) for part in received]
        unnamed = _without_padding([part.unnamed for part in parts])
        return _Images(joined([part.named for part in parts]), unnamed)

    def _figures(self, images: _Images, *, is_whole: bool) -> dict[str, Tensor]:
        evaluator = images.evaluator()
        # A rank may have had no images of its own.
        kind = self._kind or kind_of(evaluator)
        values = no_figures(self._blank.setup, kind)
        if not is_whole:
            # What one batch lacks, such as a class that an option names, must not end a training run.
            with suppress(InputError):
                values = figures(evaluator, kind, is_whole=False)
        elif len(evaluator):
            values = figures(evaluator, kind)
        else:
            warnings.warn("there are no images to score; call update first", stacklevel=2)
        # Apple's GPUs have no float64.
        dtype = torch.float32 if self.device.type == "mps" else torch.float64
        return {name: torch.tensor(value, dtype=dtype, device=self.device) for name, value in values.items()}


def _without_padding(ranks: list[list[Record]]) -> list[Record]:
    """DistributedSampler deals images to the ranks in turn, and fills the last round with the first ones."""
    # The order of the data set breaks AP's ties.
    dealt = [record for turn in zip_longest(*ranks) for record in turn if record is not None]
    if len(set(map(len, ranks))) > 1:
        return dealt
    for padding in range(min(len(ranks), len(dealt)) - 1, 0, -1):
        if not any(map(record_difference, dealt, dealt[-padding:])):
            return dealt[:-padding]
    return dealt


def _as_batch(maps: Any, name: str) -> list[Any]:
    if isinstance(maps, list | tuple) or getattr(maps, "ndim", 0) >= 3:
        return list(maps)
    found = f"has the shape {tuple(maps.shape)}" if hasattr(maps, "shape") else f"is a {type(maps).__name__}"
    raise InputError(f"{name} {found}; give a list of maps, or a tensor with the images along its first axis")


def _as_image_ids(given: Any) -> list[Any]:
    values = given.tolist() if hasattr(given, "tolist") else given
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    require("image_ids", given, is_list, "a list with an id for each image")
    return [as_image_id(value) for value in values]
