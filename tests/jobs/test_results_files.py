"""Results as tools write them give the figures of a clean file, or a refusal that names the cause."""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as codec
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from locsem import InputError
from locsem.jobs import score_folders

SIZE = HEIGHT, WIDTH = 16, 24
NAMES = {1: "cat", 2: "dog"}
TABLE = {0: "background", **NAMES}


def runs(box, size=SIZE):
    x, y, width, height = box
    mask = np.zeros(size, np.uint8, order="F")
    mask[y : y + height, x : x + width] = 1
    return {"size": list(size), "counts": codec.encode(mask)["counts"].decode()}


def polygon(box):
    x, y, width, height = box
    return [[x, y, x + width, y, x + width, y + height, x, y + height]]


def entries(form, *objects):
    return [
        {"image_id": image, "category_id": category, "bbox": box, "segmentation": form(box), **more}
        for image, category, box, more in objects
    ]


TRUTH = {
    "images": [{"id": n, "file_name": f"{n + 1:04}.jpg", "height": HEIGHT, "width": WIDTH} for n in (0, 1)],
    "categories": [{"id": key, "name": name} for key, name in NAMES.items()],
    "annotations": entries(
        polygon,
        (0, 1, [2, 2, 8, 8], {"id": 1, "area": 64, "iscrowd": 0}),
        (0, 2, [14, 8, 8, 6], {"id": 2, "area": 48, "iscrowd": 0}),
        (1, 1, [12, 1, 10, 8], {"id": 3, "area": 80, "iscrowd": 0}),
    ),
}
RESULTS = entries(
    runs,
    (0, 1, [2, 2, 8, 7], {"score": 0.9}),
    (1, 1, [12, 1, 10, 7], {"score": 0.6}),
    (0, 2, [15, 8, 7, 6], {"score": 0.8}),
    (1, 1, [12, 11, 5, 4], {"score": 0.7}),
    (1, 2, [0, 0, 24, 16], {"score": 0.01}),
)


def each(listed, *without, **changes):
    """Changes are values, or functions of the entry."""
    return [
        {key: value for key, value in entry.items() if key not in without}
        | {key: change(entry) if callable(change) else change for key, change in changes.items()}
        for entry in listed
    ]


def truth_with(*without, **changes):
    return TRUTH | {"annotations": each(TRUTH["annotations"], *without, **changes)}


def name(entry):
    return NAMES[entry["category_id"]]


def stem(entry):
    return f"{entry['image_id'] + 1:04}"


def corners(entry):
    x, y, width, height = entry["bbox"]
    return [x, y, x + width, y + height]


def shares(numbers):
    return np.divide(numbers, (WIDTH, HEIGHT) * (len(numbers) // 2)).tolist()


@pytest.fixture
def score(scratch):
    def scored(truth=TRUTH, results=RESULTS, **options):
        for path, content in (("truth.json", truth), ("results.json", results)):
            Path(path).write_text(json.dumps(content))
        return score_folders("truth.json", "results.json", **options).result()

    return scored


def reference(truth, results, iou_type):
    with contextlib.redirect_stdout(io.StringIO()):
        known = COCO()
        known.dataset = json.loads(json.dumps({"info": {}, **truth}))
        known.createIndex()
        evaluation = COCOeval(known, known.loadRes(json.loads(json.dumps(results))), iou_type)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return pytest.approx(evaluation.stats[0], abs=1e-12)


AP = reference(TRUTH, RESULTS, "segm")
MIOU = pytest.approx((556 / 600 + 126 / 164 + 42 / 48) / 3)
ROBOFLOW = [
    {"id": 0, "name": "pets", "supercategory": "none"},
    *each(TRUTH["categories"], supercategory="pets"),
]
SAME = {
    "clean": {},
    "polygons": {"results": each(RESULTS, segmentation=lambda entry: polygon(entry["bbox"]))},
    "no boxes or areas": {
        "truth": truth_with("bbox", "area", "iscrowd", "id"),
        "results": each(RESULTS, "bbox"),
    },
    "boxes of zeros": {"results": each(RESULTS, bbox=[0, 0, 0, 0]), "iou_type": "bbox"},
    "boxes beside masks as corners": {"results": each(RESULTS, bbox=corners)},
    "quotes": {
        "truth": truth_with(iscrowd="0", area=lambda entry: str(entry["area"])),
        "results": each(
            RESULTS,
            bbox=lambda entry: list(map(str, entry["bbox"])),
            **{key: lambda entry, key=key: str(entry[key]) for key in ("image_id", "category_id", "score")},
        ),
    },
    "confidence": {"results": each(RESULTS, "score", confidence=lambda entry: entry["score"])},
    "ids under label": {"results": each(RESULTS, "category_id", label=lambda entry: entry["category_id"])},
    **{
        f"text under {key}": {
            "results": each(RESULTS, "category_id", **{key: lambda entry: name(entry).upper()})
        }
        for key in ("label", "category_name", "caption", "phrase", "text", "category_id")
    },
    "text that agrees": {"results": each(RESULTS, label=lambda entry: name(entry).title())},
    "text beside one id": {"results": each(RESULTS, phrase=name, category_id=1)},
    "text on some": {"results": [*each(RESULTS[:2], "category_id", label=name), *RESULTS[2:]]},
    "text in the truth": {
        "truth": {
            "images": TRUTH["images"],
            "annotations": each(TRUTH["annotations"], "category_id", label=name),
        }
    },
    "captions in the truth": {"truth": truth_with(caption="the one on the left")},
    "categories from 0": {
        "results": each(RESULTS, category_id=lambda entry: entry["category_id"] - 1),
        "predicted_classes": ["cat", "dog"],
    },
    "ids and file names": {
        "results": each(
            RESULTS, image_id=lambda entry: int(stem(entry)), file_name=lambda entry: f"{stem(entry)}.jpg"
        )
    },
    "ids from numeric names": {"results": each(RESULTS, image_id=lambda entry: int(stem(entry)))},
    "ids from other names": {
        "truth": TRUTH
        | {"images": each(TRUTH["images"], file_name=lambda image: f"val/p.{image['id']}.jpg")},
        "results": each(RESULTS, image_id=lambda entry: f"p.{entry['image_id']}"),
    },
    "paths for ids": {
        "results": each(RESULTS, "image_id", file_name=lambda entry: f"C:\\val\\{stem(entry)}.png")
    },
    "one stem": {
        "truth": TRUTH | {"images": each(TRUTH["images"], file_name=lambda image: f"a.{image['id']}")}
    },
    "one file name": {"truth": TRUTH | {"images": each(TRUTH["images"], file_name="a.jpg")}},
    "a parent category": {"truth": TRUTH | {"categories": ROBOFLOW}},
    "all crowds": {"truth": truth_with(iscrowd=1), "crowds": "objects"},
    "torchmetrics": {
        "truth": TRUTH
        | {"images": each(TRUTH["images"], "file_name"), "categories": [{"id": 0, "name": "0"}]},
        "classes": TABLE,
    },
    "a whole document": {
        "results": {
            "images": [{"id": 0}, {"id": 1}],
            "annotations": RESULTS,
            "categories": [{"id": 0, "name": "0"}],
        }
    },
    "twice the size": {
        "results": each(
            RESULTS, "bbox", segmentation=lambda entry: runs(np.multiply(entry["bbox"], 2), (32, 48))
        ),
        "resize": True,
    },
}


@pytest.mark.parametrize("job", SAME.values(), ids=SAME)
def test_the_figures_are_those_of_a_clean_file(score, job):
    result = score(**job)
    assert (result.ap.score, result.miou.score) == (AP, MIOU)


BOXES = each(RESULTS, "segmentation")
TRUE_BOXES = truth_with("segmentation", "area")
ONE_WITHOUT_MASK = TRUTH | {
    "annotations": [*TRUTH["annotations"][:2], *each(TRUTH["annotations"][2:], segmentation=[])]
}
SAME_BOXES = {
    "in the results": {"results": BOXES},
    "in the truth": {"truth": TRUE_BOXES},
    "empty masks and no sizes": {
        "truth": truth_with(segmentation=[]) | {"images": each(TRUTH["images"], "height", "width")},
        "results": each(RESULTS, segmentation=[]),
    },
    "against masks alone": {"truth": truth_with("bbox", "area"), "results": BOXES},
    "by choice": {"truth": ONE_WITHOUT_MASK, "iou_type": "bbox", "measures": "ap"},
    "corners": {"results": each(BOXES, bbox=corners), "box_format": "xyxy"},
    "corners in both": {
        "truth": truth_with("segmentation", "area", bbox=corners),
        "results": each(BOXES, bbox=corners),
        "box_format": "xyxy",
    },
}


@pytest.mark.parametrize("job", SAME_BOXES.values(), ids=SAME_BOXES)
def test_boxes_alone_give_ap_alone(score, job):
    result = score(**job)
    assert result.ap.score == reference(TRUTH, BOXES, "bbox")
    assert result.to_dict().get("miou", {}).get("score") is None


TURNED = each(TRUTH["images"], height=WIDTH, width=HEIGHT)
REFUSED = {
    "corners": {"results": each(BOXES, bbox=corners)},
    "no corners": {"results": BOXES, "box_format": "xyxy"},
    "boxes all lie between 0 and 1": {"results": each(BOXES, bbox=lambda entry: shares(entry["bbox"]))},
    "coordinates all lie between 0 and 1": {
        "results": each(RESULTS, segmentation=lambda entry: [shares(polygon(entry["bbox"])[0])])
    },
    "image 0001: its polygons .* swapped": {"truth": TRUTH | {"images": TURNED}, "results": []},
    "image 0002: an object has no 'segmentation'": {"truth": ONE_WITHOUT_MASK},
    "image 0001: an object has no 'segmentation'": {"results": [*RESULTS, BOXES[0]]},
    "has no 'segmentation'; give masks": {"results": BOXES, "iou_type": "segm"},
    "neither a 'segmentation' nor a 'bbox'": {"results": each(BOXES, "bbox")},
    "only some results have a 'score'": {"results": [*RESULTS, *each(RESULTS[:1], "score")]},
    "category ids 0, .*`predicted_classes`": {"results": each(RESULTS, category_id=0)},
    "category ids 3, ": {"results": each(RESULTS, category_id=3)},
    "category ids 0, ": {"truth": TRUTH | {"categories": ROBOFLOW}, "results": each(RESULTS, category_id=0)},
    "one 'caption' for all categories": {"results": each(RESULTS, caption="cat . dog .")},
    "none of its image ids": {"results": each(RESULTS, image_id=77)},
    "crowd": {"truth": truth_with(iscrowd=1)},
    "image 0001: mask 2 .* do not add up": {
        "results": [RESULTS[0], *each(RESULTS[:1], segmentation={"size": SIZE, "counts": [5, 380]})]
    },
}


@pytest.mark.parametrize(("cause", "job"), REFUSED.items(), ids=REFUSED)
def test_a_refusal_names_the_cause(score, cause, job):
    with pytest.raises(InputError, match=cause):
        score(**job)


def test_no_results_at_all(score):
    assert score(results=[]).ap.score == score(TRUE_BOXES, []).ap.score == 0


def test_unknown_categories_may_be_left_out(score):
    results = [*RESULTS, *each(RESULTS[:1], category_id=0), *each(RESULTS[:1], category_id=9)]
    assert score(results=results, predicted_ignore=[0, 9]).ap.score == AP


def test_any_text_is_a_label(score):
    texts = ["", " ", "7", "a | b", "cat, dog", "bank (9)", "=1+1", "x" * 500, "\ud800", "a\nb"]
    junk = [{**RESULTS[4], "phrase": text, "score": 0.001} for text in texts]
    assert score(results=each(RESULTS, "category_id", phrase=name) + each(junk, "category_id")).ap.score == AP


@pytest.mark.parametrize(("size", "is_noted"), [((24, 24), True), ((11, 16), False)])
def test_resizing_to_other_proportions_is_noted(score, caplog, size, is_noted):
    score(results=each(RESULTS, segmentation=runs([1, 1, 4, 4], size)), resize=True)
    assert ("padding" in caplog.text) == is_noted


@pytest.fixture
def one_map(scratch):
    ids = np.zeros(SIZE, np.uint8)
    ids[2:10, 2:10], ids[8:14, 14:22] = 1, 2
    Path("maps").mkdir()
    Image.fromarray(ids).save("maps/0001.png")
    return ids


def test_maps_use_0_for_background_beside_a_parent_category(one_map):
    Path("truth.json").write_text(json.dumps(TRUTH | {"categories": ROBOFLOW}))
    assert score_folders("truth.json", "maps", missing="skip").result().miou.score == 1


def test_semantic_results_of_detectron2(one_map):
    masks = [codec.encode(np.asfortranarray(one_map == key, np.uint8))["counts"].decode() for key in TABLE]
    results = [
        {
            "file_name": "datasets/val/0001.jpg",
            "category_id": key,
            "segmentation": {"size": SIZE, "counts": mask},
        }
        for key, mask in enumerate(masks)
    ]
    Path("results.json").write_text(json.dumps(results))
    for table in (TABLE, ["wall", "cat", "dog"]):
        assert score_folders("maps", "results.json", table).result().miou.score == 1
    Path("results.json").write_text(json.dumps(BOXES))
    with pytest.raises(InputError, match="boxes are scored only against a file of objects"):
        score_folders("maps", "results.json", TABLE)


def test_lvis_truth_counts_only_the_classes_that_it_checked(score):
    images = [
        image | {"neg_category_ids": [], "not_exhaustive_category_ids": [1]} for image in TRUTH["images"]
    ]
    truth = TRUTH | {
        "images": images,
        "categories": each(TRUTH["categories"], frequency=lambda c: "rf"[c["id"] - 1]),
    }
    result = score(truth, [*RESULTS, RESULTS[4] | {"score": 1}])
    assert (result.ap.rare, result.ap.frequent) == pytest.approx((0.8, 0.8))
    assert result.miou.reason


@pytest.mark.parametrize(
    ("truth", "results", "expected"),
    [
        (
            "coco_example/instances_val2014_100",
            "coco_example/instances_val2014_fakesegm100_results",
            0.3195452758576433,
        ),
        (
            "coco_example/instances_val2014_100",
            "coco_example/instances_val2014_fakebbox100_results",
            0.5045806987249628,
        ),
        ("coco200/annotations/instances_val2017", "predictions/coco_val_detr_boxes", 0.476987119803681),
    ],
)
def test_published_files_give_the_ap_of_pycocotools(data, truth, results, expected):
    result = score_folders(data / f"{truth}.json", data / f"{results}.json").result()
    assert result.ap.score == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"min_score": 0.85}),
        ({"measures": "ap"}, {}),
        ({"measures": "pq"}, {}),
        ({}, {"crowds": "objects"}),
    ],
)
def test_resuming_takes_the_new_options_of_masks(score, before, after):
    truth = truth_with(iscrowd=lambda entry: int(entry["id"] == 3))
    score(truth, save="run", **before)
    resumed, fresh = score(truth, save="run", resume=True, **after), score(truth, **after)
    assert (resumed.ap.score, resumed.pq.score) == (fresh.ap.score, fresh.pq.score)


def test_the_other_of_coco_stuff_counts_in_pq(score):
    ids = {"category_id": lambda entry: {1: 92, 2: 183}[entry["category_id"]]}
    truth = truth_with(**ids) | {"categories": [{"id": 92, "name": "banner"}, {"id": 183, "name": "other"}]}
    assert score(truth, each(RESULTS, **ids), classes="coco-stuff").pq.classes == 2


@pytest.mark.parametrize("scale", [1, 2])
def test_resized_masks_may_have_boxes_at_either_size(score, scale):
    results = each(
        RESULTS,
        segmentation=lambda entry: runs([2 * n for n in entry["bbox"]], (2 * HEIGHT, 2 * WIDTH)),
        bbox=lambda entry: [scale * n for n in entry["bbox"]],
    )
    assert score(results=results, resize=True, iou_type="bbox").ap.score == score(iou_type="bbox").ap.score


def test_what_is_not_needed_of_the_truth_is_not_refused(score):
    truth = truth_with("segmentation", confidence="high", score=float("nan"))
    truth["images"] = each(TRUTH["images"], height=0, width=0)
    results = each(RESULTS, "score", "segmentation", conf=lambda entry: entry["score"])
    assert score(truth, results).ap.score == score(iou_type="bbox").ap.score
