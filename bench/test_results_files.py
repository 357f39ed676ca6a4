"""From COCO's files to AP and PQ, each program in a process of its own, which is held to one core.

Set LOCSEM_WORKLOADS to a folder to keep the files that are made, about 400 MB, for the next run.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest
from processes import run_python
from support import require, unavailable

from locsem._threads import thread_count

IMAGES = 5000

_START = """
import contextlib, io, json, sys, time
truth, results, *more = sys.argv[1:]
begun = time.perf_counter()
def finish(score):
    print(json.dumps({"score": score, "work": time.perf_counter() - begun, "peak": peak()}))
"""
_ONE_CORE = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
"""
_LOCSEM = """
import locsem.cli.commands.score
from locsem.cli import main
begun = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()) as printed:
    main(["score", truth, results, "--json", *more[1:]], standalone_mode=False)
finish(json.loads(printed.getvalue())[more[0]]["score"])
"""
_AP = """
package = __import__(more[0])
with contextlib.redirect_stdout(io.StringIO()):
    known = package.COCO(truth)
    evaluation = package.COCOeval(known, known.loadRes(results), more[1])
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
finish(float(evaluation.stats[0]))
"""
_PQ = """
from hotcoco.panoptic import pq_compute
with contextlib.redirect_stdout(io.StringIO()):
    score = pq_compute(truth, results)["All"]["pq"]
finish(score)
"""


@pytest.fixture(scope="module")
def workload(data, tmp_path_factory):
    top = Path(os.environ.get("LOCSEM_WORKLOADS") or tmp_path_factory.mktemp("workloads")).absolute()

    def made(kind, images=IMAGES):
        folder = top / f"{kind}-{images}"
        if not (folder / "results.json").exists():
            script = Path(__file__).with_name(f"{kind}_workload.py")
            subprocess.run([sys.executable, "-W", "ignore", script, data, folder, str(images)], check=True)
        return folder

    return made


def in_turns(folder, runs, rounds, start=_ONE_CORE + _START):
    """For each (program, arguments), a list by round of its score, peak memory and seconds by the clock."""
    found = {name: {} for name in runs}
    for _ in range(rounds):
        for name, (program, *more) in runs.items():
            seconds, printed = run_python(
                start + program, folder / "truth.json", folder / "results.json", *more
            )
            for key, value in (printed | {"seconds": seconds}).items():
                found[name].setdefault(key, []).append(value)
    return found


def ratio(slower, faster, key="seconds"):
    """The median over the rounds, since a machine's speed drifts from one to the next."""
    return median(a / b for a, b in zip(slower[key], faster[key], strict=True))


def locsem(measure, *flags, jobs=1):
    return _LOCSEM, measure, "--jobs", jobs, *flags


def shown(found):
    return "; ".join(
        f"{name} {median(run['seconds']):.2f} s, {max(run['peak']) / 1e6:.0f} MB"
        for name, run in found.items()
    )


def assert_equal_scores(found):
    scores = [score for run in found.values() for score in run["score"]]
    assert max(scores) - min(scores) <= 1e-12


@pytest.mark.parametrize(("iou_type", "target"), [("segm", 1.5), ("bbox", 1.2)])
def test_ap(workload, report, iou_type, target):
    peers = {name: (_AP, require(name).__name__, iou_type) for name in ("ultrafast_pycocotools", "hotcoco")}
    ours = {"AP": locsem("ap", "--iou-type", iou_type, "--measures", "ap")}
    ours |= {"every measure": locsem("ap")} if iou_type == "segm" else {}
    found = in_turns(workload("instance"), ours | peers, rounds=7)
    faster = min((found[name] for name in peers), key=lambda run: median(run["seconds"]))
    ratios = {name: ratio(faster, found[name]) for name in ours}
    report(f"{shown(found)}; " + ", ".join(f"{name} {times:.2f}x" for name, times in ratios.items()))
    assert_equal_scores(found)
    assert ratios["AP"] >= target
    if iou_type == "segm":
        assert ratios["every measure"] >= 1
        assert max(found["AP"]["peak"]) <= min(faster["peak"]) / 2


def test_panoptic(workload, report):
    require("hotcoco")
    found = in_turns(workload("panoptic"), {"locsem": locsem("pq"), "hotcoco": (_PQ,)}, rounds=3)
    times = ratio(found["hotcoco"], found["locsem"])
    report(f"{shown(found)}; {times:.2f}x")
    assert_equal_scores(found)
    assert times >= 2


def test_two_threads(workload, report):
    if thread_count(None) < 2:
        unavailable("needs two cores")
    runs = {n: locsem("ap", "--measures", "ap", jobs=n) for n in (1, 2)}
    found = in_turns(workload("instance"), runs, rounds=7, start=_START)
    whole, work = (ratio(found[1], found[2], key) for key in ("seconds", "work"))
    report(f"{shown(found)}; {whole:.2f}x, or {work:.2f}x without Python's start and the imports")
    assert found[1]["score"] == found[2]["score"]
    assert whole >= 1.6


def test_ten_times_the_images(workload, report):
    found = {n: in_turns(workload("instance", n), {n: locsem("ap")}, 3)[n] for n in (IMAGES // 10, IMAGES)}
    report(shown(found))
    assert ratio(found[IMAGES], found[IMAGES // 10]) <= 12


def test_the_size_of_lvis(workload, report, tmp_path):
    """20,000 images of 300 masks: the workload's results three times over, for four copies of its images."""
    write_lvis_sized(workload("instance"), tmp_path)
    found = in_turns(tmp_path, {"locsem": locsem("ap")}, rounds=1)
    (tmp_path / "results.json").unlink()
    report(shown(found))
    assert max(found["locsem"]["peak"]) <= 4e9


def write_lvis_sized(source, folder):
    truth, results = json.loads((source / "truth.json").read_text()), (source / "results.json").read_bytes()
    # A copy's ids have its number in front, and five zeros.
    images, annotations, classes = [], [], [category["id"] for category in truth["categories"]]
    with open(folder / "results.json", "wb") as file:
        for copy in range(1, 5):
            for image in truth["images"]:
                key = int(f"{copy}00000{image['id']}")
                images.append(
                    image | {"id": key, "file_name": f"{key}.jpg", "neg_category_ids": classes[::8]}
                )
            annotations += [
                a | {"image_id": int(f"{copy}00000{a['image_id']}")} for a in truth["annotations"]
            ]
            text = results[1:-1].replace(b'"image_id": ', b'"image_id": %d00000' % copy)
            for turn in range(3):
                file.writelines([b"," if copy > 1 or turn else b"[", text])
        file.write(b"]")
    (folder / "truth.json").write_text(json.dumps(truth | {"images": images, "annotations": annotations}))
