"""Score segmentations in any vocabulary against ground truth, through WordNet."""

from locsem._errors import InputError
from locsem._version import __version__
from locsem.analysis import Result
from locsem.evaluator import Evaluator, compare
from locsem.lexicon import Classes, Resolution, resolve
from locsem.records import PAPER, Instances, Segmentation
from locsem.shortcuts import score, table

__all__ = [
    "PAPER",
    "Classes",
    "Evaluator",
    "InputError",
    "Instances",
    "Resolution",
    "Result",
    "Segmentation",
    "__version__",
    "compare",
    "resolve",
    "score",
    "table",
]
