"""Finds a run's maps again, and their photos."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.analysis import Result
from locsem.jobs import Plan, Worker, pair_up, reopen
from locsem.records import count_overlap
from locsem.web._pairing import as_found

_CHANGED = "the maps have changed since they were scored; score them again"

Maps = tuple[NDArray[Any], NDArray[Any]]  # the truth and the prediction
Redraw = Callable[[str], Maps]  # for an image that was scored from arrays


class MapFinder:
    """Each method raises an InputError that says why there is nothing to draw."""

    def __init__(self, result: Result, photos: Mapping[str, Path] | None, redraw: Redraw | None) -> None:
        self.dataset, self.photos, self._redraw = result.dataset, photos or {}, redraw
        self._plans: dict[str, Plan | str] = {}
        self._paired: dict[Plan | None, dict[str, Path]] = {}

    def maps(self, position: int) -> Maps:
        image_id, fault = str(self.dataset.image_ids[position]), _CHANGED
        if self._redraw:
            truth, prediction = self._redraw(image_id)
        else:
            plan = self._plan(position)
            if image_id not in plan.image_ids:
                raise InputError(f"the truth map is no longer in {plan.truth.reading.path}")
            pair = plan.pair(image_id)
            truth, prediction = self.dataset.setup.maps(*Worker(plan).read(pair))
            if pair.prediction is None and plan.predictions:
                fault = f"the predicted map is no longer in {plan.predictions.reading.path}"
        overlap = self.dataset.records[position].overlap
        if truth.shape != prediction.shape or count_overlap(truth, prediction) != overlap:
            raise InputError(fault)
        return truth, prediction

    def photo(self, position: int) -> Path:
        plan = None if self._redraw else self._plan(position)
        if plan not in self._paired:
            self._paired[plan] = self._pair_photos(plan)
        if found := self._paired[plan].get(str(self.dataset.image_ids[position])):
            return found
        raise InputError(f"no photo has the name of the map; the photos are called {some(self.photos, 3)}")

    def _plan(self, position: int) -> Plan:
        origin = self.dataset.records[position].origin
        if origin is None:
            raise InputError(
                "the maps were added as arrays, and a run keeps no pixels; score files to see overlays"
            )
        if origin not in self._plans:
            self._plans[origin] = self._reopened(origin)
        if isinstance(plan := self._plans[origin], str):
            raise InputError(plan)
        return plan

    def _reopened(self, origin: str) -> Plan | str:
        for side in ("truth", "predictions"):
            if not os.path.exists(path := json.loads(origin)[side]["path"]):
                return f"{path} is gone; put it back, or score the maps again where they are now"
        try:
            return reopen(origin, self.dataset.setup)
        except InputError as error:
            return str(error)

    def _pair_photos(self, plan: Plan | None) -> dict[str, Path]:
        suffixes = plan.truth.reading.suffixes if plan else ()
        if plan:
            truth = {image_id: found for image_id, (found, _) in plan.found.items()}
        else:
            truth = {name: as_found(name, name, suffixes) for name in map(str, self.dataset.image_ids)}
        offered = [as_found(name, str(path), suffixes) for name, path in self.photos.items()]
        try:
            pairs = pair_up(list(truth.values()), offered, by_number=bool(plan and plan.truth.image_ids))
        except InputError:
            raise InputError(
                "several photos have the name of one map; give the folder that holds only this run's photos"
            ) from None
        return {name: Path(offered[pairs[i]].path) for i, name in enumerate(truth) if i in pairs}
