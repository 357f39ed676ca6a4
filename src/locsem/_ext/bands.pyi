from typing import Any

import numpy as np
from numpy.typing import NDArray

def count_bands(
    truth: NDArray[Any],
    truth_places: NDArray[np.int32] | None,
    prediction: NDArray[Any],
    predicted_places: NDArray[np.int32] | None,
    cell_keys: NDArray[Any],
    d: int,
) -> NDArray[np.int64]: ...
