import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image
from support import require

from locsem import InputError
from locsem.vision._dinov2 import patch_features, pool_patches


def save_backbone(folder, seed):
    torch, transformers = require("torch"), require("transformers")
    torch.manual_seed(seed)
    config = transformers.Dinov2Config(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, patch_size=2, image_size=8
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return str(folder)


def test_regions_take_the_mean_of_the_patches_under_their_pixels():
    random = np.random.default_rng(0)
    patches, regions = random.normal(size=(3, 4, 5)).astype(np.float16), random.integers(4, size=(9, 12))
    pixels = patches.astype(float).repeat(3, 0).repeat(3, 1)
    expected = [pixels[regions == number].mean(axis=0) for number in (1, 2, 3)]
    np.testing.assert_allclose(pool_patches(patches, regions), expected, atol=1e-5)


def test_the_real_backbone_tells_cow_from_grass(data):
    require("transformers")
    from locsem.formats.maps._read import read_map
    from locsem.vision._photos import read_photo

    def cow_and_grass(name):
        patches = patch_features(read_photo(data / f"msrc/photos/train/{name}.jpg"), "facebook/dinov2-small")
        assert patches.shape == (21, 32, 384)
        truth = read_map(data / f"msrc/truth/train/{name}.png")
        means = pool_patches(patches, (truth == 4) + 2 * (truth == 2))
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    rows = (line.split("\t") for line in (data / "msrc/keywords_train.tsv").read_text().splitlines())
    first, second, *_ = (name for name, *words in rows if {"cow", "grass"} == set(words))
    likeness = cow_and_grass(first) @ cow_and_grass(second).T
    assert likeness.diagonal().min() > max(likeness[0, 1], likeness[1, 0]) + 0.1


def test_a_model_keeps_to_the_weights_that_it_was_trained_on(tmp_path):
    require("sklearn")
    from locsem.labelers import train

    photos, backbone = tmp_path / "photos", save_backbone(tmp_path / "net", 0)
    photos.mkdir()
    words = {f"{colour}{n}": [colour] for colour in ("red", "blue") for n in range(2)}
    for name, (colour,) in words.items():
        Image.new("RGB", (40, 20), colour).save(photos / f"{name}.png")
    model = train(photos, words, features="dinov2", backbone=backbone, cache=tmp_path / "cache")

    def predict(**options):
        ranked = model.predict(photos, tmp_path / "out", cache=tmp_path / "cache", **options)
        return {name: list(ranking)[:1] for name, ranking in ranked.items()}

    assert predict() == words
    shutil.move(backbone, tmp_path / "moved")
    assert predict(backbone=str(tmp_path / "moved")) == words
    with pytest.raises(InputError, match="net is no folder"):
        predict()
    with pytest.raises(InputError, match="has other files"):
        predict(backbone=save_backbone(tmp_path / "other", 1))
    with pytest.raises(InputError, match=r"lacks config\.json"):
        predict(backbone=str(photos))


def test_a_model_holds_no_path_and_still_finds_its_backbone(tmp_path):
    require("sklearn")
    from locsem._archive import read_archive, write_archive
    from locsem.labelers import Model, train

    photo, backbone = tmp_path / "a.png", save_backbone(tmp_path / "weights/net", 0)
    Image.new("RGB", (40, 20), "red").save(photo)
    options = {"features": "dinov2", "backbone": backbone, "min_count": 1, "cache": tmp_path / "cache"}
    train(photo, {"a": ["red"]}, "prior", **options).save(tmp_path / "model")

    def stored(name):
        with zipfile.ZipFile(tmp_path / name) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    def predict(name, cache):
        return Model.load(tmp_path / name).predict(photo, tmp_path / "out", cache=tmp_path / cache)

    assert tmp_path.name.encode() not in stored("model")
    assert predict("model", "cache") == {"a": {"red": 1}}
    with pytest.raises(InputError, match="folder called net, which is not beside it"):
        predict("model", "empty")

    # The release stored the whole path.
    _, content, arrays = read_archive(tmp_path / "model", "model", 2)
    content["recipe"]["backbone"] = backbone
    del content["recipe"]["fast"]
    write_archive(tmp_path / "old", "model", 1, content, arrays)
    assert predict("old", "other") == {"a": {"red": 1}}
    Model.load(tmp_path / "old").save(tmp_path / "old")
    assert stored("old") == stored("model")

    shutil.move(backbone, tmp_path)
    assert predict("model", "empty") == {"a": {"red": 1}}


def test_fast_features_are_those_of_a_smaller_photo_and_no_bar_is_shown(tmp_path, capfd):
    backbone, logging = save_backbone(tmp_path, 0), require("transformers").utils.logging
    photo = np.random.default_rng(0).integers(256, size=(16, 32, 3), dtype=np.uint8)
    before = logging.is_progress_bar_enabled(), logging.get_verbosity()
    capfd.readouterr()
    assert patch_features(photo, backbone).shape == (16, 32, 8)
    assert patch_features(photo, backbone, fast=True).shape == (7, 14, 8)
    assert capfd.readouterr() == ("", "")
    assert (logging.is_progress_bar_enabled(), logging.get_verbosity()) == before


def test_weights_that_are_missing_are_not_made_up(tmp_path):
    backbone = save_backbone(tmp_path, 0)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(InputError, match="its weights lack"):
        patch_features(np.zeros((8, 8, 3), np.uint8), backbone)
