"""Records' extras are saved, merged and compared without regard to what they are."""

import pickle

import numpy as np
import pytest

from locsem import Evaluator, InputError


def with_extras(**by_image):
    evaluator = Evaluator(["sky", "cow"])
    record = evaluator.make_record("any", [[0, 1]], [[0, 0]])
    evaluator.store((key, record._replace(extras=extras)) for key, extras in by_image.items())
    return evaluator


def listed(evaluator):
    return {
        key: {name: (array.dtype, array.shape, array.tobytes()) for name, array in record.extras.items()}
        for key, record in evaluator.records().items()
    }


def test_they_come_back_whole_from_a_file_a_pickle_and_a_merge(tmp_path):
    images = {
        "a": {"boxes": np.array([[0.5, np.nan]]), "depth": np.arange(3, dtype=np.uint16)},
        "b": {},
        "c": {"boxes": np.zeros((0, 2))},
        "d": {"boxes": np.ones((2, 2))},
    }
    whole = with_extras(**images)
    whole.save(tmp_path / "run")
    merged = with_extras(a=images["a"])
    merged.merge(loaded := Evaluator.load(tmp_path / "run"))
    assert listed(loaded) == listed(merged) == listed(pickle.loads(pickle.dumps(whole))) == listed(whole)


def test_an_image_may_not_come_again_with_others():
    with pytest.raises(InputError, match="came before with other true boxes"):
        with_extras(a={"true_boxes": np.ones(2)}).merge(with_extras(a={"true_boxes": np.zeros(2)}))
