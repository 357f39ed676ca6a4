"""Finds the truth for an input of detectron2, and reads the model's output for it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from locsem._errors import InputError
from locsem.formats.maps import present_ids, read_map
from locsem.jobs.adapters._frameworks import empty_evaluator
from locsem.jobs.adapters._objects import Detected, TruthFile
from locsem.jobs.adapters._tensors import measure
from locsem.records import ImageId, Record, Segmentation, Setup, as_image_id, as_pixels

Fields = Mapping[str, Any]


class Semantic:
    def __init__(self, setup: Setup, metadata: Any, records: Iterable[Fields]) -> None:
        names, ignored = (getattr(metadata, name, None) for name in ("stuff_classes", "ignore_label"))
        self.blank = empty_evaluator(setup, names, ignored)
        # The data loader drops the file's name, and its "sem_seg" is resized along with the photo.
        self._files = {record["file_name"]: record.get("sem_seg_file_name") for record in records}

    def measure(self, fields: Fields, output: Any) -> tuple[ImageId, Record]:
        given = fields.get("file_name", fields.get("image_id"))
        if given is None:
            raise InputError("an input has neither a 'file_name' nor an 'image_id'; give each one")
        image_id = as_image_id(given)
        if path := self._files.get(given) or fields.get("sem_seg_file_name"):
            truth = read_map(path)
        elif "sem_seg" in fields and not self._files:
            truth = fields["sem_seg"]
        else:
            raise InputError(
                f"image {image_id!r} has no truth; give the name of a data set with its 'sem_seg_file_name'"
            )
        return image_id, measure(self.blank, image_id, truth, output)


class Panoptic:
    """Works in the category ids of the annotation file, unless the model has a table of its own."""

    def __init__(self, setup: Setup, metadata: Any) -> None:
        path, masks = (getattr(metadata, name, None) for name in ("panoptic_json", "panoptic_root"))
        if path is None or masks is None:
            raise InputError("panoptic_seg needs the name of a data set with panoptic_json and panoptic_root")
        self._truth = TruthFile(setup, "panoptic_json", path, masks)
        self.blank = empty_evaluator(self._truth.setup, None, None)
        self._things, self._stuff = (
            {ours: theirs for theirs, ours in getattr(metadata, name, {}).items()}
            for name in ("thing_dataset_id_to_contiguous_id", "stuff_dataset_id_to_contiguous_id")
        )
        self._divisor = getattr(metadata, "label_divisor", None)
        self._has_own_table = setup.predicted_classes is not None
        if self._has_own_table and any(self._stuff.get(key, one) != one for key, one in self._things.items()):
            raise InputError(
                "this data set numbers things and stuff apart, so one table cannot name the model's ids; "
                "leave out `predicted_classes`, or use a data set that is not 'separated'"
            )

    def measure(self, fields: Fields, output: Any) -> tuple[ImageId, Record]:
        found = self._truth.image(fields.get("image_id"))
        name = found.full_name
        try:
            prediction = self._prediction(*output)
        except InputError as error:
            raise InputError(f"image {name!r}: {error}") from None
        return name, self.blank.make_record(name, self._truth.source.item(found).read(), prediction)

    def _prediction(self, given: Any, segments: Iterable[Fields] | None) -> Segmentation:
        ids, void = as_pixels(given, "the prediction"), 0
        if segments is None:
            segments, void = self._implied_segments(present_ids(ids)), -1
        categories = {segment["id"]: self._category(segment) for segment in segments}
        scores = {segment["id"]: segment["score"] for segment in segments if "score" in segment}
        return Segmentation(ids, categories=categories, ignore=[void], confidence=scores)

    def _implied_segments(self, ids: list[int]) -> list[Fields]:
        if self._divisor is None:
            raise InputError("the output has no segments_info; set label_divisor in the data set's metadata")
        categories = {key: key // self._divisor for key in ids if key != -1}
        return [
            {"id": key, "category_id": category, "isthing": category in self._things}
            for key, category in categories.items()
        ]

    def _category(self, segment: Fields) -> int:
        category, is_thing = int(segment["category_id"]), segment.get("isthing")
        # By detectron2's convention, a segment without "isthing" already has the file's category id.
        if self._has_own_table or is_thing is None:
            return category
        known: dict[int, int] = self._things if is_thing else self._stuff
        if category not in known:
            raise InputError(
                f"the prediction has the {'thing' if is_thing else 'stuff'} category {category}, which the "
                "data set lacks; give the model's own table as `predicted_classes`"
            )
        return known[category]


class Objects:
    """Works in the category ids of the annotation file, unless the model has a table of its own."""

    def __init__(self, setup: Setup, metadata: Any) -> None:
        if metadata is None:
            raise InputError("instances needs the name of a registered data set; give `dataset_name`")
        path = getattr(metadata, "json_file", None) or self._converted(metadata.name)
        self._truth = TruthFile(setup, "json_file", path)
        self.blank = empty_evaluator(self._truth.setup, None, None)
        name = "thing_dataset_id_to_contiguous_id"
        if not hasattr(metadata, name):
            from detectron2.data import DatasetCatalog

            # register_coco_instances sets it only when the data set is first loaded.
            DatasetCatalog.get(metadata.name)
        self._categories = dict(enumerate(sorted(self._truth.names)))
        if known := getattr(metadata, name, None):
            self._categories = {ours: theirs for theirs, ours in known.items()}

    def _converted(self, name: str) -> Path:
        """As COCOEvaluator does. Masks are read image by image, so the file lasts as long as this object."""
        from detectron2.data.datasets.coco import convert_to_coco_dict

        self._folder = TemporaryDirectory()
        path = Path(self._folder.name, "truth.json")
        path.write_text(json.dumps(convert_to_coco_dict(name)))
        return path

    def measure(self, fields: Fields, output: Any) -> tuple[ImageId, Record]:
        names = ("pred_classes", "scores", "pred_boxes", "pred_masks")
        labels, scores, boxes, masks = (getattr(output, name, None) for name in names)
        found = Detected(labels, scores, boxes, masks)
        return self._truth.measure(self.blank.setup, fields.get("image_id"), found, self._categories)
