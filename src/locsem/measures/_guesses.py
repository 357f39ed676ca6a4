"""Every guess that was made about a label, so that none is silent."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from locsem._errors import InputError, some
from locsem.lexicon import Kind, Reading
from locsem.measures._weighting import Weighting
from locsem.records import IGNORED, Vocabulary, Word, totals

_KINDS = ASSUMED, OUTSIDE, PHRASE, EARNS_NOTHING, NO_KNOWN_SENSE = (
    "sense assumed",
    "not in WordNet",
    "phrase read",
    "earns nothing",
    "no known sense",
)
_SIDES = "truth", "taxonomy", "prediction"

_Fields = tuple[str, str, str, str | None, str]  # those of a guess, less its pixels


@dataclass(unsafe_hash=True)  # frozen ones take five times as long to make
class Guess:
    kind: str
    side: str  # "truth", "taxonomy" or "prediction"
    label: str
    concept: str | None  # what it was taken for
    fix: str
    pixels: int = 0  # that have the label, of those that the truth does not ignore


def all_guesses(weighting: Weighting) -> list[Guess]:
    """Kind by kind, and within a kind by their pixels."""
    vocabulary, pairs = weighting.dataset.vocabulary, weighting.dataset.pairs
    counted = pairs.pixels * (pairs.entry != IGNORED)
    of_entry = totals(pairs.entry, counted, len(vocabulary.entries)).astype(int).tolist()
    of_word = totals(pairs.word, counted, len(vocabulary.words)).astype(int).tolist()
    found = [(fields, sum(of_entry[n] for n in entries)) for fields, entries in _truth_guesses(vocabulary)]
    for number, word in enumerate(vocabulary.words):
        if weighting.senses.stated[number] != ():
            found += [(fields, of_word[number]) for fields in _word_guesses(weighting, number, word)]
    kinds: dict[tuple[str, str], dict[_Fields, int]] = {
        (kind, side): {} for side in _SIDES for kind in _KINDS
    }
    for fields, pixels in found:
        alike = kinds[fields[:2]]
        alike[fields] = alike.get(fields, 0) + pixels
    return [
        Guess(*fields, alike[fields])
        for alike in kinds.values()
        for fields in sorted(alike, key=alike.__getitem__, reverse=True)
    ]


def label_guesses(vocabulary: Vocabulary) -> Iterator[Guess]:
    """Those that the tables alone decide, and that `strict` refuses."""
    for fields, _ in _truth_guesses(vocabulary):
        yield Guess(*fields)
    for word in vocabulary.words:
        if found := _word_reading(vocabulary, word, word.reading.sense):
            yield Guess(*found)


def _truth_guesses(vocabulary: Vocabulary) -> Iterator[tuple[_Fields, list[int]]]:
    """Each with the entries that have its label."""
    labels: dict[tuple[str, str], tuple[str, Reading, list[int]]] = {}
    for number, entry in enumerate(vocabulary.entries):
        for text, reading in zip(entry.written, entry.readings, strict=True):
            labels.setdefault((reading.label.spelling, reading.rule), (text, reading, []))[2].append(number)
    for text, reading, entries in labels.values():
        if found := _label_reading(vocabulary, "truth", text, reading):
            yield found, entries
    for spelling, reading in vocabulary.ends.items():
        if found := _label_reading(vocabulary, "taxonomy", spelling.replace("_", " "), reading):
            yield found, []


def _label_reading(vocabulary: Vocabulary, side: str, text: str, reading: Reading) -> _Fields | None:
    is_own = reading.is_phrase or reading.label.kind is Kind.OUTSIDE
    if is_own and vocabulary.spelled(reading.bare) in vocabulary.linked:
        return None
    if reading.label.kind is Kind.OUTSIDE:
        return OUTSIDE, side, text, None, "keep it as the class's name, and give a WordNet noun as its label"
    if reading.sense is None:
        return None
    concept = vocabulary.concept_name(reading.sense)
    if not reading.is_literal:
        meant = "a kind of " * reading.is_phrase + repr(reading.words)
        return (
            PHRASE,
            side,
            text,
            concept,
            f"read as {meant} ({reading.rule}); if that is wrong, give an alias",
        )
    return _assumed(side, text, concept, reading)


def _assumed(side: str, text: str, concept: str, reading: Reading) -> _Fields | None:
    if reading.sense_rule == "people":
        return ASSUMED, side, text, concept, f"write {concept}, or the sense that is meant"
    count = len(reading.label.candidates)
    return (
        (ASSUMED, side, text, concept, f"write {concept}, or another of its {count} senses")
        if count > 1
        else None
    )


def _word_reading(vocabulary: Vocabulary, word: Word, sense: int | None) -> _Fields | None:
    reading = word.reading
    is_whole = word.called == reading.label.spelling or (reading.is_alias and word.called == reading.bare)
    if word.entry is not None or (
        is_whole and (word.called in vocabulary.named or word.concept in vocabulary.linked)
    ):
        return None
    if reading.label.kind is Kind.OUTSIDE and word.called not in vocabulary.named:
        return OUTSIDE, "prediction", word.title, None, "write a WordNet noun, or the name of a truth class"
    if (reading.is_literal and reading.label.kind is not Kind.OUTSIDE) or (
        is_whole and word.concept is not None
    ):
        return None
    words = word.called if word.called in vocabulary.named or word.concept is not None else reading.label.word
    fix = f"read as {words.replace('_', ' ')!r} ({reading.rule}); if that is wrong, give an alias"
    return PHRASE, "prediction", word.title, None if sense is None else vocabulary.concept_name(sense), fix


def _word_guesses(weighting: Weighting, number: int, word: Word) -> Iterator[_Fields]:
    vocabulary, senses = weighting.dataset.vocabulary, weighting.senses
    known = senses.known_senses[number]
    if read := _word_reading(vocabulary, word, known):
        yield read
    if not (weighting.word_senses[number] or weighting.labels_above[number] or weighting.dataset.why_no_map):
        fix = "none of its senses is in the truth or above it; if one was meant, write that"
        yield EARNS_NOTHING, "prediction", word.title, None, fix
    if senses.stated[number] is not None:
        return
    if known is None:
        example = vocabulary.concept_name(word.label.candidates[0])
        fix = f"write one of its {len(word.label.candidates)} senses, such as {example}"
        yield NO_KNOWN_SENSE, "prediction", word.title, None, fix
    elif vocabulary.is_natural and not read and len(senses.senses[number]) != 1:
        yield from filter(
            None, [_assumed("prediction", word.title, vocabulary.concept_name(known), word.reading)]
        )


def refuse(guesses: Iterable[Guess]) -> None:
    if found := list(guesses):
        first, *others = found
        also = f". The same goes for {some(repr(guess.label) for guess in others)}" if others else ""
        raise InputError(f"strict: {first.label!r} in the {first.side}: {first.kind}; {first.fix}{also}")
