"""`locsem label` loses nobody's work, and harms no file."""

import os
import re
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from web.studio import SCENE, add_map, add_photo, contents, label_photo, photo_url

from locsem.formats.labels._read import read_labels
from locsem.formats.maps import VOC_COLOURS, read_map

WORDS = ["sky", "grass", "cow", "dog"]
JOINED = np.where(SCENE == 2, 3, SCENE)
COLOURS = np.array(sorted(VOC_COLOURS, key=VOC_COLOURS.get), np.uint8)


@pytest.fixture
def root(tmp_path):
    add_photo(tmp_path / "photos", "a")
    add_map(tmp_path / "maps", "a")
    return tmp_path


def regroup(client, groups=([0], [2, 1], [3])):
    url = photo_url(client)
    regions = [{"pieces": pieces, "labels": ["cow"]} for pieces in groups]
    response = client.put(url, json={"version": client.get(url).json["version"], "regions": regions})
    assert response.status_code == 200, response.text


def refusal(client):
    response = client.get(photo_url(client))
    assert response.status_code == 400
    return response.text


def test_another_photo_of_the_same_name_is_refused(label, root):
    work = label_photo(label("photos", "maps", "--out", "out"), WORDS)
    add_map(root / "other", "a", SCENE * 50)
    before = contents(root)
    client = label("other", "--out", "out")
    assert "made for another photo" in refusal(client)
    regions = [{"pieces": [0, 1, 2, 3], "labels": []}]
    assert (
        client.put(photo_url(client), json={"version": work["version"], "regions": regions}).status_code
        == 400
    )
    assert client.get("/api/photos").json["photos"][0]["progress"] != "done"
    assert contents(root) == before


def test_a_refusal_of_another_photo_names_a_fix_that_works(label, serve, root):
    label_photo(label("photos", "maps"), WORDS)
    add_map(root / "other", "a", SCENE * 50)
    server = serve("label", "other", "maps", "--out", "out")
    with pytest.raises(HTTPError) as refused:
        urlopen(server.printed_url + photo_url(label("other", "maps"))[1:])
    with refused.value as response:
        assert re.search("start without that folder, .* with --out FOLDER", response.read().decode())
    client = label("other", "--out", "out")
    assert client.get(photo_url(client)).status_code == 200


def test_labels_with_no_stamp_are_kept_before_they_are_replaced(label, root):
    (root / "maps/a.labels.txt").write_text("1: tiger\n")
    for words in (WORDS, WORDS[::-1]):
        label_photo(label("photos", "maps"), words)
        assert list(contents(root / "maps/.originals").values()) == [b"1: tiger\n"]


def test_a_photo_may_be_moved_and_tagged(label, root):
    label_photo(label(root / "photos", root / "maps"), WORDS)
    assert str(root) not in (root / "maps/a.labels.txt").read_text()
    (root / "moved").mkdir()
    Image.open(root / "photos/a.png").save(root / "moved/a.png", dpi=(300, 300))
    label_photo(label("moved", "maps"), WORDS[::-1])


def test_regions_that_changed_under_their_labels_are_refused_until_the_line_is_deleted(label, root):
    client = label("photos", "maps")
    label_photo(client, WORDS)
    add_map(root / "maps", "a", 5 - SCENE)
    assert "made for other regions" in refusal(client)
    file = root / "maps/a.labels.txt"
    file.write_text(file.read_text().partition("# locsem labels")[0])
    label_photo(client, WORDS)


def test_given_labels_are_not_laid_over_another_map_in_out(label, root):
    (root / "maps/a.labels.txt").write_text("1: sky\n")
    add_map(root / "out", "a", 5 - SCENE)
    assert "is no copy of" in refusal(label("photos", "maps", "--out", "out"))


@pytest.mark.parametrize("out", ["maps", "out"])
def test_comments_and_columns_outlast_joining_and_separating(label, root, out):
    text = "# Monday\nid;label;by\n1;cow;me\n2;cow;you # far\n3;cow;\n4;cow;\n"
    (root / "maps/a.labels.txt").write_text(text)
    client = label("photos", "maps", "--out", out)
    regroup(client)
    regroup(client, [[0], [1], [2], [3]])
    assert (root / out / "a.labels.txt").read_text().partition("# locsem labels")[0] == text


def with_palette(ids):
    image = Image.fromarray(ids)
    image.putpalette(COLOURS[:16].tobytes())
    return image


@pytest.mark.parametrize("out", ["maps", "out"])
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (with_palette, {"transparency": 0}),
        (Image.fromarray, {}),
        (lambda ids: Image.fromarray(ids.astype("u2")), {}),
    ],
)
def test_a_joined_map_keeps_its_palette_depth_and_notes(label, root, out, make, options):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "a rater")
    notes.add(b"prVt", b"private")
    make(SCENE).save(root / "maps/a.png", pnginfo=notes, dpi=(300, 300), **options)
    given = Image.open(root / "maps/a.png").copy()
    regroup(label("photos", "maps", "--out", out))
    with Image.open(root / out / "a.png") as saved:
        assert (saved.mode, saved.info, saved.getpalette()) == (given.mode, given.info, given.getpalette())
    assert b"private" in (root / out / "a.png").read_bytes()
    assert np.array_equal(read_map(root / out / "a.png"), JOINED)


@pytest.mark.parametrize(("out", "mode"), [("maps", "RGB"), ("out", "P")])
def test_a_map_of_colours_keeps_them(label, root, out, mode):
    Image.fromarray(COLOURS[SCENE]).save(root / "maps/a.png")
    regroup(label("photos", "maps", "--out", out, "--colours", "voc"))
    with Image.open(root / out / "a.png") as saved:
        assert saved.mode == mode
        assert np.array_equal(saved.convert("RGB"), COLOURS[JOINED])


def test_a_map_of_one_bit_stays_one(label, root):
    Image.fromarray(SCENE > 1).save(root / "maps/a.png")
    regroup(label("photos", "maps"), [[1, 0]])
    with Image.open(root / "maps/a.png") as saved:
        assert (saved.mode, np.all(saved)) == ("1", True)


def test_a_joined_array_keeps_its_type_and_shape(label, root):
    (root / "maps/a.png").unlink()
    np.save(root / "maps/a.npy", SCENE.astype(np.int16)[None])
    regroup(label("photos", "maps"))
    saved = np.load(root / "maps/a.npy")
    assert (saved.dtype, saved.tolist()) == (np.int16, [JOINED.tolist()])


def test_the_original_of_an_earlier_map_stays(label, root):
    first = (root / "maps/a.png").read_bytes()
    regroup(label("photos", "maps"))
    add_map(root / "maps", "a", SCENE[::-1])
    (root / "maps/a.labels.txt").unlink()
    regroup(label("photos", "maps"))
    assert first in contents(root / "maps/.originals").values()


@pytest.mark.parametrize("arguments", [["--out", "data"], ["data"], ["maps", "--out", "data"]])
def test_a_grey_photo_is_not_taken_for_its_map(label, root, arguments):
    add_map(root / "data/photos", "a", SCENE * 50)
    if "--out" in arguments:
        add_map(root / "data/older photos", "a", SCENE * 40)
    before = contents(root / "data")
    for _ in range(2):
        client = label("data/photos", *arguments)
        pieces = [
            piece for region in client.get(photo_url(client)).json["regions"] for piece in region["pieces"]
        ]
        regroup(client, [pieces])
    assert before.items() <= contents(root / "data").items()
    assert list(read_labels(root / "data/a.labels.txt").values()) == [["cow"]]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_photo_is_no_map(label, cli, root, link):
    add_map(root / "photos", "a")
    (root / "maps/a.png").unlink()
    link(root / "photos/a.png", root / "maps/a.png")
    result = cli("label", root / "photos", root / "maps", "--follow-links")
    assert (result.exit_code, "belongs to" in result.stderr) == (2, True)


def test_a_picture_in_the_way_above_the_photos_is_left_alone(label, cli, root):
    add_map(root, "a")
    for photos in (root / "photos", root / "a.png"):
        assert cli("label", photos, "--out", root).exit_code == 2


def test_given_maps_within_out_stay_as_they_are(label, root):
    add_map(root / "data/maps", "a")
    before = contents(root / "data/maps")
    regroup(label("photos", "data/maps", "--out", "data"))
    assert contents(root / "data/maps") == before
    assert np.array_equal(read_map(root / "data/a.png"), JOINED)


@pytest.mark.parametrize("out", ["maps", "out"])
def test_a_palette_in_another_order_is_read_by_its_colours(label, root, out):
    image = Image.fromarray(5 - SCENE)
    image.putpalette(COLOURS[5::-1].tobytes())
    image.save(root / "maps/a.png")
    regroup(label("photos", "maps", "--out", out, "--colours", "voc"))
    assert list(read_labels(root / out / "a.labels.txt")) == [1, 3, 4]
    with Image.open(root / out / "a.png") as saved:
        assert np.array_equal(saved.convert("RGB"), COLOURS[JOINED])
