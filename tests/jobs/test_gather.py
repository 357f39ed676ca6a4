"""Two real gloo processes on loopback share seven images, so their sampler repeats one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import evaluator_of, figures_of
from support import require

from locsem import jobs

WHOLE = evaluator_of(range(7))


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    for package in ("torch", "torchmetrics", "mmengine"):
        require(package)
    folder, script = tmp_path_factory.mktemp("ranks"), Path(__file__).with_name("two_ranks.py")
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "PYTHONPATH": os.pathsep.join([str(script.parents[1]), *sys.path]),
    }
    processes = [subprocess.Popen([sys.executable, script, rank, folder], env=environment) for rank in "01"]
    try:
        assert [process.wait(240) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


def test_each_rank_gets_the_bits_of_one_process(ranks):
    assert len(ranks[0]["share"] + ranks[1]["share"]) == 8
    for rank in ranks:
        assert rank["gather"] == rank["one rank empty"] == WHOLE.result().to_dict()
        assert rank["own after gather"] == 4


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("unlike settings", "rank 1: cannot merge runs with unlike settings: relations is 'is-a' against"),
        ("other content", "rank 1: image 'same' came before with another overlap table"),
        ("no evaluator", "rank 1 gave None"),
    ],
)
def test_all_ranks_raise_the_same_error(ranks, case, message):
    assert ranks[0][case] == ranks[1][case]
    assert message in ranks[0][case]


def test_a_subgroup_gathers_its_members_alone(ranks):
    assert "rank 0 is not in the group" in ranks[0]["subgroup"]
    assert ranks[1]["subgroup"] == sorted(ranks[1]["share"])


def test_torchmetrics_counts_the_padding_once(ranks):
    for rank in ranks:
        assert rank["torchmetrics"] == figures_of(WHOLE)
        assert rank["torchmetrics run"] == WHOLE.result().to_dict()
        assert rank["torchmetrics own"] == sorted(rank["share"])


def test_torchmetrics_syncs_steps_and_ranks_without_images(ranks):
    for rank in ranks:
        assert rank["last step"] == figures_of(evaluator_of(other["share"][-1] for other in ranks))
        assert rank["torchmetrics lopsided"] == figures_of(evaluator_of(ranks[1]["share"]))


def test_torchmetrics_counts_padding_without_ids_once(ranks):
    assert ranks[0]["unnamed"] == len(WHOLE)


def test_mmengine_and_detectron2_count_the_padding_once(ranks):
    for rank in ranks:
        assert rank["mmengine"] == {f"locsem/{name}": value for name, value in figures_of(WHOLE).items()}
    assert [rank["detectron2"] for rank in ranks] == [{"locsem_sem_seg": figures_of(WHOLE)}, None]


def test_without_a_group_it_is_a_copy():
    require("torch")
    copy = jobs.gather(WHOLE)
    assert copy is not WHOLE
    assert copy.result().to_dict() == WHOLE.result().to_dict()


def test_no_framework_is_imported_before_it_is_asked_for():
    frameworks = {"torch", "torchmetrics", "mmengine", "dask", "distributed"}
    code = f"import sys; from locsem.jobs import *; gather; assert not {frameworks} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert not hasattr(jobs, "KerasMetric")
