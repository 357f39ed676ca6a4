"""What the adapters log. The keys depend on the setup and the kind of input, never on a batch's content."""

import logging
import math
import warnings
from collections.abc import Iterator
from typing import Literal

from locsem.evaluator import Evaluator
from locsem.lexicon import Classes, meaningful, parse_label
from locsem.measures import MEASURES, Figure, Measure, object_notes
from locsem.records import Setup

Kind = Literal["maps", "segments", "masks", "boxes"]

_OF_LVIS = ("ap_rare", "ap_common", "ap_frequent", "ar300")


def kind_of(evaluator: Evaluator) -> Kind:
    names = set().union(*(record.extras for record in evaluator.records().values()))
    return "maps" if "true_labels" not in names else "boxes" if "no_map" in names else "masks"


def no_figures(setup: Setup, kind: Kind) -> dict[str, float]:
    keys = (str(figure.key) for _, figure in _logged(setup, kind, is_lvis=False))
    return dict.fromkeys([*_coverage(setup, kind), *keys], math.nan)


def figures(evaluator: Evaluator, kind: Kind, *, is_whole: bool = True) -> dict[str, float]:
    """A part of a run, such as a batch, is too little to judge its numbering by, and never warns."""
    result = evaluator.result() if is_whole else evaluator.result(trust_ids=True)
    if is_whole:
        # These hold for every run of a detector.
        usual = set(object_notes(result.dataset))
        for note in (note for note in result.notes if note not in usual):
            logging.getLogger("locsem").warning("%s", note)
        for warning in result.warnings:
            warnings.warn(warning, stacklevel=2)
    logged = _logged(evaluator.setup, kind, is_lvis=bool(result.dataset.extras("negative")))
    values = {str(figure.key): result.measures[name].number(figure) for name, figure in logged}
    return dict.fromkeys(_coverage(evaluator.setup, kind), result.coverage) | values


def _coverage(setup: Setup, kind: Kind) -> list[str]:
    return [] if kind == "boxes" or (kind == "masks" and not setup.settings.needs_map) else ["coverage"]


def _logged(setup: Setup, kind: Kind, *, is_lvis: bool) -> Iterator[tuple[str, Figure]]:
    settings = setup.settings
    for measure in MEASURES:
        if settings.wants(measure.name) and _suits(measure, setup, kind):
            for figure in measure.figures:
                is_unset = figure.option and not getattr(settings, figure.option)
                if figure.key and not is_unset and (is_lvis or figure.key not in _OF_LVIS):
                    yield measure.name, figure


def _suits(measure: type[Measure], setup: Setup, kind: Kind) -> bool:
    held = {extra.name for extra in setup.extras}
    if kind in ("masks", "boxes"):
        held.add("found_scores")
    if measure.needs.keys() - held or (measure.needs_map and kind == "boxes"):
        return False
    if measure.name == "referring":
        return _has_one_target(setup.classes, kind)
    return kind != "maps" or not measure.for_segments


def _has_one_target(table: Classes | None, kind: Kind) -> bool:
    """Whether the classes are background, which masks may add, and one other."""
    if table is None or len(ids := table.entries.keys() - table.ignore) > 2:
        return False
    labels = ([parse_label(label, table.wordnet) for label in table.entries[key].labels] for key in ids)
    return sum(bool(meaningful(own)) for own in labels) == 1 and (len(ids) == 2 or kind == "masks")
