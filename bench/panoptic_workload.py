"""Build COCO-val-sized panoptic files from the things and stuff of coco200's 200 real images.

    python panoptic_workload.py DATA OUT IMAGES

OUT gets truth.json and results.json, each with its folder of PNG files. A prediction is its truth a few
pixels off, with a fifth of the classes wrong.
"""

import io
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as rle

OTHER = 183  # COCO-Stuff's class for all things


def painted(image, annotations, rng):
    """A map of random segment ids, as COCO's are, and each id's annotation. Things lie on stuff."""
    ids = np.zeros((image["height"], image["width"]), np.uint32)
    numbers = (rng.choice(2**24 - 1, len(annotations), replace=False) + 1).tolist()
    for number, annotation in zip(numbers, annotations, strict=True):
        runs = annotation["segmentation"]
        if isinstance(runs, list) or isinstance(runs["counts"], list):
            runs = rle.frPyObjects(runs, *ids.shape)
        ids[rle.decode(rle.merge(runs) if isinstance(runs, list) else runs) > 0] = number
    return ids, dict(zip(numbers, annotations, strict=True))


def saved(ids, segments):
    """The PNG file's bytes, and its segments_info."""
    Image.fromarray(ids.astype("<u4")[..., None].view(np.uint8)[..., :3]).save(file := io.BytesIO(), "PNG")
    return file.getvalue(), [
        {"id": key, "area": area, **{name: segments[key][name] for name in ("category_id", "iscrowd")}}
        for key, area in zip(*(part.tolist() for part in np.unique(ids, return_counts=True)), strict=True)
        if key
    ]


def main(data, out, count):
    rng, sources = np.random.default_rng(0), []
    for split in ("val", "train"):
        stuff, things = (
            json.loads((data / f"coco200/annotations/{kind}_{split}2017.json").read_text())
            for kind in ("stuff", "instances")
        )
        categories = [{**entry, "isthing": 1} for entry in things["categories"]]
        categories += [{**entry, "isthing": 0} for entry in stuff["categories"] if entry["id"] != OTHER]
        annotations = [
            entry for entry in stuff["annotations"] + things["annotations"] if entry["category_id"] != OTHER
        ]
        for image in things["images"]:
            ids, segments = painted(image, [a for a in annotations if a["image_id"] == image["id"]], rng)
            guesses = {
                key: {
                    "iscrowd": 0,
                    "category_id": rng.choice(categories)["id"] if wrong else entry["category_id"],
                }
                for (key, entry), wrong in zip(segments.items(), rng.random(len(segments)) < 0.2, strict=True)
            }
            sources.append((image, saved(ids, segments), saved(np.roll(ids, (5, 7), (0, 1)), guesses)))

    for side, name in enumerate(("truth", "results")):
        (out / name).mkdir(parents=True, exist_ok=True)
        images, annotations = [], []
        for number in range(1, count + 1):
            image, *sides = sources[number % len(sources)]
            content, segments = sides[side]
            (out / name / f"{number:012}.png").write_bytes(content)
            images.append({**image, "id": number, "file_name": f"{number:012}.jpg"})
            annotations.append(
                {"image_id": number, "file_name": f"{number:012}.png", "segments_info": segments}
            )
        document = {"images": images, "annotations": annotations, "categories": categories}
        (out / f"{name}.json").write_text(json.dumps(document))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
