"""Which prediction belongs to which truth."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from locsem._errors import InputError, some

_COCO_NAME = re.compile(r"(?:coco_[a-z]+[0-9]{4}_)?([0-9]{1,30})", re.IGNORECASE)
_ENDING_START = re.compile(r"[_. -](?=[0-9]*[^\W\d_])")  # an ending has a letter


class Found(NamedTuple):
    """An image that a side lists."""

    name: str
    folders: tuple[str, ...]
    path: str
    labels: str | None = None  # the file that names its ids, if it has one of its own

    @property
    def full_name(self) -> str:
        return "/".join([*self.folders, self.name])

    @property
    def loose_name(self) -> str:
        return loose(self.name)

    @property
    def loose_folders(self) -> list[str]:
        return list(map(loose, self.folders))

    @property
    def number(self) -> Hashable:
        """The image id in a name of COCO's, or else the name."""
        match = _COCO_NAME.fullmatch(self.name)
        return int(match[1]) if match else self.name


def image_ids(truth: Sequence[Found]) -> list[str]:
    """An image goes by its name, with its folders where several share the name."""
    uses = Counter(found.name for found in truth)
    ids = [found.name if uses[found.name] == 1 else found.full_name for found in truth]
    for same in _grouped(enumerate(ids)).values():
        if len(same) > 1:
            raise InputError(f"{some(truth[i].path for i in same)} are truth for one image; keep one of them")
    return ids


def pair_up(truth: Sequence[Found], predictions: Sequence[Found], *, by_number: bool) -> dict[int, int]:
    """Positions in `predictions`, by position in `truth`.

    With `by_number`, COCO's names for one image id pair too, such as 42 and COCO_val2014_000000000042.
    """
    if [found.name for found in truth] == [found.name for found in predictions] and not names_repeat(truth):
        return {i: i for i in range(len(truth))}
    pairs: dict[int, int] = {}
    for key in ("name", "loose_name", "number") if by_number else ("name", "loose_name"):
        if len(pairs) == min(len(truth), len(predictions)):
            break
        taken = set(pairs.values())
        offered = _grouped((i, getattr(found, key)) for i, found in enumerate(predictions) if i not in taken)
        wanting = _grouped((i, getattr(found, key)) for i, found in enumerate(truth) if i not in pairs)
        for name, ours in wanting.items():
            theirs = offered.get(name, [])
            if len(ours) == len(theirs) == 1:
                pairs[ours[0]] = theirs[0]
            elif theirs:
                pairs |= _by_folders({i: truth[i] for i in ours}, {i: predictions[i] for i in theirs})
    if names_repeat(truth) or names_repeat(predictions):
        telling = telling_folders(truth) | telling_folders(predictions)
        return {i: j for i, j in pairs.items() if not lie_apart(truth[i], predictions[j], telling)}
    return pairs


def without_ending(side: Sequence[Found], others: Sequence[Found]) -> tuple[str, list[Found]] | None:
    """Cuts an ending that all of one side's names have, such as _pred, if that leaves a name of `others`."""
    wanted = {found.loose_name for found in others}
    for ending in shared_endings(side):
        cut = [found._replace(name=found.name.removesuffix(ending)) for found in side]
        if not wanted.isdisjoint(found.loose_name for found in cut):
            return ending, cut
    return None


def shared_endings(side: Sequence[Found]) -> Iterator[str]:
    """The endings that all these names have, shortest first."""
    name = side[0].name if side else ""
    for match in reversed(list(_ENDING_START.finditer(name))):
        ending = name[match.start() :]
        if not all(found.name.endswith(ending) for found in side):
            return
        yield ending


def loose(name: str) -> str:
    # macOS stores accents apart from their letters.
    return unicodedata.normalize("NFC", name).casefold()


def without_suffix(stem: str, suffixes: tuple[str, ...]) -> str:
    lower = stem.lower()
    for suffix in suffixes:
        if lower.endswith(suffix) and lower != suffix:
            return stem[: -len(suffix)]
    return stem


def _grouped(keyed: Iterable[tuple[int, Hashable]]) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for position, key in keyed:
        groups.setdefault(key, []).append(position)
    return groups


def _by_folders(truth: dict[int, Found], predictions: dict[int, Found]) -> dict[int, int]:
    """Files of one name, such as the frames of several videos, pair by the folders that both sides have."""
    sides = [{i: found.loose_folders for i, found in side.items()} for side in (truth, predictions)]
    ours, theirs = ({name for folders in side.values() for name in folders} for side in sides)
    shared = ours & theirs
    wanting, offered = (
        _grouped((i, tuple(name for name in folders if name in shared)) for i, folders in side.items())
        for side in sides
    )
    pairs = {}
    for folders, positions in wanting.items():
        candidates = offered.get(folders, [])
        if len(positions) == len(candidates) == 1:
            pairs[positions[0]] = candidates[0]
        elif candidates:
            paths = [truth[i].path for i in positions], [predictions[i].path for i in candidates]
            raise InputError(
                f"cannot tell which of {some(paths[1], 3)} is the prediction for {some(paths[0], 3)}; "
                "keep one file of each name, give folders further down, or name the subfolders alike"
            )
    return pairs


def names_repeat(side: Sequence[Found]) -> bool:
    return len({found.name for found in side}) < len(side)


def telling_folders(side: Sequence[Found]) -> set[str]:
    """The names of folders that hold some of a side's files, but not all."""
    paths = [set(map(loose, folders)) for folders in {found.folders for found in side}]
    return set.union(*paths) - set.intersection(*paths) if paths else set()


def lie_apart(first: Found, second: Found, telling: set[str]) -> bool:
    """A frame of one video is no partner for that of another, even if no other file has their name."""
    ours, theirs = ([name for name in found.loose_folders if name in telling] for found in (first, second))
    return bool(ours and theirs) and ours[-1] not in theirs and theirs[-1] not in ours
