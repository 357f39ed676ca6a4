"""One word's detector as plain arrays, whatever learned it, and the bags that it learns from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import generator
from locsem.labelers.methods._corpus import Corpus, Singles
from locsem.mil import Flags, Floats
from locsem.vision import Arrays

_HELD_OUT = 0.1
_LEAST_SLOPE = 1.0  # in logits for each standard deviation of the held-out scores


class Sample(NamedTuple):
    """Bags for one word. The held-out ones only set thresholds and sigmoids."""

    bags: list[Singles]
    positive: Flags
    rows: NDArray[np.intp]  # where the bags' regions are in the corpus
    held_bags: list[Singles]
    held_positive: Flags
    seed: int


def learn_detectors(
    corpus: Corpus, runner: Runner, learn: Callable[[Sample], Arrays], bags: int, seed: int, *, top_up: bool
) -> Arrays:
    def sample(word: int) -> Sample:
        return sample_bags(corpus, word, bags, generator(seed, word), top_up=top_up)

    return stack_detectors(runner.each_word(corpus.words.shape[1], sample, learn), corpus.x)


def sample_bags(
    corpus: Corpus, word: int, count: int, random: np.random.Generator, *, top_up: bool
) -> Sample:
    """Up to `count` bags with the word and `count` without. Duplicates are made after holding out."""
    has_word = corpus.words[:, [word]].toarray().ravel()
    trained, held = [], []
    for members in (np.flatnonzero(has_word), np.flatnonzero(~has_word)):
        members = random.permutation(members)
        spare = min(max(round(_HELD_OUT * len(members)), 1), count) if len(members) > 2 else 0
        trained.append(members[spare:][:count])
        # A class too small to spare a bag is judged on what it was trained on.
        held.append(members[:spare] if spare else members)
    if top_up:
        trained[0] = np.resize(trained[0], count)
    chosen, judges = np.concatenate(trained), np.concatenate(held)
    rows = np.concatenate([np.arange(corpus.starts[bag], corpus.starts[bag + 1]) for bag in chosen])
    bags, held_bags = [corpus.bag(bag) for bag in chosen], [corpus.bag(bag) for bag in judges]
    return Sample(bags, has_word[chosen], rows, held_bags, has_word[judges], int(random.integers(2**31)))


def quadratic(target: Floats, scales: Floats, threshold: float) -> dict[str, NDArray[Any]]:
    """The detector `threshold - sum((scales * (x - target)) ** 2)`."""
    squares = scales**2
    return {
        "squares": -squares,
        "linear": 2 * squares * target,
        "offset": np.array(threshold - squares @ target**2),
    }


def blank(features: int) -> dict[str, NDArray[Any]]:
    """Scores zero everywhere: for a word in every bag, which leaves nothing to tell it from."""
    return quadratic(np.zeros(features), np.zeros(features), 0) | {"sigmoid": np.zeros(2)}


def fit_sigmoid(scores: Floats, positive: Flags) -> Floats:
    """The slope and offset of Platt's sigmoid, as a log likelihood ratio: both classes weigh the same."""
    sizes = np.where(positive, positive.sum(), (~positive).sum())
    own = (len(scores) / 2 + 1) / (len(scores) / 2 + 2)
    targets, unit = np.where(positive, own, 1 - own), float(scores.std()) or 1.0
    terms = np.column_stack([(scores - scores.mean()) / unit, np.ones(len(scores))])

    def loss(line: Floats) -> tuple[float, Floats]:
        logits = terms @ line
        losses = (1 - targets) * logits - log_expit(logits)
        return float(losses @ (1 / sizes)), ((expit(logits) - targets) / sizes) @ terms

    # A rare word has few bags to judge by. They must not flatten its sigmoid, or it would win everywhere.
    slope, offset = minimize(loss, [1.0, 0.0], jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)]).x
    return np.array([slope / unit, offset - slope * scores.mean() / unit])


def stack_detectors(detectors: list[Arrays], x: Singles) -> Arrays:
    """All words' detectors in one set of arrays. Gaussian SVMs share their support vectors."""
    state = {
        name: np.array([d[name] for d in detectors]) for name in ("squares", "linear", "offset", "sigmoid")
    }
    supports = [d.get("rows", np.empty(0, np.intp)) for d in detectors]
    rows, support = np.unique(np.concatenate(supports), return_inverse=True)
    return state | {
        "vectors": x[rows],
        "support": support,
        "support_starts": np.cumsum([0, *map(len, supports)]),
        "multipliers": np.concatenate([d.get("multipliers", np.empty(0)) for d in detectors]),
        "gammas": np.array([d.get("gamma", 0.0) for d in detectors]),
    }


def detect(state: Arrays, regions: Singles) -> Floats:
    """(regions, words) scores, above zero where a detector fires."""
    x = regions.astype(np.float64)
    scores: Floats = x**2 @ state["squares"].T + x @ state["linear"].T + state["offset"]
    vectors, starts = state["vectors"], state["support_starts"]
    if len(vectors):
        norms = np.einsum("ij,ij->i", vectors, vectors)[:, None] + np.einsum("ij,ij->i", regions, regions)
        distances = np.maximum(norms - 2 * (vectors @ regions.T), 0)
        for word, gamma in enumerate(state["gammas"].tolist()):
            own = slice(starts[word], starts[word + 1])
            scores[:, word] += state["multipliers"][own] @ np.exp(-gamma * distances[state["support"][own]])
    return scores


def log_ratios(state: Arrays, scores: Floats) -> Floats:
    return np.asarray(scores * state["sigmoid"][:, 0] + state["sigmoid"][:, 1])
