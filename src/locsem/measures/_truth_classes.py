"""The classes that mIoU and PQ average over."""

from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import spelling_of
from locsem.measures._truth_labels import TruthLabels
from locsem.records import Flags, Reference, TruthEntry, Vocabulary


class TruthClasses:
    """A class is a position in `keys`: ids where the data set has one table, and otherwise names or labels.

    The number after the last class, `len(self)`, stands for no class.
    """

    def __init__(self, vocabulary: Vocabulary, labels: TruthLabels) -> None:
        self._vocabulary = vocabulary
        members: dict[Reference, list[int]] = {}
        for number, entry in enumerate(vocabulary.entries[1:], 1):
            members.setdefault(self._key(entry, labels.concepts_of[number]), []).append(number)
        self.keys = sorted(members)
        self.entries = [[vocabulary.entries[number] for number in members[key]] for key in self.keys]
        self.names = [entries[0].title for entries in self.entries]
        self.concepts = [
            tuple(sorted({concept for number in members[key] for concept in labels.concepts_of[number]}))
            for key in self.keys
        ]
        self.of_entry = np.full(len(vocabulary.entries), len(self))
        for position, key in enumerate(self.keys):
            self.of_entry[members[key]] = position
        added = vocabulary.added_background
        self.added_background = None if added is None else int(self.of_entry[added])

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def things(self) -> Flags | None:
        if all(entry.is_thing is None for entries in self.entries for entry in entries):
            return None
        return np.array([any(entry.is_thing for entry in entries) for entries in self.entries])

    @cached_property
    def by_name(self) -> dict[Hashable, set[int]]:
        return _index([[entry.name for entry in entries if entry.name] for entries in self.entries])

    @cached_property
    def by_spelling(self) -> dict[Hashable, set[int]]:
        readings = [[reading for entry in entries for reading in entry.readings] for entries in self.entries]
        whole = _index([[reading.label.spelling for reading in row] for row in readings])
        return _index([[reading.bare for reading in row] for row in readings]) | whole

    @cached_property
    def by_concept(self) -> dict[Hashable, set[int]]:
        return _index([list(concepts) for concepts in self.concepts])

    def called(self, text: str) -> set[int] | None:
        return self.by_name.get(spelling_of(text)) or self.by_spelling.get(spelling_of(text))

    def find(self, reference: Reference, option: str) -> int:
        """The class of a name, a label or an id."""
        spelling = spelling_of(reference) if isinstance(reference, str) else None
        found = None if spelling is None else self.called(spelling)
        if not found and self._vocabulary.has_one_table:
            entry = self._vocabulary.entry_numbers[None].get(as_key(reference))
            found = None if entry is None else {int(self.of_entry[entry])}
        if not found and spelling in self.keys:
            found = {self.keys.index(spelling)}
        if not found:
            raise InputError(
                f"{option}: the truth has no class {reference!r}, or ignores it; give a name or an id"
            )
        if len(found) > 1:
            keys = ", ".join(str(self.keys[position]) for position in sorted(found))
            raise InputError(f"{option}: several classes are called {reference!r}; give one of {keys}")
        return min(found)

    def chosen(self, references: Iterable[Reference], option: str) -> Flags:
        chosen = np.zeros(len(self), bool)
        for reference in references:
            # A comma separates classes, unless one is called just that.
            is_list = isinstance(reference, str) and "," in reference and not self.called(reference)
            parts = [part.strip() for part in str(reference).split(",")] if is_list else [reference]
            chosen[[self.find(part, option) for part in parts]] = True
        return chosen

    def _key(self, entry: TruthEntry, concepts: tuple[int, ...]) -> Reference:
        if self._vocabulary.has_one_table and entry.key is not None:
            return entry.key
        return entry.name or " | ".join(self._vocabulary.concept_names(concepts)) or "background"


def as_key(reference: Reference) -> int | None:
    """An id may have been typed as text."""
    try:
        return int(reference)
    except ValueError:
        return None


def _index(rows: list[list[Hashable]]) -> dict[Hashable, set[int]]:
    found: dict[Hashable, set[int]] = {}
    for position, row in enumerate(rows):
        for value in row:
            found.setdefault(value, set()).add(position)
    return found
