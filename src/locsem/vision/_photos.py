"""Finding, reading and resizing photos, and the maps that lie over them."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from locsem._errors import InputError
from locsem._files import StrPath

Photo = NDArray[np.uint8]

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif"),
    *(".tif", ".tiff", ".webp", ".avif", ".ppm", ".pgm"),
)
PHONE_SUFFIXES = (".heic", ".heif")  # which Pillow does not read

# Regions and the paper's features are found at no more than this size, which bounds their time.
WORKING_SIDE = 512


class BadPhoto(InputError):
    """The fault of one photo, so a job can go on and name them all."""


def list_photos(folder: StrPath, *, thorough: bool = False) -> dict[str, Path]:
    """The photos in a folder and below it, sorted by name: the path from the folder, less its extension.

    `thorough` follows linked folders, and lists HEIC photos with no other copy, for reading to name them.
    """
    root = Path(folder)
    if os.path.isfile(root):
        return {root.stem: root}
    if not os.path.isdir(root):
        raise InputError(f"{folder}: there is no such folder of photos")
    photos: dict[str, Path] = {}
    unreadable: dict[str, Path] = {}
    for parent, folders, files in os.walk(root, followlinks=thorough):
        above = {os.path.realpath(path) for path in (Path(parent), *Path(parent).absolute().parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and os.path.realpath(Path(parent, name)) not in above
        ]
        for path in (Path(parent, file) for file in sorted(files) if not file.startswith(".")):
            if path.suffix.lower() in PHOTO_SUFFIXES:
                name = path.relative_to(root).with_suffix("").as_posix()
                if photos.setdefault(name, path) != path:
                    raise InputError(f"{photos[name]} and {path} are both the photo {name!r}; rename one")
            elif thorough and path.suffix.lower() in PHONE_SUFFIXES:
                unreadable[path.relative_to(root).with_suffix("").as_posix()] = path
    photos = unreadable | photos
    if not photos:
        raise InputError(f"{folder}: has no photos ({', '.join(PHOTO_SUFFIXES)})")
    return dict(sorted(photos.items()))


def read_photo(path: StrPath) -> Photo:
    """A (height, width, 3) RGB array, turned as EXIF says. What is transparent is white."""
    try:
        with Image.open(path) as stored:
            return _as_rgb(ImageOps.exif_transpose(stored))
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        fix = "export it as JPEG" if Path(path).suffix.lower() in PHONE_SUFFIXES else "replace or remove it"
        raise BadPhoto(f"{path}: cannot be read as a photo ({error}); {fix}") from error


def _as_rgb(image: Image.Image) -> Photo:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys at 255, which leaves a white picture.
        grey = np.nan_to_num(np.asarray(image, dtype=np.float32))
        top = 1 if image.mode == "F" and grey.max() <= 1 else 255 if grey.max() <= 255 else 65535
        image = Image.fromarray(np.rint(np.clip(grey / top, 0, 1) * 255).astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB"))


def fitted(shape: tuple[int, ...], long_side: int) -> tuple[int, int]:
    """The height and width with this long side that keep the proportions of `shape`."""
    scale = long_side / max(shape[:2])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def working_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return fitted(shape, min(WORKING_SIDE, max(shape[:2])))


def resize_photo(photo: Photo, shape: tuple[int, ...]) -> Photo:
    if photo.shape[:2] == shape:
        return photo
    return np.array(Image.fromarray(photo).resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def resize_map(ids: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Each new pixel takes the id under its centre."""
    if ids.shape == shape:
        return ids
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(ids.shape, shape, strict=True)
    )
    return np.asarray(ids.take(rows, axis=0).take(columns, axis=1))


def border_pairs(ids: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The flat positions of adjacent pixels with different ids. Each pair comes in both orders."""
    width = ids.shape[1]
    rows, columns = np.nonzero(ids[:, :-1] != ids[:, 1:])
    left = rows * width + columns
    upper = np.flatnonzero(ids[:-1] != ids[1:])
    first, second = np.concatenate([left, upper]), np.concatenate([left + 1, upper + width])
    return np.concatenate([first, second]), np.concatenate([second, first])
