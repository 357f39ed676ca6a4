"""The table of all images, and the gallery of the best and the worst."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from locsem._errors import InputError, some
from locsem.analysis import Result
from locsem.records import Floats, Ints
from locsem.web.report._maps import MapFinder
from locsem.web.report._overlays import Regions, View

_COLUMNS = ("frequency", "range", "miou", "coverage")
# Images in a group of the gallery: of one system, and of several.
_ALONE, _TOGETHER = 12, 6
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def image_rows(results: Sequence[Result]) -> dict[str, Any]:
    """By column, which keeps the page small."""
    return {
        "names": [str(image_id) for image_id in results[0].per_image],
        "by": [{name: _column(result, name).tolist() for name in _COLUMNS} for result in results],
    }


def _column(result: Result, name: str) -> Floats:
    return np.array([row[name] for row in result.per_image.values()])


def gallery(results: Sequence[Result], finders: Sequence[MapFinder], *, is_pair: bool) -> dict[str, Any]:
    """`groups` and `pictures` go by an image's position. `notes` say what was left out, and why."""
    groups = {title: chosen.tolist() for title, chosen in _groups(results, is_pair) if len(chosen)}
    painter = _Painter(results, finders)
    positions = sorted({position for chosen in groups.values() for position in chosen})
    return {
        "groups": [{"title": title, "images": chosen} for title, chosen in groups.items()],
        "pictures": {str(position): painter.picture(position) for position in positions},
        "notes": painter.notes(len(positions)),
    }


def _groups(results: Sequence[Result], is_pair: bool) -> Iterator[tuple[str, Ints]]:
    scores = np.array([_column(result, "frequency") for result in results])
    scored = np.flatnonzero(~np.isnan(scores).any(axis=0))
    # Neighbouring images are often alike, so ties are not settled by name.
    scored = scored[np.argsort(scored * _GOLDEN_RATIO % 1, kind="stable")]
    size = _ALONE if len(results) == 1 else _TOGETHER
    if is_pair:
        for title, lead in (("B ahead", scores[1] - scores[0]), ("A ahead", scores[0] - scores[1])):
            ahead = scored[lead[scored] > 0]
            yield title, ahead[np.argsort(-lead[ahead], kind="stable")][:size]
    ranked = scored[np.argsort(scores[:, scored].mean(axis=0), kind="stable")]
    half, ending = (
        (len(ranked) + 1) // 2,
        " for both" if is_pair else " overall" * (len(results) > 1),
    )
    yield f"Worst{ending}", ranked[:half][:size]
    yield f"Best{ending}", ranked[half:][::-1][:size]


class _Painter:
    def __init__(self, results: Sequence[Result], finders: Sequence[MapFinder]) -> None:
        self._results, self._finders = results, finders
        self._lacking: dict[tuple[str, str], dict[str, None]] = {}

    def picture(self, position: int) -> dict[str, Any]:
        """Each system has its `calls`, and its overlays if its maps are still there."""
        picture: dict[str, Any] = {"by": []}
        view = None
        for result, finder in zip(self._results, self._finders, strict=True):
            regions = Regions(result, position)
            drawn: dict[str, Any] = {"calls": regions.calls()}
            picture["by"].append(drawn)
            with self._noting("overlays", position):
                maps = finder.maps(position)
                if view is None:
                    view = View(maps.truth, regions, len(self._results))
                    picture |= {"truth": view.truth(), "caption": view.caption}
                    if finder.photos:
                        with self._noting("photo", position):
                            picture["photo"] = view.photo(finder.photo(position))
                drawn |= view.predicted(maps, regions)
        return picture

    def notes(self, shown: int) -> list[str]:
        return [
            f"No {what}{'' if len(images) == shown else f' for {some(images, 3)}'}: {why}."
            for (what, why), images in self._lacking.items()
        ]

    @contextmanager
    def _noting(self, what: str, position: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            image = str(self._results[0].dataset.image_ids[position])
            self._lacking.setdefault((what, str(error)), {})[image] = None
