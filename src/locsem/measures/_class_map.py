"""Which truth class each predicted word counts as, for mIoU and PQ."""

from collections.abc import Iterator

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import spelling_of
from locsem.measures._benchmarks import BenchmarkRules
from locsem.measures._senses import WordSenses
from locsem.measures._truth_classes import TruthClasses, as_key
from locsem.records import ABSTAINED, Reference, Settings, Vocabulary


class ClassMap:
    """`of_word` has `len(classes)` for a word with no class. `reasons` says what decided."""

    def __init__(self, meanings: WordSenses, settings: Settings) -> None:
        vocabulary = meanings.dataset.vocabulary
        self._meanings = meanings
        self.classes = classes = TruthClasses(vocabulary, meanings.labels)
        self._rules = BenchmarkRules(meanings, classes) if vocabulary.is_natural else None
        given = overrides(vocabulary, classes, settings)
        of_word = [len(classes)] * len(vocabulary.words)
        self.reasons = ["none"] * len(vocabulary.words)
        firsts: dict[object, int] = {}
        for word in range(ABSTAINED + 1, len(vocabulary.words)):
            if word in given:
                of_word[word], self.reasons[word] = given[word], "given"
                continue
            if (first := firsts.setdefault(self._sameness(word), word)) != word:
                of_word[word], self.reasons[word] = of_word[first], self.reasons[first]
                continue
            reason, found = next(
                ((why, found) for why, found in self._candidates(word) if found), ("none", set())
            )
            if len(found) > 1 and self._rules:
                found = self._rules.narrowed(word, found)
            self.reasons[word] = "tie" if len(found) > 1 else reason
            if len(found) == 1:
                of_word[word] = min(found)
        self.of_word = np.array(of_word)

    def _sameness(self, number: int) -> object:
        """Equal for the many phrases that say no more than their head."""
        word = self._meanings.dataset.vocabulary.words[number]
        if not word.reading.is_phrase or word.name or word.entry is not None:
            return number
        if self._rules and (self._rules.listed(number) or self._rules.describing(number)):
            return number
        is_class = word.called in self.classes.by_name or word.called in self.classes.by_spelling
        return is_class and word.called, word.concept, word.label.word, word.label.candidates

    def _candidates(self, number: int) -> Iterator[tuple[str, set[int]]]:
        meanings, classes = self._meanings, self.classes
        word, stated = meanings.dataset.vocabulary.words[number], meanings.stated[number]
        if word.entry is not None:
            yield "id", {int(classes.of_entry[word.entry])}
        # Two tables may both have several classes of one concept, which only their names tell apart.
        yield "name", {c for c in classes.by_name.get(word.name, ()) if classes.concepts[c] == stated}
        if self._rules and not word.reading.is_alias:
            yield "preset", self._rules.listed(number)
        if self._rules and word.concept is None and word.reading.bare not in classes.by_name:
            yield "includes", self._rules.describing(number)
        yield "name", classes.by_name.get(word.called, set())
        yield "spelling", classes.by_spelling.get(word.called, set())
        for senses in (meanings.senses[number], word.label.candidates if stated is None else stated):
            yield "sense", {c for sense in senses for c in classes.by_concept.get(sense, ())}
        if self._rules:
            yield "includes", self._rules.including(number)
        above = meanings.nearest_above(number, classes.by_concept)
        yield "ancestor", {c for concept in above for c in classes.by_concept[concept]}


def overrides(vocabulary: Vocabulary, classes: TruthClasses, settings: Settings) -> dict[int, int]:
    """The user's own choices: a class for each word."""
    if not settings.class_map:
        return {}
    named: dict[str | None, list[int]] = {}
    spelled: dict[str | None, list[int]] = {}
    for number, word in enumerate(vocabulary.words[1:], 1):
        named.setdefault(spelling_of(word.title), []).append(number)
        spelled.setdefault(word.label.spelling, []).append(number)

    def words_of(reference: Reference) -> list[int]:
        spelling = spelling_of(reference) if isinstance(reference, str) else None
        by_id = vocabulary.word_numbers.get(None, {}).get(as_key(reference))
        return named.get(spelling) or spelled.get(spelling) or ([] if by_id is None else [by_id])

    found: dict[int, int] = {}
    for reference, target in settings.class_map:
        chosen = len(classes) if target is None else classes.find(target, "class_map")
        words = words_of(reference)
        # With a table per image, a word may just not have come up.
        if not words and list(vocabulary.word_weights) == [None]:
            raise InputError(
                f"class_map: the predicted table has no word {reference!r}; give a word or its id"
            )
        for number in words:
            if found.setdefault(number, chosen) != chosen:
                raise InputError(
                    f"class_map: {vocabulary.words[number].title!r} has two classes; give it one"
                )
    return found
