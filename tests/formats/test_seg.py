import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from locsem import InputError
from locsem._ext import seg
from locsem.formats.maps._read import read_map

pytestmark = pytest.mark.kernel

HEADER = "format ascii cr\nwidth 4\nheight 2\nsegments 3\ndata\n"
TEXT = HEADER + "0 0 0 3\n2 1 2 3\n1 1 0 1\n"


def read(tmp_path, text):
    (tmp_path / "map.seg").write_bytes(text.encode())
    return read_map(tmp_path / "map.seg")


def slow_parse(runs):
    """The kernel's twin, for the size in HEADER."""
    pixels = [(row, x, segment) for segment, row, first, last in runs for x in range(first, last + 1)]
    is_partition = sorted(pixel[:2] for pixel in pixels) == list(np.ndindex(2, 4))
    if not is_partition or any(segment > 2 or first > last for segment, _, first, last in runs):
        return None
    return [segment for _, _, segment in sorted(pixels)]


@given(st.lists(st.integers(0, 2), min_size=8, max_size=8), st.randoms(use_true_random=False), st.booleans())
def test_equals_the_slow_twin(ids, random, is_altered):
    runs = [[segment, at // 4, at % 4, at % 4] for at, segment in enumerate(ids)]
    runs[0][3] = runs.pop(1)[3]
    random.shuffle(runs)
    if is_altered:
        runs[0][random.randrange(4)] = random.randrange(5)
    outcome = seg.parse((HEADER + "\n".join(" ".join(map(str, run)) for run in runs)).encode(), 8)
    assert (None if isinstance(outcome, tuple) else outcome.ravel().tolist()) == slow_parse(runs)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.upper(),
        TEXT.rstrip(),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "  # note\n\n"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", ";"),
        TEXT.replace(" ", "\u00a0"),
        "Data of my study\n" + TEXT.replace("width", "width:"),
        "segments 3\nheight 2\nwidth 4\n" + TEXT[TEXT.index("data") :],
    ],
)
def test_ways_of_saving(tmp_path, text):
    assert read(tmp_path, text).tolist() == [[0, 0, 0, 0], [1, 1, 2, 2]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ascii cr", "binary map", "line 1: 'format binary map' names a format"),
        ("width 4", "width -4", "line 2: 'width -4'"),
        ("width 4", "width 4\nwidth 5", "line 3: .* only once"),
        ("width 4", "", "add 'width N'"),
        ("width 4", "width 2000000000", "`max_pixels`"),
        ("data", "", "no line 'data'"),
        ("2 1 2 3", "2 1 2", "line 7: '2 1 2' should be four"),
        ("2 1 2 3", "2 1 2 99999999999999999999", "line 7"),
        ("2 1 2 3", "3 1 2 3", "outside 0 to 2"),
        ("2 1 2 3", "2 1 2 4", "columns 0 to 3"),
        ("2 1 2 3", "2 1 1 3", "line 8: .* an earlier line"),
        ("2 1 2 3", "", "names 6 of its 8 pixels"),
    ],
)
def test_faults(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TEXT.replace(old, new))


def test_each_berkeley_file_equals_its_matlab_file(data):
    paths = sorted(data.glob("bsds/BSDS300/human/color/*/*.seg"))
    assert len(paths) == 61
    for matlab in data.glob("bsds/BSDS500/groundTruth/val/*.mat"):
        count = loadmat(matlab)["groundTruth"].size
        maps = [read_map(matlab, variable=f"groundTruth{{{k + 1}}}") for k in range(count)]
        for path in [path for path in paths if path.stem == matlab.stem]:
            assert any(np.array_equal(read_map(path) + 1, ids) for ids in maps), path
            paths.remove(path)
    assert not paths
