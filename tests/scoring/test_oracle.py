"""The engine against the per-pixel oracle, on seeded random runs."""

import math
import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scoring import oracle
from scoring.checks import assert_figures
from scoring.scenes import make_scene, random_options

# LOCSEM_ORACLE_RUNS=20000 makes a long search of it.
SEEDS = range(int(os.environ.get("LOCSEM_ORACLE_RUNS", 240)))


def scored(seeds, **scene_options):
    """Each run that has labelled truth: where it is, its scene, options, result and oracle."""
    count = 0
    for seed in seeds:
        scene, options = make_scene(seed, **scene_options), random_options(seed)
        expected = oracle.Scores(scene.images, scene.own, **options)
        if not expected.truth:
            assert math.isnan(scene.evaluator(**options).result().frequency.score)
            continue
        count += 1
        yield f"seed {seed}", scene, options, scene.evaluator(**options).result(), expected
    assert count > 0.9 * len(seeds)


def engine_name(concept):
    return concept.removeprefix("~")


def test_frequency_and_range():
    earning = 0
    for where, _, _, result, expected in scored(SEEDS):
        assert_figures(result, expected.figures(), where)
        assert result.left_out == expected.left_out
        earning += 0 < result.frequency.score < result.frequency.best
    assert earning > len(SEEDS) / 3


def test_figures_by_image_concept_and_word():
    for where, scene, options, result, expected in scored(SEEDS[: len(SEEDS) // 4]):
        mass, regions = Counter(), Counter()
        for labels, _, m in (region for image in expected.truth.values() for region in image):
            regions.update(map(engine_name, labels))
            mass.update({engine_name(label): m / len(labels) for label in labels})
        assert {name: row["regions"] for name, row in result.per_concept.items()} == regions

        for measure in oracle.MEASURES:
            by_image, by_concept, by_senses = Counter(), Counter(), Counter()
            for image_id, _, word, label, amount in expected.earnings(measure):
                by_image[image_id] += amount
                by_concept[engine_name(label)] += amount
                # Words of the same senses are joined, and the oracle credits the first of them.
                by_senses[frozenset(map(engine_name, expected.senses(word)))] += amount / expected.n
            for image in scene.images:
                n = len(expected.truth.get(image.id, ())) or math.nan
                n = n if options["weigh"] == "regions" else n / n
                row = {measure: by_image[image.id] / n, f"best_{measure}": expected.best(measure, image) / n}
                assert_figures(result.per_image[image.id], row, where)
            for name, m in mass.items():
                own = by_concept[name]
                row = {"concepts": own} if measure == "range" else {"frequency": own / m if m else 0}
                assert_figures(result.per_concept[name], row | {"weight": m / expected.n}, where)
            for row in result.per_word.values():
                by_senses[frozenset(row["senses"])] -= row[measure]
            # Classes that share a name share a row.
            left = [by_senses.total()] if scene.own else list(by_senses.values())
            assert left == pytest.approx([0] * len(left), abs=1e-9), where
        for title, row in () if scene.own else result.per_word.items():
            assert set(row["senses"]) == set(map(engine_name, expected.senses(oracle.read(title)))), where


@pytest.mark.parametrize("measure", oracle.MEASURES)
def test_score_matrices(measure):
    for where, scene, _, result, expected in scored(SEEDS[: len(SEEDS) // 8], kind="table per image"):
        matrix = result.word_scores(measure)
        words, labels = list(map(oracle.read, matrix.rows)), {engine_name(c): c for c in expected.labels}
        assert set(words) == expected.vocabulary, where
        assert sorted(matrix.columns) == sorted(labels), where
        values = [[expected.measure(measure, word, labels[c]) for c in matrix.columns] for word in words]
        np.testing.assert_allclose(matrix.values, values, atol=1e-9, err_msg=where)

        for image in scene.images:
            matrix = result.region_scores(image.id, measure)
            flat = image.prediction.ids.ravel()
            wanted = Counter(
                (
                    frozenset(flat[sorted(seen)].tolist()),
                    *(round(expected.parts(measure, w, image, pixels).total() * math.pi, 8) for w in words),
                )
                for _, pixels in expected.predicted[image.id]
                if (seen := pixels & expected.visible[image.id])
            )
            found = Counter(
                (frozenset(ids), *(round(value * math.pi, 8) for value in row))
                for ids, row in zip(matrix.rows, matrix.values.tolist(), strict=True)
            )
            assert found == wanted, where


def test_curve():
    for where, scene, options, result, _ in scored(SEEDS[: len(SEEDS) // 8]):
        if not any(oracle.regions_of(image.prediction) for image in scene.images):
            continue
        for point in result.curve([0, 0.4, 0.8, 1]):
            images = []
            for image in scene.images:
                side = image.prediction
                doubtful = [i for i, value in side.confidence.items() if value < point["threshold"]]
                ids = np.where(np.isin(side.ids, doubtful), 255, side.ids)
                images.append(replace(image, prediction=replace(side, ids=ids)))
            figures = oracle.Scores(images, scene.own, **options).figures()
            expected = {name: figures[name]["score"] for name in oracle.MEASURES}
            assert_figures(point, expected | {"coverage": figures["coverage"]}, where)


def test_verdicts():
    seen = Counter()
    for where, scene, _, result, _ in scored(SEEDS):
        counts = oracle.Usual(scene.images, scene.own, scene.one_table).verdicts()
        assert_figures(
            result.verdicts, {name: counts[name] / counts.total() for name in result.verdicts}, where
        )
        seen += counts
    assert set(seen) == set(result.verdicts)


def test_miou_open_miou_and_pq():
    reasons = set()
    for where, scene, _, result, _ in scored(SEEDS, several_labels=False):
        usual = oracle.Usual(scene.images, scene.own, scene.one_table)
        assert set(result.per_class) == set(usual.classes), where
        cells = result.to_dict()["confusion"]
        assert {(c["class"], c["predicted_class"]): c["pixels"] for c in cells} == usual.confusion(), where
        reasons |= {row["by"] for row in result.class_map}

        plain, opened, panoptic = usual.iou(), usual.iou(usual.path_similarity), usual.panoptic()
        for key, iou in plain.pop("per_class").items():
            quality = panoptic.get(key, dict.fromkeys(("pq", "sq", "rq"), math.nan))
            row = {"iou": iou, "open_iou": opened["per_class"][key], **quality}
            assert_figures(result.per_class[key], row, f"{where}, class {key}")
        assert_figures(result.miou, plain, where)
        assert_figures(result.open_miou, {"score": opened["score"]}, where)
        pq, sq, rq = (oracle.mean(row[name] for row in panoptic.values()) for name in ("pq", "sq", "rq"))
        assert_figures(result.pq, {"score": pq, "sq": sq, "rq": rq, "classes": len(panoptic)}, where)
    assert reasons == {"id", "name", "spelling", "sense", "ancestor", "tie", "none"}


def test_options_of_miou():
    for where, scene, _, first, _ in scored(
        SEEDS[: len(SEEDS) // 4], kind="two tables", several_labels=False
    ):
        keys = list(first.per_class)
        similarity = np.random.default_rng(len(keys)).random((len(keys), len(keys)))
        chosen = {row["word"]: target for row, target in zip(first.class_map, (keys[-1], None), strict=False)}
        result = scene.evaluator(miou_over="truth", unseen=keys[::2]).result(
            class_map=chosen, similarity=similarity
        )
        usual = oracle.Usual(scene.images, class_map={oracle.read(w).spelling: c for w, c in chosen.items()})
        plain = usual.iou()
        present = {truth for truth, _ in usual.confusion()}
        seen, unseen = (
            oracle.mean(plain["per_class"][k] for k in keys[n::2] if k in present) for n in (1, 0)
        )
        harmonic = 2 * seen * unseen / (seen + unseen) if seen + unseen else 0
        expected = {"score": plain["over_truth"], "seen": seen, "unseen": unseen, "harmonic": harmonic}
        assert_figures(result.miou, expected | {"over_either": plain["score"]}, where)
        opened = usual.iou(lambda a, b, keys=keys, matrix=similarity: matrix[keys.index(a), keys.index(b)])
        assert_figures(result.open_miou, {"score": opened["over_truth"]}, where)
