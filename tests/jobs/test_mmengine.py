import sys
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

import numpy as np
import pytest
from PIL import Image
from scenes import CLASSES, WORDS, evaluator_of, figures_of, logits, scene
from support import require

from locsem import Classes, Evaluator, InputError, jobs

torch = require("torch")
mmengine = require("mmengine")
require("mmengine.evaluator")
structures = require("mmseg.structures")


@pytest.fixture(scope="module")
def mmseg():
    """With its models and data sets. They import compiled operators, unused here, that mmcv-lite lacks."""
    sys.modules.setdefault("mmcv._ext", MagicMock(__spec__=ModuleSpec("mmcv._ext", None)))
    require("mmseg.datasets")
    require("mmseg.models")
    return require("mmseg")


def sample(number, path="val/{}.jpg", **fields):
    truth, prediction = scene(number)
    made = structures.SegDataSample(metainfo={"img_path": path.format(number)} if path else {})
    for name, values in ({"gt_sem_seg": truth[None], "pred_sem_seg": prediction[None]} | fields).items():
        if values is not None:
            setattr(made, name, mmengine.structures.PixelData(data=torch.tensor(values)))
    return made


def evaluated(samples, names=CLASSES, **config):
    evaluator = mmengine.evaluator.Evaluator({"type": "locsem.jobs.MMEngineMetric", **config})
    evaluator.dataset_meta = {"classes": names}
    figures = evaluator.offline_evaluate(samples, chunk_size=2)
    return {name.removeprefix("locsem/"): value for name, value in figures.items()}, evaluator.metrics[0]


def test_a_runner_with_a_real_model_agrees_with_ioumetric(mmseg, tmp_path):
    for folder in ("photos", "truth"):
        (tmp_path / folder).mkdir()
    for number in range(5):
        truth = scene(number)[0].astype(np.uint8)
        photo = np.dstack([truth * 80, truth * 150, 255 - truth * 60])
        Image.fromarray(photo).save(tmp_path / f"photos/{number}.jpg")
        Image.fromarray(truth + np.uint8(1)).save(tmp_path / f"truth/{number}.png")
    stages = ("strides", "enc_num_convs", "enc_dilations")
    config = {
        "default_scope": "mmseg",
        "work_dir": str(tmp_path),
        "log_level": "ERROR",
        "randomness": {"seed": 0},
        "model": {
            "type": "EncoderDecoder",
            "data_preprocessor": {"type": "SegDataPreProcessor", "mean": [128] * 3, "std": [1] * 3},
            "backbone": {"type": "UNet", "base_channels": 8, "num_stages": 1}
            | dict.fromkeys(stages, (1,))
            | dict.fromkeys(("dec_num_convs", "downsamples", "dec_dilations"), ()),
            "decode_head": {"type": "FCNHead", "in_channels": 8, "channels": 8, "num_classes": 4},
            "test_cfg": {"mode": "whole"},
        },
        "val_cfg": {},
        "val_dataloader": {
            "batch_size": 2,
            "sampler": {"type": "DefaultSampler", "shuffle": False},
            "dataset": {
                "type": "BaseSegDataset",
                "metainfo": {"classes": CLASSES},
                "data_root": str(tmp_path),
                "data_prefix": {"img_path": "photos", "seg_map_path": "truth"},
                "reduce_zero_label": True,
                "pipeline": [
                    {"type": step} for step in ("LoadImageFromFile", "LoadAnnotations", "PackSegInputs")
                ],
            },
        },
        "val_evaluator": [
            {"type": "IoUMetric"},
            {"type": "locsem.jobs.MMEngineMetric", "save": str(tmp_path / "runs/val.locsem")},
        ],
    }
    runner = require("mmengine.runner").Runner.from_cfg(mmengine.Config(config))
    found = runner.val()
    for ours, theirs in (("miou", "mIoU"), ("pixel_accuracy", "aAcc"), ("mean_accuracy", "mAcc")):
        assert 100 * found[f"locsem/{ours}"] == pytest.approx(found[theirs], abs=0.0051)
    saved = Evaluator.load(tmp_path / "runs/val.locsem")
    assert saved.image_ids == list("01234")
    assert saved.result().frequency.score == found["locsem/frequency"] > 0
    assert runner.val() == found


@pytest.mark.parametrize(
    ("dataset", "preset"),
    [
        ("ADE20KDataset", "ade150-train"),
        ("CityscapesDataset", "cityscapes19"),
        ("COCOStuffDataset", "coco-stuff171"),
        ("PascalContextDataset", "context60"),
        ("PascalContextDataset59", "context59"),
        ("PascalVOCDataset", "voc"),
    ],
)
def test_the_standard_data_sets_get_their_presets(mmseg, dataset, preset):
    names = getattr(mmseg.datasets, dataset).METAINFO["classes"]
    for config in ({}, {"classes": preset, "ignore_index": 255}):
        assert evaluated([sample(0)], names, **config)[1].evaluator.setup.classes == Classes.load(preset)


def test_a_class_that_differs_from_the_preset_keeps_its_own_meaning():
    names = [*list(Classes.load("cityscapes19").names.values())[:-1], "tiger"]
    assert evaluated([sample(0)], names)[1].evaluator.setup.classes.labels[18] == ("tiger",)


FORMS = {
    "ids": sample,
    "logits": lambda n: sample(n, pred_sem_seg=None, seg_logits=logits(scene(n)[1])),
    "ids beside the logits of one view": lambda n: sample(n, seg_logits=-logits(scene(n)[1])),
    "ids as floats": lambda n: sample(n, pred_sem_seg=scene(n)[1][None].astype(np.float32)),
    "no paths": lambda n: sample(n, None),
    "one name in many folders": lambda n: sample(n, "{}/frame.jpg"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_sample_gives_the_evaluators_figures(form):
    figures, metric = evaluated([FORMS[form](n) for n in range(5)], predicted_classes=WORDS, relations="all")
    assert figures == figures_of(evaluator_of(range(5), relations="all"))
    assert len(metric.evaluator) == 5


def test_a_saved_run_holds_no_absolute_path(tmp_path):
    samples = [sample(n, "/home/val/{}/frame.jpg") for n in range(2)]
    evaluated(samples, predicted_classes=WORDS, save=tmp_path / "run")
    assert Evaluator.load(tmp_path / "run").image_ids == ["0/frame", "1/frame"]


def test_save_replaces_no_file_of_another_kind(tmp_path):
    (tmp_path / "model.pth").write_text("weights")
    with pytest.raises(InputError, match=r"model\.pth"):
        jobs.MMEngineMetric(CLASSES, save=tmp_path / "model.pth")
    with pytest.raises(InputError, match="save"):
        jobs.MMEngineMetric(CLASSES, save=True)
    assert (tmp_path / "model.pth").read_text() == "weights"


def test_padding_is_dropped_even_if_its_prediction_differs():
    metric = jobs.MMEngineMetric(CLASSES, WORDS, prefix="open")
    metric.process({}, [sample(0), sample(1), sample(2, "val/0.jpg")])
    assert metric.evaluate(2)["open/range"] == figures_of(evaluator_of([0, 1]))["range"]


@pytest.mark.parametrize(
    ("field", "message"), [("gt_sem_seg", "add LoadAnnotations"), ("pred_sem_seg", "no pred_sem_seg")]
)
def test_a_bad_sample_is_named_and_changes_nothing(field, message):
    metric = jobs.MMEngineMetric(CLASSES, WORDS)
    with pytest.raises(InputError, match=f"val/1.jpg.*{message}"):
        metric.process({}, [sample(0), sample(1, **{field: None})])
    assert not metric.results


@pytest.mark.parametrize(
    ("given", "actual", "message"),
    [
        ("ade150", "ade150-train", "from 0 to 149, but .* 1 to 150"),
        ("context59-fcn", "context59", "has the id"),
    ],
)
def test_a_table_in_other_ids_is_refused_before_training(given, actual, message):
    metric = jobs.MMEngineMetric(given)
    with pytest.raises(InputError, match=message):
        metric.dataset_meta = {"classes": list(Classes.load(actual).names.values())}
