"""The translation models of Barnard et al., section 4.1: latent factors emit both regions and words."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from locsem._arguments import check_count, check_number
from locsem._ext import mixture
from locsem._threads import map_in_threads
from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import SeededLabeler, generator
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.labelers.methods._gaussians import Posteriors, coefficients, from_moments, posteriors
from locsem.vision import Arrays

Indices = NDArray[np.intp]

# A block's posteriors stay in the processor's cache; a task is long enough to be worth its own sums.
_BLOCK_ROWS = 512
_TASK_ROWS = 8192
_REGIONS_PER_FACTOR = 10
_MOST_FACTORS = 2000
_DEAD = 1e-3  # regions' worth of mass
_SMOOTHING = 0.01  # words' worth, spread over each factor's table


class _Expected(NamedTuple):
    """What a block of images adds to the sums of an E step."""

    objective: float
    shares: Singles  # (rows, factors)
    terms: Singles  # (rows, 2 features + 1), times each row's weight
    counts: Singles  # (keywords of the block, factors)


@dataclass(kw_only=True, eq=False, repr=False)
class _Translation(SeededLabeler):
    factors: int | None = None
    iterations: int = 20
    variance_floor: float = 0.5

    @property
    def objective_(self) -> NDArray[np.float64]:
        """The log likelihood of an average training image, before each step."""
        return self.state_["objective"]

    def _expect(self, block: Corpus, found: Posteriors, table: Singles, most: tuple[int, int]) -> _Expected:
        """`table` is P(word | factor); `most` is the most regions, and the most words, in an image."""
        raise NotImplementedError

    def check_options(self) -> None:
        super().check_options()
        check_count("iterations", self.iterations)
        check_number("variance_floor", self.variance_floor, 1e-3, 1e3)
        if self.factors is not None:
            check_count("factors", self.factors)

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        return runner.iterate(
            int(self.iterations), partial(self._start, corpus), partial(self._step, corpus, runner.jobs)
        )

    def _start(self, corpus: Corpus) -> Arrays:
        regions = len(corpus.x)
        usual = min(max(regions // _REGIONS_PER_FACTOR, corpus.words.shape[1]), _MOST_FACTORS)
        factors = min(usual if self.factors is None else int(self.factors), regions)
        rows = generator(self.random_state).choice(regions, factors, replace=False)
        counts = corpus.words.sum(axis=0)
        return {
            "priors": np.full(factors, 1 / factors),
            "means": corpus.x[rows].astype(np.float64),
            "variances": np.full((factors, corpus.x.shape[1]), max(1.0, self.variance_floor)),
            "table": np.repeat((counts / counts.sum())[:, None], factors, axis=1).astype(np.float32),
            "objective": np.empty(0),
        }

    def _step(self, corpus: Corpus, jobs: int | None, state: Arrays, number: int) -> Arrays:
        weights = coefficients(state["priors"], state["means"], state["variances"])
        most = int(corpus.sizes.max()), int(np.diff(corpus.words.indptr).max())
        objective, moments, counts = 0.0, np.zeros(weights.shape[::-1]), np.zeros(state["table"].shape)
        task = partial(self._sums, weights, state["table"], most)
        with closing(map_in_threads(task, corpus.blocks(_TASK_ROWS), jobs)) as results:
            for part_objective, part_moments, part_counts in results:
                objective += part_objective
                moments += part_moments
                counts += part_counts

        masses, means, variances = from_moments(moments, self.variance_floor)
        dead = np.flatnonzero(masses < _DEAD)
        means[dead] = corpus.x[generator(self.random_state, number).integers(len(corpus.x), size=len(dead))]
        masses[dead], variances[dead], counts[:, dead] = _DEAD, self.variance_floor, 0
        counts += _SMOOTHING * corpus.words.sum(axis=0)[:, None] / corpus.words.nnz
        return {
            "priors": masses / masses.sum(),
            "means": means,
            "variances": variances,
            "table": (counts / counts.sum(axis=0)).astype(np.float32),
            "objective": np.append(state["objective"], objective / len(corpus)),
        }

    def _sums(
        self, weights: Singles, table: Singles, most: tuple[int, int], part: Corpus
    ) -> tuple[float, Singles, Singles]:
        objective, moments, counts = 0.0, np.zeros(weights.shape[::-1], np.float32), np.zeros_like(table)
        for block in part.blocks(_BLOCK_ROWS):
            found = posteriors(block.x, weights)
            expected = self._expect(block, found, table, most)
            objective += expected.objective
            if found.sparse:
                mixture.add_sparse(expected.shares, expected.terms, moments)
            else:
                moments += expected.shares.T @ expected.terms
            for word, row in zip(block.words.indices, expected.counts, strict=True):
                counts[word] += row
        return objective, moments, counts

    def _weigh(self, x: Singles) -> NDArray[Any]:
        weights = coefficients(self.state_["priors"], self.state_["means"], self.state_["variances"])
        words: Singles = posteriors(x, weights).shares @ self.state_["table"].T
        return words


class Dependent(_Translation):
    """An image's words are drawn from the factors that its regions make likely (equations 6 to 8).

    As the words depend on the regions, only the regions shape the Gaussians.

    Parameters
    ----------
    factors, iterations : int
        The numbers of Gaussians (None is one for every 10 regions, up to 2,000) and of steps of EM.
    variance_floor : float
        A share of each feature's variance over all regions.
    n_jobs, random_state : int
        The number of threads, by default the cores available, and the seed.

    Examples
    --------
    >>> from locsem.labelers import Dependent
    >>> bags, words = [[[4, 0]], [[0, 4]]] * 9, [["cow"], ["sky"]] * 9
    >>> Dependent(factors=10).fit(bags, words).predict([[[4, 0], [0, 4]]])
    [['cow', 'sky']]
    """

    def _expect(self, block: Corpus, found: Posteriors, table: Singles, most: tuple[int, int]) -> _Expected:
        sizes, lengths = block.sizes, np.diff(block.words.indptr)
        region_weights = np.repeat(most[0] / sizes, sizes).astype(np.float32)
        word_weights = np.repeat(most[1] / np.maximum(lengths, 1), lengths).astype(np.float32)
        averaging = csr_array((region_weights / np.float32(most[0]), np.arange(len(block.x)), block.starts))
        counts = (averaging @ found.shares).repeat(lengths, axis=0)
        counts *= table[block.words.indices]
        chances = counts.sum(axis=1)
        counts *= (word_weights / chances)[:, None]
        objective = float(region_weights @ found.log_densities) + float(word_weights @ np.log(chances))
        return _Expected(objective, found.shares, found.terms * region_weights[:, None], counts)


class Correspondence(_Translation):
    """Regions and words are emitted in pairs, which a linear assignment chooses in each E step (equation 9).

    An image without words counts for its regions alone.

    Parameters
    ----------
    factors, iterations, variance_floor, n_jobs, random_state
        As for `Dependent`.

    Examples
    --------
    >>> from locsem.labelers import Correspondence
    >>> bags, words = [[[4, 0]], [[0, 4]]] * 9, [["cow"], ["sky"]] * 9
    >>> Correspondence(factors=10).fit(bags, words).predict([[[4, 0], [0, 4]]])
    [['cow', 'sky']]
    """

    def _expect(self, block: Corpus, found: Posteriors, table: Singles, most: tuple[int, int]) -> _Expected:
        objective, shares, terms = 0.0, [], []
        counts = np.empty((block.words.nnz, table.shape[1]), np.float32)
        for (first, end), (start, stop) in zip(
            pairwise(block.starts), pairwise(block.words.indptr), strict=True
        ):
            rows = np.arange(first, end)
            joint, logs = found.shares[first:end], found.log_densities[first:end]
            weight = max(most) / max(end - first, stop - start)
            if stop > start:
                tables = table[block.words.indices[start:stop]]
                chances = joint @ tables.T
                regions, words = pair_up(np.log(chances) + logs[:, None])
                chances, rows = chances[regions, words], rows[regions]
                joint, logs = joint[regions] * tables[words], logs[regions] + np.log(chances)
                joint /= chances[:, None]
                counts[start:stop] = np.float32(weight) * (words == np.arange(stop - start)[:, None]) @ joint
            objective += weight * float(logs.sum())
            shares.append(joint)
            terms.append(found.terms[rows] * np.float32(weight))
        return _Expected(objective, np.concatenate(shares), np.concatenate(terms), counts)


def pair_up(scores: NDArray[Any]) -> tuple[Indices, Indices]:
    """The best pairs of a row and a column, where the shorter side is duplicated to match the longer.

    Each of the shorter side is used equally often, as far as that divides; the rest choose freely.
    """
    if scores.shape[0] < scores.shape[1]:
        return pair_up(scores.T)[::-1]
    rows, columns = scores.shape
    copies = rows // columns
    partners = scores.argmax(axis=1)
    regrets = scores.max(axis=1, keepdims=True) - scores
    bound, slots = linear_sum_assignment(regrets.repeat(copies, axis=1))
    partners[bound] = slots // copies
    return np.arange(rows), partners
