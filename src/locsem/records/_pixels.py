"""Whatever holds a label map, as an array of ids. Integer arrays and CPU tensors are never copied."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError

Pixels = NDArray[Any]


def as_pixels(value: Any, what: str) -> Pixels:
    pixels = value if type(value) is np.ndarray else as_array(value, what)
    if pixels.dtype.kind not in "uib" and pixels.size:
        pixels = _whole_numbers(pixels, what)
    if not 1 <= pixels.ndim <= 3:
        fix = "give one image's (height, width) ids or a volume's, not one-hot; add_batch takes several"
        raise InputError(f"{what} has the shape {pixels.shape}; {fix}")
    if not pixels.size:
        raise InputError(f"{what} has the shape {pixels.shape}, and so no pixels; leave the image out")
    return pixels


def _whole_numbers(values: Pixels, what: str) -> Pixels:
    if values.dtype.kind != "f":
        raise InputError(f"{what} has the dtype {values.dtype}, but a map holds ids; give integers")
    # Above this, neighbouring ids would have been rounded to one float.
    exact = 2.0 ** min(np.finfo(values.dtype).nmant + 1, 63)
    largest = float(np.maximum(values.max(), -values.min()))
    if largest < exact:
        ids = values.astype(np.int32 if largest < 2**31 else np.int64)
        if (ids == values).all():
            return ids
    wrong = values[~(np.abs(values) < exact) | (values != np.rint(values))][0]
    raise InputError(
        f"{what} has the dtype {values.dtype} and the value {wrong}, which is no id; "
        "give integers, such as the argmax of scores"
    )


def refuse_one_hot(pixels: Pixels, what: str, classes: int) -> None:
    """It would pass for a volume of the ids 0 and 1. `classes` is the size of the map's table."""
    for axis in (0, -1) if pixels.ndim > 2 else ():
        if _is_one_hot(np.moveaxis(pixels, axis, 0), classes):
            raise InputError(
                f"{what}, of shape {pixels.shape}, is one-hot; give ids, as its argmax over the classes, "
                "or `trust_ids=True` if it is a volume"
            )


def _is_one_hot(channels: Pixels, classes: int) -> bool:
    """Void pixels are in no channel, and the background's may be left out."""
    if len(channels) < 2:
        return False
    fits_table = classes > 2 and len(channels) in (classes - 1, classes)
    # A few pixels tell nearly every volume, at no cost.
    few = channels[(slice(None), *(slice(None, None, side // 16 + 1) for side in channels.shape[1:]))]
    for part in (few, channels):
        counts = np.count_nonzero(part, axis=0)
        if counts.max() > 1 or not (fits_table or counts.mean() >= 0.5):
            return False
    if len(channels) == classes:
        is_telling = fits_table or counts.size >= 16 or counts.all()
    else:
        # A thin volume may have one slice full, or few enough pixels to look so by chance.
        used = np.count_nonzero(channels.reshape(len(channels), -1).any(axis=1))
        is_telling = counts.size >= 64 and (fits_table or used > 1)
    top = channels.max()
    return bool(is_telling and top in (1, 255) and np.count_nonzero(channels == top) == counts.sum())


def as_array(value: Any, what: str) -> NDArray[Any]:
    if hasattr(value, "detach"):
        return _from_tensor(value, what)
    if hasattr(value, "getbands"):
        return _from_image(value, what)
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise InputError(f"{what} has masked pixels; give them an ignored id, as with array.filled(255)")
    if isinstance(value, str | bytes) or hasattr(value, "__fspath__") or value is None:
        raise InputError(f"{what} is {value!r:.80}; give an array. locsem.jobs.score_folders reads files")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not a rectangular array; give rows of one length ({error})") from None
    if array.dtype.kind in "fO" and isinstance(value, list | tuple):
        # NumPy makes floats of a list that has ids both below and above 2**63.
        items = np.array(value, object)
        if all(isinstance(item, int | np.integer) and 0 <= item < 2**64 for item in items.flat):
            return items.astype(np.uint64)
    return array


def _from_tensor(tensor: Any, what: str) -> NDArray[Any]:
    try:
        tensor = tensor.detach().cpu()
        # NumPy has no bfloat16.
        narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return np.asarray((tensor.float() if narrow else tensor).numpy())
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{what} is a tensor without plain values; give a dense one ({error})") from None


def _from_image(image: Any, what: str) -> NDArray[Any]:
    array = np.asarray(image)
    if array.ndim == 2:
        return array
    if image.mode == "RGB" and (array == array[..., :1]).all():
        return array[..., 0]
    raise InputError(f"{what} is an image in mode {image.mode}, which holds colours; give one channel of ids")
