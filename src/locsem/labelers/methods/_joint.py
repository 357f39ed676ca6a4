"""One classifier over all words, which compete for each region."""

from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from locsem._errors import InputError
from locsem._ext import mixture
from locsem._threads import map_in_threads
from locsem.labelers._workshop import Workshop
from locsem.labelers.methods._base import Labeler, generator
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.labelers.methods._evidence import directions, share_out
from locsem.mil import Floats, check_count, check_number
from locsem.vision import Arrays

_ROUNDS, _STEPS_A_ROUND = 4, 15
_BLOCK_ROWS = 2048
_LOOK_ALIKES = 1024
_LOOK_ALIKE_TEMPERATURE = 0.1
# The penalty that keeps words on their own regions also flattens the weights; this restores them.
_SHARPENING = 3


class Joint(Labeler):
    """A softmax over all words and "no word", trained on each image's regions shared among its keywords.

    `alpha` is the penalty on the weights: features that tell the words apart do best with a large one.
    `hidden` random rectified units are added to the features. `smoothing` is the share of a region's features
    that comes from the regions like it in its image. With `abstain`, a region gets no weights where "no word"
    wins; that can be changed without fitting again.
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        hidden: int = 512,
        smoothing: float = 0.0,
        abstain: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.alpha = alpha
        self.hidden = hidden
        self.smoothing = smoothing
        self.abstain = abstain
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_options(self) -> None:
        super()._check_options()
        check_number("alpha", self.alpha, 1e-6, 1e6)
        check_count("hidden", self.hidden, 0)
        check_number("smoothing", self.smoothing, 0, 1)
        if not isinstance(self.abstain, bool | np.bool_):
            raise InputError(f"abstain is {self.abstain!r}; give true or false")

    def _learn(self, corpus: Corpus, workshop: Workshop) -> Arrays:
        alpha, hidden, smoothing = float(self.alpha), int(self.hidden), float(self.smoothing)
        features = corpus.x.shape[1]
        for bag in map(corpus.bag, range(len(corpus))):
            bag[:] = _smoothed(bag, smoothing)
        targets = _balanced(share_out(corpus, self.random_state, workshop), corpus)
        drawn = generator(self.random_state).normal(0, 2 / features**0.5, (features + 1, hidden))
        units = drawn.astype(np.float32)
        shape = (features + hidden + 1, targets.shape[1])
        loss = partial(_loss, corpus.x, targets, units, alpha, workshop.jobs)

        def improve(state: Arrays, number: int) -> Arrays:
            options = {"maxiter": _STEPS_A_ROUND, "ftol": 1e-5}
            found = minimize(loss, state["weights"].ravel(), jac=True, method="L-BFGS-B", options=options)
            return {"weights": found.x.reshape(shape).astype(np.float32)}

        state = workshop.iterate(_ROUNDS, lambda: {"weights": np.zeros(shape)}, improve)
        return {**state, "units": units, "smoothing": np.array(smoothing)}

    def _weigh(self, x: Singles) -> NDArray[Any]:
        x = _smoothed(x, float(self.state_["smoothing"]))
        logits = _logits(_expanded(x, self.state_["units"]), self.state_["weights"]).astype(np.float64)
        weights: Floats = softmax(_SHARPENING * logits[:, :-1], axis=1)
        if self.abstain:
            weights[logits.argmax(axis=1) == weights.shape[1]] = 0
        return weights


def _smoothed(x: Singles, share: float) -> Singles:
    if not share:
        return x
    units, some = directions(x), slice(None, None, -(-len(x) // _LOOK_ALIKES))
    attention = softmax(units @ units[some].T / np.float32(_LOOK_ALIKE_TEMPERATURE), axis=1)
    return np.asarray((1 - share) * x + share * (attention @ x[some]), np.float32)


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
        errors, totals, masses = (
            _logits(inputs, singles),
            np.empty(len(inputs), np.float32),
            wanted.sum(axis=1),
        )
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
