"""Collects the overlap tables of a run."""

import math
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, Self

from locsem._errors import InputError
from locsem._files import StrPath, check_path
from locsem._memory import collector_paused
from locsem._threads import map_in_threads, thread_count
from locsem.analysis import BootstrapOptions, Comparison, Result
from locsem.formats.links import with_links_read
from locsem.lexicon import Classes, as_items, check_ordered
from locsem.measures import check_early, label_guesses, refuse
from locsem.records import (
    Dataset,
    ImageId,
    Instances,
    Legend,
    Record,
    Segmentation,
    Settings,
    Setup,
    Vocabulary,
    as_array,
    as_image_id,
    image_order,
    joined,
    make_setup,
    other_system,
    read_run,
    record_difference,
    write_run,
)

# Below this, starting threads costs more than it saves.
_PIXELS_FOR_THREADS = 1 << 23

# One lock for all evaluators, so that they pickle and a fork can hold it. It is never held for long.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Evaluator:
    """Takes images one by one, from any thread, and keeps a small table of each.

    A call that raises leaves the evaluator as it was.

    Parameters
    ----------
    classes, predicted_classes : Classes, what `Classes` takes, a preset or a file, optional
        What the truth's ids mean, and the prediction's (by default the same).
    wordnet : str or NLTK reader, optional
        Other versions than 3.0 come from NLTK.
    **options
        Those of docs/measures.md, such as `exclude` and `unseen`. `**locsem.PAPER` has the paper's.

    Examples
    --------
    >>> evaluator = locsem.Evaluator(["tiger (2)", "lion"], predicted_classes=["cat", "lion"])
    >>> evaluator.add("image-1", truth=[[0, 0, 1]], prediction=[[0, 0, 1]])
    >>> evaluator.result().frequency.score
    0.75
    """

    __module__ = "locsem"

    def __init__(
        self, classes: Any = None, predicted_classes: Any = None, *, wordnet: object = None, **options: Any
    ) -> None:
        self._start(
            make_setup(classes, predicted_classes, Settings().changed(with_links_read(options)), wordnet)
        )
        check_early(self.setup)

    def _start(self, setup: Setup) -> None:
        self.setup = setup
        self._records: dict[ImageId, Record] = {}
        self._tables: dict[Classes, Classes] = {}
        self._origins: set[str | None] = set()
        self._ask_aliases([setup.classes, setup.predicted_classes])

    def _ask_aliases(self, tables: Iterable[Classes | None]) -> None:
        if aliases := self.setup.settings.aliases:
            for table in tables:
                if table is not None and table not in self._tables:
                    aliases.ask(table.entries.values(), table.wordnet)

    @classmethod
    def from_records(cls, setup: Setup, records: Mapping[ImageId, Record]) -> Self:
        evaluator = cls.__new__(cls)
        evaluator._start(setup)
        evaluator.store(records.items())
        return evaluator

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, image_id: object) -> bool:
        return as_image_id(image_id) in self._records

    def __bool__(self) -> bool:
        return True

    @property
    def image_ids(self) -> list[ImageId]:
        return sorted(self.records(), key=image_order)

    def add(self, image_id: ImageId, truth: Any, prediction: Any) -> None:
        """Add one image. A repeat with the same content counts once.

        Parameters
        ----------
        image_id : str or int
        truth, prediction : array, nested list, tensor, Pillow image, Segmentation or Instances
            Two maps of ids, or two sets of masks or boxes, of one shape. A prediction may also be what a
            post-processor of transformers returns for the image.
        """
        key = as_image_id(image_id)
        self.store(((key, self.make_record(key, truth, prediction)),))

    def add_batch(
        self, image_ids: Iterable[ImageId], truth: Any, prediction: Any, *, jobs: int | None = None
    ) -> None:
        """Add all these images or none.

        Parameters
        ----------
        image_ids : sequence of str or int
        truth, prediction : lists of maps, or arrays with the images along the first axis
        jobs : int, optional
            Threads; by default the cores available.
        """
        if isinstance(image_ids, str):
            raise InputError(f"image_ids is {image_ids!r}; give a list with an id for each image")
        check_ordered(image_ids, "image_ids")
        keys = [as_image_id(image_id) for image_id in as_items(image_ids)]
        truths, predictions = (
            _as_batch(truth, "truth", len(keys)),
            _as_batch(prediction, "prediction", len(keys)),
        )
        is_large = sum(map(_pixel_count, truths)) >= _PIXELS_FOR_THREADS
        threads = min(thread_count(jobs), len(keys) if is_large else 1)
        images = zip(keys, truths, predictions, strict=True)
        with closing(map_in_threads(lambda image: self.make_record(*image), images, threads)) as records:
            self.store(list(zip(keys, records, strict=True)))

    def merge(self, other: "Evaluator") -> None:
        """Take in another evaluator's images. An image that both have counts once."""
        if not isinstance(other, Evaluator):
            raise InputError(f"cannot merge {other!r:.80}; give an Evaluator, as Evaluator.load returns")
        with _lock:
            trust_ids = self.setup.settings.trust_ids or other.setup.settings.trust_ids
            name, other_name = self.setup.settings.name, other.setup.settings.name
            if name and other_name and name != other_name:
                raise InputError(
                    f"cannot merge two runs: name is {name!r} against {other_name!r}; give both one"
                )
            ours, theirs = (
                setup._replace(settings=setup.settings._replace(trust_ids=trust_ids, name=name or other_name))
                for setup in (self.setup, other.setup)
            )
            if difference := ours.difference(theirs):
                raise InputError(
                    f"cannot merge runs with unlike settings: {difference}; make both the same way"
                )
            if difference := other_system(self._origins, other._origins):
                raise InputError(f"cannot merge shards of two systems: {difference}")
            if ours.settings.aliases and theirs.settings.aliases:
                ours.settings.aliases.adopt(theirs.settings.aliases)
            self.store(other.records().items())
            self.setup = ours

    @collector_paused()
    def result(self, **options: Any) -> Result:
        """Return the `Result` of the images so far. `options` replace the evaluator's own, for it alone."""
        setup, records = (
            self.setup._replace(settings=self.setup.settings.changed(with_links_read(options))),
            self.records(),
        )
        setup.check_options(records, self.setup.settings)
        return Result(Dataset(setup, records))

    def save(self, path: StrPath) -> None:
        """Write the run. An earlier saved run at `path` is replaced, and any other file is refused."""
        check_path("path", path)
        write_run(path, self.setup, self.records())

    @classmethod
    def load(
        cls, path: StrPath, *, classes: Any = None, predicted_classes: Any = None, **options: Any
    ) -> Self:
        """Return the run saved at `path`. Tables and options that are given replace its own."""
        check_path("path", path)
        return cls.reopened(path, *read_run(path), classes, predicted_classes, options)

    @classmethod
    def reopened(
        cls,
        path: StrPath,
        saved: Setup,
        records: Mapping[ImageId, Record],
        classes: Any,
        predicted_classes: Any,
        options: Mapping[str, Any],
    ) -> Self:
        setup = make_setup(
            saved.classes if classes is None else classes,
            saved.predicted_classes if predicted_classes is None else predicted_classes,
            saved.settings.changed(with_links_read(options)),
            saved.wordnet,
        )
        try:
            setup.check_options(records, saved.settings)
            setup.check_tables(records)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return cls.from_records(setup, records)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_records, (self.setup, self.records())

    def __repr__(self) -> str:
        return f"<Evaluator of {len(self)} images>"

    def make_record(self, image_id: ImageId, truth: Any, prediction: Any) -> Record:
        record = self.setup.measure(image_id, truth, prediction)
        if self.setup.settings.strict and record.truth.table is not None:
            guesses = label_guesses(Vocabulary(self.setup._replace(classes=record.truth.table), ()))
            try:
                refuse(guesses)
            except InputError as error:
                raise InputError(f"image {image_id!r}: {error}") from None
        return record

    def records(self) -> dict[ImageId, Record]:
        with _lock:
            return self._records.copy()

    def store(self, images: Iterable[tuple[ImageId, Record]]) -> None:
        if self.setup.settings.aliases:
            images = list(images)
            self._ask_aliases({side.table: None for _, one in images for side in (one.truth, one.prediction)})
        with _lock:
            new: dict[ImageId, Record] = {}
            for image_id, record in images:
                earlier = new.get(image_id) or self._records.get(image_id)
                if earlier is None:
                    has_table = record.truth.table is not None or record.prediction.table is not None
                    new[image_id] = self._sharing_tables(record) if has_table else record
                elif difference := record_difference(earlier, record):
                    raise InputError(
                        f"image {image_id!r} came before with {difference}; give each image its own id"
                    )
                elif record.origin and record.origin != earlier.origin:
                    new[image_id] = earlier._replace(origin=joined(earlier.origin, record.origin))
            self._records.update(new)
            for record in new.values():
                self._origins.add(record.origin)

    def _sharing_tables(self, record: Record) -> Record:
        """Equal tables are kept once, since a large vocabulary may come anew with each image."""

        def shared(legend: Legend) -> Legend:
            table = legend.table
            return legend if table is None else legend._replace(table=self._tables.setdefault(table, table))

        return record._replace(truth=shared(record.truth), prediction=shared(record.prediction))


def compare(
    a: Result | Evaluator | StrPath,
    b: Result | Evaluator | StrPath,
    *,
    draws: int = 1000,
    level: float = 0.95,
    seed: int = 0,
) -> Comparison:
    """Tell how B differs from A, and whether that is more than chance.

    Parameters
    ----------
    a, b : Result, Evaluator or the path of a saved run
        Both need the same images, truth and options. Their predicted vocabularies may differ.
    draws, level, seed : int, float, int
        Of the bootstrap intervals.

    Returns
    -------
    Comparison
        With a `Difference`, B minus A, for each figure that has an interval.

    Examples
    --------
    >>> a, b = locsem.Evaluator(["sky", "cow"]), locsem.Evaluator(["sky", "cow"])
    >>> a.add_batch([1, 2], [[[0, 1]]] * 2, [[[0, 0]]] * 2)
    >>> b.add_batch([1, 2], [[[0, 1]]] * 2, [[[0, 1]]] * 2)
    >>> locsem.compare(a, b).miou.difference
    0.75
    """
    options = BootstrapOptions(draws, level, seed).checked()
    return Comparison(_as_result(a, "A"), _as_result(b, "B"), options)


def _as_result(run: object, name: str) -> Result:
    if isinstance(run, str | os.PathLike):
        if os.path.isdir(run):
            raise InputError(
                f"{run}: is a folder; score it with `locsem score --save FILE`, and compare the saved runs"
            )
        run = Evaluator.load(run)
    if isinstance(run, Result):
        return run
    if not isinstance(run, Evaluator):
        raise InputError(f"{name} is {run!r:.80}; give a Result, an Evaluator or the path of a saved run")
    try:
        return run.result()
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _pixel_count(item: Any) -> int:
    """0 where it cannot be told without converting the map."""
    return math.prod(getattr(item.ids if isinstance(item, Segmentation) else item, "shape", None) or (0,))


def _as_batch(maps: Any, name: str, count: int) -> Sequence[Any]:
    if isinstance(maps, Segmentation | Instances):
        raise InputError(f"{name} is one {type(maps).__name__}; give a list with one for each image")
    if hasattr(maps, "shape") or not isinstance(maps, Iterable) or isinstance(maps, str):
        maps = as_array(maps, name)
        if maps.ndim < 3 and maps.dtype != object:
            raise InputError(f"{name} has the shape {maps.shape}; give (images, height, width), or use add")
    items = list(maps)
    if len(items) != count:
        raise InputError(f"there are {count} image ids, but {name} has {len(items)} maps; give one for each")
    return items
