"""Labelers learn from the keywords of images which word belongs to each region."""

from locsem._extras import need

need("sklearn", "learn", "learning from keywords")

from locsem.labelers._experiment import run_experiment  # noqa: E402
from locsem.labelers.methods._joint import Joint  # noqa: E402
from locsem.labelers._model import Model  # noqa: E402
from locsem.labelers.methods._per_word import PerWord  # noqa: E402
from locsem.labelers.methods._prior import Prior  # noqa: E402
from locsem.labelers.methods._spwdd import SPWDD  # noqa: E402
from locsem.labelers._train import train  # noqa: E402
from locsem.labelers.methods._translation import Correspondence, Dependent  # noqa: E402
from locsem.analysis._annotation import score_annotations  # noqa: E402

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
