"""A Gaussian SVM for each word, sampled and tuned as in Yang, Dong and Hua (2006), section 5.2."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import harmonic_mean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from locsem._arguments import check_number
from locsem.analysis import score_annotations
from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import Labelled, SeededLabeler, commonest_first, generator
from locsem.labelers.methods._corpus import Corpus, Singles, check_bags, standardised
from locsem.labelers.methods._detectors import blank, detect, stack_detectors
from locsem.mil import ASVM, BagsLike, Flags, Floats, MiSVM, one_blas_thread
from locsem.vision import Arrays, Described

GAMMAS = (0.25, 0.5, 1.0, 2.0, 4.0)
THETAS = (0.0, 0.25, 0.5, 0.75, 1.0)
_HELD_OUT = 500 / 4500
_COMMONEST = 70


class _Task(NamedTuple):
    """One word's bags."""

    bags: list[Singles]
    positive: Flags
    rows: NDArray[np.intp]  # where the bags' regions are in the corpus


@dataclass(kw_only=True, eq=False, repr=False)
class _Yang(SeededLabeler):
    """All words share the one candidate SVM that annotates held-out photos best."""

    gamma: float | None = None

    def check_options(self) -> None:
        super().check_options()
        self._candidates()

    def _candidates(self) -> list[Any]:
        raise NotImplementedError

    def _gammas(self) -> tuple[float, ...]:
        return GAMMAS if self.gamma is None else (check_number("gamma", self.gamma, 1e-100),)

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        # The paper's range of gamma suits features between 0 and 1.
        low, span = corpus.x.min(axis=0), np.ptp(corpus.x, axis=0)
        span[span == 0] = 1
        scaled = Corpus((corpus.x - low) / span, corpus.starts, corpus.words)
        candidates = self._candidates()
        merits = self._search(scaled, runner, candidates) if len(candidates) > 1 else np.zeros((1, 2))
        best = max(range(len(candidates)), key=lambda place: merits[place].tolist())
        learn = partial(_learn_detector, candidates[best], len(low))
        tasks = self._tasks(scaled, np.ones(len(corpus), np.bool_))
        detectors = stack_detectors(runner.each_word(corpus.words.shape[1], tasks, learn), scaled.x)
        return {**detectors, "low": low, "span": span, "merits": merits}

    def _search(self, corpus: Corpus, runner: Runner, candidates: list[Any]) -> Floats:
        with_words = generator(self.random_state).permutation(np.flatnonzero(corpus.words.sum(axis=1)))
        held = with_words[: max(round(_HELD_OUT * len(with_words)), 1)]
        tasks = self._tasks(corpus, ~np.isin(np.arange(len(corpus)), held))
        score = partial(_score_held_out, candidates, [corpus.bag(bag) for bag in held])
        found = runner.each_word(corpus.words.shape[1], tasks, score, stage="Search")
        scores = np.stack([word["scores"] for word in found], axis=-1)
        has_word, counts = corpus.words[held].toarray(), corpus.words.sum(axis=0)
        return np.array([annotation_merit(table, has_word, counts) for table in scores])

    def _tasks(self, corpus: Corpus, usable: Flags) -> Callable[[int], _Task]:
        def task(word: int) -> _Task:
            has_word = corpus.words[:, [word]].toarray().ravel()
            chosen = balanced_bags(has_word, usable, generator(self.random_state, word))
            rows = np.flatnonzero(chosen.repeat(corpus.sizes))
            return _Task([corpus.bag(bag) for bag in np.flatnonzero(chosen).tolist()], has_word[chosen], rows)

        return task

    def _scores(self, x: Singles) -> Floats:
        return detect(self.state_, (x - self.state_["low"]) / self.state_["span"])

    def _weigh(self, x: Singles) -> NDArray[Any]:
        return np.asarray(softmax(log_expit(self._scores(x)), axis=1))

    def annotate(self, bags: BagsLike) -> list[dict[str, float]]:
        """For each bag, the words by the sigmoid of their best region's score: one region makes a bag."""
        check_is_fitted(self)
        centre, spread = self.state_["centre"], self.state_["spread"]
        rankings = []
        with one_blas_thread():
            for bag in check_bags(bags, len(centre)):
                best = self._scores(standardised([bag], centre, spread)[0]).max(axis=0)
                order = np.argsort(-best, kind="stable")
                rankings.append({self.vocabulary_[word]: float(expit(best[word])) for word in order})
        return rankings

    def label(self, seen: Described, only: NDArray[np.intp] | None = None) -> Labelled:
        allowed = set(self.vocabulary_ if only is None else (self.vocabulary_[word] for word in only))
        (ranking,) = self.annotate([seen.features])
        ranking = {word: weight for word, weight in ranking.items() if word in allowed}
        return super().label(seen, only)._replace(ranking=ranking)


@dataclass(kw_only=True, eq=False, repr=False)
class YangASVM(_Yang):
    """`gamma` and `theta` are searched for unless they are given."""

    theta: float | None = None

    def _candidates(self) -> list[Any]:
        thetas = THETAS if self.theta is None else (check_number("theta", self.theta, 0),)
        return [ASVM(gamma=gamma, theta=theta) for gamma in self._gammas() for theta in thetas]


@dataclass(kw_only=True, eq=False, repr=False)
class YangMiSVM(_Yang):
    """`gamma` is searched for unless it is given."""

    C: float = 1.0

    def _candidates(self) -> list[Any]:
        cost = check_number("C", self.C, 1e-100)
        return [MiSVM(gamma=gamma, C=cost, random_state=self.random_state) for gamma in self._gammas()]


def balanced_bags(has_word: Flags, usable: Flags, random: np.random.Generator) -> Flags:
    """Every usable bag with the word, and as many without it if there are so many."""
    chosen = has_word & usable
    chosen[random.permutation(np.flatnonzero(~has_word & usable))[: chosen.sum()]] = True
    return chosen


def annotation_merit(scores: Floats, has_word: Flags, counts: NDArray[Any]) -> tuple[float, float]:
    """Of (bags, words) scores: the harmonic mean of precision and recall, then annotation to break ties.

    With five words or fewer every word is guessed, so the first always ties.
    """
    names = np.array([f"w{word}" for word in range(len(counts))])
    keywords = {bag: names[row] for bag, row in enumerate(has_word)}
    ranked = {bag: names[np.argsort(-row, kind="stable")] for bag, row in enumerate(scores)}
    vocabulary = commonest_first(dict(zip(names.tolist(), counts.tolist(), strict=True)))
    found = score_annotations(keywords, ranked, vocabulary, commonest=_COMMONEST)
    return harmonic_mean([found.precision, found.recall]), found.score


def _fitted(candidate: Any, task: _Task) -> Any:
    """None where the bags are all of one class."""
    return clone(candidate).fit(task.bags, task.positive) if len(set(task.positive)) == 2 else None


def _score_held_out(candidates: list[Any], held: list[Singles], task: _Task) -> Arrays:
    unlearned = np.full(len(held), 1.0 if task.positive.any() else -np.inf)
    models = (_fitted(candidate, task) for candidate in candidates)
    return {"scores": np.array([unlearned if m is None else m.decision_function(held) for m in models])}


def _learn_detector(candidate: Any, features: int, task: _Task) -> Arrays:
    model = _fitted(candidate, task)
    if model is None:
        return blank(features) | {"offset": np.array(1.0)}  # every photo has the word
    return blank(features) | {
        "offset": np.array(model.intercept_),
        "rows": task.rows[model.support_],
        "multipliers": model.dual_coef_,
        "gamma": np.array(model.gamma_),
    }
