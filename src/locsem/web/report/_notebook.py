"""A result's compact form. It has no script and no style sheet, which notebooks strip or let leak."""

import math
import re
from collections.abc import Iterator
from html import escape

from locsem._errors import some
from locsem.analysis import Result
from locsem.measures import missing_measures
from locsem.web.report._classes import confusions
from locsem.web.report._scores import cards, scores
from locsem.web.report._verdicts import VERDICTS

_CELL = "padding:3px 16px 3px 0;background:none;text-align"
_QUIET = "opacity:.75;font-size:.9em"
_LINE = "margin:6px 0 0"


def notebook_card(result: Result) -> str:
    """It takes its text colour from the notebook, and so suits any theme."""
    images = f"{result.images:,} image{'s' * (result.images != 1)}"
    shares = [(verdict, share) for verdict in VERDICTS if (share := result.verdicts[verdict.name]) > 0]
    bar = "".join(
        f'<span title="{verdict.name}" style="flex:{share:.5f};background:{verdict.colour}"></span>'
        for verdict, share in shares
    )
    legend = " ".join(
        f'<span style="margin-right:10px;white-space:nowrap"><span style="color:{verdict.colour}">■</span> '
        f"{verdict.name} {share:.1%}</span>"
        for verdict, share in shares
    )
    remarks = "".join(f'<div style="{_LINE};{_QUIET}">{_with_code(line)}</div>' for line in _remarks(result))
    return (
        '<div style="max-width:760px;padding:12px 16px;border:1px solid #8886;border-radius:10px">'
        f"<div><b>locsem</b> · {images}</div>"
        f'<table style="{_LINE};color:inherit;font:inherit">{"".join(_rows(result))}</table>'
        f'<div style="display:flex;gap:2px;height:14px;margin-top:10px">{bar}</div>'
        f'<div style="{_LINE};font-size:.9em">{legend}</div>{remarks}</div>'
    )


def _with_code(message: str) -> str:
    return re.sub(r"`(\w+(?:=[^`]+)?)`", r"<code>\1</code>", escape(message))


def _rows(result: Result) -> Iterator[str]:
    found = scores(result)
    for card in cards([result]):
        if not math.isnan(score := found[card["key"]]["score"]):
            yield (
                f'<tr style="background:none"><th style="{_CELL}:left">{card["title"]}</th>'
                f'<td style="{_CELL}:right"><b>{score:.4f}</b></td>'
                f'<td style="{_CELL}:left;{_QUIET}">{escape(card["meaning"])}</td></tr>'
            )


def _remarks(result: Result) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in result.warnings)
    yield from result.notes
    yield from missing_measures(measure for measure in result.measures.values() if measure.applies)
    if commonest := confusions(result)[:3]:
        yield "Commonest confusions: " + ", ".join(
            f"{row['truth']} → {row['word']} ({row['share']:.1%})" for row in commonest
        )
    if result.guesses:
        labels = dict.fromkeys(guess.label for guess in result.guesses)
        yield f"Guesses were made about {some(labels, 4)}; see result.guesses."
    yield "locsem.web.write_report(result, 'report.html') writes the full report."
