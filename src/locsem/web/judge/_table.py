"""Barnard's table 6: how often people preferred each system, beside the automatic scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isclose
from typing import Any, NamedTuple

from locsem.web.judge._answers import Answers

# The paper found that raters without instructions go by frequency.
MEASURE_OF_QUESTION = {"range": "range", "frequency": "frequency", "generic": "frequency"}


class Scores(NamedTuple):
    """One measure's automatic scores, as (A, B)."""

    overall: tuple[float, float]
    by_photo: Mapping[str, tuple[float, float]]
    share: tuple[float, float] | None = None  # range alone has one


def tabulate(answers: Answers, systems: Sequence[str], scores: Mapping[str, Scores]) -> dict[str, Any]:
    """`scores` is by measure, and empty where there is no truth."""

    def questions(raters: Sequence[str]) -> dict[str, Any]:
        return {
            question: _cell(
                [
                    (photo, given[question])
                    for rater in raters
                    for photo, given in answers.raters[rater].items()
                    if question in given
                ],
                scores.get(measure),
            )
            for question, measure in MEASURE_OF_QUESTION.items()
        }

    raters = sorted(answers.raters)
    return {
        "systems": dict(zip("ab", systems, strict=True)),
        "questions": questions(raters),
        "raters": [{"name": rater, "questions": questions([rater])} for rater in raters],
    }


def _cell(given: list[tuple[str, str]], scores: Scores | None) -> dict[str, Any] | None:
    if not given:
        return None
    counts = Counter(answer for _, answer in given)
    preferred = _higher(counts["a"], counts["b"])
    cell: dict[str, Any] = {
        "answers": len(given),
        **{answer: counts[answer] / len(given) for answer in ("a", "b", "equal")},
        "preferred": preferred,
        "automatic": None,
    }
    if scores is not None:
        both = [
            (answer, _higher(*scores.by_photo[photo])) for photo, answer in given if photo in scores.by_photo
        ]
        decided = [pair for pair in both if "equal" not in pair]
        higher = _higher(*scores.overall)
        cell["automatic"] = {
            "a": scores.overall[0],
            "b": scores.overall[1],
            "preferred": higher,
            "agrees": None if "equal" in (preferred, higher) else preferred == higher,
            "decided": len(decided),
            "alike": sum(person == score for person, score in decided),
        }
        if scores.share:
            cell["automatic"]["share"] = dict(zip("ab", scores.share, strict=True))
    return cell


def _higher(a: float, b: float) -> str:
    return "equal" if isclose(a, b, rel_tol=1e-9) else "a" if a > b else "b"
