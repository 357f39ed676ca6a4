"""The compiled solver as the SVM learners use it, and the scores of a fitted machine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from locsem._arguments import check_choice, check_count, check_number, require
from locsem._errors import InputError
from locsem._ext.svm import Solver
from locsem.mil._base import BagClassifier, fit_slope
from locsem.mil._neighbours import neighbourly_order
from locsem.mil._primal import PrimalMachine, Solution
from locsem.mil._stack import Flags, Floats, Indices, Stack

KERNELS = ("rbf", "linear", "precomputed")
# Scoring holds this many kernel values at a time.
_BLOCK = 1 << 19
_WORTH_ORDERING = 1500
# From this many values on, a linear SVM is solved faster in the primal.
_WORTH_PRIMAL = 2_000_000


class Machine:
    """Solves one problem after another over the same instances, each from the solution before it."""

    def __init__(self, x: Floats, kernel: str, options: Any) -> None:
        require("kernel", kernel, kernel in KERNELS, f"one of {', '.join(KERNELS)}")
        self._tolerance = check_number("tol", options.tol, 1e-9, 1)
        self._limit = check_count("max_iter", options.max_iter)
        cache_bytes = int(check_number("cache_size", options.cache_size, 0, 1e9) * 2**20)
        self.x, self.kernel, self.gamma, self.steps, self.converged = x, kernel, 0.0, 0, True
        self._order: Indices | slice = slice(None)
        self._places: Indices | slice = slice(None)
        if kernel == "precomputed":
            _check_precomputed(x)
            self._solver = Solver(x, kernel, cache_bytes)
            return
        # A shift changes no solution, and centred features lose fewer digits in products.
        self.centre: Floats = x.mean(axis=0)
        self.centred = x - self.centre
        self._unit = 1.0
        if kernel == "rbf":
            # Rows are single precision, whose range features of any size must fit.
            self._unit = max(self.centred.max(), -self.centred.min(), 1e-100)
            self.centred /= self._unit
            if len(x) > _WORTH_ORDERING:
                self._order = neighbourly_order(self.centred)
                self._places, self.centred = np.argsort(self._order), self.centred[self._order]
        self._solver = Solver(self.centred, kernel, cache_bytes)

    def set_gamma(self, gamma: float | None) -> None:
        """None stands for one over the sum of the features' variances."""
        if self.kernel != "rbf":
            return
        if gamma is None:
            variance = float(np.vdot(self.centred, self.centred)) / len(self.x) * self._unit**2
            self.gamma = 1 / variance if variance > 1e-200 else 1.0
        else:
            self.gamma = check_number("gamma", gamma, 1e-100)
        self._solver.set_gamma(min(max(self.gamma * self._unit**2, 1e-30), 1e30))

    def solve(self, positive: Flags, caps: ArrayLike, diagonal: ArrayLike = 0.0) -> Solution:
        """An instance whose cap is zero takes no part, but is scored."""
        problem = np.stack(np.broadcast_arrays(np.where(positive, 1.0, -1.0), caps, diagonal))
        signs, caps, diagonal = np.ascontiguousarray(problem[:, self._order])
        multipliers, bias, scores, steps, converged = self._solver.solve(
            signs, caps, diagonal, self._tolerance, self._limit
        )
        self.steps += steps
        self.converged &= converged
        return Solution(multipliers[self._places], bias, scores[self._places])


AnyMachine = Machine | PrimalMachine


def open_machine(x: Floats, options: Any) -> AnyMachine:
    """For a learner's `kernel`, `gamma` and `solver`. It may centre `x` in place."""
    solver = check_choice("solver", options.solver, ("auto", "dual", "primal"))
    linear = options.kernel == "linear"
    require("solver", solver, linear or solver != "primal", "auto or dual, unless the kernel is linear")
    if solver == "primal" or (solver == "auto" and linear and x.size >= _WORTH_PRIMAL):
        return PrimalMachine(x, options)
    machine = Machine(x, options.kernel, options)
    machine.set_gamma(options.gamma)
    return machine


def _check_precomputed(x: Floats) -> None:
    if x.shape[0] != x.shape[1]:
        raise InputError(
            f"the bags hold {x.shape[0]} instances of {x.shape[1]} values; with kernel='precomputed', "
            "give each instance its kernel value with every training instance, in the bags' order"
        )
    largest = max(x.max(), -x.min())
    if largest > 1e30:
        raise InputError(f"the precomputed kernel reaches {largest:g}; scale it to below 1e30")
    for first in range(0, len(x), 64):
        if np.abs(x[first : first + 64, first:] - x[first:, first : first + 64].T).max() > 1e-4 * largest:
            raise InputError(
                "the precomputed kernel is not symmetric; put its columns in the order of the bags' instances"
            )


@dataclass(kw_only=True, eq=False, repr=False)
class SupportVectorClassifier(BagClassifier):
    tol: float = 1e-3
    max_iter: int = 10_000_000
    cache_size: float = 512

    def _keep(self, machine: AnyMachine, solution: Solution, stack: Stack, positive: Flags) -> None:
        """Takes the machine's latest solution."""
        for name in ("coef_", "gamma_", "support_vectors_"):
            self.__dict__.pop(name, None)
        self.support_ = np.flatnonzero(solution.multipliers)
        self.dual_coef_ = solution.multipliers[self.support_]
        self.intercept_ = solution.bias
        self.n_iter_ = machine.steps
        self.slope_ = fit_slope(stack.highest(solution.scores), positive)
        if isinstance(machine, PrimalMachine):
            self.coef_ = machine.weights
            self.intercept_ -= float(self.coef_ @ machine.centre)
        elif machine.kernel == "linear":
            self.coef_ = solution.multipliers @ machine.centred
            self.intercept_ -= float(self.coef_ @ machine.centre)
        elif machine.kernel == "rbf":
            self.gamma_ = machine.gamma
            self.support_vectors_ = machine.x[self.support_]

    def _score(self, x: Floats) -> Floats:
        if hasattr(self, "coef_"):
            sums = x @ self.coef_
        elif hasattr(self, "gamma_"):
            sums = _gaussian_sums(x, self.support_vectors_, self.dual_coef_, self.gamma_)
        else:
            sums = x[:, self.support_] @ self.dual_coef_
        scores: Floats = sums + self.intercept_
        return scores


def _gaussian_sums(x: Floats, vectors: Floats, weights: Floats, gamma: float) -> Floats:
    centre = vectors.mean(axis=0)
    vectors = vectors - centre
    norms = np.einsum("ij,ij->i", vectors, vectors)
    sums = np.empty(len(x))
    step = max(64, _BLOCK // len(vectors))
    for first in range(0, len(x), step):
        rows = x[first : first + step] - centre
        values = (2 * rows) @ vectors.T
        values -= norms
        values -= np.einsum("ij,ij->i", rows, rows)[:, None]
        # The floor keeps exp out of its slow range, near underflow.
        np.clip(values, -600 / gamma, 0, out=values)
        values *= gamma
        sums[first : first + step] = np.exp(values, out=values) @ weights
    return sums
