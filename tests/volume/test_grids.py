"""The grid flags of `texspan resample`, against nibabel, SimpleITK, SciPy and NumPy on oblique, anisotropic files."""

import itertools
import json

import numpy as np
import pytest
from reference import assert_close, noise, values_at, words
from scipy import ndimage
from scipy.spatial.transform import Rotation

nib = pytest.importorskip("nibabel")
sitk = pytest.importorskip("SimpleITK")
SHAPE = (23, 19, 13)


def oblique(turn=(0.2, -0.1, 0.3), spacing=(-0.9, 1.2, 2.1)):
    return nib.affines.from_matvec(Rotation.from_rotvec(turn).as_matrix() * spacing, (11, -7, 5))


@pytest.fixture
def run(texspan, tmp_path, monkeypatch):
    """Saves scaled 16-bit voxels, and returns the input and the output as nibabel reads them."""
    monkeypatch.chdir(tmp_path)

    def resample(*flags, affine=None, name="in.nii", voxels=None):
        voxels = noise(*SHAPE).astype(np.int16) if voxels is None else voxels
        image = nib.Nifti1Image(voxels, oblique() if affine is None else affine)
        image.header.set_slope_inter(0.5, -3)
        image.to_filename(name)
        resample.said = texspan("resample", name, "out.nii", *flags).stderr
        return nib.load(name), nib.load("out.nii", mmap=False)

    return resample


def assert_moved(ours, theirs):
    assert ours.get_data_dtype() == np.int16
    np.testing.assert_array_equal(ours.get_fdata(), theirs.get_fdata())
    np.testing.assert_allclose(ours.affine, theirs.affine, atol=1e-4)


def places_of(output, image, world=None):
    """For each voxel of the output, its place among the image's voxels."""
    matrix = np.linalg.inv(image.affine) @ (np.eye(4) if world is None else world) @ output.affine
    return nib.affines.apply_affine(matrix, np.moveaxis(np.indices(output.shape), 0, -1))


def assert_in_place(output, image, world=None, fill=0):
    places = places_of(output, image, world)
    clear = np.abs(np.abs(places - (np.array(image.shape) - 1) / 2) - np.array(image.shape) / 2).min(-1) > 1e-3
    assert_close(output.get_fdata()[clear], values_at(image.get_fdata().T, places, fill=fill)[clear])


def assert_holds_tightly(output, image, world=None):
    places = places_of(image, output, None if world is None else np.linalg.inv(world)).reshape(-1, 3)
    below, above = places.min(0), np.array(output.shape) - 1 - places.max(0)
    assert np.all(np.minimum(below, above) > -0.501) and np.all(np.maximum(below, above) < 2)


@pytest.mark.parametrize("turn", [(0.2, -0.1, 0.3), (1.4, 0.2, -0.1), (-1.1, 1.3, -1.2)])
@pytest.mark.parametrize("letters", ["RAS", "lps", "PIR", "SLA"])
def test_orient_agrees_with_nibabel(run, turn, letters):
    image, ours = run("--orient", letters, affine=oblique(turn))
    wanted = nib.orientations.axcodes2ornt(letters.upper())
    assert_moved(ours, image.as_reoriented(nib.orientations.ornt_transform(nib.io_orientation(image.affine), wanted)))


@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
def test_crop_agrees_with_nibabel(run, name):
    image, ours = run("--crop", "3:20, :7,2:", name=name)
    assert_moved(ours, image.slicer[3:20, :7, 2:])


def test_pad_agrees_with_simpleitk_and_does_not_undo_a_crop(run):
    run("--crop", "3:20,1:7,2:9", "--pad", 2, "--fill", 7)
    theirs = sitk.ConstantPad(sitk.ReadImage("in.nii")[3:20, 1:7, 2:9], (2, 2, 2), (2, 2, 2), 7)
    sitk.WriteImage(theirs, "theirs.nii")
    assert_moved(nib.load("out.nii"), nib.load("theirs.nii"))


@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
@pytest.mark.parametrize("factors", ["3", "2,1,4"])
def test_bin_agrees_with_simpleitk(run, name, factors):
    _, ours = run("--bin", factors, "--crop", "1:,:,:", name=name)
    sides = [int(side) for side in factors.split(",")] * 3
    sitk.WriteImage(sitk.BinShrink(sitk.ReadImage(name, sitk.sitkFloat64)[1:], sides[:3]), "theirs.nii")
    assert_close(ours.get_fdata(), nib.load("theirs.nii").get_fdata(), 1e-6)
    np.testing.assert_allclose(ours.affine, nib.load("theirs.nii").affine, atol=1e-4)


def test_bin_keeps_channels_and_frames_apart_in_bricks(texspan, tmp_path):
    voxels = noise(90, 70, 50, 2, 3)
    image = nib.Nifti1Image(voxels, np.eye(4))
    image.header.set_intent("vector")
    image.to_filename(tmp_path / "in.nii")
    texspan("resample", "in.nii", "out.nii", "--bin", "2,1,1", "--memory", "2M", cwd=tmp_path)
    assert_close(nib.load(tmp_path / "out.nii").get_fdata(), voxels.reshape(45, 2, 70, 50, 2, 3).mean(1), 1e-6)


def test_an_image_stays_one(resample):
    image = noise(6, 9)
    assert_close(resample(image, "--bin", 3, "--pad", 1), np.pad(image.reshape(2, 3, 3, 3).mean((1, 3)), 1), 1e-6)
    np.testing.assert_array_equal(resample(image, "--crop", "2:5,1:"), image[1:, 2:5])


def test_the_images_of_a_tilt_series_are_binned_apart(texspan, tmp_path):
    mrcfile = pytest.importorskip("mrcfile")
    with mrcfile.new(tmp_path / "tilts.mrc", noise(5, 8, 6)) as file:
        file.set_image_stack()
        file.voxel_size = 1.5
    texspan("resample", "tilts.mrc", "out.mrc", "--bin", 2, cwd=tmp_path)
    with mrcfile.open(tmp_path / "out.mrc") as file:
        assert file.is_image_stack() and file.voxel_size.x == pytest.approx(3)
        assert_close(file.data, noise(5, 8, 6).reshape(5, 4, 2, 3, 2).mean((2, 4)), 1e-6)


@pytest.mark.parametrize("lean", [0.6, -0.45])
def test_square_keeps_each_slice_in_its_plane_and_cuts_nothing(run, device, lean):
    tilted = oblique() @ [[1, 0, 0.1, 0], [0, 1, lean, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    image, ours = run("--square", "--fill", -1000, "--device", device, affine=tilted)
    np.testing.assert_allclose(ours.affine[:3, :3], oblique()[:3, :3], atol=1e-5)
    np.testing.assert_allclose(places_of(ours, image)[0, 0, :, 2], range(SHAPE[2]), atol=1e-4)
    assert_holds_tightly(ours, image)
    assert_in_place(ours, image, fill=-1000)


def test_square_leaves_a_square_grid_and_is_hinted_at_where_spacing_keeps_a_shear(run):
    image, ours = run("--square")
    assert_close(ours.get_fdata(), image.get_fdata())
    run("--spacing", 1)
    assert "--square" not in run.said
    tilted = np.array([[1, 0, 0, 0], [0, 1, np.tan(np.radians(20)), 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    run("--spacing", 1, affine=tilted)
    assert "lean by 20 degrees" in run.said and "--square" in run.said
    run("--spacing", 1, "--square", affine=tilted)
    assert "--square" not in run.said


def test_square_removes_a_real_gantry_tilt(texspan, volumes, tmp_path):
    texspan("convert", volumes / "dicom/ct_phantom_tilt", tmp_path / "tilted.nii")
    texspan("resample", volumes / "dicom/ct_phantom_tilt", tmp_path / "square.nii", "--square")
    assert_in_place(nib.load(tmp_path / "square.nii"), nib.load(tmp_path / "tilted.nii"))
    assert sitk.ReadImage(tmp_path / "square.nii").GetDepth() == 6  # ITK refuses a shear


@pytest.mark.parametrize(("degrees", "axis"), [(31.8, 0), (-31.8, 0), (45, 1)])
def test_a_bead_in_a_light_sheet_stack_comes_out_round_at_its_true_place(texspan, tmp_path, degrees, axis):
    tifffile = pytest.importorskip("tifffile")
    pixel, step, sigma = 0.1, 0.25, 0.4
    travel = np.array([0, 0, abs(np.sin(np.radians(degrees)))])
    travel[axis] = np.sign(degrees) * np.cos(np.radians(degrees))
    bead = np.array([3.4, 3.1, 0]) + 17.3 * step * travel
    z, y, x = np.indices((37, 67, 71))
    seen = np.stack([x * pixel, y * pixel, 0 * z], -1) + z[..., None] * step * travel
    stack = np.exp(-((seen - bead) ** 2).sum(-1) / (2 * sigma**2)).astype(np.float32)
    tifffile.imwrite(tmp_path / "stack.tif", stack, photometric="minisblack")
    flags = ["--deskew", degrees, "--deskew-along", "xy"[axis], "--filter", "cubic"]
    assert "--input-spacing" in texspan("resample", "stack.tif", "out.nii", *flags, cwd=tmp_path, status=2).stderr

    for more in [], ["--crop", "2:,3:,1:"], ["--spacing", "0.1um"]:
        texspan("resample", "stack.tif", "out.nii", "--input-spacing", "0.1,0.1,0.25um", *flags, *more, cwd=tmp_path)
        ours = nib.load(tmp_path / "out.nii", mmap=False)
        microns = {"micron": 1, "mm": 1000}[ours.header.get_xyzt_units()[0]]
        places = microns * nib.affines.apply_affine(ours.affine, np.indices(ours.shape).reshape(3, -1).T)
        weights = ours.get_fdata().ravel().clip(0)
        np.testing.assert_allclose(np.average(places, 0, weights), bead, atol=0.002)
        np.testing.assert_allclose(np.cov(places.T, aweights=weights, bias=True), sigma**2 * np.eye(3), atol=0.002)


def test_fit_holds_all_of_the_input_under_a_matrix(resample):
    volume = noise(5, 7, 9)
    turned = resample(volume, "--matrix", "0 1 0 40  -1 0 0 -3  0 0 1 100", "--fit")
    np.testing.assert_array_equal(turned, np.rot90(volume, -1, (1, 2)))
    doubled = resample(volume, "--matrix", words(np.column_stack([np.eye(3) / 2, [0.25] * 3])), "--fit")
    assert_close(doubled, ndimage.zoom(volume, 2, order=1, mode="nearest", grid_mode=True))


@pytest.mark.parametrize("more", [[], ["--like", "ref.nii"], ["--rotate", "0"]])
def test_fit_holds_all_of_the_input_under_a_transform(run, more):
    nib.Nifti1Image(noise(3, 4, 5), oblique((0.5, 0.1, 0), (1.1, 1.3, 1.4))).to_filename("ref.nii")
    matrix = nib.affines.from_matvec(np.array([[1.1, 0.3, 0], [-0.2, 0.9, 0.1], [0.05, 0, 1]]), (40, -25, 9))
    sitk.WriteTransform(sitk.AffineTransform(matrix[:3, :3].ravel(), matrix[:3, 3]), "affine.txt")
    image, ours = run("--transform", "affine.txt", "--fit", *more)
    lps = np.diag([-1, -1, 1, 1])
    lattice = nib.load("ref.nii") if "--like" in more else image
    np.testing.assert_allclose(ours.affine[:3, :3], lattice.affine[:3, :3], atol=1e-5)
    assert_holds_tightly(ours, image, lps @ matrix @ lps)
    assert_in_place(ours, image, lps @ matrix @ lps)


def test_like_with_spacing_has_the_references_directions_and_center(run):
    reference = nib.Nifti1Image(noise(20, 15, 10), oblique((0.1, 0, 0.2), (-1, 1, 2)))
    reference.to_filename("ref.nii")
    image, ours = run("--like", "ref.nii", "--spacing", 2.5)
    assert ours.shape == (8, 6, 8)
    np.testing.assert_allclose(places_of(ours, reference).mean((0, 1, 2)), (9.5, 7, 4.5), atol=1e-4)
    np.testing.assert_allclose(ours.affine[:3, :3], reference.affine[:3, :3] * (2.5, 2.5, 1.25), atol=1e-5)
    assert_in_place(ours, image)


def test_the_flags_combine_and_spacing_counts_the_outputs_axes(run):
    image, ours = run("--crop", "2:21,1:,:12", "--orient", "SRA", "--spacing", "1.5,1,2", "--pad", 1)
    assert nib.aff2axcodes(ours.affine) == ("S", "R", "A")
    np.testing.assert_allclose(ours.header.get_zooms(), (1.5, 1, 2), rtol=1e-6)
    assert_in_place(ours, image.slicer[2:21, 1:, :12])


def series(frames):
    image = nib.Nifti1Image(noise(7, 5, 3, frames).astype(np.int16), oblique())
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4] = 1.5
    return image


@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
def test_frames_agrees_with_nibabel_and_keeps_the_timing(texspan, tmp_path, name):
    image = series(9)
    image.header.set_dim_info(slice=2)
    image.header.set_slice_duration(0.5)
    image.to_filename(tmp_path / name)
    assert "warning" not in texspan("resample", name, "out.nii", "--frames", "2:7", cwd=tmp_path).stderr
    ours = nib.load(tmp_path / "out.nii")
    assert_moved(ours, image.slicer[..., 2:7])
    assert ours.header.get_zooms()[3] == 1.5 and ours.header.get_slice_duration() == 0.5


def test_frames_does_not_keep_a_gradient_for_each_of_the_old_frames(texspan, tmp_path):
    nrrd = pytest.importorskip("nrrd")
    header = {"kinds": ["domain"] * 3 + ["list"], "modality": "DWMRI"}
    header |= {f"DWMRI_gradient_000{i}": f"{i} 0 1" for i in range(6)}
    nrrd.write(str(tmp_path / "in.nrrd"), noise(7, 5, 3, 6), header)
    assert "diffusion gradients" in texspan("resample", "in.nrrd", "out.nrrd", "--frames", "1:", cwd=tmp_path).stderr
    assert "DWMRI_gradient_0000" not in nrrd.read_header(str(tmp_path / "out.nrrd"))


@pytest.mark.parametrize("extensions", [["nii"], ["nii.gz", "nii"]])
def test_more_inputs_than_can_be_open_are_joined_as_nibabel_joins_them(texspan, tmp_path, extensions):
    resource = pytest.importorskip("resource")
    whole = series(60)
    names = [f"vol{i:02}.{extension}" for i, extension in zip(range(60), itertools.cycle(extensions))]
    for name, image in zip(names, nib.four_to_three(whole), strict=True):
        image.to_filename(tmp_path / name)
    for _ in range(2):
        few_files = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))  # noqa: E731
        texspan("resample", *names, "out.nii", "--device", "cpu", cwd=tmp_path, preexec_fn=few_files)
        assert_moved(nib.load(tmp_path / "out.nii"), whole)


def test_joined_files_may_differ_in_type_scaling_and_frames(texspan, tmp_path):
    scaled = series(3)
    scaled.header.set_slope_inter(0.25, 10)
    scaled.to_filename(tmp_path / "a.nii")
    nib.Nifti1Image(noise(7, 5, 3), oblique()).to_filename(tmp_path / "b.nii.gz")
    texspan("resample", "a.nii", "b.nii.gz", "a.nii", "out.nii", "--frames", "1:6", cwd=tmp_path)
    a, b, ours = (nib.load(tmp_path / name).get_fdata() for name in ("a.nii", "b.nii.gz", "out.nii"))
    np.testing.assert_array_equal(ours, np.concatenate([a, b[..., None], a], 3)[..., 1:6])
    assert json.loads(texspan("info", "out.nii", "--json", cwd=tmp_path).stdout)["type"] == "float32"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("a.nii out.nii --orient RAR", 2, "three letters"),
        ("a.nii out.nii --orient RASS", 2, "three letters"),
        ("bare.npy out.nii --orient RAS", 1, "does not state"),
        ("a.nii out.nii --crop 0:8,:,:", 2, "0:8 is too long: the input's x are 0:7"),
        ("a.nii out.nii --crop :,3:3,:", 2, "3:3 is empty"),
        ("a.nii out.nii --crop :,:", 2, "z is missing"),
        ("a.nii out.nii --crop 1,2,3", 2, "X0:X1"),
        ("a.nii out.nii --crop 0:-1,:,:", 2, "from 0"),
        ("a.nii out.nii --crop 0:4:2,:,:", 2, "X0:X1"),
        ("a.nii out.nii --frames 1:", 2, "frames are 0:1"),
        ("a.nii out.nii --bin 4", 1, "do not fit"),
        ("a.nii out.nii --bin 1.5", 2, "whole number"),
        ("labels.nii out.nii --bin 2", 1, "labels"),
        ("a.nii out.nii --pad -1", 2, "--pad"),
        ("a.nii out.nii --pad 2000000", 1, "2097152"),
        ("a.nii out.nii --deskew 0", 1, "angle"),
        ("a.nii out.nii --deskew nan", 1, "angle"),
        ("a.nii out.nii --spacing 1 1 1", 2, "commas"),
        ("a.nii elsewhere.nii out.nii", 1, "elsewhere.nii: its voxels lie elsewhere"),
        ("a.nii bare.npy out.nii", 1, "not frames of one volume"),
        ("a.nii a.nii labels.nii", 2, "looks like one more input"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(texspan, tmp_path, arguments, status, cause):
    image = series(1).slicer[..., 0]
    image.to_filename(tmp_path / "a.nii")
    nib.Nifti1Image(image.dataobj, np.eye(4)).to_filename(tmp_path / "elsewhere.nii")
    image.header.set_intent("label")
    image.to_filename(tmp_path / "labels.nii")
    np.save(tmp_path / "bare.npy", noise(3, 5, 8))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert cause in texspan("resample", *arguments.split(), cwd=tmp_path, status=status).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
