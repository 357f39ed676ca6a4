"""locsem as an evaluator of detectron2's kind."""

from collections import OrderedDict
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from locsem._arguments import check_choice, require
from locsem._errors import InputError
from locsem._files import StrPath
from locsem.evaluator import Evaluator
from locsem.jobs.adapters._detectron2_tasks import Fields, Objects, Panoptic, Semantic
from locsem.jobs.adapters._figures import figures, kind_of
from locsem.jobs.adapters._frameworks import by_file_name, given_setup, prepare_to_save
from locsem.jobs.adapters._gather import gather, is_first_rank, joined

_HAS_DETECTRON2 = find_spec("detectron2") is not None

# DefaultTrainer.test tells one evaluator from a list of them by this class.
if _HAS_DETECTRON2:
    from detectron2.evaluation import DatasetEvaluator
else:
    DatasetEvaluator = object


class Detectron2Evaluator(DatasetEvaluator):
    """locsem as an evaluator of detectron2's kind. See docs/detectron2.md.

    After `evaluate`, the run is in `evaluator`.

    Parameters
    ----------
    dataset_name : str, optional
        The registered data set, which gives the truth and, without `classes`, its names.
    classes, predicted_classes, **options
        Those of `Evaluator`.
    task : {"sem_seg", "panoptic_seg", "instances"}
        Which of the model's outputs is scored.
    distributed : bool
        Whether `evaluate` joins the images of all ranks.
    save : path, optional
        Where the first rank writes the run.

    Examples
    --------
    >>> evaluator = locsem.jobs.Detectron2Evaluator(classes=["sky", "lion"])
    >>> evaluator.process([{"image_id": 1, "sem_seg": [[0, 1]]}], [{"sem_seg": [[1, 1]]}])
    >>> evaluator.evaluate()["locsem_sem_seg"]["miou"]
    0.25
    """

    __module__ = "locsem.jobs"

    def __init__(
        self,
        dataset_name: str | None = None,
        classes: Any = None,
        predicted_classes: Any = None,
        *,
        task: str = "sem_seg",
        distributed: bool = True,
        save: StrPath | None = None,
        **options: Any,
    ) -> None:
        check_choice("task", task, ("sem_seg", "panoptic_seg", "instances"))
        # detectron2 averages over the classes in the truth.
        setup = given_setup(classes, predicted_classes, {"miou_over": "truth"} | options)
        metadata = None
        records: list[Fields] = []
        if dataset_name is not None:
            if not _HAS_DETECTRON2:
                raise InputError(
                    f"dataset_name is {dataset_name!r:.80}, but detectron2 is not installed to look it up; "
                    "install it, or leave the name out and give `classes`"
                )
            from detectron2.data import DatasetCatalog, MetadataCatalog

            if dataset_name not in DatasetCatalog.list():
                raise InputError(f"no data set is registered as {dataset_name!r:.80}; register it first")
            metadata = MetadataCatalog.get(dataset_name)
            records = DatasetCatalog.get(dataset_name) if task == "sem_seg" else []
        self._reader: Semantic | Panoptic | Objects
        if task == "sem_seg":
            self._reader = Semantic(setup, metadata, records)
        else:
            self._reader = Objects(setup, metadata) if task == "instances" else Panoptic(setup, metadata)
        self._task, self._distributed, self._save = task, distributed, save
        self.evaluator: Evaluator | None = None
        prepare_to_save(save)
        self.reset()

    def reset(self) -> None:
        self._own = joined([self._reader.blank])

    def process(self, inputs: Sequence[Fields], outputs: Sequence[Any]) -> None:
        for name, given in (("inputs", inputs), ("outputs", outputs)):
            require(name, given, isinstance(given, list | tuple), "a list with a dictionary for each image")
        if len(inputs) != len(outputs):
            raise InputError(f"there are {len(inputs)} inputs but {len(outputs)} outputs; give one for each")
        if any(not isinstance(output, dict) or self._task not in output for output in outputs):
            raise InputError(f"an output has no {self._task!r}; give the task that the model does")
        images = zip(inputs, outputs, strict=True)
        self._own.store([self._reader.measure(fields, output[self._task]) for fields, output in images])

    def evaluate(self) -> OrderedDict[str, dict[str, float]] | None:
        """All ranks call it, and all but the first get None."""
        whole = gather(self._own) if self._distributed else joined([self._own])
        self.evaluator = by_file_name(whole) if self._task == "sem_seg" else whole
        if self._distributed and not is_first_rank():
            return None
        if self._save is not None:
            self.evaluator.save(self._save)
        values = figures(self.evaluator, "segments" if self._task == "panoptic_seg" else kind_of(whole))
        return OrderedDict({f"locsem_{self._task}": values})
