"""From what a user gives to the list of images to score."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import PurePath
from typing import NamedTuple

from locsem._arguments import check_choice
from locsem._errors import InputError, some
from locsem._threads import map_in_threads
from locsem.formats.annotations import stamp_of
from locsem.formats.maps import TEXT_SUFFIXES
from locsem.jobs._image_list import listed_positions, read_list
from locsem.jobs._pairing import Found, image_ids, pair_up, without_ending
from locsem.jobs.sources import Item, Reading, Source, layout_of
from locsem.records import Setup

_DIGEST_BATCH = 256
_MISSING = ("error", "miss", "skip")
# A folder of this name says little without the one above it.
_SPLITS = ("train", "training", "val", "validation", "test", "testing")


class Pair(NamedTuple):
    image_id: str
    truth: Item
    prediction: Item | None


class Plan:
    """`notes` tell the user what was decided for them. Without predictions, every image abstains."""

    def __init__(
        self,
        truth: Source,
        predictions: Source | None,
        setup: Setup,
        missing: str,
        resize: bool,
        notes: Iterable[str] = (),
        images: object = None,
    ) -> None:
        self.truth, self.predictions, self.setup = truth, predictions, setup
        self.missing, self.resize = check_choice("missing", missing, _MISSING), bool(resize)
        truth.prepare(setup.settings, predictions)
        if predictions:
            predictions.prepare(setup.settings, truth)
        self.notes = list(dict.fromkeys([*notes, *truth.notes, *(predictions.notes if predictions else ())]))
        self._list = None if images is None else read_list(images)
        self._skipped: list[str] = []
        self.unlisted: set[str] = set()  # the truth's images that the list leaves out
        self.found = self._paired()  # the truth and the prediction, by image id

    def __len__(self) -> int:
        return len(self.found)

    @property
    def image_ids(self) -> list[str]:
        return list(self.found)

    def pair(self, image_id: str) -> Pair:
        return Pair(image_id, self.truth.item(self.found[image_id][0]), self._prediction(image_id))

    def _prediction(self, image_id: str) -> Item | None:
        found = self.found[image_id][1]
        return self.predictions.item(found) if found and self.predictions else None

    def origin(self, **more: object) -> str:
        """Lets `reopen` find the files again, from any working folder."""
        truth, predictions = self.truth, self.predictions
        described = {
            "truth": _absolute(truth.reading)._asdict(),
            "predictions": predictions and _absolute(predictions.reading)._asdict(),
            "names": [_short(source.reading.path) if source else "" for source in (truth, predictions)],
            "missing": self.missing,
            "resize": self.resize,
            "images": len(self),
            "skipped": len(self._skipped),
            "images_digest": stamp_of(self.image_ids),
            "truth_digest": stamp_of(sorted([*self.found, *self._skipped])),
        }
        return json.dumps(described | more)

    def job_digest(self, shard: object) -> str:
        """The same for each start of one command, though its files may have changed."""
        paths = [os.path.realpath(source.reading.path) for source in (self.truth, self.predictions) if source]
        return stamp_of(paths, shard, self._list and self._list[1])

    def predictions_digest(self, jobs: int | None) -> str:
        """Tells one system from another. It covers every image, since two may differ on any one."""

        def of_image(image_id: str) -> object:
            try:
                return (item := self._prediction(image_id)) and item.digest()
            except (InputError, OSError):
                # The shard that has this image will say what is wrong with it.
                return None

        def of_batch(start: int) -> str:
            return stamp_of(list(map(of_image, ids[start : start + _DIGEST_BATCH])))

        ids = self.image_ids
        with closing(map_in_threads(of_batch, range(0, len(ids), _DIGEST_BATCH), jobs)) as parts:
            return stamp_of(*parts)

    def _paired(self) -> dict[str, tuple[Found, Found | None]]:
        truth = self._images(self.truth, self.predictions.found if self.predictions else [])
        truth = self._without_unlabelled(truth)
        wanted = (
            set(range(len(truth))) if self._list is None else listed_positions(*self._list, truth, self.truth)
        )
        if self.predictions is None:
            ids = image_ids(truth)
            return dict(sorted((ids[i], (truth[i], None)) for i in wanted))
        predictions = self._images(self.predictions, truth)
        pairs = self._partners(truth, predictions, self.predictions)
        partners = {i: predictions[j] for i, j in pairs.items() if i in wanted}
        skipped = self._settle_missing({i: truth[i] for i in sorted(wanted)}, partners, self.predictions)
        taken = set(pairs.values())
        if extra := [found.path for i, found in enumerate(predictions) if i not in taken]:
            self._note("Predictions with no truth, left out", extra)
        ids = image_ids(truth)
        self._skipped = [ids[i] for i in skipped]
        self.unlisted = {key for i, key in enumerate(ids) if i not in wanted}
        return dict(sorted((ids[i], (truth[i], partners.get(i))) for i in wanted - skipped))

    def _partners(self, truth: list[Found], predictions: list[Found], source: Source) -> dict[int, int]:
        if self.truth.is_one_image and source.is_one_image:
            return {0: 0}
        pairs = pair_up(truth, predictions, by_number=bool(self.truth.image_ids or source.image_ids))
        if not pairs and (cut := without_ending(predictions, truth)):
            self.notes.append(f"The predictions' names pair without their ending {cut[0]}")
            pairs = pair_up(truth, cut[1], by_number=False)
        elif not pairs and (cut := without_ending(truth, predictions)):
            self.notes.append(f"The truth's names pair without their ending {cut[0]}")
            pairs = pair_up(cut[1], predictions, by_number=False)
        if not pairs and (predictions or not source.lists_only_detections):
            raise InputError(
                f"no prediction has the name of a truth map: {self.truth.reading.path} has "
                f"{some((found.name for found in truth), 3)}, and {source.reading.path} has "
                f"{some((found.name for found in predictions), 3) or 'none'}; "
                "name each prediction as its truth"
            )
        return pairs

    def _settle_missing(
        self, truth: dict[int, Found], partners: dict[int, Found], source: Source
    ) -> set[int]:
        """The positions of the truth to leave out."""
        lacking = [i for i in truth if i not in partners or partners[i].full_name in source.unmentioned]
        paths = [truth[i].path for i in lacking]
        if not lacking:
            return set()
        if self.missing == "skip":
            self._note("Images with no prediction, left out", paths)
            return set(lacking)
        if source.lists_only_detections or len(partners) == len(truth):
            self._note("Images that the results do not mention, scored as nothing found", paths)
        elif self.missing == "miss":
            self._note("Images with no prediction, counted as misses", paths)
        else:
            raise InputError(
                f"there is no prediction for {some(paths, 3)}; add what is missing, or pass "
                '`missing="miss"` to count such images as misses, or `missing="skip"` to leave them out'
                + ("" if self._list else ". For one split of a data set, give its list with `images`")
            )
        return set()

    def _images(self, source: Source, others: list[Found]) -> list[Found]:
        if skipped := dict.fromkeys(source.not_images(others)):
            paths = [found.path for found in skipped]
            kind = "Text files" if all(path.lower().endswith(TEXT_SUFFIXES) for path in paths) else "Files"
            self._note(f"{kind} that hold no map, skipped", paths)
        return [found for found in source.found if found not in skipped] if skipped else source.found

    def _without_unlabelled(self, truth: list[Found]) -> list[Found]:
        """With no table, a map with no labels of its own is work that `locsem label` has not reached."""
        unlabelled = [found.path for found in truth if found.labels is None]
        if self.setup.classes is not None or len(unlabelled) in (0, len(truth)):
            return truth
        self._note("Truth maps with no .labels.txt, left out", unlabelled)
        return [found for found in truth if found.labels is not None]

    def _note(self, title: str, paths: list[str]) -> None:
        self.notes.append(f"{title}: {len(paths)} ({some(paths, 3)})")


def _short(path: str) -> str:
    """A folder above is named only where it was typed, as in gtFine/val."""
    name, typed = os.path.basename(os.path.abspath(path)), PurePath(path)
    is_split = name.lower() in _SPLITS and not typed.is_absolute() and ".." not in typed.parts
    return "/".join(typed.parts[-2:]) if is_split and typed.parts else name


def _absolute(reading: Reading) -> Reading:
    return reading._replace(
        path=os.path.abspath(reading.path), masks=reading.masks and os.path.abspath(reading.masks)
    )


def reopen(origin: str, setup: Setup) -> Plan:
    """The plan of the job that wrote `origin`, as its files are now."""
    stored = json.loads(origin)
    ours, theirs = Reading(**stored["truth"]), Reading(**stored["predictions"])
    truth = layout_of(ours.path)(ours, None, theirs.path)
    return Plan(truth, layout_of(theirs.path)(theirs, truth, ours.path), setup, "miss", stored["resize"])


def about_predictions(error: InputError) -> InputError:
    """The readers' messages name the truth's arguments."""
    return InputError(re.sub(r"`(id_column|masks|variable)\b", r"`predicted_\1", str(error)))
