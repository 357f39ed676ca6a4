"""Checks of arguments, whose messages name the argument, its value and what to give."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from locsem._errors import InputError


def require(name: str, value: Any, is_valid: object, wanted: str) -> Any:
    if not is_valid:
        raise InputError(f"{name} is {value!r:.80}; give {wanted}")
    return value


def check_count(name: str, value: Any, least: int = 1, most: int = 2**31 - 1) -> int:
    is_valid = isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most
    return int(require(name, value, is_valid, f"a whole number from {least} to {most}"))


def check_number(name: str, value: Any, least: float, most: float = 1e100) -> float:
    is_valid = isinstance(value, Real) and not isinstance(value, bool) and least <= float(value) <= most
    return float(require(name, value, is_valid, f"a number from {least:g} to {most:g}"))


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    return str(require(name, value, isinstance(value, str) and value in choices, " or ".join(choices)))
