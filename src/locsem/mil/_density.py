"""Diverse Density (Maron and Lozano-Perez, 1998) and EM-DD (Zhang and Goldman, 2001)."""

import math
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from locsem._arguments import check_count, check_number
from locsem._ext.density import Landscape
from locsem._threads import map_in_threads
from locsem.mil._base import BagClassifier, hold_out
from locsem.mil._stack import Flags, Floats, Indices, Stack

# The squared distance at which an instance is as likely positive as not.
EVEN_ODDS = math.log(2)


@dataclass(kw_only=True, eq=False, repr=False)
class _Concept(BagClassifier):
    n_starts: int = 20
    alpha: float = 10.0
    validation_fraction: float = 0.1
    tol: float = 1e-6
    max_iter: int = 1000
    n_jobs: int | None = None
    random_state: Any = None

    def _rounds(self) -> int:
        return 0

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        random = check_random_state(self.random_state)
        held = hold_out(
            positive, check_number("validation_fraction", self.validation_fraction, 0, 0.9), random
        )
        alpha, count = check_number("alpha", self.alpha, 0, 1e12), check_count("n_starts", self.n_starts)
        centre, factors, usual_scale = standardise(stack.x)
        varying = factors > 0 if factors.any() else np.ones(len(factors), bool)
        if not varying.all():
            stack = Stack(stack.x[:, varying], stack.starts)

        def search(bags: Stack, labels: Flags, starts: list[Floats]) -> tuple[float, Floats, int, bool]:
            penalty = alpha * usual_scale**2
            landscape = Landscape(bags.x, bags.starts, labels.view(np.uint8), usual_scale, penalty)
            return self._best_search(landscape, starts)

        trained = stack.only(~held) if held.any() else stack
        points = trained.x[draw_starts(trained, positive[~held], count, random)]
        starts = [np.stack([point, np.full_like(point, usual_scale)]) for point in points]
        loss, concept, steps, converged = search(trained, positive[~held], starts)
        threshold = EVEN_ODDS
        if held.any():
            judges = stack.only(held)
            threshold = choose_threshold(-judges.highest(-_distances(judges.x, *concept)), positive[held])
            loss, concept, steps, converged = search(stack, positive, [concept])

        self.loss_, self.n_iter_, self.threshold_ = loss, steps, threshold
        self.target_, self.scales_ = centre, np.zeros_like(centre)
        self.target_[varying] += concept[0] / np.where(factors > 0, factors, 1)[varying]
        self.scales_[varying] = np.abs(concept[1]) * factors[varying]
        return converged

    def _best_search(self, landscape: Landscape, starts: list[Floats]) -> tuple[float, Floats, int, bool]:
        limits = check_number("tol", self.tol, 0, 1), check_count("max_iter", self.max_iter), self._rounds()
        jobs = 1 if self.n_jobs is None else self.n_jobs
        found = map_in_threads(
            lambda x: landscape.search(x, *limits), starts, jobs, on_stop=landscape.abandon
        )
        with closing(found):
            return min(found, key=lambda result: result[0])

    def _score(self, x: Floats) -> Floats:
        return self.threshold_ - _distances(x, self.target_, self.scales_)

    def _log_odds(self, bag_scores: Floats) -> Floats:
        """The model's own probability, with distances scaled to make it a half at the threshold."""
        distances = np.maximum(EVEN_ODDS * (1 - bag_scores / self.threshold_), 1e-9)
        odds: Floats = -distances - np.log(-np.expm1(-distances))
        return odds


def _distances(x: Floats, target: Floats, scales: Floats) -> Floats:
    offsets = x - target
    offsets *= scales
    distances: Floats = np.einsum("ij,ij->i", offsets, offsets)
    return distances


def standardise(x: Floats) -> tuple[Floats, Floats, float]:
    """Centre and scale `x` in place. Gives the centre, each feature's factor, and the scale to start from.

    With that scale the mean squared distance from the centre is 1. Features and scales share the shrinking
    equally, which makes the loss about as curved in the target as in the scales. Constant features get 0.
    """
    centre = x.mean(axis=0)
    x -= centre
    spread = np.sqrt(np.einsum("ij,ij->j", x, x) / len(x))
    varying = spread > 1e-11 * np.abs(centre) + 1e-100
    usual_scale = float(max(varying.sum(), 1) ** -0.25)
    factors = np.divide(usual_scale, spread, out=np.zeros_like(spread), where=varying)
    x *= factors
    return centre, factors, usual_scale


def draw_starts(stack: Stack, positive: Flags, count: int, random: np.random.RandomState) -> Indices:
    """Rows of positive bags. Bags are equally likely, which favours rows that have few rivals."""
    rows = np.flatnonzero(stack.spread(positive))
    chances = stack.spread(1 / stack.sizes)[rows]
    return random.choice(rows, min(count, len(rows)), replace=False, p=chances / chances.sum())


def choose_threshold(distances: Floats, positive: Flags) -> float:
    """The squared distance that parts these bags.

    The best cut of a few bags is noisy, so this is a posterior mean: the prior is log-normal about even odds,
    and each error makes a threshold four times less likely.
    """
    shifts = np.linspace(-3, 3, 241)
    candidates = EVEN_ODDS * np.exp(shifts)
    found = np.searchsorted(np.sort(distances[positive]), candidates)
    false_alarms = np.searchsorted(np.sort(distances[~positive]), candidates)
    evidence = (found - false_alarms) * math.log(4) - 2 * shifts**2
    return EVEN_ODDS * math.exp(np.average(shifts, weights=np.exp(evidence - evidence.max())))


class DiverseDensity(_Concept):
    """Finds a point near an instance of every positive bag and far from all negative ones, by a noisy-or.

    An instance is positive with probability `exp(-sum((scales_ * (x - target_)) ** 2))`.

    Parameters
    ----------
    n_starts : int
        Of the searches from this many positive instances, the one with the best training likelihood wins.
    alpha : float
        Draws the scales towards equal weight for standardised features.
    validation_fraction : float
        Of the bags, kept out of the searches to set `threshold_`. The winner is then refined on all the bags.
    pos_label, neg_label : optional
        As for `ASVM`.
    tol, max_iter, n_jobs, random_state
        A search's tolerance and most steps, the number of threads, and the seed.

    Examples
    --------
    >>> from locsem.mil import DiverseDensity
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> DiverseDensity(random_state=0).fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """


@dataclass(kw_only=True, eq=False, repr=False)
class EMDD(_Concept):
    """Diverse Density in rounds: take each bag's nearest instance, then fit the concept to those alone.

    Parameters
    ----------
    max_rounds : int
        A search ends sooner when a round no longer lowers the loss.
    n_starts, alpha, validation_fraction, pos_label, neg_label, tol, max_iter, n_jobs, random_state
        As for `DiverseDensity`.

    Examples
    --------
    >>> from locsem.mil import EMDD
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> EMDD(random_state=0).fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    max_rounds: int = 100

    def _rounds(self) -> int:
        return check_count("max_rounds", self.max_rounds)
