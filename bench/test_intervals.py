"""A thousand draws over 5,000 images, beside scoring each draw from the start."""

import time

import numpy as np
import pytest
from workloads import altered, real_pairs

from locsem import Classes, Evaluator, compare

IMAGES = 5000


@pytest.fixture(scope="module")
def systems(data):
    """ADE20K's maps, with their classes shuffled so that all 150 occur."""
    classes, rng = Classes.load("ade150"), np.random.default_rng(0)
    truths = [truth[::2, ::2] for truth, _ in real_pairs(data, "ade20k", classes)]
    found = Evaluator(classes), Evaluator(classes)
    for image in range(IMAGES):
        truth = np.array([0, *1 + rng.permutation(150)], np.uint8)[truths[image % len(truths)]]
        for evaluator in found:
            evaluator.add(image, truth, altered(truth, range(1, 151), rng))
    return found


def seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def test_intervals(systems, report):
    def one_draw_from_the_start():
        half = dict(list(systems[0].records().items())[::2])
        result = Evaluator.from_records(systems[0].setup, half).result()
        return result.miou, result.pq

    ours = seconds(systems[0].result().intervals)
    plain = 1000 * min(seconds(one_draw_from_the_start) for _ in range(3))
    report(f"1,000 draws of four measures {ours:.2f} s; scoring each anew would take {plain:.0f} s")
    assert ours < 10


def test_comparison(systems, report):
    taken = seconds(lambda: compare(*systems).to_dict())
    report(f"two results, 1,000 paired draws and all tables {taken:.2f} s")
    assert taken < 10
