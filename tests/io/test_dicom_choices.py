"""--even-gaps and --series, on files that pydicom wrote."""

from pathlib import Path

import numpy as np
import pytest
from dicom_files import ACROSS, DOWN, NORMAL, ORIGIN, expected_affine, image, position, save_series, uid
from scipy.interpolate import interp1d

nib = pytest.importorskip("nibabel")


@pytest.mark.parametrize(
    "heights, count",
    [
        ([0, 2, 6, 8], 5),
        ([0, 2.5, 5, 10, 15, 22.5], 10),
        ([0, 2, 4.5, 9.25], 6),
        ([0, 0.6, 1.3, 1.9, 3.1, 3.8, 4.4, 5, 5.6, 6.3, 6.9, 7.5, 8.1, 8.8, 9.4, 10], 17),
        ([0, 5, 5.02, 10, 15], 31),
    ],
)
def test_uneven_slices_are_interpolated_from_the_first_to_the_last(noise, values, info, refused, heights, count):
    data = noise(shape=(len(heights), 5, 7))
    save_series(data, heights, each=lambda i: {"RescaleSlope": 1 + i % 2, "RescaleIntercept": -1024})
    refused("scan", "--even-gaps")
    scaled = data * (1 + np.arange(len(heights)) % 2)[:, None, None] - 1024
    found = values("scan", "--even-gaps")
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, interp1d(heights, scaled, axis=0)(np.linspace(0, heights[-1], count)), atol=0.01)
    facts = info("scan", "--even-gaps")
    np.testing.assert_allclose(facts["affine"][:3], expected_affine(heights[-1] / (count - 1)), atol=1e-6)
    assert f"its {len(heights)} slices" in facts["stderr"] and f"onto {count}" in facts["stderr"]


def test_under_a_tilted_gantry_a_ramp_in_space_stays_where_it_is(texspan):
    """Each pixel holds a linear function of its place, which linear interpolation must reproduce."""
    table, slope = NORMAL + 0.4 * DOWN, np.array([30, -50, 70])
    origins = [ORIGIN + height * table for height in (0, 1.5, 3, 7, 11.25)]
    rows, columns = np.mgrid[:5, :7]
    offsets = 0.5 * rows[..., None] * DOWN + 0.75 * columns[..., None] * ACROSS
    planes = [((origin + offsets) @ slope).round().astype("int16") for origin in origins]
    save_series(planes, range(5), uid.RLELossless, lambda i: {"ImagePositionPatient": [*origins[i].round(4)]})
    for command in (["convert"], ["resample", "--spacing", "0.6", "--fill", "nan"]):
        texspan(*command, "scan", "out.nii", "--even-gaps")
        result = nib.load("out.nii")
        lps = nib.affines.apply_affine(result.affine, np.moveaxis(np.indices(result.shape), 0, -1)) * [-1, -1, 1]
        inner = np.s_[1:-1, 1:-1, 2:-2]
        np.testing.assert_allclose(result.get_fdata()[inner], (lps @ slope)[inner], atol=0.51)


def test_each_frame_is_interpolated_and_any_box_of_it_can_be_read(noise, values, texspan):
    data = noise("uint16", (2, 3, 5, 7))
    save_series(data.reshape(6, 5, 7), [0, 1, 4] * 2, each=lambda i: {"TemporalPositionIdentifier": i // 3 + 1})
    expected = interp1d([0, 1, 4], data.astype(float), axis=1)(np.arange(5))
    np.testing.assert_allclose(values("scan", "--even-gaps"), expected, rtol=1e-6)
    Path("p.csv").write_text("6,4,3\n")
    printed = texspan("sample", "scan", "--even-gaps", "--points", "p.csv", "--filter", "nearest").stdout
    np.testing.assert_allclose(np.array(printed.split(), float), expected[:, 3, 4, 6], rtol=1e-6)


def test_a_dose_grid_with_uneven_offsets_is_interpolated(noise, values):
    place = {"ImagePositionPatient": position(0), "ImageOrientationPatient": [*ACROSS, *DOWN], "PixelSpacing": [1, 1]}
    image(noise(), GridFrameOffsetVector=[0, 2, 6], **place).save_as("a.dcm", enforce_file_format=True)
    expected = interp1d([0, 2, 6], noise().astype(float), axis=0)([0, 2, 4, 6])
    np.testing.assert_allclose(values("a.dcm", "--even-gaps"), expected, atol=0.01)


def test_an_even_series_is_left_as_it_is(noise, values, info):
    save_series(noise(), [0, 2.04, 4])
    np.testing.assert_array_equal(values("scan", "--even-gaps"), noise(), strict=True)
    assert info("scan", "--even-gaps")["stderr"] == ""


@pytest.mark.parametrize(
    "heights, each, cause",
    [
        ([0, 1, 2, 3e6], lambda _: {}, "the limit is 100"),
        ([0, 1, 2, 4], lambda i: {"ImagePositionPatient": [*(position(1) + DOWN)]} if i == 1 else {}, "IM49 lies off"),
        ([0, 1, 2, 4], lambda _: {"PhotometricInterpretation": "PALETTE COLOR"}, "palette"),
    ],
)
def test_slices_that_cannot_be_blended_are_refused(noise, refused, heights, each, cause):
    save_series(noise(shape=(4, 5, 7)), heights, each=each)
    refused("scan", cause, flags=["--even-gaps"])


def test_a_long_series_is_interpolated_in_bounded_memory(peak_mib, info):
    save_series(np.ones((5, 512, 512), "int16"), [0, 1, 2, 3, 300])
    assert info("scan", "--even-gaps")["size"] == [512, 512, 301]
    assert peak_mib("convert", "scan", "out.nii.gz", "--even-gaps") < 150


def add_series(name, planes, number, **elements):
    Path("scan").mkdir(exist_ok=True)
    elements = {"SeriesInstanceUID": f"1.2.{ord(name)}", "SeriesNumber": number, "Modality": "MR"} | elements
    for z, plane in enumerate(planes):
        place = {"ImagePositionPatient": position(2 * z), "ImageOrientationPatient": [*ACROSS, *DOWN]}
        image(plane, PixelSpacing=[0.5, 0.75], **place, **elements).save_as(f"scan/{z}{name}", enforce_file_format=True)


def test_several_series_are_listed_by_number_and_each_is_that_of_simpleitk(noise, refused, values):
    sitk = pytest.importorskip("SimpleITK")
    add_series("a", noise(), "010", SeriesDescription="T1 MPRAGE")
    add_series("b", noise("uint8", (2, 9, 3)), 9, SeriesDescription="localizer", Modality="CT")
    listing = '9 "localizer" (CT, 2 slices); 10 "T1 MPRAGE" (MR, 3 slices)'
    refused("scan", "2 series", "--series", listing)
    for wanted in ("3", "1.2.9", "T1"):
        refused("scan", f'"{wanted}"', listing, flags=["--series", wanted])
    for series, names in (("1.2.97", ["10", "010"]), ("1.2.98", ["9"])):
        theirs = sitk.GetArrayFromImage(sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames("scan", series)))
        for name in (series, *names):
            np.testing.assert_array_equal(values("scan", "--series", name), theirs, strict=True)


def test_a_number_that_is_shared_or_absent_gives_way_to_the_uid(noise, refused, values):
    for name, number in (("a", 4), ("b", 4), ("c", None), ("d", 5)):
        add_series(name, noise() // ord(name), number)
    refused("scan", "4 series", "UID 1.2.97", "UID 1.2.98", '5 "" (MR, 3 slices); "" (MR, 3 slices, UID 1.2.99)')
    refused("scan", "2 series have the number 4", "UID 1.2.97", "UID 1.2.98", flags=["--series", "4"])
    np.testing.assert_array_equal(values("scan", "--series", "1.2.98"), noise() // 98)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_description_is_shown_in_its_own_letters_and_stays_text(noise, refused):
    add_series("a", noise(), 1, SpecificCharacterSet="ISO_IR 100", SeriesDescription="Schädel")
    add_series("b", noise(), 2, SpecificCharacterSet="ISO_IR 144", SeriesDescription="Голова")
    add_series("c", noise(), 3, SpecificCharacterSet="ISO_IR 192", SeriesDescription="头部 \u009b\u202e")
    add_series("d", noise(), 4, SeriesDescription='a"; 5 "{}\x1b[2J\nb', Modality="M\nR")
    shown = ['"Schädel"', '"Голова"', r'"头部 \x9b\u202e"', r'4 "a\"; 5 \"{}\x1b[2J\nb" ("M\nR", 3']
    refused("scan", *shown, encoding="utf-8")


def test_a_fault_in_another_series_does_not_matter(noise, refused, values):
    add_series("a", noise(), 1)
    add_series("b", noise(), 2)
    Path("scan/1b").write_bytes(Path("scan/1b").read_bytes()[:-20])
    np.testing.assert_array_equal(values("scan", "--series", "1"), noise())
    refused("scan", "1b", "truncated", flags=["--series", "2"])
    refused("scan", "2 series")


def test_a_capture_in_a_series_of_its_own_needs_no_choice(noise, info):
    add_series("a", noise(), 1)
    image(noise()[0], SeriesNumber=99).save_as("scan/capture", enforce_file_format=True)
    assert info("scan")["size"] == [7, 5, 3] and "left out" in info("scan")["stderr"]
    assert info("scan", "--series", "1")["stderr"] == ""
    assert info("scan", "--series", "99")["size"] == [7, 5, 1]
