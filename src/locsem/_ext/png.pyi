import numpy as np
from numpy.typing import NDArray

INFLATER: str

def read(path: bytes, max_pixels: int) -> NDArray[np.uint8] | tuple[str, int, int, int, int, int]: ...
def lzw(stream: bytes, size: int) -> NDArray[np.uint8]: ...
