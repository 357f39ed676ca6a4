import numpy as np
import pytest

from locsem.mil import IAPR


def bags_with_one_telling_feature(random, count, features, shift):
    bags = [random.normal(size=(random.integers(1, 8), features)) for _ in range(count)]
    for bag in bags[1::2]:
        bag[0, 1] += shift
    return bags, np.arange(count) % 2


@pytest.mark.parametrize("shift", [6, -6])
@pytest.mark.parametrize("features", [5, 20])
def test_one_telling_feature_is_found_among_noise(features, shift):
    for seed in range(3):
        random = np.random.default_rng(seed)
        model = IAPR(random_state=0).fit(*bags_with_one_telling_feature(random, 100, features, shift))
        assert model.score(*bags_with_one_telling_feature(random, 200, features, shift)) > 0.9
