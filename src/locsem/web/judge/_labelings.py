"""One system's labeling of a photo, as a rater sees it."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError, some
from locsem.formats.labels import labels_path, read_labels
from locsem.jobs import Files, Found, given_table, preset_of, table_in_folder
from locsem.lexicon import VOID_IDS, Classes, Entry, Kind, WordNet, foreground_id, make_entry, parse_label
from locsem.web._drawing import drawing, number_regions
from locsem.web._folders import Folder, Photos
from locsem.web._pairing import map_reader, maps_of_photos


class Labeling(NamedTuple):
    """Regions with one word are joined, and words are sorted, so that ids give no system away."""

    words: list[str]  # "" where the system says nothing
    regions: NDArray[np.uint16]
    digest: str

    def view(self) -> dict[str, Any]:
        shares = np.bincount(self.regions.ravel()) / self.regions.size
        return {"words": self.words, "shares": shares.tolist(), "drawing": drawing(self.regions)}


class Labelings:
    """`files` has the truth's table loaded. The system's is given, else in its folder, else the truth's."""

    def __init__(self, folder: Folder, photos: Photos, files: Files, wordnet: WordNet) -> None:
        self.folder, self._photos, self._wordnet = folder, photos, wordnet
        folder.leave_out(photos)
        given = files.predicted_classes
        if given is None and (own := table_in_folder(str(folder.path))):
            given = folder.confined(Path(own))
        self.classes = given_table(given, None, self._wordnet)
        self._classes: Classes | None = files.classes if self.classes is None else self.classes
        self._read_map = map_reader(files, self._classes, self._wordnet)
        self.maps = maps_of_photos(folder, photos, preset_of(self._classes) or preset_of(files.classes))
        if not self.maps:
            raise InputError(f"{folder.path}: is no folder of label maps; give a folder of predictions")

    def read(self, name: str) -> Labeling:
        path = self.folder.confined(Path(self.maps[name].path))
        ids, pieces = number_regions(path, self._read_map(path), self._photos.shape(name))
        entries, ignored = self._table(self.maps[name])
        if unnamed := [
            region for region in ids if region not in entries and region not in ignored | VOID_IDS
        ]:
            raise InputError(
                f"{path}: has ids without a label: {some(unnamed)}; "
                "give the table that it was made with, as `a_classes` or `b_classes`"
            )
        said = [
            _word(entries[region], self._wordnet) if region in entries and region not in ignored else ""
            for region in ids
        ]
        labeling = _labeling(said, pieces)
        if 255 in ids and self._classes and entries is self._classes.entries and self._foreground is not None:
            said[ids.index(255)] = _word(entries[self._foreground], self._wordnet)
            # The digest is that of the map alone, whatever the system's other maps hold.
            return _labeling(said, pieces)._replace(digest=labeling.digest)
        return labeling

    @cached_property
    def _foreground(self) -> int | None:
        """What 255 stands for in masks of 0 and 255, by the rule of `score`."""
        key = foreground_id(self._classes)
        maps = (self.folder.confined(Path(found.path)) for found in self.maps.values() if not found.labels)
        return None if key is None or any(key in self._read_map(path) for path in maps) else key

    def _table(self, found: Found) -> tuple[dict[int, Entry], frozenset[int]]:
        own = self.folder.confined(Path(found.labels or labels_path(found.path)))
        if self._classes is not None and not own.exists():
            return self._classes.entries, self._classes.ignore
        if not own.exists():
            raise InputError(
                f"{found.path}: nothing names its ids; give `classes`, `a_classes` or `b_classes`, "
                f"or put {own.name} beside it"
            )
        labels = read_labels(own)
        try:
            entries = {region: make_entry(texts, None, self._wordnet) for region, texts in labels.items()}
        except InputError as error:
            raise InputError(f"{own}: {error}") from None
        return entries, frozenset()


def _labeling(said: list[str], pieces: NDArray[np.uint16]) -> Labeling:
    words = sorted(set(said))
    position = {word: i for i, word in enumerate(words)}
    regions = np.array([position[word] for word in said], np.uint16)[pieces]
    # Saved answers hold this digest, so what goes into it must stay as it is.
    content = json.dumps([words, regions.shape]).encode() + regions.astype("<u2").tobytes()
    return Labeling(words, regions, hashlib.sha256(content).hexdigest()[:20])


def _word(entry: Entry, wordnet: WordNet) -> str:
    """The word that is scored: the heaviest, or the first. Sense marks would tell the systems apart."""
    weights = entry.weights or (1.0,) * len(entry.labels)
    for _, text in sorted(zip(weights, entry.labels, strict=True), key=lambda pair: -pair[0]):
        label = parse_label(text, wordnet)
        if label.kind is Kind.DROPPED:
            continue
        if entry.name or label.kind is not Kind.SENSE:
            return entry.name or text
        is_lemma = label.senses[0] in wordnet.senses(label.word)
        return (label.word if is_lemma else wordnet.lemmas(label.senses[0])[0]).replace("_", " ")
    return ""
