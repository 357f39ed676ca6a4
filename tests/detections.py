"""Seeded objects with crowds, tied scores and empty images, and pycocotools' figures for them."""

import contextlib
import copy
import io
import math

import numpy as np
import pytest
from pycocotools import mask as codec
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

NAMES = {2: "dog", 3: "cat", 7: "horse", 11: "sheep"}
SHAPE = (128, 144)
IMAGE_IDS = [30, 4, 100, 9, 17, 2, 55]
KEYS = ["ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"]
KEYS += ["ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"]


def _entry(random, image_id, near):
    """The mask lacks a corner of its box, so that the two differ in size and in IoU."""
    box = np.array([*random.integers(0, 3, 2) * 8, *random.choice([16, 34, 40, 98, 104, 104], 2)])
    category = random.choice(list(NAMES))
    if near and random.random() < 0.7:
        other = near[random.integers(len(near))]
        box, category = np.add(other["bbox"], random.choice([0, 0, 2, 6], 4)), other["category_id"]
    x, y, width, height = box.astype(int)
    mask = np.zeros(SHAPE, np.uint8, order="F")
    mask[y : y + height, x : x + width] = 1
    mask[y : y + height // 2, x : x + random.integers(width // 2)] = 0
    runs = {"size": list(SHAPE), "counts": codec.encode(mask)["counts"].decode()}
    box = box.astype(float).tolist()
    return {"image_id": image_id, "category_id": int(category), "bbox": box, "segmentation": runs}


def files(image_ids=IMAGE_IDS):
    """An annotation file and a list of results. The second image has no truth, and the third no results."""
    random = np.random.default_rng(0)
    annotations, results = [], []
    for place, image_id in enumerate(image_ids):
        own = [_entry(random, image_id, []) for _ in range(5 * (place != 1))]
        for number, entry in enumerate(own):
            area = float(codec.area(entry["segmentation"]))
            annotations.append(
                entry | {"id": len(annotations) + 1, "area": area, "iscrowd": int(number == 4)}
            )
        for _ in range(12 * (place != 2)):
            results.append(_entry(random, image_id, own) | {"score": int(random.integers(1, 4)) / 4})
    size = {"height": SHAPE[0], "width": SHAPE[1]}
    images = [{"id": key, "file_name": f"photo{place}.jpg", **size} for place, key in enumerate(image_ids)]
    categories = [{"id": key, "name": name} for key, name in NAMES.items()]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}, results


def arrays(entries, image_id):
    """One image's objects as the frameworks hold them: labels from 0, corners and dense masks."""
    own = [entry for entry in entries if entry["image_id"] == image_id]
    boxes = np.array([entry["bbox"] for entry in own], np.float32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    masks = np.array([codec.decode(entry["segmentation"]) for entry in own], bool).reshape(-1, *SHAPE)
    labels = np.array([list(NAMES).index(entry["category_id"]) for entry in own], np.int64)
    fields = {"scores": "score"} if "score" in entries[0] else {"iscrowd": "iscrowd", "area": "area"}
    more = {name: np.array([entry[key] for entry in own], np.float32) for name, key in fields.items()}
    return {"boxes": boxes, "masks": masks, "labels": labels} | more


def with_box_areas(truth):
    return truth | {
        "annotations": [one | {"area": math.prod(one["bbox"][2:])} for one in truth["annotations"]]
    }


def assert_as_pycocotools(figures, truth, results, iou_type, **parameters):
    # As all three frameworks do, so that a prediction's size is its mask's.
    dropped = "bbox" if iou_type == "segm" else "segmentation"
    results = [{key: value for key, value in one.items() if key != dropped} for one in copy.deepcopy(results)]
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        run = COCOeval(coco, coco.loadRes(results), iou_type)
        vars(run.params).update(parameters)
        run.evaluate()
        run.accumulate()
        run.summarize()
    assert 0.02 < run.stats[0] < 0.9
    expected = [math.nan if value == -1 else value for value in run.stats]
    assert [float(figures[key]) for key in KEYS] == pytest.approx(expected, abs=1e-12, nan_ok=True)
