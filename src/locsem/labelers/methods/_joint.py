"""One classifier over all words, which compete for each region."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from locsem._arguments import check_count, check_number, require
from locsem._ext import mixture
from locsem._threads import map_in_threads
from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import SeededLabeler, generator
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.labelers.methods._evidence import Weighing, share_out, smoothed
from locsem.mil import Floats
from locsem.vision import Arrays

_ROUNDS, _STEPS_A_ROUND = 4, 15
_BLOCK_ROWS = 2048
_WEIGHING = Weighing(
    parts=16, nearest_negatives=0.04, negative_weight=1.3, levelling=0.8, no_word=-0.1, temperature=0.03
)
# The penalty that keeps words on their own regions also flattens the weights; this restores them.
_SHARPENING = 3


@dataclass(kw_only=True, eq=False, repr=False)
class Joint(SeededLabeler):
    """A softmax over all words and "no word", trained on each image's regions shared among its keywords.

    Parameters
    ----------
    alpha : float
        The penalty on the weights. Features that tell the words apart do best with a large one.
    hidden : int
        This many random rectified units are added to the features.
    smoothing : float
        The share of a region's features that comes from the regions like it in its image.
    abstain : bool
        Give a region no weights where "no word" wins. It can be changed without fitting again.
    n_jobs, random_state : int
        The number of threads, by default the cores available, and the seed.

    Examples
    --------
    >>> from locsem.labelers import Joint
    >>> bags, words = [[[4, 0]], [[0, 4]]] * 9, [["cow"], ["sky"]] * 9
    >>> Joint().fit(bags, words).predict([[[4, 0], [0, 4]]])
    [['cow', 'sky']]
    """

    alpha: float = 1.0
    hidden: int = 512
    smoothing: float = 0.0
    abstain: bool = False

    def check_options(self) -> None:
        super().check_options()
        check_number("alpha", self.alpha, 1e-6, 1e6)
        check_count("hidden", self.hidden, 0)
        check_number("smoothing", self.smoothing, 0, 1)
        require("abstain", self.abstain, isinstance(self.abstain, bool | np.bool_), "true or false")

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        alpha, hidden, smoothing = float(self.alpha), int(self.hidden), float(self.smoothing)
        features = corpus.x.shape[1]
        for bag in map(corpus.bag, range(len(corpus))):
            bag[:] = smoothed(bag, smoothing)
        targets = _balanced(share_out(corpus, _WEIGHING, self.random_state, runner), corpus)
        drawn = generator(self.random_state).normal(0, 2 / features**0.5, (features + 1, hidden))
        units = drawn.astype(np.float32)
        shape = (features + hidden + 1, targets.shape[1])
        loss = partial(_loss, corpus.x, targets, units, alpha, runner.jobs)

        def improve(state: Arrays, number: int) -> Arrays:
            options = {"maxiter": _STEPS_A_ROUND, "ftol": 1e-5}
            found = minimize(loss, state["weights"].ravel(), jac=True, method="L-BFGS-B", options=options)
            return {"weights": found.x.reshape(shape).astype(np.float32)}

        state = runner.iterate(_ROUNDS, lambda: {"weights": np.zeros(shape)}, improve)
        return {**state, "units": units, "smoothing": np.array(smoothing)}

    def _weigh(self, x: Singles) -> NDArray[Any]:
        x = smoothed(x, float(self.state_["smoothing"]))
        logits = _logits(_expanded(x, self.state_["units"]), self.state_["weights"]).astype(np.float64)
        weights: Floats = softmax(_SHARPENING * logits[:, :-1], axis=1)
        if self.abstain:
            weights[logits.argmax(axis=1) == weights.shape[1]] = 0
        return weights


def _expanded(x: Singles, units: Singles) -> Singles:
    return np.hstack([x, np.maximum(_logits(x, units), 0)]) if units.size else x


def _logits(x: Singles, weights: Singles) -> Singles:
    return np.asarray(x @ weights[:-1] + weights[-1])


def _balanced(shares: csr_array, corpus: Corpus) -> csr_array:
    """Rows scaled so that each image counts alike, and each word by the root of its area in all images."""
    of_image = np.repeat(1 / corpus.sizes, corpus.sizes)
    masses = np.maximum(of_image @ shares, 1 / corpus.sizes.max())
    # The total is the number of words, so one `alpha` suits any number of images.
    of_word = masses**-0.5 * len(masses) / np.sqrt(masses).sum()
    return csr_array(shares.multiply((of_image * (shares @ of_word))[:, None]), dtype=np.float32)


def _loss(
    x: Singles, targets: csr_array, units: Singles, alpha: float, jobs: int | None, flat: Floats
) -> tuple[float, Floats]:
    """The penalised cross-entropy and its gradient."""
    weights = flat.reshape(-1, targets.shape[1])
    singles = weights.astype(np.float32)

    def of_block(first: int) -> tuple[float, Singles]:
        rows = slice(first, first + _BLOCK_ROWS)
        inputs, wanted = _expanded(x[rows], units), targets[rows].toarray()
        errors, masses = _logits(inputs, singles), wanted.sum(axis=1)
        totals = np.empty(len(inputs), np.float32)
        matched = float(np.vdot(wanted, errors))
        mixture.normalise(errors, totals)
        errors *= masses[:, None]
        errors -= wanted
        return float(masses @ totals) - matched, np.vstack([inputs.T @ errors, errors.sum(axis=0)])

    gradient = alpha * weights
    gradient[-1] = 0
    loss = float(np.vdot(gradient, weights)) / 2
    with closing(map_in_threads(of_block, range(0, len(x), _BLOCK_ROWS), jobs)) as results:
        for block_loss, block_gradient in results:
            loss += block_loss
            gradient += block_gradient
    return loss, gradient.ravel()
