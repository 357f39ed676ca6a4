"""The one error that bad input raises."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names where it is, the value and the fix.

    Examples
    --------
    >>> locsem.Evaluator(weigh="pixels")
    Traceback (most recent call last):
    locsem.InputError: weigh is 'pixels'; give images or regions
    """

    __module__ = "locsem"

    def __init__(self, *lines: object) -> None:
        # Names come from users' files, and a terminal would obey their control characters.
        super().__init__("\n".join(map(printable, lines)))


def printable(value: object) -> str:
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def some(values: Iterable[object], limit: int = 5) -> str:
    """The first few values for a message, and how many more there are."""
    rest = iter(values)
    shown = ", ".join(str(value) for value in islice(rest, limit))
    more = sum(1 for _ in rest)
    return f"{shown} and {more} more" if more else shown
