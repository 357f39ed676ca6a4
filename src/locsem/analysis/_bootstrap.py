"""Scores of a run on random halves of its images.

A half varies as much about the whole as a new test set does about the truth. Unlike drawing with
replacement, it does not understate that for classes of few images.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import stdtrit

from locsem.records._arrays import Floats, Ints
from locsem.measures._sums import ClassSums, SemanticSums, class_sums

if TYPE_CHECKING:
    from locsem.analysis._result import Result

_CHUNK_VALUES = 1 << 21

# Measured limits: see docs/comparing.md.
_FEW_IMAGES, _MOST_LOST = 30, 0.1


class Draws(NamedTuple):
    """One measure in each draw, and what its interval needs besides."""

    scores: Floats
    images: int
    sightings: Ints  # the images that each class is in, if the measure counts classes alike

    @property
    def lost(self) -> float:
        """About the share of the classes that a draw lacks."""
        return float(np.mean(0.5**self.sightings)) if len(self.sightings) else 0.0

    def minus(self, other: "Draws") -> "Draws":
        return max(self, other, key=lambda draws: draws.lost)._replace(scores=self.scores - other.scores)

    def bounds(self, score: float, level: float) -> tuple[float, float]:
        known = self.scores[~np.isnan(self.scores)]
        if self.images < 2 or len(known) < 2:
            return math.nan, math.nan
        # Of an odd number, the smaller half varies a little too much.
        error = float(known.std(ddof=1)) * math.sqrt((self.images // 2) / ((self.images + 1) // 2))
        # A class of one image shows nothing of how it varies.
        reach = float(stdtrit(self.images - 1, (1 + level) / 2)) * error * (1 + self.lost)
        # What the score gains from half the images to all, it may gain again with more.
        drift = score - float(known.mean())
        return score - reach + min(drift, 0), score + reach + max(drift, 0)

    def warning(self) -> str | None:
        if self.images < 2:
            return "there is no interval from one image"
        if self.images < _FEW_IMAGES:
            return f"the interval is not to be trusted, as {self.images} images are fewer than {_FEW_IMAGES}"
        if self.lost > _MOST_LOST:
            return (
                f"the interval is not to be trusted, as {np.count_nonzero(self.sightings <= 3)} of the "
                f"{len(self.sightings)} classes are in three images or fewer, and others may be in none"
            )
        return None


def image_weights(images: int, draws: int, seed: int, chunk: int) -> Iterator[Floats]:
    """A row for each image, `chunk` draws at a time. The weights of a draw add up to the images."""
    random, half = np.random.default_rng(seed), max(images // 2, 1)
    for first in range(0, draws, chunk):
        chosen = np.array([random.permutation(images) < half for _ in range(min(chunk, draws - first))])
        yield np.ascontiguousarray(chosen.T) * (images / half)


def draw_scores(result: "Result", draws: int, seed: int) -> dict[str, Draws]:
    """Measures are left out where they do not exist."""
    semantic = [SemanticSums(result._earnings)] if result.images else []
    sums: list[SemanticSums | ClassSums] = [*semantic, *class_sums(result._usual)]
    images = len(result._dataset)
    chunk = min(max(_CHUNK_VALUES // max([images, *(part.rows for part in sums)]), 16), 128)
    chunks = [
        {name: scores for part in sums for name, scores in part(weights).items()}
        for weights in image_weights(images, draws, seed, chunk)
    ]
    return {
        name: Draws(np.concatenate([found[name] for found in chunks]), result.images or images, sightings)
        for part in sums
        for name, sightings in part.sightings().items()
    }
