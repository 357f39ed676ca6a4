"""`locsem mil`, and the cross-validation under it."""

# ruff: noqa: E402
import json

import numpy as np
import pytest
from support import require

require("sklearn")

from mil.samples import musk, planted, several
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from locsem.mil import BagScaler, WitnessSVM
from locsem.mil._validation import candidates, judge_fold

BAGS, Y, _ = planted(count=40)


@pytest.fixture
def table(tmp_path):
    def save(labels=Y):
        rows = [[n, *row, labels[n]] for n, bag in enumerate(BAGS) for row in (500 * bag).tolist()]
        lines = [["bag", *"abcdefgh", "label"], *rows]
        (tmp_path / "bags.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        return tmp_path / "bags.csv"

    return save


@pytest.fixture
def scores(cli):
    def run(*arguments):
        result = cli("mil", *arguments, "--folds", 4, "--json")
        assert (result.exit_code, result.stderr) == (0, "")
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize("method", ["asvm", "misvm", "witness", "dd", "EMDD", "iapr", "ddsvm", "minn"])
def test_each_method_learns_the_planted_concept(scores, table, method):
    result = scores(table(), "--method", method)
    assert (result["bags"], result["positive_bags"], result["features"]) == (40, 20, 8)
    assert result["auc"]["mean"] > 0.95


def test_the_figures_are_those_of_scikit_learn(scores, data):
    result = scores(data / "mil/musk/clean1.data.xz", "--method", "witness", "--set", "C=3", "--seed", 5)
    expected = cross_validate(
        make_pipeline(BagScaler(), WitnessSVM(C=3, random_state=5)),
        *musk(data, 1),
        cv=StratifiedKFold(4, shuffle=True, random_state=5),
        scoring={"accuracy": "accuracy", "auc": "roc_auc"},
    )
    for measure in ("accuracy", "auc"):
        by_fold = expected[f"test_{measure}"]
        assert result[measure]["by_fold"] == pytest.approx(by_fold)
        assert result[measure]["mean"] == pytest.approx(by_fold.mean())
        assert result[measure]["fold_sd"] == pytest.approx(by_fold.std(ddof=1))
        assert result[measure]["shuffle_sd"] is None


def test_the_table_shows_the_spread_of_folds_and_of_shuffles(cli, scores, data):
    arguments = (data / "mil/weka_relational/musk1.arff", "--method", "misvm", "--repeats", 3)
    accuracy = scores(*arguments)["accuracy"]
    shuffles = np.reshape(accuracy["by_fold"], (3, 4)).mean(axis=1)
    assert accuracy["shuffle_sd"] == pytest.approx(shuffles.std(ddof=1))
    assert accuracy["shuffle_sd"] > 0
    lines = cli("mil", *arguments, "--folds", 4).stdout.splitlines()
    assert lines[0] == "92 bags, 47 labelled 1; 476 instances of 166 features"
    assert lines[3].split() == [
        "accuracy",
        *(f"{accuracy[k]:.3f}" for k in ("mean", "fold_sd", "shuffle_sd")),
    ]


def test_the_training_folds_choose_among_values(scores, table):
    def accuracy(gammas):
        return scores(table(), "--method", "witness", "--set", f"Gamma={gammas}")["accuracy"]

    assert accuracy("1e4,0.5") == accuracy("0.5,1e4") == accuracy("0.5") != accuracy("1e4")


def test_held_out_bags_reach_no_fit_and_no_scaler(monkeypatch):
    held, seen, fit = np.arange(40) < 10, [], WitnessSVM.fit
    monkeypatch.setattr(WitnessSVM, "fit", lambda self, bags, y: seen.append(bags) or fit(self, bags, y))
    bags = [bag + 100 * hidden for bag, hidden in zip(BAGS, held, strict=True)]
    judge_fold(candidates("witness", {"C": [1, 10]}, 0), bags, Y == 1, held)
    assert list(map(len, seen)) == [20] * 6 + [30]
    for trained in map(np.concatenate, seen):
        np.testing.assert_allclose(np.ptp(trained, axis=0), 1)
        assert trained.std(axis=0).min() > 0.2
        assert np.mean((trained > 0.1) & (trained < 0.9)) > 0.5


def test_named_labels_give_the_same_figures(scores, table):
    plain = scores(table(), "--method", "emdd")
    named = scores(table(np.where(Y, "musk", "non-musk")), "--method", "emdd", "--pos-label", "Musk")
    assert named == plain | {"pos_label": "Musk", "negative_labels": {"non-musk": 20}}


def test_a_file_of_labels_may_name_the_positive_bags_only(scores, table, tmp_path):
    (tmp_path / "words.csv").write_text("".join(f"{n},{'owl' * y}\n" for n, y in enumerate(Y)))
    result = scores(table(), "--method", "emdd", "--labels", tmp_path / "words.csv")
    named = {"pos_label": "owl", "negative_labels": {"no label": 20}}
    assert result == scores(table(), "--method", "emdd") | named


def test_each_label_counted_as_negative_is_printed(cli, table):
    labels = ["musk", "other"] * 19 + ["msuk", "other"]
    result = cli("mil", table(labels), "--method", "misvm", "--pos-label", "musk", "--folds", 2)
    assert result.stdout.splitlines()[-1] == "Counted as negative: other (20), msuk (1)"


def test_a_folder_of_several_classes(cli, scores, tmp_path):
    bags, y = several(0, 48)
    for number, (bag, label) in enumerate(zip(bags, y, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        np.save(tmp_path / label / f"{number}.npy", bag.astype(np.float32))
    arguments = (tmp_path, "--method", "witness", "--neg-label", "None")
    result = scores(*arguments, "--set", "gamma=1e4,0.5")
    assert result["classes"] == {"jay": 16, "none": 16, "owl": 16}
    assert min(result["accuracy"]["mean"], result["auc"]["mean"]) > 0.9
    lines = cli("mil", *arguments, "--folds", 2).stdout.splitlines()
    assert lines[-1] == "Classes: jay (16), none (16), owl (16)"


def test_of_two_labels_the_negative_one_may_be_named(scores, table):
    file = table(np.where(Y, "musk", "other"))
    expected = scores(file, "--method", "misvm", "--pos-label", "musk")
    assert scores(file, "--method", "misvm", "--neg-label", "Other") == expected


@pytest.mark.parametrize("method", ["iapr", "ddsvm", "minn"])
def test_the_other_learners_of_yangs_table_reach_80_percent_on_musk1(cli, data, method):
    result = cli("mil", data / "mil/musk/clean1.data.xz", "--method", method, "--json")
    assert json.loads(result.stdout)["accuracy"]["mean"] >= 0.8


def test_a_limit_that_is_hit_warns_once_and_leaves_the_json_whole(cli, table):
    result = cli("mil", table(), "--method", "misvm", "--set", "max-iter=1", "--json")
    assert result.stderr.count("Warning: MiSVM stopped before it converged") == 1
    assert len(json.loads(result.stdout)["auc"]["by_fold"]) == 10


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (Y + 1, [], "the labels are 1, 2; name the positive one with --pos-label"),
        (Y * 0, [], "every bag, from bag 0 to bag 39, has the label 0"),
        (Y * 0, ["--pos-label", 0], "40 bags are positive and 0 negative"),
        (Y, ["--pos-label", "musk"], "no bag has the label 'musk'"),
        (["msuk", *["musk", "other"] * 20], [], "only 1 of the bags have 'msuk'"),
        (np.arange(40) % 3, ["--folds", 14], "a class has only 13 bags"),
        (Y, ["--pos-label", 1, "--neg-label", 0], "leave out --neg-label"),
        (Y, ["--folds", 21], "give at most 20 --folds"),
        (Y, ["--set", "gamma"], "write it as in gamma=0.5"),
        (Y, ["--set", "gamma=wide"], "gamma is 'wide'"),
        (Y, ["--set", "alpha=1"], "misvm has no parameter 'alpha'"),
        (Y, ["--set", "kernel=precomputed"], "give rbf or linear"),
        (Y, ["--ignore-column", "label"], "give --bag-column and --label-column"),
        (Y, ["--labels", "absent.csv"], "absent.csv: cannot be read"),
    ],
)
def test_bad_input_exits_with_one_message(cli, table, labels, options, message):
    result = cli("mil", table(labels), "--method", "misvm", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
