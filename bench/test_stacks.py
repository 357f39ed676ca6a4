"""A stack of dense masks, added whole, beside pycocotools only encoding it."""

import json

import numpy as np
import pytest
from pycocotools import mask as codec

from locsem import Evaluator, Instances

IMAGES, MASKS = 8, 100


@pytest.fixture(scope="module")
def images(data):
    """COCO's true masks, and for predictions a hundred of them, each moved a little."""
    found = json.loads((data / "coco200/annotations/instances_val2017.json").read_text())
    random, made = np.random.default_rng(0), []
    for image in found["images"]:
        own = [a for a in found["annotations"] if a["image_id"] == image["id"] and not a["iscrowd"]]
        if len(own) < 4 or len(made) == IMAGES:
            continue
        runs = [
            codec.merge(codec.frPyObjects(a["segmentation"], image["height"], image["width"])) for a in own
        ]
        truth, labels = np.moveaxis(codec.decode(runs), 2, 0), np.array([a["category_id"] for a in own])
        chosen = random.integers(len(own), size=MASKS)
        moved = np.array(
            [np.roll(truth[i], random.integers(-20, 21, 2), (0, 1)) for i in chosen], bool, order="C"
        )
        made.append(
            (np.array(truth, bool, order="C"), labels, moved, labels[chosen], random.random(MASKS) ** 4)
        )
    return {category["id"]: category["name"] for category in found["categories"]}, made


def test_stacks(images, race):
    classes, made = images
    setup = Evaluator(classes).setup

    def add_all():
        evaluator = Evaluator.from_records(setup, {})
        for number, (truth, true_labels, masks, labels, scores) in enumerate(made):
            evaluator.add(number, Instances(truth, true_labels), Instances(masks, labels, scores=scores))

    def by_column(stack):
        return np.asfortranarray(np.moveaxis(stack, 0, 2), np.uint8)

    # The peer is given its own layout, which a model's output would first have to be copied into.
    ready = [by_column(stack) for image in made for stack in (image[0], image[2])]
    ours = Instances(made[0][2], made[0][3]).masks
    assert np.array_equal(ours.counts, Instances(codec.encode(ready[1]), made[0][3]).masks.counts)
    assert (
        race(add_all, {"pycocotools": lambda: [codec.encode(stack) for stack in ready]})["pycocotools"] >= 2
    )
