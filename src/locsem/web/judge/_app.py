"""The judging page's requests."""

from typing import Any

from flask import Flask, request

from locsem.web.judge._study import Study
from locsem.web.server import field, new_app


def judge_app(study: Study) -> Flask:
    app, photos = new_app("judge.html", study.photos), study.photos

    @app.get("/api/study")
    def describe() -> dict[str, Any]:
        return {"questions": study.questions, "pairs": len(study.names), "raters": study.raters()}

    @app.get("/api/sheet")
    def sheet() -> dict[str, Any]:
        return study.sheet(request.args.get("rater", ""))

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

    app.add_url_rule("/api/table", "table", study.table)
    return app
