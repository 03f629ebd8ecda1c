"""Channels, their names and types in TIFF outputs, against ImageJ and tifffile."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

tifffile = pytest.importorskip("tifffile")
JAR = Path("/usr/share/java/ij.jar")
NAMES = ["DAPI", 'a<b>&"c" {0}', "β-tubulin 🔬", "two\nlines=2"]
# For each file: its sizes, the value at (2, 1) in each plane, and the file as ImageJ saves it.
MACRO = """
names = split(getArgument(), ",");
for (i = 0; i < names.length; i++) {
    open(names[i]);
    getDimensions(width, height, channels, slices, frames);
    line = "" + bitDepth() + " " + frames + " " + slices + " " + channels;
    for (plane = 1; plane <= nSlices; plane++) {
        setSlice(plane);
        value = getPixel(2, 1);
        if (bitDepth() == 24) value = value & 0xffffff; else value = calibrate(value);
        line = line + " " + d2s(value, 4);
    }
    File.saveString(line, names[i] + ".txt");
    saveAs("tiff", replace(names[i], ".tif", "-saved.tif"));
}
"""


@pytest.fixture
def imagej(tmp_path):
    """What ImageJ finds in each file: its bits, and an array by frame, slice and channel."""
    if not (JAR.exists() and shutil.which("java") and shutil.which("xvfb-run")):
        pytest.skip("needs ImageJ, Java and Xvfb")

    def run(names):
        Path("open.ijm").write_text(MACRO)
        files = ",".join(str(tmp_path / name) for name in names)
        java = ["java", f"-Duser.home={tmp_path}", "-jar", JAR, "-batch", tmp_path / "open.ijm", files]
        # ImageJ waits at a dialog if it cannot open a file.
        subprocess.run(["xvfb-run", "-a", "timeout", "60", *java], check=True)
        rows = [np.loadtxt(f"{name}.txt") for name in names]
        return [(row[0], row[4:].reshape(row[1:4].astype(int))) for row in rows]

    return run


def channel_names(file):
    xml = ElementTree.fromstring(tifffile.tiffcomment(file))
    return [channel.get("Name") for channel in xml.iterfind(".//{*}Channel")]


def test_imagej_finds_every_channel_type_and_name(noise, texspan, imagej):
    cases = [("uint8", 2), ("int8", 3), ("uint16", 3), ("int16", 4), ("int32", 2), ("float16", 5), ("float32", 4)]
    expected = {}
    for dtype, channels in cases:
        data = noise("int16" if dtype == "int32" else dtype, (2, channels, 3, 5, 7)).astype(dtype)
        np.save("a.npy", data)
        said = texspan("convert", "a.npy", f"{dtype}.tif").stderr
        assert (f"ImageJ has no {dtype}" in said) if dtype in ("int8", "float16") else said == ""
        expected[f"{dtype}.tif"] = data[..., 1, 2].transpose(0, 2, 1)

    data = noise("uint8", (2, 3, 4, 5, 7))
    metadata = {"axes": "TZCYX", "Channel": {"Name": [f"n{i}" for i in range(4)]}}
    tifffile.imwrite("a.ome.tif", data, photometric="minisblack", metadata=metadata)
    xml = ElementTree.fromstring(tifffile.tiffcomment("a.ome.tif"))
    for channel, name in zip(xml.iterfind(".//{*}Channel"), NAMES, strict=True):
        channel.set("Name", name)
    tifffile.tiffcomment("a.ome.tif", ElementTree.tostring(xml, "utf-8"))
    assert texspan("convert", "a.ome.tif", "named.tif").stderr == ""
    expected["named.tif"] = data[..., 1, 2]

    for dtype, depth in (("uint8", 2), ("uint16", 1), ("uint16", 2)):
        data, name = noise(dtype, (depth, 5, 7, 3)), f"rgb_{dtype}_{depth}.tif"
        tifffile.imwrite("a.tif", data, photometric="rgb")
        texspan("convert", "a.tif", name)
        packed = data[:, 1, 2] @ [[65536], [256], [1]]
        expected[name] = (packed if dtype == "uint8" else data[:, 1, 2])[None]
    texspan("resample", "a.tif", "blended.tif", "--device", "cpu")
    expected["blended.tif"] = data[None, :, 1, 2]

    for (name, planes), (bits, found) in zip(expected.items(), imagej(expected), strict=True):
        np.testing.assert_allclose(found, planes.astype(float), atol=1e-4, err_msg=name)
        assert (bits == 24) == (name == "rgb_uint8_2.tif")
    texspan("convert", "named-saved.tif", "b.ome.tif")
    # ImageJ itself garbles the last character of the third name.
    assert [name[:9] for name in channel_names("b.ome.tif")] == [name[:9] for name in NAMES]


@pytest.mark.parametrize("order", "<>")
def test_four_named_channels_stay_four_named_pages(noise, texspan, order):
    data = noise("uint8", (3, 4, 5, 7))
    tifffile.imwrite("a.tif", data, imagej=True, byteorder=order, metadata={"axes": "ZCYX", "Labels": NAMES * 3})
    for source, target in (("a.tif", "b.ome.tif"), ("b.ome.tif", "c.tif")):
        assert texspan("convert", source, target).stderr == ""
        with tifffile.TiffFile(target) as file:
            assert (file.series[0].axes, len(file.pages)) == ("ZCYX", 12)
            np.testing.assert_array_equal(file.asarray(), data)
    assert channel_names("b.ome.tif") == NAMES
    with tifffile.TiffFile("c.tif") as file:
        assert file.imagej_metadata["Labels"] == NAMES * 3


def test_labels_of_slices_name_no_channel_and_a_control_character_leaves_the_xml_valid(noise, texspan):
    for labels, names in ((list("abcd"), [None, None]), (["a\x01b", ""] * 2, ["a b", ""])):
        tifffile.imwrite("a.tif", noise(shape=(2, 2, 5, 7)), imagej=True, metadata={"axes": "ZCYX", "Labels": labels})
        texspan("convert", "a.tif", "b.ome.tif")
        assert channel_names("b.ome.tif") == names


@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_a_type_that_imagej_cannot_open_keeps_its_values_with_a_warning(noise, texspan, dtype):
    np.save("a.npy", noise(dtype))
    assert "ImageJ has no " + dtype in texspan("convert", "a.npy", "a.tif").stderr
    np.testing.assert_array_equal(tifffile.imread("a.tif"), noise(dtype), strict=True)


def test_scaled_values_are_rounded_to_a_type_that_imagej_has(noise, texspan):
    nib = pytest.importorskip("nibabel")
    scan = nib.Nifti1Image(noise().T, np.eye(4))
    scan.header.set_slope_inter(0.3, 7)
    scan.to_filename("a.nii")
    assert "rounded to float32" in texspan("convert", "a.nii", "a.tif").stderr
    expected = nib.load("a.nii").get_fdata().T.astype("float32")
    np.testing.assert_array_equal(tifffile.imread("a.tif"), expected, strict=True)
