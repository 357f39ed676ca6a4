import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from locsem import InputError
from locsem._ext import png
from locsem.formats.maps import read_map

RANDOM = np.random.default_rng(0)
# Long runs, and enough noise to fill LZW's table several times.
IDS = np.vstack(
    [RANDOM.integers(0, 120, (20, 7)).repeat(3, 0).repeat(29, 1), RANDOM.integers(0, 120, (70, 203))]
)
CODINGS = [(None, False), ("packbits", False), *((c, p) for c in ("lzw", "zlib") for p in (False, True))]


def no_data(text):
    return [(42113, "s", 0, text, True)]


@pytest.mark.kernel
@pytest.mark.parametrize(("compression", "predictor"), CODINGS)
@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("rows", [1, 9, 1000])
def test_the_kernel_reads_what_tifffile_wrote(tmp_path, dtype, compression, predictor, rows):
    ids = (IDS * (1 if dtype == "u1" else 500)).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", ids, compression=compression, predictor=predictor, rowsperstrip=rows)
    assert np.array_equal(png.read(bytes(tmp_path / "a.tif"), ids.size), ids)


@pytest.mark.kernel
@pytest.mark.parametrize("compression", [None, "tiff_lzw", "tiff_adobe_deflate", "packbits"])
@pytest.mark.parametrize("ids", [IDS, np.zeros((300, 400)), np.ones((1, 1))], ids=["mixed", "flat", "one"])
def test_the_kernel_reads_what_libtiff_wrote(tmp_path, compression, ids):
    Image.fromarray(ids.astype("u2")).save(tmp_path / "a.tif", compression=compression)
    assert np.array_equal(png.read(bytes(tmp_path / "a.tif"), ids.size), ids)


@pytest.mark.kernel
@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
def test_no_altered_byte_crashes_the_kernel(tmp_path, compression):
    path, outcomes = tmp_path / "a.tif", set()
    tifffile.imwrite(path, IDS[58:62, :35].astype("u2"), compression=compression, rowsperstrip=3)
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :])
        outcomes.add(type(png.read(bytes(path), 10_000)))
    assert outcomes == {tuple, np.ndarray}


@pytest.mark.parametrize(("compression", "predictor"), CODINGS)
@pytest.mark.parametrize("dtype", ["i1", ">i2", "<i2", ">i4", ">u4", "<i8", ">u8", ">f4", "<f8", "<f2"])
def test_every_type_of_number(tmp_path, dtype, compression, predictor):
    ids = IDS[40:80] - ("u" not in dtype)
    predictor = predictor and dtype[-1] != "8"
    for layout in ({"rowsperstrip": 7}, {"tile": (16, 32), "bigtiff": True}):
        options = {"compression": compression, "predictor": predictor, **layout}
        tifffile.imwrite(tmp_path / "a.tif", ids.astype(dtype), **options)
        assert np.array_equal(read_map(tmp_path / "a.tif"), ids)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_are_pillows(tmp_path, orientation):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, IDS.astype("u2"), compression="zlib", extratags=[(274, "H", 1, orientation, True)])
    with Image.open(path) as image:
        assert np.array_equal(read_map(path), image)


def test_overviews_are_passed_over(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for step in (1, 2, 4):
            tiff.write(
                IDS[::step, ::step].astype("u1"), subfiletype=step > 1, tile=(16, 16), compression="lzw"
            )
    assert np.array_equal(read_map(tmp_path / "a.tif"), IDS)


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [("f4", np.nan, "nan"), ("f4", -3.4028235e38, "-3.40282e+38"), ("i2", -9999, "-9999"), ("u1", 15, "15")],
)
def test_no_data_is_void(tmp_path, dtype, value, text):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 1, value]], dtype), extratags=no_data(text))
    assert read_map(tmp_path / "a.tif", named=[0, 1]).tolist() == [[0, 1, -1]]
    assert read_map(tmp_path / "a.tif", named=[-1, 0, 1]).tolist() == [[0, 1, -100]]


def test_no_data_that_the_table_names_is_a_class(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 1]], "u1"), extratags=no_data("0"))
    assert read_map(tmp_path / "a.tif", named=[0, 1]).tolist() == [[0, 1]]
    assert read_map(tmp_path / "a.tif", named=[1, 2]).tolist() == [[-1, 1]]


@pytest.mark.parametrize("dtype", ["u2", "i8"])
@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
def test_cut_and_oversized_files(tmp_path, dtype, compression):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, IDS.astype(dtype), compression=compression)
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with pytest.raises(InputError, match=r"a\.tif: .*cut short"):
        read_map(path)
    width = struct.pack("<HHII", 256, 4, 1, IDS.shape[1])
    path.write_bytes(whole.replace(width, struct.pack("<HHII", 256, 4, 1, 10**9)))
    with pytest.raises(InputError, match=r"a\.tif: declares 130 x 1000000000"):
        read_map(path)
