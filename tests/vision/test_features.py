import numpy as np
import pytest
from PIL import Image

from locsem import InputError
from locsem._ext import region_sums
from locsem.vision._cache import Cache
from locsem.vision._describe import Recipe, describe
from locsem.vision._ncut import _with_best_cut
from locsem.vision._paper_features import DIRECTIONS, filter_bank, paper_features
from locsem.vision._regions import make_regions

RANDOM = np.random.default_rng(0)
QUARTERS = np.arange(4).reshape(2, 2).repeat([25, 35], axis=0).repeat([50, 30], axis=1)
COLOURS = np.array([(200, 30, 30), (30, 200, 30), (30, 30, 200), (220, 220, 40)])
PHOTO = (COLOURS[QUARTERS] + RANDOM.integers(-20, 20, (60, 80, 3))).astype(np.uint8)


@pytest.mark.parametrize(("method", "least", "most"), [("ncut", 16, 16), ("superpixels", 120, 260)])
def test_regions_follow_edges(method, least, most):
    regions = make_regions(PHOTO, method)
    assert least <= regions.max() <= most
    pure = sum(np.bincount(QUARTERS[regions == n]).max() for n in range(1, regions.max() + 1))
    assert pure >= 0.97 * np.count_nonzero(regions)


def test_cuts_keep_the_sixteen_largest_pieces():
    left_out, *areas = np.bincount(make_regions(PHOTO).ravel())
    assert areas == sorted(areas, reverse=True)
    assert 0 < left_out <= 2 * areas[-1]


def test_a_cut_parts_two_cliques_at_its_stated_cost():
    side = np.array([0, 1, 1, 0, 1, 0, 1], bool)
    weights = np.where(side[:, None] == side, 1, 0.1)
    piece = _with_best_cut(weights, np.arange(7))
    assert (piece.side == side).all() or (piece.side == ~side).all()
    assert piece.cost == pytest.approx(1.2 / weights[side].sum() + 1.2 / weights[~side].sum())


@pytest.mark.parametrize("method", ["ncut", "superpixels", "grid"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (3, 2), (900, 4), (30, 30)])
def test_blank_photos_of_any_shape_have_features(method, shape, tmp_path):
    Image.new("RGB", shape[::-1]).save(tmp_path / "a.png")
    regions, features, photo_shape, _ = describe(
        tmp_path / "a.png", Recipe.of(method, "paper"), Cache.at(tmp_path)
    )
    assert photo_shape == shape
    assert features.shape == (len(np.unique(regions[regions > 0])), 80)
    assert np.isfinite(features).all()


@pytest.mark.kernel
def test_features_agree_with_sums_over_masks():
    regions = np.random.default_rng(1).integers(0, 6, (12, 16)).repeat(5, 0).repeat(5, 1).astype(np.int32)
    bank, total = filter_bank(PHOTO), PHOTO.sum(axis=2)
    colour = np.stack([PHOTO[..., 0] / total, PHOTO[..., 1] / total, total / 765])
    edges = [np.tensordot(DIRECTIONS.T, gradient, 1).clip(0) for gradient in (bank[4:6], bank[6:])]
    texture = np.concatenate([bank[:4], *edges])
    for number, found in enumerate(paper_features(PHOTO, regions), 1):
        mask = regions == number
        y, x = np.nonzero(mask)
        perimeter = sum(np.count_nonzero(np.diff(np.pad(mask, 1), axis=axis)) for axis in (0, 1))
        expected = [
            [mask.mean(), (x.mean() + 0.5) / 80, (y.mean() + 0.5) / 60],
            *(colour[:, mask].mean(axis=1), colour[:, mask].std(axis=1)),
            *(texture[:, mask].mean(axis=1), texture[:, mask].var(axis=1)),
            [len(x) / perimeter**2, (x.var() + y.var() + 1 / 6) / len(x)],
        ]
        np.testing.assert_allclose(found[:67], np.concatenate(expected), rtol=1e-3, atol=1e-8)


@pytest.mark.kernel
def test_shape_and_context_of_a_square_among_four_neighbours():
    regions = np.array([[2, 5, 5], [4, 1, 2], [3, 3, 2]], np.int32).repeat(10, 0).repeat(10, 1)
    colours = np.array([(0, 0, 0), (9, 9, 9), *COLOURS], np.uint8)
    features = paper_features(colours[regions], regions)
    np.testing.assert_allclose(features[0, 65:68], [1 / 16, 1 / 6, 1], rtol=1e-6)
    np.testing.assert_allclose(features[0, 68:], features[1:, 3:6].ravel(), rtol=1e-6)
    assert features[1, 67] == pytest.approx(300 / 600)


@pytest.mark.kernel
@pytest.mark.parametrize(("region", "width"), [(2, 3), (-1, 3), (0, 4)])
def test_the_kernel_refuses_what_it_cannot_index(region, width):
    arrays = np.zeros((2, width, 3), np.uint8), np.zeros((8, 2, 3), np.float32), DIRECTIONS
    sums, spans = np.zeros((2, region_sums.COLUMNS)), np.zeros((2, 2, 2), np.int32)
    with pytest.raises(ValueError, match=r"no row|shapes"):
        region_sums.add_regions(np.full((2, 3), region, np.int32), *arrays, sums, spans)


def test_a_map_of_ones_own_must_fit(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "a.png")
    arguments = tmp_path / "a.png", Recipe.of("maps", "paper"), Cache.at(tmp_path)
    np.testing.assert_array_equal(describe(*arguments, QUARTERS * 1000 - 5).regions, QUARTERS + 1)
    with pytest.raises(InputError, match="same size"):
        describe(*arguments, QUARTERS.T)
    with pytest.raises(InputError, match="4800 regions; the limit is 4096"):
        describe(*arguments, np.arange(4800).reshape(60, 80))
