"""How the word on each labelled truth pixel relates to the truth."""

import numpy as np

from locsem.lexicon import Ragged
from locsem.measures._senses import WordSenses
from locsem.records import ABSTAINED, Flags, Floats, Ints, Vocabulary, expand, find_in_rows, totals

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


def verdicts_of(senses: WordSenses, entries: Ints, words: Ints) -> Ints:
    """For each pair of a truth entry and a word, a position in `VERDICTS`, or `UNLABELLED`."""
    pair, places = expand(senses.labels.of_entry, entries)
    found = np.full(len(entries), UNLABELLED)
    np.minimum.at(found, pair, _by_label(senses, senses.labels.of_entry.values[places], words[pair]))
    return found


def verdict_shares(verdicts: Ints, pixels: Floats) -> dict[str, float]:
    sums = totals(verdicts, pixels, UNLABELLED + 1)[:UNLABELLED]
    return dict(zip(VERDICTS, (sums / (sums.sum() or 1)).tolist(), strict=True))


def _is_outside(ancestors: Ragged, vocabulary: Vocabulary) -> Flags:
    """For each row, whether its concept is neither in WordNet nor placed by a link."""
    placed = (ancestors.values < len(vocabulary.wordnet)) | np.isin(ancestors.values, list(vocabulary.linked))
    return ~totals(ancestors.owners(), placed, len(ancestors.starts) - 1).astype(bool)


def _by_label(senses: WordSenses, labels: Ints, words: Ints) -> Ints:
    vocabulary, concepts = senses.dataset.vocabulary, senses.labels.concepts
    concept = concepts[labels]
    found = np.where(_is_outside(senses.labels.ancestors, vocabulary)[labels], _OUTSIDE, _UNRELATED)

    def apply(verdict: int, rows: Ints) -> None:
        found[rows] = np.minimum(found[rows], verdict)

    for meant in (Ragged.from_rows(senses.senses), senses.known):
        row, places = expand(meant, words)
        apply(_SAME, row[meant.values[places] == concept[row]])
        apply(_GENERAL, row[find_in_rows(senses.labels.ancestors, labels[row], meant.values[places])[0]])

    row, places = expand(senses.known, words)
    known = senses.known_row[places]
    apply(_OUTSIDE, row[_is_outside(senses.known_kinds, vocabulary)[known]])
    apply(_SPECIFIC, row[find_in_rows(senses.known_kinds, known, concept[row])[0]])
    apply(_PART, row[find_in_rows(senses.known_wholes, known, concept[row])[0]])
    owner, places = expand(senses.known_parents, known)
    parents = Ragged.from_rows([vocabulary.taxonomy.parents(c) for c in concepts.tolist()])
    shared = find_in_rows(parents, labels[row[owner]], senses.known_parents.values[places])[0]
    apply(_SIBLING, row[owner[shared]])
    found[words == ABSTAINED] = _ABSTAINED
    return found
