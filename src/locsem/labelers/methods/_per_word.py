"""One multiple-instance classifier for each word (Barnard et al., section 4.2)."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, softmax
from sklearn.base import clone

from locsem._arguments import check_count, require
from locsem._errors import InputError
from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import SeededLabeler
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.labelers.methods._detectors import (
    Sample,
    blank,
    detect,
    fit_sigmoid,
    learn_detectors,
    log_ratios,
    quadratic,
)
from locsem.mil import ASVM, EMDD, DiverseDensity, MiSVM, WitnessSVM, choose_threshold
from locsem.vision import Arrays

# Each name, and those of its classifier's parameters that commands can set.
CLASSIFIERS = {
    "asvm": ("gamma", "theta", "C", "kernel"),
    "misvm": ("gamma", "C", "kernel", "max_rounds"),
    "emdd": ("n_starts", "alpha", "max_rounds"),
}
VARIANTS = ("hard", "soft", "hard-prior", "soft-prior")


@dataclass(eq=False, repr=False)
class PerWord(SeededLabeler):
    """Trains a multiple-instance classifier for each word.

    Parameters
    ----------
    classifier : "asvm", "misvm", "emdd", or an ASVM, MiSVM, WitnessSVM, DiverseDensity or EMDD
        It sees standardised features.
    classifier_params : dict, optional
        Set on the classifier.
    variant : {"hard", "soft", "hard-prior", "soft-prior"}
        "hard" shares a region among the words that fire, and abstains if none does; "soft" weighs every word.
        "-prior" multiplies by the words' training frequencies. It can be changed without fitting again.
    max_bags : int
        The most bags with a word to train on, and the most without.
    n_jobs, random_state : int
        The number of threads, by default the cores available, and the seed.

    Examples
    --------
    >>> from locsem.labelers import PerWord
    >>> bags, words = [[[4, 0]], [[0, 4]]] * 9, [["cow"], ["sky"]] * 9
    >>> PerWord().fit(bags, words).predict([[[4, 0], [0, 4]]])
    [['cow', 'sky']]
    """

    classifier: Any = "asvm"
    _: KW_ONLY
    classifier_params: dict[str, Any] | None = None
    variant: str = "soft"
    max_bags: int = 200

    def check_options(self) -> None:
        super().check_options()
        check_variant(self.variant)
        check_count("max_bags", self.max_bags)
        given = self.classifier_params
        require("classifier_params", given, isinstance(given, Mapping | None), "a dict")

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        learn = partial(_learn_detector, self._classifier(corpus.x.shape[1]))
        return learn_detectors(corpus, runner, learn, int(self.max_bags), self.random_state, top_up=True)

    def _classifier(self, features: int) -> Any:
        if isinstance(self.classifier, ASVM | MiSVM | WitnessSVM | DiverseDensity | EMDD):
            classifier = clone(self.classifier)
        elif self.classifier == "asvm":
            classifier = ASVM(theta=1.0)
        elif self.classifier == "misvm":
            classifier = MiSVM(kernel="linear", C=1 / features)
        elif self.classifier == "emdd":
            classifier = EMDD(n_starts=10, validation_fraction=0)
        else:
            raise InputError(
                f"classifier is {self.classifier!r}; give one of {', '.join(CLASSIFIERS)}, "
                "or an ASVM, MiSVM, WitnessSVM, DiverseDensity or EMDD"
            )
        if getattr(classifier, "solver", None) == "auto":
            classifier.set_params(solver="dual")  # a seed keeps giving the model that it gave
        if unknown := [name for name in self.classifier_params or () if name not in classifier.get_params()]:
            known = ", ".join(classifier.get_params())
            raise InputError(f"classifier_params has {unknown[0]!r}; the classifier's parameters are {known}")
        classifier.set_params(**(self.classifier_params or {}))
        if getattr(classifier, "kernel", None) == "precomputed":
            raise InputError("a precomputed kernel cannot label new regions; use 'rbf' or 'linear'")
        return classifier

    def _weigh(self, x: Singles) -> NDArray[Any]:
        check_variant(self.variant)
        scores = detect(self.state_, x)
        hard = self.variant.startswith("hard")
        weights = scores > 0 if hard else softmax(log_expit(log_ratios(self.state_, scores)), axis=1)
        return np.asarray(weights * (self.state_["counts"] if self.variant.endswith("prior") else 1))


def check_variant(variant: str) -> str:
    if not isinstance(variant, str) or variant not in VARIANTS:
        raise InputError(f"variant is {variant!r}; choose one of {', '.join(VARIANTS)}")
    return variant


def _learn_detector(classifier: Any, sample: Sample) -> Arrays:
    detector = blank(sample.bags[0].shape[1])
    if sample.positive.all():
        return detector
    model = clone(classifier).set_params(pos_label=True)
    if "random_state" in model.get_params():
        model.set_params(random_state=sample.seed)
    model.fit(sample.bags, sample.positive)
    held = model.decision_function(sample.held_bags)

    if hasattr(model, "target_"):
        nearest, positive = model.threshold_ - held, sample.held_positive
        # Equal classes, or the most accurate threshold for a rare word would be one that never fires.
        even = np.concatenate([np.resize(nearest[side], len(nearest)) for side in (positive, ~positive)])
        threshold = choose_threshold(even, np.arange(len(even)) < len(nearest))
        return quadratic(model.target_, model.scales_, threshold) | {
            "sigmoid": fit_sigmoid(threshold - nearest, positive)
        }
    detector |= {"offset": np.array(model.intercept_), "sigmoid": fit_sigmoid(held, sample.held_positive)}
    if hasattr(model, "coef_"):
        return detector | {"linear": model.coef_}
    rows, copies = np.unique(sample.rows[model.support_], return_inverse=True)
    return detector | {
        "rows": rows,
        "multipliers": np.bincount(copies, model.dual_coef_),
        "gamma": np.array(model.gamma_),
    }
