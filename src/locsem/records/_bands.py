"""How much of each overlap cell lies near the boundaries of its ids (Cheng et al., 2021)."""

import math

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._ext import bands
from locsem.records._arrays import pair_keys
from locsem.records._overlap import Extras, Overlap
from locsem.records._pixels import Pixels


def count_bands(truth: Pixels, prediction: Pixels, overlap: Overlap) -> Extras:
    """A row for each cell of the overlap table: its pixels in the true band, the predicted band, and both."""
    if truth.ndim > 2:
        raise InputError("`boundary=True` is for flat images, and this is a volume; leave it out")
    truth, prediction = np.atleast_2d(truth, prediction)
    # Once the square is taller than the image, every pixel is in the band.
    reach = min(max(round(0.02 * math.hypot(*truth.shape)), 1), min(truth.shape))
    if reach >= 1 << 14:
        raise InputError("`boundary=True` is for images with a diagonal under 800,000 pixels; tile this one")
    counts = bands.count_bands(
        *_narrowed(truth, overlap.truth_ids),
        *_narrowed(prediction, overlap.predicted_ids),
        pair_keys(overlap.cells["truth"], overlap.cells["prediction"]),
        reach,
    )
    return {"bands": counts.astype(np.min_scalar_type(max(truth.size, 1 << 16)))}


def _narrowed(pixels: Pixels, ids: tuple[int, ...]) -> tuple[Pixels, NDArray[np.int32] | None]:
    """The map in few bytes an id, and each such id's position among the map's."""
    for kind, count in ((np.uint8, 1 << 8), (np.uint16, 1 << 16)):
        low_bits = [key % count for key in ids]
        if len(set(low_bits)) == len(ids):
            places = np.zeros(count, np.int32)
            places[low_bits] = np.arange(len(ids))
            return np.ascontiguousarray(pixels, kind), places
    return np.searchsorted(np.array(ids, pixels.dtype), pixels).astype(np.uint32, order="C"), None
