"""The judging page's requests."""

from collections.abc import Callable, Iterable
from typing import Any

from flask import Flask, Response, request

from locsem.web._drawing import photo_as_jpeg
from locsem.web.judge._study import Study
from locsem.web.server import field, new_app


def judge_app(study: Study, table: Callable[[], dict[str, Any]], hosts: Iterable[str] = ()) -> Flask:
    app = new_app("judge.html", hosts)
    photos = study.photos

    @app.get("/api/study")
    def describe() -> dict[str, Any]:
        return {"questions": study.questions, "pairs": len(study.names), "raters": study.raters()}

    @app.get("/api/sheet")
    def sheet() -> dict[str, Any]:
        return study.sheet(request.args.get("rater", ""))

    @app.get("/api/photos/<key>/picture")
    def picture(key: str) -> Response:
        return Response(photo_as_jpeg(photos.file(photos.name(key))), mimetype="image/jpeg")

    @app.get("/api/pairs/<key>")
    def pair(key: str) -> dict[str, Any]:
        return study.pair(request.args.get("rater", ""), photos.name(key))

    @app.put("/api/pairs/<key>")
    def answer(key: str) -> dict[str, Any]:
        body = request.get_json()
        rater, version, question, choice = (
            field(body, name, str) for name in ("rater", "version", "question", "choice")
        )
        return study.answer(rater, photos.name(key), version, question, choice)

    app.add_url_rule("/api/table", "table", table)
    return app
