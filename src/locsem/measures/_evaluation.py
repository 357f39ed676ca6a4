"""The measures that no region option changes, each worked out when it is first needed."""

import math
from functools import cached_property

import numpy as np

from locsem.records._arrays import Flags, Floats, Ints, mean_of_known, totals
from locsem.records._vocabulary import IGNORED
from locsem.measures._class_map import ClassMap
from locsem.measures._miou import (
    Confusion,
    MeanIoU,
    chosen_classes,
    image_figures,
    mean_iou,
    pooled_confusion,
)
from locsem.measures._senses import Meanings
from locsem.measures._open_miou import OpenMeanIoU, open_iou
from locsem.measures._pq import Matches, PanopticQuality, has_instances, panoptic_quality, pooled_matches
from locsem.measures._breakdown import Row, rows_of
from locsem.records._settings import Reference
from locsem.measures._verdicts import UNLABELLED, VERDICTS, verdicts_of


class Usual:
    def __init__(self, meanings: Meanings) -> None:
        self.meanings, self.dataset, self.settings = (
            meanings,
            meanings.dataset,
            meanings.dataset.setup.settings,
        )

    @cached_property
    def included(self) -> Flags:
        """The classes that means are taken over."""
        return ~chosen_classes(self.class_map.classes, self.settings, "exclude")

    @cached_property
    def has_instances(self) -> bool:
        return has_instances(self.dataset)

    @cached_property
    def class_map(self) -> ClassMap:
        return ClassMap(self.meanings, self.settings)

    @cached_property
    def reason(self) -> str | None:
        """Why there is no mIoU or PQ."""
        entries = self.dataset.pairs.entry
        if (entries == IGNORED).all():
            return "the truth ignores every pixel; check the classes and the ignored ids"
        several = entries[self.meanings.labels.count[entries] > 1]
        if not len(several):
            return None
        labels = " | ".join(self.dataset.catalogue.entries[several[0]].written)
        return f"a truth region has several labels ({labels}), and so no one class"

    @cached_property
    def pair_verdicts(self) -> Ints:
        return verdicts_of(self.meanings, self.dataset.pairs.entry, self.dataset.pairs.word)

    @cached_property
    def confusion(self) -> Confusion:
        return pooled_confusion(self.dataset, self.class_map)

    @cached_property
    def matches(self) -> Matches:
        return pooled_matches(self.dataset, self.class_map)

    @cached_property
    def open_iou(self) -> Floats:
        wordnet = self.dataset.setup.wordnet
        return open_iou(self.confusion, self.class_map.classes, wordnet, self.settings.similarity)

    def void(self) -> float:
        pairs = self.dataset.pairs
        return float(pairs.pixels[pairs.entry == IGNORED].sum() / pairs.pixels.sum())

    def verdicts(self) -> dict[str, float]:
        pixels = totals(self.pair_verdicts, self.dataset.pairs.pixels, UNLABELLED + 1)[:UNLABELLED]
        return dict(zip(VERDICTS, (pixels / (pixels.sum() or 1)).tolist(), strict=True))

    def miou(self) -> MeanIoU:
        if self.reason:
            return MeanIoU(reason=self.reason)
        unseen = chosen_classes(self.class_map.classes, self.settings, "unseen")
        return mean_iou(self.confusion.counts(), self.included, unseen, self.settings.miou_over)

    def open_miou(self) -> OpenMeanIoU:
        if self.reason:
            return OpenMeanIoU(reason=self.reason)
        return OpenMeanIoU(
            mean_of_known(
                self.open_iou[self.confusion.counts().averaged(self.settings.miou_over) & self.included]
            )
        )

    def pq(self) -> PanopticQuality:
        if self.reason:
            return PanopticQuality(reason=self.reason)
        return panoptic_quality(self.matches, self.included, self.class_map.classes.things)

    def by_class(self) -> dict[Reference, Row]:
        if self.reason:
            return {}
        classes, counts, matches = self.class_map.classes, self.confusion.counts(), self.matches
        catalogue = self.dataset.catalogue
        return rows_of(
            classes.keys,
            name=classes.names,
            concept=[" | ".join(catalogue.concept_names(concepts)) or None for concepts in classes.concepts],
            thing=[None] * len(classes) if classes.things is None else classes.things,
            pixels=counts.truth.astype(np.int64),
            predicted_pixels=counts.predicted.astype(np.int64),
            iou=counts.iou,
            accuracy=counts.accuracy,
            open_iou=self.open_iou,
            pq=matches.pq,
            sq=matches.sq,
            rq=matches.rq,
            tp=matches.matched.astype(np.int64),
            fp=matches.false.astype(np.int64),
            fn=matches.missed.astype(np.int64),
        )

    def by_image(self) -> dict[str, Floats]:
        if self.reason:
            return dict.fromkeys(("miou", "pixel_accuracy"), np.full(len(self.dataset), math.nan))
        miou, accuracy = image_figures(self.dataset, self.class_map, self.included, self.settings.miou_over)
        return {"miou": miou, "pixel_accuracy": accuracy}

    def mapped_words(self) -> list[Row]:
        class_map = self.class_map
        keys, names = [*class_map.classes.keys, None], [*class_map.classes.names, None]
        words = zip(self.dataset.catalogue.words, class_map.of_word.tolist(), class_map.reasons, strict=True)
        return [
            {"word": word.title, "class": keys[c], "name": names[c], "by": why} for word, c, why in words
        ][1:]

    def confused(self) -> list[Row]:
        if self.reason:
            return []
        keys = [*self.class_map.classes.keys, None]
        cells = zip(*(column.astype(np.int64).tolist() for column in self.confusion[:3]), strict=True)
        return [{"class": keys[a], "predicted_class": keys[b], "pixels": pixels} for a, b, pixels in cells]
