"""MI-NN (Ramon and De Raedt, 2000). It reads the bags where they lie, a block at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit
from sklearn.utils import check_random_state

from locsem._arguments import check_count, check_number
from locsem.mil._base import BagClassifier, Scores
from locsem.mil._stack import Flags, Floats, Indices, Matrices, check_values, first_rows

Singles = NDArray[np.float32]

_BLOCK = 512  # instances
_PATIENCE = 5  # epochs that gain nothing before a fit ends
_NEGLIGIBLE = 1e-3  # of a bag's gradient may be left out, which spares most instances the backward pass
_FURTHEST = 1e6  # standard deviations


class Network:
    """One hidden layer of rectified units over standardised features, in single precision."""

    def __init__(self, bags: Matrices, units: int, random: np.random.RandomState) -> None:
        self.centre, self.factors = _standardisation(bags)
        features = len(self.centre)
        self.parameters = np.zeros((features + 2) * units + 1, np.float32)
        hidden, _, output, _ = self.layers(self.parameters)
        output[:] = np.resize([1, -1], units) / units**0.5
        varying = np.flatnonzero(self.factors)
        hidden[varying] = random.normal(0, 0.1, (len(varying), units)) / max(len(varying), 1) ** 0.5

    def layers(self, flat: Singles) -> tuple[Singles, Singles, Singles, Singles]:
        """Views of the hidden weights and biases, and of the output's weights and bias."""
        table = flat[:-1].reshape(len(self.centre) + 2, -1)
        return table[:-2], table[-2], table[-1], flat[-1:]

    def _blocks(self, pieces: Iterable[NDArray[Any]]) -> Iterator[Singles]:
        for block in _joined(pieces):
            x = block - self.centre
            x *= self.factors
            yield np.clip(x, -_FURTHEST, _FURTHEST, out=x).astype(np.float32, copy=False)

    def scores(self, bags: Matrices) -> Floats:
        hidden, biases, output, bias = self.layers(self.parameters)
        found = [np.maximum(x @ hidden + biases, 0) @ output + bias for x in self._blocks(_pieces(bags))]
        return np.concatenate(found, dtype=np.float64)

    def gradient(self, bags: Matrices, pulls: Floats, wanted: Flags) -> Singles:
        """Of the sum of the wanted instances' scores, each times its pull."""
        gradient, done = np.zeros_like(self.parameters), 0
        hidden, biases, output, _ = self.layers(self.parameters)
        by_hidden, by_biases, by_output, by_bias = self.layers(gradient)
        pieces = zip(_pieces(bags), _pieces(np.split(wanted, first_rows(bags)[1:-1])), strict=True)
        kept = pulls[wanted].astype(np.float32)
        for x in self._blocks(piece[flags] for piece, flags in pieces):
            pull, done = kept[done : done + len(x)], done + len(x)
            active = np.maximum(x @ hidden + biases, 0)
            back = np.outer(pull, output) * (active > 0)
            by_hidden += x.T @ back
            by_biases += back.sum(axis=0)
            by_output += pull @ active
            by_bias += pull.sum()
        return gradient


def _pieces(bags: Matrices) -> Iterator[NDArray[Any]]:
    return (bag[first : first + _BLOCK] for bag in bags for first in range(0, len(bag), _BLOCK))


def _joined(pieces: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """Small pieces together, since a product of few rows is slow."""
    waiting, rows = [], 0
    for piece in pieces:
        waiting.append(piece)
        rows += len(piece)
        if 2 * rows >= _BLOCK:
            yield np.concatenate(waiting) if len(waiting) > 1 else piece
            waiting, rows = [], 0
    if rows:
        yield np.concatenate(waiting)


def _standardisation(bags: Matrices) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each feature's mean and one over its spread; 0 for a constant. In single precision if the bags are."""
    origin, count = bags[0][0].astype(np.float64), sum(map(len, bags))
    sums, squares = np.zeros((2, len(origin)))
    for block in _joined(_pieces(bags)):
        offsets = block - origin
        sums += offsets.sum(axis=0)
        squares += np.einsum("ij,ij->j", offsets, offsets)
    centre, spread = origin + sums / count, np.sqrt(np.maximum(squares / count - (sums / count) ** 2, 0))
    varying = spread > 1e-11 * np.abs(centre) + 1e-100
    factors = np.divide(1, spread, out=np.zeros_like(spread), where=varying)
    single = all(np.can_cast(bag.dtype, np.float32) for bag in bags) and max(*factors, *spread) < 1e30
    return (centre.astype(np.float32), factors.astype(np.float32)) if single else (centre, factors)


def smooth_maximum(scores: Floats, starts: Indices, sharpness: float) -> tuple[Floats, Floats]:
    """Each bag's `log(sum(exp(sharpness * scores))) / sharpness`, and its derivative by each score."""
    sizes, highest = np.diff(starts), np.maximum.reduceat(scores, starts[:-1])
    terms = np.exp(np.maximum(sharpness * (scores - np.repeat(highest, sizes)), -60))
    sums = np.add.reduceat(terms, starts[:-1])
    return highest + np.log(sums) / sharpness, terms / np.repeat(sums, sizes)


@dataclass(kw_only=True, eq=False, repr=False)
class MINN(BagClassifier):
    """A small network scores the instances, and their smooth maximum is the bag's log odds.

    It standardises the features itself and copies no bag, so it suits bags of thousands of deep features.

    Parameters
    ----------
    hidden_units : int
    alpha : float
        The penalty on half the sum of the squared weights, beside the sum of the bags' log losses.
    sharpness : float
        The larger it is, the nearer a bag's score lies to its highest instance's.
    learning_rate, batch_size : number
        Adam's step, and the bags in each.
    tol, max_iter : number
        A fit ends when five epochs have not lowered the mean loss by `tol`, or after `max_iter` epochs.
    pos_label, neg_label : optional
        As for `ASVM`.
    random_state : int, optional

    Examples
    --------
    >>> from locsem.mil import MINN
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> MINN(random_state=0).fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    hidden_units: int = 32
    alpha: float = 1.0
    sharpness: float = 3.0
    learning_rate: float = 0.003
    batch_size: int = 16
    tol: float = 1e-3
    max_iter: int = 1000
    random_state: Any = None

    def _fit_bags(self, bags: Matrices, positive: Flags) -> bool:
        units = check_count("hidden_units", self.hidden_units, 1, 10_000)
        decay = check_number("alpha", self.alpha, 0, 1e12) / len(bags)
        sharpness = check_number("sharpness", self.sharpness, 0.01, 1e6)
        rate = check_number("learning_rate", self.learning_rate, 1e-12, 10)
        batches = -(-len(bags) // check_count("batch_size", self.batch_size))
        tolerance, epochs = check_number("tol", self.tol, 0, 1), check_count("max_iter", self.max_iter)
        check_values(bags)
        random = check_random_state(self.random_state)
        network = Network(bags, units, random)
        # Bags start at even odds, however large they are.
        network.parameters[-1] = -np.log([len(bag) for bag in bags]).mean() / sharpness
        penalties = np.full_like(network.parameters, decay)
        _, biases, _, bias = network.layers(penalties)
        biases[:] = bias[:] = 0

        adam, losses, best, idle = _Adam(network.parameters, rate), list[float](), np.inf, 0
        while idle < _PATIENCE and len(losses) < epochs:
            total = 0.0
            for batch in np.array_split(random.permutation(len(bags)), batches):
                loss, gradient = batch_loss(network, [bags[bag] for bag in batch], positive[batch], sharpness)
                adam.step(gradient + penalties * network.parameters)
                total += loss * len(batch) / len(bags)
            losses.append(total + float(penalties @ network.parameters**2) / 2)
            best, idle = (losses[-1], 0) if losses[-1] < best - tolerance else (best, idle + 1)
        self.network_, self.sharpness_, self.loss_curve_, self.n_iter_ = (
            network,
            sharpness,
            losses,
            len(losses),
        )
        return idle == _PATIENCE

    def _score_bags(self, bags: Matrices) -> Scores:
        check_values(bags)
        scores, starts = self.network_.scores(bags), first_rows(bags)
        return Scores(np.split(scores, starts[1:-1]), smooth_maximum(scores, starts, self.sharpness_)[0])

    def _log_odds(self, bag_scores: Floats) -> Floats:
        return bag_scores


def batch_loss(network: Network, bags: Matrices, positive: Flags, sharpness: float) -> tuple[float, Singles]:
    """The bags' mean log loss, and its gradient."""
    starts = first_rows(bags)
    sizes = np.diff(starts)
    odds, shares = smooth_maximum(network.scores(bags), starts, sharpness)
    pulls = shares * np.repeat((expit(odds) - positive) / len(bags), sizes)
    wanted = (shares * np.repeat(sizes, sizes) > _NEGLIGIBLE) & (np.abs(pulls) > 1e-15)
    return -float(log_expit(np.where(positive, odds, -odds)).mean()), network.gradient(bags, pulls, wanted)


class _Adam:
    """Kingma and Ba (2015), with their constants."""

    def __init__(self, parameters: Singles, rate: float) -> None:
        self._parameters, self._rate, self._steps = parameters, rate, 0
        self._mean, self._square = np.zeros((2, len(parameters)), np.float32)

    def step(self, gradient: Singles) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        rate = self._rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._parameters -= rate * self._mean / (np.sqrt(self._square) + 1e-8)
        # The weights of a dead unit decay into subnormal numbers, which are slow.
        self._parameters[np.abs(self._parameters) < 1e-12] = 0
