"""Labelers learn from the keywords of images which word belongs to each region."""

from locsem._extras import need

need("sklearn", "learn", "learning from keywords")

from locsem.analysis import score_annotations
from locsem.labelers._album import keywords_of, list_shots
from locsem.labelers._experiment import run_experiment
from locsem.labelers._model import (
    Model,
    check_model_output,
)
from locsem.labelers._train import train
from locsem.labelers.methods import (
    SPWDD,
    Correspondence,
    Dependent,
    Joint,
    PerWord,
    Prior,
)

__all__ = [
    "SPWDD",
    "Correspondence",
    "Dependent",
    "Joint",
    "Model",
    "PerWord",
    "Prior",
    "run_experiment",
    "score_annotations",
    "train",
]
