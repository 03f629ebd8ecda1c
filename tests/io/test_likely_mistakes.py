"""What `resample` says of a job that is most likely not the one that was meant, and that it says nothing of others."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, spatial

mrcfile, nibabel = map(pytest.importorskip, ["mrcfile", "nibabel"])


@pytest.fixture
def said(texspan, noise):
    """Resamples a.npy, and returns the hints and warnings."""
    np.save("a.npy", noise(shape=(9, 11, 13)))

    def run(*flags, file="a.npy", output="b.nii"):
        lines = texspan("resample", file, output, *flags).stderr.splitlines()
        return "\n".join(line for line in lines if "hint:" in line or "warning:" in line)

    return run


def shift(x):
    return "--matrix", f"1 0 0 {x}  0 1 0 0  0 0 1 0"


def test_an_output_that_misses_the_input_gets_a_warning_with_both_boxes(said):
    assert "x 100 to 112, y 0 to 10, z 0 to 8" in said(*shift(100)) and "x 0 to 12" in said(*shift(100))
    assert said(*shift(100), "--address", "wrap") == ""
    for x in (12, 13, -12, -13):
        assert bool(said(*shift(x))) == (not nibabel.load("b.nii").get_fdata().any())
    # The boxes about these two overlap, and the volumes do not.
    assert "outside" in said("--matrix", "1 1 0 8  -1 1 0 19  0 0 1 0")
    assert not nibabel.load("b.nii").get_fdata().any()


@pytest.mark.parametrize("offset, misses", [(3, False), (300, True)])
def test_a_warp_can_miss_the_input_too(said, offset, misses):
    field = nibabel.Nifti1Image(np.full((13, 11, 9, 1, 3), offset, "float32"), np.eye(4))
    field.header["intent_code"] = 1006
    nibabel.save(field, "warp.nii")
    said(output="a.nii")
    assert ("outside" in said("--warp", "warp.nii", file="a.nii")) == misses


def test_a_length_takes_a_unit_and_a_bare_one_that_looks_wrong_gets_a_warning(said, noise):
    mrcfile.write("a.mrc", noise(shape=(8, 10, 12)), voxel_size=2.62)
    assert "2.62 angstrom" in said("--spacing", "5.24", file="a.mrc")
    for text in ("5.24A", "5.24 Å", "0.524nm", "5.24e-4um", "5.24e-4µm", "5.24e-7mm", "5.24e-7", "5.24,5.24,5.24A"):
        assert "warning" not in said("--spacing", text, file="a.mrc", output="b.mrc")
        with mrcfile.open("b.mrc") as ours:
            assert ours.data.shape == (4, 5, 6) and ours.voxel_size.item() == pytest.approx([5.24] * 3)
    said("--input-spacing", "500nm,0.5um,2mm")
    assert nibabel.load("b.nii").header.get_zooms() == pytest.approx((0.0005, 0.0005, 2))


@pytest.mark.parametrize("text", ["", "mm", "2parsecs", "2px", "-1mm", "1um,2,3", "1mm um", "1,2,3,4", "nan", "0A"])
def test_a_bad_length_is_wrong_usage(said, texspan, text):
    assert "--spacing" in texspan("resample", "a.npy", "b.nii", "--spacing", text, status=2).stderr


def test_an_atlas_that_is_blended_gets_a_hint_and_a_picture_gets_none(said):
    random = np.random.default_rng(1)
    places = np.indices((31, 45, 53)).T
    atlas = spatial.KDTree(random.uniform(0, 45, (60, 3))).query(places)[1].astype("int16")
    np.save("a.npy", atlas)
    assert "--filter nearest" in said("--rotate", "10")
    assert said("--rotate", "10", "--filter", "nearest") == said(*shift(1)) == ""
    smooth = ndimage.gaussian_filter(random.normal(size=atlas.shape), 6)
    for picture in (atlas * 50 + random.integers(0, 9, atlas.shape), smooth * 20 / np.ptp(smooth), smooth > 0):
        np.save("a.npy", picture.astype("int16"))
        assert said("--rotate", "10") == ""


def test_a_real_atlas_gets_the_hint_and_a_real_head_does_not(said, head):
    assert said("--spacing", "1.5", file=head) == ""
    atlas = nibabel.load(head.with_name("aal.nii.gz"))
    nibabel.save(nibabel.Nifti1Image(np.asarray(atlas.dataobj), atlas.affine), "atlas.nii")
    assert "labels" in said("--spacing", "1.5", file="atlas.nii")


def test_a_shear_is_not_taken_for_shrinking(said):
    assert said("--matrix", "1 0 -2.5 0  0 1 0 0  0 0 1 0") == ""
    assert "shrinks the input by 2," in said("--matrix", "2 0 -2.5 0  0 1 0 0  0 0 1 0")


@pytest.mark.parametrize(
    "output, flags",
    [
        ("nowhere/b.nii", []),
        ("b.jpg", []),
        ("b.mrc", []),
        ("b.nii", ["--spacing", "0.0003"]),
        ("b.nii", ["--memory", "1K"]),
        ("b.nii", ["--device", "cuda:999"]),
        ("b.nii", ["--warp", "nan.nii"]),
    ],
)
def test_a_dry_run_refuses_what_the_run_does(texspan, noise, output, flags):
    np.save("a.npy", noise(shape=(1, 2, 9, 11, 13)))
    field = nibabel.Nifti1Image(np.full((2, 2, 2, 1, 3), np.nan, "float32"), np.eye(4))
    field.header["intent_code"] = 1007
    nibabel.save(field, "nan.nii")
    real, dry = (texspan("resample", "a.npy", output, *flags, *more, status=1) for more in ([], ["--dry-run"]))
    # A message may go on to say how much is free, which changes.
    assert dry.stderr[:45] == real.stderr[:45] != ""
    assert sorted(os.listdir()) == ["a.npy", "nan.nii"]


def test_a_dry_run_leaves_an_earlier_output_and_names_no_device(said, texspan):
    Path("b.nii").write_text("earlier")
    assert texspan("resample", "a.npy", "b.nii", "--dry-run").stderr == ""
    assert Path("b.nii").read_text() == "earlier" and sorted(os.listdir()) == ["a.npy", "b.nii"]
