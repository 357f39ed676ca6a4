"""Cross-validation by bag, with scaling and every choice of parameters inside the training folds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid, StratifiedKFold

from locsem._errors import InputError, some
from locsem.mil._asvm import ASVMCV
from locsem.mil._base import BagClassifier, merit
from locsem.mil._density import EMDD, DiverseDensity
from locsem.mil._relabelling import MiSVM, WitnessSVM
from locsem.mil._scaler import BagScaler
from locsem.mil._stack import Flags, Floats

LEARNERS = {"asvm": ASVMCV, "misvm": MiSVM, "witness": WitnessSVM, "dd": DiverseDensity, "emdd": EMDD}
INNER_FOLDS = 3
# ASVMCV searches these itself, far faster than a fit for each value.
_OWN_GRIDS = {"gamma": "gammas", "theta": "thetas"}


class Fold(NamedTuple):
    accuracy: float
    auc: float


def candidates(method: str, settings: Mapping[str, Sequence[Any]], seed: int) -> list[BagClassifier]:
    """A learner for each combination of the settings' values."""
    learner = LEARNERS[method](random_state=seed)
    known = set(learner.get_params()) - {"pos_label", "random_state", "n_jobs", *_OWN_GRIDS.values()}
    own = _OWN_GRIDS if method == "asvm" else {}
    names = {name.casefold(): name for name in sorted([*known, *own])}
    grid: dict[str, Sequence[Any]] = {}
    for given, values in settings.items():
        name = names.get(given.casefold().replace("-", "_"))
        if name is None:
            raise InputError(f"{method} has no parameter {given!r}; give one of {some(names.values(), 20)}")
        if name == "kernel" and "precomputed" in values:
            raise InputError("a precomputed kernel cannot be split into folds; give rbf or linear")
        grid[own.get(name, name)] = [values] if name in own else values
    return [clone(learner).set_params(**cell) for cell in ParameterGrid(grid)]


def splits(positive: Flags, folds: int, repeats: int, seed: int) -> list[Flags]:
    """The held-out bags of each fold, shuffle after shuffle."""
    rarer = min(positive.sum(), (~positive).sum())
    if folds > rarer:
        raise InputError(
            f"{positive.sum()} bags are positive and {(~positive).sum()} negative; each of the {folds} folds "
            f"needs both, so give {f'at most {rarer} `folds`' if rarer > 1 else 'more bags'}"
        )
    random, bags = np.random.RandomState(seed), np.arange(len(positive))
    splitter = StratifiedKFold(folds, shuffle=True, random_state=random)
    return [np.isin(bags, held) for _ in range(repeats) for _, held in splitter.split(bags, positive)]


def judge_fold(learners: list[BagClassifier], bags: list[Floats], positive: Flags, held: Flags) -> Fold:
    best = learners[0] if len(learners) == 1 else _choose(learners, _only(bags, ~held), positive[~held])
    (scores,) = _held_scores([best], bags, positive, held)
    return Fold(float(np.mean((scores > 0) == positive[held])), float(roc_auc_score(positive[held], scores)))


def _choose(learners: list[BagClassifier], bags: list[Floats], positive: Flags) -> BagClassifier:
    rarer = int(min(positive.sum(), (~positive).sum()))
    if rarer < 2:
        raise InputError("a class has too few bags to choose among values; give each `settings` one value")
    scores = np.empty((len(learners), len(bags)))
    for held in splits(positive, min(INNER_FOLDS, rarer), 1, 0):
        scores[:, held] = list(_held_scores(learners, bags, positive, held))
    return learners[max(range(len(learners)), key=lambda index: merit(scores[index], positive))]


def _held_scores(
    learners: list[BagClassifier], bags: list[Floats], positive: Flags, held: Flags
) -> Iterator[Floats]:
    scaled = BagScaler().fit(_only(bags, ~held)).transform(bags)
    for learner in learners:
        yield clone(learner).fit(_only(scaled, ~held), positive[~held]).decision_function(_only(scaled, held))


def _only(bags: list[Floats], flags: Flags) -> list[Floats]:
    return [bags[index] for index in np.flatnonzero(flags)]
