"""The shipped noun index in plain Python, so that the oracle needs no download.

It shares the data files with locsem but no code. A concept is the name that NLTK gives its synset.
test_plain_wordnet.py holds it equal to NLTK's reader.
"""

from functools import cache
from importlib.resources import files
from itertools import islice

import numpy as np

ENDINGS = {
    "s": "",
    "ses": "s",
    "ves": "f",
    "xes": "x",
    "zes": "z",
    "ches": "ch",
    "shes": "sh",
    "men": "man",
    "ies": "y",
}


@cache
def _array(name):
    file = "glosses.npz" if name == "sense_keys" else "nouns.npz"
    with np.load(files("locsem") / "lexicon" / "wordnet" / file) as arrays:
        return arrays[name]


@cache
def _lines(name):
    return _array(name).tobytes().decode().split("\n")


@cache
def _rows(name):
    values = iter(_array(name).tolist())
    return [list(islice(values, length)) for length in _array(f"{name}_lengths").tolist()]


@cache
def _word_numbers():
    return {word: number for number, word in enumerate(_lines("words"))}


@cache
def _exceptions():
    return {form: bases for form, *bases in map(str.split, _lines("exceptions"))}


def _name(number):
    head = _array("head_words")[number]
    return f"{_lines('words')[head]}.n.{_rows('senses')[head].index(number) + 1:02}"


def _number(concept):
    word, _, sense = concept.rsplit(".", 2)
    return _rows("senses")[_word_numbers()[word]][int(sense) - 1]


def senses(word):
    """The concepts of exactly this spelling, by sense number."""
    if word not in _word_numbers():
        return ()
    return tuple(map(_name, _rows("senses")[_word_numbers()[word]]))


def base_forms(word):
    by_rule = [word[: -len(ending)] + base for ending, base in ENDINGS.items() if word.endswith(ending)]
    forms = dict.fromkeys(_exceptions().get(word, by_rule))
    return [form for form in forms if form != word and form in _word_numbers()]


def first_sense_is_tagged(word):
    return bool(_array("first_sense_tagged")[_word_numbers()[word]])


def offset(concept):
    return int(_array("offsets")[_number(concept)])


def at_offset(wanted):
    (number,) = np.flatnonzero(_array("offsets") == wanted).tolist()
    return _name(number)


def at_sense_key(key):
    (concept,) = (c for c in senses(key.partition("%")[0]) if key in _lines("sense_keys")[_number(c)].split())
    return concept


def parents(concept):
    """Over is-a and instance-of."""
    return set(map(_name, _rows("parents")[_number(concept)]))


def wholes(concept):
    """Over part-of and member-of."""
    return set(map(_name, _rows("wholes")[_number(concept)]))


@cache
def _distances(concept):
    found = {concept: 0}
    for parent in parents(concept):
        for ancestor, steps in _distances(parent).items():
            found[ancestor] = min(steps + 1, found.get(ancestor, steps + 1))
    return found


def path_similarity(a, b):
    above_a, above_b = _distances(a), _distances(b)
    return 1 / (1 + min(above_a[shared] + above_b[shared] for shared in above_a.keys() & above_b.keys()))
