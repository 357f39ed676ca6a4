"""The linear SVM by Newton's method on the weights, for many instances of many features.

The method of multipliers rounds the hinge's corner off, and moves the rounding until the solution is that of
the true hinge. A Newton step reads the instances once, and how many it takes hardly depends on `C` or on how
the features correlate, which is what slows the dual solver.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve

from locsem._arguments import check_count, check_number
from locsem.mil._stack import Flags, Floats, Indices

_BLOCK = 1 << 20  # values gathered at a time
_SHARPEN = 3.0  # the corner's curvature grows by this from round to round
_MOST_CURVATURE = 1e10  # times the weights' own, which rounding would otherwise swallow
_MOST_STEPS = 2000


class Solution(NamedTuple):
    multipliers: Floats  # signed
    bias: float
    scores: Floats  # of every instance, those left out too


class _Hinge(NamedTuple):
    """A rounded hinge: each instance's signed multiplier is `clip(offset - curvature * score, low, high)`."""

    offset: Floats
    curvature: Floats
    low: Floats
    high: Floats

    def multipliers(self, scores: Floats) -> Floats:
        return np.clip(self.offset - self.curvature * scores, self.low, self.high)


class PrimalMachine:
    """Like `Machine`, it solves each problem from the solution before it. It centres `x` in place."""

    def __init__(self, x: Floats, options: Any) -> None:
        self._tolerance = check_number("tol", options.tol, 1e-9, 1)
        self._limit = min(check_count("max_iter", options.max_iter), _MOST_STEPS)
        self.centre: Floats = x.mean(axis=0)
        x -= self.centre
        self.x, self.steps, self.converged = x, 0, True
        self._variance = max(float(np.vdot(x, x)) / len(x), 1e-200)
        self._resume = 0.0  # the last sharpness, over the largest cap, at which a solution was still far off
        self._point = np.zeros(x.shape[1] + 1)  # the weights, then the bias
        self._multipliers, self._scores = np.zeros(len(x)), np.zeros(len(x))
        self._summed, self._sum = np.zeros(len(x)), np.zeros(x.shape[1] + 1)
        self._in_gram, self._gram = np.zeros(len(x)), np.zeros((0, 0))

    @property
    def weights(self) -> Floats:
        return self._point[:-1].copy()

    def solve(self, positive: Flags, caps: ArrayLike, diagonal: ArrayLike = 0.0) -> Solution:
        """An instance whose cap is zero takes no part, but is scored."""
        signs = np.where(positive, 1.0, -1.0)
        ends, diagonal = signs * np.asarray(caps), np.asarray(diagonal)
        low, high = np.minimum(ends, 0), np.maximum(ends, 0)
        largest = float(np.abs(ends).max())
        shares = np.abs(ends) / largest
        sharpness = self._resume * largest or min(largest, 30 / self._variance)
        multipliers, last = np.clip(self._multipliers, low, high), self.steps + self._limit
        error = 1.0
        while error > self._tolerance and self.steps < last:
            pull = sharpness * shares
            damping = 1 + pull * diagonal
            hinge = _Hinge((multipliers + pull * signs) / damping, pull / damping, low, high)
            moved = self._descend(hinge, sharpness, max(0.2 * min(error, 1), 0.5 * self._tolerance), last)
            former, multipliers = multipliers, hinge.multipliers(self._scores)
            # How far a margin is from where its multiplier says that it should be.
            error = max(moved, float((np.abs(multipliers - former) / np.where(pull, pull, 1)).max()))
            if error > 0.5 and sharpness <= largest:
                self._resume = sharpness / largest
            sharpness = min(_SHARPEN * sharpness, _MOST_CURVATURE / self._variance)
        self._multipliers = multipliers
        self.converged &= error <= self._tolerance
        return Solution(multipliers, float(self._point[-1]), self._scores.copy())

    def solve_squared(self, positive: Flags, costs: ArrayLike) -> Solution:
        """With the square of the hinge, which has no corner and so takes a few steps only."""
        signs = np.where(positive, 1.0, -1.0)
        pull = np.minimum(2 * np.asarray(costs), _MOST_CURVATURE / self._variance)
        ends = np.where(pull, signs * np.inf, 0)
        hinge = _Hinge(pull * signs, pull, np.minimum(ends, 0), np.maximum(ends, 0))
        self._descend(hinge, float(pull.max()), self._tolerance, self.steps + self._limit)
        self._multipliers = hinge.multipliers(self._scores)
        return Solution(self._multipliers, float(self._point[-1]), self._scores.copy())

    def _descend(self, hinge: _Hinge, sharpness: float, tolerance: float, last: int) -> float:
        """Takes Newton steps until one would move no score by more than `tolerance`; gives that move."""
        moved = np.inf
        while moved > tolerance and self.steps < last:
            self.steps += 1
            multipliers = hinge.multipliers(self._scores)
            gradient = np.append(self._point[:-1], 0) - self._weighted_sum(multipliers)
            free = (multipliers > hinge.low) & (multipliers < hinge.high)
            direction = -self._newton(gradient, free * hinge.curvature / sharpness, sharpness)
            change = self.x @ direction[:-1] + direction[-1]
            step = self._search_line(hinge, direction[:-1], change)
            self._point += step * direction
            self._scores += step * change
            # A sharp corner shortens a step, so the multipliers must also be seen to balance.
            multipliers = hinge.multipliers(self._scores)
            imbalance = abs(multipliers.sum()) / (np.abs(multipliers).sum() or 1)
            moved = max(max(step, 1) * float(np.abs(change).max()), float(imbalance))
        return moved

    def _search_line(self, hinge: _Hinge, direction: Floats, change: Floats) -> float:
        """Where the loss's slope, which is piecewise linear and rises, reaches zero."""
        start, rise = self._point[:-1] @ direction, direction @ direction
        bends = hinge.curvature * change**2
        step, short, long = 1.0, 0.0, np.inf
        for _ in range(60):
            multipliers = hinge.multipliers(self._scores + step * change)
            slope = float(start + step * rise - multipliers @ change)
            short, long = (step, long) if slope < 0 else (short, step)
            curve = float(rise + bends @ ((multipliers > hinge.low) & (multipliers < hinge.high)))
            if abs(slope) <= 1e-3 * step * curve:
                break
            guess = step - slope / curve if curve else long
            step = guess if short < guess < long else min((short + long) / 2, 4 * step)
        return float(step)

    def _blocks(self, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
        size = max(256, _BLOCK // self.x.shape[1])
        for first in range(0, len(rows), size):
            yield rows[first : first + size], self._extended(rows[first : first + size])

    def _extended(self, rows: Indices) -> Floats:
        return np.column_stack([self.x[rows], np.ones(len(rows))])

    def _weighted_sum(self, multipliers: Floats) -> Floats:
        """Of the instances. Most multipliers stay at a bound from one step to the next."""
        changes = multipliers - self._summed
        rows = np.flatnonzero(changes)
        if 6 * len(rows) > len(changes):
            self._sum = np.append(multipliers @ self.x, multipliers.sum())
        else:
            for part, block in self._blocks(rows):
                self._sum += changes[part] @ block
        self._summed = multipliers
        return self._sum

    def _newton(self, gradient: Floats, shares: Floats, sharpness: float) -> Floats:
        """Divides by `1 + sharpness * sum(share * outer(x, x))`, through the smaller of its two forms."""
        rows = np.flatnonzero(shares)
        # The bias has no penalty. In these units, the 1 is a hundredth of one instance's curvature for it.
        units = np.append(np.ones(len(gradient) - 1), 10 / sharpness**0.5)
        gradient = gradient * units
        if len(rows) >= 0.6 * len(gradient):
            self._update_gram(shares, len(rows))
            return units * _divide(gradient, self._gram * np.outer(sharpness * units, units))
        if len(rows):
            block = self._extended(rows) * units * np.sqrt(sharpness * shares[rows])[:, None]
            gradient -= _divide(block @ gradient, block @ block.T) @ block
        return units * gradient

    def _update_gram(self, shares: Floats, count: int) -> None:
        """By the instances whose share changed, if those are fewer than the `count` that have one."""
        changes = shares - self._in_gram
        changes[np.abs(changes) < 1e-9 * shares] = 0
        if np.count_nonzero(changes) >= count or not self._gram.size:
            self._gram, changes = np.zeros(self._point.shape * 2), shares
        for sign, add in ((1, np.add), (-1, np.subtract)):
            for part, block in self._blocks(np.flatnonzero(sign * changes > 0)):
                block *= np.sqrt(sign * changes[part])[:, None]
                add(self._gram, block.T @ block, out=self._gram)
        self._in_gram = shares


def _divide(vector: Floats, gram: Floats) -> Floats:
    """By one plus `gram`, which is overwritten."""
    np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-11) + 1)
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, vector, check_finite=False))
