"""From every format to every other: an outside reader finds each voxel at its place, or there was a warning.

A volume is its values, as (frame, channel, z, y, x), and its affine from voxels to RAS millimeters.
"""

import csv
import itertools
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

gemmi, mrcfile, nibabel, nrrd, pydicom, sitk, tifffile = map(
    pytest.importorskip, ["gemmi", "mrcfile", "nibabel", "nrrd", "pydicom", "SimpleITK", "tifffile"]
)

LPS = np.diag([-1.0, -1, 1, 1])
SPACES = {"left-posterior": LPS, "right-anterior": np.eye(4), "left-anterior": np.diag([-1.0, 1, 1, 1])}
MILLIMETERS = {"mm": 1, "unknown": 1, "": 1, "um": 1e-3, "µm": 1e-3, "micron": 1e-3, "nm": 1e-6, "angstrom": 1e-7}
INPUTS = ["nii.gz", "nrrd", "mha", "mrc", "tif", "npy", "hdr", "ome.tif", "png", "dicom", "mgz"]
OUTPUTS = ["nii", "nhdr", "mha", "mrc", "tif", "ome.tif", "npy", "mgh"]


def affine_of(axes, origin=(0, 0, 0), unit=1):
    affine = np.eye(4)
    axes = np.array(axes)[:3, :3]
    affine[: len(axes), : len(axes)] = axes * unit
    affine[: min(len(origin), 3), 3] = np.multiply(origin[:3], unit)
    return affine


def arranged(array, axes):
    """`axes` has a letter of TCZYX for each axis of `array`."""
    missing = [letter for letter in "TCZYX" if letter not in axes]
    array = array.reshape(array.shape + (1,) * len(missing))
    return array.transpose([[*axes, *missing].index(letter) for letter in "TCZYX"])


def read_nifti(file):
    image = nibabel.load(file)
    data = np.asarray(image.dataobj)
    axes = "XYZTC"[: data.ndim]
    if data.dtype.names:
        data, axes = np.stack([data[name] for name in data.dtype.names], -1), axes + "C"
    return arranged(data, axes), affine_of(
        image.affine, image.affine[:3, 3], MILLIMETERS[image.header.get_xyzt_units()[0]]
    )


def read_mgh(file):
    image = nibabel.load(file)
    return arranged(np.asarray(image.dataobj), "XYZT"[: image.ndim]), image.affine


def read_nrrd(file):
    data, header = nrrd.read(str(file))
    spatial = iter("XYZ")
    axes = [next(spatial) if kind == "domain" else "T" if kind in ("time", "list") else "C" for kind in header["kinds"]]
    if "space directions" not in header:
        return arranged(data, axes), np.eye(4)
    steps = [step for step, axis in zip(header["space directions"], axes, strict=True) if axis in "XYZ"]
    affine = affine_of(np.transpose(steps), header["space origin"], MILLIMETERS[header.get("space units", [""])[0]])
    return arranged(data, axes), SPACES[header.get("space", "left-posterior").split("-superior")[0]] @ affine


def read_with_itk(file):
    image = sitk.ReadImage(file)
    rank = image.GetDimension()
    axes = "TZYX"[-rank:] + "C" * (image.GetNumberOfComponentsPerPixel() > 1)
    affine = affine_of(np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing(), image.GetOrigin())
    return arranged(sitk.GetArrayFromImage(image), axes), LPS @ affine


def read_mrc(file):
    with mrcfile.open(file) as opened:
        data, header = opened.data.copy(), opened.header
        data = arranged(data, "TZYX"[-data.ndim :])
        if not any(header.cella.item()):
            return data, np.eye(4)
        cell = np.array(gemmi.UnitCell(*opened.voxel_size.item(), *header.cellb.item()).orth.mat.tolist())
        axes = cell[:, [header.mapc - 1, header.mapr - 1, header.maps - 1]]
        start = axes @ [header.nxstart, header.nystart, header.nzstart]
        return data, affine_of(axes, header.origin.item() if any(header.origin.item()) else start, 1e-7)


def read_tiff(file):
    with tifffile.TiffFile(file) as opened:
        series = opened.series[0]
        data = arranged(series.asarray(), series.axes.replace("S", "C").replace("I", "Z").replace("Q", "Z"))
        if opened.is_ome:
            pixels = ElementTree.fromstring(opened.ome_metadata).find(".//{*}Pixels").attrib
            sizes = [(pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "um")) for a in "XYZ"]
            return data, affine_of(np.diag([float(size) * MILLIMETERS[unit] if size else 1 for size, unit in sizes]))
        facts = opened.imagej_metadata or {}
        steps = [*np.reciprocal(opened.pages[0].resolution, dtype=float), facts.get("spacing", 1)]
        return data, affine_of(np.diag(steps), unit=MILLIMETERS[facts["unit"]]) if "unit" in facts else np.eye(4)


def read_npy(file):
    data = np.load(file)
    return arranged(data, "TCZYX" if data.ndim == 5 else "TZYX"[-data.ndim :]), np.eye(4)


READERS = {"nii": read_nifti, "gz": read_nifti, "nhdr": read_nrrd, "mrc": read_mrc, "map": read_mrc}
READERS |= {"tif": read_tiff, "npy": read_npy, "mgh": read_mgh}


def read(file):
    return READERS.get(str(file).split(".")[-1], read_with_itk)(file)


def write_dicom(folder, slices, to_lps):
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    steps = np.linalg.norm(to_lps[:3, :2], axis=0)
    for z, pixels in enumerate(slices):
        image = pydicom.Dataset()
        image.SOPClassUID, image.SeriesInstanceUID = pydicom.uid.CTImageStorage, "1.2.3"
        image.set_pixel_data(pixels, "MONOCHROME2", 16)
        image.PixelSpacing = steps[::-1].round(8).tolist()
        image.ImageOrientationPatient = (to_lps[:3, :2] / steps).T.round(8).ravel().tolist()
        image.ImagePositionPatient = (to_lps[:3] @ [0, 0, z, 1]).round(8).tolist()
        image.save_as(f"{folder}/{z}", enforce_file_format=True)


def write(kind, random):
    """Saves a random volume that the format holds, with its own tool, and returns it."""
    types = {"mrc": ["int8", "int16", "uint16", "float32"], "tif": ["uint8", "uint16", "float32"]}
    types |= {"hdr": ["uint8", "int16", "int32", "float64"], "png": ["uint8"], "dicom": ["int16", "uint16"]}
    types |= {"mgz": ["uint8", "int16", "uint16", "int32", "float32"]}
    dtype = random.choice(types.get(kind, ["uint8", "int8", "int16", "uint16", "int32", "float32", "float64"]))
    frames = 1 if kind in ("png", "dicom") else random.choice([1, 1, 2])
    channels = random.choice(
        [1] if kind in ("mrc", "hdr", "dicom", "mgz") else [1, 3] if kind == "png" else [1, 1, 2, 3]
    )
    data = random.integers(0, 127, (frames, channels, *random.permutation([5, 7, 9]))).astype(dtype)
    spacing, origin = random.uniform(0.3, 3, 3), random.uniform(-90, 90, 3) * random.integers(2)
    turn = [np.eye(3), np.eye(3)[random.permutation(3)], Rotation.random(rng=random).as_matrix()][random.integers(3)]
    turn = turn * [random.choice([1, 1, -1]), 1, 1]
    if kind != "mha" and random.random() < 0.25:
        turn = turn @ [[1, 0, 0], [0, 1, 0.3], [0, 0, 1]]
    affine, unit, file = affine_of(turn * spacing, origin), str(random.choice(["mm", "micron"])), f"in.{kind}"
    if kind == "nii.gz":
        image = nibabel.Nifti1Image(data.transpose(4, 3, 2, 0, 1)[(..., 0) if channels == 1 else ...], affine)
        image.header.set_xyzt_units(unit)
        nibabel.save(image, file)
    elif kind == "nrrd":
        space = str(random.choice(list(SPACES)))
        stated = (SPACES[space] @ affine)[:3].T
        header = {"space": f"{space}-superior", "space units": [unit] * 3, "space origin": stated[3]}
        header |= {"space directions": [[np.nan] * 3, *stated[:3], [np.nan] * 3], "encoding": "gzip"}
        nrrd.write(file, data.transpose(1, 4, 3, 2, 0), header | {"kinds": ["vector", *["domain"] * 3, "list"]})
    elif kind == "mha":
        unit = "mm"
        images = [sitk.GetImageFromArray(np.moveaxis(frame, 0, -1).squeeze(), channels > 1) for frame in data]
        for image in images:
            image.SetSpacing(spacing)
            image.SetOrigin(LPS[:3, :3] @ origin)
            image.SetDirection((LPS[:3, :3] @ turn).ravel())
        sitk.WriteImage(sitk.JoinSeries(images) if frames > 1 else images[0], file)
    elif kind == "mrc":
        unit, affine = "angstrom", affine_of(np.diag(spacing), origin)
        with mrcfile.new(file, data.squeeze(), overwrite=True) as opened:
            opened.voxel_size, opened.header.origin = tuple(spacing), tuple(origin)
    elif kind == "tif":
        affine, facts = affine_of(np.diag(spacing)), {"axes": "TZCYX", "spacing": spacing[2], "unit": unit}
        tifffile.imwrite(file, data.swapaxes(1, 2), imagej=True, resolution=tuple(1 / spacing[:2]), metadata=facts)
    elif kind == "ome.tif":
        unit, affine = "um", affine_of(np.diag(spacing))
        facts = {f"PhysicalSize{axis}": step for axis, step in zip("XYZ", spacing, strict=True)}
        tifffile.imwrite(file, data, photometric="minisblack", metadata=facts | {"axes": "TCZYX"})
    elif kind == "hdr":
        unit = "mm"
        nibabel.save(nibabel.Spm2AnalyzeImage(data[:, 0].T, affine), file)
    elif kind == "mgz":
        unit = "mm"
        nibabel.save(nibabel.MGHImage(data[:, 0].T.squeeze(), affine), file)
    elif kind == "dicom":
        unit = "mm"
        affine[:3, 2] *= np.sign(np.linalg.det(affine))
        write_dicom(file, data[0, 0], LPS @ affine)
    elif kind == "png":
        unit, affine, data = "mm", np.eye(4), data[:, :, :1]
        sitk.WriteImage(sitk.GetImageFromArray(np.moveaxis(data[0, :, 0], 0, -1).squeeze(), channels > 1), file)
    else:
        unit, affine = "mm", np.eye(4)
        np.save(file, data)
    return data, affine_of(affine, affine[:3, 3], MILLIMETERS[unit])


def check(texspan, file, data, affine, kind, *flags):
    """Returns what the command said."""
    result = texspan("convert", file, f"out.{kind}", *flags, status=None)
    said = f"{file} to {kind}: {result.stderr}"
    if result.returncode != 0:
        assert kind in ("mrc", "mgh") and (data.shape[1] > 1 or "cannot hold the value" in said), said
        return said
    found, placed = read(f"out.{kind}")
    np.testing.assert_allclose(found, data, rtol=1e-7, err_msg=said)
    sides = data.shape[:1:-1]
    corners = np.transpose([[*corner, 1] for corner in itertools.product(*[(0, side - 1) for side in sides])])
    in_place = np.abs((placed - affine) @ corners).max() < 1e-3 * np.linalg.norm(affine[:3, :3], axis=0).min()
    warned = any(word in result.stderr.partition("cannot hold")[2] for word in ("spacing", "origin", "directions"))
    assert in_place != warned and (in_place or kind not in ("nii", "nhdr", "mha", "mgh")), said
    return result.stderr


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("kind", INPUTS)
def test_a_random_volume_keeps_its_values_and_its_place(texspan, kind, output):
    random = np.random.default_rng([INPUTS.index(kind), OUTPUTS.index(output)])
    for _ in range(4):
        said = check(texspan, f"in.{kind}", *write(kind, random), output)
        assert said == "" or output not in ("nii", "nhdr", "mha")


def read_real(file, row):
    if file.suffix == ".raw":
        shape = [int(row[side]) for side in ("nz", "ny", "nx")]
        return arranged(np.fromfile(file, row["stored_type"]).reshape(shape), "ZYX"), np.eye(4)
    if file.is_dir():
        # ITK would straighten a tilted series, so each slice is asked where it lies.
        slices = sorted(map(read_with_itk, file.iterdir()), key=lambda each: each[1][2, 3])
        affine = slices[0][1]
        affine[:3, 2] = slices[1][1][:3, 3] - affine[:3, 3]
        return np.concatenate([data for data, _ in slices], axis=2), affine
    if file.suffix == ".dcm":
        (data, affine), tags = read_with_itk(file), pydicom.dcmread(file)
        return data * float(tags.get("DoseGridScaling", 1)), affine if "ImagePositionPatient" in tags else np.eye(4)
    return read_nrrd(file) if "bz2" in file.name else read_with_itk(file) if file.suffix == ".nhdr" else read(file)


def test_a_real_volume_keeps_its_values_and_its_place(texspan, volumes):
    with open(volumes / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    # ITK reads the first of these short, and refuses the second. test_real_files.py has their values.
    rows = [row for row in rows if row["file"] not in ("meta/frogtissue.mhd", "nrrd/headsq/quarter.nhdr")]
    assert rows
    for row in rows:
        file = volumes / row["file"]
        raw = ["--raw-size", ",".join(row[side] for side in ("nx", "ny", "nz")), "--raw-type", row["stored_type"]]
        data, affine = read_real(file, row)
        for output in OUTPUTS:
            check(texspan, file, data, affine, output, *(raw if file.suffix == ".raw" else []))
