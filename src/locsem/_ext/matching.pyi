from typing import Any

import numpy as np
from numpy.typing import NDArray

def rank(images: NDArray[Any], groups: NDArray[Any], image_count: int, ranks: NDArray[np.int32]) -> None: ...
def reach(
    ious: NDArray[np.float64], thresholds: NDArray[np.float64], reached: NDArray[np.uint16]
) -> None: ...
def candidates(
    predictions: NDArray[np.int32],
    truths: NDArray[np.int32],
    places: NDArray[np.int32],
    classes: NDArray[np.int32],
    true_classes: NDArray[np.int32],
) -> NDArray[np.int64]: ...
def match(
    predictions: NDArray[np.int32],
    truths: NDArray[np.int32],
    ious: NDArray[np.float64],
    reached: NDArray[np.uint16],
    truth_ranks: NDArray[np.int32],
    ignored: NDArray[np.bool_],
    crowd: NDArray[np.bool_],
    hits: NDArray[np.uint16],
    excused: NDArray[np.uint16],
) -> None: ...
def pool(
    class_starts: NDArray[np.int64],
    images: NDArray[np.int32],
    hits: NDArray[np.uint16],
    excused: NDArray[np.uint16],
    chosen: NDArray[np.bool_],
    truths: NDArray[np.int64],
    recalls: NDArray[np.float64],
    averages: NDArray[np.float64],
    curves: NDArray[np.float64] | None,
) -> None: ...
