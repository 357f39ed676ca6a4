"""NumPy's .npy and .npz files."""

import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.formats.maps._checks import check_size, decoding


def read_npy(path: StrPath, max_pixels: int) -> NDArray[Any]:
    with decoding(path, ".npy file"), open(path, "rb") as file:
        return _read_array(path, file, max_pixels)


def read_npz(path: StrPath, max_pixels: int, variable: str | None) -> NDArray[Any]:
    with decoding(path, ".npz file"), zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise InputError(f"{path}: is a zip archive without NumPy arrays; save the map with numpy.savez")
        if variable is None:
            maps = [name for name in names if len(names) == 1 or _is_matrix(archive, name)]
            if len(maps) != 1:
                raise InputError(f"{path}: holds the arrays {some(names, 10)}; choose one with `variable`")
            variable = maps[0]
        elif variable not in names:
            raise InputError(
                f"{path}: has no array {variable!r}; choose one of {some(names, 10)} with `variable`"
            )
        with archive.open(f"{variable}.npy") as file:
            return _read_array(path, file, max_pixels)


def _is_matrix(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(f"{name}.npy") as file:
        return len(_header(file)[0]) >= 2


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    is_first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)
    return shape, dtype


def _read_array(path: StrPath, file: IO[bytes], max_pixels: int) -> NDArray[Any]:
    shape, dtype = _header(file)
    if dtype.kind not in "biuf":
        raise InputError(f"{path}: holds values of type {dtype}, not ids; save a plain array of integers")
    check_size(path, shape, max_pixels)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
