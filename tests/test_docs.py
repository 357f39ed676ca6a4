"""The manual holds together, and lists the whole public interface."""

import re
from pathlib import Path

import pytest
from support import require

import locsem
from locsem.cli import main
from locsem.measures import MEASURES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def unlisted(names):
    return [name for name in names if not re.search(rf"[`.]{name}[`(]", REFERENCE)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("package", ["", ".jobs", ".web", ".formats", ".mil", ".labelers"])
def test_the_reference_has_every_public_name(package):
    assert unlisted(require(f"locsem{package}").__all__) == []


def test_the_reference_has_every_member_and_command():
    # These serve the other packages.
    inner = {"from_records", "make_record", "records", "reopened", "store"}
    members = {name for kind in (locsem.Evaluator, locsem.Result) for name in dir(kind) if name[0] != "_"}
    members = sorted(members - inner | {measure.name for measure in MEASURES})
    assert unlisted([*members, *main.list_commands(None)]) == []
