"""What each learner finds, and how its search or its rounds go."""

# ruff: noqa: E402
import _thread
import threading
import time

import numpy as np
import pytest
from support import require

require("sklearn")

from mil import twins
from mil.samples import LEARNERS, musk, planted
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from locsem import InputError
from locsem.mil import ASVM, ASVMCV, EMDD, BagScaler, DiverseDensity, MiSVM, WitnessSVM

pytestmark = [pytest.mark.kernel, pytest.mark.filterwarnings("error")]
LINEAR = [ASVM(kernel="linear"), MiSVM(kernel="linear"), WitnessSVM(kernel="linear")]
LINEAR += [clone(learner).set_params(solver="primal") for learner in LINEAR]


@pytest.mark.parametrize("learner", LEARNERS + LINEAR, ids=repr)
def test_finds_the_planted_instances_of_new_bags(learner):
    (bags, y, _), (new, truth, flags) = planted(0, 100), planted(1, 100)
    model = clone(learner).fit(bags, y)
    scores = model.instance_scores(new)
    assert [len(bag) for bag in scores] == [len(bag) for bag in new]
    assert np.mean([flags[bag][scores[bag].argmax()] for bag in np.flatnonzero(truth)]) >= 0.95
    assert roc_auc_score(np.concatenate(flags), np.concatenate(scores)) > 0.98


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_mi_svm_equals_the_loop_over_svc(kernel):
    bags, y, _ = planted()
    expected, rounds = twins.mi_svm(bags, y, kernel, C=1.0, gamma=0.25, tol=1e-5)
    model = MiSVM(kernel=kernel, C=1.0, gamma=0.25, tol=1e-5).fit(bags, y)
    assert model.n_rounds_ == rounds > 1
    np.testing.assert_allclose(np.concatenate(model.instance_scores(bags)), expected, atol=0.01)


def test_witness_svm_is_the_svm_of_its_own_witnesses():
    bags, y, _ = planted()
    scores = WitnessSVM(gamma=0.5).fit(bags, y).instance_scores(bags)
    kept = [bag[[s.argmax()]] if label else bag for bag, s, label in zip(bags, scores, y, strict=True)]
    expected = SVC(C=10, gamma=0.5).fit(*twins.stacked(kept, y)[:2]).decision_function(np.concatenate(bags))
    np.testing.assert_allclose(np.concatenate(scores), expected, atol=0.01)


@pytest.mark.parametrize("good_round", [0, 1])
def test_a_cycle_keeps_the_round_that_is_best_on_held_out_bags(good_round):
    bags, y, flags = planted(count=100)
    right = np.concatenate(flags)
    wrong = np.repeat(y == 1, list(map(len, bags))) & ~right
    rounds = iter([right, wrong, right] if good_round == 0 else [wrong, right, wrong])

    class Cycling(MiSVM):
        def _relabel(self, stack, in_positive_bag, scores):
            return next(rounds)

    model = Cycling(gamma=0.5, random_state=0).fit(bags, y)
    assert model.n_rounds_ == 3
    np.testing.assert_array_equal(np.concatenate(model.instance_scores(bags)) > 0, right)


def test_a_larger_theta_leaves_fewer_instances_positive():
    bags, y, _ = planted()
    models = [ASVM(gamma=1, theta=theta).fit(bags, y) for theta in (0, 0.1, 1)]
    counts = [np.sum(np.concatenate(model.instance_scores(bags)) > 0) for model in models]
    assert counts[0] > counts[1] > counts[2]


def test_the_grid_equals_a_fit_of_svc_for_each_cell(data):
    bags, y = musk(data, 1)
    bags, held = [100 * bag - 7 for bag in bags], np.arange(len(y)) % 4 == 0
    model = ASVMCV(cv=[(np.flatnonzero(~held), np.flatnonzero(held))]).fit(bags, y)
    expected = twins.asvm_grid(bags, y, held, model.gammas, model.thetas)
    np.testing.assert_allclose(model.cv_scores_, expected)
    assert expected[model.gammas.index(model.gamma_), model.thetas.index(model.theta_)] == expected.max()
    scaled = BagScaler().fit_transform(bags)
    refitted = ASVM(gamma=model.gamma_, theta=model.theta_).fit(scaled, y)
    np.testing.assert_allclose(model.decision_function(bags), refitted.decision_function(scaled), atol=0.01)


@pytest.mark.parametrize(("cv", "judges"), [(0.2, 12), (3, 60), (KFold(4), 60)])
def test_the_grid_is_judged_on_one_split_or_on_folds(cv, judges):
    model = ASVMCV(gammas=[0.5, 30], thetas=[0, 0.1, 1], cv=cv, random_state=0).fit(*planted()[:2])
    assert model.cv_scores_.shape == (2, 3)
    np.testing.assert_allclose(model.cv_scores_ * judges, np.round(model.cv_scores_ * judges))
    assert np.ptp(model.cv_scores_) > 0


def test_the_grid_needs_two_bags_of_each_class():
    with pytest.raises(InputError, match="bag 1 is alone"):
        ASVMCV().fit(planted()[0][:3], [0, 1, 0])


@pytest.mark.parametrize(
    "learner",
    [
        *(clone(learner).set_params(max_iter=2) for learner in LEARNERS if hasattr(learner, "max_iter")),
        MiSVM(kernel="linear", solver="primal", max_iter=2),
        MiSVM(max_rounds=1, gamma=0.25, C=1),
        EMDD(max_rounds=1, n_starts=1, validation_fraction=0, random_state=0),
    ],
    ids=repr,
)
def test_a_fit_that_hits_its_limit_warns(learner):
    bags, y, _ = planted()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert len(learner.fit(bags, y).predict(bags)) == len(y)


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_the_same_seed_gives_the_same_model_on_any_number_of_threads(learner):
    bags, y, _ = planted(count=80, features=70)
    scores = []
    for threads in (1, 3):
        model = clone(learner).set_params(**{"n_jobs": threads} if hasattr(learner, "n_jobs") else {})
        with threadpool_limits(threads, "blas"):
            scores.append(np.concatenate(model.fit(bags, y).instance_scores(bags)))
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize(
    "learner",
    [
        ASVM(theta=0, C=1e9, gamma=1e-3, max_iter=2**31 - 1, tol=1e-9),
        ASVM(theta=0, C=1e9, kernel="linear", max_iter=2**31 - 1, tol=1e-9),
        DiverseDensity(n_starts=10**6, tol=0, alpha=0),
        EMDD(n_starts=10**6, tol=0, alpha=0, n_jobs=2),
    ],
    ids=repr,
)
def test_ctrl_c_ends_a_fit_that_would_take_minutes(learner):
    bags = list(np.random.default_rng(0).normal(size=(1000, 5, 20)))
    threads, timer = threading.active_count(), threading.Timer(0.3, _thread.interrupt_main)
    start = time.process_time()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        learner.fit(bags, np.arange(1000) % 2)
    timer.join()
    assert time.process_time() - start < 10
    assert threading.active_count() == threads
    with pytest.raises(NotFittedError):
        learner.predict(bags)
