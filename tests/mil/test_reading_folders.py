"""A folder with a file for each bag."""

import os
import sys
from fractions import Fraction

import numpy as np
import pytest
from support import require

from locsem import InputError
from locsem.formats import read_bags

X = np.arange(600, dtype=np.float32).reshape(200, 3)


def save(path, x=X):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".npy":
        with open(path, "wb") as file:
            np.save(file, x)
    elif path.suffix == ".pt":
        torch = require("torch")
        torch.save(torch.from_numpy(x) if isinstance(x, np.ndarray) else x, path)
    else:
        with require("h5py").File(path, "w") as file:
            file.update(x if isinstance(x, dict) else {"features": x})
    return path


def refused(path, message):
    with pytest.raises(InputError, match=message) as caught:
        read_bags(path.parents[1])
    assert str(path) in str(caught.value)


@pytest.mark.parametrize("suffix", [".npy", ".NPY", ".pt", ".h5"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_subfolders_are_labels_and_types_stay(tmp_path, suffix, dtype):
    save(tmp_path / f"tumour/1{suffix}", X.astype(dtype))
    save(tmp_path / f"normal/1{suffix}", X[None, :5].astype(dtype))
    (tmp_path / f"normal/._1{suffix}").write_text("left by macOS")
    (tmp_path / "notes.txt").write_text("no bag")
    found = read_bags(tmp_path)
    assert (found.ids.tolist(), found.y.tolist()) == (["normal/1", "tumour/1"], ["normal", "tumour"])
    assert [bag.dtype for bag in found.bags] == [dtype] * 2
    np.testing.assert_array_equal(np.concatenate(found.bags), np.concatenate([X[:5], X]))


@pytest.mark.parametrize(
    "text",
    [
        "b.1,1\na,0\nc,1\n",
        "file;label\nb.1.npy;1\na.npy;0\nc.npy;1\n",
        "case_id,slide_id,label\np1,b.1,1\np1,a,0\np2,c,1\np3,d,0\n",
    ],
)
def test_a_file_of_labels_names_the_files(tmp_path, text):
    for rows, name in enumerate(["a", "b.1", "more/c"], 1):
        save(tmp_path / f"{name}.npy", X[:rows])
    (tmp_path / "labels.csv").write_text(text)
    found = read_bags(tmp_path, labels=tmp_path / "labels.csv")
    assert (list(map(len, found.bags)), found.y.tolist()) == ([1, 2, 3], [0, 1, 1])


def test_features_are_told_from_coordinates(tmp_path):
    torch = require("torch")
    save(tmp_path / "x/a.h5", {"coords": X[:, :2], "patches": X})
    save(tmp_path / "x/b.h5", {"attention": X[:, :1], "feats": X})
    save(tmp_path / "x/c.pt", {"name": "c", "features": torch.tensor(X, requires_grad=True)})
    save(tmp_path / "x/d.pt", torch.tensor(X).bfloat16())
    np.testing.assert_allclose(read_bags(tmp_path).bags, [X] * 4, rtol=0.005)
    refused(save(tmp_path / "x/e.h5", {"first": X, "second": X}), "holds the arrays 'first', 'second'")


@pytest.mark.parametrize("suffix", [".npy", ".pt", ".h5"])
def test_bad_files_are_refused_by_name(tmp_path, suffix):
    whole, path = save(tmp_path / f"x/a{suffix}").read_bytes(), tmp_path / f"x/b{suffix}"
    for content, message in [(b"", "is empty"), (whole[:-40], "cut short"), (b"1,2,3\n", "damaged")]:
        path.write_bytes(content)
        refused(path, message)
    for x, message in [
        (X[:0], "is an empty bag"),
        (X[0], r"has the shape \(3,\)"),
        (X[:, :2], "has 2 features, but a"),
        (X.astype(complex), "values of type complex"),
        (np.where(X == 4, np.nan, X), "instance 1, feature 1 is nan"),
    ]:
        refused(save(path, x), message)


def test_a_small_file_that_declares_a_huge_bag(tmp_path):
    shape = (2**21, 2**10)
    refused(save(tmp_path / "1/x/a.pt", require("torch").zeros(1).expand(shape)), "the limit is")
    np.lib.format.open_memmap(path := save(tmp_path / "2/x/a.npy"), "w+", np.uint8, shape)
    refused(path, "the limit is")
    for declared, chunks, message in [
        (shape, True, "the limit"),
        ((9, 3), (2, 3), "its end"),
        ((9, 3), None, "its end"),
    ]:
        with require("h5py").File(path := save(tmp_path / "3/x/a.h5"), "w") as file:
            file.create_dataset("features", declared, np.float32, chunks=chunks)
        refused(path, message)


def test_no_code_is_run_and_no_other_file_is_read(tmp_path):
    refused(save(tmp_path / "1/x/a.pt", {"features": Fraction(1, 2)}), "could run code")
    refused(save(tmp_path / "2/x/a.npy", np.array([[{}]])), "objects")
    h5py, other = require("h5py"), save(tmp_path / "other.h5")
    refused(
        save(path := tmp_path / "3/x/a.h5", {"features": h5py.ExternalLink(other, "features")}), "no array"
    )
    with h5py.File(path, "w") as file:
        file.create_dataset("features", (2, 2), np.uint8, external=[(other, 0, 4)])
    refused(path, "from other files")


def test_a_torch_whose_weights_only_has_holes_is_not_used(tmp_path, monkeypatch):
    torch, path = require("torch"), save(tmp_path / "x/a.pt")
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.5.1"))
    refused(path, "install 2.6 or later")


def test_faults_of_the_folder(tmp_path, monkeypatch):
    def fails(message, path=tmp_path, **options):
        with pytest.raises(InputError, match=message):
            read_bags(path, **options)

    fails("holds no .npy")
    fails("give the folder", save(tmp_path / "a.npy"))
    fails("a.npy: has no label")
    fails("no columns to choose", bag_column=1)
    (labels := tmp_path / "labels.csv").write_text("b,1\n")
    fails("no row for the bags a", labels=labels)
    labels.write_text("a,0\nb,1\n")
    (tmp_path / "b.npy").symlink_to("gone")
    fails("b.npy: is a broken link", labels=labels)
    (tmp_path / "b.npy").unlink()
    save(tmp_path / "b.h5")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "h5py", None)
        fails(r"b.h5: needs h5py.*\[hdf5\]", labels=labels)
        patch.setattr(os, "sysconf", lambda name: 10)
        fails("a.npy: brings the bags to four fifths", labels=labels)
    save(tmp_path / "copies/a.npy")
    fails("are both the bag 'a'", labels=labels)
    save(tmp_path / "copies/old/c.npy")
    fails("old: holds bags two folders down", labels=labels)
