"""Which regions of a block count, which truth regions are one, and what each weighs."""

from typing import NamedTuple

import numpy as np

from locsem.measures._truth_labels import TruthLabels
from locsem.records import (
    ABSTAINED,
    IGNORED,
    Block,
    Flags,
    Floats,
    Ints,
    Settings,
    Side,
    group_pairs,
    ratio,
    starts_of,
    totals,
)


class Regions(NamedTuple):
    """A block's truth regions after joining, and the cells where a prediction covers one."""

    image: Ints
    entry: Ints
    size: Floats
    covered: Floats
    mass: Floats  # 0 for background
    cell_truth: Ints
    cell_prediction: Ints  # not joined yet, as that depends on the whole data set's mass
    cell_pixels: Floats


def weigh_regions(block: Block, labels: TruthLabels, settings: Settings, doubtful: Flags | None) -> Regions:
    """Predicted regions that are `doubtful` abstain."""
    truth = block.truth
    counted = truth.number != IGNORED
    if settings.min_area:
        counted &= (
            truth.size / totals(truth.image, truth.size, block.images)[truth.image] >= settings.min_area
        )
    speaks = block.prediction.number != ABSTAINED
    if doubtful is not None:
        speaks &= ~doubtful
    if settings.max_regions:
        speaks = _largest(block.prediction, speaks, settings.max_regions)

    image, entry = truth.image[counted], truth.number[counted]
    joined = np.zeros(len(counted), np.int64)
    if settings.regions == "labels":
        image, entry, joined[counted] = group_pairs(image, labels.first_alike[entry])
    else:
        joined[counted] = np.arange(len(image))
    size = totals(joined[counted], truth.size[counted], len(image))

    cells = counted[block.cell_truth] & speaks[block.cell_prediction]
    cell_truth, cell_pixels = joined[block.cell_truth[cells]], block.cell_pixels[cells]
    covered = totals(cell_truth, cell_pixels, len(image))
    mass = np.where(labels.count[entry] > 0, covered / size if settings.abstain == "excused" else 1.0, 0.0)
    if settings.weigh == "images":
        mass = ratio(mass, totals(image, mass, block.images)[image])
    return Regions(image, entry, size, covered, mass, cell_truth, block.cell_prediction[cells], cell_pixels)


def _largest(side: Side, speaks: Flags, limit: int) -> Flags:
    candidates = np.flatnonzero(speaks)
    # The sort is stable, so a tie goes to the lower id and then to the earlier piece.
    ranked = candidates[np.lexsort((-side.size[candidates], side.image[candidates]))]
    image = side.image[ranked]
    kept = np.zeros_like(speaks)
    kept[ranked] = np.arange(len(ranked)) - starts_of(image, len(side.ids))[image] < limit
    return kept
