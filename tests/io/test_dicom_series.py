"""Which DICOM images make a volume, where and in which order, against dcm2niix and SimpleITK."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from dicom_files import ACROSS, DOWN, dataset, image, position, pydicom, save_series, uid

nib = pytest.importorskip("nibabel")
MR = {"Modality": "MR", "SOPClassUID": uid.MRImageStorage, "SeriesNumber": 1, "RepetitionTime": 1500}
# The time point of each file, at three places. Instance numbers fall from file to file.
TIMES = [1, 2, 0, 2, 0, 1, 0, 1, 2]


def canonical(file):
    return nib.as_closest_canonical(nib.load(file))


@pytest.fixture
def dcm2niix():
    """The volumes that dcm2niix finds in scan/, in the order of their names."""
    if not shutil.which("dcm2niix"):
        pytest.skip("needs dcm2niix")

    def run():
        Path("theirs").mkdir()
        subprocess.run(["dcm2niix", "-g", "i", "-b", "n", "-f", "v", "-o", "theirs", "scan"], check=True)
        return [canonical(file) for file in sorted(Path("theirs").glob("*.nii"))]

    return run


@pytest.fixture
def converted(texspan):
    def run():
        said = texspan("convert", "scan", "ours.nii").stderr
        return canonical("ours.nii"), said

    return run


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours.get_fdata(), theirs.get_fdata())
    np.testing.assert_allclose(ours.affine, theirs.affine, atol=1e-3)


def save_one(file):
    Path("scan").mkdir(exist_ok=True)
    file.save_as("scan/one.dcm", enforce_file_format=True)


def save_spect(pixels, gap, kind="RECON TOMO", **elements):
    head = dataset(ImagePositionPatient=position(0), ImageOrientationPatient=[*ACROSS, *DOWN])
    elements |= {
        "SOPClassUID": uid.NuclearMedicineImageStorage,
        "Modality": "NM",
        "ImageType": ["ORIGINAL", "PRIMARY", kind, "EMISSION"],
        "PixelSpacing": [0.5, 0.75],
        "SliceThickness": abs(gap),
        "SpacingBetweenSlices": gap,
        "DetectorInformationSequence": [head],
    }
    save_one(image(pixels, **elements))


@pytest.mark.parametrize("gap", [4, -4])
def test_spect_lies_where_its_detector_and_the_sign_of_its_gap_put_it(noise, converted, gap):
    sitk = pytest.importorskip("SimpleITK")
    save_spect(noise(), gap)
    sitk.WriteImage(sitk.ReadImage("scan/one.dcm"), "theirs.nii")
    ours, said = converted()
    assert_same(ours, canonical("theirs.nii"))
    assert said == ""


def test_the_time_slots_of_gated_spect_are_frames_and_projections_get_no_place(noise, values, info):
    data = noise(shape=(2, 3, 5, 7))
    vectors = {"TimeSlotVector": [1, 1, 1, 2, 2, 2], "SliceVector": [1, 2, 3, 1, 2, 3]}
    save_spect(data.reshape(6, 5, 7), 4, "RECON GATED TOMO", **vectors)
    np.testing.assert_array_equal(values("scan"), data)
    save_spect(noise(), 4, "TOMO")
    assert info("scan")["placement"] == "spacing"


def test_a_capture_with_no_position_is_left_out(noise, converted, dcm2niix):
    save_series(noise(), [0, 2, 4], each=lambda _: MR)
    (theirs,) = dcm2niix()
    for size in ((5, 7), (9, 9)):
        save_one(image(noise(shape=size), SOPClassUID=uid.SecondaryCaptureImageStorage, InstanceNumber=51))
        ours, said = converted()
        assert_same(ours, theirs)
        assert "left out" in said and "one.dcm" in said


def test_slices_with_no_position_are_reported(noise, info):
    save_one(image(noise(), PixelSpacing=[1, 1]))
    assert "left and right" in info("scan")["stderr"] and "no distance between slices" in info("scan")["stderr"]


@pytest.mark.parametrize(
    "timing",
    [
        lambda t: {"TemporalPositionIdentifier": t + 1},
        lambda t: {"AcquisitionTime": f"1200{10 * t:02}"},
        lambda t: {"AcquisitionDate": f"2020010{t + 1}", "AcquisitionTime": f"{23 - t}0000"},
        lambda t: {"TriggerTime": 40 * t},
        lambda t: {"FrameReferenceTime": 500 + 1000 * t},
        lambda t: {"AcquisitionNumber": t + 1},
    ],
)
def test_frames_follow_time_and_not_instance_numbers(noise, values, info, timing):
    data = noise(shape=(3, 3, 5, 7))
    planes = [data[t, i % 3] for i, t in enumerate(TIMES)]
    save_series(planes, [0, 2, 4] * 3, each=lambda i: MR | timing(TIMES[i]))
    np.testing.assert_array_equal(values("scan"), data)
    assert info("scan")["stderr"] == ""


def test_a_classic_time_series_is_that_of_dcm2niix(noise, converted, dcm2niix):
    def each(i):
        return MR | {"Manufacturer": "Philips", "TemporalPositionIdentifier": TIMES[i] + 1}

    save_series(noise(shape=(9, 5, 7)), [0, 2, 4] * 3, each=each)
    assert_same(converted()[0], *dcm2niix())


def test_an_enhanced_file_follows_its_dimension_indices_and_has_its_time_step(noise, converted, dcm2niix):
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=[*ACROSS, *DOWN])],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.5, 0.75], SliceThickness=2)],
        MRTimingAndRelatedParametersSequence=[dataset(RepetitionTime=1500)],
    )
    frames = [
        dataset(
            FrameContentSequence=[dataset(DimensionIndexValues=[1, i % 3 + 1, t + 1], InStackPositionNumber=i % 3 + 1)],
            PlanePositionSequence=[dataset(ImagePositionPatient=position(2 * (i % 3)))],
        )
        for i, t in enumerate(TIMES)
    ]
    elements = {
        "SOPClassUID": uid.EnhancedMRImageStorage,
        "Modality": "MR",
        "Manufacturer": "Philips",
        "DimensionIndexSequence": [dataset(DimensionIndexPointer=tag) for tag in (0x00209056, 0x00209057, 0x00209128)],
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": frames,
    }
    save_one(image(noise(shape=(9, 5, 7)), **elements))
    (ours, said), (theirs,) = converted(), dcm2niix()
    assert_same(ours, theirs)
    assert (ours.header.get_zooms()[3], said) == (theirs.header.get_zooms()[3], "")


@pytest.mark.parametrize("copied, anonymized", [([48, 49, 50], False), ([49], False), ([48, 49, 50], True)])
def test_duplicate_files_are_dropped(noise, converted, dcm2niix, copied, anonymized):
    save_series(noise(), [0, 2, 4], each=lambda _: MR)
    for number in copied:
        file = pydicom.dcmread(f"scan/IM{number}")
        file.SOPInstanceUID = uid.generate_uid() if anonymized else file.SOPInstanceUID
        file.save_as(f"scan/IM{number} (1)")
    ours, said = converted()
    assert_same(ours, *dcm2niix())
    assert f"duplicates are left out: {len(copied)}" in said


def test_blank_frames_are_no_duplicates(info):
    save_series(np.zeros((6, 5, 7), "int16"), [0, 2, 4] * 2)
    assert (info("scan")["frames"], info("scan")["stderr"]) == (2, "")


def test_echoes_are_kept_apart_and_named(noise, converted, dcm2niix, info):
    echoes = [1, 1, 1, 2, 2, 2]
    save_series(
        noise(shape=(6, 5, 7)),
        [0, 2, 4] * 2,
        each=lambda i: MR | {"EchoNumbers": echoes[i], "EchoTime": 10 * echoes[i]},
    )
    ours, said = converted()
    for frame, theirs in zip(nib.four_to_three(ours), dcm2niix(), strict=True):
        assert_same(frame, theirs)
    assert "TE 10 ms" in said and "TE 20 ms from frame 1" in said
    assert info("scan")["frame_seconds"] == 0


def test_magnitude_and_phase_are_named(noise, info):
    save_series(noise(shape=(6, 5, 7)), [0, 2, 4] * 2, each=lambda i: MR | {"ImageType": ["ORIGINAL", "MP"[i // 3]]})
    assert "magnitude, phase from frame 1" in info("scan")["stderr"]


def test_two_stacks_side_by_side_are_refused(noise, refused):
    def each(i):
        return {"ImagePositionPatient": [*np.round(position(2 * (i % 3)) + 40 * (i // 3) * ACROSS, 4)]}

    save_series(noise(shape=(6, 5, 7)), [0, 2, 4] * 2, each=each)
    refused("scan", "side by side", "40 mm apart")


def test_a_slice_that_is_replaced_during_the_run_leaves_no_output(noise, build):
    save_series(noise(), [0, 2, 4])
    os.utime("scan/IM49", (0, 0))
    command = [build / "bin/texspan", "resample", "scan", "out.nii.gz", "--spacing", "0.03", "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(os.listdir()) == 1 and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        too_late = Path("out.nii.gz").exists()
        save_series(-noise(), [0, 2, 4])
        process.send_signal(signal.SIGCONT)
        said = process.communicate()[1]
    if too_late:
        pytest.skip("the run ended before the input could be changed")
    assert process.returncode == 1 and "it changed" in said
    assert os.listdir() == ["scan"]
