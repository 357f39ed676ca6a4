"""The table of a model's label maps."""

from collections.abc import Iterable

from locsem._errors import InputError
from locsem.lexicon import BUNDLED_VERSION, Classes, load_wordnet, make_entry, spelling_of


def word_classes(word_sets: Iterable[Iterable[str]], senses: Classes | None) -> Classes:
    """Ids from 1 in the order of a labeler's vocabulary. A word that names a class of `senses` means it."""
    wordnet = load_wordnet(BUNDLED_VERSION) if senses is None else senses.wordnet
    meanings: dict[str, set[tuple[str, ...]]] = {}
    for key, entry in () if senses is None else senses.entries.items():
        if senses is not None and key not in senses.ignore:
            meanings.setdefault(spelling_of(entry.title), set()).add(entry.labels)
    words, labels = dict(enumerate(sorted(set[str]().union(*word_sets)), 1)), {}
    for key, word in words.items():
        found = meanings.get(spelling_of(word), set())
        # A name that two classes share stays a plain word, which may be either.
        labels[key] = list(min(found)) if len(found) == 1 else [word]
        try:
            make_entry(labels[key], word, wordnet)
        except InputError as error:
            raise InputError(f"the keyword {word!r:.60}: {error}") from None
    return Classes(labels, names=words, ignore=[0], wordnet=wordnet.version)
