import json

import openpyxl
import pytest

from locsem import InputError
from locsem.formats.keywords import read_keywords

PHOTOS = ["007", "a", "my photo.v2"]
WORDS = {"007": ["cow", "grass"], "a": ["sea lion"], "my photo.v2": ["grass"]}
COCO = {
    "images": [{"id": n, "file_name": f"{name}.jpg"} for n, name in enumerate(PHOTOS)],
    "categories": [{"id": n, "name": word} for n, word in enumerate(["cow", "grass", "sea lion"])],
    "annotations": [{"image_id": i, "category_id": c} for i, c in [(0, 0), (0, 0), (0, 1), (1, 2), (2, 1)]],
}
RECORDS = [{"id": n + 7, "file_name": name, "tags": words} for n, (name, words) in enumerate(WORDS.items())]
FORMS = {
    "tabs": "007\tcow\tgrass\na\tsea lion\nmy photo.v2\tgrass\n",
    "commas and extensions": "007.jpg, cow, grass\r\na.JPEG,sea lion,\r\n\r\n,,\r\nmy photo.v2.png,grass,",
    "semicolons, case and no zeros": "\ufeff7;Cow;GRASS \nA;Sea_Lion;NaN\nMy Photo.v2;grass;",
    "a title and a header": 'Farm, 2024\n\nImage,Keywords\n007,"cow, grass"\na,sea lion\nmy photo.v2,grass',
    "a merged heading": "photo,keywords,,author\n007,cow,grass,me\na,sea lion\nmy photo.v2,grass",
    "spaces under a header": 'photo keywords\n007 cow grass\na sea_lion\n"my photo.v2" grass',
    "slashes": "007,cow/grass\na,sea lion\nmy photo.v2,grass",
    "comments": "# farm\n007,cow,grass # sure, yes\n#a,sky\na,sea lion #check this\nmy photo.v2,grass,#ok",
    "commas after a tab": "007\tcow, grass\na\tsea lion\nmy photo.v2\tgrass",
    "colons": "007: cow, grass\na: sea lion\nmy photo.v2: grass",
    "spaces": '007  cow grass\na sea_lion\n"my photo.v2" grass',
    "a row for each word": "file\tword\n007\tcow\na\tsea lion\n007\tgrass\nmy photo.v2\tgrass\n007\tcow",
    "other columns": "tags,file name,author\ncow|grass,007,me\nsea lion,a,me\ngrass,my photo.v2,you",
    "a data frame": ",image,labels\n5,007.jpg,\"['cow', 'grass']\"\n"
    "6,a.jpg,['sea lion']\n7,my photo.v2.jpg,['grass']",
    "marks": "Animals\nshot,cow,grass,sea lion\n007,1,1,0\na,0,0.0,1.0e+00\nmy photo.v2,,x,",
    "marks before the name": ",cow,grass,sea lion,file\n4,1,1,0,007\n5,0,0,1,a\n6,0,1,0,my photo.v2",
    "full stops": "007\tcow, grass.\na\tsea lion.\nmy photo.v2\tgrass",
    "paths": "C:\\pics\\007.jpg\tcow\tgrass\n./a.jpg\tsea lion\n/home/pics/my photo.v2.jpg\tgrass",
    "a space, then commas": '007 cow, grass\na - sea lion\n"my photo.v2" grass',
    "an unknown title over the names": "Bild;Autor;Tags\n007;me;cow,grass\na;me;sea lion\nmy photo.v2;;grass",
    "numbered columns": "photo,kw1,kw2\n007,cow,grass\na,sea lion\nmy photo.v2,grass",
    "ids beside names": "image,label,label_name\n007,1,cow\n007,2,grass\na,3,sea lion\nmy photo.v2,2,grass",
    "rows that deny a word": "ImageID,LabelName,Confidence\n007,cow,1\n007,grass,1\na,cow,0\n"
    "a,sea lion,1\nmy photo.v2,grass,1",
    "flags beside keywords": "photo,tags,seen,ok\n007,cow|grass,y,1\na,sea lion,n,1\nmy photo.v2,grass,y,0",
    "ticks and dashes": "photo,id,cow,grass,sea lion\n007,0,✓,T,-\na,1,-,F,x\nmy photo.v2,2,-,x,-",
    "captions that are names": "name,file,tags\na,007.jpg,cow|grass\n007,a.jpg,sea lion\n"
    "a,my photo.v2.jpg,grass",
    "joined files": "007,cow\u200b,gr\u00adass\n\ufeffa,sea\u00a0lion\nmy photo.v2,\uff47rass",
    "COCO with synonyms": json.dumps(COCO).replace('"cow"', '"cow, kine"'),
    "JSON": json.dumps(WORDS, indent=1),
    "JSON of text": json.dumps({name: "; ".join(words) for name, words in WORDS.items()}),
    "JSON with a repeated key": '{"007": ["cow"], ' + json.dumps(WORDS | {"007": "grass"})[1:],
    "records": json.dumps(RECORDS),
    "JSON lines": "\n".join(map(json.dumps, RECORDS)),
    "COCO": json.dumps(COCO),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, photos=PHOTOS):
        (tmp_path / "keywords.txt").write_bytes(text.encode())
        return read_keywords(tmp_path / "keywords.txt", photos)

    return read_text


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_words(read, form):
    words, notes = read(FORMS[form])
    assert words == WORDS
    assert not any("no photo" in note for note in notes)


@pytest.mark.parametrize(
    "cell",
    [
        "'cow','sea lion'",
        "\u201ccow, sea lion\u201d",
        "[cow, sea lion]",
        '["cow","sea lion"]',
        "['cow', 'sea lion']",
        "['cow' 'sea lion']",
        "('cow', 'sea lion',)",
        "(cow, sea lion)",
        'c("cow", "sea lion")',
        "{cow,sea lion},set()",
        "#cow #sea_lion",
        "cow, and sea lion.",
        "cow\uff0csea lion",
        "cow\u3001sea lion",
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_the_punctuation_of_a_list_is_no_part_of_a_word(read, separator, cell):
    assert read(f"a{separator}{cell}\n007{separator}cow").words == {"007": ["cow"], "a": ["cow", "sea lion"]}


@pytest.mark.parametrize(
    "text",
    [
        "#,photo,keywords,author\n1,a,cow,smith\n2,007,train,baker",
        "# photo,keywords,place\na,cow,farm\n007,train,beach",
        "# photo,keyword,...\na,cow\n007,train",
        "photo,cow,train #marks\na,1,0\n007,0,1",
        "photo,tag,notes,present\na,cow,#N/A,1\na,sky,#N/A,0\n007,train,,1",
    ],
)
def test_a_hash_in_or_under_the_header(read, text):
    assert read(text).words == {"a": ["cow"], "007": ["train"]}


@pytest.mark.parametrize("comment", ["photo, keywords, comma separated", "Photos, farm, May"])
def test_a_comment_in_prose_is_no_header(read, comment):
    assert read(f"# {comment}\na,cow,sky\n007,cow").words == {"a": ["cow", "sky"], "007": ["cow"]}


def test_a_line_break_in_a_workbooks_cell_parts_keywords(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Photo\nname", "keywords"], ["a", "cow\nsky"], ["007", "sky, grass"]):
        book.active.append(row)
    book.save(tmp_path / "keywords.xlsx")
    assert read_keywords(tmp_path / "keywords.xlsx", PHOTOS).words["a"] == ["cow", "sky"]


def test_a_description_is_read_by_its_head(read):
    found = read("a,a brown cow,cow in a field,2 zebras,red car,the sky")
    assert found.words == {"a": ["cow", "zebras", "red car", "sky"]}
    assert found.notes[-1].startswith("Keywords read by their head noun: 4 (a brown cow = cow, ")


def test_the_punctuation_of_a_word_stays(read):
    words = ["bank (2)", "dog.n.01", "st. bernard", "(old) car", "bird's nest", "salt and pepper", "c#"]
    assert read(",".join(["a", *words, "Bank(2)", "['bank (2)']"])).words == {"a": words}


def test_a_sense_stays_with_its_word_where_spaces_part_the_words(read):
    assert read("a tiger (2) grass\n007 cow").words["a"] == ["tiger (2)", "grass"]


def test_a_slash_is_within_a_word_where_commas_part_them(read):
    assert read("a,tv/monitor,sofa").words == {"a": ["tv/monitor", "sofa"]}


@pytest.mark.parametrize("photos", ["123", "xyn", "abc"])
def test_a_row_for_each_word_with_the_shortest_names(read, photos):
    text = "shot,word,present\n{0},cow,1\n{0},sky,1\n{1},cow,0\n{1},sea,1\n9,cow,1".format(*photos)
    assert read(text, list(photos)).words == {photos[0]: ["cow", "sky"], photos[1]: ["sea"]}


def test_two_columns_that_may_name_the_photos_are_refused(read):
    with pytest.raises(InputError, match="the photos may be in any of the columns 1, 2"):
        read("1,1,cow\n2,1,grass\n3,2,sky", ["1", "2", "3"])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Farm"], [], ["Photo", "Tags"], [7, "cow, grass"], ["a", "sea lion"], [PHOTOS[2], "grass"]):
        book.active.append(row)
    book.save(tmp_path / "keywords.xlsx")
    assert read_keywords(tmp_path / "keywords.xlsx", PHOTOS) == (WORDS, [])


def test_a_record_is_about_its_file(read):
    records = [{"id": 1, "image_id": 2, "tags": ["cow"]}, {"name": "a", "file": "z.jpg", "tags": ["sky"]}]
    assert read(json.dumps(records), ["1", "2", "a"]).words == {"2": ["cow"]}


def test_the_row_of_an_absent_photo_is_no_header(read):
    assert read("z,cow,tag\na,cow,grass").words == {"a": ["cow", "grass"]}


def test_names_that_are_no_photo_are_listed(read):
    words, notes = read("b\tcow\na\tcow\nc.jpg\tsky\n007\n")
    assert words == {"007": [], "a": ["cow"]}
    assert notes == ["Names in the keywords that are no photo, skipped: 2 (b, c.jpg)"]


def test_folders_tell_photos_apart(read):
    photos = ["x/1", "y/1", "y/2"]
    assert read("all/x/1.jpg,cow\ny\\1,sky\n2,sea\nz/2,boat", photos).words == {
        "x/1": ["cow"],
        "y/1": ["sky"],
        "y/2": ["sea"],
    }
    with pytest.raises(InputError, match="'1' could be any of x/1, y/1"):
        read("1,cow", photos)
    with pytest.raises(InputError, match="could both be the photo '1'"):
        read("train/1.jpg,cow\ntest/1.jpg,sky", ["1"])


def test_a_row_number_is_not_taken_for_the_name(read):
    assert read(",image,tags\n0,1,cow\n1,2,sky\n2,0,sea", ["0", "1", "2"]).words == {
        "0": ["sea"],
        "1": ["cow"],
        "2": ["sky"],
    }


def test_a_row_of_units_is_not_the_header(read):
    assert read("photo,cow,sky\n,(0/1),(0/1)\na,0,1").words == {"a": ["sky"]}


def test_accents_are_one_word_however_they_are_stored(read):
    assert read("a,caf\u00e9,cafe\u0301").words == {"a": ["caf\u00e9"]}


def test_phrases_are_single_keywords(read):
    assert read("007,polar bear\na,brown bear").words == {"007": ["polar bear"], "a": ["brown bear"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names none of the photos: it has no rows"),
        ("b.jpg,cow", "it has 'b.jpg', and the photos are '007'"),
        ("a\n007", "gives no photo a keyword"),
        ("007,cow grass\na,sheep grass", "whether 'cow grass' .007. is one keyword or several"),
        ("image,split,objects\na,train,cow", "which of the columns 'split', 'objects'"),
        ("photo,cow,sky\na,WAHR,FALSCH", "which of the columns 'cow', 'sky'"),
        ("photo,word\na,cow\n,grass", "line 3 has words but no photo"),
        ("cow: a.jpg, 007.jpg", "is a file's name"),
        ("a,cow:0.9,sky:0.1", "a weight"),
        ("a,cow,https://example.org/a", "a link"),
        ("a,cow,2024-01-02\n007,sky,2024-01-03", "every row has a number"),
        ("image,class\na,3\n007,4 5", "all the keywords are numbers"),
        ("007.jpg,cow\n7.jpg,sky", "could both be the photo '007'"),
        ('[{"file": "a", "things": ["cow"]}]', "'a' has 'things'"),
        (json.dumps(COCO | {"images": COCO["images"] * 2}), "two images or two categories with one id"),
        ("a,cow\1", "control character"),
        ("007,1,0\na,0,1", "add a header"),
        ("photo,cow,sky\n007,1,0\na,0.4,1", "line 3 has '0.4' under 'cow'"),
        ("007,cow,0.9\na,sky,0.8", "every row has a number"),
        ('007,"cow\na,sky\n', "line 1: .*quotation"),
        ("photo,tags,author\n007,cow,grass,me", "line 2 has more cells than the header"),
        ("photo,keywords\n007,cow,grass", "line 2 has more cells than the header"),
        ("007,cow\na,cow\nTotal,2", "line 3: .* a row of totals"),
        ("photo,label,value\na,cow,1\na,sky,0", "column 'value' may mark keywords as absent"),
        ("photo,thing,seen\na,cow,yes\na,sky,no", "column 'seen' may mark keywords as absent"),
        ("photo,tag,ok\na,cow,x\na,sky,", "column 'ok' may mark keywords as absent"),
        ("a,cow,true\na,sky,false", "column 3 may mark keywords as absent"),
        ('a,"cow, grass",blurry\n007,sky', "line 1: 'blurry' may be a keyword or a remark"),
        ("a,cow,sky,too dark\n007,sky,sea,needs review", "line 1: 'too dark' may be a keyword or a remark"),
        ("a,cow,sky\n007,sky,sea,taken at dusk", "line 2: 'taken at dusk' may be a keyword or a remark"),
        ("a,cow,sky,checked\n007,sky,sea,ok", "line 1: 'checked' may be a keyword or a remark"),
        ("a,cow/grass,sky\n007,cow", "whether 'cow/grass' .a. is one keyword or several"),
        ("a list of photos\n007 cow\na sky", "line 1 may be a title or the keywords of 'a'"),
        ("007 farm photos\na.jpg sky", "line 1 may be a title"),
        ("007 farm photos\nphoto words\na sky", "line 1 may be a title"),
        ("a,#to do\n007,cow", "line 1: '#to do' may be a comment"),
        ("a #label this later\n007 cow sky", "line 1: '#label' may be a comment"),
        ("a,cow,sky# hazy\n007,sky", "'sky# hazy' .a. holds a link, a weight or a comment"),
        ("a,cow,#REF!\n007,sky,cow", "'#ref!' .a. holds"),
        ("photo,notes,tags\na,shot # 3,cow\n007,,sky", "line 2: 'cow' may be a cell or part of a comment"),
        ("photo,tag,notes,present\na,cow,see #x,0\n007,sky,,1", "line 2: '0' may be a cell"),
        ("photo,tag,present\na,cow,1\na,sky,0\n007,sky,?", "line 4 has '.' under 'present'"),
        ("0,a,cow\n1,a,sky\n1,007,cow", "column 1 may mark keywords as absent"),
        ("photo,tag,id\na,cow,1\na,sky,0\n007,sky,1", "column 'id' may mark keywords as absent"),
        ('photo,tag,ok\na,"cow, dog",1\na,sky,0', "column 'ok' may mark keywords as absent"),
        ("a,cow,train\n007,sky,test", "column 3 may hold something other than keywords"),
        ("farm,a,cow\nbeach,007,sky", "column 1 may hold something other than keywords"),
        ("photo,animal,date\na,cow,2020-01-01\n007,dog,", "column 'date' may hold something other"),
        ('[["a", "cow"]]', "names no photo"),
        ('{"a": ["cow",]}', "not valid JSON"),
        ('{"a": [1, 2]}', "'a' has the keywords"),
        ('{"a": {"cow": 0.3}}', "give a list of words"),
        ('[{"tags": ["cow"]}]', "names no photo"),
        (json.dumps(COCO | {"categories": []}), "looks like a COCO file"),
    ],
)
def test_doubt_is_a_message(read, text, message):
    with pytest.raises(InputError, match=f"keywords.txt: .*{message}"):
        read(text)
