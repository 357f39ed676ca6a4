import numpy as np
import pytest

from locsem.records._arrays import group_pairs


@pytest.mark.parametrize("rows", [0, 1, 500])
@pytest.mark.parametrize("step", [1, 1000, 2**31 // 10])
@pytest.mark.parametrize("in_order", [False, True])
def test_pairs_are_grouped_alike_however_dense_or_ordered(rows, step, in_order):
    pairs = (step * np.random.default_rng(0).integers(10, size=(rows, 2))).tolist()
    pairs = sorted(pairs) if in_order else pairs
    first, second, groups = group_pairs(*np.array(pairs, np.int32).reshape(-1, 2).T)
    distinct = sorted(set(map(tuple, pairs)))
    assert list(zip(first.tolist(), second.tolist(), strict=True)) == distinct
    assert groups.tolist() == [distinct.index(tuple(pair)) for pair in pairs]
