"""Each scoring kernel against a reference in the same run. The floors leave room for noise."""

import numpy as np
import pytest
from scipy import ndimage, sparse
from workloads import blobs

from locsem import Classes, Evaluator
from locsem._ext import weighting
from locsem.lexicon._wordnet import Ragged, load_wordnet
from locsem.records._overlap import count_pieces

IDS = 150


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(0)
    truths = [blobs(rng, (512, 683), rng.choice(IDS, 12), cell=128) for _ in range(6)]
    return [(truth, np.roll(truth, (5, 7), (0, 1))) for truth in truths]


@pytest.mark.parametrize(("dtype", "floor"), [("uint8", 4), ("uint16", 3), ("int64", 1.5)])
def test_counting(pairs, race, dtype, floor):
    classes = Classes.load("ade150-train")
    maps = [(truth.astype(dtype), prediction.astype(dtype)) for truth, prediction in pairs]

    def ours():
        evaluator = Evaluator(classes)
        for number, pair in enumerate(maps):
            evaluator.add(number, *pair)
        return evaluator

    def bincount():
        codes = (truth.astype(np.uint16) * IDS + prediction.astype(np.uint16) for truth, prediction in maps)
        return sum(np.bincount(code.ravel(), minlength=IDS * IDS) for code in codes).reshape(IDS, IDS)

    assert np.array_equal(ours().result().confusion_matrix().values[:, :-1], bincount())
    assert race(ours, {"bincount": bincount}, rounds=25)["bincount"] >= floor


def test_components(pairs, race):
    truth, prediction = (array.astype(np.uint8) for array in pairs[0])

    def scipy():
        return [
            sum(ndimage.label(ids == key, np.ones((3, 3)))[1] for key in np.unique(ids))
            for ids in (truth, prediction)
        ]

    assert list(map(len, count_pieces(truth, prediction)[:2])) == scipy()
    assert race(lambda: count_pieces(truth, prediction), {"SciPy": scipy})["SciPy"] >= 4


def test_ancestors(race):
    wordnet = load_wordnet()
    concepts = np.arange(0, len(wordnet), 40)
    parents = [wordnet.parents(concept) for concept in range(len(wordnet))]

    def python():
        sizes = []
        for concept in concepts.tolist():
            found, queue = {concept}, [concept]
            for current in queue:
                queue += [parent for parent in parents[current] if parent not in found]
                found.update(parents[current])
            sizes.append(len(found))
        return sizes

    assert np.diff(wordnet.ancestors(concepts, "is-a")[0].starts).tolist() == python()
    assert race(lambda: wordnet.ancestors(concepts, "is-a"), {"Python": python})["Python"] >= 5


def test_best_words(race):
    rng = np.random.default_rng(0)
    regions, labels, words = 20_000, 1200, 21_000
    stakes = Ragged.from_lengths([4] * regions, rng.integers(0, labels, 4 * regions))
    links = Ragged.from_lengths([12] * labels, rng.integers(0, words, 12 * labels))
    amounts, scores = rng.random(4 * regions), rng.random(12 * labels)
    by_region = sparse.csr_array((amounts, stakes.values, stakes.starts), (regions, labels))
    by_label = sparse.csr_array((scores, links.values, links.starts), (labels, words))

    def ours():
        return weighting.best_scores(*stakes, amounts, *links, scores, words)

    def scipy():
        product = by_region @ by_label
        return np.maximum.reduceat(product.data, product.indptr[:-1])

    assert ours() == pytest.approx(scipy())
    assert race(ours, {"SciPy": scipy})["SciPy"] >= 1
