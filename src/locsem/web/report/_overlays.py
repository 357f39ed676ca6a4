"""One image's truth, prediction and verdicts, small enough to put in the page."""

import base64
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.analysis import Result
from locsem.formats.maps import resize_nearest
from locsem.measures import verdicts_of
from locsem.records import IGNORED
from locsem.vision import fitted, read_photo
from locsem.web._drawing import as_jpeg, drawing, numbered, same_proportions
from locsem.web.report._classes import word_title
from locsem.web.report._verdicts import PLACES

_MAP_SIDE, _PHOTO_SIDE = 480, 640
# A speckled map is drawn coarser until it has no more runs than this, or than its share among many systems.
_RUNS, _FEWEST_RUNS, _RUNS_OF_ALL_SYSTEMS = 10_000, 1_000, 60_000
_TAGS, _TAGGED_SHARE, _CALLS = 12, 0.005, 6


class Regions:
    """What the ids of one image stand for, as they were scored. A place is a position among a map's ids."""

    def __init__(self, result: Result, position: int) -> None:
        self._result, self._class_map = result, result.evaluation.class_map
        self._block = block = result.dataset.block(position, position + 1)
        self.truth_ids, self.predicted_ids = block.truth.ids[0], block.prediction.ids[0]
        self.entries, self.words = block.truth.number, block.prediction.number

    def verdicts(self, truth_places: NDArray[Any], predicted_places: NDArray[Any]) -> NDArray[Any]:
        """Positions in the page's verdicts, or -1 where the truth is ignored."""
        entries, meanings = self.entries[truth_places], self._result.evaluation.senses
        found = np.take(PLACES, verdicts_of(meanings, entries, self.words[predicted_places]))
        return np.where(entries == IGNORED, -1, found)

    def truth(self, place: int) -> list[Any]:
        """A title, or None if ignored; and a key that regions of one colour share."""
        entry = self.entries[place]
        title = None if entry == IGNORED else self._result.dataset.vocabulary.entries[entry].title
        return [title, self._key(self._class_map.classes.of_entry[entry], title)]

    def word(self, place: int) -> list[Any]:
        title = word_title(self._result, self.words[place])
        return [title, self._key(self._class_map.of_word[self.words[place]], title)]

    def _key(self, position: int, title: str | None) -> int | str | None:
        return int(position) if position < len(self._class_map.classes) else title

    def calls(self) -> list[list[Any]]:
        """The largest overlaps: truth, word, verdict, and share of the pixels that are not ignored."""
        block, found = self._block, Counter[tuple[str, str | None, int]]()
        verdicts = self.verdicts(block.cell_truth, block.cell_prediction).tolist()
        cells = zip(block.cell_truth, block.cell_prediction, verdicts, block.cell_pixels, strict=True)
        for truth, predicted, verdict, pixels in cells:
            if verdict >= 0:
                found[self.truth(truth)[0], self.word(predicted)[0], verdict] += int(pixels)
        return [[*call, pixels / found.total()] for call, pixels in found.most_common(_CALLS)]


class View:
    """The plane of an image that is shown. Of a volume, it is the slice with the most kinds of truth."""

    def __init__(self, truth: NDArray[Any], regions: Regions, systems: int) -> None:
        self._regions, self._runs = regions, min(_RUNS, max(_FEWEST_RUNS, _RUNS_OF_ALL_SYSTEMS // systems))
        self._slice, self.caption = 0, ""
        if truth.ndim == 3:
            kinds = np.array(
                [len(np.unique(resize_nearest(plane, fitted(plane.shape, 128)))) for plane in truth]
            )
            richest = np.flatnonzero(kinds == kinds.max())
            self._slice = int(richest[len(richest) // 2])
            self.caption = f"slice {self._slice + 1} of {len(truth)}"
        self._shape = self._plane(truth).shape
        self._truth = self._places(truth, regions.truth_ids)

    def truth(self) -> dict[str, Any]:
        return _layer(self._truth, self._regions.truth, _RUNS)

    def predicted(self, truth: NDArray[Any], prediction: NDArray[Any], regions: Regions) -> dict[str, Any]:
        if self._plane(truth).shape != self._shape:
            raise InputError("the systems' truth maps differ in shape")
        truth = self._places(truth, regions.truth_ids)
        words = self._places(prediction, regions.predicted_ids)
        count = len(regions.predicted_ids)
        pairs, places = numbered(truth * count + words)
        verdicts = regions.verdicts(*np.divmod(pairs, count))[places]
        return {
            "prediction": _layer(words, regions.word, self._runs),
            "verdicts": _layer(verdicts, int, self._runs),
        }

    def photo(self, path: Path, *, is_small: bool) -> str:
        photo = read_photo(path)
        if not same_proportions(photo.shape, self._shape):
            raise InputError(
                f"{path.name} is {photo.shape[1]} x {photo.shape[0]} pixels, turned as EXIF says, "
                f"but its map is {self._shape[1]} x {self._shape[0]}"
            )
        jpeg = as_jpeg(photo, _MAP_SIDE if is_small else _PHOTO_SIDE, quality=75)
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"

    def _plane(self, ids: NDArray[Any]) -> NDArray[Any]:
        return ids[self._slice] if ids.ndim == 3 else np.atleast_2d(ids)

    def _places(self, ids: NDArray[Any], distinct: tuple[int, ...]) -> NDArray[np.intp]:
        # A small map is enlarged by a whole factor, which keeps its corners square and its edges even.
        side = max(self._shape)
        small = resize_nearest(self._plane(ids), fitted(self._shape, _MAP_SIDE // side * side or _MAP_SIDE))
        return np.searchsorted(np.array(distinct, small.dtype), small)


def _layer(values: NDArray[Any], describe: Callable[[int], Any], most_runs: int) -> dict[str, Any]:
    """What `drawing` gives, and in `regions` what each region is."""
    small = values
    while (runs := np.count_nonzero(np.diff(small.ravel()))) > most_runs:
        side = int(max(small.shape) * min(0.9, math.sqrt(most_runs / runs)))
        small = resize_nearest(values, fitted(values.shape, side))
    distinct, regions = numbered(small)
    drawn = drawing(regions)
    is_tagged = np.bincount(regions.ravel()) >= _TAGGED_SHARE * small.size
    spots = [spot for spot in drawn["spots"] if is_tagged[spot[0]]][:_TAGS]
    return drawn | {
        "runs": _packed(drawn["runs"]),
        "spots": spots,
        "regions": list(map(describe, distinct.tolist())),
    }


def _packed(numbers: list[int]) -> str:
    """Base64 of seven bits a byte, lowest first, with the top bit set where more follow."""
    shifted = np.array(numbers)[:, None] >> np.array([0, 7, 14, 21])
    digits = (shifted & 127) | (shifted > 127) << 7
    is_needed = (shifted > 0) | (np.arange(4) == 0)
    return base64.b64encode(digits[is_needed].astype(np.uint8).tobytes()).decode()
