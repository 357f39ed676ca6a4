"""The labelled sets in $LOCSEM_DATA/labels, each in a half for tuning and a half that is held out."""

import csv
import zlib

import numpy as np

import locsem
from locsem.lexicon._reading import read_label
from locsem.lexicon._wordnet import load_wordnet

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
    """The name of the class, or None, that each label counts as.

    That is the one class of its spelling or its head's, else with a concept among its senses, else nearest
    above its sense.
    """
    wordnet = load_wordnet()
    by_spelling, by_concept = {}, {}
    for name, label in classes.items():
        by_spelling[read_label(name, wordnet).bare] = {name}
        reading = read_label(label, wordnet)
        if not reading.is_phrase:
            by_concept.setdefault(reading.sense, set()).add(name)

    def class_of(reading):
        found = by_spelling.get(reading.bare) or by_spelling.get(reading.label.word)
        found = found or {name for sense in reading.label.candidates for name in by_concept.get(sense, ())}
        level = [] if reading.sense is None else [reading.sense]
        while level and not found:
            level = [parent for concept in level for parent in wordnet.parents(concept)]
            found = {name for concept in level for name in by_concept.get(concept, ())}
        return min(found) if len(found) == 1 else None

    return [class_of(read_label(label, wordnet)) for label in labels]


def class_table(data, name, preset):
    """Each class's name and label: a preset's, or else the set's own answers."""
    if preset is None:
        return {answer: answer for _, answer in rows(data, name, held_out=None)}
    classes = locsem.Classes.load(preset)
    return {classes.names[key]: labels[0] for key, labels in classes.labels.items()}


def class_accuracy(pairs, classes):
    """The shares of labels that go to the right class, and to a wrong one."""
    labels, answers = zip(*pairs, strict=True)
    outcomes = list(zip(classes_of(labels, classes), answers, strict=True))
    return np.mean([a == b for a, b in outcomes]), np.mean([a not in (None, b) for a, b in outcomes])
