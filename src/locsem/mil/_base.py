"""What all bag classifiers share: labels, checks of parameters, and the scores of bags."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from locsem._errors import InputError, some
from locsem.mil._blas import one_blas_thread
from locsem.mil._stack import BagsLike, Flags, Floats, Stack, as_given, stack_bags


# Parameters are fields. Equality and printing stay scikit-learn's.
@dataclass(kw_only=True, eq=False, repr=False)
class BagClassifier(ClassifierMixin, BaseEstimator):
    """A bag is positive when one of its instances scores above zero."""

    pos_label: Any = None

    def _fit(self, stack: Stack, positive: Flags) -> bool:
        """Set the fitted attributes once nothing can fail any more, and tell whether the fit converged."""
        raise NotImplementedError

    def _score(self, x: Floats) -> Floats:
        raise NotImplementedError

    def fit(self, bags: BagsLike, y: ArrayLike) -> Self:
        """Learn which instances carry the label of their bags.

        Parameters
        ----------
        bags : list of (instances, features) arrays
        y : a label for each bag, of two classes

        Returns
        -------
        self
        """
        stack = stack_bags(bags)
        labels, classes = _check_labels(y, len(stack))
        index = _positive_index(classes.tolist(), self.pos_label)
        with one_blas_thread():
            converged = self._fit(stack, labels == classes[index])
        self.classes_, self.pos_label_, self.n_features_in_ = classes, classes[index], stack.x.shape[1]
        if not converged:
            limits = " or ".join(name for name in ("max_iter", "max_rounds") if hasattr(self, name))
            warnings.warn(
                f"{type(self).__name__} stopped before it converged; scale the features, or raise {limits}",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _score_bags(self, bags: BagsLike) -> tuple[Stack, Floats]:
        check_is_fitted(self)
        stack = stack_bags(bags, self.n_features_in_)
        with one_blas_thread():
            return stack, self._score(stack.x)

    def instance_scores(self, bags: BagsLike) -> list[Floats]:
        """One array for each bag: higher for `pos_label`, and above zero for a positive instance.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        list of arrays
        """
        stack, scores = self._score_bags(bags)
        return stack.split(scores)

    def decision_function(self, bags: BagsLike) -> Floats:
        """Each bag's highest instance score, with the sign that makes it higher for `classes_[1]`.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        array of float
        """
        stack, scores = self._score_bags(bags)
        return stack.highest(scores) if self.pos_label_ == self.classes_[1] else -stack.highest(scores)

    def predict(self, bags: BagsLike) -> NDArray[Any]:
        """A label from `classes_` for each bag.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        array
        """
        stack, scores = self._score_bags(bags)
        second = (stack.highest(scores) > 0) == (self.pos_label_ == self.classes_[1])
        labels: NDArray[Any] = self.classes_[second.astype(np.intp)]
        return labels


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
        classes, first = np.unique(labels, return_index=True)
    except TypeError as error:
        raise InputError(f"y mixes types ({error}); give only numbers or only text") from error
    if len(classes) == 1:
        raise InputError(
            f"every bag, from bag 0 to bag {bags - 1}, has the label {classes.tolist()[0]!r}; "
            "give bags of both classes"
        )
    if len(classes) > 2:
        found = some(f"{labels.tolist()[bag]!r} (bag {bag})" for bag in np.sort(first)[:5])
        raise InputError(f"y has {len(classes)} classes, among them {found}; give two, as in y == label")
    return labels, classes


def _positive_index(classes: list[Any], pos_label: Any) -> int:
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
