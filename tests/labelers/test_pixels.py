"""The method pixels, on a stand-in for DINOv2 whose features are a patch's mean colour."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from labelers.test_model_file import assert_damaged
from labelers.toys import COLOURS, WORDS
from PIL import Image
from scipy.ndimage import gaussian_filter, label
from support import require

from locsem import InputError
from locsem._archive import read_archive
from locsem.formats.maps import read_map
from locsem.jobs import score_folders
from locsem.labelers import Model, run_experiment, train
from locsem.vision import _dinov2, _networks, fitted, resize_map

STORED = Path(__file__).parent / "models"


def mean_colours(photo, backbone, fast=False):
    rows, columns = fitted(photo.shape, 4 if fast else 6)
    small = np.asarray(Image.fromarray(photo).resize((columns, rows), Image.Resampling.BOX)) / 255
    return np.dstack([np.cos(small * 3), np.sin(small * 3)] * 8).astype(np.float16)


@pytest.fixture(autouse=True)
def stand_in(without_deep, monkeypatch):
    monkeypatch.setattr("locsem.labelers._train.has_deep_extra", lambda: True)
    monkeypatch.setattr("locsem.vision._describe.quick_type", lambda: "float32")
    monkeypatch.setattr(_dinov2, "patch_features", mean_colours)
    real = _networks.Network.fingerprint
    monkeypatch.setattr(
        _networks.Network,
        "fingerprint",
        lambda self, name: "0" * 64 if self is _dinov2.DINOV2 else real(self, name),
    )


@pytest.fixture
def learn(world):
    return lambda *method, **options: train(
        world / "photos/train", world / "keywords_train.tsv", *method, **options
    )


def accuracy(world, folder):
    truths = sorted((world / "truth/test").iterdir())
    return np.mean([read_map(path) == read_map(folder / path.name) for path in truths])


def words_in(path):
    return {WORDS[number - 1] if number else None for number in np.unique(read_map(path))}


@pytest.mark.parametrize("fast", [False, True])
def test_borders_follow_the_photo_and_not_the_patches(learn, world, tmp_path, fast):
    learn(fast=fast).predict(world / "photos/test", tmp_path / "out")
    truths = np.concatenate([read_map(path) for path in (world / "truth/test").iterdir()])
    by_patch = resize_map(resize_map(truths, (len(truths), 4 if fast else 6)), truths.shape)
    assert accuracy(world, tmp_path / "out") > 0.985 > np.mean(by_patch == truths)


def test_a_border_between_like_colours_is_not_speckled(learn, world, tmp_path, monkeypatch):
    photo = np.asarray(Image.open(min((world / "photos/test").iterdir())).resize((60, 45)), float)
    soft = gaussian_filter(photo, (10, 10, 0)) + np.random.default_rng(0).normal(0, 12, photo.shape)
    Image.fromarray(soft.clip(0, 255).astype(np.uint8)).save(tmp_path / "soft.png")
    model = learn()

    def pieces(folder):
        model.predict(tmp_path / "soft.png", folder)
        found = read_map(folder / "soft.png")
        return sum(label(found == word)[1] for word in np.unique(found))

    assert pieces(tmp_path / "whole") == 2
    monkeypatch.setattr("locsem.labelers.methods._pixels._BLUR", 0)
    assert pieces(tmp_path / "speckled") > 4


@pytest.mark.parametrize(
    ("given", "chosen"),
    [
        ({}, "pixels pixels dinov2"),
        ({"features": "dinov2"}, "pixels pixels dinov2"),
        ({"features": "paper"}, "joint ncut paper"),
        ({"regions": "superpixels"}, "joint superpixels dinov2"),
        ({"method": "joint"}, "joint ncut paper"),
        ({"method": "prior"}, "prior ncut paper"),
    ],
)
def test_the_default_is_the_best_that_the_other_arguments_allow(learn, given, chosen):
    model = learn(**given)
    assert [model.method, model.regions, model.features] == chosen.split()
    assert model.notes == []


def test_without_the_extra_one_line_says_what_it_would_gain(learn, monkeypatch):
    monkeypatch.setattr("locsem.labelers._train.has_deep_extra", lambda: False)
    model = learn()
    assert (model.method, model.features) == ("joint", "paper")
    assert len(model.notes) == 1
    assert 'pip install ".[deep]"' in model.notes[0]
    assert learn(features="paper").notes == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": "pixels", "features": "paper"}, "leave out `features`"),
        ({"method": "pixels", "regions": "ncut"}, "leave out `regions`"),
        ({"method": "joint", "regions": "pixels"}, "which joint does not label"),
        ({"method": "joint", "fast": True}, "`fast` is for the method pixels"),
        ({"options": {"least_area": 2}}, "least_area is 2"),
        ({"options": {"rounds": -1}}, "rounds is -1"),
    ],
)
def test_arguments_that_do_not_go_together_are_named(learn, given, message):
    with pytest.raises(InputError, match=message):
        learn(**given)


def test_the_model_does_not_depend_on_the_threads(learn):
    one, other = (learn(jobs=jobs).labeler.state_["weights"] for jobs in (1, 3))
    np.testing.assert_array_equal(one, other)


def test_a_fast_model_stays_fast_and_any_other_can_be(learn, world, tmp_path, monkeypatch):
    learn(fast=True).save(tmp_path / "fast")
    usual, asked = learn(), []
    monkeypatch.setattr(
        _dinov2,
        "patch_features",
        lambda photo, backbone, fast: asked.append(fast) or mean_colours(photo, backbone, fast),
    )
    photo = world / "photos/test/test00.png"
    Model.load(tmp_path / "fast").predict(photo, tmp_path / "a", cache=tmp_path / "one")
    usual.predict(photo, tmp_path / "b", cache=tmp_path / "one")
    usual.predict(photo, tmp_path / "c", cache=tmp_path / "other", fast=True)
    assert asked == [True, False, True]


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 2), (500, 700)])
def test_a_map_has_its_photos_shape(learn, tmp_path, shape):
    Image.new("RGB", shape[::-1], COLOURS[3]).save(tmp_path / "a.png")
    learn().predict(tmp_path / "a.png", tmp_path / "out", overlays=True)
    np.testing.assert_array_equal(read_map(tmp_path / "out/a.png"), np.full(shape, 4))


@pytest.mark.parametrize("method", ["pixels", "dependent"])
def test_each_photo_gets_only_its_own_keywords(cli, learn, world, tmp_path, method):
    learn(method).save(tmp_path / "model")
    # The first two show cow and grass, and grass and road.
    (tmp_path / "own.csv").write_text("test00.png,Cow,yak\ntest01,road,grass\ntest02,yak\n")
    flags = ("--out", tmp_path / "out", "--only-keywords", tmp_path / "own.csv")
    printed = cli("predict", tmp_path / "model", world / "photos/test", *flags).stdout
    found = [words_in(tmp_path / f"out/test0{number}.png") for number in range(4)]
    assert [found[0] - {None}, found[1] - {None}, *found[2:]] == [{"cow"}, {"grass", "road"}, {None}, {None}]
    ranked = json.loads((tmp_path / "out/words.json").read_text())
    assert (list(ranked["test00"]), ranked["test02"]) == (["cow"], {})
    assert "has not learned, left out: 1 (yak)" in printed
    assert "given no word: 8 (test02" in printed


def test_a_keyword_that_would_lose_everywhere_keeps_some_area(learn, world, tmp_path):
    photo, own = world / "photos/test/test00.png", {"test00": ["cow", "grass", "road"]}
    model = learn()
    model.predict(photo, tmp_path / "held", only_keywords=own)
    model.labeler.set_params(least_area=0)
    model.predict(photo, tmp_path / "free", only_keywords=own)
    held, free = (np.mean(read_map(tmp_path / name / "test00.png") == 3) for name in ("held", "free"))
    assert held > free


def test_keywords_that_the_model_lacks_altogether_are_refused(learn, world, tmp_path):
    with pytest.raises(InputError, match="has none of the model's words: it has yak"):
        learn().predict(world / "photos/test", tmp_path / "out", only_keywords={"test00": ["yak"]})
    assert not (tmp_path / "out").exists()


def test_what_no_keyword_names_can_go_without(world, tmp_path):
    rows = (line.split() for line in (world / "keywords_train.tsv").read_text().splitlines())
    keywords = {name: [word for word in words if word != "water"] for name, *words in rows}
    photo = world / "photos/test/test04.png"  # water and cow
    for abstain, expected in [(True, {"cow", None}), (False, {"cow"})]:
        model = train(world / "photos/train", keywords, options={"abstain": abstain})
        model.predict(photo, tmp_path / str(abstain), only_keywords={"test04": ["cow"]})
        assert words_in(tmp_path / str(abstain) / "test04.png") == expected


def test_a_text_models_scores_are_added(learn, world, tmp_path, monkeypatch):
    require("transformers")
    from vision.test_siglip import save_text_model

    from locsem.vision import TextModel

    model, photo, folder = learn(), world / "photos/test/test00.png", save_text_model(tmp_path / "siglip")
    plain = model.predict(photo, tmp_path / "a")
    assert model.predict(photo, tmp_path / "b", text_model=folder) != plain
    monkeypatch.setattr(TextModel, "likeness", lambda *_: np.eye(5, dtype=np.float32)[3].reshape(5, 1, 1))
    model.predict(photo, tmp_path / "c", text_model=folder)
    assert words_in(tmp_path / "c/test00.png") == {"sky"}
    with pytest.raises(InputError, match="`text_model` is for the method pixels, not prior"):
        learn("prior").predict(photo, tmp_path / "d", text_model=folder)


def test_an_experiment_has_the_figures_of_train_predict_and_score(learn, world, tmp_path):
    splits = (
        f'{split} = {{photos = "photos/{split}", keywords = "keywords_{split}.tsv", truth = "truth/{split}"}}'
        for split in ("train", "test")
    )
    runs = 'runs = [{methods = ["pixels"]}, {methods = ["pixels"], fast = true}]'
    (tmp_path / "toy.toml").write_text("\n".join(['classes = "classes.tsv"', "seeds = 1", *splits, runs]))
    rows = run_experiment(tmp_path / "toy.toml", data=world).rows
    assert [(row.method, row.regions) for row in rows[1::2]] == [
        ("pixels", "pixels"),
        ("pixels", "pixels, fast"),
    ]
    for row, fast in zip(rows[1::2], (False, True), strict=True):
        learn(fast=fast, classes=world / "classes.tsv").predict(world / "photos/test", tmp_path / str(fast))
        result = score_folders(world / "truth/test", tmp_path / str(fast), world / "classes.tsv").result()
        assert row.miou.score == pytest.approx(result.miou.score)


def test_a_model_of_version_2_predicts_as_it_did(tmp_path):
    """Never write pixels.locsem or pixels.png again."""
    shutil.copy(STORED / "photo.png", tmp_path)
    model = Model.load(STORED / "pixels.locsem")
    assert (model.method, model.vocabulary) == ("pixels", dict.fromkeys(WORDS, 8))
    model.predict(tmp_path / "photo.png", tmp_path / "out")
    # A pixel on a border may round the other way on another processor.
    assert np.mean(read_map(tmp_path / "out/photo.png") == read_map(STORED / "pixels.png")) > 0.995


def test_damage_is_refused_at_loading(tmp_path):
    version, content, arrays = read_archive(STORED / "pixels.locsem", "model", 2)
    assert version == 2
    for weights in (arrays["weights"][1:], arrays["weights"][:, 1:], arrays["weights"] * np.nan):
        assert_damaged(tmp_path / "model", content, arrays | {"weights": weights})
    for change in ({"regions": "grid", "fast": False}, {"fast": "yes"}):
        assert_damaged(tmp_path / "model", content | {"recipe": content["recipe"] | change}, arrays)
