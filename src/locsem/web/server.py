"""What both servers share: whom they answer, how they fail, and how they listen."""

import errno
import ipaddress
import logging
import mimetypes
import secrets
import socket
from typing import TypeVar
from urllib.parse import urlsplit

import waitress
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from locsem._errors import InputError
from locsem.vision import read_photo
from locsem.web._access import behind_key, knows_users
from locsem.web._drawing import as_jpeg
from locsem.web._folders import Photos

MAX_REQUEST_BYTES = 4 << 20

_T = TypeVar("_T")
_PHOTO_SIDE = 2048
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # The next server on this port may have other photos under the same names.
    "Cache-Control": "no-cache",
}

# Some systems' own tables call it plain text, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")


class Conflict(Exception):
    """A change was made to a state that is no longer the saved one."""


def new_app(page: str, photos: Photos) -> Flask:
    """An app that shows `page` at its root, and serves the photos.

    It answers under loopback names and its config's HOSTS alone. REWORD is applied to each refusal.
    """
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, HOSTS=(), REWORD=str)

    @app.before_request
    def refuse_other_sites() -> None:
        # Another site can point its own name at this machine, and would then count as the same origin.
        host = request.headers.get("Host", "").lower()
        if _host_name(host) not in (*_LOOPBACK_NAMES, *map(str.lower, app.config["HOSTS"])):
            abort(403, "This server does not answer under that host name. Start it with `allow_host=NAME`.")
        own_origins = (None, f"http://{host}", f"https://{host}")
        site = request.headers.get("Sec-Fetch-Site", "none")
        if request.headers.get("Origin") not in own_origins or site not in ("none", "same-origin"):
            abort(403, "This server does not answer other sites' pages. Paste its address into a new tab.")

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/api/photos/<key>/picture")
    def picture(key: str) -> Response:
        # The pixels as locsem reads them, since browsers show no TIFF and have their own view of EXIF.
        photo = read_photo(photos.file(photos.name(key)))
        return Response(as_jpeg(photo, _PHOTO_SIDE, quality=95, subsampling=0), mimetype="image/jpeg")

    def refusal(message: object, status: int | None) -> Response:
        text = app.config["REWORD"](str(message))
        return Response(text.encode("utf-8", "backslashreplace"), status, mimetype="text/plain")

    app.register_error_handler(InputError, lambda error: refusal(error, 400))
    app.register_error_handler(Conflict, lambda error: refusal(error, 409))
    app.register_error_handler(HTTPException, lambda error: refusal(error.description, error.code))
    app.add_url_rule("/", "page", lambda: app.send_static_file(page))
    return app


def _host_name(header: str) -> str | None:
    try:
        parts = urlsplit(f"//{header}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == header and "@" not in header else None


def field(body: object, name: str, kind: type[_T]) -> _T:
    value = body.get(name) if isinstance(body, dict) else None
    if type(value) is not kind:
        raise InputError(f"the request has no {name!r} of the type {kind.__name__}; load the page again")
    return value


def list_field(body: object, name: str, kind: type[_T]) -> list[_T]:
    return [field({name: value}, name, kind) for value in field(body, name, list)]


class Listener:
    """A bound socket. Without a `port`, it takes `usual_port` or, if that is in use, any free one."""

    def __init__(self, host: str, port: int | None, usual_port: int) -> None:
        self._socket = _bind(host, [usual_port, 0] if port is None else [port])
        bound, self.port = self._socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.is_loopback = address.is_loopback
        self.host = socket.gethostname() if address.is_unspecified else host
        self._key = secrets.token_hex(12)
        root = f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}/"
        self.url = f"{root}{self._key}/"
        # For a browser's command line, which other users can read.
        self.own_url = root if self.is_loopback and knows_users() else self.url

    def serve(self, app: Flask) -> None:
        """Returns at Ctrl-C."""
        # A page asks for more files at once than there are threads, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        waitress.create_server(
            behind_key(app, self._key, self.port),
            sockets=[self._socket],
            ident="locsem",
            max_request_body_size=MAX_REQUEST_BYTES,
        ).run()


def _bind(host: str, ports: list[int]) -> socket.socket:
    if not host:
        raise InputError("`host` is empty; give an address of this machine, or leave it out")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, ports[0]), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and ports[1:]:
            return _bind(host, ports[1:])
        raise InputError(
            f"cannot listen on {host}, port {ports[0]}: {error.strerror}; give another `host` or `port`"
        ) from error
