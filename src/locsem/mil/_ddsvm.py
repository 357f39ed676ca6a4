"""DD-SVM (Chen and Wang, 2004): an SVM over each bag's distances to the maxima of diverse density."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from locsem._arguments import check_count, check_number
from locsem._ext.density import Landscape
from locsem._threads import map_in_threads
from locsem.mil._base import BagClassifier, Scores, fit_slope
from locsem.mil._density import draw_starts, standardise
from locsem.mil._stack import Flags, Floats, Matrices, Stack, stack_bags

_DISTINCT = 0.05  # maxima that are nearer than this share of their length are the same


@dataclass(kw_only=True, eq=False, repr=False)
class DDSVM(BagClassifier):
    """Describes a bag by its least distance to each prototype, and classifies that by a Gaussian SVM.

    Prototypes are the distinct maxima of diverse density, for each class in turn. An instance scores as a
    bag would that held it alone.

    Parameters
    ----------
    n_starts : int
        The searches for each class, each from one of its instances.
    C, gamma : float
        Of the SVM, which sees standardised distances. None is one over the number of prototypes.
    alpha, pos_label, neg_label, tol, max_iter, n_jobs, random_state
        As for `DiverseDensity`.

    Examples
    --------
    >>> from locsem.mil import DDSVM
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> DDSVM(random_state=0).fit(bags, [1, 0] * 5).predict([[[0, 0], [5, 5]], [[0, 0], [1, 0]]]).tolist()
    [1, 0]
    """

    n_starts: int = 20
    C: float = 1.0
    gamma: float | None = None
    alpha: float = 10.0
    tol: float = 1e-4
    max_iter: int = 1000
    n_jobs: int | None = None
    random_state: Any = None

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        gamma = "auto" if self.gamma is None else check_number("gamma", self.gamma, 1e-100)
        svm = SVC(C=check_number("C", self.C, 1e-100, 1e6), gamma=gamma)
        random = check_random_state(self.random_state)
        centre, factors, usual_scale = standardise(stack.x)
        varying = factors > 0 if factors.any() else np.ones(len(factors), bool)
        stack = Stack(stack.x[:, varying], stack.starts)
        found = [self._maxima(stack, side, usual_scale, random) for side in (positive, ~positive)]
        targets, scales = np.concatenate([concepts for concepts, _ in found]).transpose(1, 0, 2)
        nearest = -stack.highest(-_distances(stack.x, targets, scales))
        scaler = StandardScaler().fit(nearest)
        svm.fit(scaler.transform(nearest), positive)

        self.targets_, self.scales_ = (
            np.tile(centre, (len(targets), 1)),
            np.zeros((len(targets), len(centre))),
        )
        self.targets_[:, varying] += targets / np.where(factors, factors, 1)[varying]
        self.scales_[:, varying] = scales * factors[varying]
        self.scaler_, self.svm_ = scaler, svm
        self.slope_ = fit_slope(self._decide(nearest), positive)
        return all(converged for _, converged in found)

    def _maxima(
        self, stack: Stack, side: Flags, usual_scale: float, random: np.random.RandomState
    ) -> tuple[Floats, bool]:
        """The distinct ones in the better half of the range of losses, and whether they converged."""
        penalty = check_number("alpha", self.alpha, 0, 1e12) * usual_scale**2
        limits = check_number("tol", self.tol, 0, 1), check_count("max_iter", self.max_iter), 0
        points = stack.x[draw_starts(stack, side, check_count("n_starts", self.n_starts), random)]
        starts = [np.stack([point, np.full_like(point, usual_scale)]) for point in points]
        landscape = Landscape(stack.x, stack.starts, side.view(np.uint8), usual_scale, penalty)
        jobs = 1 if self.n_jobs is None else self.n_jobs
        searches = map_in_threads(
            lambda x: landscape.search(x, *limits), starts, jobs, on_stop=landscape.abandon
        )
        with closing(searches):
            results = sorted(searches, key=lambda result: result[0])
        good = [result for result in results if result[0] <= (results[0][0] + results[-1][0]) / 2]
        kept: list[Floats] = []
        for _, (target, scales), _, _ in good:
            place = target * np.abs(scales)
            if all(np.linalg.norm(place - t * s) > _DISTINCT * np.linalg.norm(t * s) for t, s in kept):
                kept.append(np.stack([target, np.abs(scales)]))
        return np.array(kept), all(result[3] for result in good)

    def _decide(self, distances: Floats) -> Floats:
        return np.asarray(self.svm_.decision_function(self.scaler_.transform(distances)))

    def _score_bags(self, bags: Matrices) -> Scores:
        stack = stack_bags(bags)
        distances = _distances(stack.x, self.targets_, self.scales_)
        return Scores(stack.split(self._decide(distances)), self._decide(-stack.highest(-distances)))


def _distances(x: Floats, targets: Floats, scales: Floats) -> Floats:
    """Of each instance from each prototype."""
    centre, units = targets.mean(axis=0), scales.max(axis=0)
    x, targets = (x - centre) * units, (targets - centre) * units
    weights = (scales / np.where(units, units, 1)) ** 2
    squares = (x * x) @ weights.T - x @ (2 * weights * targets).T + (weights * targets**2).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares, 0)))
