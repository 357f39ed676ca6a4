"""scikit-learn's contract, labels, and bad or odd input."""

# ruff: noqa: E402
import pickle
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from support import require

require("sklearn")

from mil.samples import LEARNERS, planted
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from locsem import InputError
from locsem.formats import read_bags
from locsem.mil import ASVM, ASVMCV, DDSVM, EMDD, IAPR, MINN, BagScaler, MiSVM, group_rows

pytestmark = pytest.mark.filterwarnings("error")
BAGS, Y, FLAGS = planted(count=30)


@pytest.fixture(params=LEARNERS, ids=lambda learner: type(learner).__name__)
def learner(request):
    return clone(request.param)


def test_clones_and_pickles(learner):
    parameters, before = learner.get_params(), [bag.copy() for bag in BAGS]
    assert is_classifier(learner)
    assert learner.fit(BAGS, Y) is learner
    assert clone(learner).get_params() == parameters
    np.testing.assert_array_equal(np.concatenate(BAGS), np.concatenate(before))
    with pytest.raises(NotFittedError):
        clone(learner).predict(BAGS)
    for twin in (pickle.loads(pickle.dumps(learner)), clone(learner).fit(BAGS, Y)):
        np.testing.assert_array_equal(twin.decision_function(BAGS), learner.decision_function(BAGS))


def test_a_second_fit_forgets_the_first():
    model = ASVM(kernel="linear").fit(BAGS, Y).set_params(kernel="rbf").fit(BAGS, Y)
    np.testing.assert_array_equal(model.decision_function(BAGS), ASVM().fit(BAGS, Y).decision_function(BAGS))


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(BagScaler(StandardScaler()), MiSVM(C=1))
    search = GridSearchCV(
        pipeline, {"misvm__gamma": [1e4, 0.03]}, cv=3, scoring="roc_auc", error_score="raise"
    )
    search.fit([1000 * bag for bag in BAGS], Y)
    assert search.best_params_ == {"misvm__gamma": 0.03}
    assert search.best_score_ > 0.9


def test_the_scaler_learns_from_the_training_instances():
    scaler = StandardScaler()
    scaled = BagScaler(scaler).fit(BAGS[:10]).transform(BAGS[10:])
    x = np.concatenate(BAGS[:10])
    np.testing.assert_allclose(scaled[3], (BAGS[13] - x.mean(axis=0)) / x.std(axis=0))
    assert not hasattr(scaler, "mean_")


def test_auc_with_the_labels_musk_and_non_musk(data, learner):
    found = read_bags(data / "mil/musk/clean1.data.xz")
    named = np.where(found.y == 1, "musk", "non-musk")
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(found.bags, named))
    areas = [
        cross_val_score(
            make_pipeline(BagScaler(), learner.set_params(pos_label=label)),
            found.bags,
            y,
            cv=folds,
            scoring="roc_auc",
        )
        for y, label in ((named, "musk"), (found.y, 1))
    ]
    np.testing.assert_allclose(*areas)
    assert areas[0].mean() > 0.75


@pytest.mark.parametrize(
    ("negative", "positive", "pos_label"),
    [(-1, 1, None), (False, True, None), (0.0, 1.0, None), (1, 0, 0), ("no", "yes", "yes"), ("z", "a", "a")],
)
def test_labels_and_signs(negative, positive, pos_label):
    plain = EMDD(random_state=0).fit(BAGS, Y)
    y = [positive if label else negative for label in Y]
    model = EMDD(random_state=0, pos_label=pos_label).fit(BAGS, y)
    assert model.predict(BAGS).tolist() == [positive if label else negative for label in plain.predict(BAGS)]
    assert model.predict(BAGS).dtype.kind == np.array(y).dtype.kind
    assert roc_auc_score(np.array(y) == model.classes_[1], model.decision_function(BAGS)) > 0.95
    np.testing.assert_array_equal(model.instance_scores(BAGS)[1], plain.instance_scores(BAGS)[1])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones(30), "every bag, from bag 0 to bag 29, has the label 1"),
        (np.where(np.arange(30) == 4, 2, Y), "only bag 4 has the label 2"),
        (Y + 1, "pos_label is None"),
        (np.array(["a", "b"])[Y], "pos_label is None"),
        (np.where(np.arange(30) == 4, np.nan, Y), "bag 4 has the label nan"),
        (Y[1:], "there are 30 bags"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(InputError, match=message):
        ASVM().fit(BAGS, y)


@pytest.mark.parametrize(
    ("bag", "message"),
    [
        (np.empty((0, 8)), "bag 7 is empty"),
        ([], "bag 7 is empty"),
        (np.pad([[np.nan]], ((1, 0), (7, 0))), "bag 7, instance 1, feature 7 is nan"),
        (np.full((1, 8), -np.inf), "bag 7, instance 0, feature 0 is -inf"),
        (np.ones((2, 9)), "bag 7 has 9 features"),
        (np.ones(8), "bag 7 has the shape"),
        ([["x"] * 8], "bag 7 is not a matrix"),
        ([[1] * 8, [1] * 7], "bag 7 is not a matrix"),
        (np.ones((1, 8), complex), "bag 7 is not a matrix"),
    ],
)
@pytest.mark.parametrize("kind", [ASVM, partial(MINN, tol=1)])
def test_a_bad_bag_is_named_and_the_model_stays(kind, bag, message):
    model, bags = kind().fit(BAGS, Y), [*BAGS[:7], bag, *BAGS[8:]]
    before = model.decision_function(BAGS)
    for call in (lambda: model.fit(bags, Y), lambda: model.predict(bags), lambda: BagScaler().fit(bags)):
        with pytest.raises(InputError, match=message):
            call()
    np.testing.assert_array_equal(model.decision_function(BAGS), before)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ASVM(gamma="scale"), "gamma is 'scale'"),
        (ASVM(theta=-1), "theta is -1"),
        (ASVM(kernel="poly"), "kernel is 'poly'"),
        (ASVM(kernel="precomputed"), "kernel value with every training instance"),
        (MiSVM(C=np.nan), "C is nan"),
        (ASVMCV(gammas=[]), "one or more numbers"),
        (ASVMCV(cv=[([0, 2], [1])]), "train on both classes"),
        (EMDD(n_starts=0), "n_starts is 0"),
        (MiSVM(solver="primal"), "unless the kernel is linear"),
        (MiSVM(neg_label=2), "neg_label is 2; give one of 0, 1"),
        (MiSVM(neg_label=1, pos_label=1), "are both 1"),
        (IAPR(taus=[1]), "one of taus is 1"),
        (DDSVM(gamma="wide"), "gamma is 'wide'"),
        (MINN(hidden_units=0), "hidden_units is 0"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(BAGS, Y)


@pytest.mark.kernel
def test_constant_features_change_nothing(learner):
    padded = [np.hstack([bag, np.full((len(bag), 3), [0, 0.1, 1e6 / 3])]) for bag in BAGS]
    expected = clone(learner).fit(BAGS, Y).decision_function(BAGS)
    np.testing.assert_allclose(learner.fit(padded, Y).decision_function(padded), expected, atol=0.01)


@pytest.mark.kernel
def test_identical_instances_in_both_classes(learner):
    bags = [np.vstack([bag, BAGS[0][:2]]) for bag in BAGS]
    assert roc_auc_score(Y, learner.fit(bags, Y).decision_function(bags)) > 0.95
    same = [np.ones((2, 3))] * 6
    scores = learner.fit(same, [0, 1] * 3).decision_function(same)
    assert np.isfinite(scores).all()
    assert np.ptp(scores) < 1e-6


@pytest.mark.kernel
@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_the_unit_of_the_features_changes_nothing(learner, unit):
    expected, bags = clone(learner).fit(BAGS, Y).decision_function(BAGS), [unit * bag for bag in BAGS]
    np.testing.assert_allclose(learner.fit(bags, Y).decision_function(bags), expected, atol=0.01)


@pytest.mark.parametrize("form", [csr_matrix, np.asfortranarray, np.ndarray.tolist, np.float32])
def test_other_forms_of_bags(form):
    bags = [form(bag) for bag in BAGS]
    expected = ASVM().fit(BAGS, Y).decision_function(BAGS)
    np.testing.assert_allclose(ASVM().fit(bags, Y).decision_function(bags), expected, atol=0.01)


def test_bags_from_one_matrix():
    x = np.arange(10).reshape(5, 2)
    bags, y, ids = group_rows(x, ["b", "a", "b", "c", "a"], [1, 0, 1, 1, 0])
    assert [bag.tolist() for bag in bags] == [[[0, 1], [4, 5]], [[2, 3], [8, 9]], [[6, 7]]]
    assert (y.tolist(), ids.tolist()) == ([1, 0, 1], ["b", "a", "c"])
    with pytest.raises(InputError, match="bag 'a' has the labels 0, 1"):
        group_rows(x, ["b", "a", "b", "c", "a"], [1, 0, 1, 1, 1])
    with pytest.raises(InputError, match="row 2 has the bag id nan"):
        group_rows(x, [1, 1, np.nan, 2, 2])
    with pytest.raises(InputError, match="group_rows"):
        ASVM().fit(x, [1, 0, 1, 1, 0])


def test_missing_values_in_disguise_are_refused():
    bags = [[[1.0, 2.0]], np.ma.masked_equal([[3, -999]], -999)]
    with pytest.raises(InputError, match="bag 1, instance 0, feature 1 is nan"):
        ASVM().fit(bags, [0, 1])
    with pytest.raises(InputError, match="bag 1, instance 0, feature 1 is nan"):
        ASVM().fit(group_rows(np.ma.concatenate(bags), [5, 6])[0], [0, 1])
    with pytest.raises(InputError, match="bag 1 has the label nan"):
        ASVM(pos_label="musk").fit([[[1]], [[2]]], ["musk", np.nan])
    with pytest.raises(InputError, match="row 1 has the bag id nan"):
        group_rows([[1], [2]], ["a", np.nan])
    with pytest.raises(InputError, match="give one label for each bag"):
        ASVM().fit([[[1]], [[2]]], [[0, 1], [1]])


def test_a_transformer_with_sparse_output_gives_dense_bags():
    bags = BagScaler(OneHotEncoder()).fit_transform([[[3], [5]], [[5]]])
    assert [bag.tolist() for bag in bags] == [[[1, 0], [0, 1]], [[0, 1]]]
