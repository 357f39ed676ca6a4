"""From folders as users leave them to the right counts."""

import json

import numpy as np
import pytest
from map_files import MIOU, PREDICTION, TABLE, TRUTH, write
from PIL import Image

from locsem import InputError
from locsem.formats.maps import VOC_COLOURS
from locsem.jobs import Files, Found, make_plan, score_folders, sources
from locsem.records._settings import Settings

OTHER_TABLE = "id\tname\n11\tsky\n12\tgrass\n13\ttiger\n"


@pytest.fixture(autouse=True)
def _one_truth(scratch):
    write({"table.tsv": TABLE, "truth/a.png": TRUTH})


def score(truth="truth", predictions="out", classes="table.tsv", **options):
    return score_folders(truth, predictions, classes, **options).result()


def notes(truth="truth", predictions="out", classes="table.tsv", **options):
    return "\n".join(make_plan(truth, predictions, Files(classes, **options), Settings()).notes)


@pytest.mark.parametrize("name", ["a.png", "A.PNG", "x/y/a.tif", "a.bmp", "a.npy", "a.txt", "a.CSV"])
def test_a_prediction_in_any_format_and_place(name):
    write({f"out/{name}": PREDICTION})
    assert score().miou.score == pytest.approx(MIOU)
    assert notes() == ""


def test_python_callers_hear_what_was_left_out(caplog):
    write({"out/a.png": PREDICTION, "out/stray.png": PREDICTION})
    score()
    assert "stray.png" in caplog.text


def test_a_folder_labelled_in_part_scores_the_maps_that_have_labels():
    write({"truth/a.labels.txt": "1\tsky\n2\tgrass\n3\ttiger\n", "truth/b.png": TRUTH})
    write({"out/a.png": PREDICTION, "out/b.png": TRUTH, "out/classes.tsv": TABLE})
    assert score(classes=None).miou.score == pytest.approx(MIOU)
    assert "no .labels.txt, left out: 1 (truth/b.png)" in notes(classes=None)


def test_two_single_maps_pair_whatever_their_names():
    write({"result.npy": PREDICTION[None]})
    assert score("truth/a.png", "result.npy").miou.score == pytest.approx(MIOU)


def test_predictions_inside_the_truths_folder():
    write({"truth/out/a.png": PREDICTION})
    assert score(predictions="truth/out").miou.score == pytest.approx(MIOU)


def test_an_ending_on_either_side_is_cut_and_told():
    write({"out/a_pred.png": PREDICTION, "masks/a_pred-mask.png": TRUTH})
    assert score().miou.score == score("masks").miou.score == pytest.approx(MIOU)
    assert notes() == "The predictions' names pair without their ending _pred"
    assert notes("masks") == "The truth's names pair without their ending -mask"


def test_no_names_in_common():
    write({"out/b.png": PREDICTION})
    with pytest.raises(
        InputError, match="no prediction has the name of a truth map: truth has a, and out has b"
    ):
        score(missing="miss")


def test_text_that_is_no_map_is_skipped_and_told():
    write({"out/a.txt": PREDICTION, "out/README.txt": "My run", "truth/README.txt": "The truth"})
    write({"truth/a.txt": "a tiger on grass", "out/val.txt": "2007_000032\n2007_000033\n"})
    assert score().miou.score == pytest.approx(MIOU)
    assert "skipped: 2 (truth/README.txt, truth/a.txt)" in notes()
    assert "skipped: 2 (out/README.txt, out/val.txt)" in notes()


@pytest.mark.parametrize(("text", "cause"), [("1 1 1 1\n2 2", "line 2: has 2 values"), ("", "is empty")])
def test_a_damaged_text_map_is_no_stray(text, cause):
    write({"text/a.txt": TRUTH, "text/b.txt": text, "out/a.png": PREDICTION})
    with pytest.raises(InputError, match=rf"b\.txt.*{cause}"):
        score("text", missing="miss")


def test_missing_predictions():
    write({"truth/b.png": TRUTH, "out/a.png": PREDICTION, "out/c.png": PREDICTION})
    with pytest.raises(
        InputError, match=r"no prediction for truth/b\.png.*`missing=.miss.`.*`missing=.skip.`"
    ):
        score()
    skipped, missed = score(missing="skip"), score(missing="miss")
    assert (skipped.images, skipped.coverage, skipped.miou.pixel_accuracy) == (1, 1, 6 / 8)
    assert (missed.images, missed.coverage, missed.miou.pixel_accuracy) == (2, 0.5, 6 / 16)
    assert missed.frequency.score < skipped.frequency.score
    assert notes(missing="miss").splitlines() == [
        "Images with no prediction, counted as misses: 1 (truth/b.png)",
        "Predictions with no truth, left out: 1 (out/c.png)",
    ]


def test_unlike_sizes():
    write({"out/a.png": PREDICTION.repeat(3, 0).repeat(2, 1)})
    with pytest.raises(
        InputError, match=r"\(2, 4\) and the prediction \(6, 8\); pass `resize=True`.*out/a\.png"
    ):
        score()
    assert score(resize=True).miou.score == pytest.approx(MIOU)
    write({"out/a.png": PREDICTION.T})
    with pytest.raises(InputError, match="transposed"):
        score()


def test_scores_for_each_class_are_not_resized():
    write({"out/a.npy": np.eye(4, dtype=int)[PREDICTION]})
    with pytest.raises(InputError, match="save ids, not scores"):
        score(resize=True)


def test_the_table_beside_the_predictions_names_them():
    swapped = "id\tname\n3\tsky\n2\tgrass\n1\ttiger\n"
    write({"out/run/a.png": 4 - PREDICTION, "out/run/classes.tsv": swapped, "swapped.tsv": swapped})
    for predictions in ("out/run", "out/run/a.png"):
        assert score(predictions=predictions).miou.score == pytest.approx(MIOU)
        assert notes(predictions=predictions) == "Predicted classes come from out/run/classes.tsv"
    with pytest.raises(InputError, match=r"out/run/classes\.tsv: may name the classes of the maps beside it"):
        score()
    assert score(predicted_classes="swapped.tsv").miou.score == pytest.approx(MIOU)
    assert score(predictions="out/run", predicted_classes="table.tsv").miou.pixel_accuracy == 3 / 8


def test_one_table_with_a_column_for_each_side():
    write({"both.csv": "name,id,trainId\nsky,1,0\ngrass,2,1\ntiger,3,2\n", "out/a.png": PREDICTION - 1})
    result = score(classes="both.csv", id_column="id", predicted_id_column="trainId")
    assert result.miou.score == pytest.approx(MIOU)
    with pytest.raises(InputError, match=r"several id columns .* with `predicted_id_column`"):
        score(predicted_classes="both.csv")


def test_what_was_guessed_of_a_table_is_told():
    write({"names.txt": "sky\ngrass\ntiger\n", "titled.tsv": "Zoo\n" + TABLE, "out/a.png": PREDICTION - 1})
    assert notes(classes="titled.tsv", predicted_classes="names.txt").splitlines() == [
        "titled.tsv: Skipped above the table: Zoo",
        "names.txt: The table has no ids, so its rows count from 0, which is 'sky'",
    ]


def test_accents_spell_alike_composed_or_not():
    write({"table.tsv": TABLE.replace("tiger", "cr\u00eape caf\u00e9"), "out/a.png": PREDICTION + 10})
    write({"out/classes.tsv": OTHER_TABLE.replace("tiger", "cre\u0302pe cafe\u0301")})
    assert score().miou.score == pytest.approx(MIOU)


def test_ignored_ids_of_each_side():
    write({"out/a.png": PREDICTION})
    assert score(ignore=[3]).miou.pixel_accuracy == 5 / 6
    result = score(predicted_ignore=[3])
    assert (result.coverage, result.miou.pixel_accuracy) == (7 / 8, 5 / 8)


def test_an_id_without_a_label_names_its_files():
    write({"out/a.png": PREDICTION + 1})
    with pytest.raises(InputError, match=r"the prediction has the id 4 with no label.*out/a\.png"):
        score()


def test_labels_beside_each_map_need_no_table():
    write({"out/a.png": PREDICTION + 10})
    with pytest.raises(InputError, match="truth: nothing says what its ids mean; give `classes`"):
        score(classes=None)
    write({"truth/a.labels.txt": "1: sky\n2: grass\n3: tiger\n", "out/a.labels.txt": OTHER_TABLE})
    assert score(classes=None).miou.score == pytest.approx(MIOU)
    assert "Truth maps read by their own .labels.txt, not by the table: 1" in notes()


def test_rgb_needs_colours():
    palette = np.array(list(VOC_COLOURS), np.uint8)
    write({"out/a.png": palette[PREDICTION], "grey/a.png": np.dstack([PREDICTION] * 3)})
    write({"coloured.csv": "id,name,colour\n1,sky,#800000\n2,grass,#008000\n3,tiger,#808000\n"})
    with pytest.raises(InputError, match=r"out/a\.png: holds RGB colours.*`colours=.voc.`"):
        score()
    for options in (
        {"colours": "voc"},
        {"colours": "coloured.csv"},
        {"classes": "coloured.csv"},
        {"predictions": "grey"},
    ):
        assert score(**options).miou.score == pytest.approx(MIOU), options


def test_cityscapes_as_downloaded():
    labels, train = np.array([0, 7, 8, 26], np.uint8), np.array([255, 0, 1, 13], np.uint8)
    stem = "gtFine/val/ulm/ulm_000000_000019_gtFine"
    write({f"{stem}_labelIds.png": labels[TRUTH], f"{stem}_labelTrainIds.png": train[TRUTH]})
    write({f"{stem}_color.png": "", f"{stem}_instanceIds.png": "", f"{stem}_polygons.json": "{}"})
    write({"out/ulm_000000_000019_leftImg8bit.png": train[PREDICTION]})
    for truth in ("cityscapes", "cityscapes19"):
        result = score("gtFine/val", classes=truth, predicted_classes="cityscapes19")
        assert result.miou.score == pytest.approx(MIOU)


def mask(image, **more):
    """The left half of a 2 x 4 image."""
    return {"image_id": image, "category_id": 1, "segmentation": {"size": [2, 4], "counts": [0, 4, 4]}} | more


@pytest.fixture
def _instances():
    images = [{"id": n, "file_name": f"{n:012}.jpg", "height": 2, "width": 4} for n in (1, 2)]
    document = {"images": images, "annotations": [mask(1), mask(2)], "categories": [{"id": 1, "name": "cat"}]}
    write({"truth.json": document, "results.json": [mask(1, score=0.9)]})
    write({f"maps/{n:012}.png": np.array([[1, 1, 0, 0]] * 2, np.uint8) for n in (1, 2)})


@pytest.mark.usefixtures("_instances")
@pytest.mark.parametrize(("truth", "classes"), [("truth.json", None), ("maps", ["background", "cat"])])
def test_an_image_that_results_do_not_mention(truth, classes):
    result = score(truth, "results.json", classes)
    assert (result.images, result.coverage, result.miou.pixel_accuracy) == (2, 1, 12 / 16)
    assert "do not mention, scored as nothing found: 1 (" in notes(truth, "results.json", classes)
    result = score(truth, "results.json", classes, missing="skip")
    assert (result.images, result.miou.pixel_accuracy) == (1, 1)


@pytest.mark.usefixtures("_instances")
def test_uncovered_pixels():
    assert score("truth.json", "maps", None).void == 0
    result = score("truth.json", "results.json", None, uncovered="void")
    assert (result.void, result.coverage) == (0.5, 0.5)


def test_annotated_frames_pair_with_those_in_subfolders():
    images = [{"id": n, "file_name": f"v{n}/0.jpg", "height": 2, "width": 4} for n in (1, 2)]
    write(
        {"truth.json": {"images": images, "annotations": [mask(1)], "categories": [{"id": 1, "name": "cat"}]}}
    )
    write({"out/v1/0.png": np.array([[1, 1, 0, 0]] * 2, np.uint8), "out/v2/0.png": TRUTH * 0})
    result = score("truth.json", "out", None)
    assert (list(result.per_image), result.miou.score) == (["v1/0", "v2/0"], 1)


def test_each_side_has_its_own_variable():
    np.savez("truth.npz", ids=TRUTH, depth=TRUTH * 2)
    np.savez("out.npz", argmax=PREDICTION, second=TRUTH)
    with pytest.raises(InputError, match="choose one of argmax, second with `predicted_variable`"):
        score("truth.npz", "out.npz", variable="ids")
    result = score("truth.npz", "out.npz", variable="ids", predicted_variable="argmax")
    assert result.miou.score == pytest.approx(MIOU)


def test_threads_change_nothing():
    random = np.random.default_rng(0)
    write({f"{side}/{n}.png": random.integers(1, 4, (9, 7), np.uint8) for side in "xy" for n in range(40)})
    assert score("x", "y", jobs=1).to_dict() == score("x", "y", jobs=3).to_dict()


def test_tables_written_among_the_maps_are_no_maps():
    write({"out/a.png": PREDICTION})
    score().write_csv("truth")
    assert score().miou.score == pytest.approx(MIOU)


@pytest.mark.parametrize("table", ["background\npolyp\n", "name,colour\nbackground,#000000\npolyp,#ffffff\n"])
def test_black_and_white_palettes_in_either_order(scratch, table):
    mask = np.array([[0, 0, 0, 1]], np.uint8)
    write({"two.csv": table, "masks/a.png": mask * 255, "masks/b.png": mask * 255})
    (scratch / "out").mkdir()
    for name, indices, greys in (("a", mask, (0, 255)), ("b", 1 - mask, (255, 0))):
        image = Image.fromarray(indices)
        image.putpalette([grey for grey in greys for _ in "rgb"])
        image.save(f"out/{name}.png")
    assert score("masks", "out", "two.csv").miou.score == score("out", "masks", "two.csv").miou.score == 1


def _polyp(key):
    mask = {"size": [1, 4], "counts": [3, 1]}
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "height": 1, "width": 4}],
        "categories": [{"id": key, "name": "polyp"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": key, "segmentation": mask}],
    }


def test_masks_against_one_category_of_id_zero():
    write({"coco.json": json.dumps(_polyp(0)), "out/a.png": np.array([[0, 0, 0, 255]], np.uint8)})
    with pytest.raises(InputError, match=r"has the id 0.*`predicted_classes`"):
        score("coco.json", "out", None)
    assert score("coco.json", "out", None, predicted_classes=["background", "polyp"]).miou.score == 1


@pytest.mark.parametrize(("uncovered", "coverage"), [("background", 1), ("void", 0)])
def test_results_that_mention_no_image(uncovered, coverage):
    write({"coco.json": json.dumps(_polyp(1)), "out.json": "[]"})
    assert score("coco.json", "out.json", None, uncovered=uncovered).coverage == coverage


def test_a_new_layout_without_a_size_serves_as_either_side(monkeypatch):
    class Sky(sources.Item):
        has_size = False

        def read(self, shape=None):
            return np.ones(shape, int)

    class Skies(sources.Source):
        found = (Found("a", (), "skies"),)
        accepts = staticmethod("skies".__eq__)

        def item(self, found):
            return Sky()

    monkeypatch.setattr(sources, "_LAYOUTS", (Skies, sources.MapFiles))
    write({"out/a.png": np.array([[1, 1, 2, 2]], np.uint8)})
    assert score("skies", "out").miou.score == score("out", "skies").miou.score == 0.25
