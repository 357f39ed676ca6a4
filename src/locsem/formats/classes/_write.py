"""Writes a class table as TSV that reads back equal."""

import csv
import io
import json
import re
from typing import Any

from locsem._files import StrPath, write_text
from locsem.lexicon import Classes, Entry, rows_of

# A spreadsheet may cut cells at commas and semicolons too, and runs any that starts like this.
_FORMULA = re.compile(r'(?:^|[,;])[ "]*[=+@-]')
_SYNTAX = re.compile(r'^[\[{]|[;"]|(?<![^\s,])#')


def write_classes(path: StrPath, classes: Classes) -> None:
    write_text(path, table_text(classes))


def table_text(classes: Classes) -> str:
    rows = rows_of(classes)
    entries = [row.entry for row in rows.values()]
    columns: dict[str, list[Any]] = {"id": list(rows)}
    if classes.names:
        columns["name"] = [text_cell((entry.name,)) if entry and entry.name else "" for entry in entries]
    columns["concept" if classes.names else "label"] = ["" if e is None else labels_cell(e) for e in entries]
    if classes.things is not None:
        columns["thing"] = ["yes" if row.thing else "no" for row in rows.values()]
    if classes.ignore:
        columns["ignore"] = ["yes" if row.ignored else "no" for row in rows.values()]
    if classes.colours:
        columns["colour"] = [f"#{bytes(row.colour).hex()}" if row.colour else "" for row in rows.values()]
    if classes.groups:
        columns["group"] = [text_cell((row.group,)) if row.group else "" for row in rows.values()]
    if classes.includes:
        columns["includes"] = [_includes_cell(row.includes) for row in rows.values()]
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [list(columns), *zip(*columns.values(), strict=True)]
    )
    return text.getvalue()


def labels_cell(entry: Entry) -> str:
    if entry.weights is None:
        return text_cell(entry.labels)
    pairs = zip(entry.labels, entry.weights, strict=True)
    return "{" + ", ".join(f"{_json_text(label)}: {weight!r}" for label, weight in pairs) + "}"


def _includes_cell(items: tuple[str, ...]) -> str:
    return text_cell(items, as_json=any("," in item for item in items)) if items else ""


def text_cell(parts: tuple[str, ...], as_json: bool = False) -> str:
    plain = " | ".join(parts)
    # A column of bare numbers would be taken for ids.
    if (
        any(map(str.isalpha, plain))
        and plain.isprintable()
        and not (as_json or _FORMULA.search(plain) or _SYNTAX.search(plain))
    ):
        return plain
    return "[" + ", ".join(map(_json_text, parts)) + "]"


def _json_text(text: str) -> str:
    return re.sub("[=+@-]", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text))
