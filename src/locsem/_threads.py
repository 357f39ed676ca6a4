"""A thread pool that lives for one call, so that locsem is safe beside torch and across forks."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from numbers import Integral
from typing import TYPE_CHECKING, TypeVar

from locsem._errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Output = TypeVar("Output")

MAX_JOBS = 1024


def thread_count(jobs: int | None) -> int:
    """`jobs`, or for None and -1 the number of cores that this process may use."""
    if jobs is None or (isinstance(jobs, Integral) and jobs == -1):
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(jobs, Integral) or not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs is {jobs!r}; give a whole number from 1 to {MAX_JOBS}, or leave it out")
    return int(jobs)


def map_in_threads(
    function: Callable[[Item], Output],
    items: Iterable[Item],
    jobs: int | None,
    *,
    on_stop: Callable[[], None] | None = None,
) -> Generator[Output, None, None]:
    """Yield `function(item)` in the items' order, with few results waiting at a time.

    Consume it inside `contextlib.closing`: closing drops the queued calls and waits for the running ones,
    which `on_stop` can tell to hurry.
    """
    threads = thread_count(jobs)
    if threads == 1:
        yield from map(function, items)
        return
    # It loads `logging`, which a first score need not wait for.
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, thread_name_prefix="locsem")
    pending: deque[Future[Output]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * threads:
                yield _awaited(pending.popleft())
        while pending:
            yield _awaited(pending.popleft())
    finally:
        if on_stop:
            on_stop()
        pool.shutdown(cancel_futures=True)


def _awaited(future: "Future[Output]") -> Output:
    from concurrent.futures import wait

    # An endless wait would sleep through a Ctrl-C that came just before it, or to another thread.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
