"""The folders that a server was given. It reads and writes nothing beyond them."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.vision import list_photos, read_photo

_LOCK_SECONDS = 20


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


class Folder:
    def __init__(self, path: StrPath, follow_links: bool) -> None:
        self.path = Path(path)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{path}: is a file; give a folder")
        self._real = Path(os.path.realpath(path))
        self._follow_links = follow_links
        self._left_out: list[Folder | Photos] = []

    def holds(self, path: StrPath) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._real)

    def leave_out(self, other: "Folder | Photos") -> None:
        """The files of `other` are not this folder's, even where they lie or are linked within it."""
        if not other.holds(self.path):
            self._left_out.append(other)

    def owns(self, file: StrPath) -> bool:
        return not any(other.holds(file) for other in self._left_out)

    def check_writable(self) -> None:
        """The folder itself may be made later, so that looking at photos writes nothing."""
        nearest = next(path for path in (self._real, *self._real.parents) if os.path.exists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{self.path}: cannot be written; keep the labels elsewhere with `out=FOLDER`")

    def confined(self, file: Path) -> Path:
        """Called at each use, since a file can be swapped for a link while the server runs."""
        if not self._follow_links and not self.holds(file):
            raise InputError(
                f"{file}: is a link that leads out of {self.path}; add `follow_links=True` to use it"
            )
        for other in self._left_out:
            if other.holds(file):
                raise InputError(
                    f"{file}: belongs to {other.path}, and cannot serve {self.path} too; "
                    "give folders that lie side by side"
                )
        return file


class Photos:
    """Pages ask for a photo by a key made from its name, so no path ever comes from a request."""

    def __init__(self, path: StrPath, follow_links: bool) -> None:
        self._folder = Folder(path, follow_links)
        self._paths = {name: self._folder.confined(file) for name, file in list_photos(path).items()}
        self.path = self._folder.path
        self._files = {_identity(file) for file in self._paths.values()} - {None}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self.names = {digest(name): name for name in sorted(self._paths, key=_numbers_by_value)}

    def name(self, key: str) -> str:
        if key not in self.names:
            raise InputError(f"{self.path}: has no such photo; load the page again")
        return self.names[key]

    def file(self, name: str) -> Path:
        return self._folder.confined(self._paths[name])

    def shape(self, name: str) -> tuple[int, ...]:
        if name not in self._shapes:
            self._shapes[name] = read_photo(self.file(name)).shape
        return self._shapes[name]

    def fingerprint(self, name: str) -> str:
        """Digests of the file and of its pixels. Stored work holds them, so they must stay as they are."""
        file = self.file(name)
        return f"{_file_digest(file, file_state(file))}-{_pixel_digest(file, file_state(file))}"

    def matches(self, name: str, fingerprint: str) -> bool:
        """Either digest will do: tagging a photo changes its file, and another JPEG decoder its pixels."""
        of_file, _, of_pixels = fingerprint.partition("-")
        file = self.file(name)
        state = file_state(file)
        return of_file == _file_digest(file, state) or of_pixels == _pixel_digest(file, state)

    def holds(self, path: StrPath) -> bool:
        return self._folder.holds(path) or _identity(path) in self._files

    def is_photo(self, name: str, path: StrPath) -> bool:
        return _identity(path) == _identity(self._paths[name])

    def file_name(self, name: str) -> str:
        return name + self._paths[name].suffix


def keep_apart(first: Folder, second: Folder) -> None:
    """Where one lies within the other, its files are its own."""
    for outer, inner in ((first, second), (second, first)):
        if outer.holds(inner.path):
            outer.leave_out(inner)


def _identity(path: StrPath) -> tuple[int, int] | None:
    """The same under every name and link of a file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error


def file_state(path: Path) -> object:
    """Differs once the file has changed."""
    with _reading(path):
        status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def read_bytes(path: Path) -> bytes:
    with _reading(path):
        return path.read_bytes()


@cache
def _file_digest(path: Path, state: object) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()[:20]


@cache
def _pixel_digest(path: Path, state: object) -> str:
    photo = read_photo(path)
    return digest(hashlib.sha256(photo.data).hexdigest(), photo.shape)


def _numbers_by_value(name: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]+)", name.casefold()))]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other threads, and other servers, out between reading a file and replacing it."""
    from filelock import FileLock, Timeout  # of the web extra, which the report does without

    try:
        held = FileLock(path, timeout=_LOCK_SECONDS).acquire(poll_interval=0.005)
    except Timeout:
        raise InputError(f"{path}: another program holds this lock; stop it, and try again") from None
    except OSError as error:
        raise InputError(f"{path.parent}: cannot be written: {error.strerror or error}") from error
    with held:
        yield
