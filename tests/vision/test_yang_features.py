import numpy as np
import pytest
from PIL import Image

from locsem.vision import Cache, Recipe, describe
from locsem.vision._yang_features import yang_features


def test_the_features_of_a_red_square_are_known():
    photo, regions = np.full((20, 40, 3), (255, 0, 0), np.uint8), np.zeros((20, 40), np.int32)
    regions[:10, :10] = 1
    place, shape = [1 / 8, 1 / 8, 1 / 4], [1 / 16, 1 / 6, 1]
    colour = [1, 0, 0, 53.24, 80.09, 67.20, *[0] * 6, 1, 0, 1 / 3]
    assert yang_features(photo, regions).tolist() == [
        pytest.approx([*place, *shape, *colour, *[0] * 12], abs=0.01)
    ]


def test_stripes_have_their_energy_across_them():
    photo = np.zeros((32, 32, 3), np.uint8)
    photo[:, np.arange(32) % 8 < 4] = 255
    (row,) = yang_features(photo, np.ones((32, 32), np.int32))
    np.testing.assert_allclose(row[12:15], 0.5)
    np.testing.assert_allclose(row[21:25] / row[21], [1, 3 / 4, 1 / 4, 0], atol=1e-4)


def test_the_cache_keeps_the_two_papers_apart(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "a.png")
    found = (
        describe(tmp_path / "a.png", Recipe.of("grid", kind), Cache.at(tmp_path))
        for kind in ("paper", "yang")
    )
    assert [seen.features.shape[1] for seen in found] == [80, 33]
