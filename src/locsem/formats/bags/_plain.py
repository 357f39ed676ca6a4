"""A long table whose rows need no cleaning goes to NumPy whole, with no list of its lines."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from locsem.formats.bags._cells import is_number
from locsem.formats.delimited import Row, Table, lines_of


@dataclass
class _PlainTable(Table):
    """`lines` are only the first ones."""

    body: bytes  # all below the header

    def rows(self, *, ragged: bool = False) -> Iterator[Row]:
        yield from super().rows(ragged=ragged)
        lines = lines_of("\n" * (self.lines[0][0] - 1) + self.body.decode())[len(self.lines) :]
        yield from Table(self.header, lines, self.separator, []).rows(ragged=ragged)

    def array(self, dtype: DTypeLike, columns: Sequence[int] | None = None) -> NDArray[Any] | None:
        mark, shared = self.separator.strip(" ") or None, sys.intern if dtype is object else None
        try:
            file = io.BytesIO(self.body)
            return np.loadtxt(file, dtype, None, mark, shared, usecols=columns, ndmin=2, encoding="utf-8")
        except ValueError:
            return None


def plain_table(start: Table, text: str) -> Table | None:
    """The whole of the table that `start` begins, if its rows are equally wide and each holds a number."""
    body = text.split("\n", start.lines[0][0] - 1)[-1].encode()
    first, mark, lower = next(start.rows())[1], start.separator.strip(" ").encode() or None, body.lower()
    decimal_commas = mark != b"," and b"," in body
    if decimal_commas or any(sign in lower for sign in (b"#", b'"', b"\0", b"total", b"sum")):
        return None
    numeric = [index for index, cell in enumerate(first) if is_number(cell)]
    widths = {len(line.split(mark)) for line in io.BytesIO(body) if line != b"\n"}
    if not numeric or widths != {len(first)} or any(map(is_number, start.header)):
        return None
    table = _PlainTable(start.header, start.lines, start.separator, start.titles, body)
    return None if table.array(np.float64, numeric[-1:]) is None else table
