"""Prints the accuracy tables of docs/mil.md, in about half an hour on one core.

    LOCSEM_DATA=data python bench/mil_accuracy.py [bags | instances] [ROW or SET ...]

A row of the first table is `locsem mil FILE --method NAME --repeats 5`, with a `--set` for each setting.
Yang's table 3 is its columns MUSK1 and MUSK2.
"""

import os
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from locsem.formats import read_bags
from locsem.mil import ASVM, EMDD, BagScaler, DiverseDensity, MiSVM, WitnessSVM
from locsem.mil._validation import candidates, judge_fold, splits

FOLDS, SHUFFLES, SEED = 10, 5, 0
FILES = {
    "MUSK1": "musk/clean1.data.xz",
    "MUSK2": "musk/clean2.data.xz",
    **{a.title(): f"elephant_fox_tiger/{a}_100x100_matlab.mat.xz" for a in ("elephant", "tiger", "fox")},
}
GAMMAS, ALPHAS = [0.0625, 0.25, 1], [1, 10, 100]
ROWS = {
    "EM-DD": ("emdd", {"alpha": ALPHAS}),
    "ASVM": ("asvm", {}),
    "ASVM, one validation split": ("asvm", {"cv": [0.11]}),
    "mi-SVM, Gaussian": ("misvm", {"gamma": GAMMAS, "C": [10]}),
    "mi-SVM, linear": ("misvm", {"kernel": ["linear"], "C": [0.1, 1, 10]}),
    "MI-SVM, Gaussian": ("witness", {"gamma": GAMMAS}),
    "Diverse Density": ("dd", {"alpha": ALPHAS, "n_starts": [10]}),
    "IAPR": ("iapr", {}),
    "DD-SVM": ("ddsvm", {}),
    "MI-NN": ("minn", {}),
}
AT_DEFAULTS = {
    "ASVM": ASVM(),
    "mi-SVM, Gaussian": MiSVM(random_state=SEED),
    "mi-SVM, linear": MiSVM(kernel="linear", random_state=SEED),
    "MI-SVM, Gaussian": WitnessSVM(random_state=SEED),
    "Diverse Density": DiverseDensity(random_state=SEED),
    "EM-DD": EMDD(random_state=SEED),
}


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def accuracy(found, method, settings):
    """The mean of the shuffles, and their standard deviation."""
    positive, learners = found.has(1), candidates(method, settings, SEED)
    folds = [
        judge_fold(learners, found.bags, positive, held) for held in splits(positive, FOLDS, SHUFFLES, SEED)
    ]
    shuffles = 100 * np.reshape([fold.accuracy for fold in folds], (SHUFFLES, FOLDS)).mean(axis=1)
    return f"{shuffles.mean():.1f} ± {shuffles.std(ddof=1):.1f}"


def chosen(table, names):
    return {name: entry for name, entry in table.items() if name in names} or table


def bag_table(folder, names):
    files = chosen(FILES, names)
    sets = [read_bags(folder / file) for file in files.values()]
    print_row("", *files)
    for name, (method, settings) in chosen(ROWS, names).items():
        print_row(name, *(accuracy(found, method, settings) for found in sets))


def instance_table(folder, names):
    """Learns each species from half of the recordings, and ranks the labelled segments of the others."""
    stem = folder / "hja_birdsong/hja_birdsong"
    found = read_bags(f"{stem}_features.txt.xz", labels=f"{stem}_bag_labels.txt")
    owners, truth = np.loadtxt(f"{stem}_instance_labels.txt", int, delimiter=",", skiprows=1).T
    trained, held = np.array_split(np.random.default_rng(SEED).permutation(len(found.bags)), 2)
    bags = BagScaler().fit([found.bags[bag] for bag in trained]).transform(found.bags)
    truth = np.concatenate([truth[owners == found.ids[bag]] for bag in held])
    known = truth > 0
    print_row("", "all recordings", "recordings with the species")
    for name, learner in chosen(AT_DEFAULTS, names).items():
        areas = [], []
        for species in map(int, found.label_names):
            heard = found.has(species)
            learner.fit([bags[bag] for bag in trained], heard[trained])
            scores = np.concatenate(learner.instance_scores([bags[bag] for bag in held]))
            inside = known & np.repeat(heard[held], [len(bags[bag]) for bag in held])
            for column, rows in zip(areas, (known, inside), strict=True):
                if len(set(truth[rows] == species)) == 2:  # a species may always sing alone
                    column.append(roc_auc_score(truth[rows] == species, scores[rows]))
        print_row(name, *(f"{np.mean(column):.3f} ({len(column)} species)" for column in areas))


if __name__ == "__main__":
    tables = {"bags": bag_table, "instances": instance_table}
    if unknown := set(sys.argv[1:]) - {*tables, *FILES, *ROWS}:
        sys.exit(f"no table, row or set is named {unknown.pop()!r}")
    for table in chosen(tables, sys.argv[1:]).values():
        table(Path(os.environ["LOCSEM_DATA"]) / "mil", sys.argv[1:])
