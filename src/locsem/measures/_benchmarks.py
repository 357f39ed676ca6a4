"""What the class map learns from a table that lists a benchmark's classes, or says what they include."""

import re
from collections.abc import Iterable
from functools import cached_property

from locsem.lexicon import Entry, Reading, name_forms, parse_label, read_label, recognise, spelling_of
from locsem.measures._senses import WordSenses
from locsem.measures._truth_classes import TruthClasses

_BACKGROUND = Entry(("background",), name="background")
_VOC_CLASSES = 20
_ARTICLES = re.compile(r"(?<![^_])(?:an?|the|his|her|is|are)_")


def _after_head(reading: Reading) -> str:
    """The words that follow the head, less articles and "is", each closed by an underscore."""
    if not reading.is_phrase or reading.rule not in ("cut", "of", "lead-in", "view or state"):
        return ""
    rest = f"_{reading.bare}_".partition(f"_{reading.label.word}_")[2]
    return _ARTICLES.sub("", rest)


class BenchmarkRules:
    """Each public method gives the truth classes for a word's number."""

    def __init__(self, meanings: WordSenses, classes: TruthClasses) -> None:
        self._meanings, self._classes = meanings, classes
        self._setup, self._vocabulary = meanings.dataset.setup, meanings.dataset.vocabulary
        numbers = self._vocabulary.entry_numbers.get(None, {})
        self._class_of = {key: int(classes.of_entry[number]) for key, number in numbers.items()}
        self._included: dict[str, set[int]] = {}
        # By the words after the head: the head's sense, and the class.
        self._described: dict[str, list[tuple[int, int]]] = {}
        for key, items in self._setup.classes.includes.items() if self._setup.classes else ():
            for item in items if key in self._class_of else ():
                self._included.setdefault(spelling_of(item), set()).add(self._class_of[key])
                reading = read_label(item, self._vocabulary.wordnet)
                if reading.sense is not None and (rest := _after_head(reading)):
                    self._described.setdefault(rest, []).append((reading.sense, self._class_of[key]))
        self._descriptions = tuple(self._described)

    def listed(self, number: int) -> set[int]:
        """A word of a benchmark's list counts as the class in whose place it stands."""
        if (entry := self._listed.get(number)) is None:
            return set()
        if entry in self._twins:
            return {self._twins[entry]}
        if alike := {c for twin, c in self._twins.items() if twin.labels == entry.labels}:
            return alike
        senses = parse_label(entry.labels[0], self._vocabulary.wordnet).senses
        return {c for sense in senses for c in self._classes.by_concept.get(sense, ())}

    def including(self, number: int) -> set[int]:
        """Those that include the word itself, as a traffic sign does "sign", whose senses are wider."""
        word = self._vocabulary.words[number]
        text = word.name or (word.label.word if self._meanings.stated[number] is None else None)
        if not (text and self._included):
            return set()
        forms = (text, *self._vocabulary.wordnet.base_forms(text))
        return {c for form in forms for c in self._included.get(form, ())}

    def describing(self, number: int) -> set[int]:
        """Those that include a phrase such as "person riding", which takes in "a man riding a bike"."""
        reading = self._vocabulary.words[number].reading
        if not (self._descriptions and (rest := _after_head(reading)).startswith(self._descriptions)):
            return set()
        return {
            c
            for start in filter(rest.startswith, self._descriptions)
            for head, c in self._described[start]
            if self._meanings.nearest_above(number, (head,))
        }

    def narrowed(self, number: int, tied: set[int]) -> set[int]:
        """Of a benchmark's classes of one concept: the namesake, the "-other", or the plainest name."""
        if including := tied & self.including(number):
            return including
        concepts = {concept for c in tied for concept in self._classes.concepts[c]}
        if len(concepts) != 1 or not tied <= self._names.keys():
            return tied
        word, wordnet = self._vocabulary.words[number], self._vocabulary.wordnet
        titles = ((self._listed.get(number) or word).title, *wordnet.base_forms(word.label.word))
        tied = self._called(titles, tied) or {c for c in tied if "-other" in self._names[c]} or tied
        return self._called(wordnet.lemmas(*concepts), tied) or tied

    def _called(self, texts: Iterable[str], classes: set[int]) -> set[int]:
        """Those with the first of the texts that any has as its name."""
        found = ({c for c in classes if name_forms(text) & name_forms(self._names[c])} for text in texts)
        return next(filter(None, found), set())

    @cached_property
    def _listed(self) -> dict[int, Entry]:
        match, truth = recognise(self._setup.predicted_table), recognise(self._setup.classes)
        if match is None:
            return {}
        entries = match.entries
        # PAS-20b's models know background by the other 39 classes of Pascal Context.
        if match.preset.name == "context59-fcn" and truth and truth.preset.name in ("voc", "voc20b"):
            entries |= {key: _BACKGROUND for key, theirs in match.keys.items() if theirs >= _VOC_CLASSES}
        words = self._vocabulary.word_numbers.get(None, {})
        return {words[key]: entry for key, entry in entries.items() if key in words}

    @cached_property
    def _twins(self) -> dict[Entry, int]:
        """Where the truth's table is a benchmark's, its class for each of the preset's."""
        if (match := recognise(self._setup.classes)) is None:
            return {}
        known = match.agreed & self._class_of.keys()
        return {entry: self._class_of[key] for key, entry in match.entries.items() if key in known}

    @cached_property
    def _names(self) -> dict[int, str]:
        return {c: entry.title for entry, c in self._twins.items()}
