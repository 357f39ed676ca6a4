"""Made-up runs in which a model writes a new caption for each region."""

import random
import time

import numpy as np
from label_sets import rows

import locsem

REGIONS = 10  # in an image


def phrases(data, count):
    """Each is the start of one real description and the end of another."""
    real = [text.split() for text, _ in rows(data, "refcocog", held_out=None) if "|" not in text]
    chance, distinct = random.Random(0), {}
    while len(distinct) < count:
        first, second = chance.sample(real, 2)
        distinct[" ".join(first[: chance.randint(1, 5)] + second[chance.randrange(len(second)) :])] = None
    return list(distinct)


def seconds_to_score(texts, tables):
    """CPU time from the evaluator's making to every measure, and on to `to_dict`, which lists each phrase."""
    classes = locsem.Classes.load("coco-things80")
    truths = np.random.default_rng(0).choice(list(classes.labels), (len(texts) // REGIONS, 1, REGIONS))
    ids = np.arange(REGIONS)[None]
    start = time.process_time()
    evaluator = locsem.Evaluator(classes, texts if tables == "one table" else None)
    for image, truth in enumerate(truths):
        own = texts[image * REGIONS : (image + 1) * REGIONS]
        evaluator.add(
            image, truth, ids + image * REGIONS if tables == "one table" else locsem.Segmentation(ids, own)
        )
    result = evaluator.result()
    figures = {name: measure.value for name, measure in result.measures.items()}
    scored = time.process_time() - start
    assert result.to_dict()["frequency"]["score"] == figures["frequency"].score > 0
    return scored, time.process_time() - start
