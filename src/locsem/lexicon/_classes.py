"""A class table: what each id of a label map stands for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from locsem._errors import InputError, some
from locsem._files import StrPath, check_path
from locsem.lexicon._entries import Entry, as_ids, as_items, by_id, make_entry
from locsem.lexicon._labels import spelling_of
from locsem.lexicon._wordnet import BUNDLED_VERSION, WordNet, load_wordnet

VOID_IDS = frozenset({255, 65535, -1, -100})

_OLDER_PRESET = (
    " (if the table is a preset, its senses have changed since one run was made: "
    "score that saved run again under the preset, and save it)"
)

Colour = tuple[int, int, int]
Labels = Mapping[Any, Any] | Sequence[Any]


class Classes:
    """The labels of a map's ids. It cannot be changed once made.

    Parameters
    ----------
    labels : mapping from ids, or list from id 0
        Each is a label, a list of labels or, in a prediction, weights over words.
    names : mapping or list, optional
        What the classes are called, where that differs from their labels.
    ignore : iterable of int
        Ids to leave out, besides 255, 65535, -1 and -100 unless those have a label.
    things : iterable of int, optional
        The countable classes, for PQ.
    colours : mapping, optional
        Red, green and blue by id, for reading RGB maps.
    includes : mapping or list, optional
        By id, the concepts or words that lie under the class, as "van" may under a car.
    groups : mapping or list, optional
        By id, the name of the class's group, for mIoU by level.
    wordnet : str or NLTK reader
        Other versions than 3.0 come from NLTK.

    Examples
    --------
    >>> locsem.Classes({1: "cattle.n.01", 2: "sky"}, names={1: "cow"}, ignore=[0])
    <Classes 1: cow, 2: sky>
    """

    __module__ = "locsem"

    def __init__(
        self,
        labels: Labels,
        *,
        names: Mapping[Any, str] | Sequence[str] | None = None,
        ignore: Iterable[int] = (),
        things: Iterable[int] | None = None,
        colours: Mapping[int, Colour] | None = None,
        includes: Labels | None = None,
        groups: Mapping[Any, str | None] | Sequence[str | None] | None = None,
        wordnet: object = BUNDLED_VERSION,
    ) -> None:
        self.wordnet = load_wordnet(wordnet)
        written = by_id(labels, "the table")
        named = {} if names is None else by_id(names, "names")
        self._ignore = as_ids(ignore)
        self._things = None if things is None else as_ids(things, "things")
        coloured = {} if colours is None else by_id(colours, "colours")
        self._colours = {key: _as_colour(key, value) for key, value in coloured.items()}
        included = {} if includes is None else by_id(includes, "includes")
        grouped = {} if groups is None else by_id(groups, "groups")
        self._includes = {
            key: found for key, value in included.items() if (found := _included(key, value, self.wordnet))
        }
        self._groups = {key: name for key, value in grouped.items() if (name := _group(key, value))}
        given = {"names": named, "things": self._things or (), "includes": included, "groups": grouped}
        for what, ids in given.items():
            if ids and (strays := sorted(set(ids) - written.keys())):
                raise InputError(
                    f"{what} has ids with no label: {some(strays)}; label them or leave them out"
                )
        self.entries: dict[int, Entry] = {}
        for key, value in written.items():
            try:
                self.entries[key] = make_entry(value, named.get(key), self.wordnet)
            except InputError as error:
                raise InputError(f"id {key}: {error}") from None
        self.known_ids = self._ignore | VOID_IDS | frozenset(self.entries)
        self.taken_for: str | None = None  # the preset that these names were recognised as, for a note

    @classmethod
    def load(
        cls,
        source: StrPath,
        *,
        id_column: str | None = None,
        ignore: Iterable[int] = (),
        wordnet: object = BUNDLED_VERSION,
    ) -> "Classes":
        """Read `source`, a preset or a file, and return it as `Classes`.

        `id_column` picks among several columns of ids. `ignore` adds to the ignored ids.

        >>> locsem.Classes.load("voc").names[15]
        'person'
        """
        from locsem.formats.classes import load_classes

        check_path("source", source)
        if id_column is not None and not isinstance(id_column, str):
            raise InputError(f"id_column is {id_column!r:.80}; give the heading of a column")
        version = load_wordnet(wordnet).version
        return load_classes(source, id_column=id_column, ignore=as_ids(ignore), wordnet=version)

    @property
    def labels(self) -> dict[int, tuple[str, ...]]:
        return {key: entry.labels for key, entry in self.entries.items()}

    @property
    def names(self) -> dict[int, str]:
        return {key: entry.name for key, entry in self.entries.items() if entry.name}

    @property
    def ignore(self) -> frozenset[int]:
        return self._ignore

    @property
    def things(self) -> frozenset[int] | None:
        return self._things

    @property
    def colours(self) -> dict[int, Colour]:
        return dict(self._colours)

    @property
    def includes(self) -> dict[int, tuple[str, ...]]:
        return dict(self._includes)

    @property
    def groups(self) -> dict[int, str]:
        return dict(self._groups)

    def __len__(self) -> int:
        return len(self.entries)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Classes) and self._content == other._content)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # The cached hash is of strings, and so holds in this process only.
        return classes_from_json, (classes_to_json(self), self.wordnet.version)

    def __repr__(self) -> str:
        return f"<Classes {some(f'{key}: {entry.title}' for key, entry in self.entries.items())}>"

    @property
    def _content(self) -> tuple[object, ...]:
        by_class = self.entries, self._colours, self._includes, self._groups
        return *by_class, self._ignore, self._things, self.wordnet.version

    @cached_property
    def _hash(self) -> int:
        return hash((tuple(self.entries.items()), self._ignore))

    @cached_property
    def first_weighted_id(self) -> int | None:
        return next((key for key, entry in self.entries.items() if entry.weights is not None), None)

    @cached_property
    def normalised(self) -> dict[int, Entry]:
        return {key: entry.normalised() for key, entry in self.entries.items()}


def _as_colour(key: int, value: Any) -> Colour:
    try:
        red, green, blue = bytes(list(value))
    except (TypeError, ValueError):
        raise InputError(f"id {key}: the colour {value!r} is not three whole numbers from 0 to 255") from None
    return red, green, blue


def _included(key: int, value: Any, wordnet: WordNet) -> tuple[str, ...]:
    if not (items := [item for item in as_items(value) if item != ""]):
        return ()
    try:
        return tuple(sorted(set(make_entry(items, None, wordnet).labels)))
    except InputError as error:
        raise InputError(f"id {key}, includes: {error}") from None


def _group(key: int, value: Any) -> str:
    if value is not None and not isinstance(value, str):
        raise InputError(f"id {key}: the group {value!r} is not text; give its name")
    return (value or "").strip()


def with_ignored(classes: Classes, ids: Iterable[int]) -> Classes:
    ignore = classes.ignore | as_ids(ids)
    if ignore == classes.ignore:
        return classes
    return classes_from_json(classes_to_json(classes) | {"ignore": ignore}, classes.wordnet.version)


def foreground_id(classes: Classes | None) -> int | None:
    """The id that 255 may stand for: that beside 0 in a table of two, unless 255 is named or ignored."""
    if classes is None or len(classes) > 2 or 255 in classes.ignore or 255 in classes.entries:
        return None
    others = classes.entries.keys() - {0}
    return min(others) if len(others) == 1 and 0 in classes.known_ids and not others & VOID_IDS else None


def table_difference(one: Classes, other: Classes) -> str | None:
    """The first way in which two tables would score differently, in words."""
    if one is other:
        return None
    # A run holds the preset as it was when the run was made.
    cause = _OLDER_PRESET if one.names and one.names == other.names else ""
    if one.normalised != other.normalised:
        keys = one.entries.keys() | other.entries.keys()
        key = min(k for k in keys if one.normalised.get(k) != other.normalised.get(k))
        ours, theirs = _describe(one.entries.get(key)), _describe(other.entries.get(key))
        return f"id {key} is {ours} against {theirs}{cause}"
    for key in sorted(one._includes.keys() | other._includes.keys()):
        listed = [table._includes.get(key, ()) for table in (one, other)]
        if set(map(spelling_of, listed[0])) != set(map(spelling_of, listed[1])):
            ours, theirs = (" | ".join(items) or "nothing" for items in listed)
            return f"id {key} includes {ours} against {theirs}{cause}"
    void_anyway = (
        VOID_IDS - one.entries.keys() - ({255} if foreground_id(one) != foreground_id(other) else set())
    )
    if ids := (one.ignore ^ other.ignore) - void_anyway:
        return f"only one ignores id {some(sorted(ids))}"
    if one.things != other.things:
        return "they count different ids as things"
    return None


def _describe(entry: Entry | None) -> str:
    if entry is None:
        return "absent"
    labels = (
        dict(zip(entry.labels, entry.weights, strict=True)) if entry.weights else " | ".join(entry.labels)
    )
    return f"{labels!r} named {entry.name!r}" if entry.name else repr(labels)


def classes_to_json(classes: Classes) -> dict[str, Any]:
    """The form in which saved runs hold a table; see docs/runs.md before changing it."""
    stored = {
        "entries": [[key, *entry] for key, entry in classes.entries.items()],
        "ignore": sorted(classes.ignore),
        "things": None if classes.things is None else sorted(classes.things),
        "colours": [[key, *colour] for key, colour in classes._colours.items()],
    } | {
        field: list(map(list, values.items()))
        for field, values in (("includes", classes._includes), ("groups", classes._groups))
        if values
    }
    return stored | ({"taken_for": classes.taken_for} if classes.taken_for else {})


def classes_from_json(stored: Mapping[str, Any], wordnet: str) -> Classes:
    classes = Classes(
        {
            key: labels if weights is None else dict(zip(labels, weights, strict=True))
            for key, labels, weights, _ in stored["entries"]
        },
        names={key: name for key, _, _, name in stored["entries"] if name},
        ignore=stored["ignore"],
        things=stored["things"],
        colours={key: (red, green, blue) for key, red, green, blue in stored["colours"]},
        includes=dict(stored.get("includes", ())),
        groups=dict(stored.get("groups", ())),
        wordnet=wordnet,
    )
    classes.taken_for = stored.get("taken_for")
    return classes
