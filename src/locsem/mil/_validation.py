"""Cross-validation by bag, with scaling and every choice of parameters inside the training folds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid, StratifiedKFold

from locsem._errors import InputError, some
from locsem.mil._asvm import ASVMCV
from locsem.mil._base import BagClassifier, merit
from locsem.mil._ddsvm import DDSVM
from locsem.mil._density import EMDD, DiverseDensity
from locsem.mil._iapr import IAPR
from locsem.mil._network import MINN
from locsem.mil._relabelling import MiSVM, WitnessSVM
from locsem.mil._scaler import BagScaler
from locsem.mil._stack import Flags, Floats, Matrices

LEARNERS = {
    "asvm": ASVMCV,
    "misvm": MiSVM,
    "witness": WitnessSVM,
    "dd": DiverseDensity,
    "emdd": EMDD,
    "iapr": IAPR,
    "ddsvm": DDSVM,
    "minn": MINN,
}
# A flag for each positive bag or, with several classes, each bag's number from 0.
Labels = NDArray[Any]
INNER_FOLDS = 3
# Learners search these themselves, far faster than a fit for each value.
_OWN_GRIDS = {"asvm": {"gamma": "gammas", "theta": "thetas"}, "iapr": {"tau": "taus"}}


class Fold(NamedTuple):
    accuracy: float
    auc: float


def candidates(
    method: str, settings: Mapping[str, Sequence[Any]], seed: int, neg_label: int | None = None
) -> list[BagClassifier]:
    """A learner for each combination of the settings' values."""
    learner, own = LEARNERS[method](random_state=seed, neg_label=neg_label), _OWN_GRIDS.get(method, {})
    known = set(learner.get_params()) - {"pos_label", "neg_label", "random_state", "n_jobs", *own.values()}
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


def splits(y: Labels, folds: int, repeats: int, seed: int) -> list[Flags]:
    """The held-out bags of each fold, shuffle after shuffle."""
    counts = np.bincount(y, minlength=2)
    if folds > (rarest := counts.min()):
        found = (
            f"{counts[1]} bags are positive and {counts[0]} negative; each of the {folds} folds needs both"
        )
        if len(counts) > 2:
            found = f"a class has only {rarest} bags; each of the {folds} folds needs every class"
        raise InputError(f"{found}, so give {f'at most {rarest} `folds`' if rarest > 1 else 'more bags'}")
    random, bags = np.random.RandomState(seed), np.arange(len(y))
    splitter = StratifiedKFold(folds, shuffle=True, random_state=random)
    return [np.isin(bags, held) for _ in range(repeats) for _, held in splitter.split(bags, y)]


def judge_fold(learners: list[BagClassifier], bags: Matrices, y: Labels, held: Flags) -> Fold:
    """With several classes, the AUC is the mean of each against the rest."""
    best = learners[0] if len(learners) == 1 else _choose(learners, _only(bags, ~held), y[~held])
    (scores,) = _held_scores([best], bags, y, held)
    ranked = softmax(scores, axis=1) if scores.ndim == 2 else scores
    return Fold(_merit(scores, y[held])[0], float(roc_auc_score(y[held], ranked, multi_class="ovr")))


def _merit(scores: Floats, y: Labels) -> tuple[float, float]:
    if scores.ndim == 1:
        return merit(scores, y)
    likelihood = log_softmax(scores, axis=1)[np.arange(len(y)), y]
    return float(np.mean(scores.argmax(axis=1) == y)), float(likelihood.mean())


def _choose(learners: list[BagClassifier], bags: Matrices, y: Labels) -> BagClassifier:
    rarest = int(np.bincount(y).min())
    if rarest < (2 if y.dtype == bool else INNER_FOLDS):
        raise InputError("a class has too few bags to choose among values; give each `settings` one value")
    folds = splits(y, min(INNER_FOLDS, rarest), 1, 0)
    scores = np.concatenate([list(_held_scores(learners, bags, y, held)) for held in folds], axis=1)
    truth = np.concatenate([y[held] for held in folds])
    return learners[max(range(len(learners)), key=lambda index: _merit(scores[index], truth))]


def _held_scores(learners: list[BagClassifier], bags: Matrices, y: Labels, held: Flags) -> Iterator[Floats]:
    if not isinstance(learners[0], MINN):  # it scales for itself, without a copy
        bags = BagScaler().fit(_only(bags, ~held)).transform(bags)
    for learner in learners:
        yield clone(learner).fit(_only(bags, ~held), y[~held]).decision_function(_only(bags, held))


def _only(bags: Matrices, flags: Flags) -> Matrices:
    return [bags[index] for index in np.flatnonzero(flags)]
