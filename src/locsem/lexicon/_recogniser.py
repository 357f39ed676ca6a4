"""Tells that a list of names is a benchmark's, by most of the names and their order."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from locsem.lexicon._classes import Classes
from locsem.lexicon._entries import Entry
from locsem.lexicon._labels import Kind, parse_label
from locsem.lexicon._presets import PRESETS, Preset
from locsem.lexicon._wordnet import BUNDLED_VERSION, WordNet

_SHARE = 0.75  # of the table's names, and of the preset's
_SIZES = range(14, 2000)  # no list of another length can be a preset's
_PLACEHOLDERS = frozenset({"invalidclassid", "na"})  # at the ids that a benchmark leaves unused
_QUALIFIER = re.compile(r"-(?:other|merged|stuff)\b")


class Match(NamedTuple):
    preset: Preset
    keys: dict[int, int]  # the preset's id for each of the table's that stands for its class
    agreed: frozenset[int]  # the table's ids that also call the class as the preset does
    unused: frozenset[int]

    @property
    def has_same_ids(self) -> bool:
        return all(ours == theirs for ours, theirs in self.keys.items())

    @property
    def entries(self) -> dict[int, Entry]:
        """The benchmark's class for each of the table's ids."""
        return {ours: self.preset.classes.entries[theirs] for ours, theirs in self.keys.items()}


@lru_cache(maxsize=16)
def recognise(table: Classes | None, *, in_part: bool = False) -> Match | None:
    """`in_part` also takes some of a benchmark's classes, if each has its id and its name."""
    if table is None or table.wordnet.version != BUNDLED_VERSION or table.first_weighted_id is not None:
        return None
    if len(table) not in range(1 if in_part else _SIZES.start, _SIZES.stop):
        return None
    forms = {key: name_forms(entry.title) for key, entry in table.entries.items()}
    unused = frozenset(key for key in forms if forms[key] <= _PLACEHOLDERS)
    ids = [key for key in forms if key not in unused]
    found = [
        match
        for preset, keys in _alignments(ids, in_part)
        if (match := _compared(table, forms, Match(preset, keys, frozenset(), unused), in_part))
    ]
    return max(found, key=lambda m: (len(m.agreed), m.has_same_ids, -len(m.preset.names)), default=None)


def _compared(table: Classes, forms: dict[int, frozenset[str]], guess: Match, in_part: bool) -> Match | None:
    keys, names, count = guess.keys, guess.preset.names, len(table) - len(guess.unused)
    named = {key for key in keys if forms[key] & name_forms(names[keys[key]])}
    if 2 * len(named) <= count:
        return None
    missing = {form for key in keys.keys() - named for form in name_forms(names[keys[key]])}
    moved = {key for key in forms.keys() - named if forms[key] & missing}
    wordnet, entries = table.wordnet, table.entries
    agreed = named | {
        key
        for key in keys.keys() - named - moved
        if possible_senses(entries[key], wordnet)
        & written_senses(guess.preset.classes.entries[keys[key]], wordnet)
    }
    is_whole = len(agreed) >= _SHARE * len(names)
    if len(agreed) < _SHARE * count or not (is_whole or (in_part and len(named) == len(keys))):
        return None
    # Where a name has taken another's place, the order tells nothing; nor does it against a written sense.
    trusted = {
        key: keys[key]
        for key in (agreed if moved else keys)
        if key in agreed or not written_senses(entries[key], wordnet)
    }
    return guess._replace(keys=trusted, agreed=frozenset(agreed.intersection(trusted)))


def _alignments(ids: list[int], in_part: bool) -> Iterator[tuple[Preset, dict[int, int]]]:
    """A list may have the preset's ids, or only its order, after at most one class such as "void"."""
    for preset in PRESETS.values():
        names = preset.names
        if len(ids) >= _SHARE * len(names) or in_part:
            yield preset, {key: key for key in ids if key in names}
        if len(ids) - len(names) in (0, 1):
            yield preset, dict(zip(ids[-len(names) :], names, strict=True))


@lru_cache(maxsize=1 << 13)
def name_forms(title: str) -> frozenset[str]:
    """The letters of each synonym. COCO's "wall-brick" is also "brick wall", and its "wall-other" a wall."""
    if title.isascii() and title.isalpha():
        return frozenset({title.lower()})
    parts = re.split(r"[,|]", _QUALIFIER.sub("", title.lower()))
    parts += [part.partition("-")[2] + part.partition("-")[0] for part in parts]
    return frozenset(filter(None, (re.sub(r"[\W_]", "", part) for part in parts)))


def written_senses(entry: Entry, wordnet: WordNet) -> set[int]:
    labels = (parse_label(label, wordnet) for label in entry.labels)
    return {label.senses[0] for label in labels if label.kind is Kind.SENSE}


def possible_senses(entry: Entry, wordnet: WordNet) -> set[int]:
    return {concept for label in entry.labels for concept in parse_label(label, wordnet).candidates}
