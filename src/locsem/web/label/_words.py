"""What a typed word may mean, and what a saved label does mean."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from locsem._errors import InputError
from locsem.formats.labels import COMMENT
from locsem.lexicon import Kind, Sense, WordNet, lookup, meaningful, parse_label, spelling_of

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
    for position, (text, label) in enumerate(parsed.items()):
        if label.kind in _RESERVED:
            kind, gloss = _RESERVED[label.kind]
        elif position not in counted:
            kind, gloss = "part", _PART
        elif label.kind is Kind.OUTSIDE:
            kind, gloss = "outside", _OUTSIDE
        else:
            kind = "assumed" if len(label.candidates) > 1 else "sense"
            gloss = _tidy(wordnet.gloss(label.candidates[0]))
        described[text] = {"kind": kind, "gloss": gloss}
    return [{"text": text, **described[text]} for text in labels]


def choices(typed: str, wordnet: WordNet) -> list[Json]:
    """What Enter may add. The first is the plain reading of `typed`, and never another word."""
    text = typed.strip()
    try:
        check_labels([text], wordnet)
    except InputError as error:
        return [_choice("wrong", [], text, str(error))]
    label = parse_label(text, wordnet)
    doubt = "?" if text.endswith("?") else ""
    senses = [_sense(sense, doubt) for sense in lookup(text, wordnet)]
    if label.kind in _RESERVED:
        kind, gloss = _RESERVED[label.kind]
        return [_choice(kind, [kind], kind, gloss), *senses]
    if label.kind is not Kind.OUTSIDE:
        return senses
    for word in _completions(label.spelling, wordnet):
        senses += (_sense(sense, doubt) for sense in lookup(f"{word}.n.01", wordnet))
    return [*_parts(text, wordnet), _choice("outside", [text], text, _OUTSIDE), *senses]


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
