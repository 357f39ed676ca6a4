"""With stand-ins for its catalogues and base class. with_detectron2.py tests against detectron2 itself."""

import json
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scenes import CLASSES, WORDS, evaluator_of, figures_of, logits, scene
from support import require

from locsem import Classes, Evaluator, InputError, jobs

torch = require("torch")
ADAPTER = "locsem.jobs.adapters._detectron2"


class DatasetEvaluator:
    pass


@pytest.fixture
def register(monkeypatch):
    """Gives a function that registers a data set as "val"."""
    records, metadata = {}, {}
    modules = {
        "detectron2": SimpleNamespace(__spec__=ModuleSpec("detectron2", None)),
        "detectron2.evaluation": SimpleNamespace(DatasetEvaluator=DatasetEvaluator),
        "detectron2.data": SimpleNamespace(
            DatasetCatalog=SimpleNamespace(get=records.get, list=records.keys), MetadataCatalog=metadata
        ),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)

    def add(images, **facts):
        records["val"], metadata["val"] = images, SimpleNamespace(**facts)

    sys.modules.pop(ADAPTER, None)
    yield add
    sys.modules.pop(ADAPTER, None)


def run(evaluator, pairs):
    evaluator.reset()
    for fields, output in pairs:
        evaluator.process([fields], [output])
    return evaluator.evaluate()


@pytest.fixture
def semantic(register, tmp_path):
    """Inputs and outputs. As from the data loader, the inputs have no truth but a resized one."""
    records, pairs = [], []
    for number in range(4):
        truth, prediction = scene(number)
        photo, path = f"photos/{number}.jpg", str(tmp_path / f"{number}.png")
        Image.fromarray(np.where(truth == 255, 99, truth).astype(np.uint8)).save(path)
        records.append({"file_name": photo, "sem_seg_file_name": path})
        resized = torch.zeros(truth.shape, dtype=torch.long)
        pairs.append(
            ({"file_name": photo, "sem_seg": resized}, {"sem_seg": torch.tensor(logits(prediction))})
        )
    register(records, stuff_classes=CLASSES, ignore_label=99)
    return pairs


def test_a_registered_data_set_gives_truth_names_and_the_ignored_id(semantic, tmp_path):
    evaluator = jobs.Detectron2Evaluator("val", predicted_classes=WORDS, save=tmp_path / "new/run")
    assert isinstance(evaluator, DatasetEvaluator)
    for count in (4, 1):
        expected = figures_of(evaluator_of(range(count), miou_over="truth"))
        assert run(evaluator, semantic[:count]) == {"locsem_sem_seg": expected}
        assert Evaluator.load(tmp_path / "new/run").image_ids == list("0123"[:count])


def test_miou_is_over_the_classes_in_the_truth_without_detectron2(monkeypatch):
    monkeypatch.setattr(require(ADAPTER), "_HAS_DETECTRON2", False)
    pair = {"image_id": 1, "sem_seg": torch.tensor([[0, 0]])}, {"sem_seg": torch.tensor([[0, 1]])}
    assert run(jobs.Detectron2Evaluator(classes=CLASSES), [pair])["locsem_sem_seg"]["miou"] == 0.5
    with pytest.raises(InputError, match="detectron2 is not installed"):
        jobs.Detectron2Evaluator("val")


def test_a_bad_batch_is_named_and_changes_nothing(semantic):
    evaluator = jobs.Detectron2Evaluator("val", predicted_classes=WORDS)
    (first, output), (second, _) = semantic[:2]
    evaluator.process([first], [output])
    for message, inputs, outputs in (
        ("'other.jpg' has no truth", [second, first | {"file_name": "other.jpg"}], [output] * 2),
        ("has no 'sem_seg'", [second], [{"instances": None}]),
        ("1 inputs but 2 outputs", [second], [output] * 2),
        ("neither a 'file_name'", [{}], [output]),
        ("truth's size", [second], [{"sem_seg": output["sem_seg"][:, ::2]}]),
    ):
        with pytest.raises(InputError, match=message):
            evaluator.process(inputs, outputs)
    evaluator.evaluate()
    assert evaluator.evaluator.image_ids == ["0"]


def test_a_bad_setup_is_refused_at_once(semantic):
    for message, arguments in (
        ("no data set is registered as 'test'", {"dataset_name": "test"}),
        ("panoptic_seg or instances", {"task": "bbox"}),
        ("panoptic_json", {"dataset_name": "val", "task": "panoptic_seg"}),
        ("registered data set", {"task": "instances"}),
        ("from 0 to 3", {"dataset_name": "val", "classes": "voc"}),
    ):
        with pytest.raises(InputError, match=message):
            jobs.Detectron2Evaluator(**arguments)


@pytest.fixture
def coco(data, tmp_path):
    """Real panoptic truth, and as a prediction the same moved sideways, on disk and in memory."""
    path = data / "coco_panoptic/panopticapi_sample/panoptic_examples.json"
    document = json.loads(path.read_text())
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved.json").write_text(json.dumps(document).replace('"iscrowd": 1', '"iscrowd": 0'))
    images = []
    for entry in document["annotations"]:
        moved = np.roll(Image.open(path.with_suffix("") / entry["file_name"]), 6, 1)
        Image.fromarray(moved).save(tmp_path / "moved" / entry["file_name"])
        images.append((entry["image_id"], moved[..., :3] @ [1, 256, 65536], entry["segments_info"]))
    things, stuff = ([c["id"] for c in document["categories"] if c["isthing"] == kind] for kind in (1, 0))
    expected = jobs.score_folders(path, tmp_path / "moved.json", miou_over="truth")
    return SimpleNamespace(path=path, images=images, things=things, stuff=stuff, expected=expected)


@pytest.mark.parametrize("form", ["standard", "separated", "file's ids", "label divisor", "own table"])
def test_panoptic_outputs_score_as_the_same_in_files(register, coco, form):
    things = {key: place for place, key in enumerate(coco.things)}
    stuff = {key: place for place, key in enumerate(coco.stuff, 1 if form == "separated" else len(things))}
    register(
        [],
        panoptic_json=str(coco.path),
        panoptic_root=str(coco.path.with_suffix("")),
        thing_dataset_id_to_contiguous_id=things,
        stuff_dataset_id_to_contiguous_id=stuff,
        label_divisor=1000,
    )
    pairs = []
    for image_id, ids, segments in coco.images:
        numbers, infos = np.full(ids.shape, -1 if form == "label divisor" else 0, np.int32), []
        for number, segment in enumerate(segments, 1):
            key = segment["category_id"]
            info = {"category_id": (things | stuff)[key], "isthing": key in things}
            infos.append({"id": number} | ({"category_id": key} if form == "file's ids" else info))
            numbers[ids == segment["id"]] = number + 1000 * info["category_id"] * (form == "label divisor")
        output = torch.tensor(numbers), None if form == "label divisor" else infos
        pairs.append(({"image_id": image_id}, {"panoptic_seg": output}))
    own = Classes.load("coco-panoptic133") if form == "own table" else None
    evaluator = jobs.Detectron2Evaluator("val", predicted_classes=own, task="panoptic_seg")
    found, pq = run(evaluator, pairs)["locsem_panoptic_seg"], coco.expected.result().pq
    assert 0.2 < pq.score < 0.9
    parts = {
        "pq": pq.score,
        "sq": pq.sq,
        "rq": pq.rq,
        "pq_things": pq.things.score,
        "pq_stuff": pq.stuff.score,
        "open_pq": coco.expected.result().open_pq.score,
    }
    assert found == pytest.approx(figures_of(coco.expected) | parts, rel=1e-12)
    assert evaluator.evaluator.image_ids == coco.expected.image_ids
    with pytest.raises(InputError, match="no image with the id 5"):
        evaluator.process([{"image_id": 5}], [pairs[0][1]])
    if form == "separated":
        with pytest.raises(InputError, match="numbers things and stuff apart"):
            jobs.Detectron2Evaluator("val", predicted_classes=WORDS, task="panoptic_seg")
