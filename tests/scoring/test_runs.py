"""Merging, saving and loading runs, and scoring them again."""

import errno
import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from made_runs import LABELS, evaluated, every_kind_of_image, figures, maps, write_folders

from locsem import PAPER, Classes, Evaluator, InputError, Segmentation
from locsem._archive import write_archive

VERSION_1 = Path(__file__).parents[1] / "data/version-1.run"
PAIRS = maps(12)
ALL_OPTIONS = {
    "relations": "all",
    "regions": "components",
    "min_area": 0.06,
    "max_regions": 5,
    "abstain": "wrong",
    "weigh": "regions",
    "combine": "expected",
    "miou_over": "truth",
    "class_map": {"animal": "cow", "man": None},
    "unseen": ["cow"],
}


@pytest.fixture
def run(tmp_path):
    evaluated(PAIRS).save(tmp_path / "our.run")
    return tmp_path / "our.run"


def part(start, end=None):
    return dict(list(PAIRS.items())[start:end])


def test_merging_overlapping_parts_gives_the_whole():
    merged, last = evaluated(part(5, 9)), evaluated(part(8))
    for other in (last, evaluated({}), evaluated(part(0, 6)), merged):
        merged.merge(other)
    assert figures(merged) == figures(evaluated(PAIRS))
    assert len(last) == 4


def test_a_result_stays_as_it_was():
    evaluator = evaluated(part(0, 5))
    result = evaluator.result()
    evaluator.merge(evaluated(part(5)))
    assert result.to_dict() == figures(evaluated(part(0, 5)))


def test_a_repeat_counts_once_whatever_its_dtype():
    evaluator, (truth, said) = evaluated(PAIRS), PAIRS["0003"]
    evaluator.add("0003", truth.astype(np.int64), np.asfortranarray(said))
    evaluator.add_batch(["0003", "0003"], [truth, truth], [said, Segmentation(said)])
    assert figures(evaluator) == figures(evaluated(PAIRS))


def weighted(share):
    return Segmentation([[1, 2]], np.array([[0, 0], [share, 0.1], [0, 1]]), words=["cat", "sky"])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([[1, 2]], [[1, 3]], "another overlap table"),
        ([[1, 2]], Segmentation([[1, 2]], {1: "cat", 2: "sky"}), "only one has a table"),
        (*(Segmentation([[1, 2]], {1: word, 2: "sky"}) for word in ("cat", "dog")), "'cat' against 'dog'"),
        ([[1, 2]], Segmentation([[1, 2]], ignore=[2]), "ignored ids"),
        ([[1, 2]], Segmentation([[1, 2]], crowd=[2]), "crowd ids"),
        ([[1, 2]], Segmentation([[1, 2]], confidence={2: 0.5}), "confidences"),
        (weighted(0.9), weighted(0.8), "weights"),
    ],
)
def test_other_content_under_one_id_is_refused_and_changes_nothing(first, second, message):
    ours, truth = evaluated({"x": ([[1, 2]], first)}), [[1, 2]]
    for attempt in (
        lambda: ours.add("x", truth, second),
        lambda: ours.add_batch(["new", "x"], [truth, truth], [first, second]),
        lambda: ours.merge(evaluated({"new": (truth, first), "x": (truth, second)})),
    ):
        with pytest.raises(InputError, match=f"image 'x' came before with .*{message}"):
            attempt()
        assert ours.image_ids == ["x"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        *(
            ({name: value}, f"{name} is")
            for name, value in ALL_OPTIONS.items()
            if name not in ("class_map", "unseen", "abstain")
        ),
        ({"abstain": "excused"}, "abstain is"),
        ({"class_map": {1: 2}}, "class_map is"),
        ({"unseen": [1]}, "unseen is"),
        ({"similarity": np.eye(6)}, "similarity"),
        ({"classes": Classes(LABELS | {2: "dog"}, ignore=[0])}, "id 2 is 'lion.n.01' against 'dog'"),
        ({"classes": Classes(LABELS, ignore=[0, 4])}, "only one ignores id 4"),
        ({"classes": Classes(LABELS, ignore=[0], things=[1])}, "things"),
        ({"predicted_classes": ["cat"] * 7}, "in their predicted classes"),
    ],
)
def test_unlike_settings_are_named_and_change_nothing(other, message):
    ours = evaluated(part(0, 3))
    with pytest.raises(InputError, match=f"unlike settings: .*{message}"):
        ours.merge(evaluated(part(3), **other))
    assert len(ours) == 3


def reloaded(evaluator, folder):
    evaluator.save(folder / "copy")
    return Evaluator.load(folder / "copy")


COPIES = [reloaded, lambda evaluator, _: pickle.loads(pickle.dumps(evaluator)), lambda e, _: deepcopy(e)]


@pytest.mark.parametrize("copy", COPIES, ids=["saved", "pickled", "copied"])
@pytest.mark.parametrize("options", [{}, ALL_OPTIONS], ids=["defaults", "options"])
def test_a_copy_is_the_same_to_the_bit(copy, options, tmp_path):
    original = every_kind_of_image(**options)
    again = copy(original, tmp_path)
    assert figures(again) == figures(original)
    assert again.result().curve() == original.result().curve()
    again.merge(original)
    again.add("more", [[1]], [[1]])
    assert (len(original), len(again)) == (8, 9)


@pytest.mark.parametrize("copy", COPIES, ids=["saved", "pickled", "copied"])
def test_copies_of_unusual_runs(copy, tmp_path):
    assert len(copy(evaluated({}), tmp_path)) == 0
    many_pieces = np.arange(70_000)[None] % 2 + 1
    numpy_values = Segmentation(
        [[1, 2]],
        categories={np.int64(1): np.uint8(3), 2: np.int32(4)},
        crowd=np.array([1]),
        confidence=np.float32([0, 0.1, 0.2]),
    )
    for original in (
        evaluated({"wide": (many_pieces, many_pieces), "narrow": ([[1]], [[2]])}, regions="components"),
        evaluated(
            {"\udcff\n": ([[1]], [[2]]), -(2**70): ([[1]], [[1]]), np.int8(3): ([[1, 2]], numpy_values)}
        ),
        evaluated({"x": (Segmentation([[0]], ["cat"]), Segmentation([[0]], ["dog"]))}, None),
        evaluated(PAIRS, similarity=np.eye(6) / 2 + 0.5, max_regions=np.int64(2), unseen=np.array([1])),
    ):
        assert figures(copy(original, tmp_path)) == figures(original)


def test_a_pickle_is_small_and_merges_in_another_process():
    sent = pickle.dumps(every_kind_of_image())
    assert len(sent) < 10_000
    script = (
        "import pickle, sys, made_runs; ours = made_runs.every_kind_of_image();"
        "ours.merge(pickle.load(sys.stdin.buffer)); pickle.dump(ours, sys.stdout.buffer)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    answer = subprocess.check_output(
        [sys.executable, "-c", script], input=sent, cwd=VERSION_1.parents[1], env=environment
    )
    assert figures(pickle.loads(answer)) == figures(every_kind_of_image())


def test_the_file_does_not_depend_on_the_order(run, tmp_path):
    evaluated(dict(reversed(PAIRS.items()))).save(tmp_path / "backwards")
    assert (tmp_path / "backwards").read_bytes() == run.read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        dict(PAPER),
        {"abstain": "wrong", "weigh": "regions", "miou_over": "truth", "unseen": [1]},
        {"classes": Classes(LABELS | {2: "tiger.n.02"}, ignore=[0, 4])},
        {"predicted_classes": ["void", "cat", "feline", "lawn", "sky", "animal", "way"]},
    ],
)
def test_scoring_again_equals_scoring_the_maps(run, change):
    assert (
        figures(Evaluator.load(run, **change))
        == figures(evaluated(PAIRS, **change))
        != figures(evaluated(PAIRS))
    )


def test_components_can_be_switched_off_but_not_on(run, tmp_path):
    with pytest.raises(InputError, match=r"our\.run: .*needs the pixels"):
        Evaluator.load(run, regions="components")
    evaluated(PAIRS, regions="components").save(run)
    Evaluator.load(run, regions="labels").save(run)
    assert figures(Evaluator.load(run)) == figures(evaluated(PAIRS))
    assert figures(Evaluator.load(run, regions="components")) == figures(
        evaluated(PAIRS, regions="components")
    )


def test_a_table_that_lacks_an_id_is_refused(run):
    with pytest.raises(InputError, match=r"our\.run: image '0000': the truth has the ids? "):
        Evaluator.load(run, classes={9: "cat"})


def scored(cli, *arguments):
    outcome = cli("score", *arguments, "--json")
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)


@pytest.mark.parametrize("own_labels", [(), ("0001", "0002"), tuple(PAIRS)], ids=["table", "mixed", "labels"])
@pytest.mark.parametrize(
    "flags",
    [("--paper",), ("--ignore", 3), ("--predicted-ignore", 4), ("--ignore", 3, "--predicted-ignore", 4)],
    ids=["paper", "ignore", "predicted", "both"],
)
def test_the_command_scores_a_run_as_it_would_the_maps(cli, tmp_path, flags, own_labels):
    job = write_folders(tmp_path, PAIRS)
    for image_id in own_labels:
        for folder in job[:2]:
            rows = enumerate(["void", "cat", "dog", "grass", "sky", "tree", "road"])
            (folder / f"{image_id}.labels.txt").write_text("".join(f"{key} {word}\n" for key, word in rows))
    job = job[:2] if len(own_labels) == len(PAIRS) else job
    first = scored(cli, *job, "--save", tmp_path / "run")
    again = scored(cli, tmp_path / "run", *flags, "--save", tmp_path / "again")
    assert first != again == scored(cli, *job, *flags) == scored(cli, tmp_path / "again")


def test_the_command_takes_other_tables(cli, tmp_path):
    job, words = write_folders(tmp_path, PAIRS), tmp_path / "words.tsv"
    words.write_text("id\tlabel\n0\tvoid\n1\tcat\n2\tdog\n3\tgrass\n4\tsky\n5\tanimal\n6\troad\n")
    scored(cli, *job, "--save", tmp_path / "run")
    assert scored(cli, tmp_path / "run", "--classes", words) == scored(cli, *job[:3], words)
    assert scored(cli, tmp_path / "run", "--predicted-classes", words) == scored(
        cli, *job, "--predicted-classes", words
    )


def test_flags_that_could_do_nothing_are_refused(cli, tmp_path):
    run = tmp_path / "run"
    evaluated({"x": (Segmentation([[1, 2]], ["cat"] * 3), weighted(0.9))}, None).save(run)
    for flags, message in (
        (("--resize",), "--resize applies to maps"),
        (("--classes", "voc"), "--classes would change nothing"),
        (("--predicted-classes", "voc"), "--predicted-classes would change nothing"),
        (("--predicted-ignore", 1), "weights over words"),
    ):
        outcome = cli("score", run, *flags)
        assert outcome.exit_code == 2
        assert message in outcome.stderr


def test_every_truncation_is_refused_by_name(run):
    whole = run.read_bytes()
    for size in range(0, len(whole), 7):
        run.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"our\.run: is not a locsem saved run, or is truncated"):
            Evaluator.load(run)


def test_a_damaged_byte_never_gives_other_scores(run):
    original = evaluated(part(0, 2), similarity=np.eye(6))
    original.save(run)
    whole, messages = run.read_bytes(), []
    # The directory at the end has no checksum, so each of its bytes is tried.
    directory = whole.index(b"PK\x01\x02")
    for place in (*range(0, directory, 11), *range(directory, len(whole))):
        run.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = Evaluator.load(run)
        except InputError as error:
            messages.append(str(error))
        else:
            assert loaded.setup.difference(original.setup) is None
            assert loaded._records == original._records
    assert len(messages) > 200
    assert all(message.startswith(f"{run}: ") for message in messages)


def test_foreign_files_are_refused_by_name(cli, tmp_path):
    (tmp_path / "text").write_text("id\tlabel\n")
    (tmp_path / "pickle").write_bytes(pickle.dumps(evaluated(PAIRS)))
    np.savez(tmp_path / "arrays.npz", ids=np.arange(3))
    write_archive(tmp_path / "model", "model", 1, {}, {})
    write_archive(tmp_path / "hollow", "saved run", 1, {}, {})
    for name, message in (
        ("text", "is not a locsem saved run"),
        ("pickle", "is not a locsem saved run"),
        ("arrays.npz", "is not a locsem saved run"),
        ("model", "is a locsem model, not a saved run"),
        ("hollow", "is a damaged saved run"),
        ("absent", "cannot be read"),
    ):
        path = tmp_path / name
        for arguments in (("score", path), ("compare", path, path), ("merge", path, "-o", tmp_path / "out")):
            outcome = cli(*arguments)
            assert outcome.exit_code == 2
            assert f"{path}: {message}" in outcome.stderr
    assert not (tmp_path / "out").exists()


def rewrite(run, name, change):
    with zipfile.ZipFile(run) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    if name.endswith(".json"):
        members[name] = json.dumps(change(json.loads(members[name])))
    else:
        np.save(file := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
        members[name] = file.getvalue()
    with zipfile.ZipFile(run, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


def test_a_newer_version_is_refused_by_name(run):
    rewrite(
        run, "locsem.json", lambda header: header | {"format_version": 99, "written_by": "9.1", "content": 0}
    )
    with pytest.raises(InputError, match=r"our\.run: has format version 99, from locsem 9\.1.*upgrade"):
        Evaluator.load(run)


@pytest.mark.parametrize("name", ["ids", "id_counts", "unsigned", "cell_counts", "wide", "narrow_cells"])
@pytest.mark.parametrize("change", [lambda array: array[:-1], np.atleast_2d], ids=["short", "2-D"])
def test_arrays_that_do_not_fit_are_refused(run, name, change):
    rewrite(run, f"{name}.npy", change)
    with pytest.raises(InputError, match=r"our\.run: is a damaged saved run"):
        Evaluator.load(run)


@pytest.mark.parametrize("step", ["numpy.lib.format.write_array", "os.fsync", "os.replace"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_file_whole(run, monkeypatch, step, error):
    def fail(*arguments, **options):
        raise error

    before, other = run.read_bytes(), evaluated(part(6))
    monkeypatch.setattr(step, fail)
    expected = (
        (InputError, r"our\.run: cannot be written: No space") if error.args else (KeyboardInterrupt, None)
    )
    with pytest.raises(expected[0], match=expected[1]):
        other.save(run)
    assert run.read_bytes() == before
    assert os.listdir(run.parent) == [run.name]


def test_the_merge_command_names_the_run_that_does_not_fit(cli, run, tmp_path):
    evaluated(part(3), weigh="regions").save(tmp_path / "unlike")
    evaluated({"0003": ([[1]], [[1]])}).save(tmp_path / "clash")
    for name, message in (("unlike", "cannot merge runs with unlike settings"), ("clash", "image '0003'")):
        outcome = cli("merge", run, tmp_path / name, "--out", tmp_path / "out")
        assert outcome.exit_code == 2
        assert f"{name}: {message}" in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_version_1_opens_with_all_that_it_holds():
    """Never write this file again: a new format gets a new file and a new test.

    Besides `every_kind_of_image`, it has a similarity matrix, and a void image of 2**33 pixels with the
    origin and stamp of a folder job.
    """
    old, new = (
        Evaluator.load(VERSION_1),
        every_kind_of_image(**ALL_OPTIONS, specific="wrong", reading="literal"),
    )
    result = old.result()
    scores = [getattr(result, name).score for name in ("frequency", "range", "miou", "open_miou", "pq")]
    assert scores == pytest.approx(
        [0.590363212598, 0.146928480285, 0.560531059619, 0.611438110727, 0.534620811287], abs=1e-11
    )
    assert (1 - result.void) * (2**33 + 9 * 18) == pytest.approx(137, abs=0.01)
    assert result.warnings == ["This run has 9 of its job's 10 images. Merge all shards, or resume it."]
    assert result.curve() == new.result().curve()
    assert result.open_miou == new.result(similarity=(np.eye(7) + 1) / 2).open_miou
    # This refuses any setting, table, count, weight, confidence or crowd that came back changed.
    Evaluator.load(VERSION_1, similarity=None).merge(new)
    assert set(old.image_ids) == {*new.image_ids, "huge"}
