"""Every guess that was made about a label, so that none is silent."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from locsem._errors import InputError, some
from locsem.lexicon import Kind, Label
from locsem.measures._weighting import Weighting
from locsem.records import Vocabulary

ASSUMED, OUTSIDE, EARNS_NOTHING, NO_KNOWN_SENSE = (
    "sense assumed",
    "not in WordNet",
    "earns nothing",
    "no known sense",
)


@dataclass(frozen=True)
class Guess:
    kind: str
    side: str  # "truth" or "prediction"
    label: str
    concept: str | None  # what it was taken for
    fix: str


def label_guesses(vocabulary: Vocabulary) -> Iterator[Guess]:
    """Those that the tables alone decide, and that `strict` refuses."""
    labels: dict[str, tuple[str, Label]] = {}
    for entry in vocabulary.entries:
        for text, label in zip(entry.written, entry.labels, strict=True):
            labels.setdefault(label.spelling, (text, label))
    for text, label in labels.values():
        if label.kind is Kind.OUTSIDE:
            yield Guess(
                OUTSIDE,
                "truth",
                text,
                None,
                "keep it as the class's name, and give a WordNet noun as its label",
            )
        elif len(label.candidates) > 1:
            concept = vocabulary.wordnet.name(label.candidates[0])
            fix = f"write {concept}, or another of its {len(label.candidates)} senses"
            yield Guess(ASSUMED, "truth", text, concept, fix)
    for word in vocabulary.words:
        if word.label.kind is Kind.OUTSIDE and not vocabulary.entries_meant(word):
            yield Guess(
                OUTSIDE, "prediction", word.title, None, "write a WordNet noun, or the name of a truth class"
            )


def word_guesses(weighting: Weighting) -> Iterator[Guess]:
    vocabulary, senses = weighting.dataset.vocabulary, weighting.senses
    for number, word in enumerate(vocabulary.words):
        if senses.stated[number] == ():
            continue
        if not (weighting.word_senses[number] or weighting.labels_above[number]):
            fix = "none of its senses is in the truth or above it; if one was meant, write that"
            yield Guess(EARNS_NOTHING, "prediction", word.title, None, fix)
        if senses.known_senses[number] is None and senses.stated[number] is None:
            fix = f"write one of its {len(word.label.candidates)} senses, such as "
            yield Guess(
                NO_KNOWN_SENSE,
                "prediction",
                word.title,
                None,
                fix + vocabulary.wordnet.name(word.label.candidates[0]),
            )


def refuse(guesses: Iterable[Guess]) -> None:
    if found := list(guesses):
        first, *others = found
        also = f". The same goes for {some(repr(guess.label) for guess in others)}" if others else ""
        raise InputError(f"strict: {first.label!r} in the {first.side}: {first.kind}; {first.fix}{also}")
