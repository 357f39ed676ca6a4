"""Progress and tables on a terminal. Users' text is never read as markup or control codes."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from locsem._errors import printable as printable


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def print_notes(notes: Iterable[str], *, err: bool = True) -> None:
    for note in notes:
        click.echo(printable(with_flags(note)), err=err)


def print_warnings(warnings: Iterable[str]) -> None:
    print_notes(f"Warning: {warning}" for warning in warnings)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """Aligned columns: the first `left` hold text, and the others numbers. Nothing is cut or wrapped."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(line))
        click.echo("  ".join(cells).rstrip())


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `report(done, total)`, which draws on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def with_flags(text: str, command: click.Command | None = None) -> str:
    """The library's messages name arguments, as in `resize=True` or `missing="skip"`. These become flags."""
    parameters = (command or click.get_current_context().command).params
    flags = {one.name: one.opts[0] for one in parameters if isinstance(one, click.Option)}
    flags |= {flag[2:].replace("-", "_"): flag for flag in flags.values()}

    def as_flag(match: re.Match[str]) -> str:
        name, value = match[1], (match[2] or "").strip('"[]')
        return f"{flags[name]} {value}".removesuffix(" True").rstrip() if name in flags else match[0]

    return re.sub(r"`(\w+)(?:=([^`]+))?`", as_flag, text)
