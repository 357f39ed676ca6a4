"""The table of all images, and the gallery of the best and the worst."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from locsem._errors import InputError, some
from locsem.analysis import Result
from locsem.records import Floats
from locsem.web.report._maps import MapFinder
from locsem.web.report._overlays import Regions, View
from locsem.web.report._paths import image_folder

_COLUMNS = ("frequency", "range", "miou", "coverage")
# Images in a group of the gallery: of one system, and of several.
_ALONE, _TOGETHER = 12, 6
_EXAMPLES, _EXAMPLE_BYTES = 48, 3_000_000  # of further images, shared among the systems
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def image_rows(results: Sequence[Result]) -> dict[str, Any]:
    """By column, which keeps the page small."""
    folder = image_folder(results[0])
    return {
        "names": [str(image_id).removeprefix(folder) for image_id in results[0].per_image],
        "by": [{name: _column(result, name).tolist() for name in _COLUMNS} for result in results],
    }


def _column(result: Result, name: str) -> Floats:
    return np.array([row.get(name, np.nan) for row in result.per_image.values()])


def gallery(
    results: Sequence[Result], finders: Sequence[MapFinder], rows: Sequence[dict[str, Any]], *, is_pair: bool
) -> dict[str, Any]:
    """`groups` and `pictures` go by an image's position. `notes` say what was left out, and why.

    The `images` of `rows`, which have the largest faults first, are drawn as far as there is room.
    """
    groups = [{"title": title, "images": chosen} for title, chosen in _groups(results, is_pair) if chosen]
    pictures: dict[str, Any] = {}
    lacking: dict[tuple[str, str], dict[str, None]] = {}
    shown = {position for group in groups for position in group["images"]}
    # Each row's first image comes before any row's second.
    ranks = zip_longest(*(row["images"] for row in rows))
    wanted = dict.fromkeys(image[0] for rank in ranks for image in rank if image and image[0] not in shown)
    room = _EXAMPLE_BYTES
    for position in [*sorted(shown), *islice(wanted, _EXAMPLES // len(results))]:
        picture, faults = _picture(results, finders, position, is_small=position not in shown)
        if position not in shown and (room := room - len(json.dumps(picture))) < 0:
            break
        pictures[str(position)] = picture
        for fault in faults:
            lacking.setdefault(fault, {})[str(results[0].dataset.image_ids[position])] = None
    notes = [
        f"No {what}{'' if len(images) == len(pictures) else f' for {some(images, 3)}'}: {why}."
        for (what, why), images in lacking.items()
    ]
    return {"groups": groups, "pictures": pictures, "notes": notes}


def _groups(results: Sequence[Result], is_pair: bool) -> Iterator[tuple[str, Any]]:
    scores = np.array([_column(result, "frequency") for result in results])
    scored = np.flatnonzero(~np.isnan(scores).any(axis=0))
    # Neighbouring images are often alike, so ties are not settled by name.
    scored = scored[np.argsort(scored * _GOLDEN_RATIO % 1, kind="stable")]
    size = _ALONE if len(results) == 1 else _TOGETHER
    if is_pair:
        for title, lead in (("B ahead", scores[1] - scores[0]), ("A ahead", scores[0] - scores[1])):
            ahead = scored[lead[scored] > 0]
            yield title, ahead[np.argsort(-lead[ahead], kind="stable")][:size].tolist()
    ranked = scored[np.argsort(scores[:, scored].mean(axis=0), kind="stable")]
    half = (len(ranked) + 1) // 2
    ending = " for both" if is_pair else " overall" * (len(results) > 1)
    yield f"Worst{ending}", ranked[:half][:size].tolist()
    yield f"Best{ending}", ranked[half:][::-1][:size].tolist()


def _picture(
    results: Sequence[Result], finders: Sequence[MapFinder], position: int, *, is_small: bool
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Each system has its `calls`, and its overlays if its maps are still there. Then what lacks, and why."""
    picture: dict[str, Any] = {"by": []}
    view, first, faults = None, finders[0], []
    for result, finder in zip(results, finders, strict=True):
        regions = Regions(result, position)
        picture["by"].append({"calls": regions.calls()})
        try:
            truth, prediction = finder.maps(position)
            if view is None:
                view, first = View(truth, regions, len(results)), finder
                picture |= {"truth": view.truth(), "caption": view.caption}
            picture["by"][-1] |= view.predicted(truth, prediction, regions)
        except InputError as error:
            faults.append(("overlays", str(error)))
    try:
        if view and first.photos:
            picture["photo"] = view.photo(first.photo(position), is_small=is_small)
    except InputError as error:
        faults.append(("photo", str(error)))
    return picture, faults
