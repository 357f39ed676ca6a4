"""Bad input is refused with the image, the value and the fix, and changes nothing."""

import re

import numpy as np
import pytest
from PIL import Image

from locsem import PAPER, Classes, Evaluator, InputError, Segmentation

WORDS = ["sky", "grass", "tiger (2)"]
IDS = np.array([[0, 0, 1, 1], [2, 2, 1, 1]])


def saying(*parts):
    return pytest.raises(InputError, match="(?s)" + ".*".join(map(re.escape, parts)))


def labelled(label):
    return Segmentation(IDS, ["sky", label, "tree"])


@pytest.fixture
def evaluator():
    """It has one image, and must have the same figures after the test."""
    evaluator = Evaluator(WORDS)
    evaluator.add("first", IDS, IDS[::-1])
    before = evaluator.result().to_dict()
    yield evaluator
    assert evaluator.image_ids == ["first"]
    assert evaluator.result().to_dict() == before


BAD_MAPS = [
    (IDS * 0.5, "the value 0.5", "argmax"),
    (np.full(IDS.shape, np.nan), "the value nan", "argmax"),
    (np.full(IDS.shape, 2.0**24, np.float32), "16777216", "give integers"),
    (IDS.astype(str), "<U", "integer"),
    ([[0, 1], [0]], "not a rectangular array", "rows of one length"),
    (None, "None", "give an array"),
    ("map.png", "'map.png'", "score_folders"),
    (3, "shape ()", "(height, width)"),
    (IDS[None, None], "(1, 1, 2, 4)", "add_batch"),
    (IDS[:0], "(0, 4)", "leave the image out"),
    (IDS.T, "(4, 2)", "at the truth's size"),
    (np.ma.masked_equal(IDS, 1), "masked", "filled(255)"),
    (Image.new("RGB", (4, 2), "red"), "RGB", "one channel"),
    (IDS * 7, "ids 7, 14 with no label", "ignore them"),
    (IDS + 1, "id 3 with no label", "shifted by one"),
    (Segmentation(IDS, {0: "sky"}), "ids 1, 2", "add them to the table"),
    (Segmentation(IDS, "ade150"), "'ade150'", "Classes.load"),
    (Segmentation(IDS, {"sky": 0}), "'sky'", "are ids"),
    (Segmentation(IDS, {0: "sky", "0": "sea"}), "as a number and as text", "each id once"),
    (labelled("Tiger (7)"), "id 1: the sense 'Tiger (7)'", "locsem lookup tiger"),
    (labelled("n00000001"), "'n00000001'", "locsem lookup"),
    (labelled(""), "id 1: a label is empty", '"unknown"'),
    (labelled(None), "id 1: the label None", "write a word"),
    (labelled("x" * 2001), "2001 characters", "the limit is 2000"),
    (labelled({"sky": -1}), "-1", "not logits"),
    (labelled({"sky": np.nan}), "nan", "finite"),
    (Segmentation(IDS, np.eye(3)), "needs words=", "not text"),
    (Segmentation(IDS, words=WORDS), "no array of weights", "a row for each id"),
    (Segmentation(IDS, np.eye(3), words=WORDS[:2]), "(3, 3)", "a column for each word"),
    (Segmentation(IDS + 1, np.eye(3), words=WORDS), "id 3", "give each id a row"),
    (Segmentation(IDS, np.eye(3) - 2, words=WORDS), "-1.0", "not logits"),
    (Segmentation(IDS, np.eye(3), words=["sky", 4, "sea"]), "label 4", "write a word"),
    (Segmentation(IDS, confidence={1: np.inf}), "id 1 that is inf", "finite"),
    (Segmentation(IDS, categories={0: 0, 1: 1}), "id 2 with no category", "add it to categories"),
    (Segmentation(IDS, categories=[0, 1, 9]), "id 9 with no label", "add it to the table"),
    (Segmentation(IDS, categories=[0, 1, "tiger"]), "for id 2: the id 'tiger'", "give the id"),
]


@pytest.mark.parametrize(("bad", "value", "fix"), BAD_MAPS, ids=[case[1] for case in BAD_MAPS])
def test_bad_maps(evaluator, bad, value, fix):
    with saying("image 'bad': ", "the truth", value, fix):
        evaluator.add("bad", bad, IDS)
    with saying("image 'bad': ", "the prediction", value, fix):
        evaluator.add("bad", IDS, bad)
    with saying("image 'bad': ", "the prediction", value, fix):
        evaluator.add_batch(["good", "bad"], [IDS, IDS], [IDS, bad])


@pytest.mark.parametrize("truth", [labelled({"sky": 1}), Segmentation(IDS, np.eye(3), words=WORDS)])
def test_truth_has_no_weights(evaluator, truth):
    with saying("image 7: the truth has weights", "as a list"):
        evaluator.add(7, truth, IDS)


@pytest.mark.parametrize(
    ("truth", "prediction", "difference"),
    [
        (IDS, IDS, "another overlap table"),
        (labelled("sea"), IDS[::-1], "other truth labels"),
        (IDS, Segmentation(IDS[::-1], WORDS[::-1]), "other predicted labels"),
        (Segmentation(IDS, ignore=[1]), IDS[::-1], "ignored ids"),
        (Segmentation(IDS, crowd=[1]), IDS[::-1], "crowd"),
        (IDS, Segmentation(IDS[::-1], confidence={1: 0.5}), "confidences"),
    ],
)
def test_an_image_id_used_for_another_image(evaluator, truth, prediction, difference):
    with saying("image 'first' came before", difference, "its own id"):
        evaluator.add("first", truth, prediction)
    with saying("image 'new' came before", difference, "its own id"):
        evaluator.add_batch(["new", "new"], [IDS, truth], [IDS[::-1], prediction])


def test_a_true_repeat_counts_once(evaluator):
    evaluator.add("first", IDS.astype(">u2"), Segmentation(IDS[::-1].tolist(), WORDS))


def test_a_repeat_with_other_weights():
    evaluator = Evaluator(WORDS)
    evaluator.add("a", IDS, Segmentation(IDS, np.eye(3), words=WORDS))
    with saying("image 'a'", "other predicted weights"):
        evaluator.add("a", IDS, Segmentation(IDS, np.eye(3) + 0.1, words=WORDS))


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        (("ab", [IDS, IDS], [IDS, IDS]), ("'ab'", "give a list")),
        (({"a", "b"}, [IDS, IDS], [IDS, IDS]), ("image_ids", "the order matters")),
        (([1.5], [IDS], [IDS]), ("1.5", "neither text nor a whole number")),
        ((["a", "b"], IDS, IDS), ("(2, 4)", "use add")),
        ((["a", "b"], [IDS, IDS], [IDS]), ("2 image ids", "1 maps")),
        ((["a"], Segmentation(IDS), [IDS]), ("one Segmentation", "give a list")),
    ],
)
def test_bad_batches(evaluator, arguments, parts):
    with saying(*parts):
        evaluator.add_batch(*arguments)


def test_bad_jobs_whatever_the_size(evaluator):
    with saying("jobs is 0", "from 1"):
        evaluator.add_batch(["a"], [IDS], [IDS], jobs=0)


@pytest.mark.parametrize(
    "flags",
    [[True, False, True], np.array([False, True]), [1, 0, 1], {0: 1, 1: 0}, {5: False}, False],
    ids=str,
)
def test_flags_are_not_taken_for_ids(flags):
    with saying("things is", "give the ids"):
        Classes(WORDS, things=flags)
    with saying("crowd is", "give the ids"):
        Segmentation(IDS, crowd=flags)


@pytest.mark.parametrize(
    ("make", "parts"),
    [
        (lambda: Segmentation(IDS, ignore=np.array([False, True])), ("ignore is", "give the ids")),
        (lambda: Segmentation(IDS, ignore="sky"), ("'sky'", "ignore takes the ids")),
        (lambda: Segmentation(IDS, np.eye(3), words=set(WORDS)), ("words is", "the order matters")),
        (lambda: Segmentation(IDS, np.eye(3), words=Classes(WORDS)), ("words is <Classes", "give a list")),
        (lambda: Segmentation(IDS, confidence=0.5), ("confidence is 0.5", "a mapping from ids")),
        (lambda: Evaluator(21), ("classes: the table is 21", "give a mapping")),
        (lambda: Evaluator(WORDS, PAPER), ("predicted_classes", "**locsem.PAPER")),
        (lambda: Evaluator([{"sky": 1}]), ("weights over words (id 0)", "as a list")),
        (lambda: Evaluator().add("a", IDS, IDS), ("image 'a': the truth has no table", "give the Evaluator")),
        (lambda: Evaluator(WORDS).result(), ("no images", "add some")),
    ],
)
def test_bad_arguments(make, parts):
    with saying(*parts):
        make()


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        ({"region": "ids"}, ("no option 'region'", "regions")),
        ({"relations": "part-of"}, ("'part-of'", "is-a or all")),
        ({"min_area": 5}, ("min_area is 5", "0.01")),
        ({"min_area": np.nan}, ("min_area is nan", "from 0 to 1")),
        ({"max_regions": 0}, ("max_regions is 0", "from 1")),
        ({"max_regions": True}, ("max_regions is True", "a whole number")),
        ({"strict": "no"}, ("strict is 'no'", "True or False")),
        ({"strict": True}, ("'grass' in the truth", "write grass.n.01")),
        ({"unseen": ["zebra"]}, ("no class 'zebra'", "a name or an id")),
        ({"unseen": [True, False, False]}, ("True", "its name or its id")),
        ({"class_map": "sky"}, ("class_map is 'sky'", "a mapping")),
        ({"class_map": {"sky": "zebra"}}, ("no class 'zebra'", "a name or an id")),
        ({"similarity": np.eye(2)}, ("2 rows", "3 classes", "in the order of their ids")),
        ({"similarity": np.eye(3) * 2}, ("2.0", "from 0 to 1")),
        ({"similarity": np.ones(3)}, ("(3,)", "square")),
    ],
    ids=str,
)
def test_bad_options_stop_a_run_at_its_start(evaluator, options, parts):
    with saying(*parts):
        Evaluator(WORDS, **options)
    with saying(*parts):
        evaluator.result(**options)


@pytest.mark.parametrize(
    ("ask", "parts"),
    [
        (lambda e: e.result(regions="components"), ("needs the pixels", "score the maps again")),
        (lambda e: e.result(class_map={"zebra": "sky"}), ("no word 'zebra'", "a word or its id")),
        (lambda e: e.result(class_map={"sky": 1, 0: 2}), ("'sky' has two classes", "give it one")),
        (lambda e: e.result().subset("zebra"), ("'zebra'", "per_concept")),
        (lambda e: e.result().subset("animal"), ("'animal'", "descendants=True")),
        (lambda e: e.result().subset([]), ("no concept", "per_concept")),
        (lambda e: e.result().region_scores("second"), ("'second'", "per_image")),
        (lambda e: e.result().word_scores("miou"), ("'miou'", "frequency or range")),
        (lambda e: e.result().curve(), ("no predicted region has a confidence", "confidence=")),
        (lambda e: e.result().curve(20), ("thresholds is 20", "give a list")),
    ],
)
def test_bad_questions(evaluator, ask, parts):
    with saying(*parts):
        ask(evaluator)


def test_strict_names_the_image_of_a_table():
    evaluator = Evaluator(strict=True)
    with saying("image 'a'", "'liver lesion' in the truth: phrase read", "a kind of 'lesion'"):
        evaluator.add("a", Segmentation([[0]], ["liver lesion"]), Segmentation([[0]], ["sky"]))
    assert len(evaluator) == 0
    with saying("'NCR' in the prediction", "a WordNet noun"):
        Evaluator(["sky"], ["NCR"], strict=True)
