"""What a written label means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from locsem._errors import InputError
from locsem.lexicon._wordnet import WordNet

MAX_LABEL_LENGTH = 2000

_DROPPED = frozenset({"unknown", "void", "unlabeled", "unlabelled", "ignore"})
_DIGIT = re.compile("[0-9]")
_OFFSET = re.compile(r"n([0-9]{8})")
_SENSE_KEY = re.compile(r"[^%]+%1:[0-9]+:[0-9]+::")
_NUMBERED = re.compile(r"(.+?)(?:\.n\.([0-9]+)|_?\(_?([0-9]+)_?\)|_([0-9]+))")


class Kind(Enum):
    SENSE = auto()  # names one concept
    WORD = auto()  # in WordNet, but written without a sense
    OUTSIDE = auto()  # a concept of its own, matched by spelling
    BACKGROUND = auto()
    DROPPED = auto()


class Label(NamedTuple):
    kind: Kind
    spelling: str
    word: str  # the spelling without its sense, or the word that a comma list is read by
    senses: tuple[int, ...] = ()
    base_senses: tuple[int, ...] = ()  # of its base forms, less those above

    @property
    def candidates(self) -> tuple[int, ...]:
        """Every concept that it may mean. Ground truth takes the first."""
        return self.senses + self.base_senses


def spelling_of(text: str) -> str:
    """The form in which letter case, spaces against underscores and a closing "?" no longer differ."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)  # macOS stores accents apart from their letters
    words = text.lower().replace("_", " ").rstrip().rstrip("?").split() or text.split()
    spelling = "_".join(words)
    return ",".join(part.strip("_") for part in spelling.split(",")) if "," in text else spelling.strip("_")


def checked_spelling(text: str) -> str:
    if len(text) > MAX_LABEL_LENGTH:
        raise InputError(
            f"the label {text[:30]!r}... has {len(text)} characters; the limit is {MAX_LABEL_LENGTH}"
        )
    spelling = spelling_of(text)
    if not spelling:
        raise InputError('a label is empty; write a word, or "unknown" for none')
    return spelling


def check_label(text: str, wordnet: WordNet) -> None:
    """Refuses what no reading can take. Only a text with a digit can state a sense."""
    if _DIGIT.search(text) or len(text) > MAX_LABEL_LENGTH or not text[:1].isalnum():
        parse_label(text, wordnet)


def check_literal(text: str, wordnet: WordNet) -> None:
    """Read literally, `tiger_9` is a sense that does not exist."""
    if _DIGIT.search(text):
        parse_label(text, wordnet, numbered_names=False)


@lru_cache(maxsize=1 << 17)
def parse_label(text: str, wordnet: WordNet, numbered_names: bool = True) -> Label:
    """The literal reading, except that `Segment_3`, for which WordNet has no sense, is outside it."""
    spelling = checked_spelling(text)
    if spelling == "background":
        return Label(Kind.BACKGROUND, spelling, spelling)
    if spelling in _DROPPED or spelling == "?":
        return Label(Kind.DROPPED, spelling, spelling)
    try:
        label = _single(spelling, wordnet, numbered_names)
        if label.kind is Kind.OUTSIDE and "," in spelling:
            return _comma_list(spelling, wordnet, numbered_names) or label
    except InputError as error:
        raise InputError(f"the sense {text!r} does not exist in WordNet {wordnet.version}: {error}") from None
    return label


def meaningful(labels: Sequence[Label]) -> list[int]:
    """The positions of one region's labels that are neither dropped words nor parts of another label."""
    kept = [i for i, label in enumerate(labels) if label.kind is not Kind.DROPPED]
    if len(kept) < 2:
        return kept
    wholes = {form for i in kept for form in (labels[i].spelling, labels[i].word)}

    def is_part(label: Label) -> bool:
        breaks = (i for i, character in enumerate(label.spelling) if character in "_(")
        return label.kind is Kind.OUTSIDE and any(label.spelling[:i] in wholes for i in breaks)

    return [i for i in kept if not is_part(labels[i])]


@lru_cache(maxsize=1 << 16)
def word_label(spelling: str, wordnet: WordNet) -> Label:
    """A spelling's senses as a word, whatever else it might be read as."""
    senses = wordnet.senses(spelling)
    of_bases = dict.fromkeys(sense for form in wordnet.base_forms(spelling) for sense in wordnet.senses(form))
    base_senses = tuple(sense for sense in of_bases if sense not in senses)
    return Label(
        Kind.WORD if senses or base_senses else Kind.OUTSIDE, spelling, spelling, senses, base_senses
    )


def _single(spelling: str, wordnet: WordNet, numbered_names: bool) -> Label:
    if not wordnet.senses(spelling) and (label := _with_sense(spelling, wordnet, numbered_names)):
        return label
    return word_label(spelling, wordnet)


def _with_sense(spelling: str, wordnet: WordNet, numbered_names: bool) -> Label | None:
    if "," in spelling:
        return None
    if match := _OFFSET.fullmatch(spelling):
        word, concept = spelling, wordnet.at_offset(int(match[1]))
        problem = "no noun has that offset; `locsem lookup WORD` shows a word's offsets"
    elif _SENSE_KEY.fullmatch(spelling):
        word, concept = spelling.partition("%")[0], wordnet.at_sense_key(spelling)
        problem = "no noun has that sense key; `locsem lookup WORD` shows a word's senses"
    elif (match := _NUMBERED.fullmatch(spelling)) and (senses := wordnet.senses(match[1])):
        word, number = match[1], int(match[2] or match[3] or match[4])
        concept = senses[number - 1] if 1 <= number <= len(senses) else None
        if concept is None and match[4] and numbered_names:
            return None
        count = "1 noun sense" if len(senses) == 1 else f"{len(senses)} noun senses"
        problem = f"{word!r} has {count}; pick one with `locsem lookup {word}`"
    else:
        return None
    if concept is None:
        raise InputError(problem)
    return Label(Kind.SENSE, spelling, word, (concept,))


def _comma_list(spelling: str, wordnet: WordNet, numbered_names: bool) -> Label | None:
    parts = (part.rstrip("?") for part in dict.fromkeys(spelling.split(",")) if part)
    words = [_single(part, wordnet, numbered_names) for part in parts]
    known = [word for word in words if word.candidates]
    if not known:
        return None
    first, *others = known
    votes = Counter(sense for other in others for sense in other.candidates)
    most = max(votes[sense] for sense in first.candidates)
    kept = tuple(sense for sense in first.candidates if votes[sense] == most)
    return Label(first.kind, spelling, first.word, kept)
