from pathlib import Path

import numpy as np
import pytest
from labelers.toys import draw_bags

from locsem import InputError
from locsem.labelers import Model, run_experiment, train
from locsem.labelers._runner import Checkpoints, Runner
from locsem.labelers.methods import _yang
from locsem.labelers.methods._yang import YangASVM, YangMiSVM, annotation_merit, balanced_bags
from locsem.mil import ASVM, BagScaler
from locsem.vision import Cache, Described

EXAMPLE = Path(__file__).parents[2] / "examples/yang.toml"


def test_negative_bags_are_sampled_to_the_number_of_positive_ones():
    has_word, usable = np.arange(20) < 5, np.arange(20) % 4 > 0
    chosen = balanced_bags(has_word, usable, np.random.default_rng(0))
    assert np.flatnonzero(chosen & has_word).tolist() == [1, 2, 3]
    assert (chosen.sum(), (chosen & ~usable).sum()) == (6, 0)
    assert balanced_bags(~has_word, usable, np.random.default_rng(0)).tolist() == usable.tolist()


def test_a_word_is_scored_as_by_an_asvm_on_features_between_0_and_1():
    bags = list(np.random.default_rng(0).normal(5, [1, 100], (12, 3, 2)))
    labeler = YangASVM(gamma=2, theta=0.5).fit(bags, [["cow"], ["sky"]] * 6)
    scaled = BagScaler().fit_transform(bags)
    expected = ASVM(gamma=2, theta=0.5).fit(scaled, [1, 0] * 6).decision_function(scaled)
    found = [ranking["cow"] for ranking in labeler.annotate(bags)]
    np.testing.assert_allclose(found, 1 / (1 + np.exp(-expected)), atol=0.01)


def test_the_merit_is_the_harmonic_mean_of_precision_and_recall_at_five_words():
    scores, has_word = np.tile(-np.arange(6), (2, 1)), np.eye(6, dtype=bool)[[0, 5]]
    # The first word has precision 1/2 and recall 1, and the last is never guessed.
    assert annotation_merit(scores, has_word, np.ones(6)) == pytest.approx((2 / (4 + 2), 0.5))


@pytest.mark.parametrize(("kind", "count"), [(YangASVM, 25), (YangMiSVM, 5)])
def test_the_search_judges_on_photos_that_it_did_not_fit_and_all_words_take_its_best(
    kind, count, monkeypatch
):
    bags, words, _ = draw_bags(18, 0)
    merits, calls, score = iter(np.arange(count) == count - 2), [], _yang._score_held_out
    monkeypatch.setattr(_yang, "annotation_merit", lambda *_: (0.5, float(next(merits))))
    monkeypatch.setattr(_yang, "_score_held_out", lambda *given: calls.append(given) or score(*given))
    labeler = kind(n_jobs=1).fit(bags, words)
    assert len(calls) == 5
    for candidates, held, task in calls:
        assert (len(candidates), len(held)) == (count, 2)
        assert not {bag.tobytes() for bag in held} & {bag.tobytes() for bag in task.bags}
    fixed = (YangASVM(gamma=4, theta=0.75) if kind is YangASVM else YangMiSVM(gamma=2)).fit(bags, words)
    assert labeler.annotate(bags) == fixed.annotate(bags)


def test_one_region_is_enough_for_a_word_to_lead():
    labeler = YangMiSVM(gamma=1).fit([[[4, 0]], [[0, 4]], [[-4, 0]]] * 3, [["cow"], ["sky"], ["sea"]] * 3)
    seen = Described(np.arange(1, 11)[None], np.array([[4, 0]] + [[-1.5, 1.5]] * 9), (1, 10))
    labelled = labeler.label(seen)
    assert next(iter(labelled.ranking)) == "cow"
    assert np.flatnonzero(labelled.word_of == 1).tolist() == [1]
    assert list(labeler.label(seen, np.array([2])).ranking) == ["sky"]


def test_words_in_every_photo_or_in_one_are_learned():
    labeler = YangMiSVM().fit(np.eye(3)[:, None], [["sky", word] for word in ("cow", "dog", "sea")])
    assert [set(list(ranking)[:2]) for ranking in labeler.annotate(np.eye(3)[:2, None])] == [
        {"sky", "cow"},
        {"sky", "dog"},
    ]


def test_a_resumed_fit_keeps_the_search_apart_from_the_words(tmp_path):
    bags, words, _ = draw_bags(12, 0)
    runner = Runner(1, checkpoints=Checkpoints(Cache.at(tmp_path), ["fit"]))
    first = YangMiSVM().fit_with(runner, bags, words).annotate(bags)
    assert not runner.checkpoints.resumed
    assert YangMiSVM().fit_with(runner, bags, words).annotate(bags) == first
    assert runner.checkpoints.resumed


@pytest.mark.parametrize("method", ["yang-asvm", "yang-misvm"])
def test_a_model_takes_his_features_and_predicts_the_same_after_loading(method, world, tmp_path):
    inputs = world / "photos/train", world / "keywords_train.tsv", method
    with pytest.raises(InputError, match="gamma"):
        train(*inputs, options={"gamma": -1})
    model = train(*inputs, options={"gamma": 1})
    model.save(tmp_path / "model")
    loaded, photo = Model.load(tmp_path / "model"), world / "photos/test/test00.png"
    ranked = loaded.predict(photo, tmp_path / "a")
    assert (loaded.features, ranked) == ("yang", model.predict(photo, tmp_path / "b"))
    assert set(list(ranked["test00"])[:2]) == {"cow", "grass"}


def test_the_example_runs(world, tmp_path):
    text = EXAMPLE.read_text().replace("seeds = 3", "seeds = 1").replace("image = 5", "image = 2")
    (tmp_path / "yang.toml").write_text(text)
    prior, *rows = run_experiment(tmp_path / "yang.toml", data=world).rows
    assert [row.name for row in rows] == ["spwdd", "yang-asvm", "yang-misvm"]
    assert all(row.precision.score > prior.precision.score for row in rows)
