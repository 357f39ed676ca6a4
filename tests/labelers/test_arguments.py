import numpy as np
import pytest
from labelers.test_released import RELEASED

from locsem import InputError
from locsem.labelers import Model, PerWord, Prior, run_experiment, score_annotations, train
from locsem.mil import group_rows

LONG = "x" * 5000


@pytest.fixture
def calls(world, tmp_path):
    """Each public function with arguments that would do, and the names of its others."""
    model, work = Model.load(RELEASED / "joint.locsem"), "cache jobs progress"
    training = {"photos": world / "photos/train", "keywords": world / "keywords_train.tsv", "method": "prior"}
    words = {"keywords": {"a": ["cow"]}, "ranked": {"a": ["cow"]}, "vocabulary": ["cow"]}
    predicting = {"photos": world / "photos/test", "out": tmp_path / "out"}
    return [
        (train, training, f"features regions maps backbone fast classes min_count options seed {work}"),
        (model.predict, predicting, f"overlays only_keywords text_model fast maps backbone {work}"),
        (model.save, {"path": tmp_path / "model"}, ""),
        (Model.load, {"path": RELEASED / "joint.locsem"}, ""),
        (run_experiment, {"path": tmp_path / "a.toml"}, f"data split {work}"),
        (score_annotations, words, "words_per_image commonest"),
        (Prior().fit, {"bags": [[[1.0]]], "words": [["cow"]]}, ""),
        (group_rows, {"x": [[1.0], [2.0]], "bag_ids": [1, 2]}, "y"),
    ]


@pytest.mark.parametrize("wrong", [2.5, object(), np.ones((3, 3, 3))], ids=["number", "object", "array"])
def test_an_argument_of_the_wrong_type_is_named(calls, wrong):
    for function, good, others in calls:
        for name in (*good, *others.split()):
            if isinstance(wrong, np.ndarray) and name in ("bags", "words"):
                continue
            with pytest.raises(InputError, match=rf"\b{name}\b"):
                function(**good | {name: wrong})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1], [2, 3]], [1, 2]), "x is not a matrix"),
        (([[1], [2]], [[1], [2, 3]]), "bag_ids is not a list"),
        (([[1], [2]], [{}, {}]), "bag_ids holds {}"),
        (([[1], [2]], [1, 2], [{1}, {2}]), "y holds"),
    ],
)
def test_rows_that_cannot_be_grouped_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        group_rows(*arguments)


@pytest.mark.parametrize("given", [["C"], {"depth": 3}])
def test_a_classifiers_parameters_are_checked(given):
    with pytest.raises(InputError, match="classifier_params"):
        PerWord(classifier_params=given).fit([[[1.0]], [[2.0]]], [["cow"], ["sky"]])


def test_a_very_long_file_name_is_bad_input(calls):
    for function, good, others in calls[:5]:
        for name in {*good, *others.split()} & {"photos", "keywords", "out", "path", "maps", "cache"}:
            with pytest.raises(InputError):
                function(**good | {name: LONG})
