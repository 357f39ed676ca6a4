"""WordNet's links, with the is-a links that one run adds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.lexicon._wordnet import Ragged, Relations, WordNet

MAX_DEPTH = 100  # WordNet's own is 19


class Taxonomy:
    """`stated` has the (child, parent) links that were given, and `heads` the concept above each phrase."""

    def __init__(
        self,
        wordnet: WordNet,
        stated: Iterable[tuple[int, int]],
        heads: Mapping[int, int],
        names: Callable[[Iterable[int]], list[str]],
    ) -> None:
        self._wordnet = wordnet
        self._stated = dict.fromkeys(stated)
        self._added: dict[int, tuple[int, ...]] = {}
        for child, parent in sorted(self._stated):
            if parent not in wordnet.parents(child):
                self._added[child] = (*self._added.get(child, ()), parent)
        self._check(names)
        above_some = {parent for _, parent in self._stated}
        for phrase, head in heads.items():
            # What is stated wins: with "water" under "open water", that phrase is no kind of water.
            if (phrase, head) not in self._stated and not (
                phrase in above_some and phrase in self._above([head])
            ):
                self._added[phrase] = (*self._added.get(phrase, ()), head)
        links = [(child, parent) for child, parents in self._added.items() for parent in parents]
        self._links = wordnet.links_with(links) if links else None

    def parents(self, concept: int) -> tuple[int, ...]:
        return self._added.get(concept, ()) + self._wordnet.parents(concept)

    def stated_parents(self, concept: int) -> tuple[int, ...]:
        return tuple(parent for parent in self.parents(concept) if (concept, parent) in self._stated)

    def ancestors(
        self, concepts: Sequence[int] | NDArray[Any], relations: Relations
    ) -> tuple[Ragged, NDArray[np.int32]]:
        """As `WordNet.ancestors`."""
        return self._wordnet.ancestors(concepts, relations, self._links)

    def preferred(self, concept: int, tied: tuple[int, ...]) -> tuple[int, ...]:
        """Of ancestors that are equally far above a concept, those that a stated link leads to, if any."""
        level, linked = {concept}, set[int]()
        while self._stated and level and level.isdisjoint(tied):
            links = [(child, parent) for child in level for parent in self.parents(child)]
            linked = {parent for child, parent in links if child in linked or (child, parent) in self._stated}
            level = {parent for _, parent in links}
        return tuple(ancestor for ancestor in tied if ancestor in linked) or tied

    def _above(self, concepts: Iterable[int]) -> dict[int, tuple[int, ...]]:
        """The parents of these concepts, and of all above them."""
        found: dict[int, tuple[int, ...]] = {}
        waiting = list(concepts)
        while waiting:
            if (concept := waiting.pop()) not in found:
                found[concept] = self.parents(concept)
                waiting += found[concept]
        return found

    def _check(self, names: Callable[[Iterable[int]], list[str]]) -> None:
        graph = self._above(self._added)
        try:
            order = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            circle = some(names(reversed(error.args[1])), 12).replace(", ", " is a ")
            raise InputError(
                f"the links of `taxonomy` and the classes' includes make a circle: {circle}; "
                "remove a link, or swap its child and parent"
            ) from None
        depths: dict[int, int] = {}
        for concept in order:
            depths[concept] = max((depths[parent] + 1 for parent in graph[concept]), default=0)
            if depths[concept] > MAX_DEPTH:
                raise InputError(
                    f"`taxonomy` puts {names([concept])[0]!r} past the limit of {MAX_DEPTH} levels"
                )
