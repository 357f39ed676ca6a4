"""What an alpha channel means in a map."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath

BLACK = (0, 0, 0)


class Look(NamedTuple):
    """How a picture is to be taken."""

    backdrop: tuple[int, int, int] = BLACK  # the colour of transparent pixels
    binary: bool = False  # a mask whose edges may be smooth, and whose compression may be lossy


PLAIN = Look()


def without_alpha(path: StrPath, pixels: NDArray[Any], look: Look = PLAIN) -> NDArray[Any]:
    """The grey values of two channels, or the colours of three or four."""
    if pixels.shape[2] == 3:
        return pixels
    values, alpha = pixels[..., :-1], pixels[..., -1:]
    highest = alpha.max()
    # Some programs write 0 for an alpha that they do not use, but transparent white is an empty canvas.
    if alpha.min() != highest or (highest == 0 and values.min() == 255):
        values = _over_backdrop(path, values, alpha, highest, look)
    return values[..., 0] if values.shape[2] == 1 else values


def _over_backdrop(
    path: StrPath, values: NDArray[Any], alpha: NDArray[Any], highest: int, look: Look
) -> NDArray[Any]:
    """Editors leave any colour under a transparent pixel, so that colour is never read."""
    is_shown = alpha > 0
    backdrop = np.array(look.backdrop if values.shape[2] == 3 else [0], np.uint8)
    shown = values[is_shown[..., 0]]
    if look.binary and (shown == shown[:1]).all():
        return alpha
    if look.binary:
        return np.asarray(values.astype(np.uint16) * alpha // 255, np.uint8)
    if (is_shown & (alpha != highest)).any():
        raise InputError(
            f"{path}: is partly transparent, as after smoothing or blending; save each pixel opaque or "
            "wholly transparent, or pass `binary=True` for a mask of one class"
        )
    if shown.size and (shown == backdrop).all():
        raise InputError(
            f"{path}: is painted in the colour that its transparent pixels stand for; "
            "save it in another colour, or pass `binary=True` to read its alpha channel as the mask"
        )
    return np.where(is_shown, values, backdrop)
