"""Files that `label` and `judge` once wrote open whole. They are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from web.studio import photo_url

from locsem.formats.maps._read import read_map

DATA = Path(__file__).parents[1] / "data"
OLD_DEFAULTS = ["--abstain", "excused", "--specific", "wrong"]
JUDGE = ["judge", "photos", "predictions", "truth", "--classes", "classes.tsv", "--truth", "truth", "--json"]


@pytest.fixture(params=["released/tools", "tools-version-2"])
def root(request, label, tmp_path):
    for folder in ("released/tools/zoo", request.param):
        shutil.copytree(DATA / folder, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_labels_open_with_their_joins_and_score_as_they_did(label, cli, root):
    predicted = ["predictions/waterhole.png", "--predicted-classes", "predictions/classes.tsv"]
    scored = json.loads(cli("score", "labelled", *predicted, *OLD_DEFAULTS, "--json").stdout)
    assert scored["frequency"]["score"] == pytest.approx(0.7180531093097144, abs=1e-12)
    assert scored["range"]["score"] == pytest.approx(4.027492856579804, abs=1e-12)

    client = label("photos", "truth", "--out", "labelled")
    url = photo_url(client, "waterhole.png")
    work = client.get(url).json
    assert [(r["id"], r["pieces"], [word["text"] for word in r["labels"]]) for r in work["regions"]] == [
        ("0", [0], ["sky (1)"]),
        ("1", [1, 5], ["grass (1)", "ground (1)"]),
        ("2", [2], ["pond (1)?"]),
        ("5", [3], ["lion (1)", "lion (1)_head"]),
        ("6", [4], ["zebra (1)"]),
    ]
    apart = [{"pieces": [piece], "labels": []} for piece in range(6)]
    assert client.put(url, json={"version": work["version"], "regions": apart}).status_code == 200
    assert np.array_equal(read_map("labelled/waterhole.png"), read_map("truth/waterhole.png"))


def test_judgements_give_the_table_that_they_did(cli, root):
    questions = json.loads(cli(*JUDGE, *OLD_DEFAULTS).stdout)["questions"]
    found = {
        question: [cell["answers"], cell["a"], cell["b"], *map(cell["automatic"].get, ("a", "b", "alike"))]
        for question, cell in questions.items()
    }
    assert found == {
        "range": pytest.approx([6, 3 / 6, 1 / 6, 0.8104567608960767, 4 / 3, 1]),
        "frequency": pytest.approx([6, 2 / 6, 2 / 6, 0.6954019897767725, 1, 2]),
        "generic": pytest.approx([6, 3 / 6, 3 / 6, 0.6954019897767725, 1, 3]),
    }
