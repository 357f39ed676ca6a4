"""Writing tables, and the command that shows and writes them."""

import csv
import json
import re

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from locsem import Classes, InputError
from locsem.formats.classes import write_classes

AWKWARD = [
    "=1+1",
    "-a",
    "@a",
    "a,=b",
    'a, "+b',
    "a;b",
    '"a',
    '["a"]',
    "{}",
    "'a",
    "#a",
    "a # b",
    "7",
    "a\tb",
    "a\r\nb",
    "id",
]
TEXT = st.sampled_from([*AWKWARD, "sky", "tiger (2)", "\ud800", "a\0"]) | st.text(min_size=1, max_size=6)
IDS = st.sampled_from([-1, 0, 1, 2, 255, 2**64 - 1])
LABELS = st.lists(TEXT, max_size=2) | st.dictionaries(TEXT, st.floats(0, 9), max_size=2)


@st.composite
def tables(draw):
    labels = draw(st.dictionaries(IDS, LABELS, min_size=1))
    known = st.sampled_from(list(labels))
    try:
        return Classes(
            labels,
            names=draw(st.dictionaries(known, TEXT)),
            ignore=draw(st.sets(IDS)),
            things=draw(st.none() | st.sets(known)),
            colours=draw(st.dictionaries(IDS, st.tuples(*[st.integers(0, 255)] * 3))),
        )
    except InputError:
        reject()


@settings(max_examples=200)
@given(tables())
def test_any_table_reads_back_equal_and_holds_no_formula(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    write_classes(path, table)
    assert Classes.load(path) == table
    with path.open(encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file, delimiter="\t") for cell in row[1:]]
    pieces = [piece.lstrip(' "') for cell in cells for piece in re.split("[,;]", cell)]
    assert not [piece for piece in pieces if piece.startswith(("=", "+", "-", "@"))]


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*'\t\n\n,;|:"#[]{} ', "id", "name", "r", "1", "2", "sky", "sky.n.01"]), max_size=25
    )
)
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "typed.txt"
    path.write_text("".join(pieces))
    try:
        outcome = len(Classes.load(path))
    except InputError as error:
        outcome = str(error).startswith(f"{path}: ")
    assert outcome


def test_ordinary_table_is_written_plainly(tmp_path):
    table = Classes(
        {1: "cattle.n.01", 2: ["grass", "earth, ground"]}, names={1: "cow"}, ignore=[0], things=[1]
    )
    write_classes(tmp_path / "t.tsv", table)
    assert (tmp_path / "t.tsv").read_text().splitlines() == [
        "id\tname\tconcept\tthing\tignore",
        "0\t\t\tno\tyes",
        "1\tcow\tcattle.n.01\tyes\tno",
        "2\t\tgrass | earth, ground\tno\tno",
    ]


@pytest.fixture
def typed(tmp_path):
    path = tmp_path / "typed.txt"
    path.write_text("Zoo\n0: void\n1: tiger\n2: tiger (2)\n3: sky\n4: zzyx\x1b[2J\n")
    return path


def test_command_shows_every_guess(cli, typed):
    result = cli("classes", typed, "--ignore", 8, "--ignore", 9)
    assert re.search(r"^1 +tiger +tiger\.n\.02 \(assumed: preset sense\): large", result.stdout, re.MULTILINE)
    assert "Classes: 5. Senses assumed: 1. Not in WordNet: 1.\nIgnored ids: 8 to 9" in result.stdout
    assert "\x1b" not in result.stdout
    assert "Skipped above the table: Zoo" in result.stderr


def test_command_prints_json(cli, typed):
    described = json.loads(cli("classes", typed, "--json").stdout)["classes"]
    statuses = [row["labels"][0]["status"] for row in described]
    assert statuses == ["dropped", "assumed", "given", "only sense", "not in WordNet"]


def test_command_keeps_an_edited_table(cli, tmp_path):
    out = tmp_path / "out.tsv"
    assert [cli("classes", preset, "--out", out).exit_code for preset in ("ade150", "voc")] == [0, 0]
    out.write_text(edited := out.read_text().replace("sofa", "couch"))
    assert "unedited" in cli("classes", "voc", "--out", out).stderr
    assert out.read_text() == edited


def test_command_writes_the_table(cli, typed, tmp_path):
    out = tmp_path / "out.tsv"
    assert cli("classes", typed, "--out", out).exit_code == 0
    assert Classes.load(out) == Classes.load(typed)
    cli("classes", typed, "--out", out, "--fill-senses")
    filled = Classes.load(out)
    assert (filled.labels[0], filled.labels[1], filled.names[1]) == (("void",), ("tiger.n.02",), "tiger")


def test_command_lists_presets(cli):
    assert re.search(r"^ade150-train +ADE20K", cli("classes").stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nope"], "neither a file nor a preset"),
        (["--out", "t.tsv"], "need a TABLE"),
        (["voc", "--out", "t.csv"], "TSV"),
    ],
)
def test_command_refuses(cli, arguments, cause):
    result = cli("classes", *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
