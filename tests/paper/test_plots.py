"""Plots and data frames hold the result's own figures."""

import io
import sys

import numpy as np
import pytest
from support import require

import locsem
from locsem.analysis import TABLES

require("matplotlib")
pandas = require("pandas")

NAMES = ["sky", r"$\nosuch{$", "_cow"]


def maps_result(names=NAMES):
    truth, found = np.random.default_rng(0).integers(0, len(names), (2, 4, 30, 30))
    found = np.where(found % 3 == truth % 3, truth, found)
    found[:, 0] = 255
    confidence = np.linspace(0.1, 0.9, len(names)).tolist()
    predictions = [locsem.Segmentation(ids, confidence=confidence) for ids in found]
    return locsem.score(truth, predictions, dict(enumerate(names)), trust_ids=True)


def objects_result():
    masks = np.eye(4, dtype=bool)[:, None]
    found = locsem.Instances(masks, [1, 2, 2, 2], scores=[0.9, 0.8, 0.7, 0.6])
    return locsem.score(locsem.Instances(masks, [1, 1, 2, 2]), found, NAMES)


def drawn(figure):
    """Drawing fails where a name is read as mathtext."""
    figure.savefig(file := io.BytesIO(), format="pdf")
    assert b"/Type3" not in file.getvalue()
    return figure.axes


def test_per_class():
    result = maps_result()
    (axes,) = drawn(result.plot("per_class"))
    bars = {
        text.get_text(): bar.get_width()
        for text, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)
    }
    assert bars == pytest.approx({row["name"]: 100 * row["iou"] for row in result.per_class.values()})


def test_confusion():
    result = maps_result()
    values = result.confusion_matrix().values
    axes = drawn(result.plot("confusion"))[0]
    assert np.allclose(axes.images[0].get_array(), 100 * values / values.sum(axis=1, keepdims=True))
    assert [text.get_text() for text in axes.get_xticklabels()] == [*NAMES, "(no class)"]


def test_many_classes_are_summed_up():
    result = maps_result([f"c{number}x" for number in range(200)])
    ranked, bars = drawn(result.plot("per_class", top=5))
    assert ranked.patches[0].get_data().values.mean() == pytest.approx(100 * result.miou.score)
    assert len(bars.patches) == 5
    shares = result.plot("confusion", top=4).axes[0].images[0].get_array()
    assert shares.shape == (4, 6)
    assert np.allclose(shares.sum(axis=1), 100)


def test_verdicts_and_curve():
    result = maps_result()
    (axes,) = drawn(result.plot("verdicts"))
    bars = {
        text.get_text(): bar.get_width() / 100
        for text, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)
    }
    assert bars == pytest.approx(result.verdicts)
    (axes,) = drawn(result.plot("curve"))
    assert np.allclose(
        axes.lines[0].get_xydata(), [(p["threshold"], 100 * p["frequency"]) for p in result.curve()]
    )


def test_precision_and_recall():
    result = objects_result()
    (axes,) = drawn(result.plot("precision_recall"))
    areas = [line.get_ydata().mean() / 100 for line in axes.lines]
    assert [areas[0], areas[-1]] == pytest.approx([result.ap.ap50, result.ap.score])
    figure = result.plot("precision_recall", classes=[1, 2])
    drawn(figure)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [
        f"{NAMES[key]}: AP {100 * result.per_class[key]['ap']:.1f}" for key in (1, 2)
    ]
    assert f"{100 * result.ap.score:.1f}" in locsem.table([result], measures="ap")
    assert locsem.table([result], "csv", per_class=True).startswith('"class","AP run 1"')


def test_pyplot_keeps_no_figure():
    maps_result().plot("verdicts")
    assert "matplotlib.pyplot" not in sys.modules or not sys.modules["matplotlib.pyplot"].get_fignums()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("pie", {}, "give per_class or"),
        ("verdicts", {"top": 3}, "no option 'top'"),
        ("per_class", {"measure": "ap"}, "by class, there are"),
        ("precision_recall", {}, "there is no precision"),
    ],
)
def test_bad_input(kind, options, message):
    with pytest.raises(locsem.InputError, match=message):
        maps_result().plot(kind, **options)


@pytest.mark.parametrize("make", [maps_result, objects_result])
def test_every_table_is_a_data_frame(make):
    result = make()
    for name in TABLES:
        rows = result.to_pandas(name).to_dict("records")
        plain = [
            {key: None if pandas.isna(value) is True else value for key, value in row.items()} for row in rows
        ]
        assert plain == result.to_dict()[name], name
    assert result.to_pandas("confusion")["predicted_class"].dtype.kind == "i"
    assert result.to_pandas("curve").to_dict("records") == result.curve()
    with pytest.raises(locsem.InputError, match="give per_class or"):
        result.to_pandas("classes")
