"""What goes into a report, and the commands that write one."""

import json
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from web.reports import (
    MARKUP,
    QUOTED,
    WORDS,
    ZOO,
    content_of,
    guesses_of,
    make_scene,
    painted,
    picture_of,
    quarters,
    reported,
    scored,
)

from locsem import Classes, Evaluator, InputError, Segmentation, compare
from locsem.jobs import score_folders
from locsem.web import write_report

SCORE_ZOO = ("score", ZOO / "truth", ZOO / "predictions", "--classes", ZOO / "classes.tsv")


@pytest.fixture
def scene(tmp_path):
    return make_scene(tmp_path)


def corners(layer):
    return painted(layer)[[0, 0, -1, -1], [0, -1, 0, -1]].tolist()


def nodes(tree):
    for node in tree:
        yield node
        yield from nodes(node.get("children", ()))


def guess(content, kind, label):
    return next(row for row in guesses_of(content) if (row["kind"], row["label"]) == (kind, label))


def save_pair(folder, truth, prediction):
    for side, ids in (("truth", truth), ("model", prediction)):
        (folder / side).mkdir()
        np.save(folder / side / "only.npy", ids)
    return folder / "truth", folder / "model"


def test_the_tree_adds_up_to_the_scores(tmp_path):
    result = score_folders(ZOO / "truth", ZOO / "predictions", ZOO / "classes.tsv").result()
    tree = reported(result, tmp_path)["tree"]
    assert tree[0]["by"] == [pytest.approx([1, result.frequency.score])]
    found = {node["concept"]: node for node in nodes(tree)}
    assert [child["name"] for child in found["big_cat.n.01"]["children"]] == ["tiger", "lion"]
    for concept in ("big_cat.n.01", "organism.n.01", "tiger.n.02"):
        subset = result.subset([concept], descendants=True)
        assert found[concept]["by"] == [pytest.approx([subset.weight, subset.frequency.score])]


def test_a_label_above_others_keeps_a_row_of_its_own(tmp_path):
    evaluator = Evaluator(["animal.n.01", "tiger.n.02"])
    evaluator.add("only", [0, 1], [0, 0])
    (root,) = reported(evaluator, tmp_path)["tree"]
    assert [(node["concept"], node["labels"]) for node in nodes([root])] == [
        *(("animal.n.01", 2), ("tiger.n.02", 1), ("animal.n.01", 1))
    ]


def test_classes_of_one_concept_and_background_can_be_confused(tmp_path):
    names = ["background", "brick wall", "tile wall"]
    evaluator = Evaluator(Classes(["background", "wall.n.01", "wall.n.01"], names=names))
    evaluator.add("only", [0, 0, 0, 1, 1, 1, 2, 2], [0, 1, 1, 1, 1, 2, 2, 255])
    found = reported(evaluator, tmp_path)["systems"][0]["confusions"]
    assert [(row["truth"], row["word"], row["share"]) for row in found] == [
        *(("background", "brick wall", 2 / 8), ("brick wall", "tile wall", 1 / 8))
    ]


def test_every_guess_is_listed(scene):
    result = scored(scene).result()
    listed = {(row["kind"], row["side"], row["label"]) for row in guesses_of(reported(result, scene))}
    assert len(result.guesses) > 3
    assert {(found.kind, found.side, found.label) for found in result.guesses} <= listed


@pytest.mark.parametrize(
    ("header", "row", "kind", "label", "labels"),
    [
        ("id\tlabel", "1\tbank", "sense assumed", "bank", ("depository_financial_institution.n.01",)),
        ("id\tlabel", "1\tshore.n.01 | Banks", "sense assumed", "Banks", ("shore.n.01", "banks.n.01")),
        (
            "id\tname\tconcept",
            "1\tmy lesion\tliver lesion",
            "phrase read",
            "liver lesion",
            ("wound.n.01",),
        ),
    ],
)
def test_a_guess_is_settled_by_its_line(tmp_path, header, row, kind, label, labels):
    def scored_with(line):
        sky = "0\t" + "sky.n.01\t" * (header.count("\t") - 1) + "sky.n.01"
        (tmp_path / "classes.tsv").write_text(f"{header}\n{sky}\n{line}\n")
        evaluator = Evaluator(tmp_path / "classes.tsv")
        evaluator.add("only", [0, 1, 1, 1], [0, 1, 1, 1])
        return evaluator.result()

    found = guess(reported(scored_with(row), tmp_path), kind, label)
    assert found["share"] == 0.75
    assert scored_with(found["lines"][1]).guesses == []
    assert Classes.load(tmp_path / "classes.tsv").labels[1] == labels


def test_a_line_for_one_images_labels_names_the_image(tmp_path):
    evaluator = Evaluator()
    evaluator.add("river", Segmentation([7], {7: ["bank", "mud.n.01"]}), Segmentation([2], {2: "sky"}))
    content = reported(evaluator, tmp_path)
    found = guess(content, "sense assumed", "bank")
    assert (found["where"], found["lines"][0]) == ("In the labels of river", "7: bank.n.01 | mud.n.01")
    assert guess(content, "earns nothing", "sky")["lines"][1] == "2: bank.n.01"


def test_a_word_with_no_class_gets_a_flag_that_works(cli, tmp_path):
    word = "it's $(sky)"
    (tmp_path / "truth.json").write_text('["sky.n.01"]')
    (tmp_path / "words.json").write_text(json.dumps([word]))
    command = (
        *("score", *save_pair(tmp_path, np.zeros((2, 2), int), np.zeros((2, 2), int))),
        *("--classes", tmp_path / "truth.json", "--predicted-classes", tmp_path / "words.json", "--json"),
    )
    assert json.loads(cli(*command, "--report", tmp_path / "r.html").stdout)["miou"]["score"] == 0
    flag = guess(content_of(tmp_path / "r.html"), "no class", word)["lines"][1]
    assert json.loads(cli(*command, *shlex.split(flag)).stdout)["miou"]["score"] == 1


def test_image_ids_that_are_paths_lose_their_common_folder(tmp_path):
    evaluator = Evaluator(predicted_classes=["sky"])
    for name, word in (("one/a.png", "bank"), ("two/a.png", "sky"), ("two/b.png", "unknown")):
        evaluator.add(f"/home/my secret/{name}", Segmentation([[0]], {0: word}), [[0]])
    assert reported(evaluator, tmp_path)["images"]["names"] == ["one/a.png", "two/a.png", "two/b.png"]
    assert "secret" not in (tmp_path / "report.html").read_text("utf-8")


def test_a_saved_run_has_overlays_from_any_folder(scene, monkeypatch):
    monkeypatch.chdir(scene)
    scored(scene.relative_to(scene)).save("saved.run")
    monkeypatch.chdir(scene / "photos")
    content = reported(Evaluator.load(scene / "saved.run"), scene, photos=".")
    picture, verdicts = picture_of(content, QUOTED), [verdict["name"] for verdict in content["verdicts"]]
    assert (content["title"], content["gallery"]["notes"]) == ("model against truth", [])
    assert corners(picture["truth"]) == ["sky", None, MARKUP, "tiger"]
    assert corners(picture["by"][0]["prediction"]) == ["clouds", "clouds", MARKUP, "lion"]
    part, same, sibling = map(verdicts.index, ("a part", "same", "sibling"))
    assert corners(picture["by"][0]["verdicts"]) == [part, -1, same, sibling]
    assert picture["photo"].startswith("data:image/jpeg")
    assert str(scene) not in (scene / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("harm", "note"),
    [
        (lambda scene: shutil.rmtree(scene / "model"), "No overlays: model is gone"),
        (
            lambda scene: (scene / "truth/wrong.png").unlink(),
            "for wrong: the truth map is no longer in truth",
        ),
        (lambda scene: (scene / "model/wrong.png").unlink(), "for wrong: the predicted map is no longer in"),
        (
            lambda scene: (scene / "model/wrong.png").write_text("x"),
            "No overlays for wrong: model/wrong.png",
        ),
        (
            lambda scene: Image.fromarray(quarters([0, 0, 0, 0])).save(scene / "model/wrong.png"),
            "No overlays for wrong: the maps have changed",
        ),
        (lambda scene: (scene / "photos/wrong.jpg").unlink(), "No photo for wrong: no photo has the name"),
        (lambda scene: (scene / "photos/wrong.jpg").write_text("x"), "cannot be read as a photo"),
        (
            lambda scene: Image.new("RGB", (40, 60)).save(scene / "photos/wrong.jpg"),
            "wrong.jpg is 40 x 60 pixels, turned as EXIF says, but its map is 60 x 40",
        ),
    ],
)
def test_what_is_gone_or_changed_is_left_out_with_the_reason(scene, harm, note):
    evaluator = scored(scene)
    harm(scene)
    content = reported(evaluator, scene, photos=scene / "photos")
    (found,) = content["gallery"]["notes"]
    assert note in found
    picture = picture_of(content, "wrong")
    assert "photo" not in picture
    assert ("truth" in picture) == found.startswith("No photo")
    assert picture["by"][0]["calls"][0][:2] == ["sky", "clouds"]
    assert ("photo" in picture_of(content, "vague")) == ("is gone" not in note)


def test_one_system_keeps_its_overlays_when_the_other_is_gone(scene):
    comparison = compare(scored(scene), scored(scene, "better"))
    shutil.rmtree(scene / "model")
    content = reported(comparison, scene)
    assert [system["name"] for system in content["systems"]] == ["model", "better"]
    assert ["prediction" in drawn for drawn in picture_of(content, "wrong")["by"]] == [False, True]


def test_photos_are_found_in_subfolders_at_another_size_and_letter_case(scene):
    (scene / "photos/wrong.jpg").unlink()
    (scene / "photos/val").mkdir()
    Image.new("RGB", (1500, 1000)).save(scene / "photos/val/WRONG.JPEG")
    assert "photo" in picture_of(reported(scored(scene), scene, photos=scene / "photos"), "wrong")


def test_photos_of_one_name_are_not_guessed_between(scene):
    for name in ("day", "night"):
        shutil.copytree(scene / "photos", scene / "all" / name)
    (note,) = reported(scored(scene), scene, photos=scene / "all")["gallery"]["notes"]
    assert note.startswith("No photo: several photos have the name of one map")


def test_a_volume_shows_its_richest_slice(tmp_path):
    truth = np.zeros((5, 8, 8), np.uint8)
    truth[3, 4:] = 1
    picture = picture_of(reported(score_folders(*save_pair(tmp_path, truth, truth), WORDS), tmp_path), "only")
    assert picture["caption"] == "slice 4 of 5"
    assert corners(picture["truth"]) == ["sky", "sky", "grass", "grass"]


def test_noise_is_drawn_coarser_and_keeps_the_page_small(tmp_path):
    truth, prediction = np.random.default_rng(0).integers(0, 6, (2, 600, 800), np.uint8)
    content = reported(score_folders(*save_pair(tmp_path, truth, prediction), WORDS), tmp_path)
    assert 80 < picture_of(content, "only")["truth"]["width"] < 200
    assert (tmp_path / "report.html").stat().st_size < 400_000


def test_the_same_run_gives_the_same_file(scene):
    for name, jobs in (("one.html", 1), ("two.html", 2)):
        write_report(scored(scene, jobs=jobs), scene / name)
    assert (scene / "one.html").read_bytes() == (scene / "two.html").read_bytes()


def test_score_writes_a_report_without_the_packages_of_any_extra(tmp_path):
    blocked = ["filelock", "flask", "jinja2", "nltk", "skimage", "sklearn", "torch", "waitress"]
    program = f"import sys; sys.modules.update(dict.fromkeys({blocked})); from locsem.cli import main; main()"
    flags = (
        "--report",
        tmp_path / "zoo.html",
        "--photos",
        ZOO / "photos",
        "--json",
        "--intervals",
        "--level=0.8",
    )
    done = subprocess.run([sys.executable, "-c", program, *SCORE_ZOO, *flags], capture_output=True, text=True)
    assert done.stderr.endswith(f"Wrote {tmp_path / 'zoo.html'}\n")
    content = content_of(tmp_path / "zoo.html")
    assert content["systems"][0]["scores"]["miou"]["score"] == pytest.approx(
        json.loads(done.stdout)["miou"]["score"]
    )
    assert content["method"]["level"] == 0.8
    assert ["photo" in picture for picture in content["gallery"]["pictures"].values()] == [True] * 6


def test_compare_writes_its_report_even_when_a_check_fails(cli, scene):
    for side in ("better", "model"):
        (scene / f"{side}-run").mkdir()
        scored(scene, side).save(scene / f"{side}-run/last.run")
    runs = (scene / "better-run/last.run", scene / "model-run/last.run")
    shutil.rmtree(scene / "model")
    done = cli("compare", *runs, "--report", scene / "r.html", "--level", "0.5", "--fail-if-worse", "miou")
    assert done.exit_code == 1
    assert "model is gone" in done.stderr
    assert content_of(scene / "r.html")["title"] == "better-run/last.run and model-run/last.run"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--photos", ZOO / "photos"), "add --report"),
        (("--report", "saved.run"), "ends in .html"),
        (("--report", "nowhere/r.html"), "its folder is missing"),
        (("--report", "r.html", "--photos", "nowhere"), "no such folder of photos"),
    ],
)
def test_wrong_flags_are_refused_before_any_scoring(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    done = cli(*SCORE_ZOO, *flags)
    assert (done.exit_code, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert message in done.stderr


def test_wrong_arguments_are_refused(scene):
    with pytest.raises(InputError, match="and then the file's path"):
        write_report("report.html", scored(scene))
    with pytest.raises(InputError, match="only for a comparison"):
        write_report(scored(scene), scene / "report.html", names=["a", "b"])
