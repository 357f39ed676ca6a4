"""From COCO's files to AP and PQ, each program in a process of its own.

Set LOCSEM_WORKLOADS to a folder to keep the files that are made, about 400 MB, for the next run.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from processes import run_python
from support import require, unavailable

from locsem._threads import thread_count

IMAGES = 5000

_START = """
import contextlib, io, json, sys, time
truth, results, *more = sys.argv[1:]
def finish(score):
    print(json.dumps({"score": score, "cpu": time.process_time(), "peak": peak()}))
"""
_LOCSEM = """
from locsem.cli import main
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


def best(folder, runs, rounds=3):
    """For each (program, arguments), its score, and its least CPU time, peak memory and time by the clock."""
    found = {name: [] for name in runs}
    for _ in range(rounds):
        for name, (program, *more) in runs.items():
            clock, printed = run_python(
                _START + program, folder / "truth.json", folder / "results.json", *more
            )
            found[name].append(printed | {"clock": clock})
    return {name: {key: min(run[key] for run in own) for key in own[0]} for name, own in found.items()}


def locsem(measure, *flags, jobs=1):
    return _LOCSEM, measure, "--jobs", jobs, *flags


def shown(found):
    return "; ".join(f"{name} {run['cpu']:.2f} s, {run['peak'] / 1e6:.0f} MB" for name, run in found.items())


@pytest.mark.parametrize(("iou_type", "target"), [("segm", 1.5), ("bbox", 1.2)])
def test_ap(workload, report, iou_type, target):
    peers = {name: (_AP, require(name).__name__, iou_type) for name in ("ultrafast_pycocotools", "hotcoco")}
    ours = {"AP": locsem("ap", "--iou-type", iou_type, "--measures", "ap")}
    ours |= {"every measure": locsem("ap")} if iou_type == "segm" else {}
    found = best(workload("instance"), ours | peers)
    faster = min((found[name] for name in peers), key=lambda run: run["cpu"])
    ratios = {name: faster["cpu"] / found[name]["cpu"] for name in ours}
    report(f"{shown(found)}; " + ", ".join(f"{name} {ratio:.2f}x" for name, ratio in ratios.items()))
    assert [run["score"] for run in found.values()] == pytest.approx(
        [faster["score"]] * len(found), abs=1e-12
    )
    assert ratios["AP"] >= target
    if iou_type == "segm":
        assert ratios["every measure"] >= 1
        assert found["AP"]["peak"] <= faster["peak"] / 2


def test_panoptic(workload, report):
    require("hotcoco")
    found = best(workload("panoptic"), {"locsem": locsem("pq"), "hotcoco": (_PQ,)}, rounds=1)
    ratio = found["hotcoco"]["cpu"] / found["locsem"]["cpu"]
    report(f"{shown(found)}; {ratio:.2f}x")
    assert found["locsem"]["score"] == pytest.approx(found["hotcoco"]["score"], abs=1e-12)
    assert ratio >= 2


def test_two_threads(workload, report):
    if thread_count(None) < 2:
        unavailable("needs two cores")
    found = best(
        workload("instance"), {n: locsem("ap", "--measures", "ap", jobs=n) for n in (1, 2)}, rounds=5
    )
    ratio = found[1]["clock"] / found[2]["clock"]
    report(f"{found[1]['clock']:.2f} s and {found[2]['clock']:.2f} s by the clock; {ratio:.2f}x")
    assert found[1]["score"] == found[2]["score"]
    assert ratio >= 1.6


def test_ten_times_the_images(workload, report):
    found = {n: best(workload("instance", n), {n: locsem("ap")})[n] for n in (IMAGES // 10, IMAGES)}
    report(shown(found))
    assert found[IMAGES]["cpu"] <= 12 * found[IMAGES // 10]["cpu"]


def test_the_size_of_lvis(workload, report, tmp_path):
    """20,000 images of 300 masks: the workload's results three times over, for four copies of its images."""
    write_lvis_sized(workload("instance"), tmp_path)
    found = best(tmp_path, {"locsem": locsem("ap")}, rounds=1)
    (tmp_path / "results.json").unlink()
    report(shown(found))
    assert found["locsem"]["peak"] <= 4e9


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
