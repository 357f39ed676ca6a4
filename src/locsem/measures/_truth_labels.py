"""The concepts that remain of each truth entry once ancestors of its other labels are dropped."""

import numpy as np

from locsem.lexicon import Kind, Ragged, Relations
from locsem.records import Flags, Vocabulary, Word


class TruthLabels:
    """A label is a position in `concepts`."""

    def __init__(self, vocabulary: Vocabulary, relations: Relations) -> None:
        taxonomy = vocabulary.taxonomy
        together = sorted(
            {c for entry in vocabulary.entries if len(entry.concepts) > 1 for c in entry.concepts}
        )
        rows = taxonomy.ancestors(together, relations)[0]
        above = {concept: set(rows.row(row)) for row, concept in enumerate(together)}
        self.concepts_of = [_pruned(entry.concepts, above) for entry in vocabulary.entries]
        self.concepts = np.array(sorted({c for concepts in self.concepts_of for c in concepts}), np.int32)
        self.ancestors = taxonomy.ancestors(self.concepts, relations)[0]
        starts, concepts = Ragged.from_rows(self.concepts_of)
        self.of_entry = Ragged(starts, np.searchsorted(self.concepts, concepts).astype(np.int32))
        self.count = np.diff(starts)
        firsts: dict[tuple[int, ...], int] = {}
        self.first_alike = np.array([firsts.setdefault(row, n) for n, row in enumerate(self.concepts_of)])

    def word_senses(
        self, vocabulary: Vocabulary, has_mass: Flags
    ) -> tuple[list[tuple[int, ...] | None], list[tuple[int, ...]]]:
        """For each word, the concepts that it states, and its senses when these labels have mass."""
        in_truth = set(self.concepts[has_mass].tolist())
        with_mass = set(self.ancestors.values[has_mass[self.ancestors.owners()]].tolist())
        stated = vocabulary.each_word(lambda number: self._stated(vocabulary, vocabulary.words[number]))

        def senses(number: int) -> tuple[int, ...]:
            if (concepts := stated[number]) is not None:
                return tuple(sorted(with_mass.intersection(concepts)))
            label = vocabulary.words[number].label
            found = (
                in_truth.intersection(label.senses)
                or in_truth.intersection(label.base_senses)
                or with_mass.intersection(label.senses)
                or with_mass.intersection(label.base_senses)
            )
            return tuple(sorted(found))

        return stated, vocabulary.each_word(senses)

    def _stated(self, vocabulary: Vocabulary, word: Word) -> tuple[int, ...] | None:
        """What a word means whatever has mass; None for a word without a sense."""
        if entries := vocabulary.entries_meant(word):
            return tuple(sorted({concept for entry in entries for concept in self.concepts_of[entry]}))
        if word.concept is not None:
            return (word.concept,)
        return None if word.label.kind is Kind.WORD else ()


def _pruned(concepts: tuple[int, ...], above: dict[int, set[int]]) -> tuple[int, ...]:
    if len(concepts) < 2:
        return concepts
    present = set(concepts)
    # Two concepts on a cycle are each other's ancestors, and the lower stays.
    dropped = {
        ancestor
        for concept in concepts
        for ancestor in above[concept] & present
        if concept not in above[ancestor] or concept < ancestor
    }
    return tuple(concept for concept in concepts if concept not in dropped)
