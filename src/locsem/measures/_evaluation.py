"""What several measures share, each part worked out when it is first needed."""

from functools import cached_property

from locsem.measures._class_map import ClassMap
from locsem.measures._confusion import Confusion, pooled_confusion
from locsem.measures._region_scores import RegionScores
from locsem.measures._senses import WordSenses
from locsem.measures._sums import SemanticSums
from locsem.measures._verdicts import verdicts_of
from locsem.measures._weighting import Weighting
from locsem.records import IGNORED, Dataset, Flags, Ints


class Evaluation:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.settings = dataset, dataset.setup.settings

    @cached_property
    def senses(self) -> WordSenses:
        return WordSenses(self.dataset)

    @cached_property
    def weighting(self) -> Weighting:
        return Weighting(self.senses)

    @cached_property
    def region_scores(self) -> RegionScores:
        return RegionScores(self.weighting)

    @cached_property
    def semantic_sums(self) -> SemanticSums:
        return SemanticSums(self.region_scores)

    @cached_property
    def pair_verdicts(self) -> Ints:
        return verdicts_of(self.senses, self.dataset.pairs.entry, self.dataset.pairs.word)

    @cached_property
    def class_map(self) -> ClassMap:
        return ClassMap(self.senses, self.settings)

    @cached_property
    def confusion(self) -> Confusion:
        return pooled_confusion(self.dataset, self.class_map)

    @cached_property
    def included(self) -> Flags:
        """The classes that `exclude` leaves."""
        return ~self.class_map.classes.chosen(self.settings.exclude, "exclude")

    @cached_property
    def averaged(self) -> Flags:
        """The classes in mIoU's mean."""
        return self.included & self.confusion.counts.present(self.settings.miou_over)

    @cached_property
    def why_no_classes(self) -> str | None:
        if self.dataset.why_no_map:
            return self.dataset.why_no_map
        if self.dataset.extras("negative"):
            return (
                "LVIS labels only some classes in each image, so a pixel without a mask may be of any class"
            )
        entries = self.dataset.pairs.entry
        if (entries == IGNORED).all():
            return "the truth ignores every pixel; check the classes and the ignored ids"
        return self.why_several_classes(entries)

    def why_several_classes(self, entries: Ints) -> str | None:
        for entry in entries[self.senses.labels.count[entries] > 1][:1]:
            labels = " | ".join(self.dataset.vocabulary.entries[entry].written)
            return f"a truth region has several labels ({labels}), and so no one class"
        return None

    @property
    def why_no_concepts(self) -> str | None:
        has_some = self.weighting.region_count.any()
        return None if has_some else "all of the truth is background, ignored or under `min_area`"
