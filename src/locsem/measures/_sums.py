"""The measures as functions of image weights: sparse sums over images, then a few ratios.

Weights have a row for each image and a column for each draw. SciPy's sparse products add in a fixed
order on one thread, so nothing here depends on BLAS.
"""

import math
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from locsem.lexicon import Ragged
from locsem.measures._region_scores import RegionScores
from locsem.records import Flags, Floats, Ints, expand, find_in_rows, ratio, starts_of


class Sums(Protocol):
    rows: int  # of the largest array that a draw needs

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        """Each figure in each draw, by its key."""

    def class_images(self) -> dict[str, Ints]:
        """For each figure that counts classes alike, the number of images that each class is in."""


def _matrix(rows: Ints, columns: Ints, values: Floats | None, shape: tuple[int, int]) -> Any:
    """`columns` rise."""
    from scipy import sparse

    index = np.int32 if len(rows) < 2**31 else np.int64
    starts = starts_of(columns, shape[1]).astype(index)
    values = np.ones(len(rows)) if values is None else values
    return sparse.csc_array((values, rows.astype(index, copy=False), starts), shape)


def _class_images(amounts: Any) -> Ints:
    """For each row with anything in it, the number of images that have some."""
    counts: Ints = np.diff((amounts.tocsr() > 0).indptr)
    return counts[counts > 0]


class SemanticSums:
    """Frequency and range. Words keep the senses that the whole run gave them, while these have mass."""

    def __init__(self, scores: RegionScores) -> None:
        weighting, earned = scores.weighting, scores.terms
        labels, terms, images = weighting.labels, weighting.terms, len(weighting.dataset)
        self._divisor = _matrix(np.zeros(images, np.int32), np.arange(images), weighting.divisor, (1, images))
        self._label_mass = _matrix(terms.label, terms.image, terms.mass, (len(labels.concepts), images))

        # Only links that earned something matter, however large the vocabulary is.
        used = np.bincount(earned.link, minlength=len(weighting.link_label)) > 0
        places = (np.cumsum(used) - 1).astype(np.int32)
        self._amounts = _matrix(places[earned.link], earned.image, earned.amount, (int(used.sum()), images))
        link_label = weighting.link_label[used]
        link_group = weighting.links.values[used]
        meant = Ragged.from_rows(
            [a + b for a, b in zip(weighting.group_senses, weighting.group_above, strict=True)]
        )
        link, uses = expand(meant, link_group)
        senses = meant.values[uses]
        concepts = np.union1d(senses, labels.concepts)
        self._label_concept = np.searchsorted(concepts, labels.concepts)
        self._link_concept = self._label_concept[link_label]

        rows, shape = np.searchsorted(concepts, senses), (len(concepts), len(link_label))
        earning = np.where(
            np.array(list(map(bool, weighting.group_above)))[link_group[link]],
            senses == labels.concepts[link_label[link]],
            find_in_rows(labels.ancestors, link_label[link], senses)[0],
        )
        self._senses = _matrix(rows, link, None, shape).T
        self._earning_senses = _matrix(rows[earning], link[earning], None, shape).T
        needed = np.isin(labels.ancestors.values, concepts)
        self._below = _matrix(
            np.searchsorted(concepts, labels.ancestors.values[needed]),
            labels.ancestors.owners()[needed],
            None,
            (len(concepts), len(labels.concepts)),
        )
        self.rows = max(shape)

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        own = self._label_mass @ weights
        mass = self._below @ own
        rarity = ratio(np.ones(1), mass)
        earned = ratio(self._earning_senses @ (rarity * rarity), self._senses @ rarity)
        earned *= self._amounts @ weights
        divisor = (self._divisor @ weights)[0]
        possible = (own * rarity[self._label_concept]).sum(axis=0)
        return {
            "range_share": np.where(divisor > 0, ratio(earned.sum(axis=0), possible), math.nan),
            "frequency": ratio((earned * mass[self._link_concept]).sum(axis=0), divisor, math.nan),
            "range": ratio(earned.sum(axis=0), divisor, math.nan),
        }

    def class_images(self) -> dict[str, Ints]:
        # A rare concept weighs little in frequency.
        seen = _class_images(self._label_mass)
        return {"frequency": np.zeros(0, np.int64), "range_share": seen, "range": seen}


class ClassSums:
    """The mean over classes of one sum divided by another.

    A part has images and classes, then their numerators, denominators and amounts in the truth.
    The run has `count` images.
    """

    def __init__(
        self, name: str, parts: Iterable[tuple[Any, ...]], count: int, included: Flags, over: str
    ) -> None:
        from scipy import sparse

        self._name, self._over = name, over
        self.rows = len(included)
        columns: tuple[list[Any], ...] = ([], [], [])
        end = 0
        for images, classes, *values in parts:
            if len(images):
                shape = (self.rows, int(images[-1]) + 1 - end)
                for blocks, column in zip(columns, values, strict=True):
                    kept = (column > 0) & included[classes]
                    blocks.append(_matrix(classes[kept], images[kept] - end, column[kept], shape))
                end += shape[1]
        rest = sparse.csc_array((self.rows, count - end))
        joined = []
        for blocks in columns:
            joined.append(sparse.hstack([*blocks, rest], format="csc"))
            blocks.clear()
        self._above, self._below, self._truth = joined

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        below = self._below @ weights
        averaged = (self._truth @ weights if self._over == "truth" else below) > 0
        total = ratio(self._above @ weights, below).sum(axis=0)
        return {self._name: ratio(total, averaged.sum(axis=0), math.nan)}

    def class_images(self) -> dict[str, Ints]:
        return {self._name: _class_images(self._truth)}
