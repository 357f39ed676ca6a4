"""What each predicted word is taken to mean, which no option changes."""

from collections.abc import Container
from typing import Any

import numpy as np

from locsem.lexicon import Label, Ragged, WordNet
from locsem.measures._truth_labels import TruthLabels
from locsem.records import Dataset, expand

Concepts = tuple[int, ...]


class WordSenses:
    """Senses are those of the default options, under which every label in the truth has mass."""

    def __init__(self, dataset: Dataset) -> None:
        vocabulary = dataset.vocabulary
        self.dataset, self.labels = dataset, TruthLabels(vocabulary, "is-a")
        present = np.zeros(len(self.labels.concepts), bool)
        present[self.labels.of_entry.values[expand(self.labels.of_entry, dataset.true_entries)[1]]] = True
        self.stated, self.senses = self.labels.word_senses(vocabulary, present)
        self.known_senses = [
            _known_sense(word.label, stated, senses, vocabulary.wordnet)
            for word, stated, senses in zip(vocabulary.words, self.stated, self.senses, strict=True)
        ]
        self.known = Ragged.from_rows([() if sense is None else (sense,) for sense in self.known_senses])
        # The row of each known sense in the two tables of ancestors below.
        distinct, self.known_row = np.unique(self.known.values, return_inverse=True)
        self.known_kinds, self._steps = vocabulary.wordnet.ancestors(distinct, "is-a")
        self.known_wholes = vocabulary.wordnet.ancestors(distinct, "all")[0]
        self.known_parents = Ragged.from_rows([vocabulary.wordnet.parents(c) for c in distinct.tolist()])

    def nearest_above(self, word: int, concepts: Container[Any]) -> Concepts:
        """Those of `concepts` that are the fewest is-a links above the word's known sense."""
        if self.known_senses[word] is None:
            return ()
        row, kinds = int(self.known_row[self.known.starts[word]]), self.known_kinds
        steps = self._steps[kinds.starts[row] : kinds.starts[row + 1]].tolist()
        above = [(step, c) for c, step in zip(kinds.row(row), steps, strict=True) if c in concepts]
        return tuple(sorted(concept for step, concept in above if step == above[0][0]))


def _known_sense(label: Label, stated: Concepts | None, senses: Concepts, wordnet: WordNet) -> int | None:
    for concepts in (stated, senses, label.candidates if stated is None else None):
        if concepts is not None and len(concepts) == 1:
            return concepts[0]
    if stated is not None:
        return None
    word = label.word if wordnet.senses(label.word) else wordnet.base_forms(label.word)[0]
    first = wordnet.senses(word)[0]
    return first if first in label.candidates and wordnet.first_sense_is_tagged(word) else None
