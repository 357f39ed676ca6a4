"""`predict` replaces its own untouched files, and nothing else."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from labelers.test_commands import contents
from labelers.test_released import RELEASED, ZOO
from PIL import Image

from locsem import InputError
from locsem.formats.maps._read import read_map, write_map
from locsem.labelers import Model, train
from locsem.labelers.model import _model


def predict(out, method="joint", **options):
    model = Model.load(RELEASED / f"{method}.locsem")
    maps = ZOO / "predictions" if model.regions == "maps" else None
    return model.predict(options.pop("photos", ZOO / "photos"), out, maps=maps, **options)


def assert_refused(out, message, method="joint", **options):
    before = contents(out), sorted(out.rglob("*"))
    with pytest.raises(InputError, match=message):
        predict(out, method, **options)
    assert (contents(out), sorted(out.rglob("*"))) == before


@pytest.fixture(params=["today", "release"])
def out(request, tmp_path):
    folder = tmp_path / "out"
    if request.param == "today":
        predict(folder)
        return folder
    shutil.copytree(RELEASED / "predicted", folder)
    # Git keeps no times. These are in the order in which the release wrote.
    for second, path in enumerate([*folder.glob("*.png"), folder / "words.json", folder / "classes.tsv"]):
        os.utime(path, (1e9 + second,) * 2)
    return folder


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


EDITS = {
    "a concept": lambda out: replace_in(out / "classes.tsv", "tiger.n.02", "cat.n.01"),
    "a plain word": lambda out: replace_in(out / "classes.tsv", "tiger.n.02", "tiger"),
    "a comment": lambda out: replace_in(out / "classes.tsv", "id\t", "# checked\nid\t"),
    "another table": lambda out: shutil.copy(ZOO / "classes.tsv", out),
    "a ranked word": lambda out: replace_in(out / "words.json", '"lion": {', '"lion": {"mane": 0.9, '),
    "a weight": lambda out: replace_in(out / "words.json", '"lion": {"sky": 0.', '"lion": {"sky": 1.'),
    "a map": lambda out: write_map(out / "zebra.png", read_map(out / "zebra.png")[::-1]),
    "labels": lambda out: (out / "zebra.labels.txt").write_text("1 meadow\n"),
    "judgements": lambda out: (out / "judgements.json").write_text("{}"),
}


@pytest.mark.parametrize("method", ["joint", "prior"])
@pytest.mark.parametrize("edit", EDITS)
def test_work_in_the_folder_is_kept(out, edit, method):
    EDITS[edit](out)
    assert_refused(out, "seem changed|not earlier predictions", method)


@pytest.mark.parametrize("method", ["joint", "prior"])
def test_an_untouched_folder_is_predicted_again(out, method, tmp_path):
    (out / "notes.txt").write_text("Tried on Monday.\n")
    (out / "scores.csv").write_text("class,iou\nsky,0.9\n")
    predict(out, method, overlays=True)
    predict(out, method)
    predict(tmp_path / "new", method)
    assert contents(out).items() > contents(tmp_path / "new").items()
    assert len(contents(out)) == len(contents(tmp_path / "new")) + 2


def test_a_copy_without_digests_or_times_takes_the_same_predictions(tmp_path):
    predict(tmp_path)
    whole = contents(tmp_path)
    (tmp_path / ".predicted.json").unlink()
    os.utime(tmp_path / "classes.tsv", (0, 0))
    assert_refused(tmp_path, "seem changed", "prior")
    predict(tmp_path)
    assert contents(tmp_path) == whole


def test_a_model_with_other_words_replaces_earlier_predictions(out, tmp_path):
    keywords = {"lion": ["lion", "savanna"], "zebra": ["savanna"]}
    model = train(ZOO / "photos", keywords, "prior", regions="grid", classes=ZOO / "classes.tsv")
    if not (out / ".predicted.json").exists():
        # As the release wrote it for a model whose words had no senses.
        text = (out / "classes.tsv").read_text()
        (out / "classes.tsv").write_text(text.replace(".n.01", "").replace(".n.02", ""))
    model.predict(ZOO / "photos", out)
    assert "savanna" in (out / "classes.tsv").read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((f"other{end}", "x") for end in (".tif", ".TIFF", ".mat", ".seg", ".npy", ".PNG", ".bmp", ".jpeg")),
        *((f"zebra{end}", "x") for end in (".h5", ".json", ".regions.txt", ".png")),
        ("deep/er/other.nii.gz", "x"),
        ("other.txt", "0 1 1\n0 0 1\n"),
        ("instances.json", '{"images": [], "annotations": []}'),
        ("Classes.tsv", "1\tsky\n"),
        ("words.json", '{"zebra": {"zebra": 1.0}}'),
    ],
)
def test_a_folder_of_truth_or_photos_is_not_written_into(tmp_path, name, content):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(content)
    assert_refused(tmp_path, "not earlier predictions")


def test_truth_behind_a_link_is_seen(tmp_path):
    truth = shutil.copytree(ZOO / "truth", tmp_path / "truth")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/linked").symlink_to(truth)
    assert_refused(tmp_path / "out", "not earlier predictions")


def test_an_input_is_not_overwritten_even_if_it_was_predicted(tmp_path):
    predict(tmp_path, photos=ZOO / "photos/zebra.png")
    assert_refused(tmp_path, "holds the input", photos=tmp_path / "zebra.png")


def test_work_done_during_a_run_is_kept(out, monkeypatch):
    def edit_then_write(*arguments):
        EDITS["a concept"](out)
        write(*arguments)

    write = _model.write_text
    monkeypatch.setattr(_model, "write_text", edit_then_write)
    with pytest.raises(InputError, match="seem changed"):
        predict(out)
    assert "cat.n.01" in (out / "classes.tsv").read_text()


def test_a_run_that_stops_halfway_leaves_no_table_and_can_be_repeated(out, monkeypatch):
    def stop_at_zebra(source, target):
        if Path(target) == out / "zebra.png":
            raise KeyboardInterrupt
        move(source, target)

    move = os.replace
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(os, "replace", stop_at_zebra)
        predict(out, "prior")
    assert not (out / "classes.tsv").exists()
    predict(out, "prior")
    assert len(np.unique(read_map(out / "zebra.png"))) == 1


def test_a_large_map_of_ones_own_keeps_its_edges_and_thin_regions(tmp_path):
    regions = np.zeros((60, 2048), np.uint8)
    regions[:, 1001:], regions[:, 400], regions[:, 401] = 1, 2, 3
    for folder, pixels in (("photos", np.array([0, 255, 0, 0], np.uint8)[regions]), ("maps", regions)):
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "a.png")
    model = Model.load(RELEASED / "prior.locsem")
    model.labeler._weigh = lambda x: np.eye(8)[: len(x)]
    model.predict(tmp_path / "photos", tmp_path / "out", maps=tmp_path / "maps")
    np.testing.assert_array_equal(read_map(tmp_path / "out/a.png"), regions + 1)
