"""The file of every rater's answers. It is read anew for each request, so several servers may share it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath, read_text, write_text
from locsem.web._folders import locked

QUESTIONS = ("generic", "frequency", "range")
ANSWERS = ("a", "b", "equal")

_FORMAT = "locsem judgements"
_VERSION = 2


@dataclass
class Answers:
    # photo: digests of A's and B's labeling
    shown: dict[str, list[str]] = field(default_factory=dict)
    # rater: photo: question: answer
    raters: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    # photo: its fingerprint, which answers from version 1 lack
    photo_digests: dict[str, str] = field(default_factory=dict)


class AnswersFile:
    """Keys that are not locsem's, at any depth, are passed over in reading and kept in writing."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)

    def read(self) -> Answers:
        return self._answers(self._load())

    @contextmanager
    def changing(self) -> Iterator[Answers]:
        real = self.path.resolve()
        with locked(real.with_name(f".{real.name}.lock")):
            stored = self._load()
            answers = self._answers(stored)
            yield answers
            self._merge(stored, {"version": _VERSION, **vars(answers)})
            write_text(self.path, json.dumps(stored, indent=1))

    def _load(self) -> dict[str, Any]:
        if not self.path.exists():
            return {"format": _FORMAT, "version": _VERSION, "shown": {}, "raters": {}}
        text = read_text(self.path)
        try:
            stored = json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path}: is not JSON ({error}); mend it, or give another file") from error
        if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
            raise InputError(f"{self.path}: was not written by `locsem judge`; give another file")
        if stored.get("version") not in (1, _VERSION):
            raise InputError(
                f"{self.path}: has the version {stored.get('version')!r}; upgrade locsem to read it"
            )
        return stored

    def _answers(self, stored: dict[str, Any]) -> Answers:
        shown, raters, digests = stored.get("shown"), stored.get("raters"), stored.get("photo_digests", {})
        if not (isinstance(shown, dict) and isinstance(raters, dict) and isinstance(digests, dict)):
            raise InputError(f"{self.path}: is damaged; shown, raters and photo_digests must be objects")
        answers = Answers()
        for rater, photos in _objects(raters):
            for photo, entries in _objects(photos):
                given = {question: answer for question, answer in entries.items() if question in QUESTIONS}
                if not given:
                    continue
                place = f"{self.path}: is damaged at {rater!r}, {photo!r}"
                if any(answer not in ANSWERS for answer in given.values()):
                    raise InputError(f"{place}; each answer must be one of {', '.join(ANSWERS)}")
                if not isinstance(shown.get(photo), list) or len(shown[photo]) != 2:
                    raise InputError(f"{place}; the photo needs its two digests under shown")
                answers.raters.setdefault(rater, {})[photo] = given
                answers.shown[photo] = shown[photo]
                if photo in digests:
                    answers.photo_digests[photo] = str(digests[photo])
        return answers

    def _merge(self, stored: dict[str, Any], own: dict[str, Any]) -> None:
        for key, value in own.items():
            if type(stored.setdefault(key, value)) is not type(value):
                raise InputError(f"{self.path}: already uses the key {key!r} for something else; rename it")
            if isinstance(value, dict):
                self._merge(stored[key], value)
            else:
                stored[key] = value


def _objects(entries: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(key, value) for key, value in entries.items() if isinstance(value, dict)]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two files pasted together, `json` would keep only the last of each rater."""
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"the key {key!r} comes twice")
        entries[key] = value
    return entries
