"""Masks of 0 and 255, and what training code hands over in place of integer ids."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from locsem import Classes, Evaluator, InputError, Segmentation
from locsem.formats.maps._read import read_map

TWO, THREE = ["background", "road"], ["background", "cat", "dog"]
TRUTH, PREDICTION = np.zeros((2, 16, 24), np.uint8)
TRUTH[2:10, 2:10], TRUTH[8:14, 14:22] = 1, 2
PREDICTION[2:10, 4:12], PREDICTION[8:14, 14:20] = 1, 2
MASKS = [(ids > 0).astype(np.uint8) for ids in (TRUTH, PREDICTION)]
MASKS_MIOU = (256 / 300 + 84 / 128) / 2
MIOU = (256 / 300 + 48 / 80 + 36 / 48) / 3


def run(truth, prediction, *tables, name="a"):
    evaluator = Evaluator(*tables)
    evaluator.add(name, truth, prediction)
    return evaluator


@pytest.mark.parametrize("values", [(255, 255), (255, 1), (1, 255)])
def test_masks_of_0_and_255(values, tmp_path):
    evaluator = run(*(mask * value for mask, value in zip(MASKS, values, strict=True)), TWO)
    result, plain = evaluator.result(), run(*MASKS, TWO).result()
    assert result.miou.score == pytest.approx(MASKS_MIOU)
    assert (result.frequency, result.range, result.per_class) == (
        plain.frequency,
        plain.range,
        plain.per_class,
    )
    assert len(result.notes) == values.count(255)
    assert "255 is read as 'road'" in result.notes[0]
    evaluator.save(tmp_path / "run")
    assert Evaluator.load(tmp_path / "run").result().to_dict() == result.to_dict()


def test_the_second_class_may_have_any_id_and_each_side_its_own_table():
    result = run(MASKS[0] * 255, MASKS[1] * 255, {0: "land", 7: "water"}, {0: "land", 3: "water"}).result()
    assert result.miou.score == pytest.approx(MASKS_MIOU)


def test_the_whole_run_decides_what_255_is():
    first = run([[0, 255]], [[0, 0]], TWO)
    assert first.result().void == 0
    first.merge(run([[0, 0]], [[0, 0]], TWO, name="b"))
    assert first.result().void == 0
    first.merge(run([[0, 1]], [[0, 1]], TWO, name="c"))
    assert (first.result().void, first.result().notes) == (1 / 6, [])


@pytest.mark.parametrize(
    ("truth", "table"),
    [
        ([[0, 255]], Classes(TWO, ignore=[255])),
        ([[0, 255]], THREE),
        ([[0, 255]], {0: "background", 1: "road", 255: "void"}),
        (Segmentation([[0, 255]], ignore=[255]), TWO),
        (Segmentation([[0, 255]], ["sky", "sea"]), TWO),
        ([[0, -100]], TWO),
    ],
)
def test_what_stays_void(truth, table):
    assert run(truth, [[0, 0]], table).result().void == 0.5


def test_runs_merge_unless_their_ignored_ids_matter():
    run([[0]], [[0]], THREE).merge(Evaluator(Classes(THREE, ignore=[255, -100])))
    with pytest.raises(InputError, match="only one ignores id 255"):
        run([[0]], [[0]], TWO).merge(Evaluator(Classes(TWO, ignore=[255])))


def test_masks_in_files(cli, scratch):
    for folder, mask in zip(("truth", "out"), MASKS, strict=True):
        (scratch / folder).mkdir()
        Image.fromarray(mask * 255).save(f"{folder}/a.png")
    (scratch / "table.txt").write_text("background\nroad\n")
    found = json.loads(cli("score", "truth", "out", "--classes", "table.txt", "--json").stdout)
    assert found["miou"]["score"] == pytest.approx(MASKS_MIOU)
    found = json.loads(cli("stats", "truth", "--classes", "table.txt", "--json").stdout)
    assert (found["unknown"]["regions"], found["per_label"][0]["area"]) == (0, pytest.approx(112 / 384))

    flat = np.concatenate([[0], MASKS[0].ravel("F"), [1]])
    counts = np.diff([0, *np.flatnonzero(np.diff(flat))]).tolist()
    annotation = {
        "id": 1,
        "image_id": 1,
        "category_id": 4,
        "segmentation": {"size": [16, 24], "counts": counts},
    }
    content = {
        "images": [{"id": 1, "file_name": "a.jpg", "height": 16, "width": 24}],
        "categories": [{"id": 4, "name": "road"}],
        "annotations": [annotation],
    }
    (scratch / "truth.json").write_text(json.dumps(content))
    found = json.loads(cli("score", "truth.json", "out", "--json").stdout)
    assert found["miou"]["score"] == pytest.approx(MASKS_MIOU)


def test_overlays_show_255_as_its_class():
    from locsem.web.report._overlays import Regions

    regions = Regions(run(MASKS[0] * 255, MASKS[1] * 255, TWO).result(), 0)
    assert regions.truth(1) == regions.word(1) == ["road", 1]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_whole_floats_are_ids(dtype):
    evaluator = run(TRUTH.astype(dtype), Segmentation(PREDICTION.astype(dtype), ignore=[9.0]), THREE)
    assert evaluator.result().miou.score == pytest.approx(MIOU)
    assert run(TRUTH, np.full(TRUTH.shape, -100, dtype), THREE).result().coverage == 0


@pytest.mark.parametrize("name", ["a.npy", "a.mat", "a.tif"])
def test_whole_floats_in_files(scratch, name):
    ids = np.where(TRUTH == 2, -100, TRUTH.astype(np.float32))
    {"a.npy": np.save, "a.mat": lambda n, v: savemat(n, {"ids": v})}.get(
        name, lambda n, v: Image.fromarray(v).save(n)
    )(name, ids)
    assert run(read_map(name), TRUTH, THREE).result().void == pytest.approx(48 / 384)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize(
    ("table", "rows"),
    [(TWO, np.eye(2)[[0, 1, 1]]), (THREE, np.eye(3)), (THREE, np.eye(3)[:, 1:]), ("voc", np.eye(5))],
)
def test_one_hot_maps_are_refused(dtype, axis, table, rows, cli, scratch):
    maps = np.moveaxis(rows[TRUTH], -1, axis).astype(dtype)
    for truth, prediction in ((maps, maps), (np.zeros_like(maps), maps), (maps, MASKS[0]), (maps[None],) * 2):
        with pytest.raises(InputError, match="one-hot"):
            run(truth, prediction, table)
    with pytest.raises(InputError, match="one-hot"):
        Evaluator(table).add_batch([0], maps[None], maps[None])
    np.save("a.npy", maps)
    (scratch / "table.txt").write_text("\n".join(table))
    outcome = cli("score", "a.npy", "a.npy", "--classes", "voc" if table == "voc" else "table.txt")
    assert outcome.exit_code == 2
    assert "one-hot" in outcome.stderr


@pytest.mark.parametrize("depth", [2, 3, 40])
def test_volumes_of_0_and_1_are_not_one_hot(depth):
    volume = np.zeros((depth, 16, 24), np.uint8)
    volume[1] = MASKS[0]
    assert run(volume, volume, TWO).result().miou.score == 1
    volume[0] = MASKS[0]
    assert run(volume, volume, THREE).result().miou.score == 1


BLACK, GREEN, BROWN, PINK = (0, 0, 0), (48, 112, 32), (176, 112, 32), (255, 0, 200)


def through_palette(name, indices, palette, **colours):
    image = Image.fromarray(np.array([indices], np.uint8))
    image.putpalette([value for colour in palette for value in colour] + [0] * (768 - 3 * len(palette)))
    image.save(name)
    return read_map(name, colours=colours.get("table", {BLACK: 0, GREEN: 1, BROWN: 2}), palettes=True)[
        0
    ].tolist()


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
def test_colours_apply_to_a_palette(scratch, name):
    assert through_palette(name, [0, 1, 2, 255], [BLACK, BROWN, GREEN]) == [0, 2, 1, 255]
    assert through_palette(name, [0, 1], [BROWN, BLACK]) == [2, 0]
    assert through_palette(name, [0, 0], [BROWN]) == [2, 2]
    assert read_map(name, colours={BROWN: 2}).tolist() == [[0, 0]]
    with pytest.raises(InputError, match=r"not in id order.*\(255, 0, 200\)"):
        through_palette(name, [0, 1, 2], [BLACK, BROWN, PINK])


def test_a_palette_that_is_not_the_tables_keeps_its_indices(scratch):
    table = {BLACK: 255, GREEN: 0, BROWN: 1}
    assert through_palette("a.png", [0, 1], [BLACK, PINK], table=table) == [0, 1]
    assert through_palette("a.png", [0, 0], [BLACK, PINK], table=table) == [0, 0]
    assert through_palette("a.png", [0, 1], [(i, i, i) for i in range(256)], table=table) == [0, 1]
    assert through_palette("a.png", [0, 1, 3], [BLACK, GREEN, BROWN, PINK]) == [0, 1, 3]


def test_colours_on_palettes_in_a_job_whose_sides_are_numbered_apart(cli, scratch):
    road, car = (Classes.load("cityscapes").colours[key] for key in (7, 26))
    through_palette("truth.png", [0, 1], [car, road])
    through_palette("out.png", [1, 0], [road, car])
    flags = "--classes cityscapes --predicted-classes cityscapes19 --colours cityscapes --json"
    assert json.loads(cli("score", "truth.png", "out.png", *flags.split()).stdout)["miou"]["score"] == 1
