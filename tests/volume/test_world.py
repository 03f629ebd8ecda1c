"""Grids, transforms and warps of `texspan resample`, against SimpleITK on oblique, anisotropic files."""

import numpy as np
import pytest
from reference import assert_close, noise
from scipy.spatial.transform import Rotation

sitk = pytest.importorskip("SimpleITK")
FILTERS = {"linear": sitk.sitkLinear, "cubic": sitk.sitkBSpline}


def placed(path, array, spacing, turn, flip=1):
    """Writes an image that is centered near the origin, and returns it as the file rounded it."""
    image = sitk.GetImageFromArray(array)
    direction = Rotation.from_rotvec(turn).as_matrix() * (flip, 1, 1)
    image.SetSpacing(spacing)
    image.SetDirection(direction.ravel())
    image.SetOrigin((1.3, -0.7, 2.1) - direction @ (np.multiply(image.GetSize(), spacing) / 2))
    sitk.WriteImage(image, path)
    return sitk.ReadImage(path)


@pytest.fixture
def scene(tmp_path, texspan):
    class Scene:
        moving = placed(tmp_path / "in.nii.gz", noise(13, 19, 23), (0.9, 1.2, 2.1), (0.2, -0.1, 0.3), flip=-1)
        fixed = placed(tmp_path / "ref.nii.gz", noise(17, 21, 25), (1.1, 1.3, 1.7), (-0.3, 0.2, 0.1))
        field = placed(tmp_path / "warp.nii.gz", noise(5, 6, 7, 3) / 100, (3.1, 3.7, 4.3), (0.1, 0.1, -0.4))
        warp = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
        affine = sitk.AffineTransform((1.1, 0.1, 0, -0.2, 0.9, 0.1, 0.05, 0, 1), (1, -2, 0.5), (3, 1, -2))
        euler = sitk.Euler3DTransform((2, -1, 3), 0.1, -0.2, 0.3, (0.5, 1.5, -1))
        sitk.WriteTransform(affine, tmp_path / "affine.mat")
        sitk.WriteTransform(euler, tmp_path / "euler.txt")

        @staticmethod
        def run(*flags):
            texspan("resample", "in.nii.gz", "out.nii.gz", *flags, cwd=tmp_path)
            return sitk.ReadImage(tmp_path / "out.nii.gz")

    return Scene


def assert_same_image(ours, theirs):
    assert_close(sitk.GetArrayFromImage(ours), sitk.GetArrayFromImage(theirs))
    for part in ("GetOrigin", "GetSpacing", "GetDirection"):
        np.testing.assert_allclose(getattr(ours, part)(), getattr(theirs, part)(), atol=1e-5)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize(
    "steps",
    ["", "affine", "inverse", "warp", "warp affine", "euler warp inverse affine warp"],
)
def test_a_chain_onto_another_grid_agrees_with_simpleitk(scene, device, filter, steps):
    known = {
        "affine": (scene.affine, "--transform", "affine.mat"),
        "euler": (scene.euler, "--transform", "euler.txt"),
        "inverse": (scene.euler.GetInverse(), "--inverse-transform", "euler.txt"),
        "warp": (scene.warp, "--warp", "warp.nii.gz"),
    }
    chain, flags = sitk.CompositeTransform(3), []
    for step in reversed(steps.split()):  # ITK applies the last one added first
        chain.AddTransform(known[step][0])
        flags[:0] = known[step][1:]
    ours = scene.run("--like", "ref.nii.gz", "--filter", filter, "--fill", "-7", "--device", device, *flags)
    assert_same_image(ours, sitk.Resample(scene.moving, scene.fixed, chain, FILTERS[filter], -7))


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize(("text", "size"), [("0.7", (30, 33, 39)), ("0.45,1.2,1.3", (46, 19, 21))])
def test_spacing_keeps_the_center_and_agrees_with_simpleitk(scene, filter, text, size):
    spacing = np.resize([float(word) for word in text.split(",")], 3)
    center = scene.moving.TransformContinuousIndexToPhysicalPoint((11, 9, 6))
    direction = scene.moving.GetDirection()
    origin = center - np.reshape(direction, (3, 3)) @ (spacing * (np.array(size) - 1) / 2)
    expected = sitk.Resample(scene.moving, size, scene.euler, FILTERS[filter], origin, spacing, direction)
    assert_same_image(scene.run("--spacing", text, "--filter", filter, "--transform", "euler.txt"), expected)


def test_rotate_works_in_millimeters_about_an_ras_axis(scene):
    center = scene.moving.TransformContinuousIndexToPhysicalPoint((11, 9, 6))
    reading = sitk.VersorTransform((-1, -2, 3), np.radians(-25), center)
    assert_same_image(scene.run("--rotate", "25", "--axis", "1,2,3"), sitk.Resample(scene.moving, reading))


def test_a_matrix_with_like_takes_the_references_header(scene):
    ours = scene.run("--like", "ref.nii.gz", "--matrix", "1 0 0 0 0 1 0 0 0 0 1 0")
    assert (ours.GetSize(), ours.GetOrigin()) == (scene.fixed.GetSize(), pytest.approx(scene.fixed.GetOrigin()))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours)[:13, :19, :23], sitk.GetArrayFromImage(scene.moving))


def test_a_warp_with_a_nan_is_refused(scene, texspan, tmp_path):
    offsets = noise(5, 6, 7, 3)
    offsets[1, 2, 3, 1] = np.nan
    placed(tmp_path / "bad.nii", offsets, (1, 1, 1), (0, 0, 0))
    said = texspan("resample", "in.nii.gz", "out.nii", "--warp", "bad.nii", status=1, cwd=tmp_path).stderr
    assert "bad.nii" in said and "NaN" in said
