"""Right answers from a separate brute-force program."""

import json
from pathlib import Path

import pytest
from PIL import Image
from scoring.checks import assert_figures

from locsem import Classes, Evaluator, Segmentation

# What a case means unless it says otherwise.
UNSTATED = {"reading": "literal", "abstain": "excused", "specific": "wrong"}


@pytest.mark.parametrize(("file", "count"), [("small.json", 42), ("specific.json", 10)])
def test_small_cases(file, count):
    cases = json.loads((Path(__file__).parents[1] / "data" / file).read_text())
    assert len(cases) >= count
    for name, case in cases.items():
        evaluator = Evaluator(**UNSTATED | case["options"])
        for image in case["images"]:
            truth = Classes(image["truth_labels"], names=image.get("truth_names"))
            evaluator.add(
                image["id"],
                truth=Segmentation(image["truth"], truth),
                prediction=Segmentation(image["prediction"], image["predicted_labels"]),
            )
        assert_figures(evaluator.result().to_dict(), case["expected"], name)


@pytest.mark.parametrize("number", range(3))
def test_msrc(data, number):
    case = json.loads((data.parent / "cases/msrc.json").read_text())[number]
    classes = Classes.load(data / case["classes"], ignore=case["ignore"])
    evaluator = Evaluator(classes, data / case["predicted_classes"], **UNSTATED | case["options"])
    for path in (data / case["truth"]).glob("*.png"):
        with Image.open(path) as truth, Image.open(data / case["predictions"] / path.name) as prediction:
            evaluator.add(path.stem, truth, prediction)
    result = evaluator.result()
    assert_figures(result.to_dict(), case["expected"])
    if "coco" in case["predictions"]:
        assert result.miou.score == pytest.approx(0.40, abs=0.005)
