"""Two shards that locsem 0.1.0 wrote from a copy of examples/zoo in /data/zoo. Never write them again."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from map_files import printed, refusal

from locsem import Evaluator

RELEASED = Path(__file__).parents[1] / "data/released"
ZOO = Path(__file__).parents[2] / "examples/zoo"
JOB = ZOO / "truth", ZOO / "predictions", "--classes", ZOO / "classes.tsv"
EXPECTED = json.loads((RELEASED / "shards.json").read_text())


def assert_holds(found, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    else:
        assert found == (pytest.approx(expected, abs=1e-12) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("name", ["shard-1", "shard-2"])
def test_each_gives_its_old_result(cli, name):
    found = printed(cli("score", RELEASED / f"{name}.run", "--json"))
    assert_holds(found, EXPECTED[name])
    assert found["settings"]["specific"] == "wrong"
    assert "3 of its job's 6 images" in found["warnings"][0]


def test_they_merge_and_lose_their_paths(cli, scratch):
    assert cli("merge", *RELEASED.glob("shard-?.run"), "--out", "all.run").exit_code == 0
    found = printed(cli("score", "all.run", "--json", "--report", "all.html"))
    assert_holds(found, EXPECTED["all"] | {"warnings": []})
    assert b"zoo" not in zipfile.ZipFile("all.run").read("locsem.json")
    assert "/zoo" not in Path("all.html").read_text("utf-8")


def test_one_merges_with_a_shard_of_today(cli, scratch):
    as_released = "--abstain", "excused", "--specific", "wrong", "--reading", "literal"
    cli("score", *JOB, "--shard", "2/2", *as_released, "--save", "2.run")
    merged = Evaluator.load(RELEASED / "shard-1.run")
    merged.merge(Evaluator.load("2.run"))
    assert_holds(merged.result().to_dict(), EXPECTED["all"] | {"warnings": []})


def test_one_resumes_as_its_shard_but_not_as_a_smaller_one(cli, scratch):
    shutil.copy(RELEASED / "shard-1.run", "1.run")
    assert "1.run: is a finished run" in refusal(
        cli("score", *JOB, "--shard", "1/3", "--save", "1.run", "--resume")
    )
    resumed = cli("score", *JOB, "--shard", "1/2", "--save", "1.run", "--resume", "--json")
    assert printed(resumed) == printed(cli("score", *JOB, "--shard", "1/2", "--json"))
