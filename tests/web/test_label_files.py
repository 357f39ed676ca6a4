"""What the labelling server reads and writes."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from support import require
from web.studio import SCENE, add_map, add_photo, contents

from locsem import InputError
from locsem.formats.labels._read import read_labels
from locsem.formats.maps._read import read_map
from locsem.lexicon._wordnet import load_wordnet

require("flask")

from locsem.web._folders import Photos  # noqa: E402
from locsem.web.label._store import Region, Store  # noqa: E402
from locsem.web.label._words import choices, describe  # noqa: E402
from locsem.web.server import Conflict  # noqa: E402

APART = [Region([0], ["sky"]), Region([1], ["grass"]), Region([2], ["cow"]), Region([3], [])]
JOINED = [Region([0], ["sky"]), Region([2, 1], ["cow", "grass"]), Region([3], [])]


@pytest.fixture
def root(tmp_path):
    add_photo(tmp_path / "photos", "a")
    add_map(tmp_path / "maps", "a")
    return tmp_path


def store_in(root, out=None):
    return Store(Photos(root / "photos", False), root / "maps", out and root / out, False)


def save(store, regions, name="a"):
    return store.save(name, store.open(name).version, regions)


def test_joined_regions_can_be_separated_after_a_restart(root):
    given = (root / "maps/a.png").read_bytes()
    save(store_in(root), JOINED)
    assert np.array_equal(read_map(root / "maps/a.png"), np.where(SCENE == 2, 3, SCENE))
    assert read_labels(root / "maps/a.labels.txt") == {1: ["sky"], 3: ["cow", "grass"], 4: []}
    assert (root / "maps/.originals/a.png").read_bytes() == given
    assert store_in(root).open("a").layout.groups == ((0,), (2, 1), (3,))
    save(store_in(root), APART)
    assert np.array_equal(read_map(root / "maps/a.png"), SCENE)


def test_a_replaced_map_is_not_taken_for_a_join(root):
    store = store_in(root)
    save(store, JOINED)
    add_map(root / "maps", "a", SCENE[::-1])
    (root / "maps/a.labels.txt").unlink()
    assert np.array_equal(store.open("a").layout.id_map(), SCENE[::-1])
    assert not store.open("a").layout.is_joined


@pytest.mark.parametrize(("before", "after"), [(APART, JOINED), (JOINED, APART)])
@pytest.mark.parametrize("writes", range(4))
def test_a_stop_between_any_two_writes_loses_no_label(root, monkeypatch, before, after, writes):
    save(store_in(root), before)
    done = []

    def replace(draft, target, replace=os.replace):
        if len(done) == writes:
            raise KeyboardInterrupt
        done.append(replace(draft, target))

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(os, "replace", replace)
        save(store_in(root), after)
    assert len(done) == writes
    ids, labels = read_map(root / "maps/a.png"), read_labels(root / "maps/a.labels.txt")
    assert set(np.unique(ids)) <= labels.keys()
    for piece in range(4):
        held = set(labels[ids[piece + 1 == SCENE][0]])
        assert any(held >= set(region.labels) for region in (*before, *after) if piece in region.pieces)
    assert store_in(root).open("a").layout.piece_ids == [1, 2, 3, 4]


def test_of_simultaneous_changes_to_one_version_just_one_is_saved(root):
    version = store_in(root).open("a").version

    def attempt(word):
        try:
            return store_in(root).save("a", version, [Region([0], [word]), *APART[1:]]).labels[1]
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        winners = list(filter(None, pool.map(attempt, ["sky", "sea", "air", "fog", "ice", "sun"])))
    assert winners == [read_labels(root / "maps/a.labels.txt")[1]]


def test_an_edit_by_another_program_is_a_conflict_and_its_other_ids_stay(root):
    store = store_in(root)
    version = save(store, APART).version
    (root / "maps/a.labels.txt").write_text("1: sea\n9: boat\n")
    with pytest.raises(Conflict):
        store.save("a", version, APART)
    assert save(store, APART).labels[9] == ["boat"]


@pytest.mark.parametrize(("shift", "written"), [(0, "a.png"), (-3, "a.npy"), (2**60, "a.npy")])
def test_out_leaves_the_given_folder_as_it_is(root, shift, written):
    (root / "maps/a.png").unlink()
    np.savez(root / "maps/a.npz", SCENE.astype(np.int64) + shift)
    (root / "maps/a.labels.txt").write_text(f"{1 + shift}: sea\n")
    given = contents(root / "maps")
    assert store_in(root, "out").open("a").region_labels == [["sea"], [], [], []]
    save(store_in(root, "out"), JOINED)
    assert contents(root / "maps") == given
    assert np.array_equal(
        read_map(root / "out" / written), np.where(SCENE == 2, 3, SCENE.astype(int)) + shift
    )
    assert store_in(root, "out").open("a").region_labels == [["sky"], ["cow", "grass"], []]
    with pytest.raises(InputError, match=r"cannot be joined in a \.npz file; start with `out"):
        save(store_in(root), JOINED)


def test_photos_in_subfolders_with_dots_in_their_names(root):
    add_photo(root / "photos", "zoo/day.1")
    store = store_in(root)
    pieces = store.open("zoo/day.1").layout.piece_ids
    save(store, [Region([i], ["cow"]) for i in range(len(pieces))], "zoo/day.1")
    assert sorted(path.name for path in (root / "maps/zoo").iterdir()) == ["day.1.labels.txt", "day.1.png"]
    assert store_in(root).progress("zoo/day.1", 0.01) == "done"


def test_progress_passes_over_small_regions(root):
    store = store_in(root)
    assert store.progress("a", 0.01) == "new"
    save(store, APART)
    assert (store.progress("a", 0.01), store.progress("a", 0.001)) == ("done", "started")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda maps: add_map(maps, "a", SCENE.T), "is 40 x 60 pixels, but its photo.* is 60 x 40"),
        (lambda maps: add_map(maps, "a", np.arange(9600).reshape(80, 120)), "9600 regions; the limit is"),
        (lambda maps: (maps / "a.labels.txt").write_text("1: sky\nsea\n"), "line 2"),
        (lambda maps: (maps / "a.png").rename(maps / "other.png"), "name each map as its photo"),
        (
            lambda maps: ((maps / "a.png").unlink(), add_map(maps, "x/a"), add_map(maps, "y/a")),
            "the map of a",
        ),
        (
            lambda maps: ((maps / "a.png").unlink(), (maps / "a.labels.txt").write_text("1: sky")),
            "lost its map",
        ),
    ],
)
def test_bad_files_are_named_and_left_alone(root, spoil, message):
    spoil(root / "maps")
    before = contents(root)
    with pytest.raises(InputError, match=message):
        save(store_in(root), APART)
    assert contents(root) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", "maps"], "no such folder of photos"),
        (["photos", "photos"], "maps would be taken for photos"),
        (["photos", "maps", "--out", "photos/out"], "maps would be taken for photos"),
        (["photos", "nowhere", "--out", "out"], "no such folder of segmentations"),
        (["photos", "maps/a.png"], "is a file"),
        (["photos", "maps", "--out", "maps/a.png/out"], "cannot be written"),
    ],
)
def test_wrong_folders_stop_the_command(cli, root, monkeypatch, arguments, message):
    monkeypatch.chdir(root)
    result = cli("label", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        (" Horses ", ["horse (1)"]),
        ("tiger.n.02", ["tiger (2)"]),
        ("human?", ["person (1)?"]),
        ("birch tree", ["birch tree (1)"]),
        ("bobcat_head", ["bobcat (1)", "bobcat (1)_head"]),
        ("carriage (2)_shelter (2)", ["carriage (2)", "carriage (2)_shelter (2)"]),
        ("Background", ["background"]),
        ("void", ["unknown"]),
        ("shee", ["shee"]),
        ("tiger (9)", []),
        ("grass | ground", []),
    ],
)
def test_the_first_choice_is_the_plain_reading(typed, first):
    assert choices(typed, load_wordnet())[0]["labels"] == first


def test_a_word_half_typed_is_completed():
    assert choices("shee", load_wordnet())[1]["labels"] == ["sheep (1)"]


def test_labels_are_described_as_they_are_scored():
    labels = ["cow (1)", "cow (1)_head", "bank", "zorb", "tiger (9)", "background", "unknown"]
    kinds = ["sense", "part", "assumed", "outside", "wrong", "background", "unknown"]
    assert [label["kind"] for label in describe(labels, load_wordnet())] == kinds
