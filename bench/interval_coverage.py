"""How often 95% intervals hold the true value. Prints the tables of docs/comparing.md.

    LOCSEM_DATA=... python bench/interval_coverage.py [TEST SETS IN A CELL]

A set of images stands for the whole world, and its scores for the true ones. Test sets are drawn from it
with replacement, and scored from the start as a user's would be.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import populations

from locsem import Evaluator, compare

SIZES = (16, 64, 256, 2000)
DRAWS = 200
MEASURES = {
    "frequency": "frequency",
    "range_share": "range share",
    "range": "range",
    "miou": "mIoU",
    "pq": "PQ",
}


def score_of(result, key):
    return result.range.share if key == "range_share" else getattr(result, key).score


def true_scores(world, images):
    """Range is concepts per image, so its true value depends on the size of the test set."""
    scores = {name: score_of(world, name) for name in MEASURES}
    return scores | {"range": scores["range"] * len(world.dataset) / images}


def plain_bootstrap(result, rng):
    """The usual method, to set beside ours: percentiles of draws with replacement."""
    images = len(result.dataset)
    counts = [np.bincount(rng.integers(images, size=images), minlength=images) for _ in range(DRAWS)]
    weights = np.array(counts, float).T.copy()
    parts = [result.measures[name].sums() for name in ("frequency", "miou", "pq")]
    return {
        name: np.nanquantile(scores, [0.025, 0.975], method="weibull")
        for part in parts
        for name, scores in part(weights).items()
    }


def trial(systems, truths, images, rng):
    """For each figure: whether its interval held the truth, whether it was warned of, and its width."""
    records = [system.records() for system in systems]
    keys = systems[0].image_ids
    chosen = [keys[place] for place in rng.integers(len(keys), size=images)]
    a, b = (
        Evaluator.from_records(system.setup, dict(enumerate(map(kept.get, chosen)))).result(
            measures=["frequency", "range", "miou", "pq"], trust_ids=True
        )
        for system, kept in zip(systems, records, strict=True)
    )
    options = {"draws": DRAWS, "seed": int(rng.integers(2**32))}
    alone, paired, plain = a.intervals(**options), compare(a, b, **options), plain_bootstrap(a, rng)
    for name in MEASURES:
        one, other = (truth[name] for truth in truths)
        for kind, found, true in (("score", alone, one), ("difference", paired, other - one)):
            found = getattr(found, name)
            yield (kind, name), (found.low <= true <= found.high, bool(found.warning), found.high - found.low)
        low, high = plain[name]
        yield ("plain", name), (low <= one <= high, False, high - low)


def print_table(title, rows, cell):
    print(f"\n{title}\n\n| images from | test set | {' | '.join(MEASURES.values())} |\n{'|---' * 7}|")
    for (world, images), found in rows.items():
        print(f"| {world} | {images:,} | {' | '.join(cell(found, name) for name in MEASURES)} |")


def covered(outcomes):
    held, warned, _ = np.mean(outcomes, axis=0)
    return f"{100 * held:.0f}{' †' if warned > 0.5 else ''}"


def main(trials):
    data, rng = Path(os.environ["LOCSEM_DATA"]), np.random.default_rng(0)
    worlds = {
        "MSRC": populations.msrc(data),
        "COCO": populations.coco(data),
        "long tail": populations.made_up(100, 1.4, regions=5, images=10_000, seed=10),
    }
    rows = defaultdict(lambda: defaultdict(list))
    for world, systems in worlds.items():
        wholes = [system.result() for system in systems]
        for images in SIZES:
            truths = [true_scores(whole, images) for whole in wholes]
            for _ in range(trials):
                for key, outcome in trial(systems, truths, images, rng):
                    rows[world, images][key].append(outcome)

    print_table(
        "Scores: % held, and (the plain bootstrap's). † is warned of in most test sets.",
        rows,
        lambda found, name: f"{covered(found['score', name])} ({covered(found['plain', name])})",
    )
    print_table("Differences: % held.", rows, lambda found, name: covered(found["difference", name]))
    print_table(
        "Scores: width over the plain bootstrap's.",
        rows,
        lambda found, name: (
            f"{np.mean(found['score', name], 0)[2] / np.mean(found['plain', name], 0)[2]:.2f}"
        ),
    )
    print()
    for kind in ("score", "difference"):
        for name, title in MEASURES.items():
            held, warned, _ = np.concatenate([found[kind, name] for found in rows.values()]).T
            quiet, loud = held[warned == 0], held[warned == 1]
            print(
                f"{kind}, {title}: {quiet.mean():.1%} of {len(quiet)} held without a warning, "
                f"and {loud.mean():.1%} of {len(loud)} with one"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 250)
