"""DICOM, against pydicom."""

from pathlib import Path

import numpy as np
import pytest
from dicom_files import ACROSS, DOWN, dataset, expected_affine, image, position, pydicom, save_series, uid

SAMPLES = Path(pydicom.__file__).parent / "data/test_files"


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_a_series_is_sorted_along_its_normal_and_placed(noise, values, info, syntax):
    save_series(noise(), [0, 2, 4], syntax, lambda _: {"RescaleSlope": 2, "RescaleIntercept": -1024})
    np.testing.assert_array_equal(values("scan"), noise() * 2.0 - 1024)
    facts = info("scan")
    np.testing.assert_allclose(facts["affine"][:3], expected_affine(2), atol=1e-6)
    assert (facts["type"], facts["stderr"]) == ("int16", "")


def test_each_slice_has_its_own_scaling(noise, values):
    save_series(noise(), [0, 2, 4], each=lambda i: {"RescaleSlope": 0.5 + i, "RescaleIntercept": 10 * i})
    index = np.arange(3)[:, None, None]
    np.testing.assert_array_equal(values("scan"), noise() * (0.5 + index) + 10 * index)


def test_slices_at_one_place_are_frames_in_the_order_of_their_numbers(noise, values):
    data = noise(shape=(2, 3, 5, 7))
    save_series(data.reshape(6, 5, 7), [0, 2, 4] * 2)
    np.testing.assert_array_equal(values("scan"), data[::-1])


@pytest.mark.parametrize("dtype, stored, high", [("int16", 12, 11), ("int16", 12, 14), ("int8", 6, 5)])
def test_bits_around_those_stored_are_ignored(noise, values, dtype, stored, high):
    data = noise(dtype)
    save_series(data, [0, 2, 4], each=lambda _: {"BitsStored": stored, "HighBit": high})
    bits = 8 * data.itemsize
    np.testing.assert_array_equal(values("scan"), data << (bits - 1 - high) >> (bits - stored))


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_an_enhanced_file_places_and_scales_each_frame(noise, values, info, syntax):
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=[*ACROSS, *DOWN])],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.5, 0.75])],
    )
    frames = [
        dataset(
            PlanePositionSequence=[dataset(ImagePositionPatient=position(3 * z))],
            PixelValueTransformationSequence=[dataset(RescaleSlope=z + 1, RescaleIntercept=0)],
        )
        for z in (2, 0, 1)
    ]
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": frames}
    image(noise()[[2, 0, 1]], syntax, **groups).save_as("a.dcm", enforce_file_format=True)
    np.testing.assert_array_equal(values("a.dcm"), noise() * np.arange(1, 4)[:, None, None])
    np.testing.assert_allclose(info("a.dcm")["affine"][:3], expected_affine(3), atol=1e-6)


@pytest.mark.parametrize(
    "heights, last, cause",
    [
        ([0, 2, 6], {}, "a slice is missing"),
        ([0, 2, 4.5], {}, "uneven"),
        ([0, 2, 2], {}, "repeated"),
        ([0, 2, 4], {"SeriesInstanceUID": "1.2.4"}, "2 series"),
        ([0, 2, 4], {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}, "orientation"),
        ([0, 2, 4], {"ImageType": ["ORIGINAL", "MOSAIC"]}, "mosaics"),
        ([0, 2, 4], {"Rows": 5000}, "the header claims"),
    ],
)
def test_slices_that_make_no_volume_are_refused_by_name(noise, refused, heights, last, cause):
    save_series(noise(), heights, each=lambda i: last if i == 2 else {})
    refused("scan", cause)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless])
@pytest.mark.parametrize("kept, cause", [(0, "empty"), (300, "truncated"), (-20, "truncated")])
def test_a_truncated_slice_is_refused(noise, refused, syntax, kept, cause):
    save_series(noise(), [0, 2, 4], syntax)
    Path("scan/IM48").write_bytes(Path("scan/IM48").read_bytes()[:kept])
    refused("scan", "IM48", cause)


@pytest.mark.parametrize(
    "name, plain",
    [
        ("MR_small_bigendian.dcm", "MR_small.dcm"),
        ("MR_small_jpeg_ls_lossless.dcm", "MR_small.dcm"),
        ("MR_small_jp2klossless.dcm", "MR_small.dcm"),
        ("SC_rgb_jpeg_gdcm.dcm", "SC_rgb_rle.dcm"),
        ("SC_rgb_rle_16bit.dcm", "SC_rgb_rle_16bit.dcm"),
        ("ExplVR_BigEnd.dcm", "ExplVR_BigEnd.dcm"),
    ],
)
def test_other_transfer_syntaxes_give_the_plain_pixels(values, name, plain):
    expected = pydicom.dcmread(SAMPLES / plain).pixel_array
    np.testing.assert_array_equal(
        values(SAMPLES / name).squeeze(), np.moveaxis(expected, 2, 0) if expected.ndim == 3 else expected
    )


@pytest.mark.parametrize(
    "name",
    [
        "JPGExtended.dcm",
        "JPEG2000.dcm",
        "SC_rgb_jls_lossy_line.dcm",
        "SC_rgb_dcmtk_+eb+cy+s2.dcm",
        "SC_rgb_dcmtk_+eb+cr.dcm",
    ],
)
def test_lossy_frames_give_simpleitks_pixels(values, name):
    sitk = pytest.importorskip("SimpleITK")
    expected = sitk.GetArrayFromImage(sitk.ReadImage(SAMPLES / name)).squeeze()
    expected = np.moveaxis(expected, 2, 0) if expected.ndim == 3 else expected
    np.testing.assert_allclose(values(SAMPLES / name).squeeze().astype(int), expected, atol=1)


@pytest.mark.parametrize(
    "name",
    ["SC_rgb_jpeg_dcmtk.dcm", "SC_rgb_jpeg_gdcm.dcm", "MR_small_jpeg_ls_lossless.dcm", "MR_small_jp2klossless.dcm"],
)
def test_a_corrupt_frame_is_an_error_and_never_an_abort(texspan, refused, name):
    file = pydicom.dcmread(SAMPLES / name)
    stream = next(pydicom.encaps.generate_frames(file.PixelData))

    def save(changed):
        file.PixelData = pydicom.encaps.encapsulate([changed])
        file.save_as("a.dcm")

    save(stream[: len(stream) * 3 // 4])
    refused("a.dcm", "corrupt", *(["truncated"] if "jpeg_ls" in name else []))
    for at in range(3, 50, 7):
        save(stream[:at] + bytes([stream[at] ^ 0x55]) + stream[at + 1 :])
        result = texspan("info", "a.dcm", status=None)
        assert (result.returncode, len(result.stderr.splitlines())) in ((0, 0), (1, 1)), result.stderr


@pytest.mark.parametrize("name", ["MR_small_jpeg_ls_lossless.dcm", "MR_small_jp2klossless.dcm"])
def test_frames_may_each_span_several_fragments(values, name):
    file = pydicom.dcmread(SAMPLES / name)
    file.PixelData = pydicom.encaps.encapsulate([*pydicom.encaps.generate_frames(file.PixelData)] * 2, 3)
    file.NumberOfFrames = 2
    file.save_as("a.dcm")
    np.testing.assert_array_equal(values("a.dcm"), [pydicom.dcmread(SAMPLES / "MR_small.dcm").pixel_array] * 2)


def test_a_short_run_length_segment_does_not_borrow_from_the_next(refused):
    file = image(np.zeros((2, 4), "uint16"))
    file.file_meta.TransferSyntaxUID = uid.RLELossless
    table = np.array([2, 64, 66, *[0] * 13], "<u4").tobytes()
    file.PixelData = pydicom.encaps.encapsulate([table + bytes([257 - 4, 1, 257 - 8, 2])])
    file.save_as("a.dcm", enforce_file_format=True)
    refused("a.dcm", "corrupt")
