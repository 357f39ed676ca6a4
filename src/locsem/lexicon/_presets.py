"""The class lists of standard benchmarks, in the ids of their downloads and in the ids that models emit."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from locsem._files import StrPath, read_text
from locsem.lexicon._classes import Classes

FOLDER = Path(__file__).parent / "presets"


class _Class(NamedTuple):
    name: str
    concept: str
    thing: str = ""  # "yes" or "no", where the benchmark says
    colour: str = ""  # as #RRGGBB
    group: str = ""
    includes: str = ""
    published: str = ""  # the sense in the benchmark's own files, where that gave way


_Numbering = dict[int, _Class]
_BACKGROUND = _Class("background", "background")


@cache
def _columns(file: str) -> dict[str, tuple[str, ...]]:
    """By heading. A cell that a row lacks is empty."""
    rows = (line.split("\t") for line in read_text(FOLDER / file).splitlines())
    return {column[0]: column[1:] for column in zip_longest(*rows, fillvalue="")}


def named_concepts() -> Iterator[tuple[str, str]]:
    """Each benchmark's names with their concepts. ADE-847 is left out, as its rare classes would mislead."""
    for path in sorted(FOLDER.glob("*.tsv")):
        yield from zip(_columns(path.name)["name"], _columns(path.name)["concept"], strict=True)


@cache
def _stored(benchmark: str, subset: str = "") -> _Numbering:
    """A benchmark's classes under the ids of its download; `subset` picks by the column "in"."""
    columns = _columns("ade847.txt" if benchmark == "ade847" else f"{benchmark}.tsv")
    blank = ("",) * len(columns["id"])
    classes = map(_Class._make, zip(*(columns.get(field, blank) for field in _Class._fields), strict=True))
    rows = zip(columns["id"], columns.get("in", blank), classes, strict=True)
    return {int(key): value for key, subsets, value in rows if not subset or subset in subsets.split()}


def _contiguous(classes: _Numbering, start: int = 0) -> _Numbering:
    return dict(enumerate(classes.values(), start))


def _without(classes: _Numbering, *ids: int) -> _Numbering:
    return {key: value for key, value in classes.items() if key not in ids}


def _context59_voc_first() -> _Numbering:
    by_name = {value.name: value for value in _stored("context", "59").values()}
    return dict(enumerate(by_name[name] for name in read_text(FOLDER / "context59-fcn.txt").split()))


def _after_background(classes: _Numbering) -> _Numbering:
    return dict(enumerate([_BACKGROUND, *classes.values()]))


def _coco_things() -> _Numbering:
    return {0: _BACKGROUND} | {key: value for key, value in _stored("coco").items() if value.thing == "yes"}


def _coco171() -> _Numbering:
    return _without(_stored("coco", "stuff"), _COCO_OTHER)


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    _numbering: Callable[[], _Numbering]
    _ignore: Callable[[], set[int]] = set
    suffixes: tuple[str, ...] = ()  # endings of file stems to cut when pairing
    skipped: tuple[str, ...] = ()  # endings of the stems of files that lie beside the label maps
    _void_colours: tuple[tuple[int, int], ...] = ()  # an ignored id, and its colour as 0xRRGGBB

    @cached_property
    def names(self) -> dict[int, str]:
        return {key: value.name for key, value in self._numbering().items()}

    @property
    def published(self) -> dict[int, str]:
        return {key: value.published for key, value in self._numbering().items() if value.published}

    @property
    def ignored(self) -> set[int]:
        return self._ignore() - self._numbering().keys()

    @cached_property
    def classes(self) -> Classes:
        found = self._numbering()
        has_things = any(value.thing for value in found.values())
        colours = dict(self._void_colours) | {k: int(v.colour[1:], 16) for k, v in found.items() if v.colour}
        return Classes(
            {key: value.concept for key, value in found.items()},
            names=self.names,
            ignore=self.ignored,
            things=[key for key, value in found.items() if value.thing == "yes"] if has_things else None,
            colours={key: (rgb >> 16, rgb >> 8 & 255, rgb & 255) for key, rgb in colours.items()},
            includes={key: value.includes for key, value in found.items()},
            groups={key: value.group for key, value in found.items()},
        )


def _zero() -> set[int]:
    return {0}


def _below(end: int) -> Callable[[], set[int]]:
    """Every id up to here that the preset does not name is ignored."""
    return lambda: set(range(end))


def _cityscapes_files(*kinds: str) -> tuple[str, ...]:
    return tuple(f"_{quality}_{kind}" for quality in ("gtFine", "gtCoarse") for kind in kinds)


_COCO_OTHER = 183
_CITYSCAPES_OTHER_FILES = ("color", "instanceIds", "instanceTrainIds", "polygons", "panoptic")
_CITYSCAPES_VOID_COLOURS = (
    (0, 0x000000), (5, 0x6F4A00), (6, 0x510051), (9, 0xFAAAA0), (10, 0xE6968C),
    (14, 0xB4A5B4), (15, 0x966464), (16, 0x96785A), (29, 0x00005A), (30, 0x00006E),
)  # fmt: skip

PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "voc",
            "PASCAL VOC as downloaded (also voc21): 0 background, 1-20, 255 void",
            lambda: _stored("voc"),
            _void_colours=((255, 0xE0E0C0),),
        ),
        Preset(
            "voc20",
            "VOC without background, 0-19; for the truth give voc with --ignore 0",
            lambda: _contiguous(_without(_stored("voc"), 0)),
        ),
        Preset(
            "voc20b",
            "PAS-20b (also pas-20b): VOC's 20 at 0-19, 20 background, 255 void",
            lambda: _contiguous(_without(_stored("voc"), 0)) | {20: _stored("voc")[0]},
            _void_colours=((255, 0xE0E0C0),),
        ),
        Preset("context459", "Pascal Context as downloaded: 1-459", lambda: _stored("context"), _zero),
        Preset("context459-train", "Pascal Context, 0-458", lambda: _contiguous(_stored("context"))),
        Preset(
            "context459-59",
            "Pascal Context as downloaded, with all but the 59 common classes ignored",
            lambda: _stored("context", "59"),
            _below(460),
        ),
        Preset(
            "context459-60",
            "Pascal Context as downloaded, with all but the 59 common classes as background",
            lambda: dict.fromkeys(range(460), _BACKGROUND) | _stored("context", "59"),
        ),
        Preset(
            "context59",
            "The 59 common classes in alphabetical order, 0-58; for the truth give context459-59",
            lambda: _contiguous(_stored("context", "59")),
        ),
        Preset(
            "context60",
            "0 background, then the 59 in alphabetical order; for the truth give context459-60",
            lambda: _after_background(_stored("context", "59")),
        ),
        Preset(
            "context59-fcn",
            "The 59 with VOC's 20 first, 0-58; for the truth give context459-59",
            _context59_voc_first,
        ),
        Preset(
            "context60-fcn",
            "0 background, then the 59 with VOC's 20 first; for the truth give context459-60",
            lambda: _after_background(_context59_voc_first()),
        ),
        Preset(
            "ade150", "ADE20K challenge as downloaded: 1-150, 0 ignored", lambda: _stored("ade150"), _zero
        ),
        Preset("ade150-train", "ADE20K challenge, 0-149", lambda: _contiguous(_stored("ade150"))),
        Preset(
            "ade847", "ADE20K-847 as detectron2 models have it: 0-846, 65535 void", lambda: _stored("ade847")
        ),
        Preset(
            "ade847-from1",
            "ADE20K-847 as FC-CLIP's word list numbers it: 1-847, 0 ignored",
            lambda: _contiguous(_stored("ade847"), 1),
            _zero,
        ),
        Preset("coco-things", "COCO's 80 things by category id, 1-90, and 0 background", _coco_things),
        Preset("coco-things80", "COCO's things, 0-79", lambda: _contiguous(_without(_coco_things(), 0))),
        Preset(
            "coco-things81",
            "COCO-Object (also coco-object): 0 background, then COCO's things, 1-80",
            lambda: _contiguous(_coco_things()),
            suffixes=("_instanceTrainIds",),
            skipped=("_labelTrainIds",),
        ),
        Preset(
            "coco-stuff",
            "COCO-Stuff by category id: things 1-90, stuff 92-182, 183 other, 0 ignored",
            lambda: _stored("coco", "stuff"),
            _below(_COCO_OTHER),
        ),
        Preset(
            "coco-stuff-png",
            "COCO-Stuff's PNGs as downloaded: the category id less one, 255 void",
            lambda: {key - 1: value for key, value in _coco171().items()},
            _below(_COCO_OTHER - 1),
            skipped=("_labelTrainIds",),
        ),
        Preset(
            "coco-stuff171",
            "COCO-Stuff's 171 classes in use, 0-170",
            lambda: _contiguous(_coco171()),
            suffixes=("_labelTrainIds",),
        ),
        Preset(
            "coco-panoptic",
            "COCO panoptic by category id, 1-200, 0 ignored",
            lambda: _stored("coco", "panoptic"),
            _zero,
        ),
        Preset(
            "coco-panoptic133",
            "COCO panoptic: things 0-79, stuff 80-132",
            lambda: _contiguous(_stored("coco", "panoptic")),
        ),
        Preset(
            "cityscapes",
            "Cityscapes labelIds as downloaded, 0-33; all but the 19 evaluated classes are ignored",
            lambda: _stored("cityscapes"),
            _below(34),
            suffixes=(*_cityscapes_files("labelIds"), "_leftImg8bit"),
            skipped=_cityscapes_files("labelTrainIds", *_CITYSCAPES_OTHER_FILES),
            _void_colours=_CITYSCAPES_VOID_COLOURS,
        ),
        Preset(
            "cityscapes19",
            "Cityscapes trainIds, 0-18",
            lambda: _contiguous(_stored("cityscapes")),
            suffixes=(*_cityscapes_files("labelTrainIds"), "_leftImg8bit"),
            skipped=_cityscapes_files("labelIds", *_CITYSCAPES_OTHER_FILES),
            _void_colours=((255, 0),),
        ),
        Preset("lvis", "LVIS v1 by category id, 1-1203, 0 ignored", lambda: _stored("lvis"), _zero),
        Preset("lvis-train", "LVIS v1, 0-1202", lambda: _contiguous(_stored("lvis"))),
        Preset(
            "msrc",
            "MSRC v2: 1-23, 0 ignored",
            lambda: _stored("msrc"),
            _zero,
            suffixes=("_GT",),
            _void_colours=((0, 0),),
        ),
        Preset(
            "msrc21",
            "MSRC without horse and mountain, 0-20; for the truth give msrc with --ignore 5 --ignore 8",
            lambda: _contiguous(_without(_stored("msrc"), 5, 8)),
            suffixes=("_GT",),
            _void_colours=((255, 0),),
        ),
    )
}

_OTHER_NAMES = {"voc21": "voc", "pas-20b": "voc20b", "ade847-train": "ade847", "coco-object": "coco-things81"}


def find_preset(name: StrPath) -> Preset | None:
    key = os.fspath(name).strip().lower().replace("_", "-")
    return PRESETS.get(_OTHER_NAMES.get(key, key))
