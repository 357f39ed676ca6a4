"""The kernel for batches of PNG pairs, against the general reader."""

import os

import numpy as np
import pytest
from made_runs import CLASSES, evaluated, figures, maps, write_folders
from PIL import Image

from locsem._ext import png_pairs
from locsem.formats.maps._read import MAX_PIXELS
from locsem.jobs import Found, score_folders
from locsem.jobs.sources import MapFiles, Reading
from locsem.records._overlap import count_overlap

pytestmark = pytest.mark.kernel

SMALL = np.arange(12, dtype=np.uint8).reshape(3, 4)


@pytest.fixture
def saved(tmp_path):
    def save(name, ids):
        Image.fromarray(ids).save(path := tmp_path / f"{name}.png")
        return bytes(path)

    return save


def test_tables_and_statuses_equal_those_of_single_files(saved, level):
    rng, pairs, paths = np.random.default_rng(0), [], []
    for number in range(24):
        height, width = rng.integers(1, 120, 2)
        kinds = rng.choice([np.uint8, np.uint16], 2)
        runs = [rng.integers(0, np.iinfo(kind).max, (height, width), kind, True) for kind in kinds]
        pairs.append([ids.repeat(1 + number % 3 * 5, 1) for ids in runs])
        paths.append(tuple(saved(f"{number}-{side}", ids) for side, ids in enumerate(pairs[-1])))
    os.utime(paths[0][0], ns=(0, -1_500_000_001))
    for (table, *statuses), pair, files in zip(
        png_pairs.count_leading(paths, MAX_PIXELS), pairs, paths, strict=True
    ):
        assert table == count_overlap(*pair)
        assert [[status] for status in statuses] == [
            MapFiles(Reading(os.fsdecode(path))).item(Found("", (), path)).stamp() for path in files
        ]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("kind", ["turned", "rgb", "alpha", "one bit", "large", "cut", "gone"])
def test_it_stops_before_any_other_pair(saved, kind, side):
    others = {
        "turned": SMALL.T,
        "rgb": np.dstack([SMALL] * 3),
        "alpha": np.dstack([SMALL] * 2),
        "one bit": SMALL > 3,
        "large": np.tile(SMALL, 2),
    }
    good, other = saved("good", SMALL), saved("other", others.get(kind, SMALL))
    if kind == "cut":
        os.truncate(other, 50)
    if kind == "gone":
        os.unlink(other)
    odd = (other, other) if kind == "large" else (other, good) if side else (good, other)
    assert len(png_pairs.count_leading([(good, good), odd, (good, good)], SMALL.size)) == 1


def test_one_call_does_a_bounded_amount_of_work(saved):
    small, large = saved("small", SMALL), saved("large", np.zeros((2048, 2048), np.uint8))
    assert len(png_pairs.count_leading([(small, small)] * 100, MAX_PIXELS)) == 32
    assert len(png_pairs.count_leading([(large, large)] * 100, MAX_PIXELS)) == 2


def test_a_job_that_mixes_both_ways_of_reading(tmp_path, monkeypatch):
    monkeypatch.setattr("locsem.jobs._folders._THREAD_BATCH", 50)
    pairs = maps(400)
    truth, predictions, *_ = write_folders(tmp_path, pairs)
    for key in ("0000", "0085", "0132", "0199"):
        Image.fromarray(pairs[key][1]).convert("RGB").save(predictions / f"{key}.png")
    assert figures(score_folders(truth, predictions, CLASSES, jobs=1)) == figures(evaluated(pairs))


def test_panoptic_pairs_are_counted_by_their_colours(saved, level):
    rng = np.random.default_rng(0)
    for height, width, run in ((1, 1, 1), (3, 7, 1), (70, 90, 1), (90, 11, 13)):
        pair = rng.choice(rng.integers(0, 1 << 24, 9), (2, height, width)).repeat(run, 2).astype("<u4")
        paths = [tuple(saved(side, ids[..., None].view(np.uint8)[..., :3]) for side, ids in enumerate(pair))]
        assert png_pairs.count_leading(paths, MAX_PIXELS, True)[0][0] == count_overlap(*pair)
        assert png_pairs.count_leading(paths, MAX_PIXELS) == []
