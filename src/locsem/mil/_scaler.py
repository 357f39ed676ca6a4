"""Any scikit-learn transformer, applied to the instances of bags."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.validation import check_is_fitted

from locsem.mil._stack import BagsLike, Floats, dense, stack_bags


def unit_scaler(x: Floats) -> MinMaxScaler:
    """Scales to [0, 1]. Left to itself, MinMaxScaler takes any range below 2e-15 for rounding noise."""
    scaler = MinMaxScaler().fit(x)
    varying = scaler.data_range_ > 1e-14 * np.abs(scaler.data_max_) + 1e-100
    scaler.scale_ = 1 / np.where(varying, scaler.data_range_, 1)
    scaler.min_ = -scaler.data_min_ * scaler.scale_
    return scaler


class BagScaler(TransformerMixin, BaseEstimator):
    """Fits a transformer on the instances of all bags.

    Parameters
    ----------
    scaler : scikit-learn transformer, optional
        It is copied. The default scales each feature to [0, 1].

    Examples
    --------
    >>> from locsem.mil import BagScaler
    >>> BagScaler().fit_transform([[[0], [4]], [[1]]])[1]
    array([[0.25]])
    """

    def __init__(self, scaler: Any = None) -> None:
        self.scaler = scaler

    def fit(self, bags: BagsLike, y: object = None) -> Self:
        """Fit the scaler. `y` is ignored.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        self
        """
        x = stack_bags(bags).x
        self.scaler_ = unit_scaler(x) if self.scaler is None else clone(self.scaler).fit(x)
        self.n_features_in_ = x.shape[1]
        return self

    def transform(self, bags: BagsLike) -> list[Floats]:
        """Scale every instance.

        Parameters
        ----------
        bags : list of (instances, features) arrays

        Returns
        -------
        list of arrays
        """
        check_is_fitted(self)
        stack = stack_bags(bags, self.n_features_in_)
        return stack.split(dense(self.scaler_.transform(stack.x)))
