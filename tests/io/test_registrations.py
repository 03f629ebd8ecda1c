"""A registration acts as it does in the program that made it, however that program places the files."""

import numpy as np
import pytest
from scipy import ndimage

mrcfile, nibabel, nrrd, sitk, tifffile = map(
    pytest.importorskip, ["mrcfile", "nibabel", "nrrd", "SimpleITK", "tifffile"]
)
SHAPE = (9, 13, 15)
SPACING = (0.5, 1.25, 2)


@pytest.fixture
def data(noise):
    return noise("float32", SHAPE)


@pytest.fixture
def resampled(texspan):
    def run(file, *flags):
        run.said = texspan("resample", file, "out.npy", *flags).stderr
        return np.load("out.npy")

    return run


def save_nifti(name, data, sform=None, spacing=SPACING, unit="mm"):
    image = nibabel.Nifti1Image(data.T, None)
    image.header.set_zooms(spacing)
    image.header.set_xyzt_units(unit)
    if sform is not None:
        image.header.set_sform(sform, 2)
    nibabel.save(image, name)
    return name


def assert_reads(ours, data, places):
    """`places` are x, y, z in the input's voxels for each voxel of the output. Programs differ about the edge."""
    inside = np.all((places > 0) & (places < np.subtract(data.shape[::-1], 1)), axis=-1)
    assert inside.sum() > 100
    np.testing.assert_allclose(ours[inside], ndimage.map_coordinates(data.T, places[inside].T, order=1), atol=0.02)


def voxels_of(shape):
    return np.indices(shape[::-1]).T


SFORMS = {
    "neurological": {"sform": np.diag([*SPACING, 1])},
    "radiological": {"sform": np.diag([-0.5, 1.25, 2, 1])},
    "sheared": {"sform": [[2, 0.9, 0, 5], [0, 2, 0.7, -3], [0, 0, 2.4, 1], [0, 0, 0, 1]], "spacing": (2, 2, 2)},
    "microns": {"sform": np.diag([*SPACING, 1]), "unit": "micron"},
    "unoriented": {},
}


@pytest.mark.parametrize("reference", SFORMS)
@pytest.mark.parametrize("moving", SFORMS)
def test_flirt_agrees_with_fslpy(data, resampled, moving, reference):
    flirt, image = pytest.importorskip("fsl.transform.flirt"), pytest.importorskip("fsl.data.image")
    matrix = np.array([[0.98, 0.1, 0, 1.2], [-0.1, 1.03, 0.05, 1.4], [0, -0.05, 1, -0.9], [0, 0, 0, 1]])
    np.savetxt("flirt.mat", matrix)
    files = save_nifti("in.nii", data, **SFORMS[moving]), save_nifti("ref.nii", data[1:, :, 2:], **SFORMS[reference])
    # FSL's programs take a file with no orientation as radiological, as nibabel does. fslpy must be told.
    loaded = [nibabel.load(file) for file in files]
    for each in loaded:
        each.header.set_sform(each.affine, 2)
    forward = flirt.fromFlirt(matrix, *map(image.Image, loaded), "voxel", "voxel")
    ours = resampled("in.nii", "--like", "ref.nii", "--flirt", "flirt.mat")
    assert_reads(ours, data, nibabel.affines.apply_affine(np.linalg.inv(forward), voxels_of(ours.shape)))


def save_for_itk(kind, data):
    if kind.endswith(".tif"):
        options = {
            "plain.tif": {},
            "centimeters.tif": {"resolution": (20, 8), "resolutionunit": "centimeter"},
            "imagej.tif": {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", "unit": "um"}},
        }
        tifffile.imwrite(kind, data, **options[kind])
    elif kind == "analyze.hdr":
        image = nibabel.AnalyzeImage(data.T, None)
        image.header.set_zooms(SPACING)
        nibabel.save(image, kind)
    elif kind == "unoriented.nii":
        save_nifti(kind, data)
    elif kind.startswith("two_forms"):
        image = nibabel.Nifti1Image(data.T, None)
        image.header.set_qform(nibabel.affines.from_matvec(np.diag(SPACING), (1, -2, 3)), 1)
        lean = 0.4 if "sheared" in kind else 0
        image.header.set_sform(
            [[0, 1.25, lean, 5], [-0.5, 0, 0, 6], [0, 0, 2, 7], [0, 0, 0, 1]], 2 if "aligned" in kind else 1
        )
        nibabel.save(image, kind)
    elif kind == "microns.nii":
        spacing = np.multiply(SPACING, 1000)
        save_nifti(kind, data, nibabel.affines.from_matvec(np.diag(spacing), (900, -700, 300)), spacing, "micron")
    elif kind == "microns.nrrd":
        header = {"space": "right-anterior-superior", "space units": ["um"] * 3, "space origin": (1, -2, 3)}
        nrrd.write(kind, data.T, header | {"space directions": np.diag(SPACING)})
    else:
        with mrcfile.new(kind, data) as file:
            file.voxel_size, file.header.origin = SPACING, (1, -2, 3)


@pytest.mark.parametrize("flag", ["--transform", "--inverse-transform", "--warp"])
@pytest.mark.parametrize(
    "kind",
    [
        "plain.tif",
        "centimeters.tif",
        "imagej.tif",
        "analyze.hdr",
        "unoriented.nii",
        "two_forms_scanner.nii",
        "two_forms_aligned.nii",
        "two_forms_sheared.nii",
        "microns.nii",
        "microns.nrrd",
        "angstroms.mrc",
    ],
)
def test_an_itk_registration_acts_in_the_space_that_itk_gives_the_file(data, resampled, kind, flag):
    save_for_itk(kind, data)
    image = sitk.ReadImage(kind)
    move = sitk.Euler3DTransform(image.TransformIndexToPhysicalPoint((7, 6, 4)), 0.03, -0.02, 0.1, (1.3, 2.1, 0.4))
    if flag == "--warp":
        grid = image.GetSize(), image.GetOrigin(), image.GetSpacing(), image.GetDirection()
        sitk.WriteImage(sitk.TransformToDisplacementField(move, sitk.sitkVectorFloat64, *grid), file := "warp.nii")
    else:
        sitk.WriteTransform(move if flag == "--transform" else move.GetInverse(), file := "move.txt")
    expected = sitk.GetArrayFromImage(sitk.Resample(image, move))
    assert np.count_nonzero(expected) > 500
    np.testing.assert_allclose(resampled(kind, flag, file), expected, atol=0.02)
    assert ("ITK's space" in resampled.said) == (kind in ("imagej.tif", "two_forms_sheared.nii"))


@pytest.fixture
def warp(data, oblique):
    """A scan, and a field of RAS displacements on its grid."""

    class Warp:
        file = save_nifti("in.nii", data, oblique, (0.5, 1.25, 3))
        start = nibabel.affines.apply_affine(oblique, voxels_of(SHAPE))
        offsets = (np.sin(start[..., ::-1] / 5) + [0.7, -1.1, 0.4]).astype("float32")
        places = nibabel.affines.apply_affine(np.linalg.inv(oblique), start + offsets)

        @staticmethod
        def save(vectors, code, name="", parameter=0):
            image = nibabel.Nifti1Image(vectors.transpose(2, 1, 0, 3)[:, :, :, None].astype("float32"), oblique)
            image.header["intent_code"], image.header["intent_name"], image.header["intent_p1"] = code, name, parameter
            nibabel.save(image, "warp.nii")

    return Warp


@pytest.mark.parametrize(
    "name, parameter, positions", [("Mapping", 0, True), ("NREG_TRANS", 0, True), ("NREG_TRANS", 1, False)]
)
def test_spms_and_niftyregs_fields_are_in_ras(data, warp, resampled, texspan, name, parameter, positions):
    warp.save(warp.offsets + warp.start * positions, 1007, name, parameter)
    assert texspan("convert", "warp.nii", "copy.nii.gz").stderr == ""
    for field in ("warp.nii", "copy.nii.gz"):
        assert_reads(resampled(warp.file, "--warp", field), data, warp.places)
    assert name in texspan("convert", "warp.nii", "copy.nrrd").stderr


def test_niftyregs_control_points_are_refused(warp, texspan):
    warp.save(warp.offsets, 1007, "NREG_TRANS", 2)
    assert "reg_transform" in texspan("resample", warp.file, "out.nii", "--warp", "warp.nii", status=1).stderr


@pytest.mark.parametrize("output", ["copy.nii", "copy.nrrd", "copy.mha"])
@pytest.mark.parametrize("source", ["warp.nii", "ras.nrrd", "turned.nrrd"])
def test_a_converted_field_warps_as_before(data, oblique, warp, resampled, texspan, source, output):
    warp.save(warp.offsets, 1006)
    header = {"space": "right-anterior-superior", "space origin": oblique[:3, 3], "kinds": ["vector", *["domain"] * 3]}
    header["space directions"] = [[np.nan] * 3, *oblique[:3, :3].T]
    for name, frame in (("ras.nrrd", np.eye(3)), ("turned.nrrd", np.roll(np.eye(3), 1, 0))):
        nrrd.write(name, (warp.offsets @ frame.T).T, header | {"measurement frame": frame})
    texspan("convert", source, output)
    for field in (source, output):
        assert_reads(resampled(warp.file, "--warp", field), data, warp.places)
    if source == "warp.nii" or output != "copy.nrrd":
        np.testing.assert_allclose(
            sitk.GetArrayFromImage(sitk.ReadImage(output)), warp.offsets * [-1, -1, 1], atol=1e-6
        )
