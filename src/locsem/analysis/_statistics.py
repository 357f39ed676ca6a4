"""What a ground truth holds, as in section 2.3 of Barnard et al."""

from collections import Counter
from typing import Any

import numpy as np

from locsem.lexicon import Kind
from locsem.records import IGNORED, Dataset, totals


def truth_statistics(dataset: Dataset) -> dict[str, Any]:
    """A region is an id of one image. Areas are shares of all pixels."""
    vocabulary = dataset.vocabulary
    regions, pixels = np.zeros((2, len(vocabulary.entries)))
    images: Counter[int] = Counter()
    for block in dataset.blocks():
        truth = block.truth
        regions += np.bincount(truth.number, minlength=len(regions))
        pixels += totals(truth.number, truth.size, len(pixels))
        pairs = zip(truth.image.tolist(), truth.number.tolist(), strict=True)
        images.update(
            c for _, c in {(image, c) for image, number in pairs for c in vocabulary.entries[number].concepts}
        )
    area = pixels / pixels.sum()
    has_background = np.array(
        [any(label.kind is Kind.BACKGROUND for label in e.labels) for e in vocabulary.entries]
    )
    has_concept = np.array([bool(entry.concepts) for entry in vocabulary.entries])

    def share(chosen: Any) -> dict[str, Any]:
        return {"regions": int(regions[chosen].sum()), "area": float(area[chosen].sum())}

    members: dict[int, list[int]] = {}
    for number in np.flatnonzero(regions).tolist():
        for concept in vocabulary.entries[number].concepts:
            members.setdefault(concept, []).append(number)
    named = zip(vocabulary.concept_names(members), members.items(), strict=True)
    labels = [{"label": name, "images": images[concept], **share(rows)} for name, (concept, rows) in named]
    labels.sort(key=lambda row: (-row["regions"], row["label"]))
    return {
        "images": len(dataset),
        "regions": int(regions.sum()),
        "labels": len(labels),
        "labels_at_least_100": sum(row["regions"] >= 100 for row in labels),
        "labels_at_least_50": sum(row["regions"] >= 50 for row in labels),
        "unknown": share([IGNORED]),
        "background": share(has_background & ~has_concept),
        "background_with_label": share(has_background & has_concept),
        "per_label": labels,
    }
