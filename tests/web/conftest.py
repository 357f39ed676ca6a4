"""A real headless browser: the system's Chromium, driven by Playwright. Nothing is downloaded."""

import shutil
from urllib.parse import urlsplit

import pytest
from support import require, unavailable
from web.studio import Server

# Only a failing test waits this long, and a busy machine must not fail one.
PATIENCE_MS = 90_000


class Browser:
    """Opens pages, and records what they log as errors and what they ask for."""

    def __init__(self, chromium):
        self._chromium = chromium
        self._contexts = []
        self.errors = []  # console errors and uncaught exceptions; a test clears those it expects
        self.requests = []  # (the origin of the page, the origin asked)

    def open(self, url, *, width=1280, height=800, dark=False):
        """A Playwright page with storage of its own. `url` may be the path of a file."""
        url = url if isinstance(url, str) else url.resolve().as_uri()
        context = self._chromium.new_context(
            viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
        )
        self._contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", self._log)
        context.on("weberror", lambda error: self.errors.append(str(error.error)))
        context.on("request", lambda request: self._record(url, request.url))
        page = context.new_page()
        page.goto(url)
        return page

    @property
    def foreign_requests(self):
        return [asked for own, asked in self.requests if asked != own]

    def close(self):
        for context in self._contexts:
            context.close()

    def _log(self, message):
        # Chromium asks for the tab's icon again some time after the address changes, maybe of a server
        # that the test has killed by then. A missing icon still counts.
        is_late_icon = message.location["url"].endswith("/icon.svg") and "net::ERR_" in message.text
        if message.type == "error" and not is_late_icon:
            self.errors.append(message.text)

    def _record(self, page_url, url):
        if not url.startswith(("data:", "blob:")):
            self.requests.append((_origin(page_url), _origin(url)))


def _origin(url):
    """A file is an origin of its own, so a page that needs a second file is caught too."""
    parts = urlsplit(url)
    return f"file://{parts.path}" if parts.scheme == "file" else f"{parts.scheme}://{parts.netloc}"


@pytest.fixture(scope="package")
def chromium():
    playwright = require("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        unavailable("install Chromium")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        running = driver.chromium.launch(executable_path=program)
        yield running
        running.close()


@pytest.fixture
def browser(chromium):
    """The test fails if a page logs an error or asks another origin for anything."""
    recorder = Browser(chromium)
    yield recorder
    recorder.close()
    assert recorder.errors == []
    assert recorder.foreign_requests == []


@pytest.fixture
def serve():
    """Starts `locsem` with these arguments on a free loopback port."""
    require("flask")
    started = []

    def start(*arguments):
        started.append(Server(*arguments))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def label(cli, monkeypatch, tmp_path):
    """Runs `locsem label` in an empty folder, and gives a client of its server."""
    require("flask")
    monkeypatch.chdir(tmp_path)
    apps = []
    monkeypatch.setattr("locsem.cli.commands.label.serve", lambda app, _, **__: apps.append(app))

    def start(*arguments):
        result = cli("label", *arguments)
        assert result.exit_code == 0, result.stderr
        return apps[-1].test_client()

    return start
