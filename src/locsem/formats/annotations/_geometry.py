"""Tells geometry that is plainly meant otherwise, by all of a file's rows together."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.annotations._scan import POLYGONS, Rows
from locsem.records import are_shares

# The height and width for each value of the rows' `image`; NaN where unknown.
Sizes = NDArray[np.float64]

_FAR = 1.1
_FIRST_ROWS = 1000


def are_corners(rows: Rows, sizes: Sizes) -> bool:
    """Whether all boxes fit their images as corners, while most run off them as sizes, or many far off."""
    # The first few rows nearly always settle it.
    for part in (rows[:_FIRST_ROWS], rows):
        first, second = part["box"][:, :2], part["box"][:, 2:]
        if not (first <= second).all():
            return False
    edges = sizes[rows["image"], ::-1] + 1
    off, far_off = ((first + second > factor * edges).any(axis=1).mean() for factor in (1, _FAR))
    return bool(not (second > _FAR * edges).any() and (off > 0.5 or far_off > 0.2))


def check_polygons(path: StrPath, rows: Rows, sizes: Sizes, place_of: Callable[[int], str]) -> None:
    chosen = np.flatnonzero(rows["form"] == POLYGONS)
    extents, images = rows["extent"][chosen], rows["image"][chosen]
    if are_shares(extents):
        raise InputError(
            f"{path}: its polygons' coordinates all lie between 0 and 1; "
            "multiply them by each image's width and height"
        )
    runs_off = (extents > _FAR * sizes[images] + 1).any(axis=1)
    fits_turned = extents <= sizes[images, ::-1] + 1
    if runs_off.any() and fits_turned[np.isin(images, images[runs_off])].all():
        first = runs_off.argmax()
        height, width = sizes[images[first]]
        raise InputError(
            f"{place_of(chosen[first])}: its polygons run off the height {height:.0f} and width {width:.0f}, "
            "but fit with the two swapped, as by a photo's EXIF tag; correct them under 'images'"
        )
