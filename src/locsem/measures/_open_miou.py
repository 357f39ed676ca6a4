"""Open mIoU (Zhou et al., arXiv 2311.03352): a confused pixel is right as far as the classes are alike."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import Ragged, Taxonomy
from locsem.measures._evaluation import Evaluation
from locsem.measures._measure import Figure, Measure
from locsem.measures._truth_classes import TruthClasses
from locsem.records import Floats, Ints, expand, find_in_rows, mean_of_known, ratio, totals

_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class OpenMeanIoU:
    """mIoU in which a confused pixel adds the classes' similarity to TP, and the rest to FN and FP."""

    score: float = math.nan
    reason: str | None = None


def check_similarity(similarity: Floats | None, classes: TruthClasses) -> None:
    count = len(classes) - (classes.added_background is not None)
    if similarity is not None and len(similarity) != count:
        raise InputError(
            f"similarity has {len(similarity)} rows, but the truth has {count} classes that are not "
            "ignored; give a row and a column for each, in the order of their ids"
        )


class OpenMeanIoUMeasure(Measure):
    name, title, value_type = "open_miou", "Open mIoU", OpenMeanIoU
    meaning = "mIoU in which a confused pixel is right as far as the two classes are alike in WordNet."
    figures = (Figure("score", "Open mIoU", "open_miou"),)
    class_titles = {"open_iou": "open IoU"}

    def compute(self) -> OpenMeanIoU:
        return OpenMeanIoU(mean_of_known(self._iou[self.run.averaged]))

    def class_columns(self) -> dict[str, Any]:
        return {"open_iou": self._iou}

    @cached_property
    def _iou(self) -> Floats:
        truth, predicted, pixels, count = self.run.confusion
        alike = (truth == predicted).astype(np.float64)
        confused = (truth != predicted) & (predicted != count)
        alike[confused] = similarity(self.run, truth[confused], predicted[confused])
        false = totals(predicted, pixels * (1 - alike), count + 1)[:-1]
        return ratio(totals(truth, pixels * alike, count), totals(truth, pixels, count) + false, math.nan)


def similarity(run: Evaluation, truth: Ints, predicted: Ints) -> Floats:
    if (given := run.settings.similarity) is not None:
        if (added := run.class_map.classes.added_background) is not None:
            given = np.insert(np.insert(given, added, 0, axis=0), added, 0, axis=1)
        return given[truth, predicted]
    return _path_similarity(truth, predicted, run.class_map.classes, run.dataset.vocabulary.taxonomy)


def _path_similarity(first: Ints, second: Ints, classes: TruthClasses, taxonomy: Taxonomy) -> Floats:
    """One over one plus the steps between two classes through their nearest shared ancestor."""
    concepts = Ragged.from_rows(classes.concepts)
    above, steps = taxonomy.ancestors(concepts.values, "is-a")
    distance = np.full(len(first), np.inf)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        pair, one = expand(concepts, first[start : start + _PAIRS_AT_ONCE])
        again, other = expand(concepts, second[start + pair])
        owner, mine = expand(above, one[again])
        shared, theirs = find_in_rows(above, other[owner], above.values[mine])
        lengths = (steps[mine] + steps[theirs])[shared].astype(np.float64)
        np.minimum.at(distance, start + pair[again[owner[shared]]], lengths)
    return ratio(np.ones(len(first)), 1 + distance)
