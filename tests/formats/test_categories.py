import json

import pytest

from locsem import Classes, InputError
from locsem.formats.classes import classes_from_categories


def read(categories, preset=None):
    if isinstance(categories, dict):
        categories = [{"id": key, "name": name} for key, name in categories.items()]
    table = Classes.load(preset) if isinstance(preset, str) else preset
    return classes_from_categories(categories, preset=table, source="truth.json", wordnet="3.0")


@pytest.mark.parametrize("preset", [None, "coco-things", "coco-stuff", "coco-panoptic"])
def test_coco_names_get_their_senses(preset):
    table = read({38: "kite", 74: "Mouse"}, preset)
    assert table.labels == {38: ("kite.n.03",), 74: ("mouse.n.04",)}
    assert (table.names, table.things) == ({38: "kite", 74: "Mouse"}, {38, 74})


def test_other_categories_stay_words():
    assert read({1: "mouse", 2: "7", 3: "a;b"}) == Classes({1: "mouse", 2: "7", 3: "a;b"})
    assert read({1: "person", 2: "mouse"}) == Classes({1: "person", 2: "mouse"})


def test_the_file_wins_on_things_and_keeps_ids_that_the_table_lacks():
    categories = [{"id": 38, "name": "kite", "isthing": 0}, {"id": 500, "name": "drone", "isthing": 1}]
    table = read(categories, "coco-panoptic")
    assert (table.labels, table.things, table.ignore) == ({38: ("kite.n.03",), 500: ("drone",)}, {500}, {0})


def test_a_table_of_bare_labels_lends_them():
    table = read(
        {1: "cow", 2: "wall-brick", 3: "aeroplane"}, Classes({1: "cattle.n.01", 2: "wall", 3: "airplane"})
    )
    assert table.labels == {1: ("cattle.n.01",), 2: ("wall",), 3: ("airplane",)}
    assert table.names == {1: "cow", 2: "wall-brick", 3: "aeroplane"}


@pytest.mark.parametrize(
    ("categories", "preset", "cause"),
    [
        ({1: "person", 2: "bicycle"}, "coco-things80", "id 1 is 'person' in the file but 'bicycle'.*1 more"),
        ({1: "person", 2: "dog"}, Classes({1: "person", 2: "cat"}), "id 2 is 'dog' in the file but 'cat'"),
        ([{"id": 38, "name": "kite", "synset": "kite.n.04"}], "coco-things", r"kite\.n\.04.*kite\.n\.03"),
        ({92: "banner"}, "coco-things", "none of the file's category ids"),
        ([], None, "not a list of classes"),
        ([{"name": "sky"}], None, 'category 1 is .* an "id" and a "name"'),
        ([{"id": 1, "name": "sky"}, {"id": 1, "name": "sea"}], None, "the id 1 is already on category 1"),
    ],
)
def test_refusals(categories, preset, cause):
    with pytest.raises(InputError, match=rf"^truth\.json: .*{cause}"):
        read(categories, preset)


def test_lvis_versions(data):
    old = json.loads((data / "lvis/lvis_val_100.json").read_text())["categories"]
    assert read(old).labels == {category["id"]: (category["synset"],) for category in old}
    with pytest.raises(InputError, match=r"id 1 is 'acorn' .* but 'aerosol_can'"):
        read(old, "lvis")
    new = json.loads((data / "class_tables/lvis/lvis_v1_train_cat_info.json").read_text())
    assert read(new, "lvis") == Classes.load("lvis")


def test_panoptic_categories_are_the_preset(data):
    table = read(json.loads((data / "coco_panoptic/panoptic_coco_categories.json").read_text()))
    preset = Classes.load("coco-panoptic")
    assert (table.labels, table.names, table.things) == (preset.labels, preset.names, preset.things)
