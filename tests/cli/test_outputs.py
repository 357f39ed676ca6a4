"""No command harms a file, gives away a folder, or ends with a status that misleads."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import click
import numpy as np
import pytest
from map_files import PREDICTION, TABLE, TRUTH, refusal, write

from locsem import Evaluator, InputError
from locsem._files import remove_drafts, replacing
from locsem.jobs import score_folders
from locsem.web import write_report
from locsem.web.report._paths import without_folders

JOB = "score", "truth", "out", "--classes", "table.tsv"


@pytest.fixture(autouse=True)
def job(scratch):
    write({"table.tsv": TABLE, "truth/a.png": TRUTH, "out/a.png": PREDICTION})


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("table.tsv", (*JOB, "--save", "table.tsv")),
        ("truth/a.png", (*JOB, "--save", "truth/a.png")),
        ("photos.zip", (*JOB, "--save", "photos.zip")),
        ("index.html", (*JOB, "--save", "new.run", "--report", "index.html")),
        ("guesses.csv", (*JOB, "--save", "new.run", "--csv", ".")),
        ("x.html", (*JOB, "--save", "x.html", "--report", "x.html")),
        ("a.run", ("score", "a.run", "--paper", "--save", "a.run")),
        ("soft.run", ("merge", "a.run", "--out", "soft.run")),
        ("hard.run", ("merge", "a.run", "--out", "hard.run")),
        ("table.tsv", ("merge", "a.run", "--out", "table.tsv")),
        ("index.html", ("compare", "a.run", "a.run", "--report", "index.html")),
        ("own.tsv", ("classes", "own.tsv", "--fill-senses", "--out", "own.tsv")),
        ("a.run", ("classes", "voc", "--out", "a.run")),
        ("table.tsv", ("classes", "voc", "--out", "table.tsv")),
    ],
)
def test_an_input_or_a_file_of_another_kind_is_refused_before_any_is_written(cli, name, arguments):
    cli(*JOB, "--save", "a.run")
    cli("classes", "table.tsv", "--out", "own.tsv")
    write({"index.html": "<h1>Home</h1>", "guesses.csv": "who,guess\n"})
    shutil.make_archive("photos", "zip", "truth")
    os.symlink("a.run", "soft.run")
    os.link("a.run", "hard.run")
    before = everything()
    assert name in refusal(cli(*arguments))
    assert everything() == before


def test_python_refuses_them_too():
    write({"index.html": "<h1>Home</h1>", "guesses.csv": "who,guess\n"})
    run, before = score_folders("truth", "out", "table.tsv"), everything()
    for call in (
        lambda: run.save("table.tsv"),
        lambda: run.result().write_csv("."),
        lambda: write_report(run, "index.html"),
        lambda: score_folders("truth", "out", "table.tsv", save="out/a.png"),
    ):
        with pytest.raises(InputError, match="exists and is no"):
            call()
    assert everything() == before


def test_own_outputs_and_empty_files_are_replaced_and_keep_their_mode(cli):
    Path("a.run").touch(0o600)
    for _ in range(2):
        assert cli(*JOB, "--save", "a.run", "--csv", "tables", "--report", "a.html").exit_code == 0
        assert cli("merge", "a.run", "--out", "b.run").exit_code == 0
        assert cli("classes", "voc", "--out", "voc.tsv").exit_code == 0
    assert Path("a.run").stat().st_mode & 0o777 == 0o600


def test_links_and_pipes_are_written_through(cli):
    os.symlink("real.run", "link.run")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        for name in ("link.run", "pipe"):
            assert cli(*JOB, "--save", name, "--resume", "--checkpoint-every", 0).exit_code == 0
        Path("piped.run").write_bytes(pipe.read())
    assert Path("link.run").is_symlink()
    assert Path("pipe").is_fifo()
    assert len(Evaluator.load("real.run")) == len(Evaluator.load("piped.run")) == 1


def test_a_draft_that_is_being_written_is_not_cleared_away():
    with replacing("a.run") as file:
        remove_drafts("a.run")
        file.write(b"whole")
    assert Path("a.run").read_bytes() == b"whole"


def test_a_refused_numbering_is_still_saved(cli):
    truth = np.kron(np.arange(1, 9).reshape(2, 4), np.ones((16, 16))).astype(np.uint8)
    for number in range(20):
        write({f"t/{number}.png": np.roll(truth, number), f"p/{number}.png": np.roll(truth, number) - 1})
    assert "saved in a.run" in refusal(cli("score", "t", "p", "--classes", "ade150", "--save", "a.run"))
    assert (
        cli("score", "a.run", "--predicted-classes", "ade150-train", "--fail-under", "miou=1").exit_code == 0
    )


@pytest.mark.parametrize("saved", ["a.run", "jane doe/a.run", "jane doe/private/a.run", "elsewhere/a.run"])
def test_runs_and_reports_name_no_folder_above_the_job_yet_find_the_maps(cli, scratch, monkeypatch, saved):
    home = scratch / "jane doe/private"
    write({home / "val/a.png": TRUTH, home / "model/a.png": PREDICTION, home / "model/b.png": TRUTH})
    write({home / "model/classes.tsv": TABLE, "elsewhere/x": ""})
    cli(
        "score", home / "val", home / "model", "--classes", "table.tsv", "--save", saved, "--report", "1.html"
    )
    shutil.copy(saved, "truth/a.run")
    monkeypatch.chdir("out")
    for arguments in (
        ("score", f"../{saved}", "--report", "2.html"),
        ("score", "../truth/a.run", "--report", "3.html"),
        ("compare", f"../{saved}", scratch / "1.run", "--report", "4.html"),
    ):
        shutil.copy(f"../{saved}", "../1.run")
        outcome = cli(*arguments)
        assert (outcome.exit_code, "No overlays" in outcome.stderr) == (0, False)
    texts = [path.read_text("utf-8") for path in scratch.rglob("*.html")]
    texts.append(zipfile.ZipFile(scratch / saved).read("locsem.json").decode())
    assert [word for word in ("jane", "private", scratch.name) if any(word in text for text in texts)] == []


def test_maps_that_moved_with_their_run_are_found(cli):
    os.makedirs("one/runs")
    for name in ("truth", "out"):
        shutil.move(name, "one")
    cli("score", "one/truth", "one/out", "--classes", "table.tsv", "--save", "one/runs/a.run")
    os.rename("one", "two")
    assert cli("score", "two/runs/a.run", "--report", "a.html").stderr == "Wrote a.html\n"


def test_paths_that_the_job_does_not_know_are_cut_too(scratch):
    os.mkdir("jane doe")
    text = f"Skipped: 2 ({scratch}/jane doe/a.png, ../../x/b.png), and/or shard 1/2 / more"
    assert without_folders(text, []) == "Skipped: 2 (a.png, b.png), and/or shard 1/2 / more"


@pytest.mark.parametrize(("error", "status"), [(ZeroDivisionError, 3), (MemoryError, 3), (click.Abort, 130)])
def test_status_1_is_only_for_a_failed_check(cli, monkeypatch, error, status):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(Evaluator, "result", fail)
    assert cli(*JOB).exit_code == status


def test_a_closed_pipe_loses_no_file():
    write({"out/extra.png": TRUTH})
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "locsem", *JOB, "--csv", "tables", "--report", "a.html"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
    assert Path("a.html").exists()
    assert Path("tables/guesses.csv").exists()


def test_a_terminal_that_is_not_utf_8():
    write({"table.tsv": TABLE.replace("tiger", "\u864e")})
    command = [sys.executable, "-m", "locsem", *JOB, "--per-class"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "latin-1"}, check=True
    )
    assert rb"\u864e" in done.stdout


@pytest.mark.parametrize("flag", ["--save", "--csv", "--report", "--images", "--classes", "--similarity"])
def test_a_very_long_name(cli, flag):
    refusal(cli(*JOB, flag, "x" * 300 + ".html"))


@pytest.mark.parametrize("name", ["x" * 255, "\u864e" * 84])
def test_the_longest_name_that_a_file_can_have(cli, name):
    assert cli(*JOB, "--save", name, "--resume", "--checkpoint-every", 0).exit_code == 0
    assert len(Evaluator.load(name)) == 1


def test_messages_escape_control_characters(cli):
    write({"truth/\x1b[2J\n.png": TRUTH})
    assert r"truth/\x1b[2J\n.png" in refusal(cli(*JOB))


@pytest.mark.parametrize(
    "name",
    [
        *("truth", "predictions", "save", "images", "masks", "variable", "missing", "resize", "resume"),
        *("checkpoint_every", "progress", "jobs", "shard", "id_column", "uncovered", "ignore", "max_pixels"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(name):
    with pytest.raises(InputError, match=name):
        score_folders(**{"truth": "truth", "predictions": "out", "classes": "table.tsv", name: object()})


def test_a_path_of_the_wrong_type_is_named():
    run = score_folders("truth", "out", "table.tsv")
    for call in (run.save, Evaluator.load, lambda path: write_report(run, path)):
        with pytest.raises(InputError, match="path is None"):
            call(None)


def repacked(changes):
    score_folders("truth", "out", "table.tsv", save="a.run")
    with zipfile.ZipFile("a.run") as old, zipfile.ZipFile("b.run", "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            new.writestr(name, content)
    return "b.run"


def array_header(count):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<i8", "fortran_order": False, "shape": (count,)})
    return file.getvalue()


def test_a_member_that_is_not_needed_is_not_unpacked():
    assert len(Evaluator.load(repacked({"unused.npy": array_header(2**40)}))) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ids.npy", lambda: array_header(2**40), "ids cannot have the shape"),
        ("ids.npy", lambda: array_header(2**16) + bytes(2**19), "ids cannot have the shape"),
        ("locsem.json", lambda: json.dumps(" " * 2**26), "more than the limit of 32 MiB"),
        ("locsem.json", lambda: "[" * 200_000, "damaged"),
    ],
)
def test_a_run_is_unpacked_under_a_limit(cli, name, content, message):
    assert message in refusal(cli("score", repacked({name: content()})))
