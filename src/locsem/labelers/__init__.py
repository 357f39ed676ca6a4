"""Labelers learn from the keywords of images which word belongs to each region."""

from locsem._extras import need

need("sklearn", "learn", "learning from keywords")

from locsem.analysis import Annotation, score_annotations
from locsem.labelers._photos import keywords_of, list_photo_files
from locsem.labelers._train import train
from locsem.labelers.experiment import Figure, Outcome, Row, run_experiment
from locsem.labelers.methods import SPWDD, Correspondence, Dependent, Joint, PerWord, Prior, check_variant
from locsem.labelers.model import Model, check_model_output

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
