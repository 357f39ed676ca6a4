"""Scores files, on this machine's cores or on a cluster."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from numbers import Integral, Real
from typing import Any, NamedTuple

from locsem._arguments import require
from locsem._errors import InputError
from locsem._files import StrPath, check_path
from locsem._threads import map_in_threads, thread_count
from locsem.evaluator import Evaluator
from locsem.formats.links import with_links_read
from locsem.jobs._checkpoints import Checkpoints
from locsem.jobs._cluster import map_on_cluster
from locsem.jobs._files import Files, check_flag, make_plan
from locsem.jobs._plan import Pair, Plan
from locsem.jobs._worker import Worker
from locsem.measures import check_early
from locsem.records import ImageId, Record, Settings, check_run_output

# Pairs in one task: enough to hide the cost of handing it over, and more for a cluster.
_THREAD_BATCH, _CLUSTER_BATCH = 32, 128


class Running(NamedTuple):
    """How the job is to be run; see `score_folders`."""

    jobs: int | None = None
    scheduler: Any = None
    shard: tuple[int, int] | None = None
    save: StrPath | None = None
    resume: bool = False
    checkpoint_every: float = 30.0
    progress: Callable[[int, int], object] | None = None

    def check(self, inputs: Sequence[object] = ()) -> None:
        """`inputs` are the paths that the job reads."""
        check_flag("resume", self.resume)
        thread_count(self.jobs)
        every, progress = self.checkpoint_every, self.progress
        require("checkpoint_every", every, isinstance(every, Real) and every >= 0, "a number of seconds")
        require("progress", progress, progress is None or callable(progress), "a function of (done, total)")
        if self.save is not None:
            check_path("save", self.save)
            check_run_output(self.save, inputs)
        elif self.resume:
            raise InputError("`resume=True` needs `save=FILE`, the run to carry on")


def score_folders(
    truth: StrPath, predictions: StrPath, classes: Any = None, predicted_classes: Any = None, **options: Any
) -> Evaluator:
    """Score files, as `locsem score` does. Its notes go to the logger "locsem" as warnings.

    Parameters
    ----------
    truth, predictions : path
        Each a folder of maps, one map or an annotation file.
    classes, predicted_classes : optional
        As for `Evaluator`. The predictions' default is a classes.tsv in their folder, else the truth's.
    **options
        Those of `Evaluator`, and the command's flags for reading and running, such as `missing`, `resize`,
        `jobs`, `save` and `resume`. `images` may be a list of names, `shard` is a pair such as `(1, 4)`,
        and `scheduler` may be a Dask client. `progress(done, total)` is called as images are done.

    Returns
    -------
    Evaluator

    Examples
    --------
    >>> import numpy as np
    >>> np.save("truth.npy", [[0, 1]])
    >>> np.save("prediction.npy", [[1, 1]])
    >>> locsem.jobs.score_folders("truth.npy", "prediction.npy", ["sky", "lion"]).result().miou.score
    0.25
    """
    check_path("truth", truth)
    check_path("predictions", predictions)
    files = Files(classes, predicted_classes, **_take(options, Files._fields))
    running = Running(**_take(options, Running._fields))
    running.check([truth, predictions, classes, predicted_classes, files.colours, files.images])
    if running.scheduler is not None:
        # Workers have working folders of their own.
        truth, predictions = os.path.abspath(truth), os.path.abspath(predictions)
    plan = make_plan(truth, predictions, files, Settings().changed(with_links_read(options)), running.jobs)
    for note in plan.notes:
        logging.getLogger("locsem").warning("%s", note)
    return run_plan(plan, running)


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def run_plan(plan: Plan, running: Running) -> Evaluator:
    """`running` has been checked."""
    check_early(plan.setup)
    left = _shard(plan.image_ids, running.shard)
    shard = running.shard and [int(number) for number in running.shard]
    checkpoints = None
    if running.save is not None:
        checkpoints = Checkpoints(running.save, running.checkpoint_every, plan.job_digest(shard))
        if running.resume:
            checkpoints.check_part(left, shard, plan.unlisted)
    digest = plan.predictions_digest(running.jobs) if shard and shard[1] > 1 else None
    worker = Worker(plan, plan.origin(shard=shard, predictions_digest=digest))
    evaluator = Evaluator.from_records(plan.setup, {})
    if checkpoints and running.resume:
        wanted = set(left)

        def is_current(key: ImageId, record: Record) -> bool:
            return key in wanted and record.stamp == worker.stamp(plan.pair(str(key)))

        earlier = checkpoints.earlier(plan.setup, is_current)
        evaluator.store([(key, worker.reuse(record)) for key, record in earlier.items()])
        plan.notes.append(f"Images kept from the earlier run: {len(evaluator)} of {len(left)}")
        left = [key for key in left if key not in evaluator]
    try:
        _score(plan, left, worker, evaluator, running, checkpoints)
    except BaseException as error:
        if checkpoints:
            with suppress(InputError):
                checkpoints.on_failure(evaluator, in_a_hurry=not isinstance(error, Exception))
        raise
    if checkpoints:
        checkpoints.finish(evaluator)
    return evaluator


def _score(
    plan: Plan,
    left: list[str],
    worker: Worker,
    evaluator: Evaluator,
    running: Running,
    checkpoints: Checkpoints | None,
) -> None:
    def batches(size: int) -> Iterator[list[Pair]]:
        for start in range(0, len(left), size):
            yield [plan.pair(key) for key in left[start : start + size]]

    total, threads = len(evaluator) + len(left), thread_count(running.jobs)
    if running.scheduler is None:
        size = min(_THREAD_BATCH, len(left) // (8 * threads) + 1)
        results = map_in_threads(worker, batches(size), threads, on_stop=worker.stop)
    else:
        results = map_on_cluster(worker, batches(min(_CLUSTER_BATCH, len(left) // 64 + 1)), running.scheduler)
    with closing(results):
        for records in results:
            evaluator.store(records)
            if checkpoints:
                checkpoints.now_and_then(evaluator)
            if running.progress:
                running.progress(len(evaluator), total)


def _shard(image_ids: list[str], shard: tuple[int, int] | None) -> list[str]:
    if shard is None:
        return image_ids
    is_pair = isinstance(shard, tuple | list) and [isinstance(n, Integral) for n in shard] == [True, True]
    require("shard", shard, is_pair and 1 <= shard[0] <= shard[1], "K of N, with K from 1 to N")
    return image_ids[shard[0] - 1 :: shard[1]]
