"""The natural reading: phrases, numbers and senses."""

import doctest
import json
import random
import re

import pytest
from scoring.checks import nltk_wordnet

import locsem
from locsem.lexicon import _reading
from locsem.lexicon._labels import MAX_LABEL_LENGTH, Kind, parse_label
from locsem.lexicon._reading import read_label, read_labels
from locsem.lexicon._senses import is_person
from locsem.lexicon._wordnet import load_wordnet


@pytest.mark.parametrize(
    ("text", "words", "rule"),
    [
        ("hot dog", "hot dog", "as written"),
        ("carbon 14", "carbon 14", "as written"),
        ("a cow.", "cow", "article"),
        ("the street", "street", "article"),
        ("a battery", "battery", "article"),
        ("the hague", "the hague", "as written"),
        ("The main object in the image is a cat.", "cat", "lead-in"),
        ("it looks like a dog", "dog", "lead-in"),
        ("a black background with a tree", "tree", "lead-in"),
        ("the man is a skier", "man", "cut"),
        ("a grassy area", "grass", "view or state"),
        ("a muddy patch", "mud", "view or state"),
        ("non-flooded road", "road", "last noun"),
        ("a car-free street", "street", "last noun"),
        ("a do not enter sign", "sign", "last noun"),
        ('"A hot dog"', "hot dog", "article"),
        ("2 zebras", "zebras", "last noun"),
        ("a red double-decker bus.", "bus", "last noun"),
        ("a black and white cat", "cat", "last noun"),
        ("a big, red, shiny car", "car", "last noun"),
        ("white, fluffy dog", "dog", "last noun"),
        ("a man's hand", "hand", "last noun"),
        ("snow covered mountain", "mountain", "last noun"),
        ("a white horse", "horse", "last noun"),
        ("the top banana", "banana", "last noun"),
        ("a carry on bag", "bag", "last noun"),
        ("no parking sign", "sign", "last noun"),
        ("a husky", "husky", "article"),
        ("on the left, a dog", "dog", "last noun"),
        ("this is a tall brick building", "building", "lead-in"),
        ("brown teddy bear", "teddy bear", "compound"),
        ("wood dining table", "dining table", "compound"),
        ("an old chest of drawers", "chest of drawers", "compound"),
        ("fire-hydrant", "fire hydrant", "compound"),
        ("man riding horse", "man", "cut"),
        ("a man, sitting", "man", "cut"),
        ("a sea lion on a rock", "sea lion", "cut"),
        ("the sky is clear and blue", "sky", "cut"),
        ("cars parked on the street", "cars", "cut"),
        ("people walking on the sidewalk", "people", "cut"),
        ("trees line the road", "trees", "cut"),
        ("a car drives down the street", "car", "cut"),
        ("the chair the baby is sitting in", "chair", "cut"),
        ("a cat snuggling with a dog", "cat", "cut"),
        ("an orange on a plate", "orange", "cut"),
        ("a dog left of the cat", "dog", "cut"),
        ("road signs on a pole", "signs", "cut"),
        ("a pick up truck", "truck", "last noun"),
        ("The image shows a car", "car", "of"),
        ("a bottle of wine", "bottle", "cut"),
        ("a cup of tea", "cup", "cut"),
        ("a slice of pizza", "pizza", "of"),
        ("a piece of cake", "cake", "of"),
        ("a row of tall buildings", "buildings", "of"),
        ("a close up of the side of a bus", "bus", "of"),
        ("car side", "car", "view or state"),
        ("chair occluded", "chair", "cut"),
        ("person crop 4x4", "person", "view or state"),
        ("door-stuff", "door", "view or state"),
        ("trafficlight", "traffic light", "run together"),
        ("pottedplant", "plant", "run together"),
        ("wall-brick", "wall", "qualifier"),
        ("bat_(animal)", "bat", "qualifier"),
        ("earth, ground", "earth", "synonyms"),
        ("chair 2", "chair", "number"),
        ("player 23, running", "player", "synonyms"),
        ("1 70, bus", "bus", "synonyms"),
        ("the dog 70 .", "dog", "last noun"),
    ],
)
def test_the_words_read_and_the_rule(text, words, rule):
    found = locsem.resolve(text)
    assert (found.words, found.rule) == (words, rule)
    assert found.concept is not None


@pytest.mark.parametrize(
    "text", ["NCR", "the one in red", "no car", "a blue motercycle", "holding a bat", "stop_sign.n.01", "..."]
)
def test_no_noun_is_better_than_a_wrong_one(text):
    assert locsem.resolve(text) == (None, "", "no noun", None)


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("tiger", "tiger.n.02"),
        ("table", "table.n.02"),
        ("toaster", "toaster.n.02"),
        ("windows", "window.n.01"),
        ("glasses", "spectacles.n.01"),
        ("liver", "liver.n.01"),
        ("People", "person.n.01"),
        ("mouse (computer)", "mouse.n.04"),
        ("mouse (animal)", "mouse.n.01"),
        ("crane (bird)", "crane.n.05"),
        ("tiger (1)", "tiger.n.01"),
        ("a tiger.n.01", "tiger.n.01"),
        ("n02129604", "tiger.n.02"),
        ("tiger_1", "tiger.n.01"),
        ("tiger 1", "tiger.n.02"),
        ("tiger_9", "tiger.n.02"),
        ("table_1", "table.n.02"),
    ],
)
def test_senses(text, concept):
    assert locsem.resolve(text).concept == concept


def test_only_words_mostly_used_of_people_are_people():
    wordnet = load_wordnet()
    people = ["man", "rider", "skier", "pedestrian", "player", "kid", "driver", "guy"]
    others = ["tiger", "toaster", "printer", "fan", "cat", "crane", "dog", "speaker"]
    assert [w for w in people + others if is_person(read_label(w, wordnet).sense, wordnet)] == people


@pytest.mark.parametrize("text", ["tiger (9)", "tiger.n.09", "a tiger (9)", "tiger (9), cat", "n00000001"])
def test_a_written_sense_that_does_not_exist_is_an_error(text):
    with pytest.raises(locsem.InputError, match="does not exist"):
        locsem.resolve(text)


@pytest.mark.parametrize(("text", "message"), [(" ", "empty"), ("a " * 1001, "limit"), (["cow"], "one text")])
def test_what_is_no_label(text, message):
    with pytest.raises(locsem.InputError, match=message):
        locsem.resolve(text)


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["crane_4", "crane_5"], Kind.SENSE),
        (["Segment_2", "tiger_9"], Kind.SENSE),
        (["Segment_2", "Segment_3"], Kind.WORD),
        (["tiger_2", "tiger 1"], Kind.WORD),
        (["car_2", "car_1", "car_3"], Kind.WORD),
    ],
)
def test_a_tables_other_labels_tell_whether_a_number_is_a_sense(texts, kind):
    assert read_labels(texts, load_wordnet())[0].label.kind is kind


def test_a_number_is_part_of_a_class_name_and_dropped_from_an_images_own_table():
    texts, wordnet = ["chair 1", "chair2", "red car 2", "NCR_1"], load_wordnet()
    of_data_set = [(found.bare, found.is_phrase) for found in read_labels(texts, wordnet)]
    assert of_data_set == [("chair_1", True), ("chair2", True), ("red_car_2", True), ("ncr_1", False)]
    of_image = [
        (found.label.spelling, found.is_phrase) for found in read_labels(texts, wordnet, of_image=True)
    ]
    assert of_image == [("chair", False), ("chair", False), ("red_car", True), ("ncr", False)]


@pytest.mark.parametrize(
    ("text", "bare", "is_phrase"),
    [("The red car.", "red_car", True), ("a cow", "cow", False), ("trafficlight", "trafficlight", False)],
)
def test_a_phrase_says_more_than_its_head(text, bare, is_phrase):
    found = read_label(text, load_wordnet())
    assert (found.bare, found.is_phrase) == (bare, is_phrase)


def test_reserved_words_and_wordnets_own_spellings_keep_their_literal_label():
    wordnet = load_wordnet()
    words = random.Random(0).sample(wordnet.noun_spellings(), 1500)
    for text in [*words, "background", "void", "earth, ground", "horses?", "tiger%1:05:00::"]:
        literal = parse_label(text, wordnet)
        assert literal.kind is Kind.OUTSIDE or read_label(text, wordnet).label == literal


def test_any_text_resolves():
    words = "a the of no sign is and on man cars dog 70 2 tiger_2 left red riding parked side trafficlight"
    pieces = [*words.split(), "background", "unknown", "'s", ".n.", "::", *"'\"()[],,.?-_&#İß²猫é%x\n\0 "]
    chance = random.Random(0)
    texts = [
        "x" + (piece * MAX_LABEL_LENGTH)[: MAX_LABEL_LENGTH - 2] + "1" for piece in [*pieces, "a 1,", "1 "]
    ]
    for length in [*range(1, 7)] * 700 + [900] * 20:
        texts.append(
            chance.choice(["", " ", " ", "_"]).join(chance.choices(pieces, k=length))[:MAX_LABEL_LENGTH]
        )
    for text in texts:
        if text.strip("_ \n") and not re.search(r"\([\s_]*\d+[\s_]*\)|\.n\.\d", text):
            found = locsem.resolve(text)
            assert (found.concept is None) == (found.sense_rule is None)


def test_the_docstrings_example():
    failed, tried = doctest.testmod(_reading, extraglobs={"locsem": locsem})
    assert (failed, tried) == (0, 5)


def test_another_wordnet_reads_phrases_too():
    found = locsem.resolve("two tigers lying in the grass", wordnet=nltk_wordnet("wordnet31"))
    assert (found.concept, found.words) == ("tiger.n.02", "tigers")


def test_lookup_shows_the_words_the_concept_and_the_rule(cli):
    lines = cli("lookup", "a tiger lying in the grass").stdout.splitlines()
    assert lines[0] == 'read as "tiger" (cut): tiger.n.02 (preset sense)'
    assert lines[1:] == cli("lookup", "tiger").stdout.splitlines()[1:]
    senses = json.loads(cli("lookup", "a tiger lying in the grass", "--json").stdout)
    assert [(sense["concept"], sense["words"], sense["rule"], sense["chosen"]) for sense in senses] == [
        ("tiger.n.01", "tiger", "cut", False),
        ("tiger.n.02", "tiger", "cut", True),
    ]
    assert list(json.loads(cli("lookup", "tiger", "--json").stdout)[0]) == [
        "label", "concept", "offset", "synonyms", "gloss", "ancestors",
    ]  # fmt: skip


@pytest.mark.parametrize("text", ["non-road", "non building", "nonroad"])
def test_a_negated_noun_is_not_that_noun(text):
    assert locsem.resolve(text).concept is None
