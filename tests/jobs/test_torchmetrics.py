import math
import pickle

import numpy as np
import pytest
from scenes import CLASSES, WORDS, evaluator_of, figures_of, logits, scene
from support import require

from locsem import InputError, Segmentation, jobs

torch = require("torch")
torchmetrics = require("torchmetrics")


def batch(numbers, words=WORDS):
    """Scores and truth."""
    truths, predictions = zip(*(scene(number, words) for number in numbers), strict=True)
    return torch.tensor(np.stack([logits(ids, words) for ids in predictions])), torch.tensor(np.stack(truths))


def plain(figures):
    return {name: value.item() for name, value in figures.items()}


def expected(numbers, **options):
    return figures_of(evaluator_of(numbers, **options))


@pytest.fixture
def metric():
    return jobs.TorchMetric(CLASSES, WORDS)


FORMS = {
    "logits": lambda scores, truth: (scores, truth),
    "with gradients": lambda scores, truth: (scores.requires_grad_() * 2, truth),
    "probabilities": lambda scores, truth: (scores.softmax(1), truth.to(torch.uint8)),
    "bfloat16": lambda scores, truth: (scores.bfloat16(), truth),
    "channels last": lambda scores, truth: (scores.half().to(memory_format=torch.channels_last), truth),
    "truth with a channel": lambda scores, truth: (scores, truth[:, None]),
    "ids": lambda scores, truth: (scores.argmax(1), truth),
    "ids with a channel": lambda scores, truth: (scores.argmax(1, keepdim=True), truth[:, None]),
    "ids as floats": lambda scores, truth: (scores.argmax(1, keepdim=True).float(), truth.float()),
    "lists": lambda scores, truth: (list(scores), list(truth)),
    "arrays": lambda scores, truth: (scores.numpy(), truth.numpy().astype(np.uint16)),
    "volumes": lambda scores, truth: (scores.unflatten(2, (3, 4)), truth.unflatten(1, (3, 4))),
    "segmentations": lambda scores, truth: (scores, [Segmentation(ids) for ids in truth]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_batch_gives_the_evaluators_figures(metric, form):
    for numbers in ([0, 1, 2], [3]):
        metric.update(*FORMS[form](*batch(numbers)))
    assert plain(metric.compute()) == expected(range(4))


def test_miou_is_that_of_torchmetrics_in_one_collection():
    jaccard = torchmetrics.JaccardIndex("multiclass", num_classes=4, ignore_index=255)
    both = torchmetrics.MetricCollection(
        {"jaccard": jaccard, "locsem": jobs.TorchMetric(CLASSES)}, prefix="val/"
    )
    for numbers in ([0, 1], [2, 3], [4]):
        both.update(*batch(numbers, CLASSES), image_ids=torch.tensor(numbers))
    found = plain(both.compute())
    assert found["val/miou"] == pytest.approx(found["val/jaccard"], abs=1e-6)
    assert both["locsem"].evaluator().image_ids == [0, 1, 2, 3, 4]


def test_two_in_a_collection_keep_their_own_tables():
    tables = {"a": WORDS, "b": WORDS[::-1]}
    both = torchmetrics.MetricCollection({key: jobs.TorchMetric(CLASSES, tables[key]) for key in tables})
    for number in range(3):
        both.update(*batch([number]))
    found = plain(both.compute())
    for key, words in tables.items():
        assert found[f"{key}_frequency"] == expected(range(3), words=words)["frequency"]
    assert found["a_frequency"] != found["b_frequency"]


def test_forward_scores_the_batch_and_keeps_it(metric):
    assert plain(metric(*batch([0, 1]))) == expected([0, 1])
    assert plain(metric(*batch([2]))) == expected([2])
    assert plain(metric.compute()) == expected([0, 1, 2])
    metric.reset()
    metric.update(*batch([3]))
    assert plain(metric.compute()) == expected([3])


def test_a_batch_with_no_labelled_truth_is_nan(metric):
    scores, truth = batch([0])
    assert math.isnan(metric(scores, torch.full_like(truth, 255))["frequency"])
    assert math.isnan(metric.compute()["miou"])


def test_miou_stands_where_all_truth_is_background():
    blank = torch.zeros((1, 4, 4), dtype=torch.long)
    found = jobs.TorchMetric(["background", "road"])(blank, blank)
    assert (found["miou"], math.isnan(found["frequency"])) == (1, True)


def test_a_target_of_0_and_255_unless_255_is_the_ignore_index(caplog):
    target, nothing = torch.tensor([[[0, 0, 0, 255]]]), torch.zeros((1, 1, 4), dtype=torch.long)
    metric = jobs.TorchMetric(["background", "road"])
    assert metric(nothing, target)["miou"] == 0.375
    assert metric.compute()["miou"] == 0.375
    assert "255 is read as 'road'" in caplog.text
    assert jobs.TorchMetric(["background", "road"], ignore_index=255)(nothing, target)["miou"] == 1


def test_another_numbering_is_refused_by_compute_and_never_by_a_batch():
    target, metric = torch.tensor([[[1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 21, 33]]]), jobs.TorchMetric("ade150")
    assert metric(target - 1, target)["miou"] == 0
    with pytest.raises(InputError, match="ade150-train"):
        metric.compute()
    assert len(metric.evaluator()) == 1


def test_no_image_is_named_by_an_absolute_path(metric):
    metric.update(*batch(range(6)), ["/d/a/1.jpg", "/d/b/1.jpg", "/d/b/2.jpg", "/d/b/3.jpg", "3", "e/4.jpg"])
    assert metric.evaluator().image_ids == ["2", "3", "a/1", "b/1", "b/3", "e/4.jpg"]


@pytest.mark.parametrize(("images", "world"), [(1, 3), (5, 4), (6, 4), (7, 4), (8, 4)])
def test_the_samplers_padding_counts_once_without_image_ids(images, world):
    sent = []
    for rank in range(world):
        metric = jobs.TorchMetric(CLASSES, WORDS, distributed_available_fn=lambda: True)
        metric.update(*batch(torch.utils.data.DistributedSampler(range(images), world, rank)))
        metric.sync(lambda tensor, group: sent.append(tensor) or sent)
    assert figures_of(metric.evaluator()) == pytest.approx(expected(range(images)))


def test_only_images_with_ids_count_once(metric):
    for _ in range(2):
        metric.update(*batch([0, 1]), ["a", 0])
        metric.update(*batch([2]))
    assert metric.evaluator().image_ids == [0, 1, 2, "a"]


def test_copies_are_independent_and_merge(metric):
    metric.update(*batch([0]))
    clone, unpickled = metric.clone(), pickle.loads(pickle.dumps(metric))
    clone.update(*batch([1]))
    assert plain(metric.compute()) == plain(unpickled.compute()) == expected([0])
    unpickled.reset()
    unpickled.merge_state(clone)
    metric.merge_state(unpickled)
    assert len(metric.evaluator()) == 3
    assert plain(unpickled.compute()) == expected([0, 1])
    with pytest.raises(InputError, match="unlike settings"):
        metric.merge_state(jobs.TorchMetric(CLASSES))


def test_it_follows_its_module_and_adds_nothing_to_checkpoints(metric):
    model = torch.nn.ModuleDict({"metric": metric}).half().to("meta")
    metric.update(*batch([0]))
    assert metric.compute()["frequency"].device.type == "meta"
    assert not model.state_dict()


def test_a_custom_sync_function_is_used_and_undone():
    metric = jobs.TorchMetric(
        CLASSES, WORDS, distributed_available_fn=lambda: True, dist_sync_fn=lambda tensor, group: [tensor] * 3
    )
    metric.update(*batch([0]))
    metric.update(*batch([1]))
    metric.sync(metric.dist_sync_fn)
    assert len(metric.evaluator()) == 6
    with pytest.raises(InputError, match="call unsync"):
        metric.update(*batch([1]))
    metric.unsync()
    metric.sync_on_compute = False
    assert len(metric.evaluator()) == 2


def test_options_and_ignore_index_apply():
    metric = jobs.TorchMetric(CLASSES, WORDS, ignore_index=-100, relations="all", unseen=["dog"])
    scores, truth = batch([0, 1])
    metric.update(scores, truth.where(truth != 255, -100))
    same = evaluator_of([0, 1], relations="all", unseen=["dog"])
    found = plain(metric.compute())
    assert found.items() >= figures_of(same).items()
    assert found["miou_unseen"] == same.result().miou.unseen


def test_a_label_for_void_needs_no_channel():
    metric = jobs.TorchMetric(CLASSES, dict(enumerate(WORDS)) | {255: "void"})
    assert metric(*batch([0]))["miou"] == expected([0])["miou"]


def one_hot(ids):
    return torch.nn.functional.one_hot(ids % 4, 4).movedim(-1, 1)


BAD = {
    "interpolate": lambda scores, truth: (scores[..., ::4, ::4], truth),
    "put the classes first": lambda scores, truth: (scores.movedim(1, -1), truth),
    "NaN": lambda scores, truth: (torch.cat([scores[:1], scores[1:].log()]), truth),
    "4 channels, .* from 0 to 4": lambda scores, truth: (scores[:, :4], truth),
    "logits > 0": lambda scores, truth: (scores[:, :1], truth),
    "one-hot": lambda scores, truth: (one_hot(scores.argmax(1)), one_hot(truth)),
    "truth.*is one-hot": lambda scores, truth: (scores, one_hot(truth).movedim(1, -1).float()),
    "prediction.*is one-hot": lambda scores, truth: (one_hot(scores.argmax(1)).bool(), truth),
    "scores as floats": lambda scores, truth: ((scores * 9).long(), truth),
    "images along its first axis": lambda scores, truth: (scores[0], truth[0]),
    "preds is a dict": lambda scores, truth: ({"out": scores}, truth),
    "preds has 1": lambda scores, truth: (scores[:1], truth),
    "image_ids has 3": lambda scores, truth: (scores, truth, [1, 2, 3]),
    "give a list with an id": lambda scores, truth: (scores, truth, "ab"),
    "'a' came before": lambda scores, truth: (scores, truth, ["b", "a"]),
    "with no label": lambda scores, truth: (scores, truth + 10),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_batch_is_named_and_changes_nothing(metric, message):
    metric.update(*batch([0]), ["a"])
    with pytest.raises(InputError, match=message):
        metric.update(*BAD[message](*batch([1, 2])))
    assert metric.evaluator().image_ids == ["a"]
