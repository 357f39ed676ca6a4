"""The fields of COCO's JSON files, checked."""

import json
import re
import sys
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath, read_text
from locsem.formats.annotations._segments import Segment

Record = dict[str, Any]
ImageId = int | str


def read_document(path: StrPath) -> Record:
    """A list of results is given as the 'annotations' of a document with nothing else."""
    text = read_text(path)
    if not text or text.isspace():
        raise InputError(f"{path}: is empty; save or download it again")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not whole, valid JSON ({error}); save or download it again") from error
    if isinstance(document, list):
        return {"annotations": document}
    if not isinstance(document, dict) or not {"annotations", "images"} & document.keys():
        raise InputError(f"{path}: has no 'annotations'; give a COCO or LVIS annotation or results file")
    return document


def records(place: StrPath, owner: Record, key: str) -> list[Record] | None:
    found = owner.get(key)
    if found is None or (isinstance(found, list) and all(isinstance(record, dict) for record in found)):
        return found
    raise InputError(
        f"{place}: {key!r} is not a list of objects; give a COCO or LVIS annotation or results file"
    )


def _field(place: str, record: Record, key: str) -> Any:
    if record.get(key) is None:
        raise InputError(f"{place}: {record!r:.80} has no {key!r}, which COCO's format needs")
    return record[key]


def _integer(value: Any) -> int | None:
    """Writers that go through tensors or spreadsheets give 3.0 or "3"."""
    if type(value) is int:
        return value
    is_whole = isinstance(value, float) and value.is_integer()
    return (
        int(value) if is_whole or (isinstance(value, str) and re.fullmatch("-?[0-9]{1,30}", value)) else None
    )


def id_field(place: str, record: Record, key: str) -> int:
    number = _integer(_field(place, record, key))
    if number is None or abs(number) >= 2**63:
        raise InputError(f"{place}: the {key!r} is {record[key]!r:.60}; give a whole number")
    return number


def image_id_field(place: str, record: Record, key: str) -> ImageId:
    value = _field(place, record, key)
    number = _integer(value)
    if number is None and not isinstance(value, str):
        raise InputError(f"{place}: the {key!r} is {value!r:.60}; give a whole number or a name")
    return str(value) if number is None else number


def size_of(place: str, height: Any, width: Any) -> tuple[int, int]:
    rows, columns = _integer(height), _integer(width)
    if rows is None or columns is None or min(rows, columns) < 1:
        raise InputError(f"{place}: has the size {height!r:.30} x {width!r:.30}; give whole numbers above 0")
    return rows, columns


def segment_fields(place: str, record: Record, *, is_truth: bool) -> Segment:
    category = id_field(place, record, "category_id")
    if is_truth:
        is_crowd = record.get("iscrowd") or 0
        if is_crowd not in (0, 1, "0", "1"):
            raise InputError(f"{place}: 'iscrowd' is {is_crowd!r:.60}; give 0 or 1")
        return Segment(category, is_crowd=bool(int(is_crowd)))
    score = record.get("score")
    if score is not None and not (type(score) in (int, float) and abs(score) <= sys.float_info.max):
        raise InputError(f"{place}: a 'score' is {score!r:.60}; give a finite number")
    return Segment(category, confidence=None if score is None else float(score))
