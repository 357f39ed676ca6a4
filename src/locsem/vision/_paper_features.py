"""The 80 region features of Barnard et al., section 4.3."""

import numpy as np
from numpy.typing import NDArray

from locsem._ext import region_sums
from locsem.vision._photos import Photo, border_pairs
from locsem.vision._regions import Regions

_BLOB_SIGMAS = (0.7, 1.4, 2.8, 5.6, 11.2)
_EDGE_SIGMAS = (1.0, 2.5)
_ANGLES = np.radians(np.arange(0, 360, 30))
DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)

Table = NDArray[np.float64]


def paper_features(photo: Photo, regions: Regions) -> NDArray[np.float32]:
    """A row for each of the regions 1, 2, ..., none of which may be empty.

    The columns are size (1), position (2), the mean and deviation of colour (3 + 3), the mean and variance
    of texture (28 + 28), shape (3), and the colour to the right, below, to the left and above (4 x 3).
    """
    height, width = regions.shape
    sums, spans = sum_regions(photo, regions)
    means = sums / np.maximum(sums[:, :1], 1)
    area, perimeter, centre = sums[:, 0], sums[:, 4], means[:, 1:3]
    mean, square = np.hsplit(means[:, 5:], 2)
    variance = np.maximum(square - mean**2, 0)
    # A pixel is a square, with a moment of 1/6 of its own; dividing by the area removes the scale.
    inertia = (means[:, 3] - (centre**2).sum(axis=1) + 1 / 6)[1:] / area[1:]
    columns = (
        area[1:] / regions.size,
        (centre[1:] + 0.5) / (width, height),
        mean[1:, :3],
        np.sqrt(variance[1:, :3]),
        mean[1:, 3:],
        variance[1:, 3:],
        area[1:] / perimeter[1:] ** 2,
        inertia,
        area[1:] / np.array([_hull_area(rows) for rows in spans[1:]]),
        _colour_context(regions, centre, mean[:, :3])[1:],
    )
    return np.column_stack(columns).astype(np.float32)


def filter_bank(photo: Photo) -> NDArray[np.float32]:
    """Four differences of Gaussians, then the gradients from which any orientation can be steered."""
    from scipy.ndimage import gaussian_filter

    grey = photo.sum(axis=2, dtype=np.float32) / 765
    blurred = np.array([gaussian_filter(grey, sigma, truncate=3) for sigma in _BLOB_SIGMAS])
    gradients = [
        sigma * gaussian_filter(grey, sigma, order, truncate=3)
        for sigma in _EDGE_SIGMAS
        for order in ((0, 1), (1, 0))
    ]
    return np.array([*(blurred[:-1] - blurred[1:]), *gradients], np.float32)


def sum_regions(photo: Photo, regions: Regions) -> tuple[Table, NDArray[np.int32]]:
    count, (height, width) = int(regions.max()) + 1, regions.shape
    sums = np.zeros((count, region_sums.COLUMNS))
    spans = np.tile(np.array([width, 0], np.int32), (count, height, 1))
    ids, pixels = np.ascontiguousarray(regions), np.ascontiguousarray(photo)
    region_sums.add_regions(ids, pixels, filter_bank(photo), DIRECTIONS, sums, spans)
    return sums, spans


def _hull_area(spans: NDArray[np.int32]) -> float:
    from scipy.spatial import ConvexHull

    rows = np.flatnonzero(spans[:, 1])
    columns, rows = spans[rows].ravel(), rows.repeat(2)
    return float(ConvexHull(np.column_stack([np.tile(columns, 2), np.concatenate([rows, rows + 1])])).volume)


def _colour_context(regions: Regions, centre: Table, colours: Table) -> Table:
    """The neighbours' mean colours, weighted by how much of the border in each wedge they hold."""
    here, there = border_pairs(regions)
    region, neighbour = regions.ravel()[here], regions.ravel()[there]
    y, x = np.divmod(there, regions.shape[1])
    angle = np.arctan2(y - centre[region, 1], x - centre[region, 0])
    slot = 4 * region + np.rint(angle / (np.pi / 2)).astype(np.intp) % 4
    lengths = np.bincount(slot, minlength=4 * len(colours))[:, None]
    totals = np.stack([np.bincount(slot, band, len(lengths)) for band in colours[neighbour].T], axis=1)
    # A wedge that meets only the photo's edge takes the region's own colour.
    return np.where(lengths, totals / np.maximum(lengths, 1), colours.repeat(4, axis=0)).reshape(-1, 12)
