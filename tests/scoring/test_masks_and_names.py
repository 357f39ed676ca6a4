import numpy as np
import pytest
from made_runs import evaluated, maps

from locsem import Evaluator


def costs(prediction):
    evaluator = Evaluator(["sky", "cow", "sea"], trust_ids=True)
    evaluator.add("a", [[0, 0, 1, 1]], prediction)
    found = evaluator.result().masks_and_names
    return found.naming_cost, found.mask_cost


def test_wrong_names_and_wrong_masks_are_told_apart():
    assert costs([[1, 1, 2, 2]]) == (1, 0)
    assert costs([[0, 0, 0, 0]]) == (0, 0.75)
    assert costs([[0, 0, 255, 255]]) == (0, 0.5)


def test_it_is_miou_of_the_renamed_maps():
    pairs, renamed = maps(20, errors=0.5), {}
    for key, (truth, said) in pairs.items():
        best = np.zeros_like(said)
        for region in np.unique(said[(said != 0) & (truth != 0)]):
            best[said == region] = np.bincount(truth[(said == region) & (truth != 0)]).argmax()
        renamed[key] = truth, best
    expected = evaluated(renamed).result().miou.score
    assert evaluated(pairs).result().masks_and_names.score == pytest.approx(expected, abs=1e-12)
