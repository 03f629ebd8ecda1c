"""What a header says is kept or named in a warning, and what it does not say is not made up."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

gemmi, mrcfile, nibabel, nrrd, sitk = map(pytest.importorskip, ["gemmi", "mrcfile", "nibabel", "nrrd", "SimpleITK"])


def unoriented(name, data, kind, **fields):
    image = kind(data.T, None)
    image.header.set_zooms((0.5, 1.25, 3))
    for field, value in fields.items():
        image.header[field] = value
    nibabel.save(image, name)
    Path(name).with_suffix(".mat").unlink(missing_ok=True)
    return nibabel.load(name)


@pytest.mark.parametrize("name, kind", [("a.hdr", "AnalyzeImage"), ("a.hdr", "Nifti1Pair"), ("a.nii", "Nifti1Image")])
def test_a_scan_that_states_no_orientation_gains_none_or_a_warning(noise, texspan, info, name, kind):
    given = unoriented(name, noise(), getattr(nibabel, kind))
    assert "orientation" in info(name)["unknown"]
    assert texspan("convert", name, "b.nii").stderr == ""
    ours = nibabel.load("b.nii")
    assert (ours.header["sform_code"], ours.header["qform_code"]) == (0, 0)
    np.testing.assert_array_equal(ours.affine, given.affine)
    assert texspan("convert", name, "b.tif").stderr == ""
    for output in ("b.nrrd", "b.mha"):
        assert "left and right" in texspan("convert", name, output).stderr
        corner = sitk.ReadImage(output).TransformIndexToPhysicalPoint((6, 4, 2))
        np.testing.assert_allclose(np.multiply(corner, [-1, -1, 1]), (given.affine @ [6, 4, 2, 1])[:3])
    texspan("resample", name, "c.nii", "--spacing", "1")
    assert nibabel.load("c.nii").header["sform_code"] == 0
    assert "left and right" in texspan("resample", name, "c.nii", "--rotate", "30").stderr


@pytest.mark.parametrize("variable", [None, "mat", "M"])
def test_spms_origin_and_matrix_place_an_analyze_file(noise, oblique, texspan, variable):
    unoriented("a.hdr", noise(), nibabel.Spm2AnalyzeImage, origin=(2, 5, 1, 0, 0))
    if variable:
        savemat("a.mat", {variable: oblique}, format="4" if variable == "M" else "5")
    assert ("left and right" in texspan("convert", "a.hdr", "b.nii").stderr) == (variable != "mat")
    np.testing.assert_allclose(nibabel.load("b.nii").affine, nibabel.load("a.hdr").affine, atol=1e-5)


def test_a_mat_file_that_is_not_spms_is_left_out_with_a_warning(noise, info):
    given = unoriented("a.hdr", noise(), nibabel.AnalyzeImage)
    np.savetxt("a.mat", np.eye(4))
    assert "a.mat" in info("a.hdr")["stderr"]
    np.testing.assert_array_equal(info("a.hdr")["affine"], given.affine)


def test_nifti_keeps_its_timing_and_extensions_or_names_their_loss(noise, oblique, texspan):
    image = nibabel.Nifti1Image(noise(shape=(2, 3, 5, 7)).T, oblique)
    header = image.header
    header.set_xyzt_units("mm", "msec")
    header.set_dim_info(0, 1, 2)
    header.set_slice_times([0, 1000, 500])
    header["pixdim"][4], header["toffset"], header["descrip"] = 1500, 750, b"TE=30"
    header.extensions.append(nibabel.nifti1.Nifti1Extension("afni", b"<AFNI_attributes/>"))
    nibabel.save(image, "a.nii.gz")
    assert texspan("convert", "a.nii.gz", "b.nii").stderr == ""
    ours = nibabel.load("b.nii").header
    np.testing.assert_array_equal(nibabel.load("b.nii").dataobj, image.dataobj)
    assert (ours.get_xyzt_units()[1], ours["toffset"], ours.get_slice_times()) == ("sec", 0.75, (0, 1, 0.5))
    assert (ours.get_dim_info(), ours["descrip"], ours.extensions) == ((0, 1, 2), b"TE=30", header.extensions)
    assert "time offset, slice timing and header extensions" in texspan("convert", "a.nii.gz", "b.nrrd").stderr
    assert "slice timing" in texspan("resample", "a.nii.gz", "c.nii", "--rotate", "30").stderr
    turned = nibabel.load("c.nii").header
    assert (turned["slice_code"], turned["toffset"]) == (0, 0.75)


@pytest.mark.parametrize("qform_code", [0, 1])
def test_simpleitk_opens_the_copy_of_a_leaning_sform(texspan, oblique, qform_code):
    leaning = oblique @ [[1, 0, 0.0005 * 3 / 0.5, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    image = nibabel.Nifti1Image(np.zeros((31, 33, 61), "uint8"), leaning)
    image.header.set_qform(leaning, qform_code)
    nibabel.save(image, "a.nii")
    assert texspan("convert", "a.nii", "b.nii").stderr == ""
    assert "warning" not in texspan("resample", "a.nii", "c.nii", "--spacing", "2").stderr
    np.testing.assert_allclose(nibabel.load("b.nii").affine, leaning, atol=1e-6)
    for output in ("b.nii", "c.nii"):
        origin = np.multiply(sitk.ReadImage(output).GetOrigin(), [-1, -1, 1])
        np.testing.assert_allclose(origin, nibabel.load(output).affine[:3, 3], atol=1e-4)


@pytest.mark.parametrize("gradients_first", [False, True])
def test_a_diffusion_nrrd_keeps_its_gradients_until_the_content_turns(noise, texspan, gradients_first):
    pairs = {"modality": "DWMRI", "DWMRI_b-value": "1000"} | {f"DWMRI_gradient_000{i}": f"0 {i} 1" for i in range(3)}
    frame = [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
    order = np.roll(range(4), gradients_first)
    header = {"space": "right-anterior-superior", "space origin": [1, 2, 3], "measurement frame": frame}
    header["space directions"] = np.array([*np.diag([2, 2, 3]), [np.nan] * 3])[order]
    header["kinds"] = [["domain", "domain", "domain", "list"][a] for a in order]
    data = noise(shape=(7, 5, 4, 3)).transpose(order)
    nrrd.write("a.nrrd", data, header | pairs)
    assert texspan("convert", "a.nrrd", "b.nhdr").stderr == ""
    values, ours = nrrd.read("b.nhdr")
    np.testing.assert_array_equal(values, data)
    for key, value in (header | pairs).items():
        np.testing.assert_array_equal(ours[key], value)
    assert "warning" not in texspan("resample", "a.nrrd", "c.nrrd", "--spacing", "1").stderr
    assert pairs.items() <= {key: str(value) for key, value in nrrd.read_header("c.nrrd").items()}.items()
    assert "gradients" in texspan("convert", "a.nrrd", "b.nii").stderr
    assert "gradients" in texspan("resample", "a.nrrd", "c.nrrd", "--rotate", "30").stderr
    assert not pairs.keys() & nrrd.read_header("c.nrrd").keys()


@pytest.mark.parametrize("kind", ["nrrd", "mha", "mhd"])
def test_key_value_pairs_are_kept_or_named_and_itks_copy_of_a_header_is_neither(noise, oblique, texspan, kind):
    nibabel.save(nibabel.Nifti1Image(noise().T, oblique), "a.nii")
    image = sitk.ReadImage("a.nii")
    sitk.WriteImage(image, f"clean.{kind}")
    assert texspan("convert", f"clean.{kind}", "b.nii").stderr == ""
    image["0018|0081"], image["DWMRI_b-value"] = "30 = TE # ms", "1000"
    sitk.WriteImage(image, f"a.{kind}")
    assert texspan("convert", f"a.{kind}", f"b.{kind}").stderr == ""
    ours = sitk.ReadImage(f"b.{kind}")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours), noise())
    assert all(ours[key] == image[key] for key in ("0018|0081", "DWMRI_b-value", "srow_x"))
    assert "b-value and key-value pairs" in texspan("convert", f"a.{kind}", "b.nii").stderr
    assert "b-value" in texspan("resample", f"a.{kind}", f"c.{kind}", "--rotate", "30").stderr
    assert {"0018|0081", "DWMRI_b-value", "srow_x"} & set(sitk.ReadImage(f"c.{kind}").GetMetaDataKeys()) == {
        "0018|0081"
    }


def test_nrrd_keeps_the_unit_of_its_values(noise, texspan):
    nrrd.write("a.nrrd", noise(), {"sample units": "Gy", "content": "dose"})
    assert texspan("convert", "a.nrrd", "b.nrrd").stderr == ""
    assert {"sample units": "Gy", "content": "dose"}.items() <= nrrd.read_header("b.nrrd").items()


@pytest.mark.parametrize("space_group", [1, 19, 4005])
def test_a_crystals_map_keeps_its_start_cell_and_space_group(noise, texspan, info, space_group):
    with mrcfile.new("a.map", noise("float32")) as file:
        header = file.header
        header.mx, header.my, header.mz, header.cella = 20, 24, 32, (30, 48, 40)
        header.nxstart, header.nystart, header.nzstart, header.ispg = -2, 4, 9, space_group
        header.mapc, header.mapr, header.maps, header.cellb = 2, 3, 1, (90, 105 if space_group > 19 else 90, 90)
    assert (info("a.map")["frames"], info("a.map")["size"]) == (1, [7, 5, 3])
    assert texspan("convert", "a.map", "b.map").stderr == ""
    given, ours = (gemmi.read_ccp4_map(name, setup=True).grid for name in ("a.map", "b.map"))
    assert (ours.unit_cell.parameters, ours.spacegroup.ccp4) == (given.unit_cell.parameters, space_group)
    np.testing.assert_array_equal(ours.array, given.array)
    np.testing.assert_allclose(info("a.map")["affine"][:3, 3] / 1e-7, given.get_position(9, -2, 4).tolist(), atol=1e-4)
    assert "unit cell" in texspan("convert", "a.map", "b.nii").stderr
    assert "unit cell" in texspan("resample", "a.map", "c.map", "--spacing", "1A").stderr


def test_a_tilt_series_stays_a_stack_of_images_with_its_extended_header(texspan):
    images = np.arange(5, dtype="float32")[:, None, None] ** 2 + np.zeros((8, 12), "float32")
    angles = np.linspace(-60, 60, 5, dtype="float32")
    with mrcfile.new("a.mrc", images) as file:
        file.set_image_stack()
        file.voxel_size = 2
        file.set_extended_header(angles)
        file.header.exttyp = b"AGAR"
    assert texspan("convert", "a.mrc", "b.mrc").stderr == ""
    assert "stack" in texspan("resample", "a.mrc", "c.mrc", "--spacing", "4A", "--antialias").stderr
    for name, step in (("b.mrc", 1), ("c.mrc", 2)):
        with mrcfile.open(name) as ours:
            assert ours.is_image_stack() and ours.voxel_size.item() == (2 * step, 2 * step, 2)
            assert (ours.header.exttyp, ours.extended_header.tobytes()) == (b"AGAR", angles.tobytes())
            np.testing.assert_allclose(ours.data, images[:, ::step, ::step], rtol=1e-6)
    assert "stack of images and extended header" in texspan("convert", "a.mrc", "b.nii").stderr
    assert "mixes them" in texspan("resample", "a.mrc", "c.mrc", "--spacing", "4,4,3A").stderr


@pytest.mark.parametrize("flags, expected", [(1, [-128, -127]), (0, [128, 129])])
def test_imods_flag_says_whether_bytes_are_signed(values, flags, expected):
    mrcfile.write("a.mrc", np.array([[-128, -127]], "int8"))
    np.memmap("a.mrc", "<i4", "r+", offset=152, shape=2)[:] = 1146047817, flags
    assert values("a.mrc").tolist() == [expected]


@pytest.mark.parametrize("name, start", [("a.nrrd", "NRRD0004\n"), ("a.mha", "NDims = 3\n")])
def test_a_header_past_its_limit_is_refused_with_the_limit(refused, name, start):
    Path(name).write_text(start + f"#{'x' * 998}\n" * 17_000 + "\n")
    refused(name, "limit of 16 MiB")


@pytest.mark.parametrize("command", ["convert", "resample"])
@pytest.mark.parametrize("name", ["a.npy", "a.nhdr"])
def test_an_input_that_changes_during_the_run_leaves_no_output(build, command, name):
    np.lib.format.open_memmap("a.npy", "w+", "uint8", (200, 500, 500))
    fields = "type: uchar\ndimension: 3\nsizes: 500 500 200\nencoding: raw\nbyte skip: -1\ndata file: a.npy\n"
    Path("a.nhdr").write_text(f"NRRD0004\n{fields}")
    os.utime("a.npy", (0, 0))
    flags = ["--filter", "nearest", "--device", "cpu"] if command == "resample" else []
    arguments = [build / "bin/texspan", command, name, "out.nii.gz", *flags]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while len(os.listdir()) == 2 and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        too_late = Path("out.nii.gz").exists()
        with open("a.npy", "r+b") as file:
            file.seek(-1, os.SEEK_END)
            file.write(b"\1")
        process.send_signal(signal.SIGCONT)
        said = process.communicate()[1]
    if too_late:
        pytest.skip("the run ended before the input could be changed")
    assert process.returncode == 1 and "a.npy: it changed" in said
    assert sorted(os.listdir()) == ["a.nhdr", "a.npy"]
