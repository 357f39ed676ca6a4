"""NIfTI volumes, through nibabel."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.maps._checks import check_size, decoding

NIFTI_SUFFIXES = (".nii", ".nii.gz")

_SECOND_VERSION_SIZE = 540  # of the header, which begins with its own size


def read_nifti(path: StrPath, max_pixels: int, like: StrPath | None = None) -> NDArray[Any]:
    """With nibabel's axes, or turned to the orientation of the NIfTI file `like`."""
    from nibabel.orientations import apply_orientation

    with _opened(path) as (image, file):
        check_size(path, image.shape, max_pixels)
        if any(size > 1 for size in image.shape[3:]):
            raise InputError(f"{path}: has the shape {image.shape}; save one id for each voxel")
        values = np.asarray(image.dataobj).reshape((*image.shape, 1, 1)[:3])
        values = _unscaled(values, image.dataobj)
        file.read(1)  # gzip checks its checksum on reaching the end
        if like is not None and (turn := _turn(path, image, like)) is not None:
            values = apply_orientation(values, turn)
    return values[..., 0] if values.shape[2] == 1 else values


def _unscaled(values: NDArray[Any], stored: Any) -> NDArray[Any]:
    """nibabel spreads floats over the range of a header's integer type, so 1 may come back as 0.996."""
    if values.dtype.kind != "f" or stored.dtype.kind not in "iu" or abs(stored.slope) >= 0.5:
        return values
    rounded: NDArray[Any] = np.rint(values)
    return rounded if np.abs(values - rounded).max(initial=0) <= 0.51 * abs(stored.slope) else values


@contextmanager
def _opened(path: StrPath) -> Iterator[tuple[Any, Any]]:
    import nibabel

    with decoding(path, "NIfTI file"), open(path, "rb") as stored:
        file: Any = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(b"\x1f\x8b") else stored
        start = file.read(4)
        is_second = _SECOND_VERSION_SIZE in (int.from_bytes(start, "little"), int.from_bytes(start, "big"))
        kind = nibabel.Nifti2Image if is_second else nibabel.Nifti1Image
        file.seek(0)
        yield kind.from_file_map(kind.make_file_map({"image": file}), mmap=False), file


def _turn(path: StrPath, image: Any, like: StrPath) -> NDArray[Any] | None:
    """None where the stored voxels are to be compared: the orientations agree, or one file states none."""
    from nibabel import orientations

    with _opened(like) as (other, _):
        if not all(one.header["sform_code"] or one.header["qform_code"] for one in (image, other)):
            return None
        ours, theirs = (orientations.io_orientation(one.affine) for one in (image, other))
    if np.isnan([ours, theirs]).any() or np.array_equal(ours, theirs):
        return None
    # An affine that a script made up would otherwise mirror a right prediction.
    turn: NDArray[Any] = orientations.ornt_transform(ours, theirs)
    voxel = max(np.linalg.norm(one.affine[:3, :3], axis=0).max() for one in (image, other))
    if not np.allclose(_extent(image), _extent(other), rtol=0, atol=voxel):
        codes = ["".join(orientations.ornt2axcodes(one)) for one in (ours, theirs)]
        raise InputError(
            f"{path}: has the orientation {codes[0]}, where {like} has {codes[1]}, and covers another "
            "part of space; save it with the truth's affine, resampled to the truth's voxels if need be"
        )
    return turn


def _extent(image: Any) -> NDArray[Any]:
    edges = [(-0.5, size - 0.5) for size in (*image.shape, 1, 1)[:3]]
    corners = np.array(list(product(*edges, [1]))) @ image.affine[:3].T
    return np.array([corners.min(0), corners.max(0)])
