"""Each guess about a label, with the lines that would settle it."""

import csv
import io
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, count
from os.path import commonprefix
from typing import Any, NamedTuple, TypeVar

from locsem.analysis import Result
from locsem.formats.classes import labels_cell, text_cell
from locsem.lexicon import Entry, spelling_of
from locsem.measures import EARNS_NOTHING, OUTSIDE, PHRASE, Guess
from locsem.records import ABSTAINED
from locsem.web.report._classes import calls_of
from locsem.web.report._paths import image_folder
from locsem.web.report._tree import short_gloss

_CLASSES_OFFERED = 3
_MOST_OF_A_KIND = 2000  # of each side
_FIELDS = ("kind", "side", "label", "concept", "fix", "where", "start")

_T = TypeVar("_T")


class ClassGuess(NamedTuple):
    title: str
    share: float
    is_assumed: bool  # else the word has no class


class Use(NamedTuple):
    """A row of a table that has a label."""

    image: str | None  # None for the data set's table
    key: int
    entry: Entry
    has_names: bool


def guess_table(result: Result) -> dict[str, Any]:
    """A large vocabulary says the same things many times, so rows hold positions in `texts`.

    A row is its share of the pixels that the truth does not ignore, its `fields`, and then each choice's
    description and its line after `start`. The first choice is the guess itself, or has a blank to fill in.
    """
    fixes = _Fixes(result)
    positions: dict[str | None, int] = {}
    rows = []
    of_labels = _largest(result.guesses, lambda guess: (guess.kind, guess.side))  # in order of their pixels
    by_share = sorted(fixes.class_guesses(), key=lambda guess: -guess.share)
    of_classes = _largest(by_share, lambda guess: guess.is_assumed)
    for guess in (*map(fixes.of_label, of_labels), *map(fixes.of_class_map, of_classes)):
        start = guess["start"] = commonprefix([line for _, line in guess["choices"]])  # noqa: RUF071
        choices = ((description, line[len(start) :]) for description, line in guess["choices"])
        texts = chain((guess[field] for field in _FIELDS), *choices)
        rows.append([guess["share"], *(positions.setdefault(text, len(positions)) for text in texts)])
    left_out = len(result.guesses) + len(by_share) - len(rows)
    return {"fields": _FIELDS, "texts": list(positions), "rows": rows, "leftOut": left_out}


def _largest(guesses: Iterable[_T], kind_of: Callable[[_T], Hashable]) -> list[_T]:
    """The first of each kind."""
    counters: dict[Hashable, Iterator[int]] = defaultdict(count)
    return [guess for guess in guesses if next(counters[kind_of(guess)]) < _MOST_OF_A_KIND]


class _Fixes:
    def __init__(self, result: Result) -> None:
        self._result, self._vocabulary = result, result.dataset.vocabulary
        self._wordnet, self._class_map = self._vocabulary.wordnet, result.evaluation.class_map
        self._classes = self._class_map.classes
        self._uses = {side: _uses(result, side) for side in ("truth", "prediction")}
        calls, words = calls_of(result), self._vocabulary.words
        self._word_shares = calls.shares("word", len(words))
        self._class_shares = calls.shares("truth", len(self._classes))
        self._labels = {("prediction", word.label.spelling): word.label for word in words} | {
            ("truth", label.spelling): label for entry in self._vocabulary.entries for label in entry.labels
        }
        self._numbers: dict[str, list[int]] = {}
        for number, word in enumerate(words[ABSTAINED + 1 :], ABSTAINED + 1):
            self._numbers.setdefault(word.title, []).append(number)
        self._lies_on: dict[int, list[int]] = {}
        for word_number, truth in zip(calls.word.tolist(), calls.truth.tolist(), strict=True):
            if len(found := self._lies_on.setdefault(word_number, [])) < _CLASSES_OFFERED:
                found.append(truth)

    def of_label(self, guess: Guess) -> dict[str, Any]:
        spelling = spelling_of(guess.label)
        if guess.side == "taxonomy":
            return vars(guess) | {"share": 0, "where": "", "choices": []}
        if guess.side == "truth":
            share = sum(self._class_shares[c] for c in self._classes.by_spelling.get(spelling, ()))
        else:
            numbers = self._numbers[guess.label]
            share, word = sum(self._word_shares[n] for n in numbers), self._vocabulary.words[numbers[0]]
            spelling = word.label.spelling
            if word.entry is not None and guess.kind == EARNS_NOTHING:
                fix = "the truth lacks this class, or none of it got an answer. The table needs no change"
                return vars(guess) | {"share": share, "fix": fix, "where": "", "choices": []}
        uses = self._uses[guess.side].get(spelling, [])
        named = [use for use in uses if use.entry.name == guess.label]
        uses = (guess.side == "prediction" and named) or uses
        shown = [use for use in uses if use.image == uses[0].image]
        keeps_name = guess.kind in (OUTSIDE, PHRASE) and guess.side == "truth"
        choices = [
            [description, "\n".join(_line(use, spelling, label, keeps_name) for use in shown)]
            for label, description in self._labels_offered(guess, spelling)
        ]
        return vars(guess) | {"share": share, "where": _where(uses, keeps_name), "choices": choices}

    def class_guesses(self) -> Iterator[ClassGuess]:
        """Of the words that were used, those that mIoU and PQ take for an ancestor's class or for none."""
        if self._result.miou.reason and self._result.ap.reason:
            return
        for title, numbers in self._numbers.items():
            share, reason = sum(self._word_shares[n] for n in numbers), self._class_map.reasons[numbers[0]]
            if share and reason in ("ancestor", "tie", "none"):
                yield ClassGuess(title, share, reason == "ancestor")

    def of_class_map(self, guess: ClassGuess) -> dict[str, Any]:
        title, share, is_assumed = guess
        classes, numbers = self._classes, self._numbers[title]
        taken = [int(self._class_map.of_word[numbers[0]])] if is_assumed else []
        offered = dict.fromkeys(taken + self._under(numbers))
        targets = [(self._reference(c), f"Count it as {classes.names[c]}") for c in offered]
        if taken:
            targets.append(("", "Count it as no class"))
        else:
            targets.insert(0, ("CLASS", "Choose a class"))
        return {
            "kind": "class assumed" if taken else "no class",
            "side": "prediction",
            "label": title,
            "concept": classes.names[taken[0]] if taken else None,
            "fix": "for mIoU and PQ, say which class it counts as",
            "share": share,
            "where": "Add to the command",
            "choices": [
                [text, f"--class-map {shlex.quote(f'{title}={target}')}"] for target, text in targets
            ],
        }

    def _reference(self, position: int) -> str:
        name = self._classes.names[position]
        return name if self._classes.called(name) == {position} else str(self._classes.keys[position])

    def _under(self, numbers: list[int]) -> list[int]:
        return [truth for number in numbers for truth in self._lies_on.get(number, ())]

    def _labels_offered(self, guess: Guess, spelling: str) -> Iterator[tuple[str, str]]:
        wordnet = self._wordnet
        if guess.kind in (OUTSIDE, EARNS_NOTHING):
            yield "CONCEPT", "Choose a concept"
            if guess.side == "truth":
                # The last word of a phrase is usually what the thing is.
                concepts = list(wordnet.senses(spelling.rpartition("_")[2]))
            else:
                under = self._under(self._numbers[guess.label])
                concepts = [concept for truth in under for concept in self._classes.concepts[truth]]
        else:
            # What was taken comes first.
            candidates = self._labels[guess.side, spelling].candidates
            concepts = sorted(candidates, key=lambda c: self._vocabulary.concept_name(c) != guess.concept)
        for concept in dict.fromkeys(concepts):
            if concept < len(wordnet):
                yield wordnet.name(concept), f"{wordnet.name(concept)}: {short_gloss(wordnet, concept)}"


def _uses(result: Result, side: str) -> dict[str, list[Use]]:
    """By spelling. A table that several images share goes by the first of them."""
    dataset = result.dataset
    shared = dataset.setup.classes if side == "truth" else dataset.setup.predicted_table
    owners: dict[Any, str | None] = {shared: None}
    folder = image_folder(result)
    for image_id, record in zip(dataset.image_ids, dataset.records, strict=True):
        owners.setdefault(getattr(record, side).table, str(image_id).removeprefix(folder))
    owners.pop(None, None)
    found: dict[str, list[Use]] = {}
    for table, owner in owners.items():
        has_names = bool(table.names)
        for key, entry in table.entries.items():
            for spelling in set(map(spelling_of, entry.labels)) if key not in table.ignore else ():
                found.setdefault(spelling, []).append(Use(owner, key, entry, has_names))
    return found


def _line(use: Use, spelling: str, label: str, keeps_name: bool) -> str:
    entry = use.entry._replace(
        labels=tuple(label if spelling_of(old) == spelling else old for old in use.entry.labels)
    )
    if use.image is not None:
        return f"{use.key}: {' | '.join(entry.labels) if entry.weights is None else labels_cell(entry)}"
    name = use.entry.title if keeps_name else entry.name
    names = [text_cell((name,)) if name else ""] if use.has_names or keeps_name else []
    line = io.StringIO()
    csv.writer(line, delimiter="\t", lineterminator="").writerow([use.key, *names, labels_cell(entry)])
    return line.getvalue()


def _where(uses: list[Use], keeps_name: bool) -> str:
    first = uses[0]
    if first.image is None:
        return f"Row of the table: id, {'name, concept' if first.has_names or keeps_name else 'label'}"
    others = len({use.image for use in uses}) - 1
    return f"In the labels of {first.image}" + (f", and of at least {others} more" if others else "")
