"""The natural reading of a label: its head noun, its number and its likeliest sense."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from locsem._errors import InputError
from locsem.lexicon._labels import (
    MAX_LABEL_LENGTH,
    Kind,
    Label,
    checked_spelling,
    parse_label,
    spelling_of,
    word_label,
)
from locsem.lexicon._phrases import find_head, only_adjectives
from locsem.lexicon._senses import can_be_seen, choose_sense, is_kind_of, qualified
from locsem.lexicon._wordnet import BUNDLED_VERSION, WordNet, load_wordnet
from locsem.lexicon._words import vocabulary

_NUMBER = re.compile(r"(.*[^\W_]\)?)([\s_#-]+|(?<=[^\W\d_]{3}))([0-9]+)[\s?]*", re.DOTALL)
_STATED = re.compile(r"\.n\.[0-9]+$|[0-9](?:_?\)|::)$")
_OWN_SENSE = re.compile(r".+\.n\.[0-9]+")
_ARTICLE = re.compile(r"(?:an?|the)_")
_PEOPLE = frozenset({"people", "human", "humans"})  # in WordNet, a group and a species
_AROUND = "_.,;:!?*`\"'\u2018\u2019\u201c\u201d"


class Reading(NamedTuple):
    """`label` has the whole text's spelling, and its head's kind, word and senses."""

    label: Label
    sense: int | None  # the likeliest of the label's candidates
    rule: str  # what found the head
    sense_rule: str | None  # what chose the sense
    bare: str  # the spelling less its article, quotes and closing punctuation
    is_phrase: bool = False  # `bare` says more than its head, so in the truth it is a concept under `sense`
    is_alias: bool = False  # all but the label's spelling is then the alias's

    @property
    def is_literal(self) -> bool:
        return self.rule in ("as written", "synonyms", "no noun")

    @property
    def words(self) -> str:
        return "" if self.label.kind is Kind.OUTSIDE else self.label.word.replace("_", " ")


class Resolution(NamedTuple):
    """How a text is read, as `resolve` returns it.

    Attributes
    ----------
    concept : str or None
        Such as "bus.n.01". None if the text has no noun, or is "background" or "unknown".
    words : str
        The part of the text that was read.
    rule : str
        The name of the rule that found those words.
    sense_rule : str or None
        The name of the rule that chose among their senses.

    Examples
    --------
    >>> found = locsem.resolve("a slice of pizza")
    >>> found.words, found.rule
    ('pizza', 'of')
    """

    concept: str | None
    words: str
    rule: str
    sense_rule: str | None


def resolve(text: str, *, wordnet: object = BUNDLED_VERSION) -> Resolution:
    """Find the WordNet concept that a label or a phrase names.

    A phrase means its head noun, in the sense that a photo most likely shows. A written sense stands.

    Parameters
    ----------
    text : str
        A word, a phrase, or a word with its sense, of at most 2,000 characters.
    wordnet : str or NLTK reader, default "3.0"
        Other versions come from NLTK.

    Returns
    -------
    Resolution
        The `concept`, the `words` that were read, and the `rule` and `sense_rule` that did it.

    Raises
    ------
    InputError
        If the text is empty or too long, or is written with a sense that does not exist.

    Examples
    --------
    >>> import locsem
    >>> locsem.resolve("a red double-decker bus.").concept
    'bus.n.01'
    >>> locsem.resolve("tiger lying in the grass")
    Resolution(concept='tiger.n.02', words='tiger', rule='cut', sense_rule='preset sense')
    """
    if not isinstance(text, str):
        raise InputError(f"resolve takes one text, such as 'a red bus', not {type(text).__name__}")
    index = load_wordnet(wordnet)
    reading = read_label(text, index)
    concept = None if reading.sense is None else index.name(reading.sense)
    return Resolution(concept, reading.words, reading.rule, reading.sense_rule)


def read_label(text: str, wordnet: WordNet) -> Reading:
    """The reading of a label that stands alone."""
    return _read(text, wordnet, False)


def read_literally(text: str, wordnet: WordNet) -> Reading:
    label = parse_label(text, wordnet, numbered_names=False)
    return Reading(label, next(iter(label.candidates), None), "as written", None, label.spelling)


def read_labels(texts: Sequence[str], wordnet: WordNet, *, of_image: bool = False) -> list[Reading]:
    """The readings of one table's labels, whose numbers are judged together.

    A number that is no sense is dropped from an image's own table, where it counts instances.
    """
    numbered = [_numbered(text, wordnet) for text in texts]
    if not any(numbered):
        return [_read(text, wordnet, False) for text in texts]
    numbers: dict[str, set[int]] = defaultdict(set)
    counted = set()
    for word, number, may_be_sense in filter(None, numbered):
        numbers[word].add(number)
        if not may_be_sense or numbers[word] >= {1, 2, 3}:
            counted.add(word)
    readings = []
    for text, found in zip(texts, numbered, strict=True):
        if found is None or found.word not in counted:
            readings.append(read_label(text, wordnet))
        elif of_image:
            readings.append(_unnumbered(found.word, found.word, wordnet)._replace(rule="number"))
        else:
            readings.append(_read(text, wordnet, counted=True))
    return readings


class _Numbered(NamedTuple):
    word: str
    number: int
    may_be_sense: bool


def _numbered(text: str, wordnet: WordNet) -> _Numbered | None:
    """The parts of `chair 2` or `tiger_2`, unless WordNet has the whole, as it has `carbon 14`."""
    if not text.rstrip("? \t\r\n")[-1:].isdigit():
        return None
    match = _NUMBER.fullmatch(text) if len(text) <= MAX_LABEL_LENGTH else None
    if match is None or wordnet.senses(spelling_of(text)):
        return None
    word, number = spelling_of(match[1]), int(match[3])
    senses = wordnet.senses(word)
    exists = match[2] == "_" and 1 <= number <= len(senses)
    return _Numbered(word, number, exists and can_be_seen(senses[number - 1], wordnet))


@lru_cache(maxsize=1 << 12)
def _read(text: str, wordnet: WordNet, counted: bool) -> Reading:
    spelling = checked_spelling(text)
    numbered = _numbered(text, wordnet)
    if numbered is None:
        return _unnumbered(text, spelling, wordnet)
    if numbered.may_be_sense and not counted:
        return _chosen(parse_label(text, wordnet), "as written", spelling, wordnet)
    inner, bare = _unnumbered(text, numbered.word, wordnet), _bare(spelling)
    if inner.sense is None:
        return _no_noun(spelling, bare)
    return Reading(
        inner.label._replace(spelling=spelling), inner.sense, "number", inner.sense_rule, bare, True
    )


def _bare(spelling: str) -> str:
    bare = spelling.strip(_AROUND) or spelling
    if article := _ARTICLE.match(bare):
        return bare[article.end() :].strip(_AROUND) or bare
    return bare


def _unnumbered(text: str, spelling: str, wordnet: WordNet) -> Reading:
    bare = _bare(spelling)
    # WordNet's "the Street" and "A battery" are not what an article and a noun mean.
    if (label := _whole(spelling, wordnet)) and not (_ARTICLE.match(spelling) and _whole(bare, wordnet)):
        return _chosen(label, "as written", spelling, wordnet)
    if "," in bare and not _ARTICLE.match(spelling) and (label := _synonyms(text, bare, wordnet)):
        return _chosen(label._replace(spelling=spelling), "synonyms", bare, wordnet)
    if ".n." in bare and _OWN_SENSE.fullmatch(bare) and not _whole(bare, wordnet):
        return _no_noun(spelling, bare)
    head = find_head(bare, wordnet)
    whole = _whole(bare, wordnet) if bare != spelling else None
    if whole and not (head and _is_figure_of_speech(whole, wordnet)):
        return _chosen(whole._replace(spelling=spelling), "article", bare, wordnet)
    if head is None:
        return _no_noun(spelling, bare)
    label = word_label(head.word, wordnet)
    if head.qualifiers:
        label = qualified(label, head.qualifiers, wordnet)
    label = Label(label.kind, spelling, label.word, label.senses, label.base_senses)
    if _letters(bare) != _letters(head.word):
        return _chosen(label, head.rule, bare, wordnet, is_phrase=True)
    return _chosen(label, "article" if bare == head.word else head.rule, bare, wordnet)


def _whole(spelling: str, wordnet: WordNet) -> Label | None:
    """The literal reading of a reserved word, a written sense or a spelling that WordNet has."""
    if "," in spelling:
        return None
    may_state_sense = spelling[-1] in "0123456789):" and _STATED.search(spelling)
    if "_" in spelling and not may_state_sense and not vocabulary(wordnet).is_noun(spelling):
        return None
    if len(spelling) > MAX_LABEL_LENGTH:  # lower case can be longer than what was written
        return None
    label = parse_label(spelling, wordnet)
    return None if label.kind is Kind.OUTSIDE else label


def _is_figure_of_speech(label: Label, wordnet: WordNet) -> bool:
    """Whether "a white horse" or "a piece of cake" may mean just what its words say."""
    first, joint, _ = label.word.partition("_")
    if label.kind is not Kind.WORD or not joint:
        return False
    word = vocabulary(wordnet).word
    return word(first).adjective or word(first).closing or not word(label.word).visible


def _synonyms(text: str, spelling: str, wordnet: WordNet) -> Label | None:
    """The literal reading of a list, unless its commas are a phrase's."""
    first, *others = parts = [_less_count(part, text, wordnet) for part in spelling.split(",")]
    if only_adjectives(first, wordnet):
        noun = next((part for part in others if not only_adjectives(part, wordnet)), None)
        if noun and not vocabulary(wordnet).is_noun(noun):
            return None
    label = parse_label(",".join(parts)[:MAX_LABEL_LENGTH], wordnet)
    if not label.candidates:
        return None
    if label.kind is Kind.SENSE or label.word == first or (head := find_head(spelling, wordnet)) is None:
        return label
    return label if is_kind_of(label, head.word, wordnet) else None


def _less_count(part: str, text: str, wordnet: WordNet) -> str:
    """One part of a list, less any numbers at its end that are no sense."""
    found = _numbered(part, wordnet)
    if found is None or (found.may_be_sense and part in text.lower()):
        return part
    return found.word.rstrip("_0123456789")


def _chosen(label: Label, rule: str, bare: str, wordnet: WordNet, *, is_phrase: bool = False) -> Reading:
    if not label.candidates:
        return Reading(label, None, rule, None, bare)
    if label.kind is Kind.SENSE:
        return Reading(label, label.senses[0], rule, "written sense", bare, is_phrase)
    if label.word in _PEOPLE:
        person = wordnet.senses("person")[:1]
        return Reading(
            label._replace(senses=person, base_senses=()), person[0], rule, "people", bare, is_phrase
        )
    sense, sense_rule = choose_sense(label, wordnet)
    return Reading(label, sense, rule, sense_rule, bare, is_phrase)


def _no_noun(spelling: str, bare: str) -> Reading:
    return Reading(Label(Kind.OUTSIDE, spelling, spelling), None, "no noun", None, bare)


def _letters(spelling: str) -> str:
    return spelling.replace("_", "").replace("-", "")
