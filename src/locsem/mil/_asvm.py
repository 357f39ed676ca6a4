"""The asymmetrical SVM of Yang, Dong and Hua (2006), and their search for its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import check_random_state

from locsem._arguments import check_count, check_number, require
from locsem._errors import InputError
from locsem.mil._base import hold_out, merit
from locsem.mil._scaler import unit_scaler
from locsem.mil._stack import Flags, Floats, Stack
from locsem.mil._svm import Machine, SupportVectorClassifier, open_machine


@dataclass(kw_only=True, eq=False, repr=False)
class ASVM(SupportVectorClassifier):
    """An SVM with a soft margin for instances of positive bags, and a hard one for those of negative bags.

    Parameters
    ----------
    gamma : float, optional
        Of the Gaussian kernel. None is one over the sum of the features' variances.
    theta : float
        Added to the kernel's diagonal for the instances of positive bags, in training only. The larger it is,
        the fewer of them come out positive.
    kernel : {"rbf", "linear", "precomputed"}
    solver : {"auto", "dual", "primal"}
        Both solve the same SVM. "auto" is "primal" for a linear kernel on two million values or more.
    C : float
        Caps the multipliers, so that the hard margin always has a solution.
    pos_label : optional
        The label of the bags that hold a positive instance. Needed unless the labels are 0 or -1, and 1.
    neg_label : optional
        The label of the bags that hold no positive instance of any class. Among several, it gets no learner.
    tol, max_iter, cache_size : number
        The solver's tolerance, its most steps, and its MiB for the kernel.

    Examples
    --------
    >>> from locsem.mil import ASVM
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> ASVM().fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    gamma: float | None = None
    theta: float = 0.5
    kernel: str = "rbf"
    solver: str = "auto"
    C: float = 1000.0

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        cap, theta = check_number("C", self.C, 1e-100), check_number("theta", self.theta, 0)
        machine = open_machine(stack.x, self)
        in_positive_bag = stack.spread(positive)
        self._keep(machine, machine.solve(in_positive_bag, cap, theta * in_positive_bag), stack, positive)
        return machine.converged


@dataclass(kw_only=True, eq=False, repr=False)
class ASVMCV(SupportVectorClassifier):
    """A Gaussian ASVM on features scaled to [0, 1], with `gamma` and `theta` chosen on held-out bags.

    Parameters
    ----------
    gammas, thetas : list of float
        The most accurate pair wins, ties going to the lower hinge loss, and is fitted again on all the bags.
    cv : int, float or scikit-learn splitter
        A number of stratified folds, or a fraction of the bags for one validation split as in the paper.
    C, pos_label, neg_label, tol, max_iter, cache_size
        As for `ASVM`.
    random_state : int, optional

    Examples
    --------
    >>> from locsem.mil import ASVMCV
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> ASVMCV(random_state=0).fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    gammas: Sequence[float] = (0.25, 0.5, 1.0, 2.0, 4.0)
    thetas: Sequence[float] = (0.0, 0.25, 0.5, 0.75, 1.0)
    cv: Any = 5
    C: float = 1000.0
    random_state: Any = None

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        cap = check_number("C", self.C, 1e-100)
        gammas, thetas = _check_grid("gammas", self.gammas, 1e-100), _check_grid("thetas", self.thetas, 0)
        splits = self._splits(positive)
        scaler = unit_scaler(stack.x)
        machine = Machine(scaler.transform(stack.x), "rbf", self)
        in_positive_bag = stack.spread(positive)

        truth = np.concatenate([positive[held] for _, held in splits])
        merits = {}
        order = list(range(len(thetas)))
        for row, gamma in enumerate(gammas):
            machine.set_gamma(gamma)
            scores: list[list[Floats]] = [[] for _ in thetas]
            for trained, held in splits:
                caps = cap * stack.spread(trained)
                for column in order:
                    solution = machine.solve(in_positive_bag, caps, thetas[column] * in_positive_bag)
                    scores[column].append(stack.highest(solution.scores)[held])
                order.reverse()  # the next split then starts from a solution with its own theta
            merits.update({(row, c): merit(np.concatenate(s), truth) for c, s in enumerate(scores)})

        row, column = max(merits, key=merits.__getitem__)
        machine.set_gamma(gammas[row])
        self._keep(
            machine, machine.solve(in_positive_bag, cap, thetas[column] * in_positive_bag), stack, positive
        )
        self.scaler_, self.theta_ = scaler, thetas[column]
        self.cv_scores_ = np.reshape(
            [accuracy for accuracy, _ in merits.values()], (len(gammas), len(thetas))
        )
        return machine.converged

    def _splits(self, positive: Flags) -> list[tuple[Flags, Flags]]:
        """For each split, the bags to train on and the bags to judge by."""
        rarer = min(positive.sum(), (~positive).sum())
        if rarer < 2:
            lone = np.flatnonzero(positive if positive.sum() < 2 else ~positive)[0]
            raise InputError(f"bag {lone} is alone in its class, so none can be held out; use ASVM instead")
        random = check_random_state(self.random_state)
        if isinstance(self.cv, Integral):
            splitter = StratifiedKFold(
                min(check_count("cv", self.cv, 2), rarer), shuffle=True, random_state=random
            )
        elif isinstance(self.cv, Real):
            held = hold_out(positive, check_number("cv", self.cv, 0.001, 0.999), random)
            return [(~held, held)]
        else:
            splitter = check_cv(self.cv, positive, classifier=True)
        bags = np.arange(len(positive))
        splits = [(np.isin(bags, bags[a]), np.isin(bags, bags[b])) for a, b in splitter.split(bags, positive)]
        if not splits or any(len(set(positive[a])) < 2 or not b.any() for a, b in splits):
            raise InputError("every split of cv must train on both classes and hold out a bag; stratify it")
        return splits

    def _score(self, x: Floats) -> Floats:
        return super()._score(self.scaler_.transform(x))


def _check_grid(name: str, values: Any, least: float) -> list[float]:
    require(name, values, np.ndim(values) == 1 and len(values), "a list of one or more numbers")
    return [check_number(f"one of {name}", value, least) for value in values]
