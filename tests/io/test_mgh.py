"""FreeSurfer's volumes, against nibabel. test_every_format.py has their values and places."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pytest

nib = pytest.importorskip("nibabel")

SCAN = {"tr": 2300, "flip_angle": 0.125, "te": 2.5, "ti": 900, "fov": 256, "dof": 17}
COLOR_TABLE = struct.pack(">4i4s3i8s4i", 1, -2, 18, 4, b"lut", 1, 17, 8, b"Hippo", 220, 216, 20, 0)


def tag(code, value):
    return struct.pack(">iq", code, len(value)) + value


HISTORY = tag(3, b"mri_convert a b\0")
TAGS = tag(31, b"talairach.xfm\0") + COLOR_TABLE + HISTORY + tag(41, b"UNKNOWN") + tag(99, b"a") + tag(98, b"b")


@pytest.fixture
def mgh(noise, oblique):
    """The bytes of a file."""

    def make(shape=(7, 5, 3), dtype="int16", **fields):
        image = nib.MGHImage(noise(dtype, shape), oblique)
        for name, value in fields.items():
            image.header[name] = value
        return image.to_bytes()

    return make


def contents(file):
    stored = Path(file).read_bytes()
    return gzip.decompress(stored) if file.endswith("z") else stored


def test_a_file_that_freesurfer_wrote_keeps_its_place_its_time_step_and_its_footer(texspan, info):
    file = str(Path(nib.__file__).parent / "tests/data/test.mgz")
    if not Path(file).exists():
        pytest.skip("needs nibabel's test files")
    np.testing.assert_allclose(info(file)["affine"], nib.load(file).affine, atol=1e-5)
    assert info(file)["frame_seconds"] == nib.load(file).header["tr"] / 1000
    assert texspan("convert", file, "b.mgh").stderr == ""
    assert contents("b.mgh")[284:] == contents(file)[284:]


@pytest.mark.parametrize("output", ["b.mgh", "b.mgz", "b.mgh.gz"])
def test_a_copy_keeps_the_footer(texspan, mgh, oblique, output):
    Path("a.mgz").write_bytes(gzip.compress(mgh(**SCAN) + TAGS))
    assert texspan("convert", "a.mgz", output).stderr == ""
    assert contents(output)[:30] == mgh(**SCAN)[:30] and contents(output)[284:] == contents("a.mgz")[284:]
    np.testing.assert_allclose(nib.MGHImage.from_bytes(contents(output)).affine, oblique, atol=1e-5)


def test_another_format_names_what_it_loses_but_for_the_history(texspan, mgh):
    Path("a.mgh").write_bytes(mgh(**SCAN) + TAGS)
    lost = "scan parameters, link to a Talairach transform, color table and other footer tags; MGH can"
    assert lost in texspan("convert", "a.mgh", "b.nii").stderr
    Path("a.mgh").write_bytes(mgh() + HISTORY)
    assert texspan("convert", "a.mgh", "b.nii").stderr == ""


def test_a_resampling_keeps_the_tags_that_stay_true(texspan, mgh):
    Path("a.mgh").write_bytes(mgh(**SCAN) + TAGS)
    said = texspan("resample", "a.mgh", "b.mgz", "--rotate", "30", "--fit").stderr
    assert "dropped" in said and "Talairach" in said
    header = nib.load("b.mgz").header
    assert contents("b.mgz")[header.get_footer_offset() + 20 :] == COLOR_TABLE + HISTORY
    assert (header["tr"], header["te"]) == (2300, 2.5)
    assert header["fov"] == pytest.approx(max(header["dims"][:3] * header["delta"]))


def test_the_time_between_frames_is_in_milliseconds(texspan, info, mgh):
    Path("a.mgh").write_bytes(mgh((7, 5, 3, 2), tr=1500))
    assert texspan("convert", "a.mgh", "b.nii").stderr == ""
    assert nib.load("b.nii").header.get_zooms()[3] == 1.5
    assert texspan("convert", "b.nii", "c.mgz").stderr == ""
    assert nib.load("c.mgz").header["tr"] == 1500
    Path("a.mgh").write_bytes(mgh(tr=1500))
    assert info("a.mgh")["frame_seconds"] == 0


@pytest.mark.parametrize("kept", [0, 3, 4, 21, 60, 80])
def test_a_footer_may_be_absent_or_cut_short(texspan, noise, values, mgh, kept):
    Path("a.mgh").write_bytes((mgh() + TAGS)[: 284 + 210 + kept])
    np.testing.assert_array_equal(values("a.mgh"), noise(shape=(7, 5, 3)).T)
    texspan("convert", "a.mgh", "b.mgh")
    assert contents("b.mgh").startswith(contents("a.mgh")[284:], 284)


def test_a_file_with_no_geometry_is_coronal_and_says_so(info, mgh):
    Path("a.mgh").write_bytes(mgh(goodRASFlag=0))
    facts = info("a.mgh")
    assert nib.aff2axcodes(facts["affine"]) == ("L", "I", "A")
    np.testing.assert_array_equal(facts["affine"] @ [3.5, 2.5, 1.5, 1], [0, 0, 0, 1])
    assert "orientation" in facts["unknown"] and "1 mm is used" in facts["stderr"]


def test_the_mark_as_labels_is_read_and_kept_but_never_added(texspan, info, mgh):
    Path("a.mgh").write_bytes(mgh(version=257))
    assert texspan("convert", "a.mgh", "b.mgz").stderr == "" and contents("b.mgz")[:4] == b"\0\0\1\1"
    texspan("convert", "a.mgh", "b.nii")
    assert nib.load("b.nii").header.get_intent()[0] == "label"
    assert "mark as labels" in texspan("convert", "b.nii", "c.mgz").stderr
    assert nib.load("c.mgz").header["version"] == 1
    texspan("resample", "a.mgh", "d.mgz", "--filter", "linear", "--rotate", "10")
    assert nib.load("d.mgz").header["version"] == 1


@pytest.mark.parametrize(
    "given, written, value",
    [
        ("int8", "int16", -128),
        ("uint32", "int32", 2**31 - 1),
        ("int64", "int32", -(2**31)),
        ("float16", "float32", 0.1),
        ("float64", "float32", 0.5),
    ],
)
def test_a_type_that_the_format_lacks_becomes_one_that_holds_the_values(texspan, given, written, value):
    np.save("a.npy", np.full((3, 5, 7), value, given))
    assert f"has no {given}, so the values are written as {written}" in texspan("convert", "a.npy", "b.mgz").stderr
    found = np.asarray(nib.load("b.mgz").dataobj)
    assert found.dtype.name == written and (np.load("a.npy") == found.T).all()


def test_scaled_values_become_float32(texspan, noise):
    image = nib.Nifti1Image(noise(), np.eye(4))
    image.header.set_slope_inter(0.5, -1024)
    nib.save(image, "a.nii")
    assert "no slope" in texspan("convert", "a.nii", "b.mgh").stderr
    np.testing.assert_array_equal(nib.load("b.mgh").get_fdata(), noise() * 0.5 - 1024)


@pytest.mark.parametrize(
    "array, cause",
    [
        (np.array([2**31], "uint32"), "int32 cannot hold the value 2147483648"),
        (np.array([-(2**31) - 1]), "int32 cannot hold"),
        (np.array([0.1]), "float32 cannot hold"),
        (np.zeros((1, 2, 3, 5, 7), "uint8"), "2 channels"),
    ],
)
def test_values_that_would_change_are_refused(refused, array, cause):
    np.save("a.npy", array)
    refused("a.npy", cause, output="b.mgz", named="b.mgz")


def test_a_header_that_is_wrong_or_unsupported_is_refused(refused, mgh):
    for offset, number, cause in ((0, 2, "version"), (20, 6, "type 6"), (4, -7, "at least 1"), (4, 2**30, "claims")):
        stored = bytearray(mgh())
        struct.pack_into(">i", stored, offset, number)
        for name, encode in (("a.mgh", bytes), ("a.mgz", gzip.compress)):
            Path(name).write_bytes(encode(stored))
            refused(name, cause)
