"""Puts the report's content, styles and scripts in one file."""

import base64
import hashlib
import html
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from locsem._files import StrPath, first_bytes

_STATIC = Path(__file__).resolve().parents[1] / "static"
_STYLES = ("base.css", "tools.css", "report/report.css")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:class|const|function) (\w+))", re.MULTILINE)


def render(content: Mapping[str, Any]) -> str:
    modules: dict[Path, str] = {}
    _link(_STATIC / "report/main.js", modules)
    script = "\n".join(["const modules = [];", *modules.values()])
    return Template((_STATIC / "report.html").read_text("utf-8")).substitute(
        title=html.escape(content["title"]),
        icon=base64.b64encode((_STATIC / "icon.svg").read_bytes()).decode(),
        styles="\n".join((_STATIC / name).read_text("utf-8") for name in _STYLES),
        # With no "<" in it, nothing that users wrote can end the element that holds it.
        content=json.dumps(_plain(content), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def is_report(path: StrPath) -> bool:
    return " · locsem report</title>".encode() in first_bytes(path, 1 << 16)


def _link(path: Path, modules: dict[Path, str]) -> int:
    """A lone file cannot import, so each module becomes a function, after those that it needs."""

    def imported(match: re.Match[str]) -> str:
        return f"const {match[1]} = modules[{_link((path.parent / match[2]).resolve(), modules)}];"

    if path not in modules:
        source = _IMPORT.sub(imported, path.read_text("utf-8"))
        exports = ", ".join(_EXPORT.findall(source))
        modules[path] = f"modules.push((() => {{\n{_EXPORT.sub('', source)}\nreturn {{ {exports} }};\n}})());"
    return list(modules).index(path)


def _plain(value: Any) -> Any:
    """JSON has no NaN, and the page has no use for seventeen digits."""
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
