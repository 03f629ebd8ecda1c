"""`texspan resample` against SciPy."""

import nibabel as nib
import numpy as np
import pytest
from reference import ADDRESSES, OBLIQUE, ORDERS, assert_close, noise, resampled, words
from scipy import ndimage
from scipy.spatial.transform import Rotation

IDENTITY = words(np.eye(4)[:3])


def nifti(path, array, affine=None, scaling=None, intent=None):
    image = nib.Nifti1Image(array, np.eye(4) if affine is None else affine)
    if scaling:
        image.header.set_slope_inter(*scaling)
    if intent:
        image.header.set_intent(intent)
    image.to_filename(path)
    return path


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize("filter", ORDERS)
def test_every_filter_and_address_mode_agrees_with_scipy(resample, device, filter, address):
    volume = noise(11, 17, 23)
    flags = ["--filter", filter, "--address", address, "--fill", "-12.5", "--device", device]
    result = resample(volume, "--matrix", words(OBLIQUE), "--size", "71,29,19", *flags)
    assert_close(result, resampled(volume, OBLIQUE, (19, 29, 71), filter=filter, address=address, fill=-12.5), 1e-5)
    assert f"ran on {device}" in resample.said


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize("shape", [(1, 2, 3), (4, 5, 1)])
def test_cubic_is_right_on_axes_shorter_than_its_taps(resample, shape, address):
    volume, matrix = noise(*shape), np.column_stack([np.eye(3) * 0.37, [-2.2] * 3])
    flags = ["--filter", "cubic", "--address", address, "--fill", "50"]
    result = resample(volume, "--matrix", words(matrix), "--size", "21,23,19", *flags)
    assert_close(result, resampled(volume, matrix, (19, 23, 21), filter="cubic", address=address, fill=50), 1e-5)


@pytest.mark.parametrize(("precision", "tolerance"), [("exact", 1e-4), ("hardware", 1e-2)])
def test_a_turned_head_agrees_with_scipy_and_stays_in_place(texspan, head, tmp_path, device, precision, tolerance):
    image = nib.load(head)
    size = np.array([61, 73, 59])
    matrix = np.eye(4)
    matrix[:3, :3] = 3 * Rotation.from_rotvec([0.2, 0.3, 0.4]).as_matrix()
    matrix[:3, 3] = (np.array(image.shape) - 1) / 2 - matrix[:3, :3] @ (size - 1) / 2
    flags = ["--address", "border", "--precision", precision, "--device", device, "--size", words(size)]
    texspan("resample", head, tmp_path / "out.nii.gz", "--matrix", words(matrix[:3]), *flags)
    result = nib.load(tmp_path / "out.nii.gz")
    expected = ndimage.affine_transform(image.get_fdata(), matrix, output_shape=size, order=1, mode="grid-constant")
    assert_close(result.get_fdata(), expected, tolerance)
    np.testing.assert_allclose(result.affine, image.affine @ matrix, atol=1e-4)


@pytest.mark.parametrize("filter", ORDERS)
def test_an_axis_of_20000_is_as_exact_as_a_short_one(resample, device, filter):
    volume, matrix = noise(3, 5, 20000), np.array([[0.99991, 0.3, 0, 0.2], [1e-4, 1, 0, -0.4], [0, 0.01, 1, 0.1]])
    result = resample(volume, "--matrix", words(matrix), "--filter", filter, "--address", "wrap", "--device", device)
    assert_close(result, resampled(volume, matrix, filter=filter, address="wrap"), 1e-5)


def test_hardware_precision_goes_past_the_longest_texture(resample, device):
    volume, matrix = noise(3, 5, 20000), np.array([[0.99991, 0.3, 0, 0.2], [1e-4, 1, 0, -0.4], [0, 0.01, 1, 0.1]])
    flags = ["--precision", "hardware", "--address", "clamp", "--device", device]
    assert_close(resample(volume, "--matrix", words(matrix), *flags), resampled(volume, matrix, address="clamp"), 1e-2)


def test_rotate_turns_x_toward_y_and_fit_cuts_nothing(resample):
    volume = noise(3, 5, 9)
    np.testing.assert_array_equal(resample(volume, "--rotate", "90", "--fit")[:, :, 2:7], np.rot90(volume, -1, (1, 2)))
    block = np.ones((15, 21, 33), np.float32)
    turned = resample(block, "--rotate", "-40", "--axis", "-1,2,3", "--fit")
    assert turned.sum() == pytest.approx(block.sum(), rel=0.01)


@pytest.mark.parametrize("filter", ORDERS)
@pytest.mark.parametrize(("degrees", "shape"), [(90, (8, 8, 5)), (180, (8, 7, 5))])
def test_a_constant_volume_turned_by_right_angles_stays_constant(texspan, tmp_path, filter, degrees, shape):
    affine = np.diag([-0.7, 0.7, 2.3, 1]) + np.outer([91.3, -126.1, -72.7, 0], [0, 0, 0, 1])
    source = nifti(tmp_path / "in.nii", np.full(shape, 7.3, np.float32), affine)
    texspan("resample", source, tmp_path / "out.nii", "--rotate", degrees, "--filter", filter)
    np.testing.assert_allclose(nib.load(tmp_path / "out.nii").get_fdata(), 7.3, rtol=2e-6)


def test_antialias_is_scipys_gaussian_and_its_absence_gets_a_hint(resample, device):
    volume, matrix = noise(21, 47, 61), np.array([[4, 0, 0, 0.5], [0, 7, 0, 1], [0, 0, 0.5, 0]])
    flags = ["--matrix", words(matrix), "--size", "15,7,41", "--device", device]
    smooth = ndimage.gaussian_filter(volume.astype(float), (0, 3, 1.5), mode="nearest")
    assert_close(resample(volume, *flags, "--antialias"), resampled(smooth, matrix, (41, 7, 15)))
    assert "hint" not in resample.said
    resample(volume, *flags)
    assert "shrinks the input by 7" in resample.said


def test_integers_round_half_away_from_zero_and_clipping_is_counted(resample, device):
    values = np.array([[[-300, -128.5, -128.4, -2.5, -0.5, 0.5, 2.5, 127.4, 127.5, np.nan]]], np.float32)
    result = resample(values, "--type", "int8", "--device", device)
    assert result.dtype == np.int8
    assert result.ravel().tolist() == [-128, -128, -128, -3, -1, 1, 3, 127, 127, 0]
    assert "4 values were clipped" in resample.said


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "uint64", "float16", "float64"])
def test_nearest_keeps_the_type_and_every_bit(resample, device, dtype):
    volume = np.random.default_rng(1).integers(0, 256, (3, 5, 7 * np.dtype(dtype).itemsize), np.uint8).view(dtype)
    result = resample(volume, "--matrix", "-1 0 0 6 0 1 0 0.49 0 0 1 -0.5", "--filter", "nearest", "--device", device)
    assert result.dtype == dtype
    assert result.tobytes() == volume[:, :, ::-1].tobytes()


@pytest.mark.parametrize("address", ADDRESSES)
def test_label_is_the_argmax_of_one_linear_mask_a_label(resample, device, address):
    names = np.array([-(2**62), 0, 2**62, 2**62 + 1])
    classes = np.random.default_rng(1).integers(0, 4, (41, 43, 47))
    matrix = np.round(OBLIQUE * 16) / 16
    weights = [resampled(classes == k, matrix, address=address, fill=float(k == 1)) for k in range(4)]
    flags = "--matrix", words(matrix), "--filter", "label", "--address", address, "--device", device
    for cap in ((), ("--memory", "700K")):
        result = resample(names[classes], *flags, *cap)
        np.testing.assert_array_equal(result, names[np.argmax(np.round(np.multiply(weights, 4096)), 0)], strict=True)


def test_nearest_with_a_fill_that_the_input_cannot_hold(resample):
    flags = ["--matrix", "1 0 0 1 0 1 0 0 0 0 1 0", "--filter", "nearest", "--fill", "-1"]
    volume = np.array([[[5, 200]]], np.uint8)
    assert resample(volume, *flags, "--type", "int16").ravel().tolist() == [200, -1]
    assert resample(volume, *flags).ravel().tolist() == [200, 0]
    assert "1 value was clipped" in resample.said


@pytest.mark.parametrize("flags", [[], ["--type", "same"], ["--filter", "nearest"]])
def test_frames_keep_their_timing_and_same_keeps_the_scaling(texspan, tmp_path, device, flags):
    image = nib.Nifti1Image(noise(9, 7, 5, 3).astype(np.int16), np.eye(4))
    image.header.set_slope_inter(0.25, -10)
    image.header.set_zooms((1, 1, 1, 2.5))
    image.header.set_xyzt_units("mm", "sec")
    image.to_filename(tmp_path / "in.nii.gz")
    matrix = np.column_stack([np.eye(3), [0.3, -1.2, 0.1]])
    texspan(
        "resample",
        tmp_path / "in.nii.gz",
        tmp_path / "out.nii.gz",
        "--matrix",
        words(matrix),
        "--fill",
        "3",
        "--device",
        device,
        *flags,
    )
    result, frames = nib.load(tmp_path / "out.nii.gz"), nib.load(tmp_path / "in.nii.gz").get_fdata().T
    filter = "nearest" if "nearest" in flags else "linear"
    expected = np.stack([resampled(frame, matrix, filter=filter, fill=3) for frame in frames]).T
    np.testing.assert_allclose(result.get_fdata(), expected, atol=0.1251 if "same" in flags else 1e-4)
    stored = (result.get_data_dtype(), result.dataobj.slope, result.dataobj.inter)
    assert stored == ((np.int16, 0.25, -10) if flags else (np.float32, 1, 0))
    assert result.header.get_zooms()[3] == 2.5


def test_channels_are_resampled_apart(texspan, tmp_path, device):
    colors = np.random.default_rng(2).integers(0, 256, (9, 7, 5, 3), np.uint8)
    source = nifti(tmp_path / "in.nii", colors.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0])
    matrix = np.column_stack([np.eye(3), [0.3, -1.2, 0.1]])
    texspan("resample", source, tmp_path / "out.nii", "--matrix", words(matrix), "--type", "same", "--device", device)
    result = np.asanyarray(nib.load(tmp_path / "out.nii").dataobj)
    for channel, name in enumerate("RGB"):
        np.testing.assert_allclose(result[name].T, resampled(colors[..., channel].T, matrix), atol=0.501)


def test_labels_are_not_blended_unless_asked(texspan, tmp_path):
    source = nifti(tmp_path / "in.nii", (noise(9, 7, 5) > 100).astype(np.int16) * 1001, intent="label")
    assert "nearest" in texspan("resample", source, tmp_path / "out.nii", "--rotate", "20").stderr
    result = nib.load(tmp_path / "out.nii")
    assert (set(np.unique(result.dataobj)), result.header.get_intent()[0]) == ({0, 1001}, "label")
    texspan("resample", source, tmp_path / "out.nii", "--rotate", "20", "--filter", "linear")
    assert nib.load(tmp_path / "out.nii").header.get_intent()[0] == "none"


def test_an_image_stays_an_image(resample):
    result = resample(noise(7, 9), "--spacing", "0.5")
    assert result.shape == (14, 18)


def test_a_small_job_stays_on_the_cpu_and_says_so(resample):
    resample(noise(3, 5, 7))
    assert "ran on cpu" in resample.said and "too small" in resample.said


def test_dry_run_describes_the_output_and_writes_nothing(texspan, tmp_path):
    source = nifti(tmp_path / "in.nii", noise(9, 7, 5), np.diag([0.3, 0.3, 0.6, 1]))
    said = texspan("resample", source, tmp_path / "out.nii", "--spacing", "0.1", "--type", "int16", "--dry-run").stdout
    assert "27 x 21 x 30" in said and "int16" in said and str(27 * 21 * 30 * 2) in said
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("text", ["1,0,0,1, 0,1,0,0, 0,0,1,0", "[[1. 0 0 +1e0]\n [0 1 0 0]\r\n [0 0 1 0]; 0\t0 0 1]"])
def test_a_matrix_is_read_as_numpy_or_matlab_prints_it(resample, text):
    volume = noise(3, 5, 7)
    np.testing.assert_array_equal(resample(volume, "--matrix", text, "--filter", "Linear")[..., :-1], volume[..., 1:])


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--matrix", "1 0 0"], 2, "12 numbers"),
        (["--matrix", IDENTITY.replace("1.0", "one", 1)], 2, "'one' is not a number"),
        (["--matrix", "1 2 3 0 2 4 6 0 0 0 1 0"], 1, "singular"),
        (["--matrix", IDENTITY.replace("0.0", "nan", 1)], 1, "not a finite number"),
        (["--matrix", IDENTITY, "--rotate", "3"], 2, "excludes"),
        (["--matrix", IDENTITY, "--size", "3,0,3"], 2, "above 0"),
        (["--matrix", IDENTITY, "--size", "3000000,1,1"], 1, "2097152"),
        (["--matrix", IDENTITY, "--size", "2000000,2000000,2000000"], 1, "2000000"),
        (["--matrix", IDENTITY, "--size", "200000,200000,200000"], 1, "free"),
        (["--rotate", "inf"], 1, "finite"),
        (["--rotate", "3", "--axis", "0,0,0"], 1, "not zero"),
        (["--fit"], 2, "--rotate"),
        (["--spacing", "-1"], 2, "above 0"),
        (["--spacing", "1,1"], 2, "one number or three"),
        (["--spacing", "1e-9"], 1, "2097152"),
        (["--like", "absent.nii"], 1, "absent.nii"),
        (["--filter", "sinc"], 2, "sinc"),
        (["--filter", "nearest", "--antialias"], 2, "blends"),
        (["--filter", "cubic"], 1, "2 voxels are NaN or infinite"),
        (["--filter", "cubic", "--address", "border", "--fill", "nan"], 1, "border"),
        (["--device", "gpu"], 2, "cuda:N"),
        (["--device", "cuda:99"], 1, "GPU|CUDA"),
        (["--memory", "lots"], 2, "--memory"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_old_output(texspan, tmp_path, flags, status, cause):
    volume = noise(3, 5, 7)
    volume[1, 2, 3:5] = np.nan, np.inf
    np.save(tmp_path / "in.npy", volume)
    (tmp_path / "out.npy").write_text("old")
    said = texspan("resample", "in.npy", "out.npy", *flags, status=status, cwd=tmp_path).stderr
    assert any(word in said.splitlines()[-1] for word in cause.split("|"))
    assert (tmp_path / "out.npy").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:-40], lambda data: data[:-8] + bytes(4) + data[-4:]])
def test_a_damaged_input_fails_even_where_the_output_needs_little_of_it(texspan, tmp_path, damage):
    source = nifti(tmp_path / "in.nii.gz", noise(31, 29, 27))
    source.write_bytes(damage(source.read_bytes()))
    said = texspan("resample", source, tmp_path / "out.nii", "--matrix", IDENTITY, "--size", "1,1,1", status=1).stderr
    assert "in.nii.gz" in said and len(said.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [source]


def test_a_file_can_replace_itself(texspan, tmp_path):
    volume = noise(41, 43, 45)
    np.save(tmp_path / "v.npy", volume)
    texspan(
        "resample", tmp_path / "v.npy", tmp_path / "v.npy", "--rotate", "180", "--axis", "1,0,0", "--memory", "500K"
    )
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), volume[::-1, ::-1])
