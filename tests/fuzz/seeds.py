"""Writes small sound files for the fuzzer to start from, in a folder for each target: seeds.py FOLDER."""

import bz2
import gzip
import io
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import pydicom
import scipy.io
import tifffile
from PIL import Image

NEXT = b"<next file>"
VOXELS = np.arange(30, dtype="<i2").reshape(2, 3, 5)
RAW = VOXELS.tobytes()
COLOR = np.arange(8 * 8 * 3, dtype="u1").reshape(8, 8, 3)


def saved(write):
    """The bytes that `write` puts in the stream that it is given."""
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def device_code():
    def fatbinary(kind, image):
        return (
            struct.pack("<IHHQHHIQIIII", 0xBA55ED50, 1, 16, 32 + len(image), kind, 1, 32, len(image), 0, 0, 0, 90)
            + image
        )

    yield fatbinary(
        1, b'// c\n.file "a"\n.func (.b32 r) f();\n.func f() { { tex reference; } }\n.entry kernel(a) { f; }'
    )
    # Names, symbols, a kernel's code and its relocations, each as name, type, link, info, entry size and contents.
    sections = [
        (0, 3, 0, 0, 0, b"\0.text.kernel\0reference\0"),
        (0, 2, 0, 0, 24, struct.pack("<I20x", 14)),
        (1, 1, 0, 0, 0, b""),
        (0, 9, 1, 2, 16, bytes(16)),
    ]
    table, contents = b"", b""
    for name, kind, link, info, entry_size, data in sections:
        table += struct.pack("<II16xQQII8xQ", name, kind, 64 * 5 + len(contents), len(data), link, info, entry_size)
        contents += data
    yield fatbinary(2, struct.pack("<4s36xQ10xHHH", b"\x7fELF", 64, 64, 4, 0) + table + contents)
    yield from (b"_Z6kernelyPfi", b"_ZN2ns6kernelIfLi3EEEvPT_yPFviE")


def dicom():
    uid = pydicom.uid

    def dataset(**elements):
        result = pydicom.Dataset()
        result.update(elements)
        return result

    def image(pixels, syntax=uid.ExplicitVRLittleEndian, stream=None, **elements):
        result = dataset(SOPClassUID="1.2", SOPInstanceUID="1.3")
        kind = "RGB" if pixels is COLOR else "MONOCHROME2"
        result.set_pixel_data(pixels, kind, 8 * pixels.itemsize, generate_instance_uid=False)
        result.update(elements)
        if syntax == uid.RLELossless:
            result.compress(syntax, generate_instance_uid=False)
        elif stream:
            result.PixelData = pydicom.encaps.encapsulate([stream], 2)
        result.file_meta.TransferSyntaxUID = syntax
        return saved(lambda file: result.save_as(file, enforce_file_format=True))

    place = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": [0.5, 2]}
    groups = {
        "SharedFunctionalGroupsSequence": [dataset(PlaneOrientationSequence=[dataset(**place)])],
        "PerFrameFunctionalGroupsSequence": [
            dataset(PlanePositionSequence=[dataset(ImagePositionPatient=[0, 0, z], RescaleSlope=z)]) for z in (1, 2)
        ],
    }
    for syntax in (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.RLELossless):
        yield image(VOXELS, syntax, **groups)
        yield image(COLOR, syntax, PhotometricInterpretation="YBR_FULL")
    yield image(VOXELS, uid.ExplicitVRBigEndian, GridFrameOffsetVector=[0, 3], DoseGridScaling=0.5, SliceThickness=2)
    yield NEXT.join(image(VOXELS[0], ImagePositionPatient=[0, 0, z], RescaleIntercept=z, **place) for z in (0, 1, 2))
    yield NEXT.join(image(VOXELS[0], InstanceNumber=number)[132:] for number in (1, 2))
    names = {"SpecificCharacterSet": "ISO_IR 100", "SeriesDescription": "Schädel", "Modality": "CT"}
    yield NEXT.join(
        image(VOXELS[0], ImagePositionPatient=[0, 0, z], SeriesInstanceUID=f"1.{n}", SeriesNumber=n, **names, **place)
        for z, n in ((0, 1), (1, 1), (3.5, 1), (0, 2))
    )
    for pixels in (COLOR, COLOR[..., 0].copy()):
        picture = Image.fromarray(pixels)
        yield image(pixels, uid.JPEGBaseline8Bit, saved(lambda file, p=picture: p.save(file, "JPEG", optimize=True)))
        yield image(pixels, uid.JPEG2000, saved(lambda file, p=picture: p.save(file, "JPEG2000", no_jp2=True)))
    for name in ("MR_small_jpeg_ls_lossless.dcm", "SC_rgb_jpeg_gdcm.dcm"):
        yield (Path(pydicom.__file__).parent / "data/test_files" / name).read_bytes()


def metaimage():
    start = b"ObjectType = Image\nNDims = 3\nDimSize = 5 3 2\nElementType = MET_SHORT\n"
    place = b"TransformMatrix = 0 1 0 1 0 0 0 0 1\nOffset = 1 2 3\nElementSpacing = 0.5 1 2e0\nDistanceUnits = um\n"
    scale = b"ElementToIntensityFunctionSlope = 2\nElementToIntensityFunctionOffset = 1\nElementByteOrderMSB = True\n"
    local, halves = b"ElementDataFile = LOCAL\n", NEXT + RAW[:30] + NEXT + RAW[30:]
    yield start + place + scale + local + RAW
    yield start + b"CompressedData = True\nCompressedDataSize = 60\n" + local + zlib.compress(RAW)
    yield start + b"BinaryData = False\n" + local + b"1 " * 30
    yield start + b"HeaderSize = -1\nElementDataFile = 1.raw\n" + NEXT + b"junk" + RAW
    yield start + b"ElementDataFile = LIST 2D\n1.raw\n2.raw\n" + halves
    yield start + b"ElementDataFile = %01d.raw 1 2 1\n" + halves
    yield b"NDims = 4\nDimSize = 5 1 1 2\nElementNumberOfChannels = 3\nElementType = MET_USHORT\n" + local + RAW


def mgh():
    table = struct.pack(">4i2s3i2s16x", 1, -2, 1, 2, b"a", 1, 0, 2, b"b")
    tags = table + struct.pack(">iq2s", 3, 2, b"c") + struct.pack(">2i2s", 30, 2, b"d")
    for voxels in (VOXELS, VOXELS.reshape(1, 3, 5, 2).astype("f4")):
        contents = nibabel.MGHImage(voxels, np.diag([1, 2, 3, 1])).to_bytes() + tags
        yield from (contents, gzip.compress(contents, mtime=0))


def mrc():
    for voxels in (VOXELS, VOXELS.astype(">f4"), VOXELS[0].astype("i1"), VOXELS.reshape(2, 3, 1, 5).astype("f2")):
        with tempfile.TemporaryDirectory() as folder:
            with mrcfile.new(f"{folder}/a.mrc", voxels) as file:
                file.voxel_size = 1.5
                file.header.label[0] = b""
            contents = Path(folder, "a.mrc").read_bytes()
        yield from (contents, gzip.compress(contents, mtime=0))


def nifti():
    place = np.array([[0, 2, 0, 1], [0.5, 0, 0, 2], [0, 0, 3, 3], [0, 0, 0, 1]])
    for kind in (nibabel.Nifti1Image, nibabel.Nifti2Image):
        for voxels, order in ((VOXELS, "<"), (VOXELS[0], ">"), (VOXELS.reshape(1, 1, 5, 2, 3).astype("f4"), "<")):
            image = kind(voxels, place, kind.header_class(endianness=order), dtype=voxels.dtype)
            image.set_qform(place, 1)
            image.header.set_xyzt_units("micron", "msec")
            yield from (image.to_bytes(), gzip.compress(image.to_bytes(), mtime=0))
    for kind in (nibabel.Nifti1Pair, nibabel.AnalyzeImage):
        yield kind(VOXELS, place).header.binaryblock + NEXT + RAW


def npy():
    arrays = (
        VOXELS,
        VOXELS.T,
        VOXELS.reshape(10, 3).astype(">f8"),
        VOXELS.reshape(2, 3, 1, 1, 5) > 9,
        np.zeros((0, 2)),
    )
    for array in arrays:
        for version in (1, 2):
            yield saved(lambda file, a=array, v=version: np.lib.format.write_array(file, a, (v, 0)))


def nrrd():
    start = b"NRRD0005\n# c\ntype: short\ndimension: 3\nsizes: 5 3 2\nendian: little\nSegment0_ID:=a\n"
    space = (
        b'space: RAS\nspace directions: (1,0,0) (0,2,0) (0,0,3)\nspace origin: (1,2,3)\nspace units: "um" "um" "um"\n'
    )
    axes = b'spacings: 1 2 3\naxis mins: 0 1 2\naxis maxs: 5 7 8\ncenters: cell node ???\nunits: "mm" "cm" "s"\n'
    other = b"space dimension: 2\nspace directions: none (1,0) (0,1)\nmeasurement frame: (1,0) (0,1)\n"
    halves = NEXT + RAW[:30] + NEXT + RAW[30:]
    yield start + space + b"encoding: raw\n\n" + RAW
    yield (
        start
        + axes
        + b"kinds: domain space time\nencoding: gzip\nbyte skip: 1\n\n"
        + gzip.compress(b"x" + RAW, mtime=0)
    )
    yield start + other + b"kinds: list domain domain\nencoding: bzip2\n\n" + bz2.compress(RAW)
    yield start + b'labels: "a" "b" "c"\nold min: 0\nold max: 1\nencoding: text\nline skip: 1\n\nskipped\n' + b"1 " * 30
    yield start + b"content: a\nsample units: b\nmin: 0\nencoding: hex\n\n" + RAW.hex().encode()
    yield start + b"encoding: raw\nbyte skip: -1\ndata file: 1.raw\n" + NEXT + b"junk" + RAW
    yield start + b"encoding: raw\ndata file: LIST 2\n1.raw\n2.raw\n" + halves
    yield start + b"encoding: raw\ndata file: %01d.raw 1 2 1 2\n" + halves


def points():
    yield b'Title\r\n\r\nname,X (mm),y,z\r\n"a, ""b""\n",1.5,-2,3e1\r\n,,,\r\n'
    yield "x\ty\n1,5\t\u22122\n".encode("utf-16")
    yield from (b"\xef\xbb\xbfsep=;\na;1,125;2;3\n", b"# x y z\n1  2 3\n")


def slices():
    picture = Image.fromarray(COLOR)
    for each in (picture, picture.convert("1"), picture.quantize(4), Image.fromarray(VOXELS[0].astype("u2"))):
        for names in (b"a", b"s1_t9\ns1_t10\ns1_t11", b"0010\n0020"):
            yield saved(lambda file, p=each: p.save(file, "PNG")) + NEXT + names


def tiff():
    def written(voxels, photometric="minisblack", **options):
        return saved(lambda file: tifffile.imwrite(file, voxels, photometric=photometric, **options))

    hyperstack = np.arange(120, dtype="u2").reshape(2, 2, 2, 3, 5)
    imagej = {"axes": "TZCYX", "unit": "um", "spacing": 2, "finterval": 3, "tunit": "ms", "cf": 0, "c0": 1, "c1": 2}
    yield written(VOXELS, resolution=(20, 30), resolutionunit="centimeter", byteorder=">", rowsperstrip=2)
    yield written(VOXELS, bigtiff=True, compression="zlib", predictor=True, tile=(16, 16))
    yield written(VOXELS[0] > 9)
    yield written(COLOR.T, "rgb", planarconfig="separate")
    yield written(hyperstack)
    yield from (written(hyperstack, imagej=True, metadata=imagej, truncate=short) for short in (False, True))
    yield written(hyperstack, ome=True, metadata={"axes": "TZCYX", "PhysicalSizeX": 2, "TimeIncrement": 3, "UUID": "1"})
    ome = (
        '<OME><Image><Pixels DimensionOrder="XYZCT" SizeZ="2"><TiffData IFD="0"/><TiffData FirstZ="1" PlaneCount="1">'
        '<UUID FileName="b.tif">2</UUID></TiffData></Pixels></Image></OME>'
    )
    yield written(VOXELS[0], description=ome, metadata=None) + NEXT + written(VOXELS[1])
    for compression in ("tiff_lzw", "packbits", "jpeg"):
        yield saved(lambda file, c=compression: Image.fromarray(COLOR).save(file, "TIFF", compression=c))


def transform():
    text = ""
    for name, parameters in {
        "AffineTransform_double_3_3": "1 0 0 0 2 0 0 0 1 4 5 6",
        "Euler3DTransform_double_3_3": "0.1 0.2 0.3 4 5 6",
        "Euler2DTransform_float_2_2": "0.1 4 5",
        "Similarity3DTransform_double_3_3": "0.1 0.2 0.3 4 5 6 2",
        "TranslationTransform_double_3_3": "4 5 6",
    }.items():
        member = f"Transform: {name}\nParameters: {parameters}\nFixedParameters: 1 2 3\n"
        yield f"#Insight Transform File V1.0\n{member}".encode()
        text += member
    yield f"Transform: CompositeTransform_double_3_3\n{text}".encode()
    variables = {"AffineTransform_double_2_2": np.array([[1.0, 0, 0, 1, 2, 3]]).T, "fixed": np.zeros((2, 1))}
    yield saved(lambda file: scipy.io.savemat(file, variables, format="4"))
    yield b"1 0 0 4 # c\r\n0 1 0 5\r\n0 0 1e0 6\r\n0 0 0 1\r\n"


TARGETS = (device_code, dicom, metaimage, mgh, mrc, nifti, npy, nrrd, points, slices, tiff, transform)


def write(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, contents in enumerate(target()):
        (folder / f"seed-{number}").write_bytes(contents)


if __name__ == "__main__":
    for target in TARGETS:
        write(target, Path(sys.argv[1], target.__name__))
