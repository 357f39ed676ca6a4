"""Average precision and recall of masks or boxes, as COCO and LVIS define them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from locsem.measures._matching import Limits, Ranking, RunObjects, agnostic_ranking, ranking_by_class
from locsem.measures._measure import Figure, Measure
from locsem.records import IGNORED, Flags, Floats, Ints, mean_of_known

_COCO_DETECTIONS, _LVIS_DETECTIONS, _FIXED_DETECTIONS = 100, 300, 10_000
_RANGES = ("small", "medium", "large")
_FREQUENCIES = ("rare", "common", "frequent")
_AT_50, _AT_75 = 0, 5  # among the thresholds


@dataclass(frozen=True)
class AveragePrecision:
    """AP as `score`: the mean over `classes` classes, ten thresholds of IoU and 101 recalls.

    `ar` is the recall with all the predictions that count, and `ar1` to `ar300` with so many. `agnostic`
    is AP with all classes as one. `no_class` is the share of the predictions whose label has no class.
    `iou_type` is "segm" for masks and "bbox" for boxes.
    """

    score: float = math.nan
    ap50: float = math.nan
    ap75: float = math.nan
    small: float = math.nan
    medium: float = math.nan
    large: float = math.nan
    rare: float = math.nan
    common: float = math.nan
    frequent: float = math.nan
    seen: float = math.nan
    unseen: float = math.nan
    harmonic: float = math.nan
    agnostic: float = math.nan
    ar: float = math.nan
    ar1: float = math.nan
    ar10: float = math.nan
    ar100: float = math.nan
    ar300: float = math.nan
    ar_small: float = math.nan
    ar_medium: float = math.nan
    ar_large: float = math.nan
    no_class: float = math.nan
    classes: int = 0
    iou_type: str | None = None
    reason: str | None = None


class AveragePrecisionMeasure(Measure):
    name, title, value_type, needs_map = "ap", "AP", AveragePrecision, False
    meaning = "Average precision: how well the most confident masks or boxes find the objects of each class."
    needs = {"found_scores": "it needs overlapping masks or boxes on both sides, as Instances or COCO files"}
    figures = (
        Figure("score", "AP", "ap", has_interval=True),
        Figure("ap50", "AP50", "ap50", has_interval=True),
        Figure("ap75", "AP75", "ap75", has_interval=True),
        *(Figure(part, part, f"ap_{part}") for part in _RANGES),
        *(Figure(part, part, f"ap_{part}") for part in _FREQUENCIES),
        *(Figure(part, part, f"ap_{part}", option="unseen") for part in ("seen", "unseen", "harmonic")),
        Figure("agnostic", "class-agnostic", "ap_agnostic"),
        *(Figure(f"ar{most}", f"AR{most}", f"ar{most}") for most in (1, 10, 100, 300)),
        *(Figure(f"ar_{part}", f"AR {part}", f"ar_{part}") for part in _RANGES),
    )
    class_titles = {"ap": "AP", "ap50": "AP50"}

    @cached_property
    def lacking(self) -> str | None:
        dataset = self.run.dataset
        are_objects = dataset.has_extra("true_labels") and (
            dataset.has_extra("masks_kept") or dataset.why_no_map
        )
        if are_objects and self.run.settings.wants("ap") and not dataset.has_extra("found_scores"):
            return "the run was made without it; score the masks again without `measures`"
        return super().lacking

    def why_not(self) -> str | None:
        if self._has("of_masks") and self._has("of_boxes"):
            return 'some images have masks and others only boxes; give masks for all, or `iou_type="bbox"`'
        if several := self.run.why_several_classes(self._objects.truth.number):
            return several
        return None if self._ranking.overall.counted.any() else "the truth has no object that counts"

    def compute(self) -> AveragePrecision:
        ranking, objects, limits = self._ranking, self._objects, self._limits
        figures: dict[str, Any] = {"ar": self._mean(ranking.recall(ranking.overall))}
        for name in _RANGES:
            marks = ranking.marks(name)
            figures[name] = self._mean(ranking.averages(marks).mean(axis=1))
            figures[f"ar_{name}"] = self._mean(ranking.recall(marks))
        for most in (1, 10, 100, 300):
            if most <= (limits.of_image_and_class or 0) or most == limits.of_image:
                figures[f"ar{most}"] = self._mean(ranking.recall(ranking.overall, most))
        by_threshold = self._by_threshold
        by_class = by_threshold.mean(axis=1)
        figures |= {name: self._mean(by_class, chosen) for name, chosen in self._groups()}
        if self.run.settings.unseen:
            seen, unseen = figures["seen"], figures["unseen"]
            figures["harmonic"] = 2 * seen * unseen / (seen + unseen) if seen + unseen else 0.0
        agnostic = agnostic_ranking(objects, self._most)
        unmapped = (self.run.class_map.of_word == len(by_class))[objects.found.number]
        return AveragePrecision(
            self._mean(by_class),
            self._mean(by_threshold[:, _AT_50]),
            self._mean(by_threshold[:, _AT_75]),
            agnostic=float(agnostic.averages(agnostic.overall).mean()),
            no_class=float(unmapped.mean()) if len(unmapped) else 0.0,
            classes=int(np.count_nonzero(~np.isnan(by_class) & self.run.included)),
            iou_type="bbox" if self._has("of_boxes") else "segm",
            **figures,
        )

    def rule(self) -> str:
        value, limits = self.value, self._limits
        parts = [f"of {'boxes' if value.iou_type == 'bbox' else 'masks'}"]
        parts += [f"over {value.classes} class{'es' * (value.classes != 1)}"]
        parts += ["by LVIS's rules"] * bool(self._objects.is_federated.any())
        parts += [f"with the {_FIXED_DETECTIONS:,} best of each"] * bool(limits.of_class)
        return " ".join(parts)

    def notes(self) -> Iterator[str]:
        limits, truth, counted = self._limits, self._objects.truth, self._ranking.overall.counted
        if most := limits.of_image or limits.of_image_and_class:
            groups = truth.image[counted].astype(np.int64) << 32
            if limits.of_image_and_class:
                groups |= self.run.class_map.classes.of_entry[truth.number[counted]]
            if (largest := np.unique(groups, return_counts=True)[1].max()) > most:
                within = "of a class in an image" if limits.of_image_and_class else "of an image"
                yield (
                    f"AP takes the {most} best predictions {within}, and the truth has up to {largest} "
                    "objects there. `max_detections` raises the limit."
                )
        if self._has("no_scores"):
            yield "Predictions have no 'score', so AP takes them as equally sure, in their order."
        if ignored := np.count_nonzero(truth.number == IGNORED):
            yield (
                f"{ignored:,} true objects take no part in AP, as their class is ignored, "
                'or has a name such as "unknown" or "void".'
            )
        if share := self.value.no_class:
            yield f"{share:.1%} of the predictions have a label with no class, and take no part in AP."

    def class_columns(self) -> dict[str, Any]:
        ranking, by_threshold = self._ranking, self._by_threshold
        return {
            "objects": ranking.truths(ranking.overall),
            "ap": by_threshold.mean(axis=1),
            "ap50": by_threshold[:, _AT_50],
            "ap75": by_threshold[:, _AT_75],
            "ar": ranking.recall(ranking.overall),
        }

    def sums(self) -> "_Draws":
        return _Draws(self._ranking, self.run.included)

    @cached_property
    def curves(self) -> Floats:
        """Precision by class, threshold and recall. NaN for a class with no truth."""
        return self._ranking.curves()

    @cached_property
    def _by_threshold(self) -> Floats:
        return self._ranking.averages(self._ranking.overall)

    @cached_property
    def _objects(self) -> RunObjects:
        return RunObjects(self.run.dataset)

    @cached_property
    def _ranking(self) -> Ranking:
        class_map = self.run.class_map
        classes = class_map.classes
        return ranking_by_class(
            self._objects, classes.of_entry, class_map.of_word, len(classes), self._limits
        )

    @property
    def _most(self) -> int:
        usual = _LVIS_DETECTIONS if self._objects.is_federated.any() else _COCO_DETECTIONS
        return self.run.settings.max_detections or usual

    @property
    def _limits(self) -> Limits:
        settings = self.run.settings
        most = settings.max_detections if settings.fixed_ap else self._most
        of_class = _FIXED_DETECTIONS if settings.fixed_ap else None
        return (
            Limits(None, most, of_class) if self._objects.is_federated.any() else Limits(most, None, of_class)
        )

    def _groups(self) -> Iterator[tuple[str, Flags]]:
        classes = self.run.class_map.classes
        if self._has("true_frequencies"):
            objects, frequencies = self._objects, np.zeros(len(classes) + 1, np.int64)
            np.maximum.at(frequencies, classes.of_entry[objects.truth.number], objects.frequencies())
            yield from ((name, frequencies[:-1] == rank) for rank, name in enumerate(_FREQUENCIES, 1))
        if self.run.settings.unseen:
            is_unseen = classes.chosen(self.run.settings.unseen, "unseen")
            yield from (("seen", ~is_unseen), ("unseen", is_unseen))

    def _mean(self, by_class: Floats, chosen: Flags | bool = True) -> float:
        return mean_of_known(by_class[self.run.included & chosen])

    def _has(self, name: str) -> bool:
        return name in self.run.dataset.extra_names


class _Draws:
    """AP is no sum over images, so each draw pools its own. A draw weighs all of its images alike."""

    rows = 1

    def __init__(self, ranking: Ranking, included: Flags) -> None:
        self._ranking, self._included = ranking, included

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        scores = np.array([self._scores(chosen) for chosen in np.ascontiguousarray(weights.T > 0)])
        return {"ap": scores.mean(axis=1), "ap50": scores[:, _AT_50], "ap75": scores[:, _AT_75]}

    def class_images(self) -> dict[str, Ints]:
        images = self._ranking.class_images()[self._included]
        return dict.fromkeys(("ap", "ap50", "ap75"), images[images > 0])

    def _scores(self, chosen: Flags) -> Floats:
        by_class = self._ranking.averages(self._ranking.overall, chosen)[self._included]
        known = by_class[~np.isnan(by_class[:, 0])]
        return known.mean(axis=0) if len(known) else np.full(by_class.shape[1], math.nan)
