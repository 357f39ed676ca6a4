"""mIoU by level: the mean over groups of classes, such as Cityscapes' categories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from locsem._errors import InputError
from locsem.lexicon import spelling_of
from locsem.measures._confusion import Confusion
from locsem.measures._measure import Figure, Measure
from locsem.measures._truth_classes import TruthClasses
from locsem.records import IGNORED, Ints, Vocabulary, mean_of_known


@dataclass(frozen=True)
class GroupMeanIoU:
    """The mean IoU of `groups` groups of classes. `iou` has each group's, by its name."""

    score: float = math.nan
    groups: int = 0
    iou: dict[str, float] = field(default_factory=dict)
    reason: str | None = None


class Groups(NamedTuple):
    names: list[str]
    of_class: list[int]  # `len(names)` for a class in no group
    of_concept: dict[int, int]


def concept_groups(vocabulary: Vocabulary, classes: TruthClasses, given: Sequence[str]) -> Groups:
    """Each class joins the nearest of the given concepts above it."""
    firsts = [concepts[0] for concepts in classes.concepts if concepts]
    rows = vocabulary.taxonomy.ancestors(firsts, "is-a")[0]
    above_some = set(rows.values.tolist())
    of_concept: dict[int, int] = {}
    for position, text in enumerate(given):
        found = above_some.intersection(vocabulary.concepts_called(text))
        if not found and not (reading := vocabulary.read(text)).is_phrase:
            found = above_some.intersection(reading.label.candidates)
        if not found:
            raise InputError(
                f"`groups`: no class of the truth lies under {text!r}; see `locsem lookup` for others"
            )
        of_concept = dict.fromkeys(found, position) | of_concept
    nearest = iter(_nearest(vocabulary, firsts, of_concept, len(given)))
    return Groups(list(given), [next(nearest) if own else len(given) for own in classes.concepts], of_concept)


def _nearest(vocabulary: Vocabulary, concepts: list[int], of_concept: dict[int, int], none: int) -> list[int]:
    rows, steps = vocabulary.taxonomy.ancestors(concepts, "is-a")
    places = np.flatnonzero(np.isin(rows.values, list(of_concept)))
    above: dict[int, list[tuple[int, int]]] = {}
    for row, step, concept in zip(
        *(c[places].tolist() for c in (rows.owners(), steps, rows.values)), strict=True
    ):
        above.setdefault(row, []).append((step, concept))
    found = [none] * len(concepts)
    for row, pairs in above.items():
        tied = tuple(concept for step, concept in pairs if step == pairs[0][0])
        found[row] = min(of_concept[c] for c in vocabulary.taxonomy.preferred(concepts[row], tied))
    return found


class GroupMeanIoUMeasure(Measure):
    name, title, value_type = "group_miou", "Group mIoU", GroupMeanIoU
    meaning = "mIoU over groups of classes, so that a confusion within a group is no mistake."
    figures = (Figure("score", "Group mIoU", "group_miou", option="groups"),)

    @cached_property
    def lacking(self) -> str | None:
        table = self.run.dataset.setup.classes
        if self.run.settings.groups or (table and table.groups and self.run.dataset.vocabulary.has_one_table):
            return None
        return "give `groups`, or a class table with a column of groups"

    def compute(self) -> GroupMeanIoU:
        run, names = self.run, self._groups.names
        entry, word, pixels = (column[run.dataset.pairs.entry != IGNORED] for column in run.dataset.pairs)
        of_class = np.append(np.where(run.included, self._groups.of_class, len(names)), len(names))
        truth = of_class[run.class_map.classes.of_entry[entry]]
        counts = Confusion(truth, self._of_word(of_class)[word], pixels, len(names) + 1).counts
        iou, averaged = counts.iou[:-1], counts.present(run.settings.miou_over)[:-1]
        averaged &= np.isin(np.arange(len(names)), of_class)
        by_name = dict(zip(names, iou.tolist(), strict=True))
        return GroupMeanIoU(mean_of_known(iou[averaged]), int(averaged.sum()), by_name)

    def rule(self) -> str:
        return f"over {self.value.groups} group{'s' * (self.value.groups != 1)}"

    def class_columns(self) -> dict[str, Any]:
        names = [*self._groups.names, None]
        return {"group": [names[group] for group in self._groups.of_class]}

    @cached_property
    def _groups(self) -> Groups:
        run, classes = self.run, self.run.class_map.classes
        if run.settings.groups:
            return concept_groups(run.dataset.vocabulary, classes, run.settings.groups)
        given = run.dataset.setup.classes.groups if run.dataset.setup.classes else {}
        spellings = [spelling_of(given.get(int(key), "")) for key in classes.keys]
        titles = {spelling_of(name): name for name in reversed(given.values())}
        numbers = {spelling: n for n, spelling in enumerate(dict.fromkeys(filter(None, spellings)))}
        return Groups([titles[s] for s in numbers], [numbers.get(s, len(numbers)) for s in spellings], {})

    def _of_word(self, of_class: Ints) -> Ints:
        """A word counts for its class's group. One with no class may still name a group, or lie under one."""
        run, groups, none = self.run, self._groups, len(self._groups.names)
        found, vocabulary = of_class[run.class_map.of_word], run.dataset.vocabulary
        unmapped = [word for word, why in enumerate(run.class_map.reasons) if why in ("none", "tie")]
        senses = sorted({sense for word in unmapped if (sense := run.senses.known_senses[word]) is not None})
        by_sense: dict[int | None, int] = {None: none}
        by_sense.update(zip(senses, _nearest(vocabulary, senses, groups.of_concept, none), strict=True))
        by_name = {spelling_of(name): group for group, name in enumerate(groups.names)}
        for number in unmapped:
            word = vocabulary.words[number]
            named = by_name.get(word.name or word.reading.bare, by_name.get(word.label.word))
            found[number] = by_sense[run.senses.known_senses[number]] if named is None else named
        return np.asarray(found)
