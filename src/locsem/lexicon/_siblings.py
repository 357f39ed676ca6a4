"""The presets that number a table's classes in another way."""

from collections.abc import Set
from functools import cache, lru_cache
from typing import NamedTuple

from locsem.lexicon._classes import VOID_IDS, Classes
from locsem.lexicon._presets import PRESETS

# A sibling has this many of the table's names, and this share of its own or of the table's.
_FEWEST_NAMES, _SHARE = 10, 0.75


class Sibling(NamedTuple):
    name: str
    keys: dict[int, int]  # the table's id for each of the preset's, where the table has that class
    named: frozenset[int]
    known: frozenset[int]  # named or ignored
    adds_classes: bool  # besides background


@lru_cache(maxsize=8)
def siblings(table: Classes) -> list[Sibling]:
    """Told by the classes' names, so that a benchmark's own file has them too. The most alike come first."""
    if len(table) < _FEWEST_NAMES:
        return []
    ids = {_plain(entry.title): key for key, entry in reversed(table.entries.items())}
    found = []
    for preset in PRESETS.values():
        names = _names(preset.name)
        theirs = set(names.values())
        shared = len(theirs & ids.keys())
        if shared >= max(_FEWEST_NAMES, _SHARE * min(len(theirs), len(ids))):
            sibling = Sibling(
                preset.name,
                {key: ids[name] for key, name in names.items() if name in ids},
                frozenset(names),
                VOID_IDS.union(names, preset.ignored),
                adds_classes=_SHARE * len(theirs) > shared,
            )
            found.append((shared / len(theirs | ids.keys()), sibling))
    return [sibling for _, sibling in sorted(found, key=lambda pair: -pair[0])]


def fitting(candidates: list[Sibling], ids: Set[int]) -> list[str]:
    """The names of those that know all these ids and ignore the fewest."""
    ignored = {s.name: len(ids - s.named - VOID_IDS) for s in candidates if ids <= s.known}
    return [name for name, count in ignored.items() if count == min(ignored.values())][:4]


@cache
def _names(preset: str) -> dict[int, str]:
    return {key: _plain(name) for key, name in PRESETS[preset].names.items()}


def _plain(title: str) -> str:
    return title.partition(",")[0].lower().replace("_", " ").replace("-", " ").strip()
