import json
import math

import numpy as np
import pytest
from made_runs import CLASSES, LABELS, MEASURES, evaluated, every_kind_of_image, maps, score_of, write_folders

from locsem import Classes, InputError, Segmentation, compare

GOOD, BAD = maps(60, errors=0.1), maps(60, errors=0.5)


def spans(comparison):
    found = (getattr(comparison, name) for name in MEASURES)
    return [(one.low, one.difference, one.high) for one in found]


@pytest.mark.parametrize("make", [lambda: evaluated(BAD), every_kind_of_image])
def test_a_system_differs_from_itself_by_exactly_zero(make, monkeypatch):
    monkeypatch.setattr("locsem.analysis._comparison._ROUNDING", 0)
    comparison = compare(make(), make())
    assert spans(comparison) == [(0, 0, 0)] * len(MEASURES)
    assert not any(abs(row["difference"]) > 0 for row in comparison.classes + comparison.images)


@pytest.mark.parametrize("seed", range(5))
def test_the_same_answers_under_other_ids_differ_by_zero(seed):
    new_ids = np.random.default_rng(seed).permutation(7)
    table = Classes({new_ids[key]: label for key, label in LABELS.items()}, ignore=[new_ids[0]])
    renumbered = {key: (truth, new_ids[said]) for key, (truth, said) in BAD.items()}
    assert spans(compare(evaluated(BAD), evaluated(renumbered, CLASSES, table), draws=100)) == [
        (0, 0, 0)
    ] * len(MEASURES)


def test_differences_are_b_minus_a():
    a, b = evaluated(BAD).result(), evaluated(GOOD).result()
    forwards = compare(a, b)
    for name, (low, difference, high) in zip(MEASURES, spans(forwards), strict=True):
        assert 0 < low < difference == score_of(b, name) - score_of(a, name) < high
    assert spans(compare(b, a)) == [(-high, -middle, -low) for low, middle, high in spans(forwards)]


def test_pairing_finds_a_gain_that_separate_intervals_hide():
    a, b = (evaluated(maps(200, errors=errors)).result() for errors in (0.4, 0.37))
    assert a.intervals().frequency.high > b.intervals().frequency.low
    assert compare(a, b).frequency.low > 0


def test_what_moved_most():
    a = {key: ([[3, 3, 4, 4]], [[3, 3, 4, 4]]) for key in "wxyz"}
    b = a | {"x": ([[3, 3, 4, 4]], [[3, 3, 4, 6]]), "y": ([[3, 3, 4, 4]], [[3, 3, 6, 6]])}
    comparison = compare(evaluated(a), evaluated(b), draws=100)
    assert [(row["class"], row["difference"]) for row in comparison.classes[:2]] == [(4, -3 / 8), (3, 0)]
    assert [(row["image"], row["difference"]) for row in comparison.images] == [
        ("y", -0.5),
        ("x", -0.25),
        ("w", 0),
        ("z", 0),
    ]
    assert comparison.images[0]["miou_b"] == pytest.approx(1 / 3)


def test_truth_with_several_labels_is_compared_by_concept():
    several = Classes(LABELS | {3: ["grass", "ground"]}, ignore=[0])
    comparison = compare(evaluated(BAD, several), evaluated(GOOD, several), draws=100)
    assert math.isnan(comparison.miou.difference)
    assert comparison.classes[0]["measure"] == "frequency"
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["pq"]["low"] is None


def test_unequal_coverage_is_warned_of():
    shy = {key: (truth, np.where(truth == said, said, 0)) for key, (truth, said) in BAD.items()}
    excused = (evaluated(pairs, abstain="excused") for pairs in (BAD, shy))
    assert "abstaining can raise" in compare(*excused, draws=100).warnings[-1]
    assert not compare(evaluated(BAD), evaluated(shy), draws=100).warnings


PAIR = [[1, 1, 2]], [[1, 2, 2]]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: evaluated({"x": PAIR}, weigh="regions"), "weigh is 'images' against 'regions'"),
        (lambda: evaluated({"x": PAIR}, Classes(LABELS | {2: "dog"}, ignore=[0])), "id 2 is"),
        (lambda: evaluated({"y": PAIR}), "only A has 'x', and only B has 'y'"),
        (lambda: evaluated({"x": ([[1, 1, 3]], PAIR[1])}), "image 'x' has the truth ids 1, 3 and not 1, 2"),
        (lambda: evaluated({"x": ([[1, 2, 2]], PAIR[1])}), "1 pixels of id 1 and not 2"),
        (lambda: evaluated({"x": (Segmentation(PAIR[0], crowd=[1]), PAIR[1])}), "other truth crowd ids"),
        (lambda: evaluated({}), "B: there are no images"),
        (lambda: 0.4, "B is 0.4; give a Result"),
        (lambda: ".", "is a folder; score it with `locsem score --save"),
    ],
)
def test_runs_that_cannot_be_compared(other, message):
    with pytest.raises(InputError, match=message):
        compare(evaluated({"x": PAIR}), other())


@pytest.fixture
def saved(tmp_path):
    def save(name, pairs, *tables):
        evaluated(pairs, *tables).save(tmp_path / name)
        return tmp_path / name

    return save


def test_the_command_prints_what_python_gives(cli, saved):
    a, b = saved("a", BAD), saved("b", GOOD)
    expected = compare(a, str(b), draws=200, level=0.9, seed=4)
    flags = "--draws", 200, "--level", 0.9, "--seed", 4
    assert json.loads(cli("compare", a, b, "--json", *flags).stdout) == expected.to_dict()
    lines = [line.split() for line in cli("compare", a, b, "--top", 2, *flags).stdout.splitlines()]
    found = expected.miou
    signed = (f"{value:+.4f}" for value in (found.difference, found.low, found.high))
    assert ["mIoU", f"{found.a:.4f}", f"{found.b:.4f}", *signed, "better"] in lines
    assert [line[0] for line in lines[-3:]] == ["image", *(row["image"] for row in expected.images[:2])]


@pytest.mark.parametrize("measure", ["frequency", "range", "mIoU", "PQ"])
def test_fail_if_worse(cli, saved, measure):
    good, bad = saved("good", GOOD), saved("bad", BAD)
    truth = GOOD["0000"][0]
    one_slip = saved("slip", GOOD | {"0000": (truth, np.where(truth == 6, 3, 6))})
    assert getattr(compare(good, one_slip), measure.lower()).difference < 0
    for a, b in ((bad, good), (good, good), (good, one_slip)):
        assert cli("compare", a, b, "--fail-if-worse", measure).exit_code == 0
    failed = cli("compare", good, bad, "--fail-if-worse", measure, "--json")
    assert failed.exit_code == 1
    assert f"Failed: {measure.lower()} is worse in B" in failed.stderr
    assert json.loads(failed.stdout)[measure.lower()]["high"] < 0


def test_a_check_that_cannot_be_made_fails(cli, saved):
    several = saved("several", GOOD, Classes(LABELS | {3: ["grass", "ground"]}, ignore=[0]))
    for run, cause in ((several, "several labels"), (saved("one", maps(1)), "one image")):
        outcome = cli("compare", run, run, "--fail-if-worse", "miou")
        assert outcome.exit_code == 1
        assert cause in outcome.stderr.partition("Failed: miou cannot be checked")[2]


def test_bad_arguments_exit_with_2(cli, saved, tmp_path):
    run = saved("run", GOOD)
    for arguments, message in (
        (
            ("compare", run, run, "--fail-if-worse", "miou=0.4"),
            "give one of frequency, range_share, range, miou",
        ),
        (("compare", run, tmp_path / "absent"), "absent: cannot be read"),
        (("compare", run, run, "--level", 95), "such as 0.95"),
        (("score", run, "--seed", 1), "add --intervals"),
        (("score", "absent", "absent", "--intervals", "--draws", 1), "draws is 1"),
    ):
        outcome = cli(*arguments)
        assert (outcome.exit_code, outcome.stdout) == (2, "")
        assert message in outcome.stderr


def test_names_cannot_steer_the_terminal(cli, saved):
    a, b = (saved(name, {"\x1b[2J": ([[3]], [[said]]), "x": PAIR}) for name, said in (("a", 3), ("b", 4)))
    assert "\\x1b[2J" in cli("compare", a, b).stdout


def test_score_with_intervals(cli, tmp_path):
    job = write_folders(tmp_path, pairs := maps(12))
    expected = evaluated(pairs).result().intervals(seed=2)
    outcome = cli("score", *job, "--intervals", "--seed", 2, "--json", "--save", tmp_path / "run")
    assert json.loads(outcome.stdout)["intervals"] == expected.to_dict()
    assert (
        outcome.stderr.count("frequency, range share, range, mIoU, Dice: the interval is not to be trusted")
        == 1
    )
    text = cli("score", tmp_path / "run", "--intervals", "--seed", 2).stdout
    row = [
        "mIoU",
        *(f"{value:.4f}" for value in (expected.miou.score, expected.miou.low, expected.miou.high)),
    ]
    assert row in [line.split() for line in text.splitlines()]
    assert "intervals" not in json.loads(cli("score", tmp_path / "run", "--json").stdout)
