"""The first pass over a data set: concept mass, and from it each word's senses and scores."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from locsem._ext import weighting
from locsem.lexicon import Ragged
from locsem.measures._regions import Regions, weigh_regions
from locsem.measures._senses import Concepts, WordSenses
from locsem.measures._truth_labels import TruthLabels
from locsem.records import Block, Floats, Ints, confidences, expand, starts_of, totals


class LabelMass(NamedTuple):
    """The mass that images give to labels. A pair may occur more than once."""

    image: Ints
    label: Ints
    mass: Floats


class Weighting:
    """Regions less confident than `threshold` abstain.

    Words of one meaning are a group, which keeps the cost of many phrases low. A link joins a label to a
    group that earns something for it: `links` has a row of groups for each label.
    """

    def __init__(self, senses: WordSenses, threshold: float | None = None) -> None:
        self.senses, self._threshold = senses, threshold
        self.dataset = dataset = senses.dataset
        self.settings = settings = dataset.setup.settings
        vocabulary = dataset.vocabulary
        self.labels = labels = (
            senses.labels if settings.relations == "is-a" else TruthLabels(vocabulary, "all")
        )
        self.region_count, self.labelled_pixels, self.covered_pixels = np.zeros((3, len(dataset)))
        self.terms = LabelMass(*map(np.concatenate, zip(*map(self._first_pass, self.blocks()), strict=True)))
        # What each image adds to the divisor of the scores.
        self.divisor = self.region_count if settings.weigh == "regions" else np.minimum(self.region_count, 1)
        self.label_mass = totals(self.terms.label, self.terms.mass, len(labels.concepts))
        self.mass = weighting.concept_mass(*labels.ancestors, self.label_mass, vocabulary.concept_count)

        stated, self.word_senses = labels.word_senses(vocabulary, self.label_mass > 0)
        credited = set(
            labels.concepts[self.label_mass > 0].tolist() if settings.specific == "credited" else ()
        )
        self.labels_above = vocabulary.each_word(
            lambda word: () if self.word_senses[word] else senses.nearest_above(word, credited)
        )
        self.word_group = self._word_groups(stated)
        firsts = np.unique(self.word_group, return_index=True)[1].tolist()
        self.group_senses = [self.word_senses[word] for word in firsts]
        self.group_above = [self.labels_above[word] for word in firsts]
        self.links, self.range_scores = self._link()
        self.link_label = self.links.owners()
        self.frequency_scores = self.range_scores * self.mass[labels.concepts[self.link_label]]

    @property
    def coverage(self) -> float:
        return math.fsum(self.covered_pixels) / (math.fsum(self.labelled_pixels) or math.nan)

    def blocks(self) -> Iterator[Block]:
        return self.dataset.blocks(pieces=self.settings.regions == "components")

    def regions(self, block: Block) -> Regions:
        doubtful = None
        if self._threshold is not None:
            doubtful = confidences(block.prediction, self.dataset.vocabulary) < self._threshold
        return weigh_regions(block, self.labels, self.settings, doubtful)

    def _first_pass(self, block: Block) -> LabelMass:
        regions = self.regions(block)
        counts = self.labels.count[regions.entry]
        labelled, images = counts > 0, slice(block.first, block.first + block.images)
        self.region_count[images] = totals(regions.image, labelled, block.images)
        self.labelled_pixels[images] = totals(regions.image, regions.size * labelled, block.images)
        self.covered_pixels[images] = totals(regions.image, regions.covered * labelled, block.images)
        region, places = expand(self.labels.of_entry, regions.entry)
        image = (block.first + regions.image[region]).astype(np.int32)
        return LabelMass(image, self.labels.of_entry.values[places], regions.mass[region] / counts[region])

    def _word_groups(self, stated: list[Concepts | None]) -> Ints:
        """A number that is the same for words whose regions are joined."""
        numbers: dict[Hashable, int] = {}
        words = zip(self.dataset.vocabulary.words, self.word_senses, self.labels_above, stated, strict=True)
        keys = (
            senses
            or (above and ("above", above))
            or concepts
            or (word.label.word if word.reading.is_phrase else word.called)
            for word, senses, above, concepts in words
        )
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

    def _link(self) -> tuple[Ragged, Floats]:
        """The links, and their range scores."""
        labels, senses = self.labels, Ragged.from_rows(self.group_senses)
        starts, words, scores = weighting.word_scores(*labels.ancestors, *senses, self.mass)
        # A more specific word earns on the labels just above it, and not on others below those.
        above = Ragged.from_rows(self.group_above)
        rarity, owners = 1 / self.mass[above.values], above.owners()
        scores = np.concatenate([scores, rarity * rarity / totals(owners, rarity, 0)[owners]])
        rows = np.concatenate(
            [Ragged(starts, words).owners(), np.searchsorted(labels.concepts, above.values)]
        )
        order = np.argsort(rows, kind="stable")
        words = np.concatenate([words, owners], dtype=np.int32)
        return Ragged(starts_of(rows, len(labels.concepts)), words[order]), scores[order]
