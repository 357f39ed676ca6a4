"""What an annotation file's classes are: its categories, or the text beside each entry."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.annotations._fields import Fields, id_field, integer
from locsem.formats.annotations._scan import Entries
from locsem.lexicon import spelling_of

Kind = Literal["instances", "stuff", "lvis", "panoptic"]

FIRST_STUFF, OTHER = 92, 183  # COCO-Stuff's "banner", and its "other", which covers the things
_TEXT_KEYS = ("category_id", "label", "category_name", "phrase", "text", "caption")


def category_names(path: StrPath, categories: list[Fields]) -> dict[int, str]:
    return {id_field(f"{path}, categories", entry, "id"): str(entry.get("name")) for entry in categories}


def are_only_numbers(names: Mapping[int, str]) -> bool:
    """torchmetrics lists such categories, and not even those that it uses."""
    return bool(names) and all(name in (str(key), "None") for key, name in names.items())


def without_unused_parent(categories: list[Fields], used: set[int]) -> list[Fields]:
    """Roboflow lists the project itself as the category 0."""
    parents = [entry for entry in categories if integer(entry["id"]) == 0 and 0 not in used]
    others = [entry for entry in categories if entry not in parents]
    is_parent = (
        parents and others and all(e.get("supercategory", 0) == parents[0].get("name") for e in others)
    )
    return others if is_parent else categories


def label_ids(path: StrPath, labels: list[Fields]) -> list[int]:
    keys = ("label" if "label" in label and "category_id" not in label else "category_id" for label in labels)
    return [id_field(path, label, key) for label, key in zip(labels, keys, strict=True)]


def label_texts(
    path: StrPath, entries: Entries, names: Mapping[int, str], *, is_truth: bool, notes: list[str]
) -> list[str] | None:
    """The text for each of the entries' labels, or None where their ids say as much."""
    labels = entries.labels
    ids = [integer(label.get("category_id", label.get("label"))) for label in labels]
    keys = [next((key for key in _TEXT_KEYS if _is_text(label, key)), None) for label in labels]
    if not any(keys) or (is_truth and None not in ids and names):
        return None
    texts: list[str] = []
    contradiction = None
    for label, number, key in zip(labels, ids, keys, strict=True):
        name = None if number is None else names.get(number)
        if key is None and name is None:
            raise InputError(f"{path}: only some entries have text, and not {label!r:.80}; give it to all")
        texts.append(label[key].strip() if key else str(name))
        if key and number is not None and (name is None or spelling_of(name) != spelling_of(label[key])):
            contradiction = contradiction or (key, f"{label[key]!r:.60} beside the category {name or number}")
    if contradiction is None:
        return texts if None in ids else None
    key, example = contradiction
    if _tells_less(entries, texts):
        raise InputError(
            f"{path}: has the {key!r} {example}, and one {key!r} for all categories of an image; "
            "keep only the one of the two that names each object"
        )
    notes.append(f"{path}: classes go by {key!r}, not by 'category_id', as with {example}")
    return texts


def _is_text(label: Fields, key: str) -> bool:
    value = label.get(key)
    return isinstance(value, str) and (key not in _TEXT_KEYS[:2] or integer(value) is None)


def _tells_less(entries: Entries, texts: list[str]) -> bool:
    """Whether the text is each image's prompt or caption."""
    images, labels = entries.rows["image"].astype(np.int64) << 32, entries.rows["label"]
    numbers = {text: number for number, text in enumerate(texts)}
    by_text = np.array([numbers[text] for text in texts])[labels]
    return len(np.unique(images)) == len(np.unique(images | by_text)) < len(np.unique(images | labels))


def kind_of(categories: list[Fields], names: Mapping[int, str], info: object) -> Kind:
    if "synset" in categories[0]:
        return "lvis"
    if flags := [bool(category["isthing"]) for category in categories if "isthing" in category]:
        return "instances" if all(flags) else "panoptic" if any(flags) else "stuff"
    title = str(info.get("description")).lower() if isinstance(info, dict) else ""
    if names.get(FIRST_STUFF) == "banner" or title.endswith(" stuff dataset"):
        return "panoptic" if any(0 < number < FIRST_STUFF for number in names) else "stuff"
    return "panoptic" if title.endswith(" panoptic dataset") else "instances"


def background_id(names: Mapping[int, str], used: set[int]) -> int:
    named = (number for number, name in names.items() if name.strip("_ ").lower() == "background")
    return next(named, -1 if 0 in names or 0 in used else 0)
