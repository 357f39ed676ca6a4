"""A label map together with what its ids mean."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.lexicon import (
    VOID_IDS,
    Classes,
    Kind,
    WordNet,
    as_id,
    as_ids,
    as_items,
    as_number,
    by_id,
    check_ordered,
    fitting,
    label_text,
    parse_label,
    siblings,
)
from locsem.records._pixels import as_array
from locsem.records._record import PLAIN, UNCOVERED, Legend


class Segmentation:
    """One image's map, for when the evaluator's table does not say all there is to say.

    Parameters
    ----------
    ids : array
        The map.
    labels : Classes, what `Classes` takes, or array, optional
        This image's own table. With `words`, weights: a row for each id and a column for each word.
    ignore, crowd : iterable of int
        Ids of the map.
    confidence, categories : mapping or sequence, optional
        For each id of the map, a number for `Result.curve`, and the table's id, as panoptic maps need.
    words : sequence of str, optional
        What the columns of the weights stand for.

    Examples
    --------
    >>> evaluator = locsem.Evaluator(["sky", "cow"])
    >>> evaluator.add("a", [[0, 1]], locsem.Segmentation([[7, 8]], {7: "sky", 8: "horse"}))
    >>> evaluator.result().frequency.score
    0.5
    """

    __module__ = "locsem"
    __slots__ = ("categories", "confidence", "crowd", "ids", "ignore", "labels", "words")

    def __init__(
        self,
        ids: Any,
        labels: Any = None,
        *,
        ignore: Iterable[int] = (),
        crowd: Iterable[int] = (),
        confidence: Mapping[Any, float] | Sequence[float] | None = None,
        categories: Mapping[Any, int] | Sequence[int] | None = None,
        words: Iterable[Any] | None = None,
    ) -> None:
        self.ids = ids
        # One dictionary is often filled again for the next image before this one is added.
        self.labels = labels.copy() if isinstance(labels, dict | list) else labels
        self.ignore, self.crowd = as_ids(ignore), as_ids(crowd, "crowd")
        self.confidence = None if confidence is None else by_id(confidence, "confidence")
        self.categories = None if categories is None else by_id(categories, "categories")
        if words is not None:
            check_ordered(words, "words")
        self.words = None if words is None else tuple(as_items(words))


def make_legend(
    given: Segmentation, ids: tuple[int, ...], shared: Classes | None, wordnet: WordNet
) -> Legend:
    """`ids` are those in the map, and `shared` is the data set's table."""
    crowd = tuple(place for place, key in enumerate(ids) if key in given.crowd)
    confidence = _confidences(given, ids)
    if given.words is not None:
        return _weighted(given, given.words, ids, wordnet)._replace(crowd=crowd, confidence=confidence)
    table = _own_table(given, wordnet)
    if table == shared:
        table = None
    ignored = given.ignore if table is None or given.categories is not None else given.ignore - table.ignore
    keys = tuple(None if key in ignored else _category(given, key) for key in ids)
    check_keys(keys, shared if table is None else table)
    legend = Legend(table, None if keys == ids else keys, crowd, confidence)
    return PLAIN if legend == PLAIN else legend


def check_keys(keys: Sequence[int | None], table: Classes | None) -> None:
    if table is not None and table.known_ids.issuperset(keys):
        return
    held = {key for key in keys if key is not None} - {UNCOVERED}
    unknown = sorted(held if table is None else held - table.known_ids)
    if not unknown:
        return
    if table is None:
        raise InputError("has no table; give the Evaluator classes, or this map a Segmentation with labels")
    fix = (
        "add it to the table, or ignore it" if len(unknown) == 1 else "add them to the table, or ignore them"
    )
    if presets := fitting(siblings(table), held):
        fix += f". If the map is numbered as {' or '.join(presets)}, give that preset as its table"
    elif len(table.entries.keys() - {0}) == 1 and unknown[0] > 0 and len(unknown) + (unknown[0] > 2) > 1:
        fix += ". Files of masks that were resized smoothly or went through JPEG are read with `binary=True`"
    elif len(table) > 2:
        lowest, highest = min(table.entries), max(table.entries)
        if unknown in ([lowest - 1], [highest + 1]):
            fix += f". The table's ids run from {lowest} to {highest}: are the map's shifted by one?"
    raise InputError(f"has the id{'s' * (len(unknown) > 1)} {some(unknown)} with no label; {fix}")


def _own_table(given: Segmentation, wordnet: WordNet) -> Classes | None:
    labels = given.labels
    if labels is None:
        return None
    if isinstance(labels, Classes):
        check_wordnet(labels, wordnet)
        return labels
    try:
        return Classes(labels, ignore=given.ignore if given.categories is None else (), wordnet=wordnet)
    except InputError as error:
        hint = " (an array of weights needs words=)" if getattr(labels, "ndim", 0) == 2 else ""
        raise InputError(f"has a bad table{hint}: {error}") from None


def check_wordnet(table: Classes, wordnet: WordNet) -> None:
    if table.wordnet.version != wordnet.version:
        raise InputError(
            f"has a table for WordNet {table.wordnet.version}, but the evaluator uses {wordnet.version}; "
            "give both the same wordnet="
        )


def _category(given: Segmentation, key: int) -> int | None:
    if given.categories is None:
        return key
    if key in given.categories:
        try:
            return as_id(given.categories[key], "give the id that the class has in the table")
        except InputError as error:
            raise InputError(f"has a bad category for id {key}: {error}") from None
    if key in VOID_IDS:
        return None
    raise InputError(f"has the id {key} with no category; add it to categories, or ignore it")


def _confidences(given: Segmentation, ids: tuple[int, ...]) -> tuple[float | None, ...] | None:
    known = given.confidence
    if not known:
        return None
    return tuple(
        as_number(known[key], f"has a confidence for id {key} that") if key in known else None for key in ids
    )


def _weighted(given: Segmentation, words: tuple[Any, ...], ids: tuple[int, ...], wordnet: WordNet) -> Legend:
    if given.labels is None or isinstance(given.labels, Mapping | Classes):
        raise InputError("has words but no array of weights; give one with a row for each id, or drop words=")
    weights = as_array(given.labels, "has an array of weights that")
    if weights.ndim != 2 or weights.shape[1] != len(words) or weights.dtype.kind not in "fiub" or not words:
        raise InputError(
            f"has weights of shape {weights.shape} and dtype {weights.dtype} for {len(words)} words; "
            "give numbers with a row for each id and a column for each word"
        )
    try:
        table, dropped = _word_table(words, wordnet)
    except (InputError, TypeError) as error:
        raise InputError(f"has bad words: {error}") from None
    rows = np.zeros((len(ids), len(words)), np.float32 if weights.dtype == np.float32 else np.float64)
    for place, key in enumerate(ids):
        row = None if key in given.ignore else _category(given, key)
        if row is not None and 0 <= row < len(weights):
            rows[place] = weights[row]
        elif row is not None and row not in VOID_IDS:
            raise InputError(
                f"has the id {key}, but its weights have {len(weights)} rows; give each id a row"
            )
    if not np.isfinite(rows).all() or rows.min() < 0:
        wrong = rows[~np.isfinite(rows) | (rows < 0)][0]
        raise InputError(f"has the weight {wrong}; give finite probabilities, not logits")
    rows[:, dropped] = 0
    keys = tuple(int(row.argmax()) if row.any() else None for row in rows)
    return Legend(table, keys, weights=rows)


@lru_cache(maxsize=4)
def _word_table(words: tuple[Any, ...], wordnet: WordNet) -> tuple[Classes, NDArray[np.bool_]]:
    texts = [label_text(word, wordnet) for word in words]
    table = Classes([{text: 1} for text in texts], wordnet=wordnet)
    return table, np.array([parse_label(text, wordnet).kind is Kind.DROPPED for text in texts])
