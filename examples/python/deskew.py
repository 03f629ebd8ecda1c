"""Deskews a light-sheet scan from OME-Zarr to OME-Zarr, in bounded memory: deskew.py [SCAN OUTPUT]

The stage moves the sample along the coverslip, and the camera sees planes that lean against it. The scan's z is the
stage, and its y runs up the leaning sheet. The output's y is the stage's direction, and its z the height.

With no arguments it makes a small scan of beads, and checks where they end up.
"""

import argparse
import math
from typing import Any

import numpy as np
import zarr
from texspan import ndimage


def create_image(path: str, shape: tuple[int, ...], scale: list[float], dtype: Any, axes: list[Any]) -> Any:
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": scale}]}
    metadata: Any = {"ome": {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}}
    chunks = (1,) * (len(shape) - 3) + (32, 128, 128)
    group = zarr.create_group(path, attributes=metadata)
    return group.create_array("0", shape=shape, chunks=chunks, dtype=dtype, dimension_names=[a["name"] for a in axes])


def deskew(scan_path: str, output_path: str, degrees: float, memory: str, device: str) -> Any:
    group: Any = zarr.open_group(scan_path, mode="r")
    image = group.attrs.get("ome", group.attrs)["multiscales"][0]
    scan = group[image["datasets"][0]["path"]]
    *other_scales, step, pixel, width = image["datasets"][0]["coordinateTransformations"][0]["scale"]
    *others, planes, rows, columns = scan.shape
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))

    # From an output voxel's height and position along the stage to a plane and a row. Other axes pass through.
    matrix = np.eye(scan.ndim)
    matrix[-3:-1, -3:-1] = [[-pixel / step * cosine / sine, pixel / step], [1 / sine, 0]]
    shape = (*others, math.ceil(rows * sine), math.ceil(planes * step / pixel + rows * cosine), columns)
    output = create_image(output_path, shape, [*other_scales, pixel, pixel, width], scan.dtype, image["axes"])

    def report(share: float) -> None:
        print(f"{share:4.0%}", end="\r", flush=True)

    return ndimage.affine_transform(scan, matrix, output=output, order=1, memory=memory, device=device, progress=report)


def try_on_beads(degrees: float, device: str) -> None:
    step, pixel = 0.3, 0.15
    beads = np.array([[3.0, 20.1, 4.5], [6.3, 30.0, 12.0], [1.5, 9.0, 16.5]])
    plane, row, column = np.ogrid[:120, :128, :140]
    height = row * pixel * math.sin(math.radians(degrees))
    along = plane * step + row * pixel * math.cos(math.radians(degrees))
    light = sum(np.exp(-((height - z) ** 2) - (along - y) ** 2 - (column * pixel - x) ** 2) for z, y, x in beads)
    axes = [{"name": "c", "type": "channel"}] + [{"name": n, "type": "space", "unit": "micrometer"} for n in "zyx"]
    scan = create_image("beads.ome.zarr", (1, 120, 128, 140), [1, step, pixel, pixel], np.uint16, axes)
    scan[0] = (4000 * np.asarray(light)).astype(np.uint16)

    output = deskew("beads.ome.zarr", "deskewed.ome.zarr", degrees, "16M", device)
    for bead in np.rint(beads / pixel).astype(int):
        around = output[0, *(slice(at - 4, at + 5) for at in bead)]
        assert around.argmax() == around.size // 2 and around.max() > 3800, f"no bead at {bead}"
    print("deskewed.ome.zarr: every bead is where it belongs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="SCAN OUTPUT")
    parser.add_argument("--angle", type=float, default=30, help="between the sheet and the coverslip, in degrees")
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if len(options.paths) not in (0, 2) or not 0 < options.angle <= 90:
        parser.error("give a scan and an output, and an angle above 0 and up to 90")
    if options.paths:
        deskew(options.paths[0], options.paths[1], options.angle, options.memory, options.device)
    else:
        try_on_beads(options.angle, options.device)
