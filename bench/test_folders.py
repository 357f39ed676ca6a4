"""From PNG files to every measure, beside hotcoco's mIoU."""

import io
import time

import numpy as np
import pytest
from hotcoco.semantic import SemanticEval
from PIL import Image
from workloads import MASKS, real_pairs

from locsem import Classes, Evaluator
from locsem.formats.maps._read import read_map
from locsem.jobs import Files, make_plan, score_folders
from locsem.jobs._folders import Running, run_plan
from locsem.records._settings import Settings

PAIRS = 3000


@pytest.fixture(scope="module")
def folders(data, tmp_path_factory):
    """34 maps, repeated: the truth files as published, and predictions as Pillow saves them."""
    truth, predictions = tmp_path_factory.mktemp("truth"), tmp_path_factory.mktemp("predictions")
    published = [path.read_bytes() for path in sorted((data / MASKS["ade20k"][0]).rglob("*.png"))]
    saved = []
    for _, prediction in real_pairs(data, "ade20k", Classes.load("ade150")):
        Image.fromarray(prediction).save(file := io.BytesIO(), "PNG")
        saved.append(file.getvalue())
    for number in range(PAIRS):
        (truth / f"{number:05}.png").write_bytes(published[number % len(saved)])
        (predictions / f"{number:05}.png").write_bytes(saved[number % len(saved)])
    return truth, predictions


def all_measures(folders, jobs):
    return score_folders(*folders, "ade150", jobs=jobs).result().to_dict()


def test_one_thread(folders, race):
    def hotcoco():
        peer = SemanticEval(151, ignore_index=0)
        peer.update_folders(*map(str, folders))
        return peer.results()

    assert all_measures(folders, 1)["miou"]["score"] == pytest.approx(hotcoco()["mIoU"], abs=1e-9)
    assert race(lambda: all_measures(folders, 1), {"hotcoco": hotcoco}, rounds=3)["hotcoco"] >= 2


def counted(folders, jobs):
    return score_folders(*folders, "ade150", jobs=jobs)


@pytest.mark.parametrize("work", [counted, all_measures])
def test_two_threads(folders, race, work):
    assert all_measures(folders, 1) == all_measures(folders, 2)
    peers = {"one thread": lambda: work(folders, 1)}
    assert race(lambda: work(folders, 2), peers, rounds=15, clock=time.perf_counter)["one thread"] >= 1.7


def test_where_the_time_goes(folders, report):
    evaluator, decoding, counting = Evaluator("ade150"), 0, 0
    for path in folders[0].iterdir():
        start = time.perf_counter()
        maps = [read_map(f"{folder}/{path.name}") for folder in folders]
        read = time.perf_counter()
        evaluator.add(path.stem, *maps)
        decoding, counting = decoding + read - start, counting + time.perf_counter() - read
    marks = [time.perf_counter()]
    plan = make_plan(*folders, Files("ade150", None), Settings())
    marks.append(time.perf_counter())
    whole = run_plan(plan, Running(jobs=1))
    marks.append(time.perf_counter())
    figures = whole.result().to_dict()
    marks.append(time.perf_counter())
    assert evaluator.result().to_dict() == figures
    listing, pixels, measures = np.diff(marks) / (total := marks[-1] - marks[0])
    # The job decodes and counts in one call, whose time is split as that of the two calls above.
    share = decoding / (decoding + counting)
    report(
        f"{total:.2f} s: reading and decoding {pixels * share:.0%}, counting {pixels * (1 - share):.0%}, "
        f"measures {measures:.0%}, listing and pairing {listing:.0%}"
    )
