"""Keeps a job's work safe from being killed.

A checkpoint has a file of its own, so that a saved run is never replaced by part of one. It says whose it is,
and a job that finds another's there writes beside it.
"""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from locsem._archive import header_start
from locsem._errors import InputError
from locsem._files import StrPath, is_stream, remove_drafts
from locsem.evaluator import Evaluator
from locsem.records import ImageId, Record, Setup, read_run, shards_of, write_run

SUFFIX = ".checkpoint"

# Checkpoints take at most about one part in this many of a job's time.
_PATIENCE = 20
# A run of this many images is written within the second that Ctrl-C may take.
_QUICK_IMAGES = 20_000


class Checkpoints:
    """`job` is a digest that tells this job from others that save to `path`."""

    def __init__(self, path: StrPath, seconds: float, job: str) -> None:
        self._path, self._seconds, self._job = Path(path), seconds, job
        self._partial = Path(os.fspath(path) + SUFFIX)
        if len(os.fsencode(self._partial.name)) > 255:
            self._partial = self._path.with_name(job + SUFFIX)
        self._beside = self._path.with_name(f"{self._path.name[:48]}.{job[:12]}{SUFFIX}")
        self._is_wanted = not is_stream(path)
        self._taken_over: str | None = None
        self._due = time.monotonic() + seconds

    def check_part(self, image_ids: Sequence[str], shard: list[int] | None, unlisted: set[str]) -> None:
        """Resuming drops the images that are not the job's, which must not cut down a finished run."""
        if not (shard or unlisted) or not _has_content(self._path):
            return
        records = read_run(self._path)[1]
        shards, is_larger = shards_of(records.values()), len(records) > len(image_ids)
        is_other_shard = shard and any(other != shard for other in shards)
        if is_other_shard and (is_larger or (any(shards) and records.keys() - set(image_ids))):
            part = "shard"
        elif is_larger and not unlisted.isdisjoint(records):
            part = "list"
        else:
            return
        raise InputError(
            f"{self._path}: is a finished run of {len(records)} images, which this {part} "
            f"would replace with its {len(image_ids)}; give each {part} a `save` file of its own"
        )

    def earlier(self, setup: Setup, is_current: Callable[[ImageId, Record], bool]) -> dict[ImageId, Record]:
        """The records that need not be made again."""
        own = [path for path in (self._partial, self._beside) if self._is_own(path)]
        kept: dict[ImageId, Record] = {}
        for path in filter(_has_content, own or (self._partial, self._path)):
            saved, records = read_run(path)
            is_anothers = not own and path == self._partial
            if difference := saved._replace(settings=setup.settings).difference(setup):
                if is_anothers:
                    continue
                raise InputError(
                    f"{path}: cannot be resumed with other tables: {difference}; leave out `resume`"
                )
            current = {key: record for key, record in records.items() if is_current(key, record)}
            # It is of this job under an earlier name, as after a folder was renamed.
            if is_anothers and len(current) == len(records):
                self._taken_over = header_start(path)
            kept |= {key: one for key, one in current.items() if not setup.would_differ(one, saved.settings)}
        return kept

    def now_and_then(self, evaluator: Evaluator) -> None:
        start = time.monotonic()
        if start >= self._due:
            self._write(evaluator)
            end = time.monotonic()
            self._due = end + (self._seconds and max(self._seconds, _PATIENCE * (end - start)))

    def on_failure(self, evaluator: Evaluator, *, in_a_hurry: bool) -> None:
        if len(evaluator) and not (in_a_hurry and len(evaluator) > _QUICK_IMAGES):
            self._write(evaluator)

    def finish(self, evaluator: Evaluator) -> None:
        evaluator.save(self._path)
        for path in filter(self._is_own, (self._partial, self._beside)):
            path.unlink(missing_ok=True)
        for path in (self._path, self._partial, self._beside) if self._is_wanted else ():
            remove_drafts(path)

    def _write(self, evaluator: Evaluator) -> None:
        if self._is_wanted:
            is_free = not os.path.lexists(self._partial) or self._is_own(self._partial)
            path = self._partial if is_free else self._beside
            write_run(path, evaluator.setup, evaluator.records(), job=self._job)

    def _is_own(self, path: Path) -> bool:
        start = header_start(path) if _has_content(path) else ""
        return self._job in start or start == self._taken_over


def _has_content(path: Path) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0
