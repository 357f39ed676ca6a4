"""What the commands that start a server share."""

import webbrowser
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import click

from locsem._extras import need
from locsem.cli._terminal import with_flags

_F = TypeVar("_F", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--port", type=click.IntRange(0, 65535), help="Default: the usual port, or else a free one."
    ),
    click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on."),
    click.option(
        "--allow-host", "allowed", multiple=True, metavar="NAME", help="Another host name to answer under."
    ),
    click.option("--follow-links", is_flag=True, help="Use links that lead out of the given folders."),
    click.option("--open", "open_browser", is_flag=True, help="Open the page in a browser."),
)


def server_options(command: _F) -> _F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def need_web(command: str) -> None:
    for module in ("flask", "waitress", "filelock"):
        need(module, "web", f"locsem {command}")


def serve(
    app: Any, usual_port: int, *, host: str, port: int | None, allowed: Sequence[str], open_browser: bool
) -> None:
    """Returns at Ctrl-C."""
    from locsem.web.server import Listener

    listener = Listener(host, port, usual_port)
    command = click.get_current_context().command
    app.config.update(HOSTS=[listener.host, *allowed], REWORD=partial(with_flags, command=command))
    if not listener.is_loopback:
        click.echo(
            "Warning: traffic is not encrypted, and anyone with the address can see the photos and the work.",
            err=True,
        )
    click.echo(f"Open {listener.url} in a browser. Each change is saved at once; Ctrl-C stops.", err=True)
    if open_browser:
        webbrowser.open(listener.own_url)
    listener.serve(app)
