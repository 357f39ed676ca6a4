"""Numbers every distinct truth entry and predicted word of a run. No option changes it."""

from collections.abc import Collection, Hashable, Iterable
from typing import NamedTuple

from locsem.lexicon import Classes, Entry, Kind, Label, make_entry, meaningful, parse_label, spelling_of
from locsem.records._record import UNCOVERED, Legend, Record
from locsem.records._setup import Setup

# The first truth entry stands for ignored pixels, and the first word for abstentions.
IGNORED = ABSTAINED = 0

_NOTHING = Label(Kind.DROPPED, "", "")


class TruthEntry(NamedTuple):
    title: str
    name: str | None  # as a spelling
    key: int | None  # its id in the data set's table
    written: tuple[str, ...]  # the labels that count
    labels: tuple[Label, ...]
    concepts: tuple[int, ...]  # none for background
    is_thing: bool | None


class Word(NamedTuple):
    title: str
    label: Label
    name: str | None = None  # as a spelling
    entry: int | None = None  # for an id of the truth's own table


class WordWeights(NamedTuple):
    """The words of one predicted id, with shares that sum to one."""

    words: tuple[int, ...]
    shares: tuple[float, ...]
    is_weighted: bool = False

    @property
    def heaviest(self) -> int:
        return self.words[self.shares.index(max(self.shares))]


def _has_uncovered(legend: Legend) -> bool:
    return legend.keys is not None and legend.keys[0] == UNCOVERED


class Vocabulary:
    """Each mapping from tables has None for the data set's table, and leaves out ignored ids."""

    def __init__(self, setup: Setup, records: Collection[Record]) -> None:
        self.wordnet = setup.wordnet
        self.entries = [TruthEntry("ignored", None, None, (), (), (), None)]
        self.words = [Word("abstained", _NOTHING)]
        self.entry_numbers: dict[Classes | None, dict[int | None, int]] = {}
        self.word_numbers: dict[Classes | None, dict[int | None, int]] = {}
        self.word_weights: dict[Classes | None, dict[int | None, WordWeights]] = {}
        self._outside: dict[str, int] = {}
        self._seen: dict[Hashable, int] = {}
        self._setup = setup
        if setup.classes is not None:
            self._add_truth(None, setup.classes)
        self.has_one_table = setup.classes is not None
        for record in records:
            table = record.truth.table
            if table is not None and table not in self.entry_numbers:
                self._add_truth(table, table)
                self.has_one_table = False
            if record.prediction.table not in self.word_weights:
                self.add_predicted(record.prediction.table)
        # An image without objects needs no table.
        self.entry_numbers.setdefault(None, {})
        self.added_background: int | None = None  # the entry, if the tables have none
        if any(_has_uncovered(record.truth) for record in records):
            self.add_background()
        elif any(_has_uncovered(record.prediction) for record in records):
            self._read_uncovered()
        self.named: dict[str, list[int]] = {}
        for number, entry in enumerate(self.entries):
            if entry.name:
                self.named.setdefault(entry.name, []).append(number)

    @property
    def concept_count(self) -> int:
        return len(self.wordnet) + len(self._outside)

    def concept_of(self, label: Label) -> int:
        """The concept that the label has in ground truth. Those outside WordNet are numbered after it."""
        if label.kind is Kind.OUTSIDE:
            return self._outside.setdefault(label.spelling, self.concept_count)
        return label.candidates[0]

    def outside_concept(self, spelling: str) -> int | None:
        return self._outside.get(spelling)

    def concept_names(self, concepts: Iterable[int]) -> list[str]:
        outside, inside = list(self._outside), len(self.wordnet)
        return [self.wordnet.name(c) if c < inside else outside[c - inside] for c in concepts]

    def entries_meant(self, word: Word) -> list[int] | None:
        """The truth entries that a word is the id or the name of."""
        return self.named.get(word.label.spelling) if word.entry is None else [word.entry]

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
            self.added_background = self._new_entry(
                make_entry("background", "background", self.wordnet), key, None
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
        word = self._word_number(Word(entry.title, entry.labels[0], entry.name, number))
        for slot, weighted in self.word_weights.items():
            weighted[UNCOVERED], self.word_numbers[slot][UNCOVERED] = WordWeights((word,), (1.0,)), word

    def _add_truth(self, slot: Classes | None, table: Classes) -> None:
        numbers = self.entry_numbers[slot] = {}
        for key, entry in table.entries.items():
            if key in table.ignore:
                continue
            is_thing = None if table.things is None else key in table.things
            # Ids with one name and the same labels are one class, as where many become "background".
            identity = (
                "entry",
                table.normalised[key],
                is_thing,
                key if slot is None and not entry.name else None,
            )
            if identity not in self._seen:
                self._seen[identity] = self._new_entry(entry, key if slot is None else None, is_thing)
            if self._seen[identity] != IGNORED:
                numbers[key] = self._seen[identity]

    def _new_entry(self, entry: Entry, key: int | None, is_thing: bool | None) -> int:
        parsed = [parse_label(text, self.wordnet) for text in entry.labels]
        kept = meaningful(parsed)
        if not kept:
            return IGNORED
        labels, written = tuple(parsed[i] for i in kept), tuple(entry.labels[i] for i in kept)
        concepts = sorted({self.concept_of(label) for label in labels if label.kind is not Kind.BACKGROUND})
        title, name = entry.name or " | ".join(written), entry.name and spelling_of(entry.name)
        self.entries.append(TruthEntry(title, name, key, written, labels, tuple(concepts), is_thing))
        return len(self.entries) - 1

    def add_predicted(self, slot: Classes | None) -> None:
        table = self._setup.predicted_table if slot is None else slot
        weighted = self.word_weights[slot] = {}
        own = self.entry_numbers[None] if slot is None and self._setup.has_own_table else {}
        for key, entry in table.entries.items() if table is not None else ():
            if table is None or key in table.ignore:
                continue
            if key in own:
                meant = self.entries[own[key]]
                word = Word(meant.title, meant.labels[0], meant.name, own[key])
                weighted[key] = WordWeights((self._word_number(word),), (1.0,))
            elif weights_of_id := self._word_weights(entry):
                weighted[key] = weights_of_id
        self.word_numbers[slot] = {key: weights_of_id.heaviest for key, weights_of_id in weighted.items()}

    def _word_weights(self, entry: Entry) -> WordWeights | None:
        parsed = [parse_label(text, self.wordnet) for text in entry.labels]
        if entry.weights is None:
            kept = meaningful(parsed)
        else:
            kept = [i for i, label in enumerate(parsed) if label.kind is not Kind.DROPPED]
        name = entry.name if len(kept) == 1 else None
        words = tuple(
            self._word_number(Word(name or entry.labels[i], parsed[i], name and spelling_of(name)))
            for i in kept
        )
        weights = [1.0 if entry.weights is None else entry.weights[i] for i in kept]
        if not any(weights):
            return None
        # Scaling by the largest first keeps the sum finite.
        largest = max(weights)
        total = sum(weight / largest for weight in weights)
        return WordWeights(
            words, tuple(weight / largest / total for weight in weights), entry.weights is not None
        )

    def _word_number(self, word: Word) -> int:
        identity = ("word", word.label.spelling, word.name, word.entry)
        if identity not in self._seen:
            self._seen[identity] = len(self.words)
            self.words.append(word)
            if word.label.kind is Kind.OUTSIDE:
                self.concept_of(word.label)
        return self._seen[identity]
