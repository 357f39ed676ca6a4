"""Runs calls on a Dask cluster."""

import logging
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from itertools import islice
from typing import Any, Generic, TypeVar
from uuid import uuid4

from locsem._errors import InputError
from locsem._extras import need
from locsem._version import __version__

Item = TypeVar("Item")
Output = TypeVar("Output")

_LEAST_IN_FLIGHT = 64


class _Sealed(Generic[Item]):
    """Dask searches lists and tuples for tasks and for the names of tasks, but leaves this alone."""

    def __init__(self, value: Item) -> None:
        self.value = value


def map_on_cluster(
    function: Callable[[Item], Output], items: Iterable[Item], scheduler: Any
) -> Generator[Output, None, None]:
    """Yield `function(item)` in any order. `scheduler` is an address, or a client or cluster, left open.

    Consume it inside `contextlib.closing`: closing cancels the calls that are left.
    """
    need("distributed", "dask", "a cluster")
    from distributed import KilledWorker
    from distributed.comm.core import CommClosedError

    with _connected(scheduler) as client:
        address = client.scheduler.address
        try:
            with closing(_map(client, function, items)) as outputs:
                yield from outputs
        except KilledWorker as error:
            raise InputError(
                f"{address}: workers died again and again on one task, last {error.last_worker.address}; "
                "see their logs, and check their memory limit and that they have locsem"
            ) from error
        except Exception as error:
            # A client without its scheduler fails in many ways, by the call that meets it first.
            is_lost = client.status != "running" or isinstance(error, CancelledError | CommClosedError)
            if isinstance(error, InputError) or not is_lost:
                raise
            raise InputError(
                f"{address}: the scheduler went away or dropped the job; run it again, with `resume=True` "
                "if it was being saved"
            ) from error


def _connected(scheduler: Any) -> AbstractContextManager[Any]:
    from distributed import Client

    if isinstance(scheduler, Client):
        if scheduler.asynchronous or scheduler.status != "running":
            state = "asynchronous" if scheduler.asynchronous else scheduler.status
            raise InputError(f"the Dask client is {state}; give a running, synchronous one, or an address")
        return nullcontext(scheduler)
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"scheduler is {scheduler!r:.80}; give an address, as tcp://HOST:8786, or a client")
    try:
        return Client(scheduler.strip() if scheduler is address else scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: no Dask scheduler answers there ({error}); give the address that it printed"
        ) from error


def _map(
    client: Any, function: Callable[[Item], Output], items: Iterable[Item]
) -> Generator[Output, None, None]:
    from distributed import as_completed

    if not (threads := _threads(client)):
        logging.getLogger("locsem").warning("%s has no workers yet; waiting", client.scheduler.address)
    # As a task, and not as scattered data, the function is sent once yet outlives a worker's death.
    shared = client.submit(_same, _Sealed(function), key=_key())
    waiting = iter(items)
    running: set[Any] = set()
    finished = as_completed(loop=client.loop)

    def fill() -> None:
        for item in islice(waiting, max(0, max(_LEAST_IN_FLIGHT, 4 * threads) - len(running))):
            future = client.submit(_call, shared, _Sealed(item), __version__, key=_key())
            running.add(future)
            finished.add(future)

    try:
        fill()
        for done, future in enumerate(finished, 1):
            output = future.result().value
            running.discard(future)
            # Workers come and go.
            if done % _LEAST_IN_FLIGHT == 0:
                threads = _threads(client)
            fill()
            yield output
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel([shared, *running])


def _threads(client: Any) -> int:
    return sum(client.nthreads().values())


def _key() -> str:
    """What comes before the dash is the name on Dask's dashboard."""
    return f"locsem-{uuid4().hex}"


def _same(function: _Sealed[Item]) -> _Sealed[Item]:
    return function


def _call(function: _Sealed[Callable[[Item], Output]], item: _Sealed[Item], version: str) -> _Sealed[Output]:
    from distributed import get_worker

    worker = get_worker().address
    if version != __version__:
        raise InputError(f"the worker {worker} has locsem {__version__}, not {version}; install the same one")
    try:
        return _Sealed(function.value(item.value))
    except InputError as error:
        raise InputError(f"{error} (on the worker {worker})") from None
