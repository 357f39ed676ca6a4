"""The measures, pixel by pixel, as their definitions state them. Slow, and shares no code with locsem.

WordNet comes from plain_wordnet.py. A concept is a synset's name, or "~spelling" outside WordNet.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scoring import plain_wordnet as wordnet
from scoring.plain_wordnet import base_forms, senses
from scoring.twins import flood, steps_up

DROPPED = {"unknown", "void", "unlabeled", "unlabelled", "ignore"}
MEASURES = ("frequency", "range")


# Concepts


def in_wordnet(concept):
    return not concept.startswith("~")


@cache
def parents(concept, relations="is-a"):
    if not in_wordnet(concept):
        return frozenset()
    return frozenset(wordnet.parents(concept) | (wordnet.wholes(concept) if relations == "all" else set()))


@cache
def ancestors(concept, relations="is-a"):
    found, waiting = set(), [concept]
    while waiting:
        node = waiting.pop()
        if node not in found:
            found.add(node)
            waiting += parents(node, relations)
    return frozenset(found)


@cache
def path_similarity(a, b):
    if not in_wordnet(a) or not in_wordnet(b):
        return int(a == b)
    return wordnet.path_similarity(a, b)


# Labels


@dataclass(frozen=True)
class Word:
    spelling: str
    written: str | None = None  # the concept, if the label leaves no choice
    own: tuple = ()
    base: tuple = ()
    lemma: str | None = None  # the word in a label that is more than a word


def spell(text):
    return "_".join(text.lower().replace("_", " ").split())


def base_senses(lemma):
    return tuple(sense for form in base_forms(lemma) for sense in senses(form))


@cache
def read(text):
    """One label, or None if it is dropped."""
    spelling = spell(text.strip().rstrip("?"))
    if spelling in DROPPED:
        return None
    if spelling == "background":
        return Word(spelling)
    if senses(spelling) or base_senses(spelling):
        return Word(spelling, None, senses(spelling), base_senses(spelling))
    if re.fullmatch(r"n\d{8}", spelling):
        return Word(spelling, wordnet.at_offset(int(spelling[1:])))
    if "%" in spelling:
        return Word(spelling, wordnet.at_sense_key(spelling))
    for pattern in (r"(.+)\.n\.(\d+)", r"(.+?)_?\((\d+)\)", r"(.+)_(\d+)"):
        if (match := re.fullmatch(pattern, spelling)) and senses(match[1]):
            return Word(spelling, senses(match[1])[int(match[2]) - 1], lemma=match[1])
    parts = [spell(part) for part in spelling.split(",")]
    known = [part for part in parts if senses(part) or base_senses(part)]
    if known:
        first, others = known[0], [set(senses(part) + base_senses(part)) for part in known[1:]]
        votes = {s: sum(s in other for other in others) for s in senses(first) + base_senses(first)}
        return Word(spelling, None, tuple(s for s in votes if votes[s] == max(votes.values())), (), first)
    return Word(spelling, "~" + spelling)


def read_entry(entry):
    """The words of one id, each with its weight."""
    if isinstance(entry, dict):
        return [(read(text), weight) for text, weight in entry.items() if read(text)]
    words = [word for text in ([entry] if isinstance(entry, str) else entry) if (word := read(text))]
    wholes = tuple((word.lemma or word.spelling) + "_" for word in words)
    return [(w, 1) for w in words if in_wordnet(w.written or "") or not w.spelling.startswith(wholes)]


def truth_concept(word):
    return word.written or next(iter(word.own + word.base), None)


def truth_labels(entry, relations="is-a"):
    """L(G)."""
    concepts = {truth_concept(word) for word, _ in read_entry(entry)} - {None}

    def gives_way(a, b):
        if a == b or a not in ancestors(b, relations):
            return False
        return b not in ancestors(a, relations) or wordnet.offset(b) < wordnet.offset(a)

    return frozenset(a for a in concepts if not any(gives_way(a, b) for b in concepts))


@dataclass
class Side:
    """One map with its table."""

    ids: np.ndarray
    labels: dict
    names: dict = field(default_factory=dict)
    ignore: tuple = ()
    crowd: tuple = ()
    confidence: dict = field(default_factory=dict)

    def __post_init__(self):
        self.listed = {i: entry for i, entry in self.labels.items() if i not in self.ignore}
        self.used = {i: entry for i, entry in self.listed.items() if any(n for _, n in read_entry(entry))}

    def first_alike(self, i):
        """Ids with one name and the same labels are one class."""
        if i not in self.names:
            return i
        return min(
            j for j in self.used if (self.names.get(j), self.labels[j]) == (self.names[i], self.labels[i])
        )

    def ignores(self, i):
        assert i in self.labels or i in self.ignore or i in (255, 65535, -1, -100)
        return i not in self.used


@dataclass
class Image:
    id: str
    truth: Side
    prediction: Side


@dataclass(frozen=True)
class OwnClass:
    """A predicted id of the truth's own table."""

    id: int


# Regions


def regions_of(side, components=False):
    """(id, set of pixels) for each region that is not ignored."""
    flat = side.ids.ravel().tolist()
    if components:
        found = [(flat[piece[0]], set(piece)) for piece in flood(side.ids)]
    else:
        found = [(i, {p for p, value in enumerate(flat) if value == i}) for i in sorted(set(flat))]
    return [(i, pixels) for i, pixels in found if not side.ignores(i)]


def mean(values):
    values = [value for value in values if not math.isnan(value)]
    return sum(values) / len(values) if values else math.nan


def ratio(a, b):
    return a / b if b else math.nan


class Scores:
    """Frequency and range. `own` says that the predictions use the truth's own table."""

    def __init__(
        self,
        images,
        own=False,
        *,
        relations="is-a",
        regions="labels",
        min_area=0,
        max_regions=None,
        abstain="wrong",
        specific="credited",
        weigh="images",
        combine="heaviest",
    ):
        self.images, self.own, self.relations, self.combine = images, own, relations, combine
        self.truth, self.visible, kept = {}, {}, {}
        labelled = covered = 0
        for image in images:
            found = regions_of(image.truth, regions == "components")
            found = [(i, pixels) for i, pixels in found if not len(pixels) / image.truth.ids.size < min_area]
            self.visible[image.id] = set().union(*(pixels for _, pixels in found))
            predicted = regions_of(image.prediction, regions == "components")
            predicted.sort(key=lambda region: (-len(region[1]), region[0], min(region[1])))
            kept[image.id] = predicted[:max_regions]
            said = set().union(*(pixels for _, pixels in kept[image.id]))

            joined = defaultdict(set)
            for n, (i, pixels) in enumerate(found):
                if labels := truth_labels(image.truth.labels[i], relations):
                    joined[labels, None if regions == "labels" else n] |= pixels
            if not joined:
                continue
            m0 = [len(g & said) / len(g) if abstain == "excused" else 1 for g in joined.values()]
            scale = sum(m0) if weigh == "images" and sum(m0) else 1
            self.truth[image.id] = [
                (labels, g, m / scale) for ((labels, _), g), m in zip(joined.items(), m0, strict=True)
            ]
            labelled += sum(len(g) for g in joined.values())
            covered += sum(len(g & said) for g in joined.values())

        self.left_out = [image.id for image in images if image.id not in self.truth]
        self.coverage = ratio(covered, labelled)
        self.n = len(self.truth) if weigh == "images" else sum(map(len, self.truth.values()))
        self.mass, self.labels = Counter(), set()
        for labels, _, m in itertools.chain(*self.truth.values()):
            for label in labels if m > 0 else ():
                self.labels.add(label)
                for node in ancestors(label, relations):
                    self.mass[node] += m / len(labels)

        self.named = defaultdict(set)
        for image in images:
            for i, name in image.truth.names.items():
                if i in image.truth.used:
                    self.named[spell(name)] |= truth_labels(image.truth.labels[i], relations)
        self.vocabulary = {
            word
            for image in images
            for i in (image.prediction.used if own else image.prediction.listed)
            for word, _ in self.said(image, i)
        }
        self.senses, self.above = cache(self.senses), cache(self.above)
        self.specific = specific
        is_default = relations == "is-a" and not min_area and abstain == "wrong"
        self.defaults = self if is_default else Scores(images, own)

        self.predicted = {}
        for image in images:
            joined = {}
            for n, (i, pixels) in enumerate(kept[image.id]):
                word = self.heaviest(image, i)
                key = n
                if regions == "labels" and combine == "heaviest":
                    key = self.senses(word) or (self.above(word) and ("U", self.above(word)))
                    key = key or self.stated(word) or (None if own else word.spelling)
                joined.setdefault(key, (i, set()))[1].update(pixels)
            self.predicted[image.id] = list(joined.values())

    def said(self, image, i):
        return (
            [(OwnClass(image.truth.first_alike(i)), 1)]
            if self.own
            else read_entry(image.prediction.labels[i])
        )

    def heaviest(self, image, i):
        return max(self.said(image, i), key=lambda pair: pair[1])[0]

    def stated(self, word):
        """The concepts of an id of the truth's table, of a name or of a written sense; else None."""
        if self.own:
            return truth_labels(self.images[0].truth.labels[word.id], self.relations)
        if word.spelling in self.named:
            return frozenset(self.named[word.spelling])
        return frozenset({word.written}) if word.written else None

    def senses(self, word):
        """S."""
        if self.stated(word) is not None:
            return frozenset(self.stated(word) & self.mass.keys())
        for allowed in (self.labels, self.mass.keys()):
            for candidates in (word.own, word.base):
                if found := set(candidates) & allowed:
                    return frozenset(found)
        return frozenset()

    def all_senses(self, word):
        """With mass or without."""
        stated = self.stated(word)
        return set(word.own + word.base) if stated is None else stated

    def known_sense(self, word):
        for found in (self.senses(word), self.all_senses(word)):
            if len(found) == 1:
                return next(iter(found))
        if self.stated(word) is not None or not self.all_senses(word):
            return None
        lemma = word.lemma or word.spelling
        lemma = lemma if senses(lemma) else base_forms(lemma)[0]
        first = senses(lemma)[0]
        return first if first in self.all_senses(word) and wordnet.first_sense_is_tagged(lemma) else None

    def above(self, word):
        """U."""
        if self.specific == "wrong" or self.senses(word) or not (known := self.defaults.known_sense(word)):
            return frozenset()
        steps = {label: n for label, n in steps_up(known, parents).items() if label in self.labels}
        return frozenset(label for label, n in steps.items() if n == min(steps.values()))

    def measure(self, name, word, label):
        c, total = self.mass, 0
        if label in self.above(word):
            a = (1 / c[label]) / sum(1 / c[t] for t in self.above(word))
            return a / c[label] if name == "range" else a
        for s in self.senses(word) & ancestors(label, self.relations):
            a = (1 / c[s]) / sum(1 / c[t] for t in self.senses(word))
            total += a / c[s] if name == "range" else a * c[label] / c[s]
        return total

    def parts(self, name, word, image, pixels):
        """s(w, R), by the truth label that gives it."""
        r, parts = pixels & self.visible[image.id], Counter()
        for labels, g, m in self.truth.get(image.id, ()):
            for label in labels if r & g else ():
                overlap = len(r & g) / len(g) * len(r & g) / len(r)
                parts[label] += m * self.measure(name, word, label) / len(labels) * overlap
        return parts

    def earnings(self, name):
        """(image id, predicted id, word, truth label, amount) for all that is earned."""
        for image in self.images:
            for i, pixels in self.predicted[image.id]:
                said = self.said(image, i) if self.combine == "expected" else [(self.heaviest(image, i), 1)]
                for word, weight in said:
                    share = weight / sum(weight for _, weight in said)
                    for label, amount in self.parts(name, word, image, pixels).items():
                        yield image.id, i, word, label, share * amount

    def best(self, name, image):
        return sum(
            max(sum(self.parts(name, word, image, pixels).values()) for word in self.vocabulary)
            for _, pixels in self.predicted[image.id]
        )

    def figures(self):
        found = {"images": len(self.truth), "coverage": self.coverage}
        for name in MEASURES:
            score = sum(earning[-1] for earning in self.earnings(name)) / self.n
            best = sum(self.best(name, image) for image in self.images) / self.n
            found[name] = {"score": score, "best": best, "relative": score / best if best else 0}
        concepts = found["range"]["score"] * self.n
        possible = sum(
            m / len(labels) / self.mass[label]
            for labels, _, m in itertools.chain(*self.truth.values())
            for label in (labels if m else ())
        )
        found["range"] |= {"concepts": concepts, "possible": possible, "share": concepts / (possible or 1)}
        return found


class Usual:
    """Verdicts, the class map, mIoU, PQ and Open mIoU. `one_table`: the truth has one for the data set."""

    def __init__(self, images, own=False, one_table=True, class_map=None):
        self.images, self.own, self.one_table = images, own, one_table
        self.overrides = class_map or {}
        self.defaults = Scores(images, own)
        self.classes = {}  # class: (the spellings of its labels, its concepts)
        self.names = defaultdict(set)
        for image in images:
            for i, entry in image.truth.used.items():
                spellings, concepts = self.classes.setdefault(self.truth_class(image, i), (set(), set()))
                spellings |= {word.spelling for word, _ in read_entry(entry)}
                if i in image.truth.names:
                    self.names[self.truth_class(image, i)].add(spell(image.truth.names[i]))
                concepts |= truth_labels(entry)

    def truth_class(self, image, i):
        side = image.truth
        if self.one_table:
            return side.first_alike(i)
        if i in side.names:
            return spell(side.names[i])
        return min(truth_labels(side.labels[i]), default="background").removeprefix("~")

    def verdict(self, word, labels):
        known = self.defaults.known_sense(word)
        meant = self.defaults.senses(word) | ({known} if known else set())
        tests = {
            "same": lambda label: label in meant,
            "more general": lambda label: meant & ancestors(label),
            "more specific": lambda label: known and label in ancestors(known),
            "a part": lambda label: known and label in ancestors(known, "all"),
            "sibling": lambda label: known and parents(label) & parents(known),
            "not in WordNet": lambda label: not in_wordnet(label) or (known and not in_wordnet(known)),
        }
        return next((name for name, test in tests.items() if any(map(test, labels))), "unrelated")

    def pixels(self, image):
        return zip(image.truth.ids.ravel().tolist(), image.prediction.ids.ravel().tolist(), strict=True)

    def verdicts(self):
        counts = Counter()
        for image in self.images:
            for (t, p), n in Counter(self.pixels(image)).items():
                if image.truth.ignores(t) or not (labels := truth_labels(image.truth.labels[t])):
                    continue
                if image.prediction.ignores(p):
                    counts["abstained"] += n
                else:
                    counts[self.verdict(self.defaults.heaviest(image, p), labels)] += n
        return counts

    def class_of_word(self, word):
        if self.own:
            return word.id
        if word.spelling in self.overrides:
            return self.overrides[word.spelling]
        steps = steps_up(known, parents) if (known := self.defaults.known_sense(word)) else {}
        distance = {c: min(steps.get(x, math.inf) for x in [*v[1], ""]) for c, v in self.classes.items()}
        for found in (
            [c for c in self.classes if word.spelling in self.names[c]],
            [c for c, (spellings, _) in self.classes.items() if word.spelling in spellings],
            [c for c, (_, concepts) in self.classes.items() if concepts & self.defaults.senses(word)],
            [c for c, (_, concepts) in self.classes.items() if concepts & self.defaults.all_senses(word)],
            [c for c in self.classes if distance[c] == min(distance.values()) < math.inf],
        ):
            if found:
                return found[0] if len(found) == 1 else None
        return None

    def predicted_class(self, image, i):
        return None if image.prediction.ignores(i) else self.class_of_word(self.defaults.heaviest(image, i))

    def confusion(self):
        """Pixels by (true class, predicted class or None)."""
        counts = Counter()
        for image in self.images:
            for (t, p), n in Counter(self.pixels(image)).items():
                if not image.truth.ignores(t):
                    counts[self.truth_class(image, t), self.predicted_class(image, p)] += n
        return counts

    def iou(self, similarity=lambda a, b: 0):
        tp, fn, fp = Counter(), Counter(), Counter()
        for (t, p), n in self.confusion().items():
            s = 0 if p is None else 1 if p == t else similarity(t, p)
            tp[t] += s * n
            fn[t] += (1 - s) * n
            fp[p] += (1 - s) * n
        iou = {c: ratio(tp[c], tp[c] + fn[c] + fp[c]) for c in self.classes}
        size = {c: tp[c] + fn[c] for c in self.classes}
        present = [c for c in self.classes if size[c]]
        return {
            "per_class": iou,
            "score": mean(iou.values()),
            "over_truth": mean(iou[c] for c in present),
            "pixel_accuracy": ratio(sum(tp.values()), sum(size.values())),
            "mean_accuracy": mean(tp[c] / size[c] for c in present),
            "frequency_weighted": ratio(sum(iou[c] * size[c] for c in present), sum(size.values())),
        }

    def path_similarity(self, a, b):
        """A name that tables give to several concepts is as near as the nearest of them."""
        pairs = itertools.product(self.classes[a][1], self.classes[b][1])
        return max((path_similarity(*pair) for pair in pairs), default=0)

    def panoptic(self):
        """For each class that has any, its PQ, SQ and RQ."""
        ious, fp, fn = defaultdict(list), Counter(), Counter()
        for image in self.images:
            truth, predicted = dict(regions_of(image.truth)), dict(regions_of(image.prediction))
            void = set(range(image.truth.ids.size)).difference(*truth.values())
            missed = set(truth) - set(image.truth.crowd)
            for p, r in predicted.items():
                if (c := self.predicted_class(image, p)) is None:
                    continue
                alike = [t for t in truth if self.truth_class(image, t) == c]
                for t in alike:
                    iou = len(r & truth[t]) / len((r - void) | truth[t])
                    if t not in image.truth.crowd and iou > 0.5:
                        ious[c].append(iou)
                        missed.remove(t)
                        break
                else:
                    excuse = void.union(*(truth[t] for t in alike if t in image.truth.crowd))
                    fp[c] += not len(r & excuse) / len(r) > 0.5
            fn.update(self.truth_class(image, t) for t in missed)
        found = {}
        for c in self.classes:
            if total := len(ious[c]) + fp[c] / 2 + fn[c] / 2:
                sq = mean(ious[c]) if ious[c] else 0
                found[c] = {"pq": sum(ious[c]) / total, "sq": sq, "rq": len(ious[c]) / total}
        return found
