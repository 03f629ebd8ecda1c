"""`texspan sample` against SciPy."""

import nibabel as nib
import numpy as np
import pytest
from reference import ADDRESSES, ORDERS, assert_close, noise, values_at

POINTS = np.random.default_rng(3).uniform(-0.6, 1.6, (3000, 3)) * (13, 9, 7)


@pytest.fixture
def sample(texspan, tmp_path):
    def run(source, points, *flags, status=0):
        if isinstance(source, np.ndarray):
            np.save(tmp_path / "in.npy", source)
            source = tmp_path / "in.npy"
        np.save(tmp_path / "p.npy", points)
        result = texspan(
            "sample", source, "--points", tmp_path / "p.npy", "-o", tmp_path / "v.npy", *flags, status=status
        )
        run.said = result.stderr
        return np.load(tmp_path / "v.npy") if status == 0 else result.stderr

    return run


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize("filter", ORDERS)
def test_every_filter_and_address_mode_agrees_with_scipy(sample, filter, address):
    volume = noise(7, 9, 13)
    values = sample(volume, POINTS, "--filter", filter, "--address", address, "--fill", "40")
    assert values.dtype == np.float32
    assert_close(values, values_at(volume, POINTS, filter, address, 40), 1e-5)


@pytest.mark.parametrize("coords", ["index", "texture", "normalized", "world"])
def test_each_kind_of_coordinates_names_the_same_points_in_every_frame(sample, tmp_path, device, coords):
    affine = np.array([[-0.5, 0.125, 0, 30], [0.25, 1.5, 0, -20], [0, 0.25, 2, 7], [0, 0, 0, 1]])
    frames = noise(2, 7, 9, 13)
    nib.Nifti1Image(frames.T, affine).to_filename(tmp_path / "in.nii.gz")
    points = {
        "index": POINTS,
        "texture": POINTS + 0.5,
        "normalized": (POINTS + 0.5) / (13, 9, 7),
        "world": nib.affines.apply_affine(affine, POINTS),
    }[coords]
    values = sample(tmp_path / "in.nii.gz", points, "--coords", coords, "--device", device)
    assert_close(values, np.column_stack([values_at(frame, POINTS) for frame in frames]))


def test_an_image_takes_two_columns_and_a_volume_does_not(sample):
    assert sample(np.array([[0, 10], [20, 40]], np.uint8), [[1, 1], [0.5, 1.5]], "--coords", "texture").tolist() == [
        17.5,
        20,
    ]
    assert "add a column" in sample(noise(3, 5, 7), [[1.0, 1.0]], status=1)


def test_nearest_sends_a_tie_upward(sample):
    points = [[x, 0, 0] for x in (-0.5, 0.5, 1.5, 2.5)]
    assert sample(np.array([[[1, 2, 3]]], np.int16), points, "--filter", "nearest").tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize(
    ("stored", "first"),
    [("int32", -600000002), ("uint32", 600000001), ("int64", 2**60 + 1), ("uint64", 2**63 + 1), ("float64", 600000001)],
)
def test_nearest_keeps_every_digit_of_a_label(sample, device, stored, first):
    labels = np.array([[[first, first + 1]]], stored)
    values = sample(labels, [[1, 0, 0], [0.4, 0, 0], [2, 0, 0]], "--filter", "nearest", "--device", device)
    assert values.dtype == stored and values.tolist() == [first + 1, first, 0]


def test_a_fill_that_the_labels_type_lacks_widens_it_or_is_refused(sample):
    points, flags = [[0, 0, 0], [5, 0, 0]], ["--filter", "nearest", "--fill", "-1"]
    assert sample(np.array([[[600000001]]], np.uint32), points, *flags).tolist() == [600000001, -1]
    assert "--fill -1" in sample(np.array([[[2**60 + 1]]], np.uint64), points, *flags, status=1)


def test_points_outside_are_counted(sample):
    points = [[-0.5, 0, 0], [6.4, 4.4, 2.4], [6.5, 0, 0], [0, -0.6, 0], [30, 20, 10]]
    sample(noise(3, 5, 7), points)
    assert "3 of 5 points lie outside" in sample.said and "--coords world" in sample.said
    for quiet in ((points[:2],), (points, "--address", "wrap")):
        sample(noise(3, 5, 7), *quiet)
        assert "outside" not in sample.said


@pytest.mark.parametrize(("output", "status", "cause"), [("nowhere/v.npy", 1, "nowhere"), ("v.txt", 2, ".npy")])
def test_a_bad_output_is_refused_before_the_input_is_opened(texspan, tmp_path, output, status, cause):
    said = texspan("sample", "absent.nii", "--points", "absent.npy", "-o", output, status=status, cwd=tmp_path).stderr
    assert cause in said and "absent" not in said


def test_no_points_give_no_values_and_a_nan_is_refused_by_its_row(sample):
    assert sample(noise(3, 5, 7), np.empty((0, 3))).shape == (0,)
    assert "row 1" in sample(noise(3, 5, 7), [[1, 1, 1], [1, np.nan, 1]], status=1)


def test_a_memory_cap_changes_no_value(sample, device):
    volume, points = noise(71, 89, 131), POINTS * 9
    np.testing.assert_array_equal(
        sample(volume, points, "--memory", "0.5M", "--device", device), sample(volume, points)
    )
