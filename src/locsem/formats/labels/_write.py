"""Saves labels by editing the cells that hold them. The rest of the file is its user's."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from locsem._errors import InputError
from locsem._files import StrPath, read_text, write_text
from locsem.formats.labels._read import Row, labels_of, parse_rows

_VERSION = 2  # version 1 has no stamp
_FIRST_LINE = "# id: label | label"
_TYPED = Row(0, [], ["0: ", ""], "", 0, [1], "")
_STAMP = re.compile(r'[\s,;"]*(# locsem labels ([0-9]+):[ \w-]*)')
_STAMP_FIELDS = re.compile(r".*: photo (\S+) map (.+)")


class Stamp(NamedTuple):
    """Digests of what the labels were given to. It is a comment, so that scoring passes over it."""

    photo: str
    maps: list[str]  # two while regions are being joined


def read_stamp(path: StrPath) -> Stamp | None:
    found = next(filter(None, map(_STAMP.match, read_text(path).split("\n"))), None)
    if found is None:
        return None
    if found[2] != str(_VERSION):
        raise InputError(f"{path}: has the version {found[2][:20]}; upgrade locsem to edit it")
    fields = _STAMP_FIELDS.fullmatch(found[1])
    if fields is None:
        raise InputError(f"{path}: its line '# locsem labels' is damaged; delete it")
    return Stamp(fields[1], fields[2].split())


def write_labels(
    path: StrPath,
    labels: Mapping[int, str | Iterable[str]],
    stamp: Stamp | None = None,
    earlier: StrPath | None = None,
) -> None:
    """Writes the file `earlier`, or a new one, changed so that `read_labels` gives `labels`."""
    wanted = dict(_checked(path, region, given) for region, given in labels.items())
    lines = [_FIRST_LINE] if earlier is None else read_text(earlier).removesuffix("\n").split("\n")
    lines = _edited(path, lines, wanted)
    if stamp:
        _set_stamp(lines, stamp)
    saved = labels_of(parse_rows(path, lines).values())
    for region, texts in wanted.items():
        if saved.get(region) != texts:
            raise InputError(f"{path}: its columns cannot hold the labels {texts} of the id {region}")
    # Spreadsheets need the byte-order mark to read the text as UTF-8.
    content = b"" if earlier is None else Path(earlier).read_bytes()
    mark = "\ufeff" if content.startswith(codecs.BOM_UTF8) else ""
    ending = "\r\n" if b"\r\n" in content else "\n"
    write_text(path, mark + "".join(line + ending for line in lines))


def _edited(path: StrPath, lines: list[str], labels: dict[int, list[str]]) -> list[str]:
    rows = parse_rows(path, lines)
    edited = [[line] for line in lines]
    for at, row in rows.items():
        if row.region not in labels and not _has_notes(row):
            edited[at] = []
        elif row.labels != labels.get(row.region, []):
            edited[at] = [_line(row, labels.get(row.region, []))]

    # A new line follows that of the next lower id, and takes its form.
    line_of = {row.region: at for at, row in rows.items()}
    listed = sorted(line_of)
    lowest: list[str] = []
    for region in sorted(labels.keys() - line_of.keys()):
        below = bisect_left(listed, region)
        at = line_of[listed[below - 1]] if below else min(rows, default=len(lines) - 1)
        line = _line(_blank(rows.get(at, _TYPED), region), labels[region])
        (lowest if rows and not below else edited[at]).append(line)
    edited[min(rows, default=0)][:0] = lowest
    return [line for group in edited for line in group]


def _has_notes(row: Row) -> bool:
    others = (cell for at, cell in enumerate(row.cells) if at != row.of_id and at not in row.of_labels)
    return any(text.strip() for text in (row.comment, *others))


def _blank(like: Row, region: int) -> Row:
    cells = [""] * len(like.cells)
    cells[like.of_id] = re.sub(r"[-+]?[0-9]+", str(region), like.cells[like.of_id], count=1)
    return like._replace(region=region, cells=cells, comment="")


def _line(row: Row, labels: list[str]) -> str:
    comment = f" {row.comment}" if row.comment.startswith("#") else row.comment
    if not row.separator:
        head = row.cells[0].rstrip()
        # Only after a colon is a label read as it stands, whatever it begins with.
        is_plain = all(label[0].isalpha() for label in labels)
        if not is_plain and not head.endswith(":"):
            head = f"{row.region}:"
        return f"{head} {' | '.join(labels)}".rstrip() + comment
    cells = row.cells + [""] * (max(row.of_labels) + 1 - len(row.cells))
    last = len(row.of_labels) - 1
    for position, at in enumerate(row.of_labels):
        text = " | ".join(labels[position : None if position == last else position + 1])
        needs_quotes = row.separator in text or '"' in text or "#" in text
        cells[at] = '"{}"'.format(text.replace('"', '""')) if needs_quotes else text
    return row.separator.join(cells) + comment


def _set_stamp(lines: list[str], stamp: Stamp) -> None:
    """At the end, since other programs look for a header on the first line."""
    text = f"# locsem labels {_VERSION}: photo {stamp.photo} map {' '.join(stamp.maps)}"
    for at, line in enumerate(lines):
        if found := _STAMP.match(line):
            lines[at] = line.replace(found[1].rstrip(), text, 1)
            return
    lines.append(text)


def _checked(path: StrPath, region: object, given: str | Iterable[str]) -> tuple[int, list[str]]:
    if not isinstance(region, Integral) or abs(int(region)) >= 2**64:
        raise InputError(f"{path}: the id {region!r} is not a whole number of at most 64 bits")
    labels = [given] if isinstance(given, str) else list(given)
    for label in labels:
        place = f"{path}: the id {region} has the label {label!r:.60}"
        if not isinstance(label, str) or not label.strip():
            raise InputError(f"{place}; write a word, or 'unknown' for none")
        if match := re.search(r"[|\x00-\x1f\x85\u2028\u2029\ud800-\udfff]", label.strip()):
            raise InputError(
                f"{place}, but a label cannot hold {match[0]!r}; remove it, or give several labels as a list"
            )
    return int(region), [label.strip().replace("\N{NO-BREAK SPACE}", " ") for label in labels]
