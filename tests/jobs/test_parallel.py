"""However the work is divided, the figures are the same to the bit."""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from made_runs import CLASSES, evaluated, figures, maps, write_folders

from locsem import Evaluator, InputError
from locsem._ext import png_pairs
from locsem._threads import thread_count
from locsem.jobs import score_folders
from locsem.jobs._worker import Worker

PAIRS = maps(150)

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return write_folders(tmp_path_factory.mktemp("job"), PAIRS)


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    # Sums over several blocks, as in a large run.
    monkeypatch.setattr("locsem.records._dataset._BLOCK_CELLS", 200)


@pytest.fixture
def expected(job):
    return figures(evaluated(PAIRS, job[3]))


def score(job, **options):
    return score_folders(*job[:2], job[3], **options)


@contextmanager
def no_thread_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("jobs", [1, 2, 7, None])
def test_any_number_of_threads(job, expected, jobs):
    with no_thread_left():
        assert figures(score(job, jobs=jobs)) == expected


def test_threads_work_at_the_same_time(job, monkeypatch):
    together, call, seen = threading.Barrier(3, timeout=60), Worker.__call__, set()

    def meeting(worker, pairs):
        if threading.get_ident() not in seen:
            seen.add(threading.get_ident())
            together.wait()
        return call(worker, pairs)

    monkeypatch.setattr(Worker, "__call__", meeting)
    score(job, jobs=3)
    assert len(seen) == 3


def test_the_default_is_the_cores_allowed(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0, 5, 9}, raising=False)
    assert thread_count(None) == 3


@pytest.mark.parametrize("seed", range(3))
def test_any_order_and_any_split(job, expected, seed):
    rng = np.random.default_rng(seed)
    merged = Evaluator(job[3])
    for keys in np.split(rng.permutation(list(PAIRS)), np.sort(rng.integers(150, size=5))):
        merged.merge(evaluated({key: PAIRS[key] for key in keys}, job[3]))
    assert figures(merged) == expected


@pytest.mark.parametrize("count", [1, 2, 7])
def test_shards_merge_into_the_whole(cli, job, expected, tmp_path, count):
    runs = [tmp_path / f"{number}.run" for number in range(1, count + 1)]
    for number, run in enumerate(runs, 1):
        assert cli("score", *job, "--shard", f"{number}/{count}", "--save", run).exit_code == 0
    assert sum(len(Evaluator.load(run)) for run in runs) == 150
    merged = cli("merge", *reversed(runs), runs[0], "--out", tmp_path / "all")
    assert (merged.stdout, merged.stderr) == (f"Wrote 150 images to {tmp_path / 'all'}\n", "")
    assert json.loads(cli("score", tmp_path / "all", "--json").stdout) == expected


def test_a_forgotten_shard_is_warned_of(cli, job, tmp_path):
    for number in (1, 3):
        score(job, shard=(number, 3), save=tmp_path / str(number))
    for arguments in (("merge", tmp_path / "1", tmp_path / "3", "-o"), ("score",)):
        assert "100 of its job's 150 images" in cli(*arguments, tmp_path / "all").stderr


def test_a_shard_with_nothing_to_score_is_no_failure(cli, tmp_path):
    pairs = maps(1) | {"void": (np.zeros((2, 2), np.uint8), np.ones((2, 2), np.uint8))}
    job, runs = write_folders(tmp_path, pairs), [tmp_path / name for name in "123"]
    for run in runs:
        assert cli("score", *job, "--shard", f"{run.name}/3", "--save", run).exit_code == 0
    assert cli("score", *job, "--shard", "3/3", "--save", runs[2], "--fail-under", "miou=0.5").exit_code == 2
    cli("merge", *runs, "--out", tmp_path / "all")
    assert figures(Evaluator.load(tmp_path / "all")) == figures(evaluated(pairs, job[3]))


@pytest.mark.parametrize("flags", [("--shard", "0/4"), ("--shard", "5/4"), ("--shard", "2"), ("--jobs", "0")])
def test_bad_shards_and_jobs(cli, job, flags):
    outcome = cli("score", *job, *flags)
    assert outcome.exit_code == 2
    assert f"{flags[0][2:]} is " in outcome.stderr


@pytest.fixture
def _frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


@pytest.mark.usefixtures("_frequent_switches")
def test_adding_from_several_threads_while_another_reads(job, expected, tmp_path):
    evaluator = evaluated({"0000": PAIRS["0000"]}, job[3])

    def work(number):
        for count, key in enumerate(np.random.default_rng(number).permutation(list(PAIRS))):
            evaluator.add(key, *PAIRS[key])
            if number == 0 and count % 30 == 0:
                evaluator.save(tmp_path / "run")
                result = evaluator.result()
                assert (
                    result.frequency == evaluated({k: PAIRS[k] for k in result.per_image}).result().frequency
                )

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert figures(evaluator) == expected


@pytest.mark.usefixtures("_frequent_switches")
def test_of_threads_that_disagree_on_an_image_one_wins():
    evaluator = Evaluator(CLASSES)

    def wins(attempt):
        try:
            evaluator.add(attempt // 6, [[1]], [[attempt % 6]])
        except InputError:
            return False
        return True

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(wins, range(6 * 200))) == len(evaluator) == 200


def test_a_batch_in_threads(job, expected, monkeypatch):
    monkeypatch.setattr("locsem.evaluator._PIXELS_FOR_THREADS", 0)
    evaluator, (truth, said) = Evaluator(job[3]), map(np.array, zip(*PAIRS.values(), strict=True))
    with no_thread_left():
        with pytest.raises(InputError, match="image '0070'"):
            evaluator.add_batch(PAIRS, truth, np.where(np.arange(150)[:, None, None] < 70, said, 99), jobs=4)
        assert len(evaluator) == 0
        evaluator.add_batch(PAIRS, truth, said, jobs=4)
    assert figures(evaluator) == expected


def test_the_first_bad_file_is_the_one_named(tmp_path):
    job = write_folders(tmp_path, maps(60))
    for name in ("0020", "0021", "0050"):
        (job[1] / f"{name}.png").write_bytes(b"")
    for jobs in (1, 5):
        with no_thread_left(), pytest.raises(InputError, match=r"0020\.png"):
            score(job, jobs=jobs)


@forks
def test_children_forked_while_threads_add(job, expected, tmp_path):
    evaluator, done = evaluated(dict(list(PAIRS.items())[:40]), job[3]), threading.Event()
    score(job, jobs=2)

    def add_again():
        while not done.is_set():
            evaluator.merge(evaluator)

    def child(number):
        evaluator.merge(score(job, jobs=3))
        (tmp_path / str(number)).write_text(json.dumps(figures(evaluator)))

    children = [multiprocessing.get_context("fork").Process(target=child, args=(n,)) for n in range(4)]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(add_again)
        try:
            for process in children:
                process.start()
        finally:
            done.set()
    for process in children:
        process.join(60)
        process.kill()
    assert [process.exitcode for process in children] == [0] * 4
    assert all(json.loads((tmp_path / str(number)).read_text()) == expected for number in range(4))


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="this system cannot signal a thread")
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("in_batches", [False, True])
def test_ctrl_c_stops_within_a_second_and_keeps_the_work(
    cli, job, expected, tmp_path, monkeypatch, jobs, in_batches
):
    """From the Ctrl-C on, a thread reads four images a second, so finishing its batch would take longer."""
    read, count_leading, sent, late = Worker.read, png_pairs.count_leading, [], []

    def reach(path):
        if path.endswith("0090.png"):
            # The hard case: the main thread is waiting by now, and the signal goes to this one.
            time.sleep(0.2)
            sent.append(path)
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        if sent:
            late.append(path)
            time.sleep(0.25)

    def slow_read(worker, pair):
        reach(pair.truth.files[0])
        return read(worker, pair)

    def slow_count(paths, *limits):
        if not in_batches:
            return []
        reach(os.fsdecode(paths[0][0]))
        return count_leading(paths[:1], *limits)

    arguments = "score", *job, "--jobs", jobs, "--save", tmp_path / "run"
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    try:
        with monkeypatch.context() as patch, no_thread_left():
            patch.setattr(Worker, "read", slow_read)
            patch.setattr(png_pairs, "count_leading", slow_count)
            outcome = cli(*arguments)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert (outcome.exit_code, outcome.stdout, outcome.stderr) == (130, "", "Interrupted.\n")
    assert len(late) <= 4 * jobs
    assert os.listdir(tmp_path) == ["run.checkpoint"]
    resumed = cli(*arguments, "--resume", "--json")
    assert "kept from the earlier run: 0 " not in resumed.stderr
    assert json.loads(resumed.stdout) == expected
