import numpy as np
import pytest
from labelers.toys import WORDS, accuracy, draw_bags
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from locsem import InputError
from locsem.labelers import SPWDD, Correspondence, Dependent, Joint, PerWord, Prior
from locsem.labelers.methods._corpus import Corpus, index_words, standardised
from locsem.labelers.methods._detectors import detect, sample_bags, stack_detectors
from locsem.labelers.methods._per_word import _learn_detector
from locsem.mil import ASVM, DiverseDensity, MiSVM, WitnessSVM

LEARNERS = [
    Dependent(),
    Correspondence(),
    *(PerWord(name, max_bags=30) for name in ("asvm", "misvm", "emdd")),
    PerWord(WitnessSVM(), max_bags=30),
    PerWord(DiverseDensity(n_starts=3), max_bags=30),
    SPWDD(),
    Joint(hidden=32),
]
BAGS, KEYWORDS, _ = draw_bags(80, 0)
NEW_BAGS, _, NEW_TRUTH = draw_bags(40, 1)


@pytest.fixture(scope="module", params=LEARNERS, ids=repr)
def fitted(request):
    return clone(request.param).set_params(n_jobs=1).fit(BAGS, KEYWORDS)


def test_regions_of_new_bags_get_their_words(fitted):
    assert fitted.vocabulary_ == WORDS
    assert accuracy(fitted, NEW_BAGS, NEW_TRUTH) >= 0.9


def test_weights_sum_to_one_and_rank_the_words(fitted):
    for weights, ranking in zip(fitted.predict_proba(NEW_BAGS), fitted.annotate(NEW_BAGS), strict=True):
        np.testing.assert_allclose(weights.sum(axis=1), 1)
        assert list(ranking.values()) == sorted(ranking.values(), reverse=True)
        assert ranking["sky"] == pytest.approx(weights[:, WORDS.index("sky")].mean())


def test_threads_change_nothing(fitted):
    again = clone(fitted).set_params(n_jobs=3).fit(BAGS, KEYWORDS)
    for name, array in fitted.state_.items():
        np.testing.assert_array_equal(again.state_[name], array)


@pytest.mark.parametrize("labeler", [Prior(), *LEARNERS], ids=repr)
@pytest.mark.parametrize(
    ("bags", "words"),
    [
        ([[[1.0, 2.0]]], [{"a"}]),
        ([np.ones((2, 3))] * 4, [{"a"}, {"a", "b"}, {"a"}, {"a", "b"}]),
        ([[[0]], [[1], [2]], [[3]], [[1e90]]], [{"a", "b", "c"}, set(), {"c"}, {"a"}]),
    ],
    ids=["one region", "constant features", "more words than regions"],
)
def test_degenerate_bags_still_give_weights(labeler, bags, words):
    weights = np.concatenate(clone(labeler).fit(bags, words).predict_proba(bags))
    np.testing.assert_allclose(weights.sum(axis=1), 1)


def test_the_prior_gives_training_frequencies():
    prior = Prior().fit(BAGS[:3], [{"a", "b"}, ["b", "b"], ("b", "c")])
    np.testing.assert_allclose(prior.predict_proba(NEW_BAGS)[0][0], [0.2, 0.6, 0.2])


def test_variants_share_one_fit():
    labeler = PerWord("misvm", max_bags=30).fit(BAGS, KEYWORDS)
    bag = np.random.default_rng(0).normal(0, 6, (300, 6))
    weights = {
        variant: labeler.set_params(variant=variant).predict_proba([bag])[0]
        for variant in ("hard", "soft", "hard-prior", "soft-prior")
    }
    counts = [sum(word in words for words in KEYWORDS) for word in WORDS]
    for variant in ("hard", "soft"):
        expected = weights[variant] * counts
        np.testing.assert_allclose(weights[f"{variant}-prior"] * expected.sum(axis=1)[:, None], expected)
    silent = ~weights["hard"].any(axis=1)
    assert 0 < silent.sum() < len(bag)
    assert [word is None for word in labeler.set_params(variant="hard").predict([bag])[0]] == silent.tolist()
    assert all(len(set(row[row > 0])) == 1 for row in weights["hard"][~silent])


@pytest.mark.parametrize("classifier", [ASVM(), MiSVM(kernel="linear", C=1), MiSVM()], ids=repr)
def test_a_stored_detector_scores_as_its_classifier(classifier):
    corpus = Corpus(*standardised(BAGS, np.zeros(6), np.full(6, 4.0)), index_words(KEYWORDS, len(BAGS))[1])
    sample = sample_bags(corpus, 0, 50, np.random.default_rng(0), top_up=True)
    assert sample.positive.sum() == 50
    assert not {bag.tobytes() for bag in sample.bags} & {bag.tobytes() for bag in sample.held_bags}
    state = stack_detectors([_learn_detector(classifier, sample)], corpus.x)
    expected = clone(classifier).fit(sample.bags, sample.positive).instance_scores([corpus.x])[0]
    np.testing.assert_allclose(detect(state, corpus.x)[:, 0], expected, atol=2e-3)


def test_joint_leaves_regions_of_no_word_unlabelled():
    bags, words, truth = draw_bags(120, 0, features=20)
    clutter = np.random.default_rng(5).normal(size=(len(bags), 2, 20)) + 4
    bags = [np.vstack(parts) for parts in zip(bags, clutter, strict=True)]
    predicted = Joint(abstain=True, hidden=32).fit(bags, words).predict(bags)
    assert np.mean([word is None for row in predicted for word in row[-2:]]) >= 0.9
    assert np.mean([row[:-2] == regions for row, regions in zip(predicted, truth, strict=True)]) >= 0.9


def test_fitting_leaves_the_bags_alone():
    bags = [bag.astype(np.float32) for bag in BAGS]
    Joint(smoothing=0.5, hidden=0).fit(bags, KEYWORDS)
    assert all((ours == theirs.astype(np.float32)).all() for ours, theirs in zip(bags, BAGS, strict=True))


@pytest.mark.parametrize(
    ("labeler", "bags", "words", "message"),
    [
        (Prior(), BAGS[:2], [{"a"}], "2 bags and 1 sets"),
        (Prior(), BAGS[:1], ["cow"], "bag 0 has the words 'cow'"),
        (Prior(), BAGS[:1], [set()], "no bag has a word"),
        (Prior(), [np.ones((2, 3)), np.ones((2, 4))], [{"a"}] * 2, "bag 1 has 4 features"),
        (Prior(), [np.ones((0, 3))], [{"a"}], "at least one region"),
        (Prior(), [[[0, 1], [2, np.nan]]], [{"a"}], "bag 0, region 1, feature 1 is nan"),
        (Dependent(factors=0), BAGS, KEYWORDS, "factors is 0"),
        (PerWord("svm"), BAGS, KEYWORDS, "classifier is 'svm'"),
        (PerWord(variant="firm"), BAGS, KEYWORDS, "variant is 'firm'"),
        (PerWord(ASVM(kernel="precomputed")), BAGS, KEYWORDS, "precomputed"),
        (Joint(abstain="no"), BAGS, KEYWORDS, "abstain is 'no'"),
    ],
)
def test_bad_input_is_named(labeler, bags, words, message):
    with pytest.raises(InputError, match=message):
        labeler.fit(bags, words)
    with pytest.raises(NotFittedError):
        labeler.predict(BAGS)
