"""Reading PNG maps, beside Pillow and beside the whole of hotcoco's job."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from support import require, unavailable

from locsem._threads import thread_count
from locsem.formats.maps._checks import MAX_PIXELS
from locsem.formats.maps._png import read_png
from locsem.formats.maps._read import read_map

PAIRS = 3000
FOLDERS = {
    "truth": "ade20k/challenge150/annotations/validation",
    "predictions": "predictions/ade_val_in_coco_classes",
}


def pillow(path):
    with Image.open(path) as image:
        return np.asarray(image)


def read_pairs(pairs):
    for truth, prediction in pairs:
        _ = read_map(truth), read_map(prediction)


@pytest.fixture(scope="module")
def pairs(data, tmp_path_factory):
    """Copies of the 33 ADE20K maps and of a model's predictions for them."""
    sides = []
    for side, source in FOLDERS.items():
        folder, paths = tmp_path_factory.mktemp(side), sorted((data / source).glob("*.png"))
        sides.append([shutil.copyfile(paths[n % len(paths)], f"{folder}/{n}.png") for n in range(PAIRS)])
    return list(zip(*sides, strict=True))


@pytest.mark.parametrize("layout", ["grey", "16-bit", "panoptic RGB"])
def test_decoding_beside_pillow(data, tmp_path, race, layout):
    paths = sorted((data / FOLDERS["truth"]).glob("*.png"))
    if layout == "16-bit":
        for path in paths:
            Image.fromarray(pillow(path) * np.uint16(8)).save(tmp_path / path.name)
        paths = sorted(tmp_path.iterdir())
    elif layout == "panoptic RGB":
        paths = sorted(data.glob("coco_panoptic/**/panoptic_*/*.png"))
    assert all(np.array_equal(read_png(path, MAX_PIXELS), pillow(path)) for path in paths)
    ratios = race(
        lambda: [read_png(path, MAX_PIXELS).shape for path in paths],
        {"Pillow": lambda: [pillow(path).shape for path in paths]},
    )
    assert ratios["Pillow"] >= 5


def test_reading_leaves_room_for_scoring(pairs, race):
    """For the whole job to be 3 times hotcoco's, reading may take two thirds of it."""
    semantic = require("hotcoco").semantic
    folders = [os.path.dirname(path) for path in pairs[0]]

    def hotcoco():
        assert semantic.SemanticEval(184, ignore_index=0).update_folders(*folders) == PAIRS

    assert race(lambda: read_pairs(pairs), {"hotcoco": hotcoco}, rounds=3)["hotcoco"] >= 4.5


def test_two_threads(pairs, race):
    if thread_count(None) < 2:
        unavailable("needs two cores")
    # Many short rounds, so that some fall where nothing else runs.
    pairs = pairs[:330]
    with ThreadPoolExecutor(2) as pool:
        ratios = race(
            lambda: list(pool.map(read_pairs, (pairs[0::2], pairs[1::2]))),
            {"one thread": lambda: read_pairs(pairs)},
            rounds=40,
            clock=time.perf_counter,
        )
    assert ratios["one thread"] >= 1.7
