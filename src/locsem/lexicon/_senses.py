"""The sense of a word that a photo most likely shows."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache

from locsem.lexicon._labels import Label, spelling_of, word_label
from locsem.lexicon._presets import named_concepts
from locsem.lexicon._wordnet import Use, WordNet

# Fitted by bench/sense_weights.py.
WEIGHTS = {
    "physical": 1.7,
    "artifact": 1.7,
    "animal, food or body": 1.1,
    "person": -1.4,
    "kinds": 0.4,
    "in a preset": 1.2,
    "tag count": 0.7,
    "first lemma": 2.0,
    "capitalised": -1.0,
    "base form": -1.6,
}

_VISIBLE = frozenset({"artifact", "animal", "food", "plant", "object", "substance", "body", "person"})
_MIXED = frozenset({"Tops", "location", "phenomenon"})
_MIN_TAG_COUNT = 2  # one tagged use is chance: "tiger" has one as a person


def choose_sense(label: Label, wordnet: WordNet) -> tuple[int, str]:
    """One of the label's candidates, and the name of the rule that chose it."""
    return _choose(label.word, label.candidates, wordnet)


@lru_cache(maxsize=1 << 16)
def _choose(word: str, candidates: tuple[int, ...], wordnet: WordNet) -> tuple[int, str]:
    if len(candidates) == 1:
        return candidates[0], "only sense"
    forms = [word, *wordnet.base_forms(word)]
    if any(
        use.tag_count >= _MIN_TAG_COUNT and wordnet.category(use.concept) == "artifact"
        for use in wordnet.uses(word)
    ):
        # A plural that is a thing of its own, such as "glasses", does not follow its base form.
        forms = [word]
        candidates = tuple(concept for concept in candidates if concept in wordnet.senses(word)) or candidates
    listed = next((names for form in forms if (names := _preset_senses().get(form))), [])
    if in_presets := [concept for concept in candidates if wordnet.name(concept) in listed]:
        return max(in_presets, key=lambda concept: listed.count(wordnet.name(concept))), "preset sense"
    people = _as_people(word, candidates, wordnet)
    candidates = people or candidates
    scores = [
        sum(WEIGHTS[name] * value for name, value in row.items()) for row in signs(word, candidates, wordnet)
    ]
    return candidates[scores.index(max(scores))], "word for people" if people else "visible sense"


def signs(word: str, candidates: Sequence[int], wordnet: WordNet) -> list[dict[str, float]]:
    """For each candidate, the values that `WEIGHTS` weigh."""
    uses, own = _uses(word, wordnet), wordnet.senses(word)
    return [
        {
            "physical": is_a(concept, "physical_entity", wordnet),
            "artifact": wordnet.category(concept) == "artifact",
            "animal, food or body": wordnet.category(concept) in ("animal", "food", "body"),
            "person": wordnet.category(concept) == "person",
            "kinds": math.log1p(wordnet.child_count(concept)),
            "in a preset": wordnet.name(concept) in _preset_concepts(),
            "tag count": math.log1p(uses[concept].tag_count),
            "first lemma": uses[concept].first_lemma,
            "capitalised": uses[concept].capitalised,
            "base form": concept not in own,
        }
        for concept in candidates
    ]


def can_be_seen(concept: int, wordnet: WordNet) -> bool:
    category = wordnet.category(concept)
    return category in _VISIBLE or (category in _MIXED and is_a(concept, "physical_entity", wordnet))


def is_person(concept: int, wordnet: WordNet) -> bool:
    # WordNet files a driver with people, but under no person.
    return wordnet.category(concept) == "person" or is_a(concept, "person", wordnet)


def is_kind_of(label: Label, word: str, wordnet: WordNet) -> bool:
    """Whether any sense of the label is, or lies under, any sense of the word."""
    kinds = set(word_label(word, wordnet).candidates)
    return any(kinds & lineage(concept, wordnet) for concept in label.candidates)


def is_a(concept: int, word: str, wordnet: WordNet) -> bool:
    """Whether the concept is, or lies under, sense 1 of the word."""
    return wordnet.senses(word)[0] in lineage(concept, wordnet)


@lru_cache(maxsize=1 << 16)
def lineage(concept: int, wordnet: WordNet) -> frozenset[int]:
    """The concept and all its is-a ancestors."""
    return frozenset({concept}).union(*(lineage(parent, wordnet) for parent in wordnet.parents(concept)))


def in_presets(word: str) -> bool:
    return word in _preset_senses()


def qualified(label: Label, qualifiers: Sequence[str], wordnet: WordNet) -> Label:
    """The label, with only those senses that fit the qualifying words best.

    A sense fits a word if it lies under it or, less well, if its gloss or an ancestor's names mention it.
    """
    if len(label.candidates) < 2:
        return label
    above = {concept for word in qualifiers for concept in word_label(word, wordnet).candidates}
    forms = {form for word in qualifiers for form in (word, word + "s", *wordnet.base_forms(word))} - {
        label.word
    }

    def fit(concept: int) -> tuple[bool, bool]:
        return bool(above & lineage(concept, wordnet)), bool(forms & _mentions(concept, wordnet))

    best = max(map(fit, label.candidates))
    return label._replace(
        senses=tuple(concept for concept in label.senses if fit(concept) == best),
        base_senses=tuple(concept for concept in label.base_senses if fit(concept) == best),
    )


@lru_cache(maxsize=1 << 14)
def _mentions(concept: int, wordnet: WordNet) -> frozenset[str]:
    names = (name for above in lineage(concept, wordnet) for name in wordnet.lemmas(above))
    return frozenset(re.findall("[a-z]+", " ".join([wordnet.gloss(concept), *names]).lower()))


def _uses(word: str, wordnet: WordNet) -> dict[int, Use]:
    """By concept. The word's own use comes before a base form's."""
    forms = (word, *wordnet.base_forms(word))
    return {use.concept: use for form in reversed(forms) for use in wordnet.uses(form)}


def _as_people(word: str, candidates: Sequence[int], wordnet: WordNet) -> tuple[int, ...]:
    """The candidates that are people, if the word is used more of them than of any other thing."""
    uses = _uses(word, wordnet)
    people = [c for c in candidates if is_person(c, wordnet) and not uses[c].capitalised]
    things = [c for c in candidates if c not in people and can_be_seen(c, wordnet)]
    as_people, as_things = (sum(uses[c].tag_count for c in group) for group in (people, things))
    mostly = as_people >= _MIN_TAG_COUNT and as_people > as_things
    return tuple(people) if mostly or not things else ()


@cache
def _preset_concepts() -> frozenset[str]:
    return frozenset(name for names in _preset_senses().values() for name in names)


@cache
def _preset_senses() -> dict[str, list[str]]:
    """For each class name, the concept that each benchmark gives it."""
    found: dict[str, list[str]] = {}
    for name, concept in named_concepts():
        found.setdefault(spelling_of(name), []).append(concept)
    return found
