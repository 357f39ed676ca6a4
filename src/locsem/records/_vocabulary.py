"""Numbers every distinct truth entry and predicted word of a run, and links their concepts.

Of the options, only `reading`, `aliases` and `taxonomy` change it.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from locsem._errors import InputError
from locsem.lexicon import (
    Classes,
    Entry,
    Kind,
    Label,
    Reading,
    Taxonomy,
    read_entries,
    read_label,
    read_literally,
    spelling_of,
)
from locsem.records._record import UNCOVERED, Legend, Record
from locsem.records._setup import Setup

Output = TypeVar("Output")

# The first truth entry stands for ignored pixels, and the first word for abstentions.
IGNORED = ABSTAINED = 0

_NOTHING = Reading(Label(Kind.DROPPED, "", ""), None, "as written", None, "")
_LONGEST_NAME = 4  # words of a class's name that a phrase may end in


class TruthEntry(NamedTuple):
    title: str
    name: str | None  # as a spelling
    key: int | None  # its id in the data set's table
    written: tuple[str, ...]  # the labels that count
    readings: tuple[Reading, ...]
    concepts: tuple[int, ...]  # none for background
    is_thing: bool | None

    @property
    def labels(self) -> list[Label]:
        return [reading.label for reading in self.readings]


class Word(NamedTuple):
    title: str
    reading: Reading
    name: str | None = None  # as a spelling
    entry: int | None = None  # for an id of the truth's own table
    called: str = ""  # the part of it that the truth or the taxonomy has too, else all of it
    concept: int | None = None  # if its text alone tells

    @property
    def label(self) -> Label:
        return self.reading.label


class WordWeights(NamedTuple):
    """The words of one predicted id, with shares that sum to one."""

    words: tuple[int, ...]
    shares: tuple[float, ...]
    is_weighted: bool = False

    @property
    def heaviest(self) -> int:
        return self.words[self.shares.index(max(self.shares)) if self.is_weighted else 0]


def _has_uncovered(legend: Legend) -> bool:
    return legend.keys is not None and legend.keys[0] == UNCOVERED


class Vocabulary:
    """Each mapping from tables has None for the data set's table, and leaves out ignored ids.

    `ends` has the readings of those labels of the taxonomy that the truth does not have.
    """

    def __init__(self, setup: Setup, records: Collection[Record]) -> None:
        self.wordnet = setup.wordnet
        self.is_natural = setup.settings.reading == "natural"
        self.entries = [TruthEntry("ignored", None, None, (), (), (), None)]
        self.words = [Word("abstained", _NOTHING)]
        self.entry_numbers: dict[Classes | None, dict[int | None, int]] = {}
        self.word_numbers: dict[Classes | None, dict[int | None, int]] = {}
        self.word_weights: dict[Classes | None, dict[int | None, WordWeights]] = {}
        self.named: dict[str, list[int]] = {}
        self.ends: dict[str, Reading] = {}
        self._own: dict[str, int] = {}  # the concepts that WordNet lacks
        self._heads: dict[int, int] = {}
        self._spelled: dict[str, int | None] = {}  # the concept of each label of the truth or the taxonomy
        self._settled: set[str] = set()  # those of them that mean just that in a prediction too
        self._names: dict[int, str] = {}
        self._first_alike = [ABSTAINED]
        self._seen: dict[Hashable, int] = {}
        self._setup = setup
        tables = dict.fromkeys((record.truth.table, record.prediction.table) for record in records)
        truth_tables = [table for table in dict.fromkeys(truth for truth, _ in tables) if table is not None]
        self.has_one_table = setup.classes is not None and not truth_tables
        slots: dict[Classes | None, Classes] = {} if setup.classes is None else {None: setup.classes}
        slots |= {table: table for table in truth_tables}
        for slot, table in slots.items():
            self._add_truth(slot, table)
        links = [*self._given_links(), *(link for item in slots.items() for link in self._included(*item))]
        self._compounds = {
            *self.named,
            *(own for own, concept in self._own.items() if concept in self._heads),
        }
        self._name_endings = {name.rpartition("_")[2] for name in self._compounds if "_" in name}
        self.linked = {concept for link in links for concept in link}
        self.taxonomy = Taxonomy(self.wordnet, links, self._heads, self.concept_names)
        for slot in dict.fromkeys(predicted for _, predicted in tables):
            self.add_predicted(slot)
        # An image without objects needs no table.
        self.entry_numbers.setdefault(None, {})
        self.added_background: int | None = None  # the entry, if the tables have none
        if any(_has_uncovered(record.truth) for record in records):
            self.add_background()
        elif any(_has_uncovered(record.prediction) for record in records):
            self._read_uncovered()

    @property
    def concept_count(self) -> int:
        return len(self.wordnet) + len(self._own)

    def concept_name(self, concept: int) -> str:
        if concept not in self._names:
            self._names[concept] = self.wordnet.name(concept)
        return self._names[concept]

    def concept_names(self, concepts: Iterable[int]) -> list[str]:
        return list(map(self.concept_name, concepts))

    def read(self, text: str) -> Reading:
        """A label that an option holds."""
        aliases = self._setup.settings.aliases
        alias = aliases.of(text, self.wordnet) if aliases else None
        return (read_label if self.is_natural else read_literally)(alias or text, self.wordnet)

    def spelled(self, text: str) -> int | None:
        """The concept of a label that the truth or the taxonomy has."""
        return self._spelled.get(spelling_of(text))

    def concepts_called(self, text: str) -> tuple[int, ...]:
        """What a text means as ground truth, where the truth's names and labels come first."""
        if not self._is_known(spelling := spelling_of(text)):
            spelling = (reading := self.read(text)).bare
            if not self._is_known(spelling):
                return () if reading.sense is None or reading.is_phrase else (reading.sense,)
        if spelling in self.named:
            return tuple(dict.fromkeys(c for n in self.named[spelling] for c in self.entries[n].concepts))
        return () if (concept := self._spelled[spelling]) is None else (concept,)

    def entries_meant(self, word: Word) -> list[int] | None:
        """The truth entries that a word is the id or the name of."""
        return self.named.get(word.called) if word.entry is None else [word.entry]

    def each_word(self, function: Callable[[int], Output]) -> list[Output]:
        """`function(number)` for each word, where that depends only on the senses that the word may have.

        It is called once for all the phrases that have one head.
        """
        found = {first: function(first) for first in dict.fromkeys(self._first_alike)}
        return list(map(found.__getitem__, self._first_alike))

    def read_truth_as(self, alias: int, key: int) -> None:
        if key in (numbers := self.entry_numbers[None]):
            numbers[alias] = numbers[key]

    def read_prediction_as(self, alias: int, key: int) -> None:
        if key in (weighted := self.word_weights[None]):
            weighted[alias] = weighted[key]
            self.word_numbers[None][alias] = weighted[key].heaviest

    def add_background(self) -> None:
        """For what no true mask covers."""
        if self._background() is None:
            taken = self._setup.classes.entries if self._setup.classes is not None else {}
            key = min(*taken, 0) - 1 if 0 in taken else 0
            entry = Entry(("background",), name="background")
            self.added_background = self._new_entry(
                entry, {0: read_literally("background", self.wordnet)}, key, None
            )
        self._read_uncovered()

    def _background(self) -> int | None:
        found = [number for number, entry in enumerate(self.entries) if number and not entry.concepts]
        return min(
            found, key=lambda number: self.entries[number].name not in (None, "background"), default=None
        )

    def _read_uncovered(self) -> None:
        """Where the truth has no background, what no predicted mask covers is an abstention."""
        if (number := self._background()) is None:
            return
        for numbers in self.entry_numbers.values():
            numbers[UNCOVERED] = number
        entry = self.entries[number]
        word = self._word_number(entry.title, entry.readings[0], entry.name, number)
        for slot, weighted in self.word_weights.items():
            weighted[UNCOVERED], self.word_numbers[slot][UNCOVERED] = WordWeights((word,), (1.0,)), word

    def _readings(self, slot: Classes | None, table: Classes) -> dict[int, dict[int, Reading]]:
        settings = self._setup.settings
        found = read_entries(table, settings.reading, settings.aliases, of_image=slot is not None)
        return {key: readings for key, readings in found.items() if readings and key not in table.ignore}

    def _add_truth(self, slot: Classes | None, table: Classes) -> None:
        numbers = self.entry_numbers[slot] = {}
        for key, readings in self._readings(slot, table).items():
            entry, is_thing = table.entries[key], None if table.things is None else key in table.things
            # Ids with one name and the same labels are one class, as where many become "background".
            own_key = key if slot is None and not entry.name else None
            identity = ("entry", table.normalised[key], is_thing, own_key, *readings.values())
            if identity not in self._seen:
                self._seen[identity] = self._new_entry(
                    entry, readings, key if slot is None else None, is_thing
                )
            numbers[key] = self._seen[identity]

    def _new_entry(
        self, entry: Entry, readings: dict[int, Reading], key: int | None, is_thing: bool | None
    ) -> int:
        written = tuple(entry.labels[i] for i in readings)
        concepts = sorted({c for c in map(self._add_label, readings.values()) if c is not None})
        shown = (
            reading.bare.replace("_", " ") if key is None and reading.rule == "number" else text
            for text, reading in zip(written, readings.values(), strict=True)
        )
        title, name = entry.name or " | ".join(shown), entry.name and spelling_of(entry.name)
        if name:
            self.named.setdefault(name, []).append(len(self.entries))
        self.entries.append(
            TruthEntry(title, name, key, written, (*readings.values(),), (*concepts,), is_thing)
        )
        return len(self.entries) - 1

    def _add_label(self, reading: Reading) -> int | None:
        """Its concept in ground truth, where a phrase is one of its own, under its head's."""
        concept, texts = reading.sense, (reading.label.spelling, reading.bare)
        if reading.is_phrase or reading.label.kind is Kind.OUTSIDE:
            concept = self._own_concept(reading.bare)
            self._settled.update(texts)
            if reading.sense is not None:
                self._heads[concept] = reading.sense
        elif reading.is_alias or reading.rule == "number":
            self._settled.update({reading.label.spelling} - {reading.bare})
        for text in texts:
            self._spelled.setdefault(text, concept)
        return concept

    def _own_concept(self, spelling: str) -> int:
        if spelling not in self._own:
            self._names[self.concept_count] = spelling
            self._own[spelling] = self.concept_count
        return self._own[spelling]

    def _is_known(self, spelling: str) -> bool:
        return spelling in self.named or spelling in self._spelled

    def _given_links(self) -> Iterator[tuple[int, int]]:
        for child, parent in self._setup.settings.taxonomy:
            below, above = self._end(child), self._end(parent)
            # Two spellings of one concept state nothing. One spelling twice is a circle.
            yield from ((a, b) for a in below for b in above if a != b or child == parent)

    def _end(self, spelling: str) -> tuple[int, ...]:
        if not self._is_known(spelling):
            try:
                reading = self.read(spelling)
            except InputError as error:
                raise InputError(f"`taxonomy`: {error}") from None
            if not self._is_known(reading.bare):
                self.ends[spelling] = reading
                self._add_label(reading)
                self._settled.add(reading.bare)
        if not (concepts := self.concepts_called(spelling)):
            raise InputError(f"`taxonomy` has {spelling!r}, which stands for no concept; remove its links")
        return concepts

    def _included(self, slot: Classes | None, table: Classes) -> Iterator[tuple[int, int]]:
        numbers = self.entry_numbers[slot]
        included = {key: items for key, items in table.includes.items() if key in numbers and self.is_natural}
        taken = {c for number in numbers.values() for c in self.entries[number].concepts} if included else ()
        for key, items in included.items():
            concepts = self.entries[numbers[key]].concepts
            heads = [self._heads.get(concept, concept) for concept in concepts]
            above = set(self.wordnet.ancestors(heads, "is-a")[0].values.tolist())
            for reading in (read_label(item, self.wordnet) for item in items):
                child = reading.sense
                if child is None or reading.is_phrase:
                    child = self._add_label(reading)
                # A bare word may be wider than its class, as "table" is for a dining table.
                elif reading.label.kind is Kind.WORD and (
                    child in taken or above & {*reading.label.candidates}
                ):
                    continue
                yield from ((child, parent) for parent in concepts if child is not None and child != parent)

    def add_predicted(self, slot: Classes | None) -> None:
        table = self._setup.predicted_table if slot is None else slot
        weighted = self.word_weights[slot] = {}
        if table is not None and slot is None and self._setup.has_own_table:
            own = self.entry_numbers[None]
            for key in table.entries:
                if key in own and key not in table.ignore:
                    meant = self.entries[own[key]]
                    number = self._word_number(meant.title, meant.readings[0], meant.name, own[key])
                    weighted[key] = WordWeights((number,), (1.0,))
        if table is not None and len(weighted) < len(table.entries.keys() - table.ignore):
            for key, readings in self._readings(slot, table).items():
                if key not in weighted and (found := self._word_weights(table.entries[key], readings)):
                    weighted[key] = found
            if slot is None:
                weighted = self.word_weights[slot] = {
                    key: weighted[key] for key in table.entries if key in weighted
                }
        self.word_numbers[slot] = {key: weights_of_id.heaviest for key, weights_of_id in weighted.items()}

    def _word_weights(self, entry: Entry, readings: dict[int, Reading]) -> WordWeights | None:
        name = entry.name if len(readings) == 1 else None
        spelled = name and spelling_of(name)
        words = tuple(
            [self._word_number(name or entry.labels[i], one, spelled) for i, one in readings.items()]
        )
        if entry.weights is None:
            return WordWeights(words, (1 / len(words),) * len(words))
        weights = [entry.weights[i] for i in readings]
        if not any(weights):
            return None
        # Scaling by the largest first keeps the sum finite.
        largest = max(weights)
        total = sum(weight / largest for weight in weights)
        return WordWeights(words, tuple(weight / largest / total for weight in weights), True)

    def _word_number(self, title: str, reading: Reading, name: str | None, entry: int | None = None) -> int:
        identity = (reading.label.spelling, name, entry, reading.bare, reading.rule)
        if (number := self._seen.setdefault(identity, len(self.words))) == len(self.words):
            called = self._called(reading)
            if called in self._settled:
                concept = self._spelled[called]
            elif reading.label.kind is Kind.OUTSIDE:
                concept = self._own_concept(called)
            else:
                concept = reading.sense if reading.label.kind is Kind.SENSE else None
            self.words.append(
                Word(title, reading, None if reading.is_alias else name, entry, called, concept)
            )
            label, named = reading.label, called in self.named and called
            head = ("head", label.word, label.senses, label.base_senses, reading.sense, named, entry, concept)
            is_phrase = reading.is_phrase and label.kind is Kind.WORD
            self._first_alike.append(self._seen.setdefault(head, number) if is_phrase else number)
        return number

    def _called(self, reading: Reading) -> str:
        label, texts = reading.label, [reading.label.spelling, reading.bare]
        # A qualifier or a synonym may rule out the very sense that the truth has.
        if self.is_natural and label.kind is Kind.WORD and reading.rule not in ("qualifier", "synonyms"):
            forms = [label.word]
            if reading.sense in label.base_senses:
                forms += self.wordnet.base_forms(label.word)
            if reading.is_phrase and not self._name_endings.isdisjoint(forms):
                # A name or a phrase of the truth is a compound too: "a red stop sign".
                before = f"_{reading.bare}".partition(f"_{label.word}")[0].split("_")[1 - _LONGEST_NAME :]
                endings = ("_".join([*before[i:], form]) for i in range(len(before)) for form in forms)
                texts += (ending for ending in endings if ending in self._compounds)
            texts += forms
        return next(filter(self._is_known, texts), reading.bare)
