"""What a labeler said of the scored photos, from which a report draws their maps again."""

from typing import Any

from numpy.typing import NDArray

from locsem.jobs import Found, Source, ids_of
from locsem.labelers._album import Shot, full_size_regions
from locsem.vision import Described


class Labeling:
    """The maps of regions are shared between methods, so each adds only a word for each region."""

    def __init__(self, source: Source, truth: dict[str, Found], *, keeps_regions: bool) -> None:
        self._source, self._truth, self._keeps_regions = source, truth, keeps_regions
        self.said: dict[str, tuple[Shot, Described, NDArray[Any]]] = {}  # last, each region's word

    def __call__(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """The ids of the truth and of the prediction, as they were scored."""
        truth = ids_of(self._source.item(self._truth[name]).read())
        shot, described, word_of = self.said[name]
        regions = full_size_regions(shot, described)
        return truth, regions if self._keeps_regions else word_of[regions]
