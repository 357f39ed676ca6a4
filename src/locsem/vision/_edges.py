"""Moving scores between a photo's patches and its pixels, along its edges."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from locsem.vision._photos import Photo

Planes = NDArray[np.float32]  # (words, pixels) or (words, patches), row by row

# The side of a cell in luma and in the two chromas.
_COLOUR_STEPS = np.array([[20], [10], [10]], np.float32)
# Powers of this root give shifts that are spread evenly in five dimensions (Roberts, 2018).
_SHIFTS = 1.1347241384 ** -np.arange(1.0, 6.0)


class Layout(NamedTuple):
    """Where a photo's patches lie."""

    photo: Photo
    patches: tuple[int, ...]  # rows and columns


class Edges:
    """Which pixels of a photo belong together: those near each other and alike in colour.

    Each number in `cells` lays a grid over position and colour, with that many cells along the longer side.
    Averaging in the cells of several shifted grids is a bilateral filter whose time is linear in the pixels.
    """

    def __init__(self, photo: Photo, patches: tuple[int, ...], cells: tuple[int, ...]) -> None:
        from scipy.sparse import csr_array

        self.shape, self._patches = photo.shape[:2], patches
        self._rows, self._columns = map(_linear, self.shape, patches)
        colours = np.asarray(Image.fromarray(photo).convert("YCbCr")).reshape(-1, 3).T / _COLOUR_STEPS
        places = np.indices(self.shape, np.float32).reshape(2, -1) / max(self.shape)
        members, count = np.empty((places.shape[1], len(cells)), np.int32), 0
        for number, across in enumerate(cells):
            shift = ((number + 1) * _SHIFTS % 1).astype(np.float32)[:, None]
            corners = (np.vstack([places * across, colours]) + shift).astype(np.intp)
            keys = np.ravel_multi_index(tuple(corners), tuple(corners.max(axis=1) + 1))
            is_used = np.zeros(keys.max() + 1, np.bool_)
            is_used[keys] = True
            used = np.flatnonzero(is_used)
            numbers = np.empty(len(is_used), np.int32)
            numbers[used] = count + np.arange(len(used))
            members[:, number], count = numbers[keys], count + len(used)
        starts = np.arange(0, members.size + 1, len(cells), dtype=np.int32)
        ones = np.ones(members.size, np.float32)
        self._members = csr_array((ones, members.ravel(), starts), (len(members), count))
        self._totals = self._members @ self._members.sum(axis=0)

    def enlarge(self, scores: Planes) -> Planes:
        """From patches to pixels, by linear interpolation."""
        return (self._rows @ scores.reshape(-1, *self._patches) @ self._columns.T).reshape(len(scores), -1)

    def shrink(self, scores: Planes) -> Planes:
        """From pixels to their means around each patch."""
        rows, columns = (each / np.maximum(each.sum(axis=0), 1e-6) for each in (self._rows, self._columns))
        return np.asarray(rows.T @ scores.reshape(-1, *self.shape) @ columns).reshape(len(scores), -1)

    def spread(self, scores: Planes) -> Planes:
        """For each pixel, the mean of the pixels that it belongs with."""
        sums = self._members @ (self._members.T @ scores.T)
        return np.asarray(np.ascontiguousarray(sums.T) / self._totals)


def resize_planes(planes: NDArray[Any], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """(words, rows, columns) in another size, by linear interpolation."""
    rows, columns = map(_linear, shape, planes.shape[1:])
    return np.asarray(rows @ planes @ columns.T)


def highest_plane(planes: NDArray[np.float32], shape: tuple[int, int]) -> NDArray[np.int32]:
    """Which of (words, rows, columns) is highest at each pixel of `shape`. Borders stay smooth."""
    best, found = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int32)
    for number in np.unique(planes.argmax(axis=0)):
        plane = np.asarray(Image.fromarray(planes[number]).resize(shape[::-1], Image.Resampling.BILINEAR))
        np.putmask(found, plane > best, number)
        np.maximum(best, plane, out=best)
    return found


def _linear(new: int, old: int) -> NDArray[np.float32]:
    """(new, old) weights that interpolate between the centres of the old cells."""
    places = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
    return np.asarray(np.maximum(0, 1 - np.abs(places[:, None] - np.arange(old))), np.float32)
