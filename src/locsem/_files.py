"""Reading and writing files, with errors that name the file."""

import errno
import fcntl
import glob
import io
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from locsem._errors import InputError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it with the encoding UTF-8") from error


def check_path(name: str, value: object) -> None:
    """For an argument of a public function. A number would be taken for an open file."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text or "\0" in text:
        raise InputError(f"{name} is {value!r:.80}; give a path")


def is_stream(path: StrPath) -> bool:
    """Whether it is a device or a pipe, which is written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole; on any failure the old one stays.

    A link, a device or a pipe is written through, and a file that is replaced keeps its mode.
    """
    try:
        with _buffered(path) if is_stream(path) else _drafted(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def _buffered(path: StrPath) -> Iterator[BinaryIO]:
    # Writers seek, which a pipe cannot.
    whole = io.BytesIO()
    yield whole
    with open(path, "wb") as stream:
        stream.write(whole.getbuffer())


@contextmanager
def _drafted(target: Path) -> Iterator[BinaryIO]:
    draft = target.parent / f"{_draft_start(target)}{os.urandom(4).hex()}.tmp"
    try:
        with _locked(draft) as file:
            with suppress(OSError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _locked(draft: Path) -> Iterator[BinaryIO]:
    while True:
        with open(draft, "xb") as file:
            # Some file systems have no locks.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            # Another job may have cleared it away just before the lock.
            if draft.exists():
                yield file
                return


def _draft_start(target: Path) -> str:
    # At four bytes a character, this still leaves a name of under 255.
    return f".{target.name[:56]}."


def remove_drafts(path: StrPath) -> None:
    """Those that killed processes left. A living writer holds a lock on its own."""
    target = Path(os.path.realpath(path))
    for draft in target.parent.glob(f"{glob.escape(_draft_start(target))}{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError), open(draft, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


def make_folder(path: StrPath) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be made a folder: {error.strerror}") from error


def check_writable(path: StrPath) -> None:
    """Lets a long job fail at its start, not when it comes to write."""
    check_path("the file to write", path)
    try:
        os.stat(path)
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise InputError(f"{path}: is a folder; give the name of a file")
    if not is_stream(path) and not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot be written, as its folder is missing or read-only")


def check_output(
    path: StrPath, kind: str, is_kind: Callable[[StrPath], object], inputs: Iterable[object] = ()
) -> None:
    """Refuse to write a `kind`, such as "report", over one of `inputs` or over a file of another kind.

    `is_kind` is asked only about a file with something in it. Inputs that are no paths are passed over.
    """
    check_writable(path)
    if not os.path.isfile(path):
        return
    for given in inputs:
        if isinstance(given, str | os.PathLike) and os.path.exists(given) and os.path.samefile(given, path):
            alias = "" if os.fspath(given) == os.fspath(path) else f" ({given})"
            raise InputError(
                f"{path}: is also an input{alias}, and would be lost; write the {kind} elsewhere"
            )
    if os.path.getsize(path) and not is_kind(path):
        raise InputError(f"{path}: exists and is no {kind} of locsem's; delete it, or write elsewhere")


def first_bytes(path: StrPath, count: int = 4096) -> bytes:
    """Empty if the file cannot be read."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read(count)
    return b""
