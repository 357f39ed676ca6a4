import pytest
from support import require

require("sklearn")
require("skimage")

from labelers.toys import draw_world  # noqa: E402


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return draw_world(tmp_path_factory.mktemp("world"))


@pytest.fixture(autouse=True)
def shared_cache(world, monkeypatch):
    monkeypatch.setenv("LOCSEM_CACHE", str(world / "cache"))


@pytest.fixture(autouse=True)
def without_deep(monkeypatch):
    """With no flags, tests get the method that needs no download, whatever is installed."""
    monkeypatch.setattr("locsem.labelers._train.has_deep_extra", lambda: False)
