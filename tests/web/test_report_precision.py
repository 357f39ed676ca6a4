import numpy as np
import pytest

import locsem
from locsem.web import write_report

MASKS = np.eye(3, dtype=bool)[:, None]


def scored(labels, **options):
    evaluator = locsem.Evaluator({1: "dog", 2: "<b>cat"}, **options)
    for image in range(3):
        evaluator.add(image, locsem.Instances(MASKS, [1, 1, 2]), locsem.Instances(MASKS, labels))
    return evaluator.result()


def precisions(page):
    """Of each system at an IoU of 0.5: at no recall and at full recall."""
    lines = page.locator("#precision figure").first.locator("polyline").all()
    points = (line.get_attribute("points").split() for line in lines)
    return [[100 - int(own[at].split(",")[1]) for at in (0, 100)] for own in points]


@pytest.mark.parametrize("measures", [None, "ap"])
def test_curves_of_all_classes_and_of_one(browser, tmp_path, measures):
    a, b = scored([1, 2, 2], measures=measures), scored([1, 1, 2], measures=measures)
    write_report(locsem.compare(a, b, draws=100), tmp_path / "report.html")
    page = browser.open(tmp_path / "report.html")
    assert page.locator("[data-measure=ap] .value strong").all_text_contents() == [
        f"{a.ap.score:.3f}",
        "1.000",
    ]
    assert page.locator("#verdicts").count() == (measures is None)
    assert precisions(page) == [[75, 25], [100, 100]]
    page.locator("#precision").get_by_role("button", name="<b>cat").click()
    assert page.locator("#precision h3").text_content() == "<b>cat"
    assert precisions(page) == [[50, 50], [100, 100]]


def test_a_report_of_other_measures_has_no_curves(browser, tmp_path):
    write_report(scored([1, 2, 2], measures="pq"), tmp_path / "report.html")
    page = browser.open(tmp_path / "report.html")
    assert page.locator("[data-measure]").evaluate_all("all => all.map(one => one.dataset.measure)") == [
        "pq",
        "coverage",
    ]
    assert page.locator("#precision").count() == 0
