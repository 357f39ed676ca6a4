"""An Excel workbook as the tab-separated text that it would be saved as."""

import csv
import io
import warnings
import zipfile
from contextlib import closing
from typing import Any

from locsem._errors import InputError, some
from locsem._files import StrPath

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
MAX_BYTES = 128 << 20  # once unpacked
MAX_CELLS = 2_000_000


def workbook_text(path: StrPath, line_break: str) -> str:
    """`line_break` stands for those within a cell."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
        # openpyxl warns of styles and extensions that it leaves out.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            texts = {
                sheet.title: _text(sheet, line_break) for sheet in book if sheet.sheet_state == "visible"
            }
    except Exception as error:  # its parsers raise many kinds
        cause = str(getattr(error, "strerror", None) or error)[:100]
        raise InputError(f"{path}: cannot be read as an .xlsx workbook ({cause}); save it as CSV") from error
    filled = {title: text for title, text in texts.items() if text.strip()}
    if len(filled) > 1:
        raise InputError(f"{path}: has the sheets {some(map(repr, filled))}; hide or delete all but one")
    return "".join(filled.values())


def _text(sheet: Any, line_break: str) -> str:
    sheet.reset_dimensions()  # some programs store wrong ones
    rows, width = [], 0
    for values in sheet.values:
        cells = ["" if value is None else line_break.join(str(value).splitlines()) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
        width = max(width, len(cells))
        if len(rows) * max(width, len(values) // 16, 1) > MAX_CELLS:
            raise ValueError(f"it has more than {MAX_CELLS:,} cells")
    text = io.StringIO()
    padded = (cells and cells + [""] * (width - len(cells)) for cells in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
    return text.getvalue()
