"""Instances in each of their forms, the one map that they make, and their records."""

import json
import math
import pickle
import re

import numpy as np
import pytest
from pycocotools import mask as codec
from support import require

from locsem import Evaluator, InputError, Instances, Segmentation

NAMES = {1: "dog", 2: "cat", 3: "horse", 4: "car"}
SHAPE = (24, 32)


def stack(*boxes):
    masks = np.zeros((len(boxes), *SHAPE), bool)
    for mask, (x, y, width, height) in zip(masks, boxes, strict=True):
        mask[y : y + height, x : x + width] = True
    return masks


def random_masks(random, count):
    return stack(*np.hstack([random.integers(0, 14, (count, 2)), random.choice([4, 6, 9], (count, 2))]))


def scored(truth, prediction, classes=NAMES, **options):
    evaluator = Evaluator(classes, **options)
    evaluator.add("a", truth, prediction)
    return evaluator.result()


def figures(result, *names):
    return [result.to_dict()[name] for name in names]


def random_run(images, **options):
    evaluator = Evaluator(NAMES, **options)
    for image in images:
        random = np.random.default_rng(image)
        masks, labels = random_masks(random, 12), random.integers(1, 5, 12)
        truth = Instances(masks[: image % 7], labels[: image % 7], crowd=np.arange(image % 7) == 3)
        words = random.choice(["dog", "poodle", "cat", "taxi", "toaster"], 12)
        found = np.roll(masks, image % 2, axis=1)
        evaluator.add(
            image, truth, Instances(found, words if image % 3 else labels, scores=random.random(12))
        )
    return evaluator


BOXES = [(2, 2, 12, 10), (10, 8, 8, 6)]
MASKS = stack(*BOXES)
TRUTH = Instances(MASKS, [1, 2])


@pytest.mark.parametrize(
    "form",
    [
        lambda: MASKS.astype(np.uint8) * 255,
        lambda: MASKS.astype(np.float32)[:, None],
        lambda: MASKS.astype(np.int64).tolist(),
        lambda: list(MASKS),
        lambda: require("torch").from_numpy(MASKS),
        lambda: list(require("torch").from_numpy(MASKS)[:, None]),
        lambda: codec.encode(np.asfortranarray(MASKS.transpose(1, 2, 0), np.uint8)),
    ],
)
@pytest.mark.parametrize("shape", [None, SHAPE])
def test_every_form_of_masks_gives_the_same_runs(form, shape):
    masks = Instances(form(), [1, 2], shape=shape).masks
    assert (masks.shape, masks.counts.tolist()) == (SHAPE, TRUTH.masks.counts.tolist())


def test_polygons_need_the_shape():
    polygons = [[[x, y, x + w, y, x + w, y + h, x, y + h]] for x, y, w, h in BOXES]
    assert scored(TRUTH, Instances(polygons, [1, 2], shape=SHAPE)).miou.score == 1
    with pytest.raises(InputError, match="polygons with shape="):
        Instances(polygons, [1, 2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"masks": MASKS * 0.8}, "holds 0.8"),
        ({"masks": MASKS[0]}, "has the shape"),
        ({"masks": MASKS.transpose(1, 2, 0)}, "2 labels for 24 masks"),
        ({"masks": [MASKS[0], MASKS[1, 1:]]}, "has the shapes"),
        ({"masks": None}, "neither masks nor boxes"),
        ({"labels": "dog"}, "labels is 'dog'"),
        ({"labels": [1, "dog"]}, "ids alone, or text alone"),
        ({"labels": [1, 2.5]}, "a whole number or a text"),
        ({"scores": [0.5, math.nan]}, "nan for object 1"),
        ({"scores": [0.5]}, "scores has the shape"),
        ({"scores": ["high", "low"]}, "give numbers"),
        ({"boxes": [[0, 0, 1], [0, 0, 1]]}, "boxes has the shape"),
        ({"boxes": BOXES, "box_format": "cxcywh"}, "box_format"),
        ({"labels": np.ones(100_001, int)}, "may have 100,000"),
        ({"crowd": [0, 2]}, "True or False"),
        ({"shape": (24,)}, "a height and a width"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Instances(**{"masks": MASKS, "labels": [1, 2]} | arguments)


@pytest.mark.parametrize(
    ("truth", "prediction", "options", "message"),
    [
        (TRUTH, Instances(MASKS, [1, 9], scores=[1, 0]), {}, "'a': the prediction has the id 9"),
        (Instances(MASKS, ["dog", "wolf"]), TRUTH, {}, "the truth has labels .* 'wolf'"),
        (TRUTH, Instances(MASKS[:, 1:], [1, 2]), {}, "at the truth's size"),
        (TRUTH, Instances(None, [1, 2], boxes=BOXES), {"iou_type": "segm"}, "boxes but no masks"),
        (
            MASKS[0] * 1,
            Instances(None, [1, 2], boxes=BOXES),
            {"classes": ["background", "dog", "cat"]},
            "a map",
        ),
        (Instances(MASKS, [1, 2], crowd=[1, 1]), TRUTH, {}, 'crowds="objects"'),
        (TRUTH, Instances(None, [1, 2], boxes=[(20, 12, 30, 22), (15, 9, 28, 20)]), {}, "as corners"),
        (TRUTH, TRUTH, {"measures": "ap,map"}, "no measure 'map'"),
    ],
)
def test_what_cannot_be_scored_is_refused(truth, prediction, options, message):
    with pytest.raises(InputError, match=message):
        scored(truth, prediction, **options)


@pytest.mark.parametrize("seed", range(40))
def test_exact_masks_score_one_whatever_their_order_and_the_junk(seed):
    random, masks = np.random.default_rng(seed), []
    for mask in random_masks(random, 9):
        if all((mask & other).sum() <= 0.7 * (mask | other).sum() for other in masks):
            masks.append(mask)
    labels, junk = random.integers(1, 5, len(masks)), random.integers(60)
    order = random.permutation(len(masks) + junk)
    every = np.concatenate([masks, random_masks(random, junk)])[order]
    ids = np.append(labels, random.integers(1, 5, junk))[order]
    scores = np.append(random.uniform(0.5, 1, len(masks)), random.uniform(0, 0.5, junk))[order]
    as_text = np.vectorize(NAMES.get)
    truth = Instances(masks, as_text(labels) if seed % 4 > 1 else labels)
    found = Instances(every, as_text(ids) if seed % 2 else ids, scores=scores)
    result = scored(truth, found, None if seed % 8 == 7 else NAMES)
    shown = [measure for measure in result.measures.values() if measure.applies and not measure.reason]
    leading = {measure.name: measure.number(measure.figures[0]) for measure in shown}
    assert leading.keys() >= {"frequency", "range", "miou", "open_miou", "pq", "open_pq", "ap"}
    assert leading == pytest.approx(dict.fromkeys(leading, 1), abs=1e-12)


@pytest.mark.parametrize("regions", ["labels", "components"])
def test_the_one_map_scores_as_its_pixels_do(regions):
    classes = {0: "background", **NAMES}
    masks = stack((0, 4, 32, 10), (12, 0, 4, 24), (0, 4, 31, 10), (20, 16, 6, 6))
    found = Instances(masks, [1, 2, 3, 4], scores=[0.9, 0.6, 0.8, 0.4])
    ids = np.where(masks[1], 2, masks[0] * 1)
    true_ids = np.where(MASKS[1], 2, MASKS[0] * 1)
    expected = scored(true_ids, ids, classes, regions=regions)
    for pair in ((TRUTH, found), (true_ids, found), (TRUTH, Segmentation(ids))):
        result = scored(*pair, classes, regions=regions)
        assert figures(result, "frequency", "range", "miou") == figures(
            expected, "frequency", "range", "miou"
        )
    assert "Instances" in result.ap.reason
    assert scored(TRUTH, found, classes).notes[0].startswith("2 of the 4 predicted masks")


@pytest.mark.parametrize("classes", [NAMES, {0: "cow", **NAMES}, {9: "background", **NAMES}])
def test_background_is_a_class_for_miou_but_not_for_pq(classes):
    result = scored(Instances(MASKS[:1], [1]), Instances(np.ones((1, *SHAPE), bool), [1]), classes)
    assert (result.miou.classes, result.miou.score) == (2, 120 / 768 / 2)
    assert (result.pq.classes, result.pq.score) == (1, 0)
    assert scored(TRUTH, Instances(MASKS[:1], [1]), classes, exclude=["background"]).miou.classes == 2
    assert scored(TRUTH, TRUTH, classes, similarity=np.eye(len(classes))).open_pq.score == 1


def test_what_no_mask_covers_abstains_where_the_truth_has_no_background():
    result = scored(np.ones(SHAPE, int), Instances(MASKS[:1], [1]))
    assert (result.coverage, result.miou.classes) == (120 / 768, 1)


@pytest.mark.parametrize(
    "nothing", [None, [], np.zeros((0, 0, 0)), np.zeros((0, *SHAPE)), np.zeros((0, 1, 5, 5))]
)
@pytest.mark.parametrize("classes", [NAMES, None])
def test_an_image_may_have_no_objects(nothing, classes):
    evaluator, none, some = (
        Evaluator(classes, boundary=True, regions="components"),
        Instances(nothing, [], scores=[]),
        Instances(MASKS, ["dog", "cat"]),
    )
    no_truth = Instances(None, [])
    evaluator.add_batch(list("abcd"), [some, some, no_truth, no_truth], [some, none, some, none])
    result = evaluator.result()
    assert (result.ap.score, result.pq.score) == pytest.approx((51 / 101, 0.5))
    assert 0 < result.boundary_iou.score < 1


def test_low_scores_draw_a_warning():
    found = Instances(MASKS, [1, 2], scores=[0.3, 0.2])
    assert "Only 0 of the 2" in scored(TRUTH, found).warnings[0]
    result = scored(TRUTH, found, min_score=0.1)
    assert (result.warnings, result.notes, result.pq.score) == ([], [], 1)


def test_boxes_alone_have_only_ap():
    corners = [(x, y, x + width, y + height) for x, y, width, height in BOXES]
    result = scored(TRUTH, Instances(None, [1, 2], boxes=corners, box_format="xyxy"), regions="components")
    assert (result.ap.score, result.ap.iou_type, result.images, result.left_out) == (1, "bbox", 1, [])
    assert all("boxes" in measure.reason for measure in (result.frequency, result.miou, result.pq))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["void"] is None


def test_crowds_can_be_read_as_objects():
    assert scored(Instances(MASKS, [1, 2], crowd=[1, 1]), TRUTH, crowds="objects").pq.score == 1


def test_buffers_may_be_filled_again():
    masks, labels, scores = MASKS.copy(), np.array([1, 2]), np.array([0.9, 0.8])
    found = Instances(masks, labels, scores=scores)
    masks[:], labels[:], scores[:] = False, 3, 0
    assert scored(TRUTH, found).pq.score == 1


def test_resized_masks_keep_their_boxes():
    large = Instances(
        MASKS.repeat(2, axis=1).repeat(3, axis=2), [1, 2], boxes=np.multiply(BOXES, (3, 2, 3, 2))
    )
    result = scored(TRUTH, large.resized(SHAPE), iou_type="bbox")
    assert (result.ap.score, result.miou.score) == (1, 1)


def test_shards_merge_save_and_pickle_to_the_bit(tmp_path):
    whole = random_run(range(20))
    random_run(range(19, 7, -1)).save(tmp_path / "shard")
    merged = Evaluator.load(tmp_path / "shard")
    merged.merge(pickle.loads(pickle.dumps(random_run(range(10)))))
    options = {"class_map": {"toaster": "horse"}, "max_detections": 2}
    assert merged.result().to_dict() == whole.result().to_dict()
    assert merged.result(**options).to_dict() == random_run(range(20), **options).result().to_dict()
    assert merged.result().intervals(draws=100).to_dict() == whole.result().intervals(draws=100).to_dict()


def test_a_repeat_with_another_score_is_refused():
    evaluator = Evaluator(NAMES)
    evaluator.add("a", TRUTH, Instances(MASKS, [1, 2], scores=[0.9, 0.1]))
    with pytest.raises(InputError, match="came before"):
        evaluator.add("a", TRUTH, Instances(MASKS, [1, 2], scores=[0.9, 0.2]))


@pytest.mark.parametrize("option", [{"min_score": 0.2}, {"iou_type": "bbox"}, {"crowds": "objects"}])
def test_options_that_need_the_masks_stay_with_the_run(option, tmp_path):
    random_run(range(3)).save(tmp_path / "run")
    with pytest.raises(InputError, match="needs the masks"):
        Evaluator.load(tmp_path / "run", **option)
    with pytest.raises(InputError, match="needs the masks"):
        random_run(range(3)).result(**option)


def test_a_table_that_lacks_an_unpainted_label_is_refused(tmp_path):
    evaluator = Evaluator(NAMES)
    evaluator.add("a", TRUTH, Instances(MASKS, [1, 4], scores=[0.9, 0.1]))
    evaluator.save(tmp_path / "run")
    with pytest.raises(InputError, match="has the id 4"):
        Evaluator.load(tmp_path / "run", classes={1: "dog", 2: "cat"})


def test_only_the_measures_asked_for_are_made():
    whole, alone, others = (random_run(range(20), measures=names) for names in (None, "ap", ["miou", "pq"]))
    assert figures(alone.result(), "ap") == figures(whole.result(), "ap")
    assert figures(others.result(), "miou", "pq") == figures(whole.result(), "miou", "pq")
    assert "leaves it out" in alone.result().miou.reason == others.result().frequency.reason
    assert "AP alone" in alone.result(measures=None).miou.reason
    assert not any("pair_ious" in record.extras for record in others.records().values())


def test_too_many_pairs_are_refused():
    same = Instances(None, np.ones(3200, int), boxes=np.ones((3200, 4)), box_format="xywh")
    with pytest.raises(InputError, match=r"image 'a': more than 10,000,000 pairs"):
        scored(same, same)


@pytest.mark.parametrize(
    ("name", "values"), [("pair_truths", [0, 2]), ("pair_predictions", [-1, 0]), ("found_scores", [0.5])]
)
def test_a_saved_run_whose_lists_do_not_fit_is_refused(name, values, tmp_path):
    evaluator = Evaluator(NAMES)
    record = evaluator.make_record("a", TRUTH, TRUTH)
    evaluator.store([("a", record._replace(extras={**record.extras, name: np.array(values)}))])
    evaluator.save(tmp_path / "run")
    with pytest.raises(InputError, match="damaged"):
        Evaluator.load(tmp_path / "run")


def test_the_commands_take_a_run_of_masks(cli, tmp_path):
    run, alone = tmp_path / "run", tmp_path / "alone"
    random_run(range(20)).save(run)
    random_run(range(20), measures="ap").save(alone)
    summary = cli("score", run, "--per-class").stdout
    assert re.search(r"AP +0\.\d+ +of masks over 4 classes; AP50", summary)
    assert "score of 0.5 or more (--min-score)" in summary
    assert "mIoU" not in cli("score", run, "--measures", "AP,pq").stdout.split("Pixels")[0]
    assert "objects" in cli("score", alone, "--per-class", "--max-detections", "3", "--fixed-ap").stdout
    assert [cli("score", alone, "--fail-under", f"ap50={floor}").exit_code for floor in (0.01, 1)] == [0, 1]
    assert "the same" in cli("compare", alone, alone, "--fail-if-worse", "ap", "--draws", "100").stdout
    assert "--min-score needs the masks" in cli("score", run, "--min-score", "0.1").stderr


def test_true_boxes_meet_predicted_masks_though_an_image_is_empty():
    evaluator = Evaluator(NAMES)
    evaluator.add("a", Instances(None, [1, 2], boxes=BOXES), Instances(MASKS, [1, 2], scores=[0.9, 0.8]))
    evaluator.add("b", Instances(None, [], boxes=[]), Instances(MASKS, [1, 2], scores=[0.1, 0.1]))
    ap = evaluator.result().ap
    assert (ap.score, ap.iou_type) == (1, "bbox")


def test_geometry_that_is_meant_otherwise_is_refused():
    truth, shares = Instances(None, [1, 2], boxes=BOXES), Instances(None, [1, 2], boxes=np.divide(BOXES, 32))
    with pytest.raises(InputError, match="predicted boxes all lie between 0 and 1"):
        scored(truth, shares)
    assert scored(shares, shares).ap.score == 1
    with pytest.raises(InputError, match="end before they begin"):
        scored(truth, Instances(None, [1], boxes=[(20, 12, 5, 5)], box_format="xyxy"))
    with pytest.raises(InputError, match="between 0 and 1"):
        Instances([[[0, 0, 0.5, 0, 0.5, 0.5]]], [1], shape=SHAPE)
    with pytest.raises(InputError, match="holds 20"):
        Instances(MASKS * np.uint8(200) + np.uint8(20), [1, 2])


def test_what_models_emit_is_taken():
    contour = np.array([[2, 3], [12, 3], [12, 9], [2, 9]], np.float32)
    assert scored(Instances(stack((2, 3, 10, 6)), [1]), Instances([contour], [1], shape=SHAPE)).ap.score == 1
    ap = scored(TRUTH, Instances(MASKS, ["dog", ""], scores=[0.9, 0.8])).ap
    assert (ap.score, ap.no_class) == (0.5, 0.5)
    large = np.zeros((2, 100, 100), bool)
    large[0, :40], large[1, 60:] = True, True
    found = Instances(large, [1, 1], scores=[0.5, 0.9], boxes=np.zeros((2, 4)))
    assert scored(Instances(large[:1], [1]), found).ap.medium == 0.5


def test_lists_of_lvis_are_never_passed_over():
    with pytest.raises(InputError, match="give negative too"):
        Instances(MASKS, [1, 2], not_exhaustive=[1])
    with pytest.raises(InputError, match="the table of these ids"):
        scored(Instances([], [], negative=[1]), Instances(MASKS, ["dog", "cat"]), None)


def test_notes_say_what_ap_goes_without():
    notes = " ".join(scored(TRUTH, TRUTH, {1: "dog", 2: "unknown"}).notes)
    assert "no 'score'" in notes
    assert "1 true objects take no part" in notes
