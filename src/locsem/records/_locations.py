"""Lets a saved run find its maps again without naming the folders above them.

Of each such folder it keeps one byte of a checksum: enough to pick it among its neighbours, and too little
to tell its name.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from locsem.records._origin import SIDES

_MOST_CANDIDATES, _MOST_LEVELS = 32, 64


def without_paths(origin: str, folder: Path) -> str:
    """An origin as it is stored in a run in `folder`."""
    stored = json.loads(origin)
    # What was not found on loading may yet be found from the root, though not from this folder.
    locations = {key: location | {"up": None} for key, location in stored.get("locations", {}).items()}
    for key, reading, field in _paths(stored):
        path = Path(reading[field])
        if path.is_absolute():
            shared = Path(os.path.commonpath([path.parent, folder]))
            locations[key] = {
                "folders": _checksums(path.parent).hex(),
                "up": len(folder.parts) - len(shared.parts),
                "shared": len(shared.parts) - 1,
                "inode": _inode(path),
            }
        reading[field] = path.name
    return json.dumps(stored | {"locations": locations})


def with_paths(origin: str, folder: Path) -> str:
    """The origin of a run in `folder`. Maps that are not found keep their bare name."""
    stored = json.loads(origin)
    locations = stored.get("locations", {})
    for key, reading, field in _paths(stored):
        if key in locations and (found := _find(reading[field], locations[key], folder)):
            reading[field] = str(found)
            del locations[key]
    return json.dumps(stored)


def _paths(stored: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], str]]:
    for side in SIDES:
        for field in ("path", "masks"):
            if (stored.get(side) or {}).get(field):
                yield f"{side}.{field}", stored[side], field


def _find(name: str, location: dict[str, Any], folder: Path) -> Path | None:
    """The very file or folder if it is still there, else the likeliest copy."""
    first, children = None, cache(_children)
    for start, checksums in _starts(location, folder):
        for parent in _descend(start, checksums, children):
            if (inode := _inode(parent / name)) is not None:
                if inode == location["inode"]:
                    return parent / name
                first = first or parent / name
    return first


def _starts(location: dict[str, Any], folder: Path) -> Iterator[tuple[Path, bytes]]:
    checksums, up = bytes.fromhex(location["folders"])[:_MOST_LEVELS], location["up"]
    if up is not None and up <= len(folder.parents):
        yield (folder, *folder.parents)[up], checksums[location["shared"] :]
    near = [folder]
    with suppress(OSError):
        near.append(Path.cwd())
    # The run may have moved alone. Some folders above it may not be open to listing.
    for above in dict.fromkeys(above for start in near for above in (start, *start.parents)):
        if checksums.startswith(known := _checksums(above)):
            yield above, checksums[len(known) :]
    # Or the maps have moved too.
    yield from ((start, checksums[level:]) for start in near for level in range(len(checksums) + 1))


def _descend(start: Path, checksums: bytes, children: Callable[[Path, int], list[Path]]) -> list[Path]:
    found = [start]
    for checksum in checksums:
        found = [child for parent in found for child in children(parent, checksum)][:_MOST_CANDIDATES]
    return found


def _children(folder: Path, checksum: int) -> list[Path]:
    with suppress(OSError):
        return sorted(folder / name for name in os.listdir(folder) if _checksum(name) == checksum)
    return []


def _checksums(folder: Path) -> bytes:
    return bytes(map(_checksum, folder.parts[1:]))


def _checksum(name: str) -> int:
    return zlib.crc32(os.fsencode(name)) & 0xFF


def _inode(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None
