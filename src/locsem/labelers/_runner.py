"""Where a long job runs, whom it tells of its progress, and how it resumes."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from locsem._threads import map_in_threads
from locsem.mil import one_blas_thread
from locsem.vision import Arrays, Cache

Item = TypeVar("Item")
Output = TypeVar("Output")
Report = Callable[[int, int], None]
Progress = Callable[[str], AbstractContextManager[Report]]

CHECKPOINT_SECONDS = 5.0


def silent(description: str) -> AbstractContextManager[Report]:
    return nullcontext(lambda done, total: None)


@dataclass
class Checkpoints:
    """Parts of one fit, under a key that covers its data and settings."""

    cache: Cache
    key: Sequence[object]
    used: set[str] = field(default_factory=set)
    resumed: bool = False

    def load(self, part: str) -> Arrays | None:
        self.used.add(part)
        arrays = self.cache.get(("checkpoints", *self.key, part))
        self.resumed |= arrays is not None
        return arrays

    def save(self, part: str, arrays: Arrays) -> None:
        self.cache.put(("checkpoints", *self.key, part), arrays)

    def clear(self) -> None:
        for part in self.used:
            self.cache.discard(("checkpoints", *self.key, part))


@dataclass(frozen=True)
class Runner:
    """Runs the parts of a job on threads or a cluster."""

    jobs: int | None = None
    scheduler: Any = None
    progress: Progress = silent
    checkpoints: Checkpoints | None = None

    def map(
        self, description: str, function: Callable[[Item], Output], items: Iterable[Item], total: int
    ) -> Generator[Output, None, None]:
        """Results in any order, from the threads or the cluster. Consume it inside `contextlib.closing`."""
        if self.scheduler is None:
            results = map_in_threads(function, items, self.jobs)
        else:
            from locsem.jobs import map_on_cluster

            results = map_on_cluster(function, items, self.scheduler)
        with self.progress(description) as report, one_blas_thread(), closing(results):
            report(0, total)
            for done, result in enumerate(results, 1):
                report(done, total)
                yield result

    def each_word(
        self,
        count: int,
        prepare: Callable[[int], Item],
        learn: Callable[[Item], Arrays],
        stage: str = "Words",
    ) -> list[Arrays]:
        """`learn(prepare(word))` for each word that no earlier run finished. Workers run only `learn`."""
        learned = {word: arrays for word in range(count) if (arrays := self._load(f"{stage} {word}"))}
        tasks = ((word, learn, prepare(word)) for word in range(count) if word not in learned)
        with closing(self.map(stage, _learn_word, tasks, count - len(learned))) as results:
            for word, arrays in results:
                learned[word] = arrays
                if self.checkpoints:
                    self.checkpoints.save(f"{stage} {word}", arrays)
        return [learned[word] for word in range(count)]

    def iterate(
        self, steps: int, start: Callable[[], Arrays], step: Callable[[Arrays, int], Arrays]
    ) -> Arrays:
        """A step must depend on its state and number alone, so that a resumed run ends as an unbroken one."""
        saved = self._load("steps")
        state = dict(saved or start())
        saved_at = time.monotonic()
        with self.progress("Training") as report:
            for number in range(int(state.pop("done", 0)), steps):
                report(number, steps)
                state = dict(step(state, number))
                if self.checkpoints and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    self.checkpoints.save("steps", state | {"done": np.array(number + 1)})
                    saved_at = time.monotonic()
        return state

    def _load(self, part: str) -> Arrays | None:
        return self.checkpoints.load(part) if self.checkpoints else None


def _learn_word(task: tuple[int, Callable[[Any], Arrays], Any]) -> tuple[int, Arrays]:
    word, learn, item = task
    with one_blas_thread():
        return word, learn(item)
