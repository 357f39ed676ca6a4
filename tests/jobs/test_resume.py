"""Jobs that are killed or run again, and the checks for CI."""

import json
import multiprocessing
import os
import re
import shutil
import signal
import time
from types import SimpleNamespace

import numpy as np
import pytest
from made_runs import evaluated, figures, maps, write_folders
from PIL import Image

from locsem import Evaluator
from locsem.cli._checks import FIGURES
from locsem.jobs import score_folders

PAIRS = maps(48)


@pytest.fixture
def job(tmp_path):
    return write_folders(tmp_path, PAIRS)


@pytest.fixture
def run(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/our.run"


@pytest.fixture
def resume(cli, run):
    """Gives the number of images that were kept, once the figures are shown to be those of a new job."""

    def resumed(*arguments):
        outcome = cli("score", *arguments, "--save", run, "--resume", "--json")
        assert outcome.exit_code == 0, outcome.stderr
        fresh = json.loads(cli("score", *arguments, "--json").stdout)
        assert json.loads(outcome.stdout) == fresh == figures(Evaluator.load(run))
        assert os.listdir(run.parent) == [run.name]
        return int(re.search(r"kept from the earlier run: (\d+)", outcome.stderr)[1])

    return resumed


def kill_part_way(job, run, images, delay):
    """Killed `delay` seconds after a checkpoint has that many images."""
    context = multiprocessing.get_context("fork")
    reached = context.Semaphore(0)

    def child():
        options = {"jobs": 2, "save": run, "resume": True, "checkpoint_every": 0}
        score_folders(
            *job[:2], job[3], **options, progress=lambda done, _: done < images or reached.release()
        )
        reached.release()
        signal.pause()

    process = context.Process(target=child)
    process.start()
    try:
        assert not images or reached.acquire(timeout=60)
        time.sleep(delay)
    finally:
        process.kill()
        process.join()
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_kill_9_at_twenty_random_moments(job, run, resume):
    rng, kept = np.random.default_rng(0), []
    for moment, images in enumerate([0, 48, *rng.integers(48, size=18)]):
        kill_part_way(job, run, images, rng.random() / 200)
        if moment % 4 == 0:
            kill_part_way(job, run, 0, rng.random() / 200)
        kept.append(resume(*job))
        assert kept[-1] >= images
        run.unlink()
    assert sum(0 < count < 48 for count in kept) >= 5


def test_a_finished_run_is_kept_and_no_map_is_read(job, run, resume, cli, monkeypatch):
    assert resume(*job) == 0
    assert resume(*job, "--paper") == 48
    monkeypatch.delattr("locsem.jobs._worker.Worker.read")
    monkeypatch.delattr("locsem.jobs._worker.png_pairs")
    assert cli("score", *job, "--save", run, "--resume").exit_code == 0


def test_files_that_changed_came_or_went(job, resume):
    truth, predictions = job[:2]
    resume(*job)
    Image.fromarray(PAIRS["0009"][1]).save(predictions / "0001.png")
    Image.fromarray(PAIRS["0009"][0]).save(truth / "0002.png")
    (predictions / "0003.labels.txt").write_text("".join(f"{key} cat\n" for key in range(7)))
    for folder in (truth, predictions):
        (folder / "0004.png").rename(folder / "new.png")
        (folder / "0005.png").unlink()
    assert resume(*job) == 43
    (predictions / "0003.labels.txt").write_text("".join(f"{key} sky\n" for key in range(7)))
    (predictions / "0006.png").unlink()
    assert resume(*job, "--missing", "miss") == 45
    Image.fromarray(PAIRS["0006"][1]).save(predictions / "0006.png")
    assert resume(*job) == 46


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of change")
def test_a_change_that_keeps_the_size_and_the_date(job, resume):
    (job[1] / "0001.png").unlink()
    np.save(path := job[1] / "0001.npy", PAIRS["0001"][1])
    resume(*job)
    before = path.stat()
    np.save(path, PAIRS["0002"][1])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert resume(*job) == 47


def test_another_systems_files_of_the_same_size_and_time(job, tmp_path, resume, monkeypatch):
    """Clocks of file systems tick slowly enough that files written in one loop share their times."""
    for name, side in (("one", 0), ("other", 1)):
        (tmp_path / name).mkdir()
        for key, pair in PAIRS.items():
            np.save(tmp_path / name / key, pair[side])

    def timeless(path):
        status = os.stat(path)
        return SimpleNamespace(st_size=status.st_size, st_ino=status.st_ino, st_mtime_ns=0, st_ctime_ns=0)

    monkeypatch.setattr("locsem.jobs.sources._maps.os", SimpleNamespace(path=os.path, stat=timeless))
    assert [resume(job[0], tmp_path / name, *job[2:]) for name in ("one", "other", "other")] == [0, 0, 48]


def test_a_moved_folder_is_kept_and_a_copy_is_read_again(job, tmp_path, resume):
    resume(*job)
    assert resume(job[0], job[1].rename(tmp_path / "moved"), *job[2:]) == 48
    assert resume(job[0], shutil.copytree(tmp_path / "moved", tmp_path / "copy"), *job[2:]) == 0


def test_only_the_changed_image_of_an_annotation_file(tmp_path, resume):
    def write(name, widths):
        squares = [[[0, 0, width, 0, width, 5, 0, 5]] for width in widths]
        content = {
            "images": [{"id": i, "file_name": f"{i}.jpg", "height": 8, "width": 8} for i in range(3)],
            "categories": [{"id": 1, "name": "cat"}],
            "annotations": [
                {"id": i + 1, "image_id": i, "category_id": 1, "segmentation": s}
                for i, s in enumerate(squares)
            ],
        }
        (tmp_path / name).write_text(json.dumps(content))
        return tmp_path / name

    truth = write("truth.json", [5, 5, 5])
    assert [resume(truth, write("said.json", widths)) for widths in ([3, 4, 5], [3, 7, 5])] == [0, 2]


def test_options_that_need_the_pixels_read_them_again(job, resume):
    resume(*job)
    assert [resume(*job, "--regions", regions) for regions in ("components", "ids", "components")] == [
        0,
        48,
        48,
    ]


def test_ever_larger_shards(job, resume):
    assert [resume(*job, "--shard", shard) for shard in ("1/4", "1/2", "1/1")] == [0, 12, 24]


def test_a_bad_file_costs_neither_the_work_nor_the_earlier_run(cli, job, run, resume):
    evaluated(maps(2)).save(run)
    before, good = run.read_bytes(), (job[1] / "0040.png").read_bytes()
    (job[1] / "0040.png").write_bytes(good[:30])
    assert cli("score", *job, "--save", run, "--jobs", 1).exit_code == 2
    assert run.read_bytes() == before
    (job[1] / "0040.png").write_bytes(good)
    assert 30 <= resume(*job) <= 40


@pytest.mark.parametrize("error", [MemoryError, SystemExit])
def test_any_other_failure_keeps_the_work(job, run, resume, error):
    def progress(done, total):
        if done > 20:
            raise error

    with pytest.raises(error):
        score_folders(*job[:2], job[3], save=run, progress=progress)
    assert 20 < resume(*job) < 48


def test_drafts_of_killed_writes_are_cleared_and_nothing_else(job, run):
    kept = [".other.run.0123abcd.tmp", "our.run.tmp"]
    for name in (*kept, ".our.run.0123abcd.tmp", ".our.run.checkpoint.0123abcd.tmp"):
        (run.parent / name).touch()
    score_folders(*job[:2], job[3], save=run)
    assert set(os.listdir(run.parent)) == {*kept, "our.run"}


def test_what_cannot_be_resumed_is_refused_and_left_alone(cli, job, run):
    cli("score", *job, "--save", run)
    before, table = run.read_bytes(), job[3].read_bytes()
    for flags, message in (
        (("--resume",), "--resume needs --save"),
        (("--save", run, "--resume", "--ignore", 3), "other tables: in their classes, only one ignores id 3"),
        (("--save", job[3], "--resume"), "classes.tsv: is also an input"),
        (("--save", run.parent), "is a folder"),
        (("--save", run.parent / "absent/run"), "its folder is missing"),
        (("--save", run, "--checkpoint-every", -1), "give a number of seconds"),
    ):
        outcome = cli("score", *job, *flags)
        assert outcome.exit_code == 2
        assert message in outcome.stderr
    assert (run.read_bytes(), job[3].read_bytes()) == (before, table)


def test_fail_under_turns_at_the_score_itself(cli, job, run):
    score = evaluated(PAIRS).result().miou.score
    assert cli("score", *job, "--fail-under", f"mIoU = {np.nextafter(score, 1)}").exit_code == 0
    floors = f"miou={score + 1e-9}", "coverage=0.1", "range.concepts=40"
    failed = cli("score", *job, *(f"--fail-under={floor}" for floor in floors), "--json", "--save", run)
    assert failed.exit_code == 1
    assert re.findall(r"Failed: (\S+) is", failed.stderr) == ["miou", "range.concepts"]
    assert json.loads(failed.stdout) == figures(Evaluator.load(run))


def test_a_run_that_lacks_a_shard_passes_no_floor(cli, job, run):
    assert cli("score", *job, "--shard", "1/2", "--save", run, "--fail-under", "miou=0").exit_code == 0
    outcome = cli("score", run, "--fail-under", "miou=0")
    assert outcome.exit_code == 1
    assert "Failed: This run has" in outcome.stderr


def test_fail_under_takes_every_figure_and_fails_those_that_do_not_exist(cli, run):
    evaluated(PAIRS).save(run)
    outcome = cli("score", run, *(f"--fail-under={name}=0" for name in FIGURES))
    assert outcome.exit_code == 1
    absent = set(re.findall(r"Failed: (\S+) does not exist", outcome.stderr))
    assert not absent & {"miou", "frequency", "range", "coverage"}
    assert absent >= {
        "miou.seen",
        "miou.unseen",
        "miou.harmonic",
        "pq.things",
        "pq.stuff",
    }


@pytest.mark.parametrize(
    "floor", ["miou=45", "miou=45%", "miou=0,45", "miou", "miou=nan", "iou=0.4", "miou>0.4"]
)
def test_a_floor_that_is_unclear_stops_the_job_at_its_start(cli, floor):
    outcome = cli("score", "absent", "absent", "--fail-under", floor)
    assert outcome.exit_code == 2
    assert outcome.stderr.startswith("Error: --fail-under ")


def test_a_list_does_not_cut_down_a_finished_run(cli, job, run, tmp_path):
    (tmp_path / "one.txt").write_text("0001\n")
    assert cli("score", *job, "--save", run).exit_code == 0
    outcome = cli("score", *job, "--save", run, "--resume", "--images", tmp_path / "one.txt")
    assert "give each list a --save file of its own" in outcome.stderr
    assert len(Evaluator.load(run)) == len(PAIRS)


def test_merging_lists_scored_on_two_folders_names_both(cli, job, run, tmp_path):
    folders = job[1], shutil.copytree(job[1], tmp_path / "other")
    for key, folder in zip(("0001", "0002"), folders, strict=True):
        score_folders(job[0], folder, job[3], images=[key], save=tmp_path / key)
    outcome = cli("merge", tmp_path / "0001", tmp_path / "0002", "--out", run)
    assert "several folders of predictions" in outcome.stderr
