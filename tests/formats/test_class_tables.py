"""One table, saved in each ordinary way, reads the same or is refused with the cause."""

import json

import openpyxl
import pytest

from locsem import Classes, InputError
from locsem.formats.classes import _load

WORDS = ["sky", "earth, ground", "traffic light"]
CONCEPTS = ["sky.n.01", "land.n.04", "traffic_light.n.01"]
COLOURS = {0: (70, 130, 180), 1: (1, 2, 3), 2: (255, 0, 0)}


@pytest.fixture
def load(tmp_path):
    def load(content, name="classes.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Classes.load(path, **options)

    return load


NUMBERED = {
    "tsv": "id\tname\n0\tsky\n1\tearth, ground\n2\ttraffic light\n",
    "csv": 'id,name\n0,sky\n1,"earth, ground"\n2,traffic light\n',
    "semicolons": "ID;Name\n0;sky\n1;earth, ground\n2;traffic light\n",
    "spaces after commas": 'Class ID, Label\n0, sky\n1, "earth, ground"\n2, traffic light \n',
    "all quoted": '"idx","class"\n"0","sky"\n"1","earth, ground"\n"2","traffic light"\n',
    "ids last": "name\tid\nsky\t0\nearth, ground\t1\ntraffic light\t2\n",
    "another order": "id\tname\n2\ttraffic light\n0\tsky\n1\tearth, ground\n",
    "no header": "0\tsky\n1\tearth, ground\n2\ttraffic light\n",
    "no header, commas": '0,sky\n1,"earth, ground"\n2,traffic light\n',
    "no header, ids last": "sky;0\nearth, ground;1\ntraffic light;2\n",
    "unknown headings": "Nummer;Klasse\n0;sky\n1;earth, ground\n2;traffic light\n",
    "label holds the ids": "label\tname\n0\tsky\n1\tearth, ground\n2\ttraffic light\n",
    "other columns": "id;count;name;note\n0;9;sky;up\n1;8;earth, ground;\n2;7;traffic light;red\n",
    "pandas": ',id,name\n5,0.0,sky\n6,1.0,"earth, ground"\n7,2.0,traffic light\n',
    "empty columns": ";id;name;;\n;0;sky;;\n;;;;\n;1;earth, ground;;\n;2;traffic light;;\n",
    "header again": "id;name\n0;sky\nid;name\n1;earth, ground\n2;traffic light\n",
    "excel's hint": "sep=;\nid;name\n0;sky\n1;earth, ground\n2;traffic light\n",
    "markdown": "| id | name |\n|---|:--|\n| 0 | sky |\n| 1 | earth, ground |\n| 2 | traffic light |\n",
    "numpy": "0.000e+00;sky\n1.000e+00;earth, ground\n2.00E+00;traffic light\n",
    "colons": "0: sky\n1: earth, ground\n2: traffic light\n",
    "counted": "3 classes\n0: sky\n1: earth, ground\n2: traffic light\n",
    "counted, with spaces": "3 classes\n0 sky\n1 earth, ground\n2 traffic light\n",
    "a colon missing": "0 sky\n1: earth, ground\n2: traffic light\n",
    "spaces": "id name\n00 sky\n01  earth, ground\n02 traffic light\n",
    "numbered list": "0. sky\n1. earth, ground\n2. traffic light\n",
    "yaml": "names:\n  0: sky\n  1: 'earth, ground'\n  2: traffic light\n",
    "name = id": "sky = 0\nearth, ground = 1\ntraffic light = 2\n",
    "closing comments": 'id,name # mine\n0,sky # up\n1,"earth, ground"\t#down\n2,traffic light,# red\n',
    "a heading with a hash": "id;# of pixels;name\n0;9;sky\n1;8;earth, ground\n2;7;traffic light\n",
    "a line break in a cell": 'id,name\n0,"sky\n"\n1,"earth, ground"\n2,traffic light\n',
    "comments": "# name, label\n0: sky\n# the rest\n1: earth, ground\n2: traffic light\n",
}
RESAVED = {
    "as it is": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "title": lambda text: "Classes, labels\n\n" + text,
    "capitals": str.upper,
}


@pytest.mark.parametrize("form", NUMBERED)
def test_numbered_table_reads_alike_however_it_was_saved(load, form):
    for way, resave in RESAVED.items():
        expected = [word.upper() for word in WORDS] if way == "capitals" else WORDS
        assert load(resave(NUMBERED[form])) == Classes(expected), way


@pytest.mark.parametrize(
    "text",
    [
        "sky\nearth, ground\ntraffic light\n",
        "\ufeff\r\nsky\r\nearth, ground \r\ntraffic light\r\n\r\n",
        'Name\nsky\n"earth, ground"\ntraffic light',
        "# my classes\nsky\n# the rest\nearth, ground\ntraffic light",
        "sky # up\nearth, ground #down\ntraffic light",
        "Classes of the farm\n\nName\nsky\nearth, ground\ntraffic light",
        "```text\nsky\nearth, ground\ntraffic light\n```\n",
        'name,remarks\nsky,blue\n"earth, ground",\ntraffic light,red\n',
        "Where\tClass\nnature\tsky\nnature\tearth, ground\nstreet\ttraffic light\n",
        json.dumps(WORDS),
        json.dumps(dict(enumerate(WORDS))),
        json.dumps({word: key for key, word in reversed(list(enumerate(WORDS)))}),
        json.dumps(list(enumerate(WORDS))),
        json.dumps([{"name": word} for word in WORDS]),
        json.dumps({key: {"name": word} for key, word in enumerate(WORDS)}),
        json.dumps({word: {"id": key} for key, word in enumerate(WORDS)}),
        json.dumps({"model_type": "segformer", "id2label": dict(enumerate(WORDS))}),
        json.dumps({"images": [], "categories": [{"id": k, "name": w} for k, w in enumerate(WORDS)]}),
    ],
)
def test_lists_and_json(load, text):
    assert load(text) == Classes(WORDS)


@pytest.mark.parametrize(
    "text",
    [
        "id;name;concept\n0;sky;{0}\n1;earth, ground;{1}\n2;traffic light;{2}\n",
        "Synset;Label\n{0};sky\n{1};earth, ground\n{2};traffic light\n",
        "id;name;mine\n0;sky;{0}\n1;earth, ground;{1}\n2;traffic light;{2}\n",
        "0\t{0}\tsky\n1\t{1}\tearth, ground\n2\t{2}\ttraffic light\n",
        'sky,{0}\n"earth, ground",{1}\ntraffic light,{2}\n',
        "0 sky {0}\n1 earth, ground {1}\n2 traffic light {2}\n",
        '{{"sky": "{0}", "earth, ground": "{1}", "traffic light": "{2}"}}',
    ],
)
def test_names_apart_from_concepts(load, text):
    assert load(text.format(*CONCEPTS)) == Classes(CONCEPTS, names=WORDS)


@pytest.mark.parametrize(
    "text", ["n02129604 tiger, Panthera tigris\n", '{"0": ["n02129604", "tiger, Panthera tigris"]}']
)
def test_imagenet_forms(load, text):
    assert load(text) == Classes(["n02129604"], names=["tiger, Panthera tigris"])


@pytest.mark.parametrize(
    "first",
    [
        *("Background", "__background__", "tench, Tinca tinca", "T-shirt", "tiger (2)", "3D printer", "C#"),
        *("1 euro coin", "chest of many drawers", "[PAD]", "<unk>", "50% sign", "sign: stop", "player #1"),
    ],
)
@pytest.mark.parametrize("others", [["sky"], ["sky", "sea"]])
def test_first_name_that_is_no_title(load, first, others):
    assert load("\n".join([first, *others])) == Classes([first, *others])


@pytest.mark.parametrize(
    "text",
    [
        "train: a\nnc: 4\nnames: ['sky', no, 'earth, ground', 010]\n",
        "names: [sky, no,  # two lines\n  'earth, ground', 010]\n",
        "train: &a x\nval: *a\nnames:\n- sky\n- no\n- earth, ground\n- 010\nroboflow: {version: 1}\n",
        "NC: 4\nNames:\n  1: no\n  0: sky  # up\n  2: earth, ground\n  '3': 010\n",
        "names:\n\t0: sky\n\t1: no\n\t2: earth, ground\n\t3: 010\n",
        "[sky, no, 'earth, ground', 010]",
        "sky: 0\nno: 1\nearth, ground: 2\n010: 3\n",
        "classes:\n- name: sky\n- name: 'no'\n- name: earth, ground\n- name: '010'\n",
    ],
)
def test_yaml(load, text):
    assert load(text, "data.yaml") == Classes(["sky", "no", "earth, ground", "010"])


@pytest.mark.parametrize("text", ["names: [0, 1, 2]", "names: {0: '0', 1: '1', 2: '2'}"])
def test_classes_that_are_digits(load, text):
    assert load(text, "data.yml") == Classes(["0", "1", "2"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nc: 3\nnames: [sky, sea]", "nc: 3, but 2 names"),
        ("nc: 3", "names no classes"),
        ("names: data/coco.names", "names no classes"),
        ("", "names no classes"),
        ("names:\n  0: sky\n  0: sea", "the key '0' twice"),
        ("names: [sky]\nnames: [sea]", "the key 'names' twice"),
        ("names:\n- sky\n-\n- sea", "item 2: has no label"),
        ("names: [sky", "cannot be read as YAML.*line 1"),
        ("names: [!!python/object/apply:len [[]]]", "cannot be read as YAML"),
        ("a: &a [x]\nnames: [" + "*a, " * 11 + "]", "more than 10 aliases"),
        pytest.param("[" * 600, "cannot be read as YAML", id="deep"),
    ],
)
def test_yaml_that_is_refused(load, text, cause):
    with pytest.raises(InputError, match=rf"data\.yaml: .*{cause}"):
        load(text, "data.yaml")


@pytest.mark.parametrize("top", ["# label:color_rgb:parts:actions", "My labels"])
def test_cvat_label_map(load, top):
    text = f"{top}\nsky:70,130,180::\nearth, ground:1,2,3:a,b:c\n\ntraffic light:255;0;0\n"
    assert load(text) == Classes(WORDS, colours=COLOURS)
    assert load('"sky:1","2","3::"\n"sea:1,2,3::"\n').colours == {0: (1, 2, 3), 1: (1, 2, 3)}
    assert load("sky:::\nsea:1,2,3::\n") == Classes(["sky", "sea"], colours={1: (1, 2, 3)})


def test_labelme_starts_at_minus_one(load):
    assert load("__ignore__\n_background_\ncat\n") == Classes(["_background_", "cat"])


def test_nnunet_labels(load):
    assert load('{"labels": {"background": 0, "liver": [1]}}') == Classes(["background", "liver"])
    with pytest.raises(InputError, match="'whole tumor' is a region"):
        load('{"labels": {"background": 0, "whole tumor": [1, 2, 3], "core": 3}}')


@pytest.mark.parametrize(
    "rows",
    [
        [["My classes"], [], ["ID", "Name"], *enumerate(WORDS)],
        [[], [None, "name", "id"], *([None, word, float(key)] for key, word in enumerate(WORDS))],
        list(enumerate(WORDS)),
        [[word] for word in WORDS],
    ],
)
def test_workbook(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "classes.xlsx")
    assert Classes.load(tmp_path / "classes.xlsx") == Classes(WORDS)


def test_a_spreadsheets_error_value_keeps_its_row(load):
    assert load("sky\n#N/A\nsea\n").labels[2] == ("sea",)


def test_name_stands_in_for_a_missing_concept(load):
    table = load("id,name,concept\n1,cow,cattle.n.01\n2,sky,\n")
    assert table == Classes({1: "cattle.n.01", 2: "sky"}, names={1: "cow", 2: "sky"})


def test_category_beside_label_is_not_a_name(load):
    assert load("id,label,category\n1,car,vehicle\n2,bus,vehicle\n") == Classes(
        {1: "car", 2: "bus"}, groups={1: "vehicle", 2: "vehicle"}
    )


@pytest.mark.parametrize(
    "text",
    ["id,label\n0,grass.n.01 | land.n.04\n", "0: grass.n.01 | land.n.04", '[["grass.n.01", "land.n.04"]]'],
)
def test_several_labels(load, text):
    assert load(text).labels == {0: ("grass.n.01", "land.n.04")}


def test_weights_over_words(load):
    assert load('{"1": {"sky": 0.7, "sea": 0.3}}') == Classes({1: {"sky": 0.7, "sea": 0.3}})


@pytest.mark.parametrize(
    "text",
    [
        "id;name;R;G;B\n0;sky;70;130;180\n1;earth, ground;1;2;3\n2;traffic light;255;0;0\n",
        "name;color\nsky;#4682B4\nearth, ground;010203\ntraffic light;#ff0000\n",
        "id;name;rgb\n0;sky;(70, 130, 180)\n1;earth, ground;1 2 3\n2;traffic light;[255,0,0]\n",
        "id name r g b\n0 sky 70 130 180\n1 earth, ground 1 2 3\n2 traffic light 255 0 0\n",
        "0 sky 70 130 180\n1 earth, ground 1 2 3\n2 traffic light 255 0 0\n",
        "70 130 180\tsky\n1 2 3\tearth, ground\n255 0 0\ttraffic light\n",
        "70 130 180 sky\n1 2 3 earth, ground\n255 0 0 traffic light\n",
        "#4682b4;sky\n#010203;earth, ground\n#ff0000;traffic light\n",
        json.dumps(dict(zip(WORDS, COLOURS.values(), strict=True))),
    ],
)
def test_colours(load, text):
    assert load(text) == Classes(WORDS, colours=COLOURS)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("isthing", "0 1"), ("Stuff", "1 0"), ("hasInstances", "False TRUE"), ("thing", "stuff thing")],
)
def test_things(load, heading, cells):
    sky, car = cells.split()
    assert load(f"id,name,{heading}\n1,sky,{sky}\n2,car,{car}\n").things == {2}


def test_ignored_ids_of_the_column_and_the_caller_add_up(load):
    table = load("id,name,ignore\n0,,yes\n1,sky,\n2,car,x\n", ignore=[7])
    assert table == Classes({1: "sky", 2: "car"}, ignore=[0, 2, 7])


def test_id_column(load):
    text = "name,id,trainId\nstatic,4,255\ndynamic,5,255\nroad,7,0\n"
    assert load(text, id_column="id") == Classes({4: "static", 5: "dynamic", 7: "road"})
    assert load(text, id_column="train_id") == Classes(["road"], ignore=[255])
    assert load("4,0,road\n7,1,sky\n", id_column="2") == Classes(["road", "sky"])
    with pytest.raises(InputError, match=r"no single column 'nope'; give .* one name from name, id, trainId"):
        load(text, id_column="nope")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no classes"),
        ("id,name\n", "a header but no classes"),
        ("sky\ncafé\n".encode("latin-1"), "not UTF-8"),
        ("sky\n".encode("utf-16-le"), "not UTF-8"),
        ("name,id,trainId\nroad,7,0\n", r"several id columns \(id, trainId\).*`id_column`"),
        ("7,0,road\n8,1,sky\n", "several columns of numbers.*`id_column`"),
        ("name,count\nroad,700\nsky,12\n", "no column headed id"),
        ("id,name\n1,sky\n1,sea\n", "line 3: the id 1 is already on line 2"),
        ("id,name\n1,sky\n,sea\n", "line 3: has no id"),
        ("id,name\n1,sky\n2.5,sea\n", "line 3: the id '2.5' is not a whole number"),
        ("id,name\n1,sky\n1,000,sea\n", "line 3: 'sea' lies beyond"),
        ("id;name\n1;sky\n1.000;sea\n", "line 3: the id '1.000'"),
        ("id,name\n1,sky\n2,\n", "line 3: has no label"),
        ("id,name\n1,earth, ground\n", "line 2: 'ground' lies beyond the table's 2 columns; quote"),
        ("1,earth, ground\n2,sky\n", "several columns of text"),
        ('id,name\n1,"sky\n2,sea\n3,car\n', "line 2: a quote"),
        ('name,r,g,b\n"sky,1,2,3\nsea,4,5,6\n', "line 2: a quote"),
        ('name,concept\n"sky,sky.n.01\nsea,sea.n.01\n', "line 2: a quote"),
        ("1,sky\nid,name\n2,sea\n", "line 1 is a class above the header"),
        ("id,name,name\n1,sky,sea\n", "two columns for the name"),
        ("id,name\n1,door;double;door\n", "line 2: .* has semicolons"),
        ("id,name\n1,tiger (9)\n", "line 2: the sense .* does not exist"),
        ("id,name,isthing\n1,sky,maybe\n", "line 2: the thing column holds 'maybe'"),
        ("id,name,r,g,b\n1,sky,0,0,300\n", r"line 2: the colour \[0, 0, 300\]"),
        ("id,name,r,g\n1,sky,0,0\n", "all of r, g and b"),
        ("1: sky\n2: sea\nroad\n", "line 3: 'road' has no id"),
        ("sky\n\nsea\n", "line 2 is empty, and may or may not take an id"),
        ("My data\n\nsky\nsea\n", "line 2 is empty"),
        ("My data\nname\nsky\n", "line 2: 'name' may be a class or a heading"),
        ("My classes:\nsky\nsea\n", "line 1: .* may be a class or a heading"),
        ("road\nsky,sky.n.01\nsea,sea.n.01\n", "line 1: 'road' may be a class or a heading"),
        ("Zoo\nname,remarks\nSky,blue\n", "line 2: 'name,remarks' may be a class or a heading"),
        ("1.000;sky\n2.000;sea\n", "line 1: the id '1.000' is not a whole number"),
        ("1,sky\n#REF!,sea\n3,car\n", "line 2: the id '#REF!' is not a whole number"),
        ("sky\nsea\tcheck this\ncar\n", "line 2: .* has a second cell"),
        ("id,name,notes,isthing\n0,car,see # 3,1\n1,sky,,0\n", "line 2: '1' may be a cell or part of a"),
        ("object\nhand\n", "line 1: 'object' may be a class or a heading"),
        *(
            (f"{title}\n{names}", "line 1: .* may be a title or class 0; start a title with #")
            for title, names in [
                ("voc classes", "background\naeroplane\n"),
                ("Labels of ADE20K", "Wall\nSky\n"),
                ("Classes without background", "Road\nSky\n"),
            ]
        ),
        *(
            (text, "line 1: .* looks like a class, but its id")
            for text in [
                "O,sky\n1,sea\n2,car\n",
                "0a\tsky\n1\tsea\n2\tcar\n",
                "NaN,sky\n1,sea\n2,car\n",
                ";sky\n1;sea\n2;car\n",
                "255 sky\n1,sea\n2,car\n",
                "sky;O\nsea;1\ncar;2\n",
                "l: sky\n2: sea\n3: car\n",
                "'0: sky\n1: sea\n2: car\n",
                "255 sky\n1: sea\n2: car\n",
                "sky = O\nsea = 1\ncar = 2\n",
                "7O 130 180 sky\n1 2 3 sea\n4 5 6 car\n",
            ]
        ),
        ("name,id\nsky,0\nsea,1\nTotal,2\n", "line 4: .* is a row of totals"),
        ("sky:1,2,3::\nsea\ncar:4,5,6::\n", "line 2: 'sea' is not name:r,g,b::"),
        ("0: sky\nsea\n", "line 1: .* holds more than a name"),
        ("sky,sea,road\n", "is one line"),
        ("sky 1\nsea 2\n", "holds more than a name"),
        ("sky\tblue\nsea\tgreen\n", "no ids and no known headings"),
        ('{"1": "sky",}', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ('{"1": "sky", "1": "sea"}', "the key '1' twice"),
        ('{"1": "sky", "01": "sea"}', "the id 1 is already on key '1'"),
        ('{"annotations": []}', 'no "categories"'),
        ('["sky", null]', "item 2: has no label"),
        ('["sky", 3.5]', "item 2: the label 3.5 is not text"),
        ('[{"id": 1, "name": "sky"}, "sea"]', "item 2 is 'sea'"),
    ],
)
def test_refusal_names_the_file_and_the_cause(load, content, cause):
    with pytest.raises(InputError, match=rf"classes\.txt: .*{cause}"):
        load(content)


def test_limits(load, monkeypatch):
    with pytest.raises(InputError, match="has 100001 rows, and the limit"):
        load("a\n" * 100_001)
    with pytest.raises(InputError, match="has 1002 columns, and the limit"):
        load("id,name" + ",x" * 1000 + "\n1,sky")
    monkeypatch.setattr(_load, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="has 12 bytes, and the limit"):
        load("sky\nsea\ncar\n")


def test_what_is_no_table(load, tmp_path):
    with pytest.raises(InputError, match="neither a file nor a preset; similar presets: ade150"):
        Classes.load("ade-150")
    with pytest.raises(InputError, match="cannot be read"):
        Classes.load(tmp_path)
    with pytest.raises(InputError, match=r"workbook .* save it as CSV"):
        load(b"PK\3\4", "classes.xlsx")
    with pytest.raises(InputError, match="give a path"):
        Classes.load(["sky"])


@pytest.mark.parametrize(
    ("name", "id_column", "count", "key", "label", "called"),
    [
        ("class_tables/ade20k/ade20k_847.tsv", "trainId", 847, 1, "building, edifice", None),
        ("class_tables/ade20k/ade20k_847.tsv", "id", 847, 2978, "wall", None),
        ("class_tables/ade20k/objectInfo150.txt", None, 150, 8, "bed", None),
        ("class_tables/cityscapes/labels.tsv", "id", 35, 26, "car", None),
        ("class_tables/cityscapes/labels.tsv", "trainId", 20, 13, "car", None),
        ("class_tables/coco/coco_to_synset.json", None, 80, 38, "kite.n.03", "kite"),
        ("class_tables/coco/cocostuff_labels.md", None, 183, 182, "wood", None),
        ("class_tables/coco/cocostuff_labels.txt", None, 183, 182, "wood", None),
        ("class_tables/coco/panoptic_coco_categories.json", None, 133, 200, "rug.n.01", "rug-merged"),
        ("class_tables/imagenet/imagenet_synsets.txt", None, 1000, 0, "n01440764", None),
        ("class_tables/imagenet/imagenet_synset_to_lemma.txt", None, 21844, 1, "n00005787", "benthos"),
        ("class_tables/lvis/lvis_v1_train_cat_info.json", None, 1203, 1, "aerosol.n.02", "aerosol_can"),
        ("class_tables/pascal_context/classes-459.txt", None, 459, 3, "air conditioner", None),
        ("class_tables/pascal_context/classes-59.txt", None, 60, 0, "background", None),
        ("coco200/annotations/instances_val2017.json", None, 80, 74, "mouse.n.04", "mouse"),
        ("coco200/annotations/stuff_val2017.json", None, 92, 183, "background", "other"),
        ("cocostuff_pixelmaps/labels.txt", None, 183, 1, "person", None),
        ("lvis/lvis_val_100.json", None, 1230, 1, "acorn.n.01", "acorn"),
        ("msrc/classes.tsv", None, 23, 4, "cattle.n.01", "cow"),
        ("msrc/original_masks/colours.tsv", None, 24, 4, "cow", None),
        ("pascal_voc/class_id_to_name.json", None, 22, 255, "void", None),
        ("predictions/coco_words.tsv", None, 182, 10, "traffic light", None),
    ],
)
def test_real_tables(data, name, id_column, count, key, label, called):
    table = Classes.load(data / name, id_column=id_column)
    assert (len(table), table.labels[key], table.names.get(key)) == (count, (label,), called)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("class_tables/ade20k/ade20k_847.tsv", "several id columns"),
        ("class_tables/ade20k/objectInfo150.csv", "semicolons.*ade150"),
        ("class_tables/cityscapes/labels.tsv", r"several id columns \(id, trainId, catId\)"),
        ("class_tables/mseg/MSeg_master.tsv", "no column is headed name, label or concept"),
        ("class_tables/sift_flow/classes.txt", "line 39: 'Geometric"),
        ("coco_panoptic/release_excerpt/panoptic_val2017.json", 'no "categories"'),
    ],
)
def test_real_tables_that_are_ambiguous(data, name, cause):
    with pytest.raises(InputError, match=cause):
        Classes.load(data / name)


def test_a_labelme_list_has_no_heading(load):
    assert load("__ignore__\n_background_\nlabel\nbox\n").labels[1] == ("label",)


def test_a_spreadsheets_doubled_quotes_are_one(load):
    assert load('sky\n"12"" ruler"\ncow\n').labels[1] == ('12" ruler',)


def test_yaml_ids_without_a_space_are_no_names(load):
    with pytest.raises(InputError, match="'0:sky'; put a space after each colon"):
        load("names: {0:sky, 1:cow}\n", "data.yaml")
