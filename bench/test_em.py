"""An EM step beside scikit-learn's, and at the size of the largest run of Barnard et al."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from em_steps import made_up_corpus, products_alone, rival_steps

# A process of its own, so that its peak memory is that of the data and the fit alone.
LARGEST = """
import json, re, sys, time
import numpy as np
from em_steps import made_up_corpus
from locsem import labelers

corpus = made_up_corpus(37_337, 656, 0.3)
bags = np.split(corpus.x, corpus.starts[1:-1])
words = corpus.words.indices.reshape(len(bags), -1).astype(str).tolist()
start = time.process_time()
model = getattr(labelers, sys.argv[1])(factors=2000, iterations=1, n_jobs=1).fit(bags, words)
seconds = time.process_time() - start
assert model.state_["table"].shape == (656, 2000)
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())
print(json.dumps([seconds, int(peak[1]) * 1024 / 1e9]))
"""


@pytest.mark.parametrize(("spread", "share"), [(0.3, 0.55), (2.0, 0.7)], ids=["overlapping", "clustered"])
def test_a_step_beside_scikit_learn(race, spread, share):
    """In single precision both sides do the same matrix products, so the floor is a share of their speed."""
    corpus = made_up_corpus(1250, 656, spread)
    ours, peers = rival_steps(corpus, 2000)
    np.testing.assert_allclose(ours(), peers["scikit-learn float64"](), atol=2e-3)
    ratios = race(ours, peers | {"products alone": products_alone(corpus, 2000)}, rounds=3)
    assert ratios["scikit-learn float64"] >= 3
    assert ratios["products alone"] >= share


@pytest.mark.parametrize("model", ["Dependent", "Correspondence"])
def test_the_largest_run_of_the_paper(report, model):
    done = subprocess.run(
        [sys.executable, "-c", LARGEST, model], cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True
    )
    seconds, gigabytes = json.loads(done.stdout)
    report(f"{seconds:.1f} s for checks, scaling and one step on one thread; peak {gigabytes:.2f} GB")
    assert seconds < 30
    assert gigabytes < 2
