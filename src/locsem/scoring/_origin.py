"""What a run knows of the folder job that made it."""

import json
from collections.abc import Iterator, Sequence

from locsem.scoring._record import Record


def missing_images(records: Sequence[Record]) -> Iterator[str]:
    expected = _most(records, "images")
    if len(records) < expected:
        yield f"This run has {len(records)} of its job's {expected} images. Merge all shards, or resume it."


def skipped_images(records: Sequence[Record]) -> int:
    return _most(records, "skipped")


def _most(records: Sequence[Record], key: str) -> int:
    origins = {record.origin for record in records}
    return max((json.loads(origin).get(key, 0) for origin in origins if origin), default=0)
