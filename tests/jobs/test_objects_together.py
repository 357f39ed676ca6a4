"""Several images' objects are read and compared at once, and give the records that each gives alone."""

import json

import pytest
from detections import files

from locsem import InputError
from locsem.jobs import Worker, score_folders
from locsem.records import Setup, record_difference

IMAGES = 60


def without(key):
    return lambda entries: [{name: one[name] for name in one.keys() - {key}} for one in entries]


def saved(folder, truth, results):
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(json.dumps(results))
    return folder / "truth.json", folder / "results.json"


@pytest.fixture
def batches(monkeypatch):
    sizes, measure = [], Setup.measure_together

    def recorded(*arguments):
        records = measure(*arguments)
        sizes.append(len(records))
        return records

    monkeypatch.setattr(Setup, "measure_together", recorded)
    return sizes


@pytest.mark.parametrize(
    "options", [{}, {"measures": "ap"}, {"iou_type": "bbox"}, {"measures": "pq"}], ids=str
)
@pytest.mark.parametrize("lacking", ["nothing", "bbox", "segmentation", "score"])
@pytest.mark.parametrize("kind", ["coco", "lvis", "shuffled", "no areas"])
def test_records_are_those_of_one_image_at_a_time(tmp_path, monkeypatch, batches, kind, lacking, options):
    truth, results = files(range(IMAGES))
    if kind == "lvis":
        truth["images"] = [one | {"neg_category_ids": [2, 7][: one["id"] % 3]} for one in truth["images"]]
        truth["categories"] = [one | {"frequency": "rcf"[one["id"] % 3]} for one in truth["categories"]]
    elif kind == "shuffled":
        results.sort(key=lambda one: one["bbox"])
    elif kind == "no areas":
        truth["annotations"] = without("area")(truth["annotations"])
    paths = saved(tmp_path, truth, without(lacking)(results))
    together = score_folders(*paths, jobs=1, **options).records()
    # One image has no truth, and one no results.
    assert sum(batches) == IMAGES - 2
    assert len(batches) < IMAGES / 4
    monkeypatch.setattr(Worker, "_objects_together", lambda *_: {})
    alone = score_folders(*paths, jobs=1, **options).records()
    assert together.keys() == alone.keys()
    for key, record in alone.items():
        assert record_difference(record, together[key]) is None
        assert (record.extras.keys(), record.stamp) == (together[key].extras.keys(), together[key].stamp)


@pytest.mark.parametrize(
    ("fault", "cause"), [({"counts": "00"}, "mask 1 has"), ({"size": [144, 128]}, "shape")]
)
def test_the_first_image_at_fault_is_named(tmp_path, fault, cause):
    truth, results = files(range(IMAGES))
    for one in results:
        if one["image_id"] in (35, 36):
            one["segmentation"] |= fault
    with pytest.raises(InputError, match=f"photo35.*{cause}"):
        score_folders(*saved(tmp_path, truth, results), jobs=1)
