"""Iterated discrimination by axis-parallel rectangles (Dietterich, Lathrop and Lozano-Perez, 1997)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import check_random_state

from locsem._arguments import check_count, check_number, require
from locsem.mil._base import BagClassifier, fit_slope
from locsem.mil._density import standardise
from locsem.mil._stack import Flags, Floats, Indices, Stack

_SEEDS = 300  # instances tried as the seed
_THINNEST = 1e-3  # a side of the box, in standard deviations


@dataclass(kw_only=True, eq=False, repr=False)
class IAPR(BagClassifier):
    """The smallest box with an instance of each positive bag, in the features that shut out negative ones.

    An instance scores 1 at the centre of the box, and 0 on its sides.

    Parameters
    ----------
    margin : float
        A feature shuts out the instances that lie this many standard deviations outside the box.
    taus : list of float
        The box is widened by a Gaussian kernel that, at its centre, has the share `tau` inside it. The
        smaller it is, the wider the box. Among several, held-out bags choose.
    epsilon : float
        The share of the positive instances' estimated density that the widened box leaves out.
    cv : int
        The number of stratified folds that choose `tau`.
    pos_label, neg_label : optional
        As for `ASVM`.
    random_state : int, optional

    Examples
    --------
    >>> from locsem.mil import IAPR
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> IAPR(random_state=0).fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    margin: float = 1.0
    taus: Sequence[float] = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999, 0.999999, 0.999999999999)
    epsilon: float = 0.01
    cv: int = 5
    random_state: Any = None

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        require("taus", self.taus, np.ndim(self.taus) == 1 and len(self.taus), "a list of numbers")
        taus = np.sort([check_number("one of taus", tau, 0.01, 1 - 1e-15) for tau in self.taus])
        epsilon = check_number("epsilon", self.epsilon, 1e-9, 0.5)
        folds = min(check_count("cv", self.cv, 2), positive.sum(), (~positive).sum())
        centre, factors, unit = standardise(stack.x)
        margin = unit * check_number("margin", self.margin, 0)

        def boxes(bags: Stack, labels: Flags) -> tuple[Indices, Floats]:
            features, inside = _find_box(bags, labels, margin)
            return features, _widen(inside, taus, epsilon, unit * _THINNEST)

        def bag_scores(bags: Stack, features: Indices, box: Floats) -> Floats:
            return bags.highest(_depth(bags.x[:, features], *box))

        features, widened = boxes(stack, positive)
        scores = np.array([bag_scores(stack, features, box) for box in widened])
        if len(taus) > 1 and folds > 1:
            splitter = StratifiedKFold(
                folds, shuffle=True, random_state=check_random_state(self.random_state)
            )
            for _, rows in splitter.split(positive, positive):
                held = np.isin(np.arange(len(positive)), rows)
                kept, tried = boxes(stack.only(~held), positive[~held])
                judges = stack.only(held)
                scores[:, held] = [bag_scores(judges, kept, box) for box in tried]
        # The best of a few bags is noisy, so this is a mean in which each error quarters a width's weight.
        right = ((scores > 0) == positive).sum(axis=1)
        best = round(np.average(np.arange(len(taus)), weights=4.0 ** (right - right.max())))

        self.features_, self.tau_, self.slope_ = features, taus[best], fit_slope(scores[best], positive)
        self.lower_, self.upper_ = centre[features] + widened[best] / np.where(factors, factors, 1)[features]
        return True

    def _score(self, x: Floats) -> Floats:
        return _depth(x[:, self.features_], self.lower_, self.upper_)


def _depth(x: Floats, lower: Floats, upper: Floats) -> Floats:
    halves = np.maximum((upper - lower) / 2, 1e-200)
    depths: Floats = 1 - (np.abs(x - (lower + upper) / 2) / halves).max(axis=1)
    return depths


def _outside(x: Floats, lower: Floats, upper: Floats) -> Floats:
    return np.abs(x - np.minimum(np.maximum(x, lower), upper))


def _find_box(stack: Stack, positive: Flags, margin: float) -> tuple[Indices, Floats]:
    """The features of the box, and in them an instance of each positive bag."""
    bags, negatives = stack.only(positive), stack.only(~positive)

    def intruders(found: tuple[Indices, Floats]) -> int:
        features, inside = found
        gaps = _outside(negatives.x[:, features], inside.min(axis=0), inside.max(axis=0)).sum(axis=1)
        return int(np.sum(negatives.highest(-gaps) == 0))

    found = _iterate(bags, negatives.x, margin)
    if not intruders(found):
        return found
    # The paper's seed ignores the negative bags, so its box may close on a background that all bags share.
    second = _iterate(bags, negatives.x, margin, _contrasting_seed(stack, positive))
    return min(found, second, _box_in_one_feature(bags, negatives), key=intruders)


def _box_in_one_feature(bags: Stack, negatives: Stack) -> tuple[Indices, Floats]:
    """Around the bags' highest or lowest values. Among features of noise, a grown box passes these by."""
    own, others = (np.hstack([each.highest(each.x), each.highest(-each.x)]) for each in (bags, negatives))
    best = (others >= own.min(axis=0)).sum(axis=0).argmin()
    is_lowest, feature = divmod(int(best), bags.x.shape[1])
    return np.array([feature], np.int64), own[:, [best]] * (-1 if is_lowest else 1)


def _iterate(
    bags: Stack, negatives: Floats, margin: float, seed: int | None = None
) -> tuple[Indices, Floats]:
    """Grows a box and drops features, until a round drops no more."""
    features = np.arange(bags.x.shape[1])
    while True:
        narrowed = Stack(bags.x[:, features], bags.starts)
        inside = _grow(narrowed, _minimax_seed(narrowed) if seed is None else seed)
        kept = _discriminate(_outside(negatives[:, features], inside.min(axis=0), inside.max(axis=0)), margin)
        if len(kept) in (0, len(features)):
            return features, inside
        features = features[kept]


def _minimax_seed(bags: Stack) -> int:
    """The instance nearest to the box that reaches every bag in each feature taken alone."""
    ends = np.minimum.reduceat(bags.x, bags.starts[:-1]).max(axis=0), bags.highest(bags.x).min(axis=0)
    return int(_outside(bags.x, np.minimum(*ends), np.maximum(*ends)).sum(axis=1).argmin())


def _contrasting_seed(stack: Stack, positive: Flags) -> int:
    """Among the instances of positive bags, the one nearest to those bags compared with the others."""
    rows = np.flatnonzero(stack.spread(positive))
    tried = np.linspace(0, len(rows) - 1, min(len(rows), _SEEDS)).astype(np.int64)
    distances = -stack.highest(-euclidean_distances(stack.x, stack.x[rows[tried]]))
    ratios = (distances[positive].mean(axis=0) + 1e-6) / (distances[~positive].mean(axis=0) + 1e-6)
    return int(tried[ratios.argmin()])


def _grow(bags: Stack, seed: int) -> Floats:
    """An instance of each bag, chosen greedily to keep the sum of the box's sides small."""
    x, owners = bags.x, bags.spread(np.arange(len(bags)))
    lower = upper = x[seed]
    growth, chosen = _outside(x, lower, upper).sum(axis=1), np.empty(len(bags), np.int64)
    for _ in range(len(bags)):
        row = growth.argmin()
        chosen[owners[row]] = row
        growth[bags.starts[owners[row]] : bags.starts[owners[row] + 1]] = np.inf
        moved = np.flatnonzero((x[row] < lower) | (x[row] > upper))
        columns = x[:, moved]
        growth -= _outside(columns, lower[moved], upper[moved]).sum(axis=1)
        lower, upper = np.minimum(lower, x[row]), np.maximum(upper, x[row])
        growth += _outside(columns, lower[moved], upper[moved]).sum(axis=1)
    return _backfit(bags, x[chosen])


def _backfit(bags: Stack, inside: Floats) -> Floats:
    """Swaps an instance that holds a side of the box for another of its bag, as long as that shrinks it."""
    members, shrunk = bags.split(bags.x), len(bags) > 1
    while shrunk:
        shrunk = False
        for bag in np.union1d(inside.argmin(axis=0), inside.argmax(axis=0)):
            others = np.delete(inside, bag, axis=0)
            box = others.min(axis=0), others.max(axis=0)
            growth = _outside(members[bag], *box).sum(axis=1)
            if growth.min() < _outside(inside[bag], *box).sum() - 1e-9:
                inside[bag], shrunk = members[bag][growth.argmin()], True
    return inside


def _discriminate(outside: Floats, margin: float) -> Indices:
    """Few features that shut out every negative instance: by the margin, or else further than any other."""
    shuts = (outside > 0) & ((outside > margin) | (outside == outside.max(axis=1, keepdims=True)))
    kept = []
    while shuts.any():
        kept.append(shuts.sum(axis=0).argmax())
        shuts = shuts[~shuts[:, kept[-1]]]
    return np.sort(np.array(kept, np.int64))


def _widen(inside: Floats, taus: Floats, epsilon: float, thinnest: float) -> Floats:
    """For each tau, the lower and upper bounds that cut `epsilon / 2` off each end of a kernel estimate."""
    widths = np.maximum(np.ptp(inside, axis=0), thinnest) / 2 / -ndtri((1 - taus[:, None]) / 2)
    bounds = []
    for sign in (-1, 1):
        points = sign * inside[:, None]
        low, high = (end - ndtri(epsilon / 2) * widths for end in (points.min(axis=0), points.max(axis=0)))
        for _ in range(12):
            middle = (low + high) / 2
            short = ndtr((points - middle) / widths).mean(axis=0) > epsilon / 2
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        bounds.append(sign * high)
    return np.stack(bounds, axis=1)
