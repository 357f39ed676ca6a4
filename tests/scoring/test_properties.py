"""What must hold of any run, on seeded random ones."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scoring.checks import assert_figures
from scoring.oracle import Scores, Side
from scoring.scenes import VOID, make_scene, random_options

from locsem import PAPER, Classes, Evaluator, Segmentation
from locsem.measures import _open_miou as _open_iou
from locsem.records import _dataset

SEEDS = range(1000, 1032)


def options_for(seed):
    return random_options(seed) | {"max_regions": None}


def figures(scene, options):
    result = scene.evaluator(**options).result()
    return {
        "coverage": result.coverage,
        "frequency": vars(result.frequency),
        "range": vars(result.range),
        "verdicts": result.verdicts,
    }


def with_sides(scene, change):
    images = [replace(i, truth=change(i.truth), prediction=change(i.prediction)) for i in scene.images]
    return replace(scene, images=images)


@pytest.mark.parametrize("relations", ["is-a", "all"])
@pytest.mark.parametrize("weigh", ["images", "regions"])
@pytest.mark.parametrize("word", ["tiger", "bank", "entity", "big cat", "Tigers", "liver lesion"])
def test_one_word_on_the_truths_own_regions_is_worth_one_concept(word, weigh, relations):
    labels = ["tiger (2)", "tiger (1)", "bank (1)", "bank (2)", "lion", ["grass", "sky"], "liver lesion"]
    random = np.random.default_rng(0)
    evaluator = Evaluator(labels, [word] * len(labels), regions="ids", weigh=weigh, relations=relations)
    for image in range(12):
        ids = random.choice(random.choice(len(labels), 3), (4, 5))
        evaluator.add(image, ids, ids)
    result = evaluator.result()
    assert len(result.per_concept) == 8
    assert result.range.concepts == pytest.approx(1)


def test_truth_against_itself_has_frequency_one():
    for seed in SEEDS:
        scene = make_scene(seed, "own table", several_labels=False)
        scene.images = [replace(image, prediction=image.truth) for image in scene.images]
        # With "expected", the truth's regions would be joined and the prediction's not.
        result = scene.evaluator(**options_for(seed) | {"min_area": 0, "combine": "heaviest"}).result()
        assert_figures(result, {"frequency": {"score": 1, "relative": 1}, "miou": {"score": 1}}, seed)
        assert result.range.share == pytest.approx(1), seed


def test_renumbering_ids_changes_nothing():
    for seed in SEEDS:
        scene = make_scene(seed, ("own table", "two tables", "table per image")[seed % 3])
        old = [*range(8), 300, 70_000]
        new = dict(zip(old, Random(seed).sample(range(-(2**61), 2**61), 10), strict=True)) | {VOID: -1}

        def renumbered(side, new=new):
            labels, names = (
                {new[i]: value for i, value in table.items()} for table in (side.labels, side.names)
            )
            return Side(np.vectorize(new.get)(side.ids), labels, names, tuple(map(new.get, side.ignore)))

        options = options_for(seed)
        assert_figures(figures(with_sides(scene, renumbered), options), figures(scene, options), seed)


def test_the_order_of_images_changes_nothing():
    for seed in SEEDS:
        scene, options = make_scene(seed), options_for(seed)
        backwards = replace(scene, images=scene.images[::-1])
        assert (
            backwards.evaluator(**options).result().to_dict() == scene.evaluator(**options).result().to_dict()
        )
        backwards.images = [replace(image, id=number) for number, image in enumerate(backwards.images)]
        assert_figures(figures(backwards, options), figures(scene, options), seed)


def test_enlarging_both_maps_changes_nothing():
    def enlarged(side):
        return replace(
            side, ids=np.kron(side.ids, np.ones(((8,), (2, 4), (2, 2, 2))[side.ids.ndim - 1], int))
        )

    for seed in SEEDS:
        scene, options = make_scene(seed), options_for(seed)
        assert_figures(figures(with_sides(scene, enlarged), options), figures(scene, options), seed)


def test_by_default_splitting_an_id_changes_nothing():
    random, changed = np.random.default_rng(0), 0

    def split(side):
        labels, names = (
            table | {i + 1000: x for i, x in table.items()} for table in (side.labels, side.names)
        )
        ids = side.ids + 1000 * random.integers(0, 2, side.ids.shape) * (side.ids != VOID)
        return Side(ids, labels, names, (*side.ignore, *(i + 1000 for i in side.ignore)))

    for seed in SEEDS:
        scene = make_scene(seed, ("own table", "two tables", "table per image")[seed % 3])
        halves = with_sides(scene, split)
        assert_figures(figures(halves, {}), figures(scene, {}), seed)
        changed += figures(halves, {"regions": "ids"})["range"] != figures(scene, {"regions": "ids"})["range"]
    assert changed > len(SEEDS) / 2


def test_by_default_abstaining_does_not_pay():
    lowered = 0
    for seed in SEEDS:
        scene = make_scene(seed)
        before, regions = scene.evaluator().result(), Scores(scene.images, scene.own).predicted
        for number, image in enumerate(scene.images):
            for _, pixels in regions[image.id]:
                ids = image.prediction.ids.copy()
                ids.flat[list(pixels)] = VOID
                images = scene.images.copy()
                images[number] = replace(image, prediction=replace(image.prediction, ids=ids))
                after = replace(scene, images=images).evaluator().result()
                assert after.frequency.score <= before.frequency.score + 1e-12, seed
                assert after.range.score <= before.range.score + 1e-12, seed
                lowered += after.frequency.score < before.frequency.score
    assert lowered > len(SEEDS)


def test_options_can_be_chosen_after_the_pixels_are_gone():
    for seed in SEEDS:
        scene, options = make_scene(seed), random_options(seed)
        later = scene.evaluator(**PAPER | {"regions": "components"}).result(**options)
        assert later.to_dict() == scene.evaluator(**options).result().to_dict()


@pytest.mark.parametrize("kept_blocks", [1, 8])
def test_the_size_of_blocks_changes_nothing(monkeypatch, kept_blocks):
    def everything(seed):
        result = make_scene(seed, several_labels=False).evaluator(**random_options(seed)).result()
        tables = {
            "per_image": result.per_image,
            "per_concept": result.per_concept,
            "per_class": result.per_class,
        }
        return tables | {"verdicts": result.verdicts, "curve": dict(enumerate(result.curve([0.5])))}

    expected = [everything(seed) for seed in SEEDS]
    monkeypatch.setattr(_dataset, "_BLOCK_CELLS", 10)
    monkeypatch.setattr(_dataset, "_KEPT_BLOCKS", kept_blocks)
    monkeypatch.setattr(_open_iou, "_PAIRS_AT_ONCE", 2)
    for seed, wanted in zip(SEEDS, expected, strict=True):
        assert_figures(everything(seed), wanted, seed)


def test_categories_score_as_a_table_per_image_does():
    random, labels = np.random.default_rng(1), ["tiger.n.02", "lion.n.01", "grass.n.01", "background"]
    by_category, by_table = Evaluator(Classes(labels), regions="ids"), Evaluator(regions="ids")
    for image in range(8):
        maps, kinds = random.integers(0, 6, (2, 2, 4)), random.integers(0, 4, (2, 6))
        sides = list(zip(maps, kinds, strict=True))
        by_category.add(image, *(Segmentation(ids, categories=k, ignore=[0], crowd=[1]) for ids, k in sides))
        by_table.add(
            image, *(Segmentation(ids, np.take(labels, k), ignore=[0], crowd=[1]) for ids, k in sides)
        )
    one, other = by_category.result(), by_table.result()
    assert one.pq.score > 0
    names = ("frequency", "range", "miou", "open_miou")
    assert_figures(
        one, {name: vars(getattr(other, name)) for name in names} | {"pq": {"score": other.pq.score}}
    )


def test_an_image_with_more_regions_than_16_bits_can_number():
    many = np.arange(70_000).reshape(1, -1)
    evaluator = Evaluator(["sky", "grass"], regions="components", weigh="regions")
    evaluator.add("few", [[0, 1]], [[0, 0]])
    evaluator.add("many", many % 2, many % 2)
    assert evaluator.result().frequency.score == pytest.approx(70_000.5 / 70_002, abs=1e-9)
