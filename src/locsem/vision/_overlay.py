"""A photo with its words drawn on their regions."""

import colorsys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from locsem.vision._photos import Photo, border_pairs, fitted, resize_map, resize_photo

_LEAST_SIDE, _MOST_SIDE = 640, 1280
_TINT = 0.4
_TAGGED_SHARE = 0.01  # a word is written on its largest piece, and on every other piece of this size


def draw_overlay(photo: Photo, ids: NDArray[Any], words: Sequence[str]) -> Image.Image:
    """`ids` count the words from 1, at any scale of the photo; 0 stays as it is."""
    shape = fitted(photo.shape, min(max(*photo.shape[:2], _LEAST_SIDE), _MOST_SIDE))
    ids = resize_map(ids, shape)
    tints = np.array([_colour(number) for number in range(len(words) + 1)], np.float32)
    pixels = resize_photo(photo, shape).astype(np.float32)
    pixels += _TINT * (ids > 0)[..., None] * (tints[ids] - pixels)
    pixels.reshape(-1, 3)[border_pairs(ids)[0]] = 255
    image = Image.fromarray(pixels.astype(np.uint8))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(max(shape) // 32)
    for number in np.unique(ids[ids > 0]).tolist():
        word = words[number - 1]
        half = pen.textlength(word, font) / 2 + 3
        for y, x in _spots(ids == number):
            x, y = min(max(x, half), shape[1] - half), min(max(y, 12), shape[0] - 12)
            pen.text((x, y), word, "white", font, "mm", stroke_width=2, stroke_fill="black")
    return image


def _colour(number: int) -> tuple[float, float, float]:
    """Steps of the golden ratio spread the hues, and ids whose hues come close differ in shade."""
    saturation, value = ((1.0, 255), (1.0, 130), (0.45, 255))[number % 3]
    return colorsys.hsv_to_rgb(number * 0.618034 % 1, saturation, value)


def _spots(mask: NDArray[np.bool_]) -> list[tuple[float, float]]:
    from scipy import ndimage

    pieces, _ = ndimage.label(mask)
    areas = np.bincount(pieces.ravel())[1:]
    tagged = np.flatnonzero(areas >= min(_TAGGED_SHARE * mask.size, areas.max()))[: int(1 / _TAGGED_SHARE)]
    boxes, spots = ndimage.find_objects(pieces), []
    for piece in tagged:
        rows, columns = boxes[piece]
        depth = ndimage.distance_transform_edt(np.pad(pieces[rows, columns] == piece + 1, 1))[1:-1, 1:-1]
        deepest = np.argwhere(depth == depth.max())
        y, x = deepest[len(deepest) // 2]
        spots.append((float(rows.start + y), float(columns.start + x)))
    return spots
