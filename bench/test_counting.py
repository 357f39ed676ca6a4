"""`Evaluator.add` on one thread, beside hotcoco, NumPy and only reading the arrays."""

import numpy as np
import pytest
from hotcoco.semantic import SemanticEval
from workloads import MASKS, real_pairs

from locsem import Classes, Evaluator

# Memory bounds the speed on wide maps, so their floor is a share of the speed of only reading them.
FLOORS = {"uint8": ("hotcoco", 5), "uint16": ("reading", 0.55), "int64": ("reading", 0.55)}


def add_all(classes, pairs):
    evaluator = Evaluator(classes)
    for number, (truth, prediction) in enumerate(pairs):
        evaluator.add(number, truth=truth, prediction=prediction)
    return evaluator


def bincount_all(pairs, size):
    confusion = np.zeros(size * size, np.int64)
    for truth, prediction in pairs:
        # The narrowest type that holds a pair is the quickest.
        codes = truth.astype(np.uint16 if truth.itemsize < 8 else np.int64)
        codes *= size
        codes += prediction
        confusion += np.bincount(codes.ravel(), minlength=size * size)
    return confusion.reshape(size, size)


def read_all(pairs):
    return [array.max() for pair in pairs for array in pair]


@pytest.mark.parametrize("dtype", FLOORS)
@pytest.mark.parametrize("name", MASKS)
def test_real_masks(data, race, report, name, dtype):
    _, preset, size, void = MASKS[name]
    classes = Classes.load(preset)
    pairs = [tuple(a.astype(dtype) for a in pair) for pair in real_pairs(data, name, classes)]

    def hotcoco():
        peer = SemanticEval([str(key) for key in range(size)], ignore_index=void)
        for truth, prediction in pairs:
            peer.update(truth, prediction)
        return peer

    ids = list(classes.labels)
    ours = add_all(classes, pairs).result().confusion_matrix().values[:, :-1]
    assert np.array_equal(ours, np.asarray(hotcoco().confusion())[np.ix_(ids, ids)])
    assert np.array_equal(ours, bincount_all(pairs, 256)[np.ix_(ids, ids)])
    peers = {
        "hotcoco": hotcoco,
        "bincount": lambda: bincount_all(pairs, 256),
        "reading": lambda: read_all(pairs),
    }
    ratios = race(lambda: add_all(classes, pairs), peers, rounds=15)
    report(f"{sum(truth.size for truth, _ in pairs) / 1e6:.1f} million pixels in {len(pairs)} pairs")
    peer, floor = FLOORS[dtype]
    assert ratios[peer] >= floor


@pytest.mark.parametrize("dtype", FLOORS)
def test_noise(race, dtype):
    rng = np.random.default_rng(0)
    classes = Classes.load("ade150-train")
    pairs = [tuple(rng.integers(0, 150, (2, 512, 683), dtype)) for _ in range(20)]
    ours = add_all(classes, pairs).result().confusion_matrix().values[:, :-1]
    assert np.array_equal(ours, bincount_all(pairs, 150))
    ratios = race(lambda: add_all(classes, pairs), {"bincount": lambda: bincount_all(pairs, 150)}, rounds=15)
    assert ratios["bincount"] >= 1
