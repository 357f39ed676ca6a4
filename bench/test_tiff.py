"""Folders of 16-bit TIFF maps, as ADE20K-847 and Context-459 come, beside the same maps as PNG."""

import io

import numpy as np
import pytest
from PIL import Image
from workloads import real_pairs

from locsem import Classes
from locsem.jobs import score_folders

PAIRS = 340
FORMS = {
    "plain": {},
    "deflate": {"compression": "tiff_adobe_deflate"},
    "lzw": {"compression": "tiff_lzw"},
    "lzw with a predictor": {"compression": "tiff_lzw", "tiffinfo": {317: 2}},
    "packbits": {"compression": "packbits"},
}


def write(root, pairs, suffix, **options):
    """The 34 pairs, repeated."""
    for side, name in enumerate(("truth", "predictions")):
        (root / name).mkdir()
        for first, pair in enumerate(pairs):
            Image.fromarray(pair[side].astype(np.uint16)).save(file := io.BytesIO(), suffix, **options)
            for number in range(first, PAIRS, len(pairs)):
                (root / name / f"{number:04}.{suffix}").write_bytes(file.getvalue())
    return lambda: score_folders(root / "truth", root / "predictions", "ade150", jobs=1).result().to_dict()


@pytest.fixture(scope="module")
def pairs(data):
    return list(real_pairs(data, "ade20k", Classes.load("ade150")))


@pytest.fixture(scope="module")
def png(pairs, tmp_path_factory):
    return write(tmp_path_factory.mktemp("png"), pairs, "png")


@pytest.mark.parametrize("form", FORMS)
def test_beside_png(pairs, png, tmp_path, race, form):
    tiff = write(tmp_path, pairs, "tiff", **FORMS[form])
    assert tiff()["miou"] == png()["miou"]
    ratio = race(tiff, {"PNG": png}, rounds=5)["PNG"]
    for path in tmp_path.rglob("*.tiff"):
        path.unlink()
    assert 1 / ratio <= 1.5
