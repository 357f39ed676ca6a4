"""The rules that all text files and workbooks share."""

import numpy as np
import openpyxl
import pytest

from locsem import InputError
from locsem.formats import _workbook
from locsem.formats.delimited import (
    Table,
    cells_of,
    lines_of,
    read_document,
    refuse_totals,
    rows_of,
    separator_of,
)


def table(text):
    lines = lines_of(text)
    refuse_totals(lines)
    separator = separator_of(lines)
    return Table(cells_of(lines[0][1], separator), lines[1:], separator, [])


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", "])
def test_header_and_rows(separator):
    found = table('# My bags\n\nbag,x\n# b,9\na,1 # first\n,\nbag,x\n"b",2\n'.replace(",", separator))
    assert found.header == ["bag", "x"]
    assert list(found.rows()) == [(5, ["a", "1"]), (8, ["b", "2"])]


@pytest.mark.parametrize("line", ["C#", "a #ff0000", "a,#facade", "a #1", "#N/A,1", 'a,"b # c"', "a,#REF!"])
def test_hash_that_is_no_comment(line):
    assert lines_of(line) == [(1, line)]


def test_hashtags_and_opening_colours_are_kept_on_request():
    text = "#ff0000,sky\na #cow # note"
    assert lines_of(text) == [(2, "a ")]
    assert lines_of(text, hashtags=True, colours=True) == [(1, "#ff0000,sky"), (2, "a #cow ")]


def test_a_sense_stays_with_its_word():
    assert list(rows_of([(1, "a  tiger (2)\tsky")], " ")) == [(1, ["a", "tiger (2)", "sky"])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bag,x\na,1\nb,2,3\n", "line 3: '3' lies beyond"),
        ("bag,x\na,1\nTOTAL,1\n", "line 3: .* is a row of totals"),
        ('bag,x\na,1\n"b,2\nc",3\n"d,4\ne,5\n', "line [35]: a quote"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        list(table(text).rows())


def test_only_plain_tables_take_the_fast_reader():
    assert table("bag,x,y\na,1,2\nb,3,4,\n").array(np.float64, [1, 2]).tolist() == [[1, 2], [3, 4]]
    assert table("bag,x,y\na,1,2\nb,3,4,5\n").array(np.float64, [1, 2]) is None
    assert table("bag,x,y\na,1,2\nb,?,4\n").array(np.float64, [1, 2]) is None


def test_workbook_has_one_visible_sheet_and_limits(tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["a\nb", 1.5, True])
    book.create_sheet("Notes").append(["remarks"])
    book.save(path)
    with pytest.raises(InputError, match="has the sheets 'Sheet', 'Notes'"):
        read_document(path)
    book["Notes"].sheet_state = "hidden"
    book.save(path)
    assert read_document(path) == "a b\t1.5\tTrue\n"
    for limit, cause in (("MAX_CELLS", "more than 2 cells"), ("MAX_BYTES", "more than 2 bytes")):
        monkeypatch.setattr(_workbook, limit, 2)
        with pytest.raises(InputError, match=cause):
            read_document(path)
