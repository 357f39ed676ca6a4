"""The kernels on run lengths, each against a twin that works on pixels."""

import numpy as np
import pytest

from locsem._ext import counting
from locsem._ext.masks import BoxPairs, MapCells, MaskPairs, Masks, OneMap, encode, run_together

pytestmark = pytest.mark.kernel

PAIR = np.dtype([("prediction", "i4"), ("truth", "i4"), ("iou", "f8")])


def counts_of(mask):
    flat = np.concatenate([[False], mask.ravel("F") != 0])
    return np.diff([0, *np.flatnonzero(flat[1:] != flat[:-1]), mask.size]).tolist()


def random_stack(random, shape, count):
    stack = np.zeros((count, *shape), bool)
    for number, mask in enumerate(stack):
        kind = random.integers(8)
        (top, bottom), (left, right) = (np.sort(random.integers(0, side + 1, 2)) for side in shape)
        if kind == 0:
            mask[:] = random.random(shape) < random.choice([0, 0.5, 1])
        elif kind == 1:
            mask[:, left:right] = True
        elif kind < 4 and number:
            mask[:] = stack[random.integers(number)] & (random.random(shape) < random.choice([0.7, 0.9, 1]))
        else:
            mask[top:bottom, left:right] = True
    return stack


def kernel_masks(stack, random):
    """With runs of no length here and there, as COCO allows."""
    lists = [counts_of(mask) for mask in stack]
    for counts in lists:
        place = random.integers(len(counts))
        part = random.integers(counts[place] + 1)
        counts[place : place + 1] = [part, 0, counts[place] - part]
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Masks(stack.shape[1:], starts, np.array([n for counts in lists for n in counts], np.uint32))


def iou(found, truth, is_crowd=False):
    return (found & truth).sum() / max((found if is_crowd else found | truth).sum(), 1)


def painted(stack, labels, scores, min_score, lowest):
    kept = []
    for i in sorted(range(len(stack)), key=lambda i: -scores[i]):
        is_second = any(scores[j] > scores[i] and iou(stack[i], stack[j]) > 0.7 for j in kept)
        if scores[i] >= min_score and not is_second:
            kept.append(i)
    kept.sort(key=lambda i: (labels[i] != lowest, -stack[i].sum(), counts_of(stack[i]), labels[i], i))
    ids = np.zeros(stack.shape[1:], np.int32)
    for number, i in enumerate(kept, 1):
        ids[stack[i]] = number
    return kept, ids


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (9, 8), (67, 131), (130, 64)])
def test_a_stack_is_encoded_in_any_layout(shape):
    random = np.random.default_rng(0)
    stack = (random_stack(random, shape, 20) * random.integers(1, 256, (20, *shape))).astype(np.uint8)
    layouts = [
        stack,
        stack[::-1, ::-1, ::-1],
        stack[:, :, ::2],
        stack[:0],
        np.asfortranarray(stack.transpose(1, 2, 0)).transpose(2, 0, 1),
        np.ascontiguousarray(stack.transpose(1, 2, 0)).transpose(2, 0, 1),
        np.broadcast_to(stack[:, :1], stack.shape),
    ]
    for layout in layouts:
        starts = np.empty(len(layout) + 1, np.int64)
        counts = np.frombuffer(encode(layout, starts), np.uint32)
        assert [part.tolist() for part in np.split(counts, starts[1:])[:-1]] == list(map(counts_of, layout))


@pytest.mark.parametrize("seed", range(30))
def test_extents_and_pairs(seed):
    random = np.random.default_rng(seed)
    stack = random_stack(random, tuple(random.integers(1, 20, 2)), 16)
    truth, found = stack[: seed % 7], stack[7:]
    masks = kernel_masks(found, random)
    for mask, extent in zip(found, np.frombuffer(masks.extents()).reshape(-1, 5), strict=True):
        ys, xs = np.nonzero(mask)
        box = [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1] if len(xs) else [0] * 4
        assert extent.tolist() == [*box, len(xs)]
    crowd, scores = random.random(len(truth)) < 0.3, random.integers(5, size=len(found)) / 4
    order = np.argsort(-scores, kind="stable")
    every = [
        (i, j, iou(found[k], truth[j], crowd[j])) for i, k in enumerate(order) for j in range(len(truth))
    ]
    for least in (0, 0.5):
        # The same image twice.
        true_masks, sides = kernel_masks(truth, random), [np.arange(3) * len(side) for side in (truth, found)]
        positions, pairs, starts = MaskPairs(
            (true_masks,) * 2, sides[0], np.tile(crowd, 2), (masks,) * 2, sides[1], np.tile(scores, 2), least
        ).outcome()
        expected = [pair for pair in every if pair[2] > 0 and pair[2] >= least]
        assert np.frombuffer(positions, np.int64).tolist() == [*order, *(order + len(found))]
        assert np.frombuffer(pairs, PAIR).tolist() == 2 * expected
        assert starts == [0, len(expected), 2 * len(expected)]


def one_image(kernel, truth, crowd, found, scores, least):
    return kernel(truth, np.array([0, len(crowd)]), crowd, found, np.array([0, len(scores)]), scores, least)


def test_many_scores_fall_with_ties_in_their_order():
    scores = np.random.default_rng(0).integers(50, size=2000) / 50
    task = one_image(BoxPairs, np.ones((0, 4)), np.ones(0, bool), np.ones((2000, 4)), scores, 0.5)
    assert np.array_equal(np.frombuffer(task.outcome()[0], np.int64), np.argsort(-scores, kind="stable"))


@pytest.mark.parametrize("starts", [[], [0], [0, 3], [1, 2], [0, 3, 2], [0, 1, 2]])
def test_images_that_do_not_fit_their_objects_are_refused(starts):
    boxes, starts = np.ones((2, 4)), np.array(starts, np.int64)
    with pytest.raises(ValueError, match="do not fit"):
        BoxPairs(boxes, np.array([0, 2]), np.ones(2, bool), boxes, starts, np.ones(2), 0.5)


def test_whole_boxes_pair_as_their_pixels_do():
    random = np.random.default_rng(0)
    boxes, stack = random.integers(0, 8, (40, 4)), np.zeros((40, 16, 16), bool)
    for mask, (x, y, width, height) in zip(stack, boxes, strict=True):
        mask[y : y + height, x : x + width] = True
    crowd, scores, masks = random.random(40) < 0.3, random.random(40), (kernel_masks(stack, random),)
    expected = one_image(MaskPairs, masks, crowd, masks, scores, 0.1).outcome()
    assert len(expected[1]) > 40 * PAIR.itemsize
    assert one_image(BoxPairs, boxes * 1.0, crowd, boxes * 1.0, scores, 0.1).outcome() == expected


@pytest.mark.parametrize("seed", range(60))
def test_the_one_map_and_its_table(seed):
    random = np.random.default_rng(seed)
    shape, maps, pixels = tuple(random.integers(1, 20, 2)), [], []
    for has_scores in (False, True):
        stack = random_stack(random, shape, random.integers(14))
        labels, scores = random.integers(0, 4, len(stack)), random.integers(3, 9, len(stack)) / 10
        crowd, lowest = np.zeros(len(stack), bool), 0 if seed % 2 else None
        one = OneMap(kernel_masks(stack, random), labels, crowd, scores if has_scores else None, 0.5, lowest)
        order, expected = painted(stack, labels, scores if has_scores else np.ones(len(stack)), 0.5, lowest)
        ends, ids = np.frombuffer(one.runs(), np.int32).reshape(-1, 2).T
        assert one.order() == order
        assert np.array_equal(np.repeat(ids, np.diff(ends, prepend=0)), expected.ravel("F"))
        maps.append(one)
        pixels.append(expected)
    assert MapCells(*maps).table() == counting.count_pairs([pixels], pixels[0].dtype, pixels[1].dtype)


def test_a_table_of_very_many_masks_is_wide():
    count = 70_000
    counts = np.stack([np.arange(count), np.ones(count), np.arange(count)[::-1]], 1).astype(np.uint32)
    masks = Masks((1, count), np.arange(count + 1) * 3, counts.ravel())
    one = OneMap(masks, np.zeros(count, np.int64), np.zeros(count, bool), None, 0.5, None)
    ids = np.arange(1, count + 1)
    assert MapCells(one, one).table() == counting.count_pairs([(ids, ids)], ids.dtype, ids.dtype)


@pytest.mark.parametrize(
    ("starts", "counts"),
    [
        ([0, 2], [3, 2]),
        ([0, 2], [1, 2]),
        ([0, 3], [2, 2]),
        ([-1, 1], [4]),
        ([0, 2], [2**32 - 1, 5]),
        ([], []),
    ],
)
def test_runs_that_do_not_fit_are_refused(starts, counts):
    with pytest.raises(ValueError, match="do not fit"):
        Masks((2, 2), np.array(starts, np.int64), np.array(counts, np.uint32)).extents()


def test_tasks_that_run_together_fail_one_by_one():
    sound, unsound = (Masks((2, 2), np.array([0, 2]), np.array([1, n], np.uint32)) for n in (3, 4))
    crowd, labels = np.zeros(1, bool), np.zeros(1, np.int64)
    pairs = [one_image(MaskPairs, (sound,), crowd, (found,), np.ones(1), 0.5) for found in (unsound, sound)]
    maps = [OneMap(masks, labels, crowd, None, 0.5, None) for masks in (unsound, sound)]
    cells = [MapCells(maps[1], found) for found in maps]
    run_together((*pairs, *cells))
    for outcome in (pairs[0].outcome, cells[0].table, maps[0].runs, maps[0].order):
        with pytest.raises(ValueError, match="do not fit"):
            outcome()
    assert np.frombuffer(pairs[1].outcome()[1], PAIR).tolist() == [(0, 0, 1)]
    assert cells[1].table()[:2] == ((0, 1), (0, 1))
    with pytest.raises(TypeError):
        run_together((sound, None))


@pytest.mark.parametrize(
    "shape", [(2**31 - 1, 1), (1, 2**31 - 1), (46_340, 46_341), (2**30 - 1, 2), (2**15, 2**15)]
)
def test_boxes_in_the_largest_images(shape):
    height, width = shape
    for x, y in ((0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1), (width // 2, height // 2)):
        counts = np.array([x * height + y, 1, (width - x) * height - y - 1], np.uint32)
        assert np.frombuffer(Masks(shape, np.array([0, 3]), counts).extents()).tolist() == [x, y, 1, 1, 1]
