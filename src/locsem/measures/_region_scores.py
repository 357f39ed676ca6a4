"""The second pass over a data set: what each region's word earns, and what the best word would."""

import math
from typing import NamedTuple

import numpy as np

from locsem._ext import weighting as kernels
from locsem.lexicon import Ragged
from locsem.measures._regions import Regions
from locsem.measures._weighting import Weighting
from locsem.records import (
    Block,
    Flags,
    Floats,
    Ints,
    expand,
    group_pairs,
    ratio,
    starts_of,
    totals,
    weighted_words,
)


class LabelAmounts(NamedTuple):
    """What a word with a score of 1 for the label would earn in the predicted region."""

    region: Ints
    label: Ints
    amount: Floats

    def by(self, groups: Ints, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As the kernels take them: a row for each group of regions."""
        rows = groups[self.region]
        order = np.argsort(rows, kind="stable")
        return starts_of(rows, count), self.label[order], self.amount[order]


class Earned(NamedTuple):
    """A measure's total is the sum of `amount` times the link's score."""

    image: Ints
    link: Ints
    amount: Floats


def join_predicted(weighting: Weighting, block: Block) -> tuple[Ints, Ints]:
    """The joined region that each predicted region belongs to, and the image of each joined one."""
    side, settings = block.prediction, weighting.settings
    if settings.regions == "labels" and settings.combine == "heaviest":
        image, _, joined = group_pairs(side.image, weighting.word_group[side.number])
        return joined, image
    return np.arange(len(side.image)), side.image


def label_amounts(weighting: Weighting, regions: Regions, joined: Ints) -> LabelAmounts:
    truth, pixels = regions.cell_truth, regions.cell_pixels
    predicted = joined[regions.cell_prediction]
    pairs = group_pairs(truth, predicted)[2]
    purity = totals(pairs, pixels, 0)[pairs] / totals(predicted, pixels, 0)[predicted]
    amount = regions.mass[truth] * (pixels / regions.size[truth]) * purity
    labels, entry = weighting.labels, regions.entry[truth]
    cell, places = expand(labels.of_entry, entry)
    return LabelAmounts(
        regions.cell_prediction[cell],
        labels.of_entry.values[places],
        amount[cell] / labels.count[entry[cell]],
    )


class RegionScores:
    """With `only`, just those labels earn."""

    def __init__(self, weighting: Weighting, only: Flags | None = None) -> None:
        self.weighting, self.only = weighting, only
        dataset, mass = weighting.dataset, weighting.label_mass
        self.weight = 1.0 if only is None else math.fsum(mass[only]) / math.fsum(mass)
        self.best_frequency, self.best_range = np.zeros((2, len(dataset)))
        self.word_pixels, self.word_frequency, self.word_range = np.zeros((3, len(dataset.vocabulary.words)))
        parts = map(self._second_pass, weighting.blocks())
        self.terms = terms = Earned(*map(np.concatenate, zip(*parts, strict=True)))
        self.frequency = totals(
            terms.image, terms.amount * weighting.frequency_scores[terms.link], len(dataset)
        )
        self.range = totals(terms.image, terms.amount * weighting.range_scores[terms.link], len(dataset))
        self.link_amount = totals(terms.link, terms.amount, len(weighting.range_scores))

    def means(self, earned: Floats, best: Floats) -> tuple[float, float, float]:
        """The score, the best score and their ratio. Those of some labels are scaled up by their weight."""
        divisor = math.fsum(self.weighting.divisor) * self.weight
        score, most = (math.fsum(values) / (divisor or math.nan) for values in (earned, best))
        return score, most, score / most if most else 0.0

    def _second_pass(self, block: Block) -> Earned:
        weighting, side, words = self.weighting, block.prediction, len(self.word_pixels)
        regions = weighting.regions(block)
        joined, joined_image = join_predicted(weighting, block)
        amounts = label_amounts(weighting, regions, joined)
        if self.only is not None:
            amounts = amounts._replace(amount=amounts.amount * self.only[amounts.label])

        rows = amounts.by(joined, len(joined_image))
        for best, scores in (
            (self.best_frequency, weighting.frequency_scores),
            (self.best_range, weighting.range_scores),
        ):
            found = kernels.best_scores(*rows, *weighting.links, scores, len(weighting.group_senses))
            best[block.first : block.first + block.images] = totals(joined_image, found, block.images)

        count = len(side.number)
        if weighting.settings.combine == "expected":
            said, shares = weighted_words(side, weighting.dataset.vocabulary)
        else:
            said, shares = Ragged(np.arange(count + 1), side.number.astype(np.int32)), np.ones(count)
        area = totals(regions.cell_prediction, regions.cell_pixels, count)
        self.word_pixels += totals(said.values, shares * area[said.owners()], words)
        rows = amounts.by(np.arange(count), count)
        meant = Ragged(said.starts, weighting.word_group[said.values].astype(np.int32))
        region, link, amount = kernels.earned_amounts(
            *rows, *weighting.links, *meant, shares, len(weighting.group_senses)
        )
        self._credit_words(said, shares, region, link, amount)
        images, links, groups = group_pairs(block.first + side.image[region], link)
        return Earned(images.astype(np.int32), links.astype(np.int32), totals(groups, amount, len(images)))

    def _credit_words(self, said: Ragged, shares: Floats, region: Ints, link: Ints, amount: Floats) -> None:
        """What a group earned in a region goes to its words there, by their shares."""
        weighting, count = self.weighting, len(said.values)
        of_said: Ints = np.arange(count)
        of_earned = region
        if weighting.settings.combine == "expected":
            groups = np.concatenate([weighting.word_group[said.values], weighting.links.values[link]])
            of_said, of_earned = np.split(
                group_pairs(np.concatenate([said.owners(), region]), groups)[2], [count]
            )
            shares = ratio(shares, totals(of_said, shares, 0)[of_said])
        for credit, scores in (
            (self.word_frequency, weighting.frequency_scores),
            (self.word_range, weighting.range_scores),
        ):
            earned = totals(of_earned, amount * scores[link], count)
            credit += totals(said.values, earned[of_said] * shares, len(credit))
