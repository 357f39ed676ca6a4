"""`locsem.score` gives one result for every form of the same images."""

import json

import numpy as np
import pytest
from PIL import Image
from support import require

import locsem

FARM = ["sky", "cow", "grass"]
TRUTH, FOUND = np.random.default_rng(0).integers(0, 3, (2, 5, 6, 7), np.uint8)


def ious(result):
    return len(result.per_image), [row["iou"] for row in result.per_class.values()]


def expected(truth, found):
    return len(truth), [
        ((truth == c) & (found == c)).sum() / ((truth == c) | (found == c)).sum() for c in range(3)
    ]


def saved(folder, maps):
    folder.mkdir()
    paths = [folder / f"{number:03}.png" for number in range(1, len(maps) + 1)]
    for path, ids in zip(paths, maps, strict=True):
        Image.fromarray(ids).save(path)
    return paths


def test_every_form_of_several_images(tmp_path):
    torch = require("torch")
    truths, found = saved(tmp_path / "truth", TRUTH), saved(tmp_path / "found", FOUND)
    for pair in [
        (TRUTH, FOUND),
        (TRUTH.tolist(), list(FOUND)),
        (torch.tensor(TRUTH)[:, None], list(torch.tensor(FOUND))),
        (iter(TRUTH), map(locsem.Segmentation, FOUND)),
        (map(Image.fromarray, TRUTH), found),
        (truths, list(map(str, found))),
        (tmp_path / "truth", str(tmp_path / "found")),
        (tmp_path / "truth", {path.name: ids for path, ids in zip(found, FOUND, strict=True)}),
        (tmp_path / "truth", dict(enumerate(FOUND, 1))),
        (dict(enumerate(TRUTH)), dict(reversed(list(enumerate(FOUND))))),
    ]:
        assert ious(locsem.score(*pair, FARM)) == expected(TRUTH, FOUND), pair


def test_every_form_of_one_image(tmp_path):
    (path,) = saved(tmp_path / "truth", TRUTH[:1])
    for truth in (TRUTH[0], TRUTH[0].tolist(), Image.open(path), path, locsem.Segmentation(TRUTH[0])):
        for found in (FOUND[0], FOUND[:1], {"segmentation": FOUND[0]}):
            assert ious(locsem.score(truth, found, FARM)) == expected(TRUTH[:1], FOUND[:1])
    assert ious(locsem.score([TRUTH], [FOUND], FARM)) == (1, expected(TRUTH, FOUND)[1])


def test_listed_files_are_read_by_their_colours(tmp_path):
    colours = {0: (0, 0, 255), 1: (90, 40, 0), 2: (0, 255, 0)}
    paths = saved(tmp_path / "truth", np.array(list(colours.values()), np.uint8)[TRUTH])
    assert ious(locsem.score(paths, FOUND, locsem.Classes(FARM, colours=colours))) == expected(TRUTH, FOUND)


def test_options_tables_and_saving(scratch):
    result = locsem.score(
        [[0, 1, 9]], [[5, 6, 5]], FARM, {5: "sky", 6: "cow"}, ignore=[9], name="x", save="a.run"
    )
    assert (result.miou.score, result.name) == (1, "x")
    assert locsem.Evaluator.load("a.run").result().to_dict() == result.to_dict()
    assert locsem.score([[0, 1]], [[0, 7]], FARM, predicted_ignore=[7]).coverage == 0.5


def test_predicted_files_keep_the_table_of_their_folder(tmp_path):
    paths = saved(tmp_path / "found", 2 - FOUND)
    (tmp_path / "found/classes.tsv").write_text("id\tname\n0\tgrass\n1\tcow\n2\tsky\n")
    assert ious(locsem.score(TRUTH, paths, FARM)) == expected(TRUTH, FOUND)
    assert ious(
        locsem.score(dict(zip((p.stem for p in paths), TRUTH, strict=True)), tmp_path / "found", FARM)
    ) == expected(TRUTH, FOUND)


def test_an_annotation_file_against_outputs_by_image_id(tmp_path):
    box = {"segmentation": [[0, 0, 4, 0, 4, 4, 0, 4]], "bbox": [0, 0, 4, 4], "area": 16, "iscrowd": 0}
    content = {
        "images": [{"id": 139, "file_name": "000000000007.jpg", "height": 8, "width": 8}],
        "annotations": [{"id": 1, "image_id": 139, "category_id": 18, **box}],
        "categories": [{"id": 18, "name": "dog"}],
    }
    (tmp_path / "truth.json").write_text(json.dumps(content))
    ids = np.full((8, 8), -1)
    ids[:4, :4] = 0
    found = {139: {"segmentation": ids, "segments_info": [{"id": 0, "label_id": 0, "score": 0.9}]}}
    result = locsem.score(tmp_path / "truth.json", found, predicted_classes=["dog"])
    assert result.per_class[18]["iou"] == 1


def test_aliases_may_be_a_file(scratch):
    (scratch / "aliases.json").write_text('{"moo": "cow"}')
    assert locsem.score([[0, 1]], [[0, 1]], FARM, ["sky", "moo"], aliases="aliases.json").frequency.score == 1


def test_instances():
    masks = np.eye(2, dtype=bool)[:, None]
    found = locsem.Instances(masks[:1], ["poodle"], scores=[0.9])
    assert locsem.score(locsem.Instances(masks, ["dog", "cat"]), found).ap.score == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("truth", "found", "options", "message"),
    [
        (TRUTH, FOUND[:4], {}, "predictions ended after 4"),
        (TRUTH[0], FOUND[:3], {}, "not scores by class"),
        (dict(enumerate(TRUTH)), FOUND, {}, "as a mapping"),
        (dict(enumerate(TRUTH)), {0: FOUND[0]}, {}, "no prediction for 1, 2"),
        ({"a": TRUTH[0]}, {"b": FOUND[0]}, {}, "'b' has no truth"),
        ({"a.png", "b.png"}, FOUND, {}, "no order"),
        ([], [], {}, "no images"),
        (None, None, {}, "give an array"),
        (TRUTH, FOUND, {"resize": True}, "each one path"),
        (TRUTH, FOUND, {"nmae": "x"}, "no option 'nmae'"),
    ],
)
def test_bad_input(truth, found, options, message):
    with pytest.raises(locsem.InputError, match=message):
        locsem.score(truth, found, FARM, **options)
