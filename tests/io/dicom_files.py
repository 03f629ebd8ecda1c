"""Writes DICOM images and series with pydicom."""

from pathlib import Path

import numpy as np
import pytest

pydicom = pytest.importorskip("pydicom")
uid = pydicom.uid

ACROSS, DOWN, NORMAL = np.array([[0.6, 0.8, 0], [0, 0, -1], [-0.8, 0.6, 0]])
ORIGIN = np.array([10, -20, 30])


def dataset(**elements):
    result = pydicom.Dataset()
    result.update(elements)
    return result


def image(pixels, syntax=uid.ExplicitVRLittleEndian, **elements):
    result = dataset(SOPClassUID=uid.CTImageStorage, SeriesInstanceUID="1.2.3")
    result.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    result.update(elements)
    if syntax.is_compressed:
        result.compress(syntax)
    else:
        result.file_meta.TransferSyntaxUID = syntax
    return result


def position(height):
    return [round(float(part), 4) for part in ORIGIN + height * NORMAL]


def save_series(planes, heights, syntax=uid.ExplicitVRLittleEndian, each=lambda _: {}):
    """Names and instance numbers run against the order in space."""
    Path("scan").mkdir(exist_ok=True)
    for i, (plane, height) in enumerate(zip(planes, heights, strict=True)):
        place = {"ImagePositionPatient": position(height), "ImageOrientationPatient": [*ACROSS, *DOWN]}
        elements = {"PixelSpacing": [0.5, 0.75], "InstanceNumber": 50 - i, **place, **each(i)}
        image(plane, syntax, **elements).save_as(f"scan/IM{50 - i}", enforce_file_format=True)


def expected_affine(gap):
    return np.diag([-1, -1, 1]) @ np.column_stack([0.75 * ACROSS, 0.5 * DOWN, gap * NORMAL, ORIGIN])
