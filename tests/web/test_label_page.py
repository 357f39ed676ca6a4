"""The labelling tool in a real browser, against a real server."""

import json

import numpy as np
import pytest
from support import require
from web.studio import ODD_LABEL, ODD_NAME, SCENE, add_map, add_photo, fits_its_window, press, settle

from locsem.formats.labels._read import read_labels
from locsem.formats.maps._read import read_map

expect = require("playwright.sync_api").expect


@pytest.fixture
def folders(tmp_path):
    for name in ("a", "b", ODD_NAME):
        add_photo(tmp_path / "photos", name)
        add_map(tmp_path / "maps", name)
    return tmp_path / "photos", tmp_path / "maps"


def opened(browser, server, **options):
    page = browser.open(server.url, **options)
    settle(page)
    return page


def shown_labels(page):
    return page.locator("#labels strong").all_text_contents()


def test_a_photo_labelled_by_keyboard_outlives_a_kill_and_is_scored(browser, serve, cli, folders, tmp_path):
    server = serve("label", *folders)
    page = opened(browser, server)
    press(page, "sky", "Enter", "Enter", "grass", "Enter", "ground", "Enter", "?", "Enter", "tiger")
    expect(page.locator("#choices li").first).to_contain_text("large feline of forests")
    expect(page.locator("#choices li").first).to_contain_text("big cat \u203a feline")
    press(page, "ArrowDown", "ArrowUp", "Enter", "_head", "Enter")
    assert page.text_content("#save-state") == "✓ Saved"
    server.restart()
    assert read_labels(folders[1] / "a.labels.txt") == {
        1: ["sky (1)"],
        2: ["grass (1)", "ground (1)?"],
        3: ["tiger (2)", "tiger (2)_head"],
        4: [],
    }

    page = opened(browser, server)
    assert page.text_content("#photo-name") == "b.png", "it opens at the first photo that is not done"
    press(page, "PageUp")
    assert page.text_content("#photo-place") == "1 of 3 · 1 done"
    assert page.locator("#regions .as-typed").all_text_contents() == [
        "sky (1)",
        "grass (1), ground (1)?",
        "tiger (2), tiger (2)_head",
    ]
    assert server.interrupt() == (0, "", "")

    add_map(tmp_path / "predicted", "a")
    (tmp_path / "predicted/classes.tsv").write_text("id\tname\n1\tsky\n2\tgrass\n3\tboat\n4\tboat\n")
    scored = cli("score", folders[1], tmp_path / "predicted", "--missing", "skip", "--json")
    assert scored.exit_code == 0, scored.stderr
    # Of three regions, one is right, one has one of its two labels, and one is wrong.
    assert json.loads(scored.stdout)["frequency"]["score"] == pytest.approx((1 + 1 / 2 + 0) / 3)


def test_listed_words_small_regions_joining_and_undo(browser, serve, folders, tmp_path):
    photos, maps = folders
    (maps / "a.labels.txt").write_text("1: sea (1)\n2: sand (1)\n3: rock (1)\n")
    (tmp_path / "keywords.tsv").write_text("a\tsea\nb\tsky\tbank\n")
    page = opened(browser, serve("label", photos, maps, "--keywords", tmp_path / "keywords.tsv"))

    def digit_of(word):
        return page.locator("#ready-words .word", has_text=word).first.locator("kbd").text_content()

    sand = digit_of("sand")
    press(page, digit_of("sky"), "Enter", sand, "ArrowRight", digit_of("bank"))
    assert page.input_value("#word") == "bank", "a keyword with several senses waits for one"
    press(page, "Enter", "-")
    assert digit_of("sand") == sand
    saved = {1: ["sky"], 2: ["sand (1)"], 3: ["bank (1)", "background"], 4: []}
    assert read_labels(maps / "b.labels.txt") == saved

    press(page, "ArrowRight")
    assert page.text_content("#region-title") == "Region 1", "the small region is passed over"
    press(page, "Shift+ArrowLeft", ".")
    assert read_labels(maps / "b.labels.txt")[4] == ["unknown"]
    press(page, "Backspace", "ArrowRight", "+", "Enter")
    assert shown_labels(page) == ["sky", "sand (1)"]
    assert np.array_equal(read_map(maps / "b.png"), np.where(SCENE == 2, 1, SCENE))
    press(page, "*")
    assert np.array_equal(read_map(maps / "b.png"), SCENE)

    press(page, "]", "Control+z", "Control+z")
    assert page.text_content("#photo-name") == "b.png", "undo goes back to the photo that it changes"
    assert read_labels(maps / "b.labels.txt") == saved
    assert np.array_equal(read_map(maps / "b.png"), SCENE)
    press(page, "Control+Shift+Z")
    assert shown_labels(page) == ["sky", "sand (1)"]

    press(page, "]", "/", "a.png", "Enter")
    assert page.locator("#ready-words .with-button h3").text_content() == "From a.png"
    press(page, *["ArrowDown"] * page.locator("#ready-words .word").count(), "Enter")
    assert shown_labels(page) == [page.locator("#ready-words .word span").last.text_content()]


def test_odd_names_two_tabs_and_a_lost_server(browser, serve, folders):
    server = serve("label", *folders)
    file = folders[1] / f"{ODD_NAME}.labels.txt"
    page = opened(browser, server, width=360, height=740, dark=True)
    press(page, "#", "cow", "Enter", ODD_LABEL, "Enter")
    assert page.inner_text("#photo-name") == f"{ODD_NAME}.png"
    assert page.title().startswith('it\'s a "cow" & <i>')
    for place in ("#labels strong", ".tag.chosen", "#regions .as-typed", "#ready-words .word span"):
        assert page.inner_text(place) == ODD_LABEL
    assert read_labels(file)[1] == [ODD_LABEL]
    assert fits_its_window(page)
    press(page, "tiger (9)", "Enter")
    assert "2 noun senses" in page.text_content("#problem")
    assert page.text_content("#save-state") == "✕ Not saved"
    press(page, "Escape")

    second = browser.open(page.url)
    settle(second)
    press(second, "grass", "Enter")
    press(page, "sky", "Enter")
    assert "another tab" in page.text_content("#problem")
    assert page.text_content("#save-state") == "✕ Not saved"
    assert read_labels(file) == {1: [ODD_LABEL], 2: ["grass (1)"], 3: [], 4: []}
    press(page, "Enter")
    assert read_labels(file) == {1: [ODD_LABEL, "sky (1)"], 2: ["grass (1)"], 3: [], 4: []}
    press(second, "Control+z")
    assert read_labels(file)[1] == [ODD_LABEL, "sky (1)"], "nor does undo take back the other tab's work"
    assert ["409" in error for error in browser.errors] == [True, True]

    server.kill()
    press(page, "cloud", "Enter")
    assert "does not answer" in page.text_content("#problem")
    assert shown_labels(page) == [ODD_LABEL, "sky (1)"]
    server.restart()
    press(page, "Enter")
    assert read_labels(file)[1] == [ODD_LABEL, "sky (1)", "cloud (2)"]
    assert all("Failed to load resource" in error for error in browser.errors)
    browser.errors.clear()


def test_regions_are_made_outlined_and_picked_with_the_pointer(browser, serve, folders):
    server = serve("label", folders[0])
    made = folders[0].with_name("photos-labels")
    page = opened(browser, server)
    assert not made.exists(), "looking at a photo writes nothing"
    box = page.locator("#frame").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 45.5 / 60, box["y"] + box["height"] * 24.5 / 40)
    press(page, "grass", "Enter")
    ids = read_map(made / "a.png")
    assert ids.shape == SCENE.shape
    assert [key for key, texts in read_labels(made / "a.labels.txt").items() if texts] == [ids[24, 45]]
    within_outline = page.evaluate(
        """([height, width]) => [...Array(height).keys()].map((y) => [...Array(width).keys()].map((x) =>
            document.querySelector("path.chosen").isPointInFill(new DOMPoint(x + 0.5, y + 0.5))))""",
        list(ids.shape),
    )
    assert np.array_equal(within_outline, ids == ids[24, 45])
