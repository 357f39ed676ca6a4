"""The fields of COCO's JSON files, checked."""

import hashlib
import re
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath

Fields = dict[str, Any]
ImageId = int | str

WRONG_KIND = "give a COCO or LVIS annotation or results file"


def stamp_of(*content: object) -> str:
    return hashlib.blake2b(ascii(content).encode(), digest_size=10).hexdigest()


def objects_field(place: StrPath, owner: Fields, key: str) -> list[Fields]:
    found = owner.get(key)
    if found is None or (isinstance(found, list) and all(type(fields) is dict for fields in found)):
        return found or []
    raise InputError(f"{place}: {key!r} is not a list of objects; {WRONG_KIND}")


def integer(value: Any) -> int | None:
    """Writers that go through tensors or spreadsheets give 3.0 or "3"."""
    if isinstance(value, str):
        return int(match[1]) if (match := re.fullmatch(r"(-?[0-9]{1,30})(\.0+)?", value)) else None
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def id_field(place: StrPath, fields: Fields, key: str) -> int:
    number = integer(_field(place, fields, key))
    if number is None or abs(number) >= 2**63:
        raise InputError(f"{place}: the {key!r} is {fields[key]!r:.60}; give a whole number")
    return number


def ids_field(place: StrPath, fields: Fields, key: str) -> list[int]:
    found = fields.get(key) or []
    if not isinstance(found, list):
        raise InputError(f"{place}: {key!r} is {found!r:.60}; give a list of category ids")
    return [n if type(n) is int and not n >> 62 else id_field(place, {key: n}, key) for n in found]


def image_id_field(place: StrPath, fields: Fields, key: str) -> ImageId:
    value = _field(place, fields, key)
    if type(value) is int:
        return value
    # Frames may be called "1.0" and "1.00".
    number = None if isinstance(value, str) and "." in value else integer(value)
    if number is None and not isinstance(value, str):
        raise InputError(f"{place}: the {key!r} is {value!r:.60}; give a whole number or a name")
    return str(value) if number is None else number


def file_name_field(place: StrPath, fields: Fields, key: str = "file_name") -> str | None:
    name = fields.get(key) or None
    if name is not None and not (isinstance(name, str) and name.isprintable()):
        raise InputError(f"{place}: a file name is {name!r:.60}; give printable text")
    return name and name.replace("\\", "/")


def size_of(place: StrPath, height: Any, width: Any) -> tuple[int, int]:
    rows, columns = (height, width) if type(height) is type(width) is int else map(integer, (height, width))
    if rows is None or columns is None or min(rows, columns) < 1:
        raise InputError(f"{place}: has the size {height!r:.30} x {width!r:.30}; give whole numbers above 0")
    return rows, columns


def _field(place: StrPath, fields: Fields, key: str) -> Any:
    if fields.get(key) is None:
        raise InputError(f"{place}: an entry has no {key!r}, which COCO's format needs: {fields!r:.80}")
    return fields[key]
