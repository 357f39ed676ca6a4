"""Accuracy on 100 + 100 COCO photos, with each photo's classes as its keywords.

Usage: python bench/coco_keywords.py FOLDER, which has train2017, val2017 and class_maps/{train,val}.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from locsem import Classes
from locsem.formats.maps._read import read_map
from locsem.jobs import score_folders
from locsem.labelers import score_annotations, train


def keywords(maps, classes):
    names = {key: name for key, name in classes.names.items() if key not in classes.ignore}
    return {
        path.stem: [names[key] for key in np.unique(read_map(path)).tolist() if key in names]
        for path in maps.glob("*.png")
    }


def main(root):
    classes = Classes.load("coco-stuff", ignore=[0])
    taught, judged = (keywords(root / "class_maps" / split, classes) for split in ("train", "val"))
    text, own = {"text_model": "google/siglip-base-patch16-224"}, {"only_keywords": judged}
    for method, regions, settings in [
        ("prior", "superpixels", [{}]),
        ("dependent", "ncut", [{}]),
        ("joint", "superpixels", [{}]),
        ("pixels", None, [{}, text, own, own | text]),
    ]:
        model = train(root / "train2017", taught, method, features="dinov2", regions=regions, classes=classes)
        for options in settings:
            with tempfile.TemporaryDirectory() as out:
                ranked = model.predict(root / "val2017", out, **options)
                result = score_folders(root / "class_maps/val", out, classes).result()
            print(
                f"{' '.join([method, *options])}: {len(model.vocabulary)} words; "
                f"annotation {score_annotations(judged, ranked, model.vocabulary).score:.3f}, "
                f"range share {result.range.share:.3f}, frequency {result.frequency.score:.3f}, "
                f"mIoU {result.miou.score:.3f}, pixel accuracy {result.miou.pixel_accuracy:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
