"""How the word on each labelled truth pixel relates to the truth."""

import numpy as np

from locsem.lexicon._wordnet import Ragged
from locsem.records._arrays import Ints, expand, find_in_rows
from locsem.records._vocabulary import ABSTAINED
from locsem.measures._senses import Meanings

VERDICTS = (
    "abstained",
    "same",
    "more general",
    "more specific",
    "a part",
    "sibling",
    "not in WordNet",
    "unrelated",
)
UNLABELLED = len(VERDICTS)  # where the truth is ignored or background

_ABSTAINED, _SAME, _GENERAL, _SPECIFIC, _PART, _SIBLING, _OUTSIDE, _UNRELATED = range(len(VERDICTS))


def verdicts_of(meanings: Meanings, entries: Ints, words: Ints) -> Ints:
    """For each pair of a truth entry and a word, a position in `VERDICTS`, or `UNLABELLED`."""
    pair, places = expand(meanings.labels.of_entry, entries)
    found = np.full(len(entries), UNLABELLED)
    np.minimum.at(found, pair, _by_label(meanings, meanings.labels.of_entry.values[places], words[pair]))
    return found


def _by_label(meanings: Meanings, labels: Ints, words: Ints) -> Ints:
    wordnet, concepts = meanings.dataset.catalogue.wordnet, meanings.labels.concepts
    concept = concepts[labels]
    found = np.where(concept >= len(wordnet), _OUTSIDE, _UNRELATED)

    def apply(verdict: int, rows: Ints) -> None:
        found[rows] = np.minimum(found[rows], verdict)

    for meant in (Ragged.from_rows(meanings.senses), meanings.known):
        row, places = expand(meant, words)
        apply(_SAME, row[meant.values[places] == concept[row]])
        apply(_GENERAL, row[find_in_rows(meanings.labels.ancestors, labels[row], meant.values[places])[0]])

    row, places = expand(meanings.known, words)
    known = meanings.known_row[places]
    apply(_OUTSIDE, row[meanings.known.values[places] >= len(wordnet)])
    apply(_SPECIFIC, row[find_in_rows(meanings.known_kinds, known, concept[row])[0]])
    apply(_PART, row[find_in_rows(meanings.known_wholes, known, concept[row])[0]])
    owner, places = expand(meanings.known_parents, known)
    parents = Ragged.from_rows([wordnet.parents(c) for c in concepts.tolist()])
    shared = find_in_rows(parents, labels[row[owner]], meanings.known_parents.values[places])[0]
    apply(_SIBLING, row[owner[shared]])
    found[words == ABSTAINED] = _ABSTAINED
    return found
