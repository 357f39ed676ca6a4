"""Fails if a folder job stops reading usual PNG pairs in batches. It counts, and times nothing."""

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from workloads import blobs

from locsem._ext import png_pairs
from locsem.cli import main
from locsem.jobs import score_folders

PAIRS = 200


@pytest.fixture(scope="module", params=["grey", "palette", "16-bit"])
def folders(request, tmp_path_factory):
    rng = np.random.default_rng(0)
    sides = tmp_path_factory.mktemp("truth"), tmp_path_factory.mktemp("predictions")
    for number in range(PAIRS):
        for side in sides:
            ids = blobs(rng, (40, 60), np.arange(1, 151), cell=16)
            image = Image.fromarray(ids.astype(np.uint16 if request.param == "16-bit" else np.uint8))
            if request.param == "palette":
                image.putpalette(rng.bytes(768))
            image.save(side / f"{number}.png")
    return sides


@pytest.fixture
def batches(monkeypatch):
    """How many pairs each call of the kernel counted."""
    sizes, count_leading = [], png_pairs.count_leading

    def recorded(*arguments):
        tables = count_leading(*arguments)
        sizes.append(len(tables))
        return tables

    monkeypatch.setattr(png_pairs, "count_leading", recorded)
    return sizes


def assert_batched(batches):
    assert sum(batches) == PAIRS
    assert len(batches) <= PAIRS / 4


@pytest.mark.parametrize("jobs", [1, 2])
def test_from_python(folders, batches, jobs):
    assert score_folders(*folders, "ade150", jobs=jobs).result().images == PAIRS
    assert_batched(batches)


def test_from_the_command(folders, batches):
    done = CliRunner().invoke(main, ["score", *map(str, folders), "--classes", "ade150"])
    assert done.exit_code == 0, done.output
    assert_batched(batches)
