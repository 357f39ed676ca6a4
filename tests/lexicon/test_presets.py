import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import locsem
from locsem import Classes, InputError
from locsem.formats.classes import write_classes
from locsem.lexicon._labels import Kind, parse_label, spelling_of
from locsem.lexicon._presets import PRESETS, find_preset
from locsem.lexicon._wordnet import load_wordnet

# Each preset's size, and ids as the data set or the training code has them.
LANDMARKS = {
    "voc": (21, {0: "background", 15: "person", 20: "tvmonitor"}),
    "voc20": (20, {0: "aeroplane", 19: "tvmonitor"}),
    "voc20b": (21, {0: "aeroplane", 19: "tvmonitor", 20: "background"}),
    "context459": (459, {1: "accordion", 397: "table", 459: "wool"}),
    "context459-train": (459, {0: "accordion", 458: "wool"}),
    "context459-59": (59, {2: "aeroplane", 458: "wood"}),
    "context459-60": (460, {1: "background", 2: "aeroplane", 255: "background"}),
    "context59": (59, {0: "aeroplane", 1: "bag", 3: "bedclothes", 49: "table", 58: "wood"}),
    "context60": (60, {0: "background", 2: "bag", 59: "wood"}),
    "context59-fcn": (59, {1: "bicycle", 10: "table", 58: "wood"}),
    "context60-fcn": (60, {0: "background", 20: "tvmonitor", 21: "bag", 52: "bedclothes"}),
    "ade150": (150, {1: "wall", 150: "flag"}),
    "ade150-train": (150, {0: "wall", 12: "person", 149: "flag"}),
    "ade847": (847, {0: "wall", 255: "pier", 846: "adding machine"}),
    "ade847-from1": (847, {1: "wall", 847: "adding machine"}),
    "coco-things": (81, {0: "background", 13: "stop sign", 90: "toothbrush"}),
    "coco-things80": (80, {0: "person", 11: "stop sign", 79: "toothbrush"}),
    "coco-things81": (81, {0: "background", 1: "person", 80: "toothbrush"}),
    "coco-stuff": (172, {1: "person", 92: "banner", 183: "other"}),
    "coco-stuff-png": (171, {0: "person", 12: "stop sign", 181: "wood"}),
    "coco-stuff171": (171, {11: "stop sign", 80: "banner", 170: "wood"}),
    "coco-panoptic": (133, {1: "person", 200: "rug-merged"}),
    "coco-panoptic133": (133, {79: "toothbrush", 80: "banner", 116: "tree-merged", 132: "rug-merged"}),
    "cityscapes": (19, {7: "road", 33: "bicycle"}),
    "cityscapes19": (19, {0: "road", 13: "car", 18: "bicycle"}),
    "lvis": (1203, {1: "aerosol_can", 1203: "zucchini"}),
    "lvis-train": (1203, {0: "aerosol_can", 1202: "zucchini"}),
    "msrc": (23, {1: "building", 23: "boat"}),
    "msrc21": (21, {0: "building", 4: "sheep", 6: "aeroplane", 20: "boat"}),
}
# A training form, the preset for the truth as downloaded, and the truth ids to ignore.
PAIRS = [
    ("voc20", "voc", [0]),
    ("voc20b", "voc", []),
    ("ade847", "ade847-from1", []),
    ("context459-train", "context459", []),
    ("context59", "context459-59", []),
    ("context59-fcn", "context459-59", []),
    ("context60", "context459-60", []),
    ("context60-fcn", "context459-60", []),
    ("ade150-train", "ade150", []),
    ("coco-things80", "coco-things", [0]),
    ("coco-things81", "coco-things", []),
    ("coco-stuff171", "coco-stuff", [183]),
    ("coco-stuff171", "coco-stuff-png", []),
    ("coco-panoptic133", "coco-panoptic", []),
    ("cityscapes19", "cityscapes", []),
    ("lvis-train", "lvis", []),
    ("msrc21", "msrc", [5, 8]),
]


def words(table):
    return {key: labels[0] for key, labels in table.labels.items()}


@pytest.mark.parametrize("name", PRESETS)
def test_ids_senses_and_names(name, tmp_path):
    table = Classes.load(name)
    count, landmarks = LANDMARKS[name]
    assert len(table) == count
    assert landmarks.items() <= table.names.items()
    assert not table.ignore & table.labels.keys()
    for (label,) in table.labels.values():
        assert parse_label(label, load_wordnet()).kind is Kind.SENSE or label == "background"
    spellings = [spelling_of(called) for called in table.names.values() if called != "background"]
    assert len(set(spellings)) == len(spellings)
    assert len(set(table.colours.values())) == len(table.colours)
    write_classes(tmp_path / "t.tsv", table)
    assert Classes.load(tmp_path / "t.tsv") == table


@pytest.mark.parametrize(("form", "download", "ignore"), PAIRS)
def test_training_form_has_the_classes_of_its_download(form, download, ignore):
    def described(table):
        things, labels = table.things or (), table.labels
        return {
            (name, labels[key], key in things) for key, name in table.names.items() if key not in table.ignore
        }

    predicted = Classes.load(form)
    assert list(predicted.labels) == list(range(len(predicted)))
    assert described(predicted) == described(Classes.load(download, ignore=ignore))


@pytest.mark.parametrize(("form", "download", "ignore"), PAIRS)
def test_perfect_prediction_in_training_ids_scores_one(form, download, ignore):
    truth, predicted = Classes.load(download, ignore=ignore), Classes.load(form)
    id_of = {name: key for key, name in predicted.names.items()}
    names = truth.names
    ids = sorted(names.keys() | truth.ignore)
    evaluator = locsem.Evaluator(truth, predicted_classes=predicted)
    evaluator.add(
        "a", truth=np.array([ids]), prediction=np.array([[id_of.get(names.get(i), 0) for i in ids]])
    )
    scores = evaluator.result().to_dict()
    assert (scores["frequency"]["score"], scores["miou"]["score"]) == pytest.approx((1, 1))


def test_lvis_names_as_predictions_score_one(tmp_path):
    truth = Classes.load("lvis")
    (tmp_path / "names.txt").write_text("\n".join(truth.names.values()))
    evaluator = locsem.Evaluator(truth, predicted_classes=Classes.load(tmp_path / "names.txt"))
    ids = np.arange(1203).reshape(3, -1)
    evaluator.add("a", truth=ids + 1, prediction=ids)
    assert evaluator.result().frequency.score == pytest.approx(1)


def test_lvis_names_stay_whole_as_predicted_words():
    names = Classes.load("lvis").names
    assert words(Classes(names)) == names
    assert {parse_label(name, load_wordnet()).kind for name in names.values()} == {Kind.WORD, Kind.OUTSIDE}


def test_presets_agree_with_the_published_lists(data):
    tables = data / "class_tables"
    assert Classes.load("context459").names == words(Classes.load(tables / "pascal_context/classes-459.txt"))
    fcn = words(Classes.load(tables / "pascal_context/classes-59.txt"))
    assert Classes.load("context60-fcn").names == fcn | {11: "table", 28: "cloth", 52: "bedclothes"}
    ade = words(Classes.load(tables / "ade20k/objectInfo150.txt"))
    assert Classes.load("ade150").names == {key: name.split(",")[0] for key, name in ade.items()}
    assert len(Classes.load("ade150").things) == 115
    stuff = words(Classes.load(tables / "coco/cocostuff_labels.txt")) | {183: "other"}
    assert Classes.load("coco-stuff").names.items() <= stuff.items()
    things = Classes.load(tables / "coco/coco_to_synset.json")
    coco = Classes.load("coco-things")
    assert {coco.names[key] for key, sense in words(things).items() if words(coco)[key] != sense} == {
        "stop sign", "cow", "sports ball", "broccoli", "carrot", "potted plant", "refrigerator", "book",
    }  # fmt: skip
    msrc, own = Classes.load("msrc"), Classes.load(data / "msrc/classes.tsv")
    assert (msrc.labels, msrc.names) == (own.labels, own.names)
    assert msrc.colours == Classes.load(data / "msrc/original_masks/colours.tsv").colours


@pytest.mark.parametrize(("name", "column"), [("cityscapes", "id"), ("cityscapes19", "trainId")])
def test_cityscapes_agrees_with_its_table(data, name, column):
    preset, table = (
        Classes.load(name),
        Classes.load(data / "class_tables/cityscapes/labels.tsv", id_column=column),
    )
    assert preset.names == {key: word for key, word in words(table).items() if key not in table.ignore}
    assert preset.ignore == table.ignore - {-1, 255}
    assert preset.things == table.things - table.ignore
    assert preset.colours.items() <= table.colours.items()


def test_voc_colours_are_the_palette_of_its_masks(data):
    with Image.open(data / "pascal_voc/SegmentationClass/2007_000032.png") as image:
        palette = np.reshape(image.getpalette(), (-1, 3)).tolist()
    assert Classes.load("voc").colours == {key: tuple(palette[key]) for key in [*range(21), 255]}


def test_shifted_coco_png_names_the_things_of_its_annotations(data):
    document = json.loads((data / "coco200/annotations/instances_val2017.json").read_text())
    names = {category["id"]: category["name"] for category in document["categories"]}
    expected = {names[a["category_id"]] for a in document["annotations"] if a["image_id"] == 18380}
    table = Classes.load("coco-stuff-png")
    with Image.open(data / "cocostuff_pixelmaps/annotations/000000018380.png") as image:
        assert {table.names[key] for key in np.unique(image) if key in table.things} == expected


def test_finding_presets(tmp_path, monkeypatch):
    assert find_preset("VOC21") is find_preset("voc")
    assert find_preset("coco_stuff").name == "coco-stuff"
    assert [find_preset(name).name for name in ("COCO-Object", "PAS-20b")] == ["coco-things81", "voc20b"]
    assert find_preset("./voc") is None
    monkeypatch.chdir(tmp_path)
    Path("voc").write_text("sky\n")
    assert [len(Classes.load(source)) for source in ("voc", "./voc", Path("voc"), Path("msrc"))] == [
        21,
        1,
        1,
        23,
    ]


def test_each_cityscapes_preset_picks_its_own_files():
    stems = [
        f"ulm_gtFine_{kind}" for kind in ("color", "instanceIds", "labelIds", "labelTrainIds", "polygons")
    ]
    for name, kept in (("cityscapes", "ulm_gtFine_labelIds"), ("cityscapes19", "ulm_gtFine_labelTrainIds")):
        preset = find_preset(name)
        assert [stem for stem in stems if not stem.endswith(preset.skipped)] == [kept]
        assert kept.endswith(preset.suffixes)


def test_options_of_a_preset():
    assert Classes.load("ade150", ignore=[3]).ignore == {0, 3}
    assert Classes.load("ade150").ignore == {0}
    with pytest.raises(InputError, match="leave out `id_column`"):
        Classes.load("cityscapes", id_column="trainId")


def test_loading_imports_nothing_heavy():
    heavy = {"nltk", "scipy", "sklearn", "torch", "pandas", "rich"}
    script = f"import sys, locsem; locsem.Classes.load('lvis'); print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
