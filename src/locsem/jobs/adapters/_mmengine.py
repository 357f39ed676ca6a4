"""locsem as an mmengine metric, for the data samples of mmsegmentation and mmdetection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mmengine.evaluator import BaseMetric

from locsem._errors import InputError
from locsem._files import StrPath, check_path
from locsem.evaluator import Evaluator
from locsem.jobs.adapters._figures import figures, kind_of
from locsem.jobs.adapters._frameworks import (
    by_file_name,
    empty_evaluator,
    given_setup,
    prepare_to_save,
)
from locsem.jobs.adapters._gather import joined
from locsem.jobs.adapters._mmdetection import detected, in_file, own_objects
from locsem.jobs.adapters._objects import TruthFile
from locsem.jobs.adapters._tensors import measure
from locsem.records import Record


# Not a named tuple: mmengine rebuilds those as plain ones when it collects results.
@dataclass(frozen=True)
class _Sample:
    path: str | None
    record: Record


class MMEngineMetric(BaseMetric):
    """In a config, `dict(type="locsem.jobs.MMEngineMetric")`. See docs/mmsegmentation.md.

    After an evaluation, the first rank has the run in `evaluator`.

    Parameters
    ----------
    classes, predicted_classes, **options
        Those of `Evaluator`. Without `classes`, the data set's own names are used.
    ignore_index : int, optional
        A truth id to leave out.
    ann_file : path, optional
        A COCO or LVIS file with the truth for a detector's `pred_instances`. By default, each sample's own.
    save : path, optional
        Where the first rank writes the run.
    collect_device, prefix, collect_dir
        Those of mmengine's `BaseMetric`.

    Examples
    --------
    >>> metric = locsem.jobs.MMEngineMetric(["sky", "lion"])
    >>> metric.process({}, [{"gt_sem_seg": {"data": [[0, 1]]}, "pred_sem_seg": {"data": [[1, 1]]}}])
    >>> metric.evaluate(1)["locsem/miou"]
    0.25
    """

    __module__ = "locsem.jobs"
    default_prefix = "locsem"

    def __init__(
        self,
        classes: Any = None,
        predicted_classes: Any = None,
        *,
        ignore_index: int | None = None,
        ann_file: StrPath | None = None,
        save: StrPath | None = None,
        collect_device: str = "cpu",
        prefix: str | None = None,
        collect_dir: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(collect_device=collect_device, prefix=prefix, collect_dir=collect_dir)
        self._given = given_setup(classes, predicted_classes, options)
        self._ignore_index, self._save = ignore_index, save
        self._file = None
        if ann_file is not None:
            check_path("ann_file", ann_file)
            self._file = TruthFile(self._given, "ann_file", ann_file)
        self.dataset_meta = None
        self.evaluator: Evaluator | None = None
        prepare_to_save(save)

    @property
    def dataset_meta(self) -> Mapping[str, Any] | None:
        return self._meta

    @dataset_meta.setter
    def dataset_meta(self, meta: Mapping[str, Any] | None) -> None:
        # The runner sets this before training starts, which is when a wrong table should be found.
        setup, names = self._given, (meta or {}).get("classes")
        if self._file is not None:
            (setup, self._categories), names = in_file(self._file, names), None
        self._blank = empty_evaluator(setup, names, self._ignore_index)
        self._meta = meta

    def process(self, data_batch: Any, data_samples: Sequence[Any]) -> None:
        # One result for each sample, which lets mmengine drop those that its sampler added as padding.
        self.results.extend([self._measured(sample) for sample in data_samples])

    def compute_metrics(self, results: list[_Sample]) -> dict[str, float]:
        whole = joined([self._blank])
        whole.store((sample.path or place, sample.record) for place, sample in enumerate(results))
        self.evaluator = whole if self._file else by_file_name(whole)
        if self._save is not None:
            self.evaluator.save(self._save)
        return figures(self.evaluator, kind_of(whole))

    def _measured(self, sample: Any) -> _Sample:
        if not (isinstance(sample, Mapping) or hasattr(sample, "to_dict")):
            raise InputError(f"data_samples holds {sample!r:.80}; give a model's data samples")
        fields = sample if isinstance(sample, Mapping) else sample.to_dict()
        setup = self._blank.setup
        if self._file is not None:
            key, record = self._file.measure(setup, fields.get("img_id"), detected(fields), self._categories)
            return _Sample(str(key), record)
        found = fields.get("img_path") or fields.get("seg_map_path")
        path = str(found) if found else None
        name = path or len(self.results)
        # The ids come first: after test-time augmentation, the logits are those of one view.
        prediction = fields.get("pred_sem_seg") or fields.get("seg_logits")
        if "pred_instances" in fields and "data" not in (prediction or ()):
            try:
                objects = own_objects(fields, setup.settings.iou_type)
            except InputError as error:
                raise InputError(f"image {name!r}: {error}") from None
            return _Sample(path, self._blank.make_record(name, *objects))
        if prediction is None:
            raise InputError(f"image {name!r} has no pred_sem_seg or pred_instances; give a model's output")
        if "gt_sem_seg" not in fields:
            raise InputError(f"image {name!r} has no gt_sem_seg; add LoadAnnotations to the test pipeline")
        return _Sample(path, measure(self._blank, name, fields["gt_sem_seg"]["data"], prediction["data"]))
