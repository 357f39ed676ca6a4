"""The photos, maps and keywords that `locsem label` takes, by way of the command."""

import json

import numpy as np
import pytest
from PIL import Image
from web.studio import SCENE, add_map, add_photo, label_photo

from locsem.formats.maps import VOC_COLOURS, read_map


def test_msrc_labelled_by_its_own_classes_scores_as_its_class_table_does(label, cli, data):
    msrc, predicted = data / "msrc", data / "predictions/msrc_test_in_msrc_classes"
    client = label(
        msrc / "photos/test", msrc / "truth/test", "--out", "out", "--keywords", msrc / "keywords_test.tsv"
    )
    saved = label_photo(client, ["unknown", "flower (1)"], "10_12_s.jpg")
    assert [word["text"] for word in saved["keywords"]] == ["flower"]
    options = (predicted / "10_12_s.png", "--predicted-classes", msrc / "classes.tsv", "--json")
    ours = json.loads(cli("score", "out", *options).stdout)
    table = ("--classes", msrc / "classes.tsv", "--ignore", 0)
    theirs = json.loads(cli("score", msrc / "truth/test/10_12_s.png", *options, *table).stdout)
    assert ours["frequency"]["score"] == theirs["frequency"]["score"] > 0


def test_maps_with_a_shared_ending_are_found_beside_those_that_were_made(label, tmp_path):
    for name in "abc":
        add_photo(tmp_path / "photos", name)
    for name in ("a_GT", "b_GT", "c"):
        add_map(tmp_path / "maps", name)
    label_photo(label("photos", "maps"), ["sky", "grass", "cow", "dog"])
    assert [path.name for path in (tmp_path / "maps").glob("*.txt")] == ["a_GT.labels.txt"]


def test_photos_come_in_the_order_of_their_numbers(label, tmp_path):
    names = ["2", "10", "day 9_2", "Day 9_10", "day 10_1"]
    for name in names:
        add_photo(tmp_path / "photos", name)
    listed = label("photos").get("/api/photos").json["photos"]
    assert [photo["name"] for photo in listed] == [f"{name}.png" for name in names]


def save_coloured(folder):
    palette = np.array(sorted(VOC_COLOURS, key=VOC_COLOURS.get), np.uint8)
    Image.fromarray(palette[SCENE]).save(folder / "a.png")


@pytest.mark.parametrize(
    ("save", "flags"),
    [
        (save_coloured, ["--colours", "voc"]),
        (
            lambda folder: np.savez(folder / "a.npz", other=SCENE * 0, regions=SCENE),
            ["--variable", "regions"],
        ),
    ],
)
def test_maps_are_read_as_score_reads_them(label, tmp_path, save, flags):
    add_photo(tmp_path / "photos", "a")
    (tmp_path / "maps").mkdir()
    save(tmp_path / "maps")
    label_photo(label("photos", "maps", "--out", "out", *flags), ["sky", "grass", "cow", "dog"])
    assert np.array_equal(read_map("out/a.png"), SCENE)
