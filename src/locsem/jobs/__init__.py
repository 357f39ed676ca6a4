"""Scoring inside larger jobs: files, clusters and training frameworks."""

from typing import TYPE_CHECKING

from locsem.jobs._cluster import map_on_cluster
from locsem.jobs._files import Files, make_plan
from locsem.jobs._folders import Running, run_plan, score_folders
from locsem.jobs._given import score_given
from locsem.jobs._pairing import Found, pair_up, without_ending, without_suffix
from locsem.jobs._plan import Plan, reopen
from locsem.jobs._tables import colour_rows, given_table, preset_of
from locsem.jobs._worker import Worker, shape_of
from locsem.jobs.adapters import gather, load_adapter
from locsem.jobs.sources import CLASSES_FILE, Source, list_maps, table_in_folder

if TYPE_CHECKING:
    from locsem.jobs.adapters import Detectron2Evaluator, MMEngineMetric, TorchMetric

# The adapters are left out of `import *`, since each imports its framework.
__all__ = ["gather", "score_folders"]
__getattr__ = load_adapter
