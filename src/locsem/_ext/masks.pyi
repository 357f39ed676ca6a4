import numpy as np
from numpy.typing import NDArray

_Flags = NDArray[np.bool_]
_Floats = NDArray[np.float64]
_Ints = NDArray[np.int64]

def encode(stack: NDArray[np.uint8], starts: _Ints) -> bytes: ...

class Task: ...

def run_together(tasks: tuple[Task, ...]) -> None: ...

class Masks(Task):
    def __init__(self, shape: tuple[int, int], starts: _Ints, counts: NDArray[np.uint32]) -> None: ...
    def extents(self) -> bytes: ...

class PairLists(Task):
    def __init__(
        self,
        truth: object,
        true_starts: _Ints,
        crowd: _Flags,
        found: object,
        starts: _Ints,
        scores: _Floats,
        least: float,
    ) -> None: ...
    def outcome(self) -> tuple[bytes, bytes, list[int]]: ...

class MaskPairs(PairLists): ...
class BoxPairs(PairLists): ...

class OneMap(Task):
    def __init__(
        self,
        masks: Masks,
        labels: _Ints,
        crowd: _Flags,
        scores: _Floats | None,
        min_score: float,
        lowest: int | None,
    ) -> None: ...
    def order(self) -> list[int]: ...
    def runs(self) -> bytes: ...

class MapCells(Task):
    def __init__(self, truth: OneMap, found: OneMap) -> None: ...
    def table(self) -> tuple[tuple[int, ...], tuple[int, ...], bytes, bool]: ...
