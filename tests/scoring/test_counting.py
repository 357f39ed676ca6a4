"""The counting and components kernels against plain Python, and every kind of map that `add` takes."""

import itertools
import sys
import threading
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scoring import twins
from support import require

from locsem import Evaluator
from locsem._ext import counting
from locsem.records._overlap import count_overlap, count_pieces
from locsem.records._pixels import as_pixels

DTYPES = [np.dtype(code) for code in ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8")]
SWAPPED = [dtype.newbyteorder() for dtype in DTYPES if dtype.itemsize > 1]

kernel = pytest.mark.kernel


def as_counter(overlap):
    cells = overlap.cells.tolist()
    assert cells == sorted(cells)
    assert len({cell[:2] for cell in cells}) == len(cells)
    return Counter({(overlap.truth_ids[t], overlap.predicted_ids[p]): n for t, p, n in cells})


def assert_counted(truth, prediction):
    overlap, expected = count_overlap(truth, prediction), twins.count_pairs(truth, prediction)
    assert as_counter(overlap) == expected
    assert overlap.truth_ids == tuple(sorted({pair[0] for pair in expected}))
    assert overlap.predicted_ids == tuple(sorted({pair[1] for pair in expected}))


def awkward_ids(dtype):
    """The dtype's extremes, and ids that differ in one byte alone."""
    if dtype.kind == "b":
        return np.array([False, True])
    limits = np.iinfo(dtype)
    ids = {0, 1, limits.min, limits.max, limits.max - 1, max(limits.min, -1)}
    return np.array(sorted(ids | {1 << 8 * byte for byte in range(dtype.itemsize)}), dtype)


def runs(random, ids, pixels, mean_length):
    lengths = random.geometric(1 / mean_length, int(2 * pixels / mean_length) + 2)
    return np.resize(np.repeat(random.choice(ids, len(lengths)), lengths), pixels).astype(ids.dtype)


@kernel
def test_every_pair_of_dtypes_and_byte_orders(level):
    random = np.random.default_rng(0)
    for pair in itertools.product(DTYPES + SWAPPED, repeat=2):
        assert_counted(*(runs(random, awkward_ids(dtype), 700, 12) for dtype in pair))


@kernel
@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8"])
def test_every_length_and_every_place_of_a_change(level, dtype):
    random = np.random.default_rng(1)
    for pixels in [*range(1, 200), *(2**power + step for power in range(8, 14) for step in (-1, 0, 1, 2))]:
        assert_counted(*(runs(random, np.arange(3, dtype=dtype), pixels, 20) for _ in range(2)))
    for place in [*range(140), *range(2040, 2056), *range(4090, 4200)]:
        changed, plain = np.zeros((2, 4200), dtype)
        changed[place] = np.iinfo(dtype).max
        odd = int(changed[place])
        assert as_counter(count_overlap(changed, plain)) == {(0, 0): 4199, (odd, 0): 1}
        assert as_counter(count_overlap(plain, changed)) == {(0, 0): 4199, (0, odd): 1}


@kernel
@pytest.mark.parametrize("dtype", DTYPES[1:] + SWAPPED[1::2], ids=str)
def test_noise_between_long_runs_while_the_ids_grow(level, dtype):
    random = np.random.default_rng(2)

    def mixed():
        small, void = np.arange(5).astype(dtype), np.array([-1, 0, 3]).astype(dtype)
        kinds = [small, small, void, np.arange(100).astype(dtype), awkward_ids(dtype), small]
        parts = [
            runs(random, ids, size, length) for ids in kinds for size, length in ((2500, 1), (2300, 900))
        ]
        return np.concatenate(parts).astype(dtype)

    assert_counted(mixed(), mixed())


@kernel
def test_more_ids_than_16_bits_can_number(level):
    random = np.random.default_rng(3)
    truth = random.integers(-(2**63), 2**63, 70_000)
    assert_counted(truth, random.integers(0, 3, 70_000, np.uint8))


@kernel
def test_runs_that_cross_the_checks_for_ctrl_c(level):
    truth, prediction = np.zeros((2, 9_000_000), np.uint8)
    truth[2**22 - 1 : 2**23 + 1], prediction[2**22 :] = 1, 2
    expected = {(0, 0): 2**22 - 1, (1, 0): 1, (1, 2): 2**22 + 1, (0, 2): 9_000_000 - 2**23 - 1}
    assert as_counter(count_overlap(truth, prediction)) == expected


def test_counts_past_32_bits():
    piece = np.full(2**18, 7, np.uint8)
    *ids, cells, wide = counting.count_pairs([(piece, piece)] * (2**14 + 1), piece.dtype, piece.dtype)
    assert (ids, wide) == ([(7,), (7,)], True)
    assert np.frombuffer(cells, np.int64).tolist() == [0, 0, 2**32 + 2**18]


@kernel
def test_any_byte_above_zero_is_true(level):
    raw = runs(np.random.default_rng(4), np.array([0, 1, 2, 255], np.uint8), 6000, 1.5).reshape(60, 100)
    assert count_overlap(raw.view(bool), raw) == count_overlap(raw != 0, raw)
    assert count_pieces(raw.view(bool), raw) == count_pieces(raw != 0, raw)


def unaligned(array):
    shifted = np.ndarray(array.shape, array.dtype, bytearray(array.nbytes + 1), offset=1)
    shifted[...] = array
    return shifted


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "backwards": lambda a: np.flip(np.flip(a).copy()),
    "every other": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "cropped": lambda a: np.concatenate([a, a], axis=-1)[..., : a.shape[-1]],
    "axes swapped": lambda a: a.swapaxes(0, 1).copy().swapaxes(0, 1),
    "unaligned": unaligned,
    "other byte order": lambda a: a.astype(a.dtype.newbyteorder()),
    "other byte order, cropped": lambda a: (
        LAYOUTS["cropped"](a).astype(a.dtype.newbyteorder())[::-1].copy()[::-1]
    ),
}


@kernel
@pytest.mark.parametrize("shape", [(190, 200), (5, 7, 9)], ids=str)
def test_every_pair_of_layouts(level, shape):
    random = np.random.default_rng(5)
    truth, prediction = (
        runs(random, awkward_ids(np.dtype(code)), np.prod(shape), 40).reshape(shape) for code in ("u2", "i8")
    )
    expected = twins.count_pairs(truth, prediction)
    predictions = {name: layout(prediction) for name, layout in LAYOUTS.items()}
    for one, layout in LAYOUTS.items():
        for other, laid_out in predictions.items():
            assert as_counter(count_overlap(layout(truth), laid_out)) == expected, (one, other)
    assert_counted(np.broadcast_to(truth[:1], shape), np.broadcast_to(np.int8(-3), shape))


def assert_pieces(truth, prediction):
    (truth_pieces, truth_owners), (predicted_pieces, predicted_owners) = map(
        twins.pieces, (truth, prediction)
    )
    overlap = count_pieces(truth, prediction)
    assert (overlap.truth_ids, overlap.predicted_ids) == (truth_owners, predicted_owners)
    cells = {(t, p): n for t, p, n in overlap.cells.tolist()}
    assert cells == twins.count_pairs(truth_pieces, predicted_pieces)


@kernel
@pytest.mark.parametrize(
    "shape", [(1,), (30,), (1, 9), (9, 1), (12, 13), (4, 5, 6), (6, 1, 5), (6, 5, 1), (1, 4, 4)], ids=str
)
def test_connected_pieces(shape):
    random = np.random.default_rng(6)
    for dtype in DTYPES + SWAPPED:
        ids = awkward_ids(dtype)
        assert_pieces(*(runs(random, ids, np.prod(shape), length).reshape(shape) for length in (1, 3)))


@kernel
def test_connected_pieces_in_every_layout_and_past_256_of_them():
    noise = np.random.default_rng(7).integers(250, 270, (2, 20, 24), np.int16)
    assert_pieces(*noise)
    assert len(count_pieces(*noise).truth_ids) > 256
    for layout in LAYOUTS.values():
        assert count_pieces(layout(noise[0]), layout(noise[1])) == count_pieces(*noise)


MAP = np.array([[0, 0, 1, 2], [2, 1, 1, 2], [255, 0, 1, 1]], np.uint8)
OTHER = np.array([[0, 1, 1, 2], [2, 2, 1, 255], [0, 0, 1, 0]], np.uint8)


def figures(truth, prediction, **options):
    evaluator = Evaluator(["sky", "grass", "tree"], **options)
    evaluator.add("a", truth, prediction)
    return evaluator.result().to_dict()


def with_palette(ids):
    image = Image.fromarray(ids)
    image.putpalette(bytes(reversed(range(256))) * 3)
    return image


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("regions", ["labels", "components"])
@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        lambda ids: tuple(map(tuple, ids)),
        list,
        memoryview,
        np.matrix,
        np.ma.masked_array,
        Image.fromarray,
        with_palette,
        lambda ids: Image.fromarray(ids.astype("<u2")),
        lambda ids: Image.fromarray(ids.astype(">u2")),
        lambda ids: Image.fromarray(ids.astype(np.int32)),
        lambda ids: Image.fromarray(ids).convert("RGB"),
    ],
)
def test_kinds_of_map(convert, regions):
    expected = figures(MAP, OTHER, regions=regions)
    assert expected["miou"]["pixel_accuracy"] == 7 / 11
    assert figures(convert(MAP), convert(OTHER), regions=regions) == expected
    assert figures(MAP, convert(OTHER), regions=regions) == expected


def test_one_bit_images():
    assert figures(Image.fromarray(MAP > 0), OTHER > 0) == figures(np.sign(MAP), np.sign(OTHER))


def test_a_list_with_ids_on_both_sides_of_63_bits():
    evaluator = Evaluator({0: "sky", 2**64 - 2: "grass", 2**64 - 1: "tree"})
    evaluator.add("a", [[0, 2**64 - 2, 2**64 - 1]], [[0, 2**64 - 1, 2**64 - 1]])
    assert [row["iou"] for row in evaluator.result().per_class.values()] == [1, 0, 0.5]


def peak_bytes_of_adding(truth, prediction):
    evaluator = Evaluator(["sky"])
    tracemalloc.start()
    try:
        evaluator.add("a", truth, prediction)
        evaluator.add_batch(["b"], truth[None], prediction[None])
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_layout_is_copied_whole(layout):
    truth, prediction = (LAYOUTS[layout](np.zeros((1000, 1000), code)) for code in ("u2", "i4"))
    contiguous = layout in ("C", "Fortran", "other byte order")
    assert peak_bytes_of_adding(truth, prediction) < (30_000 if contiguous else 300_000)


@kernel
@pytest.mark.parametrize("dtype", ["?", "u1", ">u2", "i4", "i8"])
def test_maps_in_memory_that_cannot_be_written(level, dtype, tmp_path):
    """A write to these pages would end the process."""
    ids = runs(np.random.default_rng(8), np.arange(3), 4096 * 3, 2).astype(dtype).reshape(96, 128)
    ids.tofile(tmp_path / "ids")
    mapped = np.memmap(tmp_path / "ids", dtype, "r", shape=ids.shape)
    assert figures(mapped, mapped[::-1], regions="components") == figures(
        ids, ids[::-1], regions="components"
    )
    assert figures(mapped, mapped)["frequency"]["score"] == pytest.approx(1)


def test_tensors():
    torch = require("torch")
    expected = figures(MAP, OTHER)
    for dtype in (torch.uint8, torch.int16, torch.int32, torch.int64):
        truth, prediction = torch.tensor(MAP, dtype=dtype), torch.tensor(OTHER.T.copy(), dtype=dtype).T
        assert figures(truth, prediction) == expected
        assert as_pixels(prediction, "it").ctypes.data == prediction.data_ptr()
    batch = Evaluator(["sky", "grass", "tree"])
    batch.add_batch(torch.tensor([4, 9]), torch.stack([truth, truth]), [prediction, truth])
    assert batch.image_ids == [4, 9]
    assert batch.result().miou.pixel_accuracy == 18 / 22
    with pytest.raises(ValueError, match=r"image 'a'.*float32.*argmax"):
        figures(truth, torch.full((3, 4), 0.5, dtype=torch.bfloat16, requires_grad=True))


def test_counting_lets_other_threads_run():
    ids, counted = np.zeros(2**22, np.uint8), []
    stop = threading.Event()

    def count():
        while not stop.is_set() and len(counted) < 2000:
            counted.append(count_overlap(ids, ids))

    before = sys.getswitchinterval()
    # Python itself will now never take the GIL from the worker.
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=count)
        worker.start()
        stop.set()
        worker.join()
    finally:
        sys.setswitchinterval(before)
    assert len(counted) < 2000
