"""Bags from C4.5, relational ARFF and MATLAB files, and the public data sets in all forms."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_matrix

from locsem import InputError
from locsem.formats import read_bags

BAGS = [[[1.5, 2], [3, 4]], [[5, 6.25]], [[7, 8], [9, -10]]]
ARFF = r"""@relation r
@attribute id {a,b,c}
@attribute bag relational
  @attribute f1 numeric
  @attribute f2 numeric
@end bag
@attribute class {0,1}
@data
a,"1.5,2\n3,4",1
b,"5,6.25",0
c,"7,8\n9,-10",1
"""
NAMES = (
    "0,1. | classes\nmolecule: 1,2,3.\nshape: 1,2,3,4,5.\nf1: continuous.\nday: ignore.\nf2: continuous.\n"
)
DATA = "1,1,1.5,9,2,1.\n1,2,3,9,4,1. # new\n2,3,5,8,6.25,0. | odd\n3,4,7,8,8,1.\n3,5,9,7,-10,1\n"
SPARSE = "0:7:1 1:1.5 2:2\n1:7:1 1:3 2:4\n2:8:-1 1:5 2:6.25\n3:9:+1 2:8 1:7\n4:9:1 1:9 2:-1e1\n"
ROWS = {"features": np.concatenate(BAGS), "bag_ids": [1, 1, 2, 3, 3], "labels": [1, 1, -1, 1, 1]}


def cells(bags):
    array = np.empty(len(bags), object)
    array[:] = [np.array(bag, float) for bag in bags]
    return array


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        if isinstance(content, dict):
            savemat(tmp_path / name, content)
        else:
            (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


def assert_clean(found):
    assert [bag.tolist() for bag in found.bags] == BAGS
    assert found.has(1).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("file", "bags", "instances", "features", "label", "positive"),
    [
        ("musk/clean1.data.xz", 92, 476, 166, 1, 47),
        ("musk/clean2.data.xz", 102, 6598, 166, 1, 39),
        ("elephant_fox_tiger/elephant_100x100_matlab.mat.xz", 200, 1391, 230, 1, 100),
        ("elephant_fox_tiger/fox_100x100_matlab.mat.xz", 200, 1320, 230, 1, 100),
        ("elephant_fox_tiger/tiger_100x100_matlab.mat.xz", 200, 1220, 230, 1, 100),
        ("corel2000/corel_dogs.csv.xz", 2000, 7947, 9, 1, 100),
        ("miml_scene/miml-image-data.mat", 2000, 18000, 15, "sea", 580),
        ("weka_relational/mutagenesis3_atoms.arff", 188, 1618, 10, 1, 125),
    ],
)
def test_public_sets_have_their_published_counts(data, file, bags, instances, features, label, positive):
    found = read_bags(data / "mil" / file)
    assert (len(found.bags), found.has(label).sum()) == (bags, positive)
    assert np.concatenate(found.bags).shape == (instances, features)


def test_musk_is_the_same_in_c45_and_arff(data):
    c45, arff = (
        read_bags(data / "mil" / name) for name in ("musk/clean1.data.xz", "weka_relational/musk1.arff")
    )
    assert [bag.tolist() for bag in c45.bags] == [bag.tolist() for bag in arff.bags]
    assert c45.y.tolist() == arff.y.tolist()
    assert (c45.ids[0], c45.bags[0][0, :3].tolist()) == ("MUSK-188", [42, -198, -109])


def test_birds_have_several_labels(data):
    stem = data / "mil/hja_birdsong/hja_birdsong"
    found = read_bags(f"{stem}_features.txt.xz", labels=f"{stem}_bag_labels.txt")
    assert (np.concatenate(found.bags).shape, found.y.shape) == ((10232, 38), (548, 13))
    assert [name for name in found.label_names if found.has(name)[0]] == ["1", "3"]
    found = read_bags(data / "mil/weka_relational/miml_birds.arff")
    assert (np.concatenate(found.bags).shape, found.y.shape) == ((2062, 38), (257, 19))


@pytest.mark.parametrize(
    "text",
    [
        SPARSE,
        "Elephants\n# instance:bag:label index:value\n\n" + SPARSE.replace("\n", " # seen\r\n"),
        SPARSE.replace(" 1:", "\t0:").replace(" 2:", "\t1:"),
    ],
)
def test_forms_of_sparse_text(saved, text):
    assert_clean(read_bags(saved("set.svm", text)))


def test_a_feature_left_out_of_sparse_text_is_zero(saved):
    assert read_bags(saved("set.txt", "0:a:1 3:2\n1:a:1\n")).bags[0].tolist() == [[0, 0, 2], [0, 0, 0]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2:6.25", "2:6,25", "line 3 is '2:8:-1"),
        ("2:6.25", "1:6.25", "line 3 is"),
        ("2:6.25", "2:1e999", "line 3 is"),
        ("2:8:-1", "2:8", "line 3 is"),
        ("0:7:1", "0:7", "line 1 is"),
        ("1:7:1", "1:7:-1", "bag 7 has the labels 1, -1"),
        ("2:6.25", "999999999:1", "has 5 instances of 999999999 features"),
    ],
)
def test_bad_sparse_text(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        read_bags(saved("set.svm", SPARSE.replace(old, new)))


def test_c45_follows_its_names_file(saved):
    saved("set.names", NAMES)
    assert_clean(read_bags(saved("set.data", DATA)))
    with pytest.raises(InputError, match=r"'shape' has values that recur across bags.*`ignore_columns`"):
        read_bags(saved("set.data", DATA.replace("3,4,7", "3,1,7")))
    saved("set.names", NAMES + "f3: continuous.\n")
    with pytest.raises(InputError, match=r"has 6 values a line, but its \.names file declares 6 attributes"):
        read_bags(saved("set.data", DATA))


def test_c45_without_a_names_file(saved):
    text = "m1,c1,1.5,2,1.\nm1,c2,3,4,1.\nm2,c3,5,6.25,0.\nm3,c4,7,8,1.\nm3,c5,9,-10,1.\n"
    assert_clean(read_bags(saved("set.data", text)))


@pytest.mark.parametrize(
    "text",
    [
        ARFF,
        ARFF.replace('"', "'").replace(",", ", ").replace("\n", "\r\n"),
        ARFF.replace("@attribute", "@ATTRIBUTE\t")
        .replace("relational", "Relational")
        .replace("@data", "@DATA"),
        ARFF + '#d,"1,2",0\n',
        "% about\n" + ARFF.replace(",0\n", ",0 % odd\n\n% more\n"),
        ARFF.replace("f1", "'first one'").replace("\na,", "\n'a, \\'too\\'',"),
    ],
)
def test_forms_of_arff(saved, text):
    assert_clean(read_bags(saved("set.ARFF", text)))


def test_attributes_of_arff_can_be_chosen(saved):
    text = (
        ARFF.replace("@data", "@attribute age numeric\n@data").replace('",1', '",1,5').replace('",0', '",0,6')
    )
    path = saved("set.arff", text)
    assert_clean(read_bags(path, label_column="class"))
    assert read_bags(path, ignore_columns=["age", "f1"]).bags[0].tolist() == [[2], [4]]
    with pytest.raises(InputError, match="class, age are not all 0 or 1"):
        read_bags(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"5,6.25"', '""', r"line 10 \(bag b\) is empty"),
        ('"5,6.25"', "?", r"line 10 \(bag b\) is empty"),
        ("6.25", "?", r"line 10 \(bag b\), column 'f2' is '\?'"),
        ("6.25", "6,25", r"line 10 \(bag b\), instance 0 has 3 values"),
        ('",0', '",?', r"line 10 \(bag b\) has a missing label"),
        ('",0', ",0", "line 10 has 2 values"),
        ("relational", "string", "declares 0 relational attributes"),
        (ARFF.partition("@data")[2], "", "has no bags after @data"),
    ],
)
def test_bad_arff(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        read_bags(saved("set.arff", ARFF.replace(old, new)))


@pytest.mark.parametrize(
    "variables",
    [
        ROWS,
        {name.title(): csc_matrix(np.array(value, float)) for name, value in ROWS.items()},
        {"bags": cells(BAGS), "y": [True, False, True]},
        {"bags": cells(BAGS)[:, None], "targets": [[1, -1, 1], [-1, 1, 1]]},
    ],
)
def test_forms_of_matlab(saved, variables):
    assert_clean(read_bags(saved("set.mat", variables)))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"x": [1]}, "holds the variables x; give features"),
        (ROWS | {"labels": [1, -1, -1, 1, 1]}, "bag 1 has the labels 1, -1"),
        (ROWS | {"labels": [1, -1, 1]}, "5 rows of features and 3 labels"),
        (ROWS | {"bag_ids": [1, 1, np.nan, 3, 3]}, r"bag_ids\(3\) is nan"),
        (ROWS | {"features": "text"}, "features is not a matrix"),
        (ROWS | {"features": csc_matrix((2**20, 2**10))}, "declares more than 268,435,456 values"),
        ({"bags": cells([*BAGS, []]), "y": [1, 0, 1, 0]}, "bag 4 is empty"),
        ({"bags": cells([*BAGS, [[1, 2, 3]]]), "y": [1, 0, 1, 0]}, "bag 4 has 3 features"),
        ({"bags": cells([*BAGS, [[1, np.nan]]]), "y": [1, 0, 1, 0]}, "bag 4 holds nan"),
    ],
)
def test_bad_matlab(saved, variables, message):
    with pytest.raises(InputError, match=message):
        read_bags(saved("set.mat", variables))


def test_a_damaged_matlab_file_gets_a_message(saved):
    path = saved("set.mat", ROWS)
    whole = path.read_bytes()
    numbers = whole.index(b"features") + 8  # SciPy would crash on an unknown type here
    for content in (b"", whole[:200], whole[:numbers] + b"\x63" + whole[numbers + 1 :]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="cannot be read as a MATLAB file"):
            read_bags(path)


def test_lists_of_classes_in_matlab_are_not_taken_for_flags(saved):
    with pytest.raises(InputError, match=r"shape \(3, 2\) and holds 2"):
        read_bags(saved("bags.mat", {"bags": cells(BAGS), "labels": [[1, 2], [2, 3], [1, 3]]}))
