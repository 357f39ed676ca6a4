"""The head noun of a phrase."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from locsem.lexicon._labels import word_label
from locsem.lexicon._senses import can_be_seen, choose_sense, in_presets, is_a, is_kind_of
from locsem.lexicon._wordnet import WordNet
from locsem.lexicon._words import (
    CONJUNCTIONS,
    COPULAS,
    DETERMINERS,
    LEADS,
    NEGATIONS,
    PICTURES,
    PLACEHOLDERS,
    PREPOSITIONS,
    RELATIVES,
    VIEWS,
    Verb,
    Vocabulary,
    Word,
    vocabulary,
)

_POSSESSIVE = re.compile(r"_?['\u2019]_?s(?![^\W_])")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
# Letters with digits among them are a code, such as "4x4", and no word.
_TOKEN = re.compile(r"""'s(?![^\W_])|[^\W\d_]+(?:\d+[^\W\d_][^\W_]*)?|\d[^\W_]*|[,.;:!?"&/+]""")
_COMMON_CUT = re.compile(r"_(?:in|on|with|is|that|at|to|near|behind|wearing|holding)_[^_]+")
_STOPS = frozenset(',.;:!?"')
_BREAKS = COPULAS | CONJUNCTIONS | PREPOSITIONS | RELATIVES | _STOPS | LEADS
_LINKS = COPULAS | CONJUNCTIONS | _STOPS | {"of"}  # past these, the subject may be still to come
_GRAMMAR = _BREAKS | DETERMINERS | {"'s"}
_ONE = frozenset({"a", "an", "one", "another"})
_ARTICLES = frozenset({"a", "an", "the"})
_BEING = COPULAS | {"be", "'s", "resembles"}
_FREE_OF = re.compile(r"[^\W_]+-free(?![^\W_])")
_STUFF = ("substance", "plant", "object", "phenomenon")
_THINGS = ("artifact", "animal", "food", "plant")
_END = Word(".")
_LONGEST_COMPOUND = 4
_MOST_WORDS = 60  # a head comes early, and so a long text costs no more than a short one


class Head(NamedTuple):
    word: str  # as WordNet spells it
    rule: str
    qualifiers: tuple[str, ...] = ()


def find_head(spelling: str, wordnet: WordNet) -> Head | None:
    qualifiers: tuple[str, ...] = ()
    if "(" in spelling or "[" in spelling:
        within = _TOKEN.findall(" ".join(_BRACKETS.findall(spelling)))[:_MOST_WORDS]
        qualifiers = tuple(word for word in within if word.isalpha() and word not in _GRAMMAR)
        spelling = _BRACKETS.sub("_", spelling)
    # Most heads are settled by a phrase's opening, which many phrases share.
    opening = _COMMON_CUT.search(spelling)
    head = _opening_head(spelling[: opening.end()], wordnet) if opening else None
    if head is None or head.rule != "cut" or head.word in PLACEHOLDERS:
        head = _head(spelling, wordnet)
    return Head(head.word, "qualifier", qualifiers) if head and qualifiers else head


def _head(spelling: str, wordnet: WordNet) -> Head | None:
    lexicon = vocabulary(wordnet)
    if "'" in spelling or "\u2019" in spelling:
        spelling = _POSSESSIVE.sub("_'s", spelling)
    if "-free" in spelling:
        spelling = _FREE_OF.sub("_", spelling)
    only_letters = spelling.replace("_", "").isalpha()  # the usual case, and quicker than the pattern
    tokens = (spelling.replace("_", " ").split() if only_letters else _TOKEN.findall(spelling))[:_MOST_WORDS]
    if len(tokens) == 2 and spelling == "-".join(tokens) and _is_material(tokens[0], tokens[1], lexicon):
        return Head(tokens[0], "qualifier", (tokens[1],))
    words = [*chain(*map(lexicon.words, tokens))]
    if "non" in spelling:
        words = _less_negated(words)
    start = _after_lead_in(words)
    if start and (head := _first_head(words[start:], lexicon)):
        return Head(head.word, "lead-in")
    head = _first_head(words, lexicon)
    return Head(head.word, "run together") if head and len(words) > len(tokens) == 1 else head


_opening_head = lru_cache(maxsize=1 << 14)(_head)


def _less_negated(words: list[Word]) -> list[Word]:
    """A "non-road" is no road, but a "non-flooded road" is one."""
    return [word for last, word in pairwise([_END, *words]) if "non" not in (last.text, word.text)]


def _after_lead_in(words: list[Word]) -> int:
    """Where the answer starts in "the object is a car", "it looks like a dog" and "an image with a cat"."""
    last = ""
    for place, (word, following) in enumerate(pairwise(words), 1):
        text = word.text
        if text in NEGATIONS:
            break
        if following.text in _ARTICLES and (
            text in _BEING or (last, text) == ("looks", "like") or (last in PICTURES and text == "with")
        ):
            return place
        is_filler = text in _GRAMMAR or text in PLACEHOLDERS or word.adjective or word.closing
        if word.noun and not is_filler:
            break
        last = text
    return 0


def only_adjectives(spelling: str, wordnet: WordNet) -> bool:
    word = vocabulary(wordnet).word
    return all(token in _GRAMMAR or word(token).adjective for token in _TOKEN.findall(spelling))


def _is_material(thing: str, material: str, lexicon: Vocabulary) -> bool:
    """As in `wall-brick`."""
    wordnet = lexicon.wordnet
    if not lexicon.word(thing).noun or lexicon.word(thing).adjective or lexicon.compound(thing, material):
        return False
    return any(
        is_a(concept, kind, wordnet)
        for concept in word_label(material, wordnet).candidates
        for kind in ("building_material", "wood", "marble")
    )


def _first_head(words: list[Word], lexicon: Vocabulary) -> Head | None:
    """Goes from one run of words to the next, until one has a head."""
    last = len(words)
    words = [*words, _END, _END]
    start, after_of = _after_place(words), False
    fallback: Head | None = None
    while start < last:
        run, end = _run(words, start, lexicon)
        head, stop = _head_of(run, lexicon), words[end].text
        if stop == "of" and run and (compound := _compound_with_of(run[-1], words[end + 1], lexicon)):
            return Head(compound, "compound")
        beside = head and run[-1].text in ("left", "right")  # "a dog left of the cat"
        if stop in LEADS and (not run or run[-1].measure) and not beside:
            after_of = True
        elif head:
            return Head(head.word, "of" if after_of else "cut") if after_of or end < last else head
        fallback = fallback or head or _last_resort(run, lexicon)
        if stop in NEGATIONS or (run and stop not in _LINKS and not (stop in LEADS and after_of)):
            break
        start = end + 1
    return fallback


def _after_place(words: list[Word]) -> int:
    """Where the subject starts in "on the left, a dog" and "in the sky is a kite"."""
    if words[0].text in PREPOSITIONS and words[1].text in DETERMINERS:
        return next(i for i, word in enumerate(words) if word.text in _STOPS or word.text in COPULAS) + 1
    return 0


def _run(words: list[Word], start: int, lexicon: Vocabulary) -> tuple[list[Word], int]:
    """The words from `start` up to the first cut, less the words of grammar; and the place of that cut."""
    run: list[Word] = []
    noun: Word | None = None  # the last so far
    single = False
    for end in range(start, len(words) - 1):
        word, following = words[end], words[end + 1]
        text = word.text
        if text == "'s":
            if following.text in _GRAMMAR and noun:
                break
            noun = None
        elif text in DETERMINERS:
            if noun or (run and not run[-1].measure and (run[-1].noun or run[-1].mostly_verb)):
                break
            single = text in _ONE
        elif text in ("no", "do", "not") and not run and any(later.text == "sign" for later in words[end:]):
            continue  # "no parking sign", "do not enter sign"
        elif text in _BREAKS:
            if (
                noun
                and noun.mostly_verb
                and following.text not in _GRAMMAR
                and lexicon.compound(noun.text, text)
            ):
                continue  # "a pick up truck"
            if noun or not _goes_on(run, word, following):
                break
        elif word.verb and run and _is_verb(noun, word, following, single, run[-1], lexicon):
            break
        elif not text[0].isdigit():
            run.append(word)
            if word.noun and not word.adjective and not word.closing:
                noun = word
    return run, end


def _goes_on(run: list[Word], word: Word, following: Word) -> bool:
    """Before any noun, nothing is cut in "black and white", "the far left" or "a carry on bag"."""
    if word.text not in PREPOSITIONS:
        return (word.text in CONJUNCTIONS or word.text == ",") and following.text not in _GRAMMAR
    if not run:
        return True
    if following.text in DETERMINERS or run[-1].visible:
        return False
    return run[-1].mostly_verb or following.closing or following.text == "of"


def _is_verb(
    noun: Word | None, word: Word, following: Word, single: bool, last: Word, lexicon: Vocabulary
) -> bool:
    """Whether a word that may be a verb is one here, after `noun`."""
    has_object = following.text in DETERMINERS
    if noun is None:
        return has_object and last.noun and word.verb is not Verb.PLAIN
    if word.verb is Verb.PLAIN:
        likely = word.mostly_verb and following is not _END and not word.adjective and word.text not in VIEWS
        return (noun.plural or noun.animate) and (likely or (has_object and noun.plural))
    if word.verb is Verb.THIRD_PERSON:
        if not word.noun or has_object:
            return True
        if following is _END and not noun.animate:
            return False
        return single or (word.mostly_verb and not lexicon.compound(last.text, word.text))
    if word.verb is Verb.PAST:
        # "Snow covered mountain" goes on, and so does "black haired man".
        goes_on = word.text.endswith("ed") and following.text not in _GRAMMAR and not noun.plural
        return word.mostly_verb and not goes_on
    if has_object or noun.plural:
        return True
    if (compound := lexicon.compound(last.text, word.text)) and lexicon.word(compound).visible:
        return False
    # "Wood dining table" goes on, but not "man riding horse".
    return word.mostly_verb and (noun.animate or not lexicon.compound(word.text, following.text))


def _head_of(run: list[Word], lexicon: Vocabulary) -> Head | None:
    """The last noun, as the longest compound, passing over closing words."""
    texts = [word.text for word in run]
    for end in range(len(run), 0, -1):
        word, rule = run[end - 1], None if end == len(run) else "view or state"
        for start in range(max(end - _LONGEST_COMPOUND, 0), end - 1):
            compound = lexicon.compound(*texts[start:end])
            if compound and _is_meant(compound, run[start:end], lexicon):
                return Head(compound, rule or "compound")
        if word.noun and not word.closing:
            return Head(word.text, rule or "last noun")
    return None


def _last_resort(run: list[Word], lexicon: Vocabulary) -> Head | None:
    """A word that is more often something else may still name a thing: "a husky", "a red top"."""
    word = next((word for word in reversed(run) if not word.closing), _END)
    if word.visible and not word.colour and _category(word.text, lexicon) in _THINGS:
        return Head(word.text, "last noun" if word is run[-1] else "view or state")
    last = run[-1] if run else _END
    if last.closing and (stuff := _stuff_of(word, lexicon)):
        return Head(stuff, "view or state")
    return Head(last.text, "last noun") if last.visible and last.closing and last.noun else None


def _stuff_of(adjective: Word, lexicon: Vocabulary) -> str | None:
    """What a "grassy" or "muddy" area is of."""
    stem = adjective.text.removesuffix("y")
    if not adjective.adjective or stem == adjective.text or len(stem) < 4:  # "tiny" is not of tin
        return None
    nouns = filter(in_presets, (stem, stem[:-1] if stem[-1] == stem[-2] else stem + "e"))
    return next((noun for noun in nouns if _category(noun, lexicon) in _STUFF), None)


def _category(noun: str, lexicon: Vocabulary) -> str:
    sense, _ = choose_sense(word_label(noun, lexicon.wordnet), lexicon.wordnet)
    return lexicon.wordnet.category(sense)


def _is_meant(compound: str, parts: Sequence[Word], lexicon: Vocabulary) -> bool:
    """Whether the words mean WordNet's compound: "a white horse" is no wave, "the top banana" no person."""
    first, last, whole = parts[0], parts[-1], lexicon.word(compound)
    if last.text in VIEWS:
        return whole.visible and "_" not in compound and not (first.closing or first.adjective)
    described = (first.adjective or first.closing) and last.noun and last.visible
    if described and (first.colour or not whole.visible or _category(compound, lexicon) == "person"):
        return is_kind_of(word_label(compound, lexicon.wordnet), last.text, lexicon.wordnet)
    return whole.visible or not last.closing


def _compound_with_of(before: Word, after: Word, lexicon: Vocabulary) -> str | None:
    """As in "chest of drawers", but not "cup of tea"."""
    compound = lexicon.compound(before.text, "of", after.text)
    candidates = word_label(compound, lexicon.wordnet).candidates if compound else ()
    return compound if any(can_be_seen(concept, lexicon.wordnet) for concept in candidates) else None
