"""What all bag classifiers share: labels, checks of parameters, and the scores of bags."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from locsem._errors import InputError, some
from locsem.mil._blas import one_blas_thread
from locsem.mil._stack import BagsLike, Flags, Floats, Matrices, Stack, as_given, as_matrices, stack_bags


class Scores(NamedTuple):
    instances: list[Floats]
    bags: Floats


# Parameters are fields. Equality and printing stay scikit-learn's.
@dataclass(kw_only=True, eq=False, repr=False)
class BagClassifier(ClassifierMixin, BaseEstimator):
    """A bag is positive when one of its instances scores above zero."""

    pos_label: Any = None
    neg_label: Any = None

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        """Set the fitted attributes once nothing can fail any more, and tell whether the fit converged."""
        raise NotImplementedError

    def _score(self, x: Floats) -> Floats:
        raise NotImplementedError

    def _fit_bags(self, bags: Matrices, positive: Flags) -> bool:
        return self._fit(stack_bags(bags), positive)

    def _score_bags(self, bags: Matrices) -> Scores:
        stack = stack_bags(bags)
        scores = self._score(stack.x)
        return Scores(stack.split(scores), stack.highest(scores))

    def _log_odds(self, bag_scores: Floats) -> Floats:
        odds: Floats = self.slope_ * bag_scores
        return odds

    def fit(self, bags: BagsLike, y: ArrayLike) -> Self:
        """Learn which instances carry the label of their bags.

        Parameters
        ----------
        bags : list of (instances, features) arrays
        y : a label for each bag
            With more than two classes, each but `neg_label` is learned against the rest.

        Returns
        -------
        self
        """
        arrays = as_matrices(bags)
        labels, classes = _check_labels(y, len(arrays))
        if self.neg_label is not None and self.neg_label not in classes.tolist():
            raise InputError(
                f"neg_label is {self.neg_label!r}; give one of {some(map(repr, classes.tolist()))}"
            )
        if len(classes) > 2:
            return self._fit_each_class(arrays, labels, classes)
        index = _positive_index(classes.tolist(), self.pos_label, self.neg_label)
        with one_blas_thread():
            converged = self._fit_bags(arrays, labels == classes[index])
        self.__dict__.pop("estimators_", None)
        self.classes_, self.pos_label_, self.n_features_in_ = classes, classes[index], arrays[0].shape[1]
        if not converged:
            limits = " or ".join(name for name in ("max_iter", "max_rounds") if hasattr(self, name))
            warnings.warn(
                f"{type(self).__name__} stopped before it converged; scale the features, or raise {limits}",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _fit_each_class(self, bags: Matrices, labels: NDArray[Any], classes: NDArray[Any]) -> Self:
        _check_several(labels, self.pos_label)
        learner = clone(self).set_params(neg_label=None)
        estimators = [
            None if label == self.neg_label else clone(learner).fit(bags, labels == label)
            for label in classes.tolist()
        ]
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.estimators_, self.classes_, self.n_features_in_ = estimators, classes, bags[0].shape[1]
        return self

    def _scores(self, bags: BagsLike) -> Scores:
        """With several classes, a column for each. Those of bags are then log odds, which compare."""
        check_is_fitted(self)
        arrays = as_matrices(bags, self.n_features_in_)
        if len(self.classes_) == 2:
            with one_blas_thread():
                return self._score_bags(arrays)
        shape = len(self.classes_)
        scores = Scores([np.zeros((len(bag), shape)) for bag in arrays], np.zeros((len(arrays), shape)))
        for column, learner in enumerate(self.estimators_):
            if learner is not None:
                found = learner._scores(arrays)
                scores.bags[:, column] = learner._log_odds(found.bags)
                for table, values in zip(scores.instances, found.instances, strict=True):
                    table[:, column] = values
        return scores

    def _for_second_class(self, values: Floats) -> Floats:
        return values if self.pos_label_ == self.classes_[1] else -values

    def instance_scores(self, bags: BagsLike) -> list[Floats]:
        """One array for each bag: higher for `pos_label`, and above zero for a positive instance.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        list of arrays
            With more than two classes, each has a column for each of `classes_`.
        """
        return self._scores(bags).instances

    def decision_function(self, bags: BagsLike) -> Floats:
        """Each bag's score, with the sign that makes it higher for `classes_[1]`.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        array of float
            With more than two classes, the log odds of each of `classes_`.
        """
        scores = self._scores(bags).bags
        return scores if scores.ndim == 2 else self._for_second_class(scores)

    def predict_proba(self, bags: BagsLike) -> Floats:
        """Each bag's probability of each of `classes_`. The likeliest is the one that `predict` gives.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        (bags, classes) array
        """
        scores = self._scores(bags).bags
        if scores.ndim == 2:
            return np.asarray(softmax(scores, axis=1))
        return np.asarray(expit(np.outer(self._for_second_class(self._log_odds(scores)), [-1, 1])))

    def predict(self, bags: BagsLike) -> NDArray[Any]:
        """A label from `classes_` for each bag.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        array
        """
        scores = self._scores(bags).bags
        if scores.ndim == 2:
            return np.asarray(self.classes_[scores.argmax(axis=1)])
        second = (scores > 0) == (self.pos_label_ == self.classes_[1])
        return np.asarray(self.classes_[second.astype(np.intp)])


def _check_labels(y: ArrayLike, bags: int) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        labels = as_given(y)
    except ValueError as error:
        raise InputError("y holds lists of unlike lengths; give one label for each bag") from error
    if labels.shape not in ((bags,), (bags, 1)):
        raise InputError(
            f"y has the shape {labels.shape}, but there are {bags} bags; give one label for each"
        )
    labels = labels.ravel()
    for index, label in enumerate(labels.tolist()):
        if label is None or (isinstance(label, float) and math.isnan(label)):
            raise InputError(f"bag {index} has the label {label}; give it a label, or leave it out")
    try:
        classes = np.unique(labels)
    except TypeError as error:
        raise InputError(f"y mixes types ({error}); give only numbers or only text") from error
    if len(classes) == 1:
        raise InputError(
            f"every bag, from bag 0 to bag {bags - 1}, has the label {classes.tolist()[0]!r}; "
            "give bags of both classes"
        )
    return labels, classes


def _check_several(labels: NDArray[Any], pos_label: Any) -> None:
    """A misspelt label, or a measurement, would otherwise pass for a class."""
    _, first, counts = np.unique(labels, return_index=True, return_counts=True)
    names = labels.tolist()
    if pos_label is not None:
        found = some(f"{names[bag]!r} (bag {bag})" for bag in np.sort(first)[:5])
        raise InputError(
            f"y has {len(first)} classes, among them {found}; "
            "leave pos_label out to learn them all, or give two, as in y == label"
        )
    if counts.min() < 2:
        lone = first[counts.argmin()]
        raise InputError(f"only bag {lone} has the label {names[lone]!r}; give each class two bags or more")


def _positive_index(classes: list[Any], pos_label: Any, neg_label: Any) -> int:
    if neg_label is not None and pos_label == neg_label:
        raise InputError(f"pos_label and neg_label are both {pos_label!r}; leave one out")
    if pos_label is None and neg_label is not None:
        return 1 - classes.index(neg_label)
    if pos_label is None and classes in ([0, 1], [-1, 1]):
        return 1
    if pos_label not in classes:
        raise InputError(
            f"the labels are {classes[0]!r} and {classes[1]!r}, and pos_label is {pos_label!r}; "
            "set it to the label of the bags that hold a positive instance"
        )
    return classes.index(pos_label)


def hold_out(positive: Flags, fraction: float, random: np.random.RandomState) -> Flags:
    """Flags about that fraction of each class's bags, and always leaves each class one to train on."""
    held = np.zeros(len(positive), bool)
    if not fraction:
        return held
    for members in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        count = min(max(round(fraction * len(members)), 1), len(members) - 1)
        held[random.permutation(members)[:count]] = True
    return held


def merit(bag_scores: Floats, positive: Flags) -> tuple[float, float]:
    """Ranks models on held-out bags: by accuracy, and among equals by the lower hinge loss."""
    margins = np.where(positive, bag_scores, -bag_scores)
    return float(np.mean((bag_scores > 0) == positive)), -float(np.maximum(0, 1 - margins).mean())


def fit_slope(bag_scores: Floats, positive: Flags) -> float:
    """Of Platt's sigmoid, with his softened targets. It has no offset, so that even odds stay at zero."""
    margins = np.where(positive, bag_scores, -bag_scores)
    unit = float(np.median(np.abs(margins))) or 1.0
    margins = np.clip(margins / unit, -5, 5)  # a few distant bags would set the slope for all
    targets = 1 - 1 / (np.where(positive, positive.sum(), (~positive).sum()) + 2)
    slope = 0.0
    for _ in range(12):
        right = expit(slope * margins)
        slope += margins @ (targets - right) / (margins**2 @ (right * (1 - right)) + 1e-9)
        slope = max(slope, 0.01)
    return slope / unit
