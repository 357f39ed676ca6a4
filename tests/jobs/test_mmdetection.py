"""mmdetection needs compiled operators, so its data samples are built from mmengine's structures."""

import json
from types import SimpleNamespace

import pytest
from detections import IMAGE_IDS, NAMES, SHAPE, arrays, assert_as_pycocotools, files, with_box_areas
from support import require

from locsem import InputError, jobs

torch = require("torch")
mmengine = require("mmengine")
require("mmengine.evaluator")
structures = require("mmengine.structures")

CLASSES = list(NAMES.values())
TRUTH, RESULTS = files()


def sample(image_id, *, masks=True, results=RESULTS):
    found, truth = arrays(results, image_id), arrays(TRUTH["annotations"], image_id)
    made = structures.BaseDataElement(
        metainfo={"img_id": image_id, "img_path": f"val/{image_id}.jpg", "ori_shape": SHAPE}
    )
    found["bboxes"] = found.pop("boxes")
    made.pred_instances = structures.InstanceData(
        **{key: torch.tensor(values) for key, values in found.items() if masks or key != "masks"}
    )
    for name, chosen in (
        ("gt_instances", truth["iscrowd"] == 0),
        ("ignored_instances", truth["iscrowd"] == 1),
    ):
        objects = structures.BaseDataElement(
            labels=torch.tensor(truth["labels"][chosen]),
            bboxes=SimpleNamespace(tensor=torch.tensor(truth["boxes"][chosen])),
            masks=SimpleNamespace(to_ndarray=truth["masks"][chosen].copy),
        )
        setattr(made, name, objects)
    return made


def evaluated(samples, names=CLASSES, **config):
    evaluator = mmengine.evaluator.Evaluator({"type": "locsem.jobs.MMEngineMetric", **config})
    evaluator.dataset_meta = {"classes": names}
    figures = evaluator.offline_evaluate(samples, chunk_size=2)
    return {name.removeprefix("locsem/"): value for name, value in figures.items()}


@pytest.fixture
def ann_file(tmp_path):
    (tmp_path / "truth.json").write_text(json.dumps(TRUTH))
    return str(tmp_path / "truth.json")


@pytest.mark.parametrize("has_file", [False, True])
@pytest.mark.parametrize(("masks", "iou_type"), [(True, None), (True, "bbox"), (False, None)])
def test_ap_is_pycocotools(ann_file, has_file, masks, iou_type):
    samples = [sample(key, masks=masks) for key in IMAGE_IDS]
    found = evaluated(samples, ann_file=ann_file if has_file else None, iou_type=iou_type)
    truth = TRUTH if has_file or masks else with_box_areas(TRUTH)
    assert_as_pycocotools(found, truth, RESULTS, iou_type or ("segm" if masks else "bbox"))
    assert ("pq" in found) == masks
    nothing = evaluated(samples[2:3], ann_file=ann_file if has_file else None, iou_type=iou_type)
    assert (nothing.keys(), nothing["ap"]) == (found.keys(), 0)


def test_masks_go_by_their_own_scores(ann_file):
    samples = [sample(key) for key in IMAGE_IDS]
    for found in (one.pred_instances for one in samples):
        found.mask_scores, found.scores = found.scores, 1 - found.scores
    assert_as_pycocotools(evaluated(samples, ann_file=ann_file), TRUTH, RESULTS, "segm")


def test_a_data_set_of_some_categories_numbers_them_in_the_files_order(ann_file):
    results = [result for result in RESULTS if result["category_id"] in (3, 11)]
    samples = [sample(key, results=results) for key in IMAGE_IDS]
    for one in samples:
        one.pred_instances.labels //= 2
    found = evaluated(samples, ["sheep", "cat"], ann_file=ann_file)
    assert_as_pycocotools(found, TRUTH, results, "segm", catIds=[3, 11])


def test_a_models_own_vocabulary(ann_file):
    words = ["poodle", "Siamese cat", "stallion", "ewe"]
    found = evaluated(
        [sample(key) for key in IMAGE_IDS], words[:3], ann_file=ann_file, predicted_classes=words
    )
    assert_as_pycocotools(found, TRUTH, RESULTS, "segm")


def test_bad_input_is_named(ann_file):
    good = sample(30, masks=False).to_dict()
    for message, fields, names, path in (
        ("no category named 'cow'", good, ["cow"], ann_file),
        ("the classes .*3, and the data set has 2", good, CLASSES[:2], ann_file),
        ("no image with the id 1", good | {"img_id": 1}, CLASSES, ann_file),
        ("no pred_instances", {"img_id": 30}, CLASSES, ann_file),
        ("val/30.jpg.*no gt_instances", good | {"gt_instances": {}}, CLASSES, None),
        ("after Resize", good | {"ori_shape": (64, 72), "img_shape": SHAPE}, CLASSES, None),
    ):
        with pytest.raises(InputError, match=message):
            evaluated([fields], names, ann_file=path)
    with pytest.raises(InputError, match="no annotation file"):
        jobs.MMEngineMetric(ann_file="none.json")
