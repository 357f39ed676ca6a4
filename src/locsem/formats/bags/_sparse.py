"""The text of the classic benchmarks: `instance:bag:label`, then `index:value` for the features not zero."""

import re

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.formats.bags._cells import MISSING, to_ids, to_labels
from locsem.formats.bags._result import MAX_VALUES, LabelledBags, from_rows
from locsem.formats.delimited import lines_of

_FIRST = re.compile(r"(?m)^[ \t]*[^\s:#,;]+:[^\s:]+:[^\s:]+[ \t]+[0-9]+:")
_LINE = re.compile(
    r"\s*[^\s:]+:([^\s:]+):([^\s:]+)((?:\s+[0-9]+:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)*+)\s*"
)


def is_sparse(text: str) -> bool:
    return _FIRST.search(text, 0, 1 << 16) is not None


def read_sparse(text: str, *, labelled: bool) -> LabelledBags:
    """Features count from 1, or from 0 if one has that index."""
    ids, labels = [], []
    rows: list[NDArray[np.float64]] = []
    for number, line in lines_of(text):
        if not rows and not re.search("[0-9]:", line):
            continue  # a title
        match = _LINE.fullmatch(line)
        pairs = np.fromstring(match[3].replace(":", " ") if match else "", sep=" ").reshape(-1, 2)
        unfit = len(set(pairs[:, 0].tolist())) < len(pairs) or not np.isfinite(pairs).all()
        if not match or unfit or (labelled and match[2].casefold() in MISSING):
            raise InputError(
                f"line {number} is {line[:60]!r}; write instance:bag:label, "
                "then index:value with a finite number for each feature, once"
            )
        ids.append(match[1])
        labels.append(match[2])
        rows.append(pairs)
    indices, values = np.concatenate(rows or [np.empty((0, 2))]).T
    start = indices.min(initial=1)
    width = int(indices.max(initial=0) - start + 1)
    if not 0 < len(rows) * width <= MAX_VALUES:
        raise InputError(f"has {len(rows)} instances of {width} features; give 1 to {MAX_VALUES:,} values")
    x = np.zeros((len(rows), width))
    x[np.repeat(np.arange(len(rows)), list(map(len, rows))), (indices - start).astype(np.intp)] = values
    return from_rows(x, to_ids(ids), to_labels(labels) if labelled else None)
