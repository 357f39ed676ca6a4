"""`Classes` as one row for each id, and back."""

from typing import NamedTuple

from locsem.lexicon._classes import Classes, Colour
from locsem.lexicon._entries import Entry


class ClassRow(NamedTuple):
    """What is known of one id. One with no entry is only ignored, or only coloured."""

    entry: Entry | None
    thing: bool | None = None
    ignored: bool = False
    colour: Colour | None = None
    includes: tuple[str, ...] = ()
    group: str | None = None


def classes_from_rows(rows: dict[int, ClassRow], wordnet: str) -> Classes:
    entries = {key: row.entry for key, row in rows.items() if row.entry is not None}
    has_things = any(row.thing is not None for row in rows.values())
    return Classes(
        {
            key: entry.labels
            if entry.weights is None
            else dict(zip(entry.labels, entry.weights, strict=True))
            for key, entry in entries.items()
        },
        names={key: entry.name for key, entry in entries.items() if entry.name},
        ignore=[key for key, row in rows.items() if row.ignored],
        things=[key for key in entries if rows[key].thing] if has_things else None,
        colours={key: row.colour for key, row in rows.items() if row.colour},
        includes={key: rows[key].includes for key in entries},
        groups={key: rows[key].group for key in entries},
        wordnet=wordnet,
    )


def rows_of(classes: Classes) -> dict[int, ClassRow]:
    entries, things, colours = classes.entries, classes.things, classes.colours
    includes, groups = classes.includes, classes.groups
    return {
        key: ClassRow(
            entries.get(key),
            None if things is None else key in things,
            key in classes.ignore,
            colours.get(key),
            includes.get(key, ()),
            groups.get(key),
        )
        for key in sorted(entries.keys() | classes.ignore | colours.keys())
    }
