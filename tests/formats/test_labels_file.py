import re
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from locsem import InputError
from locsem.formats.labels._read import labels_path, read_labels
from locsem.formats.labels._write import Stamp, read_stamp, write_labels

LABELS = {0: ["sky"], 2: ["bank (2)", "dry land"], 10: []}


def read(tmp_path, text):
    (tmp_path / "a.labels.txt").write_bytes(text.encode())
    return read_labels(tmp_path / "a.labels.txt")


def test_the_file_lies_beside_its_map():
    assert labels_path("truth/img.v2.SEG") == Path("truth/img.v2.labels.txt")


@pytest.mark.parametrize(
    "text",
    [
        "0: sky\n2: bank (2) | dry land\n10:\n",
        "\ufeff10\r\n\r\n  2 : bank (2)|dry land  \r\n0:sky",
        "Labels of image 12\n\nid\tlabels\n0\tsky\t\n2\tbank (2)\tdry land\n10\t\t\n",
        "id,labels\n0,sky,\n,,\n2,bank (2),dry land\n10,,\n",
        '"id";"labels"\n"0";"sky"\n"2";"bank (2) | dry land"\n"10";""\n',
        "# note\n0 sky\n2 bank (2) | dry land\n10\n0 sky\n",
        "Region,Label 1,Label 2\n0,sky,\n2,bank (2),dry land\n10,,\n",
        "label;area;ID\nsky;5;0\nbank (2)|dry land;7;2\n;1;10\n",
        ",region_id,class_id,class,note\n0,0,4,sky,left\n1,2,5,bank (2)|dry land\n2,10,,,\n",
        "id, labels\n0: sky\n2:\u00a0bank\u00a0(2) | dry land\n10:\n",
        "0 = sky\n2 = bank (2) | dry land\n10 =\n",
        "0. sky\n2) bank (2) | dry land\n10.\n",
        "00 - sky\n02 - bank (2) | dry land\n10 -\n",
        "0: sky # or haze | fog\n2: bank (2) | dry land\t#left\n10: # later\n",
        "0 sky # 1, 2\n2 = bank (2) | dry land # x\n10 # later\n",
        '"# by hand, twice",,\n0,sky # it\'s "odd\n2,bank (2),dry land,# left, right\n10,#later\n',
        "id,label # words, by hand\n0,sky # or, haze\n2,bank (2),dry land # x\n10, # later\n",
        "id,colour,# pixels,label,note\n0,#00f,5,sky,#1\n2,see #4,7,bank (2)|dry land,a # b, c\n10,,,\n",
        "0.0,sky\n2.0,bank (2)|dry land\n10.0,\n",
    ],
)
def test_ways_of_typing(tmp_path, text):
    assert list(read(tmp_path, text).items()) == list(LABELS.items())
    path = tmp_path / "a.labels.txt"
    write_labels(path, LABELS, earlier=path)
    assert path.read_bytes().decode().rstrip("\r\n") == text.rstrip("\r\n")
    changed = {-1: ["sea"], 0: [], 1: ['a "b"; c, d'], 2: ["c#"], 10: ["x", "y", "z"], 11: []}
    write_labels(path, changed, Stamp("p", ["m"]), earlier=path)
    assert (read_labels(path), read_stamp(path)) == (changed, ("p", ["m"]))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "Cows\n# by Monday\n1 = sky  # or haze\n\n2 = grass\n# unsure\n3 = cow # far\n",
            "Cows\n# by Monday\n1 = sea | air  # or haze\n\n# unsure\n3 = # far\n4 = dog\n",
        ),
        (
            '\ufeffnote;ID;label;area\r\n"a; b";1;sky;5\r\n;2;grass;\r\n#x\r\nfar;3;cow;7\r\n',
            '\ufeffnote;ID;label;area\r\n"a; b";1;sea | air;5\r\n#x\r\nfar;3;;7\r\n;4;dog;\r\n',
        ),
        (
            "id\tlabel 1\tlabel 2\tby\n1\tsky\t\tme # twice\n",
            "id\tlabel 1\tlabel 2\tby\n1\tsea\tair\tme # twice\n4\tdog\t\t\n",
        ),
        ("1,sky,# note\n2,grass\n", "1,sea | air,# note\n4,dog\n"),
    ],
)
def test_saving_changes_the_labels_alone(tmp_path, before, after):
    read(tmp_path, before)
    path = tmp_path / "a.labels.txt"
    write_labels(path, {1: ["sea", "air"], 4: ["dog"]}, earlier=path)
    assert path.read_bytes().decode() == after


def test_a_mark_within_a_word_or_a_quoted_cell_is_no_comment(tmp_path):
    assert read(tmp_path, '1: c#\n2,"bus #5" # red\n') == {1: ["c#"], 2: ["bus #5"]}


def test_commas_within_a_label_are_synonyms(tmp_path):
    assert read(tmp_path, '1: car, auto\n2,"car, auto"\n') == {1: ["car, auto"], 2: ["car, auto"]}
    assert read(tmp_path, "Image 12, by name\n1 car, auto\n") == {1: ["car, auto"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("sky\ngrass\n", "line 1: 'sky' does not start with an id"),
        ("0: sky\ngrass\n", "line 2: 'grass'"),
        ("O: sky\n1: grass\n", "line 1: 'O: sky'"),
        ("0.5: sky\n1: grass\n", "line 1"),
        ("1, 2: sky\n", "line 1: .* one id a line"),
        ("1 - 3: sky\n", "line 1: .* one id a line"),
        ("1: sky\n1: sea\n", "line 2: the id 1 has other labels on line 1"),
        ('1,"sky\n', "a quote .* is not closed"),
        ('1,"sky" "sea"\n', "after its closing quote"),
        ("0,3,sky\n", "line 1: '0,3,sky' has a number where a label should be"),
        ("3\tsky\t1200\n", "has a number"),
        ("0 0 1\n1 1 1\n", "has a number"),
        ("id;name;concept\n0;cow;cattle.n.01\n", "line 1: the columns name, concept may each hold"),
        ("id,label,note\n0,sky,sea,left\n", "line 2: has more cells"),
        ("label,id\nsky # or haze,0\n", "line 2: has a comment before its id"),
        (",id,label\n0,,sky\n", "line 2: '0,,sky'"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(
    st.dictionaries(
        st.integers(-(2**63), 2**64 - 1), st.lists(st.text(' "#,:;=-.|\t\n1aé\u00a0'), max_size=3)
    )
)
@example({})
@example({1: ['"a"', "- b", "c#", "2: d", "e,f;"], 2: ["3: x"], 3: ['"quoted"']})
def test_labels_read_back_or_are_refused(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("labels") / "a.labels.txt"
    stripped = {
        region: [text.strip().replace("\u00a0", " ") for text in texts] for region, texts in labels.items()
    }
    if all(
        text and not re.search(r"[|\t\n]|(^|[ :=])#", text) for texts in stripped.values() for text in texts
    ):
        write_labels(path, labels)
        assert read_labels(path) == stripped
    else:
        with pytest.raises(InputError, match="the label"):
            write_labels(path, labels)
        assert not path.exists()
