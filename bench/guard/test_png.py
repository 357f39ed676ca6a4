"""Fails if the usual PNG maps fall back to Pillow or lose the loops that skip runs."""

import numpy as np
import pytest
from PIL import Image

from locsem._ext import png_pairs
from locsem.formats.maps._checks import MAX_PIXELS
from locsem.formats.maps._png import read_png


@pytest.mark.parametrize("pattern", ["ade20k/**/validation/*.png", "coco_panoptic/**/panoptic_*/*.png"])
def test_decoding_stays_well_ahead_of_pillow(data, race, pattern):
    paths = sorted(data.glob(pattern))
    assert paths
    ratios = race(
        lambda: [read_png(path, MAX_PIXELS).shape for path in paths],
        {"Pillow": lambda: [np.asarray(Image.open(path)).shape for path in paths]},
    )
    assert ratios["Pillow"] >= 4


def test_counting_pairs_of_files(data, race):
    paths = [(bytes(path),) * 2 for path in sorted(data.glob("ade20k/**/validation/*.png"))[:8]]

    def ours():
        return [list(table[0]) for table, *_ in png_pairs.count_leading(paths, MAX_PIXELS)]

    def truth_ids(pair):
        truth, prediction = (np.asarray(Image.open(path)).ravel() for path in pair)
        counts = np.bincount(truth.astype(np.uint16) << 8 | prediction, minlength=1 << 16)
        return np.flatnonzero(counts.reshape(256, 256).any(axis=1)).tolist()

    def peer():
        return list(map(truth_ids, paths))

    assert paths
    assert ours() == peer()
    assert race(ours, {"Pillow and bincount": peer})["Pillow and bincount"] >= 4
