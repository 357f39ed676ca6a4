"""A small data set whose report can be worked out by hand."""

import base64
import json
import re
from pathlib import Path

import numpy as np
from PIL import Image

from locsem import Classes
from locsem.jobs import score_folders
from locsem.web import write_report

ZOO = Path(__file__).parents[2] / "examples/zoo"
MARKUP, QUOTED = "</script><b>", 'it\'s "quoted" <i>&amp; $title'

TRUTH = Classes(
    {0: "sky.n.01", 1: "grass.n.01", 2: "tiger.n.02", 3: MARKUP, 4: "bank"},
    names={0: "sky", 1: "grass", 2: "tiger", 3: MARKUP, 4: "Bank"},
)
WORDS = ["sky", "grass", "cat", "lion", "tiger", "clouds", MARKUP]

# The truth and the prediction in an image's four quarters. 255 is ignored, or abstains.
QUARTERS = {
    "perfect": ([0, 0, 1, 2], [0, 0, 1, 4]),
    "vague": ([0, 0, 1, 2], [0, 255, 1, 2]),
    QUOTED: ([0, 255, 3, 2], [5, 5, 6, 3]),
    "wrong": ([0, 0, 4, 2], [5, 5, 1, 3]),
}


def quarters(ids):
    return np.kron(np.reshape(ids, (2, 2)), np.ones((20, 30))).astype(np.uint8)


def make_scene(folder):
    """Folders of truth, predictions, better predictions and photos."""
    for name, (truth, prediction) in QUARTERS.items():
        better = [{0: 0, 1: 1, 2: 4, 3: 6}.get(key, 1) for key in truth]
        photo = np.dstack([quarters([200, 180, 40, 90])] * 3)
        for side, pixels in {
            "truth": quarters(truth),
            "model": quarters(prediction),
            "better": quarters(better if name != "perfect" else [0, 0, 1, 3]),
            "photos": photo,
        }.items():
            (folder / side).mkdir(exist_ok=True)
            Image.fromarray(pixels).save(folder / side / f"{name}.{'jpg' if side == 'photos' else 'png'}")
    return folder


def scored(scene, side="model", **options):
    return score_folders(scene / "truth", scene / side, TRUTH, WORDS, **options)


def content_of(path):
    return json.loads(re.search(r'id="content">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def reported(result, folder, **options):
    write_report(result, folder / "report.html", **options)
    return content_of(folder / "report.html")


def guesses_of(content):
    fields, texts, rows, _ = content["systems"][0]["guesses"].values()
    for share, *positions in rows:
        found = [texts[position] for position in positions]
        guess = dict(zip(fields, found, strict=False))
        yield guess | {"share": share, "lines": [guess["start"] + end for end in found[len(fields) + 1 :: 2]]}


def picture_of(content, name):
    return content["gallery"]["pictures"][str(content["images"]["names"].index(name))]


def painted(layer):
    """What each pixel of an overlay is."""
    numbers = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", base64.b64decode(layer["runs"]))
    runs = [sum((byte & 127) << 7 * place for place, byte in enumerate(number)) for number in numbers]
    regions = np.repeat(runs[::2], runs[1::2]).reshape(layer["height"], layer["width"])
    titles = [region[0] if isinstance(region, list) else region for region in layer["regions"]]
    return np.array(titles, object)[regions]
