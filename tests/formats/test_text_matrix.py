import pytest

from locsem import InputError
from locsem.formats.maps._read import read_map


def read(tmp_path, text):
    (tmp_path / "map.txt").write_bytes(text.encode())
    return read_map(tmp_path / "map.txt").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1 2 30\n-1 0 4\n",
        "  1   2  30 \n -1   0   4",
        "\ufeff1,2,30\r\n-1,0,4\r\n",
        "1, 2, 30\r-1, 0, 4\r",
        "1;2;30;\n;;;\n-1;0;4;\n\n",
        "1\t2\t30\n-1 0 4\n",
        '"1","2","30"\n"-1","0","4"\n',
        "1,0;2,00;30,0\n-1,0;0,0;4,0\n",
        "1.000e+00 2.00 3e1\n-1. 0.0 +4\n",
        "1.000 2.000 30.000\n-1.000 0.000 4.000\n",
        "Map of image 7\n\nV1,V2,V3\n1,2,30\n-1,0,4\n",
        "2024 export\n1,2,30\n-1,0,4\n",
        "sep=;\n1;2;30\n-1;0;4\n",
        "# ids\n1 2 30 # top\n-1 0 4\n",
        "% ids\n1 2 30\n-1 0 4\n",
        ",,,\n,1,2,30\n,-1,0,4\n",
        "1\u00a02\u00a030\n\u22121 0 4\n",
    ],
)
def test_ways_of_saving(tmp_path, text):
    assert read(tmp_path, text) == [[1, 2, 30], [-1, 0, 4]]


def test_large_ids_stay_exact(tmp_path):
    assert read(tmp_path, f"{2**60 + 1} 0\n") == [[2**60 + 1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 3\n4 5\n", "line 2: has 2 values, but line 1 has 3"),
        ("1,2,3\n4,,6\n", "line 2: value 2 is empty"),
        ("1,2,\n4,5,6\n", "line 2: has 3 values"),
        ("1\t\t3\n4\t\t6\n", "line 1: value 2 is empty"),
        ("NA 2 3\n4 5 6\n", "line 1: value 1 is 'NA'"),
        ("NA NA NA\n4 5 6\n", "line 1: value 1 is 'NA'"),
        ("#N/A,#N/A\n4,5\n", "line 1: value 1 is '#N/A'"),
        ("1,2\n#N/A,3\n4,5\n", "line 2: value 1 is '#N/A'"),
        (",0,1\n0,5,5\n1,5,5\n", "line 1: value 1 is empty.* no row or column names"),
        (",".join(map(str, range(20))) + "\n" + "5," * 20, "first row counts 0, 1, 2"),
        ('"","V1","V2"\n' + "".join(f'"{n + 1}",5,7\n' for n in range(20)), "first column counts 1, 2, 3"),
        ("1 2\n3 4.5\n", r"4.5 at position \(2, 2\)"),
        ("1 nan\n3 4\n", "nan at position"),
        ("1;1,000\n3;4\n", "decimals or thousands"),
        ("1;2\n3;2.000\n", "line 2: the point in '2.000' may mark decimals or thousands"),
        (f"{2**70} 1\n", "not an id"),
        ("sky\ngrass\n", "no rows of numbers"),
        ("0: sky\n1: grass\n", "no rows of numbers"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
