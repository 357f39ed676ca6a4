"""The paper's score matrices, and the curve of score against coverage."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import as_number
from locsem.measures._frequency import frequency_of
from locsem.measures._range import range_of
from locsem.measures._region_scores import RegionScores, join_predicted, label_amounts
from locsem.measures._weighting import Weighting
from locsem.records import Floats, ImageId, confidences, expand, image_order

_CURVE_POINTS = 20


@dataclass(frozen=True, eq=False)
class Matrix:
    """An array of `values`, with the names of its `rows` and `columns`."""

    rows: list[Any]
    columns: list[Any]
    values: np.ndarray


def word_matrix(weighting: Weighting, measure: str) -> Matrix:
    vocabulary, present = weighting.dataset.vocabulary, weighting.label_mass > 0
    kept = present[weighting.link_label]
    values = np.zeros((len(weighting.group_senses), present.sum()))
    columns = (np.cumsum(present) - 1)[weighting.link_label[kept]]
    values[weighting.links.values[kept], columns] = _link_scores(weighting, measure)[kept]
    labels = vocabulary.concept_names(weighting.labels.concepts[present].tolist())
    return Matrix([word.title for word in vocabulary.words[1:]], labels, values[weighting.word_group[1:]])


def region_matrix(weighting: Weighting, image_id: ImageId, measure: str) -> Matrix:
    dataset, scores = weighting.dataset, _link_scores(weighting, measure)
    position = bisect_left(dataset.image_ids, image_order(image_id), key=image_order)
    if dataset.image_ids[position : position + 1] != [image_id]:
        raise InputError(f"there is no image {image_id!r} in this result; choose from result.per_image")
    block = dataset.block(position, position + 1, pieces=weighting.settings.regions == "components")
    regions = weighting.regions(block)
    joined = join_predicted(weighting, block)[0]
    amounts = label_amounts(weighting, regions, joined)

    ids = list(chain.from_iterable(block.prediction.ids))
    members: dict[int, list[int]] = {}
    for region in np.unique(regions.cell_prediction).tolist():
        members.setdefault(int(joined[region]), []).append(ids[block.prediction.place[region]])
    row_of = np.zeros(len(joined), np.int64)
    row_of[list(members)] = np.arange(len(members))
    values = np.zeros((len(members), len(weighting.group_senses)))
    row, link = expand(weighting.links, amounts.label)
    rows = row_of[joined[amounts.region[row]]]
    np.add.at(values, (rows, weighting.links.values[link]), amounts.amount[row] * scores[link])
    words = [word.title for word in dataset.vocabulary.words[1:]]
    return Matrix([tuple(found) for found in members.values()], words, values[:, weighting.word_group[1:]])


def _link_scores(weighting: Weighting, measure: str) -> Floats:
    if measure not in ("frequency", "range"):
        raise InputError(f"measure is {measure!r}; give frequency or range")
    return weighting.frequency_scores if measure == "frequency" else weighting.range_scores


def curve(weighting: Weighting, thresholds: Iterable[float] | None) -> list[dict[str, float]]:
    if thresholds is not None and (isinstance(thresholds, str) or not isinstance(thresholds, Iterable)):
        raise InputError(f"thresholds is {thresholds!r:.80}; give a list of confidences, or leave it out")
    dataset = weighting.dataset
    known = np.concatenate([confidences(block.prediction, dataset.vocabulary) for block in dataset.blocks()])
    known = known[~np.isnan(known)]
    if not len(known):
        raise InputError(
            "no predicted region has a confidence; give confidence= or weights in a Segmentation"
        )
    if thresholds is None:
        thresholds = np.unique(known)
        if len(thresholds) > _CURVE_POINTS:
            shares = np.linspace(0, 1, _CURVE_POINTS, endpoint=False)
            thresholds = np.unique(np.quantile(known, shares, method="lower"))
    points = []
    for threshold in [as_number(value, "a threshold") for value in thresholds]:
        raised = Weighting(weighting.senses, threshold)
        earned = RegionScores(raised)
        frequency, range_ = frequency_of(earned), range_of(earned)
        points.append(
            {
                "threshold": threshold,
                "coverage": raised.coverage,
                "frequency": frequency.score,
                "range": range_.score,
                "range_share": range_.share,
            }
        )
    return points
