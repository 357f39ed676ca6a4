"""The noun index. It never changes once built, so any thread may read it."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._ext import ancestry

BUNDLED_VERSION = "3.0"
FOLDER = Path(__file__).parent / "wordnet"

Relations = Literal["is-a", "all"]
_Arrays = Mapping[str, NDArray[Any]]

# Morphy's rules for nouns, in its order.
_PLURAL_ENDINGS = (
    ("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z"),
    ("ches", "ch"), ("shes", "sh"), ("men", "man"), ("ies", "y"),
)  # fmt: skip


class Ragged(NamedTuple):
    """Rows of unequal length: row `i` is `values[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    values: NDArray[np.int32]

    @classmethod
    def from_lengths(
        cls, lengths: Sequence[int] | NDArray[Any], values: Sequence[int] | NDArray[Any]
    ) -> "Ragged":
        starts = np.zeros(len(lengths) + 1, np.int64)
        starts[1:] = np.cumsum(lengths)
        return cls(starts, np.asarray(values, np.int32))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls.from_lengths([len(row) for row in rows], [value for row in rows for value in row])

    def row(self, number: int) -> tuple[int, ...]:
        return tuple(self.values[self.starts[number] : self.starts[number + 1]].tolist())

    def owners(self) -> NDArray[np.int64]:
        """The row of each value."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


Links = tuple[Ragged, Ragged]  # each concept's parents, and its wholes


class Use(NamedTuple):
    """How a word is used for one of its concepts."""

    concept: int
    tag_count: int  # in WordNet's tagged texts
    first_lemma: bool
    capitalised: bool


class WordClass(NamedTuple):
    """The single words of one part of speech."""

    tag_counts: dict[str, int]
    exceptions: dict[str, str]  # an irregular form's base


class WordNet:
    """A concept is a noun synset's rank by offset. Words are in lower case, with underscores."""

    def __init__(
        self,
        version: str,
        index: _Arrays,
        load_details: Callable[[], _Arrays],
        load_usage: Callable[[], _Arrays],
    ) -> None:
        self.version = version
        self._load_usage = load_usage
        self._load_details = load_details
        self._offsets = index["offsets"]
        self._head_words = index["head_words"]
        self._words = _lines(index["words"])
        self._tagged = index["first_sense_tagged"]
        self._exceptions = {form: bases for form, *bases in map(str.split, _lines(index["exceptions"]))}
        self._senses, self._parents, self._wholes = (
            Ragged.from_lengths(index[f"{name}_lengths"], index[name])
            for name in ("senses", "parents", "wholes")
        )

    def __len__(self) -> int:
        return len(self._offsets)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_wordnet, (self.version,)

    def senses(self, word: str) -> tuple[int, ...]:
        """The concepts of exactly this spelling, by sense number."""
        number = self._word_number(word)
        return () if number is None else self._senses.row(number)

    def words_starting(self, start: str) -> list[str]:
        return self._words[bisect_left(self._words, start) : bisect_left(self._words, start + "\x7f")]

    def base_forms(self, word: str) -> list[str]:
        forms = self._exceptions.get(word) or regular_singulars(word)
        return [form for form in dict.fromkeys(forms) if form != word and self._word_number(form) is not None]

    def first_sense_is_tagged(self, word: str) -> bool:
        """Whether sense 1 was ever seen in WordNet's tagged texts; if not, its rank means nothing."""
        number = self._word_number(word)
        return number is not None and bool(self._tagged[number])

    def uses(self, word: str) -> list[Use]:
        """One for each of `senses(word)`."""
        number = self._word_number(word)
        if number is None:
            return []
        span = slice(*self._senses.starts[number : number + 2])
        columns = (self._usage[name][span].tolist() for name in ("tag_counts", "first_lemma", "capitalised"))
        return list(map(Use, self._senses.row(number), *columns))

    def category(self, concept: int) -> str:
        """The concept's lexicographer file, such as "artifact" or "animal"."""
        return self._file_names[int(self._usage["files"][concept])]

    def word_class(self, name: Literal["verb", "adjective", "adverb"]) -> WordClass:
        words, counts = _lines(self._usage[f"{name}_words"]), self._usage[f"{name}_counts"].tolist()
        exceptions = dict(map(str.split, _lines(self._usage[f"{name}_exceptions"])))
        return WordClass(dict(zip(words, counts, strict=True)), exceptions)

    def noun_spellings(self) -> list[str]:
        """Every noun and irregular plural."""
        return [*self._words, *self._exceptions]

    def at_offset(self, offset: int) -> int | None:
        concept = int(np.searchsorted(self._offsets, np.int32(offset)))
        return concept if concept < len(self) and self._offsets[concept] == offset else None

    def at_sense_key(self, key: str) -> int | None:
        keys = self._details["sense_keys"]
        return next((c for c in self.senses(key.partition("%")[0]) if key in keys[c].split()), None)

    def offset(self, concept: int) -> int:
        return int(self._offsets[concept])

    def name(self, concept: int) -> str:
        """The name that NLTK gives the concept, such as `tiger.n.02`."""
        number = self._head_words[concept]
        return f"{self._words[number]}.n.{self._senses.row(number).index(concept) + 1:02}"

    def gloss(self, concept: int) -> str:
        return self._details["glosses"][concept]

    def lemmas(self, concept: int) -> list[str]:
        return self._details["lemmas"][concept].split()

    def parents(self, concept: int) -> tuple[int, ...]:
        """Over is-a and instance-of."""
        return self._parents.row(concept) if concept < len(self) else ()

    def child_count(self, concept: int) -> int:
        return int(self._child_counts[concept])

    def wholes(self, concept: int) -> tuple[int, ...]:
        """Over part-of and member-of."""
        return self._wholes.row(concept) if concept < len(self) else ()

    def lineage(self, concept: int) -> list[int]:
        """One is-a path, from the concept's first parent up to the root."""
        path: list[int] = []
        while parents := self.parents(concept):
            concept = parents[0]
            path.append(concept)
        return path

    def links_with(self, links: Sequence[tuple[int, int]]) -> Links:
        """WordNet's links and further (child, parent) ones, whose ends may lie outside it."""
        children, parents = np.array(links, np.int32).reshape(-1, 2).T
        count = max(len(self), children.max(initial=0) + 1, parents.max(initial=0) + 1)
        owners = np.concatenate([self._parents.owners(), children])
        values = np.concatenate([self._parents.values, parents])[np.argsort(owners, kind="stable")]
        starts = np.pad(self._wholes.starts, (0, count - len(self)), "edge")
        return Ragged.from_lengths(np.bincount(owners, minlength=count), values), self._wholes._replace(
            starts=starts
        )

    def ancestors(
        self, concepts: Sequence[int] | NDArray[Any], relations: Relations, links: Links | None = None
    ) -> tuple[Ragged, NDArray[np.int32]]:
        """A row for each concept, holding it and its ancestors nearest first; and the steps to each.

        Numbers from `len(self)` up stand for concepts outside WordNet, which have only `links`.
        """
        parents, wholes = links or (self._parents, self._wholes)
        starts, values, steps = ancestry.ancestor_sets(
            np.asarray(concepts, np.int32), *parents, *wholes, relations == "all"
        )
        return Ragged(starts, values), steps

    def _word_number(self, word: str) -> int | None:
        number = bisect_left(self._words, word)
        return number if number < len(self._words) and self._words[number] == word else None

    @cached_property
    def _child_counts(self) -> NDArray[np.int64]:
        return np.bincount(self._parents.values, minlength=len(self))

    @cached_property
    def _usage(self) -> _Arrays:
        return self._load_usage()

    @cached_property
    def _file_names(self) -> list[str]:
        return _lines(self._usage["file_names"])

    @cached_property
    def _details(self) -> dict[str, list[str]]:
        return {name: _lines(text) for name, text in self._load_details().items()}


def regular_singulars(word: str) -> list[str]:
    """What morphy's rules make of a word, be they nouns or not."""
    return [word.removesuffix(ending) + base for ending, base in _PLURAL_ENDINGS if word.endswith(ending)]


def _lines(text: NDArray[np.uint8]) -> list[str]:
    return text.tobytes().decode().split("\n")


def _read(name: str) -> _Arrays:
    with np.load(FOLDER / name) as arrays:
        return dict(arrays)


_loaded: dict[str, WordNet] = {}
_nltk_lock = threading.Lock()


def load_wordnet(source: object = BUNDLED_VERSION) -> WordNet:
    """The index of a version such as "3.1", or of an NLTK reader. Only 3.0 comes without NLTK."""
    if isinstance(source, WordNet):
        return source
    reader: Any = source if hasattr(source, "all_synsets") else None
    version = str(source if reader is None else reader.get_version())
    if version in _loaded:
        return _loaded[version]
    if version == BUNDLED_VERSION:
        bundled = WordNet(
            version, _read("nouns.npz"), lambda: _read("glosses.npz"), lambda: _read("usage.npz")
        )
        return _loaded.setdefault(version, bundled)
    from locsem.lexicon._nltk_index import build_index, build_usage, nltk_reader

    def load_usage() -> _Arrays:
        with _nltk_lock:
            return build_usage(reader)

    with _nltk_lock:
        if version not in _loaded:
            reader = nltk_reader(version) if reader is None else reader
            index, details = build_index(reader)
            _loaded[version] = WordNet(version, index, lambda: details, load_usage)
    return _loaded[version]
