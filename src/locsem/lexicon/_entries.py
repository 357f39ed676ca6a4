"""Checks the ids and labels that a user writes in Python, and gives them one shape."""

import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError, some
from locsem.lexicon._labels import check_label, spelling_of
from locsem.lexicon._wordnet import WordNet


class Entry(NamedTuple):
    """What a table says of one id."""

    labels: tuple[str, ...]
    weights: tuple[float, ...] | None = None
    name: str | None = None

    def normalised(self) -> "Entry":
        return Entry(tuple(map(spelling_of, self.labels)), self.weights, self.name and spelling_of(self.name))

    @property
    def title(self) -> str:
        return self.name or " | ".join(self.labels)


def as_id(value: Any, fix: str = "give one") -> int:
    """Ids may be written as text, since JSON has no other keys."""
    if type(value) is int and not value >> 63:
        return value
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    try:
        number = int(value) if is_whole or isinstance(value, str | np.bool_) else operator.index(value)
    except (TypeError, ValueError):
        raise InputError(f"the id {value!r} is not a whole number; {fix}") from None
    if not -(2**63) <= number < 2**64:
        raise InputError(f"the id {number} does not fit in 64 bits; renumber the ids")
    return int(number)


def as_items(values: Any) -> list[Any]:
    """Several values, one or None, as a list. Those of an array or a tensor become Python's own."""
    values = values.tolist() if hasattr(values, "tolist") else values
    if values is None:
        return []
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def as_ids(values: Any, what: str = "ignore") -> frozenset[int]:
    items = as_items(values)
    ids = frozenset(as_id(item, f"{what} takes the ids of the map") for item in items)
    # A flag for each id would pass for the ids 0 and 1. Ignored ids often come joined from several lists.
    if (
        any(isinstance(item, bool | np.bool_) for item in items)
        or (isinstance(values, Mapping) and not all(values.values()))
        or (what != "ignore" and len(items) > 2 and ids <= {0, 1})
    ):
        raise InputError(f"{what} is {values!r:.80}, which holds flags; give the ids that it applies to")
    return ids


def check_ordered(values: Any, what: str) -> None:
    if isinstance(values, set | frozenset | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{what} is {values!r:.80}; give a list, since the order matters")


def by_id(values: Any, what: str) -> dict[int, Any]:
    """A mapping from ids, or a sequence that starts at id 0, in the order of the ids."""
    if hasattr(values, "items"):
        fix = f"the keys of {what} are ids"
        found = {as_id(key, fix): value for key, value in values.items()}
        if len(found) < len(values):
            raise InputError(f"{what} has an id both as a number and as text; give each id once")
        return dict(sorted(found.items()))
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        hint = "; Classes.load reads a file or preset" if isinstance(values, str) else ""
        raise InputError(
            f"{what} is {values!r}; give a mapping from ids, or a list that starts at id 0{hint}"
        )
    return dict(enumerate(values))


def make_entry(value: Any, name: str | None, wordnet: WordNet) -> Entry:
    weights = None
    if type(value) is str:
        labels = tuple(map(str.strip, value.split("|")))
    elif isinstance(value, Mapping):
        labels = tuple(label_text(word, wordnet) for word in value)
        weights = tuple(as_number(weight, f"the weight of {word!r}") for word, weight in value.items())
        if len(set(labels)) < len(labels):
            raise InputError(f"a word is weighted twice among {some(labels)}; give each word once")
        if any(weight < 0 for weight in weights):
            raise InputError(f"the weight {min(weights)} is negative; give probabilities, not logits")
    else:
        if isinstance(value, set | frozenset):
            value = sorted(value, key=str)
        items = as_items(value) if isinstance(value, list | tuple | np.ndarray) else [value]
        labels = tuple(part.strip() for item in items for part in label_text(item, wordnet).split("|"))
    for label in labels:
        check_label(label, wordnet)
    if name is not None and not isinstance(name, str):
        raise InputError(f"the name {name!r} is not text")
    return Entry(labels, weights, (name or "").strip() or None)


def label_text(label: Any, wordnet: WordNet) -> str:
    if isinstance(label, str):
        return str(label).strip()
    if not all(hasattr(label, method) for method in ("offset", "name", "pos")):
        raise InputError(f"the label {label!r} is not text; write a word such as 'sky'")
    concept = wordnet.at_offset(label.offset())
    if label.pos() != "n" or concept is None or wordnet.name(concept) != label.name():
        raise InputError(f"{label!r} is no noun of WordNet {wordnet.version}; pass its version as wordnet=")
    return wordnet.name(concept)


def as_number(value: Any, what: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{what} is {value!r}; give a finite number")
    return number
