"""Tables for papers: their cells, their columns, and users' text in each format."""

import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from support import require, unavailable

import locsem
from locsem.measures import MEASURES

FARM = ["sky", "cow", "grass"]
NAMES = ["=1+1", "a_b 50% & #1 {x} $y$ ~^\\z", '[big] *ViT* <b>|`q` "λ"--é', "*two\nlines"]


def maps(errors, seed=0, truth_seed=0, images=40, classes=3):
    truth = np.random.default_rng(truth_seed).integers(0, classes, (images, 8, 8))
    random = np.random.default_rng(100 + seed)
    return truth, np.where(
        random.random(truth.shape) < errors, random.integers(0, classes, truth.shape), truth
    )


def run(errors, seed=0, truth_seed=0, classes=FARM, images=40, **options):
    return locsem.score(*maps(errors, seed, truth_seed, images, len(classes)), classes, **options)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines[:1] + lines[2:]]


def test_every_cell_equals_the_json_in_every_format(cli, scratch):
    figures = [(m.name, f.path) for m in MEASURES for f in m.figures if f.is_fraction]
    expected = []
    for name, errors in (("a", 0.2), ("b", 0.6)):
        run(errors, save=f"{name}.run", unseen=["cow"])
        stored = json.loads(cli("score", f"{name}.run", "--json").stdout)
        values = {f"{m}.{path}": stored[m].get(path) for m, path in figures}
        values = {key: value for key, value in values.items() if value is not None}
        expected.append([f"{100 * value:.3f}" for value in values.values()])
    assert len(values) > 10
    for form in ("markdown", "latex", "csv"):
        done = cli("table", "a.run", "b.run", "--format", form, "--measures", ",".join(values), "--digits", 3)
        lines = [line for line in done.stdout.splitlines() if re.match(r'[|" ]*[ab][" ]', line)]
        found = [[f"{float(number):.3f}" for number in re.findall(r"\d+\.\d+", line)] for line in lines]
        assert found == expected, form


def test_the_best_is_bold_and_a_lead_within_noise_is_marked():
    clear = {"a": run(0.2), "b": run(0.6)}
    assert cells(locsem.table(clear, measures="miou")) == [
        ["model", "mIoU"],
        ["a", f"**{100 * clear['a'].miou.score:.1f}**"],
        ["b", f"{100 * clear['b'].miou.score:.1f}"],
    ]
    marked = set()
    for errors in (0.4, 0.41, 0.43, 0.47):
        a, b = run(0.4), run(errors, seed=1)
        difference = locsem.compare(a, b).miou
        has_mark = "**†" in locsem.table([a, b], measures="miou")
        assert has_mark == (difference.low <= 0 <= difference.high)
        marked.add(has_mark)
    assert marked == {True, False}


def test_intervals_are_those_of_the_run():
    result = run(0.3)
    (row,) = rows(
        locsem.table([result], "csv", measures="miou", intervals=True, digits=9, benchmarks="f", seed=3)
    )
    interval = result.intervals(seed=3).miou
    assert [float(row[f"f mIoU {end}"]) for end in ("low", "high")] == pytest.approx(
        [100 * interval.low, 100 * interval.high]
    )


def test_benchmarks_get_columns_and_only_whole_rows_a_mean():
    zoo = {"truth_seed": 1, "classes": ["lion", "zebra"]}
    runs = {"a": [run(0.2), run(0.5, **zoo)], "b": run(0.3, **zoo)}
    a, b = rows(locsem.table(runs, "csv", measures="miou", benchmarks=["farm", "zoo"], digits=9))
    assert float(a["mean mIoU"]) == pytest.approx(50 * sum(one.miou.score for one in runs["a"]))
    assert (b["farm mIoU"], b["mean mIoU"]) == ("", "")
    assert float(b["zoo mIoU"]) == pytest.approx(100 * runs["b"].miou.score)


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ({"truth_seed": 1}, "over different truth"),
        ({"images": 39}, "over different images"),
        ({"exclude": ["sky"]}, "with unlike settings"),
    ],
)
def test_runs_that_differ_never_share_a_column(cli, scratch, other, why):
    a, b = run(0.2, save="a.run"), run(0.2, save="b.run", **other)
    done = cli("table", "a.run", "b.run", "--measures", "miou")
    assert [row.count("\u2013") for row in cells(done.stdout)] == [0, 1, 1]
    assert why in done.stdout
    assert why in done.stderr
    assert ("exclude=sky" in done.stdout) == ("exclude" in other)
    with pytest.raises(locsem.InputError, match=why):
        locsem.table({"a": {"farm": a}, "b": {"farm": b}})


def test_a_models_runs_are_averaged_and_their_spread_counts_as_noise():
    seeds, other = [run(0.1), run(0.5)], run(0.4)
    scores = [100 * one.miou.score for one in seeds]
    text = locsem.table({"a": seeds, "b": other}, measures="miou")
    assert cells(text)[1][1] == f"**{np.mean(scores):.1f}**† ± {np.std(scores, ddof=1):.1f}"
    assert "a is the mean of 2 runs" in text
    with pytest.raises(locsem.InputError, match="are called 'same'"):
        locsem.table([run(0.1, name="same"), run(0.5, name="same")])


def test_per_class():
    a, b = run(0.2), run(0.6)
    found = rows(locsem.table({"a": a, "b": b}, "csv", per_class=True, measures="iou,accuracy", digits=9))
    assert [row["class"] for row in found] == [*FARM, "mean"]
    assert [float(row["IoU b"]) for row in found] == pytest.approx(
        [100 * row["iou"] for row in b.per_class.values()] + [100 * b.miou.score]
    )
    assert float(found[-1]["accuracy a"]) == pytest.approx(100 * a.miou.mean_accuracy)


def test_a_name_is_saved_and_survives_merging(cli, scratch):
    for side, ids in zip(("truth", "found"), maps(0.2, images=4), strict=True):
        (scratch / side).mkdir()
        for number, one in enumerate(ids):
            np.save(f"{side}/{number}.npy", one)
    (scratch / "classes.txt").write_text("\n".join(FARM))
    score = ("score", "truth", "found", "--classes", "classes.txt")
    cli(*score, "--shard", "1/2", "--save", "1.run")
    cli(*score, "--shard", "2/2", "--save", "2.run", "--name", "Ours (L)")
    for order in (("1.run", "2.run"), ("2.run", "1.run")):
        assert cli("merge", *order, "--out", "all.run").exit_code == 0
        assert rows(cli("table", "all.run", "--format", "csv").stdout)[0]["model"] == "Ours (L)"
    assert cli("score", "1.run", "--name", "Theirs", "--save", "3.run").exit_code == 0
    assert "'Theirs' against 'Ours (L)'" in cli("merge", "3.run", "2.run", "--out", "x.run").stderr
    assert cli("score", "all.run", "--name", "Theirs", "--save", "theirs.run").exit_code == 0
    assert cli("compare", "all.run", "theirs.run").exit_code == 0


def test_runs_without_names_take_their_files_or_folders(scratch):
    for model in ("ours", "theirs"):
        (scratch / model).mkdir()
        run(0.2, save=f"{model}/farm.run")
    assert [row["model"] for row in rows(locsem.table(["ours/farm.run"], "csv"))] == ["farm"]
    both = locsem.table(["ours/farm.run", "theirs/farm.run"], "csv")
    assert [row["model"] for row in rows(both)] == ["ours", "theirs"]


def test_names_stay_text_in_csv_and_markdown():
    runs = dict.fromkeys(NAMES, run(0.2))
    found = rows(locsem.table(runs, "csv", measures="miou", benchmarks="@x"))
    assert [row["model"] for row in found] == ["'=1+1", *NAMES[1:]]
    assert list(found[0]) == ["model", "'@x mIoU"]
    tokens = require("markdown_it").MarkdownIt().enable("table").parse(locsem.table(runs, measures="miou"))
    firsts = [tokens[place + 2].children for place, token in enumerate(tokens) if token.type == "tr_open"]
    assert [[(part.type, part.content) for part in cell] for cell in firsts[1:]] == [
        [("text", name.replace("\n", " "))] for name in NAMES
    ]


def test_latex_compiles(scratch):
    if not shutil.which("pdflatex"):
        unavailable("pdflatex is not installed")
    result, many = run(0.2, exclude=["sky"]), run(0.2, classes=[f"thing_{n} & 5%" for n in range(90)])
    tables = [
        locsem.table(dict.fromkeys(NAMES, result), "latex", benchmarks=[NAMES[1]], measures="miou"),
        locsem.table({NAMES[2]: [result, result, many]}, "latex", intervals=True, measures="miou"),
        locsem.table(dict.fromkeys(NAMES[:2], many), "latex", per_class=True),
    ]
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\tracinglostchars=3"
    (scratch / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert r"a\_b 50\% \& \#1" in tables[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "mio"}, "give some of .*miou"),
        ({"measures": "ap"}, "no run has AP"),
        ({"measures": "miou_unseen"}, "needs the option unseen"),
        ({"measures": "frequency", "per_class": True}, "by class, there are iou"),
        ({"benchmarks": "a,b"}, "give one for each"),
        ({"format": "html"}, "markdown or latex or csv"),
        ({"per_class": True, "intervals": True}, "no intervals by class"),
        ({"runs": []}, "at least one run"),
        ({"runs": {"a": 0.5}}, "a run is 0.5"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(locsem.InputError, match=message):
        locsem.table(**{"runs": [run(0.2)]} | options)
