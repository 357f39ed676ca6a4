"""Barnard's table 6: how often people preferred each system, beside the automatic scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isclose, isnan
from typing import Any, NamedTuple

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.evaluator import Evaluator
from locsem.jobs import Files, Running, make_plan, run_plan
from locsem.records import ImageId, Record, Settings
from locsem.web.judge._answers import Answers
from locsem.web.judge._labelings import Labelings

# The paper found that raters without instructions go by frequency.
MEASURE_OF_QUESTION = {"range": "range", "frequency": "frequency", "generic": "frequency"}


class Scores(NamedTuple):
    """One measure's automatic scores, as (A, B)."""

    overall: tuple[float, float]
    by_photo: Mapping[str, tuple[float, float]]
    share: tuple[float, float] | None = None  # range alone has one


def automatic_scores(
    truth: StrPath,
    systems: Sequence[Labelings],
    names: Sequence[str],
    files: Files,
    settings: Settings,
    jobs: int | None,
) -> dict[str, Scores]:
    """By measure, over those of the photos `names` that have truth: the same ones for both systems."""
    results = []
    for system in systems:
        own = files._replace(predicted_classes=system.classes, missing="skip")
        plan = make_plan(truth, system.folder.path, own, settings)
        name_of = {system.maps[name].path: name for name in names}
        records: dict[ImageId, Record] = {
            name_of[found.path]: record
            for image_id, record in run_plan(plan, Running(jobs)).records().items()
            if (found := plan.found[str(image_id)][1]) and found.path in name_of
        }
        if not records:
            raise InputError(f"{truth}: has truth for none of the photos that both systems label")
        results.append(Evaluator.from_records(plan.setup, records).result())
    a, b = results

    def scores(measure: str) -> Scores:
        both = {
            str(name): (row[measure], b.per_image[name][measure])
            for name, row in a.per_image.items()
            if name in b.per_image and not isnan(row[measure])
        }
        return Scores((getattr(a, measure).score, getattr(b, measure).score), both)

    shares = a.range.share, b.range.share
    return {"frequency": scores("frequency"), "range": scores("range")._replace(share=shares)}


def tabulate(answers: Answers, systems: Sequence[str], scores: Mapping[str, Scores]) -> dict[str, Any]:
    """`scores` is by measure, and empty where there is no truth."""

    def questions(raters: Sequence[str]) -> dict[str, Any]:
        given = [entry for rater in raters for entry in answers.raters[rater].items()]
        return {
            question: _cell(question, given, scores.get(measure))
            for question, measure in MEASURE_OF_QUESTION.items()
        }

    raters = sorted(answers.raters)
    return {
        "systems": dict(zip("ab", systems, strict=True)),
        "questions": questions(raters),
        "raters": [{"name": rater, "questions": questions([rater])} for rater in raters],
    }


def _cell(question: str, entries: list[tuple[str, dict[str, str]]], scores: Scores | None) -> Any:
    given = [(photo, answers[question]) for photo, answers in entries if question in answers]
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
