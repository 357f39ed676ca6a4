"""locsem inside training frameworks. Each adapter imports its framework, and so is loaded on demand."""

from importlib import import_module
from typing import TYPE_CHECKING

from locsem.jobs.adapters._gather import gather

if TYPE_CHECKING:
    from locsem.jobs.adapters._detectron2 import Detectron2Evaluator
    from locsem.jobs.adapters._mmengine import MMEngineMetric
    from locsem.jobs.adapters._torchmetrics import TorchMetric

_MODULES = {
    "Detectron2Evaluator": "_detectron2",
    "MMEngineMetric": "_mmengine",
    "TorchMetric": "_torchmetrics",
}


def load_adapter(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'locsem.jobs' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
