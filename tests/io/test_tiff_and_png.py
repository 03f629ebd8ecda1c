"""TIFF, PNG and folders of them, against tifffile and Pillow."""

import zlib
from pathlib import Path

import numpy as np
import pytest

tifffile = pytest.importorskip("tifffile")
GRAY = {"photometric": "minisblack"}
LIGHT_SHEET = {"axes": "ZYX", "unit": "um", "spacing": 0.2}


@pytest.mark.parametrize(
    "options",
    [
        {"metadata": None, "rowsperstrip": 6},
        {"tile": (16, 32), "byteorder": ">"},
        {"tile": (32, 16), "compression": "zlib", "bigtiff": True},
        {"compression": "zlib", "predictor": True, "rowsperstrip": 6, "byteorder": ">"},
        {"imagej": True, "truncate": True, "byteorder": ">", "metadata": {"axes": "ZYX"}},
    ],
)
def test_strips_tiles_and_a_single_directory_give_the_stack(noise, values, refused, options):
    data = noise("uint16", (5, 37, 51))
    tifffile.imwrite("a.TIF", data, **GRAY, **options)
    np.testing.assert_array_equal(values("a.TIF"), data, strict=True)
    Path("a.TIF").write_bytes(Path("a.TIF").read_bytes()[:15000])
    refused("a.TIF", "truncated")


@pytest.mark.parametrize("options", [{}, {"predictor": True, "byteorder": ">"}, {"tile": (16, 16)}])
def test_a_flipped_bit_that_zlib_refuses_never_gives_other_values(noise, texspan, options):
    data = noise("uint16", (13, 15)) % 7
    tifffile.imwrite("a.tif", data, compression="zlib", **options)
    whole = Path("a.tif").read_bytes()
    with tifffile.TiffFile("a.tif") as file:
        (start,), (size,) = file.pages[0].dataoffsets, file.pages[0].databytecounts
    causes = ""
    for bit in np.random.default_rng(2).choice(8 * size, 40, replace=False):
        damaged = bytearray(whole)
        damaged[start + bit // 8] ^= 1 << bit % 8
        Path("a.tif").write_bytes(damaged)
        result = texspan("convert", "a.tif", "a.npy", status=None)
        if result.returncode == 0:
            np.testing.assert_array_equal(np.load("a.npy"), data)
        else:
            assert result.returncode == 1 and "corrupt" in result.stderr
            with pytest.raises(zlib.error):
                zlib.decompress(damaged[start : start + size])
        causes += result.stderr
    assert "fails its checksum" in causes


def test_a_last_strip_may_hold_more_rows_than_the_page(noise, values):
    tifffile.imwrite("a.tif", noise(shape=(8, 7)), compression="zlib", rowsperstrip=4, metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["ImageLength"].overwrite(5)
    np.testing.assert_array_equal(values("a.tif"), noise(shape=(8, 7))[:5])


@pytest.mark.parametrize(
    "axes, shape, options",
    [
        ("ZCYX", (5, 2, 6, 7), GRAY),
        ("CZYX", (2, 5, 6, 7), GRAY),
        ("TYX", (5, 6, 7), GRAY),
        ("CYX", (5, 6, 7), GRAY),
        ("ZTCYX", (3, 5, 2, 6, 7), GRAY | {"truncate": True}),
        ("CTZYX", (2, 1, 5, 6, 7), GRAY),
        ("ZYXC", (5, 6, 7, 2), GRAY | {"planarconfig": "contig"}),
        ("ZCYX", (5, 3, 6, 7), {"photometric": "rgb", "planarconfig": "separate"}),
        ("CZYX", (2, 3, 6, 7), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_tifffiles_axes_say_what_the_pages_are(noise, values, info, axes, shape, options):
    tifffile.imwrite("a.tif", noise(shape=shape), metadata={"axes": axes}, **options)
    with tifffile.TiffFile("a.tif") as file:
        expected = tifffile.transpose_axes(file.asarray(), file.series[0].axes, "TCZYX")
    facts = info("a.tif")
    assert ((facts["frames"], facts["channels"], *facts["size"][::-1]), facts["stderr"]) == (expected.shape, "")
    np.testing.assert_array_equal(values("a.tif").ravel(), expected.ravel())


@pytest.mark.parametrize(
    "axes, said", [("XYZ", "XYZ is not applied"), ("AZYX", "2 slices, 2 frames"), ("APTZYX", "is not applied")]
)
def test_axes_that_a_volume_lacks_are_reported(noise, info, axes, said):
    tifffile.imwrite("a.tif", noise(shape=(2,) * (len(axes) - 2) + (5, 7)), **GRAY, metadata={"axes": axes})
    assert said in info("a.tif")["stderr"]


def test_a_bilevel_mask_is_zeros_and_ones(noise, values):
    mask = noise(shape=(5, 7, 19)) > 0
    tifffile.imwrite("a.tif", mask, **GRAY)
    np.testing.assert_array_equal(values("a.tif"), mask)


@pytest.mark.parametrize("truncate", [False, True])
def test_an_imagej_hyperstack_has_its_channels_frames_and_calibration(noise, values, info, truncate):
    data = noise("float32", (4, 3, 2, 5, 7))
    metadata = {"axes": "TZCYX", "unit": "\\u00B5m", "spacing": 2.5, "finterval": 0.5}
    tifffile.imwrite("a.tif", data, imagej=True, resolution=(4, 2), metadata=metadata, truncate=truncate)
    np.testing.assert_array_equal(values("a.tif"), data.transpose(0, 2, 1, 3, 4))
    facts = info("a.tif")
    assert (facts["spacing"], facts["unit"], facts["frame_seconds"]) == ([0.25, 0.5, 2.5], "um", 0.5)


@pytest.mark.parametrize("axes", ["TZCYX", "CZTYX", "ZTCYX"])
def test_ome_planes_follow_their_dimension_order(noise, values, info, axes):
    data = noise("uint8", (4, 3, 2, 5, 7))
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 800, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite("a.ome.tif", data, **GRAY, metadata={"axes": axes, **sizes})
    np.testing.assert_array_equal(values("a.ome.tif"), data.transpose([axes.index(axis) for axis in "TCZYX"]))
    assert info("a.ome.tif")["spacing"] == [0.5, 0.25, 0.8]


def test_ome_planes_come_from_the_files_that_hold_them(noise, values, refused):
    planes = "".join(
        f'<TiffData FirstZ="{z}" IFD="0"><UUID FileName="z{z}.ome.tif">urn:uuid:{z}</UUID></TiffData>' for z in range(3)
    )
    for z, plane in enumerate(noise()):
        pixels = f'<Pixels DimensionOrder="XYZCT" SizeZ="3">{planes}</Pixels>'
        xml = f'<OME UUID="urn:uuid:{z}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(f"z{z}.ome.tif", plane, description=xml, metadata=None)
    np.testing.assert_array_equal(values("z1.ome.tif"), noise())
    Path("z2.ome.tif").unlink()
    refused("z1.ome.tif", "No such file", named="z2.ome.tif")


def test_ome_counts_every_directory_and_ignores_those_of_other_images(noise, values, refused):
    def save(planes):
        xml = f'<OME UUID="1"><Image><Pixels DimensionOrder="XYZCT" SizeZ="2">{planes}</Pixels></Image></OME>'
        with tifffile.TiffWriter("a.ome.tif") as file:
            file.write(noise()[0], description=xml, metadata=None)
            file.write(noise()[0, :2], subfiletype=1, metadata=None)
            file.write(noise("uint8", (9, 9)), metadata=None)
            file.write(noise()[1], metadata=None)

    save('<TiffData IFD="0"><UUID FileName="old name.tif">\n 1\n</UUID></TiffData><TiffData FirstZ="1" IFD="3"/>')
    np.testing.assert_array_equal(values("a.ome.tif"), noise()[:2])
    save('<TiffData IFD="0"/><TiffData FirstZ="1" IFD="2"/>')
    refused("a.ome.tif", "page 3 has 9 x 9")
    save('<TiffData IFD="0"/><TiffData FirstZ="1" IFD="0"><UUID>2</UUID></TiffData>')
    refused("a.ome.tif", "no FileName")


def test_one_ome_size_is_kept_without_the_others(noise, info):
    tifffile.imwrite("a.ome.tif", noise(), **GRAY, metadata={"axes": "ZYX", "PhysicalSizeZ": 3})
    assert info("a.ome.tif")["spacing"] == [1, 1, 3]


def test_a_missing_distance_between_slices_is_reported_and_not_written_as_stated(noise, texspan, info):
    tifffile.imwrite("a.ome.tif", noise(), **GRAY, metadata={"axes": "ZYX", "PhysicalSizeX": 2, "PhysicalSizeY": 2})
    tifffile.imwrite("a.tif", noise(), **GRAY, resolution=(50, 50), resolutionunit="centimeter")
    for name in ("a.ome.tif", "a.tif"):
        assert "states no distance between slices" in texspan("convert", name, "b.ome.tif").stderr
        xml = tifffile.tiffcomment("b.ome.tif")
        assert "PhysicalSizeX" in xml and "PhysicalSizeZ" not in xml
        assert "states no" not in texspan("convert", name, "b.ome.tif", "--input-spacing", "1,1,3").stderr
        assert 'PhysicalSizeZ="3000"' in tifffile.tiffcomment("b.ome.tif")


def test_a_spacing_with_no_unit_gains_none(noise, texspan):
    tifffile.imwrite("a.tif", noise(), imagej=True, resolution=(4, 4), metadata={"axes": "ZYX", "spacing": 3})
    texspan("convert", "a.tif", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert "unit" not in file.imagej_metadata
        assert (*file.pages[0].resolution, file.imagej_metadata["spacing"]) == (4, 4, 3)


def test_a_sheared_stack_has_the_distance_between_its_planes(noise, texspan):
    tifffile.imwrite("a.tif", noise("uint16"), imagej=True, resolution=(10, 10), metadata=LIGHT_SHEET)
    for name in ("b.tif", "b.ome.tif"):
        said = texspan("resample", "a.tif", name, "--matrix", "1 0 3 0  0 1 0 0  0 0 1 0", "--device", "cpu").stderr
        assert "alias" not in said
    with tifffile.TiffFile("b.tif") as file:
        assert file.imagej_metadata["spacing"] == pytest.approx(0.2)
        assert file.pages[0].resolution == pytest.approx((10, 10))
    pixels = tifffile.xml2dict(tifffile.tiffcomment("b.ome.tif"))["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == pytest.approx([0.1, 0.1, 0.2])


def test_imagej_planes_follow_a_stated_order_and_a_curve_is_reported(noise, values, info):
    data = noise(shape=(2, 3, 5, 7))
    description = "ImageJ=1\nimages=6\nchannels=2\nslices=3\norder=zct\ncf=2\nc0=5"
    tifffile.imwrite("a.tif", data, **GRAY, description=description, metadata=None)
    np.testing.assert_array_equal(values("a.tif")[0], data)
    assert "calibration curve" in info("a.tif")["stderr"]


def test_an_absurd_imagej_count_of_images_overflows_nothing(noise, refused):
    description = f"ImageJ=1\nimages={2**62}\nchannels=3"
    tifffile.imwrite("a.tif", noise("uint8", (5, 7, 3)), photometric="rgb", description=description, metadata=None)
    refused("a.tif", "plane 2 is missing")


def test_a_transparency_mask_is_no_slice(noise, values):
    with tifffile.TiffWriter("a.tif") as file:
        for plane in noise("uint8"):
            file.write(plane, metadata=None)
            file.write(plane > 99, photometric="mask", subfiletype=4, metadata=None)
    np.testing.assert_array_equal(values("a.tif"), noise("uint8"))


def test_the_fill_order_is_applied_and_the_orientation_reported(noise, values, info):
    pytest.importorskip("PIL.Image").fromarray(noise("uint8")[0]).save("a.tif", tiffinfo={266: 2, 274: 3})
    assert not np.array_equal(tifffile.imread("a.tif"), noise("uint8")[0])
    np.testing.assert_array_equal(values("a.tif"), tifffile.imread("a.tif"))
    assert "Orientation" in info("a.tif")["stderr"]


def test_a_stack_in_one_directory_needs_its_strips_in_order(noise, refused):
    tifffile.imwrite("a.tif", noise(), imagej=True, truncate=True, rowsperstrip=1)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        offsets = file.pages[0].tags["StripOffsets"]
        offsets.overwrite([offsets.value[i] for i in (0, 2, 1, 3, 4)])
    refused("a.tif", "plane 2 is missing")


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_color_samples_are_channels(noise, values, planar):
    data = noise("uint8", (2, 3, 5, 7))
    stored = data if planar == "separate" else data.transpose(0, 2, 3, 1)
    tifffile.imwrite("a.tif", stored, photometric="rgb", planarconfig=planar)
    np.testing.assert_array_equal(values("a.tif")[0], data.transpose(1, 0, 2, 3))


@pytest.mark.parametrize("name", ["b.tif", "b.ome.tif"])
@pytest.mark.parametrize(
    "dtype, shape",
    [
        ("uint16", (3, 5, 7)),
        ("float64", (5, 7)),
        ("int16", (2, 3, 5, 7)),
        ("uint8", (1, 3, 4, 5, 7)),
        ("float32", (3, 2, 4, 5, 7)),
    ],
)
def test_tifffile_reads_what_is_written(noise, texspan, values, name, dtype, shape):
    data = noise(dtype, shape)
    np.save("a.npy", data)
    texspan("convert", "a.npy", name, "--input-spacing", "0.3,0.5,2")
    expected = np.moveaxis(data, 1, -1 if dtype == "uint8" else 2).squeeze() if data.ndim == 5 else data
    np.testing.assert_array_equal(tifffile.imread(name), expected, strict=True)
    np.testing.assert_array_equal(values(name), data, strict=True)
    with tifffile.TiffFile(name) as file:
        if file.is_ome:
            pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
            assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [300, 500, 2000]
        else:
            assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("mm", 2)
            assert file.pages[0].resolution == pytest.approx((1 / 0.3, 2), rel=1e-8)


def test_pages_of_two_sizes_are_refused(noise, refused):
    tifffile.imwrite("a.tif", noise(shape=(5, 7)))
    tifffile.imwrite("a.tif", noise(shape=(5, 9)), append=True)
    refused("a.tif", "page 2 has 9 x 5")


@pytest.mark.parametrize(
    "dtype, shape", [("uint8", (5, 7)), ("uint16", (5, 7)), ("uint8", (5, 7, 3)), ("uint8", (5, 7, 4))]
)
def test_a_png_gives_its_pixels(noise, values, refused, dtype, shape):
    data = noise(dtype, shape)
    pytest.importorskip("PIL.Image").fromarray(data).save("a.png")
    np.testing.assert_array_equal(
        values("a.png").squeeze(), data if data.ndim == 2 else data.transpose(2, 0, 1), strict=True
    )
    Path("a.png").write_bytes(Path("a.png").read_bytes()[:-30])
    refused("a.png", "truncated")


def test_a_png_past_the_limit_is_not_called_truncated(refused):
    pytest.importorskip("PIL.Image").new("L", (1_000_001, 1)).save("a.png")
    refused("a.png", "1000001 x 1", "limit of 1000000")


@pytest.fixture(params=["tif", "png"])
def slices(noise, request):
    """A folder with the slices 8 to 12, whose names sort wrongly as text."""
    Path("scan").mkdir()
    for number, plane in enumerate(noise("uint16", (5, 6, 7)), 8):
        pytest.importorskip("PIL.Image").fromarray(plane).save(f"scan/run2 z{number}.{request.param}")
    for name in ("notes.txt", f"._run2 z8.{request.param}"):
        Path("scan", name).write_text("not a slice")
    return request.param


def test_a_folder_is_read_in_numeric_order(slices, noise, values):
    np.testing.assert_array_equal(values("scan/"), noise("uint16", (5, 6, 7)))


def test_a_folder_with_a_missing_slice_is_refused(slices, refused):
    Path(f"scan/run2 z10.{slices}").unlink()
    refused("scan", "missing", "z9", "z11")


@pytest.mark.parametrize("other", ["run3 z8", "mask 13"])
def test_a_folder_with_two_series_is_refused(slices, refused, other):
    Path(f"scan/{other}.{slices}").write_bytes(Path(f"scan/run2 z8.{slices}").read_bytes())
    refused("scan", "more than one series")
