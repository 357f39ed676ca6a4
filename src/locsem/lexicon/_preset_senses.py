"""Lends senses to classes that have only names, from a preset or table that agrees with them."""

import re

from locsem._errors import InputError
from locsem.lexicon._class_rows import ClassRow, classes_from_rows, rows_of
from locsem.lexicon._classes import Classes
from locsem.lexicon._entries import Entry
from locsem.lexicon._labels import Kind, parse_label, spelling_of
from locsem.lexicon._presets import PRESETS
from locsem.lexicon._wordnet import BUNDLED_VERSION, WordNet

# The benchmarks whose annotations come as COCO files with names but no synsets.
_LENDERS = (
    "coco-stuff", "coco-panoptic", "coco-panoptic133", "coco-stuff171", "coco-things81",
    "cityscapes", "cityscapes19", "voc", "voc20", "ade150", "ade150-train",
)  # fmt: skip


def with_known_senses(own: Classes) -> Classes:
    """Lends the senses of a preset that has nearly all of these ids, each under the same name."""
    if own.names or own.wordnet.version != BUNDLED_VERSION:
        return own
    names = {key: _letters(entry.title) for key, entry in own.entries.items()}

    def agreed_ids(preset: str) -> set[int]:
        theirs = PRESETS[preset].names
        shared = names.keys() & theirs.keys()
        return shared if all(names[key] == _letters(theirs[key]) for key in shared) else set()

    lender = max(_LENDERS, key=lambda preset: len(agreed_ids(preset)))
    shared = agreed_ids(lender)
    if 5 * len(shared) < 4 * len(names):
        return own
    rows = rows_of(PRESETS[lender].classes)
    return _merged(own, {key: ClassRow(rows[key].entry, rows[key].thing) for key in shared})


def with_senses_of(own: Classes, table: Classes) -> Classes:
    fix = "leave out the table, since the file names its own classes, or give one that agrees with it"
    shared = sorted(own.entries.keys() & table.entries.keys())
    if not shared:
        raise InputError(f"the class table has none of the file's category ids; {fix}")
    clashes = [key for key in shared if not _agree(own.entries[key], table.entries[key], own.wordnet)]
    if clashes:
        ours, theirs = (_shown(classes.entries[clashes[0]]) for classes in (own, table))
        more = f", and {len(clashes) - 1} more ids differ" if len(clashes) > 1 else ""
        raise InputError(
            f"id {clashes[0]} is {ours} in the file but {theirs} in the class table{more}; {fix}"
        )
    return _merged(own, rows_of(table))


def _merged(own: Classes, lent: dict[int, ClassRow]) -> Classes:
    rows = {key: ClassRow(None, ignored=True) for key, row in lent.items() if row.ignored}
    for key, row in rows_of(own).items():
        other = lent.get(key, ClassRow(None))
        entry = row.entry
        if entry and other.entry and not _written_senses(entry, own.wordnet):
            entry = other.entry._replace(name=entry.title)
        thing = other.thing if row.thing is None else row.thing
        rows[key] = ClassRow(entry, thing, row.ignored or other.ignored, row.colour or other.colour)
    return classes_from_rows(rows, own.wordnet.version)


def _agree(ours: Entry, theirs: Entry, wordnet: WordNet) -> bool:
    our_senses, their_senses = _written_senses(ours, wordnet), _written_senses(theirs, wordnet)
    if our_senses and their_senses:
        return our_senses == their_senses
    if _letters(ours.title) == _letters(theirs.title):
        return True
    meanings, others = _meanings(ours, wordnet), _meanings(theirs, wordnet)
    if theirs.name is None:
        # A bare label may be broader than the name: cattle.n.01 for "cow", "wall" for "wall-brick".
        words = {_letters(parse_label(label, wordnet).word) for label in theirs.labels}
        if words & {_letters(ours.title), *re.split(r"[\W_]+", ours.title.lower())}:
            return True
        meanings |= {parent for concept in meanings for parent in wordnet.parents(concept)}
    return not meanings.isdisjoint(others)


def _written_senses(entry: Entry, wordnet: WordNet) -> set[int]:
    labels = (parse_label(label, wordnet) for label in entry.labels)
    return {label.senses[0] for label in labels if label.kind is Kind.SENSE}


def _meanings(entry: Entry, wordnet: WordNet) -> set[int]:
    return {concept for label in entry.labels for concept in parse_label(label, wordnet).candidates}


def _letters(name: str) -> str:
    """Makes one name of "tv/monitor" and "tvmonitor", and of "building, edifice" and "building"."""
    return re.sub(r"[\W_]", "", spelling_of(name.partition(",")[0]))


def _shown(entry: Entry) -> str:
    return f"{entry.name!r} ({' | '.join(entry.labels)})" if entry.name else repr(entry.title)
