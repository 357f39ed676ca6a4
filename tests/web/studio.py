"""Small made-up photos with their maps, and the servers as real processes."""

import re
import signal
import subprocess
import sys

import numpy as np
from PIL import Image

from locsem.formats.maps._read import write_map

ODD_LABEL = "</script><b>"
ODD_NAME = 'it\'s a "cow"  & <i>#1%20'

# Shares of the photo: 1 has 45%, 2 has 30%, 3 has 24.5%, and 4 has 0.5%.
SCENE = np.ones((40, 60), np.uint8)
SCENE[18:, :] = 2
SCENE[30:, :] = 3
SCENE[36:39, 2:6] = 4
_COLOURS = np.array([[0, 0, 0], [110, 170, 240], [40, 140, 60], [120, 80, 40], [250, 250, 250]], np.uint8)


def add_photo(folder, name):
    path = folder / f"{name}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(_COLOURS[SCENE]).save(path)


def add_map(folder, name, ids=SCENE):
    path = folder / f"{name}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_map(path, ids)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def photo_url(client, name="a.png"):
    keys = {photo["name"]: photo["key"] for photo in client.get("/api/photos").json["photos"]}
    return f"/api/photos/{keys[name]}"


def label_photo(client, words, name="a.png"):
    """Gives the regions the `words`, in the order of their ids."""
    url = photo_url(client, name)
    work = client.get(url).json
    regions = [
        {"pieces": region["pieces"], "labels": [word]}
        for region, word in zip(work["regions"], words, strict=True)
    ]
    response = client.put(url, json={"version": work["version"], "regions": regions})
    assert response.status_code == 200, response.text
    return response.json


class Server:
    def __init__(self, *arguments, port=0):
        self._arguments = [str(argument) for argument in arguments]
        self._start(port)

    def _start(self, port):
        self._process = subprocess.Popen(
            [sys.executable, "-m", "locsem", *self._arguments, "--port", str(port)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background inherits a Ctrl-C that is switched off.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.said = ""
        for line in self._process.stderr:
            self.said += line
            if match := re.search(r"http://\S+:(\d+)/(\w+/)", line):
                self.printed_url, self.port = match[0], int(match[1])
                # The key changes at a restart, and the user who started the server needs none.
                self.url = self.printed_url.removesuffix(match[2])
                return
        raise AssertionError(f"the server did not start:\n{self.said}")

    def kill(self):
        if self._process.returncode is None:
            self._process.kill()
            self._process.communicate()

    def restart(self):
        self.kill()
        self._start(self.port)

    def interrupt(self):
        """Ctrl-C. Gives the exit status, the standard output and the rest of standard error."""
        self._process.send_signal(signal.SIGINT)
        printed, complaints = self._process.communicate(timeout=90)
        return self._process.returncode, printed, complaints


def settle(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")


def press(page, *keys):
    """Named keys are pressed and other text is typed, with no pause for the server between them."""
    for key in keys:
        (page.keyboard.press if re.fullmatch(r"[A-Z][\w+]+", key) else page.keyboard.type)(key)
    settle(page)


def fits_its_window(page):
    return page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
