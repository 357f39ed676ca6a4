"""Scores whatever `locsem.score` is given: paths, images in memory, or some of each."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from numbers import Number
from pathlib import PurePath
from typing import Any

from locsem._errors import InputError, some
from locsem._threads import thread_count
from locsem.evaluator import Evaluator
from locsem.formats.links import with_links_read
from locsem.jobs._files import Files, make_plan
from locsem.jobs._folders import Running, score_folders
from locsem.jobs._plan import Plan
from locsem.jobs._tables import given_table
from locsem.jobs.sources import Item, table_in_folder
from locsem.lexicon import BUNDLED_VERSION, Classes, load_wordnet, with_ignored
from locsem.records import Segmentation, Settings, as_array, is_model_output

_LACKING = object()
_MOST_CHANNELS, _LEAST_SIDE = 4, 16  # by which one picture is told from a stack of narrow maps
_READING = ("ignore", "id_column", "variable", "masks")  # each has a twin for the predictions
_TWO_PATHS = ("missing", "resize", "scheduler", "shard", "resume", "checkpoint_every", "progress")


def score_given(
    truth: Any, predictions: Any, classes: Any, predicted_classes: Any, options: dict[str, Any]
) -> Evaluator:
    if _is_path(truth) and _is_path(predictions):
        return score_folders(truth, predictions, classes, predicted_classes, **options)
    for name in options.keys() & _TWO_PATHS:
        raise InputError(f"`{name}` applies where the truth and the predictions are each one path")
    running = Running(options.pop("jobs", None), save=options.pop("save", None))
    running.check([truth, predictions, classes, predicted_classes])
    files = Files(classes, **{name: options.pop(name) for name in Files._fields if name in options})
    if files.images is not None and not _is_path(truth):
        raise InputError("`images` chooses from a folder or a file of truth; give only the images wanted")
    if _is_path(predictions) and os.fspath(predictions).lower().endswith(".json"):
        raise InputError(f"{predictions}: a file of predictions needs the truth as a path too")
    options = with_links_read(options)
    settings = Settings().changed(options)
    true = _Side("truth", truth, files, settings)
    twins = {name: getattr(files, f"predicted_{name}") for name in _READING}
    twins["variable"] = twins["variable"] or files.variable
    table = _own_table(predictions) if predicted_classes is None else predicted_classes
    table = true.table if table is None else table
    found = _Side("predictions", predictions, files._replace(classes=table, **twins), settings)
    evaluator = Evaluator(
        true.table, None if found.table == true.table else found.table, wordnet=files.wordnet, **options
    )
    # A few at a time, so that an iterator's images need not all be in memory.
    images, count = _paired(true, found), 4 * thread_count(running.jobs)
    while batch := list(islice(images, count)):
        image_ids, truths, predicted = zip(*batch, strict=True)
        evaluator.add_batch(image_ids, truths, predicted, jobs=running.jobs)
    if running.save is not None:
        evaluator.save(running.save)
    return evaluator


class _Side:
    """Its `images` are by id where they have ids, and else in order."""

    def __init__(self, name: str, given: Any, files: Files, settings: Settings) -> None:
        self.name, self._settings = name, settings
        self._plan = make_plan(given, None, files, settings) if _is_path(given) else None
        self.images: Iterable[Any]
        if self._plan is None:
            self.table, self.images = _table(files), _images(given, name)
        else:
            self.table, self.images = self._plan.setup.classes, {key: key for key in self._plan.image_ids}
            for note in self._plan.notes:
                logging.getLogger("locsem").warning("%s", note)
        self._files = files._replace(classes=self.table, id_column=None, images=None)

    def numbers(self) -> dict[object, str]:
        """The images of files by their ids in an annotation file, or else by names that are numbers."""
        if (plan := self._plan) is None:
            return {}
        if own := plan.truth.image_ids:
            return {own[plan.found[key][0].full_name]: key for key in plan.image_ids}
        return {int(key): key for key in plan.image_ids if key.isdecimal()}

    def image(self, image: Any) -> Any:
        """An `Item` for a file, and otherwise the image as it was given."""
        if self._plan is not None:
            return self._item(self._plan, image)
        if not _is_path(image):
            return image
        # A plan of its own reads the file just as it would be read in a folder.
        plan = make_plan(image, None, self._files, self._settings)
        if len(plan.image_ids) != 1:
            raise InputError(
                f"{image}: holds {len(plan.image_ids)} images; in a list, give one file for each"
            )
        return self._item(plan, plan.image_ids[0])

    def _item(self, plan: Plan, image_id: str) -> Item:
        item: Any = plan.pair(image_id).truth
        found: Item = replace(item, is_truth=self.name == "truth") if hasattr(item, "is_truth") else item
        return found


def _read(truth: Any, prediction: Any) -> tuple[Any, Any]:
    """As in two folders, polygons take the other side's size, and a volume the truth's orientation."""
    ours, theirs = (one if isinstance(one, Item) else None for one in (truth, prediction))
    if ours and (ours.has_size or not (theirs.has_size if theirs else _shape(prediction))):
        truth = ours.beside(theirs).read()
    if theirs:
        prediction = theirs.beside(ours).read(_shape(truth))
    return truth.read(_shape(prediction)) if isinstance(truth, Item) else truth, prediction


def _shape(image: Any) -> tuple[int, ...] | None:
    """Of its pixels, where that is plain."""
    if is_model_output(image):
        image = image.get("segmentation")
    image = image.ids if isinstance(image, Segmentation) else image
    if isinstance(image, list) and _is_row(next(iter(image), None)) and len(set(map(len, image))) == 1:
        return len(image), len(image[0])
    if hasattr(image, "getbands"):
        return image.height, image.width
    shape = getattr(image, "shape", None)
    return None if shape is None else tuple(shape)[-2:]


def _own_table(predictions: Any) -> str | None:
    """The file of classes that lies with predicted maps, as `predict` writes one."""
    items = predictions.values() if isinstance(predictions, Mapping) else predictions
    paths = items if isinstance(predictions, Mapping | list | tuple) else [predictions]
    places = {
        os.path.dirname(path) or "." if os.path.isfile(path) else path for path in filter(_is_path, paths)
    }
    tables = {table_in_folder(os.fspath(place)) for place in places}
    if len(tables) > 1:
        raise InputError(
            f"the predictions do not share one table ({some(sorted(filter(None, tables)), 2)}); "
            "give `predicted_classes`"
        )
    if table := next(iter(tables), None):
        logging.getLogger("locsem").warning("Predicted classes come from %s", table)
    return table


def _table(files: Files) -> Classes | None:
    own = files.classes.wordnet if isinstance(files.classes, Classes) else BUNDLED_VERSION
    table = given_table(files.classes, files.id_column, load_wordnet(files.wordnet or own))
    return table if table is None else with_ignored(table, files.ignore)


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _images(given: Any, name: str) -> Iterable[Any]:
    """Two axes are one image, and more are several. A volume therefore goes in a list."""
    if is_model_output(given):
        return [given]
    if hasattr(given, "ndim") and str(getattr(given, "dtype", "")) != "object":
        maps = as_array(given, name)
        if maps.ndim == 4 and maps.shape[1] == 1:
            maps = maps[:, 0]
        if maps.ndim > 2 and maps.shape[-1] <= _MOST_CHANNELS and min(maps.shape[-3:-1]) >= _LEAST_SIDE:
            if maps.shape[-1] > 1:
                raise InputError(
                    f"the {name} has the shape {maps.shape}, as of colours or scores; give one id for each "
                    "pixel, or the file's path, or put a volume or narrow maps in a list"
                )
            maps = maps[..., 0]
        return [maps] if maps.ndim < 3 else iter(maps)
    if isinstance(given, set | frozenset):
        raise InputError(f"{name} is a set, which has no order; give a list")
    if isinstance(given, list | tuple) and given and _is_row(given[0]):
        return [given]
    if not isinstance(given, Iterator):
        return given if isinstance(given, Iterable) else [given]
    start = list(islice(given, 1))
    return [*start, *given] if start and _is_path(start[0]) else chain(start, given)


def _is_row(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], Number)
    return isinstance(item, Number) or getattr(item, "ndim", 2) < 2


def _paired(true: _Side, found: _Side) -> Iterator[tuple[Any, Any, Any]]:
    truths, predictions = true.images, _in_order_of(true.images, found.images)
    if isinstance(truths, Mapping) and isinstance(predictions, Mapping):
        for key, image in _by_id(truths, true.numbers(), predictions):
            yield key, *_read(true.image(truths[key]), found.image(image))
        return
    keys: list[Any] = []
    for side in (true, found):
        if isinstance(side.images, Mapping) and len(keys := list(side.images)) > 1:
            raise InputError(
                f"the {side.name} has image ids ({some(map(repr, keys), 3)}) and the other side has "
                "none; give that as a mapping from those ids too"
            )
    ordered = (side.values() if isinstance(side, Mapping) else side for side in (truths, predictions))
    stems: set[str] = set()
    for place, (truth, prediction) in enumerate(zip_longest(*ordered, fillvalue=_LACKING)):
        if truth is _LACKING or prediction is _LACKING:
            raise InputError(
                f"the {'truth' if truth is _LACKING else 'predictions'} ended after {place} "
                f"image{'s' * (place != 1)}, before the other side; give a map of ids for each image, and "
                "not scores by class"
            )
        key = keys[0] if keys else place
        if _is_path(truth) and not keys:
            key = PurePath(truth).stem
            key = f"{key} ({place})" if key in stems else key
            stems.add(key)
        yield key, *_read(true.image(truth), found.image(prediction))


def _in_order_of(truths: Any, predictions: Any) -> Any:
    """Files of the same names pair by name, since each folder is listed in an order of its own."""
    sides = (truths, predictions)
    if not all(isinstance(side, list | tuple) and all(map(_is_path, side)) for side in sides):
        return predictions
    wanted, names = ([PurePath(path.removesuffix(".gz")).stem for path in map(os.fspath, s)] for s in sides)
    if len(set(names)) < len(names) or sorted(names) != sorted(wanted):
        return predictions
    by_name = dict(zip(names, predictions, strict=True))
    return [by_name[name] for name in wanted]


def _by_id(
    truths: Mapping[Any, Any], numbers: Mapping[Any, Any], predictions: Mapping[Any, Any]
) -> Iterator[tuple[Any, Any]]:
    """A prediction's key is the truth's, its number, or a file of that name."""
    known, keys = {str(key): key for key in truths}, {}
    for given in predictions:
        if given in truths or given in numbers:
            key = given if given in truths else numbers[given]
        else:
            key = known.get(PurePath(given).stem, _LACKING) if _is_path(given) else _LACKING
        if key is _LACKING or key in keys:
            raise InputError(
                f"the prediction {given!r} has no truth of its own; the truth's ids are "
                f"{some(map(repr, truths), 3)}"
            )
        keys[key] = given
    if lacking := [key for key in truths if key not in keys]:
        raise InputError(
            f"there is no prediction for {some(map(repr, lacking), 3)}; give one for each image, or leave "
            "those out of the truth (of a folder or a file, by `images`)"
        )
    return ((key, predictions[given]) for key, given in keys.items())
