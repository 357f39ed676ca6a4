"""Images whose segments are in a PNG file."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from locsem._errors import InputError, some
from locsem.formats.annotations._segments import Segment, Segments, segments_of, stamp_of
from locsem.formats.maps import as_ids, packed, present_ids, read_png


@dataclass(frozen=True)
class PanopticItem:
    place: str
    folder: Path
    file_name: str
    # None in the two-channel form, in which red is the category and green the instance.
    segments: dict[int, Segment] | None
    known_categories: frozenset[int]  # for the two-channel form
    background_id: int | None
    max_pixels: int

    @property
    def path(self) -> Path:
        """Always below the folder, wherever the name in the annotation file points."""
        name = PurePosixPath(self.file_name.replace("\\", "/"))
        below = self.folder / name
        is_below = not name.is_absolute() and ".." not in name.parts
        return below if is_below and (len(name.parts) == 1 or below.exists()) else self.folder / name.name

    @property
    def stamp(self) -> str:
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from error
        return stamp_of(content, self.segments, self.background_id)

    def read(self) -> Segments:
        path = self.path
        if not path.exists():
            raise InputError(f"{self.place}: {path} is missing; name the folder of PNG files with `masks`")
        pixels = read_png(path, self.max_pixels)
        if pixels is None:
            raise InputError(f"{path}: is empty or not a PNG file; save panoptic masks as RGB PNG")
        ids = as_ids(path, packed(pixels) if pixels.ndim == 3 else pixels)
        present = [number for number in present_ids(ids) if number]
        if self.segments is None:
            return segments_of(ids, self._two_channel_segments(present), self.background_id)
        if unlisted := [number for number in present if number not in self.segments]:
            raise InputError(
                f"{self.place}: {path} has segment ids that 'segments_info' lacks: {some(unlisted)}; "
                "name the folder that belongs to this file with `masks` (an id is R + 256 G + 65536 B)"
            )
        return segments_of(ids, {number: self.segments[number] for number in present}, self.background_id)

    def _two_channel_segments(self, present: list[int]) -> dict[int, Segment]:
        if any(number >> 16 or number & 255 not in self.known_categories for number in present):
            raise InputError(
                f"{self.place}: {self.path} is not in the two-channel form (red a listed category, green the "
                "instance, blue 0); give the annotation file that has its 'segments_info'"
            )
        return {number: Segment(number & 255) for number in present}
