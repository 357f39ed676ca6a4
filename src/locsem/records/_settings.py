"""The options of scoring, checked."""

from collections.abc import Mapping
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from locsem._arguments import check_choice, check_count, check_number, require
from locsem._errors import InputError
from locsem.lexicon import Aliases, Relations, as_items, as_pairs, spelling_of
from locsem.records._arrays import Floats, same_array

PAPER: Mapping[str, Any] = MappingProxyType(
    {
        "relations": "all",
        "regions": "ids",
        "min_area": 0.01,
        "max_regions": 16,
        "abstain": "excused",
        "specific": "wrong",
        "reading": "literal",
    }
)

CHOICES = {
    "relations": ("is-a", "all"),
    "regions": ("labels", "ids", "components"),
    "abstain": ("wrong", "excused"),
    "specific": ("credited", "wrong"),
    "reading": ("natural", "literal"),
    "weigh": ("images", "regions"),
    "combine": ("heaviest", "expected"),
    "miou_over": ("either", "truth"),
    "crowds": ("crowds", "objects"),
}

Reference = str | int  # a class or a word, by name or by id


class Settings(NamedTuple):
    relations: Relations = "is-a"
    regions: str = "labels"
    min_area: float = 0.0
    max_regions: int | None = None
    abstain: str = "wrong"
    specific: str = "credited"
    reading: str = "natural"
    taxonomy: tuple[tuple[str, str], ...] = ()  # the spellings of children and their parents
    aliases: Aliases | None = None
    weigh: str = "images"
    combine: str = "heaviest"
    strict: bool = False
    trust_ids: bool = False
    boundary: bool = False
    miou_over: str = "either"
    class_map: tuple[tuple[Reference, Reference | None], ...] = ()
    exclude: tuple[Reference, ...] = ()
    unseen: tuple[Reference, ...] = ()
    groups: tuple[str, ...] = ()
    similarity: Floats | None = None
    measures: tuple[str, ...] = ()  # none for all
    iou_type: str | None = None
    min_score: float = 0.5
    crowds: str = "crowds"
    max_detections: int | None = None
    fixed_ap: bool = False
    name: str | None = None  # of the run; it changes no score

    def wants(self, measure: str) -> bool:
        return not self.measures or measure in self.measures

    @property
    def needs_map(self) -> bool:
        return self.measures != ("ap",)

    def changed(self, options: Mapping[str, Any]) -> "Settings":
        return self._replace(**{name: _checked(name, value) for name, value in options.items()})

    def difference(self, other: "Settings") -> str | None:
        for name, mine, theirs in zip(self._fields, self, other, strict=True):
            if name == "similarity":
                if not same_array(self.similarity, other.similarity):
                    return "they have different similarity matrices"
            elif name == "aliases" and (self.aliases or other.aliases):
                if not (self.aliases and other.aliases):
                    return "only one has aliases"
                if found := self.aliases.difference(other.aliases):
                    return found
            elif name == "taxonomy" and (links := set(self.taxonomy) ^ set(other.taxonomy)):
                return "only one taxonomy has {!r} under {!r}".format(*min(links))
            elif mine != theirs and name != "name":
                return f"{name} is {mine!r:.200} against {theirs!r:.200}"
        return None

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {
            "class_map": [list(pair) for pair in self.class_map],
            "taxonomy": [list(pair) for pair in self.taxonomy],
            "aliases": self.aliases.pairs() if self.aliases else [],
            "groups": list(self.groups),
            "exclude": list(self.exclude),
            "unseen": list(self.unseen),
            "measures": list(self.measures),
            "similarity": "path" if self.similarity is None else "given",
        }


def _checked(name: str, value: Any) -> Any:
    if name in CHOICES:
        return check_choice(name, value, CHOICES[name])
    if isinstance(Settings._field_defaults.get(name), bool):
        return bool(require(name, value, isinstance(value, bool | np.bool_), "True or False"))
    if name == "name":
        is_text = value is None or (isinstance(value, str) and value.strip() and len(value) <= 1000)
        return require(name, value, is_text, "a short text, such as the model's name")
    if name == "min_area":
        is_valid = isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1
        return float(require(name, value, is_valid, "a share of the image from 0 to 1, such as 0.01"))
    if name in ("max_regions", "max_detections"):
        return None if value is None else check_count(name, value)
    if name == "min_score":
        return check_number(name, value, -1e100)
    if name == "iou_type":
        return None if value is None else check_choice(name, value, ("segm", "bbox"))
    if name == "measures":
        return _measures(value)
    if name == "class_map":
        # `to_dict` writes pairs, since JSON has no numbers as keys.
        if isinstance(value, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in value):
            value = {_reference(word): target for word, target in value}
        require(name, value, value is None or isinstance(value, Mapping), "a mapping from words to classes")
        pairs = (value or {}).items()
        return tuple(sorted(((_reference(a), b if b is None else _reference(b)) for a, b in pairs), key=repr))
    if name in ("unseen", "exclude"):
        return tuple(sorted(set(map(_reference, as_items(value))), key=repr))
    if name == "taxonomy":
        links = as_pairs(value, name, "a mapping from children to their parents, or a file")
        return tuple(sorted({(spelling_of(child), spelling_of(parent)) for child, parent in links}))
    if name == "aliases":
        return Aliases.checked(value)
    if name == "groups":
        is_valid = not isinstance(value, Mapping) and all(isinstance(item, str) for item in as_items(value))
        require(name, value, is_valid, 'a list of concepts, such as ["animal", "vehicle"]')
        return tuple(sorted({part.strip() for item in as_items(value) for part in item.split(",")} - {""}))
    if name == "similarity":
        return None if value is None or (isinstance(value, str) and value == "path") else _similarity(value)
    raise InputError(f"there is no option {name!r}; the options are {', '.join(Settings._fields)}")


def _measures(value: Any) -> tuple[str, ...]:
    items = list(as_items(value))
    require("measures", value, all(isinstance(item, str) for item in items), "names, such as ap and miou")
    names = {name.strip().lower().replace("-", "_") for item in items for name in item.split(",")} - {""}
    return () if "all" in names else tuple(sorted(names))


def _reference(value: Any) -> Reference:
    is_valid = isinstance(value, str | Integral) and not isinstance(value, bool)
    require("a class or word", value, is_valid, "its name or its id")
    return str(value) if isinstance(value, str) else int(value)


def _similarity(value: Any) -> Floats:
    wanted = "a square matrix of numbers from 0 to 1, with a row and a column for each class"
    try:
        matrix = np.array(value, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"similarity is not a matrix of numbers; give {wanted}") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"similarity has the shape {matrix.shape}; give {wanted}")
    if len(wrong := matrix[~((matrix >= 0) & (matrix <= 1))]):
        raise InputError(f"similarity holds {wrong[0]}; give {wanted}")
    return matrix
