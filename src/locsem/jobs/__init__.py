"""Scoring inside larger jobs: files, clusters and training frameworks."""

from importlib import import_module
from typing import TYPE_CHECKING

from locsem.jobs._folders import score_folders
from locsem.jobs.adapters._gather import gather

if TYPE_CHECKING:
    from locsem.jobs.adapters._detectron2 import Detectron2Evaluator as Detectron2Evaluator
    from locsem.jobs.adapters._mmengine import MMEngineMetric as MMEngineMetric
    from locsem.jobs.adapters._torchmetrics import TorchMetric as TorchMetric

# Each adapter imports its framework, so they are loaded on demand and left out of `import *`.
_ADAPTERS = {
    "Detectron2Evaluator": "_detectron2",
    "MMEngineMetric": "_mmengine",
    "TorchMetric": "_torchmetrics",
}

__all__ = ["gather", "score_folders"]


def __getattr__(name: str) -> object:
    if name not in _ADAPTERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_ADAPTERS[name]}"), name)
