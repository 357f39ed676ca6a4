"""A result as matplotlib figures. This package is imported only when one is asked for."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from locsem._arguments import check_choice
from locsem._errors import InputError
from locsem.analysis.plots._classes import confusion, per_class, verdicts
from locsem.analysis.plots._curves import curve, precision_recall

_KINDS: dict[str, Callable[..., Any]] = {
    draw.__name__: draw for draw in (per_class, confusion, verdicts, curve, precision_recall)
}


def plot(result: Any, kind: str, options: dict[str, Any]) -> Any:
    draw = _KINDS[check_choice("kind", kind, _KINDS)]
    known = list(signature(draw).parameters)[1:]
    for name in sorted(options.keys() - set(known)):
        raise InputError(f"the plot {kind!r} has no option {name!r}; it has {', '.join(known) or 'none'}")
    return draw(result, **options)
