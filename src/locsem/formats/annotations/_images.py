"""The images of an annotation file, and the names by which they pair with other files."""

from collections import Counter
from collections.abc import Callable, Iterator
from posixpath import splitext
from typing import NamedTuple

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.annotations._fields import (
    Fields,
    ImageId,
    file_name_field,
    image_id_field,
    integer,
    size_of,
)


class Image(NamedTuple):
    file_name: str | None = None
    size: tuple[int, int] | None = None


Images = dict[ImageId, Image]


def list_images(path: StrPath, listed: list[Fields], *, prefer_url: bool) -> Images:
    images: Images = {}
    first, second = ("coco_url", "file_name") if prefer_url else ("file_name", "coco_url")
    for fields in listed:
        image_id = image_id_field(path, fields, "id")
        place, size = f"{path}, image {image_id}", (fields.get("height"), fields.get("width"))
        image = Image(
            file_name_field(place, fields, first) or file_name_field(place, fields, second),
            None if size in ((None, None), (0, 0)) else size_of(place, *size),
        )
        if images.setdefault(image_id, image) != image:
            raise InputError(f"{place}: two images have this id; give each its own")
    return images


def ids_by_name(images: Images) -> dict[str, ImageId]:
    """A name is its file's stem. Where that recurs it takes the folders, then the extension, then the id."""
    files = {key: image.file_name for key, image in images.items() if image.file_name}
    names = {key: _stem(files[key]) if key in files else _name_of_id(key) for key in images}
    longer: list[Callable[[ImageId], str]] = [
        lambda key: splitext(files[key])[0] if key in files else names[key],
        lambda key: files.get(key, names[key]),
        lambda key: f"{names[key]} ({key!r})",
    ]
    for name_of in longer:
        uses = Counter(names.values())
        if len(uses) < len(names):
            names |= {key: name_of(key) for key, name in names.items() if uses[name] > 1}
    return {names[key]: key for key in sorted(names, key=names.__getitem__)}


def own_ids(path: StrPath, owners: list[Fields]) -> list[ImageId]:
    """The image of each entry. detectron2's semantic results have a file name and no id."""
    return [
        ("image_id" not in owner and file_name_field(path, owner)) or image_id_field(path, owner, "image_id")
        for owner in owners
    ]


def ids_in_truth(
    path: StrPath, owners: list[Fields], truth: Images, truth_path: StrPath, notes: list[str]
) -> list[ImageId]:
    """The truth's id for the image of each result, or else one that the truth lacks."""
    ids = own_ids(path, owners)
    file_names = [file_name_field(path, owner) for owner in owners]
    if any(file_names):
        endings = _ids_by_ending(truth)
        named = [_find(file_name, endings) if file_name else None for file_name in file_names]
        if all(key in (None, own) for key, own in zip(named, ids, strict=True)):
            return _some_known(path, ids, truth, truth_path)
        if any("image_id" in owner for owner in owners):
            notes.append(f"{path}: results go by their 'file_name', as their ids are not the truth's")
        return [
            file_name or f"id {own}" if key is None else key
            for key, file_name, own in zip(named, file_names, ids, strict=True)
        ]
    if truth.keys() >= set(ids):
        return ids
    # Ultralytics takes an image's id from its file name.
    endings = _ids_by_ending(truth)
    named = [_find(own, endings) if isinstance(own, str) else endings.get(own) for own in ids]
    if sum(key is not None for key in named) <= sum(own in truth for own in ids):
        return _some_known(path, ids, truth, truth_path)
    notes.append(f"{path}: its image ids are read as file names, as they are not the truth's ids")
    return [f"id {own}" if key is None else key for key, own in zip(named, ids, strict=True)]


def _some_known(path: StrPath, ids: list[ImageId], truth: Images, truth_path: StrPath) -> list[ImageId]:
    if truth.keys().isdisjoint(ids):
        raise InputError(
            f"{path}: none of its image ids ({some(dict.fromkeys(ids), 3)}) is in {truth_path} "
            f"({some(truth, 3)}); give the truth that these results were made for"
        )
    return ids


def _name_of_id(image_id: ImageId) -> str:
    return f"{image_id:012d}" if isinstance(image_id, int) else image_id


def _stem(file_name: str) -> str:
    """As `splitext` gives it, in a third of the time."""
    name = file_name.rpartition("/")[2]
    stem = name.rpartition(".")[0]
    return stem if stem.strip(".") else name


def _endings(file_name: str) -> Iterator[str]:
    """Longest first."""
    parts = file_name.rsplit("/", 8)
    for start in range(len(parts)):
        yield (ending := "/".join(parts[start:]))
        yield splitext(ending)[0]


def _ids_by_ending(images: Images) -> dict[ImageId, ImageId | None]:
    """Also by the number that a stem is. An ending that several images share leads to None."""
    found: dict[ImageId, ImageId | None] = {}
    for key, image in images.items():
        if image.file_name:
            number = integer(_stem(image.file_name))
            numbers: list[ImageId] = [] if number is None else [number]
            for ending in [*_endings(image.file_name), *numbers]:
                found[ending] = key if found.get(ending, key) == key else None
    return found


def _find(file_name: str, endings: dict[ImageId, ImageId | None]) -> ImageId | None:
    return next((endings[ending] for ending in _endings(file_name) if ending in endings), None)
