"""Mixtures of diagonal Gaussians, as matrix products over the terms [x², x, 1]."""

from typing import NamedTuple

import numpy as np

from locsem._ext import mixture
from locsem.labelers.methods._corpus import Singles
from locsem.mil import Floats

# Below this share of non-zero posteriors, skipping the zeros beats a full matrix product.
_SPARSE = 0.2


class Posteriors(NamedTuple):
    terms: Singles  # (regions, 2 features + 1)
    shares: Singles  # P(factor | region)
    log_densities: Singles  # log P(region)
    sparse: bool


def coefficients(priors: Floats, means: Floats, variances: Floats) -> Singles:
    """(2 features + 1, factors): a region's terms times these give each log P(region, factor)."""
    constants = np.log(priors) - (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1) / 2
    return np.ascontiguousarray(
        np.column_stack([-0.5 / variances, means / variances, constants]).T, np.float32
    )


def posteriors(x: Singles, weights: Singles) -> Posteriors:
    terms = np.column_stack([x * x, x, np.ones(len(x), np.float32)])
    shares, log_densities = terms @ weights, np.empty(len(x), np.float32)
    kept = mixture.normalise(shares, log_densities)
    return Posteriors(terms, shares, log_densities, kept < _SPARSE * shares.size)


def from_moments(moments: Floats, floor: float) -> tuple[Floats, Floats, Floats]:
    """Each factor's mass, means and floored variances."""
    masses = np.maximum(moments[:, -1], 1e-12)
    squares, means = np.hsplit(moments[:, :-1] / masses[:, None], 2)
    return masses, means, np.maximum(squares - means**2, floor)
