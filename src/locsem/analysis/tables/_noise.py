"""The intervals of a table's cells, and whether a lead is more than chance."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

import numpy as np

from locsem.analysis._bootstrap import Draws, draw_scores
from locsem.analysis._intervals import BootstrapOptions, Interval, make_interval
from locsem.measures import Figure, Measure


class Noise:
    """Each method takes a measure for each of a model's runs on one benchmark."""

    def __init__(self, options: BootstrapOptions) -> None:
        self._options = options
        self._drawn: dict[Measure, dict[str, Draws]] = {}

    def interval(self, runs: Sequence[Measure], figure: Figure) -> Interval:
        score = fmean(run.number(figure) for run in runs)
        return make_interval(runs[0], figure, score, self._draws(runs, figure), self._options.level)

    def lead(self, best: Sequence[Measure], second: Sequence[Measure], figure: Figure) -> Interval:
        """The paired interval of `compare`, or that of the runs' own spread where this reaches lower."""
        from scipy.special import stdtrit

        scores = [[run.number(figure) for run in runs] for runs in (best, second)]
        lead, level = fmean(scores[0]) - fmean(scores[1]), self._options.level
        drawn = self._draws(best, figure).minus(self._draws(second, figure))
        paired = make_interval(best[0], figure, lead, drawn, level, signed=True)
        if not (several := [values for values in scores if len(values) > 1]):
            return paired
        error = math.sqrt(sum(variance(values) / len(values) for values in several))
        reach = float(stdtrit(min(map(len, several)) - 1, (1 + level) / 2)) * error
        return Interval(lead, min(paired.low, lead - reach), max(paired.high, lead + reach), paired.warning)

    def _draws(self, runs: Sequence[Measure], figure: Figure) -> Draws:
        for run in runs:
            if run not in self._drawn:
                self._drawn[run] = draw_scores([run], self._options.draws, self._options.seed)
        drawn = [self._drawn[run][str(figure.key)] for run in runs]
        return drawn[0]._replace(scores=np.mean([one.scores for one in drawn], axis=0))
