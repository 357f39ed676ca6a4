"""The truth's concepts as a tree, with the frequency score that was earned under each branch."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from locsem.analysis import Result
from locsem.lexicon import WordNet

Node = dict[str, Any]

_GLOSS_LENGTH = 110


def short_gloss(wordnet: WordNet, concept: int) -> str:
    gloss = wordnet.gloss(concept).partition('; "')[0]
    return gloss if len(gloss) <= _GLOSS_LENGTH else gloss[:_GLOSS_LENGTH].rpartition(" ")[0] + "…"


def truth_tree(results: Sequence[Result]) -> list[Node]:
    """Each concept hangs under one parent, so that weights add up. A step with one branch is passed over.

    `by` has each system's weight, and the credit that it earned.
    """
    vocabulary, classes = results[0].dataset.vocabulary, results[0].evaluation.class_map.classes
    wordnet, taxonomy = vocabulary.wordnet, vocabulary.taxonomy
    concepts = results[0].evaluation.weighting.labels.concepts.tolist()
    names = zip(concepts, vocabulary.concept_names(concepts), strict=True)
    labels = {concept: name for concept, name in names if name in results[0].per_concept}

    @cache
    def depth(concept: int) -> int:
        return max(map(depth, taxonomy.parents(concept)), default=-1) + 1

    below: dict[int | None, set[int]] = {}
    for concept in labels:
        while parents := taxonomy.stated_parents(concept) or taxonomy.parents(concept):
            # The longest way up is the most telling: a person is an organism before a causal agent.
            parent = max(parents, key=depth)
            below.setdefault(parent, set()).add(concept)
            concept = parent
        below.setdefault(None, set()).add(concept)

    def described(concept: int) -> Node:
        if concept >= len(wordnet):
            return {"name": vocabulary.concept_name(concept), "concept": None, "gloss": ""}
        name = wordnet.lemmas(concept)[0].replace("_", " ")
        return {"name": name, "concept": wordnet.name(concept), "gloss": short_gloss(wordnet, concept)}

    def leaf(concept: int) -> Node:
        rows = [result.per_concept[labels[concept]] for result in results]
        having = sorted(classes.by_concept.get(concept, ()))
        own = [classes.names[c] for c in having if len(classes.concepts[c]) == 1]
        node = described(concept) | {"labels": 1, "by": [[row["weight"], row["frequency"]] for row in rows]}
        return node | {"name": ", ".join(own)} if own else node

    def grown(concept: int) -> Node:
        children = [grown(child) for child in sorted(below.get(concept, ()))]
        if concept in labels:
            children.append(leaf(concept))
        return children[0] if len(children) == 1 else _branch(described(concept), children)

    roots = sorted(below.get(None, ()))
    found = [grown(root) for root in roots if root < len(wordnet)]
    if outside := [grown(root) for root in roots if root >= len(wordnet)]:
        found.append(_branch({"name": "Not in WordNet", "concept": None, "gloss": ""}, outside))
    return found


def _branch(node: Node, children: list[Node]) -> Node:
    figures = []
    for parts in zip(*(child["by"] for child in children), strict=True):
        weight = math.fsum(weight for weight, _ in parts)
        earned = math.fsum(part * credit for part, credit in parts)
        figures.append([weight, earned / weight if weight else 0.0])
    return node | {
        "labels": sum(child["labels"] for child in children),
        "by": figures,
        "children": sorted(children, key=lambda child: -child["by"][0][0]),
    }
