"""Warnings that a map's ids are one away from its table's."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from locsem.scoring._arrays import Ints
from locsem.scoring._class_map import ClassMap
from locsem.scoring._dataset import Dataset

_SAMPLE = 200
_SHIFTS = (0, -1, 1)


def shift_warnings(dataset: Dataset, class_map: ClassMap) -> Iterator[str]:
    table, catalogue = dataset.setup.classes, dataset.catalogue
    if table is None or not catalogue.has_one_table:
        return
    zero_is_void = 0 in table.ignore or (0 in table._entries and 0 not in catalogue.entry_numbers[None])
    if zero_is_void and 255 not in table._entries and 255 not in table.ignore:
        holders = (record for record in dataset.records if record.truth.keys is None)
        if any(255 in record.overlap.truth_ids for record in holders):
            yield (
                "The truth holds 255, which its table does not name, while the table takes 0 for unlabelled. "
                "Such maps usually hold each id less one; if so, give a table or preset that counts from 0 "
                "(`locsem classes` lists the presets)."
            )
    if None in catalogue.word_numbers:
        yield from _agreement_warning(dataset, class_map)


def _agreement_warning(dataset: Dataset, class_map: ClassMap) -> Iterator[str]:
    catalogue, none = dataset.catalogue, len(class_map.classes)
    # A row for each shift of the truth, and a column for each of the prediction.
    right, labelled = np.zeros((len(_SHIFTS), len(_SHIFTS))), np.zeros((len(_SHIFTS), 1))
    for record in dataset.records[:: len(dataset) // _SAMPLE + 1]:
        if record.prediction.table is not None:
            continue
        overlap = record.overlap
        truth = _shifted(record.truth.keys_of(overlap.truth_ids), catalogue.entry_numbers[None])
        predicted = _shifted(record.prediction.keys_of(overlap.predicted_ids), catalogue.word_numbers[None])
        cells = overlap.cells
        truth = class_map.classes.of_entry[truth][:, cells["truth"]]
        predicted = class_map.of_word[predicted][:, cells["prediction"]]
        pixels = (truth != none) * cells["pixels"].astype(np.float64)
        right += ((truth[:, None] == predicted) * pixels[:, None]).sum(axis=2)
        labelled[:, 0] += pixels.sum(axis=1)
    # A shift that leaves little truth labelled must not win on that little.
    agreement = right / np.maximum(labelled, max(labelled[0, 0], 1))
    options = [(agreement[0, i], "predicted", _SHIFTS[i]) for i in (1, 2)]
    if not dataset.setup.has_own_table:
        options += [(agreement[i, 0], "truth", _SHIFTS[i]) for i in (1, 2)]
    best, side, shift = max(options)
    if best > max(2 * agreement[0, 0], agreement[0, 0] + 0.2):
        change = "added to" if shift > 0 else "taken from"
        flag = "--classes" if side == "truth" else "--predicted-classes"
        yield (
            f"With 1 {change} each {side} id, {best:.0%} of pixels would be right, against "
            f"{agreement[0, 0]:.0%} now. If the ids are shifted, give {flag} a table or preset that numbers "
            "them as the maps do (`locsem classes` lists the presets)."
        )


def _shifted(keys: Sequence[int | None], numbers: Mapping[int | None, int]) -> Ints:
    return np.array(
        [[0 if key is None else numbers.get(key + shift, 0) for key in keys] for shift in _SHIFTS]
    )
