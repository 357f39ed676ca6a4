"""Several runs as a table for a paper."""

from locsem.analysis.tables._benchmarks import Entry, arrange
from locsem.analysis.tables._grid import Grid
from locsem.analysis.tables._per_class import class_grid
from locsem.analysis.tables._render import FORMATS
from locsem.analysis.tables._scores import score_grid
