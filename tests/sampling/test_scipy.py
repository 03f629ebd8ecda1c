"""volume::gather against SciPy. Beyond an edge SciPy is itself inexact, so its input is padded by 200 samples."""

import itertools
import struct
import subprocess

import numpy as np
import pytest
from scipy import ndimage

# Their places in all_filters and all_modes of batches.hpp.
FILTERS = {0: 0, "even": 1, 1: 2, 2: 3, 3: 4, 4: 5, 5: 6, "keys": 7}
MODES = {"nearest": 0, "grid-wrap": 1, "texture mirror": 2, "grid-constant": 3, "reflect": 5}
MODES |= {"center clamp": 6, "wrap": 7, "mirror": 8, "constant": 9}
PADDINGS = {"nearest": "edge", "grid-wrap": "wrap", "texture mirror": "symmetric", "reflect": "symmetric"}
PADDINGS |= {"mirror": "reflect", "grid-constant": "constant"}
PAD = 200
FILL = 0.375
SHAPES = [(13,), (2,), (1,), (3,), (7, 11), (1, 5), (4, 2), (5, 7, 9), (2, 1, 3), (1, 6, 2)]


def padded_reference(values, points, order, modes):
    """One channel. The last axes are done first, each for all points, which keeps three padded axes small."""
    if len(set(modes)) == 1 and modes[0] not in PADDINGS:
        return ndimage.map_coordinates(values, points, order=order, mode=modes[0], cval=FILL)
    if len(set(modes)) == 1 and values.ndim == 1:
        options = {"constant_values": FILL} if modes[0] == "grid-constant" else {}
        wide = np.pad(values, PAD, PADDINGS[modes[0]], **options)
        return ndimage.map_coordinates(wide, points + PAD, order=order, mode="mirror")
    result = np.broadcast_to(values - FILL, (points.shape[1], *values.shape))
    for axis in reversed(range(values.ndim)):
        impulses = np.eye(values.shape[axis]) + FILL
        weights = [padded_reference(each, points[axis : axis + 1], order, modes[axis : axis + 1]) for each in impulses]
        result = np.einsum("p...k,kp->p...", result, np.array(weights) - FILL)
    return result + FILL


def gathered(build, device, cases):
    """Each case is (values[channel, ...], points[axis, point], filter, modes, type, channels last), in array order."""
    stream = b""
    for values, points, order, modes, dtype, last in cases:
        size = [*values.shape[:0:-1], 1, 1][:3]
        numbers = [*[MODES[mode] for mode in modes[::-1]], 0, 0][:3]
        counts = (len(points), len(values), last, dtype == np.float64, points.shape[1])
        stream += struct.pack("12qd", *size, *counts, FILTERS[order], *numbers, FILL)
        stream += values.tobytes() + points[::-1].tobytes()
    output = subprocess.run(
        [build / "bin" / "test_gather_points", device], input=stream, capture_output=True, check=True
    )
    ends = np.cumsum([len(values) * points.shape[1] for values, points, *_ in cases])
    return [
        part.reshape(len(case[0]), -1)
        for part, case in zip(np.split(np.frombuffer(output.stdout), ends), cases, strict=False)
    ]


def random_case(random, shape):
    values = random.random((random.integers(1, 4), *shape), dtype=np.float32).astype(np.float64)
    sizes = np.array(shape)[:, None]
    near = random.uniform(-3, sizes + 2, (len(shape), 40))
    within = random.uniform(0, sizes - 1, (len(shape), 20))
    centers = random.integers(-1, sizes + 1, (len(shape), 20))
    return values, np.hstack([near, within, centers, random.uniform(-40, 40, (len(shape), 10))])


def check(build, device, cases, reference):
    for case, result in zip(cases, gathered(build, device, cases), strict=True):
        values, points, order, modes, dtype, _ = case
        expected = [reference(channel, points, order, modes) for channel in values]
        tolerance = 1e-12 if dtype == np.float64 else 1e-5
        np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance, err_msg=f"{values.shape} {order} {modes}")


@pytest.mark.parametrize("mode", [*PADDINGS, "constant", "wrap"])
def test_every_order_agrees_with_scipy(build, device, mode):
    random = np.random.default_rng(1)
    cases = [
        (*random_case(random, shape), order, [mode] * len(shape), dtype, random.random() < 0.5)
        for shape, order, dtype in itertools.product(SHAPES, range(6), (np.float32, np.float64))
    ]
    check(build, device, cases, padded_reference)


def test_axes_can_be_padded_one_by_one():
    values, points = random_case(np.random.default_rng(2), (5, 4))
    for mode, order in itertools.product(("grid-constant", "nearest", "reflect"), (1, 4)):
        options = {"constant_values": FILL} if mode == "grid-constant" else {}
        whole = ndimage.map_coordinates(np.pad(values[0], PAD, PADDINGS[mode], **options), points + PAD, order=order)
        np.testing.assert_allclose(padded_reference(values[0], points, order, [mode] * 2), whole, rtol=0, atol=1e-13)


def test_each_axis_has_a_mode_of_its_own(build, device):
    random = np.random.default_rng(3)
    cases = [
        (
            *random_case(random, shape),
            order,
            list(random.choice([*PADDINGS, "constant", "wrap"], len(shape))),
            np.float64,
            False,
        )
        for shape, order, _ in itertools.product(SHAPES[4:], range(6), range(2))
    ]
    check(build, device, cases, padded_reference)


def test_a_point_can_be_clamped_to_the_outer_centers(build, device):
    def reference(values, points, order, _):
        clamped = np.clip(points, 0, np.array(values.shape)[:, None] - 1)
        return padded_reference(values, clamped, order, ["mirror"] * values.ndim)

    random = np.random.default_rng(4)
    cases = [
        (*random_case(random, shape), order, ["center clamp"] * len(shape), np.float64, False)
        for shape, order in itertools.product(SHAPES, (0, 1, 3))
    ]
    check(build, device, cases, reference)


def test_keys_cubic_is_the_kernel_of_his_paper(build, device):
    def reference(values, points, _, modes):
        wide = np.pad(values, PAD, PADDINGS[modes[0]])
        s, a = np.abs(points[0][:, None] + PAD - np.arange(len(wide))), -0.75
        near, far = (a + 2) * s**3 - (a + 3) * s**2 + 1, a * s**3 - 5 * a * s**2 + 8 * a * s - 4 * a
        return np.select([s < 1, s < 2], [near, far]) @ wide

    random = np.random.default_rng(5)
    modes = ("nearest", "mirror", "reflect", "grid-wrap")
    cases = [(*random_case(random, shape), "keys", [mode], np.float64, False) for shape in SHAPES[:4] for mode in modes]
    check(build, device, cases, reference)


def test_halves_go_up_or_to_even(build, device):
    values, halves = np.arange(7.0)[None], np.arange(6)[None] + 0.5
    up, even = gathered(
        build, device, [(values, halves, order, ["nearest"], np.float32, False) for order in (0, "even")]
    )
    assert up.tolist() == np.ceil(halves).tolist()
    assert even.tolist() == np.rint(halves).tolist()
