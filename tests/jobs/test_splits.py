"""Lists of images, skipped images, turned maps, and telling one job from another."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from map_files import PREDICTION, TABLE, TRUTH, printed, refusal, write

from locsem import Evaluator, InputError
from locsem.jobs import score_folders


@pytest.fixture(autouse=True)
def table(scratch):
    write({"table.tsv": TABLE})


def folders(names, *sides):
    write({f"{side}/{name}.png": TRUTH for side in sides or ("truth", "out") for name in names})


def scored(predictions="out", **options):
    return score_folders("truth", predictions, "table.tsv", **options)


@pytest.mark.parametrize(
    "text",
    [
        "a\nb.1\n",
        "\ufeff# val\r\n\r\n A \r\nb.1  # hard\r\na\r\n",
        "a -1\nb.1  1\n",
        "JPEGImages/a.jpg\nC:\\my photos\\b.1.JPG\n",
        "/JPEGImages/a.jpg /Aug/a.png\n/JPEGImages/b.1.jpg /Aug/b.1.png\n",
        "photos/c.jpg\tmasks/a.png\nphotos/d.jpg\tmasks/b.1.png\n",
        'image,mask\n"a.jpg","a.png"\nb.1.jpg,b.1.png\n,\n',
        "x/a_leftImg8bit.png x/a_gtFine_labelIds.png\nx/b.1_leftImg8bit.png x/b.1_gtFine_labelIds.png\n",
        "a_photo.jpg\nb.1_photo.jpg\n",
    ],
)
def test_lists_as_benchmarks_ship_them(cli, text):
    folders(["a", "b.1", "c"])
    write({"truth/d.png": TRUTH, "val.txt": text})
    outcome = cli("score", "truth", "out", "--classes", "table.tsv", "--images", "val.txt", "--json")
    assert [row["image"] for row in printed(outcome)["per_image"]] == ["a", "b.1"]
    assert (printed(outcome)["skipped"], outcome.stderr) == (0, "")
    assert (
        printed(cli("stats", "truth", "--classes", "table.tsv", "--images", "val.txt", "--json"))["images"]
        == 2
    )


def test_names_with_spaces_and_numbers():
    folders(["photo", "photo 1", "000000000139"])
    assert scored(images=["photo 1", 139]).image_ids == ["000000000139", "photo 1"]


def test_the_ids_of_an_annotation_file():
    images = [
        {"id": n, "file_name": f"{name}.jpg", "height": 2, "width": 4} for n, name in enumerate("abc", 1)
    ]
    masks = [{"image_id": n, "category_id": 1, "segmentation": [[0, 0, 3, 0, 3, 2]]} for n in (1, 2, 3)]
    write({"truth.json": {"images": images, "annotations": masks, "categories": [{"id": 1, "name": "cat"}]}})
    assert score_folders("truth.json", "truth.json", images=[3, "a.jpg"]).image_ids == ["a", "c"]


def test_names_that_recur_go_by_their_folders():
    folders(["one/0", "one/1", "two/0"])
    assert scored(images=["JPEGImages/two/0.jpg"]).image_ids == ["two/0"]
    for name, message in (("0", "may be any of"), ("two/1", "the truth lacks")):
        with pytest.raises(InputError, match=message):
            scored(images=[name])


@pytest.mark.parametrize(
    ("images", "message"),
    [(["a", "z"], "truth lacks: 'z'"), (["a", "b"], "no prediction"), ([], "no images")],
)
def test_a_list_that_does_not_fit(images, message):
    folders("a")
    folders("b", "truth")
    with pytest.raises(InputError, match=message):
        scored(images=images)


def test_skipped_images_are_counted_until_another_job_scores_them():
    folders("abcde", "truth")
    folders("ab", "out")
    folders("cd", "more")
    merged = scored(missing="skip", shard=(1, 2), save="a.run")
    assert Evaluator.load("a.run").result().skipped == 3
    merged.merge(scored(missing="skip", shard=(2, 2)))
    assert (merged.result().skipped, merged.result().warnings) == (3, [])
    merged.merge(scored("more", missing="skip", shard=(1, 2)))
    assert "1 of its job's 2 images" in merged.result().warnings[0]
    merged.merge(scored("more", missing="skip", shard=(2, 2)))
    assert (merged.result().skipped, merged.result().warnings) == (1, [])


def test_separate_jobs_that_overlap_are_whole():
    folders("abc")
    merged = scored(images=["a", "b"])
    merged.merge(scored(images=["b", "c"], trust_ids=True))
    merged.save("a.run")
    result = Evaluator.load("a.run").result()
    assert (result.images, result.warnings, result.settings["trust_ids"]) == (3, [], True)


@pytest.mark.parametrize(
    ("truth", "prediction", "is_turned"),
    [
        ((30, 40), (40, 30), True),
        ((375, 500), (63, 47), True),
        ((30, 40), (16, 16), False),
        ((50, 48), (48, 50), False),
        ((40, 30), (16, 32), False),
        ((30, 40), (15, 20), False),
    ],
)
def test_resize_refuses_a_turned_prediction(truth, prediction, is_turned):
    write({"truth/a.png": np.ones(truth, np.uint8), "out/a.png": np.ones(prediction, np.uint8)})
    if is_turned:
        with pytest.raises(InputError, match="turned"):
            scored(resize=True)
    else:
        assert scored(resize=True).result().miou.score == 1


@pytest.mark.parametrize("differing", "abcd")
def test_shards_of_two_systems_do_not_merge_and_those_of_a_copy_do(cli, differing):
    folders("abcd", "truth", "out", "rival", "far/copy")
    write({f"rival/{differing}.png": PREDICTION})
    scored(shard=(1, 2), save="1.run")
    scored("rival", shard=(2, 2), save="rival.run")
    scored("far/copy", shard=(2, 2), save="2.run")
    message = refusal(cli("merge", "1.run", "rival.run", "--out", "all.run"))
    assert f"{Path('out').absolute()} and in {Path('rival').absolute()} differ" in message
    assert cli("merge", "1.run", "2.run", "--out", "all.run").stderr == ""


def test_a_system_that_lacks_a_prediction_is_still_another():
    folders("abcd")
    folders("abc", "rival")
    with pytest.raises(InputError, match="two systems"):
        scored(shard=(1, 2)).merge(scored("rival", shard=(2, 2), missing="skip"))


@pytest.mark.parametrize("first", ["1.run", "all.run"])
def test_a_run_that_lacks_shards_fails_a_comparison(cli, first):
    folders(range(40))
    scored(shard=(1, 2), save="1.run")
    scored(save="all.run")
    outcome = cli("compare", first, "1.run", "--fail-if-worse", "miou")
    assert outcome.exit_code == 1
    assert "Failed: B: This run has 20 of its job's 40 images" in outcome.stderr


@pytest.mark.parametrize("earlier", [None, (2, 2)])
def test_a_shard_does_not_resume_over_other_images(earlier):
    folders("abcd")
    scored(shard=earlier, save="a.run")
    before = Path("a.run").read_bytes()
    with pytest.raises(InputError, match=r"a\.run: is a finished run"):
        scored(shard=(1, 2), save="a.run", resume=True)
    assert Path("a.run").read_bytes() == before


def stop_after_two(predictions):
    def progress(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scored(predictions, save="a.run", jobs=1, progress=progress)


def kept(cli, predictions):
    outcome = cli("score", "truth", predictions, "--classes", "table.tsv", "--save", "a.run", "--resume")
    return outcome.stdout.splitlines()[0].removeprefix("Images kept from the earlier run: ")


def test_two_jobs_that_save_to_one_path_keep_a_checkpoint_each(cli):
    folders("abcd", "truth", "out", "rival")
    stop_after_two("out")
    stop_after_two("rival")
    assert [kept(cli, "rival"), kept(cli, "out")] == ["2 of 4"] * 2
    assert [name for name in os.listdir() if "a.run" in name] == ["a.run"]


def test_a_checkpoint_follows_a_renamed_folder(cli):
    folders("abcd")
    stop_after_two("out")
    shutil.move("out", "renamed")
    assert kept(cli, "renamed") == "2 of 4"
    assert not os.path.exists("a.run.checkpoint")


def test_a_users_file_in_the_checkpoints_place_is_left_alone(cli):
    folders("abcd")
    write({"a.run.checkpoint": "weights"})
    stop_after_two("out")
    assert kept(cli, "out") == "2 of 4"
    assert Path("a.run.checkpoint").read_text() == "weights"
