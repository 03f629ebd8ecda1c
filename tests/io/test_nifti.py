"""NIfTI, against nibabel."""

import gzip
from pathlib import Path

import numpy as np
import pytest

nibabel = pytest.importorskip("nibabel")


def save(name, data, affine, kind=nibabel.Nifti1Image, **header):
    nibabel.save(kind(data.T, affine, dtype=data.dtype), name)
    patch(name, kind, **header)


def patch(name, kind=nibabel.Nifti1Image, **fields):
    """Sets fields with none of nibabel's checks and repairs."""
    if fields:
        header = np.memmap(name, kind.header_class.template_dtype, "r+", shape=())
        for field, value in fields.items():
            header[field] = value
        header.flush()


@pytest.mark.parametrize(
    "name, kind",
    [
        ("a.nii", "Nifti1Image"),
        ("à b.NII.GZ", "Nifti1Image"),
        ("a.nii.gz", "Nifti2Image"),
        ("a.hdr", "Nifti1Pair"),
        ("a.img.gz", "Nifti1Pair"),
    ],
)
@pytest.mark.parametrize("order", "<>")
def test_each_form_gives_its_values_and_affine(noise, oblique, texspan, name, kind, order):
    kind = getattr(nibabel, kind)
    nibabel.save(kind(noise().T, oblique, kind.header_class(endianness=order), dtype="int16"), name)
    assert texspan("convert", name, "OUT.NII.GZ").stderr == ""
    ours = nibabel.load("OUT.NII.GZ")
    np.testing.assert_array_equal(np.asarray(ours.dataobj).T, noise(), strict=True)
    np.testing.assert_allclose(ours.get_sform(), oblique, atol=1e-6)
    np.testing.assert_allclose(ours.get_qform(), oblique, atol=1e-6)


def test_scaling_timing_space_and_intent_survive(noise, oblique, texspan):
    data = noise(shape=(2, 3, 5, 7))
    fields = {"scl_slope": 0.25, "scl_inter": -3, "sform_code": 4, "intent_code": 3, "intent_p1": 12}
    save("a.nii", data, oblique, xyzt_units=2 + 16, pixdim=[1, 0.5, 1.25, 3, 1500, 1, 1, 1], **fields)
    texspan("convert", "a.nii", "b.nii")
    ours = nibabel.load("b.nii")
    np.testing.assert_array_equal(ours.get_fdata().T, data * 0.25 - 3)
    assert (ours.get_data_dtype(), ours.header.get_zooms()[3]) == ("int16", 1.5)
    assert ours.header.get_xyzt_units() == ("mm", "sec")
    assert (ours.header["sform_code"], ours.header.get_intent()[:2]) == (4, ("t test", (12,)))


@pytest.mark.parametrize("slope, dtype", [(2, "float32"), (0.1, "float64")])
def test_a_format_with_no_slope_gets_the_exact_scaled_values(noise, values, slope, dtype):
    save("a.nii", noise(), np.eye(4), scl_slope=slope, scl_inter=-1024)
    np.testing.assert_array_equal(values("a.nii"), nibabel.load("a.nii").get_fdata().T)
    assert np.load("values.npy").dtype == dtype


def test_the_sform_wins_with_a_warning_unless_one_is_chosen(noise, oblique, info, refused):
    image = nibabel.Nifti1Image(noise(), oblique)
    qform = np.diag([-2.0, 3, 4, 1])
    image.header.set_qform(qform, 1)
    nibabel.save(image, "a.nii")
    assert "disagree" in info("a.nii")["stderr"]
    np.testing.assert_allclose(info("a.nii")["affine"], oblique, atol=1e-6)
    for flag, expected in (("sform", oblique), ("qform", qform)):
        facts = info("a.nii", "--xform", flag)
        np.testing.assert_allclose(facts["affine"], expected, atol=1e-6)
        assert facts["stderr"] == ""
    patch("a.nii", qform_code=0)
    refused("a.nii", "no qform", flags=["--xform", "qform"])


@pytest.mark.parametrize("code, unit, millimeters", [(1, "m", 1e3), (3, "um", 1e-3)])
def test_lengths_become_millimeters_and_are_written_in_their_own_unit(
    noise, oblique, texspan, info, code, unit, millimeters
):
    save("a.nii", noise(), oblique, xyzt_units=code)
    facts = info("a.nii")
    assert (facts["unit"], facts["spacing"]) == (unit, pytest.approx([0.5, 1.25, 3]))
    np.testing.assert_allclose(facts["affine"][:3] / millimeters, oblique[:3], atol=1e-6)
    texspan("convert", "a.nii", "b.nii")
    assert nibabel.load("b.nii").header["xyzt_units"] == code
    np.testing.assert_allclose(nibabel.load("b.nii").affine, oblique, atol=1e-6)


def test_the_limits_of_geometry_count_in_millimeters_whatever_the_unit(noise, info):
    save("a.nii", noise(), np.diag([2.0**56, 1, 1, 1]), xyzt_units=3)
    assert info("a.nii")["affine"][0, 0] == pytest.approx(2**56 / 1000)


def test_vectors_and_frames_pass_through_gzip(noise, oblique, texspan):
    data = noise("float32", (3, 2, 9, 40, 50))
    save("a.nii.gz", data, oblique)
    texspan("convert", "a.nii.gz", "b.nii.gz")
    np.testing.assert_array_equal(nibabel.load("b.nii.gz").get_fdata().T, data)


def test_a_side_over_32767_switches_to_nifti_2(noise, texspan):
    for width, kind in ((32767, nibabel.Nifti1Image), (32768, nibabel.Nifti2Image)):
        np.save("a.npy", noise("uint8", (2, 3, width)))
        texspan("convert", "a.npy", "a.nii")
        assert type(nibabel.load("a.nii")) is kind
        np.testing.assert_array_equal(nibabel.load("a.nii").dataobj, np.load("a.npy").T)


def test_the_label_intent_marks_labels(noise, info):
    save("a.nii", noise(), np.eye(4))
    assert not info("a.nii")["labels"]
    patch("a.nii", intent_code=1002)
    assert info("a.nii")["labels"]


def test_gzip_in_several_members_or_with_padding_or_misnamed_reads_alike(noise, values):
    save("a.nii", noise(), np.eye(4))
    plain = Path("a.nii").read_bytes()
    for name, contents in (
        ("members.nii.gz", b"".join(gzip.compress(plain[at : at + 100]) for at in range(0, len(plain), 100))),
        ("padded.nii.gz", gzip.compress(plain) + bytes(512)),
        ("packed.nii", gzip.compress(plain)),
        ("plain.nii.gz", plain),
    ):
        Path(name).write_bytes(contents)
        np.testing.assert_array_equal(values(name), noise())


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"srow_x": [0, 0, 0, 0]}, "singular"),
        ({"srow_y": [0, np.nan, 0, 0]}, "not a finite number"),
        ({"dim": [3, 30000, 30000, 30000, 1, 1, 1, 1]}, "the header claims"),
        ({"dim": [3, 7, 5, 4, 1, 1, 1, 1]}, "the header claims"),
        ({"dim": [3, 7, -5, 3, 1, 1, 1, 1]}, "at least 1"),
        ({"dim": [9, 7, 5, 3, 1, 1, 1, 1]}, "9 dimensions"),
        ({"datatype": 32}, "COMPLEX64"),
        ({"vox_offset": np.nan}, "at byte nan"),
    ],
)
def test_a_bad_header_is_refused_with_its_cause(noise, refused, fields, cause):
    save("a.nii", noise(), np.eye(4), **fields)
    Path("a.nii.gz").write_bytes(gzip.compress(Path("a.nii").read_bytes()))
    refused("a.nii", cause)
    refused("a.nii.gz", cause)


def test_a_wrong_gzip_checksum_is_refused(noise, refused, texspan):
    save("a.nii.gz", noise(shape=(9, 40, 50)), np.eye(4))
    contents = bytearray(Path("a.nii.gz").read_bytes())
    contents[-6] ^= 1
    Path("a.nii.gz").write_bytes(contents)
    refused("a.nii.gz", "checksum")
    assert "checksum" in texspan("info", "a.nii.gz", status=1).stderr


def test_an_unknown_time_step_is_written_as_1_with_no_unit_and_stays_unknown(noise, texspan, info):
    np.save("a.npy", noise(shape=(2, 3, 5, 7)))
    texspan("convert", "a.npy", "a.nii")
    header = nibabel.load("a.nii").header
    assert (header.get_zooms()[3], header.get_xyzt_units()[1], info("a.nii")["frame_seconds"]) == (1, "unknown", 0)
    patch("a.nii", pixdim=[1, 1, 1, 1, 2.5, 1, 1, 1])
    assert info("a.nii")["frame_seconds"] == 2.5
    patch("a.nii", dim=[4, 7, 5, 3, 1, 1, 1, 1])
    assert info("a.nii")["frame_seconds"] == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"scl_slope": 1e-60},
        {"scl_slope": 1, "scl_inter": 1e60},
        {"srow_x": [1, 1, 0, 0], "srow_y": [1, 1 + 1e-9, 0, 0]},
    ],
)
def test_a_header_that_float32_cannot_hold_switches_to_nifti_2(noise, texspan, fields):
    save("a.nii", noise(), np.eye(4), nibabel.Nifti2Image, **fields)
    texspan("convert", "a.nii", "b.nii")
    given, ours = nibabel.load("a.nii"), nibabel.load("b.nii")
    np.testing.assert_array_equal(ours.get_fdata(), given.get_fdata())
    np.testing.assert_array_equal(ours.affine, given.affine)


def test_nifti_2_whose_line_ends_were_changed_is_refused(noise, refused):
    save("a.nii", noise(), np.eye(4), nibabel.Nifti2Image)
    Path("a.nii").write_bytes(Path("a.nii").read_bytes().replace(b"\n", b"\r\n"))
    refused("a.nii", "copied as text")
