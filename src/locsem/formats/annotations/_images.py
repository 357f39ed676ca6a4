"""The images of an annotation file, and the names by which they pair with other files."""

from collections import Counter
from posixpath import basename, splitext
from typing import NamedTuple

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.annotations._fields import ImageId, Record, image_id_field, size_of


class Image(NamedTuple):
    name: str
    size: tuple[int, int] | None = None
    file_name: str | None = None


def name_of_id(image_id: ImageId) -> str:
    return f"{image_id:012d}" if isinstance(image_id, int) else image_id


def list_images(
    path: StrPath, listed: list[Record], *, id_key: str, prefer_url: bool
) -> dict[ImageId, Image]:
    """A name is its file's stem, with the folders in front only where stems recur."""
    images: dict[ImageId, Image] = {}
    keys = ("coco_url", "file_name") if prefer_url else ("file_name", "coco_url")
    for record in listed:
        image_id = image_id_field(f"{path}", record, id_key)
        place = f"{path}, image {image_id}"
        file_name = next((record[key] for key in keys if record.get(key)), None)
        if file_name is not None and not (isinstance(file_name, str) and file_name.isprintable()):
            raise InputError(f"{place}: its file name is {file_name!r:.60}; give printable text")
        has_size = record.get("height") is not None or record.get("width") is not None
        image = Image(
            splitext(file_name.replace("\\", "/"))[0] if file_name else name_of_id(image_id),
            size_of(place, record.get("height"), record.get("width")) if has_size else None,
            file_name,
        )
        if images.setdefault(image_id, image) != image:
            raise InputError(f"{place}: two images have this id; give each its own")
    stems = Counter(basename(image.name) for image in images.values())
    return {
        image_id: image._replace(name=basename(image.name)) if stems[basename(image.name)] == 1 else image
        for image_id, image in images.items()
    }


def ids_by_name(path: StrPath, images: dict[ImageId, Image]) -> dict[str, ImageId]:
    ids: dict[str, ImageId] = {}
    for image_id, image in images.items():
        if ids.setdefault(image.name, image_id) != image_id:
            raise InputError(
                f"{path}: the images {ids[image.name]} and {image_id} are both named {image.name!r}; "
                "give each its own file name"
            )
    return dict(sorted(ids.items()))
