"""What the report and a notebook say of each verdict."""

from typing import NamedTuple

from locsem.measures import VERDICTS as NAMES


class Verdict(NamedTuple):
    name: str
    colour: str
    meaning: str


# From right to wrong, in Okabe and Ito's colours.
VERDICTS = (
    Verdict("same", "#0072b2", "The truth's own concept, by any of its words."),
    Verdict("more general", "#56b4e9", "True but vague, as “animal” is for a tiger. Earns part credit."),
    Verdict(
        "more specific",
        "#009e73",
        "A kind of the truth, as “oak” is of tree. Right if the truth has no finer word.",
    ),
    Verdict("a part", "#f0e442", "A part or member of the truth, as “window” is of a building."),
    Verdict("sibling", "#e69f00", "Another kind of the same thing, as “lion” is for a tiger."),
    Verdict("unrelated", "#d55e00", "No close link in WordNet."),
    Verdict("not in WordNet", "#cc79a7", "The word or the label is unknown, and the spellings differ."),
    Verdict("abstained", "#999999", "No answer was given."),
)

# For each of the engine's verdicts, its position above. Truth with no concept gets the one after the last.
PLACES = (*([verdict.name for verdict in VERDICTS].index(name) for name in NAMES), len(VERDICTS))
