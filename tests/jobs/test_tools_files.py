"""Masks, volumes and polygons as other tools save them."""

import base64
import gzip
import io
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
from map_files import printed, refusal, write
from PIL import Image

from locsem import InputError
from locsem.formats.maps import read_labelme, read_map
from locsem.jobs import list_maps

IDS = np.zeros((16, 24), np.uint8)
IDS[2:10, 2:10], IDS[8:14, 14:22] = 1, 2
MASK = (IDS == 1) * np.uint8(255)
COLOURS = np.array([[0, 0, 0], [48, 112, 32], [176, 112, 32]], np.uint8)
CLASSES = "background\ncat\ndog\n"
YOLO = "0 .083333 .125 .416667 .125 .416667 .625 .083333 .625\n"
YOLO += "1 0.583333 0.5 0.916667 0.5 0.916667 0.875 0.583333 0.875\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"classes.txt": CLASSES, "two.txt": "0 background\n255 lesion\n", "yolo.yaml": "names: [cat, dog]"})
    for side in ("truth", "pred"):
        Path(side).mkdir()


@pytest.fixture
def score(cli):
    return lambda *flags, classes="classes.txt": cli("score", "truth", "pred", "--classes", classes, *flags)


@pytest.fixture
def miou(score):
    return lambda *flags, **table: printed(score("--json", *flags, **table))["miou"]["score"]


def labelme(*shapes, **more):
    shapes = [
        {"label": label, "shape_type": kind, "points": points, **dict(rest)}
        for label, kind, points, *rest in shapes
    ]
    return {"version": "5", "flags": {}, "shapes": shapes, "imageHeight": 16, "imageWidth": 24} | more


CAT, DOG = ("Cat", "polygon", [[2, 2], [9, 2], [9, 9], [2, 9]]), ("dog", "rectangle", [[21, 13], [14, 8]])


def volume(path, ids, affine=None):
    nibabel.save(nibabel.Nifti1Image(ids, affine), path)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.gif", "a.npy"])
@pytest.mark.parametrize("table", ["0 background\n255 lesion", "background\nlesion"])
def test_binary_masks(score, miou, name, table):
    smooth = MASK.copy()
    smooth[0, :8], smooth[2:10, 2] = (20, 200) if name == "a.jpg" else (127, 128)
    write({f"truth/{name}": smooth, "pred/a.png": MASK // 255, "two.txt": table})
    assert "--binary" in refusal(score(classes="two.txt"))
    assert miou("--binary", classes="two.txt") == 1


def test_a_jpeg_with_a_maps_name_is_its_photo(score, miou):
    write({"truth/a.png": MASK, "truth/photos/a.jpg": COLOURS[IDS], "pred/a.png": MASK, "pred/b.png": MASK})
    write({"truth/b.jpeg": np.dstack([MASK] * 3)})
    assert miou("--binary", classes="two.txt") == 1
    assert "Predictions with no truth" not in score("--binary", classes="two.txt").stderr
    write({"truth/b.jpeg": COLOURS[IDS]})
    assert "b.jpeg: is in colour" in refusal(score("--binary", classes="two.txt"))


def test_binary_refuses_scores_and_more_classes(score):
    write({"truth/a.png": MASK, "pred/a.npy": MASK / 300})
    assert "not an id" in refusal(score("--binary", classes="two.txt"))
    assert "the id 0 and one other" in refusal(score("--binary"))


def test_gif_gives_greys_or_indices():
    write({"grey.gif": IDS * 50})
    assert np.array_equal(read_map("grey.gif"), IDS * 50)
    image = Image.fromarray(IDS)
    image.putpalette(COLOURS.tobytes())
    image.save("colour.gif", optimize=False)
    assert np.array_equal(read_map("colour.gif"), IDS)
    write({"dogs.gif": COLOURS[IDS & 2]})
    colours = {tuple(colour): key for key, colour in enumerate(COLOURS.tolist())}
    assert np.array_equal(read_map("dogs.gif", colours=colours), IDS & 2)


def test_previews_beside_maps_are_passed_over(miou):
    write({"truth/a.png": IDS, "truth/a.gif": MASK, "truth/demo.gif": MASK, "pred/a.png": IDS})
    write({"truth/a.json": labelme(CAT, imagePath="a.jpg"), "truth/a.txt": YOLO})
    assert miou() == 1
    assert [found.path for found in list_maps("truth", (), (), None) if "gif" in found.path] == []


@pytest.mark.parametrize("hidden", [0, 77, 255])
@pytest.mark.parametrize("background", [(0, 0, 0), (255, 255, 255)])
@pytest.mark.parametrize("ids", [IDS, IDS & 2])
def test_a_transparent_background(hidden, background, ids):
    write(
        {"a.png": np.dstack([np.where(ids[..., None], COLOURS[ids], hidden), (ids > 0) * 255]).astype("u1")}
    )
    colours = {background: 0, (48, 112, 32): 1, (176, 112, 32): 2}
    assert np.array_equal(read_map("a.png", colours=colours), ids)


def test_a_mask_in_the_alpha_channel():
    write({"a.png": np.dstack([MASK * 0] * 3 + [MASK])})
    with pytest.raises(InputError, match="`binary=True`"):
        read_map("a.png")
    assert np.array_equal(read_map("a.png", foreground=255), MASK)


def test_no_data_is_left_out(miou):
    truth = np.where(np.arange(24) < 4, -9999, IDS.astype("i2"))
    tifffile.imwrite("truth/a.tif", truth, extratags=[(42113, "s", 0, "-9999", True)])
    write({"pred/a.png": np.where(np.arange(24) < 4, 2, IDS)})
    assert miou() == 1


def test_nnunet_dice(score):
    random = np.random.default_rng(0)
    truths = [random.integers(0, top, (6, 5, 3), np.uint8) for top in (4, 2)]
    predictions = [np.where(random.random(one.shape) < 0.7, one % 3, 1).astype("u1") for one in truths]
    dice = {1: [], 2: []}
    for name, truth, prediction in zip("ab", truths, predictions, strict=True):
        volume(f"truth/{name}.nii.gz", truth)
        volume(f"pred/{name}.nii", prediction.astype("f4"))
        np.savez(f"pred/{name}.npz", probabilities=random.random((3, 3, 5, 6)))
        for key, values in dice.items():
            ours, theirs = truth[truth != 3] == key, prediction[truth != 3] == key
            values += (
                [2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())] if (ours | theirs).any() else []
            )
    write({"pred/dataset.json": {"labels": {"background": 0, "liver": 1, "kidney": 2, "ignore": 3}}})
    result = printed(score("--json", "--exclude", "background", classes="pred/dataset.json"))
    assert result["dice"]["per_image"] == pytest.approx(np.mean([np.mean(one) for one in dice.values()]))


def test_volumes_in_two_orientations(score, miou):
    ids = np.dstack([IDS, IDS // 2, IDS])
    image = nibabel.Nifti1Image(ids, np.diag([-2, 1, 3, 1]))
    nibabel.save(image, "truth/a.nii.gz")
    nibabel.save(image.as_reoriented([[2, -1], [0, -1], [1, 1]]), "pred/a.nii.gz")
    assert miou() == 1
    volume("pred/a.nii.gz", ids)
    assert miou() == 1
    volume("pred/a.nii.gz", ids, np.eye(4))
    assert "has the orientation RAS, where truth/a.nii.gz has LAS" in refusal(score())


def test_labelme_beside_its_photos(score, miou, cli):
    photo = np.random.default_rng(0).integers(0, 256, (16, 24, 3), np.uint8)
    write({"truth/a.json": labelme(CAT, DOG, imagePath="a.png"), "truth/a.png": photo, "pred/a.png": IDS})
    write({"truth/b.json": labelme(), "truth/settings.json": {"zoom": 1}, "pred/b.png": IDS * 0})
    assert miou() == 1
    assert (
        printed(cli("score", "truth", "pred", "--predicted-classes", "classes.txt", "--json"))["miou"][
            "score"
        ]
        == 1
    )
    assert (
        printed(cli("score", "truth/a.json", "pred/a.png", "--classes", "classes.txt", "--json"))["miou"][
            "score"
        ]
        == 1
    )
    write({"truth/b.json": labelme(("dgo", *DOG[1:]))})
    assert "b.json: has labels that the table lacks: dgo" in refusal(score())


def test_labelme_predictions_and_void(miou):
    write({"truth/a.png": IDS, "pred/a.json": labelme(CAT, DOG)})
    assert miou() == 1
    Path("truth/a.png").unlink()
    write({"truth/a.json": labelme(CAT, ("__ignore__", *DOG[1:]))})
    assert miou() == 1


def test_maps_need_a_table_where_the_polygons_has_no_background(score):
    write({"truth/a.json": labelme(CAT), "pred/a.png": IDS & 1})
    assert "--predicted-classes" in refusal(score(classes="yolo.yaml"))


def test_a_blanked_yolo_file_is_no_list(score):
    write({"truth/a.txt": YOLO, "pred/a.txt": YOLO, "truth/b.txt": YOLO, "pred/b.txt": bytes(50)})
    assert "pred/b.txt: " in refusal(score(classes="yolo.yaml"))


def encoded(mask):
    Image.fromarray(mask).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


# The areas are those that labelme 6.3 draws.
@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (("polygon", [[1.5, 1.2], [20.7, 3], [6, 14.9]]), 132),
        (("rectangle", [[9.9, 2], [3, 5.5]]), 28),
        (("circle", [[10, 8], [13, 11]]), 76),
        (("line", [[1, 1], [20, 9]]), 207),
        (("linestrip", [[1, 1], [20, 2], [20, 14]]), 219),
        (("point", [[7, 7]]), 97),
        (("oriented_rectangle", [[5, 1], [12, 8], [8, 12], [1, 5]]), 68),
        (("mask", [[3, 2], [5, 4]], ("mask", encoded(np.eye(3, dtype=np.uint8)))), 3),
    ],
)
def test_labelme_shapes(shape, area):
    write({"a.json": labelme(("cat", *shape))})
    ids, names = read_labelme("a.json", 1000)
    assert (np.count_nonzero(ids), ids.max(), names) == (area, 1, {1: "cat"})


def test_labelme_groups_and_order():
    cover = ("dog", "rectangle", [[0, 0], [3, 3]])
    write({"a.json": labelme((*DOG, ("group_id", 0)), CAT, (*cover, ("group_id", 0)), CAT[:1] + DOG[1:])})
    ids, names = read_labelme("a.json", 1000)
    assert (names, ids[2, 2], ids[5, 5], ids[10, 20]) == ({1: "dog", 2: "Cat", 3: "Cat"}, 1, 2, 3)


@pytest.mark.parametrize("predictions", ["pred/{}.png", "pred/{}_json/label.png"])
def test_label_names_hold_for_one_image(miou, predictions):
    for name, ids, names in (("a", IDS, "cat\ndog"), ("b", IDS // 2, "dog")):
        write({f"truth/{name}_json/label.png": ids, f"truth/{name}_json/img.png": COLOURS[ids]})
        write({f"truth/{name}_json/label_names.txt": f"_background_\n{names}\n"})
    write({predictions.format("a"): IDS, predictions.format("b"): IDS & 2})
    assert miou() == 1


def test_yolo_truth(score, miou):
    write({"truth/a.txt": YOLO, "truth/b.txt": "", "truth/classes.txt": "cat\ndog"})
    write({"pred/a.png": IDS, "pred/b.png": IDS * 0})
    assert "--predicted-classes" in refusal(score(classes="yolo.yaml"))
    assert miou("--predicted-classes", "classes.txt", classes="yolo.yaml") == 1


def test_yolo_predictions(score, miou):
    hidden = "1 .1 .2 .3 .2 .3 .5 .4\n"
    write({"truth/a.png": IDS, "truth/b.png": IDS * 0, "pred/a.txt": YOLO.replace("\n", " .9\n") + hidden})
    assert "--predicted-classes" in refusal(score())
    assert miou("--predicted-classes", "yolo.yaml") == 1


def test_yolo_on_both_sides_takes_the_photos_size(cli):
    write({"labels/val/a.txt": YOLO, "labels/val/b.txt": YOLO, "pred/a.txt": YOLO})
    write({"images/val/a.jpg": IDS, "images/val/b.jpg": IDS.repeat(2, 0)})
    result = printed(
        cli("score", "labels/val", "pred", "--classes", "yolo.yaml", "--exclude", "background", "--json")
    )
    assert result["miou"]["score"] == pytest.approx(1 / 3)


def content(name):
    if ".nii" in name:
        volume(name, np.dstack([IDS, IDS]))
    else:
        write({name: labelme(CAT, DOG) if name.endswith(".json") else MASK})
    return Path(name).read_bytes()


@pytest.mark.parametrize("name", ["a.gif", "a.jpg", "a.nii", "a.nii.gz", "a.json"])
def test_empty_cut_and_oversized_files(score, name):
    whole = content(name)
    write({"pred/a.png": MASK, "two.txt": "background\ncat\ndog" if name == "a.json" else "background\ncat"})
    flags = () if name == "a.json" else ("--binary",)
    for damaged in (b"", whole[:7], whole[: len(whole) // 2], whole[:-6]):
        write({f"truth/{name}": damaged})
        assert f"truth/{name}: " in refusal(score(*flags, classes="two.txt"))
    write({f"truth/{name}": whole})
    assert f"truth/{name}: declares 16 x 24" in refusal(
        score(*flags, "--max-pixels", "99", classes="two.txt")
    )


def test_a_volumes_checksum_is_checked():
    whole = bytearray(gzip.compress(content("a.nii"), 0))
    whole[-20] ^= 1
    write({"a.nii.gz": bytes(whole)})
    with pytest.raises(InputError, match=r"a\.nii\.gz: is a damaged .*CRC"):
        read_map("a.nii.gz")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (YOLO[:-7], "line 2: is cut short"),
        ("0 0.5 0.5 0.2 0.2", "is a box"),
        (YOLO + "0 10 10 50 10 50 50", "line 3: holds 10"),
        (YOLO * 5001, "10002 objects"),
    ],
    ids=["empty", "cut", "box", "pixels", "oversized"],
)
def test_bad_yolo_files(score, text, cause):
    write({"truth/a.txt": text, "pred/a.png": IDS})
    message = refusal(score("--predicted-classes", "classes.txt", classes="yolo.yaml"))
    assert "truth/a.txt: " in message
    assert cause in message


@pytest.mark.parametrize(
    "text", ["", "_background_\ncat", "cat\n" * 300_000], ids=["empty", "cut", "oversized"]
)
def test_bad_label_names(score, text):
    write({"truth/a/label.png": IDS, "truth/a/label_names.txt": text, "pred/a.png": IDS})
    assert "label_names.txt" in refusal(score())
