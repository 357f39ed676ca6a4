"""Bags of instances from a file, whose form is told by its name."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from locsem._errors import InputError
from locsem._files import StrPath, check_path
from locsem.formats.bags._arff import read_arff
from locsem.formats.bags._arrays import READERS
from locsem.formats.bags._columns import Columns, read_columns
from locsem.formats.bags._folder import read_folder
from locsem.formats.bags._labels import refuse_copied_label, with_labels
from locsem.formats.bags._matlab import read_matlab
from locsem.formats.bags._result import LabelledBags
from locsem.formats.bags._sparse import is_sparse, read_sparse
from locsem.formats.bags._table import open_table, read_c45
from locsem.formats.delimited import naming, read_document

MAX_BYTES = 2**30  # of a MATLAB file, or of any file once unpacked
MAX_LINES = 10_000_000  # each takes about 400 bytes of memory
_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


def read_bags(
    path: StrPath,
    *,
    labels: StrPath | None = None,
    bag_column: str | int | None = None,
    label_column: str | int | None = None,
    ignore_columns: Sequence[str | int] = (),
) -> LabelledBags:
    r"""Read a file or a folder of bags for multiple-instance learning.

    Parameters
    ----------
    path : str or path
        Delimited text or an Excel workbook with a row for each instance, `instance:bag:label index:value`
        text, C4.5 (.data), relational ARFF (.arff) or MATLAB (.mat). It may be packed as .xz, .gz or .bz2.
        Or a folder with a .npy, .pt or .h5 file for each bag, labelled by `labels` or by its subfolder.
    labels : str or path, optional
        A file whose rows hold a bag's id and then its labels.
    bag_column, label_column : str or int, optional
        A heading, or a number from 1; -1 is the last. By default, those headed "bag" and "label".
    ignore_columns : list of str or int
        Other columns that are no features.

    Returns
    -------
    LabelledBags
        The bags in order of first appearance, with their labels and ids.

    Examples
    --------
    >>> from pathlib import Path
    >>> from locsem.formats import read_bags
    >>> _ = Path("bags.csv").write_text("bag,label,size\na,1,0.5\na,1,2.5\nb,0,1.5\n")
    >>> read_bags("bags.csv")
    <2 bags of 3 instances with 1 features>
    """
    check_path("path", path)
    if labels is not None:
        check_path("labels", labels)
    file = Path(path)
    unpacked = file.with_suffix("") if file.suffix.lower() in _OPENERS else file
    form, names = unpacked.suffix.lower(), unpacked.with_suffix(".names")
    ignore = (ignore_columns,) if isinstance(ignore_columns, str | int) else tuple(ignore_columns)
    columns, labelled = Columns(bag_column, label_column, ignore), labels is None
    if file.is_dir():
        if columns != Columns():
            raise InputError(f"{path}: a folder of bags has no columns to choose; leave those options out")
        return read_folder(file, None if labels is None else (Path(labels), _read_text(Path(labels))))
    if form in READERS:
        raise InputError(f"{path}: can be only one bag; give the folder that has a file for each")
    content = _read_bytes(file) if form == ".mat" else _read_text(file)
    description = read_document(names) if form == ".data" and names.is_file() else ""
    with naming(path):
        if isinstance(content, str) and content.count("\n") > MAX_LINES:
            raise InputError(f"has more than {MAX_LINES:,} lines; load it yourself and pass the arrays")
        if isinstance(content, bytes) or is_sparse(content):
            if columns != Columns():
                raise InputError("a file of this form has no columns to choose; leave those options out")
            read: Callable[..., LabelledBags] = read_matlab if form == ".mat" else read_sparse
            found = read(content, labelled=labelled)
        elif form == ".arff":
            found = read_arff(content, columns, labelled=labelled)
        elif form == ".data":
            found = read_c45(content, description, columns, labelled=labelled)
        else:
            found = read_columns(open_table(content, columns), columns, labelled=labelled)
    if labels is not None:
        text = _read_text(Path(labels))
        with naming(labels):
            found = with_labels(found, text)
    with naming(path):
        refuse_copied_label(found)
    return found


def _read_bytes(path: Path) -> bytes:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content: bytes = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: holds more than {MAX_BYTES:,} bytes; load it yourself and pass the arrays")
    return content


def _read_text(path: Path) -> str:
    if path.suffix.lower() not in _OPENERS:
        return read_document(path)
    try:
        return "\n".join(_read_bytes(path).decode("utf-8-sig").splitlines())
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it, unpacked, as UTF-8 or as .xlsx") from error
