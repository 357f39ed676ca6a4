from itertools import product

import numpy as np
import pytest
from labelers.toys import accuracy, draw_bags
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from locsem._ext import mixture
from locsem.labelers import Correspondence, Dependent
from locsem.labelers.methods._translation import _SMOOTHING, pair_up

TWELVE = tuple("abcdefghijkl")


@pytest.mark.parametrize("kind", [Dependent, Correspondence])
def test_the_pairing_of_a_known_model_is_recovered(kind):
    bags, words, _ = draw_bags(400, 0, features=10, words=TWELVE)
    model = kind(factors=60, variance_floor=0.02).fit(bags, words)
    new_bags, _, truth = draw_bags(100, 1, features=10, words=TWELVE)
    assert accuracy(model, new_bags, truth) >= 0.98
    rises = np.diff(model.objective_)
    assert rises.sum() > 10
    assert rises.min() > -1e-3


def test_a_step_of_the_dependent_model_follows_the_equations():
    bags, words, _ = draw_bags(150, 0, spread=1.0)
    before, after = (Dependent(factors=7, iterations=n, variance_floor=0.01).fit(bags, words) for n in (2, 3))
    state, numbers = before.state_, [sorted(map(before.vocabulary_.index, listed)) for listed in words]
    most_regions, most_words = max(map(len, bags)), max(map(len, words))
    objective, masses, sums, counts = 0, np.zeros(7), np.zeros((7, 6)), np.zeros(state["table"].shape)
    for bag, listed in zip(bags, numbers, strict=True):
        x = (bag - state["centre"]) / state["spread"]
        logs = norm.logpdf(x[:, None], state["means"], np.sqrt(state["variances"])).sum(axis=2)
        logs += np.log(state["priors"])
        shares = softmax(logs, axis=1)
        joint = state["table"][listed] * shares.mean(axis=0)
        objective += (
            most_regions * logsumexp(logs, axis=1).mean() + most_words * np.log(joint.sum(axis=1)).mean()
        )
        masses += shares.sum(axis=0) / len(x)
        sums += shares.T @ x / len(x)
        counts[listed] += most_words / len(listed) * joint / joint.sum(axis=1, keepdims=True)
    counts += _SMOOTHING * (state["counts"] / state["counts"].sum())[:, None]
    assert after.objective_[-1] == pytest.approx(objective / len(bags), rel=1e-5)
    np.testing.assert_allclose(after.state_["priors"], masses / masses.sum(), atol=1e-5)
    np.testing.assert_allclose(after.state_["means"], sums / masses[:, None], atol=1e-4)
    np.testing.assert_allclose(after.state_["table"], counts / counts.sum(axis=0), atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (5, 2), (2, 5), (6, 3), (4, 1)])
def test_pairs_are_the_best_that_use_every_region_and_word(shape):
    scores = np.random.default_rng(sum(shape)).normal(size=shape)
    tall = scores if shape[0] >= shape[1] else scores.T
    rows, columns = tall.shape
    best = max(
        tall[np.arange(rows), choice].sum()
        for choice in product(range(columns), repeat=rows)
        if np.bincount(choice, minlength=columns).min() >= rows // columns
    )
    assert scores[pair_up(scores)].sum() == pytest.approx(best)


@pytest.mark.kernel
@pytest.mark.parametrize("factors", [1, 3, 16, 37, 1100])
def test_the_kernels_agree_with_numpy(level, factors):
    random = np.random.default_rng(factors)
    logs = random.normal(-500, 12, (9, factors)).astype(np.float32)
    shares, totals = logs.copy(), np.empty(9, np.float32)
    assert mixture.normalise(shares, totals) == np.count_nonzero(shares)
    np.testing.assert_allclose(shares, softmax(logs.astype(float), axis=1), rtol=1e-4, atol=2e-7)
    np.testing.assert_allclose(totals, logsumexp(logs.astype(float), axis=1), rtol=1e-6)
    terms, sums = random.normal(size=(9, 21)).astype(np.float32), np.ones((factors, 21), np.float32)
    mixture.add_sparse(shares, terms, sums)
    np.testing.assert_allclose(sums, 1 + shares.T @ terms, atol=1e-5)


@pytest.mark.kernel
def test_the_kernels_refuse_unlike_shapes():
    shares = np.ones((3, 4), np.float32)
    with pytest.raises(ValueError, match="shapes"):
        mixture.normalise(shares, np.empty(2, np.float32))
    with pytest.raises(ValueError, match="shapes"):
        mixture.add_sparse(shares, np.ones((3, 5), np.float32), np.ones((4, 6), np.float32))
