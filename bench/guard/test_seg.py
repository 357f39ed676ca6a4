"""The .seg parser against NumPy's reader of text."""

import io

import numpy as np

from locsem._ext import seg
from locsem.formats.maps._checks import MAX_PIXELS


def with_numpy(text):
    segment, row, first, last = np.loadtxt(io.BytesIO(text.partition(b"\ndata\n")[2]), np.int32).T
    order = np.lexsort((first, row))
    return np.repeat(segment[order], (last - first + 1)[order]).reshape(row.max() + 1, -1)


def test_parsing(data, race):
    texts = [path.read_bytes() for path in sorted(data.glob("bsds/**/*.seg"))]
    assert texts
    assert all(np.array_equal(seg.parse(text, MAX_PIXELS), with_numpy(text)) for text in texts)
    ratios = race(
        lambda: [seg.parse(text, MAX_PIXELS).shape for text in texts],
        {"NumPy": lambda: [with_numpy(text).shape for text in texts]},
    )
    assert ratios["NumPy"] >= 2
