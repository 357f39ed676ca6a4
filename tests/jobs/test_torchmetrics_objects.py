import math

import pytest
from detections import IMAGE_IDS, NAMES, arrays, assert_as_pycocotools, files, with_box_areas
from support import require

from locsem import InputError, Instances, jobs

torch = require("torch")
require("torchmetrics")

CLASSES = list(NAMES.values())
NUMBERS = range(len(IMAGE_IDS))
TRUTH, RESULTS = files(NUMBERS)


def batch(numbers, *dropped, sides=(RESULTS, TRUTH["annotations"])):
    def fields(entries, number):
        return {key: torch.tensor(one) for key, one in arrays(entries, number).items() if key not in dropped}

    return [[fields(entries, number) for number in numbers] for entries in sides]


@pytest.mark.parametrize(
    ("dropped", "options", "iou_type"),
    [
        ([], {}, "segm"),
        (["boxes", "area"], {}, "segm"),
        ([], {"measures": "ap"}, "segm"),
        (["masks"], {}, "bbox"),
        (["masks", "area"], {}, "bbox"),
        (["area"], {"iou_type": "bbox"}, "bbox"),
    ],
)
def test_ap_is_pycocotools(dropped, options, iou_type):
    metric = jobs.TorchMetric(CLASSES, **options)
    for numbers in (NUMBERS[:2], NUMBERS[2:3], NUMBERS[3:]):
        metric.update(*batch(numbers, *dropped))
    truth = with_box_areas(TRUTH) if iou_type == "bbox" and "area" in dropped else TRUTH
    assert_as_pycocotools(found := metric.compute(), truth, RESULTS, iou_type)
    assert ("pq" in found) == ("miou" in found) == ("masks" not in dropped and "measures" not in options)


@pytest.mark.parametrize("box_format", ["xywh", "cxcywh"])
def test_other_formats_of_boxes_and_areas_of_0(box_format):
    preds, target = batch(NUMBERS, "masks")
    for fields in preds + target:
        fields["boxes"][:, 2:] -= fields["boxes"][:, :2]
        fields["boxes"][:, :2] += fields["boxes"][:, 2:] / 2 * (box_format == "cxcywh")
        fields["area"] = torch.zeros(len(fields["labels"]))
    found = jobs.TorchMetric(CLASSES, box_format=box_format)(preds, target)
    assert_as_pycocotools(found, with_box_areas(TRUTH), RESULTS, "bbox")


@pytest.mark.parametrize("dropped", ["masks", "boxes"])
@pytest.mark.parametrize("classes", [CLASSES, ["dog"]])
def test_every_batch_has_the_same_keys(dropped, classes):
    metric = jobs.TorchMetric(classes)
    (nothing,), (no_truth,) = batch([2], dropped)[0], batch([1], dropped)[1]
    (found,), (truth,) = batch([0], dropped)
    for fields in (found, truth):
        fields["labels"] %= len(classes)
    crowds = truth | {"iscrowd": torch.ones(5)}
    pairs = [(nothing, no_truth), (found, crowds), (found, no_truth), (nothing, truth), (found, truth)]
    logged = [metric([one], [other]) for one, other in pairs]
    assert [math.isnan(figures["ap"]) for figures in logged] == [True, True, True, False, False]
    assert {tuple(figures) for figures in logged} == {tuple(metric.compute())}
    assert ("ciou" in logged[0]) == (dropped == "boxes" and len(classes) == 1)


@pytest.mark.parametrize("split", ["padded", "uneven", "by id"])
def test_ties_do_not_depend_on_the_ranks(split):
    sent = []
    for rank in range(3):
        metric = jobs.TorchMetric(CLASSES, distributed_available_fn=lambda: True)
        numbers = {
            "padded": list(torch.utils.data.DistributedSampler(NUMBERS, 3, rank, shuffle=False)),
            "uneven": NUMBERS[rank::3],
            "by id": NUMBERS[::-1][3 * rank : 3 * rank + 4],
        }[split]
        metric.update(*batch(numbers, "masks"), numbers if split == "by id" else None)
        metric.sync(lambda tensor, group: sent.append(tensor) or sent)
    whole = jobs.TorchMetric(
        CLASSES, distributed_available_fn=lambda: True, dist_sync_fn=lambda *_, **__: sent
    )
    with pytest.warns(UserWarning, match="before the ``update``"):
        assert_as_pycocotools(whole.compute(), TRUTH, RESULTS, "bbox")


def test_instances_and_another_vocabulary():
    masks = torch.eye(2, dtype=torch.bool)[:, None]
    found = {"masks": masks, "labels": torch.tensor([0, 1]), "scores": torch.ones(2)}
    metric = jobs.TorchMetric(["dog", "car"], ["poodle", "toaster"])
    assert metric([found], [Instances(masks, [0, 1])])["ap"] == 0.5


BAD = {
    "give 'labels'": lambda found: {"boxes": found["boxes"], "masks": found["masks"]},
    "lacks its labels or its scores": lambda found: found | {"scores": None},
    "have boxes and others masks": lambda found: found | {"masks": None},
    "probabilities > 0.5": lambda found: found | {"masks": found["masks"] * 0.9},
    "end before they begin": lambda found: found | {"boxes": found["boxes"].flip(1)},
    "four numbers": lambda found: found | {"boxes": found["boxes"][:, :3]},
    "no label": lambda found: found | {"labels": found["labels"] + 4},
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_batch_is_named_and_changes_nothing(message):
    metric = jobs.TorchMetric(CLASSES, iou_type="bbox")
    metric.update(*batch([0]))
    preds, target = batch([3, 4])
    with pytest.raises(InputError, match=message):
        metric.update([preds[0], BAD[message](preds[1])], target)
    assert len(metric.evaluator()) == 1
