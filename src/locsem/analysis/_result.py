"""All figures of a run, as it stood when they were asked for."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from locsem._arguments import check_choice
from locsem._errors import InputError
from locsem._extras import need
from locsem._files import StrPath
from locsem._memory import collector_paused
from locsem._version import __version__
from locsem.analysis._export import TABLES, data_frame, listed, without_nan, write_tables
from locsem.analysis._intervals import BootstrapOptions, Intervals
from locsem.measures import (
    MEASURES,
    Evaluation,
    Guess,
    Matrix,
    Row,
    Subset,
    all_guesses,
    by_concept,
    by_word,
    check_against_tables,
    check_numbering,
    check_objects,
    curve,
    object_notes,
    object_warnings,
    region_matrix,
    rows_of,
    score_subset,
    verdict_shares,
    word_matrix,
)
from locsem.records import IGNORED, Dataset, ImageId, as_image_id, missing_images, skipped_images


class Result:
    """Made by `Evaluator.result`. Scores are fractions; a figure that does not exist is NaN.

    Attributes
    ----------
    frequency, range, miou, ...
        Each measure of docs/measures.md, with its `score` and its other figures.
    images, left_out, skipped : int, list, int
        How many frequency and range scored, which have no labelled truth, and how many a folder job left
        out for want of a prediction.
    coverage : float
        The share of labelled truth pixels on which the prediction did not abstain.
    warnings : list of str
        What is amiss.

    Examples
    --------
    >>> evaluator = locsem.Evaluator(["sky", "cow"])
    >>> evaluator.add("a", [[0, 1]], [[0, 0]])
    >>> result = evaluator.result()
    >>> result.miou.score, result.per_class[0]["iou"]
    (0.25, 0.5)
    """

    __module__ = "locsem"

    def __init__(self, dataset: Dataset) -> None:
        if not len(dataset):
            raise InputError("there are no images to score; add some first")
        check_against_tables(dataset)
        check_objects(dataset)
        self.dataset, self.evaluation = dataset, Evaluation(dataset)
        if not dataset.setup.settings.trust_ids:
            check_numbering(dataset, self.evaluation.class_map)
        self.measures = {measure.name: measure(self.evaluation) for measure in MEASURES}
        weighting = self.evaluation.weighting
        unlabelled = [] if dataset.why_no_map else np.flatnonzero(weighting.region_count == 0).tolist()
        self.left_out = [dataset.image_ids[i] for i in unlabelled]
        self.images, self.skipped = len(dataset) - len(self.left_out), skipped_images(dataset.records)
        self.coverage = weighting.coverage
        self.warnings = [*missing_images(dataset.records), *object_warnings(dataset)]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("measures", ()):
            raise AttributeError(f"'Result' object has no attribute {name!r}")
        return self.measures[name].value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.measures]

    @cached_property
    def notes(self) -> list[str]:
        """What was decided for the user."""
        existing = (measure for measure in self.measures.values() if measure.applies and not measure.reason)
        own = (note for measure in existing for note in measure.notes())
        return [*self.dataset.notes, *object_notes(self.dataset), *own]

    @cached_property
    def void(self) -> float:
        """The share of all pixels that the truth ignores."""
        if self.dataset.why_no_map:
            return math.nan
        pairs = self.dataset.pairs
        return float(pairs.pixels[pairs.entry == IGNORED].sum() / pairs.pixels.sum())

    @cached_property
    def verdicts(self) -> dict[str, float]:
        """The share of labelled truth pixels that got each verdict."""
        return verdict_shares(self.evaluation.pair_verdicts, self.dataset.pairs.pixels)

    @cached_property
    def per_concept(self) -> dict[str, Row]:
        """Frequency and range by truth concept."""
        return by_concept(self.evaluation.region_scores)

    @cached_property
    def per_word(self) -> dict[str, Row]:
        """What each predicted word adds to frequency and range."""
        return by_word(self.evaluation.region_scores)

    @cached_property
    def per_image(self) -> dict[ImageId, Row]:
        """Each image's figures. One that is left out has NaN for frequency and range."""
        applying = (measure for measure in self.measures.values() if measure.applies and not measure.lacking)
        return rows_of(self.dataset.image_ids, *(measure.image_columns() for measure in applying))

    @cached_property
    def per_class(self) -> dict[str | int, Row]:
        """Each truth class's figures, by its id or else its name."""
        if self.evaluation.why_no_classes and self.measures["ap"].reason:
            return {}
        classes, counts = self.evaluation.class_map.classes, self.evaluation.confusion.counts
        concepts = map(self.dataset.vocabulary.concept_names, classes.concepts)
        described = {
            "name": classes.names,
            "concept": [" | ".join(names) or None for names in concepts],
            "thing": [None] * len(classes) if classes.things is None else classes.things,
        }
        if not self.dataset.why_no_map:
            described["pixels"] = counts.truth.astype(np.int64)
            described["predicted_pixels"] = counts.predicted.astype(np.int64)
        existing = (measure for measure in self.measures.values() if not measure.reason)
        return rows_of(classes.keys, described, *(measure.class_columns() for measure in existing))

    @cached_property
    def class_map(self) -> list[Row]:
        """The truth class that each predicted word counts as in mIoU and PQ, and what decided it."""
        class_map = self.evaluation.class_map
        keys, names = [*class_map.classes.keys, None], [*class_map.classes.names, None]
        words = zip(self.dataset.vocabulary.words, class_map.of_word.tolist(), class_map.reasons, strict=True)
        rows = [{"word": word.title, "class": keys[c], "name": names[c], "by": why} for word, c, why in words]
        return rows[1:]

    @cached_property
    def guesses(self) -> list[Guess]:
        """Every phrase read, sense assumed, label outside WordNet, and word that can earn nothing."""
        return all_guesses(self.evaluation.weighting)

    @property
    def name(self) -> str | None:
        """What the run is called in tables."""
        return self.dataset.setup.settings.name

    @property
    def settings(self) -> dict[str, Any]:
        """The options that it was scored with."""
        return self.dataset.setup.settings.to_dict()

    @property
    def versions(self) -> dict[str, str]:
        """The releases of locsem and WordNet."""
        return {"locsem": __version__, "wordnet": self.dataset.setup.wordnet.version}

    def intervals(self, *, draws: int = 1000, level: float = 0.95, seed: int = 0) -> Intervals:
        """Bootstrap intervals, as docs/comparing.md describes them."""
        return Intervals(self.measures.values(), BootstrapOptions(draws, level, seed).checked())

    def subset(self, concepts: Iterable[Any], *, descendants: bool = False) -> Subset:
        """Frequency and range on these truth concepts alone; with `descendants`, on all below them too."""
        several = isinstance(concepts, Iterable) and not isinstance(concepts, str)
        return score_subset(self.evaluation.weighting, concepts if several else [concepts], descendants)

    def word_scores(self, measure: str = "frequency") -> Matrix:
        """What each word (a row) earns for each truth label (a column)."""
        return word_matrix(self.evaluation.weighting, measure)

    def region_scores(self, image_id: ImageId, measure: str = "frequency") -> Matrix:
        """What each predicted region of an image (a row, named by its ids) would earn with each word."""
        return region_matrix(self.evaluation.weighting, as_image_id(image_id), measure)

    def curve(self, thresholds: Iterable[float] | None = None) -> list[dict[str, float]]:
        """Coverage and scores when regions less confident than each threshold abstain."""
        return curve(self.evaluation.weighting, thresholds)

    def confusion_matrix(self) -> Matrix:
        """Pixels by truth class and predicted class. The last column, None, is for no class."""
        if reason := self.evaluation.why_no_classes:
            raise InputError(f"there is no confusion matrix: {reason}")
        truth, predicted, pixels, count = self.evaluation.confusion
        values = np.zeros((count, count + 1), np.int64)
        values[truth, predicted] = pixels
        keys = self.evaluation.class_map.classes.keys
        return Matrix(list(keys), [*keys, None], values)

    @collector_paused()
    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data that `json` can write, with None for NaN."""
        return {
            "images": self.images,
            "left_out": list(self.left_out),
            "skipped": self.skipped,
            "coverage": None if math.isnan(self.coverage) else self.coverage,
            "void": None if math.isnan(self.void) else self.void,
            **{name: without_nan(asdict(measure.value)) for name, measure in self.measures.items()},
            "verdicts": dict(self.verdicts),
            "notes": list(self.notes),
            "warnings": list(self.warnings),
            "settings": self.settings,
            "versions": self.versions,
            **self._tables(),
        }

    def write_csv(self, folder: StrPath) -> None:
        """Write each table of `to_dict` to a file of its name, such as per_class.csv."""
        write_tables(folder, self._tables())

    def to_pandas(self, name: str = "per_class") -> Any:
        """A table of `to_dict`, such as "per_image", or "curve", as a pandas DataFrame."""
        check_choice("name", name, [*TABLES, "curve"])
        return data_frame(self.curve() if name == "curve" else self._tables()[name], TABLES.get(name))

    def plot(self, kind: str = "per_class", **options: Any) -> Any:
        """A matplotlib Figure: "per_class", "confusion", "verdicts", "curve" or "precision_recall".

        docs/tables.md lists the options of each.
        """
        need("matplotlib", "plot", "plot")
        from locsem.analysis.plots import plot

        return plot(self, kind, options)

    @collector_paused()
    def _tables(self) -> dict[str, list[Row]]:
        return {
            "per_class": listed("class", self.per_class),
            "per_concept": listed("concept", self.per_concept),
            "per_word": listed("word", self.per_word),
            "per_image": listed("image", self.per_image),
            "class_map": [dict(row) for row in self.class_map],
            "confusion": [] if self.evaluation.why_no_classes else self._confusion_rows(),
            "guesses": [dict(vars(guess)) for guess in self.guesses],
        }

    def _confusion_rows(self) -> list[Row]:
        keys = [*self.evaluation.class_map.classes.keys, None]
        cells = zip(
            *(column.astype(np.int64).tolist() for column in self.evaluation.confusion[:3]), strict=True
        )
        return [{"class": keys[a], "predicted_class": keys[b], "pixels": pixels} for a, b, pixels in cells]

    def _repr_html_(self) -> str:
        from locsem.web.report import notebook_card

        return notebook_card(self)

    def __repr__(self) -> str:
        if self.dataset.why_no_map:
            return f"<Result of {self.images} images: AP {self.ap.score:.4f}>"
        return (
            f"<Result of {self.images} images: frequency {self.frequency.score:.4f}, "
            f"range share {self.range.share:.4f}, coverage {self.coverage:.4f}>"
        )
