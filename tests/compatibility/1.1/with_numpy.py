"""The Python package with NumPy alone. Each function is called with its arguments by position, and by name."""

import os

import numpy as np
import texspan
from numpy.testing import assert_allclose, assert_array_equal
from texspan import ndimage

line = np.array([2.0, 4.0, 8.0])
image = np.array([[0, 1, 2], [10, 11, 12]], np.float32)


def close(found, expected):
    assert np.shape(found) == np.shape(expected)
    assert_allclose(found, expected, rtol=0, atol=1e-4)


def the_package():
    assert tuple(map(int, texspan.__version__.split(".")[:2])) >= (1, 1)
    assert os.path.isfile(os.path.join(texspan.get_include(), "texspan", "texspan.hpp"))
    cpu = texspan.devices()[0]
    assert isinstance(cpu, texspan.Device) and cpu.name == "cpu" and cpu.description and cpu.memory > 0
    texspan.set_num_threads(count=1)
    assert texspan.get_num_threads() == 1
    texspan.set_num_threads(0)
    assert texspan.get_num_threads() >= 1


def points():
    out = np.empty(2)
    assert ndimage.map_coordinates(image, [[0.5, 5], [1.5, 0]], out, 1, "constant", -1, False) is out
    close(out, [6.5, -1])
    how = dict(output=np.int16, order=3, mode="constant", cval=7, prefilter=True, device="cpu")
    found = ndimage.map_coordinates(input=image, coordinates=[[1, 5], [2, 0]], **how)
    assert found.dtype == np.int16 and found.tolist() == [12, 7]

    outside = {
        "constant": [7, 7],
        "grid-constant": [7, 7],
        "nearest": [2, 2],
        "reflect": [4, 2],
        "grid-mirror": [4, 2],
        "mirror": [8, 4],
        "grid-wrap": [4, 8],
    }
    for mode, expected in outside.items():
        for order in range(6):
            close(ndimage.map_coordinates(line, [[-2, -1]], order=order, mode=mode, cval=7), expected)
    close(ndimage.map_coordinates(line, [[-0.5]], order=1, mode="wrap"), [6])


def maps():
    def by_name(function, **arguments):
        shares = []
        how = dict(output=np.float32, order=1, mode="grid-constant", cval=6, prefilter=False)
        found = function(**arguments, **how, device="cpu", memory="64M", progress=shares.append)
        assert found.dtype == np.float32 and shares[-1] == 1
        return found

    in_order = (np.float32, 1, "grid-constant", 6, False)
    swap, swapped = [[0, 1], [1, 0]], [[1, 11], [2, 12], [6, 6]]
    close(ndimage.affine_transform(image, swap, [0, 1], (3, 2), *in_order), swapped)
    close(by_name(ndimage.affine_transform, input=image, matrix=swap, offset=[0, 1], output_shape=(3, 2)), swapped)
    close(ndimage.shift(line, 0.5, *in_order), [4, 3, 6])
    close(by_name(ndimage.shift, input=line, shift=0.5), [4, 3, 6])
    close(ndimage.zoom(line, 5 / 3, *in_order), [2, 3, 4, 6, 8])
    close(by_name(ndimage.zoom, input=line, zoom=2, grid_mode=True), [3, 2.5, 3.5, 5, 7, 7.5])
    close(ndimage.rotate(image, 90, (1, 0), True, *in_order), np.rot90(image))
    close(by_name(ndimage.rotate, input=image, angle=180, axes=(0, 1), reshape=False), image[::-1, ::-1])

    # The defaults: a cubic spline through the values, and 0 outside.
    close(ndimage.shift(np.array([0.0, 1.0, 0.0]), 0.25, memory=1 << 26), [0, 27 / 32, 5 / 32])
    close(ndimage.affine_transform(image, np.eye(2)), image)
    close(ndimage.rotate(image, 90), np.rot90(image))
    close(ndimage.zoom(line, 5 / 3)[::2], line)


def splines():
    # A cubic spline's value is (1, 4, 1) / 6 of its coefficients.
    peak, coefficients = np.array([0.0, 1.0, 0.0]), [-1, 2, -1]
    close(ndimage.spline_filter(peak), coefficients)
    close(ndimage.spline_filter(peak, 3, np.float32, "mirror"), coefficients)
    close(ndimage.spline_filter(input=peak, order=3, output=np.float32, mode="mirror", device="cpu"), coefficients)
    close(ndimage.spline_filter1d(peak[None]), [coefficients])
    close(ndimage.spline_filter1d(peak[:, None], 3, 0, np.float32, "mirror").T, [coefficients])
    found = ndimage.spline_filter1d(input=peak, order=3, axis=0, output=np.float32, mode="grid-wrap", device="cpu")
    close(found, np.array([-1, 5, -1]) / 3)


def resizing():
    close(texspan.resize(line, (6,)), [2, 2.5, 3.5, 5, 7, 8])
    close(texspan.resize(image, (4, 3), (0, 1), False), image.repeat(2, axis=0))
    # A Gaussian of one voxel has this weight in its middle.
    found = texspan.resize(input=np.eye(9)[4], shape=(3,), order=1, antialias=True, device="cpu")
    close(found[1], (2 * np.pi) ** -0.5)

    scores = np.array([[0.9, 0.2], [0.1, 0.8]])
    found = texspan.resize_argmax(scores, (5,))
    assert found.dtype == np.int64 and found.tolist() == [0, 0, 0, 1, 1]
    found = texspan.resize_argmax(scores=scores, shape=(4,), dtype=np.uint8, device="cpu", memory="64M")
    assert found.dtype == np.uint8 and found.tolist() == [0, 0, 1, 1]

    labels = np.array([2**60 + 1, 7])
    assert_array_equal(texspan.resize_labels(labels, (5,)), labels.repeat([2, 3]))
    assert_array_equal(texspan.resize_labels(labels=labels, shape=(4,), device="cpu"), labels.repeat(2))


def textures():
    field = texspan.Texture(image)
    assert (field.shape, field.dtype, field.normalized) == ((2, 3), np.float32, False)
    close(field.sample([[0.5, 1.5], [-3, 9]]), [6.5, 2])
    close(field.gradient([[0.5, 1.5]]), [[10, 1]])
    field.update(data=2 * image, origin=None)
    field.update(np.full((1, 1), 5, np.float32), (1, 2))
    close(field.numpy(), [[0, 2, 4], [20, 22, 5]])
    assert field.sampler_type.startswith("texspan::interpolator<float,")
    for of_a_kernel in (lambda: field.handle, lambda: field.sampler):
        try:
            assert of_a_kernel().tobytes().strip(b"\0") and field.device.startswith("cuda:")
        except ValueError:
            assert field.device == "cpu"

    for filter in ("nearest", "linear", "quadratic", "cubic", "quartic", "quintic"):
        for address, outside in dict(clamp=2, wrap=8, mirror=2, border=7).items():
            close(texspan.Texture(line, filter=filter, address=address, border=7).sample([[1], [-1]]), [4, outside])

    layers = np.stack([image, -image], axis=-1)
    rows = texspan.Texture(data=layers, layered=True, channels=True, normalized=True, device="cpu")
    assert rows.normalized and rows.device == "cpu"
    close(rows.sample([[0.5]], 1), [[10.5, -10.5]])
    close(rows.sample(points=[[0.5]], layer=None), [[[0.5, -0.5]], [[10.5, -10.5]]])
    close(rows.gradient([[0.5]], 0), [[[1], [-1]]])
    close(rows.gradient(points=[[0.5]], layer=1), [[[1], [-1]]])


def errors():
    for wrong, kind in ((dict(mode="sideways"), ValueError), (dict(order=1.5), TypeError)):
        try:
            ndimage.zoom(line, 2, **wrong)
        except RuntimeError as error:
            assert isinstance(error, kind)
        else:
            raise AssertionError(f"{wrong} was accepted")


for part in (the_package, points, maps, splines, resizing, textures, errors):
    part()
