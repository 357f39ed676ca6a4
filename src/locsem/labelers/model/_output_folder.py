"""Which files `predict` may replace: only those that it wrote, and that nobody has touched since."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from locsem._errors import InputError, some
from locsem._files import StrPath, make_folder, read_text, write_text
from locsem.formats.classes import write_classes
from locsem.formats.labels import LABELS_SUFFIX
from locsem.formats.maps import MAP_SUFFIXES, TEXT_SUFFIXES, is_yolo, read_map
from locsem.jobs import CLASSES_FILE
from locsem.labelers._photos import PhotoFile
from locsem.labelers._word_classes import word_classes
from locsem.lexicon import Classes
from locsem.vision import PHONE_SUFFIXES, PHOTO_SUFFIXES, hash_file

WORDS_FILE = "words.json"
DIGESTS_FILE = ".predicted.json"
_DRAFTS = ".unfinished"

_OTHERS_WORK = (
    *(set(MAP_SUFFIXES) - set(TEXT_SUFFIXES)),
    *PHOTO_SUFFIXES,
    *PHONE_SUFFIXES,
    *(".nii", ".nii.gz", ".nrrd", ".mha", ".xml", LABELS_SUFFIX),
)
_OTHERS_NAMES = (CLASSES_FILE, WORDS_FILE, "judgements.json")
_LISTED_WORDS = 100


def files_of(photo: PhotoFile) -> tuple[str, str]:
    return f"{photo.name}.png", f"overlays/{photo.name}.jpg"


def rankings_text(rankings: dict[str, dict[str, float]]) -> str:
    """The content of words.json."""
    lines = []
    for name, ranking in rankings.items():
        listed = {word: float(f"{weight:.4g}") for word, weight in list(ranking.items())[:_LISTED_WORDS]}
        lines.append(f"{json.dumps(name)}: {json.dumps(listed)}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


class OutputFolder:
    """The digests of what was written stay in the folder, so that the next run can tell its own files."""

    def __init__(self, path: Path, files: list[PhotoFile], classes: Classes) -> None:
        self.path, self._files, self._classes = path, files, classes
        # The table comes last.
        self._names = [*(name for photo in files for name in files_of(photo)), WORDS_FILE, CLASSES_FILE]

    @contextmanager
    def drafts(self, inputs: Iterable[StrPath | None]) -> Iterator[Path]:
        """A folder to write in. Earlier predictions stay until all the new ones are made."""
        # Each job has drafts of its own, so that two cannot mix their maps.
        drafts = self.path / _DRAFTS / secrets.token_hex(4)
        try:
            self._check_apart(inputs)
            self._check()
            make_folder(self.path)
            make_folder(drafts)
            yield drafts
            write_classes(drafts / CLASSES_FILE, self._classes)
            self._take(drafts)
            # With what killed jobs left.
            shutil.rmtree(drafts.parent, ignore_errors=True)
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: cannot be written: {error.strerror}") from error
        finally:
            shutil.rmtree(drafts, ignore_errors=True)
            with suppress(OSError):
                drafts.parent.rmdir()

    def _check_apart(self, inputs: Iterable[StrPath | None]) -> None:
        real = Path(os.path.realpath(self.path))
        for source in filter(None, inputs):
            if real.is_relative_to(os.path.realpath(source)):
                raise InputError(
                    f"{self.path}: is within {source}, where maps would pass for input; name another folder"
                )
        for path in (path for photo in self._files for path in (photo.path, photo.own_map) if path):
            if Path(os.path.realpath(path)).is_relative_to(real):
                raise InputError(f"{self.path}: holds the input {path}; name an empty or new folder")

    def _check(self) -> list[str]:
        """Refuse what is not ours. Gives the files that may be replaced only by their equals."""
        present = [name for name in self._names if os.path.lexists(self.path / name)]
        others = sorted(self._others())
        self._refuse(others + [name for name in present if not os.path.isfile(self.path / name)])
        if recorded := self._recorded():
            self._refuse([name for name in present if name not in recorded])
            self._refuse_changed(
                [name for name in present if hash_file(self.path / name) not in recorded[name]]
            )
            return []
        return self._check_unrecorded(present) if present else []

    def _take(self, drafts: Path) -> None:
        """Replace the earlier predictions by those in `drafts`."""
        new = {name: hash_file(drafts / name) for name in self._names if os.path.exists(drafts / name)}
        # Checked again, as someone may have worked in the folder during a long run.
        self._refuse_changed([name for name in self._check() if hash_file(self.path / name) != new.get(name)])
        old = {name: hash_file(self.path / name) for name in self._names if os.path.exists(self.path / name)}
        # A run that is killed halfway leaves some of each, and no table to score them with by mistake.
        self._record(old, new)
        (self.path / CLASSES_FILE).unlink(missing_ok=True)
        for name in self._names:
            if name in new:
                make_folder((self.path / name).parent)
                with suppress(OSError):
                    shutil.copymode(self.path / name, drafts / name)
                os.replace(drafts / name, self.path / name)
            elif name in old:
                (self.path / name).unlink()
        self._record(new)

    def _others(self) -> Iterator[str]:
        """Photos, truth and people's labels, and maps of other photos, which our table would misread."""
        own, photos = set(self._names), {photo.name.rpartition("/")[2].lower() for photo in self._files}
        for path in _files_in(self.path):
            name, lower = path.relative_to(self.path).as_posix(), path.name.lower()
            if name not in own and (
                lower.endswith(_OTHERS_WORK)
                or lower in _OTHERS_NAMES
                or not photos.isdisjoint((path.stem.lower(), lower.partition(".")[0]))
                or _holds_truth(path)
            ):
                yield name

    def _check_unrecorded(self, present: list[str]) -> list[str]:
        """Release 0.1.0 kept no digests, and a copy may have lost them: the files must vouch for each other.

        It wrote the maps first, then words.json, then the table, so a file that is out of turn is in doubt.
        """
        rankings = _read_rankings(self.path / WORDS_FILE)
        listed = {name for photo in self._files if photo.name in rankings for name in files_of(photo)}
        known = {*listed, WORDS_FILE, CLASSES_FILE} if rankings else set()
        self._refuse([name for name in present if name not in known])
        times = {name: os.stat(self.path / name).st_mtime_ns for name in present}
        if CLASSES_FILE in times and not self._is_own_table(set[str]().union(*rankings.values())):
            self._refuse_changed([CLASSES_FILE])
        if times[WORDS_FILE] > times.get(CLASSES_FILE, times[WORDS_FILE]):
            return [name for name in present if name != CLASSES_FILE]
        return [name for name in present if name in listed and times[name] > times[WORDS_FILE]]

    def _is_own_table(self, words: set[str]) -> bool:
        """Whether it says nothing but what this model, or the ranked words alone, would say."""
        with TemporaryDirectory() as scratch:
            for table in (self._classes, word_classes([words], self._classes), word_classes([words], None)):
                write_classes(Path(scratch, CLASSES_FILE), table)
                if hash_file(Path(scratch, CLASSES_FILE)) == hash_file(self.path / CLASSES_FILE):
                    return True
        return False

    def _recorded(self) -> dict[str, list[str]]:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            stored = json.loads(read_text(self.path / DIGESTS_FILE))
            return {name: list(digests) for name, digests in stored["sha256"].items()}
        return {}

    def _record(self, *versions: dict[str, str]) -> None:
        digests = {name: [v[name] for v in versions if name in v] for name in self._names}
        stored = {"format_version": 1, "sha256": {name: found for name, found in digests.items() if found}}
        write_text(self.path / DIGESTS_FILE, json.dumps(stored))

    def _refuse(self, names: list[str]) -> None:
        if names:
            raise InputError(
                f"{self.path}: holds files that are not earlier predictions for these photos "
                f"({some(names, 3)}); name an empty or new folder"
            )

    def _refuse_changed(self, names: list[str]) -> None:
        if names:
            raise InputError(
                f"{self.path}: holds files that seem changed since they were predicted, and would be lost "
                f"({some(names, 3)}); move them away, or name an empty or new folder"
            )


def _files_in(folder: Path) -> Iterable[Path]:
    """Through links too, and without what is hidden."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name for name in folders if name[0] != "." and os.path.realpath(Path(parent, name)) not in visited
        ]
        yield from (Path(parent, name) for name in files if name[0] != ".")


def _holds_truth(path: Path) -> bool:
    """Notes, logs and tables of scores may lie beside predictions, and end as some truth does."""
    with suppress(InputError, OSError):
        if path.suffix.lower() == ".json" and path.is_file():
            content = path.read_bytes()
            return any(key in content for key in (b'"annotations"', b'"shapes"', b'"polygon"'))
        if path.suffix.lower() in TEXT_SUFFIXES and path.is_file():
            return is_yolo(path) or bool(min(read_map(path).shape) > 1)
    return False


def _read_rankings(path: Path) -> dict[str, dict[str, float]]:
    """Empty unless `predict` could have written it: a user's keywords may well be called words.json too."""
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        text = read_text(path)
        rankings: dict[str, dict[str, float]] = json.loads(text)
        if rankings_text(rankings) == text:
            return rankings
    return {}
