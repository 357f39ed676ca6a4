"""For each class and each confusion, the images that have the most of it."""

from collections.abc import Sequence

import numpy as np

from locsem.analysis import Result
from locsem.records import Floats, Ints, group_pairs, totals

_IMAGES_EACH = 4

Examples = list[list[int]]  # an image's position, and its pixels of what is asked about


def examples(result: Result, confused: Sequence[tuple[int, int]]) -> tuple[list[Examples], list[Examples]]:
    """For each truth class, and for each of these pairs of a class and a word."""
    classes, words = result.evaluation.class_map.classes, len(result.dataset.vocabulary.words)
    keys = np.array([truth * words + word for truth, word in confused], np.int64)
    order = np.argsort(keys)
    # One list of topics: the classes, no class, and then the pairs.
    first_pair = len(classes) + 1
    parts = []
    for block in result.dataset.blocks():
        truth = classes.of_entry[block.truth.number[block.cell_truth]]
        pair = truth * words + block.prediction.number[block.cell_prediction]
        asked = np.flatnonzero(np.isin(pair, keys))
        topics = np.concatenate([truth, first_pair + order[np.searchsorted(keys[order], pair[asked])]])
        cells = np.concatenate([np.arange(len(truth)), asked])
        topics, images, groups = group_pairs(topics, block.truth.image[block.cell_truth[cells]])
        parts.append(
            _largest(topics, block.first + images, totals(groups, block.cell_pixels[cells], len(topics)))
        )
    found: list[Examples] = [[] for _ in range(first_pair + len(keys))]
    for topic, image, pixels in zip(*_largest(*map(np.concatenate, zip(*parts, strict=True))), strict=True):
        found[topic].append([int(image), int(pixels)])
    return found[: len(classes)], found[first_pair:]


def _largest(topics: Ints, images: Ints, pixels: Floats) -> tuple[Ints, Ints, Floats]:
    order = np.lexsort((images, -pixels, topics))
    kept = order[np.arange(len(order)) - np.searchsorted(topics[order], topics[order]) < _IMAGES_EACH]
    return topics[kept], images[kept], pixels[kept]
