import re

import pytest
from map_files import printed, refusal, write

from locsem import Classes
from locsem.lexicon._presets import PRESETS

pytestmark = pytest.mark.usefixtures("scratch")


def test_lists_the_presets(cli):
    assert [line.split()[0] for line in cli("classes").stdout.splitlines()[1:]] == list(PRESETS)


def test_shows_how_a_table_is_read(cli):
    write({"t.csv": "Zoo\nid;name;count\n1;tiger;9\n2;zzyx;8\n3;void;7\n4;a red bus;6\n"})
    outcome = cli("classes", "t.csv")
    assert "tiger.n.02 (assumed: preset sense)" in outcome.stdout
    assert re.search(r"a red bus +bus \(\w[\w ]*\) +under bus.n.01", outcome.stdout)
    assert "tiger.n.01 (assumed" in cli("classes", "t.csv", "--reading", "literal").stdout
    assert "Classes: 4. Senses assumed: 1. Not in WordNet: 1." in outcome.stdout
    assert outcome.stderr.splitlines() == [
        "Skipped above the table: Zoo",
        "Columns: id as id, name as labels",
        "Not used: count",
    ]
    rows = printed(cli("classes", "t.csv", "--json"))["classes"]
    assert [row["labels"][0]["status"] for row in rows] == ["assumed", "not in WordNet", "dropped", "phrase"]


def test_unknown_headings_are_told(cli):
    write({"t.csv": "Nummer;Klasse\n1;tiger\n"})
    assert "Taken for headings: Nummer, Klasse" in cli("classes", "t.csv").stderr


def test_writes_a_table_for_editing(cli):
    write({"t.txt": "1: tiger\n2: sky\n3: red car\n"})
    assert cli("classes", "t.txt", "--ignore", 0, "--fill-senses", "--out", "t.tsv").exit_code == 0
    expected = Classes(
        {1: "tiger.n.02", 2: "sky.n.01", 3: "red car"}, names={1: "tiger", 2: "sky"}, ignore=[0]
    )
    assert Classes.load("t.tsv") == expected


def test_a_benchmarks_list_is_shown_with_its_presets_senses(cli):
    write({"t.txt": "\n".join(PRESETS["voc"].names.values())})
    outcome = cli("classes", "t.txt", "--fill-senses", "--out", "t.tsv")
    assert "the preset voc," in outcome.stderr
    table, preset = Classes.load("t.tsv"), PRESETS["voc"].classes
    assert (table.labels, table.includes) == (preset.labels, preset.includes)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("two.csv", "--id-column"),
        ("--out t.tsv", "need a TABLE"),
        ("voc --out t.csv", "end the name with .tsv"),
        ("voc --out nowhere/t.tsv", "cannot be written"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, cause):
    write({"two.csv": "name,id,trainId\nroad,7,0\n"})
    assert cause in refusal(cli("classes", *arguments.split()))
