"""Runs the commands of docs/jobs.md on made-up scans of one round blob, which must end at its true place."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dicom_files import ACROSS, DOWN, NORMAL, ORIGIN, save_series

mrcfile, nibabel, tifffile, flirt, fsl_image = map(
    pytest.importorskip, ["mrcfile", "nibabel", "tifffile", "fsl.transform.flirt", "fsl.data.image"]
)
PAGE = Path(__file__).parents[2] / "docs" / "jobs.md"


@pytest.fixture
def run_job(build):
    def run(field):
        script = re.search(rf"^## {field}:.*?```sh\n(.*?)```", PAGE.read_text(), re.DOTALL | re.MULTILINE)[1]
        path = {"PATH": f"{build.resolve() / 'bin'}:{os.environ['PATH']}"}
        result = subprocess.run(["bash", "-ec", script], env=os.environ | path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert Path(re.search(r"\w+\.png", script)[0]).read_bytes().startswith(b"\x89PNG")
        return result.stderr

    return run


def places(shape, affine):
    return nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def blob(at, center, sigma):
    return (1000 * np.exp(-np.sum((at - center) ** 2, -1) / (2 * sigma**2))).astype("float32")


def assert_round_at(values, affine, center, sigma):
    """`values` is indexed x, y, z."""
    at, weights = places(values.shape, affine).reshape(-1, 3), np.clip(values.ravel(), 0, None)
    np.testing.assert_allclose(np.average(at, 0, weights), center, atol=0.03 * sigma)
    np.testing.assert_allclose(np.cov(at.T, aweights=weights), np.eye(3) * sigma**2, atol=0.15 * sigma**2)


def shift(*by):
    return nibabel.affines.from_matvec(np.eye(3), by)


def test_mri(run_job):
    def save(name, data, affine, intent=0):
        image = nibabel.Nifti1Image(data, affine)
        image.header["intent_code"] = intent
        nibabel.save(image, name)
        return fsl_image.Image(name)

    grid, shape, seed = shift(39, -39, -39) @ np.diag([-2, 2, 2, 1]), (40, 40, 40), np.array([6, -3, 4])
    template = save("mni.nii.gz", blob(places(shape, grid), seed, 6), grid)
    to_t1, to_bold, motions = shift(2, 1, -3), shift(-4, 2, 1), [shift(0.5 * i, -0.3 * i, 0) for i in range(8)]
    in_fsl = flirt.toFlirt(to_t1, template, template, "world", "world")
    save("t1_to_mni_field.nii.gz", np.zeros((*shape, 3), "float32") + in_fsl[:3, 3].astype("float32"), grid, 2006)
    centers = [nibabel.affines.apply_affine(motion @ to_bold @ to_t1, seed) for motion in motions]
    scan = shift(-43, -40, -44) @ np.diag([2.5, 2.5, 3, 1])
    bold = save("bold.nii.gz", np.stack([blob(places((36, 34, 30), scan), at, 6) for at in centers], -1), scan)
    np.savetxt("bold_to_t1.mat", flirt.toFlirt(np.linalg.inv(to_bold), bold, template, "world", "world"))
    Path("bold_mcf.mat").mkdir()
    for i, motion in enumerate(motions):
        np.savetxt(f"bold_mcf.mat/MAT_{i:04}", flirt.toFlirt(np.linalg.inv(motion), bold, bold, "world", "world"))
    Path("seeds.csv").write_text("name,x,y,z\npeak,6,-3,4\nfar,-25,25,-25\n")

    assert "warning" not in run_job("MRI")
    result = nibabel.load("bold_mni.nii.gz")
    assert result.shape == (27, 27, 27, 4)
    for frame in range(4):
        assert_round_at(result.get_fdata()[..., frame], result.affine, seed, 6)
    np.testing.assert_allclose(np.loadtxt("series.tsv"), [[1000] * 4, [0] * 4], atol=150)


def test_ct(run_job):
    heights = np.concatenate([np.arange(0, 20, 1.25), np.arange(20, 51, 2.5)])
    origins = ORIGIN + np.outer(heights, NORMAL + 0.3 * DOWN)
    center = ORIGIN + 24 * ACROSS + 28 * DOWN + 24 * NORMAL
    rows, columns = np.indices((88, 64))[..., None]
    slices = [blob(origin + 0.75 * columns * ACROSS + 0.5 * rows * DOWN, center, 5) for origin in origins]
    head = {"SeriesNumber": 4, "RescaleSlope": 1, "RescaleIntercept": -1000}
    save_series(
        np.round(slices).astype("uint16"),
        heights,
        each=lambda i: head | {"ImagePositionPatient": np.round(origins[i], 4).tolist()},
    )
    Path("scan").rename("study")
    save_series(np.ones((1, 8, 8), "uint16"), [0], each=lambda _: {"SeriesNumber": 1, "SeriesInstanceUID": "1.2.9"})
    Path("scan/IM50").rename("study/scout")

    run_job("CT")
    result = nibabel.load("upright.nii.gz")
    assert nibabel.aff2axcodes(result.affine) == tuple("RAS") and result.get_data_dtype() == "int16"
    np.testing.assert_allclose(result.affine[:3, :3].T @ result.affine[:3, :3], np.eye(3), atol=1e-5)
    assert_round_at(result.get_fdata() + 1000, result.affine, center * [-1, -1, 1], 5)


def test_cryo_em(run_job):
    center = np.array([40, 27, 36])
    for name, side, step, origin in (("map.mrc", 64, 1.06, (5, -6, 2)), ("published.mrc", 48, 1.35, (7, -4, 3))):
        grid = shift(*origin) @ np.diag([step, step, step, 1])
        with mrcfile.new(name, blob(places((side,) * 3, grid), center, 5).T.copy()) as file:
            file.voxel_size, file.header.origin = step, origin

    assert "warning" not in run_job("Cryo-EM")
    for name, side in (("small.mrc", 24), ("matched.mrc", 48)):
        with mrcfile.open(name) as file:
            assert file.data.shape == (side,) * 3
            grid = shift(*file.header.origin.item()) @ np.diag([*file.voxel_size.item(), 1])
            assert_round_at(file.data.T, grid, center, 5)


def test_light_sheet(run_job):
    along, up = 0.4 * np.cos(np.radians(31.8)), 0.4 * np.sin(np.radians(31.8))
    stage = nibabel.affines.from_matvec([[0.104, 0, along], [0, 0.104, 0], [0, 0, up]])
    centers = [np.array([10 + 0.3 * t, 2.5, 3.2]) for t in range(3)]
    for t, center in enumerate(centers):
        tifffile.imwrite(f"t{t:02}.tif", np.round(10 * blob(places((110, 48, 30), stage), center, 0.5)).T.astype("u2"))

    run_job("Light sheet")
    with tifffile.TiffFile("straight.ome.tif") as file:
        frames, pixels = file.asarray(), tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert frames.dtype == "uint16"
    grid = np.diag([*(pixels[f"PhysicalSize{axis}"] for axis in "XYZ"), 1])
    for frame, center in zip(frames, centers, strict=True):
        assert_round_at(frame.T, grid, center, 0.5)
