"""Frequency and range: for the data set, and by concept, word and image."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem.lexicon._entries import label_text
from locsem.lexicon._labels import Kind, parse_label, spelling_of
from locsem.records._arrays import Flags, Floats, ratio, totals
from locsem.records._vocabulary import ABSTAINED
from locsem.measures._region_scores import Earnings
from locsem.records._record import ImageId
from locsem.measures._weighting import Weighting

Row = dict[str, Any]


@dataclass(frozen=True)
class Frequency:
    score: float
    best: float
    relative: float


@dataclass(frozen=True)
class Range:
    score: float
    best: float
    relative: float
    concepts: float
    possible: float
    share: float


@dataclass(frozen=True)
class Subset:
    frequency: Frequency
    range: Range
    weight: float  # the subset's share of all mass
    concepts: list[str]


def summed(earnings: Earnings, share: float = 1.0) -> tuple[Frequency, Range]:
    weighting = earnings.weighting
    divisor = math.fsum(weighting.divisor) * share
    if not divisor:
        return Frequency(*[math.nan] * 3), Range(*[math.nan] * 6)
    concepts = math.fsum(earnings.range)
    worth = ratio(weighting.label_mass, weighting.mass[weighting.labels.concepts])
    possible = math.fsum(worth if earnings.only is None else worth[earnings.only])

    def figures(earned: Floats, best: Floats) -> tuple[float, float, float]:
        score, most = math.fsum(earned) / divisor, math.fsum(best) / divisor
        return score, most, score / most if most else 0.0

    return (
        Frequency(*figures(earnings.frequency, earnings.best_frequency)),
        Range(*figures(earnings.range, earnings.best_range), concepts, possible, concepts / (possible or 1)),
    )


def coverage(weighting: Weighting) -> float:
    return math.fsum(weighting.covered_pixels) / (math.fsum(weighting.labelled_pixels) or math.nan)


def rows_of(keys: Iterable[Any], **columns: Any) -> dict[Any, Row]:
    values = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    return {key: dict(zip(columns, row, strict=True)) for key, *row in zip(keys, *values, strict=True)}


def by_concept(earnings: Earnings) -> dict[str, Row]:
    weighting = earnings.weighting
    mass, count = weighting.label_mass, len(weighting.label_mass)
    frequency, range_ = (
        totals(weighting.link_label, earnings.link_amount * scores, count)
        for scores in (weighting.frequency_scores, weighting.range_scores)
    )
    regions = np.bincount(weighting.terms.label, minlength=count)
    present = regions > 0
    return rows_of(
        weighting.dataset.catalogue.concept_names(weighting.labels.concepts[present].tolist()),
        regions=regions[present],
        weight=mass[present] / weighting.divisor.sum(),
        frequency=ratio(frequency, mass)[present],
        concepts=range_[present],
    )


def by_word(earnings: Earnings) -> dict[str, Row]:
    weighting, catalogue = earnings.weighting, earnings.weighting.dataset.catalogue
    frequency, range_ = (
        totals(weighting.links.values, earnings.link_amount * scores, len(catalogue.words))
        / (weighting.divisor.sum() or 1)
        for scores in (weighting.frequency_scores, weighting.range_scores)
    )
    concepts = sorted(set().union(*weighting.word_senses))
    names = dict(zip(concepts, catalogue.concept_names(concepts), strict=True))
    rows: dict[str, Row] = {}
    figures = zip(earnings.word_pixels.tolist(), frequency.tolist(), range_.tolist(), strict=True)
    for number, values in enumerate(figures):
        if number == ABSTAINED:
            continue
        row = rows.setdefault(
            catalogue.words[number].title, {"pixels": 0, "frequency": 0, "range": 0, "senses": []}
        )
        for column, value in zip(("pixels", "frequency", "range"), values, strict=True):
            row[column] += value
        row["senses"] += (names[c] for c in weighting.word_senses[number] if names[c] not in row["senses"])
    return rows


def by_image(earnings: Earnings, **more: Floats) -> dict[ImageId, Row]:
    """An image that is left out has NaN."""
    weighting = earnings.weighting
    return rows_of(
        weighting.dataset.image_ids,
        frequency=ratio(earnings.frequency, weighting.divisor, math.nan),
        best_frequency=ratio(earnings.best_frequency, weighting.divisor, math.nan),
        range=ratio(earnings.range, weighting.divisor, math.nan),
        best_range=ratio(earnings.best_range, weighting.divisor, math.nan),
        coverage=ratio(weighting.covered_pixels, weighting.labelled_pixels, math.nan),
        regions=weighting.region_count.astype(np.int64),
        **more,
    )


def score_subset(weighting: Weighting, written: Iterable[Any], descendants: bool) -> Subset:
    chosen = np.zeros(len(weighting.label_mass), bool)
    for label in written:
        chosen |= _labels_meant(weighting, label, descendants)
    chosen &= weighting.label_mass > 0
    if not chosen.any():
        raise InputError("no concept of the subset has weight in the truth; choose from result.per_concept")
    share = math.fsum(weighting.label_mass[chosen]) / math.fsum(weighting.label_mass)
    names = weighting.dataset.catalogue.concept_names(weighting.labels.concepts[chosen].tolist())
    return Subset(*summed(Earnings(weighting, chosen), share), share, names)


def _labels_meant(weighting: Weighting, written: Any, descendants: bool) -> Flags:
    """A word without a sense takes those of its senses that are truth labels, else those above any."""
    catalogue, labels = weighting.dataset.catalogue, weighting.labels
    text = label_text(written, catalogue.wordnet)
    if entries := catalogue.named.get(spelling_of(text)):
        concepts = [concept for entry in entries for concept in labels.concepts_of[entry]]
    elif (label := parse_label(text, catalogue.wordnet)).kind is Kind.OUTSIDE:
        concepts = [c for c in [catalogue.outside_concept(label.spelling)] if c is not None]
    else:
        concepts = [c for c in label.candidates if c in labels.concepts] or list(label.candidates)
    exact = np.isin(labels.concepts, concepts)
    below = totals(labels.ancestors.owners(), np.isin(labels.ancestors.values, concepts), len(exact)) > 0
    if not (below if descendants else exact).any():
        fix = "pass descendants=True for those below it" if below.any() else "choose from result.per_concept"
        raise InputError(f"{text!r} is no concept of the truth; {fix}")
    return below if descendants else exact
