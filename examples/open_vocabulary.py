"""An open-vocabulary model from Hugging Face on your photos, ending in a table and a report.

    pip install ".[deep]" sentencepiece protobuf
    python examples/open_vocabulary.py PHOTOS TRUTH --classes msrc --words coco-panoptic133 --out scores

Each photo is cut into superpixels, and SigLIP names a crop around each: once with the benchmark's own class
names, and once with other words. That is the simplest such system, and far from the best.
"""

from pathlib import Path

import click
import numpy as np
import torch
from PIL import Image
from skimage.measure import regionprops
from skimage.segmentation import slic
from transformers import AutoModel, AutoProcessor

import locsem
from locsem.web import write_report


def unit_vectors(output):
    return torch.nn.functional.normalize(getattr(output, "pooler_output", output), dim=-1)


def describe_words(model, processor, table):
    prompts = [f"a photo of {entry.title}." for entry in table.entries.values()]
    tokens = processor(text=prompts, padding="max_length", truncation=True, return_tensors="pt")
    return unit_vectors(model.get_text_features(**tokens))


def describe_regions(model, processor, path, count):
    """A map of regions numbered from 0, and a vector for each."""
    photo = Image.open(path).convert("RGB")
    regions = slic(np.asarray(photo), count, compactness=20, start_label=1)
    boxes = (region.bbox for region in regionprops(regions))
    crops = [photo.crop((left, top, right, bottom)) for top, left, bottom, right in boxes]
    pixels = processor(images=crops, return_tensors="pt", input_data_format="channels_last")
    return regions - 1, unit_vectors(model.get_image_features(**pixels))


@click.command(help=__doc__.splitlines()[0])
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("truth", type=click.Path(exists=True))
@click.option("--classes", required=True, help="The truth's classes: a preset or a file.")
@click.option(
    "--words", default="coco-panoptic133", show_default=True, help="Other words: a preset or a file."
)
@click.option("--model", "name", default="google/siglip-base-patch16-224", show_default=True)
@click.option("--regions", default=16, show_default=True, help="About how many in each photo.")
@click.option("--limit", default=8, show_default=True, help="How many photos, spread over the folder.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@torch.no_grad()
def main(photos, truth, classes, words, name, regions, limit, out):
    tables = {"class names": locsem.Classes.load(classes), "other words": locsem.Classes.load(words)}
    paths = sorted(p for p in photos.iterdir() if p.suffix.lower() in (".jpg", ".jpeg", ".png", ".bmp"))
    paths = paths[:: max(len(paths) // limit, 1)][:limit]
    model, processor = AutoModel.from_pretrained(name).eval(), AutoProcessor.from_pretrained(name)
    described = {path.stem: describe_regions(model, processor, path, regions) for path in paths}

    results = {}
    for title, table in tables.items():
        ids, texts = np.array(list(table.entries)), describe_words(model, processor, table)
        # As files, the maps can be drawn in the report.
        folder = out / title.replace(" ", "-")
        folder.mkdir(parents=True, exist_ok=True)
        for stem, (region_map, vectors) in described.items():
            named = ids[(vectors @ texts.T).argmax(dim=1).numpy()]
            Image.fromarray(named[region_map].astype(np.uint16)).save(folder / f"{stem}.png")
        results[title] = locsem.score(
            truth, folder, classes, table, images=list(described), name=title, save=f"{folder}.run"
        )

    print(locsem.table(results))
    (out / "table.tex").write_text(locsem.table(results, "latex"), "utf-8")
    write_report(locsem.compare(*results.values()), out / "report.html", photos=photos, names=list(results))
    print(f"Wrote {out / 'table.tex'} and {out / 'report.html'}")


if __name__ == "__main__":
    main()
