"""A run in a file. docs/runs.md describes the format; every version of it must stay readable."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from locsem._archive import Archive, check_archive_output, open_archive, write_archive
from locsem._errors import InputError, printable
from locsem._files import StrPath
from locsem.lexicon import Aliases, Classes, classes_from_json, classes_to_json
from locsem.records._locations import with_paths, without_paths
from locsem.records._object_pairs import check_positions
from locsem.records._origin import jobs_of
from locsem.records._overlap import NARROW_CELL, WIDE_CELL, Overlap, pieces_to_extras
from locsem.records._record import NO_EXTRAS, PLAIN, ImageId, Legend, Record, as_image_id, image_order
from locsem.records._settings import Settings
from locsem.records._setup import Setup, make_setup

KIND, VERSION = "saved run", 2

# What a run of version 1 was scored with, from before these were options.
_VERSION_1_OPTIONS = {"specific": "wrong", "reading": "literal"}

_Arrays = dict[str, NDArray[Any]]
_Value = TypeVar("_Value", bound=Hashable)


def check_run_output(path: StrPath, inputs: Sequence[object] = ()) -> None:
    check_archive_output(path, KIND, inputs)


def write_run(path: StrPath, setup: Setup, by_id: Mapping[ImageId, Record], job: str | None = None) -> None:
    """`job` marks a checkpoint as that job's."""
    check_run_output(path)
    image_ids = sorted(by_id, key=image_order)
    records = [by_id[image_id] for image_id in image_ids]
    tables: dict[Classes, int] = {}
    origins: dict[str, int] = {}
    arrays = _pack_overlaps([record.overlap for record in records])
    extras = sorted({name for record in records for name in record.extras})
    for name in extras:
        arrays |= _pack_extra(name, [record.extras.get(name) for record in records])
    settings = setup.settings._asdict() | {
        "aliases": setup.settings.aliases and setup.settings.aliases.to_json()
    }
    if setup.settings.similarity is not None:
        # Named in the header, so that a matrix which is lost cannot pass for one never given.
        arrays["similarity"], settings["similarity"] = setup.settings.similarity, "similarity"
    content = {
        "job": job,
        "wordnet": setup.wordnet.version,
        "settings": settings,
        "classes": _number(setup.classes, tables),
        "predicted_classes": _number(setup.predicted_classes, tables),
        "images": image_ids,
        "truth": [_pack_legend(record.truth, tables, arrays) for record in records],
        "prediction": [_pack_legend(record.prediction, tables, arrays) for record in records],
        "extras": extras,
        "origin": [_number(record.origin, origins) for record in records],
        "stamp": [record.stamp for record in records],
        "origins": [without_paths(origin, _folder(path)) for origin in origins],
        "tables": [classes_to_json(table) for table in tables],
    }
    write_archive(path, KIND, VERSION, content, arrays)


def read_run(path: StrPath) -> tuple[Setup, dict[ImageId, Record]]:
    with open_archive(path, KIND, VERSION) as archive:
        try:
            return _unpack(archive, _folder(path))
        except InputError as error:
            raise InputError(f"{path}: {str(error).removeprefix(printable(f'{path}: '))}") from None
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            StopIteration,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"{path}: is a damaged saved run ({error!r}); score the maps again") from error


def _folder(path: StrPath) -> Path:
    return Path(os.path.realpath(path)).parent


def _unpack(archive: Archive, folder: Path) -> tuple[Setup, dict[ImageId, Record]]:
    content, array = archive.content, cache(archive.array)
    tables = [classes_from_json(stored, content["wordnet"]) for stored in content["tables"]]
    options = content["settings"] | {"class_map": dict(content["settings"]["class_map"])}
    if archive.version == 1:
        options |= _VERSION_1_OPTIONS
    if options.get("aliases"):
        options["aliases"] = Aliases(**options["aliases"])
    if options.get("similarity") is not None:
        options["similarity"] = array(options["similarity"])
    setup = make_setup(
        _item(content["classes"], tables),
        _item(content["predicted_classes"], tables),
        Settings().changed(options),
        content["wordnet"],
    )
    origins = [with_paths(origin, folder) for origin in content["origins"] if jobs_of(origin)]
    count = len(content["images"])
    # Version 1 has no extras, but further overlap tables for the images that have connected pieces.
    has_pieces = content["has_pieces"] if archive.version == 1 else [False] * count
    stream = _unpack_overlaps(_read_overlaps(archive, count + sum(map(bool, has_pieces))))
    overlaps = list(islice(stream, count))
    extras = [dict(pieces_to_extras(next(stream))) if has else {} for has in has_pieces]
    for name in content.get("extras", ()):
        _unpack_extra(archive, name, extras)
    columns = (content[name] for name in ("images", "truth", "prediction", "origin", "stamp"))
    records = {}
    for overlap, own, image_id, *legends, origin, stamp in zip(overlaps, extras, *columns, strict=True):
        if own:
            check_positions(own)
        truth, prediction = (_unpack_legend(legend, tables, array) for legend in legends)
        records[as_image_id(image_id)] = Record(
            overlap, truth, prediction, own or NO_EXTRAS, _item(origin, origins), stamp
        )
    return setup, records


def _number(value: _Value | None, numbers: dict[_Value, int]) -> int | None:
    return None if value is None else numbers.setdefault(value, len(numbers))


def _item(number: int | None, items: Sequence[_Value]) -> _Value | None:
    return None if number is None else items[number]


def _pack_legend(legend: Legend, tables: dict[Classes, int], arrays: _Arrays) -> dict[str, Any] | None:
    if legend.weights is None and legend == PLAIN:
        return None
    name = None
    if legend.weights is not None:
        name = f"weights_{len(arrays)}"
        arrays[name] = legend.weights
    return legend._asdict() | {"table": _number(legend.table, tables), "weights": name}


def _unpack_legend(
    stored: dict[str, Any] | None, tables: list[Classes], array: Callable[[str], NDArray[Any]]
) -> Legend:
    if stored is None:
        return PLAIN
    return Legend(
        _item(stored["table"], tables),
        None if stored["keys"] is None else tuple(stored["keys"]),
        tuple(stored["crowd"]),
        None if stored["confidence"] is None else tuple(stored["confidence"]),
        None if stored["weights"] is None else array(stored["weights"]),
    )


def _pack_extra(name: str, parts: list[NDArray[Any] | None]) -> _Arrays:
    return {
        f"extra_{name}": np.concatenate([part for part in parts if part is not None]),
        f"lengths_{name}": np.array([-1 if part is None else len(part) for part in parts], np.int64),
    }


def _unpack_extra(archive: Archive, name: str, extras: list[_Arrays]) -> None:
    values, lengths = archive.array(f"extra_{name}"), archive.array(f"lengths_{name}", len(extras))
    ends = np.cumsum(np.maximum(lengths, 0))
    if values.dtype.kind not in "buif" or len(values) != ends[-1]:
        raise ValueError(f"{name} does not fit its images")
    for own, length, end in zip(extras, lengths.tolist(), ends.tolist(), strict=True):
        if length >= 0:
            own[name] = values[end - length : end]


def _pack_overlaps(overlaps: list[Overlap]) -> _Arrays:
    sides = [ids for overlap in overlaps for ids in (overlap.truth_ids, overlap.predicted_ids)]
    # Ids rise, so the last tells whether a map's need all 64 bits. Those are stored as their bits.
    unsigned = [ids[-1] >= 2**63 for ids in sides]
    signed = (
        np.array(ids, np.uint64).view(np.int64).tolist() if large else ids
        for ids, large in zip(sides, unsigned, strict=True)
    )
    return {
        "ids": np.fromiter(chain.from_iterable(signed), np.int64),
        "id_counts": np.array([len(ids) for ids in sides], np.int64),
        "unsigned": np.array(unsigned, bool),
        "cell_counts": np.array([overlap.cell_count for overlap in overlaps], np.int64),
        "wide": np.array([overlap.wide for overlap in overlaps], bool),
        "narrow_cells": np.frombuffer(b"".join(o.packed for o in overlaps if not o.wide), NARROW_CELL),
        "wide_cells": np.frombuffer(b"".join(o.packed for o in overlaps if o.wide), WIDE_CELL),
    }


def _read_overlaps(archive: Archive, count: int) -> _Arrays:
    """Each array's size follows from those before it, so none is unpacked that cannot be right."""
    sizes = {"id_counts": 2 * count, "unsigned": 2 * count, "cell_counts": count, "wide": count}
    arrays = {name: archive.array(name, size) for name, size in sizes.items()}
    cells = int(arrays["cell_counts"].sum())
    sizes = {"ids": int(arrays["id_counts"].sum()), "narrow_cells": cells, "wide_cells": cells}
    return arrays | {name: archive.array(name, size) for name, size in sizes.items()}


def _unpack_overlaps(arrays: _Arrays) -> Iterator[Overlap]:
    _check_cells(arrays)
    ends = np.cumsum(arrays["id_counts"]).tolist()
    views = arrays["ids"], arrays["ids"].view(np.uint64)
    sides = (
        tuple(views[large][start:end].tolist())
        for start, end, large in zip([0, *ends], ends, arrays["unsigned"].tolist(), strict=False)
    )
    cells, taken = (arrays["narrow_cells"], arrays["wide_cells"]), [0, 0]
    for truth_ids, predicted_ids, count, wide in zip(
        sides, sides, arrays["cell_counts"].tolist(), arrays["wide"].tolist(), strict=True
    ):
        yield Overlap(
            truth_ids, predicted_ids, cells[wide][taken[wide] : taken[wide] + count].tobytes(), wide
        )
        taken[wide] += count


def _check_cells(arrays: _Arrays) -> None:
    """The kernels trust these positions."""
    id_counts = arrays["id_counts"].reshape(-1, 2)
    fits = (
        arrays["ids"].shape == (id_counts.sum(),)
        and arrays["id_counts"].shape == arrays["unsigned"].shape
        and (arrays["cell_counts"] > 0).all()
    )
    for name, dtype, chosen in (
        ("narrow_cells", NARROW_CELL, ~arrays["wide"]),
        ("wide_cells", WIDE_CELL, arrays["wide"]),
    ):
        cells, counts = arrays[name], arrays["cell_counts"][chosen]
        fits = fits and cells.dtype == dtype and len(cells) == counts.sum() and (cells["pixels"] > 0).all()
        for side, field in enumerate(("truth", "prediction") if fits and len(cells) else ()):
            highest = np.maximum.reduceat(cells[field], np.cumsum(counts) - counts)
            fits = fits and cells[field].min() >= 0 and (highest == id_counts[chosen, side] - 1).all()
    if not fits:
        raise ValueError("its overlap tables do not fit their ids")
