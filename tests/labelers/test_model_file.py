"""models/ holds files of format versions 1 and 2, and what they predicted. Never write them again."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from labelers.toys import METHODS

from locsem import InputError
from locsem._archive import read_archive, write_archive
from locsem.formats.maps._read import read_map
from locsem.labelers import Model, train

STORED = Path(__file__).parent / "models"


@pytest.mark.parametrize("method", METHODS)
def test_a_model_of_version_1_predicts_as_it_did(method, tmp_path):
    model = Model.load(STORED / f"{method}.locsem")
    expected = json.loads((STORED / "expected.json").read_text())[method]
    assert (model.method, model.regions, model.features) == (method, "maps", "paper")
    assert model.vocabulary == {"cow": 8, "grass": 8, "road": 8, "sky": 8, "water": 8}
    assert model.classes.labels[1] == ("cattle.n.01",)
    ranked = model.predict(STORED / "photo.png", tmp_path, maps=STORED / "regions")
    assert ranked["photo"] == pytest.approx(expected["words"], rel=1e-2, abs=1e-4)
    regions, found = read_map(STORED / "regions/photo.png"), read_map(tmp_path / "photo.png")
    np.testing.assert_array_equal(found, np.array(expected["ids"])[regions])


@pytest.mark.parametrize("method", METHODS)
def test_a_model_predicts_the_same_after_loading(method, world, tmp_path):
    options = (
        {"max_bags": np.int64(8), "variant": "soft-prior"} if method in ("asvm", "misvm", "emdd") else {}
    )
    model = train(world / "photos/train", world / "keywords_train.tsv", method, options=options)
    model.save(tmp_path / "model")
    loaded, photo = Model.load(tmp_path / "model"), world / "photos/test/test03.png"
    assert loaded.predict(photo, tmp_path / "a") == model.predict(photo, tmp_path / "b")
    assert loaded.labeler.get_params() == model.labeler.get_params()


def test_the_file_holds_only_json_and_plain_arrays():
    with zipfile.ZipFile(STORED / "joint.locsem") as archive:
        assert json.loads(archive.read("locsem.json"))["format_version"] == 1
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}


def test_other_files_are_refused(tmp_path):
    _, content, arrays = read_archive(STORED / "joint.locsem", "model", 1)
    for kind, version, header, state, message in [
        ("model", 3, content, arrays, "upgrade locsem"),
        ("saved run", 1, content, arrays, "is a locsem saved run, not a model"),
        ("model", 1, content | {"vocabulary": ["cow"]}, arrays, "damaged"),
        ("model", 1, content | {"method": "other"}, arrays, "damaged"),
        ("model", 1, content, arrays | {"weights": arrays["weights"][1:]}, "damaged"),
        ("model", 1, content, arrays | {"weights": arrays["weights"] * np.nan}, "damaged"),
    ]:
        write_archive(tmp_path / "model", kind, version, header, state)
        with pytest.raises(InputError, match=message):
            Model.load(tmp_path / "model")
    (tmp_path / "model").write_bytes((STORED / "joint.locsem").read_bytes()[:-40])
    with pytest.raises(InputError, match="truncated"):
        Model.load(tmp_path / "model")


def damaged_arrays(array):
    yield array[None]
    yield array.astype(str)
    yield array.astype(complex if array.dtype.kind == "f" else float)
    if array.size and array.dtype.kind == "f":
        for value in (np.nan, -np.inf):
            spoilt = array.copy()
            spoilt.flat[-1] = value
            yield spoilt


def assert_damaged(path, content, arrays):
    write_archive(path, "model", 1, content, arrays)
    with pytest.raises(InputError, match="is a damaged model"):
        Model.load(path)


@pytest.mark.parametrize("method", METHODS)
def test_damage_to_any_array_is_refused_at_loading(method, tmp_path):
    _, content, arrays = read_archive(STORED / f"{method}.locsem", "model", 1)
    for name, array in arrays.items():
        assert_damaged(tmp_path / "model", content, {key: arrays[key] for key in arrays.keys() - {name}})
        shorter = [array[:1]] if array.ndim and len(array) > 1 and name != "objective" else []
        for spoilt in (*damaged_arrays(array), *shorter):
            assert_damaged(tmp_path / "model", content, arrays | {name: spoilt})


@pytest.mark.parametrize(
    ("method", "name", "change"),
    [
        ("prior", "counts", lambda array: -array),
        ("prior", "spread", lambda array: 0 * array),
        ("dependent", "table", lambda array: -array),
        ("dependent", "means", lambda array: 1e200 * array),
        ("asvm", "support", lambda array: array - 1),
        ("asvm", "support", lambda array: array + 1),
        ("asvm", "support_starts", lambda array: array[::-1]),
        ("spwdd", "bags", lambda array: 0 * array),
        ("joint", "smoothing", lambda array: array + 2),
    ],
)
def test_impossible_values_are_refused_at_loading(method, name, change, tmp_path):
    _, content, arrays = read_archive(STORED / f"{method}.locsem", "model", 1)
    assert_damaged(tmp_path / "model", content, arrays | {name: np.asarray(change(arrays[name]))})


@pytest.mark.parametrize(
    ("method", "part", "change"),
    [
        ("joint", "vocabulary", ["grass", "cow", "road", "sky", "water"]),
        ("joint", "vocabulary", ["cow", "cow", "road", "sky", "water"]),
        ("joint", "vocabulary", ["bull", "grass", "road", "sky", "water"]),
        ("joint", "vocabulary", [1, 2, 3, 4, 5]),
        ("joint", "vocabulary", "abcde"),
        ("joint", "classes", {"ignore": [0, 1]}),
        ("joint", "recipe", {"regions": "tiles"}),
        ("joint", "recipe", {"features": "sift"}),
        ("joint", "recipe", {"features": "dinov2"}),
        ("joint", "recipe", {"backbone": 5}),
        ("joint", "parameters", {"abstain": "no"}),
        ("joint", "parameters", None),
        ("dependent", "parameters", {"factors": -1}),
        ("asvm", "parameters", {"variant": "firm"}),
        ("asvm", "parameters", {"classifier": "emdd"}),
        ("asvm", "parameters", {"classifier_params": {"depth": 3}}),
        ("asvm", "method", ["asvm"]),
    ],
)
def test_damage_to_the_header_is_refused_at_loading(method, part, change, tmp_path):
    _, content, arrays = read_archive(STORED / f"{method}.locsem", "model", 1)
    changed = content[part] | change if isinstance(change, dict) else change
    assert_damaged(tmp_path / "model", content | {part: changed}, arrays)


def test_unusual_words_survive_the_file(world, tmp_path):
    words = ["void", "background", "bank (2)", "sea_lion", "Éclair", "=1+1", "human?", "tiger.n.02", "猫"]
    model = train(world / "photos/train", {"train00": words, "train01": words}, "prior")
    model.save(tmp_path / "model")
    assert Model.load(tmp_path / "model").vocabulary == model.vocabulary


def test_saving_replaces_a_model_and_nothing_else(tmp_path):
    model = Model.load(STORED / "prior.locsem")
    write_archive(tmp_path / "run", "saved run", 1, {}, {})
    (tmp_path / "keywords").write_text("a\tcow\n")
    for path in (tmp_path / "run", tmp_path / "keywords"):
        before = path.read_bytes()
        with pytest.raises(InputError, match="is no model"):
            model.save(path)
        assert path.read_bytes() == before
    Model.load(STORED / "joint.locsem").save(tmp_path / "model")
    model.save(tmp_path / "model")
    assert Model.load(tmp_path / "model").method == "prior"


def test_a_model_that_was_trained_with_false_for_zero_opens(tmp_path):
    _, content, arrays = read_archive(STORED / "joint.locsem", "model", 1)
    content["parameters"]["smoothing"] = False
    write_archive(tmp_path / "model", "model", 1, content, arrays)
    assert Model.load(tmp_path / "model").labeler.smoothing == 0
