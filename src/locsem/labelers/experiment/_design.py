"""The TOML file that describes an experiment."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from locsem._arguments import check_count, require
from locsem._errors import InputError
from locsem._files import StrPath, read_text
from locsem.formats.links import with_links_read
from locsem.labelers._train import choose_recipe
from locsem.labelers.methods import CLASSIFIERS, VARIANTS, blank_labeler, check_variant, make_labeler
from locsem.lexicon import find_preset
from locsem.records import PAPER, Settings
from locsem.vision import Recipe

_SPLITS = ("train", "val", "test")
_MOST_SEEDS = 1000
# tomllib's time and memory grow with the square of a dotted key's parts.
_DEEP_KEY = re.compile(r"""(?:\.\s*[\w'"-]+\s*){100}""")
_TOO_DEEP = "has lists or tables nested too deeply; an experiment needs only a few levels"
_TOP = {
    "title": str,
    "classes": str,
    "ignore": list,
    "seeds": list | int,
    "min_count": int,
    "words_per_image": int,
    "commonest": int,
    "scoring": dict,
    "runs": list,
} | dict.fromkeys(_SPLITS, dict)
_SPLIT = dict.fromkeys(("photos", "keywords", "truth", "maps"), str)
_RUN = {"methods": list, "variants": list, "options": dict, "fast": bool} | dict.fromkeys(
    ("features", "regions", "backbone"), str
)
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    list: "a list in [ ]",
    dict: "a table",
    bool: "true or false",
}


class Split(NamedTuple):
    photos: Path
    keywords: Path
    truth: Path | None = None
    maps: Path | None = None


class Run(NamedTuple):
    method: str
    options: dict[str, Any]
    variants: tuple[str | None, ...]


class Design(NamedTuple):
    title: str
    train: Split
    scored: Split
    classes: str | Path | None
    ignore: list[int]
    seeds: list[int]
    min_count: int
    annotation: dict[str, int]  # the options of the annotation measures
    settings: Settings
    runs: dict[Recipe, list[Run]]  # each list starts with the prior


def read_design(path: StrPath, data: StrPath | None, split: str) -> Design:
    """Paths in the file start from `data`, or else from the file's folder."""
    text, root = read_text(path), Path(data or Path(path).parent).absolute()
    try:
        return _design(_parsed(text), root, split, Path(path).stem)
    except RecursionError:
        raise InputError(f"{path}: {_TOO_DEEP}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parsed(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"is not valid TOML: {error}") from None


def _design(top: dict[str, Any], root: Path, split: str, stem: str) -> Design:
    if split not in _SPLITS:
        raise InputError(f"the split is {split!r}; choose one of {', '.join(_SPLITS)}")
    _check("the file", top, _TOP, ("train", split, "runs"))
    train = _split("train", top["train"], root, ("photos", "keywords"))
    scored = _split(split, top[split], root, ("photos", "keywords", "truth"))
    scoring = dict(top.get("scoring", {}))
    paper = scoring.pop("paper", False)
    require("paper", paper, isinstance(paper, bool), "true or false")
    scoring |= {
        name: root / scoring[name] for name in ("taxonomy", "aliases") if isinstance(scoring.get(name), str)
    }
    classes = top.get("classes")
    return Design(
        top.get("title", stem),
        train,
        scored,
        classes if classes is None or find_preset(classes) else root / classes,
        top.get("ignore", []),
        _seeds(top.get("seeds", 3)),
        top.get("min_count", 2),
        {name: check_count(name, top[name]) for name in ("words_per_image", "commonest") if name in top},
        Settings().changed((dict(PAPER) if paper else {}) | with_links_read(scoring)),
        _runs(top["runs"], root, bool(train.maps and scored.maps)),
    )


def _check(where: str, table: Any, kinds: dict[str, Any], needed: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{where} is {table!r:.60}; write it as a table")
    for key, value in table.items():
        if key not in kinds:
            raise InputError(f"{where} has the key {key!r}; its keys are {', '.join(kinds)}")
        is_valid = isinstance(value, kinds[key]) and isinstance(value, bool) == (kinds[key] is bool)
        require(f"{key} in {where}", value, is_valid, _KINDS.get(kinds[key], "a number or a list"))
    for key in needed:
        if not table.get(key):
            raise InputError(f"{where} lacks {key!r}; add it")


def _split(name: str, table: dict[str, str], root: Path, needed: tuple[str, ...]) -> Split:
    _check(f"[{name}]", table, _SPLIT, needed)
    for key, value in table.items():
        if not os.path.exists(root / value):
            raise InputError(
                f"{key} in [{name}] is {root / value}, which does not exist; mend it, or give `data`"
            )
    return Split(**{key: root / value for key, value in table.items()})


def _seeds(given: int | list[Any]) -> list[int]:
    count = given if isinstance(given, int) else len(given)
    require("seeds", given, 1 <= count <= _MOST_SEEDS, f"from 1 to {_MOST_SEEDS} seeds, or their number")
    listed = range(count) if isinstance(given, int) else given
    return list(dict.fromkeys(check_count("a seed", seed, 0) for seed in listed))


def _lower(value: Any) -> Any:
    return list(map(_lower, value)) if isinstance(value, list) else str(value).lower()


def _runs(tables: list[Any], root: Path, has_maps: bool) -> dict[Recipe, list[Run]]:
    runs: dict[Recipe, list[Run]] = {}
    for table in tables:
        _check("[[runs]]", table, _RUN, ("methods",))
        table |= {key: _lower(table[key]) for key in table.keys() - {"backbone", "options", "fast"}}
        regions, backbone, options = table.get("regions"), table.get("backbone"), table.get("options", {})
        if backbone and os.path.isdir(root / backbone):
            backbone = str(root / backbone)
        if "variant" in options:
            raise InputError('options has a variant; write it like variants = ["soft"] in [[runs]]')
        variants = tuple(map(check_variant, table.get("variants") or VARIANTS))
        for method in table["methods"]:
            blank_labeler(method)
            own_maps = has_maps and regions in (None, "maps") and method != "pixels"
            recipe = choose_recipe(
                method, table.get("features"), regions, own_maps, backbone, table.get("fast", False)
            )
            make_labeler(method, recipe, options)
            run = Run(method, options, variants if method in CLASSIFIERS else (None,))
            if run not in runs.setdefault(recipe, [Run("prior", {}, (None,))]):
                runs[recipe].append(run)
    return runs
