"""Which files are maps, and which prediction each truth gets."""

import os
import unicodedata

import pytest
from map_files import write

from locsem import InputError
from locsem.jobs import Found, list_maps
from locsem.jobs._pairing import image_ids, pair_up, without_ending


def files(paths):
    parts = (path.split("/") for path in paths.split())
    return [
        Found(os.path.splitext(name)[0], tuple(above), "/".join([*above, name])) for *above, name in parts
    ]


def partners(truth, predictions, by_number=False):
    """Each truth's prediction, or "-"."""
    truth, predictions = files(truth), files(predictions)
    pairs = pair_up(truth, predictions, by_number=by_number)
    return " ".join(predictions[pairs[i]].path if i in pairs else "-" for i in range(len(truth)))


@pytest.mark.parametrize(
    ("truth", "predictions", "expected"),
    [
        ("a.png b.png", "b.NPY a.tif", "a.tif b.NPY"),
        ("x/y/a.png b.png", "a.png z/b.png", "a.png z/b.png"),
        ("val/a.png train/b.png", "0/b.png 1/a.png", "1/a.png 0/b.png"),
        ("IMG.png", "img.png", "img.png"),
        ("a.png A.png", "A.png a.png", "a.png A.png"),
        ("a.1.png a.2.png", "a.2.png", "- a.2.png"),
        ("é.png", unicodedata.normalize("NFD", "É.png"), unicodedata.normalize("NFD", "É.png")),
        ("1.png", "01.png", "-"),
    ],
)
def test_files_pair_by_name(truth, predictions, expected):
    assert partners(truth, predictions) == expected


@pytest.mark.parametrize(
    ("truth", "predictions", "expected"),
    [
        ("v1/0.png v2/0.png", "V2/0.png V1/0.png", "V1/0.png V2/0.png"),
        ("v1/gt/0.png v2/gt/0.png", "run/v2/0.png run/v1/0.png", "run/v1/0.png run/v2/0.png"),
        ("train/v1/0.png val/v2/0.png", "a/v2/0.png b/v1/0.png", "b/v1/0.png a/v2/0.png"),
        ("v1/0.png v2/0.png", "v2/0.png", "- v2/0.png"),
        ("v1/0.png v2/0.png", "v1/0.png v3/0.png", "v1/0.png -"),
        ("v1/0.png v1/9.png v2/0.png", "v1/0.png v2/0.png v2/9.png", "v1/0.png - v2/0.png"),
    ],
)
def test_frames_of_videos_pair_within_their_video(truth, predictions, expected):
    assert partners(truth, predictions) == expected


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [("a.png", "a.png a.npy"), ("a.png", "ids/a.png colour/a.png"), ("class/a.png object/a.png", "a.png")],
)
def test_a_choice_of_partners_is_refused(truth, predictions):
    with pytest.raises(InputError, match="cannot tell which of"):
        partners(truth, predictions)


def test_only_cocos_names_pair_by_number():
    truth = "COCO_val2014_000000000042.png 000000000007.png 2007_000032.png"
    assert partners(truth, "7.png 000000000042.png 2008_000032.png", True) == "000000000042.png 7.png -"


@pytest.mark.parametrize(
    ("names", "others", "ending"),
    [
        ("a_pred b_pred", "a b c", "_pred"),
        ("a_x_pred", "a a_x", "_pred"),
        ("a_x_pred b_x_pred", "a b", "_x_pred"),
        ("a.jpg.png", "a", ".jpg"),
        ("a_5labels", "a", "_5labels"),
        ("a_pred b_vis", "a b", None),
        ("a_1 b_1", "a b", None),
        ("a_left", "a_right", None),
    ],
)
def test_an_ending_that_all_names_share(names, others, ending):
    cut = without_ending(files(names), files(others))
    assert (cut and cut[0]) == ending


def test_image_ids_have_folders_only_where_needed():
    assert image_ids(files("v1/0.png v2/0.png v2/1.png")) == ["v1/0", "v2/0", "1"]
    with pytest.raises(InputError, match=r"a\.png, a\.npy are truth for one image"):
        image_ids(files("a.png a.npy"))


def listed(suffixes=(), skipped=()):
    return [(found.name, found.labels) for found in list_maps("maps", suffixes, skipped, None)]


def test_stray_files_are_not_maps(scratch):
    strays = ".DS_Store ._a.png Thumbs.db desktop.ini __MACOSX/a.png .git/a.png ~$a.csv a.jpg Classes.TSV"
    write({f"maps/{name}": "" for name in ["a.PNG", "deep/er/b.seg", *strays.split()]})
    assert listed() == [("a", None), ("b", None)]


def test_links_to_folders_are_followed_once(scratch):
    write({"maps/a.png": "", "elsewhere/b.png": ""})
    os.symlink(scratch / "elsewhere", "maps/more")
    os.symlink(scratch / "maps", "maps/loop")
    assert listed() == [("a", None), ("b", None)]


def test_each_map_gets_its_own_labels(scratch):
    write({f"maps/{name}": "" for name in ("a.png", "a.labels.txt", "A.png", "A.labels.txt")})
    if len(os.listdir("maps")) < 4:
        pytest.skip("this file system ignores letter case")
    write({"maps/b.seg": "", "maps/B.Labels.TXT": ""})
    assert listed() == [("A", "maps/A.labels.txt"), ("a", "maps/a.labels.txt"), ("b", "maps/B.Labels.TXT")]


def test_a_presets_endings(scratch):
    write({"maps/a_gt_ids.png": "", "maps/a_gt_color.png": ""})
    assert listed(("_GT_ids",), ("_gt_color",)) == [("a", None)]
    with pytest.raises(InputError, match="only files that the preset passes over, such as maps/a_gt_ids"):
        listed((), ("_ids", "_color"))
