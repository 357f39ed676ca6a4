"""The report in a browser. The fixture fails a test on a console error, or a request for another file."""

import re

import pytest
from support import require
from web.reports import MARKUP, QUOTED, make_scene, scored

from locsem import Evaluator, compare
from locsem.measures import MEASURES, Figure
from locsem.web import write_report

expect = require("playwright.sync_api").expect


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    scene = make_scene(tmp_path_factory.mktemp("scene"))
    # Read literally, the markup is no noun, and only the truth has an assumed sense.
    run, better = (scored(scene, side, reading="literal") for side in ("model", "better"))
    write_report(run, scene / "one.html", photos=scene / "photos", title=MARKUP + QUOTED)
    both = compare(run, better)
    write_report(both, scene / "two.html", photos=scene / "photos", names=[MARKUP, QUOTED])
    return scene


def names(page, section):
    return page.locator(f"#{section} .sheet tbody th .as-typed:not(small)").all_text_contents()


def cells(page, section, name):
    row = page.locator(f"#{section} tbody tr", has=page.locator("th").get_by_text(name, exact=True))
    return row.locator("td").all_text_contents()


def point(page, frame, x, y):
    box = frame.bounding_box()
    frame.hover(position={"x": x * box["width"], "y": y * box["height"]})
    return page.get_by_role("tooltip").text_content()


def test_it_opens_with_scores_intervals_and_verdicts(browser, scene):
    page, result = browser.open(scene / "one.html"), scored(scene).result()
    for key in ("frequency", "range_share", "miou"):
        found, card = getattr(result.intervals(), key), page.locator(f"[data-measure={key}]")
        assert card.locator("strong").text_content() == f"{found.score:.3f}"
        assert card.locator(".interval").text_content() == f"[{found.low:.3f}, {found.high:.3f}]"
    assert page.locator("[data-measure=coverage] strong").text_content() == "0.933"
    shares = page.locator("#verdicts .amount").all_text_contents()
    assert shares == ["46.7%", "6.7%", "0%", "0%", "13.3%", "26.7%", "0%", "6.7%"]
    assert page.locator("#confusions tbody tr").first.locator("> *").all_text_contents() == [
        *("sky → clouds", "unrelated", "42.9%", "20.0%")
    ]


def test_classes_are_sorted_and_searched(browser, scene):
    page = browser.open(scene / "one.html")
    classes = page.locator("#classes")
    assert names(page, "classes") == ["sky", "tiger", "grass", MARKUP, "Bank"]
    assert cells(page, "classes", "tiger")[2] == "0.250"
    assert classes.locator("tbody tr").nth(1).locator("li").all_text_contents() == [
        *("lion50%sibling", "cat25%more general", "tiger25%same")
    ]
    classes.get_by_role("button", name="IoU", exact=True).click()
    assert names(page, "classes") == [MARKUP, "grass", "sky", "tiger", "Bank"]
    page.keyboard.press("Enter")
    assert names(page, "classes") == ["Bank", "tiger", "sky", "grass", MARKUP]
    expect(classes.locator("[aria-sort=ascending]")).to_have_text("IoU")
    # A class of that name comes before those that were only called so.
    for typed, found in ((" GRÄSS", ["grass", "Bank"]), ("lion", ["tiger"]), ("</scr", [MARKUP]), (".*", [])):
        classes.get_by_role("searchbox").fill(typed)
        assert names(page, "classes") == found
    expect(classes.get_by_role("status")).to_have_text("No classes match")


def test_the_tree_folds_and_a_guess_gives_its_line(browser, scene):
    page = browser.open(scene / "one.html")
    before = names(page, "tree")
    assert {"organism", "tiger", "grass", "Not in WordNet"} <= set(before)
    page.locator("#tree").get_by_role("button", name="organism").click()
    assert set(before) - set(names(page, "tree")) == {"tiger", "grass"}
    page.keyboard.press("Enter")
    assert names(page, "tree") == before

    page.locator("#guesses").get_by_role("button", name="sense assumed").click()
    assert names(page, "guesses") == ["bank"]
    assert page.locator("#guesses code").text_content() == "4\tBank\tbank.n.01"
    page.get_by_label("What bank means").select_option(index=1)
    assert page.locator("#guesses code").text_content() == "4\tBank\tdepository_financial_institution.n.01"
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#guesses .line button")).not_to_have_text("Copy")


def test_overlays_name_the_region_and_text_stays_as_typed(browser, scene):
    page = browser.open(scene / "one.html")
    assert page.locator("h1").text_content() == MARKUP + QUOTED
    assert page.title().startswith(MARKUP + QUOTED)
    assert page.locator(".picture h3").all_text_contents() == ["wrong", QUOTED]
    picture = page.locator(".picture").nth(1)
    picture.scroll_into_view_if_needed()
    expect(picture.locator("img")).to_have_count(4)
    assert sorted(picture.locator(".truth .tag").all_text_contents()) == [MARKUP, "sky", "tiger"]
    expect(picture.locator(".truth img")).to_have_js_property("naturalWidth", 60)
    assert point(page, picture.locator(".truth .frame"), 0.9, 0.9) == "TruthtigerCalledlionsibling"
    assert point(page, picture.locator(".verdicts-0 .frame"), 0.1, 0.9) == f"Truth{MARKUP}Called{MARKUP}same"
    assert point(page, picture.locator(".prediction-0 .frame"), 0.9, 0.1) == "TruthignoredCalledclouds"
    page.get_by_role("button", name="Best", exact=True).click()
    expect(page.get_by_role("tooltip")).to_be_hidden()
    assert page.locator(".picture h3").all_text_contents() == ["perfect", "vague"]
    page.get_by_role("searchbox", name="Search images").fill('"quoted"')
    assert names(page, "images") == [QUOTED]
    page.locator("#guesses").get_by_role("button", name="not in WordNet").click()
    assert MARKUP in names(page, "guesses")


def test_a_comparison_shows_both_systems_on_a_narrow_screen(browser, scene):
    page = browser.open(scene / "two.html", width=360, dark=True)
    found = compare(scored(scene), scored(scene, "better")).frequency
    assert page.locator(".facts .as-typed").all_text_contents() == [MARKUP, QUOTED]
    card = page.locator("[data-measure=frequency]")
    figures = [f"{found.a:.3f}", f"{found.b:.3f}", f"{found.difference:+.3f}"]
    assert card.locator("strong").all_text_contents() == figures
    assert card.locator(".difference .interval").text_content().endswith(f", {found.high:+.3f}]")
    assert cells(page, "classes", "tiger")[4:7] == ["0.250", "0.750", "+0.500"]
    page.get_by_role("button", name="A ahead").click()
    assert page.locator(".picture h3").all_text_contents() == ["perfect"]
    tip = point(page, page.locator(".picture .truth .frame"), 0.9, 0.9)
    assert tip == "TruthtigerAtigersameBlionsibling"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("width", [360, 1050, 1110])
def test_no_figure_of_a_comparison_is_cut_off(browser, scene, width):
    page = browser.open(scene / "two.html", width=width)
    cut = "parts => parts.filter(p => p.scrollWidth > p.clientWidth).map(p => p.closest('section').id)"
    assert page.locator(".scrolls").evaluate_all(cut) == []
    page.locator("#guesses").evaluate("section => section.scrollIntoView()")
    expect(page.get_by_role("link", name="Guesses")).to_be_in_viewport(ratio=0.99)


def test_long_tables_grow_and_missing_overlays_are_explained(browser, tmp_path):
    evaluator = Evaluator([["tiger.n.02", "grass.n.01"], "sky.n.01"], predicted_classes=["tiger", "sky"])
    for image in range(130):
        evaluator.add(image, [[0, 1]], [[image % 2, 1]])
    evaluator.add("empty", [[255, 255]], [[0, 1]])
    write_report(evaluator, tmp_path / "report.html")
    page = browser.open(tmp_path / "report.html")
    expect(page.locator("[data-measure=miou]")).to_contain_text("a truth region has several labels")
    expect(page.locator("#images .notice")).to_contain_text("No overlays: the maps were added as arrays")
    expect(page.locator("#options")).to_contain_text("no labelled truth: 1 (empty)")
    table = page.locator(".all-images")
    expect(table.get_by_role("status")).to_have_text("6 of 131 images")
    table.get_by_role("button", name="Show 100 more").click()
    table.get_by_role("button", name="Show 25 more").click()
    assert names(page, "images")[-1] == "empty"
    table.get_by_role("button", name="Image").click()
    assert names(page, "images")[:12] == [str(image) for image in range(12)]


def add_measures(count):
    """Copies of Open mIoU under other names. The last of them does not exist."""
    (model,) = (measure for measure in MEASURES if measure.name == "open_miou")
    for name in (f"new_{number}" for number in range(count)):
        members = {
            "name": name,
            "title": f"Measure {name}",
            "figures": (Figure("score", name, name),),
            "class_titles": {name: f"Column {name}"},
            "class_columns": lambda self: {self.name: model.class_columns(self)["open_iou"]},
        }
        type(name, (model,), members)
    MEASURES[-1].why_not = lambda self: 'no band was counted; give `boundary=True` or `missing="skip"`'


@pytest.fixture(scope="module")
def extended(scene):
    before = list(MEASURES)
    try:
        add_measures(6)
        write_report(scored(scene), scene / "more.html")
        write_report(compare(scored(scene), scored(scene, "better")), scene / "more-two.html")
    finally:
        MEASURES[:] = before
    return scene


@pytest.mark.parametrize("width", [768, 1280])
@pytest.mark.parametrize("file", ["more.html", "more-two.html"])
def test_a_new_measure_shows_by_itself(browser, extended, file, width):
    page, result = browser.open(extended / file, width=width), scored(extended).result()
    assert page.locator("[data-measure=new_4] strong").first.text_content() == f"{result.open_miou.score:.3f}"
    assert page.locator("[data-measure=new_5] code").all_text_contents() == [
        "boundary=True",
        'missing="skip"',
    ]
    rows = {}
    for box in (card.bounding_box() for card in page.locator(".score").all()):
        rows.setdefault(box["y"], []).append(round(box["x"] + box["width"]))
    assert len({row[-1] for row in rows.values()}) == 1, "every row is full"
    assert max(map(len, rows.values())) - min(map(len, rows.values())) <= 1

    page.locator("#classes").get_by_role("searchbox").fill("lion")
    offered = page.get_by_label("Measures to show")
    assert "new_5" not in offered.text_content()
    offered.select_option(index=offered.locator("option").count() - 1)
    assert "Column new_4" in page.text_content("#classes thead")
    assert names(page, "classes") == ["tiger"]
    assert f"{result.per_class[2]['open_iou']:.3f}" in cells(page, "classes", "tiger")[2:]
    assert page.locator(".scrolls, .score").evaluate_all(
        "all => all.every(p => p.scrollWidth <= p.clientWidth)"
    )


@pytest.mark.parametrize("truth", [[[255, 255]], [[0, 1]]], ids=["no labelled truth", "one image"])
@pytest.mark.parametrize("compared", [False, True])
def test_a_run_without_intervals_gives_a_whole_page(browser, tmp_path, truth, compared):
    evaluator = Evaluator(["sky", "grass"])
    evaluator.add("only", truth, [[0, 0]])
    write_report(compare(evaluator, evaluator) if compared else evaluator, tmp_path / "report.html")
    page = browser.open(tmp_path / "report.html")
    assert page.locator("section").count() == 8
    assert not re.search("NaN|null|undefined", page.inner_text("main"))


def test_a_notebook_shows_a_summary(browser, scene, tmp_path):
    evaluator = Evaluator([MARKUP, "sky"], predicted_classes=[QUOTED, "sky"])
    evaluator.add("only", [[0, 1]], [[0, 1]])
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{evaluator.result()._repr_html_()}", "utf-8")
    page = browser.open(tmp_path / "cell.html")
    assert page.locator("tr").first.locator("b").text_content() == "0.5000"
    assert f"{MARKUP} → {QUOTED} (50.0%)" in page.inner_text("body")


def test_a_class_and_a_confusion_lead_to_their_images(browser, scene):
    page = browser.open(scene / "one.html")
    dialog = page.get_by_role("dialog")

    def lit(panel):
        paths = dialog.locator(".picture").first.locator(f".{panel} path[fill^='#']")
        paths.first.wait_for(state="attached")
        return [
            fill != "#20252c" for fill in paths.evaluate_all("all => all.map(p => p.getAttribute('fill'))")
        ]

    page.locator("#classes").get_by_role("button", name="grass", exact=True).click()
    assert dialog.locator("ol .as-typed").all_text_contents() == ["perfect", "vague"]
    assert dialog.locator(".picture h3").all_text_contents() == ["perfect", "vague"]
    assert lit("truth") == [False, True, False]
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)

    page.locator("#confusions .examples-link").first.click()
    assert dialog.locator("ol li").first.text_content() == "wrong1,200 pixels"
    assert (lit("truth"), sum(lit("prediction-0"))) == ([True, False, False], 1)
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_have_count(0)
