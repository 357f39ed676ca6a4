"""Score segmentations in any vocabulary against ground truth, through WordNet."""

from locsem._errors import InputError
from locsem._version import __version__
from locsem.lexicon._classes import Classes
from locsem.analysis._comparison import compare
from locsem.evaluator import Evaluator
from locsem.analysis._result import Result
from locsem.records._segmentation import Segmentation
from locsem.records._settings import PAPER

__all__ = ["PAPER", "Classes", "Evaluator", "InputError", "Result", "Segmentation", "__version__", "compare"]
