"""The overlap table: how many pixels each pair of a truth id and a predicted id shares."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._ext import components, counting
from locsem.records._pixels import Pixels

NARROW_CELL = np.dtype([("truth", "<u2"), ("prediction", "<u2"), ("pixels", "<u4")])
WIDE_CELL = np.dtype([("truth", "<i8"), ("prediction", "<i8"), ("pixels", "<i8")])

Extras = Mapping[str, NDArray[Any]]

_PIECES = ("pieces", "truth_piece_ids", "predicted_piece_ids")
_BUFFER_PIXELS = 1 << 15


class Overlap(NamedTuple):
    """A cell holds positions among the ids, which rise. Equal tables are equal byte for byte."""

    truth_ids: tuple[int, ...]
    predicted_ids: tuple[int, ...]
    packed: bytes
    wide: bool

    @property
    def cells(self) -> NDArray[np.void]:
        return np.frombuffer(self.packed, WIDE_CELL if self.wide else NARROW_CELL)

    @property
    def cell_count(self) -> int:
        return len(self.packed) // (WIDE_CELL if self.wide else NARROW_CELL).itemsize


def count_overlap(truth: Pixels, prediction: Pixels) -> Overlap:
    """The maps have one shape."""
    stretches: Any
    if truth.flags.c_contiguous and prediction.flags.c_contiguous:
        stretches = ((truth, prediction),)
    elif truth.flags.f_contiguous and prediction.flags.f_contiguous:
        stretches = ((truth.T, prediction.T),)
    else:
        access: Any = [["readonly", "contig"]] * 2
        stretches = np.nditer(
            (truth, prediction),
            ["external_loop", "buffered"],
            access,
            buffersize=_BUFFER_PIXELS,
        )
    return Overlap._make(counting.count_pairs(stretches, truth.dtype, prediction.dtype))


def count_pieces(truth: Pixels, prediction: Pixels) -> Overlap:
    """The table of connected pieces, in order of id and then of first pixel.

    In place of an id, each piece has its id's position among the map's distinct ids.
    """
    (truth_pieces, truth_owners), (predicted_pieces, predicted_owners) = map(_pieces, (truth, prediction))
    overlap = count_overlap(truth_pieces, predicted_pieces)
    return overlap._replace(truth_ids=truth_owners, predicted_ids=predicted_owners)


def pieces_to_extras(pieces: Overlap) -> Extras:
    cells = pieces.cells.astype(WIDE_CELL).view(np.int64).reshape(-1, 3)
    return dict(
        zip(_PIECES, (cells, np.array(pieces.truth_ids), np.array(pieces.predicted_ids)), strict=True)
    )


def pieces_from_extras(extras: Extras) -> Overlap:
    cells, truth_ids, predicted_ids = (extras[name] for name in _PIECES)
    return Overlap(tuple(truth_ids.tolist()), tuple(predicted_ids.tolist()), cells.tobytes(), wide=True)


def _pieces(pixels: Pixels) -> tuple[Pixels, tuple[int, ...]]:
    flat = np.require(pixels, requirements=["C", "A"]).ravel()
    if flat.dtype == bool:
        flat = flat.view(np.uint8) != 0
    height, width = (1, *pixels.shape)[-2:]
    starts, first_runs = components.connected_runs(flat.view(f"u{flat.itemsize}"), height, width)
    heads = np.flatnonzero(first_runs == np.arange(len(first_runs)))
    owners = np.unique(flat[starts[heads]], return_inverse=True)[1]
    order = np.argsort(owners, kind="stable")
    numbers = np.empty(len(first_runs), np.min_scalar_type(len(heads)))
    numbers[heads[order]] = np.arange(len(heads))
    return np.repeat(numbers[first_runs], np.diff(starts)), tuple(owners[order].tolist())
