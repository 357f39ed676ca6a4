"""COCO and LVIS annotation files, as truth and as results."""

from posixpath import splitext
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from locsem._arguments import require
from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.annotations import _categories
from locsem.formats.annotations._categories import FIRST_STUFF, OTHER, Kind
from locsem.formats.annotations._fields import (
    Fields,
    ImageId,
    file_name_field,
    ids_field,
    image_id_field,
    objects_field,
    stamp_of,
)
from locsem.formats.annotations._geometry import are_corners, check_polygons
from locsem.formats.annotations._images import Image, Images, ids_by_name, ids_in_truth, list_images, own_ids
from locsem.formats.annotations._masks import Manner, MasksItem
from locsem.formats.annotations._panoptic import PanopticItem, Segments, png_folder, png_path, read_segments
from locsem.formats.annotations._scan import ABSENT, POLYGONS, ROW, Entries, Rows, read_document
from locsem.formats.maps import MAX_PIXELS, pixel_limit
from locsem.records import are_shares

Role = Literal["truth", "prediction"]
Uncovered = Literal["background", "void"]


class Annotations:
    """The images of one file, by name. Masks are decoded, and checked, when their image is read.

    A file without a list of images takes names and sizes from `truth`, and one without categories its kind.
    `background_id` is the category of pixels that no mask covers, or None if they are void. It is that of a
    category named "background" if there is one, otherwise 0, or -1 if 0 is taken. `notes` say what was
    decided for the user.
    """

    def __init__(
        self,
        path: StrPath,
        role: Role,
        *,
        uncovered: Uncovered | None = None,
        masks: StrPath | None = None,
        truth: "Annotations | None" = None,
        max_pixels: int = MAX_PIXELS,
        jobs: int | None = 1,
    ) -> None:
        require("uncovered", uncovered, uncovered in (None, "background", "void"), "background or void")
        self.path, self._is_truth, self._max_pixels = path, role == "truth", pixel_limit(max_pixels)
        self.notes: list[str] = []
        self._images: Images = {}
        self._file, sections, found = read_document(path, jobs, scores=not self._is_truth)
        entries = found or Entries(np.empty(0, ROW), [], [])
        self._rows, listed = entries.rows, objects_field(path, sections, "images")
        self._is_two_channel = not entries.images and bool(listed) and (found is None or masks is not None)
        if self._is_two_channel and masks is None:
            raise InputError(
                f"{path}: lists images but no annotations; if they are two-channel panoptic PNG files, "
                "name their folder with `masks`"
            )
        if self._is_truth and not entries.images and not self._is_two_channel:
            raise InputError(f"{path}: has no annotations; give a file that holds the ground truth")
        self.has_pngs = self._is_two_channel or any("segments_info" in owner for owner in entries.images)
        self._folder = png_folder(path, masks) if self.has_pngs else ""

        self.categories = objects_field(path, sections, "categories") or None
        # In a bare list of results, an image that is not mentioned is one in which nothing was found.
        self.lists_only_detections = not self.categories and not self.has_pngs
        # detectron2's semantic results have none.
        self.has_image_ids = any("image_id" in owner for owner in entries.images)
        federated = any("neg_category_ids" in image for image in listed)
        self._federated = {image_id_field(path, image, "id"): image for image in listed if federated}
        is_lvis = federated or bool(self.categories and "synset" in self.categories[0])
        self._find_images(listed, entries.images, truth, is_lvis)
        self._find_classes(entries, truth)
        self.kind: Kind = "lvis" if federated else self._kind(sections.get("info"), truth)
        usual: Uncovered = "background" if self.kind in ("instances", "lvis") else "void"
        self.uncovered: Uncovered = uncovered or (
            truth.uncovered if truth and truth.kind == self.kind else usual
        )
        names = self._names or (truth._names if truth else {})
        self.background_id = (
            _categories.background_id(names, self.used_ids) if self.uncovered == "background" else None
        )
        self.adds_background = bool(self._names) and self.background_id not in self._names
        self.has_masks = self.has_pngs or not len(self._rows) or int(self._rows["form"].max()) >= POLYGONS
        self._manner: Manner | None = None

    def use(self, *, masks: bool = True, boxes: bool = False, box_format: str | None = None) -> None:
        """Says whether masks are scored, and whether boxes are matched, and checks the file for that."""
        if self.has_pngs:
            return
        rows = self._rows
        masks = masks and self.has_masks
        boxes = boxes or not masks
        lacks_mask, lacks_box = rows["form"] < POLYGONS, np.isnan(rows["box"][:, 0])
        has_boxes = not lacks_box.any() and (boxes or not self._is_truth)
        # Some writers of masks fill the boxes with zeros.
        has_boxes = has_boxes and (not self.has_masks or any(rows["box"][:, 2]))
        if boxes and not has_boxes and not self.has_masks:
            raise InputError(
                f"{self._place(lacks_box.argmax())}: an entry has neither a 'segmentation' nor a 'bbox'; "
                "give a file of masks or boxes, not of captions"
            )
        if masks or not has_boxes:
            self._refuse_lacking_masks(lacks_mask)
        sizes = np.array([self._images[key].size or (np.nan, np.nan) for key in self._owners], float)
        box_format = self._box_format(box_format, sizes, boxes) if has_boxes and len(rows) else None
        if self._is_truth:
            only_box = np.isnan(rows["area"]) & lacks_mask
            rows["area"][only_box] = self._box_areas(only_box, box_format)
        # Masks stand in for the boxes and areas that a file lacks.
        masks = masks or not has_boxes or (self._is_truth and bool(np.isnan(rows["area"][~lacks_mask]).any()))
        if masks and len(rows):
            check_polygons(self.path, rows, sizes, self._place)
        lacks_score = np.isnan(rows["score"])
        if lacks_score.any() and not lacks_score.all():
            raise InputError(
                f"{self._place(lacks_score.argmax())}: only some results have a 'score'; "
                "give one to all or to none"
            )
        lowest = OTHER if self._is_truth and self._names.get(OTHER) == "other" else None
        self._manner = Manner(
            self._is_truth,
            masks,
            box_format,
            not (self._is_truth or lacks_score.any()),
            self.background_id,
            lowest,
            self._frequency,
            self._max_pixels,
        )
        self._manner_stamp = stamp_of(self._manner[:-2], self._frequency)

    def item(self, name: str) -> MasksItem | PanopticItem:
        if name not in self.image_ids:
            raise InputError(f"{self.path}: has no image named {name!r}; it has {some(self.image_ids, 3)}")
        image_id, place = self.image_ids[name], f"{self.path}, image {name}"
        if not self.has_pngs:
            return self._masks_item(place, image_id)
        file_name, segments = self._segments.get(image_id) or (None, frozenset(self._names))
        photo = self._images[image_id].file_name
        stem = splitext(photo)[0] if photo and self._is_two_channel else name
        path = png_path(self._folder, file_name or f"{stem}.png")
        digest = self._positions[image_id][1] if image_id in self._positions else sorted(self._names)
        return PanopticItem(
            place, path, segments, self.background_id, self._max_pixels, (digest, self.background_id)
        )

    def nothing_found(self) -> MasksItem:
        """The prediction for an image that a list of results does not mention."""
        return self._masks_item(f"{self.path}", None)

    def _masks_item(self, place: str, image_id: ImageId | None) -> MasksItem:
        if self._manner is None:
            self.use()
        assert self._manner is not None
        positions, digest = self._positions.get(image_id, (slice(0), 0))
        rows, size = self._rows[positions], None if image_id is None else self._images[image_id].size
        about: dict[str, Any] = {"image_id": image_id} if self._is_truth else {}
        stamp: tuple[object, ...] = (digest, size, self._manner_stamp)
        if self._is_truth and image_id in self._federated:
            for name, key in (
                ("negative", "neg_category_ids"),
                ("not_exhaustive", "not_exhaustive_category_ids"),
            ):
                ids = sorted(set(ids_field(place, self._federated[image_id], key)))
                about[name], stamp = np.array(ids, np.int64), (*stamp, ids)
        return MasksItem(place, self._file, rows, self._labels[positions], size, self._manner, about, stamp)

    def _find_images(
        self, listed: list[Fields], owners: list[Fields], truth: "Annotations | None", is_lvis: bool
    ) -> None:
        path, known = self.path, truth._images if truth else {}
        # LVIS 0.5 has file names of 2014, but its photos are those of 2017.
        images: Images = list_images(path, listed, prefer_url=is_lvis)
        if truth and owners and not listed:
            self._owners = ids_in_truth(path, owners, known, truth.path, self.notes)
        else:
            self._owners = own_ids(path, owners)
        if listed and (unlisted := dict.fromkeys(key for key in self._owners if key not in images)):
            raise InputError(f"{path}: annotates image ids that 'images' lacks: {some(unlisted)}")
        for key in known.keys() & images.keys():
            if not images[key].file_name or images[key].file_name == known[key].file_name:
                images[key] = Image(known[key].file_name, images[key].size or known[key].size)
        images = images or dict(known)
        for key, owner in zip(self._owners, owners, strict=True):
            if key not in images:
                images[key] = Image(file_name_field(path, owner))
        self._positions = _positions(self._rows, self._owners)
        # Names are settled among all images, so that both sides give one image the same.
        is_whole = truth is not None and images == known
        self.image_ids: dict[str, ImageId] = truth.image_ids if truth and is_whole else ids_by_name(images)
        self._images = images
        if self.has_pngs and not self._is_two_channel:
            # Panoptic files have an entry even for an empty image, so an image without one is missing.
            self.image_ids = {name: key for name, key in self.image_ids.items() if key in self._positions}
        # Images that are known from the truth alone.
        self.unmentioned = {
            name for name, key in self.image_ids.items() if not listed and key not in self._positions
        }

    def _find_classes(self, entries: Entries, truth: "Annotations | None") -> None:
        path = self.path
        names = _categories.category_names(path, self.categories or [])
        self._segments = self._read_segments(entries.images) if self.has_pngs else {}
        texts = None
        if self.has_pngs:
            ids = [key for _, segments in self._segments.values() for key in segments.categories.values()]
        elif texts := _categories.label_texts(
            path, entries, names or (truth._names if truth else {}), is_truth=self._is_truth, notes=self.notes
        ):
            numbers = {text: number for number, text in enumerate(sorted(set(texts)), 1)}
            ids, names = [numbers[text] for text in texts], dict(enumerate(numbers, 1))
            self.categories = [{"id": key, "name": text or "unlabeled"} for key, text in names.items()]
        else:
            ids = _categories.label_ids(path, entries.labels)
        self._labels = np.array(ids, np.int64).take(self._rows["label"][: 0 if self.has_pngs else None])
        self.used_ids = set(ids)
        self.has_only_numbers = _categories.are_only_numbers(names)
        if self.has_only_numbers and truth and not texts:
            self.categories = None
        elif self.has_only_numbers and self.used_ids - names.keys():
            self.categories = [{"id": key, "name": str(key)} for key in sorted(self.used_ids)]
        elif self.categories:
            if unlisted := self.used_ids - names.keys():
                raise InputError(
                    f"{path}: uses category ids that 'categories' lacks: {some(sorted(unlisted))}"
                )
            self.categories = _categories.without_unused_parent(self.categories, self.used_ids)
        self._names: dict[int, str] = _categories.category_names(path, self.categories or [])
        ranked = [entry for entry in self.categories or () if self._is_truth and "frequency" in entry]
        self._frequency = {
            key: str(entry["frequency"])[:1]
            for key, entry in zip(_categories.category_names(path, ranked), ranked, strict=False)
        } or None

    def _read_segments(self, owners: list[Fields]) -> dict[ImageId, tuple[str | None, Segments]]:
        found = {}
        for key, owner in zip(self._owners, owners, strict=True):
            place = f"{self.path}, image {key}"
            if "segments_info" not in owner or len(self._rows[self._positions[key][0]]) > 1:
                raise InputError(
                    f"{place}: a panoptic file needs one annotation an image, with 'segments_info'"
                )
            found[key] = file_name_field(place, owner), read_segments(place, owner, is_truth=self._is_truth)
        return found

    def _kind(self, info: object, truth: "Annotations | None") -> Kind:
        if self.has_pngs:
            return "panoptic"
        if self.categories and not self.lists_only_detections:
            return _categories.kind_of(self.categories, self._names, info)
        if truth:
            return truth.kind
        if self.categories or not np.isnan(self._rows["score"]).all():
            return "instances"
        is_stuff = all(FIRST_STUFF <= key <= OTHER for key in self.used_ids)
        return "stuff" if self.used_ids and (is_stuff or not self.has_image_ids) else "instances"

    def _refuse_lacking_masks(self, lacks_mask: NDArray[np.bool_]) -> None:
        """A model's empty list of polygons is an empty mask, but a true object with a box has pixels."""
        rows = self._rows[lacks_mask]
        is_wrong = (rows["form"] == ABSENT) | (self._is_truth & (rows["box"][:, 2:] > 0).all(axis=1))
        if is_wrong.any():
            raise InputError(
                f"{self._place(np.flatnonzero(lacks_mask)[is_wrong.argmax()])}: an object has no "
                f"'segmentation' ({is_wrong.sum():,} of the file's {len(self._rows):,}); give each a mask, "
                'or score boxes alone with `iou_type="bbox"` and `measures="ap"`'
            )

    def _box_format(self, given: str | None, sizes: NDArray[np.float64], are_matched: bool) -> str | None:
        """`given` is for results, and for a truth that plainly has corners too."""
        boxes = self._rows["box"]
        has_corners = given != "xywh" and are_corners(self._rows, sizes)
        if are_shares(boxes):
            cause, fix = "all lie between 0 and 1", "multiply them by each image's width and height"
        elif given is None and has_corners:
            cause = "fit their images as corners, and run off them as [x, y, width, height]"
            fix = 'give `box_format="xyxy"` to read them as [x1, y1, x2, y2]'
        elif given != "xyxy" or (self._is_truth and not has_corners):
            return "xywh"
        elif (boxes[:, :2] <= boxes[:, 2:]).all():
            return "xyxy"
        else:
            cause, fix = "are no corners, as some end before they begin", "leave out `box_format`"
        if are_matched:
            raise InputError(f"{self.path}: its boxes {cause}; {fix}")
        self.notes.append(f"{self.path}: its boxes {cause}, so sizes go by the masks")
        return None

    def _box_areas(self, chosen: NDArray[np.bool_], box_format: str | None) -> NDArray[np.float64]:
        boxes = self._rows["box"][chosen]
        areas: NDArray[np.float64] = (boxes[:, 2:] - (box_format == "xyxy") * boxes[:, :2]).prod(axis=1)
        return areas

    def _place(self, row: Any) -> str:
        key = self._owners[self._rows["image"][row]]
        name = next(name for name, image_id in self.image_ids.items() if image_id == key)
        return f"{self.path}, image {name}"


def _positions(rows: Rows, ids: list[ImageId]) -> dict[ImageId | None, tuple[Any, int]]:
    """Each image's rows in the file's order, as a slice where they lie together, and a digest of them."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(ids))}
    images = np.array([numbers[key] for key in ids], np.int32).take(rows["image"])
    order = None if (images[:-1] <= images[1:]).all() else images.argsort(kind="stable")
    bounds = np.searchsorted(images, np.arange(len(numbers) + 1, dtype=np.int32), sorter=order)
    spans = list(map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))
    # Each row is weighted by its place in the image, since the order breaks ties.
    weights = (2 * (np.arange(len(rows)) - bounds[:-1].repeat(np.diff(bounds))) + 1).view(np.uint64)
    weights *= rows["digest"] if order is None else rows["digest"][order]
    digests = np.add.reduceat(weights, bounds[:-1]).tolist()
    chosen = spans if order is None else [order[span] for span in spans]
    return dict(zip(numbers, zip(chosen, digests, strict=True), strict=True))
