"""Masks, tables and lists as people really have them give the score of clean ones."""

import json

import nibabel
import numpy as np
import pytest
from PIL import Image

import locsem
from locsem import InputError
from locsem.formats.maps import read_map

TWO = ["background", "road"]
MASK = np.zeros((20, 32), np.uint8)
MASK[5:15, 8:24] = 1
OUTLINE = "0 0.25 0.25 0.75 0.25 0.75 0.75 0.25 0.75"


def saved(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("names", "exclude"),
    [
        ("background object", []),
        ("bg fg", []),
        ("other object", []),
        ("no_change change", []),
        ("non-water water", []),
        ("skin lesion", ["skin"]),
    ],
)
def test_referring_under_any_name_for_the_background(tmp_path, names, exclude):
    table = written(tmp_path / "classes.txt", names.replace(" ", "\n"))
    assert locsem.score([[0, 1, 1]], [[0, 0, 1]], table, exclude=exclude).referring.ciou == 0.5


def test_two_objects_are_not_referring():
    assert locsem.score([[0, 1]], [[0, 1]], ["nonagon", "dog"]).referring.reason


def test_channels_are_not_taken_for_images():
    assert len(locsem.score(MASK[..., None], MASK, TWO).per_image) == 1
    with pytest.raises(InputError, match="as of colours"):
        locsem.score(np.dstack([MASK] * 3), np.dstack([MASK] * 3), TWO)


def test_files_of_the_same_names_pair_by_name(tmp_path):
    truths, found = (
        [saved(tmp_path / side / "a.png", MASK), saved(tmp_path / side / "b.png", 1 - MASK)] for side in "tp"
    )
    assert locsem.score(truths, reversed(found), TWO).miou.score == 1


def test_listed_volumes_are_turned_and_unscaled(tmp_path):
    volume = np.dstack([MASK, MASK * 0, MASK * 2])[3:]
    mirror = np.diag([-1.0, 1, 1, 1])
    mirror[0, 3] = len(volume) - 1
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), tmp_path / "t.nii")
    nibabel.save(nibabel.Nifti1Image(volume[::-1] * 1.0, mirror, dtype=np.uint8), tmp_path / "p.nii")
    assert locsem.score([tmp_path / "t.nii"], [tmp_path / "p.nii"], [*TWO, "car"]).miou.score == 1
    nibabel.save(nibabel.Nifti1Image(volume / 3, mirror, dtype=np.uint8), tmp_path / "p.nii")
    with pytest.raises(InputError, match="not an id"):
        read_map(tmp_path / "p.nii")


def test_polygons_take_the_size_of_arrays(tmp_path):
    truth = written(tmp_path / "t/a.txt", OUTLINE)
    found = written(tmp_path / "p/a.txt", f"{OUTLINE} 0.9\n0 0.3\n0 0.5 0.5 0.5 0.6 0.3\n")
    assert locsem.score(truth.parent, {"a": MASK}, ["road"], TWO).miou.score == 1
    assert locsem.score([truth], [saved(tmp_path / "m/a.png", MASK)], ["road"], TWO).miou.score == 1
    assert locsem.score({"a": MASK}, found.parent, TWO, ["road"]).miou.score == 1
    with pytest.raises(InputError, match="objects of class 0"):
        locsem.score(truth.parent, tmp_path / "m", TWO)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_a_palette_with_a_transparent_background(tmp_path, suffix, binary):
    image = Image.fromarray(1 - MASK)
    image.putpalette([255] * 6)
    image.save(truth := tmp_path / f"t.{suffix}", transparency=1)
    assert locsem.score(truth, saved(tmp_path / "p.png", MASK), TWO, binary=binary).miou.score == 1


def test_binary_masks_of_16_bits_and_with_void(tmp_path):
    smooth = saved(tmp_path / "a.png", np.array([[0, 300, 32767, 32768, 65535]], np.uint16))
    assert read_map(smooth, foreground=1).tolist() == [[0, 0, 0, 1, 1]]
    with pytest.raises(InputError, match="mask with void"):
        read_map(saved(tmp_path / "b.png", np.array([[0, 1, 1, 255]], np.uint8)), foreground=1)


def test_labelme_among_photos_of_two_kinds(tmp_path):
    photo = np.random.default_rng(0).integers(0, 256, (*MASK.shape, 3), np.uint8)
    shapes = [{"label": "road", "shape_type": "rectangle", "points": [[8, 5], [23, 14]]}]
    for name in ("a.jpg", "b.png"):
        document = {"shapes": shapes, "imagePath": name, "imageHeight": 20, "imageWidth": 32}
        written(saved(tmp_path / "t" / name, photo).with_suffix(".json"), json.dumps(document))
        saved(tmp_path / "p" / f"{name[0]}.png", MASK)
    assert locsem.score(tmp_path / "t", tmp_path / "p", TWO).miou.score == 1


def test_runs_of_other_measures_share_a_column():
    runs = {"a": locsem.score(MASK, MASK, TWO), "b": locsem.score(MASK, MASK * 0, TWO, measures=["miou"])}
    assert locsem.table(runs, "csv", measures="miou,dice", benchmarks="x").splitlines() == [
        '"model","x mIoU","x Dice"',
        '"a",100.0,100.0',
        '"b",37.5,""',
    ]
    assert "kept apart" not in locsem.table(runs, intervals=True, draws=100)


def test_a_gif_that_has_lost_unused_colours(tmp_path):
    image = Image.fromarray(MASK * 2)
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    image.save(tmp_path / "whole.gif", optimize=False)
    image.save(tmp_path / "thinned.gif", optimize=True)
    assert (read_map(tmp_path / "whole.gif") == MASK * 2).all()
    with pytest.raises(InputError, match="unused colours"):
        read_map(tmp_path / "thinned.gif")
