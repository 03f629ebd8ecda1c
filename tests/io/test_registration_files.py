"""Each program's files of registrations give what its own Python package gives, alone and for each frame."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

h5py, nibabel, sitk, nitransforms = map(pytest.importorskip, ["h5py", "nibabel", "SimpleITK", "nitransforms"])
flirt, fnirt, nonlinear, fsl_image = map(
    pytest.importorskip, ["fsl.transform.flirt", "fsl.transform.fnirt", "fsl.transform.nonlinear", "fsl.data.image"]
)
FRAMES = 12
both_hands = pytest.mark.parametrize("pair", [(1, 1), (1, -1), (-1, 1), (-1, -1)], indirect=True, ids=str)


def save_scan(name, data, spacing, turn):
    """`data` is indexed x, y, z. Its middle lies near the origin."""
    axes = Rotation.from_rotvec(turn).as_matrix() * spacing
    affine = nibabel.affines.from_matvec(axes, [0.7, -0.4, 1.1] - axes @ np.subtract(data.shape[:3], 1) / 2)
    image = nibabel.Nifti1Image(data, affine)
    image.set_qform(affine, 1)
    image.set_sform(affine, 1)
    nibabel.save(image, name)
    return nibabel.load(name)


@pytest.fixture
def pair(request, noise):
    """in.nii, its series run.nii, and ref.nii, which lies well inside them."""
    moving_hand, reference_hand = getattr(request, "param", (1, -1))
    run, place = noise("float32", (25, 22, 19, FRAMES)), ([2 * moving_hand, 2.5, 3], [0.1, -0.2, 0.3])
    save_scan("run.nii", run, *place)
    reference = np.zeros((11, 9, 8), "float32")
    return save_scan("in.nii", run[..., 0], *place), save_scan(
        "ref.nii", reference, [1.5 * reference_hand, 2, 1.75], [-0.2, 0.1, 0.15]
    )


@pytest.fixture
def resampled(texspan):
    """Indexed x, y, z and frame."""

    def run(*flags, file="in.nii", like=("--like", "ref.nii")):
        run.said = texspan("resample", file, "out.nii", *like, *flags).stderr
        return nibabel.load("out.nii").get_fdata()

    return run


@pytest.fixture
def refusal(texspan, pair):
    def run(*flags, file="in.nii", status=1):
        said = texspan("resample", file, "out.nii", *flags, status=status).stderr
        assert not Path("out.nii").exists() and "HDF5-DIAG" not in said
        return said

    return run


def assert_agrees(ours, expected):
    assert np.all(expected != 0), "the comparison must not depend on the edge, where programs differ"
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-4 * np.ptp(expected))


def small_map(seed):
    random = np.random.default_rng(seed)
    return nibabel.affines.from_matvec(np.eye(3) + random.uniform(-0.05, 0.05, (3, 3)), random.uniform(-1.5, 1.5, 3))


def waves(shape):
    return np.sin(np.moveaxis(np.indices(shape), 0, -1)[..., ::-1] / 2.5 + np.arange(len(shape)))


def itk_affine(seed):
    matrix = small_map(seed)
    return sitk.AffineTransform(matrix[:3, :3].ravel().tolist(), matrix[:3, 3].tolist(), (1, -2, 0.5))


def itk_field():
    """On a coarse, turned grid of its own."""
    save_scan("grid.nii", np.zeros((13, 12, 11), "uint8"), [-4, 4.5, 5], [0.3, 0, -0.1])
    field = sitk.GetImageFromArray(waves((11, 12, 13)))
    field.CopyInformation(sitk.ReadImage("grid.nii"))
    return field


def by_itk(transform, frame=None):
    image = sitk.ReadImage("in.nii") if frame is None else sitk.ReadImage("run.nii")[:, :, :, frame]
    return sitk.GetArrayFromImage(sitk.Resample(image, sitk.ReadImage("ref.nii"), transform)).T


def save_composite():
    composite = sitk.CompositeTransform([itk_affine(1), sitk.DisplacementFieldTransform(itk_field())])
    sitk.WriteTransform(composite, "composite.h5")
    return composite


@both_hands
def test_a_composite_agrees_with_simpleitk(pair, resampled):
    expected = by_itk(save_composite())
    for flag in ("--transform", "--warp"):
        assert_agrees(resampled(flag, "composite.h5"), expected)
        assert "warning" not in resampled.said


def test_a_composite_may_have_floats_and_the_old_spelling(pair, resampled):
    expected = by_itk(save_composite())
    with h5py.File("composite.h5", "r+") as file:
        for member in file["TransformGroup"].values():
            member["TransformType"][0] = member["TransformType"][0].replace(b"double", b"float")
            for name in {"TransformParameters", "TransformFixedParameters"} & set(member):
                member[name.replace("Transform", "Tranform")] = member.pop(name)[()].astype("float32")
    assert_agrees(resampled("--transform", "composite.h5"), expected)


def test_a_linear_h5_has_an_inverse(pair, resampled):
    sitk.WriteTransform(itk_affine(2), "linear.h5")
    assert_agrees(resampled("--inverse-transform", "linear.h5"), by_itk(itk_affine(2).GetInverse()))


def test_a_composite_of_an_image(noise, resampled):
    image = sitk.GetImageFromArray(noise("float32", (20, 24)))
    sitk.WriteImage(image, "image.mha")
    field = sitk.DisplacementFieldTransform(sitk.GetImageFromArray(waves((20, 24)).copy(), isVector=True))
    composite = sitk.CompositeTransform([sitk.Euler2DTransform((12, 10), 0.05, (0.3, -0.2)), field])
    sitk.WriteTransform(composite, "flat.h5")
    ours = resampled("--transform", "flat.h5", file="image.mha", like=()).squeeze().T
    assert_agrees(ours[3:-3, 3:-3], sitk.GetArrayFromImage(sitk.Resample(image, composite))[3:-3, 3:-3])


def test_h5_files_that_are_not_read_are_refused_by_name(refusal):
    save_composite()
    assert "InverseComposite.h5" in refusal("--inverse-transform", "composite.h5")
    Path("cut.h5").write_bytes(Path("composite.h5").read_bytes()[:9000])
    assert "truncated" in refusal("--transform", "cut.h5")
    for mesh in (1, 8):
        sitk.WriteTransform(sitk.BSplineTransformInitializer(sitk.ReadImage("in.nii"), [mesh] * 3), "spline.h5")
        assert "BSplineTransform" in refusal("--transform", "spline.h5")
    nitransforms.Affine(small_map(1), reference="ref.nii").to_filename("affine.x5", fmt="X5")
    assert "X5" in refusal("--transform", "affine.x5")
    h5py.File("other.h5", "w").close()
    assert "TransformGroup" in refusal("--transform", "other.h5")
    with h5py.File("composite.h5", "r+") as file:
        file["TransformGroup/2/TransformParameters"][5] = np.nan
    assert "NaN" in refusal("--transform", "composite.h5")
    with h5py.File("composite.h5", "r+") as file:
        file["TransformGroup/2/TransformFixedParameters"][0] = 14
    assert "14 x 12 x 11" in refusal("--transform", "composite.h5")


def fsl(name):
    return fsl_image.Image(nibabel.load(name))


def save_flirt(name, seed, source="in.nii", reference="ref.nii"):
    np.savetxt(name, flirt.toFlirt(small_map(seed), fsl(source), fsl(reference), "world", "world"))
    return small_map(seed)


def between_voxels(name, source, reference):
    return flirt.fromFlirt(np.loadtxt(name), fsl(source), fsl(reference), "voxel", "voxel")


def save_fnirt(source="in.nii", intent=2006, absolute=False):
    """A field from ref.nii to `source`, as fslpy then reads it."""
    reference = nibabel.load("ref.nii")
    voxels = np.moveaxis(np.indices(reference.shape), 0, -1)
    start = nibabel.affines.apply_affine(fsl("ref.nii").getAffine("voxel", "fsl"), voxels)
    end = nibabel.affines.apply_affine(fsl(source).getAffine("world", "fsl") @ reference.affine, voxels)
    # FSL tells positions from displacements by their spread, which needs the axes of the two to run alike.
    end = start + (end - start).mean((0, 1, 2)) + waves(reference.shape)
    image = nibabel.Nifti1Image((end if absolute else end - start).astype("float32"), None, reference.header)
    for image.header["intent_code"], name in ((intent, "field.nii"), (2006, "for_fslpy.nii")):
        nibabel.save(image, name)
    return fnirt.readFnirt("for_fslpy.nii", fsl(source), fsl("ref.nii"), "absolute" if absolute else "relative")


def by_fsl(field, image=None, **options):
    return nonlinear.applyDeformation(image or fsl("in.nii"), field, order=1, mode="constant", **options)


@both_hands
@pytest.mark.parametrize(
    "flag, intent, absolute", [("--warp", 2006, False), ("--fnirt", 0, False), ("--fnirt-absolute", 0, True)]
)
def test_fnirts_field_agrees_with_fslpy(pair, resampled, flag, intent, absolute):
    expected = by_fsl(save_fnirt(intent=intent, absolute=absolute))
    assert_agrees(resampled(flag, "field.nii"), expected)
    assert "warning" not in resampled.said


@both_hands
def test_a_flirt_matrix_before_a_field_is_applywarps_premat(pair, resampled):
    save_scan("t1.nii", np.zeros((30, 31, 32), "uint8"), [-1.5, 1.5, 1.5], [0, 0.1, 0])
    save_flirt("premat.mat", 3, reference="t1.nii")
    expected = by_fsl(save_fnirt("t1.nii"), premat=between_voxels("premat.mat", "in.nii", "t1.nii"))
    assert_agrees(resampled("--warp", "field.nii", "--flirt", "premat.mat"), expected)


@both_hands
def test_a_flirt_matrix_follows_another_programs_warp_by_way_of_its_reference(pair, resampled, refusal):
    save_scan("t1.nii", np.zeros((30, 31, 32), "uint8"), [1.5, 1.5, 1.5], [0, 0.1, 0])
    sitk.WriteImage(itk_field(), "warp.nii")
    back = np.diag([-1, -1, 1, 1]) @ np.linalg.inv(save_flirt("a.mat", 4, reference="t1.nii")) @ np.diag([-1, -1, 1, 1])
    linear = sitk.AffineTransform(back[:3, :3].ravel().tolist(), back[:3, 3].tolist())
    expected = by_itk(sitk.CompositeTransform([linear, sitk.DisplacementFieldTransform(itk_field())]))
    assert "--via" in refusal("--like", "ref.nii", "--warp", "warp.nii", "--flirt", "a.mat")
    assert_agrees(resampled("--warp", "warp.nii", "--via", "t1.nii", "--flirt", "a.mat"), expected)


def test_fsls_files_that_need_more_are_refused_by_name(refusal, resampled):
    for intent, advice in ((0, "--fnirt-absolute"), (2007, "fnirtfileutils"), (2016, "topup")):
        save_fnirt(intent=intent)
        assert advice in refusal("--like", "ref.nii", "--warp", "field.nii")
    save_flirt("a.mat", 1)
    assert "--like" in refusal("--flirt", "a.mat", status=2)
    assert "--flirt" in refusal("--transform", "a.mat")
    for absolute, wrong in ((True, "--fnirt"), (False, "--fnirt-absolute")):
        save_fnirt(intent=0, absolute=absolute)
        resampled(wrong, "field.nii")
        assert "looks like" in resampled.said


def by_nitransforms(transform):
    return nitransforms.resampling.apply(transform, nibabel.load("in.nii"), "ref.nii", order=1).get_fdata()


def save_lta(pair, kind=1):
    # FreeSurfer's src is the volume that moves, and nitransforms writes its reference there.
    nitransforms.Affine(small_map(5), reference="in.nii").to_filename("a.lta", fmt="fs", moving="ref.nii")
    if kind == 0:
        lines = Path("a.lta").read_text().replace("type      = 1", "type      = 0").splitlines()
        first = lines.index("1 4 4") + 1
        in_voxels = np.linalg.inv(pair[1].affine) @ np.loadtxt(lines[first : first + 4]) @ pair[0].affine
        lines[first : first + 4] = [" ".join(map(str, row)) for row in in_voxels]
        Path("a.lta").write_text("\n".join(lines))
    assert f"= {kind}" in next(line for line in Path("a.lta").read_text().splitlines() if line.startswith("type"))


@both_hands
@pytest.mark.parametrize("kind", [0, 1], ids=["VOX_TO_VOX", "RAS_TO_RAS"])
def test_an_lta_agrees_with_nitransforms(pair, resampled, kind):
    save_lta(pair, kind)
    theirs = nitransforms.linear.load("a.lta", fmt="fs")
    assert_agrees(resampled("--transform", "a.lta"), by_nitransforms(theirs))
    assert "warning" not in resampled.said
    assert_agrees(resampled("--inverse-transform", "a.lta"), by_nitransforms(~theirs))
    assert "may take --transform" in resampled.said


def test_freesurfers_other_files_are_refused_by_name(pair, refusal):
    save_lta(pair)
    Path("b.lta").write_text(Path("a.lta").read_text().replace("type      = 1", "type      = 21"))
    assert "COR_TO_COR" in refusal("--transform", "b.lta")
    Path("talairach.xfm").write_text("MNI Transform File\nTransform_Type = Linear;\n")
    assert "lta_convert" in refusal("--transform", "talairach.xfm")
    Path("talairach.m3z").write_bytes(b"\x1f\x8b")
    assert "mri_warp_convert" in refusal("--transform", "talairach.m3z")


@both_hands
@pytest.mark.parametrize("name, parameter", [("Mapping", 0), ("NREG_TRANS", 0), ("NREG_TRANS", 1)])
def test_spms_and_niftyregs_fields_agree_with_nitransforms(pair, resampled, name, parameter):
    reference = pair[1]
    start = nibabel.affines.apply_affine(reference.affine, np.moveaxis(np.indices(reference.shape), 0, -1))
    vectors = (waves(reference.shape) + (0 if parameter else start)).astype("float32")
    image = nibabel.Nifti1Image(vectors[:, :, :, None], reference.affine)
    image.header["intent_code"], image.header["intent_name"], image.header["intent_p1"] = 1007, name, parameter
    nibabel.save(image, "field.nii")
    theirs = nitransforms.DenseFieldTransform(nibabel.Nifti1Image(vectors, reference.affine), is_deltas=parameter == 1)
    assert_agrees(resampled("--warp", "field.nii"), by_nitransforms(theirs))


def save_mcflirt(count=FRAMES):
    Path("run.mat").mkdir()
    return [save_flirt(f"run.mat/MAT_{i:04}", 10 + i, reference="in.nii") for i in range(count)]


def frame_of_run(i):
    return fsl_image.Image(nibabel.load("run.nii").slicer[..., i])


@both_hands
def test_mcflirts_folder_moves_each_frame_under_a_shared_warp(pair, resampled):
    save_mcflirt()
    field, motions = save_fnirt(), [between_voxels(f"run.mat/MAT_{i:04}", "in.nii", "in.nii") for i in range(FRAMES)]
    expected = np.stack([by_fsl(field, frame_of_run(i), premat=each) for i, each in enumerate(motions)], -1)
    flags = "--warp", "field.nii", "--flirt", "run.mat"
    assert_agrees(resampled(*flags, file="run.nii"), expected)
    assert_agrees(resampled(*flags, "--frames", "3:7", file="run.nii"), expected[..., 3:7])


def test_mcflirts_folder_needs_no_reference(pair, resampled):
    motions = save_mcflirt()
    ours = resampled("--flirt", "run.mat", file="run.nii", like=())
    for i, motion in enumerate(motions):
        theirs = nitransforms.Affine(np.linalg.inv(motion))
        expected = nitransforms.resampling.apply(theirs, frame_of_run(i).nibImage, "in.nii", order=1).get_fdata()
        assert_agrees(ours[3:-3, 3:-3, 3:-3, i], expected[3:-3, 3:-3, 3:-3])


@pytest.mark.parametrize("given", ["motion", "motion/../list.txt", "all.txt"])
def test_itk_files_move_each_frame_under_a_composite(pair, resampled, given):
    Path("motion").mkdir()
    names = [f"motion/frame {i}.{'mat' if i % 2 else 'txt'}" for i in range(FRAMES)]
    blocks = []
    for i, name in enumerate(names):
        for each in (name, "one.txt"):
            sitk.WriteTransform(itk_affine(20 + i), each)
        blocks.append(Path("one.txt").read_text().split("#Transform 0\n")[1])
    Path("list.txt").write_text("# motion\n" + "\n".join(names) + "\n\n", encoding="utf-8-sig", newline="\r\n")
    Path("all.txt").write_text("#Insight Transform File V1.0\n" + "".join(blocks))
    composite = save_composite()
    expected = [by_itk(sitk.CompositeTransform([itk_affine(20 + i), composite]), i) for i in range(FRAMES)]
    assert_agrees(
        resampled("--transform", "composite.h5", "--transform", given, file="run.nii"), np.stack(expected, -1)
    )


@pytest.mark.parametrize("count", [1, FRAMES - 1, FRAMES + 1])
def test_a_folder_must_have_a_transform_for_each_frame(refusal, count):
    save_mcflirt(count)
    said = refusal("--flirt", "run.mat", file="run.nii")
    assert f" {count} " in said and f" {FRAMES}" in said


def test_a_fault_in_a_folder_or_list_names_its_file(refusal):
    save_mcflirt()
    Path("list.txt").write_text("run.mat/MAT_0000\nrun.mat/MAT_0099\n")
    assert "MAT_0099" in refusal("--flirt", "list.txt", file="run.nii")
    Path("run.mat/MAT_0005").write_text("1 0 0 0\n")
    assert "MAT_0005" in refusal("--flirt", "run.mat", file="run.nii")
