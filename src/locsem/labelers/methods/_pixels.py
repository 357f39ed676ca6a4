"""A word for every pixel: a classifier of patches that is trained again on its own sure pixels."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize
from scipy.special import softmax

from locsem._arguments import check_count, check_number, require
from locsem._threads import map_in_threads
from locsem.labelers._runner import Runner
from locsem.labelers.methods._base import Labelled, SeededLabeler, generator, ranked
from locsem.labelers.methods._corpus import Corpus, Singles, standardised
from locsem.labelers.methods._evidence import Weighing, directions, share_out, smoothed
from locsem.vision import Arrays, Described, Edges, Planes, fitted, highest_plane, resize_planes

_WEIGHING = Weighing(
    parts=32,
    nearest_negatives=0.12,
    negative_weight=1,
    levelling=0.85,
    no_word=-0.1,
    temperature=0.02,
    smoothing=1,
)
_BALANCE = 0.6  # a word's pixels count by its area in all photos, to this negative power
_SAMPLES = 48  # patches for each keyword of a photo
_STEPS, _BLOCK_ROWS = 20, 4096

# In training. Features carry their surroundings, so a rare word spills over the common ones around it.
_COMMON_WORDS = 0.5
_TRAINING_CELLS, _TRAINING_PULL = (6,) * 4, 8
_SURE = 0.7

# In prediction. The penalty that keeps words on their own patches also flattens the scores.
_SHARPENING = 2
_CELLS, _PULL = (3, 6, 12) * 2, 12
_LIKENESS, _LIKENESS_OF_KEYWORDS = 3, 10
_TEXT_WEIGHT, _TEXT_OF_PHOTO = 60, 0.5
_BLUR = 2.5  # in pixels of the small photo; without it, borders between like colours are speckled
_MOST_ENLARGEMENT = 4  # past which borders are no longer interpolated


@dataclass(kw_only=True, eq=False, repr=False)
class Pixels(SeededLabeler):
    """A linear softmax over patches. It needs the photos, so it is used through `train`."""

    alpha: float = 3.0
    rounds: int = 3
    least_area: float = 0.3
    abstain: bool = False

    def check_options(self) -> None:
        super().check_options()
        check_number("alpha", self.alpha, 1e-6, 1e6)
        check_count("rounds", self.rounds, 0)
        check_number("least_area", self.least_area, 0, 1)
        require("abstain", self.abstain, isinstance(self.abstain, bool | np.bool_), "true or false")

    def _learn(self, corpus: Corpus, runner: Runner) -> Arrays:
        shares = share_out(corpus, _WEIGHING, self.random_state, runner)
        counts = corpus.words.sum(axis=0)
        keywords = np.split(corpus.words.indices, corpus.words.indptr[1:-1])
        # For each photo, (keywords + 1, patches). The last is for no word.
        flat = np.split(shares.data, shares.indptr[corpus.starts[1:-1]])
        first = [values.reshape(size, -1).T for values, size in zip(flat, corpus.sizes, strict=True)]

        def relabel(weights: Singles, photo: int) -> Planes:
            x, words, no_word = corpus.bag(photo), keywords[photo], first[photo][-1]
            scores = _scores(weights[words], x) + _COMMON_WORDS * np.log(
                counts[words, None], dtype=np.float32
            )
            edges = Edges(*corpus.layouts[photo], _TRAINING_CELLS)
            least = self.least_area / len(words)
            found = _follow_edges(_match_photo(scores, x, 7, least), edges, _TRAINING_PULL, least)
            return np.vstack([edges.shrink(found * (found > _SURE)) * (1 - no_word), no_word])

        def improve(state: Arrays, number: int) -> Arrays:
            weights, targets = state["weights"], first
            if number:
                tasks = map_in_threads(partial(relabel, weights), range(len(corpus)), runner.jobs)
                with closing(tasks) as results:
                    targets = list(results)
            samples = _draw(corpus, keywords, targets, len(weights), generator(self.random_state, number))
            # The first labels are the noisiest.
            loss = partial(_loss, corpus.x, *samples, self.alpha * (1 if number else 3), runner.jobs)
            found = minimize(loss, weights.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
            return {"weights": found.x.reshape(weights.shape).astype(np.float32)}

        shape = (len(counts) + self.abstain, corpus.x.shape[1] + 1)
        return runner.iterate(self.rounds + 1, lambda: {"weights": np.zeros(shape, np.float32)}, improve)

    def _weigh(self, x: Singles) -> NDArray[Any]:
        return np.asarray(
            softmax(_SHARPENING * _scores(self.state_["weights"][: len(self.vocabulary_)], x), axis=0).T
        )

    def label(
        self, seen: Described, only: NDArray[np.intp] | None = None, text: Planes | None = None
    ) -> Labelled:
        """`text` is a text-image model's likeness of each word to each part of the photo."""
        assert seen.photo is not None
        count, patches = len(self.vocabulary_), seen.regions.shape
        word_of = np.arange(count + 1, dtype=np.min_scalar_type(count))
        if only is not None and not len(only):
            return Labelled(np.zeros((1, 1), word_of.dtype), word_of, {})
        x = standardised([seen.features], self.state_["centre"], self.state_["spread"])[0]
        scores = _scores(self.state_["weights"], x)
        if text is not None:
            scores[:count] += _TEXT_WEIGHT * _text_scores(text, x, patches)
        rows = np.arange(len(scores)) if only is None else np.append(only, np.arange(count, len(scores)))
        scores, is_word = _SHARPENING * scores[rows], rows < count
        words = tuple(self.vocabulary_[row] for row in rows[is_word])
        ranking = ranked(softmax(scores[is_word].astype(np.float64), axis=0).T, words)
        if only is None:
            # The time is then that of the few words that a photo shows, not of the vocabulary.
            shown = np.unique(scores.argmax(axis=0))
            rows, scores, likeness, least = rows[shown], scores[shown], _LIKENESS, 0.0
        else:
            likeness, least = _LIKENESS_OF_KEYWORDS, self.least_area / len(rows)
        edges = Edges(seen.photo, patches, _CELLS)
        found = _follow_edges(_match_photo(scores, x, likeness, least), edges, _PULL, least)
        shape = fitted(seen.photo_shape, min(max(seen.photo_shape), _MOST_ENLARGEMENT * max(edges.shape)))
        ids = ((rows + 1) % (count + 1)).astype(word_of.dtype)
        planes = gaussian_filter(found.reshape(-1, *edges.shape), (0, _BLUR, _BLUR))
        return Labelled(ids[highest_plane(planes, shape)], word_of, ranking)


def _scores(weights: Singles, x: Singles) -> Planes:
    return np.asarray(weights[:, :-1] @ x.T + weights[:, -1:])


def _text_scores(text: Planes, x: Singles, patches: tuple[int, ...]) -> Planes:
    """A text-image model knows what a photo shows better than where, so patches that look alike share."""
    scores = smoothed(x, 1, resize_planes(text, patches).reshape(len(text), -1).T).T
    scores -= _TEXT_OF_PHOTO * scores.mean(axis=1, keepdims=True)
    return np.asarray(scores - scores.mean(axis=0))


def _held(scores: Planes, least: float) -> Planes:
    """Each word's scores, raised until it has about the share `least` of the photo."""
    if not least:
        return scores
    sample, raised = scores[:, :: -(-scores.shape[1] // 2048)], np.zeros((len(scores), 1), np.float32)
    for _ in range(8):
        areas = softmax(sample + raised, axis=0).mean(axis=1, keepdims=True)
        raised = np.maximum(0, raised + np.log(float(least) / (areas + 1e-12)))
    return scores + raised


def _match_photo(scores: Planes, x: Singles, weight: float, least: float) -> Planes:
    """Adds each patch's likeness to the words' surest patches in this photo, which share its surroundings."""
    units, scores = directions(x), _held(scores, least)
    matched = scores
    for _ in range(2):
        centres = softmax(matched, axis=0) ** 2 @ units
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
        matched = scores + weight * (centres @ units.T)
    return matched


def _follow_edges(scores: Planes, edges: Edges, pull: float, least: float) -> Planes:
    """From patches' scores to pixels' probabilities, by mean-field steps of a dense random field."""
    own = edges.enlarge(scores)
    found: Planes = softmax(own, axis=0)
    for _ in range(3):
        found = softmax(_held(own + pull * edges.spread(found), least), axis=0)
    return found


def _draw(
    corpus: Corpus,
    keywords: list[NDArray[Any]],
    targets: list[Planes],
    classes: int,
    random: np.random.Generator,
) -> tuple[NDArray[np.intp], NDArray[np.intp], Singles]:
    """Patches drawn in proportion to the targets, with the class and the weight of each."""
    rows, labels, areas = [], [], []
    for start, words, planes in zip(corpus.starts, keywords, targets, strict=False):
        for label, totals in zip([*words, corpus.words.shape[1]], planes.cumsum(axis=1), strict=True):
            if label < classes:
                steps = (np.arange(_SAMPLES, dtype=np.float32) + random.random(dtype=np.float32)) / _SAMPLES
                rows.append(start + np.searchsorted(totals, steps * totals[-1]))
                labels.append(label)
                areas.append(totals[-1] / len(totals))
    weights = np.array(areas) * np.maximum(np.bincount(labels, areas), 0.003)[labels] ** -_BALANCE
    # The total is the number of words, so one `alpha` suits any number of photos.
    weights *= classes / _SAMPLES / max(weights.sum(), 1e-12)
    return np.concatenate(rows), np.repeat(labels, _SAMPLES), np.repeat(weights, _SAMPLES).astype(np.float32)


def _loss(
    x: Singles,
    rows: NDArray[np.intp],
    labels: NDArray[np.intp],
    masses: Singles,
    alpha: float,
    jobs: int | None,
    flat: NDArray[Any],
) -> tuple[float, NDArray[np.float64]]:
    """The penalised cross-entropy and its gradient."""
    weights = flat.reshape(-1, x.shape[1] + 1).astype(np.float64)
    singles = weights.astype(np.float32)

    def of_block(first: int) -> tuple[float, Singles]:
        block = slice(first, first + _BLOCK_ROWS)
        inputs = x[rows[block]]
        errors, right = softmax(_scores(singles, inputs), axis=0), (labels[block], np.arange(len(inputs)))
        loss = -float(masses[block] @ np.log(errors[right] + 1e-20))
        errors[right] -= 1
        errors *= masses[block]
        return loss, np.column_stack([errors @ inputs, errors.sum(axis=1)])

    gradient = alpha * weights
    gradient[:, -1] = 0
    loss = float(np.vdot(gradient, weights)) / 2
    with closing(map_in_threads(of_block, range(0, len(rows), _BLOCK_ROWS), jobs)) as results:
        for block_loss, block_gradient in results:
            loss += block_loss
            gradient += block_gradient
    return loss, gradient.ravel()
