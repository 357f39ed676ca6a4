import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from PIL import Image
from png_files import LAYOUTS, assemble, blobs, chunk, encode, filtered_rows, header, in_layout

from locsem import InputError
from locsem._ext import png
from locsem.formats.maps._read import MAX_PIXELS, read_map

pytestmark = pytest.mark.kernel

PIXELS = blobs(np.random.default_rng(0), 9, 40)
ROWS = filtered_rows(PIXELS, range(5))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "map.png").write_bytes(content)
        return tmp_path / "map.png"

    return save


def kernel(path):
    pixels = png.read(bytes(path), MAX_PIXELS)
    assert isinstance(pixels, np.ndarray), pixels
    return pixels


def pillow(path):
    with Image.open(path) as image:
        return np.asarray(image)


def slow_unfilter(rows, step):
    """The kernel's twin: the loop of the PNG specification."""
    out = [[0] * (len(rows[0]) + step)]
    for kind, *residuals in rows:
        above, row = out[-1], [0] * step
        for x, residual in enumerate(residuals):
            left, up, corner = row[x], above[x + step], above[x]
            paeth = min((left, up, corner), key=lambda near: abs(left + up - corner - near))
            row.append((residual + (0, left, up, (left + up) // 2, paeth)[kind]) % 256)
        out.append(row)
    return [row[step:] for row in out[1:]]


@pytest.mark.parametrize("filters", [[0], [1], [2], [3], [4], [4, 2, 1, 3, 0]], ids=str)
def test_every_filter_equals_pillow(saved, level, filters):
    random = np.random.default_rng(1)
    for layout, width, noise in product(LAYOUTS, (1, 2, 15, 16, 17, 33, 63, 64, 65, 201), (0, 0.03, 1)):
        pixels = in_layout(blobs(random, 12, width, noise=noise), layout)
        path = saved(encode(pixels, filters, palette=layout == "palette"))
        assert np.array_equal(kernel(path), pixels), layout
        assert np.array_equal(pillow(path), pixels), layout


@pytest.mark.parametrize(("step", "colour_type"), [(1, 0), (2, 4), (3, 2), (4, 6)])
def test_arbitrary_residuals_equal_the_slow_twin(saved, level, step, colour_type):
    random = np.random.default_rng(2)
    for _ in range(30):
        height, width = random.integers(1, (12, 200 // step))
        rows = random.choice([1, 2, 128, 254, 255], (height, width * step + 1)).astype(np.uint8)
        rows[random.random(rows.shape) > random.random() ** 3] = 0
        rows[:, 0] = random.choice([0, 1, 2, 3, 4, 4, 4], height)
        path = saved(assemble(header(width, height, colour_type=colour_type), zlib.compress(rows.tobytes())))
        assert kernel(path).reshape(height, -1).tolist() == slow_unfilter(rows.tolist(), step)


def test_every_real_png_equals_pillow(data):
    paths = sorted(data.rglob("*.png"))
    assert len(paths) > 1400
    for path in paths:
        assert np.array_equal(kernel(path), pillow(path)), path


@pytest.mark.parametrize("piece", [1, 7, 8192])
def test_a_stream_in_many_chunks(saved, piece):
    pixels = blobs(np.random.default_rng(3), *((400, 500) if piece > 100 else (9, 70)), noise=1)
    assert np.array_equal(kernel(saved(encode(pixels, piece=piece))), pixels)


def test_other_chunks_and_trailing_bytes_are_skipped(saved):
    head = header(40, 9) + chunk(b"gAMA", struct.pack(">I", 45455)) + chunk(b"tRNS", b"\0\0") + chunk(b"IDAT")
    assert np.array_equal(kernel(saved(assemble(head, zlib.compress(ROWS) + b"\0") + b"more")), PIXELS)


def test_the_most_compressible_map(saved):
    stream = zlib.compress(bytes(4001 * 4000), 9)
    assert not kernel(saved(assemble(header(4000, 4000), stream))).any()


def test_maps_keep_their_pixels_while_blocks_are_reused(tmp_path):
    random = np.random.default_rng(4)
    maps = [blobs(random, *random.integers(20, 200, 2)) for _ in range(20)]
    for number, pixels in enumerate(maps):
        (tmp_path / f"{number}.png").write_bytes(encode(pixels))

    def view_of(turn):
        read_map(tmp_path / f"{turn * 7 % 20}.png").fill(0)
        return read_map(tmp_path / f"{turn % 20}.png")[1:]

    with ThreadPoolExecutor(4) as pool:
        views = list(pool.map(view_of, range(200)))
    assert all(np.array_equal(view, maps[turn % 20][1:]) for turn, view in enumerate(views))


def test_an_interlaced_file_goes_to_pillow(saved):
    passes = [
        (0, 8, 0, 8),
        (0, 8, 4, 8),
        (4, 8, 0, 4),
        (0, 4, 2, 4),
        (2, 4, 0, 2),
        (0, 2, 1, 2),
        (1, 2, 0, 1),
    ]
    rows = b"".join(filtered_rows(PIXELS[y::down, x::across], [4]) for y, down, x, across in passes)
    assert np.array_equal(read_map(saved(assemble(header(40, 9, interlace=1), zlib.compress(rows)))), PIXELS)


@pytest.mark.parametrize("dtype", [np.uint8, bool])
def test_every_cut_and_every_altered_byte_is_refused(saved, dtype):
    path = saved(b"")
    Image.fromarray(PIXELS.astype(dtype)).save(path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            with pytest.raises(InputError, match=r"map\.png: is "):
                read_map(saved(content))


@pytest.mark.parametrize(
    ("head", "stream", "cause"),
    [
        (header(40, 9), zlib.compress(ROWS)[:-1] + b"\0", "corrupt"),
        (header(40, 10), zlib.compress(ROWS), "do not fit"),
        (header(40, 8), zlib.compress(ROWS), "do not fit"),
        (header(20, 10, depth=16), zlib.compress(ROWS), "do not fit"),
        (header(20, 8, depth=16), zlib.compress(ROWS), "do not fit"),
        (header(16000, 16000), zlib.compress(ROWS), "do not fit"),
        (header(40, 9), b"", "corrupt"),
        (header(40, 9), zlib.compress(b"\5" + ROWS[1:]), "unknown filter"),
        (header(0, 9), zlib.compress(ROWS), "header"),
        (header(40, 9, depth=7), zlib.compress(ROWS), "damaged"),
        (header(2**32 - 1, 2**32 - 1), b"", "`max_pixels`"),
        (header(1, 1, depth=16, colour_type=2), zlib.compress(bytes(7)), "16 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_behind_good_chunk_checksums(saved, head, stream, cause):
    with pytest.raises(InputError, match=cause):
        read_map(saved(assemble(head, stream)))
