"""What each truth class was called, and the commonest confusions."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from locsem.analysis import Result
from locsem.records import ABSTAINED, IGNORED, Floats, Ints, group_pairs, starts_of, totals
from locsem.web.report._examples import examples
from locsem.web.report._verdicts import PLACES, VERDICTS

_WORDS_OF_A_CLASS = 12
_CONFUSIONS = 200
_SAME, _NO_CONCEPT = 0, len(VERDICTS)


class Calls(NamedTuple):
    """Pixels by truth class, predicted word and verdict, the most first."""

    truth: Ints
    word: Ints
    verdict: Ints
    pixels: Floats

    def shares(self, column: str, count: int) -> list[float]:
        """Of all pixels, for each "truth" class or each "word"."""
        return list(totals(getattr(self, column), self.pixels / self.pixels.sum(), count).tolist())


def calls_of(result: Result) -> Calls:
    run, pairs = result.evaluation, result.dataset.pairs
    kept = pairs.entry != IGNORED
    marks = pairs.word * len(PLACES) + np.take(PLACES, run.pair_verdicts)
    truth, marks, groups = group_pairs(run.class_map.classes.of_entry[pairs.entry[kept]], marks[kept])
    pixels = totals(groups, pairs.pixels[kept], len(truth))
    order = np.argsort(-pixels, kind="stable")
    words, verdicts = np.divmod(marks[order], len(PLACES))
    return Calls(truth[order], words, verdicts, pixels[order])


def class_rows(results: Sequence[Result]) -> list[dict[str, Any]]:
    """The classes that the truth or any prediction has. `by` has each system's figures."""
    classes, vocabulary = results[0].evaluation.class_map.classes, results[0].dataset.vocabulary
    shares = calls_of(results[0]).shares("truth", len(classes))
    by_class = zip(*map(_class_figures, results), strict=True)
    found = examples(results[0], ())[0]
    rows = zip(classes.keys, classes.names, classes.concepts, shares, by_class, strict=True)
    return [
        {
            "id": key if isinstance(key, int) else None,
            "name": name,
            "concepts": vocabulary.concept_names(concepts),
            "share": share,
            "by": figures,
            "place": place,
            "images": found[place],
        }
        for place, (key, name, concepts, share, figures) in enumerate(rows)
        if share or any(not math.isnan(found["iou"]) for found in figures)
    ]


def _class_figures(result: Result) -> Iterator[dict[str, Any]]:
    classes, vocabulary = result.evaluation.class_map.classes, result.dataset.vocabulary
    calls = calls_of(result)
    order, starts = np.argsort(calls.truth, kind="stable"), starts_of(calls.truth, len(classes))
    columns = [column for measure in result.measures.values() for column in measure.class_titles]
    for position, key in enumerate(classes.keys):
        rows = order[starts[position] : starts[position + 1]]
        shares = calls.pixels[rows] / max(calls.pixels[rows].sum(), 1)
        names = vocabulary.concept_names(classes.concepts[position]) if len(rows) else []
        credits = [result.per_concept[name]["frequency"] for name in names if name in result.per_concept]
        row = result.per_class.get(key, {})
        yield {
            "frequency": sum(credits) / len(credits) if credits else math.nan,
            **{column: row.get(column, math.nan) for column in columns},
            "verdicts": totals(calls.verdict[rows], shares, len(PLACES)).tolist(),
            "called": [
                [word_title(result, calls.word[row]), int(calls.verdict[row]), float(share)]
                for row, share in zip(rows[:_WORDS_OF_A_CLASS], shares, strict=False)
            ],
            "others": max(0, len(rows) - _WORDS_OF_A_CLASS),
        }


def word_title(result: Result, word: int) -> str | None:
    """None for an abstention, since a word may be spelt like any name for it."""
    return None if word == ABSTAINED else result.dataset.vocabulary.words[word].title


def confusions(result: Result) -> list[dict[str, Any]]:
    """`share` is of all pixels that the truth does not ignore, and `ofClass` of the class's."""
    class_map, calls = result.evaluation.class_map, calls_of(result)
    mapped = class_map.of_word[calls.word]
    # Two classes may share a concept, and background has none, so the verdict alone does not settle it.
    is_other_class = (mapped != calls.truth) & (mapped != len(class_map.classes)) & (not result.miou.reason)
    is_right = np.where(calls.verdict == _NO_CONCEPT, mapped == calls.truth, calls.verdict == _SAME)
    wrong = np.flatnonzero((~is_right | is_other_class) & (calls.word != ABSTAINED))[:_CONFUSIONS]
    sizes = totals(calls.truth, calls.pixels, len(class_map.classes))
    rows = list(zip(*(column[wrong].tolist() for column in calls), strict=True))
    pairs = list(dict.fromkeys(row[:2] for row in rows))
    found = dict(zip(pairs, examples(result, pairs)[1], strict=True))
    return [
        {
            "place": truth,
            "images": found[truth, word],
            "truth": class_map.classes.names[truth],
            "word": word_title(result, word),
            "verdict": verdict,
            "share": pixels / sizes.sum(),
            "ofClass": pixels / sizes[truth],
        }
        for truth, word, verdict, pixels in rows
    ]
