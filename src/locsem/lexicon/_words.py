"""What one word of a phrase can be: noun, adjective, form of a verb, or a word of grammar."""

from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from locsem.lexicon._labels import word_label
from locsem.lexicon._senses import can_be_seen, choose_sense, in_presets, is_a, is_person
from locsem.lexicon._wordnet import WordClass, WordNet, regular_singulars


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# WordNet has no words of grammar, or has them as nouns: "a" is a vitamin, "in" a metal and "is" iodine.
DETERMINERS = _words("""
    a an the this these those some any each every another both all several many few much more most such
    my your his her its our their it he she they we you i them him someone's there here very
    one two three four five six seven eight nine ten eleven twelve twenty multiple various
""")
COPULAS = _words("is are was were")
# After a word of picture or amount, or none, these lead to the head: "the image shows a car".
LEADS = _words("of shows showing depicts depicting contains containing see")
CONJUNCTIONS = _words("and or & / + but")
PREPOSITIONS = _words("""
    aboard about above across after against ahead along alongside amid amidst among amongst around as at atop
    away before behind below beneath beside besides between beyond by close closer closest down during except
    far farther farthest for from further furthest in infront inside into like mid near nearby nearer nearest
    next off on onto opposite out outside over past through throughout to together toward towards under
    underneath up upon via with within without
""")
RELATIVES = _words("""
    that which who whom whose where when while what has have had be been being does do not no
    named called labeled labelled
""")
NEGATIONS = _words("no not")

# As closing words, these tell how a thing is seen or how much there is of it, and not what it is.
VIEWS = _words("""
    side front frontal back rear left right top bottom middle center centre view profile part partial whole
    crop cropped occluded region area closeup background foreground surface body other stuff merged
""")
AMOUNTS = _words("""
    group pair row bunch stack pile heap herd flock cluster clump patch slice piece chunk half portion section
    image reflection silhouette
""")
# Before "of", these too tell the amount, the kind, the picture or the side of what follows.
MEASURES = (
    VIEWS
    | AMOUNTS
    | _words("""
    couple line set crowd collection array series lot number variety assortment bundle stretch expanse strip
    layer bit quarter segment serving loaf sheet roll bar mass swarm pack team family fleet bouquet rest dozen
    kind type sort breed species style
    picture photo photograph shot snapshot rendering outline glimpse scene
    edge end corner
""")
)

# A sentence that begins with these has yet to say what it sees.
PICTURES = _words("image picture photo photograph scene background")
PLACEHOLDERS = PICTURES | _words(
    "object thing item subject region area segment mask answer label class category"
)

_ENDINGS = {
    "s": (("s", ""), ("es", ""), ("ies", "y")),
    "ed": (("ed", "e"), ("ed", "")),
    "ing": (("ing", "e"), ("ing", "")),
    "er": (("er", ""), ("er", "e"), ("est", ""), ("est", "e")),
}
_LONGEST_RUN = 30  # letters in words that are run together
_VERB_USES_PER_NOUN_USE = (
    8  # up to here "building" and "painting" are things; "hanging" and "facing" are past it
)


class Verb(Enum):
    PLAIN = auto()
    THIRD_PERSON = auto()
    PAST = auto()
    ING = auto()


class Word(NamedTuple):
    text: str
    noun: bool = False  # it can be a head
    visible: bool = False
    plural: bool = False
    animate: bool = False
    colour: bool = False
    adjective: bool = False  # more often than it is a noun
    verb: Verb | None = None
    mostly_verb: bool = False
    closing: bool = False  # one of `VIEWS` or `AMOUNTS`, or an action: a head only for want of another
    measure: bool = False


class Vocabulary:
    """The words of one WordNet, by their part in a phrase."""

    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self._nouns = frozenset(wordnet.noun_spellings())
        self._verbs = wordnet.word_class("verb")
        self._adjectives = wordnet.word_class("adjective")
        self._adverbs = wordnet.word_class("adverb")
        self.words = lru_cache(maxsize=1 << 16)(self._split)
        self.compound = lru_cache(maxsize=1 << 16)(self._compound)
        self.word = lru_cache(maxsize=1 << 16)(self._word)

    def is_noun(self, spelling: str) -> bool:
        if spelling in self._nouns:
            return True
        return spelling.endswith(("s", "men")) and not self._nouns.isdisjoint(regular_singulars(spelling))

    def _compound(self, *parts: str) -> str | None:
        """The noun that WordNet spells with these words, apart, hyphened or as one."""
        spellings = ["_".join(parts), "-".join(parts), "".join(parts)]
        if len(parts) == 3:
            spellings.append("{}-{}_{}".format(*parts))
        return next(filter(self.is_noun, spellings), None)

    def _split(self, text: str) -> tuple[Word, ...]:
        """The word or, if it is none, the words that are run together in it."""
        if not text.isalpha() or len(text) > _LONGEST_RUN or self._is_known(text):
            return (self.word(text),)
        return tuple(map(self.word, self._parts(text, 3) or (text,)))

    def _parts(self, text: str, most: int) -> tuple[str, ...]:
        cuts = [(text[:i], text[i:]) for i in range(len(text) - 3, 1, -1)]
        for first, last in cuts:
            if self._is_listed(first) and self.compound(first, last):
                return first, last
        for first, last in cuts:
            if (
                self._is_listed(last)
                and self._is_common(last)
                and (last in VIEWS or not self.word(last).adjective or last.endswith("ing"))
            ):
                if self._is_listed(first) and self._is_common(first):
                    return first, last
                if most > 2 and last in VIEWS and (parts := self._parts(first, most - 1)):
                    return *parts, last
        return ()

    def _is_listed(self, text: str) -> bool:
        """A quick test, as most pieces of a word are no words."""
        nouns = self._nouns
        return text in nouns or text in self._adjectives.tag_counts or text in VIEWS or text[:-1] in nouns

    def _is_common(self, text: str) -> bool:
        # Rare words would explain any misspelling.
        word = self.word(text)
        forms = (text, *self.wordnet.base_forms(text))
        tagged = word.visible and len(text) > 2 and any(map(self.wordnet.first_sense_is_tagged, forms))
        describes = (word.adjective and len(text) > 2) or word.verb is Verb.ING
        return text in VIEWS or any(map(in_presets, forms)) or tagged or describes

    def _is_known(self, text: str) -> bool:
        return (
            any(text in group for group in (DETERMINERS, COPULAS, PREPOSITIONS, RELATIVES, VIEWS))
            or self.is_noun(text)
            or self._verb(text) is not None
            or self._modifier_count(text) is not None
        )

    def _word(self, text: str) -> Word:
        wordnet = self.wordnet
        verb, verb_count = self._verb(text) or (None, 0)
        modifier_count = self._modifier_count(text)
        if len(text) < 2 or text.isdigit() or not self.is_noun(text):
            return Word(
                text,
                adjective=modifier_count is not None,
                verb=verb,
                mostly_verb=verb is not None,
                closing=text in VIEWS,
                measure=text in MEASURES,
            )
        label, bases = word_label(text, wordnet), wordnet.base_forms(text)
        if not label.candidates:
            return Word(text)
        sense, _ = choose_sense(label, wordnet)
        forms = (text, *bases)
        uses = [use for form in forms for use in wordnet.uses(form)]
        noun_count = sum(use.tag_count for use in uses)
        thing_count = sum(use.tag_count for use in uses if can_be_seen(use.concept, wordnet))
        visible = can_be_seen(sense, wordnet)
        colour = not bases and any(is_a(concept, "color", wordnet) for concept in label.senses)
        adjective = modifier_count is not None and (colour or modifier_count > noun_count)
        if verb is Verb.ING:
            mostly_verb = not visible or verb_count > _VERB_USES_PER_NOUN_USE * (thing_count + 1)
        else:
            mostly_verb = verb_count > noun_count and all(text.startswith(base[:-1]) for base in bases)
        listed = any(map(in_presets, forms))
        mostly_verb = mostly_verb and not (listed and verb is not Verb.PLAIN)
        action = mostly_verb and (verb in (Verb.ING, Verb.PAST) or not visible)
        return Word(
            text,
            noun=listed or not adjective or (colour and wordnet.category(sense) == "food"),
            visible=visible,
            plural=text == "people" or (bool(bases) and not text.endswith("ss")),
            animate=text == "people" or wordnet.category(sense) == "animal" or is_person(sense, wordnet),
            colour=colour and (adjective or not visible),
            adjective=adjective,
            verb=verb,
            mostly_verb=mostly_verb,
            closing=action or any(form in VIEWS or form in AMOUNTS for form in forms),
            measure=not MEASURES.isdisjoint(forms),
        )

    def _verb(self, text: str) -> tuple[Verb, int] | None:
        """The form of a verb that the text is, and that verb's tag count."""
        ending = "ing" if text.endswith("ing") else "s" if text.endswith("s") else "ed"
        count = _base_count(text, ending, self._verbs)
        plain = self._verbs.tag_counts.get(text)
        if count is None or (plain is not None and (ending != "ing" or plain > count)):
            return None if plain is None else (Verb.PLAIN, plain)
        return {"ing": Verb.ING, "s": Verb.THIRD_PERSON, "ed": Verb.PAST}[ending], count

    def _modifier_count(self, text: str) -> int | None:
        counts = [
            words.tag_counts[text] for words in (self._adjectives, self._adverbs) if text in words.tag_counts
        ]
        if counts:
            return sum(counts)
        # "Cooler" and "liner" are no comparatives.
        return None if self.is_noun(text) else _base_count(text, "er", self._adjectives)


def _base_count(text: str, ending: str, words: WordClass) -> int | None:
    bases = [text.removesuffix(old) + new for old, new in _ENDINGS[ending] if text.endswith(old)]
    if text in words.exceptions:
        bases = [words.exceptions[text]]
    return max((words.tag_counts[base] for base in bases if base in words.tag_counts), default=None)


@cache
def vocabulary(wordnet: WordNet) -> Vocabulary:
    return Vocabulary(wordnet)
