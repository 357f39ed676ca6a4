"""What a block's predicted regions say beyond their heaviest word: weights and confidence."""

import numpy as np

from locsem.lexicon import Ragged
from locsem.records._arrays import Floats, expand
from locsem.records._dataset import Side
from locsem.records._vocabulary import ABSTAINED, Vocabulary, WordWeights

_NO_WORDS = WordWeights((), ())


def weighted_words(side: Side, vocabulary: Vocabulary) -> tuple[Ragged, Floats]:
    """Each region's words, and their shares."""
    lengths: list[int] = []
    words, shares = [np.zeros(0, np.int32)], [np.zeros(0)]
    columns = {}
    for legend, ids in zip(side.legends, side.ids, strict=True):
        if legend.weights is None:
            weighted = [
                vocabulary.word_weights[legend.table].get(key, _NO_WORDS) for key in legend.keys_of(ids)
            ]
            lengths += (len(weights_of_id.words) for weights_of_id in weighted)
            words.append(
                np.array([word for weights_of_id in weighted for word in weights_of_id.words], np.int32)
            )
            shares.append(np.array([share for weights_of_id in weighted for share in weights_of_id.shares]))
            continue
        if legend.table not in columns:
            numbers = vocabulary.word_numbers[legend.table]
            columns[legend.table] = np.array(
                [numbers.get(column, ABSTAINED) for column in range(legend.weights.shape[1])], np.int32
            )
        scaled = _scaled(legend.weights)
        rows, used = np.nonzero(scaled)
        lengths += np.count_nonzero(scaled, axis=1).tolist()
        words.append(columns[legend.table][used])
        shares.append(scaled[rows, used])
    by_id = Ragged.from_lengths(lengths, np.concatenate(words))
    places = expand(by_id, side.place)[1]
    return Ragged.from_lengths(np.diff(by_id.starts)[side.place], by_id.values[places]), np.concatenate(
        shares
    )[places]


def confidences(side: Side, vocabulary: Vocabulary) -> Floats:
    """Each region's confidence, else the share of its heaviest word; NaN if it has neither."""
    found: list[float | None] = []
    for legend, ids in zip(side.legends, side.ids, strict=True):
        given = legend.confidence or (None,) * len(ids)
        if None not in given:
            found += given
            continue
        if legend.weights is not None:
            shares = _scaled(legend.weights).max(axis=1).tolist()
        else:
            weighted = (
                vocabulary.word_weights[legend.table].get(key, _NO_WORDS) for key in legend.keys_of(ids)
            )
            shares = [
                max(weights_of_id.shares) if weights_of_id.is_weighted else None for weights_of_id in weighted
            ]
        found += (share if value is None else value for value, share in zip(given, shares, strict=True))
    return np.where(side.number == ABSTAINED, np.nan, np.array(found, np.float64)[side.place])


def _scaled(weights: np.ndarray) -> Floats:
    tiny = np.finfo(np.float64).smallest_subnormal
    scaled = weights.astype(np.float64)
    scaled /= np.maximum(scaled.max(axis=1, keepdims=True), tiny)
    scaled /= np.maximum(scaled.sum(axis=1, keepdims=True), tiny)
    return scaled
