"""The streaming reader against Python's own JSON parser."""

import json
import math

import numpy as np
import pytest
from pycocotools import mask as codec

from locsem import InputError
from locsem._ext import coco
from locsem.formats.annotations import _scan
from locsem.records._run_lengths import run_lengths_of

pytestmark = pytest.mark.kernel

SHAPE = (40, 50)
TEXTS = ['a "cat"},{', "back\\", "chat noir \u00e9\U0001f408", '}, {"image_id": 1}]']


def random_entry(random):
    mask = np.zeros(SHAPE, np.uint8, order="F")
    for top, left, side in random.integers(0, 40, (3, 3)):
        mask[top : top + side, left : left + side] = 1
    runs = codec.encode(mask)
    forms = [
        {"size": SHAPE, "counts": runs["counts"].decode()},
        {"counts": run_lengths_of([runs]).counts.tolist(), "more": [{}], "size": SHAPE},
        random.uniform(0, 50, (2, 8)).round(random.integers(20)).tolist(),
        [],
    ]
    fields = {
        "image_id": [1, 2, "three"][random.integers(3)],
        "category_id": int(random.integers(2000)),
        "caption": TEXTS[random.integers(len(TEXTS))],
        "score": random.random() ** 9,
        "area": int(random.integers(999)),
        "bbox": random.uniform(-9, 99, 4).astype(np.float32).tolist(),
        "iscrowd": [0, 1, True, False][random.integers(4)],
        "segmentation": forms[random.integers(4)],
        "attributes": [{"score": "high"}, {"bbox": None, "more": [math.nan, -math.inf]}],
    }
    return {key: fields[key] for key in random.permutation(list(fields))[random.integers(3) :]}


def scanned(tmp_path, text, jobs=1):
    (tmp_path / "a.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return _scan.read_document(tmp_path / "a.json", jobs)


def assert_holds(document, entries):
    rows, images, labels = document.entries
    for name, key, lacking in (("score", "score", math.nan), ("area", "area", math.nan)):
        np.testing.assert_array_equal(rows[name], [entry.get(key, lacking) for entry in entries])
    np.testing.assert_array_equal(rows["box"], [entry.get("bbox", [math.nan] * 4) for entry in entries])
    assert rows["is_crowd"].tolist() == [bool(entry.get("iscrowd")) for entry in entries]
    assert [{**images[row["image"]], **labels[row["label"]]} for row in rows] == [
        {key: entry[key] for key in ("image_id", "category_id", "caption") if key in entry}
        for entry in entries
    ]
    expected = run_lengths_of([entry.get("segmentation", []) for entry in entries], SHAPE)
    sources = document.file.handle, coco.gather(document.file.handle, rows.tobytes())
    found = [coco.Decoding(source, rows.tobytes(), *SHAPE) for source in 2 * sources]
    coco.decode_together(tuple(found[:2]))
    for masks in found:
        assert (masks.outcome(), bytes(masks)) == (expected.starts.tobytes(), expected.counts.tobytes())


WRITERS = {
    "plain": json.dumps,
    "tight": lambda value: json.dumps(value, separators=(",", ":"), ensure_ascii=False),
    "windows": lambda value: "\ufeff" + json.dumps(value, indent="\t").replace("\n", "\r\n") + "\r\n",
    "escaped": lambda value: json.dumps(value).replace("<", "\\u003C").replace("score", "\\u0073core"),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize(("piece", "jobs"), [(1 << 19, 1), (7, 1), (700, 200)])
def test_a_file_is_read_as_python_reads_it(tmp_path, monkeypatch, write, piece, jobs):
    monkeypatch.setattr(_scan, "PIECE", piece)
    monkeypatch.setattr(_scan, "LEAST_PART", 100)
    random = np.random.default_rng(0)
    entries = [random_entry(random) for _ in range(700)]
    assert_holds(scanned(tmp_path, write(entries), jobs), entries)
    sections = {"images": [{"id": number} for number in range(2000)], "categories": [{"name": TEXTS[0]}]}
    document = scanned(tmp_path, write({"year": 2014, "annotations": entries, **sections}), jobs)
    assert_holds(document, entries)
    assert document.sections == sections


def test_numbers_are_rounded_as_python_rounds_them(tmp_path):
    random = np.random.default_rng(1)
    texts = ["-0.0", "1E+2", "5e-324", "1e-999", "9007199254740993", "18446744073709551616", "0e999999999999"]
    texts += [
        "9007199254740993." + "0" * 900 + "1",
        "0." + "0" * 400 + "1e400",
        "0.000",
        "4503599627370496.5",
    ]
    for _ in range(20_000):
        digits = "".join(map(str, random.integers(0, 10, random.integers(1, 24))))
        point = random.integers(len(digits))
        texts.append(f"{int(digits[:point] or 0)}.{digits[point:]}" + random.choice(["", "", "e-5", "e7"]))
    entries = (f'{{"score": {text}, "area": " {text}"}}' for text in texts)
    rows = scanned(tmp_path, f"[{','.join(entries)}]").entries.rows
    assert rows["score"].tobytes() == rows["area"].tobytes() == np.array(list(map(float, texts))).tobytes()


def test_a_file_cut_anywhere_is_said_to_break_off(tmp_path):
    random = np.random.default_rng(3)
    text = json.dumps({"info": 12, "annotations": [random_entry(random) for _ in range(2)], "images": [None]})
    for size in range(1, len(text)):
        with pytest.raises(InputError, match=f"breaks off at line 1, byte {size + 1:,};"):
            scanned(tmp_path, text[:size])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{},\n{"score": NaN, "image_id": 7}]', r"image 7: entry 2 \(line 2, byte 16\) has the 'score' NaN"),
        ('[{"score": 1e999}]', "'score' 1e999"),
        ('[{"score": "high"}]', "'score' \"high\""),
        ('[{"bbox": [1, 2, 3]}]', r"'bbox' \[1, 2, 3\]"),
        ('[{"iscrowd": 2}]', "0 or 1"),
        ('[{"segmentation": "a.png"}]', "'segmentation' \"a.png\""),
        ('[{"segmentation": [[[1, 2]]]}]', "x1, y1"),
        ('[{"a": ' + "[" * 10**6, "nests more than 100 deep at line 1, byte 108"),
        ('{"info": ' + '{"a":' * 10**6, "nests more than 100 deep"),
        ("[" * 10**6, "nests more than 100 deep"),
        ("[1]", "not a list of objects"),
        ('{"annotations": {}}', "not a list of objects"),
        ("[{},]", "byte 5 has ']'"),
        ('[{"a": 1}\0]', "byte 10 has"),
        ("[{}]\n[{}]", "goes on after its end, at line 2"),
        ('{"image_id": 1}\n{"image_id": 2}', "one JSON list"),
        ("{}", "has no 'annotations'"),
        (" \n", "is empty"),
        ("[]".encode("utf-16"), "UTF-8"),
        (b'[{"label": "\xe9"}]', "UTF-8"),
    ],
    ids=lambda value: f"{value!r:.24}",
)
def test_a_fault_is_named_with_its_place(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        scanned(tmp_path, text)
