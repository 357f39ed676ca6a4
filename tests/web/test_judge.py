"""The study: its page in a real browser, its blindness, its file and its table."""

import json

import numpy as np
import pytest
from support import require
from web.studio import ODD_LABEL, ODD_NAME, SCENE, add_map, add_photo, fits_its_window, press, settle

from locsem.jobs import Files

require("flask")

from locsem.web.judge._answers import Answers  # noqa: E402
from locsem.web.judge._study import Study  # noqa: E402
from locsem.web.judge._table import Scores, tabulate  # noqa: E402

NAMES = [f"{ODD_NAME}{i}" for i in range(10)]
COMMAND = ["judge", "photos", "first", "second", "--classes", "classes.tsv"]


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The first system is right on seven photos and the second on three; elsewhere the cow is misnamed."""
    wrong = np.where(SCENE == 3, 5, SCENE)
    for i, name in enumerate(NAMES):
        add_photo(tmp_path / "photos", name)
        add_map(tmp_path / "truth", name)
        add_map(tmp_path / "first", name, SCENE if i < 7 else wrong)
        add_map(tmp_path / "second", name, wrong if i < 7 else SCENE)
    (tmp_path / "classes.tsv").write_text(f"id\tname\n1\tsky\n2\tgrass\n3\tcow\n4\tunknown\n5\t{ODD_LABEL}\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def make_study(pairs=None, seed=0):
    options = {"answers": "judgements.json", "questions": ["range"], "pairs": pairs, "seed": seed}
    return Study("photos", "first", "second", Files("classes.tsv"), **options)


def answer(study, rater, name, choice):
    return study.answer(rater, name, study.pair(rater, name)["version"], "range", choice)


def judge_a_pair(page):
    """Generic: the side with the cow. Frequency: the other side. Range: equal."""
    keys = ["ArrowLeft", "ArrowRight"]
    press(page, *(keys if "cow" in page.text_content("#left ul") else keys[::-1]), "ArrowDown")


def test_ten_pairs_are_judged_across_a_kill_and_give_the_table(browser, serve, cli, root):
    server = serve(*COMMAND, "--truth", "truth")
    page = browser.open(server.url)
    settle(page)
    press(page, ODD_LABEL, "Enter")
    assert page.inner_text("#rater") == ODD_LABEL
    assert page.inner_text("#photo-name") in [f"{name}.png" for name in NAMES]
    for place in (".tag", "figcaption .as-typed"):
        assert page.locator(place).all_inner_texts().count(ODD_LABEL) == 1
    assert "first" not in page.content()
    press(page, "ArrowDown", "Backspace")
    for _ in range(4):
        judge_a_pair(page)
    press(page, "ArrowDown")
    assert page.text_content("#save-state") == "✓ Saved"
    sides = page.inner_text("#left ul")
    server.restart()

    stale = page
    page = browser.open(server.url, width=360, height=740, dark=True)
    page.click("#raters button")
    settle(page)
    assert page.text_content("#pair-place") == "Pair 5 of 10"
    assert page.inner_text("#left ul") == sides
    assert page.text_content("#question-generic [aria-pressed=true] .beside") == "Equal"
    assert fits_its_window(page)
    press(page, "Backspace")
    for _ in range(6):
        judge_a_pair(page)

    press(stale, "ArrowDown")
    assert "another tab" in stale.text_content("#problem")
    assert "409" in browser.errors.pop()

    assert page.locator("#card-generic .shares-key span:has(span)").all_inner_texts() == [
        "A 70%",
        "Equal 0%",
        "B 30%",
    ]
    assert page.locator("#card-generic dd").all_inner_texts() == ["10", "0.900 / 0.767", "✓ yes", "10 of 10"]
    assert page.locator("#card-frequency dd").all_inner_texts()[2:] == ["✕ no", "0 of 10"]
    assert page.inner_text("#by-rater tbody th") == ODD_LABEL
    assert fits_its_window(page)

    status, printed, complaints = server.interrupt()
    assert (status, complaints) == (0, "")
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert "all raters 0% / 0% (0.900 / 0.767) 30% / 70% (0.900 / 0.767) 70% / 30%" in rows
    assert f"{ODD_LABEL} 0% / 0% 30% / 70% 70% / 30%" in rows
    assert rows[-3:] == [
        "range 10 neither A tie 0 of 0",
        "frequency 10 B A no 0 of 10",
        "generic 10 A A yes 10 of 10",
    ]
    assert cli(*COMMAND, "--truth", "truth", "--table").stdout == printed


def test_order_and_sides_are_shuffled_for_each_rater_and_answers_follow_the_system(root):
    study = make_study()
    orders = {tuple(pair["key"] for pair in study.sheet(f"r{i}")["pairs"]) for i in range(6)}
    assert len(orders) == 6
    lefts = []
    for rater in (f"r{i}" for i in range(6)):
        for name in NAMES[:7]:
            first_is_left = "cow" in study.pair(rater, name)["left"]["words"]
            assert answer(study, rater, name, "left")["answers"] == {"range": "left"}
            assert study.answers.read().raters[rater][name] == {"range": "a" if first_is_left else "b"}
            lefts.append(first_is_left)
    assert 0.3 < np.mean(lefts) < 0.7


def test_ids_and_sense_marks_give_no_system_away(root):
    add_map(root / "second", NAMES[0], np.where(np.arange(60) < 30, 9 - SCENE, 19 - SCENE))
    labels = ["void", "cow (1)", "unknown | grass.n.01", "n09436708"]
    lines = (f"{start + i}: {label}\n" for start in (5, 15) for i, label in enumerate(labels))
    (root / "second" / f"{NAMES[0]}.labels.txt").write_text("".join(lines))
    pair = make_study().pair("r", NAMES[0])
    assert pair["left"] == pair["right"]
    assert pair["left"]["words"] == ["", "cow", "grass", "sky"]


def test_masks_of_0_and_255_show_the_second_class(root):
    (root / "classes.tsv").write_text("id\tname\n0\tgrass\n1\tcow\n")
    for name in NAMES:
        add_map(root / "first", name, (SCENE == 3) * 255)
        add_map(root / "second", name, (SCENE == 3) * 1)
    pair = make_study().pair("r", NAMES[0])
    assert pair["left"] == pair["right"]
    add_map(root / "first", NAMES[1], (SCENE == 3) * 1)
    pair = make_study().pair("r", NAMES[0])
    assert sorted(pair[side]["words"] for side in ("left", "right")) == [["", "grass"], ["cow", "grass"]]


def test_a_sample_is_the_same_for_all_and_a_name_resumes_in_any_case(root):
    study = make_study(pairs=3)
    assert len(study.names) == 3
    assert set(study.names) < set(make_study(pairs=5).names)
    assert set(study.names) != set(make_study(pairs=3, seed=1).names)
    answer(study, "Rater One", study.names[0], "equal")
    answer(study, " rater  one", study.names[1], "equal")
    assert make_study(pairs=3).raters() == [{"name": "Rater One", "done": 2}]


def test_the_scores_are_those_of_score_on_the_photos_that_both_label(cli, root):
    answer(make_study(), "r", NAMES[0], "equal")
    (root / "second" / f"{NAMES[9]}.png").unlink()
    table = json.loads(cli(*COMMAND, "--truth", "truth", "--paper", "--json").stdout)
    (root / "truth" / f"{NAMES[9]}.png").unlink()
    for system, folder in (("a", "first"), ("b", "second")):
        scored = json.loads(
            cli("score", "truth", folder, "--classes", "classes.tsv", "--paper", "--json").stdout
        )
        assert table["questions"]["range"]["automatic"][system] == scored["range"]["score"]
        assert table["questions"]["range"]["automatic"]["share"][system] == scored["range"]["share"]


def test_pair_by_pair_leaves_out_ties_and_photos_without_truth():
    given = {"p": "a", "q": "a", "r": "equal", "s": "b", "t": "a"}
    answers = Answers(raters={"one": {photo: {"range": value} for photo, value in given.items()}})
    scores = Scores((0.1, 0.2), {"p": (1, 0), "q": (0, 1), "r": (1, 0), "s": (0.5, 0.5)})
    cell = tabulate(answers, "xy", {"range": scores})["questions"]["range"]
    assert (cell["a"], cell["b"], cell["equal"], cell["preferred"]) == (0.6, 0.2, 0.2, "a")
    assert cell["automatic"] == {
        "a": 0.1,
        "b": 0.2,
        "preferred": "b",
        "agrees": False,
        "decided": 2,
        "alike": 1,
    }


def test_answers_of_version_1_still_open(cli, root):
    stored = {
        "format": "locsem judgements",
        "version": 1,
        "shown": {NAMES[0]: ["d9f084579e0fd52b7782", "1482e95108cb530653e2"]},
        "raters": {"r": {NAMES[0]: {"generic": "b"}}},
    }
    (root / "judgements.json").write_text(json.dumps(stored))
    assert json.loads(cli(*COMMAND, "--json").stdout)["questions"]["generic"]["b"] == 1


def test_keys_of_others_are_kept_at_any_depth(root):
    answer(make_study(), "r", NAMES[0], "equal")
    file = root / "judgements.json"
    stored = json.loads(file.read_text())
    raters = stored["raters"]
    for place in (
        stored,
        stored["shown"],
        stored["photo_digests"],
        raters,
        raters["r"],
        raters["r"][NAMES[0]],
    ):
        place |= {"note": "tired", "more": {"seconds": [1.5, {"x": None}]}}
    file.write_text(json.dumps(stored))
    assert make_study().raters() == [{"name": "r", "done": 1}]
    answer(make_study(), "r", NAMES[0], "left")
    saved = json.loads(file.read_text())
    raters["r"][NAMES[0]]["range"] = saved["raters"]["r"][NAMES[0]]["range"]
    assert saved == stored
    assert raters["r"][NAMES[0]]["range"] != "equal"
    assert str(root) not in file.read_text()


@pytest.mark.parametrize("file", ["classes.tsv", f"photos/{NAMES[0]}.png", "other.json", "empty"])
def test_answers_never_replace_another_file(cli, root, file):
    (root / "other.json").write_text('{"shown": {}, "raters": {}}')
    (root / "empty").touch()
    before = (root / file).read_bytes()
    assert cli(*COMMAND, "--answers", file).exit_code == 2
    assert (root / file).read_bytes() == before


def test_a_system_is_not_given_the_maps_of_one_within_its_folder(cli, root):
    answer(make_study(), "r", NAMES[0], "equal")
    (root / "second").rename(root / "first/second")
    (root / "first" / f"{NAMES[0]}.png").unlink()
    result = cli("judge", "photos", "first", "first/second", *COMMAND[4:], "--table")
    assert "not in this study" in result.stderr


def edit_answers(old, new):
    def edit(root):
        file = root / "judgements.json"
        file.write_text(file.read_text().replace(old, new))

    return edit


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (None, ["judge", "photos", "second", "first", *COMMAND[4:]], "the other way round"),
        (lambda root: add_map(root / "first", NAMES[0], SCENE[::-1]), COMMAND, "about other labelings"),
        (lambda root: (root / "first" / f"{NAMES[0]}.png").unlink(), COMMAND, "not in this study"),
        (lambda root: add_map(root / "first", NAMES[0], SCENE + 5), COMMAND, "ids without a label: 6, 7"),
        (None, COMMAND[:4], "nothing names its ids"),
        (None, ["judge", "photos", "first", "nowhere", *COMMAND[4:]], "no folder of label maps"),
        (None, [*COMMAND, "--answers", "other.json"], "no such file of answers"),
        (None, [*COMMAND, "--answers", "classes.tsv"], "is not JSON"),
        (edit_answers('"version": 2', '"version": 3'), COMMAND, "upgrade locsem"),
        (edit_answers('"raters": {', '"raters": {"r": {},'), COMMAND, "the key 'r' comes twice"),
        (lambda root: add_map(root / "photos", NAMES[0]), COMMAND, "about another photo"),
        (edit_answers("judgements", "run"), COMMAND, "was not written by"),
        (edit_answers('"equal"', '"left"'), COMMAND, "is damaged"),
    ],
)
def test_answers_are_never_counted_for_other_labelings(cli, root, spoil, arguments, message):
    answer(make_study(), "r", NAMES[0], "equal")
    if spoil:
        spoil(root)
    result = cli(*arguments, "--table")
    assert result.exit_code == 2
    assert message in result.stderr
