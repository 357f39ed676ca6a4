"""What a Result shows, on runs small enough to work out by hand."""

import csv
import json
import math
import pickle
import threading

import numpy as np
import pytest
from scoring.checks import assert_figures

import locsem
from locsem import PAPER, Classes, Evaluator, InputError, Segmentation
from locsem import evaluator as _evaluator


def score(truth, prediction, *tables, **options):
    evaluator = Evaluator(*tables, **options)
    evaluator.add("a", truth, prediction)
    return evaluator.result()


def word_for_word(truth, prediction, **options):
    """Each class is a pixel, and gets the word at its place."""
    ids = [list(range(len(truth)))]
    return score(ids, ids, truth, prediction, **options)


@pytest.fixture
def zoo():
    """Each concept has mass 1/4, so "feline" has 1/2 and earns half."""
    return word_for_word(["tiger.n.02", "lion.n.01", "zebra", "sky"], ["feline", "lion", "grass", "sky"])


def test_tables_by_concept_word_and_image(zoo):
    assert_figures(zoo, {"frequency": {"score": 0.625, "best": 0.625}, "range": {"concepts": 2.5}})
    assert zoo.per_concept["tiger.n.02"] == {"regions": 1, "weight": 0.25, "frequency": 0.5, "concepts": 0.5}
    assert zoo.per_concept["zebra.n.01"]["frequency"] == 0
    assert zoo.per_word["feline"] == {
        "pixels": 1,
        "frequency": 0.125,
        "range": 0.5,
        "senses": ["feline.n.01"],
    }
    assert_figures(zoo.per_image["a"], {"frequency": 0.625, "regions": 4, "miou": 0.5, "pixel_accuracy": 0.5})


def test_matrices(zoo):
    words = zoo.word_scores()
    assert words.rows == ["feline", "lion", "grass", "sky"]
    assert words.columns == ["lion.n.01", "tiger.n.02", "zebra.n.01", "sky.n.01"]
    assert words.values.tolist() == [[0.5, 0.5, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    regions = zoo.region_scores("a", "range")
    assert (regions.rows, regions.columns) == ([(0,), (1,), (2,), (3,)], words.rows)
    assert regions.values.tolist() == [[0.5, 0, 0, 0], [0.5, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    confusion = zoo.confusion_matrix()
    assert (confusion.rows, confusion.columns) == ([0, 1, 2, 3], [0, 1, 2, 3, None])
    assert confusion.values.argmax(axis=1).tolist() == [4, 1, 4, 3]


def test_subset(zoo):
    cats = zoo.subset("big cat", descendants=True)
    assert (cats.concepts, cats.weight) == (["lion.n.01", "tiger.n.02"], 0.5)
    assert_figures(cats, {"frequency": {"score": 0.75, "best": 0.75}, "range": {"concepts": 1.5}})
    assert zoo.subset(["Tigers", "lion (1)"]) == cats
    assert zoo.subset("zebra").frequency.relative == 0
    everything = zoo.subset(zoo.per_concept)
    assert (everything.frequency, everything.range) == (zoo.frequency, zoo.range)


def test_subset_by_name_and_outside_wordnet():
    classes = Classes(["cattle.n.01", "liver lesion", "sky"], names={0: "cow"})
    result = score([[0, 1, 2]], [[0, 0, 2]], classes)
    assert result.subset("Cow").frequency.score == pytest.approx(0.5)
    assert result.subset("Liver_Lesion").concepts == ["liver_lesion"]


def test_curve():
    prediction = Segmentation([[0, 1, 2]], ["sky", "tree", "sea"], confidence=[0.9, 0.2, 0.5])
    curve = score([[0, 1, 2]], prediction, ["sky", "grass", "sea"]).curve()
    assert [point["threshold"] for point in curve] == [0.2, 0.5, 0.9]
    assert [point["coverage"] for point in curve] == pytest.approx([1, 2 / 3, 1 / 3])
    assert [point["frequency"] for point in curve] == pytest.approx([2 / 3, 2 / 3, 1 / 3])
    assert [point["range_share"] for point in curve] == pytest.approx([2 / 3, 2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("labels", "words"),
    [([{"sky": 3, "sea": 1}, {"sky": 2, "sea": 3}], None), (np.array([[3, 1], [2, 3]]), ["sky", "sea"])],
)
def test_a_region_with_no_confidence_has_the_share_of_its_heaviest_word(labels, words):
    for confidence, expected in ((None, [0.6, 0.75]), ({0: 0.9}, [0.6, 0.9])):
        prediction = Segmentation([[0, 1]], labels, words=words, confidence=confidence)
        curve = score([[0, 1]], prediction, ["sky", "sea"]).curve()
        assert [point["threshold"] for point in curve] == pytest.approx(expected)
        assert [point["coverage"] for point in curve] == [1, 0.5]


def test_many_confidences_give_twenty_points():
    prediction = Segmentation([range(100)], ["sky"] * 100, confidence=np.linspace(0, 1, 100))
    curve = score([[0] * 100], prediction, ["sky"]).curve()
    assert [point["coverage"] for point in curve] == pytest.approx(np.linspace(1, 0.05, 20), abs=0.011)


def test_guesses():
    truth = Classes(["windows", "gates", "liver lesion", "sky", "cattle.n.01"], names={4: "moo-cow!"})
    words = ["toaster", "zebra", "stuff-other", "sky", "Moo-Cow!"]
    result = score([range(5)], [range(5)], truth, words, reading="literal")
    assert {(guess.kind, guess.side, guess.label, guess.concept) for guess in result.guesses} == {
        ("sense assumed", "truth", "windows", "windows.n.01"),
        ("sense assumed", "truth", "gates", "gates.n.01"),
        ("not in WordNet", "truth", "liver lesion", None),
        ("not in WordNet", "prediction", "stuff-other", None),
        ("earns nothing", "prediction", "zebra", None),
        ("earns nothing", "prediction", "stuff-other", None),
        ("earns nothing", "prediction", "toaster", None),
        ("no known sense", "prediction", "toaster", None),
    }
    assert word_for_word(["sky", "tiger (2)"], ["sky", "tiger"], strict=True).guesses == []


@pytest.mark.parametrize(
    ("truth", "word", "verdict"),
    [
        ("tiger.n.02", "unknown", "abstained"),
        ("tiger.n.02", "tigers", "same"),
        ("tiger.n.02", "animal", "more general"),
        ("dog.n.01", "poodle", "more specific"),
        ("building.n.01", "window", "a part"),
        ("tiger.n.02", "lion", "sibling"),
        ("tiger.n.02", "stuff-other", "not in WordNet"),
        ("person.n.01", "cat", "unrelated"),
        ("person.n.01", "toaster", "unrelated"),
    ],
)
def test_verdicts(truth, word, verdict):
    assert word_for_word([truth], [word]).verdicts[verdict] == 1


def test_class_map():
    labels = ["cattle.n.01", "sky", "dog.n.01", "animal", "wall.n.01", "wall.n.01"]
    truth = Classes(labels, names={0: "cow", 4: "wall-brick", 5: "wall-tile"})
    words = ["Cow", "sky", "domestic dog", "poodle", "zebra", "wall", "clouds"]
    result = score([range(6)], [range(6)], truth, words)
    assert [(row["word"], row["class"], row["by"]) for row in result.class_map] == [
        ("Cow", 0, "name"),
        ("sky", 1, "spelling"),
        ("domestic dog", 2, "sense"),
        ("poodle", 2, "ancestor"),
        ("zebra", 3, "ancestor"),
        ("wall", None, "tie"),
        ("clouds", None, "none"),
    ]
    chosen = score([range(6)], [range(6)], truth, words, class_map={"Clouds": "sky", 5: "5", "zebra": None})
    assert [row["class"] for row in chosen.class_map] == [0, 1, 2, 2, None, 5, 1]
    assert chosen.frequency == result.frequency


def test_classes_of_one_concept_pair_by_name_between_two_tables():
    truth = Classes(["wall.n.01"] * 2, names=["wall-brick", "wall-tile"])
    predicted = Classes({7: "wall.n.01", 8: "wall.n.01"}, names={7: "wall-tile", 8: "wall-brick"})
    assert score([[0, 1]], [[8, 7]], truth, predicted).miou.score == 1
    swapped = score([[0, 1]], [[7, 8]], truth, predicted)
    assert (swapped.miou.score, swapped.open_miou.score, swapped.frequency.score) == (0, 1, 1)


def test_ids_are_one_class_only_if_they_share_a_name():
    assert score([[0, 1]], [[1, 0]], ["sky", "sky"]).miou.score == 0
    assert score([[0, 1]], [[1, 0]], Classes(["sky", "sky"], names=["up", "Up"])).miou.score == 1


def test_void_ids_are_classes_where_the_table_names_them():
    assert score([[0, 255, 65535, -1]], [[0] * 4], ["sky"]).void == 0.75
    assert score([[0, 255, 65535, -1]], [[0] * 4], {0: "sky", 255: "sea", -1: "grass"}).void == 0.25


def test_several_labels_leave_no_miou_and_say_why():
    result = word_for_word([["grass", "ground"], "sky"], ["grass", "sky"])
    for measure in (result.miou, result.open_miou, result.pq):
        assert math.isnan(measure.score)
        assert "grass | ground" in measure.reason
    with pytest.raises(InputError, match="several labels"):
        result.confusion_matrix()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["miou"]["score"] is None


def test_an_image_with_no_labelled_truth_is_left_out_of_frequency_alone():
    evaluator = Evaluator(["background", "sky"])
    evaluator.add_batch(["full", "empty", "void"], [[[1, 1]], [[0, 0]], [[255, 255]]], [[[1, 1]]] * 3)
    result = evaluator.result()
    assert (result.images, result.left_out, result.frequency.score) == (1, ["empty", "void"], 1)
    assert result.miou.pixel_accuracy == 0.5
    assert [row["frequency"] for row in result.to_dict()["per_image"]] == [None, 1, None]


def test_a_result_records_what_made_it():
    tables = ["sky", "grass"], ["cloud", "lawn"]
    result = word_for_word(*tables, **PAPER, class_map={"cloud": "sky", 1: None}, unseen=["grass"])
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert plain["versions"] == {"locsem": locsem.__version__, "wordnet": "3.0"}
    assert plain["settings"].items() >= PAPER.items()
    assert word_for_word(*tables, **plain["settings"]).to_dict() == plain


def test_a_result_outlives_its_inputs():
    evaluator, ids, weights = Evaluator(["sky", "sea"], combine="expected"), np.array([[0, 1]]), np.eye(2)
    evaluator.add("a", ids, Segmentation(ids, weights, words=["sky", "sea"]))
    ids[:], weights[:] = 0, 0.5
    result = evaluator.result()
    evaluator.add("b", [[0]], [[1]])
    assert (result.frequency.score, list(result.per_image)) == (1, ["a"])
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_csv_is_safe_in_a_spreadsheet(tmp_path):
    names = ["=1+1", "@x", "-2", " +3", "a;b", 'say "hi",\nthen', "猫"]
    evaluator = Evaluator(Classes(["sky"] * 8, names=names))
    evaluator.add("=cmd", [range(7)], [range(7)])
    evaluator.result().write_csv(tmp_path / "new")

    def read(name):
        with open(tmp_path / "new" / name, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    classes = read("per_class.csv")
    assert [row["name"] for row in classes] == ["'=1+1", "'@x", "'-2", "'+3", *names[4:], "sky"]
    assert [row["iou"] for row in classes] == ["1.0"] * 7 + [""]
    assert [(row["image"], float(row["frequency"])) for row in read("per_image.csv")] == [
        ("'=cmd", pytest.approx(1))
    ]
    assert read("per_word.csv")[0]["senses"] == "sky.n.01"
    assert len(read("confusion.csv")) == 7
    assert len(list((tmp_path / "new").iterdir())) == 7


@pytest.mark.parametrize("wrap", [np.asarray, list, lambda maps: list(map(Segmentation, maps))])
def test_a_large_batch_runs_on_threads_and_gives_the_same_result(monkeypatch, wrap):
    truth, prediction = np.random.default_rng(0).integers(0, 3, (2, 20, 8, 8))
    one_by_one, batched = (Evaluator(["sky", "sea", "grass"]) for _ in range(2))
    for number in range(20):
        one_by_one.add(number, truth[number], prediction[number])
    threads, measure = set(), batched.make_record
    monkeypatch.setattr(_evaluator, "_PIXELS_FOR_THREADS", 1000)
    monkeypatch.setattr(
        batched, "make_record", lambda *image: threads.add(threading.get_ident()) or measure(*image)
    )
    batched.add_batch(np.arange(20), wrap(truth), prediction, jobs=3)
    assert threading.get_ident() not in threads
    assert batched.result().to_dict() == one_by_one.result().to_dict()
