"""Scoring starts at once because it loads no large library."""

import subprocess
import sys

FIRST_SCORE = """
import sys
import locsem

evaluator = locsem.Evaluator(["tiger (2)", "grass"], ["cat", "lawn"])
evaluator.add("a", [[0, 1]], [[0, 1]])
evaluator.result().to_dict()
print(*{name.partition(".")[0] for name in sys.modules})
"""

HEAVY = {"nltk", "sklearn", "skimage", "scipy", "torch", "PIL", "dask", "flask", "rich", "click", "jinja2"}
HEAVY |= {"pandas", "matplotlib"}


def test_a_first_score_loads_nothing_heavy():
    run = subprocess.run([sys.executable, "-c", FIRST_SCORE], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.split())
    assert "numpy" in loaded
    assert not loaded & HEAVY
