"""A photo's regions: the pieces that it was cut into, and which of them are joined."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem.web._drawing import drawing
from locsem.web._folders import digest

Groups = tuple[tuple[int, ...], ...]


class Layout:
    """`pieces` holds each pixel's position in `piece_ids`. A group of pieces has the id of its first."""

    def __init__(
        self, piece_ids: list[int], pieces: NDArray[np.uint16], groups: Groups | None = None
    ) -> None:
        self.piece_ids = piece_ids
        self.pieces = pieces
        self.groups = groups or tuple((piece,) for piece in range(len(piece_ids)))
        self.ids = [piece_ids[group[0]] for group in self.groups]

    def regrouped(self, groups: Sequence[Sequence[int]]) -> "Layout":
        ordered = tuple(sorted((first, *sorted(others)) for first, *others in groups))
        return self if ordered == self.groups else Layout(self.piece_ids, self.pieces, ordered)

    def joined_as(self, joined: "Layout") -> "Layout | None":
        """These pieces, grouped into the regions of `joined`; None if joining cannot have made those."""
        if self.pieces.shape != joined.pieces.shape:
            return None
        owners = np.zeros(len(self.piece_ids), np.uint16)
        owners[self.pieces] = joined.pieces
        if not np.array_equal(owners[self.pieces], joined.pieces):
            return None
        groups: list[list[int]] = [[] for _ in joined.piece_ids]
        for piece, owner in enumerate(owners.tolist()):
            gives_its_id = self.piece_ids[piece] == joined.piece_ids[owner]
            groups[owner].insert(0 if gives_its_id else len(groups[owner]), piece)
        found = self.regrouped(groups)
        return found if found.ids == joined.piece_ids else None

    @property
    def is_joined(self) -> bool:
        return len(self.groups) < len(self.piece_ids)

    def id_map(self) -> NDArray[Any]:
        return np.array(self.ids, np.uint64 if self.ids[-1] >= 2**63 else np.int64)[self.regions()]

    @cached_property
    def shares(self) -> list[float]:
        shares: list[float] = (np.bincount(self.regions().ravel()) / self.pieces.size).tolist()
        return shares

    @cached_property
    def drawing(self) -> dict[str, Any]:
        return drawing(self.regions())

    @cached_property
    def digest(self) -> str:
        pixels = hashlib.sha256(self.pieces.data).hexdigest()
        return digest(pixels, self.pieces.shape, self.piece_ids, self.groups)

    @cached_property
    def fingerprint(self) -> str:
        """Of the map alone, whatever was joined. Label files hold it, so it must stay as it is."""
        pixels = hashlib.sha256(self.regions().astype("<u2").tobytes()).hexdigest()
        return digest(pixels, self.pieces.shape, self.ids)

    def regions(self) -> NDArray[np.uint16]:
        """Each pixel's position in `ids`."""
        owners = np.empty(len(self.piece_ids), np.uint16)
        for region, group in enumerate(self.groups):
            owners[list(group)] = region
        return owners[self.pieces]
