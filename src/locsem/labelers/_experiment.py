"""Trains several methods over several seeds, and scores them on the same photos and regions."""

import math
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.analysis import score_annotations
from locsem.evaluator import Evaluator
from locsem.jobs import Files, Found, ids_of, make_plan, pair_up
from locsem.labelers._album import (
    Shot,
    each_described,
    full_size_regions,
    keywords_of,
    list_shots,
    training_words,
    with_maps,
)
from locsem.labelers._arguments import check_arguments
from locsem.labelers._experiment_file import Design, Run, read_design
from locsem.labelers._labeling import Labeling
from locsem.labelers._outcome import Figure, Outcome, Row, Sample
from locsem.labelers._train import bags_of, fit_key
from locsem.labelers._word_classes import word_classes
from locsem.labelers._workshop import Checkpoints, Progress, Workshop, silent
from locsem.labelers.methods import Labeler, Singles, commonest_first, label_regions, make_labeler
from locsem.measures import Range
from locsem.records import Segmentation, make_setup
from locsem.vision import OWN_MAPS, BadPhoto, Cache, Described, Recipe, hash_arrays, hash_pixels

Scores = dict[str, tuple[float, float]]  # each measure's score, and the best possible

# Notes quote the names in a file of keywords, which may be whole paths.
_FOLDERS = re.compile(r"""(?<![^\s('"])(?:[A-Za-z]:|file:)?[/\\][^,]*[/\\]""")


class _Fit(NamedTuple):
    labeler: Labeler
    seconds: float
    cpu_seconds: float


def run_experiment(
    path: StrPath,
    *,
    data: StrPath | None = None,
    split: str = "test",
    cache: StrPath | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = silent,
) -> Outcome:
    """What `locsem experiment` does. Fits are kept in the cache until the end, so a stopped run resumes."""
    check_arguments(path=path, data=data, split=split, cache=cache, jobs=jobs, progress=progress)
    design = read_design(path, data, split)
    trial = _Trial(design, Cache.at(cache), Workshop(jobs, scheduler, progress))
    rows = [row for recipe, runs in design.runs.items() for row in trial.rows(recipe, runs)]
    trial.checkpoints.clear()
    settings = design.settings.to_dict() | {"words_per_image": 5, "commonest": None} | design.annotation
    notes = [_FOLDERS.sub("", note) for note in trial.notes]
    notes += ["Resumed from an interrupted run"] * trial.checkpoints.resumed
    sizes = len(trial.taught), len(trial.judged)
    return Outcome(
        design.title, split, *sizes, trial.vocabulary, design.seeds, settings, notes, rows, trial.samples
    )


class _Trial:
    def __init__(self, design: Design, cache: Cache, workshop: Workshop) -> None:
        self.design, self.cache, self.workshop = design, cache, workshop
        self.checkpoints = Checkpoints(cache, ["experiment"])
        shots = list_shots(design.train.photos)
        self.words, self.notes = training_words(shots, design.train.keywords, design.min_count)
        self.taught = [shot for shot in shots if shot.name in self.words]
        self.vocabulary = commonest_first(Counter(word for words in self.words.values() for word in words))

        self.judged = list_shots(design.judged.photos)
        self.keywords, notes = keywords_of(self.judged, design.judged.keywords)
        self.notes += notes
        if bare := [shot.name for shot in self.judged if not self.keywords.get(shot.name)]:
            self.notes.append(
                f"Scored photos with no keywords, left out of annotation: {len(bare)} ({some(bare, 3)})"
            )
        if both := self._also_trained_on():
            self.notes.append(f"Scored photos that are also trained on: {len(both)} ({some(both, 3)})")
        assert design.judged.truth
        self.plan = make_plan(
            design.judged.truth, None, Files(design.classes, ignore=design.ignore), design.settings
        )
        self.classes = word_classes(self.words.values(), self.plan.setup.classes)
        self.truth = self._paired_truth()
        self.samples: list[Sample] = []

    def _also_trained_on(self) -> list[str]:
        shots = [*self.taught, *self.judged]
        with closing(
            self.workshop.map("Photos", partial(_picture, self.cache), shots, len(shots))
        ) as results:
            pictures = dict(results)
        taught = {pictures[shot] for shot in self.taught} - {None}
        return [shot.name for shot in self.judged if pictures[shot] in taught]

    def _backbone_name(self, recipe: Recipe) -> str | None:
        """A folder goes by its last name, with the start of its hash if other weights share that."""
        if not recipe.backbone or not os.path.isabs(recipe.backbone):
            return recipe.backbone
        name = os.path.basename(recipe.backbone)
        alike = {
            other.weights for other in self.design.runs if os.path.basename(other.backbone or "") == name
        }
        return name if len(alike) == 1 else f"{name} {recipe.weights!s:.8}"

    def _paired_truth(self) -> dict[str, Found]:
        source = self.plan.truth
        pairs = pair_up(
            [shot.found() for shot in self.judged], source.found, by_number=bool(source.image_ids)
        )
        if lacking := [shot.name for number, shot in enumerate(self.judged) if number not in pairs]:
            raise InputError(
                f"{source.reading.path}: has no truth for {some(lacking, 3)}; name each map as its photo"
            )
        if extra := len(source.found) - len(pairs):
            self.notes.append(f"Truth with no photo, left out: {extra}")
        return {self.judged[photo].name: source.found[truth] for photo, truth in pairs.items()}

    def rows(self, recipe: Recipe, runs: list[Run]) -> Iterator[Row]:
        own = recipe.regions == OWN_MAPS
        taught = with_maps(self.taught, self.design.train.maps if own else None)
        judged = with_maps(self.judged, self.design.judged.maps if own else None)
        # The scored photos come first, so that a bad one is named before any time goes into fits.
        with closing(each_described(judged, recipe, self.cache, self.workshop, _compact)) as results:
            seen = dict(results)
        bags = bags_of(taught, recipe, self.cache, self.workshop)
        digest, prior = hash_arrays(*bags), None
        for run in runs:
            times: list[tuple[float, float]] = []
            scores: dict[str | None, list[Scores]] = {variant: [] for variant in run.variants}
            for seed in self.design.seeds if prior else self.design.seeds[:1]:
                fit = self._fit(
                    make_labeler(run.method, recipe, run.options, seed), bags, digest, run.method, seed
                )
                times.append((fit.seconds, fit.cpu_seconds))
                for variant, found in scores.items():
                    varied = copy(fit.labeler).set_params(variant=variant) if variant else fit.labeler
                    measured, sample = self._score(varied, seen)
                    if not found:
                        self.samples.append(sample)
                    found.append(measured)
            prior = prior or scores[None][0]
            for variant, found in scores.items():
                figures = {
                    name: Figure.of([s[name][0] for s in found], prior[name][0], [s[name][1] for s in found])
                    for name in prior
                }
                seconds, cpu_seconds = map(fmean, zip(*times, strict=True))
                yield Row(
                    run.method,
                    variant,
                    run.options,
                    recipe.features,
                    recipe.regions,
                    self._backbone_name(recipe),
                    **figures,
                    seconds=seconds,
                    cpu_seconds=cpu_seconds if self.workshop.scheduler is None else math.nan,
                )

    def _fit(self, labeler: Labeler, bags: list[Singles], digest: str, method: str, seed: int) -> _Fit:
        word_sets = list(self.words.values())
        part = repr(fit_key(labeler, digest, word_sets))
        if saved := self.checkpoints.load(part):
            labeler.vocabulary_, labeler.state_ = tuple(sorted(self.vocabulary)), dict(saved)
            return _Fit(labeler, *labeler.state_.pop("times").tolist())
        workshop = replace(
            self.workshop, progress=lambda stage: self.workshop.progress(f"{method}, seed {seed}")
        )
        wall, cpu = time.perf_counter(), time.process_time()
        labeler._fit_in(workshop, bags, word_sets)
        times = time.perf_counter() - wall, time.process_time() - cpu
        self.checkpoints.save(part, labeler.state_ | {"times": np.array(times)})
        return _Fit(labeler, *times)

    def _score(self, labeler: Labeler, seen: dict[Shot, Described]) -> tuple[Scores, Sample]:
        evaluator = Evaluator.from_records(
            make_setup(self.plan.setup.classes, self.classes, self.design.settings, None), {}
        )
        ranked = {}
        keeps_regions = self.design.settings.regions == "ids"
        labeling = Labeling(self.plan.truth, self.truth, keeps_regions=keeps_regions)
        for shot, described in seen.items():
            name = shot.name
            truth = self.plan.truth.item(self.truth[name]).read()
            if ids_of(truth).shape != described.photo_shape:
                raise InputError(
                    f"{self.truth[name].path}: has the shape {ids_of(truth).shape}, but its photo, turned as "
                    f"EXIF says, has {described.photo_shape}; make them the same size"
                )
            word_of, ranked[name] = label_regions(labeler, described.features)
            labeling.said[name] = shot, described, word_of
            regions = full_size_regions(shot, described)
            # Keeping the regions apart costs time, and only some options look at them.
            if keeps_regions:
                evaluator.add(name, truth, Segmentation(regions, categories=word_of.tolist()))
            else:
                evaluator.add(name, truth, word_of[regions])
        result = evaluator.result()
        annotation = score_annotations(self.keywords, ranked, self.vocabulary, **self.design.annotation)
        scores = {
            "annotation": (annotation.score, annotation.best),
            "range": (result.range.score, result.range.best),
            "range_share": (result.range.share, _best_share(result.range)),
            "frequency": (result.frequency.score, result.frequency.best),
            "miou": (result.miou.score, math.nan),
            "precision": (annotation.precision, math.nan),
            "recall": (annotation.recall, math.nan),
            "coverage": (result.coverage, math.nan),
        }
        return scores, (result, labeling)


def _best_share(found: Range) -> float:
    if found.relative:
        return found.share / found.relative
    return math.nan if found.best else 0.0


def _picture(cache: Cache, shot: Shot) -> tuple[Shot, str | None]:
    try:
        return shot, hash_pixels(shot.path, cache)
    except BadPhoto:
        # It is named with the others, when the features are made.
        return shot, None


def _compact(shot: Shot, seen: Described) -> Described:
    return seen._replace(regions=seen.regions.astype(np.min_scalar_type(int(seen.regions.max()))))
