"""Small made-up runs and folders, for the tests of saved runs, jobs and intervals."""

import numpy as np
from PIL import Image

from locsem import Classes, Evaluator, Segmentation

LABELS = {1: "tiger.n.02", 2: "lion.n.01", 3: "grass.n.01", 4: "sky.n.01", 5: "big_cat.n.01", 6: "road.n.01"}
CLASSES = Classes(LABELS, ignore=[0])


def maps(count, *, errors=0.25, seed=0, shares=None):
    """Pairs by image id. The truth does not depend on `errors`, and fewer errors are a subset of more."""
    rng, pairs = np.random.default_rng(seed), {}
    for image in range(count):
        ids = rng.choice(7, 4, p=shares).astype(np.uint8)
        slips, luck, widths = (
            rng.integers(0, 7, 4, np.uint8),
            rng.random(4),
            2 + rng.multinomial(16, [0.25] * 4),
        )
        truth, said = (
            np.tile(np.repeat(row, widths), (3, 1)) for row in (ids, np.where(luck < errors, slips, ids))
        )
        pairs[f"{image:04}"] = truth, np.roll(said, 1, 1)
    return pairs


def evaluated(pairs, classes=CLASSES, predicted_classes=None, **options):
    evaluator = Evaluator(classes, predicted_classes, **options)
    for image_id, pair in pairs.items():
        evaluator.add(image_id, *pair)
    return evaluator


def figures(evaluator, **options):
    return evaluator.result(**options).to_dict()


def write_folders(root, pairs):
    """Gives the arguments of `locsem score`."""
    for side, name in enumerate(("truth", "predictions")):
        (root / name).mkdir(parents=True)
        for image_id, pair in pairs.items():
            Image.fromarray(pair[side]).save(root / name / f"{image_id}.png")
    rows = "".join(f"{key}\t{label}\n" for key, label in LABELS.items())
    (root / "classes.tsv").write_text(f"id\tlabel\n0\tvoid\n{rows}")
    return root / "truth", root / "predictions", "--classes", root / "classes.tsv"


def every_kind_of_image(**options):
    """All that a saved run can hold. tests/data/version-1.run was saved from it, so it must not change."""
    classes = Classes(
        {1: "cattle.n.01", 2: "grass.n.01", 3: "sky", 4: "person.n.01"},
        names={1: "cow"},
        ignore=[0],
        things=[1, 4],
        colours={1: (0, 0, 128)},
    )
    evaluator = Evaluator(classes, ["animal", "lawn", "sky", "cow", "man"], **options)
    truth = np.array([[1, 1, 2, 2, 1, 3], [1, 1, 2, 2, 1, 3], [0, 4, 4, 2, 3, 3]])
    said = np.array([[3, 3, 1, 1, 0, 2], [3, 3, 3, 1, 0, 2], [4, 4, 4, 1, 2, 255]])
    evaluator.add(7, truth, said)
    evaluator.add(
        "7",
        Segmentation(truth, {0: "void", 1: "tiger (2)", 2: "grass", 3: "bank", 4: "lesión"}),
        Segmentation(
            said,
            {0: "feline", 1: {"grass": 0.7, "tree": 0.3}, 2: "bank", 3: "tiger", 4: "lesión"},
            confidence={0: 0.1, 1: 0.9, 3: 1 / 3},
        ),
    )
    weights = np.array([[0.6, 0.1, 0.3], [0.2, 0.7, 0.1], [0, 0.25, 0.75], [1, 0, 0], [0, 0, 0]])
    for kind in (np.float32, np.float64):
        scores = Segmentation(said, weights.astype(kind), words=["cow", "grass", "sky"], confidence=[0.5] * 5)
        evaluator.add(f"weights/{kind.__name__}", truth, scores)
    evaluator.add(
        "crowd",
        Segmentation(truth * 1000, categories={1000: 1, 2000: 2, 3000: 1, 4000: 4}, ignore=[0], crowd=[3000]),
        Segmentation(said - 1, categories={-1: 3, 0: 1, 1: 3, 2: 3, 3: 4}, ignore=[254]),
    )
    largest = np.where(truth == 1, np.uint64(2**64 - 1), np.uint64(5))
    evaluator.add("größte", Segmentation(largest, categories={2**64 - 1: 1, 5: 2}), said)
    evaluator.add("volume", np.stack([truth, truth[::-1]]), np.stack([said, said]))
    evaluator.add("void", np.zeros_like(truth), said)
    return evaluator


# The figures that have intervals on any maps, with their titles.
MEASURES = {"frequency": "frequency", "range_share": "share", "range": "range", "miou": "mIoU", "pq": "PQ"}


def score_of(result, key):
    return result.range.share if key == "range_share" else getattr(result, key).score


def all_sums(result):
    return [result.measures[name].sums() for name in ("frequency", "miou", "pq")]
