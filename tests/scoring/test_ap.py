"""AP against pycocotools and the lvis package, and what those do not have."""

import contextlib
import copy
import io
import json
import logging
import math
from collections import defaultdict

import numpy as np
import pytest
from pycocotools import mask as codec
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import require

import locsem
from locsem import Evaluator, InputError, Instances
from locsem.measures import _ap

NAMES = {2: "dog", 3: "cat", 7: "horse", 8: "cow", 11: "sheep"}
FREQUENCY = {2: "f", 3: "f", 7: "c", 8: "r", 11: "r"}
SHAPE = (128, 144)
PRECISIONS = ["score", "ap50", "ap75", "small", "medium", "large"]
COCO_FIGURES = [*PRECISIONS, "ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"]
LVIS_FIGURES = [*PRECISIONS, "rare", "common", "frequent", "ar300", "ar_small", "ar_medium", "ar_large"]


def rectangle(box):
    x, y, width, height = map(int, box)
    mask = np.zeros(SHAPE, np.uint8, order="F")
    mask[y : y + height, x : x + width] = 1
    return mask


def random_files(seed, *, is_lvis=False, most=14):
    """On a coarse grid, so that IoUs tie, meet the thresholds, and sizes fall on the ends of the ranges."""
    random = np.random.default_rng(seed)

    def entry(image_id, near):
        box = [*random.integers(0, 4, 2) * 8, *random.choice([0, 8, 16, 32, 32, 40, 64, 96, 96, 104], 2)]
        category = random.choice(list(NAMES))
        if near and random.random() < 0.7:
            other = near[random.integers(len(near))]
            box = np.maximum(np.add(other["bbox"], random.choice([0, 0, 0, 8, -8], 4)), 0)
            category = other["category_id"] if random.random() < 0.7 else category
        box = np.add(box, random.random(4) * (seed % 3 == 0)).tolist()
        mask = codec.encode(rectangle(box))
        return {"image_id": image_id, "category_id": int(category), "bbox": box, "segmentation": mask}

    images, annotations, results = [], [], []
    for image_id in (random.permutation(30)[:8] + 1).tolist():
        lists = {name: random.permutation(list(NAMES))[:2].tolist() for name in ("neg", "not_exhaustive")}
        lists = {f"{name}_category_ids": ids for name, ids in lists.items() if is_lvis}
        images.append({"id": image_id, "height": SHAPE[0], "width": SHAPE[1], **lists})
        own = []
        for _ in range(random.choice([0, 2, 5, 9])):
            found = entry(image_id, own)
            area = float(codec.area(found["segmentation"]) * random.choice([1, 1, 0.9]))
            is_crowd = int(random.random() < 0.15)
            own.append({**found, "id": len(annotations) + len(own) + 1, "area": area, "iscrowd": is_crowd})
        annotations += own
        count = random.choice([0, 3, most])
        results += [{**entry(image_id, own), "score": random.integers(1, 6) / 5} for _ in range(count)]
    categories = [{"id": key, "name": name, "frequency": FREQUENCY[key]} for key, name in NAMES.items()]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}, results


def without_boxes(results):
    return [{key: value for key, value in result.items() if key != "bbox"} for result in results]


def evaluated(truth, results, *, masks=True, **options):
    categories = {category["id"]: category["name"] for category in truth["categories"]}
    evaluator = Evaluator(categories, trust_ids=True, **options)
    own, found = defaultdict(list), defaultdict(list)
    for entries, by_image in ((truth["annotations"], own), (results, found)):
        for entry in entries:
            by_image[entry["image_id"]].append(entry)

    def instances(entries, image, fields, **more):
        more |= {name: [entry[key] for entry in entries] for name, key in fields.items()}
        segments = [entry["segmentation"] for entry in entries] if masks else None
        return Instances(segments, shape=(image["height"], image["width"]), box_format="xywh", **more)

    fields = {"labels": "category_id"} | ({"boxes": "bbox"} if "bbox" in results[0] else {})
    for number, image in enumerate(truth["images"]):
        true = instances(
            own[image["id"]],
            image,
            {"labels": "category_id", "boxes": "bbox", "crowd": "iscrowd", "areas": "area"},
            image_id=image["id"],
            negative=image.get("neg_category_ids"),
            not_exhaustive=image.get("not_exhaustive_category_ids"),
            frequency=FREQUENCY if "neg_category_ids" in image else None,
        )
        evaluator.add(
            f"photo{number}", true, instances(found[image["id"]], image, fields | {"scores": "score"})
        )
    return evaluator


def by_pycocotools(truth, results, iou_type, **parameters):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        run = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), iou_type)
        vars(run.params).update(parameters)
        run.evaluate()
        run.accumulate()
        run.summarize()
    return run


def by_lvis(truth, results, iou_type, most, monkeypatch):
    lvis = require("lvis")
    monkeypatch.setattr(logging.Logger, "warn", logging.Logger.debug, raising=False)
    monkeypatch.setattr(np, "float", float, raising=False)
    monkeypatch.setattr(lvis.LVIS, "_load_json", lambda *_: copy.deepcopy(truth))
    known = lvis.LVIS("truth")
    run = lvis.LVISEval(known, lvis.LVISResults(known, copy.deepcopy(results), most), iou_type)
    run.run()
    return list(run.results.values())


def assert_figures(ap, names, expected):
    expected = [math.nan if value == -1 else value for value in expected]
    found = {name: getattr(ap, name) for name in names}
    assert found == pytest.approx(dict(zip(names, expected, strict=True)), abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("seed", range(24))
def test_all_twelve_figures_are_pycocotools(seed):
    truth, results = random_files(seed, most=600 if seed < 2 else 14 if seed % 4 else 120)
    iou_type = "bbox" if seed % 2 else "segm"
    results = without_boxes(results) if seed % 5 == 2 else results
    result = evaluated(truth, results, iou_type=iou_type).result()
    theirs = by_pycocotools(truth, results, iou_type)
    assert_figures(result.ap, COCO_FIGURES, theirs.stats)
    assert_figures(result.ap, ["agnostic"], by_pycocotools(truth, results, iou_type, useCats=0).stats[:1])
    curves = np.nan_to_num(result.measures["ap"].curves[-len(NAMES) :], nan=-1)
    assert np.allclose(curves, theirs.eval["precision"][..., 0, -1].transpose(2, 0, 1), rtol=0, atol=1e-12)
    by_class = [result.per_class[key]["ap"] for key in NAMES]
    expected = theirs.eval["precision"][..., 0, -1].mean(axis=(0, 1))
    assert np.nan_to_num(by_class, nan=-1) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(16))
def test_federated_truth_is_scored_as_by_lvis(seed, monkeypatch):
    truth, results = random_files(seed, is_lvis=True, most=400 if seed < 2 else 40)
    iou_type = "bbox" if seed % 2 else "segm"
    results = without_boxes(results) if seed % 5 == 2 else results
    result = evaluated(truth, results, iou_type=iou_type).result()
    assert_figures(result.ap, LVIS_FIGURES, by_lvis(truth, results, iou_type, 300, monkeypatch))
    assert math.isnan(result.ap.ar100)
    assert "LVIS" in result.miou.reason
    assert result.pq.reason == result.miou.reason


@pytest.mark.parametrize("seed", range(4))
def test_fixed_ap_limits_each_class_and_no_image(seed, monkeypatch):
    truth, results = random_files(seed, is_lvis=True, most=400)
    monkeypatch.setattr(_ap, "_FIXED_DETECTIONS", 150)
    ranked = sorted(results, key=lambda result: (-result["score"], result["image_id"]))
    best = [r for key in NAMES for r in [r for r in ranked if r["category_id"] == key][:150]]
    names = [name.replace("ar300", "ar") for name in LVIS_FIGURES]
    ap = evaluated(truth, results, masks=False).result(fixed_ap=True).ap
    assert_figures(ap, names, by_lvis(truth, best, "bbox", -1, monkeypatch))


@pytest.mark.kernel
def test_another_limit_can_be_had_from_the_same_records():
    truth, results = random_files(4, most=120)
    ap = evaluated(truth, results).result(max_detections=10).ap
    theirs = by_pycocotools(truth, results, "segm")
    precision = theirs.eval["precision"][..., 0, 1]
    assert_figures(ap, ["score", "ar", "ar100"], [precision[precision > -1].mean(), theirs.stats[7], -1])


@pytest.mark.kernel
def test_a_draw_scores_as_its_images_alone():
    truth, results = random_files(5)
    result = evaluated(truth, results).result()
    chosen = np.array([1, 0, 0, 1, 1, 0, 1, 0], bool)
    drawn = result.measures["ap"].sums()(np.stack([chosen * 2.0, ~chosen * 2.0], axis=1))
    for draw, half in enumerate((chosen, ~chosen)):
        ids = [image["id"] for image, is_in in zip(truth["images"], half, strict=True) if is_in]
        expected = by_pycocotools(truth, results, "segm", imgIds=ids).stats[:3]
        assert [drawn[key][draw] for key in ("ap", "ap50", "ap75")] == pytest.approx(expected, abs=1e-12)


def test_two_systems_are_compared_by_their_boxes():
    truth, results = random_files(5)
    exact = [{**annotation, "score": 1.0} for annotation in truth["annotations"] if not annotation["iscrowd"]]
    poor, good = (evaluated(truth, found, masks=False) for found in (results, exact))
    comparison = locsem.compare(poor, good, draws=100)
    assert 0 < comparison.ap.low < comparison.ap.difference < comparison.ap.high
    assert {row["measure"] for row in comparison.classes} == {"ap"}
    json.dumps(comparison.to_dict(), allow_nan=False)
    truth["annotations"][0]["area"] += 1
    with pytest.raises(InputError, match="different truth"):
        locsem.compare(poor, evaluated(truth, exact, masks=False))


@pytest.mark.kernel
def test_words_count_as_the_class_that_they_map_to():
    masks = np.eye(4, dtype=bool)[:, None]
    evaluator = Evaluator({1: "dog", 2: "cat", 3: "car"}, unseen=["cat"])
    found = Instances(masks, ["poodle", "moggy thing", "toaster", "taxi"], scores=[0.9, 0.8, 0.7, 0.6])
    evaluator.add("a", Instances(masks, [1, 2, 3, 3]), found)
    result = evaluator.result(class_map={"moggy thing": None})
    assert [result.per_class[key]["ap"] for key in (1, 2, 3)] == pytest.approx([1, 0, 51 / 101])
    assert (result.ap.no_class, result.ap.agnostic, result.ap.unseen) == (0.5, 1, 0)
    assert result.ap.seen == pytest.approx(76 / 101)
    assert any("50.0% of the predictions" in note for note in result.notes)
    mapped = evaluator.result(class_map={"moggy thing": "cat"}, exclude=["car"]).ap
    assert (mapped.score, mapped.classes, mapped.harmonic) == (1, 2, 1)


def test_a_limit_that_cuts_into_the_truth_is_told():
    boxes = [[10 * number, 0, 5, 5] for number in range(110)]
    evaluator, objects = Evaluator(["dog"]), Instances(None, [0] * 110, boxes=boxes)
    evaluator.add("a", objects, objects)
    assert evaluator.result().ap.score == pytest.approx(91 / 101)
    assert any("up to 110" in note for note in evaluator.result().notes)
    raised = evaluator.result(max_detections=110)
    assert raised.ap.score == 1
    assert not any("up to" in note for note in raised.notes)


@pytest.mark.parametrize(
    ("truth", "results", "expected"),
    [
        ("coco_example/instances_val2014_100.json", "coco_example/*fakesegm100*", 0.3195452758576433),
        ("coco_example/instances_val2014_100.json", "coco_example/*fakebbox100*", 0.5045806987249628),
        (
            "coco200/annotations/instances_val2017.json",
            "predictions/coco_val_detr_boxes.json",
            0.476987119803681,
        ),
    ],
)
def test_real_results(data, truth, results, expected):
    truth, results = (json.loads(next(data.glob(name)).read_text()) for name in (truth, results))
    ap = evaluated(truth, results, masks="segmentation" in results[0]).result().ap
    assert ap.score == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("file_ids", "expected"), [((None, None), 1), ((10, 9), 0.5), (("10", "9"), 1)])
def test_equal_scores_go_by_the_file_s_image_ids(file_ids, expected):
    evaluator, found = Evaluator(["dog"]), Instances(None, [0], boxes=[[0, 0, 5, 5]])
    evaluator.add("a", Instances(None, [0], boxes=[[0, 0, 5, 5]], image_id=file_ids[0]), found)
    evaluator.add("b", Instances(None, [], image_id=file_ids[1]), found)
    assert evaluator.result().ap.score == expected


@pytest.mark.parametrize(
    "scores", [(1.0, 1 + 2**-52), (-1 - 2**-52, -1.0), (-5e-324, 0.0), (-2.0, 3.0), (1e-300, 1e300)]
)
def test_the_last_bit_of_a_score_orders_two_images(scores):
    def ap(first, second):
        evaluator = locsem.Evaluator()
        for image, (box, score) in enumerate([([50, 50, 9, 9], first), ([0, 0, 9, 9], second)]):
            truth = locsem.Instances(None, ["dog"], boxes=[[0, 0, 9, 9]])
            evaluator.add(image, truth, locsem.Instances(None, ["dog"], boxes=[box], scores=[score]))
        return evaluator.result().ap.score

    assert ap(*scores) == pytest.approx(51 / 101)
    assert ap(*scores[::-1]) == ap(0.0, -0.0) == ap(-0.0, 0.0) == pytest.approx(51 / 202)
