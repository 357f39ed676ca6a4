"""A word's senses, described for a person who must pick one."""

from typing import NamedTuple

from locsem.lexicon._labels import Kind, Label, parse_label
from locsem.lexicon._wordnet import WordNet


class Sense(NamedTuple):
    label: str  # tiger (2)
    concept: str  # tiger.n.02
    offset: str  # n02129604
    synonyms: list[str]
    gloss: str
    ancestors: list[str]  # one is-a path, nearest first


def lookup(text: str, wordnet: WordNet) -> list[Sense]:
    """Every concept that a label may mean when read literally, in WordNet's order."""
    return senses_of(parse_label(text, wordnet), wordnet)


def senses_of(label: Label, wordnet: WordNet) -> list[Sense]:
    reserved = label.kind in (Kind.BACKGROUND, Kind.DROPPED)
    concepts = wordnet.senses(label.word) if reserved else label.candidates
    return [_describe(concept, label.word, wordnet) for concept in concepts]


def _describe(concept: int, word: str, wordnet: WordNet) -> Sense:
    lemmas = wordnet.lemmas(concept)
    forms = (word, *wordnet.base_forms(word), lemmas[0].lower())
    form = next(form for form in forms if concept in wordnet.senses(form))
    return Sense(
        label=f"{form.replace('_', ' ')} ({wordnet.senses(form).index(concept) + 1})",
        concept=wordnet.name(concept),
        offset=f"n{wordnet.offset(concept):08}",
        synonyms=[lemma.replace("_", " ") for lemma in lemmas],
        gloss=wordnet.gloss(concept),
        ancestors=[wordnet.name(ancestor) for ancestor in wordnet.lineage(concept)],
    )
