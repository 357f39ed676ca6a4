import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from labelers.toys import WORDS
from PIL import Image
from support import require

from locsem import InputError
from locsem._archive import read_archive, write_archive
from locsem.cli.commands import train as train_command
from locsem.formats.maps._read import read_map, write_map
from locsem.labelers import Model, _runner, train
from locsem.labelers.methods import _per_word
from locsem.labelers.methods import _registry as _methods
from locsem.vision import _describe
from locsem.vision._paper_features import paper_features
from locsem.vision._photos import read_photo


@pytest.fixture
def learn(cli, world, tmp_path):
    def run(*flags, photos=world / "photos/train", keywords=world / "keywords_train.tsv"):
        return cli("train", photos, "--keywords", keywords, "--out", tmp_path / "model", *flags)

    return run


@pytest.fixture
def label(cli, world, tmp_path):
    def run(*flags, photos=world / "photos/test", out=tmp_path / "out"):
        return cli("predict", tmp_path / "model", photos, "--out", out, *flags)

    return run


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same(one, other):
    assert one.labeler.state_.keys() == other.labeler.state_.keys()
    for name, array in one.labeler.state_.items():
        np.testing.assert_array_equal(other.labeler.state_[name], array)


def test_the_command_offers_what_the_library_has():
    assert (train_command.METHODS, train_command.VARIANTS) == (_methods.METHODS, _per_word.VARIANTS)


def test_words_that_were_given_are_not_scored(learn, label, world):
    learn("--method", "prior")
    keywords = world / "keywords_test.tsv"
    said = label("--only-keywords", keywords, "--keywords", keywords).stdout
    assert "No annotation score" in said
    assert "precision" not in said


def test_from_photos_to_a_score(cli, learn, label, world, tmp_path):
    assert "joint, 5 words, ncut regions" in learn("--classes", world / "classes.tsv").stdout
    predicted = label("--overlays", "--keywords", world / "keywords_test.tsv")
    assert "Annotation 1.000 of a possible 1.000, on 10 photos" in predicted.stdout
    assert "the prior, which guesses the commonest words, has 0.400" in predicted.stdout
    scored = cli(
        "score", world / "truth/test", tmp_path / "out", "--classes", world / "classes.tsv", "--json"
    )
    assert "skipped" not in scored.stderr
    result = json.loads(scored.stdout)
    assert min(result["miou"]["score"], result["frequency"]["score"]) > 0.8
    assert set(list(json.loads((tmp_path / "out/words.json").read_text())["test00"])[:2]) == {"cow", "grass"}
    with Image.open(tmp_path / "out/overlays/test00.jpg") as overlay:
        assert overlay.size == (640, 480)


def test_rare_words_and_bare_photos_are_listed(learn, world, tmp_path):
    lines = (world / "keywords_train.tsv").read_text().splitlines()
    (tmp_path / "k.tsv").write_text("\n".join(["train00\tyak", lines[1] + "\temu", *lines[2:-1]]))
    printed = learn("--method", "prior", keywords=tmp_path / "k.tsv").stdout
    assert "Words in fewer than 2 photos, dropped: 2 (emu, yak)" in printed
    assert "left out: 2 (train00, train19)" in printed
    assert "Words learned, and their photos: road 8, cow 7, grass 7, sky 7, water 7" in printed
    assert sorted(Model.load(tmp_path / "model").vocabulary) == list(WORDS)


def test_a_second_method_reuses_the_features_of_renamed_photos(learn, world, tmp_path, monkeypatch):
    learn("--method", "prior")
    shutil.copytree(world / "photos/train", tmp_path / "moved")
    monkeypatch.setattr(_describe, "read_photo", lambda path: pytest.fail("a photo was decoded"))
    assert learn("--method", "dependent", "--set", "factors=9", photos=tmp_path / "moved").exit_code == 0
    assert len(Model.load(tmp_path / "model").labeler.state_["priors"]) == 9


def test_maps_of_ones_own_are_the_regions(learn, label, world, tmp_path):
    for path in (world / "truth").rglob("*.png"):
        (tmp_path / path.parent.name).mkdir(exist_ok=True)
        write_map(tmp_path / path.parent.name / path.name, (read_map(path) == read_map(path)[0, 0]) * 700)
    learn("--maps", tmp_path / "train", "--method", "spwdd")
    assert "give --maps" in label().stderr
    assert "has no region map for test00" in label("--maps", tmp_path / "train").stderr
    label("--maps", tmp_path / "test")
    labeler = Model.load(tmp_path / "model").labeler
    for path in (world / "photos/test").iterdir():
        regions = (read_map(tmp_path / "test" / path.name) > 0).astype(np.int32)
        words = labeler.predict([paper_features(read_photo(path), regions + 1)])[0]
        expected = np.array([WORDS.index(word) + 1 for word in words])[regions]
        np.testing.assert_array_equal(read_map(tmp_path / "out" / path.name), expected)


def test_a_variant_needs_no_new_training(learn, label, tmp_path):
    flags = ("--method", "misvm", "--set", "max_bags=8", "--set", "C=0.01")
    learn(*flags, "--variant", "hard-prior")
    label(out=tmp_path / "trained")
    learn(*flags)
    label("--variant", "hard-prior", out=tmp_path / "changed")
    label(out=tmp_path / "soft")
    assert contents(tmp_path / "trained") == contents(tmp_path / "changed") != contents(tmp_path / "soft")


def test_unreadable_photos_are_all_named_and_cost_no_predictions(learn, label, world, tmp_path):
    learn("--method", "prior")
    photos = shutil.copytree(world / "photos/test", tmp_path / "photos")
    label(photos=photos)
    before = contents(tmp_path / "out")
    (photos / "test03.png").write_bytes((photos / "test03.png").read_bytes()[:200])
    (photos / "test07.png").write_text("no photo")
    failed = label(photos=photos)
    assert failed.exit_code == 2
    assert all(f"test0{number}.png: cannot be read as a photo" in failed.stderr for number in (3, 7))
    assert contents(tmp_path / "out") == before


def test_nothing_but_earlier_predictions_is_overwritten(cli, learn, label, world, tmp_path):
    learn("--method", "prior")
    truth = shutil.copytree(world / "truth/test", tmp_path / "truth")
    assert "not earlier predictions" in label(out=truth).stderr
    assert contents(truth) == contents(world / "truth/test")
    assert "is within" in label(out=world / "photos/test/out").stderr
    assert label("--overlays").exit_code == label().exit_code == 0
    assert not list(tmp_path.glob("out/overlays/*"))
    assert "not earlier predictions" in label(photos=world / "photos/train").stderr
    keywords = shutil.copy(world / "keywords_train.tsv", tmp_path)
    assert (
        "is also an input"
        in cli("train", world / "photos/train", "--keywords", keywords, "--out", keywords).stderr
    )


def test_a_zip_file_is_not_taken_for_an_earlier_model(learn, world, tmp_path):
    shutil.move(shutil.make_archive(tmp_path / "photos", "zip", world / "photos/test"), tmp_path / "model")
    before = contents(tmp_path)
    assert "exists and is no model" in learn("--method", "prior").stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("text", ['{"test00": ["cow"]}', '{"test00": {"cow": 1}}', '["cow"]', "cow"])
def test_keywords_in_words_json_are_not_overwritten(learn, label, tmp_path, text):
    learn("--method", "prior")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/words.json").write_text(text)
    assert "not earlier predictions for these photos (words.json)" in label().stderr
    assert (tmp_path / "out/words.json").read_text() == text


def test_no_photo_is_passed_over(learn, label, world, tmp_path):
    learn("--method", "prior")
    photos = tmp_path / "photos"
    photos.mkdir()
    (photos / "linked").symlink_to(world / "photos/test")
    (photos / "loop").symlink_to(photos)
    (photos / "phone.HEIC").write_bytes(b"ftypheic")
    assert "export it as JPEG" in label(photos=photos).stderr
    Image.new("RGB", (8, 8)).save(photos / "phone.jfif", "JPEG")
    assert "Wrote 11 label maps" in label(photos=photos).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "factors=5"], "joint has no option 'factors'; its options are: abstain"),
        (["--set", "factors=5"], "For factors, give --method dependent or correspondence"),
        (["--set", "alpha"], "give NAME=VALUE"),
        (["--set", "alpha=much"], "alpha is 'much'"),
        (["--variant", "hard"], "no option 'variant'"),
        (["--min-count", "50"], "no word is in 50 photos"),
        (["--features", "paper", "--backbone", "x"], "use no backbone"),
        (["--regions", "grid", "--maps", "."], "leave it out"),
        (["--jobs", "0"], "jobs is 0"),
    ],
)
def test_bad_flags_are_named(learn, flags, message, tmp_path):
    failed = learn(*flags)
    assert (failed.exit_code, message in failed.stderr) == (2, True), failed.stderr
    assert not (tmp_path / "model").exists()


def test_a_sense_that_does_not_exist_is_named(world):
    with pytest.raises(InputError, match="3 noun senses"):
        train(world / "photos/train", {"train00.png": ["Cow (9)"]}, min_count=1)


@pytest.mark.parametrize("method", ["dependent", "spwdd", "joint"])
def test_an_interrupted_fit_resumes_to_the_same_model(method, world, monkeypatch):
    arguments = world / "photos/train", world / "keywords_train.tsv", method
    whole, saves, save = train(*arguments, jobs=1), [], _runner.Checkpoints.save
    stop = 7 if method == "joint" else 3

    def save_then_stop(self, part, arrays):
        save(self, part, arrays)
        saves.append(part)
        if len(saves) == stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(_runner, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(_runner.Checkpoints, "save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, jobs=1)
    resumed = train(*arguments, jobs=2)
    assert_same(whole, resumed)
    assert resumed.notes == ["Resumed from an interrupted run"]
    assert len(saves) == {"dependent": 20, "spwdd": 5, "joint": 9}[method]
    assert not contents(world / "cache/checkpoints")


def test_a_damaged_checkpoint_is_made_again(world, tmp_path, monkeypatch):
    arguments = world / "photos/train", world / "keywords_train.tsv", "spwdd"
    cache = tmp_path / "cache"
    with monkeypatch.context() as patch:
        patch.setattr(_runner.Checkpoints, "clear", lambda self: None)
        whole = train(*arguments, regions="grid", options={"max_features": 1}, cache=cache)
    first, second, *_ = cache.glob("checkpoints/*/*")
    first.write_bytes(first.read_bytes()[:-30])
    _, content, arrays = read_archive(second, "cache entry", 1)
    write_archive(second, "cache entry", 1, content, arrays | {"linear": arrays["linear"] + 1})
    assert_same(whole, train(*arguments, regions="grid", options={"max_features": 1}, cache=cache))


def test_files_are_written_before_anything_is_printed(learn, label, world, tmp_path, monkeypatch):
    for run, path in ((learn, tmp_path / "model"), (label, tmp_path / "out/classes.tsv")):
        written = []
        monkeypatch.setattr("click.echo", lambda *_, to=written, path=path, **__: to.append(path.exists()))
        run()
        assert set(written) == {True}


def test_a_killed_process_resumes(learn, world, tmp_path):
    flags = ["--method", "emdd", "--jobs", "1", "--set", "max_bags=20", "--set", "n_starts=5"]
    learn(*flags)
    whole = Model.load(tmp_path / "model")
    cache = shutil.copytree(world / "cache", tmp_path / "cache")
    inputs = [world / "photos/train", "--keywords", world / "keywords_train.tsv", "--cache", cache]
    with subprocess.Popen(
        [sys.executable, "-m", "locsem", "train", *inputs, *flags, "--out", tmp_path / "m"]
    ) as job:
        while job.poll() is None and not list(cache.glob("checkpoints/*/[!.]*")):
            time.sleep(0.002)
        job.kill()
    assert "Resumed" in learn(*flags, "--cache", cache).stdout
    assert_same(whole, Model.load(tmp_path / "model"))


def test_a_cluster_gives_the_same_model_and_maps(world, tmp_path):
    distributed = require("distributed")
    arguments = world / "photos/train", world / "keywords_train.tsv", "spwdd"
    here = train(*arguments)
    here.predict(world / "photos/test", tmp_path / "here")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, n_workers=2, **local) as client:
        there = train(*arguments, scheduler=client)
        there.predict(world / "photos/test", tmp_path / "there", scheduler=client)
    assert_same(here, there)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")
