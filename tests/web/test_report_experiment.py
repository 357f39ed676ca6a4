"""The report on an experiment."""

import json

import numpy as np
import pytest
from support import require
from web.reports import MARKUP, content_of, painted, reported

require("sklearn")
require("skimage")

from labelers.toys import draw_world  # noqa: E402

from locsem.labelers import run_experiment  # noqa: E402

expect = require("playwright.sync_api").expect

DESIGN = f"""
title = "{MARKUP}"
classes = "classes.tsv"
seeds = [4, 5]
train = {{ photos = "photos/train", keywords = "keywords_train.tsv" }}
test = {{ photos = "photos/test", keywords = "keywords_test.tsv", truth = "truth/test" }}
[[runs]]
regions = "grid"
methods = ["misvm"]
variants = ["hard", "soft-prior"]
options = {{ max_bags = 4 }}
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return draw_world(tmp_path_factory.mktemp("world"))


def test_methods_are_listed_and_any_two_can_be_shown(browser, cli, world):
    (world / "toy.toml").write_text(DESIGN)
    flags = (
        "--cache",
        world / "cache",
        "--report",
        world / "toy.html",
        "--photos",
        world / "photos",
        "--json",
    )
    rows = json.loads(cli("experiment", world / "toy.toml", *flags).stdout)["rows"]
    assert content_of(world / "toy.html")["gallery"]["notes"] == []
    page = browser.open(world / "toy.html")
    assert page.locator("h1").text_content() == MARKUP
    assert page.locator("#methods tbody th").all_text_contents() == [row["name"] for row in rows]
    figure = rows[2]["frequency"]
    assert page.locator("#methods tbody tr").nth(2).locator("td").nth(2).text_content() == (
        f"{figure['score']:.3f}±{figure['deviation']:.3f}"
        f"{figure['score'] / figure['prior']:.2f} \N{MULTIPLICATION SIGN} prior · best {figure['best']:.3f}"
    )

    share = page.locator("#methods tbody tr").nth(2).locator("td").nth(1).text_content()
    assert share.startswith(f"{rows[2]['range_share']['score']:.3f}±")

    shown = page.locator("[data-measure=frequency] .value strong")
    firsts = [f"{row['frequency']['seeds'][0]:.3f}" for row in rows]
    assert shown.all_text_contents() == [firsts[np.argmax([row["frequency"]["score"] for row in rows])]]
    page.get_by_role("button", name="prior", exact=True).click()
    page.get_by_label("Method to compare it with").select_option(label=rows[2]["name"])
    assert shown.all_text_contents() == [firsts[0], firsts[2]]
    page.locator(".picture").first.scroll_into_view_if_needed()
    expect(page.locator(".picture").first.locator("img[src]")).to_have_count(6)


def test_overlays_name_regions_that_were_kept_apart(world, tmp_path):
    (world / "paper.toml").write_text(DESIGN.replace("[4, 5]", "1") + '[scoring]\nregions = "ids"')
    outcome = run_experiment(world / "paper.toml", cache=world / "cache")
    gallery = reported(outcome, tmp_path)["gallery"]
    assert gallery["notes"] == []
    for picture in gallery["pictures"].values():
        assert set(painted(picture["by"][0]["prediction"]).flat) == {next(iter(outcome.vocabulary))}
