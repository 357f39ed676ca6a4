"""The fast setting beside the default, from photos to label maps with nothing cached."""

import shutil
from itertools import count

from support import require


def test_fast_is_four_times_as_fast(race, report, data, tmp_path):
    require("torch").set_num_threads(1)
    require("transformers")
    from locsem.labelers import train
    from locsem.vision._networks import quick_type

    photos, numbers = tmp_path / "photos", count()
    photos.mkdir()
    for path in sorted((data / "msrc/photos/val").iterdir())[::8]:
        shutil.copy(path, photos)
    model = train(photos, data / "msrc/keywords_val.tsv", min_count=1, cache=tmp_path / "cache", jobs=1)

    def predict(fast):
        folder = tmp_path / str(next(numbers))
        model.predict(photos, folder / "out", fast=fast, cache=folder / "cache", jobs=1)

    predict(True)
    ratios = race(lambda: predict(True), {"default": lambda: predict(False)}, rounds=7)
    report(f"{len(list(photos.iterdir()))} photos; fast computes in {quick_type()}")
    assert ratios["default"] >= 4
