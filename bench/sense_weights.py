"""Fit the weights that choose a word's sense: LOCSEM_DATA=... python bench/sense_weights.py

A conditional logit, on the tuning half of the sets whose terms allow it.
"""

import os
from pathlib import Path

import numpy as np
from label_sets import FREE_SENSE_SETS, rows
from scipy.optimize import minimize
from scipy.special import logsumexp

from locsem.lexicon._labels import parse_label
from locsem.lexicon._senses import WEIGHTS, choose_sense, in_presets, signs
from locsem.lexicon._wordnet import load_wordnet

PENALTY = 0.25


def choices(data):
    """For each ambiguous word, the signs of its senses and the position of the right one."""
    wordnet = load_wordnet()
    pairs = {pair for name in FREE_SENSE_SETS for pair in rows(data, name, held_out=False)}
    for text, answer in sorted(pairs):
        label = parse_label(text, wordnet)
        names = [wordnet.name(concept) for concept in label.candidates]
        if len(names) > 1 and answer in names:
            table = [
                [row.get(sign, 0) for sign in WEIGHTS] for row in signs(label.word, label.candidates, wordnet)
            ]
            if in_presets(label.word) or choose_sense(label, wordnet)[1] == "preset sense":
                table = np.array(table) * [
                    sign != "in a preset" for sign in WEIGHTS
                ]  # it would give the answer away
            yield np.array(table, float), names.index(answer)


if __name__ == "__main__":
    examples = list(choices(Path(os.environ["LOCSEM_DATA"])))
    padded = np.zeros((len(examples), max(len(table) for table, _ in examples), len(WEIGHTS)))
    absent = np.full(padded.shape[:2], -np.inf)
    for number, (table, right) in enumerate(examples):
        padded[number, : len(table)], absent[number, : len(table)] = table - table[right], 0

    def loss(weights):
        return logsumexp(padded @ weights + absent, axis=1).sum() + PENALTY * weights @ weights

    fitted = minimize(loss, np.zeros(len(WEIGHTS))).x
    print(f"{len(examples)} words:", dict(zip(WEIGHTS, fitted.round(1).tolist(), strict=True)))
