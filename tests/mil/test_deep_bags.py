"""The learners for many instances of many features: the primal solver, and MI-NN."""

# ruff: noqa: E402
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from support import require

require("sklearn")

from mil import twins
from mil.samples import deep, planted
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.svm import SVC

from locsem.mil import ASVM, MINN, MiSVM, WitnessSVM, _svm
from locsem.mil._network import Network, batch_loss
from locsem.mil._primal import PrimalMachine

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("count", "features"), [(2, 1), (30, 200), (400, 3), (900, 40)])
@pytest.mark.parametrize("unit", [1e-3, 1, 30])
def test_primal_solutions_are_optimal_as_the_problem_changes(count, features, unit):
    random = np.random.default_rng(count)
    positive = np.arange(count) % 3 == 0
    x = unit * (5 + random.normal(size=(count, features)) + positive[:, None] / features**0.5)
    machine = PrimalMachine(x, SimpleNamespace(tol=1e-4, max_iter=10**7))
    for theta in (0, 0, 0.5, 0):
        labels, caps = positive ^ (random.random(count) < 0.05), random.choice([0, 0.5, 4], count)
        labels[:2], caps[:2] = (True, False), 1
        beta, bias, scores = machine.solve(labels, caps, theta * labels)
        signs = np.where(labels, 1, -1)
        assert machine.converged
        np.testing.assert_allclose(scores, x @ machine.weights + bias, atol=1e-6)
        margins = signs * (scores + theta * labels * beta)
        assert np.all((signs * beta >= 0) & (signs * beta <= caps))
        assert np.all(margins[signs * beta < caps] > 1 - 1e-3)
        assert np.all(margins[beta != 0] < 1 + 1e-3)
        # No gap between the primal and the dual objective.
        losses = np.maximum(1 - margins, 0) @ caps + theta * labels @ beta**2 / 2
        dual = signs @ beta - np.sum((beta @ x) ** 2) / 2 - theta * labels @ beta**2 / 2
        assert machine.weights @ machine.weights / 2 + losses == pytest.approx(dual, rel=2e-3, abs=1e-3)


def test_both_solvers_give_one_asvm():
    bags, y = deep(0, 40, 10, features=30)
    dual, primal = (ASVM(kernel="linear", solver=s, C=0.1, tol=1e-5).fit(bags, y) for s in ("dual", "primal"))
    np.testing.assert_allclose(primal.coef_, dual.coef_, atol=1e-3)
    np.testing.assert_allclose(primal.instance_scores(bags), dual.instance_scores(bags), atol=0.01)


@pytest.mark.parametrize("kind", [MiSVM, WitnessSVM])
def test_the_primal_ends_on_the_svm_of_its_own_labels(kind):
    bags, y = deep(0, 40, 10, features=30)
    scores = np.array(kind(kernel="linear", solver="primal", C=0.1).fit(bags, y).instance_scores(bags))
    best = scores == scores.max(axis=1, keepdims=True)
    labels = (y[:, None] & (best | (scores > 0) & (kind is MiSVM))).ravel()
    rows, x = labels | np.repeat(~y, 10) | (kind is MiSVM), np.concatenate(bags)
    expected = SVC(kernel="linear", C=0.1, tol=1e-5).fit(x[rows], labels[rows]).decision_function(x)
    np.testing.assert_allclose(scores.ravel(), expected, atol=0.01)


@pytest.mark.parametrize("kind", [MiSVM, WitnessSVM])
def test_rare_witnesses_are_found_as_well_as_by_the_loop_over_linear_svc(kind):
    (bags, y), (new, truth) = (deep(seed, 160, 50, 64, witnesses=0.02, every=4) for seed in (0, 1))
    peer = twins.linear_loop(bags, y, 1, 100, kind is WitnessSVM)
    expected = np.mean([peer.predict(bag).any() for bag in new] == truth)
    assert kind(kernel="linear", solver="primal", C=1).fit(bags, y).score(new, truth) >= expected - 0.02 > 0.9


def test_large_linear_problems_go_to_the_primal_solver():
    def opened(rows, **options):
        return type(_svm.open_machine(np.eye(rows, 1000), MiSVM(**options)))

    assert opened(2000, kernel="linear") is PrimalMachine
    assert opened(1999, kernel="linear") is opened(2000, kernel="linear", solver="dual") is _svm.Machine


def test_the_networks_gradient_is_that_of_its_loss():
    bags, y, _ = planted(count=5, sizes=(1, 700))
    random = np.random.RandomState(0)
    network = Network(bags, 4, random)
    network.parameters += random.normal(0, 0.2, len(network.parameters))

    def loss(flat):
        hidden, biases, output, bias = network.layers(flat)
        x = np.concatenate(bags)
        scores = [np.maximum((b - x.mean(0)) / x.std(0) @ hidden + biases, 0) @ output + bias for b in bags]
        odds = np.array([logsumexp(3 * s) / 3 for s in scores])
        return np.logaddexp(0, np.where(y, -odds, odds)).mean()

    point = network.parameters.astype(float)
    expected = [(loss(point + step) - loss(point - step)) / 2e-7 for step in 1e-7 * np.eye(len(point))]
    value, gradient = batch_loss(network, bags, y == 1, 3)
    assert value == pytest.approx(loss(point), rel=1e-5)
    np.testing.assert_allclose(gradient, expected, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_network_copies_no_bag_however_large(dtype):
    bags, y = deep(0, 2, 20_000, features=256)
    bags = [bag.astype(dtype) for bag in bags]
    model = MINN(tol=1, random_state=0)
    tracemalloc.start()
    try:
        model.fit(bags, y).predict(bags)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < bags[0].nbytes / 2


def test_the_network_learns_alike_in_single_and_double_precision():
    (bags, y), (new, truth) = deep(0, 60, 30, features=64), deep(1, 60, 30, features=64)
    single = MINN(random_state=0).fit(bags, y)
    double = clone(single).fit([bag.astype(float) for bag in bags], y)
    assert single.score(new, truth) >= 0.9
    np.testing.assert_allclose(single.predict_proba(new), double.predict_proba(new), atol=0.1)
