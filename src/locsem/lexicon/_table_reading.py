"""How one run reads the labels of a table."""

from itertools import islice

from locsem._errors import InputError
from locsem.lexicon._aliases import Aliases
from locsem.lexicon._classes import Classes
from locsem.lexicon._entries import Entry
from locsem.lexicon._labels import Kind, check_label, meaningful, parse_label, spelling_of
from locsem.lexicon._reading import Reading, read_labels, read_literally


def read_entries(
    table: Classes, reading: str = "natural", aliases: Aliases | None = None, *, of_image: bool = False
) -> dict[int, dict[int, Reading]]:
    """By id, the readings of the labels that count, by their position among the id's labels."""
    wordnet, entries = table.wordnet, table.entries.values()
    texts = read = [text for entry in entries for text in entry.labels]
    if aliases:
        given = [alias for entry in entries for alias in aliases.of_entry(entry, wordnet)]
        read = [alias or text for alias, text in zip(given, texts, strict=True)]
        try:
            for alias in filter(None, given):
                check_label(alias, wordnet)
        except InputError as error:
            raise InputError(f"`aliases`: {error}") from None
    if reading == "literal":
        readings = [read_literally(text, wordnet) for text in read]
    else:
        readings = read_labels(read, wordnet, of_image=of_image)
    for place, found in enumerate(readings):
        if found.rule == "number" or read[place] != texts[place]:
            label = found.label._replace(spelling=spelling_of(texts[place]))
            readings[place] = found._replace(label=label, is_alias=read[place] != texts[place])
    stream = iter(readings)
    return {
        key: _counted(entry, list(islice(stream, len(entry.labels))), table)
        for key, entry in table.entries.items()
    }


def _counted(entry: Entry, readings: list[Reading], table: Classes) -> dict[int, Reading]:
    """Without dropped words, and without parts such as `bobcat_head`, which the literal labels tell."""
    kept = {i: found for i, found in enumerate(readings) if found.label.kind is not Kind.DROPPED}
    if len(kept) < 2 or entry.weights is not None:
        return kept
    wholes = set(meaningful([parse_label(text, table.wordnet) for text in entry.labels]))
    return {i: found for i, found in kept.items() if i in wholes or found.is_alias}
