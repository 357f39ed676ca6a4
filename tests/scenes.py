"""Small seeded images, for the tests of clusters and training frameworks."""

import numpy as np

from locsem import Evaluator

CLASSES = ["sky", "tiger", "grass", "dog"]
WORDS = ["sky", "cat", "grass", "animal", "tree"]


def scene(number, words=WORDS):
    """The truth and a prediction. The size is the same for all, and some truth is void."""
    random = np.random.default_rng(number)
    truth = random.choice([0, 1, 2, 3, 255], (3, 4)).repeat(4, 0).repeat(4, 1)
    guess = random.integers(len(words), size=(6, 8)).repeat(2, 0).repeat(2, 1)
    return truth, np.where((np.roll(truth, 1, 1) < 4) & (guess % 2 == 0), np.roll(truth, 1, 1), guess)


def logits(prediction, words=WORDS):
    noise = np.random.default_rng(0).random((len(words), *prediction.shape), np.float32)
    return noise + 2 * (np.arange(len(words))[:, None, None] == prediction).astype(np.float32) - 1


def evaluator_of(numbers, name=int, words=WORDS, **options):
    evaluator = Evaluator(CLASSES, words, **options)
    for number in numbers:
        evaluator.add(name(number), *scene(number, words))
    return evaluator


def figures_of(evaluator):
    result = evaluator.result()
    return {
        "frequency": result.frequency.score,
        "frequency_relative": result.frequency.relative,
        "range_share": result.range.share,
        "range": result.range.score,
        "range_relative": result.range.relative,
        "coverage": result.coverage,
        "miou": result.miou.score,
        "dice": result.dice.score,
        "dice_per_image": result.dice.per_image,
        "best_named_miou": result.masks_and_names.score,
        "open_miou": result.open_miou.score,
        "pixel_accuracy": result.miou.pixel_accuracy,
        "mean_accuracy": result.miou.mean_accuracy,
    }
