"""Which of its image's keywords each region stands for, judged by what recurs in other images.

A region speaks for a word if the images with that word all hold something like it, and no image without the
word does. Only other images have a say. A classifier that labelled its own training regions would learn that
the grass in photos of sheep is sheep, since features carry their surroundings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.special import softmax

from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import generator
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.vision import Arrays

_PARTS = 16  # that an image is summed up in
_POSITIVES, _NEGATIVES = 200, 300  # images that a word's regions are compared with
_NEAREST_NEGATIVES = 0.04
_NEGATIVE_WEIGHT = 1.3
# Evidence counts from this share of the best in the image, so that a vague word can stand up to a vivid one.
_LEVELLING = 0.8
_NO_WORD = -0.1
_TEMPERATURE = 0.03
_BLOCK = 64


class _Comparison(NamedTuple):
    """The parts of images, as (images, _PARTS, features)."""

    positives: Singles  # in random order
    negatives: Singles


def directions(x: Singles) -> Singles:
    """Unit vectors. The added coordinate keeps points on one ray apart, which matters with few features."""
    lifted = np.column_stack([x, np.full(len(x), 1.5, np.float32)])
    return np.asarray(lifted / np.linalg.norm(lifted, axis=1, keepdims=True))


def share_out(corpus: Corpus, seed: int, runner: Runner) -> csr_array:
    """(regions, words + 1) shares, which are zero outside an image's keywords. The last is for no word."""
    summaries = [_summarise(corpus.bag(bag)) for bag in range(len(corpus))]
    parts = np.array([summary for summary, _ in summaries])
    holders, count = corpus.words.tocsc(), corpus.words.shape[1]
    positives = [
        generator(seed, word).permutation(bags)
        for word, bags in enumerate(np.split(holders.indices, holders.indptr[1:-1]))
    ]

    def comparison(word: int) -> _Comparison:
        negatives = generator(seed, word, 0).permutation(np.delete(np.arange(len(corpus)), positives[word]))
        return _Comparison(parts[positives[word]], parts[negatives[:_NEGATIVES]])

    evidence: list[list[Singles]] = [[] for _ in summaries]
    for bags, found in zip(positives, runner.each_word(count, comparison, _weigh_evidence), strict=True):
        for bag, row in zip(bags, found["evidence"], strict=True):
            evidence[bag].append(row)

    keywords = np.split(corpus.words.indices, corpus.words.indptr[1:-1])
    shares = [
        _compete(np.reshape(rows, (-1, _PARTS)).T[: part_of.max() + 1])[part_of].ravel()
        for rows, (_, part_of) in zip(evidence, summaries, strict=True)
    ]
    columns = [np.tile([*words, count], size) for words, size in zip(keywords, corpus.sizes, strict=True)]
    widths = np.repeat(np.diff(corpus.words.indptr) + 1, corpus.sizes)
    starts = np.append(0, np.cumsum(widths))
    return csr_array((np.concatenate(shares), np.concatenate(columns), starts), (len(corpus.x), count + 1))


def _summarise(x: Singles) -> tuple[Singles, NDArray[np.intp]]:
    """_PARTS directions, repeated if need be, and each region's part: k-means from far-apart starts."""
    units = directions(x)
    centres, part_of = units, np.arange(len(x))
    if len(x) > _PARTS:
        chosen = [int((units @ units.mean(axis=0)).argmax())]
        likeness = units @ units[chosen[0]]
        while len(chosen) < _PARTS:
            chosen.append(int(likeness.argmin()))
            likeness = np.maximum(likeness, units @ units[chosen[-1]])
        centres = units[chosen]
        for _ in range(5):
            used, part_of = np.unique((units @ centres.T).argmax(axis=1), return_inverse=True)
            centres = np.eye(len(used), dtype=np.float32)[part_of].T @ units
            centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return centres[np.arange(_PARTS) % len(centres)], part_of


def _weigh_evidence(comparison: _Comparison) -> Arrays:
    """(positive images, _PARTS): likeness to the other positives, less that to the nearest negatives."""
    positives, negatives = comparison
    peers = positives[:_POSITIVES]
    nearest = max(1, round(_NEAREST_NEGATIVES * len(negatives)))
    evidence = np.empty(positives.shape[:2], np.float32)
    for first in range(0, len(positives), _BLOCK):
        block = positives[first : first + _BLOCK]
        others = (np.arange(first, first + len(block))[:, None] != np.arange(len(peers))) | (len(peers) == 1)
        support = _best_matches(block, peers).mean(axis=2, where=others[:, None])
        if len(negatives):
            closest = np.sort(_best_matches(block, negatives))[..., -nearest:]
            support -= _NEGATIVE_WEIGHT * closest.mean(axis=2)
        evidence[first : first + _BLOCK] = support
    return {"evidence": evidence}


def _best_matches(images: Singles, others: Singles) -> Singles:
    """(images, _PARTS, others): how like each part the closest part of each other image is."""
    likeness = others.reshape(-1, others.shape[2]) @ images.reshape(-1, images.shape[2]).T
    return np.asarray(
        likeness.reshape(len(others), _PARTS, -1).max(axis=1).T.reshape(len(images), _PARTS, -1)
    )


def _compete(evidence: Singles) -> Singles:
    """From (parts, keywords) to (parts, keywords + 1) shares. Each keyword gets a part of its own."""
    scores = np.column_stack([evidence - _LEVELLING * evidence.max(axis=0), np.full(len(evidence), _NO_WORD)])
    shares: Singles = softmax(scores / _TEMPERATURE, axis=1).astype(np.float32)
    parts, words = linear_sum_assignment(scores[:, :-1], maximize=True)
    shares[parts] = np.eye(shares.shape[1], dtype=np.float32)[words]
    return shares
