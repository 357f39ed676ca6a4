"""Bags from delimited text and files of labels, as people and programs really write them."""

import bz2
import gzip
import lzma

import numpy as np
import openpyxl
import pytest

from locsem import InputError
from locsem.formats import read_bags
from locsem.formats.bags import _read

HEADER = "bag,size,tilt,label\n"
ROWS = "7,1250.5,-3,1\n7,0.25,4,1\n8,2.75,5,0\n9,4.25,7,1\n9,5.5,8,1\n"
CLEAN = HEADER + ROWS
BAGS = [[[1250.5, -3], [0.25, 4]], [[2.75, 5]], [[4.25, 7], [5.5, 8]]]


def columns(text, *order):
    return "".join(",".join(line.split(",")[i] for i in order) + "\n" for line in text.splitlines())


def each_row(template, text=ROWS):
    return "".join(template.format(row=row, n=n) + "\n" for n, row in enumerate(text.splitlines(), 1))


@pytest.fixture
def read(tmp_path):
    def run(text, labels=None, **options):
        (tmp_path / "bags.csv").write_bytes(text.encode())
        if labels is not None:
            options["labels"] = tmp_path / "labels.csv"
            options["labels"].write_bytes(labels.encode())
        return read_bags(tmp_path / "bags.csv", **options)

    return run


def assert_clean(found):
    assert [bag.tolist() for bag in found.bags] == BAGS
    assert found.ids.tolist() == [7, 8, 9]
    assert found.has(1).tolist() == [True, False, True]


SAME = {
    "clean": CLEAN,
    "no header": ROWS,
    "label first": columns(ROWS, 3, 0, 1, 2),
    "label second": columns(ROWS, 0, 3, 1, 2),
    "bag last": columns(CLEAN, 1, 3, 2, 0),
    "other names": "Molecule,a,b,Active\n" + ROWS,
    "spelled names": "Bag ID , size, tilt, CLASS\n" + ROWS,
    "numbered features": "bag,0,1,label\n" + ROWS,
    "numbered columns": "0,1,2,3\n" + ROWS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": each_row("  {row} ", CLEAN).replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": each_row('"{row}"', CLEAN).replace(",", '","'),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.strip(),
    "title": "Run 3, May\n\n" + CLEAN,
    "title that says bag": "one bag for each of the molecules\n" + CLEAN.replace(",", " "),
    "empty rows": each_row("{row}\n,,,\n", CLEAN),
    "trailing separators": each_row("{row},,", CLEAN),
    "comments": "# made up\n" + CLEAN + "# end\n",
    "a bag commented out": CLEAN.replace("\n8,", "\n#6,1,2,0\n8,"),
    "patches counted": HEADER.replace("\n", ",patch_id\n") + each_row("{row},10{n}"),
    "closing comments": CLEAN.replace(",0\n", ",0 # odd, this one\n").replace("4,1\n", "4,1 #again\n"),
    "a title with a number": "Molecules, 2024\n" + CLEAN,
    "rows numbered under a hash": "#," + HEADER + each_row("{n}0,{row}"),
    "ids that count rows": HEADER.replace("\n", ",ID\n") + each_row("{row},{n}"),
    "header again": CLEAN.replace("\n9,4", "\n" + HEADER + "9,4"),
    "scattered bags": "".join(CLEAN.splitlines(True)[i] for i in (0, 1, 3, 4, 2, 5)),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "truth values": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
    "minus one": CLEAN.replace(",0\n", ",-1\n").replace("4,1\n", "4,+1.0\n"),
    "pandas": "," + HEADER + each_row("{n},{row}"),
    "R": '"label" "size" "tilt" "bag"\n'
    + each_row('"{n}0" {row}', columns(ROWS, 3, 1, 2, 0)).replace(",", " "),
    "NumPy": "# size bag tilt label\n" + columns(ROWS, 1, 0, 2, 3).replace(",", " "),
    "row numbers": each_row("{n},{row}"),
    "named row numbers": "No.," + HEADER + each_row("{n},{row}"),
    "pandas twice": ",Unnamed: 0," + HEADER + each_row("{n},{n}0,{row}"),
    "features named by signs": "bag,%,°,label\n" + ROWS,
    "pandas without names": ",0,1,2,3\n" + each_row("{n}0,{row}"),
    "merged heading": "bag,features,,label\n" + ROWS,
    "an id as a float": CLEAN.replace("7,0.25", "7.0,0.25"),
    "instance numbers": "instance," + HEADER + each_row("{n}0,{row}"),
    "instance names": "file," + HEADER + each_row("crop{n}.png,{row}"),
    "empty last column": "instance," + HEADER.strip() + ",notes\n" + each_row("{n}0,{row},"),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_of_one_table(read, form):
    assert_clean(read(SAME[form]))


def test_chosen_columns(read):
    text = "fold,group,size,tilt,kind,notes\n" + each_row("{n},{row}").replace("5,0\n", "5,0,odd one\n")
    assert_clean(read(text, bag_column="Group", label_column=-2, ignore_columns=["notes", 1]))
    with pytest.raises(InputError, match=r"line 2 \(bag 7\), column 'notes' is ''.*`ignore_columns`"):
        read(text, bag_column="group", label_column="kind")
    with pytest.raises(InputError, match="no single column 'colour'; give a number from 1 to 6"):
        read(text, bag_column="group", label_column="colour")


def test_a_column_may_be_named_after_its_label(read):
    found = read("molecule,size,musk\na,1.5,musk\na,2.5,musk\nb,3.5,other\nc,4.5,musk\n")
    assert [bag.tolist() for bag in found.bags] == [[[1.5], [2.5]], [[3.5]], [[4.5]]]


def test_flags_may_be_named_by_numbers(read):
    found = read(columns(ROWS, 0, 1, 2), "slide,0,1\n6,1,0\n7,0,1\n8,1,0\n9,0,1\n")
    assert found.label_names == ("0", "1")
    assert_clean(found)


def test_a_header_of_wavelengths_is_no_bag(read):
    text = "sample,400,410,sick\n" + ROWS
    assert_clean(read(text, bag_column="sample", label_column="sick"))
    with pytest.raises(InputError, match="line 1 may be a header"):
        read(text, bag_column=1, label_column=4)


@pytest.mark.parametrize("cell", ["owl;jay", '"jay, owl"', "['owl']", "owl.", "\uff4fwl"])
def test_a_label_within_another_is_not_passed_over(read, cell):
    with pytest.raises(InputError, match="may or may not mean 'owl'"):
        read(f"bag,x,label\n1,5,owl\n2,6,{cell}\n3,7,not owl\n").has("owl")


def test_row_numbers_do_not_pass_for_bag_ids(read):
    labels = "".join(f"{bag},{bag % 2}\n" for bag in range(10))
    numbered = each_row("{n},{row}", columns(ROWS, 0, 1, 2))
    assert_clean(read(numbered, labels, bag_column=2))
    with pytest.raises(InputError, match="the bag id may be in column 1 or 2"):
        read(numbered, labels)


def test_labels_and_ids_stay_the_users_own(read):
    found = read("bag,x,label\n7,1,Musk\n7,2,musk\n007,3,non-musk\n")
    assert (found.ids.tolist(), found.y.tolist()) == (["7", "007"], ["Musk", "non-musk"])
    assert found.has("MUSK").tolist() == [True, False]
    with pytest.raises(InputError, match="no bag has the label 'dog'; give one of Musk, non-musk"):
        found.has("dog")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (CLEAN.replace("2.75", cell), rf"line 4 \(bag 8\), column 'size' is '{cell}'")
            for cell in ("", "NaN", "inf", "n/a", "1e999", "1_0", "12 %", "0.25-")
        ),
        *(
            (f"extra,{HEADER}{each_row(cell + ',{row}')}", r"line 2 \(bag 7\), column 'extra' is")
            for cell in ("{n}mm", "{n}.5D+00", "{n}/9", "1'25{n}", "[{n}", "tensor({n})", "np.float64(0.{n})")
        ),
        ("a,yes,NA\na,yes,2\nb,no,3\nb,no,4\nc,no,5\n", r"line 1 \(bag a\), column 3 is 'NA'"),
        ("a,yes,,\na,yes,2,3\nb,no,3,4\nb,no,4,5\nc,no,5,6\n", "line 2 has 4 values, but line 1 has 2"),
        (CLEAN.replace("1250.5", "high"), r"line 2 \(bag 7\), column 'size' is 'high'"),
        (CLEAN.replace("1250.5", '"1,250"'), "could mark decimals or thousands"),
        ("bag;x;label\n1;1,250;1\n2;3,000;0\n", "could mark decimals or thousands"),
        (CLEAN.replace("4,1\n", "4,0\n"), "bag 7 has the labels 1, 0"),
        (CLEAN.replace("5,0\n", "5,\n"), "line 4 has the label ''"),
        (HEADER + each_row("{row},", columns(ROWS, 0, 1, 2)), "line 2 has the label ''"),
        (CLEAN.replace("\n8,", "\n?,"), r"line 4 has the bag id '\?'"),
        (CLEAN + "Total,1263.25,21\n", "line 7: .* a row of totals"),
        (CLEAN.replace("2.75", "2,75"), "line 4: '0' lies beyond the table's 4 columns"),
        (ROWS.replace("1250.5,", ""), "line 2 has 4 values, but line 1 has 3"),
        (CLEAN + "mean,252.65,4.2,0.8\n", "line 7 has the bag id 'mean'"),
        *(
            (f"{CLEAN}{name},1263.25,21,4\n", f"line 7 has the bag id '{name}'")
            for name in ("9 Total", "Total of bags", "All", "Count")
        ),
        ("bag,x,label\na,1,owl\nb,2,jay #2nd look\n", "label 'jay #2nd look' may hold a comment"),
        ("bag,x,label\na,1,owl\nb,2,jay# unsure\n", "label 'jay# unsure' may hold a comment"),
        *(
            (f"{name},{HEADER}" + each_row("{n}0,{row}"), f"'{name}' does not count the rows")
            for name in ("patient_id", "PatchID", "fold")
        ),
        ("," + HEADER + each_row("north,{row}"), "column 1 has no heading"),
        ("," + HEADER + each_row("0.{n},{row}"), "column 1 has no heading"),
        ("bag,size,label\n" + ROWS, "line 2: '1' lies beyond the table's 3 columns"),
        ("bag,size,tilt,smoker\n" + ROWS, "'smoker' may be the label or a feature.*`label_column`"),
        ("molecule,size,tilt,smoker\n" + ROWS, "'smoker' may be the label or a feature"),
        ("index," + HEADER + each_row("1.{n},{row}"), "'index' does not count the rows.*`ignore_columns`"),
        ("n," + HEADER + each_row("{n},{row}").replace("\n3,", "\n#3,"), "'n' may number the rows"),
        ("bag,site,label\n1,top,0\n1,low,0\n2,top,1\n", "column 'site' is 'top'.*`ignore_columns`"),
        ("bag,x,y,label\n1,5,7,0\n2,6,9,1\n3,4,7,0\n4,2,9,1\n", "'y' repeats the bags' labels"),
        ("bag,x,class,label\n" + ROWS, "class, label have the same role"),
        ("1,7,0.5,0\n1,7,0.6,0\n0,8,0.7,1\n1,9,0.8,1\n", "does not show which columns"),
        (columns(CLEAN, 0, 3), "no columns of features"),
        (HEADER, "no rows of numbers"),
        ("", "no rows of numbers"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"bags\.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    "labels",
    [
        "7,1\n8,0\n9,1\n",
        "Labels of May\nBag;Label\n9;1\n\n8.0;0\n7;1\n10;0\n",
        "7 1\n7 1\n8 0\n9 1\n",
        "label,bag\n1,7\n0,8\n1,9\n",
        "bag,fold,label\n7,2,1\n8,1,0\n9,3,1\n",
        "7,1 # sure\n#8,1\n8,0 #checked\n9,1\n",
        "7,1,3\n8\n9,1\n",
        "# bag,label,fold\n7,1,2\n8,0,1\n9,1,3\n",
    ],
)
def test_forms_of_a_file_of_labels(read, labels):
    assert_clean(read(columns(CLEAN, 0, 1, 2), labels))


@pytest.mark.parametrize(
    "labels",
    [
        "7,owl,jay\n8,jay\n9,Owl\n",
        "7,owl\n7,jay\n8,jay\n9,owl\n",
        "bag,label 1,label 2\n7,owl,jay\n8,jay\n9,Owl\n",
        "id,jay,owl\n7,1,1\n8,1,0\n9,0,1\n",
        "id,jay,owl\n6,0,1\n7,1,1\n8,1,0\n9,0,1\n",
        "id,jay,owl\n,-,-\n7,1,1\n8,1,0\n9,0,1\n",
        "bag,jay,owl\n7,Yes,yes\n8,yes,no\n9,no,yes\n",
    ],
)
def test_several_labels_for_a_bag(read, labels):
    found = read(columns(ROWS, 0, 1, 2), labels)
    assert found.label_names == ("jay", "owl")
    assert found.y.tolist() == [[True, True], [True, False], [False, True]]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("7,1\n9,1\n", "has no row for the bags 8"),
        ("7,1\n8,NA\n9,1\n", r"line 2 \(bag 8\) has a missing label"),
        ("bag,fold,label\n7,2,1\n8,1,\n9,3,1\n", r"line 3 \(bag 8\) has a missing label"),
        ("bag,sick,fold\n7,1,0\n8,0,1\n9,1,2\n", "cannot tell which of the columns 'sick', 'fold'"),
        ("id,jay,owl\n7,1,1\n8,1,\n9,0,1\n", "cannot tell which of the columns 'jay', 'owl'"),
        (",slide,label\n7,9,1\n8,7,1\n9,8,0\n", "the bag ids may be in any of the columns 1, 2"),
        ("bag,kind,site\n7,owl,bog\n8,jay,bog\n9,owl,fen\n", "cannot tell which of the columns"),
        ("bag,label\n7,owl\n8,jay,unsure\n9,owl\n", "line 3 has more cells than the header"),
        ("bag,label,value\n7,owl,1\n7,jay,0\n8,jay,1\n9,owl,1\n", "column 'value' may mark labels as absent"),
        ("7,owl,1\n8,owl,0\n9,owl,1\n", "column 3 may mark labels as absent"),
        ("7,1\n8,0\n9,1\nTotal,2\n", "line 4: .* a row of totals"),
        ("bag,label,seen\n7,owl,Y\n7,jay,N\n8,jay,Y\n9,owl,Y\n", "column 'seen' may mark labels as absent"),
        ("7,owl,train\n8,jay,test\n9,owl,test\n", "has a column of train and test"),
        ("7,owl,#check\n8,jay\n9,owl\n", "the label '#check' may hold a comment"),
        ("7\n8\n9\n", "holds no labels"),
    ],
)
def test_a_bad_file_of_labels(read, labels, message):
    with pytest.raises(InputError, match=rf"labels\.csv: {message}"):
        read(columns(CLEAN, 0, 1, 2), labels)


@pytest.mark.parametrize(("suffix", "library"), [("xz", lzma), ("GZ", gzip), ("bz2", bz2)])
def test_compressed_files(tmp_path, monkeypatch, suffix, library):
    path, packed = tmp_path / f"bags.csv.{suffix}", library.compress(SAME["Windows"].encode())
    path.write_bytes(packed[:-12])
    with pytest.raises(InputError, match="cannot be read"):
        read_bags(path)
    path.write_bytes(packed)
    assert_clean(read_bags(path))
    monkeypatch.setattr(_read, "MAX_LINES", 3)
    with pytest.raises(InputError, match="more than 3 lines"):
        read_bags(path)
    monkeypatch.setattr(_read, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="more than 50 bytes"):
        read_bags(path)


@pytest.mark.parametrize("header", ["", "bag,x,y,z\n", "bag,x,sick,z\n"])
def test_a_label_in_the_table_is_no_feature_beside_a_file_of_labels(read, header):
    text = header + "".join(f"b{n // 2},{n}.5,{n // 2 % 2},{n}\n" for n in range(8))
    labels = "b0,no\nb1,yes\nb2,no\nb3,yes\n"
    with pytest.raises(InputError, match=r"column '(3|y|sick)'.*`ignore_columns`"):
        read(text, labels)
    assert read(text, labels, ignore_columns=[3]).bags[1].tolist() == [[2.5, 2], [3.5, 3]]


def test_workbooks(tmp_path):
    for name, rows in {"bags": columns(CLEAN, 0, 1, 2), "labels": "bag,label\n7,1\n8,0\n9,1"}.items():
        book = openpyxl.Workbook()
        header, *lines = (line.split(",") for line in rows.splitlines())
        for row in (["May, second run"], [], header, *(list(map(float, line)) for line in lines)):
            book.active.append(row)
        book.save(tmp_path / f"{name}.xlsx")
    assert_clean(read_bags(tmp_path / "bags.xlsx", labels=tmp_path / "labels.xlsx"))


@pytest.mark.parametrize(("separator", "point"), [",.", ";,", " ."])
@pytest.mark.parametrize("header", ["bag,label,x", "bag,label,7"])
def test_a_long_table_is_checked_to_its_end(read, separator, point, header):
    rows = [f"b{n // 2},{n // 2 % 2},{n}.25" for n in range(300)]

    def text(*last):
        return "\n".join(["May", "", header, *rows, *last]).replace(",", separator).replace(".", point)

    for last in ("", header, "#c,0,1", ",,"):
        found = read(text(last))
        assert np.concatenate(found.bags).ravel().tolist() == [n + 0.25 for n in range(300)]
    for last in ("c,0,inf", "c,0,1_0", "c,0,1,2", "c,0", "?,0,1", "Total,1,2"):
        with pytest.raises(InputError, match="line 304"):
            read(text(last))


def test_a_number_is_no_path():
    with pytest.raises(InputError, match="path is 3"):
        read_bags(3)
    with pytest.raises(InputError, match="labels is 3"):
        read_bags("bags.csv", labels=3)


def test_every_digit_survives(read):
    x = np.random.default_rng(0).normal(size=(6, 50)) * 10.0 ** np.arange(-25, 25)
    found = read(
        "".join(f"{n // 2},{','.join(map(repr, row))},{n // 4}\n" for n, row in enumerate(x.tolist()))
    )
    np.testing.assert_array_equal(np.concatenate(found.bags), x)
