"""Multiple-instance classifiers: they learn from labels on bags which instances carry the label."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        'locsem.mil needs scikit-learn; run `pip install ".[learn]"` in a clone of locsem', name="sklearn"
    )

from locsem.mil._asvm import ASVM, ASVMCV
from locsem.mil._blas import one_blas_thread
from locsem.mil._ddsvm import DDSVM
from locsem.mil._density import EMDD, DiverseDensity, choose_threshold
from locsem.mil._grouping import group_rows
from locsem.mil._iapr import IAPR
from locsem.mil._network import MINN
from locsem.mil._relabelling import MiSVM, WitnessSVM
from locsem.mil._scaler import BagScaler
from locsem.mil._stack import BagsLike, Flags, Floats
from locsem.mil._validation import Fold, candidates, judge_fold, splits

__all__ = [
    "ASVM",
    "ASVMCV",
    "DDSVM",
    "EMDD",
    "IAPR",
    "MINN",
    "BagScaler",
    "DiverseDensity",
    "MiSVM",
    "WitnessSVM",
    "group_rows",
]
