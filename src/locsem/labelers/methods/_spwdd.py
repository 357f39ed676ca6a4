"""Sequential point-wise diverse density, reconstructed from the outline in Yang, Dong and Hua (2006)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, softmax

from locsem._arguments import check_count
from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import SeededLabeler
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.labelers.methods._detectors import (
    Sample,
    blank,
    detect,
    fit_sigmoid,
    learn_detectors,
    log_ratios,
    quadratic,
)
from locsem.mil import Flags
from locsem.vision import Arrays

_BAGS = 200
_CANDIDATES = 400
_ROUNDS = 2
# The squared distance between two typical regions, when all features count and when one does.
_OVER_ALL = 10.0
_PER_FEATURE = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class SPWDD(SeededLabeler):
    """Keeps one representative region for each word, and annotates by Bayes' rule on the distance to it.

    The representative is the region of a positive bag with the highest diverse density.

    Parameters
    ----------
    max_features : int
        Up to this many are picked, one by one while they raise the density. Both choices are made twice.
    n_jobs, random_state : int
        The number of threads, by default the cores available, and the seed.

    Examples
    --------
    >>> from locsem.labelers import SPWDD
    >>> bags, words = [[[4, 0]], [[0, 4]]] * 9, [["cow"], ["sky"]] * 9
    >>> SPWDD().fit(bags, words).predict([[[4, 0], [0, 4]]])
    [['cow', 'sky']]
    """

    max_features: int = 40

    def check_options(self) -> None:
        super().check_options()
        check_count("max_features", self.max_features)

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        learn = partial(_learn_representative, int(self.max_features))
        learned = learn_detectors(corpus, runner, learn, _BAGS, self.random_state, top_up=False)
        return {**learned, "bags": np.array(len(corpus))}

    def _weigh(self, x: Singles) -> NDArray[Any]:
        with_word = self.state_["counts"]
        prior_odds = (with_word + 1) / (self.state_["bags"] - with_word + 1)
        log_odds = log_ratios(self.state_, detect(self.state_, x)) + np.log(prior_odds)
        return np.asarray(softmax(log_expit(log_odds), axis=1))


def log_density(distances: Singles, starts: NDArray[np.intp], positive: Flags) -> Singles:
    """The noisy-or log diverse density for each column of squared distances; both classes weigh the same."""
    misses = np.add.reduceat(np.log1p(-np.exp(-np.clip(distances, 1e-2, 30))), starts)
    density: Singles = np.log(-np.expm1(misses[positive])).mean(axis=0) + misses[~positive].mean(axis=0)
    return density


def _learn_representative(max_features: int, sample: Sample) -> Arrays:
    x = np.concatenate(sample.bags)
    if sample.positive.all():
        return blank(x.shape[1])
    sizes = np.array([len(bag) for bag in sample.bags])
    density = partial(log_density, starts=np.cumsum(sizes) - sizes, positive=sample.positive)
    in_positive_bags = x[sample.positive.repeat(sizes)]
    candidates = np.random.default_rng(sample.seed).permutation(in_positive_bags)[:_CANDIDATES]

    weights = np.full(x.shape[1], _OVER_ALL / 2 / x.shape[1], np.float32)
    for _ in range(_ROUNDS):
        distances = (x**2 @ weights)[:, None] - 2 * x @ (candidates * weights).T + candidates**2 @ weights
        target = candidates[density(distances).argmax()]
        weights = _pick_features(np.square(x - target), density, max_features)

    detector = quadratic(target.astype(np.float64), np.sqrt(weights, dtype=np.float64), 0)
    held = np.array([-(np.square(bag - target) @ weights).min() for bag in sample.held_bags], np.float64)
    return detector | {"sigmoid": fit_sigmoid(held, sample.held_positive)}


def _pick_features(squares: Singles, density: Any, limit: int) -> Singles:
    """Each pick adds one unit of weight to a feature, which may have been picked before."""
    squares = squares * np.float32(_PER_FEATURE / 2)
    picks = np.zeros(squares.shape[1], np.float32)
    distances, best = np.zeros((len(squares), 1), np.float32), -np.inf
    for _ in range(limit):
        densities = density(distances + squares)
        feature = int(densities.argmax())
        if densities[feature] <= best:
            break
        best = densities[feature]
        picks[feature] += 1
        distances += squares[:, [feature]]
    return picks * np.float32(_PER_FEATURE / 2)
