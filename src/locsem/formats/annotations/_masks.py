"""Images whose objects are polygons, run lengths or boxes."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext import coco
from locsem.formats.annotations._fields import size_of
from locsem.formats.annotations._scan import POLYGONS, ROW, RUNS, JsonFile, Rows
from locsem.formats.maps import check_size
from locsem.records import MAX_MASK_PIXELS, Instances, Part, RunLengths, mask_fault, sound_instances


class Manner(NamedTuple):
    """What is read of each row of a file."""

    is_truth: bool
    masks: bool
    box_format: str | None  # None leaves the boxes out
    scores: bool
    background: int | None
    lowest: int | None
    frequency: dict[int, str] | None
    max_pixels: int


class Decoding(NamedTuple):
    size: tuple[int, int]
    kernel: coco.Decoding


class MasksItem(NamedTuple):
    place: str
    source: JsonFile | bytes  # the file, or the text of these masks alone
    rows: Rows
    labels: NDArray[np.int64]
    size: tuple[int, int] | None
    manner: Manner
    about_image: dict[str, Any]  # more attributes of `Instances`, or fields of a `Part`
    stamp: tuple[object, ...]  # changes when the image's content does

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine need not see the file."""
        return MasksItem, (self.place, self._text(self.rows) if self.manner.masks else b"", *self[2:])

    def read(self, shape: Any = None) -> Instances:
        """`shape` is the other side's, for an image that has no size of its own."""
        return _instances(
            self.rows, self.labels, self.manner, self.masks(self.decoding(shape)), self.about_image
        )

    def decoding(self, shape: Any = None) -> Decoding | None:
        """None where there are no masks to read."""
        if not self.manner.masks:
            return None
        size, forms = self.size, self.rows["form"].tobytes()
        # Results may be at another resolution than the truth, which is for the caller to refuse or resize.
        if RUNS in forms and not (size and (self.manner.is_truth or POLYGONS in forms)):
            own = tuple(self.rows["extent"][forms.index(RUNS)].tolist())
            size = size if own in (size, (0, 0)) else size_of(self.place, *own)
        size = size or (shape if shape and len(shape) == 2 else None)
        if size is None and forms:
            raise InputError(
                f"{self.place}: its size is unknown; list its height and width under 'images', "
                "or save its masks as run lengths with a 'size'"
            )
        if size is None:
            return None
        check_size(self.place, size, min(self.manner.max_pixels, MAX_MASK_PIXELS))
        source = self.source if isinstance(self.source, bytes) else self.source.handle
        return Decoding(size, coco.Decoding(source, self.rows.tobytes(), *size))

    def masks(self, decoding: Decoding | None) -> RunLengths | None:
        if decoding is None:
            return None
        (size, kernel), source = decoding, self.source
        outcome = kernel.outcome() if isinstance(source, bytes) else source.call(kernel.outcome)
        if isinstance(outcome, bytes):
            return RunLengths(
                size, np.frombuffer(outcome, np.int64), np.frombuffer(memoryview(kernel), np.uint32)
            )
        problem, row = outcome
        end = int(self.rows["mask_size"][: row + 1].sum())
        text = self._text(self.rows)[end - int(self.rows["mask_size"][row]) : end]
        try:
            mask = json.loads(text)
        except ValueError:
            mask = text
        raise InputError(f"{self.place}: mask {row + 1} {mask_fault(problem, mask, size)}")

    def _text(self, rows: Rows) -> bytes:
        source = self.source
        return (
            source if isinstance(source, bytes) else source.call(coco.gather, source.handle, rows.tobytes())
        )


def read_together(items: Sequence[MasksItem]) -> tuple[Instances, list[Part]]:
    """Several images of one file, with one call of the kernel. Any masks must have a size of their own."""
    begun = [item.decoding() for item in items]
    if kernels := tuple([decoding.kernel for decoding in begun if decoding]):
        coco.decode_together(kernels)
    parts = [
        Part(len(item.labels), item.masks(decoding), **item.about_image)
        for item, decoding in zip(items, begun, strict=True)
    ]
    rows = np.frombuffer(b"".join([item.rows.tobytes() for item in items]), ROW)
    return _instances(rows, np.concatenate([item.labels for item in items]), items[0].manner, None, {}), parts


def _instances(
    rows: Rows, labels: NDArray[np.int64], manner: Manner, masks: RunLengths | None, about: dict[str, Any]
) -> Instances:
    boxes = rows["box"].copy() if manner.box_format else None
    if boxes is not None and manner.box_format == "xyxy":
        boxes[:, 2:] -= boxes[:, :2]
    return sound_instances(
        masks,
        labels,
        scores=rows["score"].copy() if manner.scores else None,
        boxes=boxes,
        crowd=rows["is_crowd"].copy(),
        areas=rows["area"].copy() if manner.is_truth else None,
        background=manner.background,
        lowest=manner.lowest,
        frequency=manner.frequency,
        **about,
    )
