"""Tells one system's predictions from another's, wherever and whenever they were written."""

import zlib
from contextlib import closing

from locsem._errors import InputError
from locsem._threads import map_in_threads
from locsem.formats.annotations import stamp_of
from locsem.jobs._listing import Found
from locsem.jobs._plan import Plan

_BATCH, _CHUNK_BYTES = 256, 1 << 16


def predictions_digest(plan: Plan, jobs: int | None) -> str:
    """Covers every image of the job, since two systems may differ on any one. No map is decoded."""

    def of_batch(start: int) -> str:
        return stamp_of([_content(plan, image_id) for image_id in image_ids[start : start + _BATCH]])

    image_ids = plan.image_ids
    with closing(map_in_threads(of_batch, range(0, len(image_ids), _BATCH), jobs)) as parts:
        return stamp_of(*parts)


def _content(plan: Plan, image_id: str) -> object:
    try:
        item = plan.prediction(image_id)
        if isinstance(item, Found):
            return [_checksum(path) for path in (item.path, item.labels) if path]
        return item and item.stamp
    except (InputError, OSError):
        # The shard that has this image will say what is wrong with it.
        return None


def _checksum(path: str) -> int:
    checksum = 1
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
