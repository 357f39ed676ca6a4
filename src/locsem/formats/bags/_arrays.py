"""One bag in a file of NumPy, torch or HDF5. Its size is checked before its values are read."""

import math
import zipfile
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some

MAX_BAG_VALUES = 2**30
_FEATURE_NAMES = {"features", "feats", "embeddings"}
_NO_FEATURES = {"coords", "coordinates"}
_SAVE_AGAIN = "save or download it again"


def read_array(path: Path) -> NDArray[Any]:
    """An (instances, features) matrix, of the type that it was saved in."""
    try:
        if not path.is_file():
            raise InputError("is a broken link or no regular file; mend or remove it")
        if not path.stat().st_size:
            raise InputError(f"is empty; {_SAVE_AGAIN}")
        x = READERS[path.suffix.lower()](path)
    except InputError:
        raise
    except MemoryError as error:
        raise InputError("does not fit in memory; keep fewer instances or bags") from error
    except Exception as error:  # the libraries raise errors of nearly every class
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(f"is cut short, damaged or unreadable ({cause}); {_SAVE_AGAIN}") from error
    if x.dtype.kind not in "biuf":
        raise InputError(f"holds values of type {x.dtype}; save a matrix of real numbers")
    x = np.ascontiguousarray(x.reshape(x.shape[-2:]), x.dtype.newbyteorder("="))
    if not (np.isfinite(x.min()) and np.isfinite(x.max())):
        row, feature = np.argwhere(~np.isfinite(x))[0]
        raise InputError(f"instance {row}, feature {feature} is {x[row, feature]}; give a finite number")
    return x


def _is_matrix(shape: Sequence[int]) -> bool:
    """A batch of one is passed over."""
    return len(shape) == 2 or (len(shape) == 3 and shape[0] == 1)


def _check_shape(shape: Sequence[int]) -> None:
    if not math.prod(shape):
        raise InputError(f"is an empty bag (its shape is {tuple(shape)}); remove the file")
    if not _is_matrix(shape):
        raise InputError(f"has the shape {tuple(shape)}; save it with the shape (instances, features)")
    if math.prod(shape) > MAX_BAG_VALUES:
        raise InputError(f"declares the shape {tuple(shape)}, and the limit is {MAX_BAG_VALUES:,} values")


def _features_among(arrays: Mapping[Any, Any]) -> Any:
    keys = {name: str(name).casefold() for name in arrays}
    named = [name for name in arrays if keys[name] in _FEATURE_NAMES]
    found = named or [
        n for n, x in arrays.items() if keys[n] not in _NO_FEATURES and _is_matrix(x.shape or ())
    ]
    if len(found) != 1:
        held = f"the arrays {some(map(repr, arrays))}" if arrays else "no array"
        raise InputError(f"holds {held}; save the bag's matrix under the name 'features'")
    return arrays[found[0]]


def _library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f'needs {name}; run `pip install ".[{extra}]"` in a clone of locsem') from error


def _read_npy(path: Path) -> NDArray[Any]:
    # Mapping the file reads only its header, and fails if the values are not all there.
    mapped = np.lib.format.open_memmap(path, "r")
    _check_shape(mapped.shape)
    return np.array(mapped)


def _read_torch(path: Path) -> NDArray[Any]:
    torch = _library("torch", "deep")
    if torch.__version__ < "2.6":  # compared as versions
        raise InputError(f"torch {torch.__version__} may run code in such a file; install 2.6 or later")
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    if size > 8 * MAX_BAG_VALUES:
        raise InputError(f"holds {size:,} bytes, and the limit is {8 * MAX_BAG_VALUES:,}")
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except UnpicklingError as error:
        raise InputError("is damaged, or holds objects that could run code; save only a tensor") from error
    if isinstance(stored, Mapping):
        stored = _features_among({name: x for name, x in stored.items() if torch.is_tensor(x)})
    if not torch.is_tensor(stored):
        raise InputError(f"holds a {type(stored).__name__}; save one (instances, features) tensor")
    _check_shape(stored.shape)
    # The copy lets go of a larger tensor that this one may be a view of.
    return np.array((stored.float() if stored.dtype == torch.bfloat16 else stored).numpy(force=True))


def _read_hdf5(path: Path) -> NDArray[Any]:
    h5py = _library("h5py", "hdf5")
    with h5py.File(path, "r", locking=False) as file:
        own = (name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink))
        stored = _features_among({name: file[name] for name in own if isinstance(file[name], h5py.Dataset)})
        _check_shape(stored.shape or (0,))
        if stored.dtype.kind not in "biuf":
            raise InputError(f"holds values of type {stored.dtype}; save a matrix of real numbers")
        if stored.is_virtual or stored.external:
            raise InputError("takes its values from other files; save them in this one")
        # HDF5 would give zeros for whatever was never written.
        if stored.chunks:
            chunks = math.prod(
                -(-size // chunk) for size, chunk in zip(stored.shape, stored.chunks, strict=True)
            )
            written = stored.id.get_num_chunks() >= chunks
        else:
            written = stored.id.get_storage_size() > 0
        if not written:
            raise InputError(
                f"declares the shape {stored.shape}, but was not written to its end; {_SAVE_AGAIN}"
            )
        return np.asarray(stored[()])


READERS: dict[str, Callable[[Path], NDArray[Any]]] = {
    ".npy": _read_npy,
    ".pt": _read_torch,
    ".pth": _read_torch,
    ".h5": _read_hdf5,
    ".hdf5": _read_hdf5,
}
