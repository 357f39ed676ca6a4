"""Scores of a run on random halves of its images.

A half varies as much about the whole as a new test set does about the truth. Unlike drawing with
replacement, it does not understate that for classes of few images.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from locsem.measures import Measure
from locsem.records import Floats, Ints

_CHUNK_VALUES = 1 << 21

# Measured limits: see docs/comparing.md.
_FEW_IMAGES, _MOST_LOST = 30, 0.1


class Draws(NamedTuple):
    """One measure in each draw, and what its interval needs besides."""

    scores: Floats
    images: int
    class_images: Ints  # the images that each class is in, if the measure counts classes alike

    @property
    def lost(self) -> float:
        """About the share of the classes that a draw lacks."""
        return float(np.mean(0.5**self.class_images)) if len(self.class_images) else 0.0

    def minus(self, other: "Draws") -> "Draws":
        return max(self, other, key=lambda draws: draws.lost)._replace(scores=self.scores - other.scores)

    def bounds(self, score: float, level: float) -> tuple[float, float]:
        from scipy.special import stdtrit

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
                f"the interval is not to be trusted, as {np.count_nonzero(self.class_images <= 3)} of the "
                f"{len(self.class_images)} classes are in three images or fewer, and others may be in none"
            )
        return None


def image_weights(images: int, draws: int, seed: int, chunk: int) -> Iterator[Floats]:
    """A row for each image, `chunk` draws at a time. The weights of a draw add up to the images."""
    random, half = np.random.default_rng(seed), max(images // 2, 1)
    for first in range(0, draws, chunk):
        chosen = np.array([random.permutation(images) < half for _ in range(min(chunk, draws - first))])
        yield np.ascontiguousarray(chosen.T) * (images / half)


def draw_scores(measures: Collection[Measure], draws: int, seed: int) -> dict[str, Draws]:
    """By the figures' keys. Measures that do not exist are left out."""
    drawn = [m for m in measures if not m.reason and any(figure.has_interval for figure in m.figures)]
    if not drawn:
        return {}
    # Several measures may share their sums.
    sums, run = list(dict.fromkeys(measure.sums() for measure in drawn)), drawn[0].run
    images = len(run.dataset)
    scored = int(np.count_nonzero(run.weighting.region_count)) or images
    chunk = min(max(_CHUNK_VALUES // max(images, *(part.rows for part in sums)), 16), 128)
    chunks = [
        {name: scores for part in sums for name, scores in part(weights).items()}
        for weights in image_weights(images, draws, seed, chunk)
    ]
    return {
        name: Draws(np.concatenate([found[name] for found in chunks]), scored, class_images)
        for part in sums
        for name, class_images in part.class_images().items()
    }
