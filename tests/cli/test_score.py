"""`locsem score` on tiny folders: what it prints, writes and refuses."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from map_files import MIOU, PREDICTION, TABLE, TRUTH, printed, refusal, write
from scipy.io import savemat


@pytest.fixture
def score(cli, scratch):
    write({"table.tsv": TABLE, "truth/a.png": TRUTH, "out/a.png": PREDICTION})
    return lambda *flags: cli("score", "truth", "out", "--classes", "table.tsv", *flags)


def test_summary(score):
    outcome = score("--per-class")
    lines = [" ".join(line.split()) for line in outcome.stdout.splitlines()]
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    assert lines[0] == "1 image, coverage 1.0000, void 0.0000"
    assert (
        "mIoU 0.5889 over 3 classes in truth or prediction; pixel accuracy 0.7500, mean accuracy 0.7500, "
        "frequency-weighted 0.5917"
    ) in " ".join(lines)
    assert not any(line.startswith("PQ") for line in lines)
    assert any(line.startswith("2 grass 2 0.6667 1.0000") for line in lines)
    assert "Truth, sense assumed: grass = grass.n.01, tiger = tiger.n.02" in lines


def test_the_summary_shows_the_share_of_void(score):
    assert "void 0.2500" in score("--ignore", 3).stdout


def test_json_is_alone_on_standard_output(score):
    write({"out/b.png": PREDICTION, "out/notes.txt": "My run", "out/.DS_Store": "", "out/Thumbs.db": ""})
    outcome = score("--json")
    assert printed(outcome)["miou"]["score"] == pytest.approx(MIOU)
    assert "NaN" not in outcome.stdout
    assert outcome.stderr.splitlines() == [
        "Text files that hold no map, skipped: 1 (out/notes.txt)",
        "Predictions with no truth, left out: 1 (out/b.png)",
    ]


def test_missing_and_resize(score):
    write({"truth/b.png": TRUTH, "out/a.png": PREDICTION.repeat(2, 1)})
    assert "there is no prediction for truth/b.png" in refusal(score())
    assert "pass --resize" in refusal(score("--missing", "skip"))
    for missing, accuracy in (("skip", 6 / 8), ("miss", 6 / 16)):
        found = printed(score("--missing", missing, "--resize", "--json"))
        assert found["miou"]["pixel_accuracy"] == accuracy


def test_both_conventions_of_miou(score):
    write({"truth/a.png": np.minimum(TRUTH, 2)})
    assert printed(score("--json"))["miou"]["score"] == pytest.approx((3 / 5 + 2 / 5) / 3)
    assert printed(score("--json", "--miou-over", "truth"))["miou"]["score"] == pytest.approx(1 / 2)


def test_class_map(score):
    write({"out/classes.tsv": TABLE.replace("sky", "clouds")})
    assert "no class for mIoU and PQ: clouds" in score().stdout
    assert printed(score("--class-map", "clouds=sky", "--json"))["miou"]["score"] == pytest.approx(MIOU)


@pytest.mark.parametrize("flags", [["grass,tiger"], ["Grass, 3"], ["2", "--unseen", "tiger"]])
def test_seen_and_unseen(score, flags):
    found, seen, unseen = printed(score("--json", "--unseen", *flags))["miou"], 3 / 5, (2 / 3 + 1 / 2) / 2
    assert (found["seen"], found["unseen"]) == pytest.approx((seen, unseen))
    assert found["harmonic"] == pytest.approx(2 / (1 / seen + 1 / unseen))


SIMILARITY = np.array([[1, 0.5, 0], [0, 1, 0], [0.25, 0, 1]])
OPEN_MIOU = (3.5 / 4.75 + 2 / 2.5 + 1.25 / 2) / 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", "1,0.5,0\n0,1,0\n0.25,0,1\n"),
        ("s.csv", '\ufeffHow alike;;\r\n\r\n"1";0,5;0\r\n;;\r\n0;1;0\r\n0,25;0;1\r\n'),
        ("s.txt", "# by hand\n1 5e-1  0\n0 1 0\n.25 0 1"),
        ("s.npy", SIMILARITY),
        ("s.mat", None),
    ],
)
def test_similarity_file(score, name, content):
    if content is None:
        savemat(name, {"similarity": SIMILARITY, "names": np.array(["sky", "grass", "tiger"], object)})
    else:
        write({name: content})
    assert printed(score("--similarity", name, "--json"))["open_miou"]["score"] == pytest.approx(OPEN_MIOU)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "s.csv: is empty"),
        ("tiger,sky,grass\n1,0,0\n0,1,0\n0,0,1\n", "s.csv, line 1: 'tiger' is no number"),
        (",0,1,2\n0,1,0,0\n1,0,1,0\n2,0,0,1\n", "s.csv, line 1: '2' is no number from 0 to 1"),
        ("1,0,0\n0,#N/A,0\n0,0,1\n", "s.csv, line 2: '#N/A' is no number"),
        ("#N/A,0,0\n0,1,0\n0,0,1\n", "s.csv, line 1: '#N/A' is no number"),
        ("1,0,0\n0,1\n0,0,1\n", "s.csv, line 2: has 2 values in 3 rows"),
        ("1,0\n0,1\n", "has 2 rows, but the truth has 3 classes"),
    ],
)
def test_similarity_file_that_is_refused(score, text, cause):
    write({"s.csv": text})
    assert cause in refusal(score("--similarity", "s.csv"))


def test_csv_is_safe_in_a_spreadsheet(score):
    write({"table.tsv": TABLE.replace("tiger", "=1+1"), "truth/@b.png": TRUTH, "out/@b.png": TRUTH})
    assert score("--csv", "new/tables").exit_code == 0

    def rows(name):
        with open(f"new/tables/{name}.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    assert [(row["name"], float(row["iou"])) for row in rows("per_class")] == [
        ("sky", 7 / 9),
        ("grass", 4 / 5),
        ("'=1+1", 3 / 4),
    ]
    assert [(row["image"], float(row["pixel_accuracy"])) for row in rows("per_image")] == [
        ("'@b", 1),
        ("a", 0.75),
    ]
    confusion = {(row["class"], row["predicted_class"]): int(row["pixels"]) for row in rows("confusion")}
    assert confusion == {("1", "1"): 7, ("1", "2"): 1, ("2", "2"): 4, ("3", "1"): 1, ("3", "3"): 3}


def test_a_file_name_that_is_not_utf_8(score):
    name = os.fsdecode(b"caf\xe9.png")
    try:
        write({f"truth/{name}": TRUTH, f"out/{name}": TRUTH})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert printed(score("--json", "--csv", "tables", "--save", "run.npz"))["images"] == 2


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp", "a.npy", "a.txt"])
def test_pixel_limit(score, name):
    os.remove("truth/a.png")
    write({f"truth/{name}": TRUTH})
    assert score("--max-pixels", 8).exit_code == 0
    message = refusal(score("--max-pixels", 7))
    assert f"truth/{name}" in message
    assert "--max-pixels" in message


@pytest.mark.parametrize("extension", ["png", "tif", "bmp", "npy", "npz", "mat", "seg", "txt"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"\xff\xd8\xff\xe0", "cut"])
def test_a_damaged_file_gets_one_message_with_its_name(score, extension, content):
    path = Path(f"out/a.{extension}")
    if content == "cut":
        if extension in ("npz", "mat"):
            {"npz": np.savez, "mat": lambda name, ids: savemat(name, {"ids": ids})}[extension](
                path, PREDICTION
            )
        else:
            seg = "width 4\nheight 2\nsegments 2\ndata\n1 0 0 3\n1 1 0 3\n"
            write({path: seg if extension == "seg" else PREDICTION})
        content = path.read_bytes()[:-4]
    os.remove("out/a.png")
    write({path: content})
    assert str(path) in refusal(score())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere out --classes table.tsv", "nowhere: does not exist"),
        ("truth nowhere --classes table.tsv", "nowhere: does not exist"),
        ("truth empty --classes table.tsv", "empty: holds no label maps"),
        ("truth out", "nothing says what its ids mean"),
        ("truth --classes table.tsv", "give the predictions too"),
        ("truth out --classes vco", "neither a file nor a preset"),
        ("truth out --classes table.tsv --unseen zebra", "no class 'zebra'"),
        ("truth out --classes table.tsv --class-map sky", "give WORD=CLASS"),
        ("truth out --classes table.tsv --strict", "tiger"),
        ("truth out --classes table.tsv --max-pixels 0", "max"),
        ("truth out --classes table.tsv --masks out", "takes no folder of masks"),
        ("truth out --classes table.tsv --similarity none.mat", "none.mat: cannot be read"),
        ("truth out --classes table.tsv --csv table.tsv", "table.tsv: cannot be made a folder"),
        ("truth panoptic.json --classes table.tsv", "with --predicted-masks"),
    ],
)
@pytest.mark.usefixtures("score")
def test_bad_input_exits_with_2(cli, arguments, cause):
    write({"empty/a.jpg": "", "panoptic.json": {"annotations": [{"image_id": "a", "segments_info": []}]}})
    assert cause in refusal(cli("score", *arguments.split()))
