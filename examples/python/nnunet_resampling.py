"""A stand-in for nnU-Net's resample_data_or_seg_to_shape, for NumPy's, CuPy's and PyTorch's arrays.

Run as a program, it checks a scan with thick slices and its atlas against scikit-image, and leaves a picture.
"""

import argparse
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import texspan


def thick_axis(old: Sequence[float], new: Sequence[float], forced: bool | None, threshold: float) -> int | None:
    """The axis that is resampled by itself, if there is one."""
    candidates = [old] if forced else [] if forced is False else [s for s in (old, new) if max(s) > threshold * min(s)]
    for spacing in candidates[:1]:
        widest = [axis for axis, step in enumerate(spacing) if step == max(spacing)]
        return widest[0] if len(widest) == 1 else None
    return None


def resample_data_or_seg_to_shape(
    data: Any,
    new_shape: Sequence[int],
    current_spacing: Sequence[float],
    new_spacing: Sequence[float],
    is_seg: bool = False,
    order: int = 3,
    order_z: int = 0,
    force_separate_z: bool | None = False,
    separate_z_anisotropy_threshold: float = 3,
) -> Any:
    """`data` is (channels, x, y, z).

    Unlike nnU-Net's, it does not clip a spline's overshoot, and integer data becomes floats. Labels of any order above
    0 go by their linear weight, so where three meet, none is lost to the background.
    """
    axis = thick_axis(current_spacing, new_spacing, force_separate_z, separate_z_anisotropy_threshold)
    orders = [order_z if each == axis else order for each in range(3)]
    if not is_seg:
        return texspan.resize(data, new_shape, orders)
    voted = [new if degree > 0 else old for old, new, degree in zip(data.shape[1:], new_shape, orders, strict=True)]
    return texspan.resize(texspan.resize_labels(data, voted), new_shape, 0)


def main() -> None:
    import nibabel
    from PIL import Image
    from skimage.transform import resize

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("templates", nargs="?", default="/usr/share/mricron/templates")
    parser.add_argument("--picture", default="resampled.png")
    options = parser.parse_args()
    head, atlas = (
        np.asarray(nibabel.load(f"{options.templates}/{name}.nii.gz").dataobj).T[None, ::8, ::2, ::2]
        for name in ("ch2", "aal")
    )
    spacings = (8, 2, 2), (4, 1, 1)
    shape = [math.ceil(length * old / new) for length, old, new in zip(head.shape[1:], *spacings, strict=True)]
    scan = resample_data_or_seg_to_shape(head, shape, *spacings, force_separate_z=None)[0]
    labels = resample_data_or_seg_to_shape(atlas, shape, *spacings, True, 1, force_separate_z=None)[0]

    def by_scikit_image(plane: Any, order: int) -> Any:
        return resize(plane.astype(float), shape[1:], order, "edge", clip=False, anti_aliasing=False)

    z = shape[0] // 2
    np.testing.assert_allclose(scan[z], by_scikit_image(head[0, z // 2], 3), atol=1e-5 * 255)
    names = np.unique(atlas[0, z // 2])
    masks = [by_scikit_image(atlas[0, z // 2] == name, 1) for name in names]
    np.testing.assert_array_equal(labels[z], names[np.argmax(masks, 0)])

    colors = np.random.default_rng(0).uniform(0.3, 1.4, (256, 3))
    colors[0] = 1
    picture = np.hstack([scan[z, ::-1, :, None] * tint for tint in (np.ones(3), colors[labels[z, ::-1]])])
    Image.fromarray(picture.clip(0, 255).astype(np.uint8)).save(options.picture)
    print(f"{head.shape[1:]} became {scan.shape}, as in scikit-image")


if __name__ == "__main__":
    main()
