"""Boundary IoU against eroding each class with OpenCV, as the authors' code does."""

import numpy as np
import pytest
from support import require
from workloads import real_pairs

from locsem import Classes, Evaluator


def test_boundary_iou(data, race):
    cv2, classes = require("cv2"), Classes.load("ade150")
    cv2.setNumThreads(1)
    pairs, square = real_pairs(data, "ade20k", classes) * 6, np.ones((3, 3), np.uint8)

    def band(mask):
        reach = max(round(0.02 * np.hypot(*mask.shape)), 1)
        inner = cv2.erode(mask.view(np.uint8), square, iterations=reach, borderValue=0)
        return mask & ~inner.view(bool)

    def opencv():
        both, either = np.zeros((2, 256))
        for truth, said in pairs:
            counted = truth != 0
            for key in np.flatnonzero(
                np.bincount(truth.ravel(), minlength=256) + np.bincount(said.ravel(), minlength=256)
            ):
                if key:
                    one, other = band(truth == key), band(said == key) & counted
                    both[key] += np.count_nonzero(one & other)
                    either[key] += np.count_nonzero(one | other)
        return np.mean(both[either > 0] / either[either > 0])

    def ours():
        evaluator = Evaluator(classes, boundary=True)
        evaluator.add_batch(range(len(pairs)), *zip(*pairs, strict=True), jobs=1)
        return evaluator.result().boundary_iou.score

    assert ours() == pytest.approx(opencv(), abs=1e-12)
    assert race(ours, {"OpenCV": opencv}, rounds=3)["OpenCV"] >= 20
