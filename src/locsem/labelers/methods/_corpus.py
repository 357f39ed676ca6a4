"""Bags and their keywords, checked and put in the form that labelers learn from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from locsem._errors import InputError
from locsem.mil import BagsLike, Floats
from locsem.vision import Layout

Singles = NDArray[np.float32]
WordSets = Iterable[Iterable[str]]

# In standard deviations. One wild value must not swamp single-precision sums of squares.
_FARTHEST = 30


@dataclass(frozen=True)
class Corpus:
    x: Singles  # the standardised features of every region
    starts: NDArray[np.intp]  # each bag's first row, then the number of rows
    words: csr_array  # (bags, vocabulary), true at each keyword
    layouts: Sequence[Layout] = ()  # where the regions are patches

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.diff(self.starts)

    def bag(self, index: int) -> Singles:
        return self.x[self.starts[index] : self.starts[index + 1]]

    def blocks(self, rows: int) -> Iterator["Corpus"]:
        """Runs of whole bags with about this many rows."""
        firsts = np.flatnonzero(np.diff(self.starts[:-1] // rows, prepend=-1))
        for first, end in pairwise([*firsts, len(self)]):
            starts = self.starts[first : end + 1]
            yield Corpus(self.x[starts[0] : starts[-1]], starts - starts[0], self.words[first:end])


def check_bags(bags: BagsLike, features: int | None = None) -> list[NDArray[Any]]:
    """The bags as arrays, not copied. `features` is the count that a fitted labeler expects."""
    if not isinstance(bags, Iterable) or isinstance(bags, str | Mapping):
        raise InputError("bags must be a list with one (regions, features) array for each image")
    arrays = []
    for index, bag in enumerate(bags):
        try:
            array = np.asarray(bag)
        except (TypeError, ValueError) as error:
            raise InputError(f"bag {index} is not a matrix ({error}); give its rows equal lengths") from error
        if array.dtype.kind not in "biuf" or array.ndim != 2 or not array.size:
            raise InputError(
                f"bag {index} holds {array.dtype} in the shape {array.shape}; "
                "give numbers in the shape (regions, features), with at least one region"
            )
        features = features or array.shape[1]
        if array.shape[1] != features:
            raise InputError(f"bag {index} has {array.shape[1]} features; give it {features}, as in training")
        if not -1e100 < float(array.min()) <= float(array.max()) < 1e100:
            row, column = np.argwhere(~(np.abs(array.astype(np.float64)) < 1e100))[0]
            raise InputError(
                f"bag {index}, region {row}, feature {column} is {array[row, column]}; "
                "replace it with a finite number between -1e100 and 1e100"
            )
        arrays.append(array)
    return arrays


def index_words(word_sets: WordSets, bags: int) -> tuple[tuple[str, ...], csr_array]:
    """The vocabulary in alphabetical order, and the matrix of which bag has which word."""
    if not isinstance(word_sets, Iterable) or isinstance(word_sets, str | Mapping):
        raise InputError(f"words is {word_sets!r:.80}; give a list with a set of words for each bag")
    sets = []
    for index, words in enumerate(word_sets):
        listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [None]
        if not all(isinstance(word, str) and word for word in listed):
            raise InputError(f"bag {index} has the words {words!r}; give a set or list of strings")
        sets.append(sorted(set(map(str, listed))))
    if len(sets) != bags:
        raise InputError(f"there are {bags} bags and {len(sets)} sets of words; give one set for each bag")
    vocabulary = tuple(sorted(set().union(*sets)))
    if not vocabulary:
        raise InputError("no bag has a word; give at least one bag with words")
    number = {word: index for index, word in enumerate(vocabulary)}
    columns = [number[word] for words in sets for word in words]
    starts = np.cumsum([0, *map(len, sets)])
    return vocabulary, csr_array((np.ones(len(columns), np.bool_), columns, starts), (bags, len(vocabulary)))


def standardised(
    bags: list[NDArray[Any]], centre: Floats, spread: Floats
) -> tuple[Singles, NDArray[np.intp]]:
    starts = np.cumsum([0, *map(len, bags)], dtype=np.intp)
    x = np.empty((starts[-1], len(centre)), np.float32)
    for bag, first in zip(bags, starts, strict=False):
        x[first : first + len(bag)] = ((bag - centre) / spread).clip(-_FARTHEST, _FARTHEST)
    return x, starts
