"""Bags of deep features: the linear SVMs on 100,000 instances of 768, and MI-NN on a million."""

# ruff: noqa: E402
import numpy as np
import pytest
from processes import run_python
from support import require

require("sklearn")

from mil import twins
from mil.samples import deep
from sklearn.metrics import roc_auc_score

from locsem.mil import MiSVM, WitnessSVM

# The peer pays in full for each round, where ours starts from the last, so few rounds favour the peer.
ROUNDS = 3
C = 1 / 768

NETWORK = """
import json, sys, time, warnings
sys.path.insert(0, "../tests")
from mil.samples import deep
from locsem.mil import MINN

warnings.simplefilter("error")
bags, y = deep(0, 1000, 1000, witnesses=0.02)
start = time.process_time()
model = MINN(random_state=0).fit(bags, y)
seconds, used, size = time.process_time() - start, peak(), sum(bag.nbytes for bag in bags)
del bags
print(json.dumps({
    "seconds": seconds, "bytes": used, "data": size, "epochs": model.n_iter_,
    "accuracy": model.score(*deep(1, 100, 1000, witnesses=0.02)),
}))
"""


@pytest.mark.filterwarnings("ignore:.* stopped before it converged")
@pytest.mark.parametrize("kind", [MiSVM, WitnessSVM])
def test_linear_svm(race, report, kind):
    (bags, y), (new, truth) = deep(0, 1000, 100), deep(1, 400, 100)
    model, answers = kind(kernel="linear", C=C, max_rounds=ROUNDS), []
    peers = {"LinearSVC": lambda: answers.append(twins.linear_loop(bags, y, C, ROUNDS, kind is WitnessSVM))}
    ratio = race(lambda: model.fit(bags, y), peers, rounds=1)["LinearSVC"]
    ours = model.decision_function(new)
    theirs = np.array([answers[0].decision_function(bag).max() for bag in new])
    accuracy, area = ([judge(truth, scores) for scores in (ours, theirs)] for judge in (right, roc_auc_score))
    report("accuracy {:.3f} against {:.3f}; AUC {:.3f} against {:.3f}".format(*accuracy, *area))
    assert accuracy[0] >= accuracy[1] - 0.01
    assert area[0] >= area[1] - 0.01
    assert ratio >= 1


def right(truth, scores):
    return np.mean((scores > 0) == truth)


def test_network_on_a_million_instances(report):
    _, fit = run_python(NETWORK)
    report(
        f"{fit['bytes'] / 1e9:.2f} GB at the peak of the process, for {fit['data'] / 1e9:.2f} GB of data; "
        f"{fit['seconds']:.0f} s; {fit['epochs']} epochs; accuracy {fit['accuracy']:.2f}"
    )
    assert fit["accuracy"] >= 0.95
    assert fit["bytes"] <= 1.5 * fit["data"]
