"""What each label of a table means as ground truth, for a person who checks or edits the table."""

from typing import NamedTuple

from locsem.lexicon._class_rows import classes_from_rows, rows_of
from locsem.lexicon._classes import Classes
from locsem.lexicon._entries import Entry
from locsem.lexicon._labels import Kind
from locsem.lexicon._reading import Reading
from locsem.lexicon._table_reading import read_entries
from locsem.lexicon._wordnet import WordNet


class Meaning(NamedTuple):
    label: str
    status: str  # given, only sense, assumed, phrase, not in WordNet, no concept or dropped
    concept: str | None = None  # a phrase's is that of its head, under which it lies
    gloss: str | None = None
    words: str | None = None  # the part that was read
    rule: str | None = None
    sense_rule: str | None = None


def meanings(classes: Classes, reading: str = "natural") -> dict[int, list[Meaning]]:
    return {
        key: [
            _meaning(text, kept[position], classes.wordnet) if position in kept else Meaning(text, "dropped")
            for position, text in enumerate(classes.entries[key].labels)
        ]
        for key, kept in read_entries(classes, reading).items()
    }


def _meaning(text: str, found: Reading, wordnet: WordNet) -> Meaning:
    if found.sense is None:
        return Meaning(text, "not in WordNet" if found.label.kind is Kind.OUTSIDE else "no concept")
    if found.is_phrase:
        status = "phrase"
    elif found.label.kind is Kind.SENSE:
        status = "given"
    else:
        status = "assumed" if len(found.label.candidates) > 1 else "only sense"
    name, gloss = wordnet.name(found.sense), wordnet.gloss(found.sense)
    return Meaning(text, status, name, gloss, found.words, found.rule, found.sense_rule)


def with_senses_filled(classes: Classes, reading: str = "natural") -> Classes:
    """Each word gives way to the sense that ground truth would take, and stays as its class's name.

    A phrase stays, since it is a concept of its own.
    """
    rows = rows_of(classes)
    for key, found in meanings(classes, reading).items():
        entry = classes.entries[key]
        labels = tuple(one.label if one.status == "phrase" else one.concept or one.label for one in found)
        if entry.weights is None and labels != entry.labels:
            rows[key] = rows[key]._replace(entry=Entry(labels, name=entry.title))
    return classes_from_rows(rows, classes.wordnet.version)
