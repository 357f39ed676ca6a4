"""What transformers' own post-processors return for made-up logits is scored as it is."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import require

import locsem

torch, transformers = require("torch"), require("transformers")

CLASSES = locsem.Classes(["dog", "cat", "sky"], things=[0, 1])
SIZE = (24, 48)
MODELS = ["MaskFormer", "Mask2Former", "Detr"]


def bands(*spans):
    masks = np.zeros((len(spans), *SIZE), bool)
    for mask, (start, end) in zip(masks, spans, strict=True):
        mask[:, start:end] = True
    return masks


def processed(model, task, masks, labels, **options):
    logits = torch.full((1, len(labels) + 1, 4), -9.0)
    # The last query finds nothing.
    logits[0, range(len(labels) + 1), [*labels, 3]] = 9.0
    pixels = torch.tensor(np.concatenate([masks, bands((0, 0))])[None] * 40.0 - 20).float()
    outputs = SimpleNamespace(
        class_queries_logits=logits, masks_queries_logits=pixels, logits=logits, pred_masks=pixels
    )
    name = f"{model}ImageProcessor"
    processor = getattr(transformers, f"{name}Pil" if hasattr(transformers, f"{name}Pil") else name)()
    return getattr(processor, f"post_process_{task}_segmentation")(outputs, target_sizes=[SIZE], **options)


def painted(masks, values):
    return np.select(list(masks), values, 255)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("options", [{}, {"return_segmentation_scores": True}])
def test_semantic(model, options):
    masks = bands((0, 12), (12, 48))
    found = processed(model, "semantic", masks, [2, 0], **options)
    assert locsem.score([painted(masks, [2, 0])], found, CLASSES).miou.score == 1


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("fused", [set(), {2}])
def test_panoptic(model, fused):
    masks = bands((0, 8), (8, 16), (16, 24), (24, 48))
    found = processed(model, "panoptic", masks, [0, 0, 2, 2], label_ids_to_fuse=fused)
    truth = locsem.Segmentation(painted(masks, [5, 6, 7, 7]), categories={5: 0, 6: 0, 7: 2})
    evaluator = locsem.Evaluator(CLASSES)
    evaluator.add("one", truth, found[0])
    evaluator.add_batch(["two"], [truth], found)
    result = evaluator.result()
    assert (result.pq.score, result.per_class[0]["tp"], result.per_class[2]["tp"]) == (1, 4, 2)


@pytest.mark.parametrize("model", ["MaskFormer", "Mask2Former"])
@pytest.mark.parametrize("form", [None, "return_binary_maps", "return_coco_annotation"])
def test_instances(model, form):
    masks = bands((0, 12), (24, 36))
    found = processed(model, "instance", masks, [0, 1], **{form: True} if form else {})
    truth = locsem.Instances(bands((0, 12), (24, 36), (40, 48)), [0, 1, 2])
    assert locsem.score(truth, found, CLASSES).ap.score == pytest.approx(2 / 3)
    result = locsem.score(painted(masks, [0, 1]) % 253, found, CLASSES)
    assert (result.miou.score, result.coverage) == (pytest.approx(2 / 3), 0.5)
    with_background = locsem.score(painted(masks, [0, 1]) % 253, found, ["dog", "cat", "background"])
    assert with_background.miou.score == 1


@pytest.mark.parametrize("form", [None, "return_coco_annotation"])
def test_instances_numbered_from_one(form):
    masks = bands((0, 12), (12, 48))
    found = processed("Detr", "instance", masks, [1, 0], **{form: True} if form else {})
    assert locsem.score(locsem.Instances(masks, [1, 0]), found, CLASSES).ap.score == pytest.approx(1)


def test_binary_maps_keep_their_overlaps_and_run_lengths_that_lost_them_are_refused():
    masks = bands((0, 24), (0, 24))
    truth = locsem.Instances(masks, [0, 1])
    found = processed("MaskFormer", "instance", masks, [0, 1], return_binary_maps=True)
    assert locsem.score(truth, found, CLASSES).ap.score == pytest.approx(1)
    found = processed("MaskFormer", "instance", masks, [0, 1], return_coco_annotation=True)
    with pytest.raises(locsem.InputError, match=r"image 0: .*return_binary_maps=True"):
        locsem.score(truth, found, CLASSES)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("panoptic", {"label_ids_to_fuse": set()}),
        ("instance", {}),
        ("instance", {"return_binary_maps": True}),
        ("instance", {"return_coco_annotation": True}),
    ],
)
def test_nothing_found(task, options):
    found = processed("Mask2Former", task, bands((0, 0))[:0], [], **options)
    assert locsem.score(locsem.Instances(bands((0, 9)), [0]), found, CLASSES).ap.score == 0
    assert locsem.score(np.zeros(SIZE, int), found, CLASSES).coverage == 0


def test_an_id_that_was_given_twice_is_refused():
    segments = [{"id": 2, "label_id": label, "score": 0.9, "was_fused": False} for label in (0, 1)]
    with pytest.raises(locsem.InputError, match=r"label_ids_to_fuse=set\(\)"):
        locsem.score([[0, 1]], {"segmentation": np.array([[2, 2]]), "segments_info": segments}, CLASSES)


def test_run_lengths_of_another_size_are_refused():
    found = processed("MaskFormer", "instance", bands((0, 12)), [0], return_coco_annotation=True)
    with pytest.raises(locsem.InputError, match="target_sizes"):
        locsem.score(np.zeros((5, 5), int), found, CLASSES)


def test_detections():
    found = {
        "scores": torch.tensor([0.9]),
        "labels": torch.tensor([1]),
        "boxes": torch.tensor([[4, 4, 9, 9]]),
    }
    truth = locsem.Instances(None, [1], boxes=[[4, 4, 5, 5]])
    assert locsem.score(truth, found, CLASSES).ap.score == pytest.approx(1)
