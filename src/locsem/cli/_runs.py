"""Opens a saved run as the flags ask."""

from functools import cache
from typing import Any

from locsem._errors import InputError
from locsem.evaluator import Evaluator
from locsem.jobs import given_table
from locsem.lexicon import Classes, with_ignored
from locsem.records import ImageId, Record, read_run

TABLE_FLAGS = (
    "classes",
    "ignore",
    "id_column",
    "predicted_classes",
    "predicted_ignore",
    "predicted_id_column",
)


def open_run(path: str, flags: dict[str, Any], options: dict[str, Any]) -> Evaluator:
    """`flags` has those of `TABLE_FLAGS`. A table that is given replaces the run's, with its ignored ids."""
    saved, records = read_run(path)
    tables: list[Classes | None] = []
    for side, prefix, stored in (
        ("truth", "", saved.classes),
        ("prediction", "predicted_", saved.predicted_classes),
    ):
        table = given_table(flags[f"{prefix}classes"], flags[f"{prefix}id_column"], saved.wordnet)
        # The truth's table also reads predictions that have none.
        follows = side == "truth" and saved.predicted_classes is None and not flags["predicted_classes"]
        if table is not None and not _uses_table(records, (side, "prediction") if follows else (side,)):
            raise InputError(
                f"{path}: each image has labels of its own, so --{prefix.replace('_', '-')}classes would "
                "change nothing; leave it out, or change the labels and score the maps again"
            )
        table = stored if table is None else table
        if ignore := flags[f"{prefix}ignore"]:
            records = _ignoring(path, records, side, ignore)
            table = next(
                (with_ignored(found, ignore) for found in (table, *tables) if found is not None), None
            )
        tables.append(table)
    return Evaluator.reopened(path, saved, records, tables[0], tables[1], options)


def _uses_table(records: dict[ImageId, Record], sides: tuple[str, ...]) -> bool:
    return not records or any(getattr(r, side).table is None for r in records.values() for side in sides)


def _ignoring(
    path: str, records: dict[ImageId, Record], side: str, ids: tuple[int, ...]
) -> dict[ImageId, Record]:
    """The records, with these ids ignored in the tables that their maps have of their own."""
    narrowed = cache(lambda table: with_ignored(table, ids))
    changed = {}
    for image_id, record in records.items():
        legend = getattr(record, side)
        if legend.weights is not None:
            raise InputError(
                f"{path}: image {image_id!r} has weights over words, so ignoring an id needs the maps again"
            )
        if legend.table is not None:
            changed[image_id] = record._replace(**{side: legend._replace(table=narrowed(legend.table))})
    return records | changed
