"""COCO and LVIS annotation files, as truth and as results."""

from pathlib import Path
from posixpath import splitext
from typing import Any, Literal

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.annotations._fields import (
    ImageId,
    Record,
    id_field,
    image_id_field,
    read_document,
    records,
    segment_fields,
)
from locsem.formats.annotations._images import Image, ids_by_name, list_images, name_of_id
from locsem.formats.annotations._masks import MasksItem
from locsem.formats.annotations._panoptic import PanopticItem
from locsem.formats.annotations._segments import Item, Segment, Segments
from locsem.formats.maps import MAX_PIXELS, pixel_limit

__all__ = ["Annotations", "Item", "Segments", "open_annotations"]

Role = Literal["truth", "prediction"]
Uncovered = Literal["background", "void"]
Kind = Literal["instances", "stuff", "lvis", "panoptic"]

_FIRST_STUFF, _OTHER = 92, 183  # COCO-Stuff's "banner", and its "other", which covers the things


def open_annotations(
    path: StrPath,
    *,
    role: Role,
    uncovered: Uncovered | None = None,
    masks: StrPath | None = None,
    truth: "Annotations | None" = None,
    max_pixels: int = MAX_PIXELS,
) -> "Annotations":
    """Reads the file's structure. Masks are decoded, and checked, when their image is read.

    A file without a list of images takes names and sizes from `truth`, and one without categories its kind.
    """
    if role not in ("truth", "prediction"):
        raise InputError(f"role is {role!r}; give 'truth' or 'prediction'")
    if uncovered not in (None, "background", "void"):
        raise InputError(f'uncovered is {uncovered!r}; give `uncovered="background"` or `uncovered="void"`')
    return Annotations(Path(path), role == "truth", uncovered, masks, truth, pixel_limit(max_pixels))


class Annotations:
    """The images of one file, by name.

    `background_id` is the category of pixels that no mask covers, or None if they are void. It is that of a
    category named "background" if there is one, otherwise 0, or -1 if 0 is taken.
    """

    def __init__(
        self,
        path: Path,
        is_truth: bool,
        uncovered: Uncovered | None,
        masks: StrPath | None,
        truth: "Annotations | None",
        max_pixels: int,
    ) -> None:
        self.path, self._is_truth, self._max_pixels = path, is_truth, max_pixels
        document = read_document(path)
        listed = records(path, document, "images") or []
        entries = records(path, document, "annotations")
        self.categories = records(path, document, "categories") or None
        self._category_names = {
            id_field(f"{path}, categories", category, "id"): str(category.get("name"))
            for category in self.categories or ()
        }
        self._is_two_channel = not entries and bool(listed) and (entries is None or masks is not None)
        has_pngs = self._is_two_channel or any("segments_info" in entry for entry in entries or ())
        self.folder = self._png_folder(masks) if has_pngs else None
        self._entries: dict[ImageId, list[Record]] = {}
        for entry in entries or ():
            self._entries.setdefault(image_id_field(f"{path}", entry, "image_id"), []).append(entry)
        if entries and not has_pngs and not any(entry.get("segmentation") for entry in entries):
            raise InputError(
                f"{path}: has no 'segmentation' masks; give a file of masks, not boxes or captions"
            )
        used = {
            id_field(f"{path}, image {image_id}", record, "category_id")
            for image_id in self._entries
            for record in self._segment_records(image_id)
        }
        if self.categories and (unlisted := used - self._category_names.keys()):
            raise InputError(f"{path}: uses category ids that 'categories' lacks: {some(sorted(unlisted))}")

        like = truth if not self.categories and not has_pngs else None
        self.kind: Kind = (
            like.kind if like else "panoptic" if has_pngs else self._kind(document, listed, used)
        )
        usual: Uncovered = "background" if self.kind == "instances" else "void"
        self.uncovered: Uncovered = uncovered or (
            truth.uncovered if truth and truth.kind == self.kind else usual
        )
        names = self._category_names or (truth._category_names if truth else {})
        self.background_id = _background_id(names, used) if self.uncovered == "background" else None
        self._images = self._find_images(listed, truth)
        self.image_ids = ids_by_name(path, self._images)
        self.names = list(self.image_ids)
        # Images that are known from the truth alone.
        self.unmentioned = {
            name for name, image_id in self.image_ids.items() if not listed and image_id not in self._entries
        }

    def read(self, name: str) -> Segments:
        return self.item(name).read()

    def item(self, name: str) -> Item:
        if name not in self.image_ids:
            raise InputError(f"{self.path}: has no image named {name!r}; it has {some(self.names, 3)}")
        image_id, place = self.image_ids[name], f"{self.path}, image {name}"
        found = self._segment_records(image_id)
        segments = [segment_fields(place, record, is_truth=self._is_truth) for record in found]
        if self.folder is not None:
            return self._panoptic_item(place, self.folder, image_id, segments)
        if len({segment.confidence is None for segment in segments}) > 1:
            raise InputError(f"{place}: only some masks have a 'score'; give one to all or to none")
        masks = [_mask(place, record) for record in found]
        return self._masks_item(place, self._images[image_id].size, list(zip(segments, masks, strict=True)))

    def _masks_item(self, place: str, size: tuple[int, int] | None, masks: list[tuple[Segment, Any]]) -> Item:
        lowest = _OTHER if self._is_truth and self._category_names.get(_OTHER) == "other" else None
        return MasksItem(
            place, size, tuple(masks), self._is_truth, self.background_id, lowest, self._max_pixels
        )

    def _panoptic_item(self, place: str, folder: Path, image_id: ImageId, segments: list[Segment]) -> Item:
        image = self._images[image_id]
        if self._is_two_channel:
            name, known = (
                splitext(image.file_name)[0] if image.file_name else image.name,
                self._category_names,
            )
            return PanopticItem(
                place, folder, f"{name}.png", None, frozenset(known), self.background_id, self._max_pixels
            )
        numbers = [id_field(place, record, "id") for record in self._segment_records(image_id)]
        if len(set(numbers)) < len(numbers) or 0 in numbers:
            raise InputError(
                f"{place}: a segment's id is 0 or is used twice; give each its own, as 0 is void"
            )
        file_name = self._entries[image_id][0].get("file_name") or f"{image.name}.png"
        if not isinstance(file_name, str) or not file_name.isprintable():
            raise InputError(f"{place}: its file name is {file_name!r:.60}; give printable text")
        by_number = dict(zip(numbers, segments, strict=True))
        return PanopticItem(
            place, folder, file_name, by_number, frozenset(), self.background_id, self._max_pixels
        )

    def _segment_records(self, image_id: ImageId) -> list[Record]:
        entries = self._entries.get(image_id, [])
        if self.folder is None or not entries:
            return entries
        place = f"{self.path}, image {image_id}"
        found = records(place, entries[0], "segments_info")
        if found is None or len(entries) > 1:
            raise InputError(f"{place}: a panoptic file needs one annotation an image, with 'segments_info'")
        return found

    def _png_folder(self, masks: StrPath | None) -> Path:
        if masks is None and self._is_two_channel:
            raise InputError(
                f"{self.path}: lists images but no annotations; if they are two-channel panoptic PNG files, "
                "name their folder with `masks`"
            )
        folder = Path(masks) if masks is not None else self.path.with_suffix("")
        if not folder.is_dir():
            raise InputError(
                f"{self.path}: there is no folder {folder}; name its PNG files' folder with `masks`"
            )
        # Unpacking an archive often gives a folder within one of the same name.
        return (
            folder / folder.name if folder.name and (folder / folder.name).is_dir() else folder
        ).absolute()

    def _kind(self, document: Record, listed: list[Record], used: set[int]) -> Kind:
        if not self.categories:
            has_scores = any("score" in entries[0] for entries in self._entries.values())
            is_stuff = used and not has_scores and min(used) >= _FIRST_STUFF and max(used) <= _OTHER
            return "stuff" if is_stuff else "instances"
        if any("neg_category_ids" in image for image in listed) or "synset" in self.categories[0]:
            return "lvis"
        flags = [bool(category["isthing"]) for category in self.categories if "isthing" in category]
        if flags:
            return "instances" if all(flags) else "panoptic" if any(flags) else "stuff"
        info = document.get("info")
        title = str(info.get("description")).lower() if isinstance(info, dict) else ""
        if self._category_names.get(_FIRST_STUFF) == "banner" or title.endswith(" stuff dataset"):
            return (
                "panoptic" if any(0 < number < _FIRST_STUFF for number in self._category_names) else "stuff"
            )
        return "panoptic" if title.endswith(" panoptic dataset") else "instances"

    def _find_images(self, listed: list[Record], truth: "Annotations | None") -> dict[ImageId, Image]:
        if listed:
            # LVIS 0.5 has file names of 2014, but its photos are those of 2017.
            images = list_images(self.path, listed, id_key="id", prefer_url=self.kind == "lvis")
            if unlisted := [image_id for image_id in self._entries if image_id not in images]:
                raise InputError(f"{self.path}: annotates image ids that 'images' lacks: {some(unlisted)}")
        elif truth:
            images = dict(truth._images)
            if self._entries and not self._entries.keys() & images.keys():
                raise InputError(
                    f"{self.path}: none of its image ids ({some(self._entries, 3)}) is in {truth.path} "
                    f"({some(images, 3)}); give the truth that these results were made for"
                )
        elif self.folder is not None:
            firsts = [entries[0] for entries in self._entries.values()]
            images = list_images(self.path, firsts, id_key="image_id", prefer_url=False)
        else:
            images = {}
        images |= {
            image_id: Image(name_of_id(image_id)) for image_id in self._entries if image_id not in images
        }
        if self.folder is not None and not self._is_two_channel:
            # Panoptic files have an entry even for an empty image, so an image without one is missing.
            images = {image_id: images[image_id] for image_id in self._entries}
        if self._is_truth and not self._entries and not self._is_two_channel:
            raise InputError(f"{self.path}: has no annotations; give a file that holds the ground truth")
        return images


def _mask(place: str, record: Record) -> Any:
    mask = record.get("segmentation")
    if not isinstance(mask, list | dict):
        raise InputError(f"{place}: a 'segmentation' is {mask!r:.60}; give polygons or RLE")
    return mask


def _background_id(names: dict[int, str], used: set[int]) -> int:
    named = (number for number, name in names.items() if name.strip("_ ").lower() == "background")
    return next(named, -1 if 0 in names or 0 in used else 0)
