"""A COCO or LVIS annotation file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from locsem._errors import InputError, some
from locsem.formats.annotations import Annotations, MasksItem, PanopticItem
from locsem.formats.classes import classes_from_categories
from locsem.jobs._pairing import Found
from locsem.jobs.sources._source import Item, Reading, Source
from locsem.lexicon import Classes, WordNet, classes_from_json, classes_to_json
from locsem.records import Instances, Segmentation, Settings


@dataclass
class _Objects(Item):
    objects: MasksItem

    def read(self, shape: Any = None) -> Instances:
        return self.objects.read(shape)

    def stamp(self) -> list[object]:
        return list(self.objects.stamp)

    digest = stamp


class _Panoptic(Item):
    is_panoptic = True

    def __init__(self, image: PanopticItem) -> None:
        self._image, self.plain_map, self.files = image, image.path, (image.path,)

    def read(self, shape: Any = None) -> Segmentation:
        return self._image.read()

    def stamp(self) -> list[object]:
        self._image.check_exists()
        return [*super().stamp(), self._image.stamp]

    def digest(self) -> list[object]:
        return [*super().digest(), self._image.stamp]

    def counted(self, ids: Sequence[int], status: object) -> tuple[Segmentation, list[object]]:
        return self._image.segmentation(None, ids), [status, self._image.stamp]


class CocoFile(Source):
    def __init__(
        self, reading: Reading, truth: Source | None = None, avoid: str | None = None, jobs: int | None = 1
    ) -> None:
        super().__init__(reading)
        self._file: Annotations = Annotations(
            reading.path,
            "prediction" if truth else "truth",
            uncovered=reading.uncovered,
            masks=reading.masks,
            truth=truth._file if isinstance(truth, CocoFile) else None,
            max_pixels=reading.max_pixels,
            jobs=jobs,
        )
        file = self._file
        parts = ((name, *name.split("/")) for name in file.image_ids)
        self.found = [Found(stem, tuple(top), f"{reading.path}, image {name}") for name, *top, stem in parts]
        self.image_ids, self.unmentioned, self.notes = file.image_ids, file.unmentioned, file.notes
        self.categories, self.background_id = file.categories, file.background_id
        self.lists_only_detections, self.has_masks = file.lists_only_detections, file.has_masks

    @staticmethod
    def accepts(path: str) -> bool:
        return os.path.isfile(path) and path.lower().endswith(".json")

    def item(self, found: Found) -> Item:
        item = self._file.item(found.full_name)
        return _Objects(item) if isinstance(item, MasksItem) else _Panoptic(item)

    def prepare(self, settings: Settings, other: Source | None) -> None:
        has_masks = self.has_masks and (other is None or other.has_masks)
        of_boxes = settings.iou_type == "bbox" or not has_masks
        if not self.has_masks and settings.iou_type == "segm":
            raise InputError(
                f"{self.reading.path}: has no 'segmentation'; give masks, or `iou_type=\"bbox\"`"
            )
        if not self.has_masks and not (isinstance(other, CocoFile) and not other._file.has_pngs):
            raise InputError(
                f"{self.reading.path}: has no 'segmentation', and boxes are scored only against a file of "
                "objects; give masks, or COCO's instances on both sides"
            )
        masks = has_masks and (settings.needs_map or not of_boxes)
        self._file.use(masks=masks, boxes=of_boxes, box_format=self.reading.box_format)
        if self.lists_only_detections:
            self.absent = _Objects(self._file.nothing_found())

    def check_ids(self, table: Classes, argument: str, lender: Source | None) -> None:
        known = set(table.known_ids)
        # An object is never the background that was added to the truth's categories.
        if isinstance(lender, CocoFile) and lender._file.adds_background and self._file.has_image_ids:
            known -= {lender.background_id} - table.ignore
        if not (unknown := sorted(self._file.used_ids - known)):
            return
        ignore = argument.replace("classes", "ignore")
        known -= {self.background_id}
        raise InputError(
            f"{self.reading.path}: has the category ids {some(unknown)}, which are none of the classes' "
            f"({some(sorted(table.labels.keys() & known))}). A model may number its categories otherwise, as "
            f"Ultralytics does from 0; give its table as `{argument}`, or leave these out with `{ignore}`"
        )

    def table(self, given: Classes | None, wordnet: WordNet) -> Classes | None:
        """The file's own categories win over the given table, which lends them its senses."""
        file, version = self._file, wordnet.version
        if not file.categories or (file.has_only_numbers and given is not None):
            return given
        table = classes_from_categories(
            file.categories, preset=given, source=self.reading.path, wordnet=version
        )
        if table.things is not None or file.kind == "panoptic":
            return table
        things = [] if file.kind == "stuff" else table.labels.keys() - {file.background_id}
        return classes_from_json(classes_to_json(table) | {"things": things}, version)
