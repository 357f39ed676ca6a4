"""Berkeley .seg files."""

from locsem._errors import InputError
from locsem._ext import seg
from locsem._files import StrPath, read_text
from locsem.formats.maps._checks import FETCH_AGAIN, Ids, too_large

_FAULTY_LINES = {
    "bad format": "names a format other than 'ascii cr', the only one that is specified",
    "bad size": "should give one whole number above 0, and only once",
    "bad run": "should be four whole numbers: segment, row, first column, last column",
    "bad segment": "names a segment outside 0 to {last_segment}; correct it or the line 'segments'",
    "outside": "is no run within rows 0 to {last_row} and columns 0 to {last_column}",
    "named twice": "names a pixel that an earlier line names; give each pixel one segment",
}


def read_seg(path: StrPath, max_pixels: int) -> Ids:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    outcome = seg.parse(text.encode(), max_pixels)
    if not isinstance(outcome, tuple):
        return outcome
    status, line, height, width, segments, named = outcome
    if status == "too large":
        raise too_large(path, (height, width), max_pixels)
    if status == "no data":
        raise InputError(f"{path}: has no line 'data', so it is cut short or no Berkeley .seg file")
    if status == "missing size":
        sizes = {"width": width, "height": height, "segments": segments}
        missing = " and ".join(f"'{key} N'" for key, size in sizes.items() if not size)
        raise InputError(f"{path}: its header is incomplete; add {missing} above the line 'data'")
    if status == "unnamed":
        raise InputError(
            f"{path}: names {named:,} of its {height * width:,} pixels, so it may be cut short; {FETCH_AGAIN}"
        )
    problem = _FAULTY_LINES[status].format(
        last_segment=segments - 1, last_row=height - 1, last_column=width - 1
    )
    shown = text.split("\n", line)[line - 1].strip()[:60]
    raise InputError(f"{path}, line {line}: {shown!r} {problem}")
