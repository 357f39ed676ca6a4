"""Maps in another numbering than their table are refused, and poor models never are."""

import numpy as np
import pytest

from locsem import Classes, Evaluator, InputError, Segmentation
from locsem.formats.maps._read import read_map
from locsem.lexicon._presets import PRESETS
from locsem.measures._class_map import ClassMap
from locsem.measures._numbering import check_numbering
from locsem.measures._senses import WordSenses
from locsem.records._dataset import Dataset

SIDE = 16


def scenes(preset, rng, images=20, regions=6):
    """Maps of a preset's classes, in which the first are the commonest."""
    names = PRESETS[preset].names
    ids = np.array([key for key, name in names.items() if name != "background" or key == 0])
    weights = 1 / np.arange(1, len(ids) + 1)
    chosen = rng.choice(ids, (images, regions), p=weights / weights.sum())
    return chosen.repeat(SIDE, axis=1)[:, None].repeat(2, axis=1)


def renumbered(maps, source, target):
    ids = {name: key for key, name in PRESETS[target].names.items()}
    lookup = {
        key: ids.get(name, 255 if 255 not in ids.values() else -1)
        for key, name in PRESETS[source].names.items()
    }
    return np.vectorize(lambda key: lookup.get(key, key))(maps)


def imperfect(truth, preset, rng):
    """Two regions in five have a wrong class, and every border is off."""
    wrong = (rng.random(truth[:, :1, ::SIDE].shape) < 0.4).repeat(SIDE, axis=2)
    return np.roll(np.where(wrong, scenes(preset, rng, len(truth)), truth), 3, axis=2)


def run(truth, prediction, *tables, **options):
    evaluator = Evaluator(*(PRESETS[t].classes if isinstance(t, str) else t for t in tables), **options)
    evaluator.add_batch(range(len(truth)), truth, prediction)
    return evaluator


SIBLINGS = [
    ("voc", "voc20"),
    ("voc", "voc20b"),
    ("ade847", "ade847-from1"),
    ("context459", "context459-train"),
    ("context459-59", "context59"),
    ("context459-60", "context60"),
    ("context59", "context59-fcn"),
    ("context60", "context60-fcn"),
    ("context60", "context59"),
    ("ade150", "ade150-train"),
    ("coco-things", "coco-things80"),
    ("coco-things", "coco-things81"),
    ("coco-stuff", "coco-stuff171"),
    ("coco-stuff", "coco-stuff-png"),
    ("coco-stuff-png", "coco-stuff171"),
    ("coco-panoptic", "coco-panoptic133"),
    ("cityscapes", "cityscapes19"),
    ("lvis", "lvis-train"),
    ("msrc", "msrc21"),
]


@pytest.mark.parametrize("side", ["prediction", "truth"])
@pytest.mark.parametrize(("table", "other"), SIBLINGS + [pair[::-1] for pair in SIBLINGS])
def test_an_imperfect_model_in_a_siblings_numbering(table, other, side):
    rng = np.random.default_rng(0)
    truth = scenes(table, rng, 60)
    maps = {"truth": truth, "prediction": imperfect(truth, table, rng)}
    assert run(*maps.values(), table).result().miou.pixel_accuracy > 0.4
    maps[side] = renumbered(maps[side], table, other)
    with pytest.raises(InputError, match=rf" {other}[ ,]"):
        run(*maps.values(), table).result()


@pytest.mark.parametrize(
    ("table", "other"),
    [
        ("cityscapes", "cityscapes19"),
        ("context459-59", "context59"),
        ("coco-stuff", "coco-stuff171"),
        ("coco-stuff", "coco-stuff-png"),
        ("ade150", "ade150-train"),
    ],
)
def test_both_sides_in_a_siblings_numbering(table, other):
    rng = np.random.default_rng(1)
    truth = scenes(other, rng, 150)
    prediction = imperfect(truth, other, rng)
    truth[..., :2] = 255
    with pytest.raises(InputError, match=rf"`classes`.* {other}\b"):
        run(truth, prediction, table).result()
    assert run(truth, prediction, other).result().warnings == []


def test_the_counts_outlive_a_refusal(tmp_path):
    truth = np.array([[[1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 21, 33]]])
    evaluator = run(truth, truth - 1, "ade150")
    with pytest.raises(InputError, match=r"predicted_classes=.ade150-train.*trust_ids=True"):
        evaluator.result()
    assert evaluator.result(trust_ids=True).miou.score == 0
    evaluator.save(tmp_path / "run")
    assert Evaluator.load(tmp_path / "run", predicted_classes="ade150-train").result().miou.score == 1


@pytest.mark.parametrize("count", [2, 3, 5, 30])
def test_ids_moved_by_one_under_any_table(count):
    rng = np.random.default_rng(2)
    table = Classes({key: f"kind{key}x" for key in range(1, count + 1)}, ignore=[0])
    truth, noise = rng.integers(1, count + 1, (2, 100, 1, 4))
    prediction = np.where(rng.random(truth.shape) < 0.2, noise, truth)
    with pytest.raises(InputError, match="1 added to each id of the prediction"):
        run(truth, prediction - 1, table).result()


def test_the_truth_moved_by_one_against_another_vocabulary():
    words = ["sky", "grass", "sea", "tree", "cow", "dog"]
    truth = np.random.default_rng(3).integers(0, 6, (50, 1, 3))
    with pytest.raises(InputError, match="1 added to each id of the truth"):
        run(truth, 5 - truth, ["unlabeled", *words], words[::-1]).result()


def test_a_benchmarks_own_list_has_siblings_too():
    table = Classes(PRESETS["coco-things"].names)
    ids = np.array([[[0, 13, 20, 30, 40, 50, 60]]])
    with pytest.raises(InputError, match=r"no label.*coco-things80"):
        run(ids, ids, table)


def test_the_categories_of_segments_are_checked():
    categories = [1, 3, 6, 9, 13, 21, 33, 40]
    ids, evaluator = np.arange(8)[None], Evaluator("ade150")
    truth, prediction = (Segmentation(ids, categories=[key - less for key in categories]) for less in (0, 1))
    evaluator.add("a", truth, prediction)
    with pytest.raises(InputError, match="ade150-train"):
        evaluator.result()


def test_ids_that_a_table_rightly_ignores_raise_no_alarm():
    rng = np.random.default_rng(4)
    for table, ids in (
        ("cityscapes", range(34)),
        ("context459-59", range(400)),
        ("ade150", [0, 1, 2, 3, 255]),
    ):
        truth = rng.choice(ids, (30, 1, 8))
        assert run(truth, truth, table).result().miou.score == 1
    truth = scenes("voc", rng)
    prediction = np.maximum(truth - 1, 0)
    truth[..., ::SIDE] = 255
    result = run(truth, prediction, Classes.load("voc", ignore=[0]), "voc20").result()
    assert (result.miou.score, result.warnings) == (1, [])


def test_a_crop_with_many_ignored_ids_is_scored():
    truth = np.array([[[1, 2, 3, 4, 5, 7, 8, 11, 17]]])
    assert run(truth, np.maximum(truth, 7), "cityscapes").result().miou.score == 1
    assert run(truth, np.full_like(truth, 7), "cityscapes").result().miou.pixel_accuracy == 1 / 4
    truth[..., 0] = 0
    assert run(truth, np.maximum(truth, 7), "cityscapes").result().miou.score == 1


def test_both_sides_as_downloaded_under_a_table_from_zero():
    truth = np.minimum(scenes("ade150", np.random.default_rng(5), 10), 149)
    prediction = truth.copy()
    truth[..., :2] = 0
    with pytest.raises(InputError, match=r"calls 0 'wall'.*`classes` ade150\."):
        run(truth, prediction, "ade150-train").result()
    assert run(truth, prediction, "ade150").result().miou.score == 1
    # With a void of its own, the truth's 0 is a class that the model misses.
    truth[..., 2] = 255
    assert run(truth, prediction, "ade150-train").result().miou.score < 1


POOR_MODELS = [
    lambda truth, ids, rng: rng.choice(ids, truth.shape),
    lambda truth, ids, rng: rng.choice(ids, truth[..., ::2].shape).repeat(2, axis=2),
    lambda truth, ids, rng: rng.choice(ids[:5], truth[..., ::2].shape).repeat(2, axis=2),
    lambda truth, ids, rng: rng.permuted(truth[..., ::2], axis=2).repeat(2, axis=2),
    lambda truth, ids, rng: rng.permutation(ids)[np.searchsorted(ids, truth)],
    lambda truth, ids, rng: np.full_like(truth, rng.choice(ids)),
    lambda truth, ids, rng: np.full_like(truth, rng.choice(ids[:2])),
]


@pytest.mark.parametrize(("seed", "preset"), list(enumerate(PRESETS)))
def test_poor_models_are_never_refused(seed, preset):
    """Over 1,000 runs in all. They share a class map, which depends on the table alone."""
    rng, ids = np.random.default_rng(seed), np.array(list(PRESETS[preset].names))
    class_map = None
    for model in POOR_MODELS * 6:
        truth = scenes(preset, rng, rng.choice([1, 1, 1, 2, 5, 40]), rng.integers(1, 13))[:, :1, :: SIDE // 2]
        evaluator = run(truth, model(truth, ids, rng), preset)
        dataset = Dataset(evaluator.setup, evaluator._records)
        class_map = class_map or ClassMap(WordSenses(dataset), dataset.setup.settings)
        check_numbering(dataset, class_map)


@pytest.mark.parametrize("preset", ["voc", "cityscapes", "ade150"])
def test_nor_on_thousands_of_images(preset):
    rng = np.random.default_rng(6)
    truth = scenes(preset, rng, 2000)[:, :1, ::SIDE]
    for prediction in (rng.permuted(truth, axis=0), np.zeros_like(truth), np.full_like(truth, 8)):
        assert run(truth, prediction, preset).result().miou.score < 0.1


@pytest.mark.parametrize(
    "command",
    [
        "msrc/truth/test predictions/msrc_test_in_msrc_classes --classes msrc",
        "msrc/truth/test predictions/msrc_test_in_coco_classes --classes msrc WORDS",
        "ade20k/challenge150/annotations/validation predictions/ade_val_in_coco_classes "
        "--classes ade150 WORDS",
        "coco200/class_maps/val predictions/coco_val_zero_shot --classes coco-stuff --ignore 183",
    ],
)
def test_real_predictions_are_scored(cli, data, monkeypatch, command):
    monkeypatch.chdir(data)
    outcome = cli(
        "score", *command.replace("WORDS", "--predicted-classes predictions/coco_words.tsv").split()
    )
    assert outcome.exit_code == 0, outcome.stderr


@pytest.mark.parametrize("other", ["coco-stuff171", "coco-stuff-png"])
def test_a_weak_real_model_in_a_siblings_numbering(data, other):
    evaluator = Evaluator("coco-stuff")
    for path in sorted((data / "predictions/coco_val_zero_shot").glob("*.png"))[:20]:
        truth, prediction = (
            read_map(p)[::8, ::8] for p in (data / "coco200/class_maps/val" / path.name, path)
        )
        evaluator.add(path.stem, truth, renumbered(prediction, "coco-stuff", other))
    with pytest.raises(InputError, match=f"predicted_classes=.{other}"):
        evaluator.result()
