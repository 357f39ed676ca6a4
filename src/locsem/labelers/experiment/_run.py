"""Trains several methods over several seeds, and scores them on the same photos and regions."""

import math
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.analysis import score_annotations
from locsem.evaluator import Evaluator
from locsem.jobs import Files, Found, Plan, make_plan, pair_up, shape_of
from locsem.labelers._arguments import check_arguments
from locsem.labelers._photos import (
    PhotoFile,
    describe_photos,
    full_size_regions,
    keywords_of,
    list_photo_files,
    training_words,
    with_maps,
)
from locsem.labelers._runner import Checkpoints, Progress, Runner, silent
from locsem.labelers._train import bags_of, fit_key
from locsem.labelers._word_classes import word_classes
from locsem.labelers.experiment._design import Design, Run, read_design
from locsem.labelers.experiment._outcome import Figure, Maps, Outcome, Row, Sample
from locsem.labelers.methods import Labeler, Labelled, commonest_first, make_labeler
from locsem.measures import Range
from locsem.records import Segmentation, make_setup
from locsem.vision import OWN_MAPS, BadPhoto, Cache, Described, Layout, Recipe, hash_arrays, hash_pixels

Scores = dict[str, tuple[float, float]]  # each measure's score, and the best possible
Kept = Mapping[str, tuple[PhotoFile, Callable[[], Labelled], tuple[int, int]]]  # last, the photo's shape

# Notes quote the names in a file of keywords, which may be whole paths.
_FOLDERS = re.compile(r"""(?<![^\s('"])(?:[A-Za-z]:|file:)?[/\\][^,]*[/\\]""")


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
    """Train and score methods over several seeds, as `locsem experiment` does.

    Parameters
    ----------
    path : TOML file
    data : folder, optional
        Where the file's paths start; by default its own folder.
    split : {"test", "val", "train"}
        The photos to score.
    cache, jobs, scheduler, progress
        As for `train`. Fits are kept in the cache until the end, so a stopped run resumes.

    Returns
    -------
    Outcome

    Examples
    --------
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> from locsem.labelers import run_experiment
    >>> Image.new("L", (8, 8), 3).save("a.png")  # serves as the photo and as its truth
    >>> _ = Path("words.csv").write_text("a.png,sky")
    >>> _ = Path("sky.toml").write_text('''classes = "ade150"
    ... min_count = 1
    ... train = {photos = "a.png", keywords = "words.csv", truth = "a.png"}
    ... runs = [{methods = ["prior"], regions = "grid"}]''')
    >>> run_experiment("sky.toml", split="train").rows[0].annotation.score
    1.0
    """
    check_arguments(**locals())
    design = read_design(path, data, split)
    job = _Experiment(design, Cache.at(cache), Runner(jobs, scheduler, progress))
    rows = [row for recipe, runs in design.runs.items() for row in job.rows(recipe, runs)]
    job.checkpoints.clear()
    settings = design.settings.to_dict() | {"words_per_image": 5, "commonest": None} | design.annotation
    notes = [_FOLDERS.sub("", note) for note in job.notes]
    notes += ["Resumed from an interrupted run"] * job.checkpoints.resumed
    sizes = len(job.trained), len(job.scored)
    return Outcome(
        design.title, split, *sizes, job.vocabulary, design.seeds, settings, notes, rows, job.samples
    )


class _Experiment:
    def __init__(self, design: Design, cache: Cache, runner: Runner) -> None:
        self.design, self.cache, self.runner = design, cache, runner
        self.checkpoints = Checkpoints(cache, ["experiment"])
        files = list_photo_files(design.train.photos)
        self.words, self.notes = training_words(files, design.train.keywords, design.min_count)
        self.trained = [photo for photo in files if photo.name in self.words]
        self.vocabulary = commonest_first(Counter(word for words in self.words.values() for word in words))

        self.scored = list_photo_files(design.scored.photos)
        self.keywords, notes = keywords_of(self.scored, design.scored.keywords)
        self.notes += notes
        if bare := [photo.name for photo in self.scored if not self.keywords.get(photo.name)]:
            self.notes.append(
                f"Scored photos with no keywords, left out of annotation: {len(bare)} ({some(bare, 3)})"
            )
        if both := self._also_trained_on():
            self.notes.append(f"Scored photos that are also trained on: {len(both)} ({some(both, 3)})")
        assert design.scored.truth
        self.plan = make_plan(
            design.scored.truth, None, Files(design.classes, ignore=design.ignore), design.settings
        )
        self.classes = word_classes(self.words.values(), self.plan.setup.classes)
        self.truth = self._paired_truth()
        self.samples: list[Sample] = []

    def _also_trained_on(self) -> list[str]:
        files = [*self.trained, *self.scored]
        with closing(self.runner.map("Photos", partial(_picture, self.cache), files, len(files))) as results:
            pictures = dict(results)
        trained = {pictures[photo] for photo in self.trained} - {None}
        return [photo.name for photo in self.scored if pictures[photo] in trained]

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
            [photo.found() for photo in self.scored], source.found, by_number=bool(source.image_ids)
        )
        if lacking := [photo.name for number, photo in enumerate(self.scored) if number not in pairs]:
            raise InputError(
                f"{source.reading.path}: has no truth for {some(lacking, 3)}; name each map as its photo"
            )
        if extra := len(source.found) - len(pairs):
            self.notes.append(f"Truth with no photo, left out: {extra}")
        return {self.scored[photo].name: source.found[truth] for photo, truth in pairs.items()}

    def rows(self, recipe: Recipe, runs: list[Run]) -> Iterator[Row]:
        own = recipe.regions == OWN_MAPS
        trained = with_maps(self.trained, self.design.train.maps if own else None)
        scored = with_maps(self.scored, self.design.scored.maps if own else None)
        # The scored photos come first, so that a bad one is named before any time goes into fits.
        seen = describe_photos(scored, recipe, self.cache, self.runner, _compact)
        bags, layouts = bags_of(trained, recipe, self.cache, self.runner)
        digest, prior = hash_arrays(*bags), None
        for run in runs:
            times = []
            scores: dict[str | None, list[Scores]] = {variant: [] for variant in run.variants}
            for seed in self.design.seeds if prior else self.design.seeds[:1]:
                labeler = make_labeler(run.method, recipe, run.options, seed)
                times.append(self._fit(labeler, bags, layouts, digest, run.method, seed))
                for variant, found in scores.items():
                    varied = copy(labeler).set_params(variant=variant) if variant else labeler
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
                    recipe.regions + ", fast" * recipe.fast,
                    self._backbone_name(recipe),
                    **figures,
                    seconds=seconds,
                    cpu_seconds=cpu_seconds if self.runner.scheduler is None else math.nan,
                )

    def _fit(
        self,
        labeler: Labeler,
        bags: list[NDArray[Any]],
        layouts: list[Layout],
        digest: str,
        method: str,
        seed: int,
    ) -> Any:
        """Gives the seconds on the clock, and those of CPU time."""
        word_sets = list(self.words.values())
        part = repr(fit_key(labeler, digest, word_sets))
        if saved := self.checkpoints.load(part):
            labeler.vocabulary_, labeler.state_ = tuple(sorted(self.vocabulary)), dict(saved)
            return labeler.state_.pop("times").tolist()
        runner = replace(self.runner, progress=lambda stage: self.runner.progress(f"{method}, seed {seed}"))
        wall, cpu = time.perf_counter(), time.process_time()
        labeler.fit_with(runner, bags, word_sets, layouts)
        times = time.perf_counter() - wall, time.process_time() - cpu
        self.checkpoints.save(part, labeler.state_ | {"times": np.array(times)})
        return times

    def _score(self, labeler: Labeler, seen: dict[PhotoFile, Described]) -> tuple[Scores, Sample]:
        evaluator = Evaluator.from_records(
            make_setup(self.plan.setup.classes, self.classes, self.design.settings, None), {}
        )
        ranked, labelled = {}, {}
        keeps_regions = self.design.settings.regions == "ids"
        for photo, described in seen.items():
            name = photo.name
            truth = self.plan.truth.item(self.truth[name]).read()
            if shape_of(truth) != described.photo_shape:
                raise InputError(
                    f"{self.truth[name].path}: has the shape {shape_of(truth)}, but its photo, turned as "
                    f"EXIF says, has {described.photo_shape}; make them the same size"
                )
            regions, word_of, ranked[name] = labeler.label(described)
            labelled[name] = photo, partial(labeler.label, described), described.photo_shape
            regions = full_size_regions(photo, regions, described.photo_shape)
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
        return scores, (result, partial(_maps, self.plan, self.truth, labelled, keeps_regions))


def _maps(plan: Plan, truths: dict[str, Found], labelled: Kept, keeps_regions: bool, name: str) -> Maps:
    """For the report. Maps are made again, as keeping every method's would take much memory."""
    given = plan.truth.item(truths[name]).read()
    truth = plan.setup.maps(given, given)[0]
    photo, label, shape = labelled[name]
    regions, word_of, _ = label()
    regions = full_size_regions(photo, regions, shape)
    return truth, regions if keeps_regions else word_of[regions]


def _best_share(found: Range) -> float:
    if found.relative:
        return found.share / found.relative
    return math.nan if found.best else 0.0


def _picture(cache: Cache, photo: PhotoFile) -> tuple[PhotoFile, str | None]:
    try:
        return photo, hash_pixels(photo.path, cache)
    except BadPhoto:
        # It is named with the others, when the features are made.
        return photo, None


def _compact(photo: PhotoFile, seen: Described) -> Described:
    return seen._replace(regions=seen.regions.astype(np.min_scalar_type(int(seen.regions.max()))))
