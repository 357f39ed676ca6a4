"""Which of its image's keywords each region stands for, judged by what recurs in other images.

A region speaks for a word if the images with that word all hold something like it, and no image without the
word does. Only other images have a say. A classifier that labelled its own training regions would learn that
the grass in photos of sheep is sheep, since features carry their surroundings.
"""

from functools import partial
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

_POSITIVES, _NEGATIVES = 200, 300  # images that a word's regions are compared with
_BLOCK = 64
_LOOK_ALIKES = 1024
_LOOK_ALIKE_TEMPERATURE = 0.1


class Weighing(NamedTuple):
    """How evidence is gathered and shared out."""

    parts: int  # that an image is summed up in
    nearest_negatives: float  # the share of the images without a word that count against it
    negative_weight: float
    # Evidence counts from this share of the image's best, so that a vague word can stand up to a vivid one.
    levelling: float
    no_word: float
    temperature: float
    smoothing: float = 0.0


class _Comparison(NamedTuple):
    """The parts of images, as (images, parts, features)."""

    positives: Singles  # in random order
    negatives: Singles


def directions(x: Singles) -> Singles:
    """Unit vectors. The added coordinate keeps points on one ray apart, which matters with few features."""
    lifted = np.column_stack([x, np.full(len(x), 1.5, np.float32)])
    return np.asarray(lifted / np.linalg.norm(lifted, axis=1, keepdims=True))


def smoothed(x: Singles, share: float, values: Singles | None = None) -> Singles:
    """The regions' features, or their `values`, with a share taken from the regions like each."""
    values = x if values is None else values
    if not share:
        return values
    units, some = directions(x), slice(None, None, -(-len(x) // _LOOK_ALIKES))
    attention = softmax(units @ units[some].T / np.float32(_LOOK_ALIKE_TEMPERATURE), axis=1)
    return np.asarray((1 - share) * values + share * (attention @ values[some]), np.float32)


def share_out(corpus: Corpus, how: Weighing, seed: int, runner: Runner) -> csr_array:
    """(regions, words + 1) shares, which are zero outside an image's keywords. The last is for no word."""
    summaries = [
        _summarise(smoothed(x, how.smoothing), how.parts) for x in map(corpus.bag, range(len(corpus)))
    ]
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
    weighed = runner.each_word(count, comparison, partial(_weigh_evidence, how))
    for bags, found in zip(positives, weighed, strict=True):
        for bag, row in zip(bags, found["evidence"], strict=True):
            evidence[bag].append(row)

    keywords = np.split(corpus.words.indices, corpus.words.indptr[1:-1])
    shares = [
        _compete(np.reshape(rows, (-1, how.parts)).T[: part_of.max() + 1], how)[part_of].ravel()
        for rows, (_, part_of) in zip(evidence, summaries, strict=True)
    ]
    columns = [np.tile([*words, count], size) for words, size in zip(keywords, corpus.sizes, strict=True)]
    widths = np.repeat(np.diff(corpus.words.indptr) + 1, corpus.sizes)
    starts = np.append(0, np.cumsum(widths))
    return csr_array((np.concatenate(shares), np.concatenate(columns), starts), (len(corpus.x), count + 1))


def _summarise(x: Singles, count: int) -> tuple[Singles, NDArray[np.intp]]:
    """`count` directions, repeated if need be, and each region's part: k-means from far-apart starts."""
    units = directions(x)
    centres, part_of = units, np.arange(len(x))
    if len(x) > count:
        chosen = [int((units @ units.mean(axis=0)).argmax())]
        likeness = units @ units[chosen[0]]
        while len(chosen) < count:
            chosen.append(int(likeness.argmin()))
            likeness = np.maximum(likeness, units @ units[chosen[-1]])
        centres = units[chosen]
        for _ in range(5):
            used, part_of = np.unique((units @ centres.T).argmax(axis=1), return_inverse=True)
            centres = np.eye(len(used), dtype=np.float32)[part_of].T @ units
            centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return centres[np.arange(count) % len(centres)], part_of


def _weigh_evidence(how: Weighing, comparison: _Comparison) -> Arrays:
    """(positive images, parts): likeness to the other positives, less that to the nearest negatives."""
    positives, negatives = comparison
    peers = positives[:_POSITIVES]
    nearest = max(1, round(how.nearest_negatives * len(negatives)))
    evidence = np.empty(positives.shape[:2], np.float32)
    for first in range(0, len(positives), _BLOCK):
        block = positives[first : first + _BLOCK]
        others = (np.arange(first, first + len(block))[:, None] != np.arange(len(peers))) | (len(peers) == 1)
        support = _best_matches(block, peers).mean(axis=2, where=others[:, None])
        if len(negatives):
            closest = np.sort(_best_matches(block, negatives))[..., -nearest:]
            support -= how.negative_weight * closest.mean(axis=2)
        evidence[first : first + _BLOCK] = support
    return {"evidence": evidence}


def _best_matches(images: Singles, others: Singles) -> Singles:
    """(images, parts, others): how like each part the closest part of each other image is."""
    likeness = others.reshape(-1, others.shape[2]) @ images.reshape(-1, images.shape[2]).T
    return np.asarray(likeness.reshape(*others.shape[:2], -1).max(axis=1).T.reshape(*images.shape[:2], -1))


def _compete(evidence: Singles, how: Weighing) -> Singles:
    """From (parts, keywords) to (parts, keywords + 1) shares. Each keyword gets a part of its own."""
    levelled = evidence - how.levelling * evidence.max(axis=0)
    scores = np.column_stack([levelled, np.full(len(evidence), how.no_word)])
    shares: Singles = softmax(scores / how.temperature, axis=1).astype(np.float32)
    parts, words = linear_sum_assignment(scores[:, :-1], maximize=True)
    shares[parts] = np.eye(shares.shape[1], dtype=np.float32)[words]
    return shares
