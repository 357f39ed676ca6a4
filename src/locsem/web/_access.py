"""Who may use a server: whoever has its printed address and, on Linux, the user who started it."""

import ipaddress
import os
import secrets
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from flask import Response

WsgiApp = Callable[[dict[str, Any], Any], Iterable[bytes]]

_SOCKETS = {4: Path("/proc/net/tcp"), 6: Path("/proc/net/tcp6")}


def knows_users() -> bool:
    return _SOCKETS[4].exists()


def behind_key(app: WsgiApp, key: str, port: int) -> WsgiApp:
    """The key begins the path. A cookie would also go to every other server on this machine."""
    prefix = f"/{key}/"

    def guarded(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if secrets.compare_digest(path[: len(prefix)].encode(), prefix.encode()):
            return app(environ | {"PATH_INFO": path[len(prefix) - 1 :]}, start_response)
        if _is_own_user(environ["REMOTE_ADDR"], int(environ["REMOTE_PORT"]), port):
            return app(environ, start_response)
        refusal = Response("Open the whole address that the command printed.", 403, mimetype="text/plain")
        return refusal(environ, start_response)

    return guarded


def _is_own_user(host: str, port: int, server_port: int) -> bool:
    address = ipaddress.ip_address(host)
    if not address.is_loopback or not _SOCKETS[address.version].exists():
        return False
    digits = "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", address.packed))
    for line in _SOCKETS[address.version].read_text().splitlines()[1:]:
        _, local, remote, _, _, _, _, user, _, inode, *_ = line.split()
        # A closed socket has no inode, and is listed as root's.
        if local == f"{digits}:{port:04X}" and remote.endswith(f":{server_port:04X}") and inode != "0":
            return int(user) == os.getuid()
    return False
