"""Seeded random runs, small enough for the oracle, with every kind of label and table."""

from dataclasses import dataclass
from random import Random

import numpy as np
from scoring.oracle import Image, Side

from locsem import Classes, Evaluator, Segmentation

# Each family is close in WordNet, so that a run has ancestors, siblings, parts and rival senses.
FAMILIES = (
    ("tiger", "tiger (2)", "Tigers", "lion_1", "cat", "big cat", "feline", "n02129604", "person", "animal"),
    ("bank", "bank_2", "slope", "earth, ground", "ground", "land", "grass", "plant", "soil, dirt", "object"),
    ("window", "windows", "building", "house", "door", "wall", "structure", "car", "car_window", "toaster"),
    ("starter.n.01", "self-starter", "electric motor", "post", "goalpost", "upright", "road", "net", "goal"),
    ("cow", "cattle.n.01", "bovine", "horses", "horse", "mare", "sheep", "bull", "Paris", "city", "man?"),
)  # fmt: skip
ODD = (
    "entity",
    "background",
    "unknown",
    "liver lesion",
    "bat_(animal)",
    "stop_sign.n.01",
    "tiger_head",
    "sky",
)
NAMES = ("cow", "Cat", "wall", "thing-one", "bat_(animal)", "ground")
KINDS = ("own table", "two tables", "table per image", "array of weights")
VOID = 255


@dataclass
class Scene:
    kind: str
    images: list[Image]

    @property
    def own(self):
        return self.kind == "own table"

    @property
    def one_table(self):
        return self.kind != "table per image"

    def evaluator(self, **options):
        first = self.images[0]
        evaluator = Evaluator(
            _table(first.truth) if self.one_table else None,
            _table(first.prediction) if self.kind == "two tables" else None,
            **{"reading": "literal"} | options,  # the oracle's
        )
        for image in self.images:
            truth, predicted = image.truth, image.prediction
            labels, words = _table(predicted) if self.kind == "table per image" else None, None
            if self.kind == "array of weights":
                labels = np.array([list(row.values()) for row in predicted.labels.values()])
                words = list(predicted.labels[0])
            evaluator.add(
                image.id,
                Segmentation(truth.ids, None if self.one_table else _table(truth), crowd=truth.crowd),
                Segmentation(
                    predicted.ids,
                    labels,
                    words=words,
                    ignore=predicted.ignore,
                    confidence=predicted.confidence,
                ),
            )
        return evaluator


def _table(side):
    return Classes(side.labels, names=side.names, ignore=side.ignore)


def make_scene(seed, kind=None, several_labels=True):
    random = Random(seed)
    kind = kind or KINDS[seed % len(KINDS)]
    pool = [*random.choice(FAMILIES), *random.sample(random.choice(FAMILIES), 2), *random.sample(ODD, 3)]

    def some_ids():
        return sorted(random.sample([*range(8), 300, 70_000], random.randint(3, 6)))

    def truth_table():
        ids = some_ids()
        sizes = (1, 1, 2, 3) if several_labels else (1,)
        labels = {i: random.sample(pool, random.choice(sizes)) for i in ids}
        labels[ids[0]] = [pool[random.randrange(9)]]
        names = {i: random.choice(NAMES) for i in ids if random.random() < 0.3}
        return labels, names, tuple(i for i in ids[1:] if random.random() < 0.1)

    def weights(words):
        return {word: random.choice((0, 0.5, 0.5, 1, 3)) for word in words}

    def predicted_table():
        words = list(dict.fromkeys([*pool, *NAMES]))
        if kind == "array of weights":
            words = random.sample(words, 5)
            return {i: weights(words) for i in range(random.randint(2, 6))}, {}, ()
        ids = some_ids()
        forms = (lambda said: said[0], lambda said: said[0], list, weights)
        labels = {i: random.choice(forms)(random.sample(words, 3)) for i in ids}
        return labels, {}, tuple(i for i in ids[1:] if random.random() < 0.1)

    truth, images = truth_table(), []
    predicted = truth if kind == "own table" else predicted_table()
    for number in range(random.randint(1, 4)):
        if kind == "table per image":
            truth = truth_table()
        if kind in ("table per image", "array of weights"):
            predicted = predicted_table()
        shape = random.choice([(5, 8), (6, 6), (4, 10), (2, 4, 5), (20,)])
        truth_ids = _paint(random, np.full(shape, min(truth[0])), [*truth[0], VOID], 6)
        # A prediction follows the truth's outlines in part, so that segments match.
        renamed = {i: random.choice([*predicted[0]]) for i in [*truth[0], VOID]}
        if kind == "own table":
            renamed |= {i: i for i in truth[0] if random.random() < 0.6}
        predicted_ids = _paint(random, np.vectorize(renamed.get)(truth_ids), [*predicted[0], VOID], 3)
        crowd = tuple(i for i in truth[0] if random.random() < 0.15)
        confidence = {i: random.choice((0.1, 0.4, 0.7, 0.9)) for i in predicted[0]}
        images.append(
            Image(
                f"image-{number}",
                Side(truth_ids, *truth, crowd=crowd),
                Side(predicted_ids, *predicted, confidence=confidence),
            )
        )
    return Scene(kind, images)


def _paint(random, ids, choices, boxes):
    for _ in range(boxes):
        starts = [random.randrange(length) for length in ids.shape]
        box = (slice(a, a + random.randint(1, n // 2 + 1)) for a, n in zip(starts, ids.shape, strict=True))
        ids[tuple(box)] = random.choice(choices)
    return ids


def random_options(seed):
    random = Random(f"options {seed}")
    return {
        "relations": random.choice(("is-a", "all")),
        "regions": random.choice(("labels", "ids", "components")),
        "min_area": random.choice((0, 0, 0.05, 0.1)),
        "max_regions": random.choice((None, None, 1, 3)),
        "abstain": random.choice(("excused", "wrong")),
        "weigh": random.choice(("images", "regions")),
        "combine": random.choice(("heaviest", "expected")),
        "specific": random.choice(("credited", "wrong")),
    }
