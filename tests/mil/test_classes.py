"""Probabilities, and more than two classes."""

# ruff: noqa: E402
import numpy as np
import pytest
from support import require

require("sklearn")

from mil.samples import LEARNERS, planted, several
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from locsem import InputError
from locsem.mil import ASVM, WitnessSVM
from locsem.mil._base import fit_slope

pytestmark = pytest.mark.filterwarnings("error")
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)


@each_learner
def test_probabilities_agree_with_labels_and_beat_even_odds(learner):
    (bags, y, _), (new, truth, _) = planted(0), planted(1)
    names = np.array(["z", "a"])
    model = clone(learner).set_params(pos_label="a").fit(bags, names[y])
    chances = model.predict_proba(new)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[chances.argmax(axis=1)], model.predict(new))
    assert np.all(np.diff(chances[np.argsort(model.decision_function(new)), 1]) >= 0)
    assert log_loss(names[truth], chances) < 0.4


def test_the_sigmoid_finds_the_slope_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(0, 100, 20_000)
    assert fit_slope(scores, random.random(20_000) < expit(0.02 * scores)) == pytest.approx(0.02, rel=0.05)


@each_learner
def test_several_classes_and_one_that_holds_nothing(learner):
    (bags, y), (new, truth) = several(0, 90), several(1, 60)
    model = clone(learner).set_params(neg_label="none").fit(bags, y)
    assert model.classes_.tolist() == ["jay", "none", "owl"]
    assert model.score(new, truth) >= 0.85
    for table in (model.decision_function(new), model.predict_proba(new)):
        np.testing.assert_array_equal(model.classes_[table.argmax(axis=1)], model.predict(new))
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)
    scores = np.array(model.instance_scores(new))
    alone = clone(learner).fit(bags, y == "owl")
    np.testing.assert_array_equal(scores[..., 2], alone.instance_scores(new))
    assert not scores[..., 1].any()


def test_a_model_forgets_how_many_classes_it_had():
    bags, y = several(0, 30)
    model = ASVM().fit(bags, y == "owl").fit(bags, y)
    assert not hasattr(model, "support_")
    assert all(model.estimators_)
    assert not hasattr(model.fit(bags, y == "owl"), "estimators_")
    assert model.decision_function(bags).shape == (30,)


def test_a_positive_label_needs_two_classes():
    with pytest.raises(InputError, match=r"3 classes.*'jay' \(bag 2\)"):
        ASVM(pos_label="owl").fit(*several(0, 30))


def test_scikit_learn_scores_and_calibrates_them():
    bags, y = several(0, 60)
    assert cross_val_score(WitnessSVM(neg_label="none"), bags, y, cv=3, scoring="roc_auc_ovr").min() > 0.95
    bags, y, _ = planted()
    assert CalibratedClassifierCV(WitnessSVM(), cv=3).fit(bags, y).score(*planted(1)[:2]) > 0.9
