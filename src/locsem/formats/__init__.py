"""Readers and writers, one for each kind of file."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from locsem.formats.bags import LabelledBags, read_bags

__all__ = ["LabelledBags", "read_bags"]


def __getattr__(name: str) -> Any:
    """Scoring imports this package, and should not wait for the readers of bags."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from locsem.formats import bags

    return getattr(bags, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
