"""What all labelers share: scaling, the vocabulary, and words from weights."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from locsem.labelers._workshop import Workshop
from locsem.labelers.methods._corpus import (
    Corpus,
    Singles,
    WordSets,
    centre_and_spread,
    check_bags,
    index_words,
    standardised,
)
from locsem.mil import BagsLike, Floats, check_count, one_blas_thread
from locsem.vision import Arrays


class Labeler(BaseEstimator):
    """Gives every region weights over `vocabulary_`. All that is learned is in the arrays of `state_`."""

    vocabulary_: tuple[str, ...]
    state_: dict[str, NDArray[Any]]

    def _check_options(self) -> None:
        check_count("random_state", getattr(self, "random_state", 0), 0)

    def _learn(self, corpus: Corpus, workshop: Workshop) -> Arrays:
        raise NotImplementedError

    def _weigh(self, x: Singles) -> NDArray[Any]:
        """Weights for the standardised regions of one image, in any scale."""
        raise NotImplementedError

    def fit(self, bags: BagsLike, words: WordSets) -> Self:
        """Learn from a list of (regions, features) arrays and a set of words for each."""
        return self._fit_in(Workshop(jobs=getattr(self, "n_jobs", 1)), bags, words)

    def _fit_in(self, workshop: Workshop, bags: BagsLike, words: WordSets) -> Self:
        self._check_options()
        arrays = check_bags(bags)
        vocabulary, matrix = index_words(words, len(arrays))
        centre, spread = centre_and_spread(arrays)
        with one_blas_thread():
            learned = self._learn(Corpus(*standardised(arrays, centre, spread), matrix), workshop)
        self.state_ = {"centre": centre, "spread": spread, "counts": matrix.sum(axis=0), **learned}
        self.vocabulary_ = vocabulary
        return self

    def predict_proba(self, bags: BagsLike) -> list[Floats]:
        """A (regions, words) array for each bag. A row sums to one, or is zero where a labeler abstains."""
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
        """Each region's heaviest word, or None where the labeler abstains."""
        found, words = self.predict_proba(bags), (None, *self.vocabulary_)
        return [[words[number] for number in heaviest(weights)] for weights in found]

    def annotate(self, bags: BagsLike) -> list[dict[str, float]]:
        """For each bag, the words with any weight and their mean weight over its regions, heaviest first."""
        return [ranked(weights, self.vocabulary_) for weights in self.predict_proba(bags)]


def label_regions(labeler: Labeler, bag: Singles) -> tuple[NDArray[Any], dict[str, float]]:
    """The word id for each id of a region map, and the image's ranked words."""
    weights = labeler.predict_proba([bag])[0]
    word_of = np.append(0, heaviest(weights)).astype(np.min_scalar_type(weights.shape[1]))
    return word_of, ranked(weights, labeler.vocabulary_)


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
