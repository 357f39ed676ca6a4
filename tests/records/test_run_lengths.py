import numpy as np
import pytest
from pycocotools import mask as codec

from locsem import InputError
from locsem._ext.masks import Masks
from locsem.records._run_lengths import resized, run_lengths_of

pytestmark = pytest.mark.kernel


def pixels(masks):
    found = []
    for start, end in zip(masks.starts[:-1], masks.starts[1:], strict=True):
        counts = masks.counts[start:end]
        found.append(np.repeat(np.arange(len(counts)) % 2, counts).reshape(masks.shape, order="F"))
    return np.array(found)


def random_masks(random, count=4):
    height, width = random.integers(1, 60, 2)
    coarse = random.random((count, 8, 8)) < random.random((count, 1, 1)) * 1.2 - 0.1
    return coarse[:, np.arange(height) * 8 // height][:, :, np.arange(width) * 8 // width]


def encoded(masks):
    return codec.encode(np.asfortranarray(masks.transpose(1, 2, 0), np.uint8))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("step", [1, 0.5, 0.1, 0.01, 1e-9])
def test_polygons_cover_the_pixels_that_pycocotools_gives(step):
    random = np.random.default_rng(0)
    for _ in range(1500):
        height, width = random.integers(1, random.choice([5, 30, 200]), 2).tolist()
        margin = random.choice([0, 2, 40])
        polygons = [
            (np.round(random.uniform(-margin, np.add([width, height], margin), (n, 2)) / step) * step)
            .repeat(random.integers(1, 3, n), axis=0)
            .ravel()
            .tolist()
            for n in random.choice([3, 4, 7, 60], random.integers(1, 4))
        ]
        expected = run_lengths_of([codec.merge(codec.frPyObjects(polygons, height, width))])
        assert np.array_equal(pixels(run_lengths_of([polygons], (height, width))), pixels(expected)), polygons


def test_text_and_counts_give_the_masks_back():
    random = np.random.default_rng(1)
    for _ in range(200):
        masks = random_masks(random)
        found = run_lengths_of(encoded(masks))
        assert np.array_equal(pixels(found), masks)
        text = [{**mask, "counts": mask["counts"].decode()} for mask in encoded(masks)]
        lists = [{"counts": part.tolist()} for part in np.split(found.counts, found.starts[1:-1])]
        for other in (run_lengths_of(text), run_lengths_of(lists, found.shape)):
            assert np.array_equal(other.counts, found.counts)
            assert np.array_equal(other.starts, found.starts)


@pytest.mark.parametrize("shape", [(1, 700), (700, 1), (61, 47), (1400, 1497), (1500, 1500)])
def test_long_text_gives_the_same_masks_and_boxes_at_every_level(level, shape):
    rng = np.random.default_rng(0)
    pixels = shape[0] * shape[1]
    for runs in (20, 33, 300):
        counts = np.diff(np.sort(rng.choice(pixels, runs, replace=False)), prepend=0, append=pixels).tolist()
        mask = codec.frPyObjects({"size": list(shape), "counts": counts}, *shape)
        found = run_lengths_of([mask], shape)
        assert found.counts.tolist() == counts
        assert np.frombuffer(Masks(*found).extents()).tolist() == [*codec.toBbox(mask), codec.area(mask)]
        # Cut short, too long, a bad character, and a negative count.
        for damage in (b"P", b"1111", b"~", b"PPPPP@"):
            with pytest.raises(InputError):
                run_lengths_of([mask | {"counts": mask["counts"] + damage}], shape)


def test_the_longest_runs_are_read():
    counts = [2**30, 5, 1, 2**30 - 7]
    mask = codec.frPyObjects({"size": [1, 2**31 - 1], "counts": counts}, 1, 2**31 - 1)
    assert run_lengths_of([mask]).counts.tolist() == counts


def test_resizing_takes_the_pixel_under_each_centre():
    random = np.random.default_rng(2)
    for _ in range(300):
        masks, shape = random_masks(random), random.integers(1, 90, 2)
        rows, columns = (
            (2 * np.arange(new) + 1) * old // (2 * new)
            for old, new in zip(masks.shape[1:], shape, strict=True)
        )
        found = resized(run_lengths_of(encoded(masks)), shape)
        assert np.array_equal(pixels(found), masks[:, rows][:, :, columns])


def test_polygons_may_be_flat_or_contours_and_short_ones_enclose_nothing():
    square = [1, 1, 4, 1, 4, 3, 1, 3]
    forms = [[square], square, [np.reshape(square, (4, 1, 2))], [[0, 0, 5, 5], square, []]]
    found = pixels(run_lengths_of([*forms, [], [[0, 0, 5, 5]]], (5, 6)))
    assert found.sum((1, 2)).tolist() == [6, 6, 6, 6, 0, 0]
    assert found[:4, 1:3, 1:4].all()


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        ({"counts": [10, 21]}, "do not add up to 5 x 6"),
        ({"counts": [10, 19]}, "do not add up"),
        ({"counts": [31, -1]}, "do not add up"),
        ({"counts": [9.5, 20.5]}, "do not add up"),
        ({"counts": ""}, "do not add up"),
        ({"counts": "n0o"}, "do not add up"),
        ({"counts": "o0O"}, "do not add up"),
        ({"counts": "b'n0'"}, "after .decode"),
        ({"counts": "o" * 99 + "0"}, "do not add up"),
        ({"size": [6, 5], "counts": [30]}, r"size \[6, 5\]"),
        ([[0, 0, 1, 1, 2]], "not valid"),
        ([[0, 0, 1, 1, float("nan"), 2]], "not valid"),
        ([[0, 0, 1, 1, 1e9, 2]], "not valid"),
        ([[0, 0], [4, 0], [4, 4]], "list of points"),
        ([[0, 0, 6, 5] * 200_000], "to and fro"),
        (None, "give polygons"),
        ([["a", "b"]], "give polygons"),
    ],
    ids=lambda value: f"{value!r:.20}",
)
def test_a_damaged_mask_is_named(mask, cause):
    with pytest.raises(InputError, match=f"^mask 1 .*{cause}"):
        run_lengths_of([[], mask], (5, 6))


@pytest.mark.parametrize("shape", [None, (0, 3), (2.5, 3), (3,), (2**16, 2**15), ("a", 1)])
def test_masks_need_a_size(shape):
    with pytest.raises(InputError, match="size"):
        run_lengths_of([[]], shape)
