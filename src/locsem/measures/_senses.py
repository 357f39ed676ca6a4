"""What each predicted word is taken to mean, which no option changes."""

from collections.abc import Container
from typing import Any

import numpy as np

from locsem.lexicon import Ragged
from locsem.measures._truth_labels import TruthLabels
from locsem.records import Dataset, Vocabulary, Word, expand

Concepts = tuple[int, ...]


class WordSenses:
    """Senses are those of the default options, under which every label in the truth has mass."""

    def __init__(self, dataset: Dataset) -> None:
        vocabulary = dataset.vocabulary
        self.dataset, self.labels = dataset, TruthLabels(vocabulary, "is-a")
        present = np.zeros(len(self.labels.concepts), bool)
        present[self.labels.of_entry.values[expand(self.labels.of_entry, dataset.true_entries)[1]]] = True
        self.stated, self.senses = self.labels.word_senses(vocabulary, present)
        self.known_senses = vocabulary.each_word(
            lambda n: _known_sense(vocabulary.words[n], self.stated[n], self.senses[n], vocabulary)
        )
        self.known = Ragged.from_rows([() if sense is None else (sense,) for sense in self.known_senses])
        # The row of each known sense in the two tables of ancestors below.
        distinct, self.known_row = np.unique(self.known.values, return_inverse=True)
        self.known_kinds, self._steps = vocabulary.taxonomy.ancestors(distinct, "is-a")
        self.known_wholes = vocabulary.taxonomy.ancestors(distinct, "all")[0]
        self.known_parents = Ragged.from_rows([vocabulary.taxonomy.parents(c) for c in distinct.tolist()])
        self._kinds_of = {c: self.known_kinds.row(row) for row, c in enumerate(distinct.tolist())}
        self._starts = dict(zip(distinct.tolist(), self.known_kinds.starts.tolist(), strict=False))
        self._nearest: dict[tuple[int, Concepts], Concepts] = {}

    def nearest_above(self, word: int, concepts: Container[Any]) -> Concepts:
        """Those of `concepts` that are the fewest is-a links above the word's known sense."""
        if (sense := self.known_senses[word]) is None:
            return ()
        found = tuple(filter(concepts.__contains__, self._kinds_of[sense]))
        if len(found) < 2:
            return found
        if (sense, found) not in self._nearest:
            kinds, steps = self._kinds_of[sense], self._steps[self._starts[sense] :]
            tied = sorted(c for c in found if steps[kinds.index(c)] == steps[kinds.index(found[0])])
            self._nearest[sense, found] = self.dataset.vocabulary.taxonomy.preferred(sense, tuple(tied))
        return self._nearest[sense, found]


def _known_sense(word: Word, stated: Concepts | None, senses: Concepts, vocabulary: Vocabulary) -> int | None:
    label, wordnet = word.label, vocabulary.wordnet
    for concepts in (stated, senses):
        if concepts is not None and len(concepts) == 1:
            return concepts[0]
    if stated is not None:
        return None
    if vocabulary.is_natural or len(label.candidates) == 1:
        return word.reading.sense
    form = label.word if wordnet.senses(label.word) else wordnet.base_forms(label.word)[0]
    first = wordnet.senses(form)[0]
    return first if first in label.candidates and wordnet.first_sense_is_tagged(form) else None
