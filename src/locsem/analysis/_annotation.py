"""How well a ranking of words foretells an image's keywords (Barnard et al. 4.4, Yang et al. 5.2)."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from locsem._arguments import check_count, require
from locsem._errors import InputError, some
from locsem.lexicon import spelling_of


@dataclass(frozen=True)
class Annotation:
    """`score` is the mean share of M guesses that are among an image's M keywords.

    `best` is the most that the vocabulary allows. `precision` and `recall` are means of `per_word`.
    """

    images: int
    score: float
    best: float
    precision: float
    recall: float
    per_word: dict[str, dict[str, float]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def score_annotations(
    keywords: Mapping[Any, Iterable[str]],
    ranked: Mapping[Any, Iterable[str]],
    vocabulary: Iterable[str],
    *,
    words_per_image: int = 5,
    commonest: int | None = None,
) -> Annotation:
    """Score ranked words against images' keywords.

    Parameters
    ----------
    keywords, ranked : dict
        Each image's true words, and its guesses, best first. Images without keywords are left out.
    vocabulary : list of str
        The words of training, commonest first.
    words_per_image, commonest : int
        Precision and recall are taken at `words_per_image` guesses, for those of the `commonest` words (by
        default all) that some image has. A word never guessed has precision 0.

    Returns
    -------
    Annotation

    Examples
    --------
    >>> from locsem.labelers import score_annotations
    >>> score_annotations({"a": ["cow", "sky"]}, {"a": ["cow", "car"]}, ["cow", "sky", "car"]).score
    0.5
    """
    check_count("words_per_image", words_per_image)
    if commonest is not None:
        check_count("commonest", commonest)
    for name, given in (("keywords", keywords), ("ranked", ranked)):
        # A pandas Series will do.
        require(name, given, hasattr(given, "items"), "a dict with a list of words for each image")
    known = _spellings("the vocabulary", vocabulary)
    truths = {image: _spellings(f"image {image!r}", words).keys() for image, words in keywords.items()}
    truths = {image: words for image, words in truths.items() if words}
    if not truths:
        raise InputError("no image has keywords; give at least one with some")
    if lacking := [repr(image) for image in truths if image not in ranked]:
        raise InputError(f"there are no ranked words for {some(lacking, 3)}; give each image a list")

    shares, ceilings = [], []
    held, guessed, right = (Counter[Hashable]() for _ in range(3))
    for image, words in truths.items():
        guesses = list(_spellings(f"the ranking of {image!r}", ranked[image], ordered=True))
        shares.append(len(words & guesses[: len(words)]) / len(words))
        ceilings.append(len(words & known.keys()) / len(words))
        held.update(words)
        guessed.update(guesses[:words_per_image])
        right.update(words & guesses[:words_per_image])
    per_word = {
        word: {
            "images": held[key],
            "precision": right[key] / (guessed[key] or 1),
            "recall": right[key] / held[key],
        }
        for key, word in list(known.items())[:commonest]
        if held[key]
    }
    precision, recall = (_mean([row[name] for row in per_word.values()]) for name in ("precision", "recall"))
    return Annotation(len(truths), _mean(shares), _mean(ceilings), precision, recall, per_word)


def _spellings(owner: str, words: Iterable[str], *, ordered: bool = False) -> dict[str, str]:
    if ordered and isinstance(words, set | frozenset):
        raise InputError(f"{owner} is a set, which has no order; give a list with the best word first")
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [None]
    if not all(isinstance(word, str) for word in listed):
        raise InputError(f"{owner} has the words {words!r:.80}; give a list of strings")
    return {spelling_of(word): word for word in map(str, listed)}


def _mean(values: list[float]) -> float:
    return math.fsum(values) / len(values) if values else 0.0
