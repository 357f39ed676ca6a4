"""Normalized cuts (Shi and Malik, 2000) of a graph of superpixels.

A graph this small is cut as a dense matrix. LAPACK does that without the GIL, so photos can share threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem.vision._photos import border_pairs

_COLOUR_SCALE = 3.0  # in Lab units
_LIGHTNESS_WEIGHT = 0.5  # shading changes lightness within one surface
_WEAKEST_LINK = 1e-6  # keeps the graph connected, and its second eigenvector defined


class _Piece(NamedTuple):
    nodes: NDArray[np.intp]
    cost: float
    side: NDArray[np.bool_]


def normalized_cuts(lab: NDArray[np.floating], superpixels: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """A map of up to `count` pieces from 0, made by always taking the cheapest cut of any piece."""
    weights = _affinities(lab, superpixels)
    pieces = [_with_best_cut(weights, np.arange(len(weights)))]
    while len(pieces) < min(count, len(weights)):
        nodes, _, side = pieces.pop(int(np.argmin([piece.cost for piece in pieces])))
        pieces += [_with_best_cut(weights, nodes[side]), _with_best_cut(weights, nodes[~side])]
    piece_of = np.empty(len(weights), np.intp)
    for number, piece in enumerate(pieces):
        piece_of[piece.nodes] = number
    return piece_of[superpixels]


def _affinities(lab: NDArray[np.floating], superpixels: NDArray[np.intp]) -> NDArray[np.float64]:
    """The length of each shared border, times the likeness of the mean colours on its two sides."""
    flat = superpixels.ravel()
    areas = np.bincount(flat)
    count = len(areas)
    colours = np.stack([np.bincount(flat, band) / areas for band in lab.reshape(-1, 3).T], axis=1)
    colours[:, 0] *= _LIGHTNESS_WEIGHT
    here, there = border_pairs(superpixels)
    lengths = np.bincount(flat[here] * count + flat[there], minlength=count**2).reshape(count, count)
    distances = np.linalg.norm(colours[:, None] - colours, axis=2)
    weights: NDArray[np.float64] = lengths * (np.exp(-distances / _COLOUR_SCALE) + _WEAKEST_LINK)
    # The links among a superpixel's own pixels. Without them an odd one would never be worth cutting off.
    np.fill_diagonal(weights, np.sqrt(areas))
    return weights


def _with_best_cut(graph: NDArray[np.float64], nodes: NDArray[np.intp]) -> _Piece:
    side = np.zeros(len(nodes), np.bool_)
    if len(nodes) == 1:
        return _Piece(nodes, np.inf, side)
    weights = graph[np.ix_(nodes, nodes)]
    degrees = weights.sum(axis=1)
    roots = np.sqrt(degrees)
    # Taking out the trivial eigenvector leaves the wanted one on top, even in a piece that is in two parts.
    trivial = np.outer(roots, roots)
    order = np.argsort(np.linalg.eigh(weights / trivial - 2 * trivial / degrees.sum())[1][:, -1] / roots)
    volume = np.cumsum(degrees[order])[:-1]
    within = weights[np.ix_(order, order)].cumsum(axis=0).cumsum(axis=1).diagonal()[:-1]
    costs = (volume - within) * (1 / volume + 1 / (degrees.sum() - volume))
    best = int(np.argmin(costs))
    side[order[: best + 1]] = True
    return _Piece(nodes, float(costs[best]), side)
