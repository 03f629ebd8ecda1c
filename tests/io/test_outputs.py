"""Outputs through links, over other people's files, and on disks that cannot hold them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

sitk = pytest.importorskip("SimpleITK")


@pytest.mark.parametrize("extension", ["mhd", "nhdr"])
@pytest.mark.parametrize("exists", [True, False])
def test_data_goes_beside_the_header_that_a_link_leads_to(noise, texspan, values, extension, exists):
    link, stored = Path(f"work/v.{extension}"), Path(f"store/w.{extension}")
    link.parent.mkdir()
    stored.parent.mkdir()
    if exists:
        sitk.WriteImage(sitk.GetImageFromArray(noise("float32", (2, 3, 4))), stored)
    link.symlink_to(".." / stored)
    np.save("a.npy", noise())
    texspan("convert", "a.npy", link)
    assert link.is_symlink() and os.listdir("work") == [link.name]
    assert sorted(os.listdir("store")) == [stored.name, "w.raw"]
    np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(stored)), noise())
    np.testing.assert_array_equal(values(link), noise())


def test_a_circle_of_links_is_refused(noise, texspan):
    np.save("a.npy", noise())
    Path("b.nii").symlink_to("b.nii")
    assert "symbolic links" in texspan("convert", "a.npy", "b.nii", status=1).stderr


def test_a_replaced_file_keeps_its_group(noise, texspan):
    groups = {os.getegid() + 1} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("needs a second group")
    np.save("a.npy", noise())
    texspan("convert", "a.npy", "b.mhd")
    for name in ("b.mhd", "b.raw"):
        os.chown(name, -1, min(groups))
        os.chmod(name, 0o660)
    texspan("convert", "a.npy", "b.mhd")
    for status in map(os.stat, ("b.mhd", "b.raw")):
        assert (status.st_gid, status.st_mode & 0o777) == (min(groups), 0o660)


def test_an_output_that_no_plausible_compression_fits_is_refused(noise, texspan):
    np.save("a.npy", noise())
    spacing = (4 * noise().size / (200 * shutil.disk_usage(".").free)) ** (1 / 3)
    flags = ["--spacing", spacing, "--device", "cpu"]
    said = texspan("resample", "a.npy", "b.nii.gz", *flags, status=1, timeout=60).stderr
    assert "no space on the disk" in said and "shrink 100 times" in said
    assert os.listdir() == ["a.npy"]


def test_a_missing_tmpdir_is_named(noise, refused):
    np.save("a.npy", noise(shape=(1, 2, 3, 5, 7)))
    refused("a.npy", "TMPDIR", output="b.nii.gz", named="in nowhere", env=os.environ | {"TMPDIR": "nowhere"})
