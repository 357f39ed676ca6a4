"""A table as Markdown, LaTeX or CSV. In each, users' text stays text."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import groupby

from locsem._errors import printable
from locsem.analysis._export import csv_text
from locsem.analysis.tables._grid import Cell, Grid

# More rows than this may not fit on a page.
_PAGE_ROWS = 40

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return f"$\\{name.lower() if letter.islower() else name.capitalize()}$"


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After the end of a row, these would be read as its arguments.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {letter: _greek(letter) for letter in _GREEK}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "†": r"$\dagger$",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
    }
)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _in_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", _one_line(text))


def _text(cell: Cell, digits: int, bold: str, dagger: str, plus_minus: str, lacking: str) -> str:
    if math.isnan(cell.value):
        return lacking
    text = cell.shown(cell.value, digits)
    text = (bold % text if cell.is_best else text) + dagger * cell.within_noise
    if not math.isnan(cell.spread):
        text += f" {plus_minus} {cell.shown(cell.spread, digits)}"
    if not math.isnan(cell.low):
        text += f" [{cell.shown(cell.low, digits)}, {cell.shown(cell.high, digits)}]"
    return text


def markdown(grid: Grid) -> str:
    header = [*grid.corner, *map(" ".join, grid.columns)]
    if grid.corner == ["model"] and len({group for group, _ in grid.columns}) == 1:
        header = [*grid.corner, *(title for _, title in grid.columns)]
    lines = [list(map(_in_markdown, header))] + [
        [*map(_in_markdown, names), *(_text(c, grid.digits, "**%s**", "†", "±", "\u2013") for c in cells)]
        for names, cells in grid.rows
    ]
    widths, left = [max(3, *map(len, column)) for column in zip(*lines, strict=True)], len(grid.corner)
    lines.insert(1, ["-" * w if i < left else "-" * (w - 1) + ":" for i, w in enumerate(widths)])
    padded = (
        (t.ljust(widths[i]) if i < left else t.rjust(widths[i]) for i, t in enumerate(x)) for x in lines
    )
    table = "".join(f"| {' | '.join(line)} |\n" for line in padded)
    return f"{table}\n{_in_markdown(' '.join(grid.notes))}\n"


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def latex(grid: Grid) -> str:
    spans, rules, first = [], [], len(grid.corner) + 1
    for group, columns in groupby(group for group, _ in grid.columns):
        count = len(list(columns))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{_in_latex(group)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    head = [
        r"\toprule",
        _latex_row([""] * len(grid.corner) + spans),
        " ".join(rules),
        _latex_row(map(_in_latex, [*grid.corner, *(title for _, title in grid.columns)])),
        r"\midrule",
    ]
    body = []
    for names, cells in grid.rows:
        # A mark that ends a cell hangs outside it, so that the digits stay aligned.
        marks = [
            r"\rlap{$^\dagger$}" if math.isnan(c.low) and math.isnan(c.spread) else r"$^\dagger$"
            for c in cells
        ]
        texts = (
            _text(cell, grid.digits, r"\textbf{%s}", mark, r"$\pm$", "--")
            for cell, mark in zip(cells, marks, strict=True)
        )
        body += [r"\midrule"] * (grid.corner[-1] == "class" and names[-1] == "mean")
        body.append(_latex_row([*map(_in_latex, names), *texts]))
    layout = "l" * len(grid.corner) + "r" * len(grid.columns)
    note = rf"{{\footnotesize {_in_latex(' '.join(grid.notes))}\par}}"
    if len(body) > _PAGE_ROWS:
        start = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{layout}}}"]
        lines = [*start, *head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}", rf"\noindent{note}"]
    else:
        start = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering"]
        tabular = [rf"\begin{{tabular}}{{{layout}}}", *head, *body, r"\bottomrule", r"\end{tabular}"]
        lines = [*start, *tabular, rf"\par\smallskip\parbox{{\linewidth}}{note}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def csv(grid: Grid) -> str:
    """One number in each cell, and no footnote."""
    parts = [
        (place, part, " ".join(titles) + suffix)
        for place, titles in enumerate(grid.columns)
        for part, suffix in (("value", ""), ("spread", " sd"), ("low", " low"), ("high", " high"))
        if part == "value" or any(not math.isnan(getattr(cells[place], part)) for _, cells in grid.rows)
    ]

    def number(cell: Cell, part: str) -> float | None:
        value = getattr(cell, part)
        return None if math.isnan(value) else float(cell.shown(value, grid.digits))

    rows = ([*names, *(number(cells[place], part) for place, part, _ in parts)] for names, cells in grid.rows)
    return csv_text([[*grid.corner, *(title for *_, title in parts)], *rows], "\n")


FORMATS: dict[str, Callable[[Grid], str]] = {"markdown": markdown, "latex": latex, "csv": csv}
