"""The words in a cell of keywords, and the signs that they were misread."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from locsem._errors import InputError
from locsem.formats.delimited import DOUBTFUL_HASH, HASH
from locsem.formats.keywords._names import EXTENSION, INVISIBLE, PhotoNames
from locsem.lexicon import BUNDLED_VERSION, Kind, load_wordnet, parse_label, read_label, spelling_of

HASHTAG = re.compile(rf"(?<!\S){HASH}(?=\w)")
# NumPy prints lists without commas, and hashtags have none.
_BETWEEN_WORDS = re.compile(rf"""[,;|\t\n、]|' +'|" +"|{HASHTAG.pattern}""")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
_FULL_STOP = re.compile(r"^([^.]*)\.$")
_WRAPPING = " []{}'\"\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb"
_NO_KEYWORD = re.compile(r"://|[:=] ?[0-9]*\.[0-9]")
_NUMBERS = re.compile(r"[-+0-9. ]+")
# What data frames and spreadsheets write into a cell that has no value.
_NO_WORD = frozenset({"nan", "na", "n/a", "#n/a", "<na>", "null", "none", "set()"})
_ARTICLES = ("a", "an", "the")
_JOINERS = frozenset({"and", "or", "&"})  # "salt and pepper" is no description of salt
_REMARKS = frozenset({"ok", "okay", "good", "bad", "check", "remarks", "notes", "comments"})  # yet nouns


@lru_cache(maxsize=4096)
def words_in(cell: str) -> tuple[str, ...]:
    if _CONTROL.search(cell):
        raise InputError(f"the keywords {cell!r:.60} hold a control character; delete it")
    parts = _BETWEEN_WORDS.split(INVISIBLE.sub("", unicodedata.normalize("NFKC", cell)))
    words = (spelling_of(_bare(part)).replace("_", " ") for part in parts)
    return tuple(word for word in words if any(map(str.isalnum, word)) and word not in _NO_WORD)


def _bare(part: str) -> str:
    """Without the brackets, quotes and "and" of the list that it stood in."""
    word = re.sub(r"^c?\((?=['\"]|[^)]*\)?$)", "", _FULL_STOP.sub(r"\1", part.strip()))
    if word.count(")") > word.count("("):
        word = word.removesuffix(")")
    word = re.sub(r"^(and|&) ", "", _FULL_STOP.sub(r"\1", word.strip(_WRAPPING)))
    return re.sub(r"(?<=\w)(?=\([0-9]+\)$)", " ", word)


@lru_cache(maxsize=4096)
def as_read(keyword: str) -> str:
    """A description such as "a brown cow" is its head noun. A bare name such as "red car" stays whole."""
    words = keyword.split()
    if len(words) < 2 or "/" in keyword or not _JOINERS.isdisjoint(words):
        return keyword
    try:
        reading = read_label(keyword, load_wordnet(BUNDLED_VERSION))
    except InputError:  # a model can learn any text, be it no label
        return keyword
    describes = reading.rule in ("cut", "of", "lead-in") or words[0] in _ARTICLES or words[0].isdecimal()
    return (
        reading.words if describes and reading.label.kind is Kind.WORD and not reading.is_literal else keyword
    )


def refuse_misread(words: dict[str, list[str]], names: PhotoNames) -> None:
    """A model learns any text as a word, so nothing later would fail."""
    found_in = {word: photo for photo, listed in reversed(words.items()) for word in listed}
    for word, photo in found_in.items():
        # cow.jpg may well have the keyword "cow", and 2019.jpg the keyword "2019".
        coded = any(map(str.isdecimal, word)) and not word.isdecimal()
        is_file = EXTENSION.search(word) or (coded and names.candidates(word.replace(" ", "_")))
        if is_file or _NO_KEYWORD.search(word) or DOUBTFUL_HASH.search(word):
            what = "is a file's name" if is_file else "holds a link, a weight or a comment"
            raise InputError(
                f"the keyword {word!r:.60} ({photo}) {what}; give each photo its own row with only its "
                'words, or head the column to read "keywords"'
            )
    if all(map(_NUMBERS.fullmatch, found_in)):
        raise InputError(f"all the keywords are numbers, such as {min(found_in)!r:.60}; write words, not ids")
    _refuse_run_together(words)


def parted_at_slashes(words: dict[str, list[str]]) -> dict[str, list[str]]:
    """A slash parts keywords where nothing else does. Elsewhere it is within one, as in tv/monitor."""
    found_in = {word: photo for photo, listed in words.items() for word in listed}
    parts = {word: dict.fromkeys(words_in(word.replace("/", ","))) for word in found_in}
    if all(len(listed) < 2 for listed in words.values()):
        return {photo: [part for word in listed for part in parts[word]] for photo, listed in words.items()}
    uses = Counter(part for word in parts for part in parts[word])
    for word, photo in found_in.items():
        if "/" in word and any(uses[part] > 1 for part in parts[word]):
            raise _one_or_several(word, photo)
    return words


def refuse_remarks(rows: dict[int, list[str]]) -> None:
    """With no header, a last cell may be a remark if it follows a list, or if nouns stand before no nouns."""
    earlier = {cell for cells in rows.values() for cell in cells[:-1] or cells}
    nouns = 2 * sum(map(_are_nouns, earlier)) > len(earlier)
    for width in sorted({len(cells) for cells in rows.values()} - {0, 1}):
        last = {line: cells[-1] for line, cells in rows.items() if len(cells) >= width}
        odd = [line for line, cell in last.items() if nouns and cell not in earlier and not _are_nouns(cell)]
        lists = [line for line in last if len(rows[line]) == width and len(words_in(rows[line][-2])) > 1]
        if lists or (2 * len(odd) >= len(last) and (len(odd) > 1 or last[odd[0]].count(" ") > 1)):
            line = (lists or odd)[0]
            raise InputError(
                f"line {line}: {last[line]!r:.60} may be a keyword or a remark; "
                'add a header, with "photo" over the names and "keywords" over each column to read'
            )


def _are_nouns(cell: str) -> bool:
    wordnet = load_wordnet(BUNDLED_VERSION)
    return all(word not in _REMARKS and parse_label(word, wordnet).candidates for word in words_in(cell))


def _refuse_run_together(words: dict[str, list[str]]) -> None:
    """Learning "cow grass" as one word would go unnoticed, and "sea lion" is one."""
    if 10 * sum(len(listed) > 1 for listed in words.values()) > len(words):
        return
    phrases = [
        (word, photo)
        for photo, listed in words.items()
        for word in listed
        if " " in word and not _are_nouns(word)
    ]
    pieces = [piece for phrase in {word for word, _ in phrases} for piece in phrase.split()]
    singles = {word for listed in words.values() for word in listed}
    recur = len(set(pieces)) < len(pieces) or not singles.isdisjoint(pieces)
    if recur and 4 * len(phrases) > len(words):
        raise _one_or_several(*phrases[0])


def _one_or_several(word: str, photo: str) -> InputError:
    return InputError(
        f"cannot tell whether {word!r:.60} ({photo}) is one keyword or several; "
        "put commas between keywords, or join the parts of one with hyphens"
    )
