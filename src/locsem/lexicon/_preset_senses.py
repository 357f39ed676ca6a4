"""Lends senses to classes that have only names, from a preset or table that agrees with them."""

import re
from collections import Counter
from collections.abc import Callable

from locsem._errors import InputError
from locsem.lexicon._class_rows import ClassRow, classes_from_rows, rows_of
from locsem.lexicon._classes import Classes, classes_from_json, classes_to_json
from locsem.lexicon._entries import Entry
from locsem.lexicon._labels import parse_label
from locsem.lexicon._recogniser import Match, name_forms, possible_senses, recognise, written_senses
from locsem.lexicon._wordnet import WordNet

_NOTE = "lists the classes of the preset {}, and is read by its senses"


def preset_note(table: Classes) -> str | None:
    """For a table that took a preset's senses when it was read."""
    return table.taken_for and _NOTE.format(table.taken_for)


def with_known_senses(own: Classes) -> Classes:
    """The categories of a data set, which may be only some of a benchmark's, with its preset's senses."""
    if own.names:
        return _corrected(own)
    match = recognise(own, in_part=True)
    return own if match is None else taken_for(_with_preset(own, match), match)


def as_benchmark(own: Classes, keep: Callable[[str], bool] = lambda _: False) -> tuple[Classes, str | None]:
    """A benchmark's word list with its preset's senses, and a note. Labels that `keep` picks stay words."""
    match = None if len(own.names) == len(own) else recognise(own)
    if match is None:
        return own, preset_note(own)
    agreed = frozenset(key for key in match.agreed if not any(map(keep, own.entries[key].labels)))
    note = _NOTE.format(match.preset.name)
    if others := len(own) - len(match.unused) - len(agreed):
        note += f", but for {others} of its names"
    return _with_preset(own, match._replace(agreed=agreed)), note


def _corrected(own: Classes) -> Classes:
    """The few senses of a benchmark's own file that its preset has replaced."""
    if (match := recognise(own)) is None:
        return own
    rows, published, theirs = rows_of(own), match.preset.published, match.entries
    stale = [key for key in match.agreed if own.entries[key].labels == (published.get(match.keys[key]),)]
    for key in stale:
        rows[key] = rows[key]._replace(entry=own.entries[key]._replace(labels=theirs[key].labels))
    return taken_for(classes_from_rows(rows, own.wordnet.version), match) if stale else own


def taken_for(table: Classes, match: Match) -> Classes:
    """A copy that says which preset it was recognised as."""
    return classes_from_json(classes_to_json(table) | {"taken_for": match.preset.name}, table.wordnet.version)


def _with_preset(own: Classes, match: Match) -> Classes:
    theirs, ours = rows_of(match.preset.classes), rows_of(own)
    titles = Counter(entry.title for entry in own.entries.values())
    lent = dict.fromkeys(match.unused, ClassRow(None, ignored=True))
    for key, position in match.keys.items():
        row, entry = theirs[position], own.entries[key]
        lent[key] = row._replace(colour=None) if key in match.agreed else ClassRow(None, row.thing)
        lent[key] = lent[key]._replace(group=row.group)
        if titles[entry.title] > 1:  # as ADE20K's two screens, which are two classes
            ours[key] = ours[key]._replace(entry=entry._replace(name=match.preset.names[position]))
    return _merged(ours, lent, own.wordnet)


def with_senses_of(own: Classes, table: Classes) -> Classes:
    fix = "leave out the table, since the file names its own classes, or give one that agrees with it"
    shared = sorted(own.entries.keys() & table.entries.keys())
    if not shared:
        raise InputError(f"the class table has none of the file's category ids; {fix}")
    if any(not _agree(own.entries[key], table.entries[key], own.wordnet) for key in shared):
        own = _corrected(own)
    clashes = [key for key in shared if not _agree(own.entries[key], table.entries[key], own.wordnet)]
    if clashes:
        ours, theirs = (_shown(classes.entries[clashes[0]]) for classes in (own, table))
        more = f", and {len(clashes) - 1} more ids differ" if len(clashes) > 1 else ""
        raise InputError(
            f"id {clashes[0]} is {ours} in the file but {theirs} in the class table{more}; {fix}"
        )
    return _merged(rows_of(own), rows_of(table), own.wordnet)


def _merged(own: dict[int, ClassRow], lent: dict[int, ClassRow], wordnet: WordNet) -> Classes:
    rows = {key: ClassRow(None, ignored=True) for key, row in lent.items() if row.ignored}
    for key, row in own.items():
        other = lent.get(key, ClassRow(None))
        entry = row.entry
        if entry and other.entry and not written_senses(entry, wordnet):
            entry = other.entry._replace(name=entry.title)
        rows[key] = ClassRow(
            entry,
            other.thing if row.thing is None else row.thing,
            row.ignored or other.ignored,
            row.colour or other.colour,
            row.includes or other.includes,
            row.group or other.group,
        )
    return classes_from_rows(rows, wordnet.version)


def _agree(ours: Entry, theirs: Entry, wordnet: WordNet) -> bool:
    our_senses, their_senses = written_senses(ours, wordnet), written_senses(theirs, wordnet)
    if our_senses and their_senses:
        return our_senses == their_senses
    if name_forms(ours.title) & name_forms(theirs.title):
        return True
    meanings, others = possible_senses(ours, wordnet), possible_senses(theirs, wordnet)
    if theirs.name is None:
        # A bare label may be broader than the name: cattle.n.01 for "cow", "wall" for "wall-brick".
        words = {form for label in theirs.labels for form in name_forms(parse_label(label, wordnet).word)}
        if words & {*name_forms(ours.title), *re.split(r"[\W_]+", ours.title.lower())}:
            return True
        meanings |= {parent for concept in meanings for parent in wordnet.parents(concept)}
    return not meanings.isdisjoint(others)


def _shown(entry: Entry) -> str:
    return f"{entry.name!r} ({' | '.join(entry.labels)})" if entry.name else repr(entry.title)
