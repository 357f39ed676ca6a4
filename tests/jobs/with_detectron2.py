"""Against detectron2 itself, which is not on PyPI. .ci/detectron2 installs it, and names this file."""

import json

import numpy as np
import pytest
import torch
from detections import IMAGE_IDS, NAMES, SHAPE, arrays, files
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.data.datasets import load_coco_json, register_coco_instances
from detectron2.evaluation import COCOEvaluator, DatasetEvaluators, SemSegEvaluator, inference_on_dataset
from detectron2.evaluation.testing import flatten_results_dict, print_csv_format
from detectron2.modeling.meta_arch.panoptic_fpn import combine_semantic_and_instance_outputs
from detectron2.structures import Boxes, Instances
from PIL import Image
from scenes import CLASSES, logits, scene

from locsem import InputError, jobs

TRUTH, RESULTS = files()
FIGURES = {
    "AP": "ap",
    "AP50": "ap50",
    "AP75": "ap75",
    "APs": "ap_small",
    "APm": "ap_medium",
    "APl": "ap_large",
}


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    # Release 0.6 uses names that NumPy has dropped.
    monkeypatch.setattr(np, "int", int, raising=False)
    monkeypatch.setattr(np, "float", float, raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "truth.json").write_text(json.dumps(TRUTH))
    yield
    for catalogue in (DatasetCatalog, MetadataCatalog):
        catalogue.pop("val", None)


def evaluated(inputs, outputs, *evaluators):
    """By detectron2's own loop, and through what its trainer does with the figures."""
    batches = iter(outputs)
    results = inference_on_dataset(
        lambda _: [next(batches)], [[fields] for fields in inputs], DatasetEvaluators(list(evaluators))
    )
    print_csv_format(results)
    assert all(isinstance(value, float) for value in flatten_results_dict(results).values())
    return results


def output(image_id, *, masks=True):
    found = {name: torch.tensor(values) for name, values in arrays(RESULTS, image_id).items()}
    fields = {"pred_boxes": Boxes(found["boxes"]), "scores": found["scores"], "pred_classes": found["labels"]}
    return {"instances": Instances(SHAPE, **fields, **({"pred_masks": found["masks"]} if masks else {}))}


@pytest.mark.parametrize(
    "names", [CLASSES, [*CLASSES, "tree"]], ids=["all in the truth", "one only predicted"]
)
def test_semantic_figures_are_semsegevaluators(tmp_path, names):
    (tmp_path / "truth").mkdir()
    records, outputs = [], []
    for number in range(4):
        truth, prediction = scene(number, names)
        Image.fromarray(truth.astype(np.uint8)).save(f"truth/{number}.png")
        records.append({"file_name": f"photos/{number}.jpg", "sem_seg_file_name": f"truth/{number}.png"})
        outputs.append({"sem_seg": torch.tensor(logits(prediction, names))})
    DatasetCatalog.register("val", lambda: records)
    MetadataCatalog.get("val").set(stuff_classes=names, ignore_label=255)
    ours = jobs.Detectron2Evaluator("val")
    inputs = [{"file_name": record["file_name"]} for record in records]
    results = evaluated(inputs, outputs, SemSegEvaluator("val", output_dir="out"), ours)
    theirs, found = results["sem_seg"], results["locsem_sem_seg"]
    assert 100 * found["pixel_accuracy"] == pytest.approx(theirs["pACC"], abs=1e-10)
    assert 100 * found["mean_accuracy"] == pytest.approx(theirs["mACC"], abs=1e-10)
    assert 100 * found["miou"] == pytest.approx(
        np.mean([theirs[f"IoU-{name}"] for name in CLASSES]), abs=1e-10
    )
    # Release 0.6 also counts the classes that are only predicted, and later versions do not.
    assert 100 * ours.evaluator.result(miou_over="either").miou.score == pytest.approx(
        theirs["mIoU"], abs=1e-10
    )
    saved = jobs.score_folders("truth", "out/sem_seg_predictions.json", names, miou_over="truth")
    assert saved.result().miou.score == pytest.approx(found["miou"], abs=1e-12)


@pytest.mark.parametrize("has_file", [True, False])
@pytest.mark.parametrize(("masks", "iou_type"), [(True, None), (True, "bbox"), (False, None)])
def test_ap_is_cocoevaluators(has_file, masks, iou_type):
    if has_file:
        register_coco_instances("val", {}, "truth.json", "photos")
    else:
        records = load_coco_json("truth.json", "photos")
        for entry in (entry for record in records for entry in record["annotations"]):
            entry["category_id"] = list(NAMES).index(entry["category_id"])
        DatasetCatalog.register("val", lambda: records)
        MetadataCatalog.get("val").set(thing_classes=list(NAMES.values()))
    # Made first, while the data set has not been loaded.
    ours = jobs.Detectron2Evaluator("val", task="instances", iou_type=iou_type)
    inputs, outputs = (
        [{"image_id": key} for key in IMAGE_IDS],
        [output(key, masks=masks) for key in IMAGE_IDS],
    )
    results = evaluated(inputs, outputs, COCOEvaluator("val", output_dir="out", use_fast_impl=False), ours)
    theirs, found = results[iou_type or ("segm" if masks else "bbox")], results["locsem_instances"]
    assert 2 < theirs["AP"] < 90
    assert {name: 100 * found[key] for name, key in FIGURES.items()} == pytest.approx(
        {name: theirs[name] for name in FIGURES}, abs=1e-10
    )
    truth = MetadataCatalog.get("val").json_file
    saved = jobs.score_folders(truth, "out/coco_instances_results.json", iou_type=iou_type)
    assert saved.result().ap.score == pytest.approx(found["ap"], abs=1e-12)
    assert saved.image_ids == ours.evaluator.image_ids


def test_a_class_that_the_data_set_lacks_needs_the_models_table():
    register_coco_instances("val", {}, "truth.json", "photos")
    pair = [{"image_id": 30}], [output(30)]
    expected = evaluated(*pair, jobs.Detectron2Evaluator("val", task="instances"))["locsem_instances"]["ap"]
    pair[1][0]["instances"].pred_classes += 1
    with pytest.raises(InputError, match=r"photo0.*`predicted_classes`"):
        evaluated(*pair, jobs.Detectron2Evaluator("val", task="instances"))
    words = ["toaster", "poodle", "Siamese cat", "stallion", "ewe"]
    ours = jobs.Detectron2Evaluator("val", predicted_classes=words, task="instances")
    assert evaluated(*pair, ours)["locsem_instances"]["ap"] == expected > 0


def test_the_output_of_panoptic_fpn(tmp_path):
    """COCOPanopticEvaluator needs panopticapi, which has no release, so PQ is worked out by hand."""
    ids = np.zeros((8, 8, 3), np.uint8)
    ids[:4, :, 0], ids[4:, :, 0] = 1, 2
    (tmp_path / "panoptic").mkdir()
    Image.fromarray(ids).save("panoptic/a.png")
    segments = [{"id": 1, "category_id": 18}, {"id": 2, "category_id": 193}]
    document = {
        "images": [{"id": 7, "file_name": "a.jpg", "height": 8, "width": 8}],
        "annotations": [{"image_id": 7, "file_name": "a.png", "segments_info": segments}],
        "categories": [{"id": 18, "name": "dog", "isthing": 1}, {"id": 193, "name": "grass", "isthing": 0}],
    }
    (tmp_path / "panoptic.json").write_text(json.dumps(document))
    DatasetCatalog.register("val", list)
    MetadataCatalog.get("val").set(
        panoptic_json="panoptic.json",
        panoptic_root="panoptic",
        thing_dataset_id_to_contiguous_id={18: 0},
        stuff_dataset_id_to_contiguous_id={0: 0, 193: 1},
    )
    masks = torch.zeros((1, 8, 8), dtype=torch.bool)
    masks[0, :3] = True
    dog = Instances((8, 8), pred_masks=masks, scores=torch.ones(1), pred_classes=torch.tensor([0]))
    combined = combine_semantic_and_instance_outputs(dog, torch.ones((8, 8), dtype=torch.long), 0.5, 0, 0.5)
    ours = jobs.Detectron2Evaluator("val", task="panoptic_seg")
    found = evaluated([{"image_id": 7}], [{"panoptic_seg": combined}], ours)["locsem_panoptic_seg"]
    assert (found["pq_things"], found["pq_stuff"]) == pytest.approx((3 / 4, 4 / 5))
