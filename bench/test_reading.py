"""How well and how fast labels are read. Accuracy is on the held-out half of each set."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from label_sets import SENSE_SETS, class_accuracy, class_table, rows, sense_accuracy
from phrase_cost import phrases, seconds_to_score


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


@pytest.mark.parametrize("tables", ["one table", "a table per image"])
def test_time_grows_in_step_with_the_phrases(data, report, tables):
    texts = phrases(data, 100_000)
    # A process for each, so that neither finds a phrase already read.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        (few, _), (many, listed) = pool.map(seconds_to_score, [texts[:10_000], texts], [tables] * 2)
    report(
        f"10,000 phrases {few:.2f} s; 100,000 {many:.2f} s ({many / few:.1f}x), or {listed:.2f} s with tables"
    )
    assert many < 10
    assert many < 12 * few
