"""mi-SVM and MI-SVM (Andrews, Tsochantaridis and Hofmann, 2002): fit, label the instances anew, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from locsem._arguments import check_count, check_number
from locsem.mil._base import hold_out, merit
from locsem.mil._primal import PrimalMachine, Solution
from locsem.mil._stack import Flags, Floats, Stack
from locsem.mil._svm import AnyMachine, SupportVectorClassifier, open_machine

Solve = Callable[[Flags, Floats], Solution]


@dataclass(kw_only=True, eq=False, repr=False)
class _Relabelling(SupportVectorClassifier):
    kernel: str = "rbf"
    solver: str = "auto"
    gamma: float | None = None
    C: float = 1.0
    max_rounds: int = 100
    random_state: Any = None

    def _first_labels(self, solve: Solve, stack: Stack, positive: Flags) -> Flags:
        raise NotImplementedError

    def _relabel(self, stack: Stack, in_positive_bag: Flags, scores: Floats) -> Flags:
        raise NotImplementedError

    def _taking_part(self, in_positive_bag: Flags, labels: Flags) -> Flags:
        raise NotImplementedError

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        check_number("C", self.C, 1e-100)
        max_rounds = check_count("max_rounds", self.max_rounds)
        machine = open_machine(stack.x, self)
        in_positive_bag = stack.spread(positive)

        def alternate(solve: Solve, labels: Flags, rounds: int) -> tuple[Flags, Solution, list[bytes]]:
            tried: list[bytes] = []
            while len(tried) < rounds and labels.tobytes() not in tried:
                tried.append(labels.tobytes())
                solution = solve(
                    labels, np.asarray(self.C * self._taking_part(in_positive_bag, labels), np.float64)
                )
                labels = self._relabel(stack, in_positive_bag, solution.scores)
            return labels, solution, tried

        rough: list[bytes] = []
        if isinstance(machine, PrimalMachine) and max_rounds > 1:
            # Where few instances of a positive bag are positive, the hinge gives up on them and its weights
            # vanish. Its square does not, and is cheaper, so the labels settle under that first.
            labels = self._first_labels(machine.solve_squared, stack, positive)
            labels, _, rough = alternate(machine.solve_squared, labels, max_rounds - 1)
        else:
            labels = self._first_labels(machine.solve, stack, positive)
        labels, solution, tried = alternate(machine.solve, labels, max_rounds - len(rough))
        settled = labels.tobytes() in tried
        if settled and labels.tobytes() != tried[-1]:
            cycle = [np.frombuffer(entry, bool) for entry in tried[tried.index(labels.tobytes()) :]]
            solution = self._best_of_cycle(machine, stack, positive, cycle)
        self._keep(machine, solution, stack, positive)
        self.n_rounds_ = len(rough) + len(tried)
        return settled and machine.converged

    def _best_of_cycle(
        self, machine: AnyMachine, stack: Stack, positive: Flags, cycle: list[Flags]
    ) -> Solution:
        """Cycles are rare, so a tenth of the bags is held out only now, and only to choose a round."""
        held = hold_out(positive, 0.1, check_random_state(self.random_state))
        judges = held if held.any() else ~held
        in_positive_bag = stack.spread(positive)

        def solve(labels: Flags, bags: Flags) -> Solution:
            return machine.solve(
                labels, self.C * (self._taking_part(in_positive_bag, labels) & stack.spread(bags))
            )

        def judge(labels: Flags) -> tuple[float, float]:
            return merit(stack.highest(solve(labels, ~held).scores)[judges], positive[judges])

        return solve(max(cycle, key=judge), np.ones_like(held))


class MiSVM(_Relabelling):
    """mi-SVM: instances of a positive bag take the labels that the last SVM gave, and one stays positive.

    Parameters
    ----------
    C : float
        With a large one the first SVM fits the bags' labels on every instance, and few of them ever change.
    max_rounds : int
        It ends sooner when no label changes. If the labels cycle, the round best on held-out bags is kept.
    kernel, solver, gamma, pos_label, neg_label, tol, max_iter, cache_size
        As for `ASVM`.
    random_state : int, optional

    Examples
    --------
    >>> from locsem.mil import MiSVM
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> MiSVM().fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    def _first_labels(self, solve: Solve, stack: Stack, positive: Flags) -> Flags:
        return stack.spread(positive)

    def _relabel(self, stack: Stack, in_positive_bag: Flags, scores: Floats) -> Flags:
        return in_positive_bag & ((scores > 0) | stack.best_instances(scores))

    def _taking_part(self, in_positive_bag: Flags, labels: Flags) -> Flags:
        return np.ones_like(labels)


@dataclass(kw_only=True, eq=False, repr=False)
class WitnessSVM(_Relabelling):
    """MI-SVM: the best instance of each positive bag, its witness, against all instances of negative bags.

    The first witnesses come from an SVM over all instances in which every bag weighs the same.

    Parameters
    ----------
    kernel, solver, gamma, C, max_rounds, pos_label, neg_label, tol, max_iter, cache_size, random_state
        As for `MiSVM`.

    Examples
    --------
    >>> from locsem.mil import WitnessSVM
    >>> bags = [[[0, 0], [5, 5]], [[0, 0], [1, 0]]] * 5
    >>> WitnessSVM().fit(bags, [1, 0] * 5).predict([[[5, 5]], [[0, 0]]]).tolist()
    [1, 0]
    """

    C: float = 10.0

    def _first_labels(self, solve: Solve, stack: Stack, positive: Flags) -> Flags:
        in_positive_bag = stack.spread(positive)
        solution = solve(in_positive_bag, stack.spread(self.C / stack.sizes))
        return self._relabel(stack, in_positive_bag, solution.scores)

    def _relabel(self, stack: Stack, in_positive_bag: Flags, scores: Floats) -> Flags:
        return in_positive_bag & stack.best_instances(scores)

    def _taking_part(self, in_positive_bag: Flags, labels: Flags) -> Flags:
        return labels | ~in_positive_bag
