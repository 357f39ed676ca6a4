"""Finds the commands, and gives each way of ending its exit status. 1 is kept for a failed check."""

import atexit
import errno
import gc
import importlib
import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from locsem._errors import InputError, printable
from locsem._version import __version__
from locsem.cli._terminal import with_flags

_PACKAGE = "locsem.cli.commands"
_BAD_INPUT, _CRASHED, _INTERRUPTED, _PIPE_CLOSED = 2, 3, 130, 141

# Otherwise Python looks through all of a job's objects for cycles, several times, as it exits.
atexit.register(gc.freeze)


class _BadInput(click.ClickException):
    exit_code = _BAD_INPUT


@contextmanager
def _exit_statuses() -> Iterator[None]:
    """Click and Python would exit with 1 on any of these."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        if not "".join(error.message.split()).isprintable():
            raise _BadInput(printable(error.format_message())) from error
        error.exit_code = _BAD_INPUT  # type: ignore[misc]
        raise
    except (KeyboardInterrupt, click.Abort):
        click.echo("Interrupted.", err=True)
        raise SystemExit(_INTERRUPTED) from None
    except BrokenPipeError:
        # Python flushes both again as it exits.
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise SystemExit(_PIPE_CLOSED) from None
    except Exception as error:
        if isinstance(error, OSError) and (error.filename is not None or error.errno == errno.ENOSPC):
            raise _BadInput(printable(f"{error.filename or 'the output'}: {error.strerror}")) from error
        traceback.print_exc()
        raise SystemExit(_CRASHED) from error


class _Commands(click.Group):
    """Each module in `commands` defines `command`. Only the one that runs is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(
            module.name for module in pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__)
        )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{_PACKAGE}.{cmd_name}").command
        return command

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        with _exit_statuses():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        # A job keeps nearly all that it makes, so looking for cycles as often as usual wastes a tenth of it.
        gc.set_threshold(100_000)
        with _exit_statuses():
            try:
                return super().invoke(ctx)
            except InputError as error:
                command = self.get_command(ctx, ctx.invoked_subcommand or "")
                raise _BadInput(with_flags(str(error), command)) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="locsem")
def main() -> None:
    """Tell whether a vision system put the right meaning in the right place."""
