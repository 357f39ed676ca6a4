"""Maps whose ids come with names, which are looked up in the side's table."""

from collections.abc import Mapping

from locsem._errors import InputError, some
from locsem.formats.maps import BACKGROUND_NAME, IGNORED_NAME, Ids
from locsem.jobs.sources._source import Reading
from locsem.lexicon import Classes
from locsem.records import Segmentation

Names = tuple[tuple[int, str], ...]

BACKGROUND = "background"


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def names_of(table: Classes | None) -> Names:
    """Each id with its title, and then with its synonyms. Ids that are only ignored have an empty name."""
    if table is None:
        return ()
    titles = [(key, entry.title) for key, entry in table.entries.items()]
    words = [(key, word) for key, title in titles if "," in title for word in title.split(",")]
    return tuple((key, _plain(name)) for key, name in [*titles, *words, *((key, "") for key in table.ignore)])


def background_of(names: Names) -> int | None:
    return next((key for key, name in names if name == BACKGROUND), None)


def background_for(table: Classes) -> int:
    """As for an annotation file: the class of that name, or else 0, or -1 if 0 is taken."""
    key = background_of(names_of(table))
    return key if key is not None else -1 if 0 in table.entries else 0


def named(path: str, ids: Ids, names: Mapping[int, str], reading: Reading, is_truth: bool) -> Segmentation:
    """By the table if it has every name. A prediction in other words, or with no table, keeps its own."""
    void = [key for key, name in names.items() if name.lower() == IGNORED_NAME]
    names = {key: name for key, name in names.items() if key not in void}
    names = {key: BACKGROUND if name.lower() == BACKGROUND_NAME else name for key, name in names.items()}
    keys = {name: key for key, name in reversed(reading.names)}
    lacking = {key: name for key, name in names.items() if _plain(name) not in keys}
    unknown = sorted(set(lacking.values()) - {BACKGROUND})
    if keys and not unknown:
        categories = {key: keys[_plain(name)] for key, name in names.items() if key not in lacking}
        return Segmentation(ids, categories=categories, ignore=[*void, *lacking])
    if keys and is_truth:
        raise InputError(
            f"{path}: has labels that the table lacks: {some(unknown)}; add them to the table, correct "
            "them, or leave out `classes` to read each image by its own labels"
        )
    return Segmentation(ids, names or {-2: BACKGROUND}, ignore=void)
