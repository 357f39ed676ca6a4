"""The labels that some texts are to be read as: a mapping, or a function with its answers so far."""

import pickle
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from locsem._errors import InputError
from locsem.lexicon._entries import Entry, as_items, label_text
from locsem.lexicon._labels import Kind, check_label, checked_spelling, parse_label, spelling_of
from locsem.lexicon._wordnet import WordNet, load_wordnet


def as_pairs(given: Any, option: str, wanted: str) -> list[tuple[str, str]]:
    """A mapping to one label or several, or a list of pairs, as pairs of texts."""
    if hasattr(given, "items"):
        # A nested tree runs from parent to child, the other way round.
        if nested := [key for key, value in given.items() if hasattr(value, "items")]:
            raise InputError(f"`{option}` has a mapping under {nested[0]!r:.80}; give {wanted}")
        rows = [(key, item) for key, value in given.items() for item in as_items(value)]
    else:
        rows = as_items(given)
    pairs = []
    for row in rows:
        if not isinstance(row, tuple | list) or len(row) != 2:
            raise InputError(f"`{option}` holds {row!r:.80}; give {wanted}")
        try:
            first, second = (label_text(item, load_wordnet()) for item in row)
            checked_spelling(first), checked_spelling(second)
        except InputError as error:
            raise InputError(f"`{option}`: {error}") from None
        pairs.append((first, second))
    return pairs


class Aliases:
    """A mapping goes by spellings. A function's answers go by the very text that it was asked."""

    def __init__(
        self,
        answers: Mapping[str, str | None],
        from_function: bool = False,
        function: Callable[[str], Any] | bytes | None = None,  # bytes while it is still pickled
    ) -> None:
        self._answers, self._from_function, self._function = dict(answers), from_function, function
        self._lock = threading.RLock()

    @classmethod
    def checked(cls, given: Any) -> "Aliases | None":
        if given is None or isinstance(given, Aliases):
            return given
        if callable(given):
            return cls({}, True, given)
        answers: dict[str, str] = {}
        for text, label in as_pairs(given, "aliases", "a mapping from texts to labels, a file or a function"):
            if spelling_of(earlier := answers.setdefault(spelling_of(text), label)) != spelling_of(label):
                raise InputError(f"`aliases` reads {text!r} as both {earlier!r} and {label!r}; give it one")
        return cls(answers) if answers else None

    def of(self, text: str, wordnet: WordNet) -> str | None:
        if not self._from_function:
            return self._answers.get(spelling_of(text))
        if parse_label(text, wordnet).kind in (Kind.SENSE, Kind.BACKGROUND, Kind.DROPPED):
            return None
        with self._lock:
            if text not in self._answers:
                self._answers[text] = self._asked(text, wordnet)
            return self._answers[text]

    def of_entry(self, entry: Entry, wordnet: WordNet) -> list[str | None]:
        """For each label. The alias of a class's name stands for its one label."""
        if entry.name and len(entry.labels) == 1 and (alias := self.of(entry.name, wordnet)):
            return [alias]
        return [self.of(label, wordnet) for label in entry.labels]

    def ask(self, entries: Iterable[Entry], wordnet: WordNet) -> None:
        """Has the function answer now, so that the run can be saved or sent without it."""
        if self._from_function and self._callable():
            for entry in entries:
                self.of_entry(entry, wordnet)

    def adopt(self, other: "Aliases") -> None:
        """Takes the answers of a run that is merged in, and its function if this has none."""
        with self._lock:
            self._answers = other._known() | self._answers
            self._function = self._function or other._function

    def difference(self, other: "Aliases") -> str | None:
        if self._from_function != other._from_function:
            return "only one has its aliases from a function"
        ours, theirs = self._known(), other._known()
        for text in sorted(
            ours.keys() & theirs.keys() if self._from_function else ours.keys() | theirs.keys()
        ):
            one, another = ours.get(text) or text, theirs.get(text) or text
            if spelling_of(one) != spelling_of(another):
                return f"aliases read {text!r} as {one!r} against {another!r}"
        return None

    def pairs(self) -> list[list[str]]:
        return [[text, label] for text, label in sorted(self._known().items()) if label]

    def to_json(self) -> dict[str, Any]:
        """The arguments that make it again, less the function."""
        return {"answers": dict(sorted(self._known().items())), "from_function": self._from_function}

    def __reduce__(self) -> tuple[Any, ...]:
        # A lambda cannot be pickled, and a worker may lack the function's module. Most need only the answers.
        function = self._function if isinstance(self._function, bytes) else None
        if callable(self._function):
            with suppress(pickle.PicklingError, AttributeError, TypeError):
                function = pickle.dumps(self._function)
        return Aliases, (self._known(), self._from_function, function)

    def __deepcopy__(self, memo: Any) -> "Aliases":
        return self

    def _known(self) -> dict[str, str | None]:
        return self._answers.copy()

    def _callable(self) -> Callable[[str], Any] | None:
        if isinstance(self._function, bytes):
            with suppress(ImportError, AttributeError):
                self._function = pickle.loads(self._function)
        return self._function if callable(self._function) else None

    def _asked(self, text: str, wordnet: WordNet) -> str | None:
        if (function := self._callable()) is None:
            raise InputError(
                f"this run's aliases came from a function, which is not kept with it and was never asked "
                f"about {text!r:.80}; give `aliases` again"
            )
        if (answer := function(text)) is None:
            return None
        try:
            check_label(label := label_text(answer, wordnet), wordnet)
        except InputError as error:
            raise InputError(f"`aliases` answered {answer!r:.80} for {text!r:.80}: {error}") from None
        return None if spelling_of(label) == spelling_of(text) else label
