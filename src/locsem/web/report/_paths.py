"""Cuts the folders from the paths in a report's notes, since reports get passed on."""

import os
import re
from collections.abc import Iterable

from locsem.analysis import Result

_WORD_START = r"""(?<![^\s("'\[=])"""
_FROM_ROOT = re.compile(rf"{_WORD_START}(?:/|(?:\.\./)+)(?:[^\s/]+/)*(?=[^\s/])")


def image_folder(result: Result) -> str:
    """The folder, with its closing /, that is common to the image ids that are absolute paths."""
    folders = {os.path.dirname(name) for name in map(str, result.dataset.image_ids) if os.path.isabs(name)}
    return os.path.join(os.path.commonpath(list(folders)), "") if folders else ""


def without_folders(text: str, paths: Iterable[object]) -> str:
    """`paths` are those known to the job. Any other is told by its start, a / or a ../."""
    given = [os.fspath(path) for path in paths if isinstance(path, str | os.PathLike)]
    parents = {os.path.dirname(form.rstrip("/")) for path in given for form in (path, os.path.abspath(path))}
    for parent in sorted(parents - {"", "/"}, key=len, reverse=True):
        text = re.sub(f"{_WORD_START}{re.escape(parent)}/", "", text)
    for match in reversed(list(_FROM_ROOT.finditer(text))):
        # A folder's name may hold spaces, which only the disk can tell from the end of the path.
        ends = (i + 1 for i in range(match.end(), len(text)) if text[i] == "/")
        end = max((end for end in ends if os.path.isdir(text[match.start() : end])), default=match.end())
        text = text[: match.start()] + text[end:]
    return text
