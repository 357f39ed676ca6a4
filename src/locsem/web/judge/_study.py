"""Which pairs a rater sees, in what order and on which sides."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from locsem._errors import InputError, some
from locsem._files import StrPath
from locsem.jobs import Files, given_table
from locsem.lexicon import BUNDLED_VERSION, load_wordnet, with_ignored
from locsem.records import Settings
from locsem.web._folders import Folder, Photos, digest, keep_apart
from locsem.web.judge._answers import QUESTIONS, Answers, AnswersFile
from locsem.web.judge._labelings import Labelings
from locsem.web.judge._table import Scores, automatic_scores, tabulate
from locsem.web.server import Conflict

MAX_NAME_LENGTH = 80

_Json = dict[str, Any]


class Study:
    """Order and sides are hashes of the seed, the rater and the photo, so a restart changes neither.

    What goes to the page speaks of left and right alone.
    """

    def __init__(
        self,
        photos: StrPath,
        a: StrPath,
        b: StrPath,
        files: Files,
        *,
        answers: StrPath,
        a_classes: StrPath | None = None,
        b_classes: StrPath | None = None,
        questions: Sequence[str] = (),
        pairs: int | None = None,
        seed: int = 0,
        follow_links: bool = False,
    ) -> None:
        self.photos, self.answers = Photos(photos, follow_links), AnswersFile(answers)
        self.questions = [question for question in QUESTIONS if question in questions or not questions]
        self._seed, self._titles = seed, (str(a), str(b))
        self._scores: dict[str, Scores] = {}
        wordnet = load_wordnet(files.wordnet or BUNDLED_VERSION)
        table = given_table(files.classes, files.id_column, wordnet)
        classes = None if table is None else with_ignored(table, files.ignore)
        self._files = files._replace(classes=classes, id_column=None)
        first, second = Folder(a, follow_links), Folder(b, follow_links)
        keep_apart(first, second)
        self._systems = {
            letter: Labelings(folder, self.photos, self._files._replace(predicted_classes=own), wordnet)
            for letter, folder, own in (("a", first, a_classes), ("b", second, b_classes))
        }
        both = self._systems["a"].maps.keys() & self._systems["b"].maps.keys()
        self.common = [name for name in self.photos.names.values() if name in both]
        if not self.common:
            raise InputError(f"{first.path} and {second.path} label no photo in common")
        self.names = sorted(self.common, key=lambda name: digest("sample", seed, name))[:pairs]
        given = self.answers.read()
        if others := sorted(given.shown.keys() - set(self.common)):
            raise InputError(
                f"{self.answers.path}: has answers on photos that are not in this study: {some(others)}; "
                "give another file with `answers`"
            )
        for name in given.shown:
            self._check_unchanged(given, name)
        # A wrong class table should stop the command, not the first rater.
        self._digests(self.names[0])

    def score(self, truth: StrPath, settings: Settings, jobs: int | None) -> None:
        """Adds the automatic scores to the table."""
        systems = list(self._systems.values())
        self._scores = automatic_scores(truth, systems, self.common, self._files, settings, jobs)

    def table(self) -> _Json:
        return tabulate(self.answers.read(), self._titles, self._scores)

    def raters(self) -> list[_Json]:
        return [
            {"name": rater, "done": sum(self._is_done(given.get(name, {})) for name in self.names)}
            for rater, given in sorted(self.answers.read().raters.items())
        ]

    def sheet(self, typed: str) -> _Json:
        answers = self.answers.read()
        rater = _rater(answers, typed)
        given = answers.raters.get(rater, {})
        order = sorted(self.names, key=lambda name: digest("order", self._seed, rater.casefold(), name))
        return {
            "rater": rater,
            "pairs": [{"key": digest(name), "done": self._is_done(given.get(name, {}))} for name in order],
        }

    def pair(self, typed: str, name: str) -> _Json:
        answers = self.answers.read()
        rater = _rater(answers, typed)
        self._check(answers, name)
        sides = {
            side: self._systems[system].read(name).view() for side, system in self._sides(rater, name).items()
        }
        return {"name": self.photos.file_name(name), **sides, **self._given(answers, rater, name)}

    def answer(self, typed: str, name: str, version: str, question: str, choice: str) -> _Json:
        if question not in self.questions or choice not in ("left", "equal", "right"):
            raise InputError("this study has no such question or answer; load the page again")
        with self.answers.changing() as answers:
            rater = _rater(answers, typed)
            self._check(answers, name)
            if self._given(answers, rater, name)["version"] != version:
                raise Conflict("This pair was answered in another tab, or the study has changed.")
            answers.shown[name] = self._digests(name)
            answers.photo_digests[name] = self.photos.fingerprint(name)
            given = answers.raters.setdefault(rater, {}).setdefault(name, {})
            given[question] = self._sides(rater, name).get(choice, "equal")
        return self._given(answers, rater, name)

    def _given(self, answers: Answers, rater: str, name: str) -> _Json:
        sides = self._sides(rater, name)
        side_of = {system: side for side, system in sides.items()}
        given = answers.raters.get(rater, {}).get(name, {})
        choices = {question: side_of.get(answer, "equal") for question, answer in given.items()}
        shown = [self._systems[system].read(name).digest for system in sides.values()]
        return {"answers": choices, "version": digest(name, self.photos.fingerprint(name), shown, choices)}

    def _sides(self, rater: str, name: str) -> dict[str, str]:
        swapped = int(digest("sides", self._seed, rater.casefold(), name), 16) % 2
        return dict(zip(("left", "right"), "ba" if swapped else "ab", strict=True))

    def _digests(self, name: str) -> list[str]:
        return [system.read(name).digest for system in self._systems.values()]

    def _is_done(self, given: dict[str, str]) -> bool:
        return all(question in given for question in self.questions)

    def _check(self, answers: Answers, name: str) -> None:
        if name not in self.names:
            raise InputError("this photo is not in the study; load the page again")
        self._check_unchanged(answers, name)

    def _check_unchanged(self, answers: Answers, name: str) -> None:
        if name in answers.photo_digests and not self.photos.matches(name, answers.photo_digests[name]):
            raise InputError(
                f"{self.answers.path}: its answers on {name!r} are about another photo than "
                f"{self.photos.file(name)}; give the same photos as before, or another file with `answers`"
            )
        now = self._digests(name)
        before = answers.shown.get(name, now)
        if before == now:
            return
        if before == now[::-1]:
            raise InputError(f"{self.answers.path}: was made with A and B the other way round; swap them")
        raise InputError(
            f"{self.answers.path}: its answers on {name!r} are about other labelings than these; "
            "give the same folders and tables as before, or another file with `answers`"
        )


def _rater(answers: Answers, typed: str) -> str:
    """The name as first given, so that another letter case resumes the same work."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"a rater's name has 1 to {MAX_NAME_LENGTH} characters")
    return next((known for known in answers.raters if known.casefold() == name.casefold()), name)
