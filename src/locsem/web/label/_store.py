"""The files under the labelling tool. They are its only state, so stopping it loses nothing."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.formats.labels import LABELS_SUFFIX, Stamp, labels_path, read_labels, read_stamp, write_labels
from locsem.formats.maps import read_map
from locsem.jobs import Found
from locsem.vision import make_regions, read_photo
from locsem.web._drawing import number_regions
from locsem.web._folders import Folder, Photos, digest, file_state, keep_apart, locked, read_bytes
from locsem.web._pairing import ReadMap, maps_of_photos
from locsem.web.label._layout import Layout
from locsem.web.label._map_files import copy_file, copy_map, join_map
from locsem.web.server import Conflict

ORIGINALS = ".originals"
_LOCK = ".locsem.lock"
_WRITTEN_SUFFIXES = (".png", ".npy")

Labels = dict[int, list[str]]


class Region(NamedTuple):
    pieces: list[int]
    labels: list[str]


class Work(NamedTuple):
    """One photo's regions and labels, as saved."""

    name: str
    photo: str  # its fingerprint
    layout: Layout
    labels: Labels

    @property
    def region_labels(self) -> list[list[str]]:
        return [self.labels.get(region, []) for region in self.layout.ids]

    @property
    def version(self) -> str:
        return digest(self.name, self.photo, self.layout.digest, self.region_labels)


class Store:
    """Files are read from `out` where it has them, else from `segmentations`. Writes go to `out`."""

    def __init__(
        self,
        photos: Photos,
        segmentations: StrPath,
        out: StrPath | None,
        follow_links: bool,
        read: ReadMap = read_map,
    ) -> None:
        self.photos = photos
        self._read_map = read
        self._source = Folder(segmentations, follow_links)
        self.out = self._source if out is None else Folder(out, follow_links)
        if self.out.holds(self._source.path) and self._source.holds(self.out.path):
            self._source = self.out
        elif not self._source.path.is_dir():
            raise InputError(f"{segmentations}: there is no such folder of segmentations")
        for folder in (self._source, self.out):
            if photos.holds(folder.path):
                raise InputError(
                    f"{folder.path}: is within {photos.path}, where maps would be taken for photos; "
                    "give a folder beside it"
                )
            folder.leave_out(photos)
        keep_apart(self._source, self.out)
        self.out.check_writable()
        # A folder above the photos may hold any other picture, so there only earlier work is a map.
        self._labelled_only = out is not None and self.out.holds(photos.path)
        self._kept = maps_of_photos(self.out, photos, labelled_only=self._labelled_only)
        self._given = {} if self._source is self.out else maps_of_photos(self._source, photos)
        self._layout = lru_cache(8)(self._read_layout)
        self._summary = lru_cache(None)(self._read_summary)

    def open(self, name: str) -> Work:
        labels = self.labels(name)
        found = self.map_file(name)
        if found is None and labels:
            raise InputError(
                f"{self.labels_file(name)}: has lost its map; put the map back, or remove these labels"
            )
        photo = self.photos.fingerprint(name)
        self._check_stamp(name, found)
        return Work(name, photo, self._layout(name, photo, found, found and file_state(found)), labels)

    def labels_file(self, name: str) -> Path | None:
        for folder, maps in ((self.out, self._kept), (self._source, self._given)):
            if (file := _labels_in(folder, maps, name)).exists():
                return file
        return None

    def labels(self, name: str) -> Labels:
        file = self.labels_file(name)
        return {} if file is None else read_labels(file)

    def progress(self, name: str, min_area: float) -> str:
        """One of "new", "started" and "done", which is when each region of `min_area` or more has a label."""
        try:
            labels = self.labels(name)
            found = self.map_file(name)
            if found is None or not any(labels.values()):
                return "new"
            self._check_stamp(name, found)
            shares, _ = self._summary(found, file_state(found))
        except InputError:
            # Opening the photo says what is wrong.
            return "started"
        done = all(labels.get(region) or share < min_area for region, share in shares.items())
        return "done" if done else "started"

    def save(self, name: str, version: str, regions: Sequence[Region]) -> Work:
        """Replaces the state that has this `version`, and no other."""
        with locked(self.out.confined(self.out.path / _LOCK)):
            old = self.open(name)
            if old.version != version:
                raise Conflict("This photo was changed in another tab, or by another program.")
            pieces = sorted(piece for region in regions for piece in region.pieces)
            if pieces != list(range(len(old.layout.piece_ids))) or not all(r.pieces for r in regions):
                raise InputError("the regions must hold each piece once; load the page again")
            layout = old.layout.regrouped([region.pieces for region in regions])
            known = set(layout.piece_ids)
            labels = {region: texts for region, texts in old.labels.items() if region not in known}
            labels |= {layout.piece_ids[region.pieces[0]]: region.labels for region in regions}
            self._write(old, old._replace(layout=layout, labels=labels))
            return self.open(name)

    def _check_stamp(self, name: str, path: Path | None) -> None:
        """Refuses labels that were given to another photo, or to other regions."""
        file = self.labels_file(name)
        stamp = file and read_stamp(file)
        if stamp and not self.photos.matches(name, stamp.photo):
            raise InputError(
                f"{file}: was made for another photo than {self.photos.file(name)}; start without that "
                "folder, and keep this photo's work elsewhere with `out=FOLDER` or, if it is the same "
                "picture, delete the line '# locsem labels'"
            )
        if stamp and path and self._fingerprint(path) not in stamp.maps:
            raise InputError(
                f"{file}: was made for other regions than {path} has now; put the old map back or, "
                "if the labels still fit, delete the line '# locsem labels'"
            )
        given = self._given_map(name)
        if not (path and given) or self._out_labels(name).exists():
            return
        if self._fingerprint(path) != self._fingerprint(given):
            raise InputError(
                f"{path}: has no labels, and is no copy of {given}; move it, or give another `out`"
            )

    def _write(self, old: Work, new: Work) -> None:
        earlier = self.labels_file(old.name)
        labels_file = self._out_labels(old.name)
        if labels_file.exists() and not read_stamp(labels_file):
            # Nothing tells whether these labels were given to another photo of this name.
            _keep_original(labels_file, self._original(self.out, labels_file))
        path = self._kept_map(old.name) or self._copy_to_out(old)
        if new.layout is not old.layout:
            if path.suffix.lower() not in _WRITTEN_SUFFIXES:
                raise InputError(
                    f"{path}: regions cannot be joined in a {path.suffix} file; "
                    "start with `out=FOLDER` to work on PNG copies"
                )
            original = self._original(self.out, path)
            if not old.layout.is_joined:
                _keep_original(path, original)
            # Two files cannot be replaced at once, so first the labels are made to suit both maps.
            both = {
                region: list(dict.fromkeys(old.labels.get(region, []) + new.labels.get(region, [])))
                for region in (*old.layout.ids, *old.labels, *new.labels)
            }
            stamp = Stamp(new.photo, [old.layout.fingerprint, new.layout.fingerprint])
            write_labels(labels_file, both, stamp, earlier)
            earlier = labels_file
            join_map(original, path, new.layout)
        write_labels(labels_file, new.labels, Stamp(new.photo, [new.layout.fingerprint]), earlier)

    def _copy_to_out(self, work: Work) -> Path:
        layout, given = work.layout, self._given_map(work.name)
        fits_png = layout.piece_ids[0] >= 0 and layout.piece_ids[-1] <= 65535
        path = self.out.confined(self.out.path / (work.name + _WRITTEN_SUFFIXES[not fits_png]))
        if given and layout.is_joined:
            original = self._original(self.out, path)
            copy_map(self._original(self._source, given), original, Layout(layout.piece_ids, layout.pieces))
        copy_map(given, path, layout)
        return path

    def _original(self, folder: Folder, path: Path) -> Path:
        return folder.confined(folder.path / ORIGINALS / path.relative_to(folder.path))

    def _out_labels(self, name: str) -> Path:
        return _labels_in(self.out, self._kept, name)

    def _fingerprint(self, path: Path) -> str:
        return self._summary(path, file_state(path))[1]

    def _kept_map(self, name: str) -> Path | None:
        if name in self._kept:
            return self.out.confined(Path(self._kept[name].path))
        made = (self.out.path / (name + suffix) for suffix in _WRITTEN_SUFFIXES)
        path = next((self.out.confined(path) for path in made if path.exists()), None)
        if path and self._labelled_only and not self._out_labels(name).exists():
            raise InputError(
                f"{path}: is in the way, and may be a photo; give `out` a folder beside the photos"
            )
        return path

    def _given_map(self, name: str) -> Path | None:
        return self._source.confined(Path(self._given[name].path)) if name in self._given else None

    def map_file(self, name: str) -> Path | None:
        return self._kept_map(name) or self._given_map(name)

    def _read_layout(self, name: str, fingerprint: str, path: Path | None, state: object) -> Layout:
        photo_path = self.photos.file(name)
        photo = read_photo(photo_path)
        if path is None:
            return Layout(*number_regions(photo_path, make_regions(photo), photo.shape))
        layout = Layout(*number_regions(path, self._read_map(path), photo.shape))
        original = self._original(self._source if path == self._given_map(name) else self.out, path)
        with suppress(InputError):
            if original.exists():
                pieces = Layout(*number_regions(original, self._read_map(original), photo.shape))
                return pieces.joined_as(layout) or layout
        return layout

    def _read_summary(self, path: Path, state: object) -> tuple[dict[int, float], str]:
        """Each region's share of the map, and the map's fingerprint."""
        ids = self._read_map(path)
        layout = Layout(*number_regions(path, ids, ids.shape))
        return dict(zip(layout.ids, layout.shares, strict=True)), layout.fingerprint


def _labels_in(folder: Folder, maps: dict[str, Found], name: str) -> Path:
    if name not in maps:
        return folder.confined(folder.path / (name + LABELS_SUFFIX))
    return folder.confined(Path(maps[name].labels or labels_path(maps[name].path)))


def _keep_original(path: Path, original: Path) -> None:
    """The original of an earlier file of this name may be its only copy, so it is moved aside."""
    if original.exists() and (content := read_bytes(original)) != read_bytes(path):
        copy_file(original, original.with_stem(f"{original.stem}.{sha256(content).hexdigest()[:8]}"))
    copy_file(path, original)
