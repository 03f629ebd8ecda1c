"""MRC, against mrcfile."""

import numpy as np
import pytest

mrcfile = pytest.importorskip("mrcfile")
ANGSTROM = 1e-7


def save(data, **header):
    with mrcfile.new("a.mrc", data, overwrite=True) as file:
        file.voxel_size = (1.5, 2, 4)
        for field, value in header.items():
            file.header[field] = value


@pytest.mark.parametrize(
    "dtype, shape",
    [("int8", (3, 5, 7)), (">i2", (3, 5, 7)), ("uint16", (5, 7)), ("float16", (3, 5, 7)), (">f4", (2, 3, 5, 7))],
)
def test_a_copy_is_valid_and_has_the_same_values_spacing_and_origin(noise, texspan, dtype, shape):
    data = noise(np.dtype(dtype).name, shape).astype(dtype)
    save(data, origin=(10, -20, 30))
    assert texspan("convert", "a.mrc", "b.mrc").stderr == ""
    assert dtype == "float16" or mrcfile.validate("b.mrc")
    with mrcfile.open("b.mrc") as ours:
        np.testing.assert_array_equal(ours.data, data.astype(data.dtype.name), strict=True)
        assert (ours.voxel_size.item(), ours.header.origin.item()) == ((1.5, 2, 4), (10, -20, 30))
        assert (ours.header.dmin, ours.header.dmax) == (data.min(), data.max())


def test_the_order_of_axes_and_the_start_place_the_voxels(noise, texspan, info):
    save(noise(), mapc=3, mapr=1, maps=2, mx=5, my=3, mz=7, cella=(5, 6, 21), nxstart=-2, nystart=4, nzstart=1)
    expected = [[0, 1, 0, 4], [0, 0, 2, 2], [3, 0, 0, -6]]
    np.testing.assert_allclose(info("a.mrc")["affine"][:3] / ANGSTROM, expected, atol=1e-6)
    assert texspan("convert", "a.mrc", "b.mrc").stderr == ""
    with mrcfile.open("b.mrc") as ours:
        assert (ours.header.mapc, ours.header.mapr, ours.header.maps, ours.voxel_size.item()) == (3, 1, 2, (1, 2, 3))


def test_the_angles_of_the_cell_are_those_between_the_axes(noise, info):
    save(noise(), cellb=(80, 95, 120))
    x, y, z = (info("a.mrc")["affine"][:3, :3] / ANGSTROM / [1.5, 2, 4]).T
    np.testing.assert_allclose(np.degrees(np.arccos([y @ z, z @ x, x @ y])), [80, 95, 120], atol=1e-4)


def test_an_extended_header_is_passed_over(noise, values):
    with mrcfile.new("a.mrc.gz", compression="gzip") as file:
        file.set_data(noise())
        file.set_extended_header(np.ones(100, "uint8"))
    np.testing.assert_array_equal(values("a.mrc.gz"), noise())


def test_a_type_that_mrc_lacks_is_written_only_if_every_value_survives(noise, texspan, refused):
    for data in (noise("uint8"), noise().astype("int64"), noise("float32").astype("float64")):
        np.save("a.npy", data)
        assert f"has no {data.dtype}" in texspan("convert", "a.npy", "b.mrc").stderr
        np.testing.assert_array_equal(mrcfile.read("b.mrc"), data)
    for data in (noise("float64"), noise("int32"), np.array([2**60 + 1])):
        np.save("a.npy", data)
        refused("a.npy", "cannot hold the value", output="b.mrc", named="b.mrc")


@pytest.mark.parametrize("version, flags, sign", [(0, 1, -1), (0, 5, 1), (20140, 1, 1)])
def test_an_old_imod_origin_has_the_opposite_sign(noise, info, version, flags, sign):
    save(noise(), origin=(10, -20, 30), nversion=version)
    np.memmap("a.mrc", "<i4", "r+", offset=152, shape=2)[:] = 1146047817, flags
    np.testing.assert_allclose(info("a.mrc")["affine"][:3, 3] / ANGSTROM, np.multiply(sign, [10, -20, 30]))
