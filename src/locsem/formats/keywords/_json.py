"""Keywords as JSON: by photo, as records, one record a line, or the categories of a COCO file."""

import re
from typing import Any

from locsem._errors import InputError, some
from locsem.formats.delimited import heading_key, parse_json
from locsem.formats.keywords._columns import WORD_HEADINGS
from locsem.formats.keywords._names import EXTENSION, NAME_HEADINGS, Entry, PhotoNames


def entries_from_json(text: str, names: PhotoNames) -> list[Entry]:
    # Records one a line are a list without its commas. No JSON string holds a line break.
    listed, records = re.subn(r"(?<=\})[ \t]*\n\s*(?=\{)", ",\n", text)
    content = parse_json(f"[{listed}]" if records and text.lstrip().startswith("{") else text)
    if not isinstance(content, dict):
        return [_record(record, names) for record in (content if isinstance(content, list) else [content])]
    if {"images", "annotations", "categories"} <= content.keys():
        return _from_coco(content)
    if any(map(names.candidates, content)):
        # Read as pairs, a photo that is named twice loses no words.
        pairs = parse_json(text, object_pairs_hook=tuple)
        return [(name, _words(name, value) if names.candidates(name) else []) for name, value in pairs]
    if any(isinstance(value, str) and names.candidates(value) for value in content.values()):
        return [_record(content, names)]
    return [(name, []) for name in content]


def _record(record: Any, names: PhotoNames) -> Entry:
    fields = record.items() if isinstance(record, dict) else ()
    scalars = {heading_key(key): str(value) for key, value in fields if isinstance(value, str | int)}
    titled = {key: value for key, value in scalars.items() if NAME_HEADINGS.fullmatch(key)}
    if not titled:
        raise InputError(f'the entry {record!r:.60} names no photo; give it "photo" and "keywords"')
    # A caption under "name", or a running number under "id", can pass for another photo's name.
    ranks = {
        key: (bool(EXTENSION.search(v)), not v.isdecimal(), key not in ("id", "name"))
        for key, v in titled.items()
    }
    best = [titled[key] for key, rank in ranks.items() if rank == max(ranks.values())]
    name = next(filter(names.candidates, best), best[0])
    headed = [value for key, value in fields if WORD_HEADINGS.fullmatch(heading_key(key))]
    lists = [key for key, v in fields if isinstance(v, list) and any(isinstance(item, str) for item in v)]
    if lists and not headed:
        raise InputError(f'{name!r} has {some(map(repr, lists), 3)}; put its words under "keywords"')
    return name, [word for value in headed for word in _words(name, value)]


def _words(name: str, value: Any) -> list[str]:
    words = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"{name!r} has the keywords {value!r:.60}; give a list of words, each in quotes")
    return words


def _from_coco(content: dict[str, Any]) -> list[Entry]:
    try:
        # "car, auto" lists the synonyms of one category.
        words = {category["id"]: str(category["name"]).split(",")[0] for category in content["categories"]}
        found: dict[Any, Entry] = {
            image["id"]: (str(image.get("file_name") or image["coco_url"]), []) for image in content["images"]
        }
        for annotation in content["annotations"]:
            for segment in annotation.get("segments_info", [annotation]):
                found[annotation["image_id"]][1].append(words[segment["category_id"]])
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"looks like a COCO file, but an image, annotation or category is missing or broken ({error!r})"
        ) from None
    if len(found) < len(content["images"]) or len(words) < len(content["categories"]):
        raise InputError("has two images or two categories with one id; give each its own")
    return list(found.values())
