import copy
import json
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as codec

from locsem import InputError, Instances, Segmentation
from locsem.formats.annotations import Annotations
from locsem.formats.maps._read import read_map
from locsem.records import Settings, make_setup

VOID = -9


def rle(mask):
    encoded = codec.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def columns(first, end, size=(2, 6)):
    mask = np.zeros(size)
    mask[:, first:end] = 1
    return rle(mask)


def entry(category, mask, image_id=7, **more):
    return {"image_id": image_id, "category_id": category, "segmentation": mask, **more}


def read(annotations, name):
    return painted(annotations.item(name).read())


def painted(found):
    if not isinstance(found, Instances):
        return found
    setup = make_setup(dict.fromkeys([0, -1, *found.labels.tolist()], "thing"), None, Settings())
    record = setup.measure("a", found, found)
    ids, legend = record.overlap.truth_ids, record.truth
    categories = {key: value for key, value in zip(ids, legend.keys, strict=True) if value is not None}
    crowd = [ids[place] for place in legend.crowd]
    return Segmentation(setup.maps(found, found)[0], categories=categories, ignore=[0], crowd=crowd)


def classes(segments):
    distinct, inverse = np.unique(segments.ids, return_inverse=True)
    assert set(distinct) <= {*segments.categories, *segments.ignore}
    return np.array([segments.categories.get(number, VOID) for number in distinct])[inverse].reshape(
        segments.ids.shape
    )


def top_row(annotations, name="a"):
    return classes(read(annotations, name))[0].tolist()


INSTANCES = {
    "images": [
        {"id": 7, "file_name": "val/a.jpg", "height": 2, "width": 6},
        {"id": 8, "file_name": "b.jpg", "height": 3, "width": 3},
    ],
    "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
    "annotations": [
        entry(2, [[1, 0, 3, 0, 3, 2, 1, 2]]),
        entry(1, {"size": [2, 6], "counts": [0, 8.0, 4]}, iscrowd=1),
    ],
}
PANOPTIC = {
    "annotations": [
        {
            "image_id": 7,
            "file_name": "a.png",
            "segments_info": [{"id": 197121, "category_id": 1, "iscrowd": 1}, {"id": 5, "category_id": 2}],
        }
    ]
}


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "file").mkdir()
    Image.fromarray(np.array([[[1, 2, 3], [5, 0, 0], [0, 0, 0]]], np.uint8)).save(tmp_path / "file/a.png")

    def open_as(document, role="truth", **options):
        (tmp_path / "file.json").write_text(document if isinstance(document, str) else json.dumps(document))
        return Annotations(tmp_path / "file.json", role=role, **options)

    return open_as


def test_the_smaller_mask_lies_on_top_in_truth(opened):
    truth = opened(INSTANCES)
    assert (truth.kind, truth.image_ids) == ("instances", {"a": 7, "b": 8})
    assert top_row(truth) == [1, 2, 2, 1, 0, 0]
    segments = read(truth, "a")
    assert [segments.categories[number] for number in segments.crowd] == [1]
    assert (segments.confidence, truth.background_id) == (None, 0)
    assert top_row(opened(INSTANCES, uncovered="void")) == [1, 2, 2, 1, VOID, VOID]


def test_results_keep_the_order_of_the_file_wherever_they_lie(opened):
    results = [
        entry(1, columns(0, 4), score=0.5),
        entry(1, [], 8, score=1),
        entry(2, columns(3, 5), score=0.9),
    ]
    prediction = opened(results, "prediction", truth=opened(INSTANCES))
    found = prediction.item("a").read()
    assert (found.labels.tolist(), found.scores.tolist()) == ([1, 2], [0.5, 0.9])
    assert top_row(prediction) == [1, 1, 1, 2, 2, 0]
    assert classes(read(prediction, "b")).tolist() == [[0] * 3] * 3


def test_results_follow_the_truth(opened):
    truth = opened(INSTANCES, uncovered="void")
    results = [
        entry("1", columns(0, 1), "7"),
        entry(2.0, [0, 0, 2, 0, 2, 3, 0, 3], 8.0),
        entry(1, columns(0, 1), 9),
    ]
    prediction = opened(results, "prediction", truth=truth)
    assert list(prediction.image_ids) == ["000000000009", "a", "b"]
    assert (top_row(prediction), top_row(prediction, "b")) == ([1] + [VOID] * 5, [2, 2, VOID])
    assert list(opened([], "prediction", truth=truth).image_ids) == ["a", "b"]
    assert read(opened([entry(1, columns(0, 1, (4, 12)))], "prediction", truth=truth), "a").ids.shape == (
        4,
        12,
    )
    with pytest.raises(InputError, match=r"none of its image ids \(9\)"):
        opened(results[2:], "prediction", truth=truth)


def test_results_without_a_truth_file(opened):
    prediction = opened([entry(1, columns(0, 2), score=1)], "prediction")
    assert top_row(prediction, "000000000007") == [1, 1, 0, 0, 0, 0]
    assert opened([entry(105, columns(0, 2))], "prediction").background_id is None
    with pytest.raises(InputError, match="its size is unknown"):
        read(opened(INSTANCES["annotations"][:1], "prediction"), "000000000007")


@pytest.mark.parametrize(("name", "background_id"), [("person", -1), ("__background__", 0)])
def test_background_never_takes_the_id_of_a_class(opened, name, background_id):
    document = INSTANCES | {"categories": [{"id": 0, "name": name}, *INSTANCES["categories"]]}
    assert opened(document).background_id == background_id


def test_other_lies_under_things(opened):
    categories = [{"id": 1, "name": "person"}, {"id": 92, "name": "banner"}, {"id": 183, "name": "other"}]
    masks = [entry(1, columns(0, 4)), entry(183, columns(2, 5))]
    assert top_row(opened(INSTANCES | {"categories": categories, "annotations": masks})) == [
        1,
        1,
        1,
        1,
        183,
        VOID,
    ]


def test_recurring_stems_keep_their_folders(opened):
    images = [INSTANCES["images"][0], {"id": 8, "file_name": "train\\a.jpg"}]
    assert list(opened(INSTANCES | {"images": images}).image_ids) == ["train/a", "val/a"]


@given(arrays(bool, st.tuples(st.integers(1, 6), st.integers(1, 6))), st.integers(1, 40))
def test_any_mask_reads_back(tmp_path_factory, mask, scale):
    mask = mask.repeat(scale, 0).repeat(scale, 1)
    path = tmp_path_factory.mktemp("results") / "file.json"
    path.write_text(json.dumps([entry(1, rle(mask))]))
    assert np.array_equal(classes(read(Annotations(path, role="prediction"), "000000000007")), mask)


def test_more_masks_than_a_byte_counts(opened):
    results = [entry(x + 1, columns(x, x + 1, (1, 300))) for x in range(300)]
    assert top_row(opened(results, "prediction"), "000000000007") == list(range(1, 301))


def test_panoptic_truth_and_results(opened, tmp_path):
    segments = read(opened(PANOPTIC), "a")
    assert (segments.ids.tolist(), segments.crowd, segments.ignore) == ([[197121, 5, 0]], {197121}, {0})
    truth = opened(INSTANCES)
    (tmp_path / "file").rename(tmp_path / "pngs")
    with pytest.raises(InputError, match="`masks`"):
        opened(PANOPTIC)
    prediction = opened(PANOPTIC["annotations"], "prediction", truth=truth, masks=tmp_path / "pngs")
    assert (list(prediction.image_ids), top_row(prediction), read(prediction, "a").crowd) == (
        ["a"],
        [1, 2, VOID],
        set(),
    )


def test_items_travel_and_their_stamps_follow_the_content(opened, tmp_path):
    for document, row in ((INSTANCES, [1, 2, 2, 1, 0, 0]), (PANOPTIC, [1, 2, VOID])):
        item = opened(document).item("a")
        sent = pickle.loads(pickle.dumps(item))
        (tmp_path / "file.json").write_text("")
        found = sent.read()
        assert classes(painted(found))[0].tolist() == row
        assert sent.stamp == item.stamp
    whole, fewer = opened(INSTANCES), opened(INSTANCES | {"annotations": INSTANCES["annotations"][:1]})
    assert whole.item("a").stamp != fewer.item("a").stamp
    assert whole.item("b").stamp == fewer.item("b").stamp


def test_a_file_that_changes_while_it_is_read_is_refused(opened, tmp_path):
    truth = opened(INSTANCES)
    os.utime(tmp_path / "file.json", ns=(0, 0))
    with pytest.raises(InputError, match="changed while"):
        read(truth, "a")


def only(*entries):
    return INSTANCES | {"annotations": list(entries)}


def panoptic(*segments, **more):
    return {"annotations": [PANOPTIC["annotations"][0] | {"segments_info": list(segments), **more}]}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("", "is empty"),
        (json.dumps(INSTANCES)[:-9], "not whole, valid JSON"),
        ({"cat": 1}, "no 'annotations'"),
        (only(), "has no annotations"),
        ({"images": INSTANCES["images"]}, "`masks`"),
        (only({"image_id": 7, "category_id": 1}), "not of captions"),
        (only(entry(3, columns(0, 1))), "'categories' lacks: 3"),
        (only(entry(1, columns(0, 1), 99)), "'images' lacks: 99"),
        (only(entry(1, columns(0, 1, (6, 2)))), r"size \[6, 2\] in an image of 2 x 6"),
        (only(entry(1, {"size": [2, 6], "counts": [1, 2]})), "do not add up"),
        (only(entry(1, {"size": [2, 6], "counts": [14, -2]})), "do not add up"),
        (only(entry(1, {"size": [2, 6], "counts": [0.5, 12]})), "do not add up"),
        (only(entry(1, {"size": [2, 6], "counts": "12"})), "do not add up"),
        (only(entry(1, {"size": [2, 6], "counts": "1P"})), "do not add up"),
        (only(entry(1, {"size": [2, 6], "counts": "b'0<'"})), r"\.decode\(\)"),
        (only(entry(1, [[0, 0, 1e12, 0, 1, 1]])), "polygon"),
        (only(entry(1, [[0, 0, float("nan"), 0, 1, 1]])), "polygon"),
        (only(entry(1, [[0, 0, 6, 2] * 170_000])), "2,000,000 pixels"),
        (only(entry(1, [[0, 0, 2, 0, 1]])), "polygon"),
        (only(entry(1, [[[0, 0], [2, 0], [2, 2], [0, 2]]])), "polygon"),
        (only(entry(1, [[0, 0], [2, 0], [2, 2], [0, 2]])), "list of points"),
        ([entry(1, {"size": [10**6, 10**6], "counts": [1]})], "`max_pixels`"),
        (panoptic({"id": 5, "category_id": 1}), "'segments_info' lacks: 197121"),
        (panoptic(*[{"id": 5, "category_id": 1}] * 2), "used twice"),
        (panoptic(file_name="b.png"), r"b\.png is missing"),
        (panoptic(file_name="../file.json"), r"file/file\.json is missing"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_faults(opened, document, message):
    def read_first():
        annotations = opened(document)
        read(annotations, next(iter(annotations.image_ids)))

    with pytest.raises(InputError, match=rf"file\.json.*{message}"):
        read_first()


@pytest.mark.parametrize("score", [None, float("nan"), "high"])
def test_bad_scores(opened, score):
    results = [entry(1, columns(0, 1), score=0.5), entry(1, columns(0, 1), score=score)]
    with pytest.raises(InputError, match="'score'"):
        read(opened(results, "prediction"), "000000000007")


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield path, key
        yield from places(value[key], (*path, key))


@pytest.mark.parametrize("document", [INSTANCES, PANOPTIC], ids=["instances", "panoptic"])
def test_a_wrong_value_anywhere_raises_nothing_but_input_errors(opened, document):
    outcomes = set()
    for path, key in places(document):
        for wrong in (None, -1, 10**30, 0.5, "x", "", [], [[]], {}):
            owner = altered = copy.deepcopy(document)
            for step in path:
                owner = owner[step]
            owner[key] = wrong
            try:
                annotations = opened(altered)
                outcomes.update(classes(read(annotations, name)).ndim for name in annotations.image_ids)
            except InputError:
                outcomes.add("refused")
    assert outcomes == {2, "refused"}


def test_coco_things_over_stuff_equal_the_class_maps(data):
    things, stuff = (
        Annotations(data / f"coco200/annotations/{kind}_val2017.json", role="truth")
        for kind in ("instances", "stuff")
    )
    assert (things.kind, stuff.kind, len(things.image_ids)) == ("instances", "stuff", 100)
    swaps = set()
    for name in things.image_ids:
        front, back = classes(read(things, name)), classes(read(stuff, name))
        merged = np.where(front, front, np.where(np.isin(back, (VOID, 183)), 0, back))
        expected = read_map(data / f"coco200/class_maps/val/{name}.png")
        differs = merged != expected
        swaps.update((name, *pair) for pair in zip(merged[differs], expected[differs], strict=True))
    # Those maps were stacked by the 'area' field, which for two pairs of masks has another order than their
    # pixels: a knife of 875 under a fork of 885, and a crowd of chairs of 30,303 under a person of 30,706.
    assert swaps == {("000000012576", 49, 48), ("000000019432", 62, 1)}


def test_the_stuff_examples(data):
    folder = data / "cocostuff_pixelmaps/challenge_example"
    truth = Annotations(folder / "stuff_examples.json", role="truth")
    agreement = []
    for name in truth.image_ids:
        ids = classes(read(truth, name))
        agreement.append(round((read_map(folder / f"results/{name}.png") == ids)[ids != VOID].mean(), 2))
    assert agreement == [0.69, 0.25]


def test_the_three_panoptic_forms_agree(data):
    folder = data / "coco_panoptic/panopticapi_sample"
    forms = [
        Annotations(folder / "panoptic_examples.json", role="truth"),
        Annotations(folder / "panoptic_coco_detection_format.json", role="truth"),
        Annotations(
            folder / "images_info_examples.json", role="truth", masks=folder / "panoptic_examples_2ch_format"
        ),
    ]
    for name, count in (("000000142238", 18), ("000000439180", 32)):
        first = read(forms[0], name)
        for form in forms:
            segments = read(form, name)
            assert (form.kind, len(segments.categories)) == ("panoptic", count)
            assert np.array_equal(classes(segments), classes(first))
            assert len(np.unique(first.ids.astype(np.int64) << 24 | segments.ids)) == count + 1
    assert [sum(len(read(form, name).crowd) for name in form.image_ids) for form in forms] == [3, 3, 0]


def test_a_panoptic_file_of_annotations_alone(data):
    path = data / "coco_panoptic/release_excerpt/panoptic_val2017.json"
    truth = Annotations(path, role="truth")
    assert (truth.categories, truth.image_ids) == (None, {"000000000139": 139})
    ids = read(truth, "000000000139").ids
    listed = json.loads(path.read_text())["annotations"][0]["segments_info"]
    assert [(ids == segment["id"]).sum() for segment in listed] == [segment["area"] for segment in listed]


def test_lvis(data):
    truth = Annotations(data / "lvis/lvis_val_100.json", role="truth")
    assert (truth.kind, truth.background_id, len(truth.categories)) == ("lvis", 0, 1230)
    assert truth.image_ids["000000266409"] == 266409
    assert sum(len(truth.item(name).read()) for name in truth.image_ids) == 977
