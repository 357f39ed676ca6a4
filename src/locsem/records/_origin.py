"""What a run knows of the folder jobs that made it. docs/runs.md lists the keys of an origin."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from locsem.records._record import Record

SIDES = ("truth", "predictions")


class Job(NamedTuple):
    """All shards of a job have the same. Format version 1 has no digests."""

    images: int
    skipped: int
    images_digest: str | None
    truth_digest: str | None  # of the ids before any was skipped


def jobs_of(origin: str) -> list[Job]:
    """The job that scored an image, and then any that were merged in and had it too."""
    stored = json.loads(origin)
    rows = [[stored.get(name) for name in Job._fields], *stored.get("also", ())]
    return [Job(int(a or 0), int(b or 0), c and str(c), d and str(d)) for a, b, c, d in rows]


@lru_cache(maxsize=256)
def joined(origin: str | None, other: str) -> str:
    """The origin of an image that two runs have, so that it counts towards the job of each."""
    if origin is None:
        return other
    known = jobs_of(origin)
    added = [job for job in jobs_of(other) if job not in known]
    return json.dumps(json.loads(origin) | {"also": known[1:] + added}) if added else origin


def missing_images(records: Sequence[Record]) -> Iterator[str]:
    for job, held in _held(records).items():
        if held < job.images:
            yield f"This run has {held} of its job's {job.images} images. Merge all shards, or resume it."


def skipped_images(records: Sequence[Record]) -> int:
    """Those that `--missing skip` left out, unless another job over the same truth scored them."""
    held, origins = _held(records), _counted(records)
    skipped = 0
    for digest, listed in {(job.truth_digest, job.images + job.skipped) for job in held if job.skipped}:
        jobs = {job for job in held if job.truth_digest == digest}
        scored = sum(count for origin, count in origins.items() if jobs.intersection(jobs_of(origin)))
        to_come = sum(max(0, job.images - held[job]) for job in jobs)
        skipped += max(0, listed - scored - to_come)
    return skipped


def _counted(records: Sequence[Record]) -> Counter[str]:
    return Counter(record.origin for record in records if record.origin)


def _held(records: Sequence[Record]) -> dict[Job, int]:
    """How many images of each job the run has. Without a digest, an image may be of any job."""
    origins = [(jobs_of(origin), count) for origin, count in _counted(records).items()]
    return {
        job: sum(count for jobs, count in origins if job in jobs or not jobs[0].images_digest)
        if job.images_digest
        else len(records)
        for job in dict.fromkeys(job for jobs, _ in origins for job in jobs)
    }


def shards_of(records: Iterable[Record]) -> list[Any]:
    """`[K, N]` for each origin, or None where it is a whole job or does not say."""
    return [json.loads(origin or "{}").get("shard") for origin in {record.origin for record in records}]


def other_system(ours: Iterable[str | None], theirs: Iterable[str | None]) -> str | None:
    """Says so if these origins are shards over the same images, made from different predictions."""
    for (job, digest, path), (other, other_digest, other_path) in product(_systems(ours), _systems(theirs)):
        # One system may lack a few predictions. Two jobs that skip each other's images are separate.
        share_images = job.images_digest == other.images_digest or (
            job.truth_digest == other.truth_digest and job.images > other.skipped
        )
        if share_images and digest != other_digest:
            return (
                f"the predictions in {path} and in {other_path} differ; merge the shards of one system or, "
                "if its files changed between shards, run each shard again with `locsem score --resume`"
            )
    return None


def _systems(origins: Iterable[str | None]) -> set[tuple[Job, str, str]]:
    return {system for origin in origins if origin and (system := _system(origin))}


@lru_cache(maxsize=4096)
def _system(origin: str) -> tuple[Job, str, str] | None:
    stored = json.loads(origin)
    digest = stored.get("predictions_digest")
    return (jobs_of(origin)[0], str(digest), stored["predictions"]["path"]) if digest else None


def folder_names(records: Sequence[Record]) -> list[str]:
    """What the truth and the predictions are called, if anything. Not whole paths: reports get passed on."""
    stored = json.loads(next((record.origin for record in records if record.origin), "{}"))
    paths = ((stored.get(side) or {}).get("path", "") for side in SIDES)
    return list(stored.get("names") or map(os.path.basename, paths))


def source_paths(records: Sequence[Record]) -> list[str]:
    sides = (json.loads(origin).get(side) or {} for origin in _counted(records) for side in SIDES)
    return [side[key] for side in sides for key in ("path", "masks") if side.get(key)]
