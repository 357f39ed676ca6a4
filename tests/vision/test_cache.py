import shutil

import numpy as np
import pytest

from locsem._archive import read_archive, write_archive
from locsem.vision._cache import Cache

ARRAYS = {"regions": np.arange(6).reshape(2, 3), "features": np.linspace(0, 1, 5)}


def fetched(cache):
    return {name: array.tolist() for name, array in cache.fetch(["kind", 1], lambda: ARRAYS).items()}


@pytest.mark.parametrize(
    "arrays",
    [
        {},
        {"regions": ARRAYS["regions"]},
        ARRAYS | {"features": np.full(5, np.nan)},
        ARRAYS | {"regions": np.eye(2)},
    ],
)
def test_an_entry_with_other_arrays_is_made_again(tmp_path, arrays):
    cache = Cache(tmp_path)
    whole = fetched(cache)
    (path,) = tmp_path.glob("*/*/*")
    write_archive(path, "cache entry", 1, read_archive(path, "cache entry", 1)[1], arrays)
    assert fetched(cache) == whole
    assert cache.get(["kind", 1]).keys() == ARRAYS.keys()


def test_an_entry_under_another_name_is_made_again(tmp_path):
    cache = Cache(tmp_path)
    whole = fetched(cache)
    cache.put(["other", 1], {name: array + 1 for name, array in ARRAYS.items()})
    shutil.copy(*tmp_path.glob("other/*/*"), *tmp_path.glob("kind/*/*"))
    assert fetched(cache) == whole


def test_no_changed_or_lost_byte_gives_a_wrong_entry(tmp_path):
    cache = Cache(tmp_path)
    cache.put(["kind", 1], ARRAYS)
    (path,) = tmp_path.glob("*/*/*")
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            if (found := cache.get(["kind", 1])) is not None:
                np.testing.assert_equal(found, ARRAYS)
