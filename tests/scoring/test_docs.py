"""The figures of docs/measures.md."""

import ast
import doctest
import math
import re
from fractions import Fraction
from pathlib import Path

import pytest

from locsem import PAPER, Evaluator, Segmentation
from locsem.records._settings import CHOICES, Settings

PAGE = (Path(__file__).parents[2] / "docs/measures.md").read_text(encoding="utf-8")


def table(heading):
    """The rows of the table whose header starts so."""
    lines = PAGE[PAGE.index(f"| {heading}") :].partition("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def test_the_examples_print_what_the_page_shows():
    examples = doctest.DocTestParser().get_doctest(PAGE, {}, "measures.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples, clear_globs=False)
    assert (failed, attempted) == (0, PAGE.count(">>> "))
    for word, _, *factors, earns in table("word | on"):
        assert math.prod(map(Fraction, factors)) == Fraction(earns)
        assert examples.globs["result"].per_word[word]["frequency"] == pytest.approx(Fraction(earns))


def segmentation(text):
    pixels, labels = text.split(), {}
    for pixel in pixels:
        weights = {word: int(weight) for word, weight in re.findall(r"(\w+):(\d)", pixel)}
        labels[pixels.index(pixel)] = weights or pixel.partition("#")[0].replace("-", "unknown")
    return Segmentation([[pixels.index(pixel) for pixel in pixels]], labels)


@pytest.mark.parametrize("row", table("option | effect"), ids=lambda row: row[0])
def test_the_example_of_each_option(row):
    option, _, truths, predictions, without, with_it = row
    name, value = option.split("=")
    for options, expected in (({}, without), ({name: ast.literal_eval(value)}, with_it)):
        evaluator = Evaluator(**options)
        for number, maps in enumerate(zip(truths.split("/"), predictions.split("/"), strict=True)):
            evaluator.add(number, *map(segmentation, maps))
        assert evaluator.result().frequency.score == pytest.approx(float(Fraction(expected)))


def test_the_page_has_every_option_and_the_papers_values():
    assert [name for name in Settings._fields if f"{name}=" not in PAGE] == []
    assert [value for values in CHOICES.values() for value in values if f'"{value}"' not in PAGE] == []
    rows = {name: tuple(map(ast.literal_eval, values)) for name, *values, _ in table("option | default")}
    assert rows == {name: (getattr(Settings(), name), value) for name, value in PAPER.items()}
