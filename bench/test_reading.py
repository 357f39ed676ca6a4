"""How well and how fast labels are read. Accuracy is on the held-out half of each set."""

import random
import time

import pytest
from label_sets import SENSE_SETS, class_accuracy, class_table, rows, sense_accuracy

from locsem.lexicon._reading import read_labels
from locsem.lexicon._wordnet import load_wordnet


def test_the_right_sense(data, report):
    sets = {name: rows(data, name, held_out=True) for name in SENSE_SETS}
    sets["pooled"] = [pair for pairs in sets.values() for pair in pairs]
    for name, pairs in sets.items():
        report(f"{name} {sense_accuracy(pairs):.1%} of {len(pairs)}")
    assert sense_accuracy(sets["pooled"]) >= 0.83


@pytest.mark.parametrize(
    ("name", "preset", "least_right", "most_wrong"),
    [("refcocog", "coco-things80", 0.74, 0.05), ("labelme", None, 0.70, 0.08)],
)
def test_the_right_class(data, report, name, preset, least_right, most_wrong):
    pairs = rows(data, name, held_out=True)
    right, wrong = class_accuracy(pairs, class_table(data, name, preset))
    report(f"right {right:.1%}, wrong {wrong:.1%} of {len(pairs)}")
    assert right >= least_right
    assert wrong <= most_wrong


def test_time_grows_in_step_with_the_phrases(data, report):
    """Each phrase is the start of one real description and the end of another."""
    real = [text.split() for text, _ in rows(data, "refcocog", held_out=None)]
    chance, distinct = random.Random(0), {}
    while len(distinct) < 110_000:
        first, second = chance.sample(real, 2)
        distinct[" ".join(first[: chance.randint(1, 5)] + second[chance.randrange(len(second)) :])] = None
    phrases, wordnet = list(distinct), load_wordnet()

    def seconds(texts):
        start = time.process_time()
        read_labels(texts, wordnet)
        return time.process_time() - start

    few, many = seconds(phrases[:10_000]), seconds(phrases[10_000:])
    report(f"10,000 phrases {few:.2f} s; 100,000 more {many:.2f} s")
    assert many < 4
    assert many < 12 * few
