"""The formats with text headers, against SimpleITK and headers written out here."""

import bz2
import gzip
from pathlib import Path

import numpy as np
import pytest

NRRD = """NRRD0004
type: short
dimension: 3
space: right-anterior-superior
sizes: 7 5 3
space directions: (0,2,0) (-1,0,0) (0,0,3)
space origin: (10,20,30)
endian: little
encoding: raw
data file: dätä 1.raw
"""
META = """NDims = 3
DimSize = 7 5 3
ElementSpacing = 2 1 3
TransformMatrix = 0 -1 0 1 0 0 0 0 1
Offset = -10 -20 30
ElementType = MET_SHORT
ElementDataFile = dätä 1.raw
"""
AFFINE = np.array([[0, -1, 0, 10], [2, 0, 0, 20], [0, 0, 3, 30], [0, 0, 0, 1]])
HEADERS = {"a.nhdr": NRRD, "a.mhd": META}


@pytest.fixture
def data(noise):
    noise().tofile("dätä 1.raw")
    return noise()


@pytest.mark.parametrize(
    "shape, vector", [((3, 5, 7), False), ((5, 7), False), ((3, 5, 7, 2), True), ((2, 3, 5, 7), False)]
)
@pytest.mark.parametrize(
    "source, target",
    [("a.nrrd", "b.mha"), ("a.mha", "b.nhdr"), ("a.nhdr", "b.nii"), ("a.mhd", "b.nrrd"), ("a.nii", "b.mhd")],
)
def test_simpleitk_reads_back_what_it_wrote(noise, oblique, texspan, shape, vector, source, target):
    sitk = pytest.importorskip("SimpleITK")
    image = sitk.GetImageFromArray(noise(shape=shape), isVector=vector)
    rank = image.GetDimension()
    direction = np.eye(4)
    direction[:3, :3] = oblique[:3, :3] / [0.5, 1.25, 3]
    image.SetDirection([0.6, -0.8, 0.8, 0.6] if rank == 2 else direction[:rank, :rank].ravel())
    image.SetSpacing([0.5, 1.25, 3, 2.5][:rank])
    image.SetOrigin([-20, 30.5, 7, 0][:rank])
    sitk.WriteImage(image, source, useCompression=vector)
    assert texspan("convert", source, target).stderr == ""
    ours = sitk.ReadImage(target)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours), noise(shape=shape), strict=True)
    for fact in ("GetSpacing", "GetOrigin", "GetDirection"):
        np.testing.assert_allclose(getattr(ours, fact)(), getattr(image, fact)(), atol=1e-6)


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize(
    "retyped",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.upper().replace("DÄTÄ 1.RAW", "dätä 1.raw"),
        lambda text: text.lower().rstrip().replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n# sizes: 1 = 2\n\n"),
    ],
    ids=["clean", "windows", "upper", "lower", "comments"],
)
def test_a_header_as_people_save_it_gives_the_clean_result(data, info, name, retyped):
    Path(name).write_bytes(retyped(HEADERS[name]).encode())
    facts = info(name)
    np.testing.assert_array_equal(facts["affine"], AFFINE)
    assert (facts["size"], facts["mean"]) == ([7, 5, 3], pytest.approx(data.mean()))


@pytest.mark.parametrize(
    "fields, encode",
    [
        ("encoding: gzip", lambda a: gzip.compress(a.tobytes())),
        ("encoding: gz\nline skip: 2\nbyte skip: 3", lambda a: b"one\ntwo\n" + gzip.compress(b"abc" + a.tobytes())),
        ("encoding: bzip2", lambda a: bz2.compress(a.tobytes())),
        ("encoding: hex", lambda a: a.tobytes().hex("\n", 7).encode()),
        ("encoding: ascii", lambda a: " \n".join(map(str, a.ravel())).encode()),
        (
            "encoding: text\nline skip: 1\nbyte skip: 2",
            lambda a: b"a\n99" + "\v".join(f"{v:+}" for v in a.ravel()).encode(),
        ),
        ("encoding: raw\nbyte skip: -1", lambda a: b"other header" + a.tobytes()),
    ],
)
def test_each_nrrd_encoding_is_decoded_and_found_short(noise, values, refused, fields, encode):
    header = f"NRRD0004\ntype: int16\ndimension: 3\nsizes: 7 5 3\nendian: big\n{fields}\n\n".encode()
    Path("a.nrrd").write_bytes(header + encode(noise().astype(">i2")))
    np.testing.assert_array_equal(values("a.nrrd"), noise())
    Path("a.nrrd").write_bytes(header + encode(noise()[:2].astype(">i2")))
    refused("a.nrrd", "truncated")


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize("files", ["s%02d.raw 12 8 -2", "LIST\ns12.raw\ns10.raw\ns08.raw"])
def test_slices_come_from_a_pattern_or_a_list(noise, values, refused, name, files):
    for number, plane in zip((12, 10, 8), noise(), strict=True):
        plane.tofile(f"s{number:02}.raw")
    Path(name).write_text(HEADERS[name].replace("dätä 1.raw", files))
    np.testing.assert_array_equal(values(name), noise())
    Path("s10.raw").unlink()
    refused(name, "s10.raw", "missing")


@pytest.mark.parametrize("name", HEADERS)
def test_data_files_must_be_as_many_as_the_sizes_call_for(noise, values, refused, name):
    for number, row in enumerate(noise().reshape(15, 7), 1):
        row.tofile(f"s{number}.raw")
    Path(name).write_text(HEADERS[name].replace("dätä 1.raw", "s%d.raw 1 15 1 1"))
    np.testing.assert_array_equal(values(name), noise())
    Path(name).write_text(HEADERS[name].replace("dätä 1.raw", "s%d.raw 1 15 1"))
    refused(name, "15 data files")


@pytest.mark.parametrize("files, first", [("s%d.raw", 1), ("s%d.raw 4", 4)])
def test_a_metaimage_pattern_needs_no_range(noise, values, files, first):
    for number, plane in enumerate(noise(), first):
        plane.tofile(f"s{number}.raw")
    Path("a.mhd").write_text(META.replace("dätä 1.raw", files))
    np.testing.assert_array_equal(values("a.mhd"), noise())


def test_numbers_as_text_may_be_spelled_as_c_libraries_print_them(values, refused):
    header = "NDims = 1\nDimSize = 3\nBinaryData = False\nElementType = {}\nElementDataFile = LOCAL\n"
    Path("a.mha").write_text(header.format("MET_INT") + "1e+06 -2.0 3")
    np.testing.assert_array_equal(values("a.mha"), [1000000, -2, 3])
    Path("a.mha").write_text(header.format("MET_FLOAT") + "1.#QNAN -1.#INF Inf")
    np.testing.assert_array_equal(values("a.mha"), [np.nan, -np.inf, np.inf])
    for word in ("2.5", "256", "-1"):
        Path("a.mha").write_text(header.format("MET_UCHAR") + f"1 {word} 3")
        refused("a.mha", "no uint8")


def test_a_detached_nrrd_header_ends_at_a_blank_line(data, values):
    Path("a.nhdr").write_text(NRRD + "\nNotes that follow\nbyte skip: 2\n")
    np.testing.assert_array_equal(values("a.nhdr"), data)


def test_the_ends_of_nrrd_axes_give_their_spacing(data, info):
    ends = "axis mins: 1 2 3\naxis maxs: 15 4 12\ncenters: cell node ???\n"
    Path("a.nhdr").write_text("".join(line for line in NRRD.splitlines(True) if "space" not in line) + ends)
    np.testing.assert_array_equal(info("a.nhdr")["affine"][:3], [[-2, 0, 0, -2], [0, -0.5, 0, -2], [0, 0, 3, 4.5]])


def test_a_nrrd_list_is_frames_unless_it_is_the_fastest_axis(noise, values):
    data = noise(shape=(3, 5, 2, 7))
    header = "NRRD0004\ntype: short\ndimension: 4\nsizes: 7 2 5 3\nendian: little\nencoding: gzip\nkinds: {}\n\n"
    for kinds, expected in (
        ("domain list domain domain", data.transpose(2, 0, 1, 3)),
        ("list domain domain domain", data.transpose(3, 0, 1, 2)[None]),
    ):
        Path("a.nrrd").write_bytes(header.format(kinds).encode() + gzip.compress(data.tobytes()))
        np.testing.assert_array_equal(values("a.nrrd"), expected, strict=True)


def test_nrrd_units_are_honored_or_refused_by_name(data, info, refused):
    Path("a.nhdr").write_text(NRRD + 'space units: "microns" "µm" "um"\n')
    np.testing.assert_allclose(info("a.nhdr")["affine"][:3], AFFINE[:3] / 1000)
    Path("a.nhdr").write_text(NRRD + 'space units: "ell" "ell" "ell"\n')
    refused("a.nhdr", '"ell"')


def test_metaimage_honors_its_byte_order_and_header_size(noise, values):
    Path("dätä 1.raw").write_bytes(b"12345" + noise().astype(">i2").tobytes())
    for size in (5, -1):
        Path("a.mhd").write_text(f"ElementByteOrderMSB = True\nHeaderSize = {size}\n{META}")
        np.testing.assert_array_equal(values("a.mhd"), noise())


@pytest.mark.parametrize(
    "name, old, new, cause",
    [
        *[(name, "1.raw", "2.raw", "dätä 2.raw: cannot open it: No such file") for name in HEADERS],
        *[(name, "7 5 3", "7000 5000 3000", "the header claims") for name in HEADERS],
        *[(name, "7 5 3", "4000000000 4000000000 4000000000", "") for name in HEADERS],
        ("a.nhdr", "(0,0,3)", "(0,4,0)", "singular"),
        ("a.nhdr", "short", "shirt", "shirt"),
        (
            "a.nhdr",
            "7 5 3\nspace directions: (0,2,0)",
            "2 5 3\nkinds: complex domain domain\nspace directions: none",
            "complex",
        ),
        ("a.mhd", "2 1 3", "2e30 1 3", "past the limits"),
        ("a.mhd", "2 1 3", "2 nan 3", "not a finite number"),
        ("a.mhd", "2 1 3", "2,5 1 3", '"2,5"'),
        ("a.mhd", "7 5 3", "7 5", "DimSize"),
    ],
)
def test_a_bad_header_is_refused_with_its_cause(data, refused, name, old, new, cause):
    Path(name).write_text(HEADERS[name].replace(old, new))
    refused(name, cause)
