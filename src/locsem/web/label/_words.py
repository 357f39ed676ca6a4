"""What a typed word may mean, and what a saved label does mean."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from locsem._errors import InputError
from locsem.formats.labels import COMMENT
from locsem.lexicon import (
    Kind,
    Reading,
    Sense,
    WordNet,
    lookup,
    meaningful,
    parse_label,
    read_labels,
    senses_of,
    spelling_of,
)

MAX_LABELS = 50

_COMPLETIONS = 6
_RESERVED = {
    Kind.BACKGROUND: ("background", "Nothing can be made out. It has no concept, but its pixels count."),
    Kind.DROPPED: ("unknown", "It cannot be named. A region with no other label is left out of the scores."),
}
_OUTSIDE = "Matches only a prediction that is spelled the same."
_PART = "Kept in the file, and scored as the whole."

Json = dict[str, Any]


def check_labels(labels: Sequence[str], wordnet: WordNet) -> None:
    for text in labels:
        parse_label(text, wordnet)
        if not text.replace("\u200c", "").replace("\u200d", "").isprintable() or "|" in text:
            raise InputError(
                f"the label {text[:60]!r} holds | or a control character; add one label at a time"
            )
        if COMMENT.search(text):
            raise InputError(f"the label {text[:60]!r} has a # that would begin a comment; leave it out")


def describe(labels: Sequence[str], wordnet: WordNet) -> list[Json]:
    """One region's labels, each as `score` will read it."""
    parsed, described = {}, {}
    for text in labels:
        try:
            parsed[text] = parse_label(text, wordnet)
        except InputError as error:
            described[text] = {"kind": "wrong", "gloss": str(error)}
    counted = set(meaningful(list(parsed.values())))
    readings = read_labels(list(parsed), wordnet, of_image=True)
    for position, (text, reading) in enumerate(zip(parsed, readings, strict=True)):
        label = reading.label
        if label.kind in _RESERVED:
            kind, gloss = _RESERVED[label.kind]
        elif position not in counted:
            kind, gloss = "part", _PART
        elif reading.sense is None or reading.is_phrase:
            kind, gloss = "outside", _own_gloss(reading, wordnet)
        else:
            kind = "assumed" if len(label.candidates) > 1 else "sense"
            gloss = _tidy(wordnet.gloss(reading.sense))
        described[text] = {"kind": kind, "gloss": gloss}
    return [{"text": text, **described[text]} for text in labels]


def choices(typed: str, wordnet: WordNet) -> list[Json]:
    """What Enter may add. The first is the plain reading of `typed`, and never another word."""
    text = typed.strip()
    try:
        check_labels([text], wordnet)
    except InputError as error:
        return [_choice("wrong", [], text, str(error))]
    (reading,) = read_labels([text], wordnet, of_image=True)
    label, doubt = reading.label, "?" if text.endswith("?") else ""
    found = senses_of(label, wordnet)
    if reading.sense_rule == "people":
        found += lookup(label.word, wordnet)
    if label.kind in _RESERVED:
        kind, gloss = _RESERVED[label.kind]
        return [_choice(kind, [kind], kind, gloss), *(_sense(sense, doubt) for sense in found)]
    likeliest = None if reading.sense is None else wordnet.name(reading.sense)
    senses = [_sense(sense, doubt) for sense in sorted(found, key=lambda sense: sense.concept != likeliest)]
    if senses and not reading.is_phrase and reading.rule != "run together":
        return senses
    for word in _completions(spelling_of(text), wordnet):
        senses += (_sense(sense, doubt) for sense in lookup(f"{word}.n.01", wordnet))
    return [*_parts(text, wordnet), _choice("outside", [text], text, _own_gloss(reading, wordnet)), *senses]


def _own_gloss(reading: Reading, wordnet: WordNet) -> str:
    if reading.sense is None:
        return _OUTSIDE
    return f"Read as {'a kind of ' * reading.is_phrase}{reading.words}: {_tidy(wordnet.gloss(reading.sense))}"


def _tidy(gloss: str) -> str:
    """WordNet quotes `like this', and leaves a stop where a gloss led into its examples."""
    return gloss.rstrip(":; ").replace("`", "'")


def _choice(kind: str, labels: list[str], title: str, gloss: str) -> Json:
    return {"kind": kind, "labels": labels, "title": title, "gloss": gloss, "synonyms": [], "ancestors": []}


def _sense(sense: Sense, doubt: str) -> Json:
    word = sense.label.rpartition(" (")[0]
    return _choice("sense", [sense.label + doubt], sense.label + doubt, _tidy(sense.gloss)) | {
        "synonyms": [synonym for synonym in sense.synonyms if synonym.lower() != word],
        "ancestors": [name.rpartition(".n.")[0].replace("_", " ") for name in sense.ancestors],
    }


def _parts(text: str, wordnet: WordNet) -> list[Json]:
    """`bobcat_head` is a part of one sense of bobcat, and comes with that sense as a label of its own."""
    for position in range(len(text) - 2, 0, -1):
        if text[position] != "_" or not spelling_of(part := text[position + 1 :]).strip("?"):
            continue
        with suppress(InputError):
            if wholes := lookup(text[:position], wordnet):
                return [_part(whole, f"{whole.label}_{part}") for whole in wholes]
    return []


def _part(whole: Sense, label: str) -> Json:
    choice = _choice("part", [whole.label, label], label, f"A part of {whole.label}: {_tidy(whole.gloss)}")
    return choice | {"ancestors": _sense(whole, "")["ancestors"]}


def _completions(start: str, wordnet: WordNet) -> list[str]:
    """Words met in WordNet's tagged texts come first, as the likelier ones."""
    if len(start) < 2:
        return []
    words = wordnet.words_starting(start)
    return sorted(words, key=lambda word: (not wordnet.first_sense_is_tagged(word), len(word)))[:_COMPLETIONS]
