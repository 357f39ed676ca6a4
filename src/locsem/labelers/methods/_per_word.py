"""One multiple-instance classifier for each word (Barnard et al., section 4.2)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, softmax
from sklearn.base import clone

from locsem._errors import InputError
from locsem.labelers._workshop import Workshop
from locsem.labelers.methods._base import Labeler, generator
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.labelers.methods._detectors import (
    Sample,
    blank,
    detect,
    fit_sigmoid,
    log_ratios,
    quadratic,
    sample_bags,
    stack_detectors,
)
from locsem.mil import ASVM, EMDD, DiverseDensity, MiSVM, WitnessSVM, check_count, choose_threshold
from locsem.vision import Arrays

# Each name, and those of its classifier's parameters that commands can set.
CLASSIFIERS = {
    "asvm": ("gamma", "theta", "C", "kernel"),
    "misvm": ("gamma", "C", "kernel", "max_rounds"),
    "emdd": ("n_starts", "alpha", "max_rounds"),
}
VARIANTS = ("hard", "soft", "hard-prior", "soft-prior")


class PerWord(Labeler):
    """Trains `classifier` for each word, on up to `max_bags` bags with it and as many without.

    `classifier` is "asvm", "misvm", "emdd", or an ASVM, MiSVM, WitnessSVM, DiverseDensity or EMDD from
    `locsem.mil`, which then sees standardised features; `classifier_params` are set on it. A "hard" `variant`
    shares a region among the words that fire, and abstains if none does; a "soft" one weighs every word. With
    "-prior", weights are multiplied by the words' training frequencies. The variant can be changed without
    fitting again.
    """

    def __init__(
        self,
        classifier: Any = "asvm",
        *,
        classifier_params: dict[str, Any] | None = None,
        variant: str = "soft",
        max_bags: int = 200,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.classifier = classifier
        self.classifier_params = classifier_params
        self.variant = variant
        self.max_bags = max_bags
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_options(self) -> None:
        super()._check_options()
        check_variant(self.variant)
        check_count("max_bags", self.max_bags)
        if not isinstance(self.classifier_params, Mapping | None):
            raise InputError(f"classifier_params is {self.classifier_params!r:.80}; give a dict")

    def _learn(self, corpus: Corpus, workshop: Workshop) -> Arrays:
        count, classifier = int(self.max_bags), self._classifier(corpus.x.shape[1])

        def sample(word: int) -> Sample:
            return sample_bags(corpus, word, count, generator(self.random_state, word), top_up=True)

        learned = workshop.each_word(corpus.words.shape[1], sample, partial(_learn_detector, classifier))
        return stack_detectors(learned, corpus.x)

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
        if strays := [name for name in self.classifier_params or () if name not in classifier.get_params()]:
            known = ", ".join(classifier.get_params())
            raise InputError(f"classifier_params has {strays[0]!r}; the classifier's parameters are {known}")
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
