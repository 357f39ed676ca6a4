import struct

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_matrix

from locsem import InputError
from locsem.formats.maps import MAP_SUFFIXES, VOC_COLOURS, read_map, resize_nearest, write_map

IDS = np.array([[0, 1, 1, 7], [3, 3, 15, 2], [3, 0, 0, 2]], np.uint8)
VOC = np.array(list(VOC_COLOURS), np.uint8)
WIDE = IDS.astype(np.uint16) * 4369


def picture(pixels, **options):
    return lambda path: Image.fromarray(pixels).save(path, **options)


def palette(path, **options):
    image = Image.fromarray(IDS)
    image.putpalette(VOC[:16].tobytes() if options else VOC.tobytes())
    image.save(path, **options)


def text(separator):
    return lambda path: np.savetxt(path, IDS, "%d", separator)


def cell(*values):
    cells = np.empty((1, len(values)), object)
    cells[0] = values
    return cells


def with_alpha(*channels, alpha=255):
    return np.dstack([*channels, np.full(IDS.shape, alpha, np.uint8)])


WRITERS = {
    "grey.png": picture(IDS),
    "capitals.PNG": picture(IDS),
    "png.jpg": picture(IDS, format="PNG"),
    "palette.png": palette,
    "four-bit.png": lambda path: palette(path, bits=4),
    "sixteen-bit.png": picture(IDS.astype(np.uint16)),
    "equal-channels.png": picture(np.dstack([IDS] * 3)),
    "opaque.png": picture(with_alpha(IDS, IDS, IDS)),
    "grey-opaque.png": picture(with_alpha(IDS)),
    "grey.bmp": picture(IDS),
    "palette.bmp": palette,
    "grey.tiff": picture(IDS),
    "palette.tif": palette,
    "lzw.tif": picture(IDS.astype(np.uint16), compression="tiff_lzw"),
    "big-endian.tif": picture(IDS.astype(">u2")),
    "big.tif": picture(IDS, big_tiff=True),
    "int32.tif": picture(IDS.astype(np.int32)),
    "white-is-zero.tif": picture(~IDS, tiffinfo={262: 0}),
    "floats.tif": picture(IDS.astype(np.float32)),
    "floats.npy": lambda path: np.save(path, IDS.astype(np.float16)),
    "plain.npy": lambda path: np.save(path, IDS),
    "batch.npy": lambda path: np.save(path, IDS[None, None].astype(np.int64)),
    "channel.npy": lambda path: np.save(path, IDS[..., None]),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(IDS.astype(">i4"))),
    "one.npz": lambda path: np.savez_compressed(path, IDS[None]),
    "with-names.npz": lambda path: np.savez(path, names=["sky"], ids=IDS),
    "double.mat": lambda path: savemat(path, {"anything": IDS.astype(float), "count": 5}),
    "version4.mat": lambda path: savemat(path, {"ids": IDS}, format="4"),
    "context.mat": lambda path: savemat(path, {"LabelMap": IDS, "other": IDS + 1}, do_compression=True),
    "sbd.mat": lambda path: savemat(
        path, {"GTcls": {"Boundaries": cell(csc_matrix(IDS), IDS > 0), "Segmentation": IDS, "Present": [1]}}
    ),
    "spaces.txt": text(" "),
    "commas.csv": text(","),
    "tabs.tsv": text("\t"),
    "floats.txt": lambda path: np.savetxt(path, IDS),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_ids(tmp_path, name):
    WRITERS[name](tmp_path / name)
    ids = read_map(tmp_path / name, max_pixels=IDS.size)
    assert ids.tolist() == IDS.tolist()
    assert (ids.dtype.kind in "iu", ids.dtype.isnative, ids.flags.carray) == (True, True, True)
    with pytest.raises(InputError, match=rf"{name}: declares .* the limit is 11; .* `max_pixels`"):
        read_map(tmp_path / name, max_pixels=IDS.size - 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith((".txt", ".csv", ".tsv"))])
def test_a_cut_file_is_refused_or_still_right(tmp_path, capfd, name):
    path = tmp_path / name
    WRITERS[name](path)
    whole = path.read_bytes()
    messages = []
    for end in range(0, len(whole), len(whole) // 25):
        path.write_bytes(whole[:end])
        try:
            assert read_map(path).tolist() == IDS.tolist()
        except InputError as error:
            messages.append(str(error))
    assert len(messages) > 10
    assert all(message.startswith(str(path)) for message in messages)
    assert not any("Warning" in message or "EXIF" in message for message in messages)
    assert not capfd.readouterr().err


@pytest.mark.parametrize(("bits", "greys"), [(8, [0, 255]), (4, [0, 255]), (4, range(16)), (1, [255, 0])])
def test_a_grey_bmp_palette_gives_its_indices(tmp_path, bits, greys):
    ids = IDS % len(greys)
    digits = np.unpackbits(ids[::-1, :, None], axis=2)[..., -bits:].reshape(3, -1)
    rows = b"".join(row.tobytes().ljust(4, b"\0") for row in np.packbits(digits, axis=1))
    colours = b"".join(bytes([grey, grey, grey, 0]) for grey in greys)
    start = 54 + len(colours)
    head = struct.pack("<2sI4xIIiiHH16xI4x", b"BM", start + len(rows), start, 40, 4, 3, 1, bits, len(greys))
    (tmp_path / "map.bmp").write_bytes(head + colours + rows)
    assert read_map(tmp_path / "map.bmp").tolist() == ids.tolist()


@pytest.mark.parametrize("name", ["double.mat", "sbd.mat"])
def test_no_altered_byte_of_a_matlab_file_crashes(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    whole, outcomes = path.read_bytes(), set()
    for at in range(128, len(whole)):
        for byte in {0, 255} - {whole[at]}:
            path.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
            try:
                outcomes.add(read_map(path).ndim)
            except InputError:
                outcomes.add("refused")
    assert outcomes == {2, "refused"}


@pytest.mark.parametrize("name", ["wide.png", "wide.tif"])
def test_sixteen_bits(tmp_path, name):
    picture(WIDE)(tmp_path / name)
    assert WIDE.max() == 65535
    assert read_map(tmp_path / name).tolist() == WIDE.tolist()


@pytest.mark.parametrize("name", ["mask.png", "mask.tif", "mask.bmp"])
def test_one_bit_gives_0_and_1(tmp_path, name):
    picture(IDS > 2)(tmp_path / name)
    assert read_map(tmp_path / name).tolist() == (IDS > 2).astype(int).tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["sixteen-bit.png", "lzw.tif", "grey.tiff", "grey.bmp"])
def test_the_limit_of_pillow_does_not_apply(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 2)
    assert read_map(tmp_path / name).tolist() == IDS.tolist()


def test_a_volume(tmp_path):
    np.save(tmp_path / "scan.npy", [IDS, IDS])
    assert read_map(tmp_path / "scan.npy").shape == (2, 3, 4)


def huge_npy(path):
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "u1", "fortran_order": False, "shape": (10**6,) * 2}
        )


REFUSED = {
    "missing.png": (lambda path: None, "cannot be read: No such file"),
    "folder.png": (lambda path: path.mkdir(), "cannot be read: Is a directory"),
    "photo.jpg": (picture(IDS), "JPEG file, which is lossy"),
    "photo.png": (picture(IDS, format="JPEG"), "JPEG file, which is lossy"),
    "photo.tif": (picture(IDS, compression="jpeg"), "lossy"),
    "map.webp": (picture(IDS), "no kind of map"),
    "page.png": (lambda path: path.write_text("<html>"), "not a .png file, as it begins with b'<html>'"),
    "lfs.png": (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), "git lfs pull"),
    "colours.png": (picture(VOC[IDS]), "`colours=.voc.`"),
    "overlay.png": (picture(with_alpha(IDS, IDS, IDS, alpha=IDS)), "transparent"),
    "pages.tif": (picture(IDS, save_all=True, append_images=[Image.fromarray(IDS + 1)]), "several images"),
    "frames.png": (picture(IDS, save_all=True, append_images=[Image.fromarray(IDS + 1)]), "several images"),
    "scores.tif": (picture(IDS / np.float32(2)), "0.5 at position"),
    "scores.npy": (lambda path: np.save(path, IDS / 2), "argmax"),
    "objects.npy": (lambda path: np.save(path, {"ids": IDS}), "type object"),
    "vector.npy": (lambda path: np.save(path, IDS[0]), r"shape \(4,\)"),
    "nothing.npy": (lambda path: np.save(path, IDS[:0]), "no pixels"),
    "huge.npy": (huge_npy, "declares 1000000 x 1000000"),
    "two.npz": (lambda path: np.savez(path, a=IDS, b=IDS), "a, b; choose one with `variable`"),
    "scores.mat": (lambda path: savemat(path, {"p": IDS / 2}), r"0.5 at position \(1, 2\)"),
    "words.mat": (lambda path: savemat(path, {"p": "sky"}), "no full matrix"),
    "regions.mat": (lambda path: savemat(path, {"newseg": IDS, "newlabels": [4]}), "newlabels has 1"),
    "new.mat": (lambda path: path.write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM"), "'-v7'"),
    **{f"empty{suffix}": (lambda path: path.touch(), "is empty") for suffix in MAP_SUFFIXES},
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_file_and_the_cause(tmp_path, name):
    write, cause = REFUSED[name]
    write(tmp_path / name)
    with pytest.raises(InputError, match=rf"{name}.*{cause}"):
        read_map(tmp_path / name)


def test_the_limit_holds_within_a_matlab_structure(tmp_path, monkeypatch):
    savemat(
        tmp_path / "a.mat", {"GTcls": {"Segmentation": np.zeros((2000, 2000), "u1")}}, do_compression=True
    )
    monkeypatch.delattr("scipy.io.matlab.loadmat")
    with pytest.raises(InputError, match="`max_pixels`"):
        read_map(tmp_path / "a.mat", max_pixels=2000 * 2000 - 1)


def test_choosing_a_variable(tmp_path):
    people = [{"Segmentation": IDS + k, "Boundaries": IDS % 2} for k in range(12)]
    savemat(tmp_path / "a.mat", {"groundTruth": cell(*people)})
    for variable in ("1", "groundTruth{1}", "groundTruth{1}.Segmentation"):
        assert read_map(tmp_path / "a.mat", variable=variable).tolist() == IDS.tolist()
    with pytest.raises(InputError, match=r"12 matrices.*`variable='groundTruth\{1\}"):
        read_map(tmp_path / "a.mat")
    with pytest.raises(InputError, match="no variable '13'"):
        read_map(tmp_path / "a.mat", variable="13")
    np.savez(tmp_path / "a.npz", a=IDS + 1, b=IDS)
    assert read_map(tmp_path / "a.npz", variable="b").tolist() == IDS.tolist()


def test_msrc_masks_equal_the_class_maps(data):
    paths = sorted(data.glob("msrc/truth/*/*.png"))
    assert len(paths) == 591
    for path in paths:
        assert np.array_equal(read_map(data / f"msrc/original_masks/{path.stem}_GT.mat"), read_map(path)), (
            path
        )


def test_colour_tables(tmp_path):
    path = tmp_path / "map.png"
    picture(VOC[IDS])(path)
    assert read_map(path, colours=VOC_COLOURS).tolist() == IDS.tolist()
    negated = {colour: -1000 * index for colour, index in VOC_COLOURS.items()}
    assert read_map(path, colours=negated).tolist() == (IDS * np.int64(-1000)).tolist()
    with pytest.raises(InputError, match=r"lacks: \(128, 0, 0\)"):
        read_map(path, colours={colour: index for colour, index in VOC_COLOURS.items() if index != 1})
    assert VOC_COLOURS[224, 224, 192] == 255


def test_a_table_comes_before_equal_channels(tmp_path):
    cars = np.where(IDS > 2, 7, 0)
    picture(VOC[cars])(tmp_path / "cars.png")
    picture(np.dstack([IDS] * 3))(tmp_path / "grey.png")
    assert read_map(tmp_path / "cars.png", colours=VOC_COLOURS).tolist() == cars.tolist()
    assert read_map(tmp_path / "grey.png", colours=VOC_COLOURS).tolist() == IDS.tolist()


def test_the_voc_demo_prediction(data):
    truth = read_map(data / "pascal_voc/SegmentationClass/2007_000129.png")
    prediction = read_map(data / "pascal_voc/fcn_prediction_rgb/2007_000129.png", colours=VOC_COLOURS)
    assert round((truth == prediction)[truth != 255].mean(), 2) == 0.84


@pytest.mark.parametrize(("ids", "dtype"), [(IDS.astype(np.int64), np.uint8), (WIDE.T, np.uint16)])
def test_written_maps_read_back(tmp_path, ids, dtype):
    write_map(tmp_path / "map.png", ids)
    found = read_map(tmp_path / "map.png")
    assert (found.tolist(), found.dtype) == (ids.tolist(), dtype)


@pytest.mark.parametrize("ids", [[[-1]], [[65536]], [[0.5]], [1, 2], [[]]])
def test_a_refused_write_keeps_the_old_file(tmp_path, ids):
    write_map(tmp_path / "map.png", IDS)
    with pytest.raises(InputError, match=r"map\.png"):
        write_map(tmp_path / "map.png", ids)
    assert read_map(tmp_path / "map.png").tolist() == IDS.tolist()


@pytest.mark.parametrize("shape", [(3, 4), (6, 8), (1, 1), (7, 3), (11, 13)])
def test_resizing_equals_pillow(shape):
    expected = Image.fromarray(IDS).resize(shape[::-1], Image.Resampling.NEAREST)
    assert resize_nearest(IDS, shape).tolist() == np.asarray(expected).tolist()
