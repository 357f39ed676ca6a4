"""Frequency and range: by concept and by word, and on some concepts alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import Kind, label_text, spelling_of
from locsem.measures._frequency import Frequency, frequency_of
from locsem.measures._range import Range, range_of
from locsem.measures._region_scores import RegionScores
from locsem.measures._weighting import Weighting
from locsem.records import ABSTAINED, Flags, ratio, totals

Row = dict[str, Any]


@dataclass(frozen=True)
class Subset:
    """Frequency and range on some `concepts`, which have the share `weight` of all mass."""

    frequency: Frequency
    range: Range
    weight: float
    concepts: list[str]


def rows_of(keys: Iterable[Any], *parts: Mapping[str, Any]) -> dict[Any, Row]:
    columns = {name: column for part in parts for name, column in part.items()}
    values = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    return {key: dict(zip(columns, row, strict=True)) for key, *row in zip(keys, *values, strict=True)}


def by_concept(earned: RegionScores) -> dict[str, Row]:
    weighting = earned.weighting
    mass, count = weighting.label_mass, len(weighting.label_mass)
    frequency, range_ = (
        totals(weighting.link_label, earned.link_amount * scores, count)
        for scores in (weighting.frequency_scores, weighting.range_scores)
    )
    regions = np.bincount(weighting.terms.label, minlength=count)
    present = regions > 0
    return rows_of(
        weighting.dataset.vocabulary.concept_names(weighting.labels.concepts[present].tolist()),
        {
            "regions": regions[present],
            "weight": mass[present] / weighting.divisor.sum(),
            "frequency": ratio(frequency, mass)[present],
            "concepts": range_[present],
        },
    )


def by_word(earned: RegionScores) -> dict[str, Row]:
    weighting, vocabulary = earned.weighting, earned.weighting.dataset.vocabulary
    divisor = weighting.divisor.sum() or 1
    frequency, range_ = earned.word_frequency / divisor, earned.word_range / divisor
    names = list(map(vocabulary.concept_names, weighting.group_senses))
    rows: dict[str, Row] = {}
    columns = (earned.word_pixels, frequency, range_, weighting.word_group)
    figures = zip(vocabulary.words, *(column.tolist() for column in columns), strict=True)
    for word, pixels, by_frequency, by_range, group in islice(figures, ABSTAINED + 1, None):
        row = rows.setdefault(word.title, {"pixels": 0, "frequency": 0, "range": 0, "senses": []})
        row["pixels"] += pixels
        row["frequency"] += by_frequency
        row["range"] += by_range
        row["senses"] += [name for name in names[group] if name not in row["senses"]]
    return rows


def score_subset(weighting: Weighting, written: Iterable[Any], descendants: bool) -> Subset:
    chosen = np.zeros(len(weighting.label_mass), bool)
    for label in written:
        chosen |= _labels_meant(weighting, label, descendants)
    chosen &= weighting.label_mass > 0
    if not chosen.any():
        raise InputError("no concept of the subset has weight in the truth; choose from result.per_concept")
    earned = RegionScores(weighting, chosen)
    names = weighting.dataset.vocabulary.concept_names(weighting.labels.concepts[chosen].tolist())
    return Subset(frequency_of(earned), range_of(earned), earned.weight, names)


def _labels_meant(weighting: Weighting, written: Any, descendants: bool) -> Flags:
    """A word without a sense takes those of its senses that are truth labels, else those above any."""
    vocabulary, labels = weighting.dataset.vocabulary, weighting.labels
    text = label_text(written, vocabulary.wordnet)
    if entries := vocabulary.named.get(spelling_of(text)):
        concepts = [concept for entry in entries for concept in labels.concepts_of[entry]]
    elif (concept := vocabulary.spelled(text)) is not None and concept >= len(vocabulary.wordnet):
        concepts = [concept]
    else:
        reading = vocabulary.read(text)
        meant = vocabulary.concepts_called(text)
        if reading.label.kind is Kind.WORD and not reading.is_phrase and reading.bare not in vocabulary.named:
            meant = reading.label.candidates
        concepts = [c for c in meant if c in labels.concepts] or list(meant)
    exact = np.isin(labels.concepts, concepts)
    below = totals(labels.ancestors.owners(), np.isin(labels.ancestors.values, concepts), len(exact)) > 0
    if not (below if descendants else exact).any():
        fix = "pass descendants=True for those below it" if below.any() else "choose from result.per_concept"
        raise InputError(f"{text!r} is no concept of the truth; {fix}")
    return below if descendants else exact
