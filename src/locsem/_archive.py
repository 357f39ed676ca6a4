"""The container of everything locsem stores: a zip of NumPy arrays with a versioned JSON header."""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem._files import StrPath, check_output, check_path, replacing
from locsem._version import __version__

_HEADER = "locsem.json"
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ARRAY_HEADER_BYTES, _ITEM_BYTES = 4096, 1024

# The level that is written packs even zeros by no more than 230 to 1.
FREE_BYTES, MAX_GROWTH = 32 << 20, 250


def write_archive(
    path: StrPath, kind: str, version: int, content: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write atomically. `kind` is what messages call the file, such as "saved run"."""
    header = {"kind": kind, "format_version": version, "written_by": __version__, "content": content}
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_HEADER, "w", force_zip64=True) as member:
            member.write(json.dumps(header, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def check_archive_output(path: StrPath, kind: str, inputs: Iterable[object] = ()) -> None:
    """As `check_output`. Workbooks, models, saved runs and archives of photos are all zip files."""
    check_output(path, kind, lambda found: f'"kind": "{kind}"' in header_start(found), inputs)


def header_start(path: StrPath) -> str:
    """The header's first few hundred characters, or none if the file is no archive of locsem's."""
    with suppress(InputError), _reading(path, "file"), zipfile.ZipFile(path) as file:
        if file.getinfo(_HEADER).compress_type in _METHODS:
            with file.open(_HEADER) as member:
                return member.read(512).decode("latin-1")
    return ""


class Archive:
    """An open file. An array is unpacked only when it is asked for."""

    def __init__(self, path: StrPath, kind: str, newest: int, file: zipfile.ZipFile) -> None:
        self._path, self._kind, self._file = path, kind, file
        self._allowed = FREE_BYTES + MAX_GROWTH * os.path.getsize(path)
        size = self._size(_HEADER)
        with file.open(_HEADER) as member:
            header = json.loads(member.read(size))
        _check_header(path, header, kind, newest)
        self.version: int = header["format_version"]
        self.content: dict[str, Any] = header["content"]
        self.names = [name.removesuffix(".npy") for name in file.namelist() if name.endswith(".npy")]

    def array(self, name: str, most: int | None = None) -> NDArray[Any]:
        """`most` is the number of items past which the array cannot be right, and is not unpacked."""
        with _reading(self._path, self._kind):
            size = self._size(f"{name}.npy")
            with self._file.open(f"{name}.npy") as member:
                start = io.BytesIO(member.read(_ARRAY_HEADER_BYTES))
                if np.lib.format.read_magic(start) != (1, 0):
                    raise ValueError(f"{name} has another version of NumPy's format")
                shape, _, dtype = np.lib.format.read_array_header_1_0(start)
                count = math.prod(shape)
                fits = 0 < dtype.itemsize <= _ITEM_BYTES and count * dtype.itemsize == size - start.tell()
                if not dtype.hasobject and (not fits or (most is not None and count > most)):
                    raise InputError(
                        f"{self._path}: is a damaged {self._kind} ({name} cannot have the shape {shape}); "
                        "make it again"
                    )
                member.seek(0)
                return np.lib.format.read_array(member, allow_pickle=False)

    def _size(self, name: str) -> int:
        member = self._file.getinfo(name)
        if member.compress_type not in _METHODS:
            raise ValueError(f"{name} is not packed by deflate")
        self._allowed -= member.file_size
        if self._allowed < 0:
            raise InputError(
                f"{self._path}: unpacks to more than the limit of {FREE_BYTES >> 20} MiB plus {MAX_GROWTH} "
                f"times its size, which no {self._kind} does; make it again"
            )
        return member.file_size


@contextmanager
def open_archive(path: StrPath, kind: str, newest: int) -> Iterator[Archive]:
    """Open a file of this kind, up to format version `newest`."""
    check_path(f"the {kind}", path)
    with ExitStack() as stack:
        with _reading(path, kind):
            archive = Archive(path, kind, newest, stack.enter_context(zipfile.ZipFile(path)))
        yield archive


def read_archive(
    path: StrPath, kind: str, newest: int
) -> tuple[int, dict[str, Any], dict[str, NDArray[Any]]]:
    """The format version, content and all arrays."""
    with open_archive(path, kind, newest) as archive:
        return archive.version, archive.content, {name: archive.array(name) for name in archive.names}


@contextmanager
def _reading(path: StrPath, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        MemoryError,
        RuntimeError,
        TokenError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path}: is not a locsem {kind}, or is truncated or damaged ({error})") from error


def _check_header(path: StrPath, header: dict[str, Any], kind: str, newest: int) -> None:
    if header["kind"] != kind:
        raise InputError(f"{path}: is a locsem {header['kind']}, not a {kind}")
    if header["format_version"] > newest:
        raise InputError(
            f"{path}: has format version {header['format_version']}, from locsem {header['written_by']}, "
            f"and this release reads up to {newest}; upgrade locsem"
        )
