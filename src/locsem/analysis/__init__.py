"""A run's result, its intervals, comparisons and statistics."""

from locsem.analysis._annotation import Annotation, score_annotations
from locsem.analysis._comparison import Comparison, Difference
from locsem.analysis._export import TABLES, check_tables, without_nan
from locsem.analysis._intervals import BootstrapOptions, Interval, Intervals, with_intervals
from locsem.analysis._result import Result
from locsem.analysis._statistics import truth_statistics
