"""The labelling page's requests."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from flask import Flask, request

from locsem._errors import InputError
from locsem._extras import need
from locsem._files import StrPath
from locsem.formats.keywords import read_keywords
from locsem.jobs import Files
from locsem.lexicon import BUNDLED_VERSION, WordNet, load_wordnet, spelling_of
from locsem.web._folders import Photos
from locsem.web._pairing import map_reader
from locsem.web.label._store import Region, Store, Work
from locsem.web.label._words import MAX_LABELS, check_labels, choices, describe
from locsem.web.server import field, list_field, new_app

_RECENT = 12


class RecentWords:
    """The last words used, latest first. It starts from the label files that were saved last."""

    def __init__(self, store: Store, wordnet: WordNet) -> None:
        self._wordnet = wordnet
        self.words: list[str] = []
        saved = {}
        for name in store.photos.names.values():
            with suppress(InputError):
                if file := store.labels_file(name):
                    saved[name] = file.stat().st_mtime_ns
        for name in sorted(saved, key=saved.__getitem__)[-_RECENT:]:
            with suppress(InputError):
                self.note(text for texts in store.labels(name).values() for text in texts)

    def note(self, labels: Iterable[str]) -> None:
        latest = reversed(_reusable(labels, self._wordnet))
        self.words = list(dict.fromkeys([*latest, *self.words]))[:_RECENT]


def _reusable(labels: Iterable[str], wordnet: WordNet) -> list[str]:
    """Distinct labels without their doubt. A part needs its whole, and reserved words have own keys."""
    described = describe(list(dict.fromkeys(text.rstrip("? ") or text for text in labels)), wordnet)
    return [label["text"] for label in described if label["kind"] in ("sense", "assumed", "outside")]


def label_app(
    photos: StrPath,
    segmentations: StrPath | None,
    files: Files,
    *,
    out: StrPath | None = None,
    keywords: StrPath | None = None,
    min_area: float = 0.01,
    follow_links: bool = False,
) -> tuple[Flask, list[str]]:
    """The server, and notes on what it found. `files` says how the maps are read."""
    shown = Photos(photos, follow_links)
    if segmentations is None:
        segmentations = out or f"{os.path.abspath(photos)}-labels"
    wordnet = load_wordnet(files.wordnet or BUNDLED_VERSION)
    store = Store(shown, segmentations, out, follow_links, map_reader(files, None, wordnet))
    names = list(shown.names.values())
    words, notes = ({}, []) if keywords is None else read_keywords(keywords, names)
    if keywords is not None:
        notes = [*notes, f"Photos with keywords: {len(words)} of {len(names)}"]
    if unmapped := sum(store.map_file(name) is None for name in names):
        need("skimage", "web", "making regions")
        notes.append(f"Photos without a map, for which regions will be made: {unmapped} of {len(names)}")
    return _app(store, wordnet, words, min_area), [*notes, f"Labels are kept in {store.out.path}"]


def _app(store: Store, wordnet: WordNet, keywords: dict[str, list[str]], min_area: float) -> Flask:
    app, photos = new_app("label.html", store.photos), store.photos
    recent = RecentWords(store, wordnet)

    def offers(labels: Iterable[str]) -> list[dict[str, Any]]:
        return [describe([text], wordnet)[0] for text in labels]

    def view(work: Work) -> dict[str, Any]:
        layout = work.layout
        regions = zip(layout.ids, layout.groups, layout.shares, work.region_labels, strict=True)
        return {
            "version": work.version,
            "layout": layout.digest,
            "drawing": layout.drawing,
            "regions": [
                # An id may have more digits than JavaScript keeps.
                {"id": str(region), "pieces": pieces, "share": share, "labels": describe(labels, wordnet)}
                for region, pieces, share, labels in regions
            ],
            "keywords": offers(keywords.get(work.name, ())),
            "recent": offers(recent.words),
        }

    @app.get("/api/photos")
    def list_photos() -> dict[str, Any]:
        return {
            "minArea": min_area,
            "folder": str(store.out.path),
            "photos": [
                {"key": key, "name": photos.file_name(name), "progress": store.progress(name, min_area)}
                for key, name in photos.names.items()
            ],
        }

    @app.get("/api/photos/<key>/words")
    def words(key: str) -> list[dict[str, Any]]:
        labels = store.labels(photos.name(key))
        return offers(_reusable((text for texts in labels.values() for text in texts), wordnet))

    @app.get("/api/photos/<key>")
    def open_photo(key: str) -> dict[str, Any]:
        return view(store.open(photos.name(key)))

    @app.put("/api/photos/<key>")
    def save_photo(key: str) -> dict[str, Any]:
        name, body = photos.name(key), request.get_json()
        regions = [
            Region(list_field(region, "pieces", int), _distinct(list_field(region, "labels", str)))
            for region in field(body, "regions", list)
        ]
        if any(len(region.labels) > MAX_LABELS for region in regions):
            raise InputError(f"a region may have at most {MAX_LABELS} labels; remove one first")
        before = store.open(name)
        # A wrong label from an edited file must not stand in the way of other changes.
        held = {text for texts in before.labels.values() for text in texts}
        check_labels([text for region in regions for text in region.labels if text not in held], wordnet)
        work = store.save(name, field(body, "version", str), regions)
        for region, labels in work.labels.items():
            if labels != before.labels.get(region, []):
                recent.note(labels)
        return view(work)

    @app.get("/api/choices")
    def list_choices() -> list[dict[str, Any]]:
        return choices(request.args.get("text", ""), wordnet)

    return app


def _distinct(labels: list[str]) -> list[str]:
    """Of two spellings of one label, the later takes the place of the earlier."""
    return list({spelling_of(text): text.strip() for text in labels}.values())
