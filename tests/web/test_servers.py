"""Whom the two servers answer, and what they will not serve."""

import os
import socket

import pytest
from support import require
from web.studio import add_map, add_photo, settle

from locsem import Classes, InputError
from locsem.jobs import Files

require("flask")

from werkzeug.test import Client  # noqa: E402

from locsem.web._access import behind_key, knows_users  # noqa: E402
from locsem.web._folders import digest  # noqa: E402
from locsem.web.judge._app import judge_app  # noqa: E402
from locsem.web.judge._study import Study  # noqa: E402
from locsem.web.label._app import label_app  # noqa: E402
from locsem.web.server import MAX_REQUEST_BYTES, Listener  # noqa: E402

KEY = digest("a")
PICTURE = f"/api/photos/{KEY}/picture"


@pytest.fixture
def root(tmp_path):
    for folder in ("photos", "private"):
        add_photo(tmp_path / folder, "a")
    add_map(tmp_path / "maps", "a")
    (tmp_path / "private/a.txt").write_text("1: secret\n2:\n3:\n4:\n")
    return tmp_path


class Tool:
    """A server without a socket, and a change that it would accept."""

    def __init__(self, name, root, follow_links=False):
        photos, maps = root / "photos", root / "maps"
        if name == "label":
            app, _ = label_app(photos, maps, Files(), follow_links=follow_links)
            self.url, self.file = f"/api/photos/{KEY}", root / "maps/a.labels.txt"
            self._change = {"regions": [{"pieces": [i], "labels": ["sky"]} for i in range(4)]}
        else:
            classes = Classes(["sea", "sky", "grass", "cow", "dog"])
            self.url, self.file = f"/api/pairs/{KEY}?rater=r", root / "answers.json"
            options = {"answers": self.file, "questions": ["range"], "follow_links": follow_links}
            app = judge_app(Study(photos, maps, maps, Files(classes), **options))
            self._change = {"rater": "r", "question": "range", "choice": "left"}
        app.config["HOSTS"] = ["lab.test"]
        self.client = app.test_client()

    def change(self, **replaced):
        return {"version": self.client.get(self.url).json["version"], **self._change, **replaced}


@pytest.fixture(params=["label", "judge"])
def name(request):
    return request.param


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test:8631"},
        {"Host": "other.test@localhost"},
        {"Host": "[::1"},
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_host_names_and_other_sites_are_refused(name, root, headers):
    tool = Tool(name, root)
    for url in ("/", "/static/base.css", tool.url, PICTURE):
        assert tool.client.get(url, headers=headers).status_code == 403
    assert tool.client.put(tool.url, json=tool.change(), headers=headers).status_code == 403
    assert not tool.file.exists()


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:8631", "[::1]:8631", "LAB.test"])
def test_its_own_pages_are_answered(name, root, host):
    tool = Tool(name, root)
    headers = {"Host": host, "Origin": f"http://{host.lower()}", "Sec-Fetch-Site": "same-origin"}
    response = tool.client.put(tool.url, json=tool.change(), headers=headers)
    assert (response.status_code, tool.file.exists()) == (200, True)
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_no_path_comes_from_a_request(name, root):
    client = Tool(name, root).client
    assert client.get(PICTURE).data.startswith(b"\xff\xd8")
    for url in ("/static/../_server.py", "/static/..%2f_server.py", "/api/photos/..%2fprivate%2fa/picture"):
        assert client.get(url).status_code == 404
    assert client.get("/api/photos/a/picture").status_code == 400


@pytest.mark.parametrize(
    ("link", "target"),
    [("photos/a.png", "a.png"), ("maps/a.png", "map.png"), ("maps/a.labels.txt", "a.txt")],
)
def test_links_out_of_the_folders_need_leave(name, root, link, target):
    add_map(root / "private", "map")
    running = Tool(name, root)
    (root / link).unlink(missing_ok=True)
    (root / link).symlink_to(root / "private" / target)
    url = PICTURE if link.startswith("photos") else running.url
    response = running.client.get(url)
    assert (response.status_code, "`follow_links=True`" in response.text) == (400, True)
    assert Tool(name, root, follow_links=True).client.get(url).status_code == 200


def test_malformed_changes_are_refused_and_write_nothing(name, root):
    tool = Tool(name, root)

    def region(*labels, pieces=(0, 1, 2, 3)):
        return {"regions": [{"pieces": list(pieces), "labels": list(labels)}]}

    wrong = {
        "label": [
            region(pieces=[0, 1, 2]),
            region(pieces=[0, 1, 2, 3, 3]),
            region(pieces=[0, True, 2, 3]),
            region(7),
            region(" "),
            region("sky\n2: cow"),
            region("sky | cow"),
            region("tiger (9)"),
            region("x" * 2001),
            region(*map(str, range(51))),
            {"regions": [None]},
        ],
        "judge": [{"choice": "a"}, {"question": "generic"}, {"rater": " "}, {"rater": "r" * 81}],
    }[name]
    for body in [[], {}, tool.change(version=1), *(tool.change(**fields) for fields in wrong)]:
        assert tool.client.put(tool.url, json=body).status_code == 400, body
    assert tool.client.put(tool.url, json=tool.change(version="stale")).status_code == 409
    assert tool.client.put(tool.url, data="{}", content_type="text/plain").status_code == 415
    assert tool.client.put(tool.url, json=" " * MAX_REQUEST_BYTES).status_code == 413
    assert not tool.file.exists()
    assert not (root / "maps/.originals").exists()


def test_a_port_in_use_is_passed_over_unless_it_was_asked_for():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        listener = Listener("127.0.0.1", None, port)
        assert listener.is_loopback
        assert listener.port != port
        with pytest.raises(InputError, match="give another `host` or `port`"):
            Listener("127.0.0.1", port, 0)


def test_other_users_of_the_machine_need_the_printed_address(name, root, monkeypatch):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as own,
    ):
        client = Client(behind_key(Tool(name, root).client.application, "key", server.getsockname()[1]))
        peer = {"REMOTE_ADDR": "127.0.0.1", "REMOTE_PORT": str(own.getsockname()[1])}

        def statuses():
            return [client.get(key + PICTURE, environ_base=peer).status_code for key in ("", "/old", "/key")]

        assert statuses() == ([200, 404, 200] if knows_users() else [403, 403, 200])
        other = os.getuid() + 1
        monkeypatch.setattr(os, "getuid", lambda: other)
        assert statuses() == [403, 403, 200]


def test_a_page_of_another_origin_gets_no_photo(browser, serve, root):
    server = serve("label", root / "photos", root / "maps")
    assert server.url.startswith("http://127.0.0.1:")
    (root / "other.html").write_text(f"<img src='{server.url}{PICTURE[1:]}'>")
    assert browser.open(root / "other.html").evaluate("document.images[0].naturalWidth") == 0
    assert browser.foreign_requests == [server.url.rstrip("/")]
    browser.errors.clear()
    browser.requests.clear()
    own = browser.open(server.printed_url)
    settle(own)
    assert own.evaluate("() => document.querySelector('#frame img').naturalWidth") == 60
