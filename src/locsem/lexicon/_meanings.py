"""What each label of a table means as ground truth, for a person who checks or edits the table."""

from typing import NamedTuple

from locsem.lexicon._class_rows import classes_from_rows, rows_of
from locsem.lexicon._classes import Classes
from locsem.lexicon._entries import Entry
from locsem.lexicon._labels import Kind, meaningful, parse_label
from locsem.lexicon._wordnet import WordNet


class Meaning(NamedTuple):
    label: str
    status: str  # given, only sense, assumed, not in WordNet, no concept or dropped
    concept: str | None = None
    gloss: str | None = None


def meanings(entry: Entry, wordnet: WordNet) -> list[Meaning]:
    labels = [parse_label(text, wordnet) for text in entry.labels]
    kept = set(meaningful(labels))
    found = []
    for position, (text, label) in enumerate(zip(entry.labels, labels, strict=True)):
        if position not in kept:
            found.append(Meaning(text, "dropped"))
        elif not label.candidates:
            found.append(Meaning(text, "not in WordNet" if label.kind is Kind.OUTSIDE else "no concept"))
        else:
            concept, *others = label.candidates
            status = "given" if label.kind is Kind.SENSE else "assumed" if others else "only sense"
            found.append(Meaning(text, status, wordnet.name(concept), wordnet.gloss(concept)))
    return found


def with_senses_filled(classes: Classes) -> Classes:
    """Each word gives way to the sense that ground truth would take, and stays as its class's name."""
    rows = rows_of(classes)
    for key, row in rows.items():
        if row.entry is None or row.entry.weights is not None:
            continue
        labels = tuple(meaning.concept or meaning.label for meaning in meanings(row.entry, classes.wordnet))
        if labels != row.entry.labels:
            rows[key] = row._replace(entry=Entry(labels, name=row.entry.title))
    return classes_from_rows(rows, classes.wordnet.version)
