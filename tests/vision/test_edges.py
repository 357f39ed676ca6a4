import numpy as np
from PIL import Image

from locsem.vision import Edges, highest_plane


def test_scores_spread_within_a_colour_and_not_across_an_edge():
    photo = np.zeros((20, 30, 3), np.uint8)
    photo[:, 13:] = (200, 30, 30)
    edges, scores = Edges(photo, (2, 3), (3, 6)), np.zeros((2, 20, 30), np.float32)
    scores[0, 10, 12], scores[1] = 1, 1
    spot, flat = edges.spread(scores.reshape(2, -1)).reshape(2, 20, 30)
    assert np.count_nonzero(spot[:, :13]) > 20
    assert not spot[:, 13:].any()
    np.testing.assert_allclose(flat, 1, rtol=1e-6)


def test_patches_are_enlarged_as_pillow_does_it_and_shrink_back():
    edges = Edges(np.zeros((20, 30, 3), np.uint8), (4, 6), (3,))
    scores = np.add.outer(np.arange(4), 10 * np.arange(6)).astype(np.float32)
    large = edges.enlarge(scores.reshape(1, -1))
    expected = Image.fromarray(scores).resize((30, 20), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(large.reshape(20, 30), expected, atol=1e-4)
    np.testing.assert_allclose(edges.shrink(large).reshape(4, 6)[1:-1, 1:-1], scores[1:-1, 1:-1], atol=1e-4)


def test_a_border_lies_between_the_cells_where_the_planes_cross():
    planes = np.array([[[1, 0.25]], [[0, 0]], [[0, 0.5]]], np.float32)
    assert highest_plane(planes, (1, 20))[0].tolist() == [0] * 13 + [2] * 7
