"""The baseline that every table shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem.labelers._workshop import Workshop
from locsem.labelers.methods._base import Labeler
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.vision import Arrays


class Prior(Labeler):
    """Gives every region the words' frequencies in training, whatever its features."""

    def _learn(self, corpus: Corpus, workshop: Workshop) -> Arrays:
        return {}

    def _weigh(self, x: Singles) -> NDArray[Any]:
        return np.tile(self.state_["counts"], (len(x), 1))
