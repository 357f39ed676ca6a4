"""What all labelers share: scaling, the vocabulary, and words from weights. And the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from locsem._arguments import check_count
from locsem.labelers._runner import Runner
from locsem.labelers.methods._corpus import Corpus, Singles, WordSets, check_bags, index_words, standardised
from locsem.mil import BagsLike, Floats, one_blas_thread
from locsem.vision import Arrays, Described, Layout


class Labelled(NamedTuple):
    regions: NDArray[Any]  # a map of ids, at any scale of the photo
    word_of: NDArray[Any]  # for each id, its word counted from 1, or 0
    ranking: dict[str, float]


class Labeler(BaseEstimator):
    """Gives every region weights over `vocabulary_`. All that is learned is in the arrays of `state_`."""

    vocabulary_: tuple[str, ...]
    state_: dict[str, NDArray[Any]]

    def check_options(self) -> None:
        """Refuse a bad parameter, before any time goes into features."""

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        raise NotImplementedError

    def _weigh(self, x: Singles) -> NDArray[Any]:
        """Weights for the standardised regions of one image, in any scale."""
        raise NotImplementedError

    def fit(self, bags: BagsLike, words: WordSets) -> Self:
        """Learn which of an image's words belongs to which region.

        Parameters
        ----------
        bags : list of (regions, features) arrays
        words : a set of words for each bag

        Returns
        -------
        self
        """
        return self.fit_with(Runner(jobs=getattr(self, "n_jobs", 1)), bags, words)

    def fit_with(
        self, runner: Runner, bags: BagsLike, words: WordSets, layouts: Sequence[Layout] = ()
    ) -> Self:
        self.check_options()
        arrays = check_bags(bags)
        vocabulary, matrix = index_words(words, len(arrays))
        centre, spread = _centre_and_spread(arrays)
        with one_blas_thread():
            learned = self._learn(Corpus(*standardised(arrays, centre, spread), matrix, layouts), runner)
        self.state_ = {"centre": centre, "spread": spread, "counts": matrix.sum(axis=0), **learned}
        self.vocabulary_ = vocabulary
        return self

    def predict_proba(self, bags: BagsLike) -> list[Floats]:
        """Weights over `vocabulary_`. A region's sum to one, or are zero where the labeler abstains.

        Parameters
        ----------
        bags : list of (regions, features) arrays

        Returns
        -------
        list of (regions, words) arrays
        """
        check_is_fitted(self)
        centre, spread = self.state_["centre"], self.state_["spread"]
        results = []
        with one_blas_thread():
            for bag in check_bags(bags, len(centre)):
                weights = self._weigh(standardised([bag], centre, spread)[0]).astype(np.float64)
                totals = weights.sum(axis=1, keepdims=True)
                results.append(weights / np.where(totals > 0, totals, 1))
        return results

    def predict(self, bags: BagsLike) -> list[list[str | None]]:
        """Each region's heaviest word, or None where the labeler abstains.

        Parameters
        ----------
        bags : list of (regions, features) arrays

        Returns
        -------
        list of lists
        """
        found, words = self.predict_proba(bags), (None, *self.vocabulary_)
        return [[words[number] for number in heaviest(weights)] for weights in found]

    def annotate(self, bags: BagsLike) -> list[dict[str, float]]:
        """For each bag, the words with any weight and their mean weight over its regions, heaviest first.

        Parameters
        ----------
        bags : list of (regions, features) arrays

        Returns
        -------
        list of dict
        """
        return [ranked(weights, self.vocabulary_) for weights in self.predict_proba(bags)]

    def label(self, seen: Described, only: NDArray[np.intp] | None = None) -> Labelled:
        """`only` has the places in the vocabulary of the words that the photo may get."""
        weights = self.predict_proba([seen.features])[0]
        if only is not None:
            weights *= np.isin(np.arange(weights.shape[1]), only)
            totals = weights.sum(axis=1, keepdims=True)
            weights /= np.where(totals > 0, totals, 1)
        word_of = np.append(0, heaviest(weights)).astype(np.min_scalar_type(weights.shape[1]))
        return Labelled(seen.regions, word_of, ranked(weights, self.vocabulary_))


class Prior(Labeler):
    """Gives every region the words' frequencies in training, whatever its features.

    Examples
    --------
    >>> from locsem.labelers import Prior
    >>> Prior().fit([[[1]], [[2]]], [["cow", "sky"], ["sky"]]).predict([[[1]]])
    [['sky']]
    """

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        return {}

    def _weigh(self, x: Singles) -> NDArray[Any]:
        return np.tile(self.state_["counts"], (len(x), 1))


@dataclass(kw_only=True, eq=False, repr=False)
class SeededLabeler(Labeler):
    n_jobs: int | None = None
    random_state: int = 0

    def check_options(self) -> None:
        check_count("random_state", self.random_state, 0)


def commonest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def heaviest(weights: Floats) -> NDArray[np.intp]:
    """Each row's word counted from 1, or 0 for a row with no weight."""
    return np.where(weights.any(axis=1), weights.argmax(axis=1) + 1, 0)


def ranked(weights: Floats, vocabulary: tuple[str, ...]) -> dict[str, float]:
    means = weights.mean(axis=0)
    return {vocabulary[i]: float(means[i]) for i in np.argsort(-means, kind="stable") if means[i] > 0}


def generator(random_state: int, *stream: int) -> np.random.Generator:
    """Each word and step draws from a stream of its own, so the order in which they run changes nothing."""
    return np.random.default_rng([check_count("random_state", random_state, 0), len(stream), *stream])


def _centre_and_spread(bags: list[NDArray[Any]]) -> tuple[Floats, Floats]:
    rows = sum(map(len, bags))
    centre = np.asarray(sum(bag.sum(axis=0, dtype=np.float64) for bag in bags)) / rows
    spread = np.sqrt(sum(np.square(bag - centre).sum(axis=0) for bag in bags) / rows)
    return centre, np.where(spread > 1e-11 * np.abs(centre), spread, 1.0)
