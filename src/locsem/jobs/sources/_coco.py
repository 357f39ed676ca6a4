"""A COCO or LVIS annotation file."""

import os
from dataclasses import dataclass
from typing import Any

from locsem.formats import annotations
from locsem.formats.classes import classes_from_categories
from locsem.jobs._pairing import Found
from locsem.jobs.sources._source import Item, Reading, Source
from locsem.lexicon import Classes, WordNet, classes_from_json, classes_to_json
from locsem.records import Segmentation


@dataclass
class _Image(Item):
    annotated: annotations.Item

    def read(self, shape: Any = None) -> Segmentation:
        ids, categories, void, crowd, confidence = self.annotated.read()
        return Segmentation(ids, categories=categories, ignore=void, crowd=crowd, confidence=confidence)

    def stamp(self) -> str:
        return self.annotated.stamp


@dataclass
class _NothingFound(Item):
    background_id: int

    def read(self, shape: Any = None) -> Segmentation:
        return Segmentation(super().read(shape).ids, categories={0: self.background_id})


class CocoFile(Source):
    def __init__(self, reading: Reading, truth: Source | None = None, avoid: str | None = None) -> None:
        super().__init__(reading)
        self._file: annotations.Annotations = annotations.open_annotations(
            reading.path,
            role="prediction" if truth else "truth",
            uncovered=reading.uncovered,
            masks=reading.masks,
            truth=truth._file if isinstance(truth, CocoFile) else None,
            max_pixels=reading.max_pixels,
        )
        file = self._file
        parts = ((name, *name.split("/")) for name in file.names)
        self.found = [Found(stem, tuple(top), f"{reading.path}, image {name}") for name, *top, stem in parts]
        self.image_ids, self.unmentioned = file.image_ids, file.unmentioned
        self.categories, self.background_id = file.categories, file.background_id
        self.lists_only_detections = file.categories is None and file.folder is None
        if self.lists_only_detections and file.background_id is not None:
            self.absent = _NothingFound(file.background_id)

    @staticmethod
    def accepts(path: str) -> bool:
        return os.path.isfile(path) and path.lower().endswith(".json")

    def item(self, found: Found) -> Item:
        return _Image(self._file.item(found.full_name))

    def table(self, given: Classes | None, wordnet: WordNet) -> Classes | None:
        """The file's own categories win over the given table, which lends them its senses."""
        file, version = self._file, wordnet.version
        if not file.categories:
            return given
        table = classes_from_categories(
            file.categories, preset=given, source=self.reading.path, wordnet=version
        )
        if table.things is not None or file.kind == "panoptic":
            return table
        things = [] if file.kind == "stuff" else table.labels.keys() - {file.background_id}
        return classes_from_json(classes_to_json(table) | {"things": things}, version)
