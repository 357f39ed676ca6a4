"""The labelled sets in $LOCSEM_DATA/labels, each in a half for tuning and a half that is held out."""

import csv
import zlib

import numpy as np

import locsem

FREE_SENSE_SETS = ("lvis", "coco80", "mseg", "things", "imagenet_simple")  # whose terms allow fitting
SENSE_SETS = (*FREE_SENSE_SETS, "matterport", "scannet", "ade847_first")


def rows(data, name, *, held_out):
    """(label, right answer) pairs. A text is in the same half of every set. `held_out=None` gives both."""
    with open(data / "labels" / f"{name}.tsv", encoding="utf-8") as file:
        pairs = [tuple(row[:2]) for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)][1:]
    return [pair for pair in pairs if held_out in (None, _is_held_out(pair[0]))]


def _is_held_out(text):
    return zlib.crc32(text.lower().replace("_", " ").encode()) % 2 == 1


def sense_accuracy(pairs):
    return np.mean([locsem.resolve(label).concept == synset for label, synset in pairs])


def classes_of(labels, classes):
    """The name of the class, or None, that each predicted label counts as in mIoU."""
    evaluator = locsem.Evaluator(classes, list(labels))
    size = max(len(labels), len(classes))
    evaluator.add(0, np.resize(list(classes.labels), (1, size)), np.resize(np.arange(len(labels)), (1, size)))
    found = {row["word"]: row["name"] for row in evaluator.result().class_map}
    return [found.get(label) for label in labels]


def class_table(data, name, preset):
    """A preset, or else the set's own answers."""
    if preset is None:
        return locsem.Classes(sorted({answer for _, answer in rows(data, name, held_out=None)}))
    return locsem.Classes.load(preset)


def class_accuracy(pairs, classes):
    """The shares of labels that go to the right class, and to a wrong one."""
    labels, answers = zip(*pairs, strict=True)
    outcomes = list(zip(classes_of(labels, classes), answers, strict=True))
    return np.mean([a == b for a, b in outcomes]), np.mean([a not in (None, b) for a, b in outcomes])
