"""Writes a fuzzer's first inputs: `seeds.py png|tiff|seg|coco FOLDER`."""

import io
import sys
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from png_files import LAYOUTS, assemble, blobs, encode, filtered_rows, header, header_of, in_layout


def png_seeds():
    random = np.random.default_rng(0)
    for layout, width, first in product(LAYOUTS, (1, 17, 130), range(5)):
        pixels = in_layout(blobs(random, 6, width, noise=0.02), layout)
        filters = np.roll(range(5), -first)
        yield encode(pixels, filters, palette=layout == "palette", piece=50)
        yield assemble(header_of(pixels), filtered_rows(pixels, filters))
    yield assemble(header(5, 5, depth=4, colour_type=3, interlace=1), bytes(30))


def tiff_seeds():
    ids = blobs(np.random.default_rng(0), 9, 40, noise=0.02)
    compressions = (None, "tiff_lzw", "tiff_adobe_deflate", "packbits")
    for dtype, compression, predictor in product(("u1", "<u2", ">u2"), compressions, (1, 2)):
        image, file = Image.fromarray(ids.astype(dtype)), io.BytesIO()
        image.save(file, "TIFF", compression=compression, tiffinfo={278: 4, 317: predictor})
        yield file.getvalue()


def seg_seeds():
    yield b"width 1\nheight 1\nsegments 1\ndata\n0 0 0 0\n"
    yield b"format ascii cr\nuser 7 # note\nwidth 4\nheight 2\nsegments 3\ndata\n0 0 0 3\n2 1 2 3\n1 1 0 1\n"


def coco_seeds():
    yield b"123.45, 6, 7"
    for mask in (
        b'{"size": [16, 24], "counts": "R2880000000000000n5"}',
        b'{"counts": "\\\\1\\u003cX:", "size": [16, 24]}',
        b'{"size": [16, 24], "counts": "888%s"}' % (b"0" * 45),
        b'{"size": ["16", 24.0], "counts": [34, 8, 0, 2, 340]}',
        b"[[2, 2, 10.5, 2, 10, 1e1, -2, 30], [0, 0, 5, 5, 0.12345678901234567, 9]]",
    ):
        yield mask
        yield (
            b'{"image_id": 1, "category_id": "2", "bbox": [1, 2, 3, 4], "score": 0.8999999761581421},'
            b'{"file_name": "a", "label": "b", "caption": [NaN, null], "area": 5, "iscrowd": true, '
            b'"confidence": 1, "segments_info": [{}], "segmentation": %s}]' % mask
        )


if __name__ == "__main__":
    target, folder = sys.argv[1:]
    seeds = {"png": png_seeds, "tiff": tiff_seeds, "seg": seg_seeds, "coco": coco_seeds}
    for number, seed in enumerate(seeds[target]()):
        Path(folder, f"seed-{number}").write_bytes(seed)
