"""Real truth and predictions, each scored by one command."""

import json

import numpy as np
import pytest
from map_files import printed, refusal, write
from PIL import Image
from scipy.io import savemat

from locsem import Classes

SAMPLE = "coco_panoptic/panopticapi_sample"
EXCERPT = "coco_panoptic/release_excerpt"
STUFF = "cocostuff_pixelmaps"
ADE = "ade20k/challenge150"


@pytest.fixture
def run(cli, data, monkeypatch):
    monkeypatch.chdir(data)
    return lambda command, *more: cli("score", *command.split(), *more, "--json")


@pytest.mark.parametrize("number", range(3))
def test_msrc_cases(run, data, number):
    cases = json.loads((data.parent / "cases/msrc.json").read_text())
    assert len(cases) == 3
    case = cases[number]
    flags = {name: case[name] for name in ("classes", "predicted_classes")} | case["options"]
    typed = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    typed += ["--abstain=excused", "--specific=wrong", "--reading=literal"]
    typed += [f"--ignore={key}" for key in case["ignore"]]
    found = printed(run(f"{case['truth']} {case['predictions']}", *typed))
    for name, expected in case["expected"].items():
        figures = {key: found[name][key] for key in expected} if isinstance(expected, dict) else found[name]
        assert figures == pytest.approx(expected, abs=1e-9, rel=0), name
    assert found["warnings"] == []


def test_msrcs_matlab_files_under_the_preset_and_the_papers_options(run, data):
    expected = json.loads((data.parent / "cases/msrc.json").read_text())[2]["expected"]
    command = (
        "msrc/original_masks predictions/msrc_test_in_coco_classes --classes msrc --missing skip --paper"
    )
    found = printed(run(command, "--predicted-classes", "predictions/coco_words.tsv"))
    assert found["frequency"].pop("reason") is None
    assert found["frequency"] == pytest.approx(expected["frequency"], abs=1e-9, rel=0)


@pytest.mark.parametrize("table", ["voc", "pascal_voc/class_id_to_name.json --colours voc"])
def test_voc_demo(run, table):
    command = f"pascal_voc/SegmentationClass pascal_voc/fcn_prediction_rgb --missing skip --classes {table}"
    assert round(printed(run(command))["miou"]["pixel_accuracy"], 2) == 0.84


def test_coco_stuff_examples(run):
    found = printed(run(f"{STUFF}/challenge_example/stuff_examples.json {STUFF}/challenge_example/results"))
    assert [round(row["pixel_accuracy"], 2) for row in found["per_image"]] == [0.69, 0.25]


def test_ade_in_coco_words_by_preset_or_by_its_own_list(run):
    command = f"{ADE}/annotations/validation predictions/ade_val_in_coco_classes"
    command += " --predicted-classes predictions/coco_words.tsv --classes"
    preset, own = (printed(run(f"{command} {t}")) for t in ("ade150", f"{ADE}/objectInfo150.txt --ignore 0"))
    assert preset["images"] == own["images"] == 33
    assert [row["pixels"] for row in preset["per_class"]] == [row["pixels"] for row in own["per_class"]]
    assert preset["miou"]["pixel_accuracy"] > 0.5


def test_ade_in_training_ids(run, data, tmp_path):
    for path in sorted((data / ADE / "annotations/validation").iterdir())[:3]:
        write({tmp_path / path.name: np.maximum(np.array(Image.open(path)), 1) - 1})
    command = f"{ADE} --classes ade150 --missing skip"
    refused = run(command, tmp_path)
    assert refused.exit_code == 2
    assert "--predicted-classes ade150-train" in refused.stderr
    similarity = "--similarity class_tables/ade20k/human_semantic_similarity.mat"
    found = printed(run(f"{command} --predicted-classes ade150-train {similarity}", tmp_path))
    assert (found["images"], found["miou"]["score"], found["open_miou"]["score"]) == (3, 1, 1)


def test_shifted_coco_stuff_maps(run):
    command = f"{STUFF}/annotations coco200/class_maps/val --missing skip --classes"
    refused = run(f"{command} {STUFF}/labels.txt")
    assert refused.exit_code == 2
    assert "--classes coco-stuff-png" in refused.stderr
    found = printed(run(f"{command} coco-stuff-png --predicted-classes coco-stuff"))
    assert found["miou"]["pixel_accuracy"] > 0.99
    assert found["warnings"] == []


@pytest.mark.parametrize("split", ["train", "val"])
@pytest.mark.parametrize(("kind", "flags"), [("instances", "--uncovered void"), ("stuff", "--ignore 183")])
def test_coco_annotations_agree_with_the_maps_made_from_them(run, split, kind, flags):
    command = f"coco200/annotations/{kind}_{split}2017.json coco200/class_maps/{split} {flags}"
    found = printed(run(command, "--predicted-classes", "coco-stuff"))
    assert found["images"] + len(found["left_out"]) == 100
    assert found["miou"]["pixel_accuracy"] > 0.999


@pytest.mark.parametrize(
    ("command", "images"),
    [
        (f"{SAMPLE}/panoptic_examples.json {SAMPLE}/panoptic_coco_detection_format.json", 2),
        (
            f"{SAMPLE}/panoptic_examples.json {SAMPLE}/images_info_examples.json "
            f"--predicted-masks {SAMPLE}/panoptic_examples_2ch_format",
            2,
        ),
        (f"{EXCERPT}/panoptic_val2017.json " * 2 + "--classes coco-panoptic", 1),
        (
            f"{EXCERPT}/panoptic_train2017.json " * 2
            + "--classes coco_panoptic/panoptic_coco_categories.json",
            1,
        ),
        ("pascal_voc/SegmentationClass pascal_voc/grey_no_void --classes voc --missing skip", 2),
        ("pascal_voc/grey_no_void " * 2 + "--classes voc", 7),
        ("msrc/truth msrc/original_masks --classes msrc", 591),
        (f"{ADE}/annotations " * 2 + "--classes ade150", 34),
        (f"{STUFF}/annotations " * 2 + "--classes coco-stuff-png", 35),
        ("lvis/lvis_val_100.json " * 2, 93),
    ],
)
def test_two_forms_of_one_truth_agree(run, command, images):
    found = printed(run(command))
    figures = found["frequency"]["score"], found["miou"]["score"], found["pq"]["score"]
    assert (found["images"], found["warnings"]) == (images, [])
    assert figures == pytest.approx((1, None, None) if "lvis" in command else (1, 1, 1))


def renumbered(ids, source, target, otherwise):
    """A perfect model's output in the `target` preset's ids."""
    by_name = {name: key for key, name in Classes.load(target).names.items()}
    table = np.full(65536, otherwise, np.uint8)
    for key, name in Classes.load(source).names.items():
        table[key] = by_name.get(name, otherwise)
    return table[ids]


@pytest.mark.parametrize(
    ("truth", "maps", "source", "target"),
    [
        (
            f"{STUFF}/annotations --classes coco-stuff-png",
            f"{STUFF}/annotations",
            "coco-stuff-png",
            "coco-stuff171",
        ),
        (
            "coco200/annotations/instances_val2017.json",
            "coco200/class_maps/val",
            "coco-stuff",
            "coco-things81",
        ),
    ],
)
def test_coco_in_training_ids(run, data, tmp_path, truth, maps, source, target):
    for path in sorted((data / maps).iterdir())[:3]:
        write({tmp_path / path.name: renumbered(np.array(Image.open(path)), source, target, 0)})
    found = printed(run(truth, tmp_path, "--predicted-classes", target, "--missing", "skip"))
    assert found["images"] == 3
    assert found["miou"]["score"] > 0.99


def test_pascal_context_in_training_ids(cli, scratch):
    ids = np.arange(1, 460, dtype=np.uint16).reshape(17, 27)
    write({"out/2008_000002.png": renumbered(ids, "context459", "context59", 0), "trainval/readme.txt": "Hi"})
    savemat("trainval/2008_000002.mat", {"LabelMap": ids})
    command = "score trainval out --classes context459-59 --predicted-classes context59 --json"
    found = printed(cli(*command.split()))
    assert (found["miou"]["score"], found["void"]) == pytest.approx((1, 400 / 459))


def test_msrcs_coloured_bitmaps(run, data, tmp_path):
    colours = Classes.load(data / "msrc/original_masks/colours.tsv").colours
    palette = np.array([colours[key] for key in range(24)], np.uint8)
    for path in sorted((data / "msrc/truth/val").iterdir())[:5]:
        write({tmp_path / f"{path.stem}_GT.bmp": palette[np.array(Image.open(path))]})
    found = printed(run("--classes msrc", tmp_path, "msrc/truth/val"))
    assert (found["images"], found["miou"]["score"]) == (5, 1)


@pytest.mark.parametrize("truth", ["coco200/annotations/instances_val2017.json", "lvis/lvis_val_100.json"])
def test_a_list_of_results(run, data, tmp_path, truth):
    annotations = json.loads((data / truth).read_text())["annotations"]
    chosen = sorted({a["image_id"] for a in annotations})[:5]
    results = [
        {field: a[field] for field in ("image_id", "category_id", "segmentation")} | {"score": 0.5}
        for a in annotations
        if a["image_id"] in chosen
    ]
    write({tmp_path / "results.json": results})
    found = printed(run(truth, tmp_path / "results.json", "--missing", "skip"))
    assert (found["images"], found["ap"]["ap50"]) == (5, 1)
    assert found["miou"]["score"] == (None if "lvis" in truth else 1)


def test_panoptic_results_without_images_or_categories(run, data, tmp_path):
    annotations = json.loads((data / SAMPLE / "panoptic_examples.json").read_text())["annotations"]
    write({tmp_path / "predictions.json": {"annotations": annotations}})
    (tmp_path / "predictions").symlink_to(data / SAMPLE / "panoptic_examples")
    found = printed(run(f"{SAMPLE}/panoptic_examples.json", tmp_path / "predictions.json"))
    assert (found["images"], found["pq"]["things"]["score"], found["pq"]["stuff"]["score"]) == (2, 1, 1)


def test_the_lvis_preset_contradicts_the_older_sample(run):
    assert "id 1 is 'acorn'" in refusal(run("lvis/lvis_val_100.json " * 2 + "--classes lvis"))


def test_lvis_names_against_the_lvis_preset(cli, data, scratch):
    categories = json.loads((data / "class_tables/lvis/lvis_v1_train_cat_info.json").read_text())
    ids = np.arange(1203, dtype=np.uint16).reshape(3, -1)
    write({"truth.png": ids + 1, "out.png": ids, "names.txt": "\n".join(c["name"] for c in categories)})
    command = "score truth.png out.png --classes lvis --predicted-classes names.txt --json"
    found = printed(cli(*command.split()))
    assert (found["frequency"]["score"], found["miou"]["score"]) == pytest.approx((1, 1))
