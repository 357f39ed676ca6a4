"""Every way to write a label for the literal reading, seen in what a run makes of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locsem import Classes, Evaluator, InputError
from locsem.lexicon._labels import spelling_of


def result_of(truth, words, **options):
    evaluator = Evaluator(truth, words, reading="literal", **options)
    evaluator.add("a", [range(len(truth))], [[0] * len(truth)])
    return evaluator.result()


def concepts_of(label, **options):
    return set(result_of([label, "sky"], ["sky"], **options).per_concept) - {"sky.n.01"}


@pytest.mark.parametrize(
    "label",
    [
        "tiger.n.02", "Tiger.N.2", "n02129604", "N02129604", "tiger (2)", "tiger(2)", "tiger ( 2 )",
        "TIGER_2", "tiger 2", "tiger%1:05:00::", " tiger (2)? ", "Panthera  tigris",
        "panthera_tigris.n.01",
        "panthera\N{NO-BREAK SPACE}tigris", "tiger, Panthera tigris", "tigers,panthera tigris",
    ],
)  # fmt: skip
def test_ways_to_write_one_concept(label):
    assert concepts_of(label) == {"tiger.n.02"}
    assert result_of(["tiger.n.01", "tiger.n.02"], [label]).per_word[label.strip()]["senses"] == [
        "tiger.n.02"
    ]


@pytest.mark.parametrize(
    ("label", "concepts"),
    [
        ("tiger", "tiger.n.01"),
        ("horses", "horse.n.01"),
        ("geese", "goose.n.01"),
        ("windows", "windows.n.01"),
        ("carbon_14", "radiocarbon.n.01"),
        ("human?", "homo.n.02"),
        ("earth, ground", "earth.n.02"),
        ("not-a-word, zebra", "zebra.n.01"),
        ("plant, flora, plant life", "plant.n.02"),
        ("grass | ground", "grass.n.01 land.n.04"),
        (["grass", "ground"], "grass.n.01 land.n.04"),
        (["car", "automobile"], "car.n.01"),
        (["animal", "zebra", "entity"], "zebra.n.01"),
        (["bobcat_head", "bobcat"], "bobcat.n.01"),
        (["tiger head", "tiger (2)"], "tiger.n.02"),
        (["bobcat_head", "grass"], "bobcat_head grass.n.01"),
        (["tiger lily", "tiger (2)"], "tiger_lily.n.01 tiger.n.02"),
        (["background", "unknown", "zebra"], "zebra.n.01"),
        ("background.n.02", "background.n.02"),
        ("void (1)", "nothingness.n.01"),
        ("stop_sign.n.01", "stop_sign.n.01"),
        ("bat_(animal)", "bat_(animal)"),
        ("Liver Lesion", "liver_lesion"),
    ],
)
def test_truth_labels(label, concepts):
    assert concepts_of(label) == set(concepts.split())


def test_of_two_labels_on_a_cycle_the_lower_offset_stays():
    for labels in (["self-starter (2)", "electric motor"], ["electric motor", "self-starter (2)"]):
        assert concepts_of(labels, relations="all") == {"electric_motor.n.01"}


@pytest.mark.parametrize("label", ["unknown", "Void", "unlabeled", "UNLABELLED", "ignore", "unknown?", "?"])
def test_dropped_words_leave_their_pixels_out(label):
    result = result_of([label, "sky"], ["sky"])
    assert (result.void, result.frequency.score) == (0.5, 1)
    assert result_of(["sky"], [label]).coverage == 0


def test_background_has_no_weight_but_its_pixels_count():
    result = result_of(["Background", "sky"], ["sky"])
    assert (result.void, result.frequency.score, list(result.per_concept)) == (0, 0.5, ["sky.n.01"])
    predicted = result_of(["background.n.01"], ["background"])
    assert (predicted.coverage, predicted.frequency.score) == (1, 0)


@pytest.mark.parametrize(
    ("truth", "word", "senses"),
    [
        (["bank.n.01", "bank.n.02", "sky"], "bank", {"bank.n.01", "depository_financial_institution.n.01"}),
        (["windows.n.01", "window.n.01"], "windows", {"windows.n.01"}),
        (["window.n.01"], "windows", {"window.n.01"}),
        (["cat.n.01", "tiger.n.02"], "cat", {"cat.n.01"}),
        (["tiger.n.02"], "cat", {"big_cat.n.01"}),
        (["tiger.n.02"], "cats", {"big_cat.n.01"}),
        (["tiger.n.02"], "tiger (1)", set()),
        (["liver lesion"], "Liver_Lesion", {"liver_lesion"}),
        (["caf\N{LATIN SMALL LETTER E WITH ACUTE}"], "cafe\N{COMBINING ACUTE ACCENT}", {"café"}),
        (Classes(["cattle.n.01", "cow.n.01"], names={0: "cow"}), "cow", {"cattle.n.01"}),
    ],
)
def test_a_predicted_word_takes_its_senses_from_the_truth(truth, word, senses):
    assert set(result_of(truth, [word, "sea"]).per_word[word]["senses"]) == senses


@pytest.mark.parametrize(
    "label",
    ["tiger (3)", "tiger.n.00", "tiger_9", "n02129605", "n99999999", "tiger%1:06:00::", "cat, tiger (3)"],
)
def test_senses_that_do_not_exist(label):
    with pytest.raises(
        InputError, match=r"id 0: the sense .* does not exist in WordNet 3\.0.*locsem lookup"
    ) as error:
        Evaluator([label], reading="literal")
    assert repr(label) in str(error.value)


PIECES = ["tiger", "S", "void", ".n.", "%1:05:00::", "n", "02129604", "2", "²", *" _,|()?\t\0İß"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=1, max_size=8))
def test_any_text_is_refused_or_matches_itself(texts):
    for text in texts:
        try:
            classes = Classes([text, "sky"])
        except InputError:
            continue
        evaluator = Evaluator(classes)
        evaluator.add("a", [[0, 1]], [[0, 1]])
        assert evaluator.result().to_dict()["frequency"]["score"] > 0
        assert spelling_of(f" {text} ") == spelling_of(text)
