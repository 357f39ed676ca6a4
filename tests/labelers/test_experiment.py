import json
import shutil
import statistics
from pathlib import Path

import pytest
from labelers.toys import METHODS
from PIL import Image
from vision.test_dinov2 import save_backbone
from web.reports import content_of

from locsem import PAPER, InputError
from locsem.jobs import score_folders
from locsem.labelers import Dependent, run_experiment, score_annotations, train
from locsem.labelers.experiment import _run
from locsem.labelers.experiment._design import read_design

DESIGN = """
classes = "classes.tsv"
seeds = [4, 5]
words_per_image = 2
[train]
photos = "photos/train"
keywords = "keywords_train.tsv"
[test]
photos = "photos/test"
keywords = "keywords_test.tsv"
truth = "truth/test"
[[runs]]
methods = ["dependent"]
options = { factors = 8 }
[[runs]]
methods = ["misvm"]
variants = ["hard", "soft-prior"]
options = { max_bags = 8 }
"""


@pytest.fixture
def design(tmp_path):
    def write(text=DESIGN):
        (tmp_path / "toy.toml").write_text(text)
        return tmp_path / "toy.toml"

    return write


def test_figures_are_those_of_train_predict_and_score(design, world, tmp_path):
    outcome = run_experiment(design(), data=world)
    names = ["prior", "dependent factors=8", "misvm hard max_bags=8", "misvm soft-prior max_bags=8"]
    assert [row.name for row in outcome.rows] == names
    prior, row, classes = outcome.rows[0], outcome.rows[1], world / "classes.tsv"
    inputs = world / "photos/train", world / "keywords_train.tsv"
    model = train(*inputs, "dependent", options={"factors": 8}, seed=5, classes=classes)
    ranked = model.predict(world / "photos/test", tmp_path / "out")
    result = score_folders(world / "truth/test", tmp_path / "out", classes).result()
    for name in ("frequency", "range", "miou"):
        assert getattr(row, name).seeds[1] == getattr(result, name).score
    assert row.range_share.seeds[1] == result.range.share
    lines = (line.split("\t") for line in (world / "keywords_test.tsv").read_text().splitlines())
    words = score_annotations(
        {name: rest for name, *rest in lines}, ranked, model.vocabulary, words_per_image=2
    )
    assert (row.annotation.seeds[1], row.precision.seeds[1]) == (words.score, words.precision)
    assert prior.range_share.best == pytest.approx(prior.range.best * 10 / result.range.possible)
    assert row.range.deviation == statistics.stdev(row.range.seeds) > 0
    assert row.range.score > row.range.prior == prior.range.score


def test_the_command_prints_tables_or_strict_json(cli, design, world):
    path = design(DESIGN + "[scoring]\npaper = true")
    printed = cli("experiment", path, "--data", world).stdout
    found = json.loads(cli("experiment", path, "--data", world, "--json").stdout)
    assert found["settings"].items() >= PAPER.items()
    assert found["rows"][0]["range"]["deviation"] is None
    figure = found["rows"][1]["annotation"]
    line = next(line for line in printed.splitlines() if line.startswith("dependent"))
    assert line.split()[2:6] == [
        f"{figure['score']:.3f}",
        f"±{figure['deviation']:.3f}",
        f"{figure['score'] / figure['prior']:.2f}",
        "1.000",
    ]
    assert line.split()[6] == f"{found['rows'][1]['range_share']['score']:.3f}"


def test_a_stopped_experiment_keeps_its_fits(design, world, monkeypatch):
    fit = _run._Experiment._fit

    def stop_at_misvm(self, labeler, *arguments):
        if hasattr(labeler, "variant"):
            raise KeyboardInterrupt
        return fit(self, labeler, *arguments)

    whole = run_experiment(design(), data=world)
    with monkeypatch.context() as patch:
        patch.setattr(_run._Experiment, "_fit", stop_at_misvm)
        with pytest.raises(KeyboardInterrupt):
            run_experiment(design(), data=world)
    monkeypatch.setattr(Dependent, "_learn", lambda *arguments: pytest.fail("fitted again"))
    resumed = run_experiment(design(), data=world)
    assert [row.range.seeds for row in resumed.rows] == [row.range.seeds for row in whole.rows]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "the file has the key 'seed'"),
        ("[4, 5]", "0", "seeds is 0"),
        ("[4, 5]", "[4, 5", "not valid TOML"),
        pytest.param("[4, 5]", "[" * 5000 + "]" * 5000, "nested too deeply", id="deep list"),
        pytest.param("8 }", "{a = " * 5000 + "1" + "}" * 5001, "nested too deeply", id="deep table"),
        pytest.param("factors", "factors" + ".a" * 50000, "nested too deeply", id="deep key"),
        pytest.param("[4, 5]", "9" * 5000, "not valid TOML", id="long number"),
        pytest.param("photos/train", "x" * 5000, "does not exist", id="long name"),
        pytest.param("classes.tsv", "x" * 5000, "xxx", id="long name of a table"),
        ("factors = 8", "factors = 0", "toy.toml: factors is 0"),
        ("[test]", "[val]", "lacks 'test'"),
        ('truth = "truth/test"', "", r"\[test\] lacks 'truth'"),
        ("truth/test", "truth/train", "has no truth for test00"),
        ("photos/train", "nowhere", "nowhere, which does not exist"),
        ('["dependent"]', '"dependent"', "give a list"),
        ('["dependent"]', '["svm"]', "the method is 'svm'"),
        ("factors", "clusters", "no option 'clusters'"),
        ('"hard"', '"firm"', "variant is 'firm'"),
        ("[train]", "[scoring]\nregion = 1\n[train]", "no option 'region'"),
    ],
)
def test_mistakes_in_the_file_are_named(design, world, old, new, message):
    with pytest.raises(InputError, match=message):
        run_experiment(design(DESIGN.replace(old, new)), data=world)


def test_the_msrc_file_lists_every_method(data, monkeypatch):
    monkeypatch.setattr("locsem.vision._networks.Network.fingerprint", lambda self, name: name)
    runs = read_design(Path(__file__).parents[2] / "examples/msrc.toml", data / "msrc", "val").runs
    on_cuts = {
        recipe.features: [run.method for run in runs[recipe]] for recipe in runs if recipe.regions == "ncut"
    }
    assert on_cuts == {"paper": list(METHODS), "dinov2": list(METHODS)}
    assert [recipe.fast for recipe in runs if runs[recipe][-1].method == "pixels"] == [False, True]


def test_scoring_photos_that_were_trained_on_is_said(design, world):
    text = DESIGN.partition("[[runs]]")[0] + '[[runs]]\nmethods = ["prior"]'
    assert run_experiment(design(text), data=world).notes == []
    leaky = text.replace("/train", "/test").replace("_train", "_test")
    (note,) = run_experiment(design(leaky), data=world).notes
    assert note.startswith("Scored photos that are also trained on: 10 (test00")


def test_a_copy_of_a_training_photo_is_told_by_its_content(design, world, tmp_path):
    data = shutil.copytree(world, tmp_path / "data", ignore=shutil.ignore_patterns("cache"))
    shutil.copy(data / "photos/train/train07.png", data / "photos/test/test02.png")
    (data / "photos/test/test05.png").unlink()
    with Image.open(data / "photos/train/train01.png") as photo:
        photo.save(data / "photos/test/test05.bmp")
    text = DESIGN.partition("[[runs]]")[0] + '[[runs]]\nmethods = ["prior"]'
    assert run_experiment(design(text), data=data).notes == [
        "Scored photos that are also trained on: 2 (test02, test05)"
    ]


def test_the_report_is_written_before_anything_is_printed(cli, design, world, tmp_path, monkeypatch):
    written, page = [], tmp_path / "toy.html"
    monkeypatch.setattr("click.echo", lambda *arguments, **options: written.append(page.exists()))
    cli("experiment", design(), "--data", world, "--report", page)
    assert set(written) == {True}


def test_figures_and_report_hold_no_absolute_path(cli, design, world, tmp_path):
    for folder, seed in (("a/net", 0), ("b/net", 1)):
        save_backbone(tmp_path / folder, seed)
    unknown = "/home/ada/gone.jpg\tcow\nC:\\Users\\ada\\lost.jpg\tcow\n"
    (tmp_path / "k.tsv").write_text((world / "keywords_train.tsv").read_text() + unknown)
    text = DESIGN.partition("[[runs]]")[0].replace("keywords_train.tsv", str(tmp_path / "k.tsv"))
    for folder in ("a/net", "b/net"):
        text += f'[[runs]]\nmethods = ["prior"]\nfeatures = "dinov2"\nbackbone = "{tmp_path / folder}"\n'
    flags = "--json", "--report", tmp_path / "toy.html", "--photos", world / "photos"
    printed = cli("experiment", design(text), "--data", world, *flags).stdout
    first, second = (row["backbone"] for row in json.loads(printed)["rows"])
    assert first != second
    assert first.startswith("net ")
    assert "(gone.jpg, lost.jpg)" in printed
    for stored in (printed, json.dumps(content_of(tmp_path / "toy.html"))):
        assert not any(path in stored for path in (str(tmp_path.parent), "/home/ada", "Users"))
