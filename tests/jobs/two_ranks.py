"""One of two gloo processes. Writes what each way of gathering gave it to FOLDER/RANK.json."""

import json
import sys
import warnings
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from scenes import CLASSES, WORDS, evaluator_of, logits, scene
from torch.utils.data import DataLoader, DistributedSampler

from locsem import InputError
from locsem.jobs import Detectron2Evaluator, MMEngineMetric, TorchMetric, gather

IMAGES = 7

rank, folder = int(sys.argv[1]), Path(sys.argv[2])
dist.init_process_group(
    "gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=2, timeout=timedelta(seconds=120)
)
images = [(number, scene(number)[0], logits(scene(number)[1])) for number in range(IMAGES)]
sampler = DistributedSampler(images, shuffle=True)
batches = list(DataLoader(images, batch_size=3, sampler=sampler))
found = {"share": list(sampler)}


def error_of(call, *arguments):
    try:
        call(*arguments)
    except InputError as error:
        return str(error)


def numbers(figures):
    return {name: value.item() for name, value in figures.items()}


own = evaluator_of(sampler)
with torch.inference_mode():
    found["gather"] = gather(own).result().to_dict()
found["own after gather"] = len(own)
found["one rank empty"] = gather(evaluator_of(range(IMAGES * rank))).result().to_dict()
found["unlike settings"] = error_of(gather, evaluator_of([], relations=["is-a", "all"][rank]))
found["other content"] = error_of(gather, evaluator_of([rank], name=lambda number: "same"))
found["no evaluator"] = error_of(gather, None if rank else own)
second_alone = dist.new_group([1])
found["subgroup"] = gather(own, second_alone).image_ids if rank else error_of(gather, own, second_alone)

metric, unnamed, lopsided = (TorchMetric(CLASSES, WORDS) for _ in range(3))
stepwise = TorchMetric(CLASSES, WORDS, dist_sync_on_step=True)
for ids, truth, scores in batches:
    metric(scores, truth, ids)
    unnamed.update(scores, truth)
    found["last step"] = numbers(stepwise(scores, truth, ids))
    if rank:
        lopsided.update(scores, truth, ids)
with torch.inference_mode():
    found["torchmetrics"] = numbers(metric.compute())
found["torchmetrics run"] = metric.evaluator().result().to_dict()
metric.sync_on_compute = False
found["torchmetrics own"] = metric.evaluator().image_ids
with warnings.catch_warnings(action="ignore"):
    found["torchmetrics lopsided"] = numbers(lopsided.compute())
    found["unnamed"] = len(unnamed.evaluator())

mmengine = MMEngineMetric(CLASSES, WORDS, collect_dir=str(folder / "collected"))
detectron2 = Detectron2Evaluator(classes=CLASSES, predicted_classes=WORDS, miou_over="either")
for batch in batches:
    for number, truth, scores in zip(*batch, strict=True):
        path = f"photos/{number}.jpg"
        mmengine.process(
            {}, [{"img_path": path, "gt_sem_seg": {"data": truth}, "seg_logits": {"data": scores}}]
        )
        detectron2.process([{"file_name": path, "sem_seg": truth}], [{"sem_seg": scores}])
found["mmengine"] = mmengine.evaluate(IMAGES)
found["detectron2"] = detectron2.evaluate()

(folder / f"{rank}.json").write_text(json.dumps(found))
dist.barrier()
dist.destroy_process_group()
