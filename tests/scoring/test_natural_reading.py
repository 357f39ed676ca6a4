"""Phrases, links of a run's own, aliases and groups, seen in the scores."""

import copy
import json
import pickle
from collections import Counter

import numpy as np
import pytest
from made_runs import evaluated, write_folders

import locsem
from locsem import Classes, Evaluator, InputError, Segmentation
from locsem.web.report._guesses import guess_table
from locsem.web.report._tree import truth_tree

LESIONS = {"NCR": "finding X", "GGO": "finding X"}


def word_for_word(truth, words, **options):
    """An evaluator with one pixel for each id."""
    evaluator = Evaluator(truth, words, **options)
    evaluator.add("a", [range(len(words))], [range(len(words))])
    return evaluator


def classes_of(result):
    return [row["name"] for row in result.class_map]


def test_a_predicted_phrase_scores_as_its_head():
    truth = ["bus", "person", "tiger", "lion"]
    phrases = word_for_word(
        truth, ["a red bus.", "man riding a horse", "2 big felines", "a sea lion"]
    ).result()
    words = word_for_word(truth, ["bus", "man", "feline", "sea lion"]).result()
    assert phrases.frequency.score == 0.625
    assert (phrases.range, classes_of(phrases)) == (words.range, classes_of(words))
    assert word_for_word(["bus"], ["a red bus."], reading="literal").result().frequency.score == 0


def test_truth_phrases_stay_apart_under_their_head():
    result = word_for_word(["red car", "blue car"], ["The red car.", "car"]).result()
    assert result.frequency.score == 0.75
    assert classes_of(result) == ["red car", None]
    assert (result.verdicts["same"], result.verdicts["more general"]) == (0.5, 0.5)
    assert word_for_word(["red car", "blue car"], ["blue car", "red car"]).result().verdicts["sibling"] == 1


def test_a_head_may_be_a_name_unless_a_qualifier_rules_it_out():
    names = {0: "cow", 1: "stop sign", 2: "mouse"}
    truth = Classes(["cattle.n.01", "stop_sign.n.01", "mouse.n.04"], names=names)
    result = word_for_word(truth, ["a brown cow", "two red stop signs", "mouse (animal)"]).result()
    assert classes_of(result) == ["cow", "stop sign", None]


def test_a_truth_phrase_is_a_compound_as_a_name_is():
    phrases = ["the patient's left lung", "right lung with a nodule"]
    assert classes_of(word_for_word(["left lung", "right lung"], phrases).result()) == [
        "left lung",
        "right lung",
    ]


def test_the_report_keeps_the_largest_guesses_of_each_kind(monkeypatch):
    monkeypatch.setattr("locsem.web.report._guesses._MOST_OF_A_KIND", 1)
    evaluator = Evaluator(["vehicle.n.01"], ["a red bus", "a blue bus"])
    evaluator.add("a", [[0] * 3], [[0, 1, 1]])
    table = guess_table(result := evaluator.result())
    labels = {table["texts"][row[1 + table["fields"].index("label")]] for row in table["rows"]}
    assert (labels, table["leftOut"]) == ({"a blue bus"}, len(table["rows"]))
    assert "a red bus" in {guess.label for guess in result.guesses}


def test_links_in_other_forms_are_read_or_refused(tmp_path):
    (tmp_path / "words.txt").write_text("ciel: sky\n")
    assert word_for_word(["sky"], ["ciel"], aliases=tmp_path / "words.txt").result().miou.score == 1
    (tmp_path / "words.yaml").write_text("ciel: sky\n")
    with pytest.raises(InputError, match="is YAML"):
        Evaluator(["sky"], aliases=tmp_path / "words.yaml")
    with pytest.raises(InputError, match="has a mapping under 'finding X'"):
        Evaluator(["NCR"], taxonomy={"finding X": {"NCR": {}}})


def test_numbers():
    named = word_for_word(["Segment_2", "Segment_3"], ["segment 2", "Segment_3"]).result()
    assert (list(named.per_concept), named.miou.score) == (["segment_2", "segment_3"], 1)
    counted = Evaluator(None, ["chair"])
    counted.add("a", Segmentation([[0, 1]], ["chair 1", "chair 2"]), [[0, 0]])
    assert counted.result().frequency.score == 1
    assert [row["name"] for row in counted.result().per_class.values()] == ["chair"]
    with pytest.raises(InputError, match="does not exist"):
        Classes(["tiger (9)"])
    with pytest.raises(InputError, match=r"image 'a': the truth has a bad table: id 0: .* does not exist"):
        Evaluator(None, ["sky"], reading="literal").add("a", Segmentation([[0]], ["Segment_3"]), [[0]])


def test_a_part_label_is_still_dropped():
    assert list(word_for_word([["bobcat", "bobcat_head"]], ["bobcat"]).result().per_concept) == [
        "bobcat.n.01"
    ]


def test_guesses_list_phrases_by_their_pixels_and_strict_refuses_them():
    evaluator = Evaluator(["bus.n.01"], ["a red bus", "buses on a road", "bus"])
    evaluator.add("a", [[0] * 4], [[0, 1, 1, 2]])
    result = evaluator.result()
    assert [(g.kind, g.label, g.concept, g.pixels) for g in result.guesses] == [
        ("phrase read", "buses on a road", "bus.n.01", 2),
        ("phrase read", "a red bus", "bus.n.01", 1),
    ]
    assert [row[0] for row in guess_table(result)["rows"]] == [0.5, 0.25]
    with pytest.raises(InputError, match="'a red bus' in the prediction: phrase read"):
        evaluator.result(strict=True)


def test_words_of_one_meaning_keep_their_own_credit():
    evaluator = Evaluator(["bus.n.01"], [{"a red bus": 3, "a blue bus": 1, "sky": 4}], combine="expected")
    evaluator.add("a", [[0]], [[0]])
    result = evaluator.result()
    assert [row["frequency"] for row in result.per_word.values()] == [0.375, 0.125, 0]
    assert result.word_scores().values.tolist() == [[1], [1], [0]]


@pytest.mark.parametrize("reading", ["natural", "literal"])
def test_every_measure_follows_a_taxonomy(reading):
    options = {"taxonomy": LESIONS, "reading": reading}
    result = word_for_word(["NCR", "GGO"], ["NCR", "finding X"], strict=True, **options).result()
    assert (result.frequency.score, result.verdicts["more general"], result.guesses) == (0.75, 0.5, [])
    assert result.subset("finding X", descendants=True).concepts == ["ncr", "ggo"]
    assert '"name": "finding_x"' in json.dumps(truth_tree([result]))
    swapped = word_for_word(["NCR", "GGO"], ["GGO", "NCR"], groups="finding X", **options).result()
    assert (swapped.verdicts["sibling"], swapped.group_miou.score) == (1, 1)
    assert swapped.open_miou.score == pytest.approx((1 / 3) / (1 + 2 / 3))


def test_a_link_wins_over_wordnet_at_the_same_distance():
    labels = ["car.n.01", "truck.n.01"]
    assert classes_of(word_for_word(labels, ["van.n.05", "truck"]).result()) == ["truck.n.01"] * 2
    for evaluator in (
        word_for_word(labels, ["van.n.05", "truck"], taxonomy={"van.n.05": "car"}),
        word_for_word(Classes(labels, includes={0: "van.n.05"}), ["van.n.05", "truck"]),
    ):
        assert classes_of(evaluator.result()) == labels
        assert evaluator.result().frequency.score == 1


@pytest.mark.parametrize("links", [{"NCR": "GGO", "GGO": "NCR"}, {"NCR": "ncr"}, {"animal": "dog"}])
def test_a_circle_is_an_error(links):
    with pytest.raises(InputError, match="make a circle"):
        Evaluator(["NCR", "dog"], taxonomy=links)


def test_a_phrase_gives_way_to_a_link_that_puts_its_head_below_it():
    assert word_for_word(["calm water"], ["water"], taxonomy={"water": "calm water"}).result().miou.score == 1


def test_a_taxonomy_has_a_limit_of_levels():
    with pytest.raises(InputError, match="limit of 100 levels"):
        Evaluator(["sky"], taxonomy={f"q{n}x": f"q{n + 1}x" for n in range(200)})


@pytest.mark.parametrize(
    "text",
    [
        "child,parent\nNCR,finding X\nGGO,finding X\n",
        "NCR\tfinding X\n\nGGO\tfinding X\n",
        "\ufeffOur lesions\r\nParent;Child;Note\r\nfinding X;NCR;\r\n;finding X;root\r\nFinding_X;GGO;\r\n",
    ],
)
def test_files_of_links(tmp_path, text):
    (tmp_path / "tree.csv").write_text(text, "utf-8")
    settings = word_for_word(["NCR"], ["NCR"], taxonomy=tmp_path / "tree.csv").result().settings
    assert settings["taxonomy"] == [["ggo", "finding_x"], ["ncr", "finding_x"]]


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "tree.csv").write_text("NCR,finding X\nGGO,finding X,finding Y\n")
    with pytest.raises(InputError, match=r"tree\.csv: line 2: has 3 cells"):
        Evaluator(["NCR"], taxonomy=tmp_path / "tree.csv")


@pytest.mark.parametrize("options", [{"taxonomy": {"ciel": "sky"}}, {"aliases": {"Ciel": "sky"}}])
def test_links_are_saved_and_unlike_ones_do_not_mix(tmp_path, options):
    linked, plain = word_for_word(["sky"], ["ciel"], **options), word_for_word(["sky"], ["ciel"])
    linked.save(tmp_path / "a.run")
    loaded = Evaluator.load(tmp_path / "a.run")
    loaded.merge(linked)
    assert (loaded.result().frequency.score, plain.result().frequency.score) == (1, 0)
    assert plain.result(**linked.result().settings).frequency.score == 1
    for mix in (Evaluator.merge, locsem.compare):
        with pytest.raises(InputError, match="only one"):
            mix(loaded, plain)


def test_a_function_is_asked_once_and_its_answers_travel(tmp_path):
    asked = Counter()

    def translate(text):
        asked[text] += 1
        return {"ciel": "sky", "vache": "a cow"}.get(text)

    def add(evaluator, image_id, words):
        evaluator.add(image_id, [[0, 1]], Segmentation([[0, 1]], words))

    evaluator = Evaluator(["sky", "cow.n.01"], aliases=translate)
    worker = pickle.loads(pickle.dumps(evaluator))
    add(evaluator, 1, ["ciel", "cow"])
    add(worker, 2, ["ciel", "vache"])
    with pytest.raises(InputError, match="never asked about 'ciel'; give `aliases` again"):
        worker.result()
    evaluator.merge(worker)
    evaluator.save(tmp_path / "a.run")
    for run in (evaluator, copy.deepcopy(evaluator), Evaluator.load(tmp_path / "a.run")):
        assert run.result().miou.score == 1
    assert asked == {"sky": 1, "ciel": 1, "cow": 1, "vache": 1}
    other = Evaluator(["sky", "cow.n.01"], aliases=lambda text: None)
    add(other, 3, ["ciel", "cow"])
    with pytest.raises(InputError, match="aliases read 'ciel' as 'sky' against 'ciel'"):
        evaluator.merge(other)


def test_the_flags(cli, tmp_path):
    job = write_folders(tmp_path, {"a": (np.uint8([[1, 2]]), np.uint8([[2, 1]]))})
    (tmp_path / "words.csv").write_text("id,label\n1,leo\n2,tigris\n")
    (tmp_path / "aliases.csv").write_text("text,label\nleo,lion\n")
    (tmp_path / "tree.csv").write_text("child,parent\ntigris,tiger\n")
    flags = "--predicted-classes", tmp_path / "words.csv", "--aliases", tmp_path / "aliases.csv"
    found = json.loads(
        cli("score", *job, *flags, "--taxonomy", tmp_path / "tree.csv", "--groups", "feline", "--json").stdout
    )
    assert (found["miou"]["score"], found["group_miou"]["iou"]) == (1, {"feline": 1})


def test_miou_by_level():
    labels = {1: "cow", 2: "dog", 3: "car", 4: "sky"}
    pairs = {"a": ([[1, 1, 2, 3, 3, 4]], [[2, 1, 2, 3, 1, 3]])}
    by_column = Classes(labels, groups={1: "animal", 2: "Animal", 3: "vehicle"})
    for evaluator in (evaluated(pairs, by_column), evaluated(pairs, labels, groups=["animal", "vehicle"])):
        assert evaluator.result().group_miou.iou == {"animal": 3 / 4, "vehicle": 1 / 3}
        assert evaluator.result(exclude="car").group_miou.score == 3 / 4
    assert "`groups`" in evaluated(pairs, labels).result().group_miou.reason
    assert (
        word_for_word(["cow", "dog"], ["animal", "a zebra"], groups="animal").result().group_miou.score == 1
    )
    with pytest.raises(InputError, match="no class of the truth lies under 'furniture'"):
        Evaluator(labels, groups=["furniture"])


def test_cityscapes_has_its_categories():
    found = evaluated({"a": ([[0, 1, 13]], [[1, 0, 14]])}, "cityscapes19").result()
    assert (found.miou.score, found.group_miou.score, found.group_miou.groups) == (0, 1, 2)
    json.dumps(found.to_dict(), allow_nan=False)
