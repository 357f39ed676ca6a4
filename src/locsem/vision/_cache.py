"""Arrays kept on disk under a hash of everything that they were computed from."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from locsem._archive import read_archive, write_archive
from locsem._errors import InputError
from locsem._files import StrPath

Arrays = Mapping[str, NDArray[Any]]

_KIND = "cache entry"


@dataclass(frozen=True)
class Cache:
    folder: Path

    @classmethod
    def at(cls, folder: StrPath | None) -> "Cache":
        """The given folder, else LOCSEM_CACHE, else the user's cache."""
        home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        return cls(Path(folder or os.environ.get("LOCSEM_CACHE") or Path(home, "locsem")).absolute())

    def get(self, key: Sequence[object]) -> Arrays | None:
        """A damaged entry is as good as none."""
        path = self._path(key)
        with suppress(InputError):
            _, content, arrays = read_archive(path, _KIND, 1)
            if content == _seal(path, arrays):
                return arrays
        return None

    def put(self, key: Sequence[object], arrays: Arrays) -> None:
        path = self._path(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.folder}: cannot hold the cache: {error.strerror}; name another folder with `cache`"
            ) from error
        write_archive(path, _KIND, 1, _seal(path, arrays), arrays)

    def discard(self, key: Sequence[object]) -> None:
        with suppress(OSError):
            self._path(key).unlink()

    def fetch(self, key: Sequence[object], compute: Callable[[], Arrays]) -> Arrays:
        """The key starts with the kind of entry, which names its subfolder."""
        arrays = self.get(key)
        if arrays is None:
            arrays = compute()
            self.put(key, arrays)
        return arrays

    def _path(self, key: Sequence[object]) -> Path:
        digest = hash_json(key)
        return self.folder / str(key[0]) / digest[:2] / digest[2:40]


def _seal(path: Path, arrays: Arrays) -> dict[str, str]:
    """The zip's own checksums miss an array that is lost, and an entry under another's name."""
    return {"sha256": hash_json([path.name, {name: hash_arrays(array) for name, array in arrays.items()}])}


def hash_file(path: StrPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_arrays(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
