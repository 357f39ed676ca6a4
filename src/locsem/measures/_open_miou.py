"""Open mIoU (Zhou et al., arXiv 2311.03352): a confused pixel is right as far as the classes are alike."""

import math
from dataclasses import dataclass

import numpy as np

from locsem._errors import InputError
from locsem.lexicon._wordnet import Ragged, WordNet
from locsem.records._arrays import Floats, Ints, expand, find_in_rows, ratio, totals
from locsem.measures._miou import Confusion
from locsem.measures._truth_classes import TruthClasses

_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class OpenMeanIoU:
    score: float = math.nan
    reason: str | None = None


def check_similarity(similarity: Floats | None, classes: TruthClasses) -> None:
    if similarity is not None and len(similarity) != len(classes):
        raise InputError(
            f"similarity has {len(similarity)} rows, but the truth has {len(classes)} classes that are not "
            "ignored; give a row and a column for each, in the order of their ids"
        )


def open_iou(
    confusion: Confusion, classes: TruthClasses, wordnet: WordNet, similarity: Floats | None
) -> Floats:
    truth, predicted, pixels, count = confusion
    alike = (truth == predicted).astype(np.float64)
    confused = (truth != predicted) & (predicted != count)
    if similarity is None:
        alike[confused] = _path_similarity(truth[confused], predicted[confused], classes, wordnet)
    else:
        alike[confused] = similarity[truth[confused], predicted[confused]]
    false = totals(predicted, pixels * (1 - alike), count + 1)[:-1]
    return ratio(totals(truth, pixels * alike, count), totals(truth, pixels, count) + false, math.nan)


def _path_similarity(first: Ints, second: Ints, classes: TruthClasses, wordnet: WordNet) -> Floats:
    """One over one plus the steps between two classes through their nearest shared ancestor."""
    concepts = Ragged.from_rows(classes.concepts)
    above, steps = wordnet.ancestors(concepts.values, "is-a")
    distance = np.full(len(first), np.inf)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        pair, one = expand(concepts, first[start : start + _PAIRS_AT_ONCE])
        again, other = expand(concepts, second[start + pair])
        owner, mine = expand(above, one[again])
        shared, theirs = find_in_rows(above, other[owner], above.values[mine])
        lengths = (steps[mine] + steps[theirs])[shared].astype(np.float64)
        np.minimum.at(distance, start + pair[again[owner[shared]]], lengths)
    return ratio(np.ones(len(first)), 1 + distance)
